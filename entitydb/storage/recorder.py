"""Write history. Triggers note which rows were touched; here those rows are copied to the logs."""

from dataclasses import dataclass

from entitydb.declare.tables import ID, Table
from entitydb.dialects.base import Params
from entitydb.dialects.text import quote, quoted
from entitydb.storage.catalog import row_id
from entitydb.storage.ddl import EPOCH, GONE, LOG_COLUMNS, LOG_ID
from entitydb.storage.past import version_join
from entitydb.storage.store import STATE_COLUMNS, Store, next_id_sql

_WHOLE_TABLE = -1  # a pending id that stands for changes made with the triggers suspended
_SHORT_EPOCH = 64  # rows; inputs alone do not end an epoch that is shorter
_PENDING = "SELECT type, count(*), min(id) FROM entitydb_pending WHERE stepping = :s GROUP BY type"
_CLEAR = "DELETE FROM entitydb_pending WHERE stepping = :s"


@dataclass
class _Epoch:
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


def note_bulk_update(store: Store, table: Table, rows: int) -> None:
    """Note that a tick changed so many rows of a table, without saying which."""
    if store.recording and rows:
        note_rows(store, table, f"SELECT {_WHOLE_TABLE} AS n", {})
        key = ("unnoted", table.name)
        store.cache[key] = store.cache.get(key, 0) + rows


def seal_inputs(store: Store) -> None:
    """Before a tick: file what has been written since the last one."""
    if not store.recording:
        return
    db, moment = store.db, 2 * store.clock.tick + 1
    touched = db.rows(_PENDING, {"s": 0})
    for number, _, _ in touched:
        table = store.catalog.by_number[number]
        _append(store, table, moment, whole=False)
        if _epoch(store, table).rows >= _SHORT_EPOCH and _due_for_keyframe(store, table, 0, 0):
            # Only a tick starts an epoch, so have the next look at this table. No entity is 0.
            db.run(f"INSERT INTO entitydb_pending VALUES (1, {number}, 0) ON CONFLICT DO NOTHING")
    if touched:
        db.run(_CLEAR, {"s": 0})
    store.save_clock()
    clock_moved = (
        "EXISTS (SELECT 1 FROM entitydb_moment AS _made WHERE _made.tick = _now.tick "
        f"AND _made.half = 0 AND {store.dialect.differ(STATE_COLUMNS, '_now', '_made')})"
    )
    db.run(
        f"INSERT INTO entitydb_moment SELECT tick, 1, 0, :inputs, {', '.join(STATE_COLUMNS)} "
        f"FROM ({_state(store)}) AS _now" + ("" if touched else f" WHERE {clock_moved}"),
        {"inputs": ",".join(str(number) for number, _, _ in sorted(touched))},
    )


def _state(store: Store) -> str:
    columns = [
        f"{next_id_sql(store.dialect)} AS {n}" if n == "next_id" else n for n in STATE_COLUMNS
    ]
    return f"SELECT tick, {', '.join(columns)} FROM entitydb_clock"


def record_moment(store: Store, recorded: bool) -> None:
    """Keep the clock as the present tick made it. Replay needs `dt` even of ticks not kept."""
    store.save_clock()
    store.db.run(
        f"INSERT INTO entitydb_moment SELECT tick, 0, {int(recorded)}, '', "
        f"{', '.join(STATE_COLUMNS)} FROM ({_state(store)}) AS _now"
    )


def begin_history(store: Store) -> None:
    """Make the present state the first recorded tick."""
    if store.recording:
        record_moment(store, recorded=True)
        for table in store.catalog.recorded:
            _keyframe(store, table, 2 * store.clock.tick)


def record_tick(store: Store) -> None:
    """After a tick: file its changes, with those of the ticks before it that were not kept."""
    if store.record_every is None:
        return
    recorded = store.clock.tick % store.record_every == 0
    record_moment(store, recorded)
    touched = store.db.rows(_PENDING, {"s": 1}) if recorded else []
    moment = 2 * store.clock.tick
    for number, count, lowest in touched:
        table, whole = store.catalog.by_number[number], lowest == _WHOLE_TABLE
        changed = count - whole + store.cache.pop(("unnoted", table.name), 0)
        if not (
            _due_for_keyframe(store, table, changed, count) and _keyframe(store, table, moment)
        ):
            _append(store, table, moment, whole)
    if touched:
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


def _due_for_keyframe(store: Store, table: Table, changed: int, noted: int) -> bool:
    """Start an epoch when the old one would outgrow twice the table, or most rows changed."""
    epoch = _epoch(store, table)

    def due(live: int) -> bool:
        return epoch.rows + changed >= 2 * live or 4 * changed >= 3 * live

    if due(epoch.rows + noted):  # the table cannot have more rows than that
        return True
    if due(epoch.live):
        epoch.live = store.count(table)
    return due(epoch.live)


def _insert(store: Store, table: Table) -> str:
    return f"INSERT INTO {store.catalog.log(table)} ({quoted((*LOG_COLUMNS, *table.names))})"


def _keyframe(store: Store, table: Table, moment: int) -> bool:
    """Start an epoch, unless the table is empty and the old epoch is short."""
    fields = "".join(f", _live.{quote(name)}" for name in table.names)
    rows = store.db.run(
        f"{_insert(store, table)} SELECT :moment, {row_id(table, '_live')}, 0, 0, 0"
        f"{fields} FROM {store.dialect.whole(quote(table.name), '_live')}",
        {"moment": moment},
    )
    if rows:
        store.cache["epoch", table.name] = _Epoch(moment, rows, rows)
    elif _epoch(store, table).rows >= _SHORT_EPOCH:
        # An epoch with no rows could not be found, so it gets one that says "0 is gone".
        log = f"{store.catalog.log(table)} ({', '.join(LOG_COLUMNS)})"
        rows = store.db.run(f"INSERT INTO {log} VALUES (:moment, 0, 0, 0, 1)", {"moment": moment})
        store.cache["epoch", table.name] = _Epoch(moment, 1, 0)
    return rows > 0


def _append(store: Store, table: Table, moment: int, whole: bool) -> None:
    key = ("append", table.name, moment % 2, whole)
    if key not in store.cache:
        store.cache[key] = _append_sql(store, table, bool(moment % 2), whole)
    epoch = _epoch(store, table)
    epoch.rows += store.db.run(store.cache[key], {"epoch": epoch.start, "moment": moment})


def _append_sql(store: Store, table: Table, inputs: bool, whole: bool) -> str:
    dialect, log, name = store.dialect, store.catalog.log(table), quote(table.name)
    epoch, moment = dialect.typed(":epoch", "int"), dialect.typed(":moment", "int")
    ids = (
        f"SELECT id FROM entitydb_pending WHERE stepping = {int(not inputs)} "
        f"AND type = {store.catalog.numbers[table.name]}"
    )
    if whole:
        ids = f"SELECT {ID} AS id FROM {name} UNION ALL {ids} AND id > 0 AND "
        ids += f"NOT EXISTS (SELECT 1 FROM {name} WHERE {ID} = entitydb_pending.id)"
    live = dialect.probe(name, "_live", f"{row_id(table, '_live')} = _ids.id", outer=True)
    then = version_join(dialect, log, epoch, "_ids.id", moment, outer=True)
    gone = dialect.false if table.role == "resource" else f"_live.{ID} IS NULL"
    first = f"_then.{LOG_ID} IS NULL"
    # Inputs are kept as written. With ticks skipped, the log may not know what they replaced.
    changed = (
        f"CASE WHEN {gone} THEN _then.{GONE} = 0 WHEN {first} OR _then.{GONE} = 1 "
        f"THEN {dialect.true} ELSE {dialect.differ(table.names, '_live', '_then')} END"
    )
    return (
        f"{_insert(store, table)} SELECT {epoch}, _ids.id, "
        f"CASE WHEN {first} THEN 0 ELSE {moment} END, "
        f"CASE WHEN {first} THEN {moment} ELSE 0 END, CASE WHEN {gone} THEN 1 ELSE 0 END"
        f"{''.join(f', _live.{quote(field)}' for field in table.names)} "
        f"FROM ({ids}) AS _ids{live}{then}" + ("" if inputs else f" WHERE {changed}")
    )
