"""Turn traced values into the contents of columns."""

import json
from collections.abc import Callable
from functools import reduce
from typing import Any

from entitydb.compiler.frontend import calls
from entitydb.compiler.frontend.arithmetic import binary, compare, plain, present, widened
from entitydb.compiler.frontend.datamodel.composites import traced_parts
from entitydb.compiler.frontend.datamodel.flags import bits_of, flag_class
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import (
    Flags,
    Items,
    Outer,
    Record,
    StandIn,
    Value,
    describe,
    family,
)
from entitydb.compiler.ir.nodes import Node, Type, check_range
from entitydb.compiler.ir.operations import Op
from entitydb.schema.fields.scalars import flag_mask
from entitydb.schema.fields.tree import Field, steps_of
from entitydb.schema.interop.foreign import native
from entitydb.schema.tables import Column, Table
from entitydb.schema.values import to_stored

_ACCEPTS = {"int": ("bool", "int"), "float": ("bool", "int", "float")}


def accepted(t: Tracer, table: Table, field: Field, value: Value) -> Value:
    """Check at compile time that a value suits a field. A number keeps its type till stored."""
    if not field.parts:
        node = _accepted_node(t, table, field.leaf, value)
        unborn = any(isinstance(side, StandIn) for side in t.sides(value))
        return value if field.leaf.kind == "flag" or unborn else node

    def check(found: Value) -> None:
        if found is not None:
            for part, given in zip(field.parts, _parts(t, table, field, found), strict=True):
                accepted(t, table, part, given)

    if value is None and not field.optional:
        raise _never_none(f"{table.label}.{field.dotted}", field.type_name)
    t.cases(value, check)
    return value


def _never_none(what: str, shown: str) -> Mistake:
    return Mistake(f"{what} cannot be None. Declare it as {shown} | None.")


def _parts(t: Tracer, table: Table, field: Field, value: Value) -> list[Value]:
    if (parts := traced_parts(t, field, value)) is None:
        what = f"{table.label}.{field.dotted}"
        raise Mistake(f"{what} holds {field.type_name}, not {describe(value)}.")
    return parts


def _accepted_node(t: Tracer, table: Table, column: Column, value: Value) -> Value:
    wanted, what = Type.of(column), f"{table.label}.{column.name}"
    shown = column.type_name if column.kind in ("entity", "flag") else str(wanted)

    def check(value: Value) -> Value:
        if value is None:
            return t.graph.null(wanted)
        if column.kind == "entity" and isinstance(value, StandIn):
            return value.token
        if column.is_json and not isinstance(value, Node):
            return _json(t, table, column, value)
        if column.kind == "flag":
            if flag_class(value) is column.enum:
                return t.cases(t.or_none(value), lambda x: x and bits_of(t, x))
        elif isinstance(value, Flags) and issubclass(value.kind, int):
            return check(value.bits)
        elif isinstance(value := t.opened(value), Node):
            value = value if wanted.enum else plain(t.graph, value)
            kinds = _ACCEPTS.get(wanted.kind, (wanted.kind,))
            if value.type.kind in kinds and value.type.enum is wanted.enum:
                if column.members and value.is_const and value.data is not None:
                    to_stored(column, value.data, table.label, in_system=True)
                return value
        hints = {"int": " Use int() or round().", "bool": " Use bool()."}
        hint = hints.get(column.kind, "") if isinstance(value, Node) else ""
        hint = " A query's row is a tuple: take row[0]." if type(value) is tuple else hint
        raise Mistake(f"{what} holds {shown}, not {describe(value)}.{hint}")

    if value is None and not column.optional:
        raise _never_none(what, shown)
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


def default(t: Tracer, table: Table, field: Field) -> Value:
    column = field.columns[0]
    if field.parts:
        cls: Any = table.cls
        return calls.fixed(t, cls.__dataclass_fields__[field.name].default)
    assert column.make_default
    value = native(column.make_default())
    if column.is_json and value is not None:
        return t.graph.const(
            json.dumps(value, ensure_ascii=False, separators=(",", ":")), Type(column.kind)
        )
    return None if value is None else t.graph.const(value)


def held(t: Tracer, record: Record, column: Column) -> Value:
    """Give the field, or the part of one, that belongs in a column."""
    return _at_column(t, record, column, lambda _, value: value)


def _at_column(
    t: Tracer, record: Record, column: Column, use: Callable[[Field, Value], Value]
) -> Value:
    """Use a column's part of a record, or give None where a value that holds it is None."""
    table = record.table

    def inside(field: Field, value: Value) -> Value:
        if not field.parts:
            return use(field, value)
        place = next(n for n, part in enumerate(field.parts) if column in part.columns)

        def of(found: Value) -> Value:
            if found is not None:
                return inside(field.parts[place], _parts(t, table, field, found)[place])
            if not field.optional:
                t.graph.require(t.graph.false, f"{table.name}.{field.dotted} must have a value")
            return None

        return t.cases(value, of)

    whole = table.field_named(steps_of(column)[0])
    return inside(whole, t.field(record, whole.name))


def stored(t: Tracer, record: Record, column: Column, checked: bool) -> Node:
    """Give what a column is to hold. Unless `checked`, constraints must catch bad values."""

    def store(field: Field, value: Value) -> Node:
        # A constraint would take a value whose parts were all missing for None.
        strict = checked or column.optional != field.optional
        assigned = not column.path and value is not record.initial(field.name)
        return _stored_leaf(t, record.table, field.leaf, value, strict, assigned)

    node: Node | None = _at_column(t, record, column, store)
    return node or t.graph.null(Type.of(column))


def _stored_leaf(
    t: Tracer, table: Table, column: Column, value: Value, checked: bool, assigned: bool
) -> Node:
    g, wanted, what = t.graph, Type.of(column), f"{table.name}.{column.name}"
    node: Node = g.null(wanted) if value is None else _accepted_node(t, table, column, value)
    if checked and column.members and not wanted.enum:
        _require_member(t, column, node, f"{what} must be {column.type_name}")
    untouched = not assigned and node.op in (Op.COLUMN, Op.FETCH)
    if untouched and node.type.kind == wanted.kind and (column.optional or not node.type.optional):
        return node
    if checked and not column.optional:
        node = present(g, node)
    if wanted.kind in _ACCEPTS:
        exact, node = node.type.kind != "float", widened(g, node, wanted.kind)
        check_range(node)
        if not exact and not (node.is_const and (node.data is None or 0 < abs(node.data) < 1e308)):
            return _stored_float(t, node, what, checked, column)
    return node


def _require_member(t: Tracer, column: Column, node: Node, message: str) -> None:
    """Fail where a value is not of a `Literal`, or has a bit that its `Flag` lacks."""
    g, value = t.graph, t.graph.assume(node)
    if node.is_const and node.data is None:
        return
    if column.kind == "flag":
        allowed = compare(g, "==", binary(g, "&", value, g.const(flag_mask(column))), value)
    else:
        members = [int(m) if column.kind == "int" else m for m in column.members]
        allowed = reduce(g.either, (compare(g, "==", value, g.const(m)) for m in members))
    g.require(g.either(g.is_none(node), allowed), message)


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
