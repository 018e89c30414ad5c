"""What a study costs: many short runs, a long series of measures, and its history as Parquet."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from click.testing import CliRunner

from benchmarks.crowd import Crowd
from benchmarks.databases import Database, SQLite
from benchmarks.growth import peak_memory
from benchmarks.harness import Contender, Disagreement, Race, Ratio, Simulation, SpeedUp, Timing
from benchmarks.movement import components, move
from benchmarks.processes import apart
from benchmarks.report import table, verdict
from entitydb import App, Random, World, component, sweep, system
from entitydb.cli import main

WALKERS, SHORT_RUN, RECORDED_TICKS = 100, 20, 100
SPREAD = "SELECT sum(x * x) AS spread, max(x) AS farthest FROM walker"
NOISE_MB = 1  # by which two processes that do the same may differ


@component
class Walker:
    x: int = 0


@system
def walk(walker: Walker, rng: Random) -> None:
    walker.x += rng.randint(-1, 1)


def setup(world: World) -> None:
    world.spawn_many(Walker() for _ in range(WALKERS))


app = App(systems=[walk], setup=setup)


def sweeps(database: Database, entities: int) -> Iterator[Race]:
    """A sweep's time includes starting its processes. The loop's own is running already."""
    if isinstance(database, SQLite):
        seeds = range(max(entities // 100, 2))
        yield Race(
            f"{len(seeds):,} runs of {SHORT_RUN} ticks and {WALKERS} entities, with no saves",
            [
                Contender("a plain loop", _repeating(lambda: _looped(seeds))),
                Contender("one worker", _repeating(lambda: _swept(seeds, workers=1))),
                Contender("two workers", _repeating(lambda: _swept(seeds, workers=2))),
            ],
            [
                Ratio("one worker", "a plain loop", at_most=1.3),
                SpeedUp("two workers", "one worker", at_least=1.7),
            ],
            turns=3,
            warm_up=0,
            unit="sweeps",
        )


def _looped(seeds: range) -> list[tuple[int, ...]]:
    rows = []
    for seed in seeds:
        with app.open(seed=seed, record_every=None) as world:  # as the sweep keeps no history
            world.step(SHORT_RUN)
            rows += [(seed, *row) for row in world.sql(SPREAD)]
    return rows


def _swept(seeds: range, workers: int) -> list[tuple[int, ...]]:
    options = {"seeds": seeds, "measures": SPREAD, "workers": workers, "progress": False}
    return [row[:3] for row in sweep(app, None, ticks=SHORT_RUN, **options)]


@contextmanager
def _repeating(work: Callable[[], Any]) -> Iterator[Simulation]:
    """Each turn does all of the work. Its CPU time counts the workers, which have then ended."""
    results = []
    yield Simulation(lambda: results.append(work()), results.pop, lambda: sum(os.times()[:4]))


def series(database: Database, entities: int) -> Iterator[Race]:
    """Each sweep has a process of its own and runs on a thread, so one peak covers all of it."""
    if isinstance(database, SQLite):
        lengths = max(entities // 100, 1), max(entities // 10, 2)
        for saved in (False, True):
            yield Race(
                f"measuring every tick, {'in a save without history' if saved else 'with no save'}",
                [
                    Contender(f"{n:,} ticks", apart(f"{__name__}:measuring", n, saved))
                    for n in lengths
                ],
                [],
                turns=1,
                warm_up=0,
                unit="sweeps",
                check=_one_series,
                appendix=lambda timings, targets: _growth(timings, targets, lengths),
            )


@contextmanager
def measuring(ticks: int, saved: bool) -> Iterator[Simulation]:
    def work() -> Any:
        with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as thread:
            options = {"measures": SPREAD, "every": 1, "executor": thread, "progress": False}
            options |= {"record_every": None} if saved else {}
            return sweep(app, folder if saved else None, ticks=ticks, **options)

    tables = []
    yield Simulation(lambda: tables.append(work()), lambda: [row[1:4] for row in tables[-1]])


def _one_series(states: Mapping[str, list[tuple[int, ...]]]) -> str:
    short, long = states.values()
    if short != long[: len(short)] or [row[0] for row in long] != list(range(len(long))):
        raise Disagreement(
            "The longer series does not go on from the shorter, a row for each tick."
        )
    return "The longer series goes on from the shorter, with a row for each tick."


def _growth(timings: Mapping[str, Timing], targets: bool, lengths: tuple[int, int]) -> str:
    short, long = (timing.peak_bytes for timing in timings.values())
    if not (short and long):
        return ""
    row = (0, 1000, 1000, 1000, None, None)
    row_bytes = 8 + sys.getsizeof(row) + 3 * sys.getsizeof(1000)  # in a list, with three new ints
    rows, grown = (lengths[1] - lengths[0]) * row_bytes / 1e6, (long - short) / 1e6
    judged = verdict(f"the rows, give or take {NOISE_MB} MB", grown <= rows + NOISE_MB)
    return table(
        ["Peak resident MB", "Growth in MB", "The further rows as tuples, in MB", "Target"],
        [
            [
                f"{short / 1e6:.1f} to {long / 1e6:.1f}",
                f"{grown:.1f}",
                f"{rows:.1f}",
                judged * targets,
            ]
        ],
    )


def parquet(database: Database, entities: int) -> Iterator[Race]:
    yield Race(
        f"the history of {entities:,} moving entities over {RECORDED_TICKS} ticks",
        [Contender("export", _exported(database, entities), needs="pyarrow")],
        [],
        turns=1,
        warm_up=0,
        unit="exports",
        check=_whole_export,
        appendix=peak_memory,
    )


@contextmanager
def _exported(database: Database, entities: int) -> Iterator[Any]:
    """The world is made here, so that the other process's peak is that of the export alone."""
    with database.target() as target:
        with App(systems=[move]).open(target) as world:
            world.spawn_many(components(Crowd(entities)))
            world.step(RECORDED_TICKS - 1)
        with apart(f"{__name__}:exporting", target) as running:
            yield running


@contextmanager
def exporting(target: str) -> Iterator[Simulation]:
    with tempfile.TemporaryDirectory() as folder:

        def export() -> None:
            arguments = ["export", target, folder, "--format", "parquet", "--history"]
            CliRunner().invoke(main, arguments, catch_exceptions=False)

        def state() -> tuple[Any, Any, int]:
            from pyarrow import compute, parquet

            x = parquet.read_table(Path(folder, "position.parquet"), columns=["x"])["x"]
            with World.open(target) as world:
                (saved,) = world.sql("SELECT count(*), min(x), max(x) FROM position_history")
            written = len(x), compute.min(x).as_py(), compute.max(x).as_py()
            return tuple(saved), written, sum(f.stat().st_size for f in Path(folder).iterdir())

        yield Simulation(export, state)


def _whole_export(states: Mapping[str, tuple[Any, Any, int]]) -> str:
    for saved, written, size in states.values():
        if saved != written:
            raise Disagreement("position.parquet differs from position_history.")
        return (
            f"position.parquet has the {saved[0]:,} rows and the range of position_history. With "
            f"as many of velocity and of game_object, the files take {size / 1e6:,.0f} MB."
        )
    return ""
