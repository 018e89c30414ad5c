"""Rows as a table, CSV or JSON. Each format yields lines and holds a bounded number of rows."""

import csv
import io
import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from enum import Enum
from itertools import chain
from uuid import UUID

from entitydb.databases.batches import batched

Rows = Iterable[Sequence[object]]

_ROWS_THAT_SET_WIDTHS = 1000
_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")  # and full-width


def printable(text: str) -> str:
    """Escape control characters, so that saved text cannot break a line or steer the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def literal(value: object) -> str:
    """Write a field's value as Python would, but a member, a date or a UUID more briefly."""
    if isinstance(value, Enum):
        return value.name or str(value.value)  # no flag is set
    return str(value) if isinstance(value, date | UUID) else repr(value)


def byte_size(size: int) -> str:
    for unit, scale in (("GB", 10**9), ("MB", 10**6)):
        if size >= scale:
            return f"{size / scale:,.1f} {unit}"
    return f"{size / 1000:.0f} kB"


def table_lines(columns: Sequence[str], rows: Rows) -> Iterator[str]:
    """Align columns, numbers to the right. A wider value further down is shown whole, unaligned."""
    from rich.cells import cell_len

    def cells(row: Sequence[object]) -> list[str]:
        return ["NULL" if value is None else printable(_text(value)) for value in row]

    def line(texts: list[str]) -> str:
        padded = []
        for text, width, right in zip(texts, widths, numeric, strict=True):
            gap = " " * (width - cell_len(text))
            padded.append(gap + text if right else text + gap)
        return "  ".join(padded).rstrip() + "\n"

    rest = map(tuple, rows)
    first = next(batched(rest, _ROWS_THAT_SET_WIDTHS), [])
    head = [cells(row) for row in [columns, *first]]
    widths = [max(map(cell_len, texts)) for texts in zip(*head, strict=True)]
    numeric = [any(_is_number(row[i]) for row in first) for i in range(len(columns))]
    if columns and not numeric[-1]:
        widths[-1] = cell_len(head[0][-1])  # nothing follows it, and a long rule would wrap
    head.insert(1, ["-" * width for width in widths])
    yield from map(line, chain(head, map(cells, rest)))


def csv_lines(columns: Sequence[str], rows: Rows) -> Iterator[str]:
    """Write a header and rows. Text that a spreadsheet would run gets a leading apostrophe."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)  # its "\r\n" ending makes it quote cells that hold either character
    for row in chain([columns], rows):
        buffer.seek(0)
        buffer.truncate()
        writer.writerow(map(_csv_cell, row))
        yield buffer.getvalue().removesuffix("\r\n") + "\n"


def json_lines(columns: Sequence[str], rows: Rows) -> Iterator[str]:
    """Write an array with one object per line. A repeated column name gets _2, _3 and so on."""
    keys = _unique(columns)
    opening = "[\n"
    for row in rows:
        record = dict(zip(keys, map(_json_value, row), strict=True))
        yield f"{opening}  {json.dumps(record, allow_nan=False)}"
        opening = ",\n"
    yield "[]\n" if opening == "[\n" else "\n]\n"


FORMATS: dict[str, Callable[[Sequence[str], Rows], Iterator[str]]] = {
    "table": table_lines,
    "csv": csv_lines,
    "json": json_lines,
}


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _text(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return "\\x" + value.hex()
    if isinstance(value, bool | list | dict):
        return json.dumps(_json_value(value), ensure_ascii=False)
    return str(value)


def _csv_cell(value: object) -> str:
    text = "" if value is None else _text(value)
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_STARTS)
    return "'" + text if risky and not _is_number(value) else text


def _json_value(value: object) -> object:
    if isinstance(value, Decimal):  # what PostgreSQL's sum and avg make of integers
        value = int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)  # JSON has no such numbers
    if isinstance(value, list | tuple):
        return [_json_value(item) for item in value]
    if isinstance(value, dict):
        return {key: _json_value(item) for key, item in value.items()}
    return value if value is None or isinstance(value, int | str) else _text(value)


def _unique(columns: Sequence[str]) -> list[str]:
    keys: list[str] = []
    for column in columns:
        key, number = column, 1
        while key in keys or (number > 1 and key in columns):
            number += 1
            key = f"{column}_{number}"
        keys.append(key)
    return keys
