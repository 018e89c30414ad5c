"""Make a recording's ticks in a scratch world, in the circumstances in which they were made.

A save does not record them all: how format 1 added floats, and since when it has had each of a
user's triggers and unique indexes. So the ticks up to the next one that can be compared are tried
in each way that is possible, and any way that matches is right.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from entitydb.databases.foreign import ForeignObject
from entitydb.databases.sums import Compensation
from entitydb.errors import InvalidValue, ReplayError, SaveError, SQLError, TickError
from entitydb.history import ticks
from entitydb.history.moments import Moment
from entitydb.history.replay.recording import apply_inputs, compare
from entitydb.history.replay.rules import Rules
from entitydb.history.replay.store import ReplayStore


@dataclass(frozen=True)
class _Way:
    """One guess at the circumstances of a span of ticks."""

    sums: Compensation
    added: tuple[ForeignObject, ...] = ()  # the triggers and indexes that were made before it


class _Undo(Exception):
    """Rolls back a trial."""


class Player:
    """Steps one scratch world. Call it inside a transaction of the source."""

    def __init__(self, scratch: ReplayStore, rules: Rules, world: Any) -> None:
        self.source, self.scratch = scratch.source, scratch
        self.rules, self.world = rules, world
        self.summation = scratch.db.summation
        self.sums = Compensation()  # for the ticks that do not say
        self.lacking = [item for item in scratch.foreign if item.acts_unasked]
        self.has_copies = False
        self.span = range(0)  # from one comparison to the next, which ends it

    def begin_span(self, span: range, rehearse: bool) -> None:
        """Make a span's first tick, having chosen a way that suits all of its ticks.

        With `rehearse`, a span that does not match raises here, even if there is only one way.
        """
        self.span, ways = span, self._ways(span[0])
        if len(span) == 1 and len(ways) > 1:  # most match in the first way, and need no trial
            try:
                with self.scratch.transaction(write=True):
                    self.make(span[0])
                return
            except (ReplayError, TickError):
                if not self.summation.used and not self.lacking:
                    raise
        if len(ways) > 1 or (rehearse and len(span) > 1):
            way = self._best_way(ways, rehearse)
            self.sums = way.sums
            self._take_on(way.added)
            self.lacking = [item for item in self.lacking if item not in way.added]
        self.make(span[0])

    def _ways(self, tick: int) -> list[_Way]:
        """Give the ways in which a span may have been made, with the one that last worked first."""
        additions = dict.fromkeys([(), *((item,) for item in self.lacking), tuple(self.lacking)])
        return [_Way(sums, added) for added in additions for sums in self._ways_to_add(tick)]

    def _ways_to_add(self, tick: int) -> list[Compensation]:
        ways = self.summation.candidates(Moment(self.source, tick).compensated())
        return sorted(ways, key=lambda way: way != self.sums)

    def _best_way(self, ways: list[_Way], must_match: bool) -> _Way:
        """Give a way in which the span matches, or else the one that matches most entities."""
        failures: dict[_Way, Exception] = {}
        for way in ways:
            try:
                self._try(way)
            except (ReplayError, TickError, InvalidValue, SQLError) as error:
                failures[way] = error
            else:
                return way
        if refusals := [error for error in failures.values() if isinstance(error, SQLError)]:
            raise refusals[0]  # the way that could not be tried may be the right one
        best = max(ways, key=lambda way: _progress(failures[way]))
        if must_match:
            raise failures[best]
        return best

    def _try(self, way: _Way) -> None:
        before = self.sums, self.has_copies
        try:
            with suppress(_Undo), self.scratch.transaction(write=True):
                self.sums = way.sums
                self._take_on(way.added)
                for tick in self.span:
                    self.make(tick)
                raise _Undo
        finally:
            self.sums, self.has_copies = before

    def _take_on(self, items: tuple[ForeignObject, ...]) -> None:
        if items:
            with self.scratch.transaction(write=True):
                self.scratch.take_on(items)
            self.has_copies = True

    def make(self, tick: int) -> None:
        """Make a tick and give it its inputs."""
        source, scratch = self.source, self.scratch
        made = ticks.made(source, tick)
        if made is None:
            raise SaveError(f"Tick {tick} was rewound or forgotten while it was being replayed.")
        (dt, recorded), after = made, Moment(source, tick)
        self.summation.imitate(self._ways_to_add(tick)[0])
        if self.has_copies:
            with scratch.transaction(write=True):
                self.rules.step(self.world, dt)
                scratch.require_contained()
        else:
            self.rules.step(self.world, dt)
        with scratch.transaction(write=True):
            if recorded:
                compare(Moment(source, tick, inputs=False), scratch, self.span.start - 1)
            apply_inputs(after, scratch, self.has_copies)
            if after.live and not recorded:
                compare(after, scratch, self.span.start - 1)


def _progress(failure: Exception) -> int:
    """Tell how far a trial got, as the first entity that differs."""
    if isinstance(failure, ReplayError):
        return int(failure.difference.entity or 0)
    return -1
