"""Other processes read, write and try to step while a run goes at full speed."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from entitydb import SaveError, World
from ordeals import PATIENCE, PROCESSES, Walker, assert_resumes, child, game

APP = game(walkers=10)
WRITES = 3
GIVE = "UPDATE walker SET gifts = gifts + 1"
HALF_TICKS = "first_tick <> last_tick OR first_gifts <> last_gifts"
LOOK = f"""SELECT min(first_tick), max(last_tick), (SELECT max(tick) FROM tick_history),
                  count(CASE WHEN {HALF_TICKS} THEN 1 END) FROM walker"""


def test_readers_and_writers_work_through_a_run_without_seeing_or_splitting_a_tick(target, client):
    written, stop = threading.Event(), PROCESSES.RawValue("b")

    def run():
        with APP.open(target) as world:
            world.step()
            yield "running"
            while not stop.value:
                world.step()
            yield world.tick

    def write(execute):
        seen = 0
        for _ in range(WRITES):
            execute(GIVE)
            tick = seen = max(seen, next(iter(execute(LOOK)))[0])
            while seen == tick and not written.is_set():  # so that each write meets a busy stepper
                time.sleep(0.005)
                seen = next(iter(execute(LOOK)))[0]

    def plain_writer():
        with client(target) as db:
            write(db.execute)

    def handle_writer():
        with APP.open(target) as world:
            write(lambda sql: world.execute(sql) if sql == GIVE else world.sql(sql))

    def read():
        ticks = set()
        with client(target) as db, World.open(target) as world:
            while not written.wait(0.005):
                lowest, highest, recorded, halves = db.execute(LOOK).fetchone()
                assert (lowest, highest, halves) == (recorded, recorded, 0)
                with world.transaction():
                    tick = world.tick
                    assert {w.last_tick for (w,) in world.query("walker")} == {tick}
                    assert world.at(tick).checksum() == world.checksum()
                ticks |= {recorded, tick}
        return ticks

    with child(run) as stepper, ThreadPoolExecutor() as pool:
        stepper.receive()
        reader = pool.submit(read)
        try:
            for writer in [pool.submit(plain_writer), pool.submit(handle_writer)]:
                writer.result(PATIENCE)
        finally:
            written.set()
        assert len(reader.result()) > 1
        stop.value = True
        ticks = stepper.receive()
    with APP.open(target) as world:
        assert world.tick == ticks
        assert {walker.gifts for (walker,) in world.query(Walker)} == {2 * WRITES}
        assert world.sql(f"SELECT count(*) FROM walker_history WHERE {HALF_TICKS}").scalar() == 0
        assert world.verify() is None


def test_of_steppers_that_start_together_one_runs_and_the_others_are_told(target):
    APP.open(target).close()
    together = PROCESSES.Barrier(3)

    def run():
        with APP.open(target) as world:
            together.wait(PATIENCE)
            try:
                world.step(5)
                yield "ran"
            except SaveError as error:
                yield str(error)

    with ExitStack() as stack:
        rivals = [stack.enter_context(child(run)) for _ in range(together.parties)]
        outcomes = [rival.receive() for rival in rivals]
    outcomes.remove("ran")
    for message in outcomes:
        assert "Another handle has stepped" in message and "open the world again" in message
    assert_resumes(APP, target, 5)


def test_a_stepper_is_refused_after_another_rewinds_and_steps_back_to_its_tick(target):
    with APP.open(target) as stale:
        stale.step(3)
        with APP.open(target) as other:
            other.rewind(1)
            other.step(2)
        for change in (stale.step, stale.step, lambda: stale.rewind(2)):
            with pytest.raises(SaveError, match="Another handle has stepped, rewound"):
                change()
    assert_resumes(APP, target, 3)


def test_an_interrupted_stepper_is_still_refused_after_another_has_stepped(target):
    with APP.open(target) as stale, APP.open(target) as other:
        with pytest.raises(KeyboardInterrupt), stale.transaction():
            stale.step()
            raise KeyboardInterrupt
        other.step()
        with pytest.raises(SaveError, match="Another handle has stepped"):
            stale.step()
    assert_resumes(APP, target, 1)
