"""Run a recording's systems again in a scratch world, and compare with what was recorded."""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

from entitydb.databases.base import ID_COLUMN, batched
from entitydb.databases.sums import Compensation
from entitydb.errors import InvalidValue, NotFound, ReplayError, SaveError, TickError
from entitydb.runtime.stepper import Stepper
from entitydb.schema.tables import Column, Table
from entitydb.schema.values import shown
from entitydb.storage import writes
from entitydb.storage.catalog import all_columns
from entitydb.storage.comparing import Change, changes, mismatches
from entitydb.storage.copying import copy_world, forking, load_rows, set_state
from entitydb.storage.moments import Moment, first_key, portable
from entitydb.storage.reader import require_recorded
from entitydb.storage.recorder import note_rows
from entitydb.storage.store import Store


@dataclass(frozen=True)
class Difference:
    """Where a replay first left its recording. The other fields read as in `World.diff`."""

    tick: int
    entity: int | None
    component: str
    field: str | None
    recorded: Any
    replayed: Any

    def __str__(self) -> str:
        what = self.component + (f".{self.field}" if self.field else "")
        whose = "" if self.entity is None else f" of entity {self.entity}"
        return (
            f"at tick {self.tick}, {what}{whose} was recorded as {self.recorded!r} "
            f"but replayed as {self.replayed!r}"
        )


class Scratch(Store):
    """The world in which a recording runs again. It lasts as long as the replay."""

    replaying = True

    def __init__(self, source: Store, imitating: bool = False) -> None:
        db = source.db.scratch_copy()
        if imitating:
            db.summation.take_over_compiled_sums()
        super().__init__(db, writable=True)
        self.source = source

    def _check_usable(self, write: bool) -> None:
        if self.closed:
            raise SaveError(
                "This tick belongs to a replay that has ended. Read each tick inside the loop, "
                "or fork it there to keep it."
            )
        super()._check_usable(write)


class Replay:
    """The ticks from `start` to `stop`, both included. None is the first recorded; the present."""

    def __init__(self, stepper: Stepper, start: int | None, stop: int | None) -> None:
        self.rules, self.source = stepper, stepper.store
        with self.source.transaction(write=False):
            if self.source.clock.stepping:
                raise InvalidValue("A system cannot replay its world: the tick is not finished.")
            if not self.source.recording:
                raise NotFound("This world keeps no history (record_every=None), so has no replay.")
            present = self.source.clock.tick
            kept = "SELECT {}(tick) FROM entitydb_moment WHERE half = 0 AND recorded = 1"
            first = self.source.db.scalar(kept.format("min"))
            self.start = start if start is not None else present if first is None else first
            self.stop = present if stop is None else stop
            base = self.source.db.scalar(kept.format("max") + " AND tick <= :t", {"t": self.start})
            if base is None or self.start > present:
                require_recorded(self.source, self.start)
            if self.stop > present:
                require_recorded(self.source, self.stop)
            if self.stop < self.start:
                raise InvalidValue(f"stop is {shown(stop)}, which is before tick {self.start}.")
            self.base: int = present if base is None else base
            # The ticks that format 1 made come first, so the first tells whether there are any.
            self.imitating = Moment(self.source, self.base + 1).compensated() is None

    def run(self, wrap: Callable[[Stepper], Any]) -> Iterator[tuple[int, Stepper]]:
        """Yield each tick when the scratch world has reached it. `wrap` makes that a `World`."""
        with closing(Scratch(self.source, self.imitating)) as scratch:
            stepper = self._copy(scratch)
            player = _Player(self.source, stepper, wrap(stepper), self.base)
            for tick in range(self.base, self.stop + 1):
                if tick > self.base:
                    player.advance(tick)
                if tick >= self.start:
                    yield tick, stepper

    def _copy(self, scratch: Store) -> Stepper:
        source, stepper = self.source, self.rules.for_store(scratch)
        # Only a system that takes the World or is written in SQL can look at history.
        looks_back = any(
            rule.system.taking("world") or "_history" in str(rule.system.statement)
            for rule in stepper.rules
        )
        every = source.record_every if looks_back else None
        with source.transaction(write=False):
            require_recorded(source, self.base)
            moment = Moment(source, self.base)
            with forking(moment, scratch, every):
                copy_world(moment, scratch, every)
        stepper.adopt()
        return stepper


class _Undo(Exception):
    """Rolls back a trial."""


class _Player:
    """Makes a recording's ticks in a scratch world, adding floats as they were added then.

    Format 1 does not say how that was. There, the ticks up to the next one that can be compared
    are tried in each way that the database has had, and any way that matches is right.
    """

    def __init__(self, source: Store, stepper: Stepper, world: Any, base: int) -> None:
        self.source, self.stepper, self.world = source, stepper, world
        self.scratch, self.summation = stepper.store, stepper.store.db.summation
        self.way = Compensation()  # for the ticks that do not say
        self.span = range(base, base + 1)  # from one comparison to the next, which ends it

    def advance(self, tick: int) -> None:
        with self.source.transaction(write=False):
            if tick - 1 == self.span[-1]:
                self.span = range(tick, self._next_compared(tick) + 1)
                self._begin_span()
            else:
                self._make(tick, self.way)

    def _begin_span(self) -> None:
        """Make the span's first tick, having chosen a way that suits all of its ticks."""
        tick = self.span[0]
        ways = self._ways(tick)
        if len(ways) > 1 and len(self.span) == 1:  # most match in the first way, and need no trial
            try:
                with self.scratch.transaction(write=True):
                    self._make(tick, ways[0])
                return
            except (ReplayError, TickError):
                if not self.summation.used:
                    raise
        if len(ways) > 1:
            self.way = self._best_way(ways)
        self._make(tick, self.way)

    def _ways(self, tick: int) -> list[Compensation]:
        """Give the ways in which a tick may have added, with the one that last worked first."""
        ways = self.summation.candidates(Moment(self.source, tick).compensated())
        return sorted(ways, key=lambda way: way != self.way)

    def _next_compared(self, tick: int) -> int:
        sql = (
            "SELECT tick FROM entitydb_moment WHERE half = 0 AND recorded = 1 AND tick >= :t "
            "ORDER BY tick LIMIT 1"
        )
        return self.source.db.scalar(sql, {"t": tick}) or max(tick, self.source.clock.tick)

    def _best_way(self, ways: list[Compensation]) -> Compensation:
        """Give a way in which the span matches, or else the one that matches most entities."""
        reached = {}
        for way in ways:
            try:
                self._try(way)
            except ReplayError as error:
                reached[way] = error.difference.entity or 0
            except TickError:
                reached[way] = -1
            else:
                return way
        return max(ways, key=reached.__getitem__)

    def _try(self, way: Compensation) -> None:
        with suppress(_Undo), self.scratch.transaction(write=True):
            for tick in self.span:
                self._make(tick, way)
            raise _Undo

    def _make(self, tick: int, guess: Compensation) -> None:
        """Make a tick and give it its inputs."""
        source, scratch = self.source, self.scratch
        sql = "SELECT dt, recorded FROM entitydb_moment WHERE tick = :t AND half = 0"
        found = source.db.rows(sql, {"t": tick})
        if not found:
            raise SaveError(f"Tick {tick} was rewound or forgotten while it was being replayed.")
        (dt, recorded), after = found[0], Moment(source, tick)
        ways = self._ways(tick)
        self.summation.imitate(guess if guess in ways else ways[0])
        self.stepper.step(self.world, dt)
        with scratch.transaction(write=True):
            if recorded:
                _compare(Moment(source, tick, inputs=False), scratch, self.span.start - 1)
            _apply_inputs(after, scratch)
            if after.live and not recorded:
                _compare(after, scratch, self.span.start - 1)


def _compare(recorded: Moment, scratch: Store, since: int) -> None:
    """Raise at the lowest entity that differs. Events are compared from the tick `since`."""
    replayed, found = Moment.now(scratch), list[Change]()
    for saved in scratch.catalog:
        table, after = scratch.types.get(saved.name, saved), first_key(2 * since + 2) - 1
        if not table.public:  # marks and removals follow from the rest
            continue
        with closing(recorded.rows(table, after)) as a, closing(replayed.rows(table, after)) as b:
            pairs = mismatches(table, a, b)
            if table.role == "resource":  # one that the game gained later has no early value
                pairs = (pair for pair in pairs if pair[0] is not None)
            first = next((change for pair in pairs for change in changes(table, *pair)), None)
        found += [first] if first else []
    was, now = recorded.state()["next_id"], replayed.state()["next_id"]
    if not found and was != now:
        found.append(Change(None, "game_object", "next_id", was, now))
    if found:
        difference = Difference(recorded.tick, *min(found, key=lambda change: change.entity or 0))
        raise ReplayError(
            f"The replay differs from the recording: {difference}. The rules have changed, or a "
            "system depends on something other than the world, its Random and its Tick.",
            difference,
        )


def _apply_inputs(moment: Moment, scratch: Store) -> None:
    """Copy the rows as they were written. What triggers did then is among them, so skip those."""
    source, written = moment.store, moment.written()
    state = Moment.now(scratch).state()  # first: with no triggers, a despawn would free its id
    scratch.ensure(table for table in source.catalog if table.name not in scratch.catalog.tables)
    if written:
        with scratch.db.capture.suspended(scratch.triggers(written)):
            for table in written:
                _replace_rows(moment, scratch, table)
    for table in source.catalog.of_role("event"):
        sent = moment.rows(table, first_key(moment.number) - 1)
        load_rows(scratch, table.name, all_columns(table), sent)
    made, now = Moment(source, moment.tick, inputs=False).state(), moment.state()
    changed = {name: value for name, value in now.items() if value != made[name]}
    if changed or written:
        set_state(scratch, moment.tick, state | changed)


def _replace_rows(moment: Moment, scratch: Store, table: Table) -> None:
    columns = [ID_COLUMN, Column("gone", "int"), *table.columns]
    for batch in batched(portable(columns, moment.store.db.scan(moment.input_select(table)))):
        ids = [row[0] for row in batch]
        if table.role == "resource":
            scratch.db.run(f'DELETE FROM "{table.name}"')
            scratch.db.insert_many(table.name, table.columns, [batch[0][2:]])
        else:
            writes.remove(scratch, table, ids)
            kept = [(row[0], *row[2:]) for row in batch if not row[1]]
            scratch.db.insert_many(table.name, all_columns(table), kept)
        listed = f"SELECT value AS n FROM ({scratch.dialect.id_list('ids')}) AS _listed"
        note_rows(scratch, table, listed, {"ids": scratch.db.pack_ids(ids)})
