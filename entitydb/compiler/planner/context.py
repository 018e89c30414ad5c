"""What the passes over one plan share."""

from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

from entitydb.compiler.ir.capabilities import Capabilities
from entitydb.compiler.ir.nodes import BOOL, Graph, Node, Type
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Fill, Step
from entitydb.compiler.ir.relations import Read, Relation, Temp, stored
from entitydb.schema.tables import Table


class Lead(NamedTuple):
    """The table that a system's join should start from, as it has the fewest rows."""

    table: Table
    rare: bool  # it has far fewer than the others


class Planning:
    """The facts that passes choose by, and their source of new names."""

    def __init__(self, graph: Graph, database: Capabilities, lead: Lead | None = None) -> None:
        self.graph, self.database, self.lead = graph, database, lead
        self._temps, self._names = count(1), count(1)

    def temp(self, purpose: str, key: Iterable[Node] = ()) -> Temp:
        return Temp(purpose, next(self._temps), tuple(key))

    def variable(self, name: str, type: Type) -> Node:
        """Make a name for a new column."""
        return self.graph.node(Op.VARIABLE, type, data=(name, next(self._names)))

    def parameter(self, name: str, type: Type) -> Node:
        """Make a parameter that a step of the plan sets."""
        return self.graph.param((next(self._names), name), type, None)

    def test(self, op: Op, *args: Node) -> Node:
        return self.graph.node(op, BOOL, *args)

    def calculate(self, op: Op, *args: Node) -> Node:
        """Apply an operation whose result has the type of its last operand."""
        return self.graph.node(op, args[-1].type, *args)

    def all_of(self, conditions: Iterable[Node]) -> Node:
        return self._joined(Op.ALL, conditions, self.graph.true)

    def any_of(self, conditions: Iterable[Node]) -> Node:
        return self._joined(Op.ANY, conditions, self.graph.false)

    def _joined(self, op: Op, conditions: Iterable[Node], neutral: Node) -> Node:
        parts = [part for part in dict.fromkeys(conditions) if part is not neutral]
        if len(parts) > 1:
            return self.test(op, *parts)
        return parts[0] if parts else neutral


def store(
    steps: list[Step], temp: Temp, rows: Relation, columns: Iterable[Node], appends: bool = False
) -> Read:
    """Add the step that fills a temporary table, and give its rows."""
    fill = Fill(rows, stored((*temp.key, *columns)), temp, appends)
    steps.append(fill)
    return Read(temp, fill.columns)
