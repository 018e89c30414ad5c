"""Discard the later part of history, or the earlier. Each runs inside a writing transaction."""

from entitydb.databases.text import quote, quoted
from entitydb.errors import InvalidValue, NotFound
from entitydb.history import ticks
from entitydb.history.fork import Progress, pending_again, set_state
from entitydb.history.log import BORN, EPOCH, MOMENT, Log, has_log
from entitydb.history.moments import Moment, first_key, set_forgotten_at
from entitydb.history.past import epoch_at
from entitydb.schema.tables import EVENT_KEY, ID, Table
from entitydb.storage.catalog import all_columns
from entitydb.storage.opening import upgrade_format
from entitydb.storage.store import Store


def rewind(store: Store, tick: int, progress: Progress | None = None) -> None:
    """Make a recorded tick the present one."""
    store.past.require(tick)
    moment, db, made = Moment(store, tick), store.db, 2 * tick
    if moment.live:
        return
    upgrade_format(store)
    store.advance_generation()
    state = moment.state()
    db.run("DELETE FROM entitydb_pending")
    for select in pending_again(moment):
        db.run(f"INSERT INTO entitydb_pending {select}")
    with db.capture.silenced(store.triggers(store.catalog)):
        for table in filter(has_log, store.catalog):
            _clear(moment, table)  # all first: a foreign key's action may write to any of them
        for table in store.catalog:
            if table.role != "event":
                _restore(moment, table)
            rows = _discard_later(moment, table)
            if progress:
                progress(table.name, rows)
    db.run(f"DELETE FROM entitydb_moment WHERE tick >= {tick} AND 2 * tick + half > {made}")
    db.run(f"UPDATE entitydb_world SET forgotten_at = {tick} WHERE forgotten_at > {tick}")
    set_state(store, tick, state)
    store.caches.clear()


def _clear(moment: Moment, table: Table) -> None:
    """Empty a table, but for the rows that are to stay if a user's foreign key refers to it."""
    db, delete = moment.store.db, f"DELETE FROM {quote(table.name)}"
    if table.role != "resource" and db.capture.has_foreign_referrer(table.name):
        then = f"SELECT {ID} FROM ({moment.select(table)}) AS _then"
        later = f"SELECT {ID} FROM {quote(table.name)} EXCEPT {then}"
        delete += f" WHERE {db.dialect.member(ID, later)}"
    db.run(delete)


def _restore(moment: Moment, table: Table) -> None:
    db, columns = moment.store.db, quoted(column.name for column in all_columns(table))
    insert = f"INSERT INTO {quote(table.name)} AS _row ({columns}) {moment.select(table)}"
    if table.role != "resource" and db.capture.has_foreign_referrer(table.name):
        insert += db.dialect.on_conflict(table.names)
    try:
        db.run(insert)
    except InvalidValue as error:
        raise InvalidValue(
            f"The rows that {table.name} had at tick {moment.tick} break an index or constraint of "
            f"your own, so nothing was rewound. Drop that, or fork the tick instead. {error}"
        ) from None


def _discard_later(moment: Moment, table: Table) -> int:
    """Cut a table's history after a tick, and count the rows. Its inputs are pending again."""
    db, made = moment.store.db, 2 * moment.tick
    if table.role == "event":
        return db.run(f"DELETE FROM {quote(table.name)} WHERE {EVENT_KEY} >= {first_key(made + 2)}")
    log = Log.of(moment.store.catalog, table).name
    later = " OR ".join(f"{column} > {made}" for column in (EPOCH, MOMENT, BORN))
    recent = f"{EPOCH} >= coalesce({epoch_at(log, str(made))}, 0)"
    return db.run(f"DELETE FROM {log} WHERE {recent} AND ({later})")


def forget(store: Store, before: int, progress: Progress | None = None) -> None:
    """Drop the ticks before one, and the events of theirs that every handler had by then."""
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
    with db.capture.silenced(store.triggers(events)):
        for table in store.catalog if store.recording else events:
            if table.role == "event":
                end = min(first_key(2 * before) - 1, waiting.get(table.name, 2**63 - 1))
                rows = db.run(f"DELETE FROM {quote(table.name)} WHERE {EVENT_KEY} <= {end}")
            else:  # the epoch that `before` falls in stays whole
                log = Log.of(store.catalog, table).name
                rows = db.run(f"DELETE FROM {log} WHERE {EPOCH} < {epoch_at(log, str(2 * before))}")
            if progress:
                progress(table.name, rows)
    db.run(f"DELETE FROM entitydb_moment WHERE tick < {before}")
