"""`diff --against`, and the search for the first tick at which two worlds differ."""

import json
import os
import random
import re

import pytest

from commands import invoke, refused, succeeds
from entitydb import App, Entity, component, resource, system
from entitydb.history.between import divergence
from entitydb.world.internals import store_of

EXAMPLES = int(os.environ.get("ENTITYDB_TEST_EXAMPLES", "12"))


@component
class Walker:
    x: int
    speed: int = 0
    awake: bool = True


@component
class Flag:
    pass


@resource
class Weather:
    rain: float = 0.0


@system
def walk(walker: Walker) -> None:
    walker.x += walker.speed


APP = App(systems=[walk], resources=[Weather()])


def first_difference(one, two):
    said = invoke("diff", one, "--against", two).stderr
    return int(found[1]) if (found := re.search(r"first differ at tick (\d+)", said)) else None


def records(*arguments):
    answer = json.loads(succeeds("diff", *arguments, "--format", "json"))
    return [tuple(row.values()) for row in answer]


def test_the_first_difference_is_found_though_the_worlds_agree_again(target, sqlite_target):
    other = sqlite_target()
    with APP.open(target) as world:
        world.spawn_many(Walker(n, n % 2) for n in range(20))
        world.step(30)
        with world.fork(other, at=5) as fork:
            fork.step(7)
            assert "agree at every tick" in invoke("diff", target, "--against", other).stderr
            assert records(target, "--against", other) == []
            fork.add(1, Walker(9, awake=False), Flag())
            fork.step()
            fork.add(1, Walker(0))
            fork.remove(1, Flag)
            fork.step(30)
    assert first_difference(target, other) == first_difference(other, target) == 12
    assert records(target, "--against", other) == [
        (1, "flag", None, "absent", "present"),
        (1, "walker", "x", 0, 9),
        (1, "walker", "awake", True, False),
    ]
    assert records(target, 30, "--against", other) == []
    assert records(target, 1, 3, "--against", other)[0] == (2, "walker", "x", 2, 4)
    assert "has no flag" in invoke("diff", target, "--against", other).stderr
    assert "Tick 40 has not been reached" in refused("diff", target, 40, "--against", other)


def test_only_the_fields_that_both_have_are_compared(sqlite_target):
    @component(name="walker")
    class Rambler:
        hat: str
        x: float

    one, two = sqlite_target(), sqlite_target()
    with APP.open(one) as world, App(resources=[Weather()]).open(two) as other:
        world.spawn(Walker(3))
        other.spawn(Rambler("cap", 3.0))
        world.step(4)
        other.step(3)
        other.add(1, Rambler("cap", 3.5))
    said = invoke("diff", one, "--against", two)
    assert f"{one} has no walker.hat." in said.stderr
    assert f"{two} has no walker.speed, walker.awake." in said.stderr
    assert first_difference(one, two) == 3


def test_saves_with_no_tick_in_common_need_a_tick_each(sqlite_target):
    one, two = sqlite_target(), sqlite_target()
    for save, ticks in [(one, 2), (two, 3)]:
        with APP.open(save, record_every=None) as world:
            world.step(ticks)
    assert "Name a tick of each" in refused("diff", one, "--against", two)
    assert records(one, 2, 3, "--against", two) == []
    assert "Give two ticks" in refused("diff", one, 2)


def contents(world):
    held = [list(world.query(Entity, kind)) for kind in (Walker, Flag)]
    return list(world), held, world.resource(Weather)


def meddle(world, draw):
    entity = draw.choice(list(world) or [None])
    match draw.randrange(6) if entity else 0:
        case 0:
            world.spawn(Walker(draw.randrange(3), draw.randrange(2)))
        case 1:
            world.despawn(entity)
        case 2:
            world.remove(entity, draw.choice([Flag, Walker]))
        case 3:
            world.add(entity, Flag())
        case 4:
            world.add(entity, Walker(draw.randrange(2)))
        case _:
            world.set_resource(Weather(draw.choice([0.0, -0.0, 1.0])))


@pytest.mark.parametrize("seconds", [0, 60], ids=["resumed", "unbroken"])
def test_the_search_agrees_with_reading_every_tick(seconds):
    for seed in range(EXAMPLES):
        draw = random.Random(seed)
        intervals = [draw.choice([1, 1, 2, 3]) for _ in range(2)]
        with (
            APP.open(record_every=intervals[0]) as one,
            APP.open(record_every=intervals[1]) as two,
        ):
            for world in (one, two):
                world.spawn_many(Walker(n, int(n == 0)) for n in range(seed % 9))
                for tick in range(draw.randint(8, 16)):
                    meddle(world, random.Random(seed * 100 + tick + 50 * (draw.random() < 0.06)))
                    world.step()
            kept = [
                {tick for (tick,) in w.sql("SELECT tick FROM tick_history")} for w in (one, two)
            ]
            differing = (t for t in kept[0] & kept[1] if contents(one.at(t)) != contents(two.at(t)))
            result = divergence.Search(None, None, None, False)
            while not result.finished:
                with one.transaction(), two.transaction():
                    result = divergence.search(store_of(one), store_of(two), result.agreed, seconds)
            assert result.found == min(differing, default=None), seed
