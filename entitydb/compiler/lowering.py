"""Turn a traced system into a plan for one database."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from entitydb.compiler.effects import Site, add_effects
from entitydb.compiler.frontend.rows import own_column
from entitydb.compiler.frontend.systems import WAY_OUT, Program
from entitydb.compiler.inbox import Inbox
from entitydb.compiler.ir.nodes import BOOL, Node, Refusal, Scope, reachable
from entitydb.compiler.lookups import Steps, lower_lookups
from entitydb.compiler.pipeline import Pipeline, Stage
from entitydb.compiler.plan import Plan, Scratch, Step
from entitydb.compiler.render import Renderer
from entitydb.databases.dialect import Dialect
from entitydb.databases.text import quote, where
from entitydb.errors import CompileError
from entitydb.schema.selection import Filter, Selection
from entitydb.schema.tables import ID, Table
from entitydb.storage import joins

_MAX_TESTS = 200  # in one filter; with more, storing every row is simpler for the database
_LED = "{} = +{}"  # no index serves an expression, so SQLite starts from the table on the right


class Lead(NamedTuple):
    """The table that a system's join should start from, as it has the fewest rows."""

    table: Table
    rare: bool  # it has far fewer than the others


def lower(program: Program, dialect: Dialect, lead: Lead | None = None) -> Plan:
    try:
        return _Lowering(program, dialect, lead).run()
    except Refusal as refusal:
        raise CompileError(
            f"{program.place}: system {program.system.name!r} cannot compile. {refusal} {WAY_OUT}"
        ) from None


def _hints(selection: Selection, dialect: Dialect) -> list[str]:
    """Keep a join that starts from few entities from visiting all the others."""
    first, *others = joins.required(selection)
    few = joins.join(Selection(having=(first,))).select(ID)
    names = dict.fromkeys(quote(other.table.name) for other in others if other.table != first.table)
    return [hint for name in names for hint in dialect.hint(f"{name}.{ID}", few)]


def _may_raise(nodes: Sequence[Node]) -> bool:
    """Beside the risks, a float sum that overflows raises on some databases."""
    sums = (n for n in reachable(nodes) if n.op in ("add", "subtract") and n.type.kind == "float")
    return any(node.risky for node in nodes) or any(sums)


class _Lowering:
    def __init__(self, program: Program, dialect: Dialect, lead: Lead | None) -> None:
        self.program, self.dialect, self.graph = program, dialect, program.graph
        self.renderer = Renderer(self.graph, dialect)
        self.plan = Plan()
        self.sites: list[Site] = []
        self.selection = program.system.selection
        if lead:
            having = (Filter(lead.table), *self.selection.having)
            self.selection = replace(self.selection, having=having)
        self.join = joins.join(self.selection)
        self.led = bool(lead) or joins.starts_narrow(self.selection)
        self.hints = _hints(self.selection, dialect) if (lead.rare if lead else self.led) else []
        assert program.me.scope
        self.scope = program.me.scope
        self.new = [new for columns in program.writes.values() for _, new in columns.values()]
        self.outputs = self.new + [n for command in self.scope.commands for n in command.nodes]
        self.checks = self.renderer.unreached(self.scope.risks, self.outputs, frozenset())

    def run(self) -> Plan:
        roots = [*self.outputs, *self.checks, *self._inner_roots(self.scope)]
        self.renderer.count_uses(list(dict.fromkeys(roots)))
        if self.program.round:
            self._handler(self.program.round)
        else:
            self._plain()
        self.sites.sort(key=lambda site: site.command.order[-1].data)
        add_effects(self.plan, self.dialect, self.sites)
        self.plan.params = self.graph.params
        self.plan.finish(self.dialect)
        return self.plan

    def _inner_roots(self, scope: Scope) -> list[Node]:
        roots = []
        for lookup in scope.lookups:
            lookup.checks = self.renderer.unreached(lookup.scope.risks, lookup.sinks, frozenset())
            roots += [*lookup.inputs, *lookup.sinks, *lookup.checks, *lookup.scope.filters]
            roots += self._inner_roots(lookup.scope)
        return roots

    def _plain(self) -> None:
        first = Stage(lambda: self.join.tables, conditions=[*self.join.conditions, *self.hints])
        base = partial(own_column, self.join)
        pipeline = Pipeline(self.renderer, self.scope, first, base, self.program.me)
        lower_lookups(self, pipeline, self.plan.steps)
        if len(self.program.writes) == 1 and not self.scope.commands:
            self._single_update(pipeline)
        elif self.outputs or self.checks:
            # Store every outcome first, so that no write can be seen by another.
            self._settle(pipeline, [*self.outputs, *self.checks])
            pipeline.keep(self.checks, self._has_effect(pipeline))
            outcome = self.plan.new_scratch("outcome")
            column = self.store_commands(pipeline, outcome, self.new, self.plan.steps, [])
            self._write_back(outcome, column, [])

    def _handler(self, round_: Node) -> None:
        outcome = self.plan.new_scratch("outcome", accumulates=True)
        inbox = Inbox(self.program, self.dialect, self.plan, self.join, outcome)
        pipeline = Pipeline(self.renderer, self.scope, inbox.stage(), inbox.column, self.program.me)
        last = self.graph.node("column", BOOL, data=(None, "last"), scope=self.scope)
        lower_lookups(self, pipeline, inbox.rounds.steps)
        pipeline.prepare([*self.outputs, *self.checks])
        if self.checks:
            pipeline.advance()
            pipeline.keep(self.checks, None)
        key = [round_, self.program.me]
        column = self.store_commands(pipeline, outcome, [*self.new, last], inbox.rounds.steps, key)
        self._write_back(outcome, column, [f"_new.{column(last)}"])
        names = self.graph.names
        self.plan.per_round = [names[n] for n in names if n.data[0] in ("draw", "stride")]

    def this_round(self, pipeline: Pipeline) -> list[str]:
        number = self.program.round
        return [f"{pipeline.sql(number)} = {self.dialect.typed(':round', 'int')}"] if number else []

    def _differs(self, pipeline: Pipeline, table: Table) -> str:
        pairs, differs = self.program.writes[table].values(), self.dialect.differs
        tests = [f"{pipeline.sql(new)} {differs} {pipeline.sql(old)}" for old, new in pairs]
        return f"({' OR '.join(tests)})"

    def _has_effect(self, pipeline: Pipeline) -> str | None:
        actives = dict.fromkeys(command.active for command in self.scope.commands)
        if self.graph.true in actives or len(actives) > _MAX_TESTS:
            return None
        reasons = [
            *map(pipeline.sql, actives),
            *(self._differs(pipeline, t) for t in self.program.writes),
        ]
        return f"({' OR '.join(reasons) or self.dialect.false})"

    def _settle(self, pipeline: Pipeline, nodes: Sequence[Node]) -> None:
        """Prepare the last stage. A planner may test its filter on rows that a join excludes."""
        pipeline.prepare(nodes)
        joined = len(pipeline.stages) == 1 and (self.join.joins or self.join.conditions)
        if joined and _may_raise(nodes):
            pipeline.advance()

    def _single_update(self, pipeline: Pipeline) -> None:
        ((table, columns),) = self.program.writes.items()
        name, nodes = quote(table.name), [*self.new, *self.checks]
        optional = any(item.optional for item in self.selection.items)
        if len(pipeline.stages) == 1 and not optional and pipeline.is_flat(nodes):
            self._direct_update(pipeline, table)
            return
        self._settle(pipeline, nodes)
        pipeline.keep(self.checks, self._differs(pipeline, table))
        key = pipeline.output(self.program.me)
        sets = ", ".join(
            f"{quote(c)} = _new.{pipeline.output(new)}" for c, (_, new) in columns.items()
        )

        def text() -> str:
            rows = f"({pipeline.query()} {self.dialect.fence}) AS _new"
            tests = [f"{name}.{ID} = _new.{key}", *(h for h in self.hints if h.startswith(name))]
            return f"{self.dialect.update} {name} SET {sets} FROM {rows}{where(tests)}"

        self.plan.steps.append(Step(text, updates=table))

    def _direct_update(self, pipeline: Pipeline, table: Table) -> None:
        """Write the statement that a person would: UPDATE ... SET ... FROM ... WHERE."""
        name, columns = quote(table.name), self.program.writes[table]
        tables = dict.fromkeys(
            quote(wanted.table.name) for wanted in joins.required(self.selection)
        )
        others = [other for other in tables if other != name]
        matches = [f"{other}.{ID} = {name}.{ID}" for other in others] + list(self.join.conditions)
        if self.led and self.join.first != name:
            matches[0] = _LED.format(f"{name}.{ID}", self.join.id)
        sets = ", ".join(f"{quote(c)} = {pipeline.sql(new)}" for c, (_, new) in columns.items())
        pipeline.keep(self.checks, self._differs(pipeline, table))
        changed = str(pipeline.open.conditions[-1])
        nodes = [*self.new, *self.checks]
        read = {node.data[0] for node in reachable(nodes) if node.op == "column"} | {table.name}
        after_join = not self.join.conditions and set(tables) <= {quote(n) for n in read if n}
        if not after_join and _may_raise(nodes):
            changed = f"CASE WHEN {' AND '.join(matches)} THEN {changed} END"  # see _settle
        source = f" FROM {', '.join(others)}" if others else ""
        tests = where([*matches, *self.hints, changed])
        step = Step(
            lambda: f"{self.dialect.update} {name} SET {sets}{source}{tests}", updates=table
        )
        # Without its hints, the update of a rare table would scan the large ones beside it.
        if not (self.checks or self.join.conditions or self.hints):
            values = {quote(c): pipeline.sql(new) for c, (_, new) in columns.items()}
            step.sweeping = self.dialect.sweeping_update(name, values, others)
        self.plan.steps.append(step)

    def store_commands(
        self, pipeline: Pipeline, scratch: Scratch, more: list[Node], steps: Steps, key: list[Node]
    ) -> Callable[[Node], str]:
        """Store a scope's rows with the arguments of its commands, and note where those are."""
        commands = pipeline.scope.commands
        nodes = [n for command in commands for n in command.nodes if n.op not in ("const", "param")]
        column = pipeline.store(scratch, [pipeline.me, *more, *nodes], steps, key)
        for command in commands:
            sql = {node: self.renderer.uniform(node) or column(node) for node in command.nodes}
            self.sites.append(Site(command, scratch, sql))
        return column

    def _write_back(self, outcome: Scratch, column: Callable[[Node], str], only: list[str]) -> None:
        def text(table: Table) -> str:
            name, written = quote(table.name), self.program.writes[table]
            values = {quote(c): f"_new.{column(new)}" for c, (_, new) in written.items()}
            sets = ", ".join(f"{target} = {value}" for target, value in values.items())
            changed = " OR ".join(
                f"{name}.{c} {self.dialect.differs} {v}" for c, v in values.items()
            )
            tests = [
                _LED.format(f"{name}.{ID}", f"_new.{column(self.program.me)}"),
                *only,
                f"({changed})",
            ]
            if self.hints or only:
                keys = f"SELECT {column(self.program.me)} FROM {outcome.name}"
                tests += self.dialect.hint(f"{name}.{ID}", keys)
            source = f"{outcome.name} AS _new{where(tests)}"
            return f"{self.dialect.update} {name} SET {sets} FROM {source}"

        self.plan.steps += [
            Step(partial(text, table), updates=table) for table in self.program.writes
        ]
