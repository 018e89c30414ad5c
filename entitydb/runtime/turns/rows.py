"""One table in memory, and what has become of its stored rows."""

import gc
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import repeat
from operator import attrgetter
from typing import Any

from entitydb.runtime.batches import Part
from entitydb.schema.fields.composites import column_value
from entitydb.schema.fields.tree import steps_of
from entitydb.schema.frozen import WatchedFields
from entitydb.schema.tables import Table
from entitydb.schema.values import Row, decoder, encode, field_loader


@contextmanager
def in_bulk() -> Iterator[None]:
    """Pause garbage collection while many objects are made, or it would scan them repeatedly."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Rows:
    """The components of one type. Each is one writable object, whoever is given it."""

    def __init__(self, table: Table, stored: Sequence[Row]) -> None:
        """Each stored row is an id, then the columns."""
        self.table = table
        self._watchers: list[set[int]] = []
        self.lost: dict[int, Row] = {}  # the stored rows that were removed, as they last stood
        self._put: set[int] = set()  # the entities whose value is not the one that was loaded
        self._part = Part(table, 1, optional=False)
        columns = list(zip(*stored, strict=True)) or [()] * (1 + len(table.columns))
        self._loaded, self._built = columns[0], self._part.build(columns)
        self.values: dict[int, Any] = dict(zip(self._loaded, self._built, strict=True))
        self._dropped: dict[int, Any] = {}  # the system may still hold them, and add them again

    @cached_property
    def _stored(self) -> set[int]:
        return set(self._loaded)

    def watch(self, stale: set[int]) -> None:
        """From now on, add to a set each entity whose row changes."""
        if not self._watchers and not self.table.is_enum:
            self._report_assignments(self.values)
            self._part.follow(self._built)
        self._watchers.append(stale)

    def _report_assignments(self, values: dict[int, Any]) -> None:
        fields = list(map(WatchedFields, map(vars, values.values())))
        deque(map(setattr, fields, repeat("entity"), values), maxlen=0)
        deque(map(setattr, fields, repeat("watchers"), repeat(self._watchers)), maxlen=0)
        deque(map(object.__setattr__, values.values(), repeat("__dict__"), fields), maxlen=0)

    def getter(self, names: Sequence[str]) -> Callable[[Any], Any]:
        """Give the function from a component to a column's value, or to a tuple of several."""
        columns = list(map(self.table.column, names))
        if not any(column.path for column in columns):
            return attrgetter(*names)
        if len(columns) == 1:
            return lambda value: column_value(value, columns[0])
        return lambda value: tuple([column_value(value, column) for column in columns])

    def _tell(self, entity: int) -> None:
        for stale in self._watchers:
            stale.add(entity)

    def put(self, entity: int, row: Row) -> None:
        """Insert a component, or replace its fields, so that whoever holds it sees the new ones."""
        value, before = decoder(self.table, frozen=False)(row), self.values.get(entity)
        if not self.table.is_enum:
            held = self._dropped.pop(entity, before)
            if held is not None:
                vars(held).update(vars(value))
                value = held
            if self._watchers and type(vars(value)) is dict:
                self._report_assignments({entity: value})
        if value is not before:
            self.values[entity] = value
            self._put.add(entity)
        self._tell(entity)

    def clear(self, entity: int, name: str) -> None:
        clear(self.table, self.values[entity], name)
        self._tell(entity)

    def drop(self, entity: int) -> None:
        if entity in self._stored and entity not in self.lost:
            self.lost[entity] = encode(self.table, self.values[entity], True)
        self._dropped[entity] = self.values.pop(entity)
        self._put.discard(entity)
        self._tell(entity)

    def assigned(self) -> list[list[Any]]:
        """Give the stored rows that are still there and have changed, a list for each column."""
        self._part.end_batch()
        changed = self._part.finish()
        if self.lost.keys().isdisjoint(changed[0]):
            return changed
        kept = [row for row in zip(*changed, strict=True) if row[0] not in self.lost]
        return [list(column) for column in zip(*kept, strict=True)] or [[]]

    def added(self) -> Iterator[Row]:
        """Yield each row that a command has inserted: the id, then the columns."""
        for entity in sorted(self._put):
            yield entity, *encode(self.table, self.values[entity], True)


def clear(table: Table, value: Any, name: str) -> None:
    """Set a column to None as the database would, without running any of the class's code."""
    field = table.field_named(steps_of(table.column(name))[0])
    row = list(encode(table, value, True))
    row[table.names.index(name)] = None
    vars(value)[field.name] = field_loader(field, frozen=False)(row)
