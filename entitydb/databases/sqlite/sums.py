"""Sums of floats that are the same on every SQLite.

From 3.43, SQLite's builtin `sum`, `avg` and `total` compensate for rounding. A compiled system's
sum is plain additions in order, as on PostgreSQL, so there it needs an aggregate of ours.
"""

import sqlite3
from functools import reduce
from operator import add

from entitydb.databases.base import Database
from entitydb.databases.sums import FloatSums, Summation

COMPENSATES = sqlite3.sqlite_version_info >= (3, 43)
# Python's sqlite3 crashes if a window function of ours is asked for the value of a frame that has
# had no row. So this frame takes in the current row, and the function leaves that row out.
_OURS = FloatSums("entitydb_sum", "entitydb_sum_preceding", "ROWS UNBOUNDED PRECEDING")
FLOAT_SUMS = _OURS if COMPENSATES else FloatSums()


class SQLiteSummation(Summation):
    """Gives a connection the functions that `FLOAT_SUMS` names."""

    compensates = COMPENSATES

    def __init__(self, db: Database, raw: sqlite3.Connection) -> None:
        self._db, self._raw = db, raw
        if COMPENSATES:
            raw.create_aggregate(_OURS.aggregate, 1, _PlainSum)  # type: ignore[arg-type]
            raw.create_window_function(_OURS.preceding, 1, _PlainSumPreceding)  # type: ignore[arg-type]

    def adapted(self, sql: str) -> str:
        """Give the text to run for a statement of the game's own."""
        return sql


class _PlainSum(list[float | None]):
    """An aggregate that adds in order and skips NULL.

    It collects the terms and adds them at the end, so that no Python code runs for each row.
    """

    step = list.append

    def finalize(self) -> float | None:
        terms = [term for term in self if term is not None]
        return reduce(add, terms, 0.0) if terms else None


class _PlainSumPreceding:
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
