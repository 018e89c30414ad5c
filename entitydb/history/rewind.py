"""Make a recorded tick the present one, and discard all that came after it."""

from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from entitydb.databases.clauses import InsertRows, Member, Parameter, emptying
from entitydb.errors import InvalidValue
from entitydb.history import cut, pending
from entitydb.history.feed import journal
from entitydb.history.forget import forgotten_at, set_forgotten_at
from entitydb.history.loading import Progress, set_state
from entitydb.history.log import AT, EPOCH, MOMENTS, PENDING, Log, has_log
from entitydb.history.moments import Moment
from entitydb.schema.tables import EVENT_KEY, ID, Table
from entitydb.storage.catalog import EVENTS_PER_MOMENT
from entitydb.storage.opening import upgrade_format
from entitydb.storage.relations import live
from entitydb.storage.store import Store

_DELETE_MOMENTS = sa.delete(MOMENTS).where(
    MOMENTS.c.tick >= Parameter("tick", "int"),  # for the index
    cut.is_later_moment(),
)


def rewind(store: Store, tick: int, progress: Progress | None = None) -> None:
    """Call it inside a transaction that writes."""
    store.past.require(tick)
    moment, db = Moment(store, tick), store.db
    if moment.live:
        return
    upgrade_format(store)
    store.advance_generation()
    state = moment.state()
    for stepping in (0, 1):
        pending.clear(store, stepping)
    for select in cut.pending_again(moment):
        db.run(InsertRows(PENDING, select), moment.parameters)
    with db.capture.silenced(store.triggers(store.catalog)):
        for table in filter(has_log, store.catalog):
            _clear(moment, table)  # all first: a foreign key's action may write to any of them
        for table in store.catalog:
            if has_log(table):
                _restore(moment, table)
            rows = db.run(_delete_later(Log.of(store.catalog, table)), moment.parameters)
            if progress:
                progress(table.name, rows)
    db.run(_DELETE_MOMENTS, moment.parameters | {"tick": tick})
    if (forgotten_at(store) or 0) > tick:
        set_forgotten_at(store, tick)
    set_state(store, tick, state)
    journal.restart(store)
    store.caches.clear()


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
    """Delete a table's history after the cut. Events that were inputs stay, as they are live."""
    if not has_log(log.table):
        events = live(log.table)
        return sa.delete(events).where(events.c[EVENT_KEY] >= (AT + 1) * EVENTS_PER_MOMENT)
    recent = log.rows.c[EPOCH] >= sa.func.coalesce(log.epoch_at(AT - 1), 0)  # for the index
    return sa.delete(log.rows).where(recent, cut.is_later_row(log))
