"""Read what history holds about one moment: its clock, its rows, and the inputs made in it."""

import json
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from entitydb.databases.clauses import Parameter, Probe
from entitydb.history import past, pending
from entitydb.history.displaced import input_ids
from entitydb.history.log import AT, BORN, EPOCH, GONE, LOG_ID, MOMENT, MOMENTS, Log, at
from entitydb.schema.tables import EVENT_KEY, ID, Column, Table
from entitydb.schema.values import Row
from entitydb.storage import relations
from entitydb.storage.catalog import EVENTS_PER_MOMENT, all_columns
from entitydb.storage.discards import Discarded, read_positions
from entitydb.storage.store import STATE_COLUMNS, Store

_OF_TICK = MOMENTS.c.tick == Parameter("tick", "int")
_STATE = (
    sa.select(*(MOMENTS.c[name] for name in STATE_COLUMNS))
    .where(_OF_TICK, MOMENTS.c.half <= Parameter("half", "int"))
    .order_by(MOMENTS.c.half.desc())
    .limit(sa.literal_column("1"))
)
_COMPENSATED = sa.select(MOMENTS.c.compensated).where(_OF_TICK, MOMENTS.c.half == 0)
_WRITTEN = sa.select(MOMENTS.c.inputs).where(_OF_TICK, MOMENTS.c.half == 1)
_NEXT_ID = sa.select(relations.NEXT_ID)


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

    @property
    def parameters(self) -> dict[str, int]:
        """What a statement needs that holds `select` or `select_inputs`."""
        return at(self.number)

    def state(self) -> dict[str, Any]:
        store = self.store
        if self.live:
            state = {name: getattr(store.clock, name, None) for name in STATE_COLUMNS}
            return state | {"next_id": store.db.scalar(_NEXT_ID)}
        (row,) = store.db.rows(_STATE, {"tick": self.tick, "half": int(self.inputs)})
        return dict(zip(STATE_COLUMNS, row, strict=True))

    def compensated(self) -> bool | None:
        """Tell whether the database's own `sum` compensated in this tick, if the save says."""
        if self.store.is_format_1:
            return None
        found = self.store.db.scalar(_COMPENSATED, {"tick": self.tick})
        return None if found is None else bool(found)

    def select(self, table: Table) -> sa.Select[Any]:
        """Select a table's `all_columns`. Refine it in place: see `unnameable_fields`."""
        if table.name not in self.store.catalog.tables:
            return relations.no_rows(table)
        return relations.live_rows(table) if self.live else past.rows(self.store, table)

    def rows(self, table: Table, after: int = 0) -> Generator[Row, None, None]:
        """Stream a table's rows in the order of their keys; of events, those `after` a key."""
        ordered = _in_order(self.select(table), table.role)
        rows = self.store.db.scan(ordered, self.parameters | {"after": after})
        return portable(all_columns(table), rows)

    def undelivered(self) -> dict[str, int]:
        """Give, for each event table with a handler, the last key that all handlers have had."""
        least: dict[str, int] = {}
        for name, key in read_positions(json.loads(self.state()["cursors"])).values():
            table = self.store.catalog.tables.get(name)
            if table and table.role == "event":
                least[name] = min(key, least.get(name, key))
        return least

    def discarded(self) -> Discarded:
        return Discarded(json.loads(self.state()["cursors"]))

    def written(self) -> list[Table]:
        """List the tables, other than events, that had inputs after this tick."""
        store = self.store
        if self.live:
            numbers = pending.written_by_inputs(store)
        else:
            numbers = json.loads(f"[{store.db.scalar(_WRITTEN, {'tick': self.tick}) or ''}]")
        return [store.catalog.by_number[n] for n in sorted(numbers) if n in store.catalog.by_number]

    def select_inputs(self, table: Table) -> sa.Select[Any]:
        """Select the inputs to a table: the id, 1 if the row was deleted, and the fields."""
        log = Log.of(self.store.catalog, table)
        if self.live:
            return _pending_inputs(log, input_ids(self.store, log))
        return _logged_inputs(log)

    def select_input_ids(self, table: Table) -> sa.Select[Any]:
        return _first_column(self.select_inputs(table))


@lru_cache(maxsize=1024)
def _in_order(rows: sa.Select[Any], role: str) -> sa.Select[Any]:
    if role == "resource":
        return rows
    if role == "event":
        key = rows.selected_columns[EVENT_KEY]
        return rows.where(key > Parameter("after", "int")).order_by(key)
    return rows.order_by(rows.selected_columns[ID])


@lru_cache(maxsize=1024)
def _first_column(rows: sa.Select[Any]) -> sa.Select[Any]:
    return rows.with_only_columns(rows.selected_columns[0])


@lru_cache(maxsize=1024)
def _pending_inputs(log: Log, ids: sa.SelectBase) -> sa.Select[Any]:
    noted, now = ids.subquery("_ids"), relations.live(log.table).alias("_live")
    gone = sa.case((log.id_in(now).is_(None), 1), else_=0)
    rows = sa.select(noted.c.id.label(LOG_ID), gone, *(now.c[name] for name in log.table.names))
    return rows.select_from(Probe(noted, now, log.id_in(now) == noted.c.id, isouter=True))


@lru_cache(maxsize=1024)
def _logged_inputs(log: Log) -> sa.Select[Any]:
    row = log.rows.c
    return sa.select(*(row[name] for name in (LOG_ID, GONE, *log.table.names))).where(
        row[EPOCH] == log.epoch_at(AT), AT.in_([row[MOMENT], row[BORN]])
    )


def first_key(moment: int) -> int:
    """Give the key of the first event sent in a moment."""
    return moment * EVENTS_PER_MOMENT


def first_key_of_tick(tick: int) -> int:
    return first_key(2 * tick)


def portable(columns: Sequence[Column], rows: Iterable[Row]) -> Generator[Row, None, None]:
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
