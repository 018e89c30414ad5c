"""SQLite changed how it adds floats in 3.43. No compiled result depends on it, and saves verify."""

import gzip
import os
import sqlite3
import subprocess
from contextlib import closing
from functools import partial, reduce
from operator import add
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import summing_game as game
from entitydb import App, Entity, World, sql_system, system
from entitydb.databases.sqlite.aggregates import IMITATIONS
from entitydb.databases.sqlite.imitation import with_imitations
from entitydb.databases.sqlite.sums import COMPENSATES
from summing_game import Body, Pull

HERE = Path(__file__).parent


def unpacked(version, every, folder):
    save = folder / f"sqlite-{version}-every-{every}.db"
    save.write_bytes(gzip.decompress((HERE / "saves" / f"{save.name}.gz").read_bytes()))
    return save


@pytest.fixture(params=["3.40", "3.54"])
def version(request):
    return request.param


@pytest.fixture(params=[1, 5], ids=["every tick", "every fifth tick"])
def released(request, version, tmp_path):
    """A format 1 save at tick 7, from each side of 3.43."""
    return unpacked(version, request.param, tmp_path)


@pytest.fixture
def other_python():
    """A Python that has entitydb, and a SQLite on the other side of 3.43."""
    if not (python := os.environ.get("ENTITYDB_TEST_OTHER_PYTHON")):
        pytest.skip("Set ENTITYDB_TEST_OTHER_PYTHON to a Python with another SQLite. See .ci/run.")
    check = "from entitydb.databases.sqlite.sums import COMPENSATES; print(COMPENSATES)"
    assert subprocess.check_output([python, "-c", check], text=True).strip() == str(not COMPENSATES)
    return python


def test_a_compiled_sum_is_plain_additions_in_order(target):
    plain = partial(reduce, add)
    with App([game.weigh], setup=game.setup).open(target) as world:
        world.step()
        bodies = list(world.query(Entity, Body))
        for me, body in bodies:
            near = [b.mass for e, b in world.query(Entity, Body).within(body, 0.6) if e != me]
            below = [b.mass for e, b in bodies if e < me]
            above = [b.mass for e, b in reversed(bodies) if e > me]
            expected = Pull(plain(near, 0.0), plain(below, 0.0) + plain(above, 0.0))
            assert world.get(me, Pull) == expected


def test_a_released_save_verifies_whichever_sqlite_made_it(released):
    with game.app.open(released) as world:
        assert world.verify() is None


def test_it_still_verifies_after_stepping_on_between_two_recorded_ticks(released):
    with game.app.open(released) as world:
        world.step(5)
        assert world.verify() is None


def test_ticks_that_were_not_recorded_replay_as_they_happened(version, tmp_path):
    sparse, whole = unpacked(version, 5, tmp_path), unpacked(version, 1, tmp_path)
    with game.app.open(sparse) as world, World.open(whole) as recorded:
        replayed = [past.checksum() for past in world.replay(1, 3)]
        assert replayed == [recorded.at(tick).checksum() for tick in (1, 2, 3)]


def test_a_real_difference_is_reported_and_not_one_of_rounding(released):
    @system
    def meddle(me: Entity, pull: Pull) -> None:
        if me == 20:
            pull.near += 1e-9

    rules = [game.weigh, game.grow, game.share_out, game.audit, meddle]
    with App(rules).open(released) as world:
        difference = world.verify()
    assert (difference.entity, difference.component, difference.field) == (20, "pull", "near")


@pytest.mark.parametrize("every", [1, 5])
def test_a_save_passes_back_and_forth_between_two_versions_of_sqlite(other_python, tmp_path, every):
    def there(*arguments):
        done = subprocess.run([other_python, *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    save = tmp_path / "travelling.db"
    there(game.__file__, save, every)
    with game.app.open(save) as world:
        assert world.verify() is None
        world.step(7)
    there("-m", "entitydb", "verify", game.__file__, save)


def test_a_sum_over_a_frame_that_starts_empty_replays(released):
    """Python's sqlite3 would crash if this one were given to an imitation."""
    sql = """UPDATE share SET running = running + 0 * coalesce(before, 0) FROM (
               SELECT game_object_id AS id, sum(game_object_id) OVER earlier AS before FROM body
               WINDOW earlier AS (ORDER BY game_object_id ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING))
             WHERE id = game_object_id"""
    rules = [game.weigh, game.grow, game.share_out, game.audit, sql_system("idle", sql)]
    with App(rules).open(released) as world:
        assert world.verify() is None


TERMS = st.none() | st.integers(-(10**9), 10**9) | st.floats(-1e18, 1e18) | st.just("2.5")
STATEMENTS = [
    'SELECT sum(v), "TOTAL"(v), Avg (DISTINCT v), total(v) FILTER (WHERE (v > 0)) + 1 FROM terms',
    "SELECT sum(v) OVER w, avg(v) OVER w, total(v) OVER w FROM terms WINDOW w AS (ORDER BY n)",
    "REPLACE INTO total(sum) SELECT total(v + (SELECT total(v) FROM terms)) FROM terms RETURNING *",
    "UPDATE OR IGNORE total SET sum = (SELECT sum(v) FROM terms) RETURNING sum, 'avg(v)'",
]


@given(st.lists(TERMS, max_size=8), st.sampled_from(STATEMENTS))
def test_the_imitation_of_this_sqlite_gives_what_its_builtins_give(terms, sql):
    with closing(sqlite3.connect(":memory:")) as db:
        for name, aggregate in IMITATIONS.values():
            db.create_window_function(name, 1, partial(aggregate, compensated=COMPENSATES))
        db.executescript("CREATE TABLE terms(n, v); CREATE TABLE total AS SELECT NULL AS sum")
        db.executemany("INSERT INTO terms VALUES (?, ?)", enumerate(terms))
        assert with_imitations(sql) != sql
        assert repr(list(db.execute(with_imitations(sql)))) == repr(list(db.execute(sql)))
