"""A query that remembers its steps, as every entity takes the same ones.

Checking a search and writing it down as a `Request` costs several times as much as making it.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from entitydb.runtime.turns.matches import Matches
from entitydb.runtime.turns.queries import PresentSource
from entitydb.schema.query import Metric, Query, Request, Weight
from entitydb.schema.random import PRIME
from entitydb.schema.space import Around, Point, Wrap
from entitydb.schema.values import Row

_NUMBERS = (int, float)


class _Search:
    """A checked `within` around a component, which serves for any other centre and radius."""

    def __init__(self, source: PresentSource, request: Request, around: Around) -> None:
        matches = source.matches(request)
        self.request, self.around, self.visit = request, around, source.visit
        self.rows, self.grid = matches.rows, source.grid(matches, around)
        self.coordinates = self.grid.space.coordinates

    def others(self, at: Point, radius: float) -> list[int]:
        if radius or self.around.wrap:
            ids = self.grid.within(at, radius, self.around.metric)
        else:
            ids = [*self.grid.by_point.groups().get(at, ())]
        if self.visit.entity in ids:
            ids.remove(self.visit.entity)
        return ids


class PresentQuery(Query[*tuple[Any, ...]]):
    """Gives what a plain `Query` on the same source would."""

    _source: PresentSource
    _search: tuple[_Search, Point, float] | None = None  # in place of a request

    @cached_property
    def _request(self) -> Request:  # type: ignore[override]
        assert self._search
        search, at, radius = self._search
        around = replace(search.around, at=tuple(map(float, at)), radius=radius)
        return replace(search.request, within=around)

    @cached_property
    def _known(self) -> dict[Any, Any]:
        """What this query has given before, by the arguments."""
        return {}

    @cached_property
    def _everyone(self) -> Matches | None:
        """The query's rows and the caller's own, if only components narrow it."""
        request = self._request
        return self._source.matches(request) if request == Request(request.selection) else None

    def _narrowed(self, how: str, types: tuple[object, ...]) -> Self:
        try:
            query: Self = self._known[how, types]
        except (KeyError, TypeError):  # what is not hashable is no type, and is about to be refused
            query = super()._narrowed(how, types)
            self._known[how, types] = query
        return query

    def within(
        self, at: Any, radius: float, *, metric: Metric = "euclidean", wrap: Wrap | None = None
    ) -> Self:
        key = type(at), metric, wrap
        try:
            search = self._known.get(key)
        except TypeError:  # such as a list for `wrap`
            return super().within(at, radius, metric=metric, wrap=wrap)
        if search and type(radius) in _NUMBERS and radius >= 0:
            query = object.__new__(type(self))
            query._source = self._source
            query._search = search, search.coordinates(at), radius
            return query
        query = super().within(at, radius, metric=metric, wrap=wrap)
        request = query._request
        assert request.within
        is_plain = request == Request(request.selection, within=request.within)
        if is_plain and type(at) is request.within.table.cls:
            self._known[key] = _Search(self._source, request, request.within)
        return query

    def __iter__(self) -> Iterator[Row]:
        if self._search is None:
            return super().__iter__()
        search, at, radius = self._search
        return filter(None, map(search.rows.get, search.others(at, radius)))

    def count(self) -> int:
        if self._search:
            search, at, radius = self._search
            return len(search.others(at, radius))
        if matches := self._everyone:
            return len(matches.ids) - (self._source.visit.entity in matches.rows)
        return super().count()

    def get(self, entity: int | None) -> Row | None:
        if type(entity) is int and (matches := self._everyone):
            return matches.rows.get(entity)
        return super().get(entity)

    def _choose(self, draw: int, weight: Weight | None) -> Row | None:
        if weight is None and self._search:
            search, at, radius = self._search
            ids = search.others(at, radius)
            return search.rows[ids[draw * len(ids) // PRIME]] if ids else None
        if weight is None and (matches := self._everyone):
            if not (others := self.count()):
                return None
            ids, place, me = matches.ids, draw * others // PRIME, self._source.visit.entity
            return matches.rows[ids[place + (me in matches.rows and ids[place] >= me)]]
        return super()._choose(draw, weight)
