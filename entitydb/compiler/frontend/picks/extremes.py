"""`min` and `max` by a key. Of equal keys, the first wins."""

import ast
from collections.abc import Callable
from functools import partial

from entitydb.compiler.frontend import calls
from entitydb.compiler.frontend.control.reductions import Reduction
from entitydb.compiler.frontend.datamodel.comparisons import order
from entitydb.compiler.frontend.datamodel.sequences import as_query, is_over_query
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import Choice, Generator, Symbolic, Value
from entitydb.compiler.ir.nodes import Node


def compares_tuples(t: Tracer, source: Value) -> bool:
    """Tell whether items are written as tuples, each of which is then its own key."""
    for side in t.sides(source):
        if isinstance(side, Generator) and isinstance(side.node.elt, ast.Tuple):
            return True
        if isinstance(side, Symbolic) and side.makes_tuples:
            return True
        if isinstance(side, tuple) and side and isinstance(side[0], tuple):
            return True
    return False


def by_key(t: Tracer, how: str, source: Value, key: Value, otherwise: Callable[[], Value]) -> Value:
    """Give the best item; `otherwise` is for no items."""

    def key_of(item: Value) -> Value:
        return item if key is None else t.cases(key, lambda f: calls.call(t, f, [item], {}))

    def over(found: Value) -> Value:
        if isinstance(found, Symbolic):
            return found.best(how, key_of, otherwise)
        if is_over_query(t, found):
            return t.cases(as_query(t, found), over)
        folding = Reduction(
            t, how, lambda item: (key_of(item), item), partial(better_pair, t, how), None
        )
        return item_of_pair(t, folding.of(found, None), otherwise)

    return t.cases(source, over)


def item_of_pair(t: Tracer, best: Value, otherwise: Callable[[], Value]) -> Value:
    there, pair = _flattened(t, best)
    return t.branch(there, lambda: t.narrowed(pair[1]), otherwise)


def better_pair(t: Tracer, how: str, so_far: Value, pair: Value) -> Value:
    """Choose between two pairs of a key and an item. There may be none so far."""
    there, best = _flattened(t, so_far)
    compare = partial(order, t, "<" if how == "min" else ">")
    wins = t.branch(there, lambda: compare(pair[0], best[0]), lambda: t.graph.true)
    return t.merge(wins, pair, best)


def _flattened(t: Tracer, value: Value) -> tuple[Node, Value]:
    """Give the test that a value is not None, and what it is then, whichever branch made it."""
    g = t.graph
    if not isinstance(value, Choice):
        return g.const(value is not None), value
    (has_a, a), (has_b, b) = _flattened(t, value.then), _flattened(t, value.otherwise)
    merged = b if a is None else a if b is None else t.merge(value.condition, a, b)
    return g.select(value.condition, has_a, has_b), merged
