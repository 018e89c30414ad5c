"""Counter-based random numbers. Saves depend on every formula here: do not change one."""

import bisect
import hashlib
import itertools
import math
import operator
import struct
from collections.abc import Callable, Iterable, Mapping, MutableSequence, Sequence, Set
from enum import EnumType
from typing import Any, TypeVar, overload

from entitydb.schema import distributions
from entitydb.schema.distributions import PRIME as PRIME
from entitydb.schema.interop.foreign import PYTHONS_OWN, by_position, native, reorder
from entitydb.schema.query import Query, Ts

T = TypeVar("T")
DEGREE = 5
KEYS_OF_EACH_EVENT = ("draw", "stride")  # the purposes whose keys differ from event to event
Keys = tuple[int, ...]

NO_OPTIONS = "cannot choose from an empty sequence"
RATE_DOMAIN = "expovariate needs a rate that is not 0"
SIGMA_DOMAIN = "lognormvariate needs a sigma of at least 0"
MODE_DOMAIN = "triangular needs a mode between low and high"
HEAVIEST = 1e300  # so that a total of weights stays finite
ROW_WEIGHT = "choice needs weights from 0 to 1e300"
WEIGHT_OF_QUERY = "weight= is for a query. Pass that itself, or use rng.choices(items, weights)[0]."
SAMPLE_DOMAIN = "sample needs a k from 0 to the number of options"
WEIGHT_COUNT = "choices needs one weight for each option"
WEIGHT_DOMAIN = "choices needs weights that are not negative, with a finite total above 0"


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

    @overload
    def choice(
        self, options: Query[*Ts], *, weight: Callable[[*Ts], float] | None = None
    ) -> tuple[*Ts] | None: ...
    @overload
    def choice(self, options: Sequence[T]) -> T: ...
    def choice(self, options: Any, *, weight: Any = None) -> Any:
        """Pick one of the options; or a row of a query, by `weight`, and None if it has none."""
        if type(options) in (list, tuple) and options and weight is None:  # randint, spelt out
            return options[self._draw() * len(options) // PRIME]
        if isinstance(options, Query):
            return options._choose(self._draw(), weight)
        if weight is not None:
            raise TypeError(WEIGHT_OF_QUERY)
        if not (size := len(options)):
            raise IndexError(NO_OPTIONS)
        options = list(options) if isinstance(options, EnumType) else by_position(options)
        return options[self.randint(0, size - 1)]

    def choices(
        self,
        population: Sequence[T],
        weights: Iterable[float] | None = None,
        *,
        cum_weights: Iterable[float] | None = None,
        k: int = 1,
    ) -> list[T]:
        """Pick `k` options, each with one draw and a chance in proportion to its weight."""
        if weights is not None and cum_weights is not None:
            raise TypeError("choices takes weights or cum_weights, not both")
        options = list(population) if isinstance(population, EnumType) else by_position(population)
        if (given := cum_weights if weights is None else weights) is None:
            return [self.choice(population) for _ in range(k)]
        totals = running_totals(given, len(population), weights is None)
        last = len(totals) - 1
        return [
            options[bisect.bisect(totals, self.random() * totals[-1], 0, last)] for _ in range(k)
        ]

    @overload
    def sample(self, population: Query[*Ts], k: int) -> list[tuple[*Ts]]: ...
    @overload
    def sample(self, population: Sequence[T], k: int) -> list[T]: ...
    def sample(self, population: Any, k: int) -> list[Any]:
        """Pick `k` options, or rows of a query, none of them twice. Counts as `k` draws."""
        if isinstance(population, Set | Mapping):
            raise TypeError("sample needs a sequence. Put it in sorted(...) first")
        given = list(population) if isinstance(population, EnumType | Query) else population
        options, size = by_position(given), len(given)
        if not 0 <= k <= size:
            raise ValueError(f"{SAMPLE_DOMAIN}, not {k} of {size}")
        moved: dict[int, int] = {}  # the start of a shuffle, with no copy of the options
        picks = []
        for place in range(k):
            other = self.randint(place, size - 1)
            picks.append(options[moved.get(other, other)])
            moved[other] = moved.get(place, place)
        return picks

    def shuffle(self, items: MutableSequence[Any]) -> None:
        """Shuffle a list, or the rows of an array, series or data frame, in place."""
        order = list(range(len(items)))
        for i in reversed(range(1, len(order))):
            j = self.randint(0, i)
            order[i], order[j] = order[j], order[i]
        if len(order) > 1:
            reorder(items, order)

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        """Draw a member of `range(start, stop, step)`, or of `range(start)`."""
        if stop is None and step != 1:
            raise TypeError("randrange with a step needs a stop")
        options = range(start) if stop is None else range(start, stop, step)
        if not options:
            raise ValueError(f"randrange has an empty {options}")
        return options[self.randint(0, (options[-1] - options.start) // options.step)]

    def expovariate(self, lambd: float = 1.0) -> float:
        """Draw from an exponential distribution with the mean `1 / lambd`."""
        if (rate := _real(lambd)) == 0:
            raise ValueError(RATE_DOMAIN)
        return -math.log(1.0 - self.random()) / rate

    def lognormvariate(self, mu: float, sigma: float) -> float:
        """Draw a float whose logarithm is `gauss(mu, sigma)`. Counts as two draws."""
        if not sigma >= 0:
            raise ValueError(f"{SIGMA_DOMAIN}, not {sigma}")
        return math.exp(self.gauss(_real(mu), _real(sigma)))

    def triangular(self, low: float = 0.0, high: float = 1.0, mode: float | None = None) -> float:
        """Draw a float between `low` and `high`, most often near `mode`, by default the middle."""
        low, high = _real(low), _real(high)
        if mode is not None and not min(low, high) <= mode <= max(low, high):
            raise ValueError(f"{MODE_DOMAIN}, not {mode}")
        width, u = high - low, self.random()
        c = 0.5 if mode is None else (_real(mode) - low) / (width or 1.0)
        if u > c:
            return high - width * math.sqrt((1.0 - u) * (1.0 - c))
        return low + width * math.sqrt(u * c)

    def gammavariate(self, alpha: float, beta: float) -> float:
        """Draw from a gamma distribution with the shape `alpha` and the scale `beta`."""
        return distributions.gamma(self._draw(), _real(alpha), _real(beta))

    def betavariate(self, alpha: float, beta: float) -> float:
        """Draw from a beta distribution, whose mean is `alpha / (alpha + beta)`."""
        return distributions.beta(self._draw(), _real(alpha), _real(beta))

    def binomialvariate(self, n: int = 1, p: float = 0.5) -> int:
        """Draw the number of successes in `n` trials, each of which has the chance `p`."""
        return distributions.binomial(self._draw(), operator.index(n), _real(p))

    def poisson(self, mean: float) -> int:
        """Draw the number of events that happen, when `mean` are expected."""
        return distributions.poisson(self._draw(), _real(mean))


def _real(value: float) -> float:
    """Unlike `float`, refuse text."""
    return float(value * 1.0)


def running_totals(weights: Iterable[float], options: int, summed: bool) -> list[float]:
    """Check the weights of so many options, and add them up unless they are `summed` already."""
    given = list(map(_real, weights))
    if len(given) != options:
        raise ValueError(f"{WEIGHT_COUNT}, not {len(given)} for {options}")
    totals = given if summed else list(itertools.accumulate(given))
    least = [0.0, *totals] if summed else itertools.repeat(0.0)
    if not (totals and all(map(operator.ge, given, least)) and 0 < totals[-1] < math.inf):
        raise ValueError(WEIGHT_DOMAIN)
    return totals


class WorldRandom(Random):
    """The generator for set-up and inputs. Its position is saved with the world."""


def world_draw(seed: int, position: int) -> int:
    digest = hashlib.blake2b(f"{seed}:world:{position}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, "big") % PRIME


class Draws:
    """One call's draws. Draw n is the polynomial at `entity + n * stride`.

    The stride is itself random for each entity, so no entity repeats a neighbour's sequence.
    """

    __slots__ = ("_stride", "count", "draw_keys", "entity", "stride_keys")

    def __init__(self, draw_keys: Keys, stride_keys: Keys, entity: int) -> None:
        self.draw_keys, self.stride_keys, self.entity = draw_keys, stride_keys, entity
        self.count = self._stride = 0

    def draw(self) -> int:
        count = self.count
        self.count = count + 1
        if count == 1:
            self._stride = polynomial(self.stride_keys, self.entity)
        return polynomial(self.draw_keys, self.entity + count * self._stride)


def entity_random(draw_keys: Keys, stride_keys: Keys, entity: int) -> Random:
    return Random(Draws(draw_keys, stride_keys, entity).draw)
