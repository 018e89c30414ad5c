"""Counter-based random numbers. Saves depend on every formula here: do not change one."""

import hashlib
import math
import struct
from collections.abc import Callable, MutableSequence, Sequence
from enum import EnumType
from typing import Any, TypeVar

from entitydb.schema.interop.foreign import PYTHONS_OWN, by_position, native, reorder

T = TypeVar("T")
PRIME = 2**31 - 1
DEGREE = 5
KEYS_OF_EACH_EVENT = ("draw", "stride")  # the purposes whose keys differ from event to event
Keys = tuple[int, ...]


def keys(seed: int, tick: int, stream: str) -> Keys:
    """Hash out the coefficients of one polynomial."""
    digest = hashlib.blake2b(f"{seed}:{tick}:{stream}".encode(), digest_size=48).digest()
    return tuple(key % PRIME for key in struct.unpack(">6Q", digest))


def stream(system: str, purpose: str, place: int = 0) -> str:
    """Name a polynomial. `place` is the event's place among its entity's events, or 0."""
    return f"{purpose}:{place}:{system}"


def polynomial(coefficients: Keys, x: int) -> int:
    a, b, c, d, e, f = coefficients
    x %= PRIME
    return (((((a * x + b) * x + c) * x + d) * x + e) * x + f) % PRIME


class Random:
    """Repeatable draws, each with 31 bits of resolution. A system gets one as a parameter."""

    def __init__(self, draw: Callable[[], int]) -> None:
        self._draw = draw

    def random(self) -> float:
        """Draw a float in [0, 1)."""
        return self._draw() / PRIME

    def uniform(self, a: float, b: float) -> float:
        """Draw a float between `a` and `b`."""
        if type(a) not in PYTHONS_OWN or type(b) not in PYTHONS_OWN:
            low, high = native(a), native(b)
            if isinstance(low, int) and isinstance(high, int):  # NumPy's would wrap around
                a, b = low, high
        return a + (b - a) * self.random()

    def randint(self, a: int, b: int) -> int:
        """Draw an integer from `a` to `b`, both included."""
        if not (hasattr(a, "__index__") and hasattr(b, "__index__")):
            a, b = native(a), native(b)  # NumPy's bools
            if not (isinstance(a, int) and isinstance(b, int)):
                raise TypeError(f"randint needs two integers, not {a!r} and {b!r}")
        if b < a:
            raise ValueError(f"randint({a}, {b}) has an empty range")
        return int(a) + self._draw() * (int(b) - int(a) + 1) // PRIME

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        """Draw from a normal distribution. Counts as two draws."""
        radius = math.sqrt(-2.0 * math.log(1.0 - self.random()))
        return mu + sigma * (radius * math.cos(math.tau * self.random()))

    def choice(self, options: Sequence[T]) -> T:
        """Pick one of the options."""
        if not (size := len(options)):
            raise IndexError("cannot choose from an empty sequence")
        if type(options) not in (list, tuple):
            options = list(options) if isinstance(options, EnumType) else by_position(options)
        return options[self.randint(0, size - 1)]


class WorldRandom(Random):
    """The generator for set-up and inputs. Its position is saved with the world."""

    def shuffle(self, items: MutableSequence[Any]) -> None:
        """Shuffle a list, or the rows of an array, series or data frame, in place."""
        order = list(range(len(items)))
        for i in reversed(range(1, len(order))):
            j = self.randint(0, i)
            order[i], order[j] = order[j], order[i]
        if len(order) > 1:
            reorder(items, order)


def world_draw(seed: int, position: int) -> int:
    digest = hashlib.blake2b(f"{seed}:world:{position}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, "big") % PRIME


def entity_random(draw_keys: Keys, stride_keys: Keys, entity: int) -> Random:
    """Give one call's generator. Draw n is the polynomial at `entity + n * stride`.

    The stride is itself random for each entity, so no entity repeats a neighbour's sequence.
    """
    count = stride = 0

    def draw() -> int:
        nonlocal count, stride
        if count == 1:
            stride = polynomial(stride_keys, entity)
        count += 1
        return polynomial(draw_keys, entity + (count - 1) * stride)

    return Random(draw)
