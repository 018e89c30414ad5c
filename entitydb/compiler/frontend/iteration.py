"""The builtins that take or give sequences: constant ones unroll, queries become aggregates."""

import ast
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from entitydb.compiler.frontend.arithmetic import binary, number, present
from entitydb.compiler.frontend.captured import is_array, is_table
from entitydb.compiler.frontend.control.reductions import Reduction, expect_short, needs_loop
from entitydb.compiler.frontend.datamodel import overloads
from entitydb.compiler.frontend.datamodel.comparisons import distinct_count
from entitydb.compiler.frontend.datamodel.sequences import (
    consume,
    items_of,
    sequence,
    turns,
)
from entitydb.compiler.frontend.datamodel.special import ADDITION, ORDERING
from entitydb.compiler.frontend.datamodel.text import traced_str
from entitydb.compiler.frontend.datamodel.totals import summed
from entitydb.compiler.frontend.expressions import test
from entitydb.compiler.frontend.mathematics import extreme
from entitydb.compiler.frontend.numerics.rounding import rounded
from entitydb.compiler.frontend.picks import extremes
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.source import assigned_names
from entitydb.compiler.frontend.statements import assign
from entitydb.compiler.frontend.tables import comprehensions, lazy
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import (
    Choice,
    Frame,
    Generator,
    Items,
    LazyMapping,
    LazySequence,
    Outer,
    Symbolic,
    Value,
    family,
)
from entitydb.compiler.ir.nodes import INT, Node, Refusal
from entitydb.compiler.ir.operations import Op

_NO_DEFAULT: Any = object()


def _combine(t: Tracer, how: str, parts: Sequence[Callable[[], Value]]) -> Value:
    """Reduce terms, each of which is None where it is filtered out. A sum's are only listed."""
    if how == "any":
        return t.short_circuit([lambda p=p: t.truth(p()) for p in parts], every=False)
    terms = [term for part in parts if (term := part()) is not None]
    if how == "sum":
        return tuple(terms)
    return reduce(partial(better, t, how), terms) if terms else None


def _addends(t: Tracer, terms: Value) -> list[Node]:
    """Flatten the terms of nested loops, as Python adds them all to one total."""
    if isinstance(terms, tuple):
        return [addend for term in terms for addend in _addends(t, term)]
    if isinstance(terms, Choice):
        then = [t.merge(terms.condition, x, None) for x in _addends(t, terms.then)]
        return then + [t.merge(terms.condition, None, x) for x in _addends(t, terms.otherwise)]
    return [] if terms is None else [terms]


def _added(t: Tracer, terms: Value, start: Node) -> Node:
    """Add from left to right."""
    addends = [or_else(t, addend, t.graph.const(0)) for addend in _addends(t, terms)]
    return reduce(partial(binary, t.graph, "+"), addends, start)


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
    if how == "sum" and overloads.defines(t, value, "__add__"):
        raise Refusal("This sum needs a value to start from, as in sum(..., Vec2(0, 0)).")
    if isinstance(value, tuple):
        raise Refusal(f"{how} needs numbers. To compare tuples, give key=.")
    t.require_standard(value, *(ADDITION if how == "sum" else ORDERING))
    node = t.scalar(value)
    return number(t.graph, node) if how == "sum" else extreme(t.graph, how, [node])


def _in_loop(t: Tracer, how: str, source: Value, negate: bool, start: Node | None = None) -> Value:
    g = t.graph

    def combine(so_far: Value, term: Node) -> Node:
        if how == "sum":
            return binary(g, "+", so_far, or_else(t, term, g.const(0)))
        if how == "any":
            return g.either(so_far, t.truth(term))
        return term if so_far is None else better(t, how, so_far, term)

    empty = {"sum": g.const(0), "any": g.false}.get(how)
    term = partial(_term, t, how, negate=negate)
    return Reduction(t, how, term, combine, empty).of(source, start or empty)


def _reduced(t: Tracer, how: str, source: Value, negate: bool = False) -> Value:
    def over(found: Value) -> Value:
        if needs_loop(t, found):
            return _in_loop(t, how, found, negate)
        if isinstance(found, Generator):
            return _generated(t, how, found, negate)
        if isinstance(found, Symbolic) and found.size:
            return found.reduce_items(how, partial(_term, t, how, negate=negate))
        if isinstance(found, Symbolic):
            raise Mistake(f"A query's rows are tuples. Write {how}(pos.x for (pos,) in query).")
        return _combine(t, how, [partial(term, step) for step in turns(t, found)])

    def term(step: Callable[[], Value]) -> Node:
        return _term(t, how, step(), negate)

    return t.cases(source, over)


def _generated(t: Tracer, how: str, source: Generator, negate: bool) -> Value:
    consume(t, source)
    node, frame = source.node, source.frame
    names = assigned_names([part.target for part in node.generators])
    t.frames.append(Frame(frame.function, names, frame, t.graph.scope))

    def level(depth: int) -> Value:
        if depth == len(node.generators):
            return t.at(node.elt, lambda: _term(t, how, t.visit(node.elt), negate))
        part = node.generators[depth]
        items = source.first if depth == 0 else t.visit(part.iter)

        def accepts(item: Value) -> Node:
            assign(t, part.target, item)
            return t.short_circuit([partial(test, t, condition) for condition in part.ifs], True)

        def of_row() -> Value:
            term = level(depth + 1)
            return _added(t, term, t.graph.const(0)) if isinstance(term, tuple | Choice) else term

        def over(found: Value) -> Value:
            if isinstance(found, Symbolic):
                return found.reduce(how, accepts, of_row)
            expect_short(t, found, node, part)
            return _combine(t, how, [partial(turn, step) for step in turns(t, found)])

        def turn(step: Callable[[], Value]) -> Value:
            return t.branch(accepts(step()), lambda: level(depth + 1), lambda: None)

        return t.cases(items, over)

    result = level(0)
    t.frames.pop()
    return result


def _sum(t: Tracer, source: Value, /, start: Value = None) -> Value:
    if overloads.defines(t, start, "__add__"):
        return t.cases(source, lambda found: summed(t, found, start))
    t.require_standard(start, *ADDITION)
    if start is not None and any(needs_loop(t, side) for side in t.sides(source)):
        first = number(t.graph, t.scalar(start))
        return t.cases(source, lambda found: _in_loop(t, "sum", found, False, first))
    terms, zero = _reduced(t, "sum", source), t.graph.const(0)
    if start is not None:
        return _added(t, terms, number(t.graph, t.scalar(start)))
    return _added(t, terms, zero) if isinstance(terms, tuple | Choice) else or_else(t, terms, zero)


def _any(t: Tracer, source: Value, /) -> Node:
    return t.truth(_reduced(t, "any", source))


def _all(t: Tracer, source: Value, /) -> Node:
    return t.graph.negation(t.truth(_reduced(t, "any", source, negate=True)))


def _extreme(
    how: str, t: Tracer, /, *args: Value, default: Value = _NO_DEFAULT, key: Value = None
) -> Value:
    def of_nothing() -> Value:
        if default is _NO_DEFAULT:
            raise t.graph.fail(f"{how}() of no values")
        return default

    source = args[0] if len(args) == 1 else args
    if key is not None or extremes.compares_tuples(t, source):
        return extremes.by_key(t, how, source, key, of_nothing)
    best = _reduced(t, how, source)
    if default is not _NO_DEFAULT:
        return or_else(t, best, default)
    if best is None:
        return of_nothing()
    if not best.type.optional:
        return best
    return t.graph.fallible(Op.PRESENT, best.type.required, best, message=f"{how}() of no values")


def _length(t: Tracer, value: Value) -> Node:
    g = t.graph
    t.require_standard(value, "__len__")
    if isinstance(value, Symbolic) and value.size:
        return value.size
    if isinstance(value, LazyMapping) or (isinstance(value, LazySequence) and not value.scope):
        return value.length
    if isinstance(value, Outer) and (is_array(value.value) or is_table(value.value)):
        return t.scalar(t.captured.child(value, "len", len))
    if isinstance(value, Items) and family(value) in (set, dict) and not value.source:
        return distinct_count(t, value)
    if isinstance(value, tuple):
        return g.const(len(value))
    if value is None:
        raise g.fail("a value is None")
    if isinstance(value, Node) and value.type.kind in ("str", "bytes"):
        return g.node(Op.LENGTH, INT, present(g, value), bounds=(0, 2**31))
    kind = Refusal if hasattr(t.class_of(value), "__len__") else Mistake
    raise kind("len works on text, bytes and tuples. Count a query with .count().")


def _divmod(t: Tracer, a: Value, b: Value, /) -> tuple[Node, ...]:
    t.require_standard(a, "__divmod__")
    t.require_standard(b, "__rdivmod__")
    return tuple(binary(t.graph, symbol, t.scalar(a), t.scalar(b)) for symbol in ("//", "%"))


def _copy(kind: type, t: Tracer, source: Value = (), /) -> Value:
    def copy(found: Value) -> Value:
        if isinstance(found, Symbolic):
            return (found if found.size else found.mapped(None, t.frame)).listed(kind)
        if isinstance(found, Generator):
            return comprehensions.of_generator(t, kind, found)
        if series := lazy.looped_over(t, found):
            return lazy.copied(t, series, kind)
        return sequence(kind, items_of(t, found))

    return t.cases(source, copy)


HANDLERS: dict[Any, Callable[..., Value]] = {
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp), comprehensions.comprehension),
    range: lazy.traced_range,
    list: partial(_copy, list),
    tuple: partial(_copy, tuple),
    len: lambda t, value: t.cases(value, partial(_length, t)),
    sum: _sum,
    any: _any,
    all: _all,
    min: partial(_extreme, "min"),
    max: partial(_extreme, "max"),
    zip: lazy.traced_zip,
    enumerate: lazy.traced_enumerate,
    reversed: lazy.traced_reversed,
    round: rounded,
    str: traced_str,
    divmod: _divmod,
}
