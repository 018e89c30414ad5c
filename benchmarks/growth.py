"""Whether movement holds up: with ten times the entities, and over thousands of ticks."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from statistics import median

from benchmarks.crowd import Crowd
from benchmarks.databases import Database, PostgreSQL, SQLite
from benchmarks.harness import Contender, Disagreement, Race, Ratio, Simulation, Timing
from benchmarks.movement import Row, by_hand, loaded_world, saved_in, with_entitydb
from benchmarks.processes import apart
from benchmarks.report import milliseconds, table, verdict

MEMORY_LIMIT_MB = 400
SAMPLE_EVERY = 97
BLOCKS = 10
# What counts as levelling off, from the second block to the last. The first fills free space.
TIME_GROWTH, SIZE_GROWTH = 1.25, 1.1


def scale(database: Database, entities: int) -> Iterator[Race]:
    """Each world has its own process, whose peak memory includes spawning the entities."""
    if isinstance(database, SQLite):
        contenders, ratios = list[Contender](), list[Ratio]()
        for name, history in (("entitydb", False), ("entitydb + history", True)):
            few, many = (
                Contender(f"{name}, {n:,}", apart(f"{__name__}:sampled", database, n, history))
                for n in (entities, 10 * entities)
            )
            contenders += [few, many]
            ratios.append(Ratio(many.name, few.name, at_most=12))
        yield Race(
            f"{entities:,} and {10 * entities:,} entities",
            contenders,
            ratios,
            turns=10,
            warm_up=2,
            check=_as_in_python,
            appendix=peak_memory,
        )


@contextmanager
def sampled(database: Database, entities: int, history: bool) -> Iterator[Simulation]:
    crowd = Crowd(entities)
    with loaded_world(database, crowd, history) as world:

        def state() -> tuple[Crowd, int, list[Row]]:
            source = world.at(world.tick - 1) if history else world
            some = f"position WHERE game_object_id % {SAMPLE_EVERY} = 1"
            rows = source.sql(f"SELECT game_object_id, x, y FROM {some} ORDER BY 1")
            return crowd, source.tick, [tuple(row) for row in rows]

        yield saved_in(database, world, world.step, state)


def _as_in_python(states: Mapping[str, tuple[Crowd, int, list[Row]]]) -> str:
    for name, (crowd, ticks, rows) in states.items():
        expected = []
        for entity in range(1, crowd.entities + 1, SAMPLE_EVERY):
            (x, y), (dx, dy) = crowd.member(entity)
            for _ in range(ticks):
                x, y = x + dx, y + dy
            expected.append((entity, x, y))
        if rows != expected:
            raise Disagreement(f"'{name}' differs from plain Python.")
    return f"Every {SAMPLE_EVERY}th entity is exactly where plain Python puts it."


def peak_memory(timings: Mapping[str, Timing], targets: bool) -> str:
    rows = []
    for name, timing in timings.items():
        if timing.peak_bytes:
            peak = timing.peak_bytes / 1e6
            judged = verdict(f"under {MEMORY_LIMIT_MB} MB", peak < MEMORY_LIMIT_MB)
            rows.append([name, f"{peak:,.0f}", judged if targets else ""])
    return table(["Contender", "Peak resident MB", "Target"], rows)


def endurance(database: Database, entities: int) -> Iterator[Race]:
    """Hand-written SQL runs alongside, to tell a change in the machine from one in the world."""
    if isinstance(database, PostgreSQL):
        crowd = Crowd(max(entities // 40, 1))
        yield Race(
            f"{crowd.entities:,} entities, history off",
            [
                Contender("SQL", by_hand(database, crowd, history=False)),
                Contender("entitydb", with_entitydb(database, crowd, history=False)),
            ],
            [Ratio("entitydb", "SQL")],
            turns=2000,
            warm_up=0,
            blocks=BLOCKS,
            appendix=_by_block,
        )


def _by_block(timings: Mapping[str, Timing], targets: bool) -> str:
    ours = timings["entitydb"]
    spans = list(pairwise(ours.sizes))
    header, rows = ["Ticks"], [[f"{start + 1:,} to {end:,}"] for start, end in spans]
    for name, timing in timings.items():
        header += [f"{name}, wall ms", f"{name}, tables in MB"]
        for row, (start, end) in zip(rows, spans, strict=True):
            row += [milliseconds(median(timing.wall[start:end])), f"{timing.sizes[end] / 1e6:.2f}"]
    if not targets or len(spans) < BLOCKS:
        return table(header, rows)
    second, last = spans[1], spans[-1]
    time = median(ours.wall[slice(*last)]) / median(ours.wall[slice(*second)])
    size = ours.sizes[last[1]] / ours.sizes[second[1]]
    return (
        f"{table(header, rows)}\n\nFrom the second block to the last, entitydb's tick takes "
        f"{time:.2f}x the time ({verdict(f'at most {TIME_GROWTH}x', time <= TIME_GROWTH)}) and its "
        f"tables {size:.2f}x the space ({verdict(f'at most {SIZE_GROWTH}x', size <= SIZE_GROWTH)})."
    )
