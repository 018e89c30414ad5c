"""How the cost of a loop grows with its turns."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from benchmarks.databases import Database
from benchmarks.harness import Contender, Disagreement, Race, Ratio, Simulation
from benchmarks.movement import saved_in
from entitydb import App, Random, component, system
from entitydb.schema.systems import System

FEW, MANY = 100, 1000


@component
class Walk:
    place: int = 0
    steps: int = 0


class Result(NamedTuple):
    """Whether every entity took every step, and the characters of the system's SQL."""

    complete: bool
    sql: int


def walking(turns: int) -> System:
    @system
    def wander(walk: Walk, rng: Random) -> None:
        for _ in range(turns):
            walk.place += 1 if rng.random() < 0.5 else -1
            walk.steps += 1

    return wander


def races(database: Database, entities: int) -> Iterator[Race]:
    """A random walk of a hundredth of `entities`, recording every tick."""
    count = max(entities // 100, 1)
    yield Race(
        f"{count:,} entities",
        [Contender(f"{n:,} turns", _world(database, count, n)) for n in (FEW, MANY)],
        [Ratio(f"{MANY:,} turns", f"{FEW:,} turns", at_most=12)],
        turns=5,
        warm_up=1,
        check=_same_sql,
    )


@contextmanager
def _world(database: Database, count: int, turns: int) -> Iterator[Simulation]:
    app = App([rule := walking(turns)])
    with database.target() as target, app.open(target, seed=1, record_every=1) as world:
        world.spawn_many([Walk()] for _ in range(count))

        def state() -> Result:
            steps = {walk.steps for (walk,) in world.query(Walk)}
            return Result(steps == {turns * world.tick}, len(world.explain(rule)))

        yield saved_in(database, world, world.step, state)


def _same_sql(results: Mapping[str, Result]) -> str:
    sizes = {result.sql for result in results.values()}
    if len(sizes) > 1 or not all(result.complete for result in results.values()):
        raise Disagreement(f"A loop missed turns, or the SQL differs in size: {results}.")
    return f"Every turn was taken, and both have {sizes.pop():,} characters of SQL."
