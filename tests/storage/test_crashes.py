"""SIGKILL at random moments loses nothing that was committed, and leaves nothing half done.

Each test goes on until ENTITYDB_TEST_KILLS kills have landed inside the work. `pytest -s` prints
the counts.
"""

import os
import random
import time
from collections import Counter

import pytest

from entitydb import SaveError, Tick, World, system
from ordeals import PROCESSES, child, contents, game

KILLS = int(os.environ.get("ENTITYDB_TEST_KILLS", "3"))
TICKS, MIDDLE = 8, 5
tick_begun = PROCESSES.RawValue("q")


@system
def note(tick: Tick) -> None:
    tick_begun.value = tick.number


APP = game(note)


class Killer:
    """Kills a child at a random moment of an operation, and counts where the kills land."""

    def __init__(self, seconds):
        self.window = seconds
        self.random = random.Random(0)
        self.counts = Counter()

    def wants_more(self):
        assert self.counts["kills"] < 50 + 10 * KILLS, f"the kills miss: {self.counts}"
        if self.counts["inside"] < KILLS:
            return True
        print(dict(self.counts))
        return False

    def kill(self, target, operation):
        """Tell whether the operation had returned by then."""
        returned = PROCESSES.RawValue("b")

        def work():
            with APP.open(target) as world:
                yield "ready"
                operation(world)
                returned.value = True

        with child(work) as victim:
            victim.receive()
            time.sleep(self.random.uniform(0, self.window))
        self.counts["kills"] += 1
        # Keep the window a little longer than the operation, so that its commit is hit too.
        self.window *= 0.7 if returned.value else 1.05
        return bool(returned.value)

    def kill_inside(self, target, operation):
        returned = self.kill(target, operation)
        self.counts["inside"] += not returned
        return returned


def timed(operation, *arguments):
    start = time.perf_counter()
    operation(*arguments)
    return time.perf_counter() - start


@pytest.fixture(scope="module")
def unbroken():
    """The contents of a run that nothing disturbed, after each tick."""
    with APP.open() as world:
        states = [contents(world)]
        for _ in range(TICKS):
            world.step()
            states.append(contents(world))
        return states


def finish(world):
    world.step(TICKS - world.tick)


def finished_save(target):
    with APP.open(target) as world:
        finish(world)
    return target


def test_a_killed_run_resumes_from_a_whole_tick(new_target, unbroken):
    target, killer, committed = new_target(), Killer(0.05), PROCESSES.RawValue("q")

    def run(world):
        for tick in range(world.tick + 1, TICKS + 1):
            world.step()
            committed.value = tick

    while killer.wants_more():
        tick_begun.value = 0
        killer.kill(target, run)
        with APP.open(target) as world:
            tick = world.tick
            assert tick - committed.value in (0, 1)
            assert contents(world) == unbroken[tick]
        killer.counts["inside"] += tick_begun.value > tick  # rows were written, and are gone
        committed.value = tick
        if tick == TICKS:
            killer.counts["runs finished"] += 1
            target, committed.value = new_target(), 0
    with APP.open(target) as world:
        finish(world)
        assert contents(world) == unbroken[TICKS]
        assert world.verify() is None


def test_a_killed_fork_leaves_a_whole_world_or_none(new_target, unbroken):
    source, copy = finished_save(new_target()), new_target()

    def fork(world):
        world.fork(copy, at=MIDDLE).close()

    with APP.open(source) as world:
        killer = Killer(timed(fork, world))
    while killer.wants_more():
        copy = new_target()
        returned = killer.kill_inside(source, fork)
        try:
            with World.open(copy) as world:
                assert contents(world) == unbroken[MIDDLE]
        except SaveError as error:
            assert not returned
            assert "no save" in str(error) or "not an entitydb save" in str(error)
            killer.counts["undone"] += 1
            with APP.open(source) as world:
                try:
                    fork(world)
                except SaveError as refusal:  # a server may still have been committing
                    assert "already holds a world" in str(refusal)
        with APP.open(copy) as world:
            finish(world)
            assert contents(world) == unbroken[TICKS]
    with APP.open(source) as world:
        assert contents(world) == unbroken[TICKS]


@pytest.mark.parametrize("name", ["rewind", "forget"])
def test_discarding_history_is_all_or_nothing_when_killed(new_target, unbroken, name):
    def discard(world):
        getattr(world, name)(MIDDLE)

    with APP.open() as world:
        finish(world)
        killer = Killer(timed(discard, world) * 3)
        before, after = unbroken[TICKS], contents(world)
    assert after != before
    target = finished_save(new_target())
    while killer.wants_more():
        returned = killer.kill_inside(target, discard)
        with APP.open(target) as world:
            found = contents(world)
            assert found == after or (found == before and not returned)
            finish(world)
            assert world.checksum() == before["checksum"]
        killer.counts["undone"] += found == before
        if name == "forget" and found == after:
            target = finished_save(new_target())
    with APP.open(target) as world:
        discard(world)
        assert contents(world) == after
        finish(world)
        assert world.checksum() == before["checksum"]
        assert world.verify() is None
