"""How the cost of picking, drawing over and claiming other entities grows with their number."""

import math
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from benchmarks.databases import Database, scalar_on
from benchmarks.harness import Contender, Disagreement, Race, Ratio, Simulation
from entitydb import App, Commands, Entity, Query, Random, component, system
from entitydb.schema.systems import System


@component(space=("x", "y"))
class Place:
    x: float
    y: float


@component
class Wealth:
    amount: float


@component
class Seeker:
    found: int = 0


@component
class Touched:
    by: int


@system
def from_everyone(seeker: Seeker, others: Query[Entity], rng: Random) -> None:
    if row := rng.choice(others):
        seeker.found = row[0]


@system
def weighted(seeker: Seeker, others: Query[Entity, Wealth], rng: Random) -> None:
    if row := rng.choice(others, weight=lambda _, wealth: math.exp(wealth.amount)):
        seeker.found = row[0]


@system
def for_each_neighbour(at: Place, seeker: Seeker, others: Query[Entity], rng: Random) -> None:
    seeker.found = sum(other for (other,) in others.within(at, 2) if rng.random() < 0.3)


@system
def in_rounds(at: Place, seeker: Seeker, others: Query[Entity], rng: Random, cmd: Commands) -> None:
    seeker.found = 1
    for (other,) in others.within(at, 2):
        if rng.random() < 0.05:
            cmd.add(other, Touched(rng.randint(1, 9)))


@system
def contested_claim(at: Place, seeker: Seeker, others: Query[Entity, Wealth]) -> None:
    row = others.within(at, 2).order_by(lambda _, wealth: -wealth.amount).claim()
    seeker.found = row[0] if row else 0


RULES = (from_everyone, weighted, for_each_neighbour, in_rounds, contested_claim)


def races(database: Database, entities: int) -> Iterator[Race]:
    """Each system on a tenth of `entities` and on all, at one entity per unit of area."""
    few = max(entities // 10, 10)
    many = 10 * few
    for rule in RULES:
        names = {count: f"{rule.name}, {count:,}" for count in (few, many)}
        yield Race(
            f"{rule.name}, half of the entities asking",
            [Contender(name, _world(database, rule, count)) for count, name in names.items()],
            [Ratio(names[many], names[few], at_most=15)],
            turns=5,
            warm_up=1,
            check=_most_found,
        )


def _most_found(shares: Mapping[str, float]) -> str:
    """The worlds differ in size, so they can agree only in having done the work."""
    if min(shares.values()) < 0.5:
        raise Disagreement(f"Too few entities found a row: {dict(shares)}.")
    return "In both, most entities found a row."


@contextmanager
def _world(database: Database, rule: System, count: int) -> Iterator[Simulation]:
    side, draw = math.sqrt(count), random.Random(1).uniform
    with database.target() as target, App(systems=[rule]).open(target) as world:
        world.spawn_many(
            (Place(draw(0, side), draw(0, side)), Wealth(draw(0, 3)), *[Seeker()] * (n % 2))
            for n in range(count)
        )

        def share() -> float:
            return world.query(Seeker).where(lambda seeker: seeker.found).count() / (count // 2)

        yield Simulation(world.step, share, database.cpu_clock(scalar_on(world)))
