"""The cost of finding a cell, which must not follow the size of the map."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from benchmarks.databases import Database, scalar_on
from benchmarks.harness import Contender, Race, Ratio, Simulation, all_equal
from entitydb import App, Query, Random, component, system
from entitydb.schema.systems import System

WALKERS = 100


@component(space=("x", "y"), unique=("x", "y"))
class Tile:
    x: int
    y: int
    height: int


@component
class Walker:
    x: int
    y: int
    climbed: int = 0


@system
def find(walker: Walker, tiles: Query[Tile], rng: Random) -> None:
    x, y = walker.x + rng.randint(-1, 1), walker.y + rng.randint(-1, 1)
    if ahead := tiles.find(Tile, x=x, y=y):
        walker.x, walker.y = x, y
        walker.climbed += ahead[0].height


@system
def within(walker: Walker, tiles: Query[Tile]) -> None:
    walker.climbed += sum(tile.height for (tile,) in tiles.within((walker.x, walker.y), 2))


def races(database: Database, entities: int) -> Iterator[Race]:
    """A hundred walkers, spread over maps of a tenth of `entities` and of ten times as many."""
    small, large = (max(math.isqrt(tiles), 3) for tiles in (entities // 10, entities * 10))
    for rule in (find, within):
        names = {side: f"{rule.name}, {side * side:,} tiles" for side in (small, large)}
        yield Race(
            f"{rule.name} for {WALKERS} walkers, with history",
            [Contender(name, world(database, rule, side)) for side, name in names.items()],
            [Ratio(names[large], names[small], at_most=2 if rule is find else None)],
            turns=100,
            check=_all_found_tiles,
        )


def _all_found_tiles(climbed: Mapping[str, int]) -> str:
    """The maps differ, so the walks do. They can only agree that there were tiles to find."""
    all_equal({name: total > 0 for name, total in climbed.items()} | {"expected": True})
    return ""


@contextmanager
def world(database: Database, rule: System, side: int) -> Iterator[Simulation]:
    with database.target() as target, App(systems=[rule]).open(target) as made:
        made.spawn_many(Tile(x, y, (x + y) % 5) for x in range(side) for y in range(side))
        spot = made.rng.randint
        made.spawn_many([Walker(spot(0, side - 1), spot(0, side - 1)) for _ in range(WALKERS)])

        def climbed() -> int:
            return sum(walker.climbed for (walker,) in made.query(Walker))

        yield Simulation(made.step, climbed, database.cpu_clock(scalar_on(made)))
