"""A user's game passes ``mypy --strict`` with no plugin, and its mistakes are caught."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import entitydb

GAME = """
from typing import assert_type

from entitydb import (
    App, Archetype, ChildOf, Commands, Entity, Random, Tick, World,
    component, field, resource, sql_system, system,
)

@component
class Position:
    x: float = 0.0
    y: float = 0.0

@component(name="speed")
class Velocity:
    dx: float
    dy: float = field(default=0.0, index=True)

@component
class Pet:
    owner: Entity = field(on_despawn="cascade")
    tricks: list[str] = field(default_factory=list)

@resource
class Wind:
    speed: float = 1.0

@system
def move(pos: Position, vel: Velocity | None, wind: Wind, tick: Tick) -> None:
    if vel is not None:
        pos.x += (vel.dx + wind.speed) * tick.dt

@system(without=[Pet], after=[move], every=2)
def shed(me: Entity, pos: Position, rng: Random, cmd: Commands) -> None:
    if rng.random() < 0.5:
        cmd.spawn(Position(rng.uniform(0, 1), rng.choice((1.0, 2.0))), ChildOf(me))

def setup(world: World) -> None:
    world.spawn(Archetype(Position()), Velocity(1))

def plugin(app: App) -> None:
    app.add_system(sql_system("calm", "UPDATE wind SET speed = speed / 2", after=["move"]))

app = App(systems=[move, shed], resources=[Wind()], plugins=[plugin], setup=setup)

with app.open(seed=1, record_every=1, resources=[Wind(2)]) as world:
    dog = world.spawn(Position(), Pet(Entity(1)))
    assert_type(dog, Entity)
    with world.transaction():
        world[1][Position].x += 1
    world.step(2)
    assert_type(world.tick, int)
    assert_type(world[dog][Pet].tricks, list[str])
    assert_type(world.at(1).get(1, Position), Position)
    assert_type(world.resource(Wind), Wind)
    query = world.query(Entity, Position, Velocity | None).without(Pet)
    for row in query.where(lambda e, p, v: 0 < p.x < 9).order_by(lambda e, p, v: -p.y).limit(3):
        assert_type(row, tuple[Entity, Position, Velocity | None])
    assert_type(world.query(Position).first(), tuple[Position] | None)
    picked = world.rng.choice(world.query(Entity, Position), weight=lambda e, p: abs(p.x))
    assert_type(picked, tuple[Entity, Position] | None)
    total: float = world.sql("SELECT sum(x) FROM position WHERE x > :x", x=0).scalar()
    names = [found.x for found in world.sql("SELECT x FROM position")]
    move(Position(), None, Wind(), Tick(1, 1.0, 1.0))

def mistakes(world: World) -> None:
    Velocity()  # caught
    Position("a")  # caught
    Pet()  # caught
    Wind(sped=1)  # caught
    world.get(1, Position).z  # caught
    world[1][Position].x = "a"  # caught
    world.query(Position).where(lambda p: p.dx > 0)  # caught
    world.query(Position).where(Position.y > 0)  # caught
    world.rng.choice(world.query(Position), weight=lambda p: p.dx)  # caught
    world.query(Position, Velocity | None).where(lambda p, v: v.dx > 0)  # caught
    world.step("1")  # caught
"""


SHAPES = """
from dataclasses import dataclass
from datetime import date, datetime
from enum import Flag, auto
from typing import Literal, NamedTuple, assert_type
from uuid import UUID

import pandas  # type: ignore[import-untyped]

from entitydb import App, Commands, Entity, Link, Query, Vec2, World, component, system

class Cell(NamedTuple):
    x: int
    y: int

@dataclass(frozen=True)
class Load:
    kind: Literal["ore", "wood"]
    size: tuple[int, int] = (1, 1)

class Gear(Flag):
    LAMP = auto()
    ROPE = auto()

@component(space="cell", unique="cell")
class Tile:
    cell: Cell
    wall: bool = False

@component(space="at", unique="serial")
class Cart:
    serial: UUID
    at: Vec2
    load: Load | None = None
    gear: Gear = Gear.LAMP
    built: date = date(1900, 1, 1)
    seen: datetime | None = None

@component(symmetric=True)
class Tows(Link):
    slack: Vec2 = Vec2(0, 0)

@system
def roll(me: Entity, cart: Cart, carts: Query[Cart, Tows], tiles: Query[Tile]) -> None:
    towed = carts.linked(Tows, source=me)
    pull = sum((other.at - cart.at + tow.slack for other, tow in towed), Vec2(0, 0))
    goal = cart.at + 2 * pull.normalized().rotated(0) / 2
    tile = tiles.find(Tile, cell=Cell(int(goal.x), int(goal.y)))
    if tile and not tile[0].wall and tiles.within(cart.at, 1, wrap=(4, None)).count():
        cart.at, cart.gear = goal, cart.gear | Gear.ROPE

@system(turns="ordered")
def hitch(me: Entity, cart: Cart, carts: Query[Entity, Cart], cmd: Commands) -> None:
    for other, _ in carts.within(cart, 0):
        cmd.unlink(Tows, me, other)
        cmd.link(Tows(me, other, -cart.at))

with App(systems=[roll, hitch]).open() as world:
    tiles = world.spawn_frame(pandas.DataFrame({"cell_x": range(4), "cell_y": 0}))
    assert_type(tiles, list[Entity])
    a, b = (world.spawn(Cart(UUID(int=n), Vec2(2 * n, 0), Load("ore"))) for n in range(2))
    assert_type(world.link(Tows(a, b)), Entity)
    world.step()
    assert_type(world.query(Cart).find(Cart, serial=UUID(int=0)), tuple[Cart] | None)
    assert_type(world[a][Cart].at - (1, 1), Vec2)
    assert world.query(Entity).linked(Tows, source=a, depth=None).count() == 1
    total = world.query(Cart).to_numpy()["at_x"].prod()

def mistakes(world: World, cart: Cart) -> None:
    cart.at.x = 1  # caught
    cart.at = (1, 2)  # caught
    cart.at * cart.at  # caught
    cart.at + 1  # caught
    cart.load.kind  # caught
    Load("coal")  # caught
    Tows(Entity(1))  # caught
"""
PROGRAMS = {"game.py": GAME, "shapes.py": SHAPES}


def test_mypy_accepts_games_and_finds_exactly_their_mistakes(tmp_path):
    pytest.importorskip("mypy")
    for name, text in PROGRAMS.items():
        (tmp_path / name).write_text(text)
        assert runpy.run_path(str(tmp_path / name))["total"] > 0
    # The library's dependencies take most of mypy's time and none of their types matter here.
    heavy = "sqlalchemy alembic psycopg pandas polars pyarrow matplotlib PIL click dask distributed"
    skipped = ",".join(f"{name}.*" for name in [*heavy.split(), "IPython"])
    (tmp_path / "mypy.ini").write_text(f"[mypy]\n[mypy-{skipped}]\nfollow_imports = skip\n")
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", *PROGRAMS],
        cwd=tmp_path,
        env={**os.environ, "MYPYPATH": str(Path(entitydb.__file__).parent.parent)},
        capture_output=True,
        text=True,
    )
    found = set(re.findall(r"^(\w+\.py:\d+): error", done.stdout, re.M))
    marked = {
        f"{name}:{number}"
        for name, text in PROGRAMS.items()
        for number, line in enumerate(text.splitlines(), 1)
        if line.endswith("# caught")
    }
    assert found == marked, done.stdout + done.stderr
