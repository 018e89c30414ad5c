"""Make a plan fail wherever Python would, even if the value that fails is never used."""

from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from itertools import count

from entitydb.compiler.ir.nodes import Facts, Graph, Node, Scope, check_range, reachable
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Plan
from entitydb.compiler.ir.relations import Relation, where
from entitydb.compiler.planner.context import Planning

_MAY_SKIP_OPERANDS = (Op.FETCH, Op.RANK, Op.IN, Op.COALESCE)
_MOST_VISITS = 4  # of one node, under different facts


def checked(
    p: Planning, rows: Relation, scope: Scope, outputs: Iterable[Node], keep: Node
) -> Relation:
    """Keep the rows where a condition holds, having first evaluated in all what else may fail.

    `outputs` are evaluated in every row anyway, and the scope's commands where they are given.
    """
    g = p.graph
    evaluated: list[tuple[Node, Facts]] = [(node, frozenset()) for node in outputs]
    for command in scope.commands:
        evaluated.append((command.active, frozenset()))
        evaluated += [(node, g.facts(command.active)) for node in command.nodes]
    checks = _unreached(g, scope.risks, evaluated)
    return where(rows, p.test(Op.AFTER, *checks, keep) if checks else keep, strict=True)


def _unreached(g: Graph, risks: list[Node], outputs: list[tuple[Node, Facts]]) -> list[Node]:
    """Find the risks that computing the outputs might skip in a row where Python would fail."""
    covered: set[Node] = set()
    seen: dict[Node, list[Facts]] = {}

    def walk(roots: list[tuple[Node, Facts]]) -> None:
        # The fewest facts first: a node is visited only a few times, and those cover most.
        order = count()
        pending = sorted((len(facts), next(order), root, facts) for root, facts in roots)
        while pending:
            *_, node, facts = heappop(pending)
            before = seen.setdefault(node, [])
            if not node.risky or not node.args or node.op in _MAY_SKIP_OPERANDS:
                continue
            if len(before) >= _MOST_VISITS or any(earlier <= facts for earlier in before):
                continue
            before.append(facts)
            if node.guard:
                if facts <= g.facts(node.guard):
                    covered.add(node)
                facts |= g.facts(node.guard)
            for part, known in g.operands(node, facts):
                heappush(pending, (len(known), next(order), part, known))

    walk(outputs)
    missed = []
    for risk in reversed(risks):
        if risk not in covered:
            missed.append(risk)
            seen.pop(risk, None)
            walk([(risk, frozenset())])
    return missed[::-1]


def check_constants(plan: Plan, p: Planning) -> Plan:
    """Refuse an integer past 64 bits that is used as it stands. The tracer checks operands."""
    for node in plan.expressions():
        check_range(node)
    return plan


def may_fail(nodes: Iterable[Node]) -> bool:
    """Beside the risks, a float sum that overflows raises on some databases."""
    return any(
        node.risky or (node.op in (Op.ADD, Op.SUBTRACT) and node.type.kind == "float")
        for node in reachable(nodes)
    )


def unwrapped(nodes: Iterable[Node]) -> Iterator[Node]:
    """Give the traced expressions inside the filters that the planner has put round them."""
    for node in nodes:
        if node.op in (Op.AFTER, Op.ANY, Op.DIFFERS):
            yield from unwrapped(node.args)
        else:
            yield node
