"""Make stores, each with the recorder and the past that it calls on."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from entitydb.databases import Target, connect
from entitydb.databases.host import Place
from entitydb.errors import NoSave
from entitydb.history import past, ticks
from entitydb.history.moments import Moment
from entitydb.history.past_queries import PastQuery
from entitydb.history.recorder import LogRecorder
from entitydb.schema.tables import Table
from entitydb.storage.hooks import Past
from entitydb.storage.opening import closing_on_error, saved_format
from entitydb.storage.store import Store


class LoggedPast(Past):
    """Reads a store's earlier ticks from its logs."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def require(self, tick: int) -> None:
        if not ticks.is_readable(self._store, tick):
            raise ticks.unreadable(self._store, tick)

    def rows(self, table: Table) -> sa.Select[Any]:
        return past.rows(self._store, table)

    def parameters(self, tick: int) -> dict[str, int]:
        return Moment(self._store, tick).parameters

    def query(self, tick: int, sql: str) -> PastQuery:
        return PastQuery(self._store, tick, sql)

    def views(self, tables: Iterable[Table]) -> dict[str, str]:
        return past.views(self._store, tables)


def open_target(target: Target | Place) -> Store:
    """Connect to a place that holds a world, or in which one is to be made."""
    return Store(connect(target, "create"), True, LogRecorder, LoggedPast)


def open_existing(target: Target, writable: bool = False) -> Store:
    """Open a world without the game's code. Nothing is created."""
    db = connect(target, "write" if writable else "read")
    store = Store(db, writable, LogRecorder, LoggedPast)
    with closing_on_error(store), store.transaction(write=False, bare=True):
        if saved_format(store.db) is None:
            raise NoSave(f"{store.db.label} is not an entitydb save. Check the path or schema.")
        store.refresh(lock=False)
        store.generation = store.clock.generation
    return store
