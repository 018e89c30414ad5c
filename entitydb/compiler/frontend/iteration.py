"""The builtins that take or give sequences: constant ones unroll, queries become aggregates."""

import ast
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from entitydb.compiler.frontend.arithmetic import binary, number
from entitydb.compiler.frontend.expressions import items_of, short_circuit, test
from entitydb.compiler.frontend.mathematics import extreme
from entitydb.compiler.frontend.statements import assign
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import Closure, Frame, Symbolic, Value
from entitydb.compiler.ir.nodes import Node, Refusal

MAX_UNROLLED = 1000
_NO_DEFAULT: Any = object()


def _range(t: Tracer, *ends: Value) -> tuple[Node, ...]:
    values = [
        t.constant(end, "A range must be constant. Use a literal or module-level int.")
        for end in ends
    ]
    try:
        span = range(*values)
        too_long = len(span) > MAX_UNROLLED
    except (TypeError, ValueError, OverflowError) as error:
        raise Refusal(f"That is no range: {error}.") from None
    if too_long:
        raise Refusal(f"A loop is unrolled, so it is limited to {MAX_UNROLLED} turns.")
    return tuple(map(t.graph.const, span))


def _combine(t: Tracer, how: str, parts: Sequence[Callable[[], Value]]) -> Value:
    """Reduce terms, each of which is None where it is filtered out."""
    g = t.graph
    if how == "any":
        return short_circuit(t, [lambda p=p: t.truth(p()) for p in parts], every=False)
    terms = [term for part in parts if (term := part()) is not None]
    if how == "sum":
        return reduce(
            partial(binary, g, "+"), [or_else(t, term, g.const(0)) for term in terms], g.const(0)
        )
    return reduce(partial(better, t, how), terms) if terms else None


def or_else(t: Tracer, value: Node | None, otherwise: Value) -> Any:
    if value is None:
        return otherwise
    return t.merge(t.graph.is_none(value), otherwise, t.graph.assume(value))


def better(t: Tracer, how: str, a: Node, b: Node) -> Node:
    """Give the min or max of two values, either of which may be missing."""
    g = t.graph
    both = extreme(g, how, [g.assume(a), g.assume(b)])
    result: Node = t.merge(g.is_none(a), b, t.merge(g.is_none(b), a, both))
    return result


def _term(t: Tracer, how: str, value: Value, negate: bool) -> Node:
    if how == "any":
        return t.graph.negation(t.truth(value)) if negate else t.truth(value)
    if isinstance(value, tuple):
        raise Refusal(f"{how} needs numbers. For the best row, use .order_by(...).first().")
    node = t.scalar(value)
    return number(t.graph, node) if how == "sum" else extreme(t.graph, how, [node])


def _reduced(t: Tracer, how: str, source: Value, negate: bool = False) -> Value:
    if not (isinstance(source, Closure) and isinstance(source.node, ast.GeneratorExp)):
        if isinstance(source, Symbolic):
            raise Refusal(f"A query's rows are tuples. Write {how}(pos.x for (pos,) in query).")
        return _combine(
            t, how, [partial(_term, t, how, item, negate) for item in items_of(t, source)]
        )
    if source in t.spent:
        raise Refusal("A generator can be read only once. Write it out again.")
    t.spent.add(source)
    node, frame = source.node, source.frame
    names = {
        n.id for part in node.generators for n in ast.walk(part.target) if isinstance(n, ast.Name)
    }
    first = t.visit(node.generators[0].iter) if frame is t.frame else None
    t.frames.append(Frame(frame.function, names, frame, t.graph.scope))

    def level(depth: int) -> Value:
        if depth == len(node.generators):
            return t.at(node.elt, lambda: _term(t, how, t.visit(node.elt), negate))
        part = node.generators[depth]
        items = first if depth == 0 and first is not None else t.visit(part.iter)

        def accepts(item: Value) -> Node:
            assign(t, part.target, item)
            return short_circuit(t, [partial(test, t, condition) for condition in part.ifs], True)

        def over(found: Value) -> Value:
            if isinstance(found, Symbolic):
                return found.reduce(how, accepts, lambda: level(depth + 1))
            return _combine(t, how, [partial(turn, item) for item in items_of(t, found)])

        def turn(item: Value) -> Value:
            return t.branch(accepts(item), lambda: level(depth + 1), lambda: None)

        return t.cases(items, over)

    result = level(0)
    t.frames.pop()
    return result


def _sum(t: Tracer, source: Value, /, start: Value = None) -> Value:
    total = or_else(t, _reduced(t, "sum", source), t.graph.const(0))
    return total if start is None else binary(t.graph, "+", t.scalar(start), total)


def _any(t: Tracer, source: Value, /) -> Node:
    return t.truth(_reduced(t, "any", source))


def _all(t: Tracer, source: Value, /) -> Node:
    return t.graph.negation(t.truth(_reduced(t, "any", source, negate=True)))


def _extreme(
    how: str, t: Tracer, /, *args: Value, default: Value = _NO_DEFAULT, key: Value = None
) -> Value:
    if key is not None:
        raise Refusal(f"{how} takes no key here. For the best row, use .order_by(...).first().")
    best = _reduced(t, how, args[0] if len(args) == 1 else args)
    if default is not _NO_DEFAULT:
        return or_else(t, best, default)
    if best is None:
        raise t.graph.fail(f"{how}() of no values")
    if not best.type.optional:
        return best
    return t.graph.fallible("present", best.type.required, best, message=f"{how}() of no values")


HANDLERS: dict[Any, Callable[..., Value]] = {
    range: _range,
    **dict.fromkeys((list, tuple), lambda t, source: tuple(items_of(t, source))),
    sum: _sum,
    any: _any,
    all: _all,
    min: partial(_extreme, "min"),
    max: partial(_extreme, "max"),
    zip: lambda t, *sources, strict=None: tuple(
        zip(*(items_of(t, s) for s in sources), strict=False)
    ),
    enumerate: lambda t, source: tuple(
        (t.graph.const(i), v) for i, v in enumerate(items_of(t, source))
    ),
    divmod: lambda t, a, b: tuple(
        binary(t.graph, s, t.scalar(a), t.scalar(b)) for s in ("//", "%")
    ),
}
