"""A spatial index in memory. In a k-d tree, outliers and clusters cost no more than the rest."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from operator import le

from entitydb.schema.space import Around, Point, Wrap

_LEAF = 12


@dataclass(slots=True)
class _Box:
    """A node of the tree, with the bounds of its points."""

    low: Point
    high: Point
    ids: list[int]
    halves: "tuple[_Box, _Box] | None" = None


class KDTree:
    """Finds entities by their distance from a point, in a space that may wrap."""

    def __init__(self, points: dict[int, Point], wrap: Wrap | None) -> None:
        if wrap:
            points = {
                e: tuple(x % size if size else x for x, size in zip(p, wrap, strict=True))
                for e, p in points.items()
            }
        self._points, self._wrap = points, wrap
        self._root = self._box(list(points)) if points else None

    def _box(self, ids: list[int]) -> _Box:
        axes = list(zip(*map(self._points.__getitem__, ids), strict=True))
        return _Box(tuple(map(min, axes)), tuple(map(max, axes)), ids)

    def _split(self, box: _Box) -> "tuple[_Box, _Box] | None":
        """Halve a box when a search first enters it, so that a single search costs O(n)."""
        if box.halves is None and len(box.ids) > _LEAF:
            axis = max(range(len(box.low)), key=lambda i: box.high[i] - box.low[i])
            ids = sorted(box.ids, key=lambda entity: self._points[entity][axis])
            box.halves, box.ids = (
                (self._box(ids[: len(ids) // 2]), self._box(ids[len(ids) // 2 :])),
                [],
            )
        return box.halves

    def _gap(self, around: Around, box: _Box) -> float:
        """Give the distance to the nearest place in a box."""
        nearest = []
        for axis, x in enumerate(around.at):
            low, high = box.low[axis], box.high[axis]
            if self._wrap and (size := self._wrap[axis] or 0.0):
                x %= size
                if not low <= x <= high:
                    x = min(low, high, key=lambda edge: min(abs(edge - x), size - abs(edge - x)))  # noqa: B023
            nearest.append(min(max(x, low), high))
        return around.distance(nearest)

    def outward(self, around: Around) -> Iterator[tuple[float, int]]:
        """Yield each id with its distance, nearest first."""
        heap: list[tuple[float, int, _Box | None]] = [(0.0, 0, self._root)] if self._root else []
        boxes = 0  # negative numbers put a box before the points at its distance
        while heap:
            distance, entity, box = heapq.heappop(heap)
            if box is None:
                yield distance, entity
            elif halves := self._split(box):
                for half in halves:
                    boxes -= 1
                    heapq.heappush(heap, (self._gap(around, half), boxes, half))
            else:
                for member in box.ids:
                    heapq.heappush(heap, (around.distance(self._points[member]), member, None))

    def _windows(self, around: Around, radius: float) -> Iterator[tuple[Point, Point]]:
        """Yield the corners of boxes that together hold all that is within a radius."""
        spans = []
        for axis, x in enumerate(around.at):
            size = (self._wrap and self._wrap[axis]) or 0.0
            x = x % size if size else x
            half = radius + (abs(x) + radius + size + 1) * 1e-12  # wider than any rounding
            shifts = [0.0] + [size] * (size > 0 > x - half) + [-size] * (0 < size < x + half)
            spans.append([(x - half + shift, x + half + shift) for shift in shifts])
        for window in product(*spans):
            low, high = zip(*window, strict=True)
            yield low, high

    def within(self, around: Around) -> list[int]:
        radius, points, near = around.radius or 0.0, self._points, set[int]()
        for low, high in self._windows(around, max(radius, 0.0)) if self._root else ():
            pending = [self._root]
            while pending:
                box = pending.pop()
                if box and all(map(le, box.low, high)) and all(map(le, low, box.high)):
                    pending += self._split(box) or ()
                    near.update(
                        entity
                        for entity in box.ids
                        if all(map(le, low, points[entity])) and all(map(le, points[entity], high))
                    )
        return sorted(entity for entity in near if around.distance(points[entity]) <= radius)

    def nearest(
        self, around: Around, accepted: Callable[[int], bool], among: Iterable[int] | None
    ) -> list[int]:
        """Give the accepted ids that tie for the least distance."""
        if among is None:
            candidates: Iterable[tuple[float, int]] = self.outward(around)
        else:
            candidates = sorted((around.distance(self._points[entity]), entity) for entity in among)
        found: list[int] = []
        least = float("inf")
        for distance, entity in candidates:
            if distance > least:
                break
            if accepted(entity):
                found.append(entity)
                least = distance
        return found
