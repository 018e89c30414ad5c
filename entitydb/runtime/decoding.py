"""Turn the rows of a listing into components, a column at a time, which leaves the loops to C."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, compress, repeat
from operator import itemgetter
from typing import Any

from entitydb.databases.batches import chunks
from entitydb.schema.frozen import FrozenFields
from entitydb.schema.selection import Item, Selection
from entitydb.schema.tables import Table
from entitydb.schema.values import Row, class_of, load_all

Columns = Sequence[Sequence[Any]]
_Span = tuple[Item, int | None, slice]
_AT_ONCE = 128  # rows; objects that die this young are hardly seen by the garbage collector


def _spans(selection: Selection) -> Iterator[_Span]:
    """Give where each item's columns are, and its key if it may be missing. The id comes first."""
    start = 1
    for item in selection.items:
        if item.table is None:
            yield item, None, slice(0, 1)
            continue
        key = start if item.optional else None
        start += key is not None
        yield item, key, slice(start, start + len(item.table.columns))
        start += len(item.table.columns)


def decoded(selection: Selection, rows: Iterable[Row]) -> Iterator[Row]:
    """Give a tuple of frozen values for each row."""
    decode = partial(_decoded, list(_spans(selection)))
    return chain.from_iterable(map(decode, chunks(rows, _AT_ONCE)))


def _decoded(spans: list[_Span], batch: Sequence[Row]) -> Iterable[Row]:
    columns, items = list(zip(*batch, strict=True)), list[Iterable[Any]]()
    for item, key, span in spans:
        if item.table is None:
            items.append(columns[0])
        elif key is None:
            items.append(_frozen(item.table, columns[span], len(batch)))
        else:
            keys = columns[key]
            held = [list(compress(column, keys)) for column in columns[span]]
            values = iter(_frozen(item.table, held, len(keys) - keys.count(None)))
            items.append([next(values) if is_there else None for is_there in keys])
    return zip(*items, strict=True)


def _frozen(table: Table, columns: Columns, count: int) -> Iterable[Any]:
    fields = [load_all(field, columns) for field in table.fields]
    if table.is_enum and table.columns[0].enum:
        return fields[0]
    named = map(zip, map(repeat, table.field_names), fields)
    pairs = zip(*named, strict=True) if fields else repeat((), count)
    values = list(map(object.__new__, repeat(class_of(table), count)))
    deque(map(object.__setattr__, values, repeat("__dict__"), map(FrozenFields, pairs)), maxlen=0)
    return values


def stored_columns(selection: Selection, batches: Iterable[Sequence[Row]]) -> list[list[Any]]:
    """Give the id for each `Entity` and the columns of each component, as they are stored."""
    places = [place for _, _, span in _spans(selection) for place in range(span.start, span.stop)]
    columns: list[list[Any]] = [[] for _ in places]
    for batch in batches:
        for column, place in zip(columns, places, strict=True):
            column += map(itemgetter(place), batch)
    return columns
