"""The entities that a selection matches, and indexes on them, as they are after every change."""

from bisect import bisect_left, insort
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import repeat
from typing import Any

from entitydb.runtime.turns.rows import Rows, in_bulk
from entitydb.schema.selection import Filter, Selection
from entitydb.schema.tables import ENTITIES, Table
from entitydb.schema.values import Row

Key = Callable[[Any], Hashable]  # of a component


class Matches:
    """The rows of a selection, by entity. `review` hears of each add and removal."""

    def __init__(self, selection: Selection, tables: Mapping[Table, Rows]) -> None:
        self._selection, self._tables = selection, tables
        self._required = selection.required or [Filter(ENTITIES)]
        self._items = [
            tables[item.table].values if item.table else None for item in selection.items
        ]
        self._indexes: dict[Hashable, Index] = {}
        self._lent = False  # whether a loop may be reading `ids`
        self.ids = self._matching()
        columns = [
            self.ids if values is None else map(values.get, self.ids) for values in self._items
        ]
        rows = zip(*columns, strict=True) if columns else repeat(())
        self.rows: dict[int, Row] = dict(zip(self.ids, rows, strict=False))

    def _matching(self) -> list[int]:
        first, *others = (self._tables[wanted.table].values for wanted in self._required)
        found: Iterable[int] = first
        for values in others:
            found = filter(values.__contains__, found)
        ids = sorted(found)
        selection = self._selection
        if selection.without or selection.any_of or any(f.state for f in selection.having):
            return list(filter(self._passes, ids))
        return ids

    def _has(self, entity: int, wanted: Filter) -> bool:
        value = self._tables[wanted.table].values.get(entity)
        return value is not None and (wanted.state is None or value.name == wanted.state)

    def _passes(self, entity: int) -> bool:
        selection, entities = self._selection, repeat(entity)
        return (
            all(map(self._has, entities, self._required))
            and not any(map(self._has, entities, selection.without))
            and all(any(map(self._has, entities, group)) for group in selection.any_of)
        )

    def __iter__(self) -> Iterator[int]:
        """Yield the ids that match now, in order, whatever changes meanwhile."""
        self._lent = True
        return iter(self.ids)

    def review(self, entity: int) -> None:
        matches = self._passes(entity)
        if matches != (entity in self.rows):
            if self._lent:
                self.ids, self._lent = self.ids.copy(), False
            if matches:
                insort(self.ids, entity)
            else:
                del self.ids[bisect_left(self.ids, entity)], self.rows[entity]
            for index in self._indexes.values():
                index.stale.add(entity)
        if matches:
            self.rows[entity] = tuple(entity if v is None else v.get(entity) for v in self._items)

    def index(self, table: Table, name: Hashable, key: Key) -> "Index":
        """Give the index on a component that all matches have. `name` stands for `key`."""
        if (table, name) not in self._indexes:
            self._indexes[table, name] = Index(self.rows, self._tables[table], key)
        return self._indexes[table, name]


class Index:
    """Groups entities by a key of one component. It catches up with changes when it is read."""

    def __init__(self, members: Mapping[int, object], rows: Rows, key: Key) -> None:
        self._members, self._values, self._key = members, rows.values, key
        self._groups: defaultdict[Any, list[int]] = defaultdict(list)
        self.stale: set[int] = set()
        with in_bulk():
            ids = sorted(members)
            keys = map(key, map(rows.values.__getitem__, ids))
            homes = list(map(self._groups.__getitem__, keys))
            deque(map(list.append, homes, ids), maxlen=0)
            rows.watch(self.stale)
        self._homes = dict(zip(ids, homes, strict=True))  # the group that each entity is in

    def groups(self) -> Mapping[Any, list[int]]:
        """Give the ids under each key, in order. They are good until the next call."""
        groups, homes, stale = self._groups, self._homes, self.stale
        for entity in stale:
            new = groups[self._key(self._values[entity])] if entity in self._members else []
            old = homes.get(entity)
            if new is not old:
                if old:
                    del old[bisect_left(old, entity)]
                insort(new, entity)
                homes[entity] = new
        stale.clear()
        return groups
