"""Write to a log: a keyframe, or the rows that have changed."""

from dataclasses import dataclass
from functools import cached_property

from entitydb.databases.text import quote, quoted
from entitydb.history.log import EPOCH, GONE, LOG_COLUMNS, LOG_ID, MOMENT, Log
from entitydb.history.past import row_id
from entitydb.history.policy import SHORT_EPOCH
from entitydb.schema.tables import ID, Table
from entitydb.storage.store import Store


@dataclass
class Epoch:
    """A log's last epoch."""

    start: int
    rows: int


class LogWriter:
    """Writes one log of one store, and remembers its last epoch."""

    def __init__(self, store: Store, log: Log) -> None:
        self._store, self.log = store, log

    @cached_property
    def epoch(self) -> Epoch:
        db, log = self._store.db, self.log.name
        start = db.scalar(f"SELECT max({EPOCH}) FROM {log}") or 0
        return Epoch(
            start, db.scalar(f"SELECT count(*) FROM {log} WHERE {EPOCH} = :e", {"e": start})
        )

    def keyframe(self, moment: int) -> bool:
        """Start an epoch, unless the table is empty and the old epoch is short."""
        store, table = self._store, self.log.table
        fields = "".join(f", _live.{quote(name)}" for name in table.names)
        sql = (
            f"{_insert(store, table)} SELECT :moment, {row_id(table, '_live')}, 0, 0, 0"
            f"{fields} FROM {store.dialect.whole(quote(table.name), '_live')}"
        )
        rows = store.db.run(sql, {"moment": moment})
        store.sizes.note(table, rows)
        if not rows and self.epoch.rows >= SHORT_EPOCH:
            # An epoch with no rows could not be found, so it gets one that says "0 is gone".
            log = f"{self.log.name} ({', '.join(LOG_COLUMNS)})"
            rows = store.db.run(
                f"INSERT INTO {log} VALUES (:moment, 0, 0, 0, 1)", {"moment": moment}
            )
        if rows:
            self.epoch = Epoch(moment, rows)
        return rows > 0

    def append(self, moment: int, whole: bool) -> None:
        """Log the pending rows, or with `whole` any that differ from the log."""
        epoch = self.epoch
        sql = _append_sql(self._store, self.log.table, moment % 2 == 1, whole, not epoch.rows)
        epoch.rows += self._store.db.run(sql, {"epoch": epoch.start, "moment": moment})


def _insert(store: Store, table: Table) -> str:
    columns = quoted((*LOG_COLUMNS, *table.names))
    return f"{store.dialect.insert} {Log.of(store.catalog, table).name} ({columns})"


def _append_sql(store: Store, table: Table, inputs: bool, whole: bool, empty: bool) -> str:
    """File the noted rows, or with `whole` any that differ. An `empty` epoch needs no search."""
    dialect, log, name = store.dialect, Log.of(store.catalog, table).name, quote(table.name)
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
