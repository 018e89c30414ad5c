"""Compare a scratch world with a recorded tick, and give it that tick's inputs."""

from collections.abc import Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from typing import Any

from entitydb.databases.clauses import emptying
from entitydb.errors import ReplayError
from entitydb.history.comparing import Change, changes, mismatches
from entitydb.history.loading import load_rows, set_state
from entitydb.history.moments import Moment, first_key, first_key_of_tick
from entitydb.history.replay.inputs import input_ids, input_rows
from entitydb.history.replay.store import ReplayStore
from entitydb.schema.tables import Table
from entitydb.storage import writes
from entitydb.storage.catalog import all_columns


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


def compare(recorded: Moment, scratch: ReplayStore, since: int) -> None:
    """Raise at the lowest entity that differs. Events are compared from the tick `since`."""
    replayed, found = Moment.now(scratch), list[Change]()
    for saved in scratch.catalog:
        table, after = scratch.types.get(saved.name, saved), first_key_of_tick(since + 1) - 1
        if not (table.public or table.is_delayed):  # marks and removals follow from the rest
            continue
        with closing(recorded.rows(table, after)) as a, closing(replayed.rows(table, after)) as b:
            pairs = mismatches(table, a, b)
            if table.role == "resource":  # one that the game gained later has no early value
                pairs = (pair for pair in pairs if pair[0] is not None)
            named = replace(table, name=table.source) if table.source else table
            first = next((change for pair in pairs for change in changes(named, *pair)), None)
        found += [first] if first else []
    was, now = recorded.state()["next_id"], replayed.state()["next_id"]
    if not found and was != now:
        found.append(Change(None, "game_object", "next_id", was, now))
    if found:
        difference = Difference(recorded.tick, *min(found, key=lambda change: change.entity or 0))
        raise ReplayError(
            f"The replay differs from the recording: {difference}. The rules have changed, or a "
            "system depends on something other than the world, its Random and its Tick."
            f"{_other_causes(scratch)}",
            difference,
        )


def _other_causes(scratch: ReplayStore) -> str:
    names = {item.name for item in scratch.foreign if item.acts_unasked} | scratch.tables_copied
    if not names:
        return ""
    return f" Or it depends on something of your own that has changed: {', '.join(sorted(names))}."


def apply_inputs(moment: Moment, scratch: ReplayStore, has_foreign_triggers: bool) -> None:
    """Copy the rows as they were written. What triggers did then is among them, so skip those."""
    source, written, capture = moment.store, moment.written(), scratch.db.capture
    state = Moment.now(scratch).state()  # first: with no triggers, a despawn would free its id
    scratch.ensure(table for table in source.catalog if table.name not in scratch.catalog.tables)
    if has_foreign_triggers:
        skipping = capture.silenced(scratch.triggers([*written, *_sent(moment)]))
    else:
        skipping = capture.suspended(scratch.triggers(written)) if written else nullcontext()
    with skipping:
        for table in written:
            _replace_rows(moment, scratch, table)
        for table in source.catalog.of_role("event"):
            sent = moment.rows(table, first_key(moment.number) - 1)
            load_rows(scratch, table.name, all_columns(table), sent)
    made, now = Moment(source, moment.tick, inputs=False).state(), moment.state()
    changed = {name: value for name, value in now.items() if value != made[name]}
    if changed or written:
        set_state(scratch, moment.tick, state | changed)


def _sent(moment: Moment) -> Iterator[Table]:
    """Yield the event tables that had inputs."""
    for table in moment.store.catalog.of_role("event"):
        with closing(moment.rows(table, first_key(moment.number) - 1)) as rows:
            if next(rows, None):
                yield table


def _replace_rows(moment: Moment, scratch: ReplayStore, table: Table) -> None:
    if table.role == "resource":
        rows = [row[2:] for row in input_rows(moment, table)]
        scratch.db.run(emptying(table.name))
        load_rows(scratch, table.name, table.columns, rows[:1])
        scratch.recorder.note_resource(table)
        return
    # All go before any comes, as a user's unique index would refuse two that swap a value.
    for ids in input_ids(moment, table):
        writes.remove(scratch, table, ids)
        scratch.recorder.note_ids(table, ids)
    kept = ((entity, *fields) for entity, gone, *fields in input_rows(moment, table) if not gone)
    load_rows(scratch, table.name, all_columns(table), kept)
