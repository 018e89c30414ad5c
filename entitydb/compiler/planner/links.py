"""Find the rows of a `linked` query by walking its links, where the first plan tests every row."""

from dataclasses import replace

from entitydb.compiler.ir.nodes import INT, Node
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Plan
from entitydb.compiler.ir.relations import (
    Filter,
    Join,
    JoinKind,
    Match,
    Project,
    Relation,
    Scan,
    spine,
    stacked,
    where,
)
from entitydb.compiler.planner.context import Planning
from entitydb.compiler.planner.joins import joined
from entitydb.schema.tables import ID


def follow_links(plan: Plan, p: Planning) -> Plan:
    """Start the join of a match from the links that one of its filters asks for."""

    def rule(node: Relation) -> Relation:
        if not isinstance(node, Filter) or node.strict:
            return node
        *_, last = chain = spine(node.input)
        between: list[Relation] = []
        while isinstance(last := chain.pop(), Filter | Project):
            if isinstance(last, Filter) and last.strict:
                return node
            between.insert(0, last)
        if isinstance(last, Join) and last.kind is JoinKind.NESTED:
            callers, match = last.input, last.other
        else:
            callers, match = None, last
        for test in node.conditions if isinstance(match, Match) else ():
            assert isinstance(match, Match)
            if rows := _walked(p, callers, match, test):
                rest = (other for other in node.conditions if other is not test)
                return where(stacked(rows, between), *rest)
        return node

    uses_links = p.graph.by_op[Op.LINK] or p.graph.by_op[Op.REACHES]
    return plan.with_relations(rule) if uses_links else plan


def _walked(p: Planning, callers: Relation | None, match: Match, test: Node) -> Relation | None:
    """Pair callers with the rows of a match that pass a test, if that is a test of links."""
    is_present = test.op is Op.NOT and test.args[0].op is Op.IS_NONE
    walk = test.args[0].args[0] if is_present else test
    if walk.op not in (Op.LINK, Op.REACHES):
        return None
    start, end, *depth = walk.args
    known = callers.offers if callers else frozenset()
    if end is not match.entity or any(n.scope and n not in known for n in (start, *depth)):
        return None
    first, *rest = spine(joined(p, replace(match, led=False, rare=False)))
    if walk.op is Op.LINK:
        rows, far_end = _links_of(p, callers, walk)
        rows = Join(rows, first, (p.test(Op.EQUAL, end, far_end),), JoinKind.PROBE)
    else:
        rows = _probed(callers, first, walk)
    return stacked(
        rows, (replace(n, kind=JoinKind.PROBE) if isinstance(n, Join) else n for n in rest)
    )


def _links_of(p: Planning, callers: Relation | None, link: Node) -> tuple[Relation, Node]:
    """Give each caller's links, which offer the link and its fields; and their other end."""
    route, start = link.data, link.args[0]
    near, far = p.variable("near", INT), p.variable("far", INT)
    fields = [
        (node, node.data[1])
        for node in p.graph.by_op[Op.FETCH]
        if node.args[0] is link and node.data[0] == route.table.name
    ]
    links = Scan(route.table.name, ((link, ID), (near, route.near), (far, route.far), *fields))
    forth = p.test(Op.EQUAL, near, start)
    if len(route.directions) == 1:
        return _probed(callers, links, forth), far
    either = p.any_of([forth, p.test(Op.EQUAL, far, start)])
    return _probed(callers, links, either), p.calculate(Op.SELECT, forth, far, near)


def _probed(callers: Relation | None, scan: Relation, test: Node) -> Relation:
    """A `world.query` has one caller, and so needs no join."""
    return Join(callers, scan, (test,), JoinKind.PROBE) if callers else where(scan, test)
