"""A full disk, a lost server, a lock, Ctrl-C or a cut file: a clear error, and nothing lost."""

import os
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from cluster import Cluster, find_binaries
from entitydb import SaveError, Tick, World, component, sql_system, system
from ordeals import Spark, assert_resumes, child, contents, game

resource = pytest.importorskip("resource", reason="These tests need POSIX limits and signals.")

APP, SMALL = game(), game(walkers=3)
MEGABYTE = 2**20


@pytest.fixture(scope="module")
def cluster():
    """A server of our own, which may be stopped."""
    if not find_binaries():
        pytest.skip("No PostgreSQL server is installed, so none can be restarted.")
    with Cluster() as server:
        yield server


@contextmanager
def files_limited_to(size):
    """Make the kernel refuse writes past this size. Only for a child: it holds for all files."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def in_child(function):
    def work():
        yield function()

    with child(work) as process:
        return process.receive()


def error_of(function, *arguments):
    try:
        function(*arguments)
    except SaveError as error:
        return str(error)
    return "no error"


@pytest.mark.parametrize("room", [70_000, 333_333])
def test_a_run_that_fills_the_disk_goes_on_once_there_is_room(sqlite_target, room):
    target = sqlite_target()
    APP.open(target).close()

    def run():
        with APP.open(target) as world:
            with files_limited_to(room):
                message, tick = error_of(world.step, 1000), world.tick
            world.step()
            return message, tick

    message, tick = in_child(run)
    assert target in message and "disk" in message and "full" in message
    assert_resumes(APP, target, tick + 1)


def test_a_save_closed_on_a_full_disk_keeps_every_tick(sqlite_target):
    target = sqlite_target()
    APP.open(target).close()
    limit = os.path.getsize(target) + 1000

    def run():
        with APP.open(target) as world:
            world.step(10)
            with files_limited_to(limit):
                world.close()

    in_child(run)
    assert os.path.getsize(target) == limit  # it ends in mid-page, and the rest is in the -wal
    assert_resumes(APP, target, 10)


@pytest.mark.parametrize("name", ["fork", "rewind", "forget"])
def test_a_full_disk_undoes_a_fork_rewind_or_forget(sqlite_target, name):
    target, copy = sqlite_target(), sqlite_target()
    with APP.open(target) as world:
        world.step(6)
        before = contents(world)

    def run():
        with APP.open(target) as world, files_limited_to(10_000):
            return error_of(getattr(world, name), copy if name == "fork" else 4)

    assert "full" in in_child(run)
    with APP.open(target) as world, world.fork(copy) as forked:
        assert contents(world) == contents(forked) == before


@component
class Cargo:
    load: bytes


def test_a_run_that_fills_the_servers_disk_resumes(cluster):
    target = f"{cluster.url}?schema=full"

    @system
    def hoard(tick: Tick, world: World) -> None:
        if tick.number == 3:
            world.spawn_many(Cargo(random.randbytes(MEGABYTE)) for _ in range(17))

    def restart_with_little_room():
        with files_limited_to(16 * MEGABYTE):  # just enough for a file of the server's own log
            cluster.restart()

    in_child(restart_with_little_room)
    try:
        with game(hoard).open(target) as world:
            with pytest.raises(SaveError, match="schema=full.*disk"):
                world.step(5)
            assert world.tick == 2
    finally:
        cluster.restart()
    assert_resumes(APP, target, 2)


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_server_restart_in_mid_tick_loses_only_that_tick(cluster, mode):
    target = f"{cluster.url}?schema={mode}"

    @system
    def pull_the_plug(tick: Tick) -> None:
        if tick.number == 3:
            cluster.restart(mode)

    with game(pull_the_plug).open(target) as world:
        for call in (lambda: world.step(5), world.step, world.checksum):
            with pytest.raises(SaveError, match=f"Lost the connection.*{mode}.*Open it again"):
                call()
    assert_resumes(APP, target, 2)


def test_a_save_that_stays_locked_gives_an_error_and_then_resumes(
    sqlite_target, postgres_target, client
):
    def wait_in_vain(target):
        with APP.open(target) as world, client(target) as other:
            world.step()
            other.execute("BEGIN")
            other.execute("UPDATE walker SET gifts = 1")
            with pytest.raises(SaveError, match="stayed locked by another.*Try again"):
                world.step()
            with World.open(target) as reader:
                assert reader.tick == 1
            other.execute("ROLLBACK")
            world.step()
        assert_resumes(APP, target, 2)

    with ThreadPoolExecutor() as pool:  # each wait takes ten seconds, so both wait at once
        list(pool.map(wait_in_vain, [sqlite_target(), postgres_target()]))


ENDLESS = """(WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n FROM up)
              SELECT count(*) FROM up)"""


@pytest.mark.parametrize("where", ["tick", "execute", "sql"])
def test_ctrl_c_stops_an_endless_statement_and_the_handle_goes_on(target, where):
    update = f"UPDATE walker SET gifts = {ENDLESS}"
    stall = sql_system("stall", f"{update} WHERE CAST(:dt AS float) > 1")

    def run():
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        with game(stall).open(target) as world:
            world.step()
            endless = {
                "tick": lambda: world.step(dt=2),
                "execute": lambda: world.execute(update),
                "sql": lambda: world.sql(f"SELECT {ENDLESS} AS n").scalar(),
            }
            with pytest.raises(KeyboardInterrupt):
                threading.Timer(0.15, os.kill, [os.getpid(), signal.SIGINT]).start()
                endless[where]()
            world.step()

    in_child(run)
    assert_resumes(APP, target, 2)


def interrupt_often(target, work, times):
    """Press Ctrl-C at random moments of a loop. After each, a tick must reach another handle."""

    def run():
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        chance, kept = random.Random(0), []
        with SMALL.open(target) as world, World.open(target) as reader:
            world.step()
            for _ in range(int(os.environ.get("ENTITYDB_TEST_KILLS", times))):
                start = time.perf_counter()
                work(world)
                moment = chance.uniform(0.1, 2) * (time.perf_counter() - start)
                try:  # it repeats, because Python ignores a Ctrl-C that lands in a finaliser
                    signal.setitimer(signal.ITIMER_REAL, moment, 2)
                    while True:
                        work(world)
                except KeyboardInterrupt as interrupt:
                    signal.setitimer(signal.ITIMER_REAL, 0)
                    kept.append(interrupt)  # as a notebook keeps the traceback
                tick = world.tick
                world.step()
                assert reader.tick == tick + 1
            return reader.tick

    return in_child(run)


def test_ctrl_c_at_any_moment_of_a_run_leaves_a_handle_that_still_saves(target):
    assert_resumes(SMALL, target, interrupt_often(target, World.step, 10))


@pytest.mark.parametrize("name", ["write", "read", "transaction"])
def test_ctrl_c_between_short_calls_leaves_no_transaction_open(sqlite_target, name):
    def transaction(world):
        with world.transaction():
            pass

    target = sqlite_target()
    calls = {"write": lambda w: w.remove(1, Spark), "read": len, "transaction": transaction}
    assert_resumes(SMALL, target, interrupt_often(target, calls[name], 60))


def test_a_truncated_file_is_refused_untouched(sqlite_target):
    whole = Path(sqlite_target())
    with APP.open(whole) as world:
        world.step(5)
    data, page = whole.read_bytes(), 4096
    near_start = [1, 10, 16, 99, 100, 1000, page, page + 1]
    near_end = [len(data) - missing for missing in (page + 1, page, page // 2, 512, 1)]
    for size in [*near_start, len(data) // 2, *near_end]:
        cut = Path(sqlite_target())
        cut.write_bytes(data[:size])
        for opener in (APP.open, World.open):
            message = error_of(opener, cut)
            assert str(cut) in message, f"cut at {size} of {len(data)} bytes"
            assert "cut short" in message or (size < 100 and "no SQLite file" in message)
            assert cut.read_bytes() == data[:size]


def test_a_file_cut_to_nothing_is_no_save(sqlite_target):
    empty = Path(sqlite_target())
    empty.touch()
    with pytest.raises(SaveError, match="not an entitydb save"):
        World.open(empty)


def test_a_crashed_save_with_a_truncated_log_opens_at_an_earlier_whole_tick(sqlite_target):
    target = sqlite_target()
    APP.open(target).close()

    def run():
        with APP.open(target) as world:
            world.step(6)
            yield "stepped"
            signal.pause()

    with child(run) as process:
        process.receive()
    os.truncate(f"{target}-wal", os.path.getsize(f"{target}-wal") // 2)
    with World.open(target) as world:
        tick = world.tick
    assert 0 < tick < 6
    assert_resumes(APP, target, tick)
