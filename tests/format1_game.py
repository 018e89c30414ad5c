"""The game behind format1.sqlite, which uses every feature that a save holds.

`python tests/format1_game.py FILE` made that file. Never make it again: its worth is that an old
release wrote it. A later format gets a file of its own.
"""

import enum
import sys

from entitydb import (
    App,
    ChildOf,
    Commands,
    Entity,
    Random,
    Removed,
    Tick,
    component,
    enum_component,
    event,
    field,
    provider,
    resource,
    system,
)


class Team(enum.Enum):
    RED = 1
    BLUE = 2


@component
class Pack:
    count: int
    weight: float
    open: bool
    label: str
    key: bytes
    team: Team
    items: list
    notes: dict
    spare: int | None = None
    friend: Entity | None = None


@component(space=("x", "y"))
class Position:
    x: float = 0.0
    y: float = field(default=0.0, index=True)


@component
class Health:
    hp: int = 100


@component
class Bar:
    length: int


@component
class Log:
    added: int = 0
    changed: int = 0


@component
class Leash:
    holder: Entity = field(on_despawn="remove")


@component
class Hero:
    pass


@enum_component
class Mood(enum.Enum):
    CALM = 1
    ANGRY = 2


@resource
class Score:
    lost: int = 0
    wind: float = 0.25


@event
class Hit:
    power: int


@system
def hurt(me: Entity, health: Health, hit: Hit, cmd: Commands) -> None:
    health.hp -= hit.power
    cmd.add(me, Mood.ANGRY)


@system(added=[Health])
def note_added(log: Log) -> None:
    log.added += 1


@system(changed=[Position])
def note_changed(log: Log) -> None:
    log.changed += 1


@provider
def bar(health: Health) -> Bar:
    return Bar(health.hp // 10)


@system(having=[Hero])
def roam(me: Entity, pos: Position, score: Score, tick: Tick, rng: Random, cmd: Commands) -> None:
    pos.x += score.wind * tick.dt + rng.random()
    cmd.emit(Hit(rng.randint(1, 6)), to=me)


@system
def mourn(gone: Removed[Health], score: Score) -> None:
    score.lost += gone.value.hp


app = App([hurt, note_added, note_changed, bar, roam, mourn], components=[Pack, Leash, ChildOf])
PACK = Pack(-(2**63), 0.1, True, "é 'x' 🐺", b"\0\xff", Team.BLUE, [1, [2.5]], {"a": None}, None, 2)


def play(world):
    hero = world.spawn(Hero(), Position(), Health(), Log(), Mood.CALM)
    guard = world.spawn(Position(3, 4), Health(30), Log())
    world.add(hero, PACK, Leash(guard))
    world.spawn(ChildOf(guard), Health(5))
    world.step(3)
    world.set_resource(Score(wind=world.rng.random()))
    world.emit(Hit(2))
    world.step(3, dt=0.5)
    # What follows is still pending in the file: an event, a removal, marks and inputs.
    world.despawn(world.spawn(Health(7)))
    world.add(guard, Position(5, 5))
    world.emit(Hit(10), to=guard)


if __name__ == "__main__":
    with app.open(sys.argv[1], seed=11) as new:
        play(new)
