"""Answer queries in Python, from rows that are loaded once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from entitydb.compiler.frontend.rows import CLAIM_PLACE
from entitydb.errors import InvalidValue
from entitydb.runtime.context import Context
from entitydb.runtime.kdtree import KDTree
from entitydb.runtime.network import LoadedNetwork
from entitydb.runtime.picks.claims import Claims
from entitydb.runtime.picks.lots import Lotteries
from entitydb.schema import random
from entitydb.schema.components import declared
from entitydb.schema.fields.composites import column_value
from entitydb.schema.keys import Sought
from entitydb.schema.query import Request, Weight
from entitydb.schema.selection import Filter, Selection
from entitydb.schema.systems import System
from entitydb.schema.tables import ENTITIES, Key, Table
from entitydb.schema.values import Row, decoder
from entitydb.storage.reader import Reader


class Visit:
    """Which entity a system is running on."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.entity = 0
        self.matched: Sequence[int] = ()

    def turn(self, purpose: str, entity: int) -> tuple[int, int]:
        """Give an entity's place in this tick's shuffle."""
        return random.polynomial(self.context.keys(purpose), entity), entity


class Snapshot:
    """The source of one query in Python: the world as it stood when its tables were loaded."""

    def __init__(
        self, reader: Reader, visit: Visit | None = None, system: System | None = None
    ) -> None:
        self._reader, self._visit, self._system = reader, visit, system
        self._tables: dict[Table, dict[int, Any]] = {}
        self._matches: dict[Selection, dict[int, Row]] = {}
        self._trees: dict[Any, KDTree] = {}
        self._holders: dict[tuple[Table, Key], dict[Row, int]] = {}
        self._network = LoadedNetwork(self._table)
        self._claims: Claims | None = None
        self._lotteries: Lotteries | None = None

    def resolve(self, component: Any) -> Table:
        return self._reader.resolve(component)

    def preload(self, selection: Selection) -> None:
        """Load what a query reads, and the types that the system might narrow it by."""
        assert self._system and self._system.function
        function = self._system.function
        named = [function.__globals__.get(name) for name in function.__code__.co_names]
        named += [cell.cell_contents for cell in function.__closure__ or ()]
        tables = [
            table for value in named if (table := declared(value)) and table.role == "component"
        ]
        for table in (ENTITIES, *selection.tables, *tables):
            self._table(table)

    def _table(self, table: Table) -> dict[int, Any]:
        if table not in self._tables:
            decode, rows = decoder(table), self._reader.by_entity(table, table.names)
            self._tables[table] = {row[0]: decode(row[1:]) for row in rows}
        return self._tables[table]

    def _members(self, wanted: Filter) -> Iterable[int]:
        rows = self._table(wanted.table)
        if wanted.state is None:
            return rows
        return [entity for entity, value in rows.items() if value.name == wanted.state]

    def _matching(self, selection: Selection) -> dict[int, Row]:
        if selection not in self._matches:
            needed = [Filter(i.table) for i in selection.items if i.table and not i.optional]
            first, *others = [*selection.having, *needed] or [Filter(ENTITIES)]
            ids = set(self._members(first)).intersection(*map(self._members, others))
            ids = ids.difference(*map(self._members, selection.without))
            for group in selection.any_of:
                ids &= set().union(*map(self._members, group))
            sources = [self._table(item.table) if item.table else None for item in selection.items]
            self._matches[selection] = {
                entity: tuple(entity if s is None else s.get(entity) for s in sources)
                for entity in sorted(ids)
            }
        return self._matches[selection]

    def _tree(self, request: Request, around: Any) -> KDTree:
        key = (request.selection, around.table, around.wrap)
        if key not in self._trees:
            values, axes = (
                self._table(around.table),
                [*map(around.table.column, around.table.space)],
            )
            points = {
                entity: tuple(float(column_value(values[entity], axis)) for axis in axes)
                for entity in self._matching(request.selection)
            }
            self._trees[key] = KDTree(points, around.wrap)
        return self._trees[key]

    def _rows(self, request: Request) -> Mapping[int, Row]:
        return self._network.narrowed(self._matching(request.selection), request)

    def _ids(self, request: Request, with_caller: bool = False) -> Iterable[int]:
        rows, me = self._rows(request), self._visit.entity if self._visit and not with_caller else 0
        ids: Iterable[int] = rows
        if request.entity is not None:
            ids, me = [request.entity] if request.entity in rows else [], 0
        elif request.linked:
            ids = list(iter(rows))
        if request.within:
            near = self._tree(request, request.within).within(request.within)
            ids = near if ids is rows else [entity for entity in ids if entity in near]

        def accepted(entity: int) -> bool:
            return entity != me and all(test(*rows[entity]) for test in request.where)

        def key(entity: int) -> Any:
            return self.sort_key(request, rows[entity]), entity

        if request.nearest:
            tree = self._tree(request, request.nearest)
            found = tree.nearest(request.nearest, accepted, None if ids is rows else ids)
            return sorted(found, key=key)[: request.limit]
        ids = filter(accepted, ids)
        return islice(sorted(ids, key=key) if request.order else ids, request.limit)

    def sort_key(self, request: Request, row: Row) -> list[Any]:
        return [sortable(function(*row)) for function in request.order]

    def rows(self, request: Request) -> Iterator[Row]:
        return map(self._rows(request).__getitem__, self._ids(request))

    def count(self, request: Request) -> int:
        return sum(1 for _ in self._ids(request))

    def find(self, request: Request, sought: Sought) -> Row | None:
        table, key, _ = sought
        if (holders := self._holders.get((table, key))) is None:
            columns = list(map(table.column, key.names))
            holders = self._holders[table, key] = {
                tuple(column_value(value, column) for column in columns): entity
                for entity, value in self._table(table).items()
            }
        for entity in filter(None, map(holders.get, sought.as_held())):
            return next(self.rows(replace(request, entity=entity)), None)
        return None

    def everyone(self, request: Request) -> dict[int, Row]:
        """Give a request's rows by their ids, with the running entity's own."""
        rows = self._rows(request)
        return {entity: rows[entity] for entity in self._ids(request, with_caller=True)}

    def choose(self, request: Request, weight: Weight | None, draw: int) -> Row | None:
        self._lotteries = self._lotteries or Lotteries(self)
        return self._lotteries.pick(request, weight, draw, self._visit.entity if self._visit else 0)

    def claim(self, request: Request, same: Any) -> Row | None:
        visit, system = self._visit, self._system
        if visit is None or system is None or not system.has_entity or system.event:
            raise InvalidValue(CLAIM_PLACE)
        self._claims = self._claims or Claims(self, visit, system.selection)
        return self._claims.take(request, same)


def sortable(value: Any) -> Any:
    """Put None before all else, as the compiled form does."""
    if isinstance(value, tuple):
        return [sortable(item) for item in value]
    return (0,) if value is None else (1, value)
