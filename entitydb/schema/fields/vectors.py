"""`Vec2`. Systems compile its methods from this source, so they keep to the compilable subset."""

import math
from typing import NamedTuple


class Vec2(NamedTuple):
    """A point or a direction in a plane. As a field, it is the columns `field_x` and `field_y`."""

    x: float
    y: float

    def __add__(self, other: tuple[float, float]) -> "Vec2":  # type: ignore[override]
        x, y = other
        return Vec2(self.x + x, self.y + y)

    def __radd__(self, other: tuple[float, float]) -> "Vec2":
        if not isinstance(other, tuple):  # so that `coordinates += vector` extends a list
            return NotImplemented
        x, y = other
        return Vec2(x + self.x, y + self.y)

    def __sub__(self, other: tuple[float, float]) -> "Vec2":
        x, y = other
        return Vec2(self.x - x, self.y - y)

    def __rsub__(self, other: tuple[float, float]) -> "Vec2":
        x, y = other
        return Vec2(x - self.x, y - self.y)

    def __mul__(self, factor: float) -> "Vec2":  # type: ignore[override]
        if isinstance(factor, tuple):
            return NotImplemented
        return Vec2(self.x * factor, self.y * factor)

    def __rmul__(self, factor: float) -> "Vec2":  # type: ignore[override]
        return self.__mul__(factor)

    def __truediv__(self, divisor: float) -> "Vec2":
        return Vec2(self.x / divisor, self.y / divisor)

    def __neg__(self) -> "Vec2":
        return Vec2(-self.x, -self.y)

    def dot(self, other: tuple[float, float]) -> float:
        """Give the dot product."""
        x, y = other
        return self.x * x + self.y * y

    def length(self) -> float:
        """Give the distance from the origin, as `within` measures it."""
        return math.sqrt(self.x * self.x + self.y * self.y)

    def normalized(self) -> "Vec2":
        """Give the vector of length 1 that points this way, or if the length is 0, a zero one."""
        length = self.length()
        return self / length if length else Vec2(0.0, 0.0)

    def rotated(self, radians: float) -> "Vec2":
        """Turn from the x axis toward the y axis."""
        cos, sin = math.cos(radians), math.sin(radians)
        return Vec2(self.x * cos - self.y * sin, self.x * sin + self.y * cos)
