"""A sweep gives one table, reuses its worlds, and refuses what would be wrong before it runs."""

import itertools
import os
import uuid
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

import sweeping
from entitydb import (
    EntityDBError,
    InvalidValue,
    NotFound,
    ReadOnlyError,
    SaveError,
    SQLError,
    World,
    sweep,
)
from entitydb.games import load_game
from sweeping import SERIES, TOTAL, measured, serial, target_of, write_game, write_hook

game, place, schemas = sweeping.game, sweeping.place, sweeping.schemas


def by_hand(game, seed, step, ticks, query=TOTAL):
    app = load_game(str(game))
    with app.open(seed=seed, resources=[app._tables["rules"].cls(step=step)]) as world:
        world.step(ticks)
        return [tuple(row) for row in world.sql(query)]


def test_each_combination_is_a_normal_save_with_the_measures_of_a_plain_run(game, place):
    with ThreadPoolExecutor(4) as threads:
        options = {"seeds": [2, -1], "settings": {"Rules.step": [1, 5]}, "measures": TOTAL}
        table = sweep(game, place, ticks=3, executor=threads, **options)
    assert table.columns == ("rules_step", "seed", "total", "save", "error")
    assert measured(table) == [
        (step, seed, *by_hand(game, seed, step, 3)[0]) for step in (1, 5) for seed in (2, -1)
    ]
    with load_game(str(game)).open(target_of(place, [*table][-1])) as world:
        assert (world.tick, world.seed, world.resource("rules").step) == (3, -1, 5)
        assert world.verify() is None
        world.fork(":memory:", at=1).close()


def test_sweeping_again_makes_only_the_ticks_that_are_missing(game, place, tmp_path):
    log = tmp_path / "log"
    hook = write_hook(tmp_path, f"with open({str(log)!r}, 'a') as f: print(tick, file=f)")

    def ticks_made(settings, **options):
        log.write_text("")
        table = serial(game, place, settings=settings, **options)
        return table, log.read_text().split()

    settings = {"Rules.hook": hook, "Rules.step": [2]}
    assert ticks_made(settings, ticks=2, seeds=[1])[1] == ["1", "2"]
    turned = dict(reversed(settings.items()))
    assert ticks_made(turned, ticks=3, seeds=[7, 1])[1] == ["1", "2", "3", "3"]
    for ticks in (3, 2):
        table, made = ticks_made(settings, ticks=ticks, seeds=[1], measures=SERIES)
        assert made == []
        assert [(row.tick, row.total) for row in table] == by_hand(game, 1, 2, ticks, SERIES)


def test_an_earlier_tick_that_was_not_kept_is_an_error_and_not_a_later_one(game, tmp_path):
    serial(game, tmp_path, ticks=3, record_every=None)
    with pytest.warns(RuntimeWarning, match="already at tick 3. Tick 2 was not kept"):
        assert [row.total for row in serial(game, tmp_path, ticks=2, measures=TOTAL)] == [None]
    with pytest.raises(InvalidValue, match="started with record_every=None, not 1"):
        serial(game, tmp_path, ticks=3, record_every=1)


def test_a_failed_run_is_reported_and_later_resumed(game, tmp_path, capsys):
    hook = write_hook(tmp_path, "assert (world.seed, tick) != (2, 3), 'unlucky'")
    options = {"ticks": 4, "seeds": [1, 2, 3], "settings": {"Rules.hook": hook}, "measures": TOTAL}
    with pytest.warns(RuntimeWarning, match="1 of 3 runs failed"):
        first, failed, last = serial(game, tmp_path, **options)
    assert (first.error, failed.total, last.error) == (None, None, None)
    assert "System 'hook' failed in tick 3" in failed.error and "unlucky" in failed.error
    assert 'game.py", line' in capsys.readouterr().err
    with World.open(failed.save) as world:
        assert world.tick == 2
    write_hook(tmp_path, "assert tick > 2")
    totals = [row.total for row in serial(game, tmp_path, **options)]
    assert totals == [first.total, by_hand(game, 2, 1, 4)[0][0], last.total]


@pytest.mark.parametrize(
    ("change", "part"),
    [
        (("+= stride", "-= stride"), "the system walk"),
        (("randint(0,", "randint(1,"), "the system walk"),
        (("SPREAD = 100", "SPREAD = 99"), "the system walk"),
        (("@system\ndef walk", "@system(every=2)\ndef walk"), "the system walk"),
        (("range(3)", "range(4)"), "setup"),
        (("step: int = 1", "step: int = 2"), "Rules"),
        (("[walk, hook,", "[hook, walk,"), "the order of systems"),
        (("setup=setup", "setup=setup, resources=[Rules(3)]"), "the starting resources"),
    ],
)
def test_a_changed_game_is_refused_even_for_new_seeds(game, tmp_path, change, part):
    serial(game, tmp_path / "runs", ticks=0)
    with pytest.raises(InvalidValue, match=f"The game has changed since it made .*, in {part}"):
        serial(write_game(tmp_path, change), tmp_path / "runs", ticks=1, seeds=[5])
    assert len(os.listdir(tmp_path / "runs")) == 1


def test_each_run_checks_which_game_made_its_own_world(game, tmp_path):
    other = write_game(tmp_path, ("SPREAD = 100", "SPREAD = 9"), name="other.py")
    serial(game, tmp_path / "runs", ticks=0, seeds=[1])
    (stray,) = serial(other, tmp_path / "other", ticks=0, seeds=[2])
    os.rename(stray.save, tmp_path / "runs" / os.path.basename(stray.save))
    with pytest.warns(RuntimeWarning, match="1 of 2 runs failed.*The game has changed"):
        serial(game, tmp_path / "runs", ticks=1, seeds=[1, 2])


def test_comments_pictures_and_the_files_name_may_change(game, tmp_path):
    before = serial(game, tmp_path, ticks=1, measures=TOTAL)
    edits = [
        ("Go forward", "Stroll"),
        ("SPREAD = 100", "x = 5\n\nSPREAD = 100  # m"),
        (" 1)", " 2)"),
    ]
    edited = write_game(tmp_path, *edits, name="renamed.py")
    assert [*serial(edited, tmp_path, ticks=1, measures=TOTAL)] == [*before]


def test_measures_are_joined_on_tick_and_single_rows_are_repeated(game, place):
    def rows(*measures):
        return measured(serial(game, place, ticks=2, measures=measures))

    late = "SELECT 10 * tick AS late, tick FROM tick_history WHERE tick > 0"
    early = "SELECT tick, 1 AS early FROM tick_history WHERE tick < 2"
    count, none = "SELECT count(*) AS n FROM walker", "SELECT x FROM walker WHERE x < 0"
    assert rows(late, count, early, none) == [
        (0, 0, None, 3, 1, None),
        (0, 1, 10, 3, 1, None),
        (0, 2, 20, 3, None, None),
    ]
    assert rows(none) == [(0, None)]
    with pytest.warns(RuntimeWarning, match="both give several rows"):
        serial(game, place, ticks=2, measures=[late, "SELECT x FROM walker"])


def test_settings_of_every_kind_reach_the_world_and_the_data_frame(game, tmp_path):
    settings = {
        "Rules.loud": [True, True],
        "Rules.mode": "WILD",
        "Rules.levels": [[1, 2], None],
        "Rules.title": "../é " * 100,
    }
    query = "SELECT loud, mode, levels, length(title) AS n FROM rules"
    table = serial(game, tmp_path / "runs", ticks=0, settings=settings, measures=query)
    frame = table.to_polars()
    assert frame["rules_levels"].to_list() == frame["levels"].to_list() == ["[1,2]", None]
    assert frame.select("rules_loud", "loud", "mode", "n").row(0) == (True, True, "WILD", 500)
    assert "WILD" in table._repr_html_()
    assert len(os.listdir(tmp_path / "runs")) == 2


def test_a_measure_may_read_a_table_that_only_setup_makes(tmp_path):
    notes = 'world.execute("CREATE TABLE notes AS SELECT 7 AS n")\n    world.spawn_many'
    game = write_game(tmp_path, ("world.spawn_many", notes))
    assert measured(serial(game, tmp_path, ticks=0, measures="SELECT n FROM notes")) == [(0, 7)]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"measures": "SELECT * FROM walkers"}, SQLError, "The tables are game_object, rules, wa"),
        ({"measures": "SELECT :n AS n"}, SQLError, ":n. Write the value into"),
        ({"measures": "DELETE FROM walker"}, ReadOnlyError, "would write"),
        ({"measures": [TOTAL, TOTAL]}, InvalidValue, "column 'total'.*Rename it with AS"),
        ({"measures": "SELECT 1 AS seed"}, InvalidValue, "column 'seed'"),
        ({"measures": {"total": TOTAL}}, InvalidValue, "measures takes a SQL query"),
        ({"settings": {"Rules.stpe": [1]}}, NotFound, "no field 'stpe'"),
        ({"settings": {"step": [1]}}, InvalidValue, "form 'Resource.field'"),
        ({"settings": {"Rules.step": [1, 2.5]}}, InvalidValue, "must be an int, not 2.5"),
        ({"settings": {"Rules.step": []}}, InvalidValue, "no values for Rules.step"),
        ({"settings": {"Rules.step": range(999)}, "seeds": range(999)}, InvalidValue, "998,001"),
        ({"seeds": itertools.count()}, InvalidValue, "over 100,000 runs"),
        ({"seeds": 5}, InvalidValue, "seeds takes several ints"),
        ({"ticks": -1}, InvalidValue, "ticks must be at least 0"),
        ({"workers": 0}, InvalidValue, "workers must be at least 1"),
        ({"executor": "dask"}, InvalidValue, "not a concurrent.futures.Executor"),
    ],
)
def test_bad_input_is_refused_before_anything_is_made(game, tmp_path, options, error, message):
    with pytest.raises(error, match=message):
        sweep(game, tmp_path / "runs", **{"ticks": 1} | options)
    assert not (tmp_path / "runs").exists()


def test_postgresql_checks_measures_and_the_prefix_before_any_run(game, schemas, client):
    with pytest.raises(SQLError, match='column "y" does not exist'):
        sweep(game, schemas, ticks=1, measures="SELECT y FROM walker")
    with pytest.raises(InvalidValue, match="at most 40 bytes"):
        sweep(game, schemas + "x", ticks=1)
    with client(schemas) as db:
        listed = "SELECT nspname FROM pg_namespace WHERE starts_with(nspname, %s)"
        assert db.execute(listed, [schemas.rpartition("=")[2]]).fetchall() == []


def test_a_target_that_is_no_folder_is_refused(game):
    for target, message in [(game, "is a file"), (":memory:", "in a folder"), (game / "a", "make")]:
        with pytest.raises(EntityDBError, match=message):
            sweep(game, target, ticks=1)


def test_two_workers_on_one_run_end_at_the_right_tick(game, place, tmp_path):
    class Twice(ThreadPoolExecutor):
        def submit(self, *call):
            rivals.append(super().submit(*call))
            return super().submit(*call)

    rivals = []
    with Twice(2) as executor:
        (row,) = sweep(game, place, ticks=40, measures=TOTAL, executor=executor)
    assert [(row.total,)] == by_hand(game, 0, 1, 40) and len(rivals) == 1
    with World.open(target_of(place, row)) as world:
        assert world.tick == 40


def test_a_worker_that_does_not_see_the_folder_asks_for_postgresql(game, tmp_path):
    runs = tmp_path / "runs"
    elsewhere = ThreadPoolExecutor(1, initializer=runs.rmdir)
    with elsewhere, pytest.raises(SaveError, match="cannot use the folder.*PostgreSQL"):
        sweep(game, runs, ticks=1, executor=elsewhere)


def test_runs_wait_for_a_connection_and_show_no_password(game, schemas, _postgres_admin, capsys):
    role, url = f"test_{uuid.uuid4().hex[:12]}", urlsplit(schemas)
    limited = url._replace(netloc=f"{role}:hunter2@{url.netloc.rpartition('@')[2]}").geturl()
    _postgres_admin.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'hunter2' CONNECTION LIMIT 2")
    try:
        _postgres_admin.execute(
            f'GRANT CREATE ON DATABASE "{_postgres_admin.info.dbname}" TO {role}'
        )
        with ThreadPoolExecutor(3) as threads, pytest.warns(RuntimeWarning) as caught:
            table = sweep(
                game, limited, ticks=2, settings={"Rules.step": [0, 1, 2]}, executor=threads
            )
        assert ["by zero" in (row.error or "") for row in table] == [True, False, False]
        assert [row.error for row in table][1:] == [None, None]
        with pytest.raises(InvalidValue, match="started with record_every") as refusal:
            sweep(game, limited, ticks=2, record_every=2)
        assert "hunter2" not in f"{[*table]}{caught[0].message}{refusal.value}{capsys.readouterr()}"
    finally:
        _postgres_admin.execute(f"DROP OWNED BY {role} CASCADE; DROP ROLE {role}")
