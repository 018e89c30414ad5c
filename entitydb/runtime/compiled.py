"""Compile a system, and choose the plan that suits a save."""

import textwrap
import threading
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from entitydb.compiler.frontend.captured import holds
from entitydb.compiler.frontend.systems import trace_system, way_out
from entitydb.compiler.ir.nodes import Refusal
from entitydb.compiler.ir.plan import Action, Despawn, Guard, If, Plan, Repeat, Step
from entitydb.compiler.ir.printer import printed
from entitydb.compiler.planner.context import Lead
from entitydb.compiler.planner.passes import plan_system
from entitydb.compiler.sql.statements import Script
from entitydb.databases.dialect import Dialect
from entitydb.errors import CompileError
from entitydb.runtime.context import Context
from entitydb.runtime.execution import Execution
from entitydb.runtime.sql_format import commented, laid_out
from entitydb.schema.selection import Selection
from entitydb.schema.systems import System
from entitydb.storage.store import Store

_REVIEW_TICKS = 32
_NOTES: dict[type[Step], str] = {
    Despawn: " -- these are then despawned",
    Guard: " -- if there is one, the rest runs with every check for overflow",
}
_PLANNING = threading.RLock()  # it adds nodes to a graph that the worlds of other threads share


class _InUse(NamedTuple):
    """A system's script at work on one save, and the tick at which it was chosen."""

    execution: Execution
    chosen_at: int


class _Executions(dict["Compiled", _InUse]):
    """One save's cache."""


class Compiled:
    """A system's program, and its plans for each database. Raises CompileError or NoSource."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.program = trace_system(system)
        self._plans: dict[tuple[str, Lead | None], Plan] = {}
        self._scripts: dict[tuple[Dialect, Plan], Script] = {}

    def _follow_module(self) -> None:
        """Trace again if something outside the function is no longer as it was assumed."""
        if self.program.assumptions and not holds(self.program.assumptions, None):
            self.program, self._plans, self._scripts = trace_system(self.system), {}, {}

    def plan(self, dialect: Dialect, lead: Lead | None = None) -> Plan:
        self._follow_module()
        if (key := (dialect.name, lead)) not in self._plans:
            try:
                with _PLANNING:
                    self._plans[key] = plan_system(self.program, dialect.capabilities, lead)
            except Refusal as refusal:
                raise CompileError(
                    f"{self.program.place}: system {self.system.name!r} cannot compile. "
                    f"{refusal} {way_out(self.system)}"
                ) from None
        return self._plans[key]

    def script(self, dialect: Dialect, lead: Lead | None = None) -> Script:
        return self._script_of(self.plan(dialect, lead), dialect)

    def _script_of(self, plan: Plan, dialect: Dialect) -> Script:
        if (script := self._scripts.get((dialect, plan))) is None:
            with _PLANNING:
                script = self._scripts[dialect, plan] = Script(plan, dialect)
        return script

    def script_for(self, store: Store) -> Script:
        """Give the script that suits the sizes of a save's tables."""
        return self.script(store.dialect, _lead(store, self.system.selection))

    def run(self, context: Context) -> None:
        self._follow_module()
        store, tick = context.store, context.tick.number
        executions = store.caches.of(_Executions)
        execution, chosen_at = executions.get(self, (None, tick))
        outdated = execution is None or execution.graph is not self.program.graph
        if outdated or abs(tick - chosen_at) > _REVIEW_TICKS:
            script = self.script_for(store)
            if execution is None or execution.script is not script:
                execution = self._started(store, script)
            executions[self] = _InUse(execution, tick)
        assert execution
        if not execution.once(context) and (guard := execution.script.plan.guard):
            if execution.fallback is None:
                script = self._script_of(guard.otherwise, store.dialect)
                execution.fallback = self._started(store, script)
            execution.fallback.once(context)

    def _started(self, store: Store, script: Script) -> Execution:
        store.ensure(self.program.tables)
        for statement in script.ddl:
            store.db.create_temporary(statement)
        return Execution(store, script)

    def explain(self, dialect: Dialect, on: Store | None = None, tree: bool = False) -> str:
        """Give the SQL, or with `tree`, the plan that it is written from."""
        script = self.script_for(on) if on else self.script(dialect)
        if tree:
            return printed(script.plan)
        if on:
            for statement in script.ddl:
                on.db.create_temporary(statement)
        return "\n".join(_explained(script, script.plan.steps, on)) or "-- changes nothing"


def _lead(store: Store, selection: Selection) -> Lead | None:
    """SQLite keeps no sizes, and PostgreSQL's are often stale, so neither can choose by itself."""
    tables = list(dict.fromkeys(wanted.table for wanted in selection.required))
    if len(tables) < 2 or selection.starts_narrow:
        return None
    sizes = {table: store.sizes.recent(table, _REVIEW_TICKS) for table in tables}
    table, most = min(tables, key=sizes.__getitem__), max(sizes.values())
    if most < 1000 or 2 * sizes[table] > most:
        return None
    return Lead(table, rare=8 * sizes[table] < most)


def _explained(script: Script, steps: Sequence[Step], on: Store | None) -> Iterator[str]:
    for step in steps:
        if isinstance(step, If | Repeat):
            yield f"-- {step.why}:"
            yield from (textwrap.indent(sql, "    ") for sql in _explained(script, step.steps, on))
        elif isinstance(step, Action):
            sql = script.dialect.readable(script.clause(step))
            note = _NOTES.get(type(step), "")
            plan = commented(on.db.query_plan(script.statements[step], None)) if on else ""
            yield f"{laid_out(sql)};{note}{plan}"
