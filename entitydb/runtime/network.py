"""Follow links in Python."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from entitydb.schema.links import Linked, Route
from entitydb.schema.query import Request
from entitydb.schema.tables import ID, Table
from entitydb.schema.values import Row


class Network(ABC):
    """The links that a query sees."""

    @abstractmethod
    def neighbours(self, route: Route, start: int | None) -> Iterable[int]:
        """Give the entities that one link leads to."""

    @abstractmethod
    def between(self, route: Route, start: int | None, end: int) -> Any:
        """Give the component of the link that leads from one entity to another, or None."""

    def reached(self, linked: Linked) -> set[int]:
        if not linked.chains:
            return set(self.neighbours(linked.route, linked.start))
        seen: set[Any] = {linked.start}
        level, depth = set(seen), 0
        while level and depth != linked.depth:
            level = {end for near in level for end in self.neighbours(linked.route, near)} - seen
            seen |= level
            depth += 1
        return seen - {linked.start}

    def narrowed(self, rows: Mapping[int, Row], request: Request) -> Mapping[int, Row]:
        """Give those of a selection's rows that a request's calls of `linked` keep."""
        return _LinkedRows(self, rows, request) if request.linked else rows


def end_of(link: int, value: Any, column: str) -> int:
    """Read one end of a link. `ChildOf` has its holder for one."""
    return link if column == ID else getattr(value, column)


class LoadedNetwork(Network):
    """Links that do not change. `load` gives a table's components by entity."""

    def __init__(self, load: Callable[[Table], Mapping[int, Any]]) -> None:
        self._load = load
        self._routes: dict[Route, dict[int | None, dict[int, Any]]] = {}

    def neighbours(self, route: Route, start: int | None) -> dict[int, Any]:
        if (found := self._routes.get(route)) is None:
            found = self._routes[route] = {}
            for near, far in route.directions:
                for link, value in self._load(route.table).items():
                    ends = found.setdefault(end_of(link, value, near), {})
                    ends[end_of(link, value, far)] = value
        return found.get(start, {})

    def between(self, route: Route, start: int | None, end: int) -> Any:
        return self.neighbours(route, start).get(end)


class _LinkedRows(Mapping[int, Row]):
    """A view, so that one row is found without listing a hub's links, and shows any change."""

    def __init__(self, network: Network, rows: Mapping[int, Row], request: Request) -> None:
        self._network, self._rows, self._linked = network, rows, request.linked
        self._of_links = [
            (place, linked)
            for place, item in enumerate(request.selection.items)
            for linked in request.linked
            if item.of_link and item.table == linked.route.table
        ]

    @cached_property
    def _chained(self) -> list[set[int]]:
        return [self._network.reached(linked) for linked in self._linked if linked.chains]

    def _link(self, linked: Linked, entity: int) -> Any:
        return self._network.between(linked.route, linked.start, entity)

    def __contains__(self, entity: Any) -> bool:
        return (
            entity in self._rows
            and all(entity in reached for reached in self._chained)
            and all(each.chains or self._link(each, entity) is not None for each in self._linked)
        )

    def __getitem__(self, entity: int) -> Row:
        row = list(self._rows[entity])
        for place, linked in self._of_links:
            row[place] = self._link(linked, entity)
        return tuple(row)

    def __iter__(self) -> Iterator[int]:
        first = self._linked[0]
        ids = self._chained[0] if first.chains else self._network.reached(first)
        return filter(self.__contains__, sorted(ids))

    def __len__(self) -> int:
        return sum(1 for _ in self)
