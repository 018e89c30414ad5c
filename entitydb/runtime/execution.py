"""Take the steps of a compiled system."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from entitydb.compiler.ir import plan as steps
from entitydb.compiler.ir.plan import Step, Values
from entitydb.compiler.ir.relations import Temp
from entitydb.compiler.sql.statements import Script
from entitydb.history import takeover
from entitydb.history.policy import FEW_ROWS
from entitydb.runtime.context import Context
from entitydb.storage import writes
from entitydb.storage.store import Store

_MOST_UNTESTED_RUNS = 15


@dataclass
class _Record:
    """What an update did lately."""

    rows: int = 0
    skip_equality_test: int = 0  # how many more runs may assume that it changes every row
    trust: int = 0  # the same, after the next run that shows it


class Execution:
    """A script at work on one save. A rollback discards it, with what it knew."""

    context: Context
    fallback: "Execution | None" = None  # of the plan for what the guard finds

    def __init__(self, store: Store, script: Script) -> None:
        self.store, self.script, self.graph = store, script, script.plan.graph
        self.values: Values = {}
        self.filled: dict[Temp, int] = {}  # the rows in each temporary table
        self.records: defaultdict[Step, _Record] = defaultdict(_Record)
        self._take: dict[type[Step], Callable[[Any], object]] = {
            steps.Clear: lambda step: self._clear(step.temp),
            steps.Fill: self._fill,
            steps.Measure: self._measure,
            steps.Annotate: self._run,
            steps.Insert: self._run,
            steps.Delete: self._run,
            steps.Update: self._update,
            steps.Despawn: self._despawn,
            steps.If: self._if,
            steps.Repeat: self._repeat,
        }

    def once(self, context: Context) -> bool:
        """Run the plan, unless its guard finds a row. Tell whether it ran."""
        self.context, values = context, self.values
        for name, get in self.script.getters.items():
            values[name] = get(context)
        guard = self.script.plan.guard
        if guard and self.store.db.rows(self.script.statements[guard], values):
            return False
        self._steps(self.script.plan.steps[1:] if guard else self.script.plan.steps)
        while self.filled:
            temp, rows = self.filled.popitem()
            self.store.db.clear(self.script.temps[temp], rows)
        return True

    def _steps(self, listed: Sequence[Step]) -> None:
        for step in listed:
            self._take[type(step)](step)

    def _run(self, step: steps.Action) -> int:
        return self.store.db.run(self.script.statements[step], self.values)

    def _clear(self, temp: Temp) -> None:
        if temp in self.filled:
            self.store.db.clear(self.script.temps[temp], self.filled.pop(temp))

    def _fill(self, step: steps.Fill) -> None:
        if not step.appends:
            self._clear(step.temp)
        rows = self._run(step)
        self.filled[step.temp] = self.filled.get(step.temp, 0) + rows
        if step.counted:
            self.values[step.counted] = rows

    def _measure(self, step: steps.Measure) -> None:
        (row,) = self.store.db.rows(self.script.statements[step], self.values)
        self.values.update(step.derive(row))

    def _despawn(self, step: steps.Despawn) -> None:
        if self._run(step):
            store, taken = self.store, self.context.taken_over
            writes.despawn_doomed(store, partial(takeover.note_doomed, store, taken))
            self.context.resources.clear()

    def _if(self, step: steps.If) -> None:
        if self.values[self.graph.names[step.parameter]]:
            self._steps(step.steps)

    def _repeat(self, step: steps.Repeat) -> None:
        names, rounds = self.graph.names, self.script.plan.round
        for turn in step.turns(self.values):
            self.values[names[step.parameter]] = turn
            if rounds and step.parameter is rounds.parameter:
                self.context.round = turn
                for name, get in self.script.round_getters.items():
                    self.values[name] = get(self.context)
            self._steps(step.steps)

    def _update(self, step: steps.Update) -> None:
        store, db, record = self.store, self.store.db, self.records[step]
        is_taken_over = step.table.name in self.context.taken_over
        if is_taken_over and step.upsert:
            record.rows = db.run(self.script.upsert(step.upsert), self.values)
            return
        untested = step.unconditional if record.skip_equality_test else None
        beside_trigger = bool(store.dialect.no_undo) and self._has_foreign_trigger(step)
        sql = self.script.update(untested or step, beside_trigger)
        if record.rows < FEW_ROWS or is_taken_over:
            record.rows = db.run(sql, self.values)
        else:
            run = partial(db.run_scanning if untested else db.run, sql, self.values)
            record.rows = store.recorder.update(step.table, record.rows, run)
        if untested:
            record.skip_equality_test -= 1
        elif self._changes_every_row(step, record.rows):  # then now and then is enough to check
            record.skip_equality_test = record.trust
            record.trust = min(2 * record.trust + 1, _MOST_UNTESTED_RUNS)
        else:
            record.trust = 0

    def _changes_every_row(self, step: steps.Update, changed: int) -> bool:
        """Tell whether an update might as well write the rows that stay equal too."""
        return (
            step.unconditional is not None
            and not self.context.exact
            and self.store.sizes.is_much_of(step.table, changed, 0.9)
            and not self._has_foreign_trigger(step)  # which would see those rows
        )

    def _has_foreign_trigger(self, step: steps.Update) -> bool:
        return self.store.db.capture.has_foreign_trigger(step.table.name)
