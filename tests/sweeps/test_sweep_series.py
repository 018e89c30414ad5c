"""Runs that stop early or are measured on the way: they resume exactly, and are never stale."""

import datetime
import os
import pickle
import threading

import numpy as np
import pytest

import sweeping
from commands import succeeds
from entitydb import InvalidValue, SQLError, World, sweep
from entitydb.games import load_game
from entitydb.sweeps import course
from sweeping import SERIES, TOTAL, measured, serial, target_of, write_game, write_hook

game, place, schemas = sweeping.game, sweeping.place, sweeping.schemas


def beyond(far):
    return f"SELECT sum(x) > {far} FROM walker"


def totals(game, seed, ticks):
    with load_game(str(game)).open(seed=seed) as world:
        world.step(ticks)
        return [row.total for row in world.sql(SERIES)]


def by_hand(game, seed, ticks, far, every):
    series = totals(game, seed, ticks)
    stop = next((tick for tick, total in enumerate(series) if tick and total > far), ticks)
    return [(seed, stop, tick, series[tick]) for tick in range(0, stop + 1, every)]


@pytest.fixture
def logged(game, tmp_path):
    """A function that sweeps, and gives the rows without the hook, and the ticks that it made."""
    log = tmp_path / "log"
    hook = write_hook(tmp_path, f"with open({str(log)!r}, 'a') as f: print(tick, file=f)")

    def run(place, **options):
        log.write_text("")
        rows = measured(serial(game, place, settings={"Rules.hook": hook}, **options))
        return [row[1:] for row in rows], [int(tick) for tick in log.read_text().split()]

    return run


def test_a_series_needs_no_history_and_no_save(game, place):
    options = {"ticks": 9, "seeds": [1, 2], "measures": TOTAL, "every": 2, "until": beyond(900)}
    expected = [row for seed in (1, 2) for row in by_hand(game, seed, 9, 900, 2)]
    saved, dropped = (
        serial(game, place, record_every=None, **options),
        serial(game, None, **options),
    )
    assert saved.columns == dropped.columns == ("seed", "ticks", "tick", "total", "save", "error")
    assert measured(saved) == measured(dropped) == expected
    assert {row.save for row in dropped} == {None}
    with World.open(target_of(place, last := [*saved][-1])) as world:
        assert world.tick == last.ticks < 9


def test_an_interrupted_run_resumes_to_the_table_of_an_unbroken_one(
    game, place, tmp_path, monkeypatch
):
    monkeypatch.setattr(course, "_PACKED_ROWS", 2)

    def size(world):
        late = {"late": np.float32(0.5), "day": datetime.date(2001, 2, 3)} if world.tick > 2 else {}
        return {"size": len(world), "raw": b"\0", "mode": world.resource("rules").mode, **late}

    hook = write_hook(tmp_path, "")
    options = {"ticks": 9, "measures": [size, TOTAL], "every": 2, "until": beyond(1000)}
    options |= {"settings": {"Rules.hook": hook}, "record_every": None}
    unbroken = serial(game, None, **options)
    for broken in (1, 4, 5):
        write_hook(tmp_path, f"assert tick < {broken}")
        with pytest.warns(RuntimeWarning, match=f"failed in tick {broken}"):
            serial(game, place, **options)
    write_hook(tmp_path, "assert tick >= 5")
    resumed = serial(game, place, **options)
    assert resumed.columns == unbroken.columns
    assert resumed.columns[3:-2] == ("tick", "size", "raw", "mode", "total", "late", "day")
    assert measured(resumed) == measured(unbroken)
    assert [(row.mode, row.late) for row in resumed][1:3] == [("CALM", None), ("CALM", 0.5)]


@pytest.mark.parametrize("history", [1, None])
def test_only_the_ticks_that_a_change_needs_are_made(game, logged, tmp_path, history):
    def run(ticks, far, every):
        options = {"measures": TOTAL, "every": every, "record_every": history}
        rows, made = logged(tmp_path / "runs", ticks=ticks, until=beyond(far), **options)
        assert rows == by_hand(game, 0, ticks, far, every)
        return made

    series = totals(game, 0, 8)
    assert run(3, series[4], 2) == [1, 2, 3]
    assert run(20, series[4], 2) == [4, 5]
    assert run(30, series[4], 2) == run(3, series[4], 2) == []  # it stays stopped
    assert run(20, series[1], 2) == [1, 2]  # on a scratch world, and only once
    assert run(20, series[1], 2) == []
    assert run(20, series[6], 3) == [1, 2, 3, 4, 5, 6, 7]
    assert run(20, series[4], 2) == []


def test_a_run_is_measured_where_it_stopped_even_if_its_save_went_further(game, logged, place):
    series = totals(game, 0, 5)
    logged(place, ticks=5)
    options = {"ticks": 9, "until": beyond(series[2])}
    assert logged(place, measures=TOTAL, **options) == ([(0, 3, series[3])], [1, 2, 3])
    rows, made = logged(place, measures=SERIES, **options)
    assert (rows, made) == ([(0, 3, tick, series[tick]) for tick in range(4)], [])


def test_a_stop_is_kept_even_if_its_cause_has_gone(game, tmp_path):
    (flag := tmp_path / "flag").touch()
    options = {"ticks": 5, "until": lambda world: world.tick == 2 and os.path.exists(flag)}
    assert measured(serial(game, tmp_path, **options)) == [(0, 2)]
    flag.unlink()
    assert measured(serial(game, tmp_path, **options)) == [(0, 2)]


def test_a_changed_function_is_never_answered_from_earlier_results(game, tmp_path):
    def rows(measure):
        return [row.n for row in serial(game, tmp_path, ticks=2, every=1, measures=measure)]

    for factor in (2, 3):
        assert rows(lambda world: {"n": world.tick * factor}) == [0, factor, 2 * factor]  # noqa: B023
    assert rows(lambda world: {"n": world.tick + factor}) == [3, 4, 5]
    for start in (0, 10):  # an iterator cannot be digested
        numbers = iter([start] * 9)
        assert rows(lambda world: {"n": next(numbers)}) == [start] * 3  # noqa: B023


def test_a_save_that_was_rewound_or_written_to_is_not_taken_for_the_run(game, tmp_path):
    options = {"ticks": 4, "every": 1, "measures": TOTAL}
    first = serial(game, tmp_path, **options)
    with load_game(str(game)).open([*first][0].save) as world:
        world.rewind(2)
    assert [*serial(game, tmp_path, **options)] == [*first]
    with load_game(str(game)).open([*first][0].save) as world:
        world.despawn(1)
        total = world.sql(TOTAL).scalar()
    assert [*serial(game, tmp_path, **options)][-1].total == total
    for _ in range(2):
        with pytest.warns(RuntimeWarning, match="came out differently by tick 4"):
            serial(game, tmp_path, **options | {"every": 2})


def test_a_note_in_a_save_runs_no_code(game, tmp_path, client):
    class Remover:
        def __reduce__(self):
            return os.remove, (str(game),)

    options = {"ticks": 2, "every": 1, "measures": TOTAL}
    first = serial(game, tmp_path, **options)
    with client([*first][0].save) as db:
        db.execute("UPDATE entitydb_sweep_note SET sighting = ?", [pickle.dumps(Remover())])
    assert [*serial(game, tmp_path, **options)] == [*first] and game.exists()


def test_a_dropped_world_keeps_history_only_for_what_may_read_it(game):
    def kept(measure):
        return [row[-1] for row in measured(serial(game, None, ticks=2, measures=measure))]

    assert kept(SERIES) == totals(game, 0, 2)
    assert kept(lambda world: {"n": world.sql(SERIES).rowcount}) == [3]
    assert kept(lambda world: {"n": world.at(1).tick}) == [1]
    assert kept("SELECT record_every FROM entitydb_world") == [None]


def test_functions_reach_other_processes_with_the_games_own_classes(tmp_path):
    app = load_game(str(write_game(tmp_path)))
    walker = app._tables["walker"].cls

    def far(world):
        return world.query(walker).where(lambda w: w.x > 150).count()

    options = {"ticks": 9, "every": 1, "until": far, "measures": lambda world: {"far": far(world)}}
    rows = measured(sweep(tmp_path / "game.py", None, workers=1, **options))
    assert rows == measured(serial(tmp_path / "game.py", None, **options))
    assert [row[-1] > 0 for row in rows] == [False] * (len(rows) - 1) + [True]


def test_the_command_takes_until_and_every(game):
    options = "--ticks", 9, "--every", 2, "--until", beyond(700), "--measure", TOTAL
    lines = succeeds("sweep", game, ":memory:", *options, "--workers=1", "--format=csv").split()
    assert lines[1:] == [",".join(map(str, row)) + ",," for row in by_hand(game, 0, 9, 700, 2)]


LOCK = threading.Lock()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"every": 0, "measures": TOTAL}, InvalidValue, "every must be at least 1"),
        ({"every": 1}, InvalidValue, "Give at least one"),
        ({"every": 1, "measures": SERIES}, InvalidValue, "column 'tick', and every gives one"),
        ({"until": 5}, InvalidValue, "until takes a SQL query"),
        ({"until": "SELECT y FROM walker"}, SQLError, "until cannot run"),
        ({"until": beyond(1), "measures": "SELECT 1 AS ticks"}, InvalidValue, "column 'ticks'"),
        ({"until": lambda world: world.spawn()}, InvalidValue, "until would write"),
        ({"measures": len}, InvalidValue, "The measure len gives 3. Return a dict"),
        ({"measures": lambda world: {"seed": 1}}, InvalidValue, "'seed'.*Rename its key"),
        ({"measures": lambda world: {"w": world}}, InvalidValue, "does not fit in a cell"),
        ({"measures": lambda world: {"n": world.spawn()}}, InvalidValue, "would write"),
    ],
)
def test_what_cannot_give_a_table_is_refused(game, options, error, message):
    with pytest.raises(error, match=message):
        serial(game, None, ticks=1, **options)


def test_a_function_that_fails_or_cannot_be_sent_is_named(game, capsys):
    with pytest.warns(
        RuntimeWarning, match="1 of 2 runs failed.*<lambda> failed at tick 0. ZeroDiv"
    ):
        table = serial(game, None, ticks=0, seeds=[0, 2], measures=lambda w: {"n": 1 / w.seed})
    assert [row.n for row in table] == [None, 0.5] and "1 / w.seed" in capsys.readouterr().err
    with pytest.raises(InvalidValue, match="A measure or until cannot be sent.*lock"):
        sweep(game, None, ticks=1, until=lambda world: LOCK.locked())
