"""Paint shapes with Pillow. It has no antialiasing, so they are painted large and then shrunk."""

import math
from functools import lru_cache
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from entitydb.errors import InvalidValue, NotFound
from entitydb.pictures.shapes import Circle, Color, Point, Polygon, Shapes, Text
from entitydb.schema.interop.foreign import native
from entitydb.schema.values import shown, whole_number
from entitydb.world.internals import has_render_systems
from entitydb.world.world import World

MAX_SIZE = 2000
_FINE = 3  # samples along each side of a pixel
_MAX_CHARACTERS = 200


def picture(world: World, size: int | tuple[int, int] = 640) -> Image.Image:
    """Run a world's render systems, and give the RGB image that they draw.

    `size` is the longer side in pixels, or a width and height to centre the extent in.
    """
    size = _checked_size(size)
    if not has_render_systems(world):
        raise NotFound(
            "The game has no render systems, so there is nothing to draw. Add a system that takes "
            "a Canvas, such as: def draw_ship(pos: Position, canvas: Canvas)"
        )
    shapes = Shapes()
    world.draw(shapes)
    painter = _Painter(shapes, size)
    for shape in shapes.shapes:
        if isinstance(shape, Polygon):
            painter.polygon(shape)
        elif isinstance(shape, Circle):
            painter.circle(shape)
        else:
            painter.text(shape)
    return painter.image.reduce(_FINE)


def _checked_size(size: Any) -> int | tuple[int, int]:
    size = native(size)
    if not isinstance(size, tuple | list):
        return _checked_side(size)
    if len(size) != 2:
        raise InvalidValue(f"The size of a picture is one number or two, not {shown(size)}.")
    return _checked_side(size[0]), _checked_side(size[1])


def _checked_side(side: Any) -> int:
    return whole_number(side, "The size of a picture in pixels", 1, MAX_SIZE)


class _Painter:
    """Paints shapes in the world's units on an image, larger than asked for, to smooth edges."""

    def __init__(self, shapes: Shapes, size: int | tuple[int, int]) -> None:
        view = shapes.view()
        if not isinstance(size, tuple):
            unit = size / max(view.width, view.height)
            size = max(round(view.width * unit), 1), max(round(view.height * unit), 1)
        self.width, self.height = size[0] * _FINE, size[1] * _FINE
        self.scale = min(self.width / view.width, self.height / view.height)
        self.centre = view.left + view.width / 2, view.top + view.height / 2
        self.image = Image.new("RGB", (self.width, self.height), "white")
        self.draw = ImageDraw.Draw(self.image, "RGBA")  # which blends into an RGB image
        self.draw.rectangle((0, 0, self.width, self.height), shapes.background)

    def _place(self, x: float, y: float) -> Point:
        return (
            (x - self.centre[0]) * self.scale + self.width / 2,
            (y - self.centre[1]) * self.scale + self.height / 2,
        )

    def _misses(self, x: float, y: float, reach: float) -> bool:
        return not (-reach < x < self.width + reach and -reach < y < self.height + reach)

    def polygon(self, shape: Polygon) -> None:
        self._fill([self._place(x, y) for x, y in shape.points], shape.color)

    def _fill(self, points: list[Point], color: Color) -> None:
        # Pillow holds coordinates in 32 bits, and a bullet may have flown far.
        if any(self._misses(x, y, 1) for x, y in points):
            for axis, end in enumerate((self.width, self.height)):
                points = _cut(_cut(points, axis, -1, -1), axis, end + 1, 1)
        if len(points) >= 3:
            self.draw.polygon(points, color)

    def circle(self, shape: Circle) -> None:
        (x, y), r = self._place(shape.x, shape.y), shape.radius * self.scale
        if self._misses(x, y, r):
            return
        if r > self.width + self.height:  # Pillow would trace all of it, however little shows
            facing = math.atan2(self.height / 2 - y, self.width / 2 - x)
            angles = [facing + math.pi * (i / 200) ** 3 for i in range(-200, 200)]
            self._fill([(x + r * math.cos(a), y + r * math.sin(a)) for a in angles], shape.color)
            return
        left, top, span = round(x - r), round(y - r), max(round(2 * r) - 1, 1)
        self.draw.ellipse((left, top, left + span, top + span), shape.color)

    def text(self, shape: Text) -> None:
        (x, y), size = self._place(shape.x, shape.y), shape.size * self.scale
        text = shape.text[:_MAX_CHARACTERS]
        if size < 1 or self._misses(x, y, size * len(text)):
            return
        # Large text is set smaller and stretched, which bounds the memory for its mask.
        drawn = min(size, 200.0)
        font, shrink = _font(drawn), drawn / size
        mask = Image.new("L", (math.ceil(font.getlength(text) + drawn), math.ceil(2 * drawn)))
        middle = mask.width / 2, mask.height / 2
        ImageDraw.Draw(mask).text(middle, text, shape.color[3], font, anchor="mm")
        reach = math.hypot(*middle) / shrink
        left, top = int(max(x - reach, 0)), int(max(y - reach, 0))
        box = int(min(x + reach, self.width)) - left, int(min(y + reach, self.height)) - top
        if min(box) > 0:
            cos, sin = shrink * math.cos(shape.rotation), shrink * math.sin(shape.rotation)
            dx, dy = left - x, top - y
            across = cos, sin, middle[0] + cos * dx + sin * dy
            down = -sin, cos, middle[1] - sin * dx + cos * dy
            mask = mask.transform(
                box, Image.Transform.AFFINE, across + down, Image.Resampling.BILINEAR
            )
            self.image.paste(shape.color[:3], (left, top), mask)


@lru_cache(maxsize=32)
def _font(size: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _cut(points: list[Point], axis: int, edge: float, outward: int) -> list[Point]:
    """Keep the part of a polygon on one side of a level or upright line."""
    kept = []
    for a, b in zip(points[-1:] + points, points, strict=False):
        a_inside, b_inside = ((point[axis] - edge) * outward <= 0 for point in (a, b))
        if a_inside != b_inside:
            share = (edge - a[axis]) / (b[axis] - a[axis])
            along = a[1 - axis] + share * (b[1 - axis] - a[1 - axis])
            kept.append((along, edge) if axis else (edge, along))
        if b_inside:
            kept.append(b)
    return kept
