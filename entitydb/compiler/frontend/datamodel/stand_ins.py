"""What `cmd.spawn` gives, as a token: a number far below any id, which tells a call's spawns apart.

`planner/newborn.py` puts ids in the place of tokens.
"""

from collections.abc import Iterable, Mapping

from entitydb.compiler.frontend import fields
from entitydb.compiler.frontend.arithmetic import compare
from entitydb.compiler.frontend.links import entity_or_none
from entitydb.compiler.frontend.tracer import Retrace, Tracer
from entitydb.compiler.frontend.values import Choice, Record, StandIn, Value
from entitydb.compiler.ir.nodes import INT, Node, Refusal, reachable
from entitydb.compiler.ir.operations import Op
from entitydb.schema.tables import Table

_LOWEST, _HIGHEST = -(2**62), -(2**61)
_SITES = 2**24  # more than a graph has nodes


def stand_in(t: Tracer, site: Node) -> StandIn:
    g = t.graph
    token = g.const(_LOWEST + site.data)
    if not g.scope.parent and len(g.scope.order) > 1:  # a field may carry it to a later round
        step = g.node(Op.MULTIPLY, INT, g.scope.order[1], g.const(_SITES))
        token = g.node(Op.ADD, INT, token, step)
    return StandIn(token)


def id_or_token(t: Tracer, entity: Value) -> Node:
    """Give the node of a command's argument that names an entity, or None."""

    def one(value: Value) -> Node:
        return value.token if isinstance(value, StandIn) else entity_or_none(t, value)

    node: Node = t.cases(t.narrowed(entity), one)
    return node


def expect_carried(t: Tracer, own: Iterable[Record]) -> None:
    """Let the fields that a handler gives a stand-in begin with one, from an earlier event."""
    g = t.graph
    for record in own:
        for column in record.table.references:
            if (StandIn, record.table.name, column.name) in t.captured.pinned:
                old = fields.held(t, record, column)
                is_token = t.branch(
                    g.is_none(old),
                    lambda: g.false,
                    lambda: compare(g, "<", g.assume(old), g.const(_HIGHEST)),  # noqa: B023
                )
                t.heap[record, column.name] = Choice(is_token, StandIn(old), old)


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
        if column.name in columns and tokens.intersection(reachable([columns[column.name][1]]))
    ]
    if any(column.path for _, column in holding):
        raise Refusal("A handler cannot keep what cmd.spawn gives in a value. Use an Entity field.")
    carried = {(StandIn, table.name, column.name) for table, column in holding}
    if not carried <= t.captured.pinned:
        t.captured.pinned |= carried
        raise Retrace
