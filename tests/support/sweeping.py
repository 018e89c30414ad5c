"""A small game to sweep, and ways to sweep it without the cost of starting processes."""

import contextlib
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest

import commands
from entitydb import sweep

# The hook lets a test act inside a tick. The environment is no part of a game's fingerprint.
GAME = '''
import enum, os
from entitydb import App, Canvas, Random, Tick, World, component, resource, system

class Mode(enum.Enum):
    CALM = 1
    WILD = 2

@resource
class Rules:
    step: int = 1
    loud: bool = False
    title: str = "untitled"
    mode: Mode = Mode.CALM
    levels: list[int] | None = None
    hook: str = ""

@component
class Walker:
    x: int = 0

SPREAD = 100

def stride(rng: Random) -> int:
    return rng.randint(0, SPREAD)

@system
def walk(walker: Walker, rules: Rules, rng: Random) -> None:
    """Go forward."""
    walker.x += stride(rng) // rules.step

@system
def hook(rules: Rules, tick: Tick, world: World) -> None:
    if rules.hook:
        with open(rules.hook) as file:
            exec(file.read(), {"os": os, "tick": tick.number, "world": world, "rules": rules})

@system
def draw(walker: Walker, canvas: Canvas) -> None:
    canvas.circle(walker.x, 0, 1)

def setup(world: World) -> None:
    world.spawn_many(Walker() for _ in range(3))

app = App(systems=[walk, hook, draw], setup=setup)
'''
TOTAL = "SELECT sum(x) AS total FROM walker"
SERIES = "SELECT tick, sum(x) AS total FROM walker_history GROUP BY tick ORDER BY tick"


write_game = partial(commands.write_game, source=GAME)


def write_hook(folder, code):
    """Give the value of `Rules.hook` that runs this code in every tick."""
    (folder / "hook.txt").write_text(code)
    return str(folder / "hook.txt")


def serial(game, target, **options):
    with ThreadPoolExecutor(1) as executor:
        return sweep(game, target, executor=executor, **options)


def measured(table):
    """Give the rows without the last two columns, after checking that no run failed."""
    assert [row.error for row in table if row.error] == []
    return [tuple(row)[:-2] for row in table]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def alive(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


@pytest.fixture
def game(tmp_path):
    return write_game(tmp_path)


@pytest.fixture
def schemas(postgres_url, _postgres_admin):
    """The URL of a prefix of the greatest length, whose schemas are dropped afterwards."""
    prefix = f"test_{uuid.uuid4().hex}".ljust(40, "x")
    yield f"{postgres_url}{'&' if '?' in postgres_url else '?'}schema={prefix}"
    listed = "SELECT nspname FROM pg_namespace WHERE starts_with(nspname, %s)"
    for (name,) in _postgres_admin.execute(listed, [prefix]).fetchall():
        _postgres_admin.execute(f"DROP SCHEMA {name} CASCADE")


@pytest.fixture(params=["sqlite", "postgresql"])
def place(request, tmp_path):
    """A fresh TARGET. The test runs once for each database."""
    sqlite = request.param == "sqlite"
    return str(tmp_path / "runs") if sqlite else request.getfixturevalue("schemas")


def target_of(place, row):
    return f"{place.rpartition('=')[0]}={row.save}" if "://" in place else row.save
