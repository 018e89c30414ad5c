"""Discard the earlier part of history, and remember when that was done."""

from functools import lru_cache

import sqlalchemy as sa

from entitydb.databases.clauses import Parameter
from entitydb.errors import NotFound
from entitydb.history import ticks
from entitydb.history.feed import journal
from entitydb.history.loading import Progress
from entitydb.history.log import AT, EPOCH, MOMENTS, Log, has_log
from entitydb.history.moments import Moment, first_key_of_tick
from entitydb.schema.tables import DUE, EVENT_KEY, Table
from entitydb.storage.opening import upgrade_format
from entitydb.storage.relations import WORLD, live
from entitydb.storage.store import Store

_TICK = Parameter("tick", "int")
_DELETE_MOMENTS = sa.delete(MOMENTS).where(MOMENTS.c.tick < _TICK)
_FORGOTTEN_AT = sa.select(WORLD.c.forgotten_at)
_SET_FORGOTTEN_AT = sa.update(WORLD).values(forgotten_at=_TICK)


def forget(store: Store, before: int, progress: Progress | None = None) -> None:
    """Drop the ticks before one, and the events of theirs that every handler had by then.

    Call it inside a transaction that writes.
    """
    db = store.db
    if before > store.clock.tick:
        raise NotFound(
            f"Tick {before} has not been reached, and the present cannot be forgotten. "
            f"Pass {store.clock.tick} at most."
        )
    first = ticks.oldest_made(store)
    if first is not None and before <= first:
        return
    upgrade_format(store)
    set_forgotten_at(store, store.clock.tick)
    kept = Moment(store, before, inputs=False) if store.recording else Moment.now(store)
    waiting, events = kept.undelivered(), store.catalog.of_role("event")
    last_key = first_key_of_tick(before) - 1
    with db.capture.silenced(store.triggers(events)):
        for table in store.catalog if store.recording else events:
            if has_log(table):
                rows = db.run(_delete_epochs(Log.of(store.catalog, table)), kept.parameters)
            else:
                last = min(last_key, waiting.get(table.name, last_key))
                rows = db.run(_delete_events(table), {"last": last, "tick": before})
            if progress:
                progress(table.name, rows)
    db.run(_DELETE_MOMENTS, {"tick": before})
    journal.forget(store, before)


@lru_cache(maxsize=1024)
def _delete_epochs(log: Log) -> sa.Delete:
    """The epoch that the moment falls in stays whole."""
    return sa.delete(log.rows).where(log.rows.c[EPOCH] < log.epoch_at(AT))


@lru_cache(maxsize=1024)
def _delete_events(table: Table) -> sa.Delete:
    events = live(table)
    delete = sa.delete(events).where(events.c[EVENT_KEY] <= Parameter("last", "int"))
    return delete.where(events.c[DUE] < _TICK) if table.is_delayed else delete


def forgotten_at(store: Store) -> int | None:
    """Give the last tick that was made before history was shortened, if it ever was."""
    if store.is_format_1:  # which does not say when
        return store.clock.tick if ticks.oldest_made(store) else None
    tick: int | None = store.db.scalar(_FORGOTTEN_AT)
    return tick


def set_forgotten_at(store: Store, tick: int) -> None:
    store.db.run(_SET_FORGOTTEN_AT, {"tick": tick})
