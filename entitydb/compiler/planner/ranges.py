"""Drop the checks for overflow that small inputs rule out, behind one test of those inputs."""

import operator
from collections.abc import Callable, Container, Sequence
from dataclasses import replace

from entitydb.compiler.ir.nodes import Node, reachable
from entitydb.compiler.ir.operations import UNCHECKED, Op
from entitydb.compiler.ir.plan import Guard, Plan
from entitydb.compiler.ir.relations import Match, Sort, where
from entitydb.compiler.planner.context import Planning
from entitydb.schema.values import INT_MAX, INT_MIN

Range = tuple[int, int]  # the least and the greatest value of an integer, where it has one

SMALL = 2**20  # a product of three such numbers still fits in 64 bits
_FEWEST_CHECKS = 6  # that cost more than reading the entities once more, for the guard
_ANY: Range = (INT_MIN, INT_MAX)
# Each of these has its extremes where its operands have theirs.
_BY_CORNERS: dict[Op, Callable[[int, int], int]] = {
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.MULTIPLY: operator.mul,
    Op.MIN: min,
    Op.MAX: max,
}


def for_small_inputs(plan: Plan, p: Planning, otherwise: Plan) -> Plan | None:
    """Give a first plan that assumes small fields and parameters, if that spares enough checks."""
    # Elsewhere a check is free. A handler's later rounds read values that no guard has seen.
    if not p.database.overflow_propagates or plan.round:
        return None
    g, nodes = p.graph, reachable(plan.expressions())
    own = next(r for r in plan.relations() if isinstance(r, Match) and r.entity is plan.me)
    given = (node for node in nodes if node.op is Op.PARAM and g.names[node] in g.params)
    inputs = {node for node in (*own.fields, *given) if node.type.kind == "int" and not node.bounds}
    safe = _cannot_overflow(nodes, inputs)
    if len(safe) < _FEWEST_CHECKS:
        return None
    large = p.any_of(
        p.test(Op.NOT, p.test(Op.BETWEEN, node, g.const(-SMALL), g.const(SMALL)))
        for node in reachable(safe)
        if node in inputs
    )
    guard = Guard(Sort(where(own, large), (), g.const(1)), (plan.me,), otherwise)
    return replace(plan, steps=(guard, *plan.steps), unchecked=frozenset(safe))


def _cannot_overflow(nodes: Sequence[Node], small: Container[Node]) -> list[Node]:
    """Pick out checked operations among some nodes, which come after their parts."""
    ranges: dict[Node, Range] = {}
    safe = []
    for node in nodes:
        if node.type.kind != "int":
            continue
        operands = [ranges.get(arg, _ANY) for arg in node.args]
        low, high = (-SMALL, SMALL) if node in small else _range(node.op, operands)
        if node.op in UNCHECKED and low >= INT_MIN and high <= INT_MAX:
            safe.append(node)
        least, most = node.bounds or _ANY  # a value past 64 bits has failed the tick
        least, most = int(max(least, INT_MIN)), int(min(most, INT_MAX))
        overlaps = low <= most and least <= high
        ranges[node] = (max(low, least), min(high, most)) if overlaps else (least, most)
    return safe


def _range(op: Op, operands: Sequence[Range]) -> Range:
    if function := _BY_CORNERS.get(UNCHECKED.get(op, op)):
        a, b = operands
        corners = [function(x, y) for x in a for y in b]
        return min(corners), max(corners)
    match op:
        case Op.RETYPE | Op.PRESENT:
            return operands[0]
        case Op.SELECT | Op.COALESCE:
            a, b = operands[-2:]
            return min(a[0], b[0]), max(a[1], b[1])
        case Op.QUOTIENT | Op.FLOOR_QUOTIENT:
            most = -(-_size(operands[0]) // max(operands[1][0], 1))  # rounded up
            return -most, most
        case Op.REMAINDER | Op.FLOOR_REMAINDER:
            return -_size(operands[1]), _size(operands[1])
    return _ANY


def _size(of: Range) -> int:
    return max(map(abs, of))
