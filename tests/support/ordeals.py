"""A game in which half a tick would show, and child processes to run it in."""

import gc
import multiprocessing
import os
from contextlib import contextmanager

import pytest

from entitydb import App, Commands, Entity, Random, Tick, component, event, system

if not hasattr(os, "fork"):
    pytest.skip("This system has no fork.", allow_module_level=True)

# A new interpreter takes a second to start, and a copy of this one a few milliseconds. No SQLite
# connection may cross a fork, so start a child before opening the save that it will use.
PROCESSES = multiprocessing.get_context("fork")
PATIENCE = 120  # seconds; only a test that hangs waits this long


@component
class Walker:
    x: float = 0.0
    gifts: int = 0  # only other clients write this
    first_tick: int = 0
    first_gifts: int = 0
    last_tick: int = 0
    last_gifts: int = 0


@component
class Spark:
    life: int


@event
class Push:
    by: float


@system
def first(walker: Walker, tick: Tick) -> None:
    walker.first_tick = tick.number
    walker.first_gifts = walker.gifts


@system
def pushed(walker: Walker, push: Push) -> None:  # before its sender, so events cross ticks
    walker.x += push.by


@system
def wander(me: Entity, walker: Walker, rng: Random, cmd: Commands) -> None:
    walker.x += rng.uniform(-1, 1)
    if rng.random() < 0.2:
        cmd.emit(Push(rng.random()), to=me)
        cmd.spawn(Spark(rng.randint(1, 3)))


@system
def fade(me: Entity, spark: Spark, cmd: Commands) -> None:
    spark.life -= 1
    if spark.life == 0:
        cmd.despawn(me)


@system
def last(walker: Walker, tick: Tick) -> None:
    walker.last_tick = tick.number
    walker.last_gifts = walker.gifts


def game(*in_mid_tick, walkers=50):
    """The app, with more systems at a point where the tick has written much, but not all."""
    return App(
        systems=[first, pushed, wander, *in_mid_tick, fade, last],
        setup=lambda world: world.spawn_many(Walker() for _ in range(walkers)),
    )


def contents(world):
    """The present, and all that a save shows of its past."""
    tables = ["tick_history", "game_object_history", "walker_history", "spark_history", "push"]
    with world.transaction():
        rows = {name: sorted(map(tuple, world.sql(f"SELECT * FROM {name}"))) for name in tables}
        return {"tick": world.tick, "checksum": world.checksum(), **rows}


def assert_resumes(app, target, tick):
    """The save is at this tick, and goes on as if nothing had happened."""
    with app.open(target) as world, app.open() as unbroken:
        assert world.tick == tick
        unbroken.step(tick)
        assert world.checksum() == unbroken.checksum()
        world.step(2)
        unbroken.step(2)
        assert contents(world) == contents(unbroken)


class Child:
    """A process that runs a generator function, and sends back what it yields or raises."""

    def __init__(self, work):
        self._pipe, theirs = PROCESSES.Pipe(duplex=False)
        self._process = PROCESSES.Process(target=self._run, args=(work, theirs))
        self._process.start()
        theirs.close()

    @staticmethod
    def _run(work, pipe):
        gc.freeze()  # the parent's garbage, and any connection in it, is not ours to close
        try:
            for value in work():
                pipe.send(value)
        except BaseException as error:
            pipe.send(error)

    def receive(self):
        assert self._pipe.poll(PATIENCE), "the child process hangs"
        value = self._pipe.recv()
        if isinstance(value, BaseException):
            raise value
        return value

    def signal(self, number):
        os.kill(self._process.pid, number)

    def kill(self):
        self._process.kill()
        self._process.join()
        self._pipe.close()


@contextmanager
def child(work):
    """Run a `Child`. Leaving the block sends it SIGKILL."""
    process = Child(work)
    try:
        yield process
    finally:
        process.kill()
