"""A game with each kind of value and each further type, in components, a resource and an event."""

import math
from dataclasses import dataclass, replace
from datetime import date, datetime
from enum import Enum, Flag, auto
from typing import Literal, NamedTuple
from uuid import UUID

from entitydb import (
    App,
    Canvas,
    Commands,
    Entity,
    Query,
    Removed,
    Vec2,
    World,
    component,
    event,
    resource,
    system,
)


class Rig(Flag):
    SAIL = auto()
    OARS = auto()
    STEAM = auto()
    MANUAL = SAIL | OARS


class Coat(Enum):
    TAR = 1
    PAINT = 2


@dataclass(frozen=True, slots=True, order=True)
class Coins:
    gold: int
    silver: int = 0

    def __post_init__(self) -> None:
        if self.silver >= 10:
            object.__setattr__(self, "gold", self.gold + self.silver // 10)
            object.__setattr__(self, "silver", self.silver % 10)

    def __add__(self, other: "Coins") -> "Coins":
        return Coins(self.gold + other.gold, self.silver + other.silver)


class Course(NamedTuple):
    goal: Vec2
    by: date
    pilot: Entity | None = None
    detour: Vec2 | None = None


@component(space="at")
class Ship:
    at: Vec2
    vel: Vec2 = Vec2(0, 0)
    course: Course | None = None
    purse: Coins = Coins(0)
    hull: tuple[Coat, bool] = (Coat.TAR, True)


@component
class Papers:
    serial: UUID
    built: date = date(1850, 3, 1)
    seen: datetime | None = None
    rig: Rig = Rig.SAIL
    trade: Literal["fish", "tea", "=wool"] = "fish"
    masts: Literal[1, 2, 3] | None = 1


@resource
class Sea:
    wind: Vec2 = Vec2(0.5, 0)
    today: date = date(1851, 1, 1)
    bell: datetime = datetime(1851, 1, 1, 6, 0, 0, 250000)
    banned: Rig = Rig.STEAM
    toll: Coins | None = Coins(0, 7)
    season: Literal["wet", "dry"] = "wet"


@event
class Hail:
    origin: Vec2
    sender: UUID


@component
class Wreck:
    at: Vec2


PORT, NOBODY = Vec2(10, 10), UUID(int=0)


@system
def sail(ship: Ship, papers: Papers, sea: Sea) -> None:
    if ship.course:
        goal = ship.course.detour or ship.course.goal
        ship.vel = (goal - ship.at).normalized()
        if ship.course.by < sea.today:
            ship.course = ship.course._replace(goal=PORT, by=sea.today)
        elif (goal - ship.at).length() < 1.5:
            ship.course = None
    if Rig.SAIL in papers.rig:
        ship.at += sea.wind
    ship.at += 2 * ship.vel
    if papers.rig & sea.banned and sea.toll is not None:
        ship.purse += sea.toll
        papers.rig &= ~sea.banned if ship.purse > Coins(1) else papers.rig
    papers.seen = sea.bell


@system
def hail(ship: Ship, papers: Papers, others: Query[Entity, Ship], cmd: Commands) -> None:
    for other, _ in others.within(ship, 3):
        cmd.emit(Hail(ship.at, papers.serial), to=other)


@system
def answer(call: Hail, me: Entity, ship: Ship, papers: Papers, cmd: Commands) -> None:
    if call.sender > papers.serial != NOBODY:
        ship.vel = Vec2(-ship.vel.y, ship.vel.x) + (ship.at - call.origin) / 4
        ship.purse = replace(ship.purse, silver=ship.purse.silver + 6)
        papers.trade, ship.hull = "tea", (Coat.PAINT, not ship.hull[1])
    if papers.masts is None:
        cmd.despawn(me)


@system
def sink(lost: Removed[Ship], cmd: Commands) -> None:
    cmd.spawn(Wreck(lost.value.at))


@system
def veer(sea: Sea) -> None:
    sea.wind = Vec2(sea.wind.y, -sea.wind.x)


@system
def draw_ship(ship: Ship, canvas: Canvas) -> None:
    canvas.line(*ship.at, *(ship.at + ship.vel.rotated(math.pi)))


def setup(world: World) -> None:
    first = world.spawn(Ship(Vec2(0, 0)), Papers(UUID(int=1), masts=None))
    late = Course(Vec2(-5, 0), date(999, 12, 31), first)
    world.spawn(Ship(Vec2(1, 1), course=late), Papers(UUID(int=2**127), rig=Rig(7)))
    winding = Course(Vec2(9, 0), date(1900, 1, 1), first, Vec2(2, 3))
    world.spawn(Ship(Vec2(2, 0), course=winding), Papers(UUID(int=10), rig=Rig(0), trade="=wool"))


app = App(systems=[sail, hail, answer, sink, veer, draw_ship], setup=setup)
