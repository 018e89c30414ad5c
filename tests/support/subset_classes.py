"""Classes and module-level values with rules of their own, which compiled code must follow."""

import collections
import dataclasses
import enum
import fractions
from typing import NamedTuple

import numpy as np

from entitydb import component
from subset_types import Mood


@component
class Coin:
    """Equal to any coin of the same parity, and to a number that is its value."""

    n: int

    def __eq__(self, other):
        if isinstance(other, (int, float)):
            return self.n == other
        if not isinstance(other, Coin):
            return NotImplemented
        return self.n % 2 == other.n % 2


@component
class Token:
    n: int
    serial: int = dataclasses.field(default=0, compare=False)


@component
@dataclasses.dataclass(eq=False)
class Unique:
    n: int


@component
class Contrary:
    n: int

    def __ne__(self, other):
        return self.n > other.n


@component
class Gauge:
    """Keeps `level` from 0 to 9, and counts the assignments to it."""

    sets: int = 0
    level: int = 0

    def __setattr__(self, name, value):
        if name == "level":
            value = max(0, min(value, 9))
            self.__dict__["sets"] = self.sets + 1
        super().__setattr__(name, value)


@component
class EvenGauge(Gauge):
    def __setattr__(self, name, value):
        super().__setattr__(name, value * 2 if name == "level" else value)


@component
class Meter:
    level: int = 0

    def __setattr__(self, name, value):
        object.__setattr__(self, name, value % 5)


@component
class Scaled:
    n: int
    factor: dataclasses.InitVar[int] = 1
    twice: int = dataclasses.field(init=False, default=0)

    def __post_init__(self, factor=1):
        self.n = self.n % 100 * factor
        self.twice = 2 * self.n


class Pair(NamedTuple):
    a: int
    b: int


class Ranked(NamedTuple):
    rank: int
    note: int

    def __eq__(self, other):
        return self.rank == other[0]


class Size(enum.Enum):
    SMALL = 1
    LITTLE = 2
    OTHER = 3

    def __eq__(self, other):
        return (self.value < 3) == (other.value < 3)

    __hash__ = enum.Enum.__hash__

    @classmethod
    def _missing_(cls, value):
        return cls.OTHER if value > 0 else None


class Coded(int, enum.Enum):
    A = 7, 99

    def __new__(cls, number, code):
        member = int.__new__(cls, number)
        member._value_ = code
        return member


class Access(enum.Flag):
    READ = 1
    WRITE = 2


class Switch:
    def __bool__(self):
        return False


class Label(str):
    pass


BOTH, NEITHER = Access.READ | Access.WRITE, Access(0)
OFF, LABEL, THIRD = Switch(), Label("b"), fractions.Fraction(1, 3)
LISTED, BONUS = [2, -3], collections.defaultdict(lambda: 4)
NP_INT, NP_FLOAT, NP_FALSE, NP_TEXT = np.int64(3), np.float64(0.3), np.False_, np.str_("a")
NP_ROW, NP_GRID, NP_POINT = np.array([0.5, -2.0, 7.0]), np.arange(6).reshape(2, 3), np.array(2.5)

# Look-up tables. The compiler writes the small ones into the SQL, and packs the large ones.
COST = {Mood.CALM: 2, Mood.ANGRY: -7}
NAMES = {"a": 1, "": 2, "it's": 3, None: 4}
PAYOFF = {(False, False): 3, (False, True): 0, (True, False): 5, (True, True): 1}
KINDS = {0: {"hp": 3, "speed": 0.5}, 2: {"hp": 9, "speed": 1.5}, -1: {"hp": 1}}
HEADINGS = ((0, 1), (1, 0), (0, -1), (-1, 0))
SQUARES = [n * n for n in range(400)]
TERRAIN = [[(x * y + x) / 7 for x in range(20 + y % 3)] for y in range(20)]
LABELS = {n: f"{n}:'é" for n in range(-150, 150, 3)}
WALLS = {(x, word) for x in range(-90, 90, 2) for word in ("a", "", "it's", None)}
ROADS = {n: [m for m in range(7) if n % (m + 2) == 0] for n in range(-60, 60)}
