"""Which ticks can be read, and what reading many of them costs."""

import sqlite3

import pytest

from entitydb import App, NotFound, component, system
from entitydb.history import ticks


@component
class Counter:
    n: int = 0


@system
def count(counter: Counter) -> None:
    counter.n += 1


def can_read(world, tick):
    try:
        world.at(tick)
    except NotFound:
        return False
    return True


@pytest.mark.parametrize(
    ("record_every", "readable"), [(1, [4, 5, 6, 7, 8, 9, 10]), (3, [6, 9, 10]), (None, [10])]
)
def test_all_ways_of_asking_agree_on_the_readable_ticks(target, record_every, readable):
    with App([count]).open(target, record_every=record_every) as world:
        world.spawn(Counter())
        world.step(10)
        world.forget(before=4)
        assert [tick for tick in range(-1, 13) if can_read(world, tick)] == readable
        assert sorted(tick for (tick,) in world.sql("SELECT tick FROM tick_history")) == readable
        store = world._store
        with world.transaction():
            assert (ticks.first(store), ticks.count(store)) == (readable[0], len(readable))
            for tick in range(-1, 13):
                earlier = [t for t in readable if t <= tick]
                later = [t for t in readable if t >= tick]
                assert ticks.between(store, 0, tick) == earlier
                assert ticks.between(store, tick, 99, most=2) == later[:2]
                assert ticks.at_or_before(store, tick) == max(earlier, default=readable[0])
                assert ticks.at_or_after(store, tick) == min(later, default=10)


def test_one_prepared_statement_reads_a_log_at_every_tick():
    prepared = []

    def authorize(_action, table, *_):  # SQLite asks only while it prepares a statement
        if table and table.startswith("entitydb_log"):
            prepared.append(table)
        return sqlite3.SQLITE_OK

    with App([count]).open() as world:
        world.spawn(Counter())
        world.step(6)
        world._store.db.raw.set_authorizer(authorize)
        world.at(1).checksum()
        assert prepared
        prepared.clear()
        assert len({world.at(tick).checksum() for tick in range(2, 6)}) == 4
        assert prepared == []
