"""Sums of floats that are the same on every SQLite.

From 3.43, SQLite's builtin `sum`, `avg` and `total` compensate for rounding. A compiled system's
sum is plain additions in order, as on PostgreSQL, so there it needs an aggregate of ours. A game's
own SQL keeps the builtins, and a replay imitates those of the version that made the recording.
"""

import copy
import re
import sqlite3
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from entitydb.databases.base import Database
from entitydb.databases.dialect import Dialect
from entitydb.databases.sqlite.aggregates import (
    IMITATIONS,
    CompensatedSumPreceding,
    PlainSum,
    PlainSumPreceding,
    Sum,
)
from entitydb.databases.sums import Compensation, FloatSums, Summation

COMPENSATES = sqlite3.sqlite_version_info >= (3, 43)
# Python's sqlite3 crashes if a window function of ours is asked for the value of a frame that has
# had no row. So this frame takes in the current row, and the function leaves that row out.
_OURS = FloatSums("entitydb_sum", "entitydb_sum_preceding", frame_end=0)
FLOAT_SUMS = _OURS if COMPENSATES else FloatSums()
_BUILTIN = re.compile(r"\b(sum|total|avg)\b", re.IGNORECASE)  # spares most statements the parser


@cache
def _with_our_sums(dialect: Dialect) -> Dialect:
    """All replays share one dialect, as compiled statements are kept by their dialect."""
    if dialect.float_sums == _OURS:
        return dialect
    changed = copy.copy(dialect)
    changed.float_sums = _OURS
    return changed


class SQLiteSummation(Summation):
    """Gives a connection the functions that `FLOAT_SUMS` names, and those that a replay needs."""

    compensates = COMPENSATES

    def __init__(self, db: Database, raw: sqlite3.Connection) -> None:
        self._db, self._raw = db, raw
        self._way: Compensation | None = None  # None outside a replay
        if COMPENSATES:
            self._define_compiled_sums(PlainSum, PlainSumPreceding)

    def candidates(self, compensated: bool | None) -> list[Compensation]:
        if compensated is not None:
            return [Compensation(builtin=compensated)]
        # In format 1, compiled systems used the builtin too.
        return [Compensation(), Compensation(compiled=True, builtin=True)]

    def take_over_compiled_sums(self) -> None:
        self._db.dialect = _with_our_sums(self._db.dialect)  # for this connection alone
        self._define_compiled_sums(
            partial(self._start_compiled_sum, PlainSum, partial(Sum, compensated=True)),
            partial(self._start_compiled_sum, PlainSumPreceding, CompensatedSumPreceding),
        )

    def imitate(self, way: Compensation) -> None:
        if self._way is None:
            for name, aggregate in IMITATIONS.values():
                start: Any = partial(aggregate, compensated=not COMPENSATES)
                self._raw.create_window_function(name, 1, start)
        self._way, self.used = way, False

    def adapted(self, sql: str) -> str:
        if self._way is None or not _BUILTIN.search(sql):
            return sql
        self.used = True
        if self._way.builtin == COMPENSATES:
            return sql
        from entitydb.databases.sqlite.imitation import with_imitations  # sqlglot is slow to load

        return with_imitations(sql)

    def _define_compiled_sums(self, aggregate: Any, preceding: Any) -> None:
        self._raw.create_aggregate(_OURS.aggregate, 1, aggregate)
        self._raw.create_window_function(_OURS.preceding, 1, preceding)

    def _start_compiled_sum(self, plain: Callable[[], Any], compensated: Callable[[], Any]) -> Any:
        self.used = True
        return compensated() if self._way and self._way.compiled else plain()
