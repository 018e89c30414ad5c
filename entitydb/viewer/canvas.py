"""A canvas that lists shapes for the browser to draw."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from entitydb.viewer.wire import plain

MOST_SHAPES = 100_000


class RecordingCanvas:
    """Each shape is `[kind, entity, color, x, y, ...]`, as static/shapes.js reads it."""

    def __init__(self, wanted: Callable[[int], bool]) -> None:
        self.shapes: list[list[Any]] = []
        self.area: list[Any] | None = None
        self.overflowed = False
        self._wanted = wanted
        self._entity: int | str | None = None
        self._skipping = False

    def on_entity(self, entity: int | None) -> None:
        """Say whose shapes come next."""
        self._entity = plain(entity)
        self._skipping = entity is not None and not self._wanted(entity)

    def _add(self, kind: str, color: str, numbers: Sequence[float], *text: str) -> None:
        if self._skipping or not all(map(math.isfinite, numbers)):
            return
        if len(self.shapes) < MOST_SHAPES:
            self.shapes.append([kind, self._entity, str(color), *map(float, numbers), *text])
        else:
            self.overflowed = True

    def extent(
        self, left: float, top: float, width: float, height: float, *, color: str = "white"
    ) -> None:
        if not (math.isfinite(left + top + width + height) and width > 0 and height > 0):
            raise ValueError(f"An extent needs a finite size above 0, not {width} by {height}.")
        self.area = [float(left), float(top), float(width), float(height), str(color)]

    def circle(self, x: float, y: float, radius: float, *, color: str = "black") -> None:
        self._add("circle", color, (x, y, radius))

    def rectangle(
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        *,
        color: str = "black",
        rotation: float = 0.0,
    ) -> None:
        self._add("rectangle", color, (x, y, width, height, rotation))

    def line(
        self,
        x1: float,
        y1: float,
        x2: float,
        y2: float,
        *,
        color: str = "black",
        width: float = 1.0,
    ) -> None:
        self._add("line", color, (x1, y1, x2, y2, width))

    def polygon(
        self,
        x: float,
        y: float,
        corners: Sequence[tuple[float, float]],
        *,
        color: str = "black",
        rotation: float = 0.0,
    ) -> None:
        self._add("polygon", color, (x, y, rotation, *(n for dx, dy in corners for n in (dx, dy))))

    def text(
        self,
        x: float,
        y: float,
        text: str,
        *,
        color: str = "black",
        size: float = 12.0,
        rotation: float = 0.0,
    ) -> None:
        self._add("text", color, (x, y, size, rotation), plain(str(text)))
