"""Spatial searches among entities that move between them, on a hash of square cells."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from itertools import chain, product
from typing import Any

from entitydb.runtime.turns.matches import Index, Matches
from entitydb.runtime.turns.rows import Rows
from entitydb.schema.space import Around, Point, Wrap
from entitydb.schema.values import encode

_EXACT = 2**53  # below this, an int and its float are the same key
_SMALLEST_CELL = 2.0**-60  # so that no coordinate overflows when it is divided by one


class _Space:
    """Where components are. It is apart from `Grid` so that no cycle keeps a run's rows alive."""

    def __init__(self, rows: Rows, wrap: Wrap | None) -> None:
        self.table, self.wrap = rows.table, wrap
        self.coordinates = rows.getter(rows.table.space)
        self.sizes = wrap or (None,) * len(rows.table.space)

    def point(self, value: Any) -> Point:
        try:
            return tuple(map(float, self.coordinates(value)))
        except (AttributeError, TypeError, ValueError):
            encode(self.table, value, True)  # says which field is wrong
            raise

    def inside(self, point: Point) -> Point:
        if not self.wrap:
            return point
        return tuple([x % size if size else x for x, size in zip(point, self.sizes, strict=True)])

    def cell(self, side: float, value: Any) -> Point:
        """Cells are centred on multiples of the side, which keeps whole numbers off their edges."""
        point = self.inside(self.point(value))
        return tuple([round(x / side) for x in point]) if side else point


class Grid:
    """Finds the matches of one selection by their distance, in a space that may wrap."""

    def __init__(self, matches: Matches, rows: Rows, wrap: Wrap | None) -> None:
        self._matches, self._values, self.space = matches, rows.values, _Space(rows, wrap)
        self._spacings: dict[int, float] = {}  # by the rough number of matches

    def _point(self, entity: int) -> Point:
        return self.space.point(self._values[entity])

    def _index(self, side: float) -> Index:
        """Give the index whose cells have this side. With 0, each point is a cell."""
        space = self.space
        key = partial(space.cell, side) if side or space.wrap else space.coordinates
        return self._matches.index(space.table, (side, space.wrap), key)

    @cached_property
    def by_point(self) -> Index:
        return self._index(0)

    def _spans(self, at: Point, radius: float, side: float) -> list[list[range]]:
        """Give the cells, along each axis, that together hold all that is within a radius."""
        spans = []
        for x, size in zip(self.space.inside(at), self.space.sizes, strict=True):
            half = radius + (abs(x) + radius + (size or 0) + 1) * 1e-12  # wider than any rounding
            ends = [(x - half, x + half)]
            if size and (x < half or x + half >= size):
                ends = [(max(x - half + s, 0), min(x + half + s, size)) for s in (0, size, -size)]
            spans.append([range(round(a / side), round(b / side) + 1) for a, b in ends])
        return spans

    def _candidates(self, at: Point, radius: float, side: float) -> Iterable[int] | None:
        """Give the ids in the cells around a point, or None if it is quicker to test everyone."""
        if radius > side * len(self._matches.ids):
            return None
        spans = self._spans(at, radius, side)
        cells = math.prod(sum(max(r.stop - r.start, 0) for r in ranges) for ranges in spans)
        if cells > len(self._matches.ids):
            return None
        groups = self._index(side).groups()
        found = map(groups.get, product(*({*chain(*ranges)} for ranges in spans)))
        return chain.from_iterable(filter(None, found))

    def within(self, at: Point, radius: float, metric: str) -> list[int]:
        """List the ids in order. The centre may hold ints, as a component does."""
        space, at = self.space, tuple(map(float, at))
        if radius == 0 and max(map(abs, at)) < _EXACT:
            return [*self.by_point.groups().get(space.inside(at), ())]
        near = self._candidates(at, radius, _side(radius)) if radius >= 0 else ()
        ids = self._matches.ids if near is None else near
        distance = Around(space.table, at, radius, metric, space.wrap).distance
        return sorted([entity for entity in ids if distance(self._point(entity)) <= radius])

    def nearest(
        self, around: Around, accepted: Callable[[int], bool], among: Iterable[int] | None
    ) -> list[int]:
        """Give the accepted ids that tie for the least distance. The search widens by doubling."""
        radius = side = self._spacing()
        searched = -1.0
        while True:
            near = self._candidates(around.at, radius, side) if among is None else None
            if near is None:
                near, radius = self._matches.ids if among is None else among, math.inf
            found, least = [], radius
            for distance, entity in sorted((around.distance(self._point(e)), e) for e in near):
                if distance > least:
                    break
                if distance > searched and accepted(entity):
                    found.append(entity)
                    least = distance
            if found or radius == math.inf:
                return found
            searched, radius = radius, 2 * radius

    def _spacing(self) -> float:
        """Estimate the distance between neighbours from the middle half, which has no outliers."""
        ids = self._matches.ids
        count = len(ids)
        if (size := count.bit_length()) not in self._spacings:
            axes = map(sorted, zip(*(self.space.inside(self._point(e)) for e in ids), strict=True))
            widths = [width for xs in axes if (width := 2 * (xs[3 * count // 4] - xs[count // 4]))]
            spacing = (math.prod(widths) / count) ** (1 / len(widths)) if widths else 1.0
            self._spacings[size] = _side(spacing)
        return self._spacings[size]


def _side(length: float) -> float:
    """Round down to a power of two, so that radii which differ by entity share few indexes."""
    return max(math.ldexp(0.5, math.frexp(length)[1]), _SMALLEST_CELL)
