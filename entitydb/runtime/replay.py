"""Run a recording's systems again in a scratch world, and compare with what was recorded."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from entitydb.databases.base import ID_COLUMN, batched
from entitydb.errors import InvalidValue, NotFound, ReplayError, SaveError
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

    def __init__(self, source: Store) -> None:
        super().__init__(source.db.scratch_copy(), writable=True)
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

    def run(self, wrap: Callable[[Stepper], Any]) -> Iterator[tuple[int, Stepper]]:
        """Yield each tick when the scratch world has reached it. `wrap` makes that a `World`."""
        with closing(Scratch(self.source)) as scratch:
            stepper = self._copy(scratch)
            world, compared = wrap(stepper), self.base
            for tick in range(self.base, self.stop + 1):
                if tick > self.base:
                    compared = self._advance(stepper, world, tick, compared)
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

    def _advance(self, stepper: Stepper, world: Any, tick: int, compared: int) -> int:
        """Make a tick and give it its inputs; gives the last tick that has been compared."""
        source, scratch = self.source, stepper.store
        with source.transaction(write=False):
            sql = "SELECT dt, recorded FROM entitydb_moment WHERE tick = :t AND half = 0"
            found = source.db.rows(sql, {"t": tick})
            if not found:
                raise SaveError(
                    f"Tick {tick} was rewound or forgotten while it was being replayed."
                )
            (dt, recorded), after = found[0], Moment(source, tick)
            stepper.step(world, dt)
            with scratch.transaction(write=True):
                if recorded:
                    _compare(Moment(source, tick, inputs=False), scratch, compared)
                _apply_inputs(after, scratch)
                if after.live and not recorded:
                    _compare(after, scratch, compared)
        return tick if recorded else compared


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
