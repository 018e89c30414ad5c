"""Answer queries in Python, from rows that are loaded once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from types import FunctionType
from typing import Any

from entitydb.compiler.frontend.claims import NOTHING_ON_OFFER, offers_nothing
from entitydb.compiler.frontend.rows import CLAIM_OFFER, CLAIM_ORDER, CLAIM_PLACE, ONE_CLAIM
from entitydb.errors import InvalidValue
from entitydb.runtime.context import Context
from entitydb.runtime.kdtree import KDTree
from entitydb.runtime.network import LoadedNetwork
from entitydb.schema import random
from entitydb.schema.components import declared, table_of_value
from entitydb.schema.fields.composites import column_value
from entitydb.schema.query import ANY_ROW, Request
from entitydb.schema.selection import Filter, Selection
from entitydb.schema.systems import System
from entitydb.schema.tables import ENTITIES, Table
from entitydb.schema.values import Row, decoder, encode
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


@dataclass
class _Offer:
    """What the first caller of `claim` asked for. Every other caller must ask for the same."""

    request: Request
    inputs: list[Any]  # all that its lambdas hold
    table: Table | None  # of `same`
    ids: set[int]
    waiting: dict[Row | None, list[int]]  # the unclaimed ids for each value of `same`, last first


class Snapshot:
    """The source of one query in Python: the world as it stood when its tables were loaded."""

    def __init__(
        self, reader: Reader, visit: Visit | None = None, system: System | None = None
    ) -> None:
        self._reader, self._visit, self._system = reader, visit, system
        self._tables: dict[Table, dict[int, Any]] = {}
        self._matches: dict[Selection, dict[int, Row]] = {}
        self._trees: dict[Any, KDTree] = {}
        self._network = LoadedNetwork(self._table)
        self._offer: _Offer | None = None
        self._claimant = 0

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

    def _ids(self, request: Request) -> Iterable[int]:
        rows, me = self._rows(request), self._visit.entity if self._visit else 0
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
            return [sortable(function(*rows[entity])) for function in request.order], entity

        if request.nearest:
            tree = self._tree(request, request.nearest)
            found = tree.nearest(request.nearest, accepted, None if ids is rows else ids)
            return sorted(found, key=key)[: request.limit]
        ids = filter(accepted, ids)
        return islice(sorted(ids, key=key) if request.order else ids, request.limit)

    def rows(self, request: Request) -> Iterator[Row]:
        return map(self._rows(request).__getitem__, self._ids(request))

    def count(self, request: Request) -> int:
        return sum(1 for _ in self._ids(request))

    def claim(self, request: Request, same: Any) -> Row | None:
        visit, system = self._visit, self._system
        if visit is None or system is None or not system.has_entity or system.event:
            raise InvalidValue(CLAIM_PLACE)
        if request.order or request.limit is not None:
            raise InvalidValue(CLAIM_ORDER)
        if self._claimant == visit.entity:
            raise InvalidValue(ONE_CLAIM)
        self._claimant = visit.entity
        table = None if same is ANY_ROW else table_of_value(same)
        if self._offer is None:
            self._offer = self._first_offer(request, table, visit, system)
        elif not self._asks_the_same(self._offer, request, table, visit):
            raise InvalidValue(CLAIM_OFFER)
        waiting = self._offer.waiting.get(encode(table, same, True) if table else None)
        if not waiting:
            return None
        row = next(self.rows(replace(request, entity=waiting.pop())), None)
        if row is None:  # a lambda reads something that the system has changed meanwhile
            raise InvalidValue(CLAIM_OFFER)
        return row

    def _on_offer(self, request: Request, visit: Visit) -> set[int]:
        return set(self._ids(request)).difference(visit.matched)

    def _first_offer(
        self, request: Request, table: Table | None, visit: Visit, system: System
    ) -> _Offer:
        selection = request.selection.narrowed("having", (Filter(table),) if table else ())
        if offers_nothing(system.selection, selection):
            raise InvalidValue(NOTHING_ON_OFFER)
        offer = _Offer(request, _inputs(request), table, self._on_offer(request, visit), {})
        for entity in sorted(offer.ids, key=lambda e: visit.turn("rows", e), reverse=True):
            if table is None:
                offer.waiting.setdefault(None, []).append(entity)
            elif entity in (values := self._table(table)):
                offer.waiting.setdefault(encode(table, values[entity]), []).append(entity)
        return offer

    def _asks_the_same(
        self, offer: _Offer, request: Request, table: Table | None, visit: Visit
    ) -> bool:
        if table != offer.table:
            return False
        # Listing the rows for each caller costs a scan, so do it only if the queries may differ.
        same_steps = replace(request, where=()) == replace(offer.request, where=())
        if same_steps and list(map(id, _inputs(request))) == list(map(id, offer.inputs)):
            return True
        return self._on_offer(request, visit) == offer.ids


def _inputs(request: Request) -> list[Any]:
    """List the objects that a request's filters are made of."""
    found: list[Any] = []
    for test in request.where:
        if isinstance(test, FunctionType):
            found += [test.__code__, *(test.__defaults__ or ())]
            found += (test.__kwdefaults__ or {}).values()
            found += [cell.cell_contents for cell in test.__closure__ or ()]
        else:
            found.append(test)
    return found


def sortable(value: Any) -> Any:
    """Put None before all else, as the compiled form does."""
    if isinstance(value, tuple):
        return [sortable(item) for item in value]
    return (0,) if value is None else (1, value)
