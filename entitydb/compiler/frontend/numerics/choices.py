"""The weights of `rng.choices`."""

import math
from collections.abc import Callable
from functools import partial, reduce
from itertools import accumulate

from entitydb.compiler.frontend.arithmetic import binary, compare, real
from entitydb.compiler.frontend.datamodel.sequences import items_of
from entitydb.compiler.frontend.mathematics import FUNCTIONS, extreme
from entitydb.compiler.frontend.tables.lazy import opened, possible_items
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import LazySequence, Value
from entitydb.compiler.ir.nodes import Node
from entitydb.schema.random import WEIGHT_COUNT, WEIGHT_DOMAIN

Search = Callable[[Node], Node]  # from a share of the total, to the first place that is above it


def weighed(t: Tracer, options: Node, weights: Value, summed: bool) -> Search:
    """Check the weights of so many options. If `summed`, they are running totals."""
    g, given = t.graph, opened(t, weights)
    if not isinstance(given, LazySequence) or (given.length.is_const and not given.totals):
        listed = [real(g, t.scalar(weight)) for weight in items_of(t, given)]
        g.require(compare(g, "==", options, g.const(len(listed))), WEIGHT_COUNT)
        return _written_out(t, listed, summed)
    g.require(compare(g, "==", options, given.length), WEIGHT_COUNT)
    if given.totals:
        return _packed(t, given.totals(summed))
    listed = []
    for there, item in possible_items(t, given):
        weight = t.branch(there, item, lambda: listed[-1] if summed and listed else g.const(0.0))
        listed.append(real(g, t.scalar(weight)))
    return _written_out(t, listed, summed)


def _written_out(t: Tracer, weights: list[Node], summed: bool) -> Search:
    g, zero = t.graph, t.graph.const(0.0)
    if not weights:
        raise g.fail(WEIGHT_DOMAIN)
    totals = weights if summed else list(accumulate(weights, partial(binary, g, "+")))
    least = [zero, *totals] if summed else [zero] * len(weights)
    tests = [compare(g, ">=", weight, low) for weight, low in zip(weights, least, strict=False)]
    tests += [compare(g, ">", totals[-1], zero), FUNCTIONS[math.isfinite](g, totals[-1])]
    g.require(reduce(g.both, tests), WEIGHT_DOMAIN)

    def among(low: int, high: int, mark: Node) -> Node:  # halving keeps the SQL shallow
        if low == high:
            return g.const(low)
        middle = (low + high) // 2
        before = compare(g, "<", mark, totals[middle])
        return g.select(before, among(low, middle, mark), among(middle + 1, high, mark))

    return lambda share: among(0, len(totals) - 1, binary(g, "*", share, totals[-1]))


def _packed(t: Tracer, totals: LazySequence) -> Search:
    """Search a table of totals bit by bit. Those of weights outside the domain are all zero."""
    g, op, one = t.graph, partial(binary, t.graph), t.graph.const(1)
    g.require(compare(g, ">", totals.length, g.const(0)), WEIGHT_DOMAIN)
    last = op("-", extreme(g, "max", [totals.length, one]), one)
    total = t.scalar(totals.at(last))
    g.require(compare(g, ">", total, g.const(0.0)), WEIGHT_DOMAIN)
    assert last.bounds
    steps = [2**bit for bit in reversed(range(int(last.bounds[1]).bit_length()))]

    def search(share: Node) -> Node:
        mark, place = op("*", share, total), g.const(0)
        for step in steps:
            further = extreme(g, "min", [op("+", place, g.const(step)), last])
            below = totals.at(extreme(g, "max", [op("-", further, one), g.const(0)]))
            place = g.select(compare(g, "<=", t.scalar(below), mark), further, place)
        return place

    return search
