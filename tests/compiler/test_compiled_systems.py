"""What a compiled system takes from outside its own body, what it costs, and how it fails."""

import dataclasses
import enum
import subprocess
import sys
from typing import NamedTuple

import pytest

from entitydb import App, Commands, Entity, TickError, component, system
from subset_oracle import load
from subset_types import Shield, Stats

GAME = """
GAIN, STEPS, TURNS, CONFIG = 1, (1, 2), 1, {"bonus": 0}

def scale(x):
    return x

def rule(s: Stats):
    s.x = scale(GAIN) + CONFIG["bonus"]
    s.i = sum(STEPS)
    for _ in range(TURNS):
        s.i *= 10

def halve(x):
    return x / 2
"""


def test_module_level_values_are_read_each_tick(tmp_path, target, python):
    game = load(tmp_path, GAME)
    changes = [
        ({}, (1.0, 30)),
        ({"GAIN": 2}, (2.0, 30)),
        ({"GAIN": 2.5}, (2.5, 30)),
        ({"STEPS": (1, 2, 4)}, (2.5, 70)),
        ({"TURNS": 3}, (2.5, 7000)),
        ({"CONFIG": {"bonus": 10}}, (12.5, 7000)),
        ({"scale": game.halve}, (11.25, 7000)),
    ]
    with App(systems=[system(game.rule)]).open(target, python=python) as world:
        entity = world.spawn(Stats())
        for values, expected in changes:
            vars(game).update(values)
            world.step()
            assert (world.get(entity, Stats).x, world.get(entity, Stats).i) == expected


def test_systems_from_one_factory_keep_their_own_closures(target):
    def adding(amount):
        @system(name=f"add {amount}")
        def add(s: Stats):
            s.i += amount

        return add

    with App(systems=[adding(1), adding(20)]).open(target) as world:
        entity = world.spawn(Stats())
        world.step()
        assert world.get(entity, Stats).i == 21


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 10


class Point(NamedTuple):
    x: float
    y: float = 4.0


@component
class Tank:
    litres: float = 0.0
    level: Level = Level.LOW

    def __post_init__(self):
        self.litres = max(self.litres, 0.0)

    @property
    def gallons(self):
        return self.litres / 4

    @gallons.setter
    def gallons(self, value):
        self.litres = value * 4


def test_properties_named_tuples_and_int_enums_keep_their_meaning(target, python):
    @system
    def fill(tank: Tank, cmd: Commands):
        tank.gallons += Point(tank.litres).y * tank.level
        tank.level = max(tank.level, Level.HIGH)
        cmd.spawn(dataclasses.replace(tank, litres=-tank.litres))

    with App(systems=[fill]).open(target, python=python) as world:
        world.spawn(Tank(2.0))
        world.step()
        assert list(world.query(Tank)) == [(Tank(18.0, Level.HIGH),), (Tank(0.0, Level.HIGH),)]


def test_python_does_the_same_work_for_any_number_of_entities(new_target):
    @system
    def split(me: Entity, s: Stats, cmd: Commands):
        s.x = s.x * 0.5 + 1 / me
        cmd.spawn(Shield(s.i))
        cmd.add(me, Shield())
        if me % 2:
            cmd.despawn(me)

    def python_calls(entities):
        calls = []
        with App(systems=[split]).open(new_target()) as world:
            world.step()
            world.spawn_many([Stats()] for _ in range(entities))
            sys.setprofile(lambda frame, event, argument: calls.append(event))
            try:
                world.step()
            finally:
                sys.setprofile(None)
            assert len(world) == entities * 3 // 2
        return calls.count("call") + calls.count("c_call")

    for entities in (10, 1000):  # history's statements are compiled once in a process
        python_calls(entities)
    # A driver polls a little more while it waits, but one call for each entity would show.
    assert python_calls(1000) < python_calls(10) + 700


def test_a_failure_names_the_system_the_line_the_cause_and_the_entity(tmp_path, target):
    game = load(tmp_path, "def rule(s: Stats):\n    s.j = 1\n    s.x = 1 / s.i\n")
    line = game.rule.__code__.co_firstlineno + 2
    with App(systems=[system(game.rule)]).open(target) as world:
        world.spawn_many([Stats(i=i)] for i in (1, 0, 2))
        with pytest.raises(TickError, match=rf"'rule'.*\.py:{line}: division by zero.*entity 2"):
            world.step()


def test_without_source_text_systems_run_as_python_and_warn_once():
    script = """
from entitydb import *
@component
class Count:
    n: int = 0
@system
def up(count: Count): count.n += 1
with App(systems=[up]).open() as world:
    entity = world.spawn(Count())
    world.step(3)
    print(world.get(entity, Count).n)
"""
    done = subprocess.run([sys.executable, "-"], input=script, capture_output=True, text=True)
    assert (done.stdout, done.stderr.count("Warning:")) == ("3\n", 1), done.stderr
