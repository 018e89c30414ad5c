"""A game with much of what Python's versions compile differently. Its fingerprint is pinned."""

import abc
import collections
import dataclasses
import datetime
import enum
import functools
import math
import operator
import re
import types
import typing
from decimal import Decimal
from fractions import Fraction

from entitydb import App, Archetype, Commands, Query, World, component, field, resource, system


class Mood(enum.IntEnum):
    CALM = 1
    WILD = 2


class Access(enum.Flag):
    READ = enum.auto()
    WRITE = enum.auto()


class Point(typing.NamedTuple):
    x: int
    y: int = 0

    def length(self) -> float:
        return math.hypot(*self)


class Shape(abc.ABC):
    @abc.abstractmethod
    def area(self): ...


@dataclasses.dataclass(frozen=True, order=True)
class Square(Shape):
    side: int = 2

    def area(self):
        return self.side**2

    @classmethod
    def unit(cls):
        return cls(1)

    @staticmethod
    def corners():
        return 4

    @property
    def label(self):
        return f"{self.side!r:>{self.corners()}} {super().__repr__():.3} {self.side=}"


@dataclasses.dataclass(slots=True)
class Pair:
    left: int
    right: list = dataclasses.field(default_factory=list)


@resource
class Rules:
    mood: Mood = Mood.CALM


@component
class Egg:
    size: int = 1
    notes: list = field(default_factory=list)


@component
class Nest:
    eggs: int = 0

    def __setattr__(self, name, value):
        super().__setattr__(name, max(value, 0))

    def __delattr__(self, name):
        raise AttributeError(name)

    def __getstate__(self):
        return {"eggs": self.eggs}

    @functools.cached_property
    def full(self):
        return self.eggs > LIMIT


@functools.lru_cache
def doubled(n: int, *, factor: int = 2) -> int:
    return n * factor


Row = collections.namedtuple("Row", "a b")
LIMIT = 3
VALUES = {
    "own": [Point(1), Square(), Pair(1), Row(1, 2), Access.READ | Access.WRITE, Archetype(Egg())],
    "numbers": (Decimal("1.5"), Fraction(1, 3), 1j, range(3), frozenset("abc")),
    "times": [datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC), datetime.timedelta(1)],
    "holders": [collections.deque([1], 2), types.SimpleNamespace(a=1), collections.Counter("aab")],
    "tools": [re.compile("a+"), operator.itemgetter(1), functools.partial(doubled, 2), math.sqrt],
}


@system(every=2)
def grow(egg: Egg, eggs: Query[Egg], rules: Rules, cmd: Commands) -> None:
    if rules.mood is Mood.CALM and any(other.size > LIMIT for (other,) in eggs):
        cmd.spawn(Egg())


def setup(world: World) -> None:
    import json
    from math import floor

    def sized(point: Point, scale: int = LIMIT) -> Egg:
        return Egg(floor(point.length()) * scale)

    sizes = [doubled(n) + LIMIT for n in range(len(VALUES)) if n != LIMIT]
    for size in sorted({n: -n for n in sizes}, key=lambda n: (n, json.dumps(n))):
        match size:
            case int(n) if n > 0:
                world.spawn(sized(Point(n)))
    try:
        assert Square.unit().area() == 1, f"{Square().label}"
    except (AssertionError, TypeError) as error:
        raise ValueError(size) from error


app = App([grow], components=[Nest], setup=setup, resources=[Rules(Mood.WILD)])
