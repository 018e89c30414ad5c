"""Events that were discarded before they were delivered.

They stay in their log, which earlier ticks share. Their keys are kept among the clock's cursors
until every reader is past them, so a discard is recorded, forked and rewound like any input.
"""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from entitydb.databases.clauses import ListedIds, Member, Parameter
from entitydb.schema.tables import DUE, EVENT_KEY, ID, Table
from entitydb.storage.catalog import EVENTS_PER_MOMENT, all_columns
from entitydb.storage.relations import TICK, live
from entitydb.storage.store import Store

Cursors = Mapping[str, Any]


class Discarded:
    """The discarded keys of each log. A cursor that lists keys, rather than one, holds them."""

    def __init__(self, cursors: Cursors) -> None:
        self.keys = {name: set(keys) for name, keys in cursors.values() if isinstance(keys, list)}

    def of(self, table: Table) -> Collection[int]:
        return self.keys.get(table.name, ())

    def as_cursors(self) -> dict[str, Any]:
        """Give them names that no system can have, as those are printable."""
        return {f"\t{name}": [name, sorted(keys)] for name, keys in self.keys.items() if keys}

    def unpassed(self, store: Store, readers: dict[str, Any]) -> dict[str, Any]:
        """At the end of a tick, give the cursors for the keys that a reader has yet to pass."""
        kept = Discarded({})
        for name, keys in self.keys.items():
            if table := store.catalog.tables.get(name):
                _skip_leading(store, table, keys, readers)
                kept.keys[name] = keys.intersection(_undelivered(store, table, readers))
        return kept.as_cursors()


def read_positions(cursors: Cursors) -> dict[str, Any]:
    """Pick out the cursors of handlers and change filters."""
    return {name: cursor for name, cursor in cursors.items() if not isinstance(cursor[1], list)}


def discard(store: Store, events: Table, to: int | None) -> int:
    """Drop the events that wait for a handler or for their tick, or those sent to one entity."""
    cursors = json.loads(store.clock.cursors)
    readers, discarded, count = read_positions(cursors), Discarded(cursors), 0
    for table in (events, *store.catalog.followers(events)):
        keys = discarded.keys.setdefault(table.name, set())
        waiting = _undelivered(store, table, readers)
        new = {key for key, addressee in waiting.items() if to in (None, addressee)} - keys
        keys |= new
        count += len(new)
    store.set_clock(cursors=json.dumps(readers | discarded.as_cursors(), sort_keys=True))
    return count


def _undelivered(store: Store, table: Table, readers: Cursors) -> dict[int, int | None]:
    """Give the addressee of each, by key. With no handler, only `world.on` waits, for inputs."""
    first_input = (2 * store.clock.tick + 1) * EVENTS_PER_MOMENT
    had = min(
        (key for name, key in readers.values() if name == table.name), default=first_input - 1
    )
    return dict(store.db.rows(_waiting(table), {"had": had}))


@lru_cache(maxsize=1024)
def _waiting(table: Table) -> sa.Select[Any]:
    row = live(table).c
    waits = row[DUE] > TICK if table.is_delayed else row[EVENT_KEY] > Parameter("had", "int")
    return sa.select(row[EVENT_KEY], row[ID]).where(waits).order_by(row[EVENT_KEY])


def _skip_leading(store: Store, table: Table, keys: set[int], readers: dict[str, Any]) -> None:
    """Move each handler past those that it would meet first, or a paused one keeps them listed."""
    for reader, (name, _) in readers.items():
        if name == table.name:
            for key in _undelivered(store, table, {reader: readers[reader]}):
                if key not in keys:
                    break
                readers[reader] = [name, key]


@contextmanager
def hidden(store: Store, table: Table, keys: Collection[int]) -> Iterator[None]:
    """Take events out of their log while a handler runs, so that no executor need look for them."""
    db, triggers = store.db, store.triggers([table])
    with db.capture.silenced(triggers):
        rows = db.rows(_taking(table), {"ids": db.pack_ids(sorted(keys))})
    yield  # after a failure, the tick's rollback puts them back
    with db.capture.silenced(triggers):
        db.insert_many(table.name, all_columns(table), rows)


@lru_cache(maxsize=1024)
def _taking(table: Table) -> Any:
    events = live(table)
    delete = sa.delete(events).where(Member(events.c[EVENT_KEY], ListedIds("ids")))
    return delete.returning(*events.c)
