"""Check the rows of `spawn_many` column by column, which is far faster than value by value."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from operator import attrgetter, itemgetter
from typing import Any

from entitydb.errors import InvalidValue
from entitydb.schema.components import Archetype, by_table
from entitydb.schema.interop.foreign import native
from entitydb.schema.namesakes import require_one_type
from entitydb.schema.tables import Table
from entitydb.schema.values import Row, encode, flatten_all


def _components(row: Any) -> Sequence[Any]:
    row = native(row)
    return row if isinstance(row, (tuple, list)) else (row,)


class _Part:
    """One table's share of a batch."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.places: list[int] = []
        self.fields: list[Any] = []  # row after row: a tuple each would burden the collector
        mutable = any(column.is_json or column.kind == "bytes" for column in table.columns)
        self.encoded = mutable or table.is_enum or not table.columns
        self.copy: Callable[[Any], Any] = (
            partial(encode, table) if self.encoded else attrgetter(*table.field_names)
        )
        bare = len(table.fields) == 1 and not self.encoded  # attrgetter gives no tuple then
        self.keep: Callable[[Any], None] = self.fields.append if bare else self.fields.extend

    def rows(self, first: int) -> list[Row]:
        table = self.table
        width = len(table.columns if self.encoded else table.fields)
        columns = [self.fields[place::width] for place in range(width)]
        if not self.encoded:
            pairs = zip(table.fields, columns, strict=True)
            columns = [c for f, values in pairs for c in flatten_all(f, values, table.label, False)]
        return list(zip(map(first.__add__, self.places), *columns, strict=True))


class Batch:
    """Copies each row as it arrives, since a generator may change and yield one object again."""

    def __init__(self, rows: Iterable[Any], earlier: int, settled: bool) -> None:
        """`settled` rows are all there already, and can be copied a column at a time."""
        self.size, self._earlier = 0, earlier
        self._parts: dict[Table, _Part] = {}
        self._by_types: dict[tuple[type, ...], list[_Part]] = {}
        if not (settled and self._copy_alike(rows := list(rows))):
            self._copy_each(rows)

    def _copy_each(self, rows: Iterable[Any]) -> None:
        for row in rows:
            values = row if isinstance(row, (tuple, list)) else (row,)
            if (parts := self._by_types.get(tuple(map(type, values)))) is None:
                parts, values = self._resolve(_components(row))
            for part, value in zip(parts, values, strict=True):
                part.places.append(self.size)
                part.keep(part.copy(value))
            self.size += 1

    def _copy_alike(self, rows: list[Any]) -> bool:
        """Copy rows that are tuples of the same components, or tell that they are not."""
        if set(map(type, rows)) != {tuple} or len(set(map(len, rows))) > 1:
            return False
        columns = [list(map(itemgetter(place), rows)) for place in range(len(rows[0]))]
        if any(len(set(map(type, column))) > 1 for column in columns):
            return False
        self._resolve(rows[0])
        if (parts := self._by_types.get(tuple(map(type, rows[0])))) is None:
            return False
        for part, column in zip(parts, columns, strict=True):
            part.places += range(len(rows))
            deque(map(part.keep, map(part.copy, column)), maxlen=0)
        self.size = len(rows)
        return True

    def _resolve(self, values: Sequence[Any]) -> tuple[list[_Part], list[Any]]:
        """Find a row's tables, and remember them if its types alone decide."""
        try:
            tables = by_table(values)
        except InvalidValue as error:
            raise InvalidValue(f"Row {self._earlier + self.size + 1}: {error}") from None
        self._parts |= {table: _Part(table) for table in tables if table not in self._parts}
        for table in tables:  # equal tables share a part, whatever their classes
            require_one_type(self._parts[table].table, table)
        parts, types = [self._parts[table] for table in tables], tuple(map(type, values))
        if len(tables) == len(values) and not any(issubclass(t, Archetype) for t in types):
            self._by_types[types] = parts
        return parts, list(tables.values())

    def by_table(self, first: int) -> dict[Table, list[Row]]:
        """Give each table's rows, for entities numbered from `first`."""
        return {table: part.rows(first) for table, part in self._parts.items()}
