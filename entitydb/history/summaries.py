"""Quick answers about a long history, for those who show it. Use in a transaction."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import sqlalchemy as sa

from entitydb.databases.clauses import Element, IdRange, Operation, Parameter
from entitydb.history.log import AT, BORN, EPOCH, GONE, LOG_ID, MOMENT, MOMENTS, Log, logs
from entitydb.history.moments import Moment, first_key_of_tick
from entitydb.schema.tables import EVENT_KEY, Table
from entitydb.schema.values import Row
from entitydb.storage.relations import live
from entitydb.storage.store import Store

IdFilter = Callable[[Element], Element]  # makes a condition on a column of ids; it is hashable
_START, _WIDTH = Parameter("start", "int"), Parameter("width", "int")
_KEYS_PER_TICK = first_key_of_tick(1)


def size(store: Store) -> int | None:
    """Give the bytes that history takes, if the database can tell."""
    return store.db.size([*(log.name for log in logs(store.catalog)), str(MOMENTS.name)])


def birth_tick(store: Store, entity: int) -> int | None:
    """Give the first tick by which an id had been given out, unless only the present knows it."""
    tick: int | None = store.db.scalar(_birth_tick(), {"entity": entity})
    return tick


@cache
def _birth_tick() -> sa.Select[Any]:
    ticks = sa.select(MOMENTS.c.tick).where(MOMENTS.c.next_id > Parameter("entity", "int"))
    return ticks.order_by(MOMENTS.c.tick).limit(sa.literal_column("1"))


def input_ticks(store: Store, first: int, width: int) -> list[int]:
    """Give the first tick with inputs in each stretch of ticks, and the present if it has any."""
    ticks = {tick for (tick,) in store.db.rows(_input_ticks(), {"start": first, "width": width})}
    if Moment.now(store).written():
        ticks.add(store.clock.tick)
    return sorted(ticks)


@cache
def _input_ticks() -> sa.Select[Any]:
    tick = MOMENTS.c.tick
    stretch = Operation("({0} - {1}) / {2}", [tick, _START, _WIDTH])
    return sa.select(sa.func.min(tick)).where(MOMENTS.c.half == 1, tick >= _START).group_by(stretch)


def event_ticks(store: Store, table: Table, first: int, width: int) -> list[int]:
    """Give the first tick with an event in each stretch of ticks."""
    stretches = {"first": 0, "last": (store.clock.tick - first) // width}
    keys = store.db.rows(_first_keys(table), stretches | {"start": first, "width": width})
    return sorted({key // _KEYS_PER_TICK for (key,) in keys if key is not None})


@lru_cache(maxsize=256)
def _first_keys(table: Table) -> sa.Select[Any]:
    """Look up one key for each stretch, so that the cost does not grow with the events."""
    key, stretch = live(table).c[EVENT_KEY], IdRange().subquery("_stretch")
    start = (_START + stretch.c.n * _WIDTH) * _KEYS_PER_TICK
    least = sa.select(sa.func.min(key)).where(key >= start).scalar_subquery()
    return sa.select(least).select_from(stretch)


def count_at(store: Store, table: Table, tick: int) -> int:
    """Count a table's rows at an earlier tick."""
    count = _count(Log.of(store.catalog, table))
    return int(store.db.scalar(count, Moment(store, tick).parameters))


@lru_cache(maxsize=256)
def _count(log: Log) -> sa.Select[Any]:
    """Count the ids in an epoch, less those last seen leaving. Only these need a look-up."""
    row, other = log.rows.alias("_row").c, log.rows.alias("_other").c
    last = sa.select(sa.func.max(other[MOMENT])).where(
        other[EPOCH] == row[EPOCH], other[LOG_ID] == row[LOG_ID], other[MOMENT] <= AT
    )
    heads = sa.func.count().filter(row[MOMENT] == 0)
    left = sa.func.count().filter(sa.case((row[GONE] == 1, row[MOMENT] == last.scalar_subquery())))
    return sa.select(heads - left).where(row[EPOCH] == log.epoch_at(AT), row[BORN] <= AT)


def scan_at(
    store: Store, table: Table, fields: tuple[str, ...], tick: int, keep: IdFilter | None, most: int
) -> list[Row] | None:
    """Give each entity's id, 0 and fields at an earlier tick, in the order of the ids.

    This is one pass over an epoch, in which later rows replace earlier ones. A plain read of the
    past looks every entity up again, and takes twice as long. Gives None on reaching `most` rows.
    """
    scan = _scan(Log.of(store.catalog, table), fields, keep)
    found = store.db.rows(scan, Moment(store, tick).parameters | {"most": most})
    if len(found) >= most:
        return None
    latest = {row[0]: row for row in found}
    return [row for row in latest.values() if not row[1]]


@lru_cache(maxsize=256)
def _scan(log: Log, fields: tuple[str, ...], keep: IdFilter | None) -> sa.Select[Any]:
    row = log.rows.c
    rows = sa.select(*(row[name] for name in (LOG_ID, GONE, *fields)))
    rows = rows.where(row[EPOCH] == log.epoch_at(AT), row[MOMENT] <= AT, row[BORN] <= AT)
    if keep is not None:
        rows = rows.where(keep(row[LOG_ID]))
    return rows.order_by(row[LOG_ID], row[MOMENT]).limit(Parameter("most", "int"))
