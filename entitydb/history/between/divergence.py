"""Find the first tick at which two worlds differ. Use in transactions.

Worlds can differ and later agree again, so no tick may be skipped. Reading each tick whole would
cost entities times ticks. Instead one pass over each log gives a digest of its table at every
moment, and rows are compared only where two digests differ.
"""

import hashlib
import marshal
import math
import time
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import sqlalchemy as sa

from entitydb.history import ticks as readable
from entitydb.history.between.differences import Pair, pairs
from entitydb.history.log import AT, EPOCH, LOG_COLUMNS, LOG_ID, MOMENT, Log
from entitydb.history.moments import Moment, portable
from entitydb.schema.tables import Column, Table
from entitydb.schema.values import Row
from entitydb.storage.store import Store

_TICKS_AT_ONCE = 1000


class Search(NamedTuple):
    """How far a search has come."""

    found: int | None  # the first tick at which the worlds differ
    agreed: int | None  # the last past tick at which they agree, after which a search can resume
    compared: int | None  # the same, or else a present tick, which inputs may still change
    finished: bool


def search(
    left: Store, right: Store, after: int | None = None, seconds: float = math.inf
) -> Search:
    """Compare the ticks that both worlds recorded `after` one, until the time is up."""
    matched, present = pairs(left, right), min(left.clock.tick, right.clock.tick)
    start, agreed = 0 if after is None else after + 1, after
    started, deadline = time.monotonic(), None
    with ExitStack() as stack:
        followers = [_Follower(stack, pair, Moment(left, start), right) for pair in matched]
        for tick in _common_ticks(left, right, start, present - 1):
            moments = Moment(left, tick), Moment(right, tick)
            if any(follower.differs(*moments) for follower in followers):
                return Search(tick, agreed, agreed, True)
            agreed, now = tick, time.monotonic()
            # Resuming reads an epoch of each log again, which must not be most of the work.
            deadline = deadline or now + max(seconds, 3 * (now - started))
            if now > deadline:
                return Search(None, agreed, agreed, False)
    if not all(readable.is_readable(store, present) for store in (left, right)):
        return Search(None, agreed, agreed, True)
    if any(_differs(pair, Moment(left, present), Moment(right, present)) for pair in matched):
        return Search(present, agreed, agreed, True)
    return Search(None, agreed, present, True)


def _common_ticks(left: Store, right: Store, first: int, last: int) -> Iterator[int]:
    while ticks := readable.between(left, first, last, _TICKS_AT_ONCE):
        yield from sorted({*ticks} & {*readable.between(right, ticks[0], ticks[-1])})
        first = ticks[-1] + 1


def _differs(pair: Pair, left: Moment, right: Moment) -> bool:
    with closing(pair.mismatches(left, right)) as found:
        return next(found, None) is not None


class _Follower:
    """Follows one type through both histories, to ever later ticks."""

    def __init__(self, stack: ExitStack, pair: Pair, start: Moment, right: Store) -> None:
        self._pair = pair
        moments = start, Moment(right, start.tick)
        self._sides = [
            _Digest(stack.enter_context(closing(_digests(moment, table, pair.names))))
            for moment, table in zip(moments, pair.sides, strict=True)
        ]
        self._agreeing = (0, 0)

    def differs(self, left: Moment, right: Moment) -> bool:
        digests = self._sides[0].at(left.number), self._sides[1].at(right.number)
        if digests[0] == digests[1] or digests == self._agreeing:
            return False
        self._agreeing = digests  # equal values may be stored unlike, as 1 and 1.0 are
        return _differs(self._pair, left, right)


class _Digest:
    """A table's digest, asked for at ever later moments."""

    def __init__(self, changes: Iterator[tuple[int, int]]) -> None:
        self._changes, self._value = changes, 0
        self._next: tuple[int, int] | None = (0, 0)

    def at(self, moment: int) -> int:
        while self._next and self._next[0] <= moment:
            self._value, self._next = self._next[1], next(self._changes, None)
        return self._value


def _digests(
    start: Moment, table: Table | None, names: tuple[str, ...]
) -> Generator[tuple[int, int], None, None]:
    """Give each moment at which a table changed, with the sum of its rows' hashes then."""
    if table is None:
        return
    columns = [*(Column(name, "int") for name in LOG_COLUMNS), *map(table.column, names)]
    query = _epochs_from(Log.of(start.store.catalog, table), names)
    with closing(start.store.db.scan(query, start.parameters)) as rows:
        for epoch, logged in groupby(portable(columns, rows), itemgetter(0)):
            total = 0
            for moment, change in sorted(_changes_in(epoch, logged).items()):
                total += change
                yield moment, total


def _changes_in(epoch: int, logged: Iterable[Row]) -> dict[int, int]:
    """Give, by moment, how much the sum of hashes changes in one epoch."""
    changes: dict[int, int] = defaultdict(int, {epoch: 0})
    held = 0
    for _, entity, moment, born, gone, *values in logged:
        new = 0 if gone else _hash([entity, values])
        changes[max(epoch, born, moment)] += new - held if moment else new
        held = new
    return changes


def _hash(values: list[Any]) -> int:
    try:
        encoded = marshal.dumps(values, 2)  # far quicker than writing out floats
    except ValueError:  # such as a date
        encoded = repr(values).encode()
    return int.from_bytes(hashlib.blake2b(encoded, digest_size=16).digest())


@lru_cache(maxsize=256)
def _epochs_from(log: Log, names: tuple[str, ...]) -> sa.Select[Any]:
    row = log.rows.c
    rows = sa.select(*(row[name] for name in (*LOG_COLUMNS, *names)))
    first = sa.func.coalesce(log.epoch_at(AT), 0)
    return rows.where(row[EPOCH] >= first).order_by(row[EPOCH], row[LOG_ID], row[MOMENT])
