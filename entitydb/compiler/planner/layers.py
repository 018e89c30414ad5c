"""Decide which expressions deserve a column of their own."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from dataclasses import replace

from entitydb.compiler.ir.capabilities import Capabilities, Cost
from entitydb.compiler.ir.nodes import Node, reachable
from entitydb.compiler.ir.operations import UNCHECKED, Op
from entitydb.compiler.ir.plan import Plan
from entitydb.compiler.planner.checks import unwrapped
from entitydb.compiler.planner.context import Planning

MAX_DEPTH = 48  # SQLite before 3.46 parses with a stack of 100, which the statement shares
_CHEAP = 5  # an expression of up to this size is repeated rather than kept in a column
_CHEAP_UNIFORM = 12  # SQLite computes what is the same in every row only once
_GUARD_DEPTH = 6
_PLAIN = Cost()


def merge_overflow_checks(plan: Plan, p: Planning) -> Plan:
    """In a chain such as `a * b + c`, check only the last step, where that is enough."""
    if not p.database.overflow_propagates:
        return plan
    roots = set(unwrapped(plan.expressions()))
    nodes = reachable(roots)
    users = Counter([*roots, *(part for node in nodes for part in node.parts)])
    unchecked = frozenset(
        arg
        for node in nodes
        for arg in node.args
        if node.op in UNCHECKED and node not in plan.unchecked
        if arg.op in UNCHECKED and users[arg] == 1
        if (arg.data, arg.guard, arg.scope) == (node.data, node.guard, node.scope)
    )
    return replace(plan, unchecked=plan.unchecked | unchecked)


def count_uses(plan: Plan, p: Planning) -> Plan:
    """Note how often each traced expression would be written out, if no column held it."""
    roots = set(unwrapped(plan.expressions()))
    uses, layers = Counter(roots), Layers(plan, p.database)
    for node in reachable(roots):
        for part, times in layers.repeats(node):
            uses[part] += times
    return replace(plan, uses=dict(uses))


class Layers:
    """Writing a shared expression out each time can grow exponentially; a deep one won't parse."""

    def __init__(self, plan: Plan, database: Capabilities) -> None:
        self.plan, self.costs = plan, database.costs

    def _cost(self, node: Node) -> Cost:
        return self.costs.get(self.plan.written_as(node), _PLAIN)

    def repeats(self, node: Node) -> list[tuple[Node, int]]:
        """Give each part of a node, with how often it is written."""
        counts = self._cost(node).repeats
        return [(part, counts[n] if n < len(counts) else 1) for n, part in enumerate(node.parts)]

    def is_flat(self, roots: Iterable[Node], offered: Container[Node]) -> bool:
        """Tell whether expressions can be written as they are, with no further stage or join."""
        roots = list(roots)
        parts = reachable(roots, offered.__contains__)
        joins = any(part.op is Op.FETCH and part not in offered for part in parts)
        return not joins and not self.of(roots, offered)

    def of(self, roots: Iterable[Node], offered: Container[Node]) -> list[list[Node]]:
        """Group the expressions to compute first, each group using only those before it."""
        nodes = reachable(unwrapped(roots), offered.__contains__)
        nodes = [node for node in nodes if node.args and node not in offered]
        kept = self._kept(nodes)
        level: dict[Node, int] = {}
        groups: defaultdict[int, list[Node]] = defaultdict(list)
        for node in nodes:
            level[node] = max(level.get(part, 0) + (part in kept) for part in node.parts)
            if node in kept:
                groups[level[node]].append(node)
        return [groups[number] for number in sorted(groups)]

    def _kept(self, nodes: list[Node]) -> set[Node]:
        """Choose among expressions, which come after their parts."""
        size: dict[Node, int] = {}
        depth: dict[Node, int] = {}
        kept: set[Node] = set()
        for node in nodes:
            cost = self._cost(node)
            guarded = node.guard not in (None, self.plan.graph.true)
            nesting = cost.depth + (_GUARD_DEPTH if guarded else 0)
            reads_columns = node.op in (Op.FETCH, Op.RANK)
            for part in node.parts:
                if part in depth and (reads_columns or depth[part] + nesting > MAX_DEPTH):
                    kept.add(part)
            if node.op is Op.FETCH:  # a join makes a column of it
                continue
            inline = [(part, times) for part, times in self.repeats(node) if part not in kept]
            own = _CHEAP + 1 if cost.costly else 1
            size[node] = own + sum(times * size.get(part, 1) for part, times in inline)
            depth[node] = max(1, nesting) + max((depth.get(p, 0) for p, _ in inline), default=0)
            cheap = _CHEAP if node.scope else _CHEAP_UNIFORM
            if node.op is Op.RANK or (self.plan.uses.get(node, 0) > 1 and size[node] > cheap):
                kept.add(node)
        return kept
