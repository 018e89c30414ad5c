"""Stop counting a caller's rows once more of them could change nothing.

That is so where a count is only tested for zero, as by `any`, or compared with numbers that are the
same for every caller, as in `neighbours.count() >= town.threshold`.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

from entitydb.compiler.ir.nodes import INT, Node, reachable
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Annotate, Plan, Step
from entitydb.compiler.ir.relations import (
    Aggregate,
    Filter,
    Function,
    Project,
    Relation,
    Sort,
    spine,
)
from entitydb.compiler.planner.context import Planning

_COMPARISONS = (Op.EQUAL, Op.UNEQUAL, Op.LESS, Op.AT_MOST, Op.GREATER, Op.AT_LEAST)
_COUNTLESS = 2**62  # more rows than any table holds


class _Limit(NamedTuple):
    """The least count from which on a test has one outcome."""

    enough: Node
    is_threshold: bool  # all lesser counts have the other outcome


def limit_counts(plan: Plan, p: Planning) -> Plan:
    """Give a limit to each subquery that only counts, if its count has one that matters."""

    def rule(step: Step) -> list[Step]:
        if not (isinstance(step, Annotate) and isinstance(totals := step.rows, Aggregate)):
            return [step]
        if _only_counts(p, totals) and (limits := _limits(plan, p, step)):
            step = replace(step, rows=_limited(p, totals, limits))
        return [step]

    return plan.with_steps(rule)


def _limited(p: Planning, totals: Aggregate, limits: Sequence[_Limit]) -> Relation:
    """With a single threshold, all lesser counts are as good as none: only one row matters."""
    one, counts = p.graph.const(1), dict.fromkeys(limit.enough for limit in limits)
    enough = reduce(partial(p.calculate, Op.MAX), (n for n in counts if n is not one), one)
    if len(counts) > 1 or not all(limit.is_threshold for limit in limits):
        return replace(totals, input=Sort(totals.input, (), enough))
    (call,) = totals.calls
    rows = Project(totals.input, ((call.name, enough),))
    return Sort(rows, (), one, skipped=p.calculate(Op.SUBTRACT, enough, one))


def _only_counts(p: Planning, totals: Aggregate) -> bool:
    """What may fail must meet every row, as in Python."""
    calls = [(call.function, call.argument) for call in totals.calls]
    may_fail = any(isinstance(node, Filter) and node.strict for node in spine(totals))
    return calls == [(Function.SUM, p.graph.const(1))] and not may_fail


def _limits(plan: Plan, p: Planning, step: Annotate) -> list[_Limit]:
    """Give the limit for each use of a count, or nothing if some use needs the whole count."""
    others = (action for action in plan.actions() if not isinstance(action, Annotate))
    roots = {node for action in others for node in action.expressions}
    roots.update(node for relation in plan.relations() for node in relation.expressions)
    names, zero = set(step.columns), p.graph.const(0)
    lacks = {p.test(Op.IS_NONE, name) for name in names}  # SQL's sum of no rows is None
    is_any = _Limit(p.graph.const(1), is_threshold=True)
    limits = [] if roots.isdisjoint(lacks) else [is_any]
    for node in reachable(roots):
        makes_zero = node.op is Op.SELECT and node.args[1] is zero and node.args[2] in names
        if not (makes_zero or lacks.isdisjoint(node.parts)):
            limits.append(is_any)
        if names.isdisjoint(node.parts) or node in lacks:
            continue
        if node.op in (Op.RETYPE, Op.SELECT):  # the count itself, in some rows at least
            names.add(node)
        elif limit := _limit(p, node, names):
            limits.append(limit)
        else:
            return []
    return limits if names.isdisjoint(roots) else []


def _limit(p: Planning, test: Node, names: set[Node]) -> _Limit | None:
    """Give the limit for a comparison with a constant or a setting."""
    if test.op not in _COMPARISONS:
        return None
    g, is_first = p.graph, test.args[0] in names
    bound = test.args[1 if is_first else 0]
    if bound.type != INT or not (bound.is_const or g.names.get(bound) in g.params):
        return None
    if test.op in ((Op.AT_LEAST, Op.LESS) if is_first else (Op.AT_MOST, Op.GREATER)):
        return _Limit(bound, is_threshold=True)
    beyond = p.calculate(Op.ADD, p.calculate(Op.MIN, bound, g.const(_COUNTLESS)), g.const(1))
    return _Limit(beyond, is_threshold=test.op not in (Op.EQUAL, Op.UNEQUAL))
