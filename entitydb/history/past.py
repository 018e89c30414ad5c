"""The queries that read a table at a past moment, and the `_history` views.

Each is built once for a log, and serves every moment and every world that has an equal log.
"""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

import sqlalchemy as sa

from entitydb.databases.clauses import Element, Latest, NestedJoin
from entitydb.databases.dialect import Dialect
from entitydb.history.log import AT, BORN, EPOCH, GONE, LOG_ID, MOMENT, MOMENTS, Log, has_log
from entitydb.history.ticks import is_recorded
from entitydb.schema.tables import EVENT_KEY, ID, Table
from entitydb.storage.catalog import EVENTS_PER_MOMENT
from entitydb.storage.relations import CLOCK, live, live_rows, named
from entitydb.storage.store import Store

_BLANK = "\0"  # for the moment, in a query's text; no name holds this character


def logged_rows(log: Log, moment: Element, each: sa.FromClause | None = None) -> sa.Select[Any]:
    """Select a table's `all_columns` at a moment, which may depend on a row of `each`."""
    head, then = log.rows.alias("_head"), log.rows.alias("_then")
    columns = [named(then.c[name], name) for name in log.table.names]
    if log.table.role != "resource":
        columns.insert(0, named(head.c[LOG_ID], ID))
    heads = head if each is None else NestedJoin(each, head)
    key = {EPOCH: head.c[EPOCH], LOG_ID: head.c[LOG_ID]}
    return (
        sa.select(*columns)
        .select_from(Latest(heads, then, key, MOMENT, moment))
        .where(head.c[EPOCH] == log.epoch_at(moment), head.c[MOMENT] == 0)
        .where(head.c[BORN] <= moment, then.c[GONE] == 0)
    )


def _rows_at(log: Log, schema: str | None, moment: Element) -> sa.Select[Any]:
    if has_log(log.table):
        return logged_rows(log, moment)
    events = live_rows(log.table, schema)
    return events.where(events.selected_columns[EVENT_KEY] < (moment + 1) * EVENTS_PER_MOMENT)


def _source(store: Store, table: Table) -> tuple[Log, str | None]:
    """Events are read from their own table, whose name the caller's query may have hidden."""
    return Log.of(store.catalog, table), None if has_log(table) else store.db.editor.schema


def rows(store: Store, table: Table) -> sa.Select[Any]:
    """Select a table's `all_columns` as they stood at the moment `AT`."""
    return _rows(*_source(store, table))


@lru_cache(maxsize=1024)
def _rows(log: Log, schema: str | None) -> sa.Select[Any]:
    return _rows_at(log, schema, AT)


def rows_text(store: Store, table: Table, moment: int) -> str:
    """Write `rows` without a parameter, to go into the text of a user's query."""
    return _template(store.dialect, *_source(store, table)).replace(_BLANK, str(moment))


@lru_cache(maxsize=1024)
def _template(dialect: Dialect, log: Log, schema: str | None) -> str:
    return dialect.compile(_rows_at(log, schema, sa.literal_column(_BLANK))).text


def views(store: Store, tables: Iterable[Table]) -> dict[str, str]:
    """Define the `_history` views. The present tick is read from the live tables."""
    made = {"tick_history": _tick_view(store.dialect)}
    for table in tables:
        if table.role in ("entities", "component", "resource"):
            log = Log.of(store.catalog, table)
            made[f"{table.name}_history"] = _view(store.dialect, log, store.recording)
    return made


def _is_earlier_tick(moments: sa.FromClause) -> Element:
    present = sa.select(CLOCK.c.tick).scalar_subquery()
    return sa.and_(is_recorded(moments), moments.c.tick < present)


@cache
def _tick_view(dialect: Dialect) -> str:
    def clock(rows: sa.FromClause) -> sa.Select[Any]:
        return sa.select(*(named(rows.c[name], name) for name in ("tick", "time", "dt")))

    earlier = clock(MOMENTS).where(_is_earlier_tick(MOMENTS))
    return dialect.compile(sa.union_all(earlier, clock(CLOCK))).text


@lru_cache(maxsize=1024)
def _view(dialect: Dialect, log: Log, recording: bool) -> str:
    clock, table = CLOCK.alias("_clock"), live(log.table).alias("_live")
    columns = [named(column, column.name) for column in (clock.c.tick, *table.columns)]
    present = sa.select(*columns).select_from(NestedJoin(clock, table))
    if not recording:
        return dialect.compile(present).text
    moments = MOMENTS.alias("_moment")
    logged = logged_rows(log, 2 * moments.c.tick + 1, each=moments)
    earlier = logged.with_only_columns(named(moments.c.tick, "tick"), *logged.selected_columns)
    return dialect.compile(sa.union_all(earlier.where(_is_earlier_tick(moments)), present)).text
