"""The types that generated and table-driven systems work on, and rows of awkward values."""

import dataclasses
import enum
import random
from datetime import date

from entitydb import Entity, Vec2, component, enum_component, resource

INT_MAX = 2**63 - 1
INT_MIN = -(2**63)


class Mood(enum.Enum):
    CALM = 1
    ANGRY = 5
    ASLEEP = -2


@enum_component
class Stance(enum.Enum):
    IDLE = "idle"
    FLEE = "flee"


@component
class Stats:
    i: int = 0
    j: int = 0
    x: float = 0.0
    y: float = 0.0
    flag: bool = False
    text: str = ""
    blob: bytes = b""
    mood: Mood = Mood.CALM
    rough: float = 0.0  # The one field compared to rounding, so systems never read it.

    # The oracle does not watch methods for overflow, so these cannot overflow.
    def is_upset(self, limit=3):
        return self.mood is Mood.ANGRY or self.i > limit

    def halves(self):
        return self.i // 2, self.x / 2

    def rest(self, divisor):
        if self.flag:
            self.mood = Mood.ASLEEP
            return
        self.j %= divisor
        self.y *= 0.5


@component
class Maybe:
    i: int | None = None
    x: float | None = None
    flag: bool | None = None
    text: str | None = None
    blob: bytes | None = None
    mood: Mood | None = None
    friend: Entity | None = None


@component
class Shield:
    i: int = 3
    x: float = 1.5


@component
class Note:
    i: int
    x: float = 0.25
    text: str = "it's"
    mood: Mood | None = None
    owner: Entity | None = None


class Gear(enum.Flag):
    ROPE = 1
    LAMP = 2
    MAP = 8
    KIT = 3


@dataclasses.dataclass(frozen=True, order=True)
class Clock:
    """Keeps its parts small, as the oracle does not watch methods for overflow."""

    hour: int
    minute: int = 0

    def __post_init__(self):
        object.__setattr__(self, "hour", (self.hour % 24 + self.minute // 60) % 24)
        if not 0 <= self.minute < 60:
            object.__setattr__(self, "minute", self.minute % 60)

    def __add__(self, other):
        if isinstance(other, Clock):
            return Clock(self.hour + other.hour, self.minute + other.minute)
        return NotImplemented

    def __radd__(self, minutes):
        return dataclasses.replace(self, minute=self.minute + minutes % 1000)

    def __bool__(self):
        return self.hour > 11


@component
class Bundle:
    at: Vec2 = Vec2(0, 1)
    aim: Vec2 | None = None
    alarm: Clock = Clock(7)
    tag: tuple[str, Clock | None] = ("a", None)
    gear: Gear = Gear.ROPE
    day: date | None = None


HOME, NOON, EPOCH = Vec2(1.5, -2.0), Clock(12), date(1970, 1, 1)


@component
class Mark:
    pass


@component
class Active:
    """Picks the entities that take part in a tick, so that failures can be tried one by one."""


@resource
class Weather:
    i: int = -3
    x: float = 0.1
    flag: bool = True
    text: str = "B"
    mood: Mood = Mood.ANGRY


COMPONENTS = (Stats, Maybe, Shield, Note, Bundle, Mark, Stance, Active)

TAME = {
    "int": [1, 2, 3, -1, -2, 0, 7, -7, 10, 100, -360],
    "float": [1.0, 0.5, -0.5, 0.1, 0.0, 2.5, -2.5, 3.5, 1.7, -7.0, 8.253552, 360.0, -1e-3],
    "bool": [False, True],
    "str": ["a", "", "B", "b", "é", "ab", "a ", "1", "it's", "%", ":x", "\\", "😀", "CALM"],
    "bytes": [b"a", b"", b"\x00", b"\xff'", b"a\x00b"],
    "Mood": list(Mood),
}
WILD = {
    "int": [2**31 - 1, -(2**31), 100_000, 2**53 + 1, -(2**53) - 1, 2**62, INT_MAX, INT_MIN],
    "float": [
        *(0.49999999999999994, 2.0**52 + 1, 2.0**53, 2.0**63, -(2.0**63), 1e19),
        *(1e-20, 1e-162, -3e-200, 5e-324, 2.2250738585072014e-308, 1e154, -1e200, 1.7e308),
    ],
}
FIELD_OF = {"int": "i", "float": "x", "bool": "flag", "str": "text", "bytes": "blob"}
FIELD_OF["Mood"] = "mood"


def sample_rows(seed, count):
    """Rows of components: mostly ordinary values, and edge values in every third row."""
    rng = random.Random(seed)

    def value(kind, wild):
        if wild and kind in WILD and rng.random() < 0.5:
            return rng.choice(WILD[kind])
        if kind == "float" and rng.random() < 0.4:
            return rng.uniform(-50, 50)
        return rng.choice(TAME[kind])

    def vector():
        return Vec2(value("float", False), value("float", False))

    def bundle():
        alarm, aim = (
            Clock(rng.randint(0, 23), rng.randint(0, 59)),
            rng.choice([None, HOME, vector()]),
        )
        tag = value("str", False), rng.choice([None, NOON, alarm])
        day = rng.choice([None, EPOCH, date.min, date(2024, 2, 29)])
        return Bundle(vector(), aim, alarm, tag, Gear(rng.randrange(16) & 11), day)

    def row(index):
        wild = index % 3 == 2
        stats = {name: value(kind, wild) for kind, name in FIELD_OF.items()}
        maybe = {name: value(kind, wild) for kind, name in FIELD_OF.items() if rng.random() < 0.7}
        friend = rng.randint(1, index) if index and rng.random() < 0.7 else None
        return [
            Stats(j=value("int", wild), y=value("float", wild), **stats),
            bundle(),
            *([Maybe(friend=friend, **maybe)] if rng.random() < 0.95 else []),
            *([Shield(value("int", wild), value("float", wild))] if rng.random() < 0.7 else []),
            *([rng.choice([Mark(), Note(1), Stance.IDLE])] if rng.random() < 0.5 else []),
        ]

    return [row(index) for index in range(count)]
