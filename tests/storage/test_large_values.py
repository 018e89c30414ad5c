"""Memory does not grow with the number of large values that a job passes over."""

import tracemalloc
from collections import deque

import pytest

from entitydb import App, World, component
from entitydb.cli import main

ROWS, BYTES = 250, 100_000
LIMIT = 0.8 * ROWS * BYTES


@component
class Page:
    text: str | None


def peak(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def drain(rows):
    deque(rows, maxlen=0)


def test_jobs_hold_only_a_few_large_values_at_a_time(new_target, tmp_path):
    target = new_target()
    with App().open(target) as world:
        world.step()
        world.spawn_many([Page(None), *[Page("x" * BYTES)] * ROWS])
        world.step()
        world.sql("SELECT * FROM page LIMIT 1")  # what this imports is not to be counted
        snapshot = str(tmp_path / "a.jsonl")
        jobs = {
            "checksum": world.checksum,
            "sql": lambda: drain(world.sql("SELECT * FROM page")),
            "query": lambda: drain(world.query(Page)),
            "diff": lambda: drain(world.diff(0, 2)),
            "verify": world.verify,
            "fork": lambda: world.fork(new_target()).close(),
            "export": lambda: main(["export", target, snapshot], standalone_mode=False),
        }
        peaks = {name: peak(job) for name, job in jobs.items()}
    assert {name: size for name, size in peaks.items() if size > LIMIT} == {}


@pytest.mark.parametrize("count", [0, 31, 32, 33, 2000, 6001])
def test_no_row_is_lost_between_batches(target, count):
    App().open(target).close()
    numbers = "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < :count)"
    with World.open(target) as save:
        for value, kind in (("n", int), ("CAST(n AS text)", str)):
            rows = save.sql(f"{numbers} SELECT {value} FROM t WHERE n <= :count", count=count)
            assert [n for (n,) in rows] == [kind(n) for n in range(1, count + 1)]
