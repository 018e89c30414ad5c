"""A `transaction()` block takes in only the code that was started inside it."""

import asyncio
import threading

import greenlet
import pytest

from counting import APP, Bonus, Count, Mark, marks
from entitydb import SaveError, World


@pytest.fixture
def world(target):
    with APP.open(target) as world:
        yield world


def run(*coroutines):
    async def together():
        return await asyncio.wait_for(asyncio.gather(*coroutines, return_exceptions=True), 30)

    return asyncio.run(together())


async def fail_after_waiting(world):
    with world.transaction():
        world.spawn(Mark(-1))
        await asyncio.sleep(0)
        raise LookupError


async def call(function, *arguments):
    return function(*arguments)


def test_another_task_is_refused_rather_than_undone(world):
    def own_block():
        with world.transaction():
            pass

    calls = [lambda: world.emit(Bonus(1)), world.step, world.rng.random, world.checksum, own_block]
    failure, *refusals = run(fail_after_waiting(world), *map(call, calls))
    assert isinstance(failure, LookupError)
    assert all(isinstance(e, SaveError) and "Another task" in str(e) for e in refusals)
    world.step()
    assert marks(world) == [1]


def test_tasks_that_share_a_lock_take_turns(world):
    lock = asyncio.Lock()

    async def locked(coroutine):
        async with lock:
            await coroutine

    run(locked(fail_after_waiting(world)), locked(call(world.step)))
    assert (world.tick, marks(world)) == (1, [1])


@pytest.mark.parametrize("start", [call, asyncio.to_thread])
@pytest.mark.parametrize("fails", [False, True])
def test_what_is_started_inside_a_block_belongs_to_it(world, start, fails):
    async def owner():
        with world.transaction():
            await asyncio.gather(*(start(world.step) for _ in range(3)), start(world.rng.random))
            assert world.tick == 3
            if fails:
                raise LookupError

    (result,) = run(owner())
    assert isinstance(result, LookupError) if fails else result is None
    assert marks(world) == ([] if fails else [1, 2, 3])


def test_a_task_that_outlives_its_block_is_on_its_own(world):
    async def owner():
        with world.transaction():
            early = asyncio.create_task(call(world.step))
        await early
        with world.transaction():
            late = asyncio.create_task(call(world.step))
        with world.transaction(), pytest.raises(SaveError, match="Another task"):
            await late

    assert run(owner()) == [None]
    assert world.tick == 1


def test_an_inner_block_shuts_out_the_other_tasks_of_the_outer(world):
    with world.transaction():
        failure, refusal = run(fail_after_waiting(world), call(world.step))
        world.spawn(Mark(5))
    assert (type(failure), type(refusal), marks(world)) == (LookupError, SaveError, [5])


def test_an_inner_block_that_outlives_the_outer_fails_both(world):
    async def inner():
        with world.transaction():
            world.spawn(Mark(1))
            await asyncio.sleep(0)
            with pytest.raises(SaveError, match="both were undone"):
                world.spawn(Mark(2))

    async def outer():
        with pytest.raises(SaveError, match="both were undone"), world.transaction():
            world.spawn(Mark(0))
            task = asyncio.create_task(inner())
            await asyncio.sleep(0)
        world.spawn(Mark(3))
        with pytest.raises(SaveError, match="both were undone"):
            await task

    assert run(outer()) == [None]
    assert marks(world) == [3]


def test_another_thread_waits_for_the_block_and_keeps_its_write(world):
    results = run(fail_after_waiting(world), asyncio.to_thread(world.step))
    assert (type(results[0]), results[1], marks(world)) == (LookupError, 1, [1])


def test_a_plain_thread_started_inside_a_block_waits_for_it(world):
    thread = threading.Thread(target=world.step)
    with pytest.raises(LookupError), world.transaction():
        thread.start()
        raise LookupError
    thread.join()
    assert world.tick == 1


def test_another_greenlet_is_refused():
    def hold():
        with world.transaction():
            world.spawn(Mark(7))
            greenlet.getcurrent().parent.switch()

    with APP.open() as world:
        holder = greenlet.greenlet(hold)
        holder.switch()
        with pytest.raises(SaveError, match="Another task"):
            world.step()
        holder.switch()
        assert marks(world) == [7]


def test_a_generator_that_is_dropped_inside_a_block_says_what_it_undid(world):
    def steps():
        with world.transaction():
            yield

    with pytest.warns(RuntimeWarning, match="has been undone"):
        for _ in steps():
            world.step()
            break
    for _ in steps():
        world.step()
    assert world.tick == 1


def test_other_tasks_may_read_along_with_a_block_that_only_reads(world, target):
    async def hold():
        with save.transaction():
            await asyncio.sleep(0)

    with World.open(target) as save:
        assert run(hold(), call(save.get, 1, Count)) == [None, Count(0)]


def test_blocks_on_two_worlds_do_not_meet(world):
    with APP.open() as other:
        run(fail_after_waiting(world), call(other.step))
        assert (marks(world), marks(other)) == ([], [1])
