"""Emit a `Recursion`.

In standard SQL no subquery may read the recursive table, so layers cannot be stages. A row goes
round once for each: `phase` counts the layers that it has, and the last phase starts the next turn.
"""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from entitydb.compiler.ir.nodes import Node
from entitydb.compiler.ir.recursion import Recursion
from entitydb.compiler.sql.expressions import Columns, Expressions, column
from entitydb.databases.clauses import Constant, Element


def recursive(
    expressions: Expressions, node: Recursion, name: str, start: sa.Select[Any]
) -> tuple[sa.CTE, Element]:
    """Give the table, which `start` begins with the state's columns, and the test of its rows."""
    phase, last = column(name, "phase"), len(node.layers)
    columns = _read(name, node.expressions)

    def in_phase(number: int, value: Element, otherwise: Element) -> Element:
        return (
            sa.case((phase == Constant(number, "int"), value), else_=otherwise) if last else value
        )

    computed: list[Element] = []
    for number, layer in enumerate(node.layers):
        own = _read(name, layer)
        computed += [in_phase(number, expressions.emit(n, columns), own[n]) for n in layer]
        columns = {**columns, **own}
        start = start.add_columns(
            *(Constant(None, n.type.kind).label(n.column_name) for n in layer)
        )
    following = [
        columns[held]
        if held is new
        else in_phase(last, expressions.emit(new, columns), columns[held])
        for held, new in node.state
    ]
    zero = Constant(0, "int")
    turn = sa.select(*following, *computed, in_phase(last, zero, phase + Constant(1, "int")))
    goes_on = in_phase(last, expressions.emit(node.goes_on, columns), Constant(True, "bool"))
    table = start.add_columns(zero.label("phase")).cte(name, recursive=True)
    table = table.union_all(turn.select_from(sa.table(name)).where(goes_on))
    return table, in_phase(last, expressions.emit(node.kept, columns), Constant(False, "bool"))


def _read(table: str, nodes: Sequence[Node]) -> Columns:
    return {node: column(table, node.column_name) for node in nodes}
