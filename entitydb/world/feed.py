"""The change feed as users see it: `changes`, `wait` and `on`, with arguments checked."""

import inspect
import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from entitydb.databases.batches import batched
from entitydb.errors import InvalidValue
from entitydb.history.feed import cursors, waiting
from entitydb.history.feed.changed_rows import Since, all_rows
from entitydb.history.feed.cursors import Cursor
from entitydb.schema.components import Entity, declared
from entitydb.schema.display import counted
from entitydb.schema.tables import ENTITIES, Table
from entitydb.schema.values import Row, decoder, real_number, shown
from entitydb.storage.reader import Reader
from entitydb.storage.results import Spool
from entitydb.storage.store import Store
from entitydb.world.timeline import between_ticks


class Changes:
    """A batch of the feed. It iterates as `(entity, type, value)`, with None for a loss."""

    def __init__(self, followed: dict[Table, Any], rows: Spool, cursor: str, reset: bool) -> None:
        self.cursor = cursor  # to pass as `since` for the next batch
        self.reset = reset  # the batch is all there is, so drop what earlier ones gave
        self._followed, self._rows = followed, rows

    def __iter__(self) -> Iterator[tuple[Any, Any, Any]]:
        kinds = list(self._followed.values())
        decoders = [None if t.role == "entities" else decoder(t) for t in self._followed]
        for place, entity, fields in self._rows:
            decode = decoders[place]
            value = None if fields is None else decode(fields) if decode else entity
            yield entity, kinds[place], value

    def __repr__(self) -> str:
        return f"<Changes: {counted(self._rows.count, 'row')}{', reset' if self.reset else ''}>"


def changes(reader: Reader, types: Sequence[Any], since: str | None, has_code: bool) -> Changes:
    store, cursor = reader.store, None if since is None else Cursor.parse(since)
    _require_present(reader)
    with reader.reading():
        between_ticks(store, "follow")
        asked = {_table_of(reader, kind): kind for kind in types} or _everything(store, has_code)
        followed = {table: kind for table, kind in asked.items() if store.has(table)}
        now = cursors.present(store, cursors.all_but(store, followed))
        known = cursor if cursor and cursors.leads_to(store, cursor, now) else None
        rows = Spool(batched(_rows(store, list(followed), known)))
    return Changes(followed, rows, str(now), reset=known is None)


def _require_present(reader: Reader) -> None:
    if reader.tick is not None:
        raise InvalidValue(
            f"This is tick {reader.tick} as it was recorded, and the feed follows the present. "
            "Ask the world that it came from, or compare two ticks with diff."
        )


def _table_of(reader: Reader, kind: Any) -> Table:
    if kind is Entity or (isinstance(kind, str) and kind == ENTITIES.name):
        return ENTITIES
    table = reader.store.catalog.tables.get(kind) if isinstance(kind, str) else declared(kind)
    if table and table.role == "event":
        raise InvalidValue(
            f"{table.label} is an event, and the feed gives entities, components and resources. "
            "Hear events with world.on, or read their table with world.sql."
        )
    return reader.resolve(kind, "resource" if table and table.role == "resource" else "component")


def _everything(store: Store, has_code: bool) -> dict[Table, Any]:
    saved = store.catalog.of_role("component", "resource")
    tables = [store.types.get(table.name, table) for table in saved]
    entities = {ENTITIES: Entity if has_code else ENTITIES.name}
    return entities | {table: has_code and table.cls or table.name for table in tables}


def _rows(store: Store, tables: list[Table], cursor: Cursor | None) -> Iterator[Row]:
    """Yield each change with its table's place. An entity comes first and goes last."""
    rows_of = Since(store, cursor).rows if cursor else partial(all_rows, store)
    despawned = []
    for place, table in sorted(enumerate(tables), key=lambda pair: pair[1].role != "entities"):
        for entity, fields in rows_of(table):
            if fields is None and table.role == "entities":
                despawned.append((place, entity, None))
            else:
                yield place, entity, fields
    yield from despawned


def wait(reader: Reader, cursor: str, timeout: float | None) -> bool:
    seconds = math.inf if timeout in (None, math.inf) else real_number(timeout, "timeout")
    _require_present(reader)
    if reader.store.holds_caller:
        raise InvalidValue(
            "Nothing newer can arrive inside a transaction or a system. Call wait after it ends."
        )
    return waiting.wait(reader.store, Cursor.parse(cursor), seconds)


def check_callback(callback: Any) -> None:
    if not callable(callback):
        raise InvalidValue(f"on takes a function of (event, to), not {shown(callback)}.")
    if inspect.iscoroutinefunction(callback):
        raise InvalidValue(
            "on cannot await a callback. Give it a plain function, which can hand the event to "
            "the loop with loop.call_soon_threadsafe."
        )
