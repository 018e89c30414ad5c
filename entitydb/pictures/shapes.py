"""A canvas that checks what it is given and keeps it, so the extent may come last, or never."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from PIL import ImageColor

from entitydb.errors import InvalidValue
from entitydb.schema.interop.foreign import native
from entitydb.schema.values import real_number, shown

Point = tuple[float, float]
Color = tuple[int, ...]  # red, green, blue, alpha
_HEX = r"#([0-9a-f]{3}|[0-9a-f]{6}|[0-9a-f]{8})"


class Extent(NamedTuple):
    """The part of the plane that a picture shows."""

    left: float
    top: float
    width: float
    height: float


class Circle(NamedTuple):
    """A filled circle."""

    x: float
    y: float
    radius: float
    color: Color


class Polygon(NamedTuple):
    """A filled polygon, already rotated and in place."""

    points: list[Point]
    color: Color


class Text(NamedTuple):
    """One line of text, centred on (x, y)."""

    x: float
    y: float
    text: str
    size: float
    rotation: float
    color: Color


def _color(color: Any) -> Color:
    if isinstance(color, str) and (found := _parse_color(color.lower())):
        return found
    raise InvalidValue(
        f"{shown(color)} is not a colour. Give a CSS name such as 'teal', "
        "or '#rgb', '#rrggbb' or '#rrggbbaa'."
    )


@lru_cache(maxsize=4096)
def _parse_color(color: str) -> Color | None:
    if color == "transparent":
        return (0, 0, 0, 0)
    if color in ImageColor.colormap or re.fullmatch(_HEX, color):
        return (*ImageColor.getrgb(color), 255)[:4]
    return None


def _numbers(shape: str, **values: Any) -> list[float]:
    return [
        value
        if type(value) is float and math.isfinite(value)
        else real_number(value, f"The {name} of {shape}")
        for name, value in values.items()
    ]


class Shapes:
    """A `Canvas`. Rectangles and lines are kept as polygons; what has no area is dropped."""

    def __init__(self) -> None:
        self.shapes: list[Circle | Polygon | Text] = []
        self.background: Color = (255, 255, 255, 255)
        self._extent: Extent | None = None

    def extent(
        self, left: float, top: float, width: float, height: float, *, color: str = "white"
    ) -> None:
        extent = Extent(*_numbers("the extent", left=left, top=top, width=width, height=height))
        if extent.width <= 0 or extent.height <= 0:
            raise InvalidValue(f"The extent is {width} by {height}, but both must be above 0.")
        self._extent, self.background = extent, _color(color)

    def circle(self, x: float, y: float, radius: float, *, color: str = "black") -> None:
        (x, y, radius), fill = _numbers("a circle", x=x, y=y, radius=radius), _color(color)
        if radius > 0:
            self.shapes.append(Circle(x, y, radius, fill))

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
        x, y, width, height, rotation = _numbers(
            "a rectangle", x=x, y=y, width=width, height=height, rotation=rotation
        )
        w, h = width / 2, height / 2
        self._add(x, y, [(-w, -h), (w, -h), (w, h), (-w, h)] if w and h else [], color, rotation)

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
        x1, y1, x2, y2, width = _numbers("a line", x1=x1, y1=y1, x2=x2, y2=y2, width=width)
        length, w = math.hypot(x2 - x1, y2 - y1), width / 2
        corners = [(0, -w), (length, -w), (length, w), (0, w)] if length and w > 0 else []
        self._add(x1, y1, corners, color, math.atan2(y2 - y1, x2 - x1))

    def polygon(
        self,
        x: float,
        y: float,
        corners: Sequence[Point],
        *,
        color: str = "black",
        rotation: float = 0.0,
    ) -> None:
        x, y, rotation = _numbers("a polygon", x=x, y=y, rotation=rotation)
        try:
            pairs = [(dx, dy) for dx, dy in native(corners)]
        except (TypeError, ValueError):
            raise InvalidValue(
                f"A polygon's corners must be (x, y) pairs, not {shown(corners)}."
            ) from None
        self._add(x, y, [_numbers("a corner", x=dx, y=dy) for dx, dy in pairs], color, rotation)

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
        x, y, size, rotation = _numbers("a text", x=x, y=y, size=size, rotation=rotation)
        line, fill = re.sub(r"\s", " ", str(text)), _color(color)
        if size > 0 and line.strip():
            self.shapes.append(Text(x, y, line, size, rotation, fill))

    def _add(
        self, x: float, y: float, corners: Sequence[Sequence[float]], color: str, rotation: float
    ) -> None:
        fill, cos, sin = _color(color), math.cos(rotation), math.sin(rotation)
        points = [(x + dx * cos - dy * sin, y + dx * sin + dy * cos) for dx, dy in corners]
        if len(points) >= 3:
            self.shapes.append(Polygon(points, fill))

    def view(self) -> Extent:
        """Give the extent, or if no system set one, a square around all the shapes."""
        if self._extent:
            return self._extent
        xs, ys = zip(*(list(self._outline()) or [(0.0, 0.0)]), strict=True)
        side = 1.1 * max(max(xs) - min(xs), max(ys) - min(ys)) or 1.0
        return Extent((min(xs) + max(xs) - side) / 2, (min(ys) + max(ys) - side) / 2, side, side)

    def _outline(self) -> Iterator[Point]:
        for shape in self.shapes:
            if isinstance(shape, Polygon):
                yield from shape.points
                continue
            reach = (
                shape.radius
                if isinstance(shape, Circle)
                else shape.size * (0.5 + 0.3 * len(shape.text))
            )
            yield from ((shape.x - reach, shape.y - reach), (shape.x + reach, shape.y + reach))
