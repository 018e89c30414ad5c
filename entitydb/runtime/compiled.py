"""Run a system as SQL."""

import textwrap
from collections.abc import Iterator, Sequence
from functools import partial

from entitydb.compiler.lowering import lower
from entitydb.compiler.outside import holds
from entitydb.compiler.plan import Plan, Repeat, Step, Values
from entitydb.compiler.systems import trace_system
from entitydb.declare.systems import System
from entitydb.dialects.base import Dialect
from entitydb.runtime.context import Context
from entitydb.runtime.layout import laid_out
from entitydb.storage import writes
from entitydb.storage.store import Store


class Compiled:
    """A system's program, and its plan for each database. Raises CompileError or NoSource."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.program = trace_system(system)
        self._plans: dict[str, Plan] = {}

    def plan(self, dialect: Dialect) -> Plan:
        if not holds(self.program.assumptions, None):
            self.program, self._plans = trace_system(self.system), {}
        if dialect.name not in self._plans:
            self._plans[dialect.name] = lower(self.program, dialect)
        return self._plans[dialect.name]

    def run(self, context: Context) -> None:
        store = context.store
        plan = self.plan(store.dialect)
        if plan not in store.cache:
            store.ensure(self.program.tables)
            for statement in plan.ddl:
                store.db.run(statement)
            store.cache[plan] = {}
        values = {name: get(context) for name, get in plan.params.items()}
        values["after"], values["upto"] = context.events
        filled: dict[str, int] = {}
        _Run(store, context, plan, values, filled).steps(plan.steps)
        for name, rows in filled.items():
            store.db.clear(name, rows)

    def explain(self, dialect: Dialect) -> str:
        return "\n".join(_explained(self.plan(dialect).steps)) or "-- changes nothing"


class _Run:
    def __init__(
        self, store: Store, context: Context, plan: Plan, values: Values, filled: dict[str, int]
    ) -> None:
        self.store, self.context, self.plan = store, context, plan
        self.values, self.filled = values, filled

    def steps(self, steps: Sequence[Step | Repeat]) -> None:
        for step in steps:
            if isinstance(step, Step):
                self._statement(step)
                continue
            for turn in step.turns(self.values):
                self.values.update(turn)
                if "round" in turn:
                    self.context.round = turn["round"]
                    self.values.update(
                        {n: self.plan.params[n](self.context) for n in self.plan.per_round}
                    )
                self.steps(step.steps)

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
        elif step.updates:
            last = store.cache[self.plan]  # how many rows each update changed the time before
            update = partial(db.run, step.sql, self.values)
            last[step] = writes.bulk_update(store, step.updates, last.get(step, 0), update)
        elif db.run(step.sql, self.values) and step.dooms:
            writes.despawn_doomed(store)
            self.context.resources.clear()


def _explained(steps: Sequence[Step | Repeat]) -> Iterator[str]:
    for step in steps:
        if isinstance(step, Repeat):
            yield f"-- {step.why}:"
            yield from (textwrap.indent(text, "    ") for text in _explained(step.steps))
        else:
            yield laid_out(step.sql) + ";" + " -- these are then despawned" * step.dooms
