"""Put the ids of new entities in the place of the tokens that stood for them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from entitydb.compiler.ir.loops import is_variable, sources
from entitydb.compiler.ir.nodes import INT, Node
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Assign, Step
from entitydb.compiler.ir.program import Command, Program
from entitydb.compiler.ir.relations import Join, JoinKind, Nodes, Project, Relation, extended
from entitydb.compiler.planner.context import Planning, store
from entitydb.schema.tables import Table

# The rows of all spawns, and their columns: the id, the token, and the place in the order of calls.
Numbered = Callable[[], tuple[Relation, Nodes]]


def _depth(spawn: Command, program: Program) -> int:
    """Tell how much of the order of calls must match: each row of a query has the same tokens."""
    order = spawn.order[:-1]
    while is_variable(order[-1]):  # the turns of a loop have tokens of their own, as rounds do
        order = order[:-2]
    return 1 if order[-1] is program.round else len(order)


class Newborn:
    """Looks tokens up in a table of the spawns, which `steps` fill if any is used."""

    def __init__(
        self, p: Planning, program: Program, spawns: Sequence[Command], numbered: Numbered
    ) -> None:
        self.p, self._numbered = p, numbered
        self.steps: list[Step] = []
        self._stored: tuple[Relation, Nodes] | None = None
        self._depths = {spawn.token: _depth(spawn, program) for spawn in spawns}
        if program.round and spawns:  # a field may hold a token from an earlier round
            for table, columns in program.writes.items():
                self._depths |= {
                    columns[c.name][0]: 1 for c in table.references if c.name in columns
                }

    def _table(self) -> tuple[Relation, Nodes]:
        if self._stored is None:
            rows, columns = self._numbered()
            _, token, caller, *rest = columns
            temp = self.p.temp("ids", [caller, token, *rest])
            self._stored = store(self.steps, temp, rows, columns), columns
        return self._stored

    def _id(self, rows: Relation, value: Node, order: Nodes) -> tuple[Relation, Node]:
        """Give what a value means once the entities are made, and rows that offer that."""
        p, meant = self.p, value
        depths = {self._depths[node] for node in sources(value) if node in self._depths}
        for depth in sorted(depths):
            spawns, columns = self._table()
            entity, *key = names = [p.variable("born", INT.nullable) for _ in range(depth + 2)]
            found = Project(spawns, tuple(zip(names, columns, strict=False)))
            on = (p.test(Op.EQUAL, *pair) for pair in zip(key, (value, *order), strict=False))
            rows = Join(rows, found, tuple(on), JoinKind.PROBE, outer=True)
            either = p.graph.node(Op.COALESCE, value.type, entity, meant)
            rows = extended(rows, [(meant := p.variable("id", value.type), either)])
        return rows, meant

    def in_command(self, command: Command, rows: Relation) -> tuple[Command, Relation]:
        def settled(value: Node) -> Node:
            nonlocal rows
            rows, meant = self._id(rows, value, command.order)
            return meant

        def fields(table: Table, values: Nodes) -> Nodes:
            pairs = zip(table.columns, values, strict=False)
            return tuple(settled(v) if column.kind == "entity" else v for column, v in pairs)

        if not self._depths:
            return command, rows
        target = command.target and settled(command.target)
        values = fields(command.table, command.values) if command.table else ()
        parts = {
            table: (part[0], *fields(table, part[1:])) for table, part in command.parts.items()
        }
        return replace(command, target=target, values=values, parts=parts), rows

    def in_assignment(self, assign: Assign) -> Assign:
        """Give the step itself, if it stores no token."""
        rows, values = assign.rows, dict(assign.values)
        for column in assign.table.references:
            if column.name in values:
                rows, values[column.name] = self._id(rows, values[column.name], (assign.key,))
        if rows is assign.rows:
            return assign
        return replace(assign, rows=rows, values=tuple(values.items()))
