"""Work that could grow with the square of a job does not. Nothing here is timed."""

import cProfile
import pstats
import uuid

from database_work import sqlite_work
from entitydb import App, component, system


@component
class Dial:
    turns: int = 0
    setting: int = 0


@system
def turn(dial: Dial) -> None:
    dial.turns += dial.setting


def new_type():
    """Give a type of which no statement has been compiled yet."""
    name = f"Kind{uuid.uuid4().hex}"
    return component(type(name, (), {"__annotations__": {"size": int}}))


def test_a_new_type_costs_little_for_each_that_the_world_has(target):
    def calls_to_add_one():
        value, profile = new_type()(1), cProfile.Profile()
        entity = profile.runcall(world.spawn, value)
        world.despawn(entity)
        assert world.query(type(value)).count() == 0
        return pstats.Stats(profile).total_calls

    with App().open(target) as world:
        _, few = calls_to_add_one(), calls_to_add_one()
        world.spawn(*(new_type()(1) for _ in range(30)))
        assert calls_to_add_one() - few < 30 * 40


def test_a_replay_finds_each_ticks_inputs_without_reading_the_others():
    def steps_to_verify(ticks):
        with App([turn]).open(record_every=ticks) as world:
            dial = world.spawn(Dial())
            for setting in range(ticks):
                world.add(dial, Dial(setting=setting + 1))
                world.step()
            found = []
            steps = sqlite_work(world, lambda: found.append(world.verify())).steps
        assert found == [None]
        return steps

    assert steps_to_verify(200) < 12 * steps_to_verify(20)
