"""Stop counting a caller's rows once more of them could change nothing.

That is so where a count is only tested for zero, as by `any`, or compared with numbers that are the
same for every caller, as in `neighbours.count() >= town.threshold`.
"""

from dataclasses import replace
from functools import partial, reduce

from entitydb.compiler.ir.nodes import INT, Node, reachable
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Annotate, Plan, Step
from entitydb.compiler.ir.relations import Aggregate, Filter, Function, Sort, spine
from entitydb.compiler.planner.context import Planning

_COMPARISONS = (Op.EQUAL, Op.UNEQUAL, Op.LESS, Op.AT_MOST, Op.GREATER, Op.AT_LEAST)
_COUNTLESS = 2**62  # more rows than any table holds


def limit_counts(plan: Plan, p: Planning) -> Plan:
    """Give a limit to each subquery that only counts, if its count has one that matters."""

    def rule(step: Step) -> list[Step]:
        if not (isinstance(step, Annotate) and isinstance(totals := step.rows, Aggregate)):
            return [step]
        if _only_counts(p, totals) and (enough := _enough(plan, p, step)):
            step = replace(step, rows=replace(totals, input=Sort(totals.input, (), enough)))
        return [step]

    return plan.with_steps(rule)


def _only_counts(p: Planning, totals: Aggregate) -> bool:
    """What may fail must meet every row, as in Python."""
    calls = [(call.function, call.argument) for call in totals.calls]
    may_fail = any(isinstance(node, Filter) and node.strict for node in spine(totals))
    return calls == [(Function.SUM, p.graph.const(1))] and not may_fail


def _enough(plan: Plan, p: Planning, step: Annotate) -> Node | None:
    """Give the count from which on all uses of it have one outcome, if there is such a count."""
    others = (action for action in plan.actions() if not isinstance(action, Annotate))
    roots = {node for action in others for node in action.expressions}
    roots.update(node for relation in plan.relations() for node in relation.expressions)
    names, limits = set(step.columns), [p.graph.const(1)]
    for node in reachable(roots):
        if names.isdisjoint(node.parts) or node.op is Op.IS_NONE:
            continue
        if node.op in (Op.RETYPE, Op.SELECT):  # the count itself, in some rows at least
            names.add(node)
        elif limit := _limit(p, node, names):
            limits.append(limit)
        else:
            return None
    return reduce(partial(p.calculate, Op.MAX), limits) if names.isdisjoint(roots) else None


def _limit(p: Planning, test: Node, names: set[Node]) -> Node | None:
    """Give the least count that settles a comparison with a constant or a setting."""
    if test.op not in _COMPARISONS:
        return None
    g, is_first = p.graph, test.args[0] in names
    bound = test.args[1 if is_first else 0]
    if bound.type != INT or not (bound.is_const or g.names.get(bound) in g.params):
        return None
    if test.op in ((Op.AT_LEAST, Op.LESS) if is_first else (Op.AT_MOST, Op.GREATER)):
        return bound
    return p.calculate(Op.ADD, p.calculate(Op.MIN, bound, g.const(_COUNTLESS)), g.const(1))
