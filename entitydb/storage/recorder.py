"""Write history. Triggers note which rows were touched; here those rows are copied to the logs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from entitydb.databases.base import Params
from entitydb.databases.dialect import Dialect
from entitydb.databases.text import quote, quoted
from entitydb.schema.tables import ID, Table
from entitydb.storage.catalog import row_id
from entitydb.storage.ddl import EPOCH, GONE, LOG_COLUMNS, LOG_ID, MOMENT
from entitydb.storage.displaced import WHOLE_TABLE, catch_up
from entitydb.storage.store import STATE_COLUMNS, Store, next_id_sql

# Copying a row takes a sixth of the time of filing a change, and half the space.
KEYFRAME_SHARE = 0.25
_SHORT_EPOCH = 64  # rows; inputs alone do not end an epoch that is shorter
_PENDING = "SELECT type, count(*), min(id) FROM entitydb_pending WHERE stepping = :s GROUP BY type"
_CLEAR = "DELETE FROM entitydb_pending WHERE stepping = :s"


@dataclass
class _Epoch:
    """What is known of a log's last epoch."""

    start: int
    rows: int  # in the log, since `start`
    live: int  # in the table, when last counted


def note_rows(store: Store, table: Table, ids: str, params: Params) -> None:
    """Do the triggers' job for the ids that a query selects as `n`."""
    if store.recording:
        number = store.catalog.numbers[table.name]
        store.db.run(
            f"INSERT INTO entitydb_pending SELECT {store.clock.stepping}, {number}, n "
            f"FROM ({ids}) AS _ids WHERE true ON CONFLICT DO NOTHING",
            params,
        )


def note_whole_tables(store: Store, numbers: Sequence[int]) -> None:
    """Note that a tick may have changed any row of these tables."""
    rows = ", ".join(f"(1, {number}, {WHOLE_TABLE})" for number in numbers)
    store.db.run(f"INSERT INTO entitydb_pending VALUES {rows} ON CONFLICT DO NOTHING")


def seal_inputs(store: Store) -> None:
    """Before a tick: file what has been written since the last one."""
    catch_up(store)
    if not store.recording:
        return
    db, moment = store.db, 2 * store.clock.tick + 1
    touched = db.rows(_PENDING, {"s": 0})
    for number, _, _ in touched:
        table = store.catalog.by_number[number]
        _append(store, table, moment, whole=False)
        if _epoch(store, table).rows >= _SHORT_EPOCH and _due_for_keyframe(store, table, 0):
            # Only a tick starts an epoch, so have the next look at this table. No entity is 0.
            db.run(f"INSERT INTO entitydb_pending VALUES (1, {number}, 0) ON CONFLICT DO NOTHING")
    if touched:
        db.run(_CLEAR, {"s": 0})
    store.save_clock()
    inputs = ",".join(str(number) for number, _, _ in sorted(touched))
    db.run(_inputs_moment(store.dialect, if_moved=not touched), {"inputs": inputs})


@cache
def _inputs_moment(dialect: Dialect, if_moved: bool) -> str:
    moved = (
        "EXISTS (SELECT 1 FROM entitydb_moment AS _made WHERE _made.tick = _now.tick "
        f"AND _made.half = 0 AND {dialect.differ(STATE_COLUMNS, '_now', '_made')})"
    )
    copy = _moment(dialect, "1, 0, :inputs, NULL")
    return f"{copy} WHERE {moved}" if if_moved else copy


@cache
def _moment(dialect: Dialect, values: str) -> str:
    """Copy the clock, with these values for `half`, `recorded`, `inputs` and `compensated`."""
    state = [f"{next_id_sql(dialect)} AS {n}" if n == "next_id" else n for n in STATE_COLUMNS]
    kept = ", ".join(STATE_COLUMNS)
    return (
        f"INSERT INTO entitydb_moment (tick, half, recorded, inputs, compensated, {kept}) "
        f"SELECT tick, {values}, {kept} "
        f"FROM (SELECT tick, {', '.join(state)} FROM entitydb_clock) AS _now"
    )


def record_moment(store: Store, recorded: bool) -> None:
    """Keep the clock as the present tick made it. Replay needs `dt` even of ticks not kept."""
    store.save_clock()
    compensated = store.db.summation.compensates
    store.db.run(_moment(store.dialect, f"0, {int(recorded)}, '', {int(compensated)}"))


def begin_history(store: Store) -> None:
    """Make the present state the first recorded tick."""
    if store.recording:
        record_moment(store, recorded=True)
        for table in store.catalog.recorded:
            _keyframe(store, table, 2 * store.clock.tick)


def record_tick(store: Store, unnoted: Sequence[int]) -> None:
    """After a tick: file its changes, with those of the ticks before it that were not kept."""
    if store.record_every is None:
        return
    recorded = store.clock.tick % store.record_every == 0
    record_moment(store, recorded)
    if not recorded:
        if unnoted:
            note_whole_tables(store, unnoted)
        return
    moment, noted = 2 * store.clock.tick, store.db.rows(_PENDING, {"s": 1})
    touched = {number: (count, lowest == WHOLE_TABLE) for number, count, lowest in noted}
    touched |= {number: (touched.get(number, (0,))[0], True) for number in unnoted}
    for number, (count, whole) in touched.items():
        table = store.catalog.by_number[number]
        changed = max(count - 1, store.db.tally.changed(table.name)) if whole else count
        if not (_due_for_keyframe(store, table, changed) and _keyframe(store, table, moment)):
            _append(store, table, moment, whole)
    if noted:
        store.db.run(_CLEAR, {"s": 1})


def _epoch(store: Store, table: Table) -> _Epoch:
    key = ("epoch", table.name)
    if key not in store.cache:
        log = store.catalog.log(table)
        start = store.db.scalar(f"SELECT max({EPOCH}) FROM {log}") or 0
        rows = store.db.scalar(f"SELECT count(*) FROM {log} WHERE {EPOCH} = :e", {"e": start})
        store.cache[key] = _Epoch(start, rows, 0)
    epoch: _Epoch = store.cache[key]
    return epoch


def _due_for_keyframe(store: Store, table: Table, changed: int) -> bool:
    """Start an epoch when the old one would outgrow twice the table, or much of it changed."""
    epoch = _epoch(store, table)

    def due(live: int) -> bool:
        return epoch.rows + changed >= 2 * live or changed >= KEYFRAME_SHARE * live

    if due(epoch.rows + changed):  # the table can hardly have more rows than that
        return True
    if due(epoch.live):
        epoch.live = store.count(table)
    return due(epoch.live)


def _insert(store: Store, table: Table) -> str:
    columns = quoted((*LOG_COLUMNS, *table.names))
    return f"{store.dialect.insert} {store.catalog.log(table)} ({columns})"


def _keyframe(store: Store, table: Table, moment: int) -> bool:
    """Start an epoch, unless the table is empty and the old epoch is short."""
    if (key := ("keyframe", table.name)) not in store.cache:
        fields = "".join(f", _live.{quote(name)}" for name in table.names)
        store.cache[key] = (
            f"{_insert(store, table)} SELECT :moment, {row_id(table, '_live')}, 0, 0, 0"
            f"{fields} FROM {store.dialect.whole(quote(table.name), '_live')}"
        )
    rows = store.db.run(store.cache[key], {"moment": moment})
    if rows:
        store.cache["epoch", table.name] = _Epoch(moment, rows, rows)
    elif _epoch(store, table).rows >= _SHORT_EPOCH:
        # An epoch with no rows could not be found, so it gets one that says "0 is gone".
        log = f"{store.catalog.log(table)} ({', '.join(LOG_COLUMNS)})"
        rows = store.db.run(f"INSERT INTO {log} VALUES (:moment, 0, 0, 0, 1)", {"moment": moment})
        store.cache["epoch", table.name] = _Epoch(moment, 1, 0)
    return rows > 0


def _append(store: Store, table: Table, moment: int, whole: bool) -> None:
    epoch = _epoch(store, table)
    key = ("append", table.name, bool(moment % 2), whole, not epoch.rows)
    if key not in store.cache:
        store.cache[key] = _append_sql(store, table, *key[2:])
    epoch.rows += store.db.run(store.cache[key], {"epoch": epoch.start, "moment": moment})


def _append_sql(store: Store, table: Table, inputs: bool, whole: bool, empty: bool) -> str:
    """File the noted rows, or with `whole` any that differ. An `empty` epoch needs no search."""
    dialect, log, name = store.dialect, store.catalog.log(table), quote(table.name)
    epoch, moment = dialect.typed(":epoch", "int"), dialect.typed(":moment", "int")
    ids = (
        f"SELECT id FROM entitydb_pending WHERE stepping = {int(not inputs)} "
        f"AND type = {store.catalog.numbers[table.name]}"
    )
    if whole:
        ids = (  # the living, and the others that the epoch knows
            f"SELECT {ID} AS id FROM {name} UNION ALL SELECT {LOG_ID} FROM {log} AS _head "
            f"WHERE {EPOCH} = {epoch} AND {MOMENT} = 0 "
            f"AND NOT EXISTS (SELECT 1 FROM {name} WHERE {ID} = _head.{LOG_ID})"
        )
    live = dialect.probe(name, "_live", f"{row_id(table, '_live')} = _ids.id", outer=True)
    gone = dialect.false if table.role == "resource" else f"_live.{ID} IS NULL"
    # Inputs are kept as written. With ticks skipped, the log may not know what they replaced.
    differs = (
        f"CASE WHEN {gone} THEN _then.{GONE} = 0 WHEN _then.{GONE} = 1 THEN {dialect.true} "
        f"ELSE {dialect.differ(table.names, '_live', '_then')} END"
    )
    news = (
        f"(SELECT {dialect.true if inputs else differs} FROM {log} AS _then "
        f"WHERE _then.{EPOCH} = {epoch} AND _then.{LOG_ID} = _ids.id "
        f"ORDER BY _then.{MOMENT} DESC LIMIT 1)"
    )
    fields = "".join(f", _live.{quote(field)} AS f{n}" for n, field in enumerate(table.names))
    rows = (  # `news` is NULL for an entity's first row in the epoch
        f"SELECT _ids.id AS id, {gone} AS gone, "
        f"{dialect.literal(None, 'bool') if empty else news} AS news{fields} "
        f"FROM ({ids}) AS _ids{live} {dialect.fence}"
    )
    return (
        f"{_insert(store, table)} SELECT {epoch}, id, "
        f"CASE WHEN news IS NULL THEN 0 ELSE {moment} END, "
        f"CASE WHEN news IS NULL THEN {moment} ELSE 0 END, CASE WHEN gone THEN 1 ELSE 0 END"
        f"{''.join(f', f{n}' for n in range(len(table.names)))} FROM ({rows}) AS _rows"
        + ("" if inputs else " WHERE coalesce(news, NOT gone)")
    )
