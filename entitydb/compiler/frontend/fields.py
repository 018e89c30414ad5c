"""Turn traced values into the contents of columns."""

import json
from typing import Any

from entitydb.compiler.frontend.arithmetic import plain, present, widened
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import Items, Outer, Record, Value, describe, family
from entitydb.compiler.ir.nodes import Node, Type, check_range
from entitydb.compiler.ir.operations import Op
from entitydb.schema.interop.foreign import native
from entitydb.schema.tables import Column, Table
from entitydb.schema.values import to_stored

_ACCEPTS = {"int": ("bool", "int"), "float": ("bool", "int", "float")}


def accepted(t: Tracer, table: Table, column: Column, value: Value) -> Value:
    """Check at compile time that a value suits a field. A number keeps its type till stored."""
    wanted, what = Type.of(column), f"{table.label}.{column.name}"
    shown = column.type_name if column.kind == "entity" else str(wanted)

    def check(value: Value) -> Value:
        if value is None:
            return t.graph.null(wanted)
        if column.is_json and not isinstance(value, Node):
            return _json(t, table, column, value)
        if isinstance(value, Node):
            value = value if wanted.enum else plain(t.graph, value)
            kinds = _ACCEPTS.get(wanted.kind, (wanted.kind,))
            if value.type.kind in kinds and value.type.enum is wanted.enum:
                return value
        hints = {"int": " Use int() or round().", "bool": " Use bool()."}
        hint = hints.get(column.kind, "") if isinstance(value, Node) else ""
        hint = " A query's row is a tuple: take row[0]." if isinstance(value, tuple) else hint
        raise Mistake(f"{what} holds {shown}, not {describe(value)}.{hint}")

    if value is None and not column.optional:
        raise Mistake(f"{what} cannot be None. Declare it as {shown} | None.")
    return t.cases(value, check)


def _json(t: Tracer, table: Table, column: Column, value: Value) -> Node:
    if isinstance(value, Items) and value.choice:
        return t.scalar(t.cases(value.choice, lambda side: _json(t, table, column, side)))
    source = value.source if isinstance(value, Items) else value
    if isinstance(source, Outer):
        get, label = source.get, (*source.label, column.kind)
        return t.graph.param(
            label, Type(column.kind), lambda env: to_stored(column, get(env), table.label)
        )
    return t.graph.const(to_stored(column, _literal(t, value), table.label), Type(column.kind))


def _literal(t: Tracer, value: Value) -> Any:
    if family(value) is list:
        return [_literal(t, item) for item in value]
    if isinstance(value, Items) and value.kind is dict:
        return {_literal(t, key): _literal(t, item) for key, item in value}
    if value is None:
        return None
    return t.constant(value, "A list or dict that is stored must hold only constants.")


def default(t: Tracer, table: Table, column: Column) -> Value:
    assert column.make_default
    value = native(column.make_default())
    if column.is_json and value is not None:
        return t.graph.const(
            json.dumps(value, ensure_ascii=False, separators=(",", ":")), Type(column.kind)
        )
    return None if value is None else t.graph.const(value)


def stored(t: Tracer, record: Record, column: Column, checked: bool) -> Node:
    """Give a field as its column holds it. Unless `checked`, constraints must catch bad values."""
    g, wanted = t.graph, Type.of(column)
    value = t.field(record, column.name)
    node: Node = g.null(wanted) if value is None else accepted(t, record.table, column, value)
    untouched = node is record.initial(column.name) and node.op in (Op.COLUMN, Op.FETCH)
    if untouched and node.type.kind == wanted.kind and (column.optional or not node.type.optional):
        return node
    if checked and not column.optional:
        node = present(g, node)
    if wanted.kind in _ACCEPTS:
        exact, node = node.type.kind != "float", widened(g, node, wanted.kind)
        check_range(node)
        if not exact and not (node.is_const and (node.data is None or 0 < abs(node.data) < 1e308)):
            return _stored_float(t, node, f"{record.table.name}.{column.name}", checked, column)
    return node


def _stored_float(t: Tracer, node: Node, what: str, checked: bool, column: Column) -> Node:
    g = t.graph
    if node.type.optional and node.op is Op.SELECT:  # tell None from NaN branch by branch
        condition, a, b = node.args
        merged: Node = t.branch(
            condition,
            lambda: _stored_float(t, a, what, checked, column),
            lambda: _stored_float(t, b, what, checked, column),
        )
        return merged
    if node.type.optional:
        return node
    if checked:
        node = g.fallible(
            Op.FINITE, node.type, node, message=f"{what} must be finite, not NaN or infinity"
        )
    elif column.optional:
        node = g.node(Op.KEEP_NAN, node.type, node)
    return g.node(Op.UNSIGNED_ZERO, node.type, node)
