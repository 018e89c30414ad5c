"""`sum`, `any`, `min` and `max` over a long sequence, as a loop that carries the result so far."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from entitydb.compiler.frontend.control.repetition import Turn, for_each, series_of
from entitydb.compiler.frontend.datamodel.sequences import consume, turns
from entitydb.compiler.frontend.expressions import test
from entitydb.compiler.frontend.source import assigned_names
from entitydb.compiler.frontend.statements import assign
from entitydb.compiler.frontend.tables.lazy import looped_over
from entitydb.compiler.frontend.tracer import Retrace, Tracer
from entitydb.compiler.frontend.values import Frame, Generator, Symbolic, Value
from entitydb.compiler.ir.nodes import Node


def needs_loop(t: Tracer, source: Value) -> bool:
    if isinstance(source, Generator):
        return ("looped", source.node) in t.captured.pinned
    return looped_over(t, source) is not None


def expect_short(t: Tracer, items: Value, node: ast.GeneratorExp, part: ast.comprehension) -> None:
    """Start the trace again if what a generator runs over turns out to need a loop."""
    if series_of(t, items, part):
        t.captured.pinned.add(("looped", node))
        raise Retrace


@dataclass(frozen=True, eq=False)
class Reduction:
    """One reduction. Its result so far is in the heap, where branches and loops can see to it."""

    t: Tracer
    how: str
    term: Callable[[Value], Value]
    combine: Callable[[Value, Value], Value]  # the result so far, with a term that may be None
    empty: Value  # the result for no terms

    def of(self, source: Value, start: Value) -> Value:
        t = self.t
        t.heap[self, "result"] = start
        if isinstance(source, Generator):
            consume(t, source)
            names = assigned_names([part.target for part in source.node.generators])
            t.frames.append(Frame(source.frame.function, names, source.frame, t.graph.scope))
            self._level(source, 0)
            t.frames.pop()
        else:
            self._each(source, t.graph.place, lambda item: self._add(self.term(item)))
        return t.heap.pop((self, "result"))

    def _add(self, term: Node | None) -> None:
        if term is not None:
            self.t.heap[self, "result"] = self.combine(self.t.heap[self, "result"], term)

    def _is_open(self) -> Node:
        g = self.t.graph
        return g.negation(self.t.heap[self, "result"]) if self.how == "any" else g.true

    def _each(self, items: Value, site: object, take: Callable[[Value], None]) -> None:
        t = self.t

        def turn_of_loop(item: Value, turn: Turn) -> None:
            take(item)
            turn.go_on_if(self._is_open())

        if series := series_of(t, items, site):
            for_each(t, series, site, turn_of_loop)
            return
        for step in turns(t, looped_over(t, items) or items):
            t.branch(self._is_open(), lambda: take(step()), lambda: None)  # noqa: B023

    def _level(self, source: Generator, depth: int) -> None:
        t, node = self.t, source.node
        if depth == len(node.generators):
            self._add(t.at(node.elt, lambda: self.term(t.visit(node.elt))))
            return
        part, inner = node.generators[depth], partial(self._level, source, depth + 1)

        def accepts(item: Value) -> Node:
            assign(t, part.target, item)
            return t.short_circuit([partial(test, t, condition) for condition in part.ifs], True)

        def of_row() -> Value:
            so_far, t.heap[self, "result"] = t.heap[self, "result"], self.empty
            inner()
            term, t.heap[self, "result"] = t.heap[self, "result"], so_far
            return term

        def over(found: Value) -> None:
            if isinstance(found, Symbolic):
                self._add(found.reduce(self.how, accepts, of_row))
            else:
                self._each(found, part, lambda item: t.branch(accepts(item), inner, lambda: None))

        t.cases(source.first if depth == 0 else t.visit(part.iter), over)
