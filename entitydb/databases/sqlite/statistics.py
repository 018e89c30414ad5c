"""The statistical aggregates that SQLite lacks, with the meaning that they have on PostgreSQL.

No result depends on the order of the rows or on Python's version, so a system may use them. They
are not window functions, as Python's sqlite3 crashes when one of those meets an empty frame.
"""

import math
import sqlite3
import statistics
from collections.abc import Callable, Sequence
from functools import partial
from operator import mul
from typing import Any

from entitydb.errors import InvalidValue

Numbers = Sequence[float]


def _variance(values: Numbers) -> float | None:
    return float(statistics.variance(values)) if len(values) > 1 else None


def _stddev(values: Numbers) -> float | None:
    return statistics.stdev(values) if len(values) > 1 else None


def _median(values: Numbers) -> float:
    return _quantile(values, [0.5])


def _quantile(values: Numbers, fractions: Numbers) -> float:
    """Interpolate with the very operations of `percentile_cont`."""
    if min(fractions) != max(fractions) or not 0 <= fractions[0] <= 1:
        raise InvalidValue("quantile(x, q) takes one q from 0 to 1, the same in every row.")
    ordered, place = sorted(map(float, values)), fractions[0] * (len(values) - 1)
    low, high = ordered[math.floor(place)], ordered[math.ceil(place)]
    return low if low == high else low + (place - math.floor(place)) * (high - low)


def _corr(xs: Numbers, ys: Numbers) -> float | None:
    if min(xs) == max(xs) or min(ys) == max(ys):
        return None
    dx, dy = _deviations(xs), _deviations(ys)
    xx, yy, xy = (math.fsum(map(mul, a, b)) for a, b in ((dx, dx), (dy, dy), (dx, dy)))
    return max(-1.0, min(1.0, xy / math.sqrt(xx * yy)))


def _deviations(values: Numbers) -> list[float]:
    """Scaled by a power of two, which is exact, so that their squares stay in range."""
    mean = math.fsum(values) / len(values)
    _, exponent = math.frexp(max(max(values) - mean, mean - min(values)))
    return [math.ldexp(value - mean, -exponent) for value in values]


# Each function takes a list for each argument, of the rows in which no argument is NULL.
_AGGREGATES: dict[str, tuple[int, Callable[..., float | None]]] = {
    "variance": (1, _variance),
    "stddev": (1, _stddev),
    "median": (1, _median),
    "quantile": (2, _quantile),
    "corr": (2, _corr),
}


class _Group:
    """Collects the arguments of one group of rows, and works on them at the end."""

    def __init__(self, name: str, failures: list[str]) -> None:
        self._name, self._failures = name, failures
        self._values: list[Any] = []  # of each row in turn

    def step(self, *arguments: object) -> None:
        if None not in arguments:
            self._values += arguments

    def finalize(self) -> float | None:
        try:
            return self._result() if self._values else None
        except InvalidValue as error:
            self._failures[:] = [str(error)]  # the driver drops an exception's text
            raise

    def _result(self) -> float | None:
        width, function = _AGGREGATES[self._name]
        if not set(map(type, self._values)) <= {int, float}:
            raise InvalidValue(f"{self._name} takes numbers, not text or bytes.")
        try:
            if all(map(math.isfinite, self._values)):
                return function(*(self._values[place::width] for place in range(width)))
        except OverflowError:
            pass
        raise InvalidValue(f"{self._name} has met a number that is too large for a float.")


def add_statistics(raw: sqlite3.Connection, failures: list[str]) -> None:
    """Define the aggregates on a connection. One that fails leaves its message in `failures`."""
    for name, (width, _) in _AGGREGATES.items():
        start: Any = partial(_Group, name, failures)
        raw.create_aggregate(name, width, start)
