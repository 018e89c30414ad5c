"""Checks for overflow are dropped while a system's inputs are small, and only then."""

import pytest

from database_work import sqlite_work
from entitydb import App, TickError, component, resource, system
from entitydb.compiler.planner.ranges import SMALL


@component
class Box:
    a: int
    b: int
    volume: int = 0


@resource
class Depth:
    value: int = 3


@system
def measure(box: Box, depth: Depth) -> None:
    width, height = max(box.a - 1, box.b // 2) + 2, min(box.b + 1, box.a % 7 - box.b) - 3
    box.volume = width * height * (depth.value + 1) // (box.b | 1) - (width + height) * 5


@system
def inflate(box: Box) -> None:
    cube = (box.a + 1) * (box.a + 2) * (box.a + 3) + (box.b - 1) * (box.b - 2)
    box.volume = cube * (box.b * box.b) - 1 if box.b else cube


def outcome(target, rule, boxes, depth, python):
    with App([rule]).open(target, resources=[Depth(depth)], python=python) as world:
        world.spawn_many((Box(*sides),) for sides in boxes)
        try:
            world.step()
        except TickError as error:
            return error.entity
        return [box.volume for (box,) in world.query(Box)]


@pytest.mark.parametrize(
    "rule, sides, depth, fails",
    [
        (measure, (SMALL, -SMALL), SMALL, False),
        (measure, (SMALL + 1, 5), 3, False),
        (measure, (2**62, 5), 3, True),
        (measure, (5, -(2**62)), 3, True),
        (measure, (SMALL, SMALL), 2**40, True),
        (inflate, (SMALL, 0), 0, False),
        (inflate, (SMALL, 4), 0, True),
        (inflate, (2 * SMALL, 0), 0, True),
    ],
)
def test_results_and_failures_are_those_of_python(rule, sides, depth, fails):
    boxes = [(1, 2), sides, (-3, 4)]
    found = outcome(":memory:", rule, boxes, depth, python=False)
    assert found == 2 if fails else found == outcome(":memory:", rule, boxes, depth, python=True)


def test_small_inputs_take_fewer_steps_until_one_grows():
    with App([measure]).open(record_every=None, resources=[Depth()]) as world:
        world.spawn_many((Box(n, n + 1),) for n in range(500))
        world.step()
        small = sqlite_work(world, world.step).steps
        world.execute("UPDATE box SET a = :a WHERE a = 0", a=SMALL + 1)
        world.step()
        assert small < 0.8 * sqlite_work(world, world.step).steps
        world.execute("UPDATE box SET a = 0 WHERE a > 500")
        world.step()
        assert sqlite_work(world, world.step).steps < 1.05 * small
