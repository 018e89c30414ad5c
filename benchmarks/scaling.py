"""How a tick's cost grows: with the number of entities, and with the share that a system visits."""

import math
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import Enum, auto

from benchmarks.databases import Database, scalar_on
from benchmarks.harness import Contender, Race, Ratio, Simulation, all_equal
from entitydb import App, Entity, Query, component, enum_component, resource, system
from entitydb.schema.systems import System


@resource
class Field:
    side: float


@component(space=("x", "y"))
class Spot:
    x: float
    y: float


@component
class Seen:
    total: float = 0.0


@enum_component
class Mode(Enum):
    BUSY = auto()
    IDLE = auto()


@system
def within(spot: Spot, seen: Seen, others: Query[Spot]) -> None:
    seen.total += sum(other.x - spot.x for (other,) in others.within(spot, 2.0))


@system
def within_wrapped(spot: Spot, seen: Seen, others: Query[Spot], field: Field) -> None:
    seen.total += others.within(spot, 2.0, wrap=(field.side, field.side)).count()


@system
def nearest(spot: Spot, seen: Seen, others: Query[Entity, Spot]) -> None:
    if found := others.nearest(spot):
        seen.total += found[0]


@system(having=[Mode.BUSY])
def work(seen: Seen) -> None:
    seen.total += 1.5


def neighbours(database: Database, entities: int) -> Iterator[Race]:
    """Each search on a hundredth and a tenth of `entities`, at one entity per unit of area."""
    few, rules = max(entities // 100, 1), (within, within_wrapped, nearest)
    many = max(entities // 10, few + 1)
    yield Race(
        f"{few:,} and {many:,} entities",
        [
            Contender(f"{rule.name}, {count:,}", world(database, rule, count, busy_every=1))
            for rule in rules
            for count in (few, many)
        ],
        [Ratio(f"{rule.name}, {many:,}", f"{rule.name}, {few:,}") for rule in rules],
        turns=10,
        check=_same_tick,
    )


def states(database: Database, entities: int) -> Iterator[Race]:
    """A system for one state, with every entity in that state and with one in a hundred."""
    histories = {"": None, " + history": 1}
    yield Race(
        f"{entities:,} entities",
        [
            Contender(name + suffix, world(database, work, entities, busy, every))
            for suffix, every in histories.items()
            for name, busy in (("all busy", 1), ("1% busy", 100))
        ],
        [Ratio(f"1% busy{suffix}", f"all busy{suffix}") for suffix in histories],
        turns=10,
        check=_same_tick,
    )


def _same_tick(ticks: Mapping[str, int]) -> str:
    """The worlds differ in their work, so all that they can agree on is how far they have got."""
    all_equal(ticks)
    return ""


@contextmanager
def world(
    database: Database, rule: System, count: int, busy_every: int, record_every: int | None = 1
) -> Iterator[Simulation]:
    side, draw = math.sqrt(count), random.Random(1).uniform
    app = App(systems=[rule], resources=[Field(side)])
    with database.target() as target, app.open(target, record_every=record_every) as made:
        made.spawn_many(
            (Spot(draw(0, side), draw(0, side)), Seen(), Mode.IDLE if n % busy_every else Mode.BUSY)
            for n in range(count)
        )
        made.spawn(Spot(1e9, 1e9), Seen())  # an outlier must not spoil the index
        yield Simulation(made.step, lambda: made.tick, database.cpu_clock(scalar_on(made)))
