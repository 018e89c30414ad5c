"""Trace each kind of expression."""

import ast
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import Any

from entitydb.compiler.frontend import arithmetic, calls
from entitydb.compiler.frontend.datamodel import comparisons, flags, overloads
from entitydb.compiler.frontend.datamodel.sequences import (
    expanded,
    indexable,
    items_of,
    joined,
    sequence,
    varies,
)
from entitydb.compiler.frontend.datamodel.text import f_string
from entitydb.compiler.frontend.numerics.bits import inverted, shifted
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.tables import indexing
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import (
    Choice,
    Closure,
    Generator,
    Instance,
    Items,
    LazyMapping,
    LazySequence,
    Outer,
    Symbolic,
    Value,
    family,
)
from entitydb.compiler.ir.nodes import Node, Refusal
from entitydb.schema.values import storable_text

# Each operator's symbol, and the stem of its special methods' names.
_OPERATORS = {
    ast.Add: ("+", "add"),
    ast.Sub: ("-", "sub"),
    ast.Mult: ("*", "mul"),
    ast.Div: ("/", "truediv"),
    ast.FloorDiv: ("//", "floordiv"),
    ast.Mod: ("%", "mod"),
    ast.Pow: ("**", "pow"),
    ast.BitAnd: ("&", "and"),
    ast.BitOr: ("|", "or"),
    ast.BitXor: ("^", "xor"),
    ast.LShift: ("<<", "lshift"),
    ast.RShift: (">>", "rshift"),
}
_UNARY = {ast.USub: "__neg__", ast.UAdd: "__pos__", ast.Invert: "__invert__"}
_ORDERINGS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}


def _constant(t: Tracer, node: ast.Constant) -> Value:
    if isinstance(node.value, str):
        storable_text(node.value, "That text")
    if isinstance(node.value, complex) or node.value is Ellipsis:
        raise Refusal("That constant has no SQL form. Use a number or text.")
    return None if node.value is None else t.graph.const(node.value)


def operate(t: Tracer, operator: ast.operator, a: Value, b: Value, in_place: bool = False) -> Value:
    if flags.combines(t, operator, a, b):
        return flags.combined(t, operator, a, b)
    if overloads.overloads(t, operator, a, b, in_place):
        if isinstance(a, Choice) or isinstance(b, Choice):
            return t.cases(a, lambda x: t.cases(b, lambda y: operate(t, operator, x, y, in_place)))
        return overloads.operated(t, operator, a, b, in_place)
    if type(operator) not in _OPERATORS:
        raise Refusal("`@` has no SQL form. Write out the products.")
    symbol, stem = _OPERATORS[type(operator)]
    if {t.class_of(a), t.class_of(b)} != {Fraction, float}:  # which Python works out in floats
        t.require_standard(a, f"__{stem}__", f"__i{stem}__" if in_place else f"__{stem}__")
        t.require_standard(b, f"__r{stem}__")
    if symbol == "+" and (varies(t, a) or varies(t, b)):
        add = partial(t.handlers[ast.Add], t, in_place=in_place)
        return t.cases(a, lambda x: t.cases(b, lambda y: add(x, y)))
    if symbol == "+" and isinstance(a := expanded(t, a), tuple):
        return t.cases(expanded(t, b), lambda other: joined(t, a, other, in_place))
    if symbol in ("<<", ">>"):
        return shifted(t.graph, symbol, t.scalar(a), t.scalar(b))
    return arithmetic.binary(t.graph, symbol, t.scalar(a), t.scalar(b))


def _unary(t: Tracer, node: ast.UnaryOp) -> Value:
    if isinstance(node.op, ast.Not):
        return t.graph.negation(test(t, node.operand))
    operand, method = t.visit(node.operand), _UNARY[type(node.op)]
    if overloads.defines(t, operand, method):
        return overloads.call_special(t, operand, method)
    if isinstance(node.op, ast.Invert):
        if flags.has_flags(t, operand):
            return flags.inverted(t, operand)
        t.require_standard(operand, "__invert__")
        return inverted(t.graph, t.scalar(operand))
    if isinstance(node.op, ast.USub):
        t.require_standard(operand, "__neg__")
        return arithmetic.negative(t.graph, t.scalar(operand))
    t.require_standard(operand, "__pos__")
    return arithmetic.number(t.graph, t.scalar(operand))


def test(t: Tracer, node: ast.expr) -> Node:
    """Evaluate an expression of which only the truth matters."""
    if isinstance(node, ast.BoolOp):
        parts = [lambda part=part: test(t, part) for part in node.values]
        return t.short_circuit(parts, isinstance(node.op, ast.And))
    return t.at(node, lambda: t.truth(t.visit(node)))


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
    if not isinstance(operator, ast.In | ast.NotIn | ast.Is | ast.IsNot):
        a, b = expanded(t, a), expanded(t, b)
    if type(operator) in _ORDERINGS:
        return comparisons.order(t, _ORDERINGS[type(operator)], a, b)
    if isinstance(operator, ast.Eq):
        return comparisons.equal(t, a, b)
    if isinstance(operator, ast.NotEq):
        return comparisons.unequal(t, a, b)
    if isinstance(operator, ast.In | ast.NotIn):
        result: Node = t.cases(b, lambda items: indexing.contains(t, a, items))
    else:
        result = comparisons.identical(t, a, b)
    return t.graph.negation(result) if isinstance(operator, ast.IsNot | ast.NotIn) else result


def unpacked(t: Tracer, value: Value) -> tuple[Value, ...]:
    items = t.cases(value, lambda found: tuple(items_of(t, found)))
    if not isinstance(items, tuple):
        raise Refusal("Its length differs from branch to branch. Give it one length.")
    return items


def spread(t: Tracer, nodes: Sequence[ast.expr]) -> list[Value]:
    values: list[Value] = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            values += unpacked(t, t.visit(node.value))
        else:
            values.append(t.visit(node))
    return values


def _display(t: Tracer, node: ast.List | ast.Tuple) -> Value:
    kind = list if isinstance(node, ast.List) else tuple
    if not any(isinstance(element, ast.Starred) for element in node.elts):
        return sequence(kind, map(t.visit, node.elts))
    return t.handlers[ast.Starred](t, node.elts, kind)


def _collection(t: Tracer, node: ast.Set | ast.Dict) -> Items:
    if isinstance(node, ast.Dict):
        if None in node.keys:
            raise Refusal("A dict cannot be unpacked. Write out its items.")
        made = Items(
            (t.visit(k), t.visit(v)) for k, v in zip(node.keys, node.values, strict=True) if k
        )
    else:
        made = Items(spread(t, node.elts))
    if isinstance(node, ast.Set):
        comparisons.require_hashable(t, made)
    made.kind = set if isinstance(node, ast.Set) else dict
    return made


def _subscript(t: Tracer, node: ast.Subscript) -> Value:
    container = t.visit(node.value)
    if isinstance(node.slice, ast.Slice):
        remedy = "The ends of a slice must be constants. Loop over a range of indexes instead."
        ends = (node.slice.lower, node.slice.upper, node.slice.step)
        index = slice(*(end and t.constant(t.visit(end), remedy) for end in ends))
    else:
        index = t.visit(node.slice)
    return t.cases(container, lambda found: _item(t, found, index))


def _item(t: Tracer, value: Value, index: Value) -> Value:
    if value is None:
        raise t.graph.fail("None cannot be indexed")
    is_own = isinstance(value, Instance | Items) and overloads.defines(t, value, "__getitem__")
    if is_own and not isinstance(index, slice):
        return overloads.call_special(t, value, "__getitem__", index)
    if isinstance(value, Node) and value.type.kind == "str" and not isinstance(index, slice):
        t.prefer_constant(value)
        value = items_of(t, value) if value.is_const else value
    if isinstance(value, Node):
        json = value.type.kind in ("list", "dict")
        raise Refusal(
            arithmetic.OPAQUE if json else f"{value.type} cannot be indexed. Compare it whole."
        )
    place = index
    if isinstance(index, slice):
        value = value if isinstance(value, Outer) else expanded(t, value)
    else:
        parts = index if type(index) is tuple else (index,)
        if all(isinstance(part, Node) for part in parts):
            t.prefer_constant(*parts)
        is_lazy = isinstance(value, LazySequence | LazyMapping | Symbolic) or family(value) is dict
        if is_lazy or not all(isinstance(part, Node) and part.is_const for part in parts):
            return indexing.subscript(t, value, index)
        place = tuple(part.data for part in parts) if type(index) is tuple else index.data
        if indexing.lacks(value, place):  # it fails only where it is reached, as in Python
            return indexing.subscript(t, value, index)
    if isinstance(value, Outer):
        return t.captured.child(value, repr(place), lambda found: found[place])
    items = indexable(t, value)
    try:
        picked = items[place]
    except (IndexError, TypeError, ValueError):
        raise Mistake(f"That index does not fit {len(items)} items.") from None
    return (
        sequence(family(items) or tuple, picked) if isinstance(place, slice) else t.narrowed(picked)
    )


def _call(t: Tracer, node: ast.Call) -> Value:
    function = t.visit(node.func)
    given = node.args
    reduces = isinstance(function, Outer) and any(function.value is f for f in (sum, min, max))
    if reduces and given and isinstance(listed := given[0], ast.ListComp) and _only_reads(node):
        given = [
            ast.copy_location(ast.GeneratorExp(listed.elt, listed.generators), listed),
            *given[1:],
        ]
    args = spread(t, given)
    if any(keyword.arg is None for keyword in node.keywords):
        raise Refusal("A dict cannot be unpacked. Name each argument.")
    named = {str(keyword.arg): t.visit(keyword.value) for keyword in node.keywords}
    return t.cases(function, lambda found: calls.call(t, found, args, named))


def _only_reads(call: ast.Call) -> bool:
    """Tell whether a list that is a call's first argument may as well be made as it is used."""
    others = [*call.args[1:], *(keyword.value for keyword in call.keywords)]
    may_draw = any(isinstance(part, ast.Call) for other in others for part in ast.walk(other))
    is_nested = len(getattr(call.args[0], "generators", ())) > 1  # as no list over a query can be
    return is_nested or not (may_draw or any(keyword.arg == "key" for keyword in call.keywords))


def _attribute(t: Tracer, node: ast.Attribute) -> Value:
    def read(owner: Value) -> Value:
        return indexing.method(t, owner, node.attr) or calls.attribute(t, owner, node.attr)

    return t.cases(t.visit(node.value), read)


def _generator(t: Tracer, node: ast.GeneratorExp) -> Generator:
    first = t.visit(node.generators[0].iter)
    if any(isinstance(side, Symbolic) for side in t.sides(first)):
        first = t.cases(first, lambda side: side.opened() if isinstance(side, Symbolic) else side)
    return Generator(node, t.frame, first, t.graph.scope)


def _walrus(t: Tracer, node: ast.NamedExpr) -> Value:
    if t.frame.scope is not t.graph.scope or node.target.id not in t.frame.names:
        raise Refusal("`:=` cannot be used here. Assign on a line of its own.")
    value = t.heap[t.frame, node.target.id] = t.visit(node.value)
    return value


HANDLERS: dict[Any, Callable[..., Value]] = {
    "__bool__": lambda t, value: overloads.call_special(t, value, "__bool__"),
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
    **dict.fromkeys((ast.List, ast.Tuple), _display),
    ast.NamedExpr: _walrus,
    ast.JoinedStr: f_string,
    LazyMapping: indexing.keys_of,
    **dict.fromkeys((ast.Set, ast.Dict), _collection),
    ast.Lambda: lambda t, node: Closure(node, t.frame),
    ast.GeneratorExp: _generator,
}
