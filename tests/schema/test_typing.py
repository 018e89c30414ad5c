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
    world.query(Position, Velocity | None).where(lambda p, v: v.dx > 0)  # caught
    world.step("1")  # caught
"""


def test_mypy_accepts_a_game_and_finds_exactly_its_mistakes(tmp_path):
    pytest.importorskip("mypy")
    game = tmp_path / "game.py"
    game.write_text(GAME)
    assert runpy.run_path(str(game))["total"] > 0
    # The library's dependencies take most of mypy's time and none of their types matter here.
    skipped = ",".join(
        f"{name}.*" for name in ["sqlalchemy", "alembic", "psycopg", "pandas", "polars"]
    )
    (tmp_path / "mypy.ini").write_text(f"[mypy]\n[mypy-{skipped}]\nfollow_imports = skip\n")
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "game.py"],
        cwd=tmp_path,
        env={**os.environ, "MYPYPATH": str(Path(entitydb.__file__).parent.parent)},
        capture_output=True,
        text=True,
    )
    found = {int(line) for line in re.findall(r"^game\.py:(\d+): error", done.stdout, re.M)}
    marked = {n for n, line in enumerate(GAME.splitlines(), 1) if line.endswith("# caught")}
    assert found == marked, done.stdout + done.stderr
