"""Turn a traced system into a plan for one database."""

from collections.abc import Callable, Sequence

from entitydb.compiler.effects import Site, add_effects
from entitydb.compiler.nodes import Node, Refusal, Scope
from entitydb.compiler.pipeline import Pipeline, Stage
from entitydb.compiler.plan import Plan, Repeat, Scratch, Step
from entitydb.compiler.render import Renderer
from entitydb.compiler.systems import WAY_OUT, Program
from entitydb.declare.tables import ID, Table
from entitydb.dialects.base import Dialect
from entitydb.dialects.text import quote, where
from entitydb.errors import CompileError
from entitydb.storage import joins


def lower(program: Program, dialect: Dialect) -> Plan:
    try:
        return _Lowering(program, dialect).run()
    except Refusal as refusal:
        name = program.system.name
        raise CompileError(
            f"{program.place}: system {name!r} cannot compile. {refusal} {WAY_OUT}"
        ) from None


def own_column(join: joins.Join, node: Node) -> str:
    table, name = node.data
    return join.id if table is None else f"{quote(table)}.{quote(name)}"


class _Lowering:
    def __init__(self, program: Program, dialect: Dialect) -> None:
        self.program, self.dialect, self.graph = program, dialect, program.graph
        self.renderer = Renderer(self.graph, dialect)
        self.plan = Plan()
        self.sites: list[Site] = []
        self.join = joins.join(program.system.selection)
        self.scope: Scope = program.me.scope  # type: ignore[assignment]
        self.new = [new for columns in program.writes.values() for _, new in columns.values()]
        self.outputs = self.new + [
            node for command in self.scope.commands for node in command.nodes
        ]
        self.checks = self.renderer.unreached(self.scope.risks, self.outputs, frozenset())

    def run(self) -> Plan:
        self.renderer.count_uses(list(dict.fromkeys([*self.outputs, *self.checks])))
        first = Stage(lambda: self.join.tables, conditions=list(self.join.conditions))
        pipeline = self._pipeline(first, lambda node: own_column(self.join, node))
        if len(self.program.writes) == 1 and not self.scope.commands:
            self._single_update(pipeline)
        elif self.outputs or self.checks:
            self._staged(pipeline, self.plan.steps)
        add_effects(self.plan, self.dialect, self.sites)
        self.plan.params = self.graph.params
        self.plan.finish(self.dialect)
        return self.plan

    def _pipeline(self, first: Stage, base: Callable[[Node], str]) -> Pipeline:
        return Pipeline(self.renderer, self.scope, first, base, self.program.me)

    def _differs(self, pipeline: Pipeline, table: Table) -> str:
        pairs = self.program.writes[table].values()
        tests = [
            f"{pipeline.sql(new)} {self.dialect.differs} {pipeline.sql(old)}" for old, new in pairs
        ]
        return f"({' OR '.join(tests)})"

    def _settle(self, pipeline: Pipeline, nodes: Sequence[Node]) -> None:
        """Prepare for the last stage. A planner may test a filter on rows that the join excludes."""
        pipeline.prepare(nodes)
        alone = not self.join.joins and not self.join.conditions
        if any(node.risky for node in nodes) and len(pipeline.stages) == 1 and not alone:
            pipeline.advance()

    def _single_update(self, pipeline: Pipeline) -> None:
        ((table, columns),) = self.program.writes.items()
        name, nodes = quote(table.name), [*self.new, *self.checks]
        if (
            pipeline.is_flat(nodes)
            and len(pipeline.stages) == 1
            and "LEFT JOIN" not in self.join.joins
        ):
            self._direct_update(pipeline, table)
            return
        self._settle(pipeline, nodes)
        pipeline.keep(self.checks, self._differs(pipeline, table))
        key = pipeline.output(self.program.me)
        sets = ", ".join(
            f"{quote(c)} = _new.{pipeline.output(new)}" for c, (_, new) in columns.items()
        )
        self.plan.steps.append(
            Step(
                lambda: (
                    f"UPDATE {name} SET {sets} FROM ({pipeline.query()} {self.dialect.fence}) AS _new "
                    f"WHERE {name}.{ID} = _new.{key}"
                ),
                updates=table,
            )
        )

    def _direct_update(self, pipeline: Pipeline, table: Table) -> None:
        """Write the statement that a person would: UPDATE ... SET ... FROM ... WHERE."""
        name, columns = quote(table.name), self.program.writes[table]
        required = dict.fromkeys(
            quote(f.table.name) for f in joins.required(self.program.system.selection)
        )
        others = [other for other in required if other != name]
        matches = [f"{other}.{ID} = {name}.{ID}" for other in others] + list(self.join.conditions)
        sets = ", ".join(f"{quote(c)} = {pipeline.sql(new)}" for c, (_, new) in columns.items())
        pipeline.keep(self.checks, self._differs(pipeline, table))
        changed = pipeline.open.conditions[-1]
        if matches and any(node.risky for node in (*self.new, *self.checks)):
            changed = f"CASE WHEN {' AND '.join(matches)} THEN {changed} END"  # see _settle
        tables = f" FROM {', '.join(others)}" if others else ""
        statement = f"UPDATE {name} SET {sets}{tables}{where([*matches, changed])}"
        self.plan.steps.append(Step(lambda: statement, updates=table))

    def _staged(self, pipeline: Pipeline, steps: list[Step | Repeat]) -> None:
        """Store every outcome first, so that no write can be seen by another."""
        self._settle(pipeline, [*self.outputs, *self.checks])
        reasons = [self._differs(pipeline, table) for table in self.program.writes]
        reasons += [
            pipeline.sql(active) for active in dict.fromkeys(c.active for c in self.scope.commands)
        ]
        always = any(command.active is self.graph.true for command in self.scope.commands)
        wanted = " OR ".join(reasons[:200]) if 0 < len(reasons) <= 200 else None
        pipeline.keep(
            self.checks,
            None
            if always
            else f"({wanted})"
            if wanted
            else None
            if reasons
            else self.dialect.false,
        )
        outcome = self.plan.new_scratch("outcome")
        column = self.store_commands(pipeline, outcome, self.new, steps)
        for table in self.program.writes:
            self._write_back(table, outcome, column, "")

    def store_commands(
        self, pipeline: Pipeline, scratch: Scratch, more: Sequence[Node], steps: list[Step | Repeat]
    ) -> Callable[[Node], str]:
        """Store a scope's rows with the arguments of its commands, and note where those are."""
        commands = pipeline.scope.commands
        nodes = [n for command in commands for n in command.nodes if n.op not in ("const", "param")]
        column = pipeline.store(scratch, [*more, *nodes], steps)
        for command in commands:
            sql = {node: self.renderer.uniform(node) or column(node) for node in command.nodes}
            self.sites.append(Site(command, scratch, sql))
        return column

    def _write_back(
        self, table: Table, outcome: Scratch, column: Callable[[Node], str], only: str
    ) -> None:
        name, key = quote(table.name), column(self.program.me)
        values = {
            quote(c): f"_new.{column(new)}" for c, (_, new) in self.program.writes[table].items()
        }
        sets = ", ".join(f"{target} = {value}" for target, value in values.items())
        changed = " OR ".join(f"{name}.{c} {self.dialect.differs} {v}" for c, v in values.items())
        self.plan.steps.append(
            Step(
                lambda: (
                    f"UPDATE {name} SET {sets} FROM {outcome.name} AS _new "
                    f"WHERE {name}.{ID} = _new.{key}{only} AND ({changed})"
                ),
                updates=table,
            )
        )
