"""Spatial searches among entities that move between them, on a hash of square cells."""

import math
from collections.abc import Callable, Iterable
from itertools import chain, product
from typing import Any

from entitydb.runtime.turns.matches import Index, Matches
from entitydb.runtime.turns.rows import Rows
from entitydb.schema.space import Around, Point, Wrap
from entitydb.schema.values import encode

_SMALLEST_CELL = 2.0**-60  # so that no coordinate overflows when it is divided by one


class Grid:
    """Finds the matches of one selection by their distance, in a space that may wrap."""

    def __init__(self, matches: Matches, rows: Rows, wrap: Wrap | None) -> None:
        self._matches, self._table, self._values = matches, rows.table, rows.values
        self._coordinates = rows.getter(rows.table.space)
        self._sizes = tuple(wrap or [None] * len(rows.table.space))
        self._wrap = wrap
        self._indexes: dict[float, Index] = {}  # by the side of a cell
        self._spacings: dict[int, float] = {}  # by the rough number of matches

    def point(self, value: Any) -> Point:
        try:
            at = self._coordinates(value)
            return (float(at[0]), float(at[1])) if len(at) == 2 else tuple(map(float, at))
        except (AttributeError, TypeError, ValueError):
            encode(self._table, value, True)  # says which field is wrong
            raise

    def _point(self, entity: int) -> Point:
        return self.point(self._values[entity])

    def _inside(self, point: Point) -> Point:
        if not self._wrap:
            return point
        return tuple([x % size if size else x for x, size in zip(point, self._sizes, strict=True)])

    def _index(self, side: float) -> Index:
        """Give the index whose cells have this side. With 0, each point is a cell."""
        if side not in self._indexes:

            def cell(value: Any) -> tuple[float, ...]:
                point = self._inside(self.point(value))
                return tuple([math.floor(x / side) for x in point]) if side else point

            key = cell if side or self._wrap else self.point
            self._indexes[side] = self._matches.index(self._table, (side, self._sizes), key)
        return self._indexes[side]

    def _spans(self, at: Point, radius: float, side: float) -> list[list[range]]:
        """Give the cells, along each axis, that together hold all that is within a radius."""
        spans = []
        for x, size in zip(self._inside(at), self._sizes, strict=True):
            half = radius + (abs(x) + radius + (size or 0) + 1) * 1e-12  # wider than any rounding
            ends = [(x - half, x + half)]
            if size and (x < half or x + half >= size):
                ends = [(max(x - half + s, 0), min(x + half + s, size)) for s in (0, size, -size)]
            spans.append([range(math.floor(a / side), math.floor(b / side) + 1) for a, b in ends])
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
        if radius == 0:
            return list(self._index(0).groups().get(self._inside(at), ()))
        near = self._candidates(at, radius, _side(radius)) if radius > 0 else ()
        ids = self._matches.ids if near is None else near
        distance = Around(self._table, at, radius, metric, self._wrap).distance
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
            axes = map(sorted, zip(*(self._inside(self._point(e)) for e in ids), strict=True))
            widths = [width for xs in axes if (width := 2 * (xs[3 * count // 4] - xs[count // 4]))]
            spacing = (math.prod(widths) / count) ** (1 / len(widths)) if widths else 1.0
            self._spacings[size] = _side(spacing)
        return self._spacings[size]


def _side(length: float) -> float:
    """Round down to a power of two, so that radii which differ by entity share few indexes."""
    return max(math.ldexp(0.5, math.frexp(length)[1]), _SMALLEST_CELL)
