"""Aggregate functions for SQLite that add floats in a stated way, whatever its version."""

import math
from functools import reduce
from operator import add


class PlainSum(list[float | None]):
    """Adds in order, and skips NULL.

    It collects the terms and adds them at the end, so that no Python code runs for each row.
    """

    step = list.append

    def finalize(self) -> float | None:
        terms = [term for term in self if term is not None]
        return reduce(add, terms, 0.0) if terms else None


class PlainSumPreceding:
    """A window function that adds in order all rows but the last, for a frame that only grows."""

    total: float | None = None
    last: float | None = None

    def step(self, term: float | None) -> None:
        if self.last is not None:
            self.total = (self.total or 0.0) + self.last
        self.last = term

    def value(self) -> float | None:
        return self.total

    finalize = value


class Sum:
    """The builtin `sum` as it is before 3.43, or if `compensated` as it is from then on."""

    def __init__(self, compensated: bool) -> None:
        self.compensated = compensated
        self.count = 0
        self.exact: int | None = 0  # the sum, for as long as every term has been an integer
        self.rounded = 0.0  # the sum by plain additions
        self.error = 0.0  # what those have lost, by Neumaier's method

    def step(self, term: float | str | None) -> None:
        if term is not None:
            self.count += 1
            self._add(_number(term))

    def inverse(self, term: float | str | None) -> None:
        """Take out a row that has left a window's frame."""
        if term is not None:
            self.count -= 1
            self._add(-_number(term))

    def value(self) -> float | None:
        if not self.count:
            return None
        return self.as_float() if self.exact is None else self.exact

    def finalize(self) -> float | None:
        return self.value()

    def as_float(self) -> float:
        if self.compensated and self.exact is not None:
            return float(self.exact)
        if self.compensated and math.isfinite(self.error):
            return self.rounded + self.error
        return self.rounded

    def _add(self, term: float) -> None:
        if self.exact is not None:
            self.exact = self.exact + term if isinstance(term, int) else None
        before = self.rounded
        self.rounded += term
        if abs(before) > abs(term):
            self.error += (before - self.rounded) + term
        else:
            self.error += (term - self.rounded) + before


class Total(Sum):
    """The builtin `total`: a sum that is always a float, and 0.0 if there is no term."""

    def value(self) -> float:
        return self.as_float()


class Average(Sum):
    """The builtin `avg`."""

    def value(self) -> float | None:
        return self.as_float() / self.count if self.count else None


class CompensatedSumPreceding(Sum):
    """`PlainSumPreceding`, with the additions of the builtin `sum` from 3.43 on."""

    def __init__(self) -> None:
        super().__init__(compensated=True)
        self.last: float | str | None = None

    def step(self, term: float | str | None) -> None:
        super().step(self.last)
        self.last = term


# For each builtin, the name and the class of its imitation.
IMITATIONS = {
    "sum": ("entitydb_other_sum", Sum),
    "total": ("entitydb_other_total", Total),
    "avg": ("entitydb_other_avg", Average),
}


def _number(term: float | str) -> float:
    """SQLite sums a text as the number that it spells, or as 0.0."""
    if isinstance(term, int | float):
        return term
    try:
        return int(term) if term.isdigit() else float(term)
    except ValueError:
        return 0.0
