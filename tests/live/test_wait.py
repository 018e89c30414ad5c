"""`world.wait` returns when anyone commits something newer, and holds nothing meanwhile."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from counting import APP, Bonus, Count
from entitydb import InvalidValue, SaveError, World
from pooler import pgbouncer

LONG = 30


@pytest.fixture
def threads():
    with ThreadPoolExecutor() as pool:
        yield pool


def assert_woken(world, threads, write):
    cursor = world.changes().cursor
    assert not world.wait(cursor, timeout=0)
    waiters = [threads.submit(world.wait, cursor, LONG) for _ in range(2)]
    time.sleep(0.03)
    assert not any(waiter.done() for waiter in waiters)
    write()
    assert all(waiter.result() for waiter in waiters)


@pytest.mark.parametrize("record_every", [1, None])
def test_every_kind_of_write_wakes_a_waiter(target, client, threads, record_every):
    with APP.open(target, record_every=record_every) as world, client(target) as db:
        assert_woken(world, threads, world.step)  # which shows that the handle is free
        with World.open(target) as save:
            assert_woken(save, threads, lambda: world.add(1, Count(70)))
            assert_woken(save, threads, lambda: world.emit(Bonus(1)))
            assert_woken(save, threads, lambda: db.execute("UPDATE count SET n = 9"))
            if record_every:
                assert_woken(save, threads, lambda: world.rewind(0))


def test_a_world_in_memory_wakes_another_thread(threads):
    with APP.open() as world:
        assert_woken(world, threads, world.step)


def test_a_commit_that_changes_nothing_is_not_news(target, threads):
    with APP.open(target) as world:
        waiter = threads.submit(world.wait, world.changes().cursor, 0.1)
        world.add(1, Count())
        assert waiter.result() is False


def test_waiting_behind_a_pooler_leaves_nothing_on_the_server(
    postgres_url, postgres_target, client, threads
):
    direct = postgres_target()
    with pgbouncer(postgres_url) as pool_url:
        pooled = f"{pool_url('single')}?schema={direct.rpartition('=')[2]}"
        with APP.open(pooled) as world, client(direct) as db, World.open(direct) as save:
            assert_woken(world, threads, world.step)
            assert_woken(world, threads, lambda: db.execute("UPDATE count SET n = 9"))
            assert_woken(save, threads, world.step)
        with psycopg.connect(pool_url("single")) as other:
            assert other.execute("SELECT pg_listening_channels()").fetchall() == []


def test_postgresql_notifies_only_while_someone_waits(postgres_target, client, threads):
    target = postgres_target()
    with APP.open(target) as world, client(target) as db, client(target) as ear:
        (clock,) = db.execute("SELECT CAST('entitydb_clock'::regclass AS integer)").fetchone()
        ear.execute(f"LISTEN entitydb_{clock}")
        held = f"SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND objid = {clock}"
        for write in (world.step, lambda: db.execute("UPDATE count SET n = n + 1")):
            write()
            assert not list(ear.notifies(timeout=0.02))
            waiter = threads.submit(world.wait, world.changes().cursor, LONG)
            while not db.execute(held).fetchall():
                time.sleep(0.005)
            write()
            assert waiter.result() and list(ear.notifies(timeout=LONG, stop_after=1))


def test_closing_the_world_ends_a_wait(target, threads):
    with APP.open(target) as world:
        waiter = threads.submit(world.wait, world.changes().cursor)
        time.sleep(0.03)
    with pytest.raises(SaveError, match="closed"):
        waiter.result(LONG)


def test_deleting_the_save_ends_a_wait(sqlite_target, threads):
    with APP.open(target := sqlite_target()) as world:
        waiter = threads.submit(world.wait, world.changes().cursor, LONG)
        time.sleep(0.03)
        os.remove(target)
        with pytest.raises(SaveError):
            waiter.result()


def test_a_wait_that_could_never_end_is_refused():
    with APP.open() as world:
        cursor = world.changes().cursor
        with world.transaction(), pytest.raises(InvalidValue, match="inside a transaction"):
            world.wait(cursor)
        with pytest.raises(InvalidValue, match="timeout"):
            world.wait(cursor, "soon")
