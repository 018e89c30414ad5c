"""Comprehensions over fixed items. They are unrolled, so those of constants are constants."""

import ast
from collections.abc import Callable
from functools import partial

from entitydb.compiler.frontend.arithmetic import binary, compare
from entitydb.compiler.frontend.datamodel.comparisons import require_hashable
from entitydb.compiler.frontend.datamodel.sequences import consume, sequence, turns
from entitydb.compiler.frontend.expressions import test
from entitydb.compiler.frontend.source import assigned_names
from entitydb.compiler.frontend.statements import assign
from entitydb.compiler.frontend.tables.lazy import among, possible_items
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import Frame, Generator, LazySequence, Symbolic, Value
from entitydb.compiler.ir.nodes import Node, Refusal

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_KINDS = {ast.ListComp: list, ast.SetComp: set, ast.DictComp: dict}


def comprehension(t: Tracer, node: ast.ListComp | ast.SetComp | ast.DictComp) -> Value:
    return collected(t, _KINDS[type(node)], node, t.frame, t.visit(node.generators[0].iter))


def of_generator(t: Tracer, kind: type, source: Generator) -> Value:
    """Do `list(...)` or `tuple(...)` of a generator expression."""
    consume(t, source)
    return collected(t, kind, source.node, source.frame, source.first)


def collected(t: Tracer, kind: type, node: Comprehension, frame: Frame, first: Value) -> Value:
    """Give the items that a comprehension makes, where `first` is its outermost iterable."""

    def over(found: Value) -> Value:
        if isinstance(found, Symbolic) and isinstance(node, ast.ListComp | ast.GeneratorExp):
            return found.mapped(node, frame).listed(kind)
        return _unrolled(t, kind, node, frame, found)

    has_rows = kind in (list, tuple) and any(isinstance(side, Symbolic) for side in t.sides(first))
    return t.cases(first, over) if has_rows else _unrolled(t, kind, node, frame, first)


def _unrolled(t: Tracer, kind: type, node: Comprehension, frame: Frame, first: Value) -> Value:
    g, entry = t.graph, t.graph.path
    found: list[tuple[Node, Value]] = []  # each item, and where the conditions let it through
    names = assigned_names([part.target for part in node.generators])
    t.frames.append(Frame(frame.function, names, frame, g.scope))

    def level(depth: int, kept: Node) -> None:
        if depth == len(node.generators):
            is_pair = isinstance(node, ast.DictComp)
            item = (t.visit(node.key), t.visit(node.value)) if is_pair else t.visit(node.elt)  # type: ignore[union-attr]
            found.append((kept, item))
            return
        part = node.generators[depth]

        def turn(there: Node, step: Callable[[], Value]) -> None:
            assign(t, part.target, step())
            passes = t.short_circuit([partial(test, t, condition) for condition in part.ifs], True)
            t.prefer_constant(passes)
            inner = partial(level, depth + 1, g.both(g.both(kept, there), passes))
            t.branch(passes, inner, lambda: None)

        def over(items: Value) -> None:
            taken = g.true if g.path is start else g.path  # where the iterable is this one
            if isinstance(items, LazySequence) and not items.length.is_const:
                steps = possible_items(t, items)
            else:
                steps = [(g.true, step) for step in turns(t, items)]
            for there, step in steps:
                t.branch(there, partial(turn, g.both(taken, there), step), lambda: None)

        source = first if depth == 0 else t.visit(part.iter)
        start = g.path
        t.cases(source, over)

    level(0, g.true)
    t.frames.pop()
    if all(kept is g.true or g.facts(kept) <= g.facts(entry) for kept, _ in found):
        items = sequence(kind, [item for _, item in found])
        if kind is set:
            require_hashable(t, items)
        return items
    if kind not in (list, tuple):
        raise Refusal(f"The items of a {kind.__name__} must not depend on the entity. Use a list.")
    return _filtered(t, kind, found)


def _filtered(t: Tracer, kind: type, found: list[tuple[Node, Value]]) -> LazySequence:
    """Give a sequence whose items are there in only some rows."""
    g, counts = t.graph, [t.graph.const(0)]
    for kept, _ in found:
        counts.append(binary(g, "+", counts[-1], kept))
    items = [item for _, item in found]

    def at(place: Node) -> Value:
        index = g.const(0)  # counts the candidates that come before the wanted one
        for count in counts[1:-1]:
            index = binary(g, "+", index, compare(g, "<=", count, place))
        return among(t, items, index)

    return LazySequence(counts[-1], at, kind)
