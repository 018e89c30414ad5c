"""The strategy for a `claim` whose callers all have the same query, but for `same`."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile

from entitydb.compiler.ir.nodes import Node, reachable
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.relations import (
    Filter,
    Join,
    Match,
    Project,
    Read,
    Relation,
    SemiJoin,
    computed,
    extended,
    fenced,
    stacked,
    stored,
    where,
)
from entitydb.compiler.planner.context import store
from entitydb.compiler.planner.joins import matches
from entitydb.compiler.planner.pairing import Pairing
from entitydb.schema.tables import Table


def claimed(pairing: Pairing) -> Relation:
    """Number the rows on offer and the callers alike, and join them by number.

    Numbering is the costly part, so only groups that have both callers and rows get it.
    """
    p, lookup, me = pairing.p, pairing.lookup, pairing.plan.me
    claim, result = lookup.claim, lookup.chosen
    assert claim and result
    callers = pairing.store_callers(claim.wanted[:-1])
    alike = zip(claim.held[:-1], claim.wanted[:-1], strict=True)
    groups = {held: wanted for held, wanted in alike if not held.type.optional}
    waiting = where(callers, lookup.path)
    offers = _offers(pairing, waiting, groups)
    if groups:
        waiting = SemiJoin(waiting, offers, tuple(groups.values()), tuple(groups))

    tests = [] if claim.offered is p.graph.true else [claim.offered]
    for held, wanted in zip(claim.held, claim.wanted, strict=True):
        tests.append(p.test(Op.SAME if held.type.optional else Op.EQUAL, held, wanted))
    compared = [(node, node) for node in stored((*claim.held, claim.offered))]
    offer = Project(offers, ((result, lookup.entity), *compared))
    turns = Join(computed(waiting, claim.wanted), offer, tuple(tests), outer=True)
    pairs = store(pairing.steps, p.temp("pairs", [me]), turns, [result])

    claimant = p.variable("id", me.type)
    taken = Project(pairs, ((claimant, me), (result, result)))
    return Join(callers, taken, (p.test(Op.EQUAL, claimant, me),), outer=True)


def _offers(pairing: Pairing, waiting: Relation, groups: dict[Node, Node]) -> Read:
    """Store the rows on offer, each with its place in its group."""
    p, plan, lookup = pairing.p, pairing.plan, pairing.lookup
    assert lookup.claim
    rows: Relation = pairing.match
    rest = pairing.after_match
    if groups and not lookup.scope.risks:  # what can fail must meet every row, as in Python
        # The tests go from the cheapest to the dearest, and the fence keeps the last one last.
        cheap = list(takewhile(_is_plain_filter, rest))
        rows, rest = stacked(_led(pairing.match, groups), cheap), rest[len(cheap) :]
        rows = fenced(SemiJoin(rows, waiting, tuple(groups), tuple(groups.values())))
    rows = where(rows, p.test(Op.NOT, matches(p, plan.selection, lookup.entity)))
    rows = extended(rows, [(plan.me, lookup.entity)])  # a failure here is no one caller's
    temp = p.temp("offers", [*groups, lookup.claim.held[-1], lookup.entity])
    return store(pairing.steps, temp, stacked(rows, rest), lookup.sinks)


def _is_plain_filter(node: Relation) -> bool:
    """Tell whether a step keeps the same rows, whichever others have been dropped before it."""
    if not isinstance(node, Filter) or node.strict:
        return False
    return not any(part.op is Op.RANK for part in reachable(node.conditions))


def _led(match: Match, compared: Iterable[Node]) -> Match:
    """Start from the other of two tables. One that callers are compared in holds them as well.

    Where it has an index, the database may do better to search that for each caller.
    """
    names, required = {field.data[0] for field in compared}, match.selection.required
    shared = [wanted.table for wanted in required if wanted.table.name in names]
    others = [wanted for wanted in required if wanted.table.name not in names]
    if len(others) != 1 or any(map(_has_index, shared)):
        return match
    selection = replace(match.selection, having=(*others, *match.selection.having))
    return replace(match, selection=selection, led=True, pinned=True)


def _has_index(table: Table) -> bool:
    return bool(table.keys or table.references or any(column.index for column in table.columns))
