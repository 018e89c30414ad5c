"""Set up a tracer, and trace again when a module-level value turns out to be needed as a constant."""

from collections.abc import Callable
from typing import Any, TypeVar

from entitydb.compiler import expressions, iteration, statements
from entitydb.compiler.nodes import Node, Type
from entitydb.compiler.tracer import Retrace, Tracer
from entitydb.compiler.values import Choice, Record, Value
from entitydb.declare.selection import Item
from entitydb.declare.tables import ID
from entitydb.errors import CompileError

T = TypeVar("T")
_HANDLERS = expressions.HANDLERS | statements.HANDLERS | iteration.HANDLERS
OTHER_ENTITY = "Change other entities with cmd.add or an event."


def traced(subject: str, way_out: str, trace: Callable[[Tracer], T]) -> T:
    pinned: set[Any] = set()
    while True:
        try:
            return trace(Tracer(subject, way_out, _HANDLERS, pinned))
        except Retrace:
            continue
        except RecursionError:
            raise CompileError(
                f"{subject.capitalize()} nests too deeply to compile. Flatten or split it. {way_out}"
            ) from None


def item_value(
    t: Tracer, item: Item, entity: Node, read: Callable[[str, str, Type], Node], frozen: str | None
) -> Value:
    """Give a row's id or component; `read` gives the node of a table's column."""
    g, table = t.graph, item.table
    if table is None:
        return entity
    columns = {c.name: read(table.name, c.name, Type.of(c)) for c in table.columns}
    if table.machine and table.cls:
        state = columns["state"].type
        return read(table.name, "state", state.nullable if item.optional else state)
    record = Record(table, columns.__getitem__, frozen, g.scope)
    if not item.optional:
        return record
    there = g.negation(g.is_none(read(table.name, ID, Type("int", optional=True))))
    return Choice(there, record, None)
