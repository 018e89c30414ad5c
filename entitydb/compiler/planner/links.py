"""Find the rows of a `linked` query by walking its links, where the first plan tests every row."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from entitydb.compiler.ir.nodes import BOOL, INT, Node
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Action, Annotate, Fill, If, Measure, Plan, Step
from entitydb.compiler.ir.relations import (
    Aggregate,
    Call,
    Filter,
    Function,
    Join,
    JoinKind,
    Match,
    Project,
    Read,
    Relation,
    Scan,
    Sort,
    rewritten,
    spine,
    stacked,
    where,
)
from entitydb.compiler.planner.context import Planning
from entitydb.compiler.planner.joins import joined
from entitydb.schema.selection import Selection
from entitydb.schema.tables import ID


@dataclass(frozen=True)
class _Walk:
    """The pairs of callers and rows that a `LINK` or `REACHES` joins."""

    callers: Relation | None  # None where one caller has the whole query to itself
    match: Match
    link: Node


Direction = Callable[[Planning, _Walk], Relation]


def follow_links(plan: Plan, p: Planning) -> Plan:
    """Join callers to their rows through the links, from whichever side has fewer."""

    def rule(step: Step) -> list[Step]:
        if not isinstance(step, Action):
            return [step]
        walks: list[_Walk] = []
        forward = _walked(p, step, _forward, walks)
        if not (isinstance(step, Fill) and len(walks) == 1 and _is_reversible(walks[0])):
            return [forward]
        back, forth = p.parameter("backward", BOOL), p.parameter("forward", BOOL)
        return [
            *_compared(p, walks[0], back, forth),
            If((_walked(p, step, _backward, []),), "if the rows are fewer than the callers", back),
            If((forward,), "otherwise", forth),
        ]

    uses_links = p.graph.by_op[Op.LINK] or p.graph.by_op[Op.REACHES]
    return plan.with_steps(rule) if uses_links else plan


def link_tested(test: Node, entity: Node) -> Node | None:
    """Give the `LINK` or `REACHES` by which a condition joins another scope's entity to a row."""
    is_present = test.op is Op.NOT and test.args[0].op is Op.IS_NONE
    link = test.args[0].args[0] if is_present else test
    if link.op not in (Op.LINK, Op.REACHES):
        return None
    start, end, *depth = link.args
    return (
        link if end is entity and all(n.scope is not end.scope for n in (start, *depth)) else None
    )


def _walked(p: Planning, step: Action, direction: Direction, walks: list[_Walk]) -> Action:
    """Put a walk in the place of each join whose pairs are then tested for a link, and list it."""
    outer = step.outer.offers if isinstance(step, Annotate) else frozenset()

    def rule(node: Relation) -> Relation:
        if not isinstance(node, Filter) or node.strict:
            return node
        chain, between = spine(node.input), list[Relation]()
        while isinstance(pairs := chain.pop(), Filter | Project):
            between.insert(0, pairs)
        callers, match = None, pairs
        if isinstance(pairs, Join) and pairs.kind is JoinKind.NESTED:
            callers, match = pairs.input, pairs.other
        if not isinstance(match, Match):
            return node
        known = callers.offers if callers else outer
        for test in node.conditions:
            link = link_tested(test, match.entity)
            if link and all(n in known or n.scope in (None, match.entity.scope) for n in link.args):
                walks.append(_Walk(callers, match, link))
                rest = (other for other in node.conditions if other is not test)
                return where(stacked(direction(p, walks[-1]), between), *rest)
        return node

    return replace(step, rows=rewritten(step.rows, rule))


def _forward(p: Planning, walk: _Walk) -> Relation:
    """Go from each caller along its links, and look up the row at the other end."""
    first, *rest = _tables(p, walk.match)
    if walk.link.op is Op.REACHES:
        return stacked(_probed(walk.callers, first, walk.link), rest)
    start, end = walk.link.args
    rows, far_end = _links_at(p, walk.callers, walk.link, start)
    return stacked(_probed(rows, first, p.test(Op.EQUAL, end, far_end)), rest)


def _backward(p: Planning, walk: _Walk) -> Relation:
    """Go from each row along its links, and look up the caller at the other end."""
    assert walk.callers
    (start, end), (first, *rest) = walk.link.args, _tables(p, walk.match)
    rows, near_end = _links_at(p, stacked(first, rest), walk.link, end, backward=True)
    return _probed(rows, walk.callers, p.test(Op.EQUAL, start, near_end))


def _is_reversible(walk: _Walk) -> bool:
    """Tell whether the rows may be few, as those in one state are, and a caller found by its id."""
    stored = walk.callers.input if isinstance(walk.callers, Filter) else walk.callers
    is_keyed = isinstance(stored, Read) and stored.temp.key == walk.link.args[:1]
    return is_keyed and walk.link.op is Op.LINK and bool(walk.match.selection.having)


def _compared(p: Planning, walk: _Walk, back: Node, forth: Node) -> list[Step]:
    """Count the callers, and then the rows only up to that number, to choose a direction."""
    assert walk.callers
    most, total, names = p.parameter("callers", INT), p.variable("count", INT), p.graph.names
    counted = partial(Aggregate, groups=(), calls=(Call(total, Function.COUNT),))
    holders = Match(Selection(having=(walk.match.selection.required[0],)), walk.match.entity, ())
    fewer = p.test(Op.LESS, total, most)
    return [
        Measure(counted(walk.callers), (total,), lambda row: {names[most]: row[0]}),
        Measure(
            counted(Sort(holders, (), most)),
            (fewer,),
            lambda row: {names[back]: row[0], names[forth]: not row[0]},
        ),
    ]


def _tables(p: Planning, match: Match) -> list[Relation]:
    """Give the chain of a match, in which each table after the first is looked up by id."""
    chain = spine(joined(p, match))
    return [replace(n, kind=JoinKind.PROBE) if isinstance(n, Join) else n for n in chain]


def _links_at(
    p: Planning, rows: Relation | None, link: Node, entity: Node, backward: bool = False
) -> tuple[Relation, Node]:
    """Give the links of each row's entity, which offer `link` and its fields; and the other end."""
    route, here, there = link.data, p.variable("here", INT), p.variable("there", INT)
    ends = zip((there, here) if backward else (here, there), (route.near, route.far), strict=True)
    fields = [
        (node, node.data[1])
        for node in p.graph.by_op[Op.FETCH]
        if node.args[0] is link and node.data[0] == route.table.name
    ]
    links = Scan(route.table.name, ((link, ID), *ends, *fields))
    is_here = p.test(Op.EQUAL, here, entity)
    if len(route.directions) == 1:
        return _probed(rows, links, is_here), there
    either = p.any_of([is_here, p.test(Op.EQUAL, there, entity)])
    return _probed(rows, links, either), p.calculate(Op.SELECT, is_here, there, here)


def _probed(rows: Relation | None, table: Relation, test: Node) -> Relation:
    return Join(rows, table, (test,), JoinKind.PROBE) if rows else where(table, test)
