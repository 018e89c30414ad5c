"""Read what history holds about one moment: its clock, its rows, and the inputs made in it."""

import json
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from entitydb.databases.dialect import Dialect
from entitydb.databases.text import quote, quoted
from entitydb.history import past
from entitydb.history.displaced import input_ids
from entitydb.history.log import BORN, EPOCH, GONE, LOG_ID, MOMENT, Log
from entitydb.schema.tables import EVENT_KEY, ID, Column, Table
from entitydb.schema.values import Row
from entitydb.storage import relations
from entitydb.storage.catalog import EVENTS_PER_MOMENT, all_columns
from entitydb.storage.store import STATE_COLUMNS, Store, next_id_sql


@dataclass(frozen=True)
class Moment:
    """A tick as its systems left it, or with `inputs`, as it last stood. Use in a transaction."""

    store: Store
    tick: int
    inputs: bool = True

    @classmethod
    def now(cls, store: Store) -> "Moment":
        return cls(store, store.clock.tick)

    @property
    def number(self) -> int:
        return 2 * self.tick + self.inputs

    @property
    def live(self) -> bool:
        return self.inputs and self.tick == self.store.clock.tick

    def state(self) -> dict[str, Any]:
        store = self.store
        if self.live:
            state = {name: getattr(store.clock, name, None) for name in STATE_COLUMNS}
            return state | {"next_id": store.db.scalar(f"SELECT {next_id_sql(store.dialect)}")}
        (row,) = store.db.rows(
            f"SELECT {', '.join(STATE_COLUMNS)} FROM entitydb_moment "
            "WHERE tick = :tick AND half <= :half ORDER BY half DESC LIMIT 1",
            {"tick": self.tick, "half": int(self.inputs)},
        )
        return dict(zip(STATE_COLUMNS, row, strict=True))

    def compensated(self) -> bool | None:
        """Tell whether the database's own `sum` compensated in this tick, if the save says."""
        if is_format_1(self.store):
            return None
        sql = "SELECT compensated FROM entitydb_moment WHERE tick = :tick AND half = 0"
        found = self.store.db.scalar(sql, {"tick": self.tick})
        return None if found is None else bool(found)

    def select(self, table: Table) -> str:
        """Select a table's `all_columns`."""
        store = self.store
        if table.name not in store.catalog.tables:
            rows = relations.no_rows(store.dialect, table)
        elif self.live:
            rows = relations.live_rows(table, "")
        else:
            rows = past.rows_at(store.dialect, store.catalog, table, self.number, "")
        return f"SELECT * FROM ({rows}) AS _rows"  # not by name: see `relations.unnameable_fields`

    def rows(self, table: Table, after: int = 0) -> Generator[Row, None, None]:
        """Stream a table's rows in the order of their keys; of events, those `after` a key."""
        order = {"resource": "", "event": f" WHERE {EVENT_KEY} > {after} ORDER BY {EVENT_KEY}"}
        rows = self.store.db.scan(self.select(table) + order.get(table.role, f" ORDER BY {ID}"))
        return portable(all_columns(table), rows)

    def undelivered(self) -> dict[str, int]:
        """Give, for each event table with a handler, the last key that all handlers have had."""
        least: dict[str, int] = {}
        for name, key in json.loads(self.state()["cursors"]).values():
            table = self.store.catalog.tables.get(name)
            if table and table.role == "event":
                least[name] = min(key, least.get(name, key))
        return least

    def written(self) -> list[Table]:
        """List the tables, other than events, that had inputs after this tick."""
        store = self.store
        if self.live:
            rows = store.db.rows("SELECT DISTINCT type FROM entitydb_pending WHERE stepping = 0")
            numbers = [number for (number,) in rows]
        else:
            sql = "SELECT inputs FROM entitydb_moment WHERE tick = :tick AND half = 1"
            numbers = json.loads(f"[{store.db.scalar(sql, {'tick': self.tick}) or ''}]")
        return [store.catalog.by_number[n] for n in sorted(numbers) if n in store.catalog.by_number]

    def input_select(self, table: Table) -> str:
        """Select the inputs to a table: `entitydb_id`, 1 if the row was deleted, its fields."""
        store = self.store
        if self.live:
            fields = "".join(f", _live.{quote(name)}" for name in table.names)
            key = past.row_id(table, "_live")
            live = store.dialect.probe(quote(table.name), "_live", f"{key} = _noted.id", outer=True)
            return (
                f"SELECT _noted.id AS {LOG_ID}, CASE WHEN {key} IS NULL THEN 1 ELSE 0 END{fields} "
                f"FROM ({input_ids(store, table)}) AS _noted{live}"
            )
        log = Log.of(store.catalog, table).name
        return (
            f"SELECT {quoted((LOG_ID, GONE, *table.names))} FROM {log} "
            f"WHERE {EPOCH} = {past.epoch_at(log, str(self.number))} "
            f"AND {self.number} IN ({MOMENT}, {BORN})"
        )


def is_format_1(store: Store) -> bool:
    """Tell whether a save lacks the columns of format 2. Reading a save does not upgrade it."""
    return bool(store.db.scalar("SELECT version_num FROM entitydb_version") == "1")


def forgotten_at(store: Store) -> int | None:
    """Give the last tick that was made before history was shortened, if it ever was."""
    sql = "SELECT forgotten_at FROM entitydb_world"
    if is_format_1(store):
        sql = "SELECT tick FROM entitydb_clock WHERE (SELECT min(tick) FROM entitydb_moment) > 0"
    tick: int | None = store.db.scalar(sql)
    return tick


def set_forgotten_at(store: Store, tick: int) -> None:
    store.db.run("UPDATE entitydb_world SET forgotten_at = :tick", {"tick": tick})


def first_key(moment: int) -> int:
    """Give the key of the first event sent in a moment."""
    return moment * EVENTS_PER_MOMENT


def portable(columns: Sequence[Column], rows: Iterator[Row]) -> Generator[Row, None, None]:
    """Make rows the same whichever database gave them: SQLite has no booleans."""
    flags = [place for place, column in enumerate(columns) if column.kind == "bool"]
    if not flags:
        yield from rows
        return
    for row in rows:
        values = list(row)
        for place in flags:
            if values[place] is not None:
                values[place] = bool(values[place])
        yield tuple(values)


def save_tick_moment(store: Store, recorded: bool) -> None:
    """Keep the clock as the present tick made it. Replay needs `dt` even of ticks not kept."""
    store.save_clock()
    compensated = store.db.summation.compensates
    store.db.run(_moment(store.dialect, f"0, {int(recorded)}, '', {int(compensated)}"))


def save_inputs_moment(store: Store, written: Sequence[int]) -> None:
    """Keep the clock as inputs have left it, with the numbers of the tables that they wrote."""
    store.save_clock()
    inputs = ",".join(map(str, written))
    store.db.run(_inputs_moment(store.dialect, if_moved=not written), {"inputs": inputs})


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
