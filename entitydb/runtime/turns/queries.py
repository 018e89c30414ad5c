"""Answer a system's queries from the present."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from typing import Any

from entitydb.compiler.frontend.claims import NOTHING_ON_OFFER, offers_nothing
from entitydb.compiler.frontend.rows import CLAIM_LIMIT, CLAIM_PLACE, ONE_CLAIM
from entitydb.errors import InvalidValue
from entitydb.runtime.picks.lots import Lottery
from entitydb.runtime.snapshot import Visit, sortable
from entitydb.runtime.turns.grid import Grid
from entitydb.runtime.turns.links import PresentNetwork
from entitydb.runtime.turns.matches import Matches
from entitydb.runtime.turns.present import Present
from entitydb.schema.components import table_of_value
from entitydb.schema.keys import Sought
from entitydb.schema.query import ANY_ROW, Request, Weight
from entitydb.schema.selection import Filter
from entitydb.schema.space import Around
from entitydb.schema.systems import System
from entitydb.schema.tables import Table
from entitydb.schema.values import Row, encode
from entitydb.storage.unique import clash


class PresentSource:
    """The source of a query whose rows are the writable components themselves.

    A loop goes over the entities that matched when it began, less any that have since ceased to.
    """

    def __init__(self, present: Present, visit: Visit, system: System) -> None:
        self._present, self.visit, self._system = present, visit, system
        self._claimant = 0
        self._grids: dict[Any, Grid] = {}
        self._network = PresentNetwork(present)

    def resolve(self, component: Any) -> Table:
        return self._present.context.reader.resolve(component)

    def matches(self, request: Request) -> Matches:
        return self._present.matches(request.selection)

    def grid(self, matches: Matches, around: Around) -> Grid:
        key = matches, around.table, around.wrap
        if key not in self._grids:
            self._grids[key] = Grid(matches, self._present.rows(around.table), around.wrap)
        return self._grids[key]

    def _candidates(
        self, request: Request, matches: Matches, ids: list[int] | None
    ) -> list[int] | None:
        """Narrow some ids, in order, by the request's key or search. None is all."""
        ids = ids if request.entity is None else [request.entity]
        if around := request.within:
            near = self.grid(matches, around).within(around.at, around.radius or 0, around.metric)
            ids = near if ids is None else sorted(set(ids).intersection(near))
        return ids

    def _ids(
        self, request: Request, matches: Matches, among: list[int] | None = None
    ) -> Iterable[int]:
        rows = self._network.narrowed(matches.rows, request)
        me = self.visit.entity if request.entity is None else 0
        among = self._candidates(request, matches, among)
        if among is None and request.linked:
            among = list(iter(rows))

        def accepted(entity: int) -> bool:
            if entity == me or entity not in rows:
                return False
            return all(test(*rows[entity]) for test in request.where)

        def key(entity: int) -> Any:
            return [sortable(function(*rows[entity])) for function in request.order], entity

        if request.nearest:
            found = self.grid(matches, request.nearest).nearest(request.nearest, accepted, among)
            return sorted(found, key=key)[: request.limit]
        ids: Iterable[int] = filter(accepted, matches if among is None else among)
        if request.order:
            ids = filter(rows.__contains__, sorted(ids, key=key))
        return islice(ids, request.limit)

    def rows(self, request: Request) -> Iterator[Row]:
        matches = self.matches(request)
        rows = self._network.narrowed(matches.rows, request)
        return map(rows.__getitem__, self._ids(request, matches))

    def count(self, request: Request) -> int:
        return sum(1 for _ in self._ids(request, self.matches(request)))

    def find(self, request: Request, sought: Sought) -> Row | None:
        """Entities may share a key between two turns, but then it has no one row to give."""
        table, key, values = sought
        groups = self._present.holders(table, *key.names).groups()
        orders = {held if held[1:] else held[0] for held in sought.as_held()}
        ids = sorted(entity for held in orders for entity in groups.get(held, ()))
        if ids[1:]:
            raise clash(table, key, values, (ids[0], ids[1]))
        return next(self.rows(replace(request, entity=ids[0])), None) if ids else None

    def choose(self, request: Request, weight: Weight | None, draw: int) -> Row | None:
        return Lottery(self.rows(request), weight).pick(draw)

    def claim(self, request: Request, same: Any) -> Row | None:
        """Take the first row of the present that no earlier turn took, as at once."""
        visit, system = self.visit, self._system
        if not system.has_entity or system.event:
            raise InvalidValue(CLAIM_PLACE)
        if request.limit is not None or self._claimant == visit.entity:
            raise InvalidValue(ONE_CLAIM if request.limit is None else CLAIM_LIMIT)
        table = None if same is ANY_ROW else table_of_value(same)
        selection = request.selection.narrowed("having", (Filter(table),) if table else ())
        if offers_nothing(system.selection, selection):
            raise InvalidValue(NOTHING_ON_OFFER)
        self._claimant, matches, alike = visit.entity, self._present.matches(selection), None
        if table:
            stored = partial(encode, table, in_system=True)
            alike = list(matches.index(table, "same", stored).groups().get(stored(same), ()))
        rows = self._network.narrowed(matches.rows, request)

        def key(entity: int) -> Any:
            keys = [sortable(function(*rows[entity])) for function in request.order]
            return keys, visit.turn("rows", entity)

        offered = self._ids(replace(request, order=()), matches, alike)
        best = min((e for e in offered if e not in self._unavailable), key=key, default=None)
        if best is None:
            return None
        self._unavailable.add(best)
        return rows[best]

    @cached_property
    def _unavailable(self) -> set[int]:
        """The entities that cannot be claimed: the callers, and those already taken."""
        return set(self.visit.matched)
