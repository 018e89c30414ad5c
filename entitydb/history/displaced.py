"""Find the rows that another client's REPLACE displaced before its unique index was known to us.

Triggers report such rows once `install` has seen the index. Until then only the log knows them.
"""

from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from entitydb.databases.capture import Trigger
from entitydb.databases.clauses import Element, InsertRows
from entitydb.history import pending
from entitydb.history.feed import journal
from entitydb.history.log import PENDING, WHOLE_TABLE, Log
from entitydb.history.past import logged_rows
from entitydb.schema.tables import ENTITIES, ID, Table
from entitydb.storage.relations import CLOCK, live
from entitydb.storage.store import Store


def _may_vanish(store: Store, table: Table) -> bool:
    return table.role == "component" and store.db.capture.misses_displaced_rows


def _missing(table: Table, entity: Element) -> Element:
    return ~sa.exists().where(live(table).alias("_present").c[ID] == entity)


@lru_cache(maxsize=1024)
def _vanished(log: Log) -> sa.Select[Any]:
    """Select the rows that the log has, and that have gone with no trigger telling of it."""
    logged = logged_rows(log, sa.select(2 * CLOCK.c.tick + 1).scalar_subquery())
    entity, noted = logged.selected_columns[ID], PENDING.alias("_noted")
    is_noted = sa.exists().where(
        noted.c.stepping.in_([sa.literal(0), sa.literal(1)]),
        noted.c.type == log.number,
        noted.c.id.in_([entity, sa.literal(WHOLE_TABLE)]),
    )
    return logged.where(_missing(log.table, entity), ~is_noted)


@lru_cache(maxsize=1024)
def _first_vanished(log: Log) -> sa.Select[Any]:
    return _vanished(log).limit(sa.literal_column("1"))


def input_ids(store: Store, log: Log) -> sa.SelectBase:
    """Select, as `id`, the rows of a table that have been written since the last tick."""
    may_vanish = _may_vanish(store, log.table)
    unique = may_vanish and store.db.capture.has_unique_index(log.table.name)
    return _input_ids(log, may_vanish, unique)


@lru_cache(maxsize=1024)
def _input_ids(log: Log, may_vanish: bool, has_unique_index: bool) -> sa.SelectBase:
    noted = pending.ids(log, stepping=0)
    if not may_vanish:
        return noted
    vanished = _vanished(log)
    parts = [noted, vanished.with_only_columns(vanished.selected_columns[ID])]
    if has_unique_index:
        # Of a row that a tick not yet recorded has touched, the log cannot tell when it went.
        entity = PENDING.c.id
        parts.append(pending.ids(log, stepping=1).where(entity > 0, _missing(log.table, entity)))
    return sa.union(*parts)


def unreported(store: Store, log: Log) -> list[int]:
    """List the rows that an index may have displaced since the last tick, unknown to triggers."""
    if _may_vanish(store, log.table) and store.db.capture.has_unguarded_index(_delete(store, log)):
        return _gone_since_tick(store, log)
    return []


def _delete(store: Store, log: Log) -> Trigger:
    (delete,) = (t for t in store.triggers([log.table]) if t.event == "delete")
    return delete


def _gone_since_tick(store: Store, log: Log) -> list[int]:
    return [entity for (entity,) in store.db.rows(_gone(log.table, input_ids(store, log)))]


@lru_cache(maxsize=1024)
def _gone(table: Table, written: sa.SelectBase) -> sa.Select[Any]:
    ids = written.subquery("_ids")
    return sa.select(ids).where(_missing(table, ids.c.id))


def note_vanished(store: Store) -> None:
    """Do the triggers' job for the rows that inputs have displaced unseen."""
    for number in pending.summary(store, stepping=0):
        table = store.catalog.by_number[number]
        if _may_vanish(store, table):
            _note_vanished(store, Log(table, number))


def _note_vanished(store: Store, log: Log) -> None:
    db = store.db
    if db.rows(_first_vanished(log)):
        vanished = _vanished(log)
        living = vanished.where(vanished.selected_columns[ID].in_(sa.select(live(ENTITIES))))
        db.capture.report_displaced(_delete(store, log), store.dialect.compile(living).text)
    elif not db.capture.has_unique_index(log.table.name):
        return
    journal.note_input(store, log.table, _gone_since_tick(store, log))
    rows = pending.as_inputs(log, input_ids(store, log))
    db.run(InsertRows(PENDING, rows, skips_existing=True))
