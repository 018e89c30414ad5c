"""Run a system as SQL."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from entitydb.compiler.frontend.captured import holds
from entitydb.compiler.frontend.systems import trace_system
from entitydb.compiler.lowering import Lead, lower
from entitydb.compiler.plan import Plan, Repeat, Step, Values
from entitydb.databases.dialect import Dialect
from entitydb.databases.sums import FloatSums
from entitydb.runtime.context import Context
from entitydb.runtime.sql_format import commented, laid_out
from entitydb.schema.selection import Selection
from entitydb.schema.systems import System
from entitydb.schema.tables import Table
from entitydb.storage import churn, joins, writes
from entitydb.storage.store import Store

_MOST_BLIND_RUNS = 15
_REVIEW_TICKS = 32


class Compiled:
    """A system's program, and its plan for each database. Raises CompileError or NoSource."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.program = trace_system(system)
        self._plans: dict[tuple[str, FloatSums, Lead | None], Plan] = {}

    def plan(self, dialect: Dialect, lead: Lead | None = None) -> Plan:
        if self.program.assumptions and not holds(self.program.assumptions, None):
            self.program, self._plans = trace_system(self.system), {}
        key = dialect.name, dialect.float_sums, lead
        if (plan := self._plans.get(key)) is None:
            plan = self._plans[key] = lower(self.program, dialect, lead)
        return plan

    def plan_for(self, store: Store) -> Plan:
        """Give the plan that suits the sizes of a save's tables."""
        lead, chosen_at = store.cache.get(self, (None, None))
        if chosen_at is None or abs(store.clock.tick - chosen_at) > _REVIEW_TICKS:
            lead = _lead(store, self.system.selection)
            store.cache[self] = lead, store.clock.tick
        return self.plan(store.dialect, lead)

    def run(self, context: Context) -> None:
        store = context.store
        plan = self.plan_for(store)
        if (run := store.cache.get(plan)) is None:
            store.ensure(self.program.tables)
            for statement in plan.ddl:
                store.db.run(statement)
            run = store.cache[plan] = _Run(store, plan)
        run.once(context)

    def explain(self, dialect: Dialect, on: Store | None = None) -> str:
        plan = self.plan_for(on) if on else self.plan(dialect)
        if on:
            for statement in plan.ddl:
                on.db.run(statement)
        return "\n".join(_explained(plan.steps, on)) or "-- changes nothing"


def _lead(store: Store, selection: Selection) -> Lead | None:
    """SQLite keeps no sizes, and PostgreSQL's are often stale, so neither can choose by itself."""
    tables = list(dict.fromkeys(wanted.table for wanted in joins.required(selection)))
    if len(tables) < 2 or joins.starts_narrow(selection):
        return None
    sizes = {table: churn.size(store, table, _REVIEW_TICKS) for table in tables}
    table, most = min(tables, key=sizes.__getitem__), max(sizes.values())
    if most < 1000 or 2 * sizes[table] > most:
        return None
    return Lead(table, rare=8 * sizes[table] < most)


@dataclass
class _Habit:
    """What an update did lately."""

    rows: int = 0
    blind: int = 0  # how many more runs may assume that it changes every row
    trust: int = 0  # the same, after the next run that shows it


class _Run:
    """A plan at work on one save. A rollback discards it, with what it knew."""

    context: Context

    def __init__(self, store: Store, plan: Plan) -> None:
        self.store, self.plan = store, plan
        self.values: Values = {}
        self.filled: dict[str, int] = {}  # the rows in each temporary table
        self.habits: defaultdict[Step, _Habit] = defaultdict(_Habit)

    def once(self, context: Context) -> None:
        self.context, values = context, self.values
        for name, get in self.plan.params.items():
            values[name] = get(context)
        values["after"], values["upto"] = context.events
        self._steps(self.plan.steps)
        while self.filled:
            self.store.db.clear(*self.filled.popitem())

    def _steps(self, steps: Sequence[Step | Repeat]) -> None:
        for step in steps:
            if isinstance(step, Repeat):
                self._repeat(step)
            elif step.updates:
                self._update(step, step.updates)
            else:
                self._statement(step)

    def _repeat(self, repeat: Repeat) -> None:
        for turn in repeat.turns(self.values):
            self.values.update(turn)
            if "round" in turn:
                self.context.round = turn["round"]
                self.values.update(
                    {n: self.plan.params[n](self.context) for n in self.plan.per_round}
                )
            self._steps(repeat.steps)

    def _statement(self, step: Step) -> None:
        store, db = self.store, self.store.db
        for scratch in step.empties:
            db.clear(scratch.name, self.filled.pop(scratch.name, 0))
        if step.measures:
            self.values.update(step.measures(db.rows(step.sql, self.values)[0]))
        elif step.fills:
            if not step.fills.accumulates:
                db.clear(step.into, self.filled.pop(step.into, 0))
            self.filled[step.into] = self.filled.get(step.into, 0) + db.run(step.sql, self.values)
        elif db.run(step.sql, self.values) and step.dooms:
            writes.despawn_doomed(store)
            self.context.resources.clear()

    def _update(self, step: Step, table: Table) -> None:
        """Where an update keeps changing every row, now and then is often enough to check that."""
        store, db, habit = self.store, self.store.db, self.habits[step]
        blind = habit.blind > 0
        sql = db.capture.fitted(step.sweeping if blind else step.sql, table.name)
        if habit.rows < churn.FEW_ROWS:
            habit.rows = db.run(sql, self.values)
        else:
            run = partial(db.sweep if blind else db.run, sql, self.values)
            habit.rows = churn.update(store, table, habit.rows, run)
        if blind:
            habit.blind -= 1
        elif (
            step.sweeping
            and not self.context.exact
            and churn.is_much_of(store, table, habit.rows, 0.9)
            and not db.capture.has_foreign_trigger(
                table.name
            )  # it would see the rows that stay equal
        ):
            habit.blind, habit.trust = habit.trust, min(2 * habit.trust + 1, _MOST_BLIND_RUNS)
        else:
            habit.trust = 0


def _explained(steps: Sequence[Step | Repeat], on: Store | None) -> Iterator[str]:
    for step in steps:
        if isinstance(step, Repeat):
            yield f"-- {step.why}:"
            yield from (textwrap.indent(text, "    ") for text in _explained(step.steps, on))
        else:
            plan = commented(on.db.query_plan(step.sql, None)) if on else ""
            yield laid_out(step.sql) + ";" + " -- these are then despawned" * step.dooms + plan
