"""The callbacks of `world.on`, which hear a tick's events once it has committed."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import sqlalchemy as sa

from entitydb.databases.clauses import Parameter
from entitydb.history.moments import first_key_of_tick
from entitydb.schema.tables import EVENT_KEY, ID, Table
from entitydb.schema.values import Row, decoder
from entitydb.storage.catalog import EVENTS_PER_MOMENT
from entitydb.storage.discards import Discarded
from entitydb.storage.relations import live
from entitydb.storage.store import Store

log = logging.getLogger("entitydb")


@dataclass(eq=False)
class _Listener:
    """One call of `on`."""

    table: Table
    callback: Callable[[Any, Any], object]
    subscribed: bool = True


class Listeners:
    """Those of one handle, in the order that they subscribed."""

    def __init__(self) -> None:
        self._listeners: list[_Listener] = []

    def add(self, table: Table, callback: Callable[[Any, Any], object]) -> Callable[[], None]:
        listener = _Listener(table, callback)
        self._listeners.append(listener)

        def unsubscribe() -> None:
            if listener.subscribed:
                listener.subscribed = False
                self._listeners.remove(listener)

        return unsubscribe

    def collect(self, store: Store, discarded: Discarded) -> None:
        """At the end of a tick, read its events and the inputs before it, for after the commit."""
        if self._listeners:
            listeners = list(self._listeners)
            tables = dict.fromkeys(each.table for each in listeners if store.has(each.table))
            sent = [(table, row) for table in tables for row in _sent(store, table, discarded)]
            sent.sort(key=lambda pair: pair[1][0] // EVENTS_PER_MOMENT)  # inputs first
            store.after_commit.append(partial(_tell, listeners, sent, store.clock.tick))


def _sent(store: Store, table: Table, discarded: Discarded) -> Iterator[Row]:
    first, skipped = first_key_of_tick(store.clock.tick) - EVENTS_PER_MOMENT, discarded.of(table)
    rows = store.db.rows(_events_from(table), {"first": first})
    return (row for row in rows if row[0] not in skipped)


@lru_cache(maxsize=1024)
def _events_from(table: Table) -> sa.Select[Any]:
    columns = live(table).c
    query = sa.select(*(columns[name] for name in (EVENT_KEY, ID, *table.names)))
    return query.where(columns[EVENT_KEY] >= Parameter("first", "int")).order_by(columns[EVENT_KEY])


def _tell(listeners: list[_Listener], sent: list[tuple[Table, Row]], tick: int) -> None:
    """A callback's error is only logged. Raised, it would pass for a failure of the commit."""
    for table, (_, to, *fields) in sent:
        for listener in listeners:
            if listener.subscribed and listener.table.name == table.name:
                try:
                    listener.callback(decoder(listener.table)(fields), to)
                except Exception:
                    log.exception("A callback for %s failed after tick %d.", table.label, tick)
