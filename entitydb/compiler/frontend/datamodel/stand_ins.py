"""What `cmd.spawn` gives, as a token: a number far below any id, which tells a call's spawns apart.

`planner/newborn.py` puts ids in the place of tokens.
"""

from collections.abc import Iterable, Mapping

from entitydb.compiler.frontend.arithmetic import binary, compare
from entitydb.compiler.frontend.links import entity_or_none
from entitydb.compiler.frontend.tracer import Retrace, Tracer
from entitydb.compiler.frontend.values import Choice, Record, StandIn, Value
from entitydb.compiler.ir.loops import is_variable, sources
from entitydb.compiler.ir.nodes import INT, Graph, Node, Refusal
from entitydb.compiler.ir.operations import Op
from entitydb.schema.tables import Table

_LOWEST, _HIGHEST = -(2**63) + 1, -(2**61)
# A token adds up the spawn's site, how many came before it in loops, and a handler's round.
_SITES, _REPEATS = 2**16, 2**21
COUNT = (None, "spawns in loops")  # its key in the heap


def stand_in(t: Tracer, site: Node) -> StandIn:
    g, order = t.graph, t.graph.scope.order
    token = g.const(_LOWEST + site.data)

    def plus(number: Node, unit: int) -> Node:
        return g.node(Op.ADD, INT, token, g.node(Op.MULTIPLY, INT, number, g.const(unit)))

    if is_variable(order[-1]):
        count = t.heap[COUNT] = binary(g, "+", t.heap[COUNT], g.const(1))
        limit = f"one call may spawn at most {_REPEATS - 1:,} entities in its loops"
        g.require(compare(g, "<", count, g.const(_REPEATS)), limit)
        token = plus(count, _SITES)
    if len(order) > 1 and order[1].op is Op.COLUMN:  # a field may carry it to a later round
        token = plus(order[1], _SITES * _REPEATS)
    return StandIn(token)


def id_or_stand_in(g: Graph, number: Node) -> Choice:
    """Give the value of a column that may hold a token."""
    is_token = compare(g, "<", g.node(Op.COALESCE, INT, number, g.const(0)), g.const(_HIGHEST))
    return Choice(is_token, StandIn(number), number)


def id_or_token(t: Tracer, entity: Value) -> Node:
    """Give the node of a command's argument that names an entity, or None."""

    def one(value: Value) -> Node:
        return value.token if isinstance(value, StandIn) else entity_or_none(t, value)

    node: Node = t.cases(t.narrowed(entity), one)
    return node


def expect_carried(t: Tracer, own: Iterable[Record]) -> None:
    """Let the fields that a handler gives a stand-in begin with one, from an earlier event."""
    for record in own:
        for column in record.table.references:
            if (StandIn, record.table.name, column.name) in t.captured.pinned:
                old = t.field(record, column.name)
                t.heap[record, column.name] = id_or_stand_in(t.graph, old)


def note_carried(t: Tracer, writes: Mapping[Table, Mapping[str, tuple[Node, Node]]]) -> None:
    """Trace a handler again, if it has turned out to give a field a stand-in."""
    tokens = {command.token for command in t.graph.scope.commands}
    tokens |= {
        old
        for table, columns in writes.items()
        for name, (old, _) in columns.items()
        if (StandIn, table.name, name) in t.captured.pinned
    }
    holding = [
        (table, column)
        for table, columns in writes.items()
        for column in table.references
        if column.name in columns and tokens.intersection(sources(columns[column.name][1]))
    ]
    if any(column.path for _, column in holding):
        raise Refusal("A handler cannot keep what cmd.spawn gives in a value. Use an Entity field.")
    carried = {(StandIn, table.name, column.name) for table, column in holding}
    if not carried <= t.captured.pinned:
        t.captured.pinned |= carried
        raise Retrace
