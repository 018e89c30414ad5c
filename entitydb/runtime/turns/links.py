"""The links of the present: follow them, make them and break them."""

from collections.abc import Iterable, Sequence
from typing import Any

from entitydb.runtime.network import Network, end_of
from entitydb.runtime.turns.present import Present
from entitydb.schema.links import Route
from entitydb.schema.tables import ENDS, ID, Table
from entitydb.schema.values import Row


class PresentNetwork(Network):
    """Reads the present's own indexes, which follow every write."""

    def __init__(self, present: Present) -> None:
        self._present = present

    def _links(self, table: Table, near: str, start: int | None) -> Sequence[int]:
        if near == ID:
            return [start] if start and start in self._present.rows(table).values else []
        return self._present.holders(table, near).groups().get(start, ())

    def neighbours(self, route: Route, start: int | None) -> Iterable[int]:
        values = self._present.rows(route.table).values
        return [
            end_of(link, values[link], far)
            for near, far in route.directions
            for link in self._links(route.table, near, start)
        ]

    def between(self, route: Route, start: int | None, end: int) -> Any:
        table, values = route.table, self._present.rows(route.table).values
        if table.link:
            ends = (start, end) if route.near == ENDS[0] else (end, start)
            return values.get(self.find(table, *ends) or 0)
        child, parent = (start, end) if route.near == ID else (end, start)
        value = values.get(child or 0)
        return value if value is not None and value.parent == parent else None

    def find(self, table: Table, source: int | None, target: int | None) -> int | None:
        """Give the id of a pair's link."""
        pairs = self._present.holders(table, *ENDS).groups()
        found = pairs.get((source, target))
        if not found and table.link == "symmetric":
            found = pairs.get((target, source))
        return found[0] if found else None

    def link(self, table: Table, row: Row) -> None:
        if entity := self.find(table, *row[:2]):
            held = self._present.rows(table).values[entity]
            self._present.add(entity, {table: (held.source, held.target, *row[2:])})
        else:
            self._present.check_references(table, row)  # an end cannot be the new link itself
            self._present.spawn({table: row})
