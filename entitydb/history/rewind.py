"""Make a recorded tick the present one, and discard all that came after it."""

from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from entitydb.databases.clauses import InsertRows, Member, Parameter, emptying
from entitydb.errors import InvalidValue, NotFound
from entitydb.history import cut, pending, set_up, ticks
from entitydb.history.feed import journal
from entitydb.history.forget import forgotten_at, set_forgotten_at
from entitydb.history.loading import Progress, set_state
from entitydb.history.log import AT, EPOCH, MOMENTS, PENDING, Log, has_log
from entitydb.history.moments import Moment, first_key
from entitydb.schema.tables import EVENT_KEY, ID, Table
from entitydb.storage.opening import upgrade_format
from entitydb.storage.relations import live
from entitydb.storage.store import Store

_DELETE_MOMENTS = sa.delete(MOMENTS).where(
    MOMENTS.c.tick >= Parameter("tick", "int"),  # for the index
    cut.is_later_moment(),
)


def rewind(store: Store, tick: int, progress: Progress | None = None, inputs: bool = True) -> None:
    """Call it inside a transaction that writes."""
    store.past.require(tick)
    moment, db = Moment(store, tick, inputs), store.db
    if moment.live:
        return
    kept_events = {} if inputs else _check_undo(store, tick)
    upgrade_format(store)
    store.advance_generation()
    state, cut_at = moment.state(), Moment(store, tick).parameters
    for stepping in (0, 1):
        pending.clear(store, stepping)
    for select in cut.pending_again(moment) if inputs else ():
        db.run(InsertRows(PENDING, select), moment.parameters)
    with db.capture.silenced(store.triggers(store.catalog)):
        for table in filter(has_log, store.catalog):
            _clear(moment, table)  # all first: a foreign key's action may write to any of them
        for table in store.catalog:
            if has_log(table):
                _restore(moment, table)
            log = Log.of(store.catalog, table)
            last = max(first_key(moment.number + 1) - 1, kept_events.get(log.number, 0))
            rows = db.run(_delete_later(log), cut_at | {"last": last})
            if progress:
                progress(table.name, rows)
    db.run(_DELETE_MOMENTS, cut_at | {"tick": tick})
    if (forgotten_at(store) or 0) > tick:
        set_forgotten_at(store, tick)
    set_state(store, tick, state)
    journal.restart(store)
    store.caches.clear()


def _check_undo(store: Store, tick: int) -> dict[int, int]:
    """Raise unless history has a tick without its inputs, and give `set_up.last_event_keys`."""
    if (nearest := ticks.recorded_up_to(store, tick)) != tick:
        way = "" if nearest is None else f"Rewind to tick {nearest}. "
        raise NotFound(
            f"Tick {tick} was not kept apart from its inputs (this world has "
            f"record_every={store.record_every}). {way}To undo any tick, use record_every=1."
        )
    return set_up.last_event_keys(store, tick)


def _is_referred_to(store: Store, table: Table) -> bool:
    return table.role != "resource" and store.db.capture.has_foreign_referrer(table.name)


def _clear(moment: Moment, table: Table) -> None:
    """Empty a table, but for the rows that are to stay if a user's foreign key refers to it."""
    db = moment.store.db
    if not _is_referred_to(moment.store, table):
        db.run(emptying(table.name))
        return
    rows, then = live(table), moment.select(table)
    later = sa.except_(
        sa.select(rows.alias("_now").c[ID]), then.with_only_columns(then.selected_columns[ID])
    )
    db.run(sa.delete(rows).where(Member(rows.c[ID], later)), moment.parameters)


def _restore(moment: Moment, table: Table) -> None:
    insert = _insert(table, moment.select(table), _is_referred_to(moment.store, table))
    try:
        moment.store.db.run(insert, moment.parameters)
    except InvalidValue as error:
        raise InvalidValue(
            f"The rows that {table.name} had at tick {moment.tick} break an index or constraint of "
            f"your own, so nothing was rewound. Drop that, or fork the tick instead. {error}"
        ) from None


@lru_cache(maxsize=1024)
def _insert(table: Table, rows: sa.Select[Any], replaces: bool) -> InsertRows:
    return InsertRows(live(table), rows, replaces=replaces)


@lru_cache(maxsize=1024)
def _delete_later(log: Log) -> sa.Delete:
    """Delete a table's history after the cut, or its events after the key `last`."""
    if not has_log(log.table):
        events = live(log.table)
        return sa.delete(events).where(events.c[EVENT_KEY] > Parameter("last", "int"))
    recent = log.rows.c[EPOCH] >= sa.func.coalesce(log.epoch_at(AT - 1), 0)  # for the index
    return sa.delete(log.rows).where(recent, cut.is_later_row(log))
