"""The child of `os.fork` can neither use nor harm its parent's connections."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import counting

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="This system has no fork.")

# Forking pytest itself would run the rest of the suite twice, so the cases run in a program.
PRELUDE = """
import gc, os, sys, threading
from counting import *
from entitydb import *

def child(work):
    '''Run a function in a child, which exits in the ordinary way. Gives what waits for it.'''
    if not (pid := os.fork()):
        work()
        sys.exit()
    def wait():
        assert os.waitpid(pid, 0)[1] == 0
    return wait

def refused(call, reason="belongs to the parent"):
    try:
        call()
    except SaveError as error:
        assert reason in str(error), error
    else:
        raise AssertionError("not refused")

def saved():
    with World.open(target) as save:
        return save.tick

target = sys.argv[1]
gc.freeze()  # so that each child need not collect every module
"""


def run(program, target):
    folders = [str(Path(counting.__file__).parent), os.environ.get("PYTHONPATH", "")]
    done = subprocess.run(
        [sys.executable, "-W", "ignore", "-", target],
        input=PRELUDE + textwrap.dedent(program),
        env=os.environ | {"PYTHONPATH": os.pathsep.join(folders)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_an_inherited_handle_is_refused_and_the_parent_goes_on(target):
    program = """
        world = APP.open(target)
        world.step()

        def use():
            for call in (world.step, world.checksum, world.rng.random, world.spawn):
                refused(call)

        def drop():
            del globals()["world"]
            gc.collect()

        for work in (use, world.close, drop):
            child(work)()
            world.step()
        with world.transaction():  # the children leave this block by SystemExit
            world.spawn_many(Mark(n) for n in range(100))
            for work in (use, world.close):
                child(work)()
            world.step()

        @system
        def forks(world: World) -> None:
            child(lambda: refused(world.spawn))()

        world.close()
        with App(systems=[forks]).open(target) as world:
            world.step()
            assert (saved(), len(marks(world))) == (6, 105)
    """
    run(program, target)


def test_a_child_that_opens_the_world_again_keeps_its_ticks(target):
    program = """
        world = APP.open(target)
        (opened, has_opened), (closed, has_closed) = os.pipe(), os.pipe()

        def outlive_the_parents_handle():
            own = APP.open(target)
            os.write(has_opened, b".")
            os.read(closed, 1)
            own.step(3)
            os._exit(0)  # which leaves the ticks in SQLite's log

        wait = child(outlive_the_parents_handle)
        os.close(has_opened)
        os.read(opened, 1)
        world.close()
        os.write(has_closed, b".")
        wait()
        assert saved() == 3

        def after_the_others(work):
            os.read(closed, 1)
            work()

        def step_and_die():
            APP.open(target).step()
            os._exit(0)

        for tick, work in enumerate((lambda: None, saved), 4):
            world = APP.open(target)
            wait = child(lambda: after_the_others(work))
            world.close()
            child(step_and_die)()
            os.write(has_closed, b".")
            wait()
            assert saved() == tick
    """
    run(program, target)


def test_sqlite_in_memory_and_in_the_middle_of_a_transaction(sqlite_target):
    program = """
        world = APP.open()
        world.step()

        def play():
            world.step(2)
            assert (marks(world), world.verify()) == ([1, 2, 3], None)

        child(play)()
        assert marks(world) == [1]

        inside, forked = threading.Event(), threading.Event()

        def hold():
            with world.transaction():
                inside.set()
                forked.wait()

        threading.Thread(target=hold).start()
        inside.wait()
        wait = child(lambda: (refused(world.step), world.close()))
        forked.set()
        wait()

        with APP.open(target) as world:
            with world.transaction():
                child(lambda: refused(saved, "Fork between calls"))()
            child(saved)()
    """
    run(program, sqlite_target())
