"""What render systems draw on."""

from collections.abc import Sequence
from typing import Protocol


class Canvas(Protocol):
    """A surface in the world's own units, with y pointing down.

    A colour is a CSS name or `#rgb`, `#rrggbb` or `#rrggbbaa`. A rotation is in radians, from the
    x axis toward the y axis. Later shapes cover earlier ones.
    """

    def extent(
        self, left: float, top: float, width: float, height: float, *, color: str = "white"
    ) -> None:
        """Say which part of the plane the world fills, and give it a background."""

    def circle(self, x: float, y: float, radius: float, *, color: str = "black") -> None:
        """Fill a circle."""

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
        """Fill a rectangle that is centred on (x, y)."""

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
        """Draw a straight line."""

    def polygon(
        self,
        x: float,
        y: float,
        corners: Sequence[tuple[float, float]],
        *,
        color: str = "black",
        rotation: float = 0.0,
    ) -> None:
        """Fill a polygon whose corners are given relative to (x, y), about which it rotates."""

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
        """Write one line, `size` high and centred on (x, y)."""
