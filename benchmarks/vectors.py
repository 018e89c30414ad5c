"""Movement written with `Vec2`, against the same with plain fields."""

from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks import movement
from benchmarks.crowd import Crowd
from benchmarks.databases import Database
from benchmarks.harness import Contender, Race, Ratio, Simulation
from entitydb import App, Entity, Vec2, component, system


@component
class Place:
    at: Vec2


@component
class Drift:
    by: Vec2


@system
def move(place: Place, drift: Drift) -> None:
    place.at += drift.by


def races(database: Database, entities: int) -> Iterator[Race]:
    crowd = Crowd(entities)
    contenders = [
        Contender("plain fields", movement.with_entitydb(database, crowd, history=True)),
        Contender("Vec2", _with_vectors(database, crowd)),
    ]
    yield Race(f"{entities:,} entities", contenders, [Ratio("Vec2", "plain fields", 1.1)])


@contextmanager
def _with_vectors(database: Database, crowd: Crowd) -> Iterator[Simulation]:
    with database.target() as target, App(systems=[move]).open(target) as world:
        world.spawn_many((Place(Vec2(*at)), Drift(Vec2(*by))) for _, at, by in crowd.start() if by)

        def state() -> list[movement.Row]:
            world.step()  # so that the state is read from history, as the other's is
            past = world.at(world.tick - 1)
            return [(entity, *place.at) for entity, place in past.query(Entity, Place)]

        yield movement.saved_in(database, world, world.step, state)
