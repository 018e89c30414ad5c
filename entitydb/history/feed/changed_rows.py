"""Find the rows that differ between a cursor and the present. Use inside a transaction."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from operator import itemgetter
from typing import Any

import sqlalchemy as sa

from entitydb.databases.clauses import Latest, ListedIds, Member
from entitydb.history import displaced, pending
from entitydb.history.comparing import mismatches
from entitydb.history.feed import journal
from entitydb.history.feed.cursors import Cursor, has_journal
from entitydb.history.log import AT, BORN, EPOCH, GONE, LOG_ID, MOMENT, WHOLE_TABLE, Log
from entitydb.history.moments import Moment
from entitydb.history.writer import last_epoch
from entitydb.schema.tables import ID, Table
from entitydb.schema.values import Row
from entitydb.storage.relations import live
from entitydb.storage.store import Store

ChangedRow = tuple[int | None, Row | None]  # the entity, None for a resource; its fields, or None


def all_rows(store: Store, table: Table) -> Iterator[ChangedRow]:
    return (_changed(table, None, row) for row in Moment.now(store).rows(table))


def _changed(table: Table, before: Row | None, after: Row | None) -> ChangedRow:
    if table.role == "resource":
        return None, after
    return (after or before or ())[0], None if after is None else after[1:]


class Since:
    """What has been written since a cursor that `leads_to` the present.

    History has the cursor's tick as it last stood, so the rows that were written after that are
    compared with it. It does not have the world between two inputs, so the rows of the inputs that
    followed the cursor in its own tick are given without a comparison.
    """

    def __init__(self, store: Store, cursor: Cursor) -> None:
        self._store, self._then = store, Moment(store, cursor.tick)
        self._inputs: defaultdict[int, set[int]] = defaultdict(set)  # by the table's number
        self._later: defaultdict[int, set[int]] = defaultdict(set)
        if not has_journal(store):
            return
        for tick, number, ids in journal.entries_after(store, cursor.serial):
            (self._inputs if tick == cursor.tick else self._later)[number].update(ids)
        if not self._then.live:
            for number, entity in pending.of_ticks(store):
                self._later[number].add(entity)

    def rows(self, table: Table) -> Iterator[ChangedRow]:
        """Yield a table's changes in the order of the ids."""
        log = Log.of(self._store.catalog, table)
        inputs, later = self._inputs[log.number], self._later[log.number]
        if table.role == "resource":
            return all_rows(self._store, table) if inputs else self._compared(log, later)
        if inputs or later:
            inputs = inputs.union(displaced.unreported(self._store, log))
        compared = (row for row in self._compared(log, later) if row[0] not in inputs)
        found = {row[0]: row[1:] for row in self._listed(_live(table), inputs)}
        given = ((entity, found.get(entity)) for entity in sorted(inputs))
        return heapq.merge(given, compared, key=itemgetter(0))

    def _compared(self, log: Log, ids: set[int]) -> Iterator[ChangedRow]:
        table, then = log.table, self._then
        if then.live:
            return iter(())
        before: Iterator[Row]
        after: Iterator[Row]
        whole = WHOLE_TABLE in ids or table.role == "resource"
        if whole or last_epoch(self._store, log) > then.number:  # a keyframe lists no changes
            before, after = then.rows(table), Moment.now(self._store).rows(table)
        else:
            before, after = self._listed(_logged(log), ids), self._listed(_live(table), ids)
        return (_changed(table, *pair) for pair in mismatches(table, before, after))

    def _listed(self, query: sa.Select[Any], ids: Collection[int]) -> Iterator[Row]:
        db = self._store.db
        params = self._then.parameters | {"ids": db.pack_ids(sorted(ids))}
        return iter(db.rows(query, params) if ids else ())


@lru_cache(maxsize=1024)
def _live(table: Table) -> sa.Select[Any]:
    """Select the present rows of the listed ids."""
    rows = live(table).alias("_live")
    return sa.select(rows).where(Member(rows.c[ID], ListedIds("ids"))).order_by(rows.c[ID])


@lru_cache(maxsize=1024)
def _logged(log: Log) -> sa.Select[Any]:
    """Select their rows at the moment `AT`. Given `past.rows`, PostgreSQL might scan the epoch."""
    ids, then = ListedIds("ids").subquery("_ids"), log.rows.alias("_then")
    latest = Latest(ids, then, {EPOCH: log.epoch_at(AT), LOG_ID: ids.c.value}, MOMENT, AT)
    rows = sa.select(ids.c.value, *(then.c[name] for name in log.table.names)).select_from(latest)
    return rows.where(then.c[BORN] <= AT, then.c[GONE] == 0).order_by(ids.c.value)
