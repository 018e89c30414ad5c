"""The game behind format2.sqlite and format2.sql, which uses all that format 2 added to a save.

`python tests/format2_game.py POSTGRESQL_URL` makes both files, with `pg_dump` on the path. Never
make them again once the format is released: their worth is that an old release wrote them.
"""

import enum
import subprocess
import sys
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Literal
from uuid import UUID

from entitydb import (
    App,
    Commands,
    Entity,
    Link,
    Query,
    Random,
    Vec2,
    component,
    event,
    resource,
    system,
)


class Gear(enum.Flag):
    ROPE = 1
    LAMP = 2
    MAP = 4


@dataclass(frozen=True)
class Gauge:
    level: int
    most: int = 10


@component(unique="name")
class Papers:
    name: str
    serial: UUID
    born: date
    seen: datetime
    rank: Literal["scout", "guide"]
    gear: Gear
    door: tuple[int, bool]
    goal: Vec2 | None = None


@component(space="at")
class Body:
    at: Vec2
    fuel: Gauge = Gauge(10)


@component(space=("x", "y"), unique=("x", "y"))
class Tile:
    x: int
    y: int
    wear: int = 0


@component
class View:
    value: float


@component(symmetric=True)
class Knows(Link):
    trust: float = 0.5


@component
class Owes(Link):
    coins: int


@resource
class Weather:
    wind: Vec2 = Vec2(0.5, 0.25)


@event
class Refuel:
    amount: int


@system
def refuel(body: Body, order: Refuel) -> None:
    body.fuel = Gauge(body.fuel.level + order.amount, body.fuel.most)


@system
def drift(me: Entity, body: Body, weather: Weather, rng: Random, cmd: Commands) -> None:
    body.at += weather.wind * rng.randrange(1, 4)
    body.fuel = Gauge(body.fuel.level - 1, body.fuel.most)
    cmd.emit(Refuel(rng.poisson(2)), to=me, delay=2)


@system
def listen(me: Entity, view: View, people: Query[View, Knows]) -> None:
    view.value += sum(k.trust * (v.value - view.value) for v, k in people.linked(Knows, source=me))


@system(turns="random")
def tread(body: Body, tiles: Query[Tile]) -> None:
    if found := tiles.find(Tile, x=int(body.at.x) % 4, y=int(body.at.y) % 4):
        found[0].wear += body.fuel.level


SEEN = datetime(2030, 12, 31, 23, 59, 0, 250)
PAPERS = Papers(
    "é 'x' 🐺", UUID(int=2**127 + 1), date(1, 2, 3), SEEN, "guide", Gear.ROPE | Gear.MAP, (7, True)
)


def set_up(world):
    first = world.spawn(Body(Vec2(0, 0)), View(0.0), PAPERS)
    second = world.spawn(Body(Vec2(3, 4)), View(8.0))
    third = world.spawn(View(16.0))
    world.link(Knows(second, first, 0.25))
    world.link(Knows(second, third, 0.125))
    world.spawn_many([Tile(x, y)] for x in range(4) for y in range(4))
    world.emit(Refuel(1), to=first)


app = App([refuel, drift, listen, tread], components=[Papers, Owes], setup=set_up)


def play(world):
    world.set_resource(Weather(Vec2(0.75, 0.5)))  # an input of tick 0, apart from its set-up
    world.step(3)
    world.link(Owes(1, 3, coins=5))
    world.emit(Refuel(1000), to=2)
    world.discard(Refuel, to=2)
    world.step(2)
    world.execute("CREATE TABLE follower (since text)")
    world.execute("INSERT INTO follower VALUES (:since)", since=world.changes().cursor)
    world.step()
    # What follows is still pending in the save, as are the delayed events of the last two ticks.
    world.unlink(Knows, 3, 2)
    world.add(3, Body(Vec2(9, 9)))
    world.emit(Refuel(100), to=3, delay=1)


HEADING = """\
-- The game of format2_game.py as saved on PostgreSQL, dumped with pg_dump --inserts.
-- It loads as the schema format2. Never edit it.
"""


def make_saves(folder, server_url):
    from support.released_saves import new_database

    file = folder / "format2.sqlite"
    file.unlink(missing_ok=True)
    with new_database(server_url) as url:
        for target in (file, f"{url}{'&' if '?' in url else '?'}schema=format2"):
            with app.open(target, seed=11) as world:
                play(world)
        options = ["--inserts", "--no-owner", "--no-privileges", "--schema=format2"]
        dump = subprocess.check_output(["pg_dump", *options, url], encoding="utf-8")
    # Comments and psql's own commands go, so that any client can run the rest.
    lines = (line for line in dump.splitlines() if line and not line.startswith(("--", "\\")))
    (folder / "format2.sql").write_text("\n".join([HEADING, *lines, ""]), "utf-8")


if __name__ == "__main__":
    make_saves(Path(__file__).parent, sys.argv[1])
