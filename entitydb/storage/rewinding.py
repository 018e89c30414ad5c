"""Discard the later part of history, or the earlier. Each runs inside a writing transaction."""

from entitydb.databases.text import quote, quoted
from entitydb.errors import NotFound
from entitydb.storage.catalog import EVENT_KEY, all_columns
from entitydb.storage.copying import Progress, pending_again, set_state
from entitydb.storage.ddl import BORN, EPOCH, MOMENT
from entitydb.storage.moments import Moment, first_key
from entitydb.storage.past import epoch_at
from entitydb.storage.reader import require_recorded
from entitydb.storage.store import Store


def rewind(store: Store, tick: int, progress: Progress | None = None) -> None:
    """Make a recorded tick the present one."""
    require_recorded(store, tick)
    moment, db, made = Moment(store, tick), store.db, 2 * tick
    if moment.live:
        return
    store.advance_generation()
    state = moment.state()
    db.run("DELETE FROM entitydb_pending")
    for select in pending_again(moment):
        db.run(f"INSERT INTO entitydb_pending {select}")
    with db.capture.suspended(store.triggers(store.catalog)):
        for table in store.catalog:
            name = quote(table.name)
            if table.role == "event":
                rows = db.run(f"DELETE FROM {name} WHERE {EVENT_KEY} >= {first_key(made + 2)}")
            else:
                log, columns = store.catalog.log(table), quoted(c.name for c in all_columns(table))
                db.run(f"DELETE FROM {name}")
                db.run(f"INSERT INTO {name} ({columns}) {moment.select(table)}")
                later = " OR ".join(f"{column} > {made}" for column in (EPOCH, MOMENT, BORN))
                recent = f"{EPOCH} >= coalesce({epoch_at(log, str(made))}, 0)"
                rows = db.run(f"DELETE FROM {log} WHERE {recent} AND ({later})")
            if progress:
                progress(table.name, rows)
    db.run(f"DELETE FROM entitydb_moment WHERE tick >= {tick} AND 2 * tick + half > {made}")
    set_state(store, tick, state)
    store.cache.clear()


def forget(store: Store, before: int, progress: Progress | None = None) -> None:
    """Drop the ticks before one, and the events of theirs that every handler had by then."""
    db = store.db
    if before > store.clock.tick:
        raise NotFound(
            f"Tick {before} has not been reached, and the present cannot be forgotten. "
            f"Pass {store.clock.tick} at most."
        )
    first = db.scalar("SELECT min(tick) FROM entitydb_moment")
    if first is not None and before <= first:
        return
    kept = Moment(store, before, inputs=False) if store.recording else Moment.now(store)
    waiting, events = kept.undelivered(), store.catalog.of_role("event")
    with db.capture.suspended(store.triggers(events)):
        for table in store.catalog if store.recording else events:
            if table.role == "event":
                end = min(first_key(2 * before) - 1, waiting.get(table.name, 2**63 - 1))
                rows = db.run(f"DELETE FROM {quote(table.name)} WHERE {EVENT_KEY} <= {end}")
            else:  # the epoch that `before` falls in stays whole
                log = store.catalog.log(table)
                rows = db.run(f"DELETE FROM {log} WHERE {EPOCH} < {epoch_at(log, str(2 * before))}")
            if progress:
                progress(table.name, rows)
    db.run(f"DELETE FROM entitydb_moment WHERE tick < {before}")
