"""Make a batch of rows into components for Python to change, and gather what it changed.

All is done a column at a time, which leaves the loops to C.
"""

from collections import deque
from collections.abc import Sequence
from itertools import compress, repeat
from operator import is_not, itemgetter, ne, setitem
from sys import getrefcount
from typing import Any

from entitydb.errors import InvalidValue, blaming
from entitydb.schema.fields.tree import Field
from entitydb.schema.tables import Table
from entitydb.schema.values import Row, class_of, flatten_all, load_all, loader

Fields = dict[str, Any]  # a component's `__dict__`


class Part:
    """One component of a system's join, whose columns begin at `start`."""

    def __init__(self, table: Table, start: int, optional: bool) -> None:
        self.table, self.optional = table, optional
        self.start = start + 1 if optional else start  # an optional one's key comes first
        self.stop = self.start + len(table.columns)
        self._changed: list[list[Any]] = [[] for _ in range(1 + len(table.columns))]
        self._open: list[tuple[Sequence[int], list[Row], list[Fields]]] = []
        self._as_stored = [not (f.parts or loader(f.columns[0])) for f in table.fields]
        self._ids: Sequence[int] = ()
        self._stored: list[Row] = []
        self._dicts: list[Fields] = []

    def build(self, columns: list[Row]) -> list[Any]:
        """Give each row's component, or None where it has none."""
        self._ids, self._stored = columns[0], columns[self.start : self.stop]
        if not self.optional:
            return self._instances()
        keys = columns[self.start - 1]
        self._ids = tuple(compress(self._ids, keys))
        self._stored = [tuple(compress(column, keys)) for column in self._stored]
        present = iter(self._instances())
        return [next(present) if key else None for key in keys]

    def _instances(self) -> list[Any]:
        fields = [load_all(field, self._stored, frozen=False) for field in self.table.fields]
        if self.table.is_enum:
            return list(fields[0])
        count, blank = len(self._ids), dict.fromkeys(self.table.field_names)
        self._dicts = list(map(dict.copy, repeat(blank, count)))
        for name, field in zip(self.table.field_names, fields, strict=True):
            deque(map(setitem, self._dicts, repeat(name), field), maxlen=0)
        values = list(map(object.__new__, repeat(class_of(self.table), count)))
        deque(map(object.__setattr__, values, repeat("__dict__"), self._dicts), maxlen=0)
        return values

    def follow(self, values: Sequence[Any]) -> None:
        """Read the batch's fields from its components, each of which has a new `__dict__`."""
        self._dicts = list(map(vars, values))

    def end_batch(self) -> None:
        """Gather the batch's changes, unless a later call might yet make more.

        Call it when only the system's own code can still refer to the components.
        """
        batch = self._ids, self._stored, self._dicts
        kept = max(map(getrefcount, self._dicts), default=0) > max(map(getrefcount, [{}]))
        if kept or any(column.is_json for column in self.table.columns):
            self._open.append(batch)
        else:
            self._gather(*batch)

    def finish(self) -> list[list[Any]]:
        """Give the rows that changed, as a list of ids and a list for each column."""
        for batch in self._open:
            self._gather(*batch)
        return self._changed

    def _gather(self, ids: Sequence[int], stored: list[Row], dicts: list[Fields]) -> None:
        table, new = self.table, list[Sequence[Any]](stored)
        for field, as_stored in zip(
            () if table.is_enum else table.fields, self._as_stored, strict=False
        ):
            values, first = list(map(itemgetter(field.name), dicts)), field.places[0]
            if not as_stored or any(map(is_not, values, new[first])):
                new[first : first + len(field.places)] = self._flattened(field, ids, values)
        if any(map(is_not, new, stored)):
            differs = list(map(ne, zip(*new, strict=True), zip(*stored, strict=True)))
            for changed, column in zip(self._changed, (ids, *new), strict=True):
                changed += compress(column, differs)

    def _flattened(self, field: Field, ids: Sequence[int], values: list[Any]) -> list[list[Any]]:
        try:
            return flatten_all(field, values, self.table.label, True)
        except InvalidValue:
            for entity, value in zip(ids, values, strict=True):  # to find whose it is
                try:
                    flatten_all(field, [value], self.table.label, True)
                except InvalidValue as error:
                    raise blaming(entity, error) from None
            raise
