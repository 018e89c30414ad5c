"""`for`, `while` and `break`. A short constant loop is unrolled; any other runs in the database."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any

from entitydb.compiler.frontend.control import failures
from entitydb.compiler.frontend.control.repetition import Turn, for_each, repeat, series_of
from entitydb.compiler.frontend.datamodel.sequences import as_query, is_over_query, turns
from entitydb.compiler.frontend.expressions import test
from entitydb.compiler.frontend.loops import subtotals
from entitydb.compiler.frontend.statements import run_body, run_loop_body
from entitydb.compiler.frontend.tracer import Exit, Tracer
from entitydb.compiler.frontend.values import Symbolic, Value
from entitydb.compiler.ir.nodes import Dead, Refusal


def _for(t: Tracer, node: ast.For) -> None:
    def loop(source: Value) -> None:
        if isinstance(source, Symbolic):
            source.loop(node)
            return
        if is_over_query(t, source):
            t.cases(as_query(t, source), loop)
            return
        t.heap[node, "source"] = source  # so that `+=` sees that a list is being looped over
        if series := series_of(t, source, node):
            _in_database(t, node, partial(for_each, t, series, node, take))
        else:
            for turn in turns(t, source):
                run_loop_body(t, node, turn())
        t.heap.pop((node, "source"), None)

    def take(item: Value, _: Turn) -> None:
        run_loop_body(t, node, item)

    _with_else(t, node, partial(t.cases, t.visit(node.iter), loop))


def _while(t: Tracer, node: ast.While) -> None:
    def take(turn: Turn) -> None:
        turn.go_on_if(test(t, node.test))
        turn.count()
        run_body(t, partial(t.run, node.body))

    _with_else(t, node, partial(_in_database, t, node, partial(repeat, t, take)))


def _in_database(t: Tracer, node: ast.For | ast.While, trace: Callable[[], None]) -> None:
    t.graph.loops.setdefault(t.frame.function.value.__code__.co_filename, set()).add(node)
    with subtotals(t):
        trace()


def _with_else(t: Tracer, node: ast.For | ast.While, loop: Callable[[], None]) -> None:
    """Trace a loop and its `else`, and rejoin the paths that left it by `break`."""
    frame, entry, depth = t.frame, t.graph.path, len(t.frames)
    departures, exits = frame.departures(), list[Exit]()
    frame.breaks.append((t.graph.scope, exits))
    try:
        try:
            loop()
        finally:
            frame.breaks.pop()
        t.run(node.orelse)
        exits.append((t.graph.path, t.heap, None))
    except Dead:
        del t.frames[depth:]
    complete = frame.departures() == departures
    t.rejoin(entry, exits, complete)


def _break(t: Tracer, node: ast.Break) -> None:
    scope, exits = t.frame.breaks[-1]
    if scope is not t.graph.scope:
        raise Refusal(
            "Leaving a loop over a query depends on the order of rows. "
            "Use .where(...).first(), .limit(n) or any()."
        )
    exits.append((t.graph.path, t.heap, None))
    raise Dead


HANDLERS: dict[Any, Callable[..., Value]] = {
    ast.For: _for,
    ast.While: _while,
    ast.Break: _break,
    ast.Raise: failures.traced_raise,
    ast.Assert: failures.traced_assert,
}
