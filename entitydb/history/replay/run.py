"""Replay a range of ticks, leaving out those that need history which has been forgotten."""

import logging
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import Any, Generic, TypeVar

from entitydb.errors import InvalidValue, NotFound, ReplayError, TickError
from entitydb.history import ticks
from entitydb.history.forget import forgotten_at
from entitydb.history.fork import copy_world, forking
from entitydb.history.moments import Moment
from entitydb.history.replay.player import Player
from entitydb.history.replay.rules import Rules
from entitydb.history.replay.store import ReplayStore
from entitydb.schema.values import shown
from entitydb.storage.user_sql import statements

log = logging.getLogger("entitydb")

R = TypeVar("R", bound=Rules)


class Replay(Generic[R]):
    """The ticks from `start` to `stop`, both included. None is the first recorded; the present."""

    def __init__(self, rules: R, start: int | None, stop: int | None) -> None:
        self.rules, self.source = rules, rules.store
        with self.source.transaction(write=False):
            if self.source.clock.stepping:
                raise InvalidValue("A system cannot replay its world: the tick is not finished.")
            if not self.source.recording:
                raise NotFound("This world keeps no history (record_every=None), so has no replay.")
            present = self.source.clock.tick
            self.start = ticks.first(self.source) if start is None else start
            self.stop = present if stop is None else stop
            base = ticks.recorded_up_to(self.source, self.start)
            if base is None or self.start > present:
                self.source.past.require(self.start)
            if self.stop > present:
                self.source.past.require(self.stop)
            if self.stop < self.start:
                raise InvalidValue(f"stop is {shown(stop)}, which is before tick {self.start}.")
            self.base: int = present if base is None else base
            # The ticks that format 1 made come first, so the first tells whether there are any.
            self.imitating = Moment(self.source, self.base + 1).compensated() is None
            self.forgotten_at = forgotten_at(self.source) or 0
        self._doubt: ReplayError | TickError | None = None  # a failure not yet put down to `forget`
        self._history_suffices = False  # a tick that read history has matched

    def run(self, wrap: Callable[[R], Any]) -> Iterator[tuple[int, R]]:
        """Yield each tick when a scratch world has reached it. `wrap` makes that a `World`."""
        base: int | None = self.base
        while base is not None and base <= self.stop:
            with closing(ReplayStore(self.source, self.imitating)) as scratch:
                rules = self._copy(scratch, base)
                base = yield from self._play(Player(scratch, rules, wrap(rules)), rules, base)
        if self._doubt:
            raise self._undecided(self._doubt)

    def _copy(self, scratch: ReplayStore, base: int) -> R:
        source, rules = self.source, self.rules.for_store(scratch)
        with source.transaction(write=False):
            source.past.require(base)
            every = source.record_every if self._looks_back(scratch) else None
            moment = Moment(source, base)
            with forking(moment, scratch, every):
                copy_world(moment, scratch, every)
        rules.adopt()
        return rules

    def _looks_back(self, scratch: ReplayStore) -> bool:
        """Tell whether a tick could read history. If not, the scratch world keeps none."""
        systems = self.rules.systems
        if any(system.taking("world") for system in systems):
            return True
        texts = [item.code for item in scratch.foreign if item.acts_unasked]
        texts += [_text(scratch, s.statement) for s in systems if s.statement is not None]
        return any(map(scratch.names_history, texts))

    def _play(
        self, player: Player, rules: R, base: int
    ) -> Generator[tuple[int, R], None, int | None]:
        """Yield ticks from a recorded one. Gives the next to start from, if some are left out."""
        span = range(base, base + 1)
        for tick in range(base, self.stop + 1):
            with self.source.transaction(write=False):
                if tick > span[-1]:
                    span = range(tick, max(tick, ticks.at_or_after(self.source, tick)) + 1)
                    if not self._begin(player, span):
                        return span[-1]
                elif tick > base:
                    player.make(tick)
            if tick >= self.start:
                yield tick, rules
        return None

    def _begin(self, player: Player, span: range) -> bool:
        """Make a span's first tick, or tell that the span needs history that has been forgotten.

        How far back SQL looks is not known. If the first spans that read history differ and a later
        one matches, it looks back no further than that. Any other failure could have either cause.
        """
        scratch, had_more = player.scratch, span[0] <= self.forgotten_at
        scratch.read_history = scratch.missed_tick = False
        systems = self.rules.systems
        may_read = any(s.statement is not None or s.taking("world") for s in systems)
        try:
            player.begin_span(span, rehearse=had_more and may_read)
        except (ReplayError, TickError) as failure:
            if not had_more or not (scratch.missed_tick or scratch.read_history):
                raise
            if not scratch.missed_tick:
                if self._history_suffices:
                    raise self._undecided(failure) from None
                self._doubt = self._doubt or failure
            log.warning(
                "Tick %d of %s read history that has been forgotten, so it was not checked.",
                span[-1],
                self.source.db.label,
            )
            return False
        if scratch.read_history:
            self._doubt, self._history_suffices = None, True
        return True

    def _undecided(self, failure: ReplayError | TickError) -> NotFound:
        found = failure.difference if isinstance(failure, ReplayError) else str(failure).rstrip(".")
        return NotFound(
            f"The replay cannot check the ticks up to {self.forgotten_at}: their systems read "
            f"history, some of which has been forgotten since. That, or a change of the rules, "
            f"explains this: {found}. Check later ticks with replay(start={self.forgotten_at})."
        )


def _text(scratch: ReplayStore, statement: Any) -> str:
    return statements.prepare(scratch.dialect, statement, {"tick": 0, "dt": 0.0, "time": 0.0}).text
