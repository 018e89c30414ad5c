"""Compare moments, row by row or by checksum. Everything here streams."""

import hashlib
import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from entitydb.databases.batches import batched
from entitydb.history.moments import Moment
from entitydb.schema.tables import Column, Table
from entitydb.schema.values import Row, decoder, loader
from entitydb.storage.catalog import all_columns

Mismatch = tuple[Row | None, Row | None]


class Change(NamedTuple):
    """One difference between two ticks. `component` is a table's name.

    Where a whole component came or went, `field` is None and one side is None. For an entity
    itself, `component` is "game_object" and the sides say whether it existed.
    """

    entity: int | None
    component: str
    field: str | None
    before: Any
    after: Any


def mismatches(table: Table, left: Iterator[Row], right: Iterator[Row]) -> Iterator[Mismatch]:
    """Pair up the rows that differ between two `Moment.rows`; a missing one is None."""
    place = -1 if table.role == "event" else 0
    keyed = table.role != "resource"
    a, b = next(left, None), next(right, None)
    while a is not None or b is not None:
        if a == b:
            a, b = next(left, None), next(right, None)
        elif b is None or (a is not None and keyed and a[place] < b[place]):
            yield a, None
            a = next(left, None)
        elif a is None or (keyed and b[place] < a[place]):
            yield None, b
            b = next(right, None)
        else:
            yield a, b
            a, b = next(left, None), next(right, None)


def changes(table: Table, a: Row | None, b: Row | None) -> Iterator[Change]:
    """Spell out one mismatch."""
    start = {"resource": 0, "event": 2}.get(table.role, 1)
    either = a or b
    assert either
    entity = either[start - 1] if start else None
    if table.role == "entities":
        yield Change(entity, table.name, None, a is not None, b is not None)
    elif a is None or b is None:
        before, after = (row and decoder(table)(row[start:]) for row in (a, b))
        yield Change(entity, table.name, None, before, after)
    else:
        for column, x, y in zip(all_columns(table), a, b, strict=True):
            load = loader(column) or _as_it_is
            if x != y and load(x) != load(y):  # equal JSON may be spelt in two ways
                yield Change(entity, table.name, column.name, load(x), load(y))


def _as_it_is(value: Any) -> Any:
    return value


def json_form(column: Column) -> Callable[[Any], Any]:
    """Give the function from a stored value to what stands for it in JSON."""
    forms: dict[str, Callable[[Any], Any]] = {
        "float": lambda value: value + 0.0,
        "bytes": lambda value: bytes(value).hex(),
        "list": json.loads,
        "dict": json.loads,
    }
    form = forms.get(column.kind, _as_it_is)
    return (lambda value: None if value is None else form(value)) if column.optional else form


def checksum(moment: Moment) -> str:
    """Hash a moment. docs/history.md gives the encoding, which must never change."""
    total, encode = hashlib.sha256(), json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode
    total.update(f"{encode([moment.tick, moment.state()['next_id']])}\n".encode())
    waiting, discarded = moment.undelivered(), moment.discarded()
    for table in sorted(moment.store.catalog, key=lambda table: table.name):
        if table.role == "watch" or (table.role == "event" and table.name not in waiting):
            continue
        columns, names = list(all_columns(table)), sorted(table.names)
        wanted = [c for c in columns if c.name == "game_object_id"] + [*map(table.column, names)]
        forms = [(columns.index(column), json_form(column)) for column in wanted]
        header = f"{encode({table.name: names})}\n"
        rows = moment.rows(table, waiting.get(table.name, 0))
        if skipped := discarded.of(table):
            rows = (row for row in rows if row[-1] not in skipped)
        for batch in batched(rows):
            lines = (f"{encode([form(row[place]) for place, form in forms])}\n" for row in batch)
            total.update((header + "".join(lines)).encode())
            header = ""
    return total.hexdigest()
