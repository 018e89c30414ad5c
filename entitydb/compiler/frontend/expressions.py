"""Trace each kind of expression."""

import ast
from collections.abc import Callable, Sequence
from enum import Enum
from functools import reduce
from typing import Any

from entitydb.compiler.frontend import arithmetic, calls
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import (
    Closure,
    Items,
    Outer,
    Record,
    Symbolic,
    Value,
    describe,
)
from entitydb.compiler.ir.nodes import BOOL, Node, Refusal
from entitydb.schema.values import storable_text

_OPERATORS = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
}
_ORDERINGS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_BITS = "Bit operators differ between databases. Use //, % and *, or `and` and `or`."
CONSTANT_ITEMS = "It needs a tuple, a constant range or a query."


def _constant(t: Tracer, node: ast.Constant) -> Value:
    if isinstance(node.value, str):
        storable_text(node.value, "That text")
    if isinstance(node.value, complex) or node.value is Ellipsis:
        raise Refusal("That constant has no SQL form. Use a number or text.")
    return None if node.value is None else t.graph.const(node.value)


def operate(t: Tracer, operator: ast.operator, a: Value, b: Value) -> Value:
    if type(operator) not in _OPERATORS:
        raise Refusal(_BITS)
    if isinstance(operator, ast.Add) and type(a) is type(b) is tuple:
        return a + b
    return arithmetic.binary(t.graph, _OPERATORS[type(operator)], t.scalar(a), t.scalar(b))


def _unary(t: Tracer, node: ast.UnaryOp) -> Node:
    if isinstance(node.op, ast.Not):
        return t.graph.negation(test(t, node.operand))
    if isinstance(node.op, ast.Invert):
        raise Refusal(_BITS)
    apply = arithmetic.negative if isinstance(node.op, ast.USub) else arithmetic.number
    return apply(t.graph, t.scalar(t.visit(node.operand)))


def test(t: Tracer, node: ast.expr) -> Node:
    """Evaluate an expression of which only the truth matters."""
    if isinstance(node, ast.BoolOp):
        parts = [lambda part=part: test(t, part) for part in node.values]
        return short_circuit(t, parts, isinstance(node.op, ast.And))
    return t.at(node, lambda: t.truth(t.visit(node)))


def short_circuit(t: Tracer, parts: Sequence[Callable[[], Node]], every: bool) -> Node:
    """Give `and` or `or` of conditions, each traced only where the ones before leave it open."""
    g = t.graph
    result = g.const(every)
    for part in parts:
        if every:
            result = t.branch(result, part, lambda: g.false)
        else:
            result = t.branch(result, lambda: g.true, part)
    return result


def _boolean(t: Tracer, node: ast.BoolOp) -> Value:
    def step(left: Value, right: ast.expr) -> Value:
        if isinstance(node.op, ast.And):
            return t.branch(t.truth(left), lambda: t.visit(right), lambda: t.narrowed(left))
        kept = t.graph.assume(left) if isinstance(left, Node) else left  # true, so not None
        return t.branch(t.truth(left), lambda: t.narrowed(kept), lambda: t.visit(right))

    return reduce(step, node.values[1:], t.visit(node.values[0]))


def _comparison(t: Tracer, node: ast.Compare) -> Node:
    def chain(left: Value, place: int) -> Node:
        right = t.visit(node.comparators[place])
        holds = _compare(t, node.ops[place], left, right)
        if place + 1 == len(node.ops):
            return holds
        rest: Node = t.branch(holds, lambda: chain(right, place + 1), lambda: t.graph.false)
        return rest

    return chain(t.visit(node.left), 0)


def _compare(t: Tracer, operator: ast.cmpop, a: Value, b: Value) -> Node:
    if type(operator) in _ORDERINGS:
        return _order(t, _ORDERINGS[type(operator)], a, b)
    if isinstance(operator, ast.In | ast.NotIn):
        result: Node = t.cases(b, lambda items: _contains(t, a, items))
    else:
        result = equal(t, a, b, identity=isinstance(operator, ast.Is | ast.IsNot))
    negated = isinstance(operator, ast.NotEq | ast.IsNot | ast.NotIn)
    return t.graph.negation(result) if negated else result


def _order(t: Tracer, symbol: str, a: Value, b: Value) -> Node:
    if not (isinstance(a, tuple) and isinstance(b, tuple)):
        return arithmetic.compare(t.graph, symbol, t.scalar(a), t.scalar(b))
    if not a or not b:
        return arithmetic.compare(t.graph, symbol, t.graph.const(len(a)), t.graph.const(len(b)))
    result: Node = t.branch(
        equal(t, a[0], b[0]),
        lambda: _order(t, symbol, a[1:], b[1:]),
        lambda: _order(t, symbol, a[0], b[0]),
    )
    return result


def equal(t: Tracer, left: Value, right: Value, identity: bool = False) -> Node:
    result: Node = t.cases(left, lambda a: t.cases(right, lambda b: _equal(t, a, b, identity)))
    return result


def _equal(t: Tracer, a: Value, b: Value, identity: bool) -> Node:
    g = t.graph
    if a is None or b is None:
        other = b if a is None else a
        return g.is_none(other) if isinstance(other, Node) else g.const(other is None)
    if isinstance(a, Outer) and isinstance(b, Outer) and callable(a.value):
        return g.const(a.value is b.value)
    if isinstance(a, Node) and isinstance(b, Node):
        if identity and not any(x.type.enum or x.type.kind == "bool" for x in (a, b)):
            raise Refusal("`is` works on None, booleans and enum members. Use ==.")
        if identity and a.type.required != b.type.required:
            return g.both(g.is_none(a), g.is_none(b))
        return arithmetic.compare(g, "==", a, b)
    if identity or isinstance(a, Outer) or isinstance(b, Outer):
        raise Refusal(f"It cannot compare {describe(a)} with {describe(b)}. Compare their fields.")
    if isinstance(a, Record) and isinstance(b, Record) and a.table.cls is b.table.cls:
        a, b = (tuple(t.field(record, name) for name in record.table.names) for record in (a, b))
    if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
        return reduce(g.both, (equal(t, x, y) for x, y in zip(a, b, strict=True)), g.true)
    return g.false


def _contains(t: Tracer, value: Value, items: Value) -> Node:
    if not isinstance(items, tuple) or getattr(items, "kind", None) is dict:
        raise Refusal("`in` needs a tuple on its right, as in `state in (State.A, State.B)`.")
    g = t.graph
    alike = isinstance(value, Node) and not value.type.optional and not value.is_const
    if (
        alike
        and len(items) > 1
        and all(isinstance(i, Node) and i.type == value.type for i in items)
    ):
        return g.node("in", BOOL, value, *items)
    return reduce(g.either, (equal(t, value, item) for item in items), g.false)


def items_of(t: Tracer, value: Value) -> tuple[Value, ...]:
    """List what a loop or unpacking runs over."""
    if value is None:
        raise t.graph.fail("None cannot be unpacked")
    if isinstance(value, Outer) and isinstance(value.value, type) and issubclass(value.value, Enum):
        return tuple(t.graph.const(member) for member in value.value)
    if isinstance(value, Symbolic):
        raise Refusal("A query has no fixed rows. Take one with .first(), or loop with `for`.")
    if not isinstance(value, tuple) or getattr(value, "kind", None) in (set, frozenset, dict):
        raise Refusal(CONSTANT_ITEMS)
    return value


def spread(t: Tracer, nodes: Sequence[ast.expr]) -> list[Value]:
    values: list[Value] = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            values += t.cases(t.visit(node.value), lambda value: tuple(items_of(t, value)))
        else:
            values.append(t.visit(node))
    return values


def _collection(t: Tracer, node: ast.List | ast.Set | ast.Dict) -> Items:
    if isinstance(node, ast.Dict):
        if None in node.keys:
            raise Refusal("A dict cannot be unpacked. Write out its items.")
        made = Items(
            (t.visit(k), t.visit(v)) for k, v in zip(node.keys, node.values, strict=True) if k
        )
    else:
        made = Items(spread(t, node.elts))
    made.kind = {ast.List: list, ast.Set: set, ast.Dict: dict}[type(node)]
    return made


def _by_member(t: Tracer, table: Outer, member: Node) -> Value:
    """Look an enum member up in a module-level dict, by trying each in turn."""
    if not isinstance(table.value, dict):
        raise Refusal("Only a dict can be indexed by an enum member. Use `if` or `match`.")
    keys, get = list(table.value), table.get
    t.captured.assumptions.append(lambda env: list(get(env)) == keys)

    def among(members: list[Any]) -> Value:
        if not members:
            raise t.graph.fail("the dict has no such key")
        key = members[0]
        return t.branch(
            arithmetic.compare(t.graph, "==", member, t.graph.const(key)),
            lambda: t.captured.child(table, repr(key), lambda found: found[key]),
            lambda: among(members[1:]),
        )

    return among([key for key in member.type.enum or () if key in keys])


def _subscript(t: Tracer, node: ast.Subscript) -> Value:
    remedy = "An index must be a constant. Choose with `if` or `match`, or with rng.choice."
    container = t.visit(node.value)
    key: Any
    index = None
    if isinstance(node.slice, ast.Slice):
        ends = (node.slice.lower, node.slice.upper, node.slice.step)
        key = slice(*(end and t.constant(t.visit(end), remedy) for end in ends))
    else:
        index = t.visit(node.slice)

    def pick(value: Value) -> Value:
        if value is None:
            raise t.graph.fail("None cannot be indexed")
        if isinstance(value, Node):
            json = value.type.kind in ("list", "dict")
            raise Refusal(
                arithmetic.OPAQUE if json else f"{value.type} cannot be indexed. Compare it whole."
            )
        if isinstance(value, Outer) and isinstance(index, Node) and index.type.enum:
            return _by_member(t, value, arithmetic.present(t.graph, index))
        place = key if isinstance(node.slice, ast.Slice) else t.constant(index, remedy)
        if isinstance(value, Outer):
            return t.captured.child(value, repr(place), lambda found: found[place])
        try:
            return t.narrowed(items_of(t, value)[place])
        except (IndexError, TypeError):
            raise Refusal(f"That index does not fit {len(value)} items.") from None

    return t.cases(container, pick)


def _call(t: Tracer, node: ast.Call) -> Value:
    function = t.visit(node.func)
    given = node.args
    reduces = isinstance(function, Outer) and function.value in (sum, min, max)
    if reduces and given and isinstance(listed := given[0], ast.ListComp):
        given = [
            ast.copy_location(ast.GeneratorExp(listed.elt, listed.generators), listed),
            *given[1:],
        ]
    args = spread(t, given)
    if any(keyword.arg is None for keyword in node.keywords):
        raise Refusal("A dict cannot be unpacked. Name each argument.")
    named = {str(keyword.arg): t.visit(keyword.value) for keyword in node.keywords}
    return t.cases(function, lambda found: calls.call(t, found, args, named))


def _attribute(t: Tracer, node: ast.Attribute) -> Value:
    return t.cases(t.visit(node.value), lambda owner: calls.attribute(t, owner, node.attr))


def _walrus(t: Tracer, node: ast.NamedExpr) -> Value:
    if t.frame.scope is not t.graph.scope or node.target.id not in t.frame.names:
        raise Refusal("`:=` cannot be used here. Assign on a line of its own.")
    value = t.heap[t.frame, node.target.id] = t.visit(node.value)
    return value


HANDLERS: dict[Any, Callable[..., Value]] = {
    ast.Constant: _constant,
    ast.Name: lambda t, node: t.variable(node.id),
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Call: _call,
    ast.BinOp: lambda t, node: operate(t, node.op, t.visit(node.left), t.visit(node.right)),
    ast.UnaryOp: _unary,
    ast.BoolOp: _boolean,
    ast.Compare: _comparison,
    ast.IfExp: lambda t, node: t.branch(
        test(t, node.test), lambda: t.visit(node.body), lambda: t.visit(node.orelse)
    ),
    ast.Tuple: lambda t, node: tuple(spread(t, node.elts)),
    ast.NamedExpr: _walrus,
    **dict.fromkeys((ast.List, ast.Set, ast.Dict), _collection),
    **dict.fromkeys((ast.Lambda, ast.GeneratorExp), lambda t, node: Closure(node, t.frame)),
}
