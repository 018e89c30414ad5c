"""`rng.choice` of a query, in Python. The planner builds the same formulas, step for step."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from entitydb.errors import InvalidValue
from entitydb.runtime.picks.fingerprints import MOST_KEPT, fingerprint
from entitydb.schema.query import Request, Weight
from entitydb.schema.random import HEAVIEST, PRIME, ROW_WEIGHT
from entitydb.schema.values import Row

if TYPE_CHECKING:
    from entitydb.runtime.snapshot import Snapshot


class Lottery:
    """Rows laid end to end, each as long as its weight. A draw falls on one of them."""

    def __init__(self, rows: Iterable[Row], weight: Weight | None) -> None:
        self._weights: list[float] | None = None
        if weight is None:
            self._rows = list(rows)
            return
        weighed = [(row, _checked(weight(*row))) for row in rows]
        self._rows, self._weights = [row for row, _ in weighed], [w for _, w in weighed]
        self._starts = list(accumulate(self._weights, initial=0.0))

    @cached_property
    def _rests(self) -> list[float]:
        """The totals of the last 0, 1, 2... rows."""
        return list(accumulate(reversed(self._weights or ()), initial=0.0))

    def pick(self, draw: int, skip: int | None = None) -> Row | None:
        """Give the row that a draw falls on, if the one at the place `skip` is left out."""
        rows, size = self._rows, len(self._rows)
        if self._weights is None:
            place = draw * (size - (skip is not None)) // PRIME
            place += skip is not None and place >= skip
            return rows[place] if place < size else None
        # Taking a weight back out of the total could lose all the others.
        front = self._starts[size if skip is None else skip]
        back = 0.0 if skip is None else self._rests[size - skip - 1]
        total = front + back
        if not total:
            return None
        target = draw / PRIME * total
        target = target if target < total else 0.0  # a subnormal rounds up
        if target < front:
            return rows[bisect_right(self._starts, target) - 1]
        return rows[size - bisect_left(self._rests, min(total - target, back))]


def _checked(weight: Any) -> float:
    try:
        if 0 <= weight <= HEAVIEST:
            return float(weight)
    except TypeError:
        pass
    raise InvalidValue(f"{ROW_WEIGHT}, not {weight!r}")


class Lotteries:
    """The picks from one query parameter, in one run. Callers with equal queries share a pass."""

    def __init__(self, source: "Snapshot") -> None:
        self._source = source
        self._first: dict[Hashable, int] = {}  # who was the first to ask
        self._shared: dict[Hashable, tuple[Lottery, dict[int, int]]] = {}  # and each id's place

    def pick(self, request: Request, weight: Weight | None, draw: int, me: int) -> Row | None:
        key = self._key(request, weight)
        if key is None or self._is_alone(key, me):
            return Lottery(self._source.rows(request), weight).pick(draw)
        if key not in self._shared:
            rows = self._source.everyone(request)
            self._shared[key] = Lottery(rows.values(), weight), {e: n for n, e in enumerate(rows)}
        lottery, places = self._shared[key]
        return lottery.pick(draw, places.get(me))

    def _is_alone(self, key: Hashable, me: int) -> bool:
        """A lambda may fail on the caller's own row, so it meets that only once another asks."""
        return me != 0 and self._first.setdefault(key, me) == me and key not in self._shared

    def _key(self, request: Request, weight: Weight | None) -> Hashable | None:
        if request.within or request.linked or request.limit is not None:
            return None
        if len(self._first) + len(self._shared) > MOST_KEPT:
            self._first, self._shared = {}, {}
        lambdas = fingerprint((request.where, request.order, weight))
        return None if lambdas is None else (replace(request, where=(), order=()), lambdas)
