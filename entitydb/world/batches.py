"""Check the rows of `spawn_many` column by column, which is far faster than value by value."""

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any

from entitydb.declare.components import Archetype, by_table
from entitydb.declare.tables import Table
from entitydb.declare.values import Row, encode, stored_column
from entitydb.errors import InvalidValue


class _Part:
    """One table's share of a batch."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.places: list[int] = []
        self.values: list[Any] = []
        mutable = any(column.is_json or column.kind == "bytes" for column in table.columns)
        self.encoded = mutable or table.machine or not table.columns
        self.copy: Callable[[Any], Any] = (
            (lambda value: encode(table, value)) if self.encoded else attrgetter(*table.names)
        )

    def rows(self, first: int) -> list[Row]:
        table = self.table
        bare = len(table.columns) == 1 and not self.encoded  # attrgetter gave no tuples
        columns: list[Any] = [self.values] if bare else list(zip(*self.values, strict=True))
        if not self.encoded:
            pairs = zip(table.columns, columns, strict=True)
            columns = [stored_column(c, values, table.label, False) for c, values in pairs]
        return list(zip([first + place for place in self.places], *columns, strict=True))


class Batch:
    """Copies each row as it arrives, since a generator may change and yield one object again."""

    def __init__(self, rows: Iterable[Any], earlier: int) -> None:
        self.size = 0
        self._parts: dict[Table, _Part] = {}
        by_types: dict[tuple[type, ...], list[_Part]] = {}
        for row in rows:
            values = row if isinstance(row, tuple | list) else (row,)
            types = tuple(map(type, values))
            if (parts := by_types.get(types)) is None:
                try:
                    tables = by_table(values)
                except InvalidValue as error:
                    raise InvalidValue(f"Row {earlier + self.size + 1}: {error}") from None
                self._parts |= {table: _Part(table) for table in tables if table not in self._parts}
                parts = [self._parts[table] for table in tables]
                if len(tables) == len(values) and not any(issubclass(t, Archetype) for t in types):
                    by_types[types] = parts
                values = list(tables.values())
            for part, value in zip(parts, values, strict=True):
                part.places.append(self.size)
                part.values.append(part.copy(value))
            self.size += 1

    def by_table(self, first: int) -> dict[Table, list[Row]]:
        """Give each table's rows, for entities numbered from `first`."""
        return {table: part.rows(first) for table, part in self._parts.items()}
