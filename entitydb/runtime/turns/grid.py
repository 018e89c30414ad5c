"""Spatial searches among entities that move between them, on a hash of square cells."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, product
from typing import Any

from entitydb.runtime.turns.matches import Index, Matches
from entitydb.runtime.turns.rows import Rows
from entitydb.schema.space import Around, Point

_SMALLEST_CELL = 2.0**-60  # so that no coordinate overflows when it is divided by one


class Grid:
    """Finds the matches of one selection by their distance, in a space that may wrap."""

    def __init__(self, matches: Matches, rows: Rows, wrap: Sequence[float | None] | None) -> None:
        self._matches, self._table, self._values = matches, rows.table, rows.values
        self._coordinates = rows.getter(rows.table.space)
        self._sizes = tuple(wrap or [None] * len(rows.table.space))
        self._wraps = any(self._sizes)
        self._indexes: dict[float, Index] = {}  # by the side of a cell
        self._spacings: dict[int, float] = {}  # by the rough number of matches

    def _point(self, entity: int) -> Point:
        return tuple(map(float, self._coordinates(self._values[entity])))

    def _inside(self, at: Iterable[float]) -> Point:
        point = tuple(map(float, at))
        if not self._wraps:
            return point
        return tuple([x % size if size else x for x, size in zip(point, self._sizes, strict=True)])

    def _index(self, side: float) -> Index:
        """Give the index whose cells have this side. With 0, each point is a cell."""
        if side not in self._indexes:
            coordinates, inside, floor = self._coordinates, self._inside, math.floor

            def cell(value: Any) -> tuple[float, ...]:
                point = inside(coordinates(value))
                return tuple([floor(x / side) for x in point]) if side else point

            self._indexes[side] = self._matches.index(self._table, (side, self._sizes), cell)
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

    def within(self, around: Around) -> list[int]:
        radius = around.radius or 0.0
        if radius <= 0:
            here = self._index(0).groups().get(self._inside(around.at), ())
            return list(here) if radius == 0 else []
        near = self._candidates(around.at, radius, _side(radius))
        ids = self._matches.ids if near is None else near
        return sorted([entity for entity in ids if around.distance(self._point(entity)) <= radius])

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
