"""Give each look-up a strategy: a way to pair callers with rows, and to reduce the pairs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from entitydb.compiler.ir.loops import is_repeated
from entitydb.compiler.ir.nodes import BOOL, FLOAT, Node
from entitydb.compiler.ir.operations import FAILS_ONLY_BY_OVERFLOW, Op
from entitydb.compiler.ir.plan import Action, Annotate, Clear, Indexed, Plan, Step
from entitydb.compiler.ir.program import DIRECT, SPACE, Lookup
from entitydb.compiler.ir.relations import (
    Aggregate,
    Filter,
    InRounds,
    Join,
    JoinKind,
    LookupJoin,
    LoopJoin,
    OneRow,
    Pairs,
    Read,
    Relation,
    SemiJoin,
    SpatialIndex,
    SpatialJoin,
    extended,
    spine,
    stacked,
    where,
)
from entitydb.compiler.planner.context import Planning, store
from entitydb.compiler.planner.joins import matches
from entitydb.compiler.planner.links import link_tested
from entitydb.compiler.planner.logical import command_nodes, gives_command
from entitydb.compiler.planner.loops import repeated
from entitydb.compiler.planner.pairing import Pairing, reductions
from entitydb.compiler.planner.picks.claims import claimed
from entitydb.compiler.planner.picks.contests import winners
from entitydb.compiler.planner.picks.lots import drawn, drawn_from_shared
from entitydb.compiler.planner.picks.traversals import in_rounds
from entitydb.compiler.planner.sharing import shared

Strategy = Callable[[Pairing], Relation]


def choose_lookup_strategies(plan: Plan, p: Planning) -> Plan:
    """Replace each `LookupJoin` and `LoopJoin` by steps, and a join with their results."""

    def rule(step: Step) -> list[Step]:
        steps: list[Step] = []
        if isinstance(step, Action):
            step = replace(step, rows=_answered(plan, p, step.rows, steps))
        return [*steps, step]

    return plan.with_steps(rule)


def _answered(plan: Plan, p: Planning, relation: Relation, steps: list[Step]) -> Relation:
    rows, *rest = spine(relation)
    for node in rest:
        rows = stacked(rows, [node])
        if isinstance(rows, LookupJoin):
            rows = _strategy(plan, p, rows.lookup)(Pairing(plan, p, rows, steps))
        elif isinstance(rows, LoopJoin):
            rows = repeated(plan, p, rows, steps, partial(_answered, plan, p))
        elif isinstance(rows, InRounds):
            rows = in_rounds(p, rows, steps, partial(_answered, plan, p))
    return rows


def _strategy(plan: Plan, p: Planning, lookup: Lookup) -> Strategy:
    if lookup.claim:
        return _paired if lookup.claim.contested else claimed
    scope = lookup.scope
    only_reduces = lookup.answers and not (scope.commands or scope.lookups or scope.traversals)
    can_share = only_reduces and _can_share(lookup, plan.me)
    if lookup.pick:
        return drawn_from_shared if can_share else _paired
    # Sharing totals also pairs each caller with itself, so nothing may fail on purpose.
    if can_share and all(risk.op in FAILS_ONLY_BY_OVERFLOW for risk in scope.risks):
        return shared
    ranked = lookup.place is not lookup.entity
    # With `having`, a walk over links may start from the rows instead, which needs all the pairs.
    walks = not lookup.selection.having and any(
        link_tested(f, lookup.entity) for f in scope.filters
    )
    if only_reduces and (lookup.search or walks) and not ranked and p.database.groups_by_sorting:
        return _per_caller
    return _paired


def _can_share(lookup: Lookup, me: Node) -> bool:
    """Tell whether callers with equal inputs, such as a team, can be answered together."""
    if lookup.search or lookup.limited:
        return False
    inputs = lookup.borrowed()
    return me not in inputs and not any(node.type.kind == "float" for node in inputs)


def _paired(pairing: Pairing) -> Relation:
    """Join the callers with their rows, and group the pairs by caller. This suits any look-up."""
    p, lookup, keys = pairing.p, pairing.lookup, pairing.row_keys
    callers = pairing.store_callers(n for n in (*lookup.borrowed(), *lookup.chosen_by) if n.scope)
    asking = where(callers, lookup.path)
    results = Read(p.temp("results", keys), (*keys, *lookup.results))
    steps: list[Step] = []
    index, rest = _indexed(pairing, asking)
    if index is None:
        pairs: Relation = Join(asking, pairing.match, kind=JoinKind.NESTED)
    elif lookup.reach:  # the callers of a widening search ask only until they have an answer
        waiting = SemiJoin(asking, results, pairing.caller_keys, keys, negated=True)
        pairs = SpatialJoin(waiting, index)
    else:
        pairs = SpatialJoin(asking, index)
    rows = _answered(pairing.plan, p, stacked(_of_others(pairing, pairs), rest), steps)
    answers = _reduced(pairing, _logged(pairing, rows, steps), results, steps)
    if index:
        steps = [*(Clear(answer.temp) for answer in answers), Indexed(tuple(steps), index)]
    pairing.steps += steps
    return pairing.answered(callers, answers)


def _reduced(pairing: Pairing, pairs: Relation, results: Read, steps: list[Step]) -> list[Read]:
    """Store each caller's `results` and the row that it takes, where the look-up has those."""
    p, lookup, keys, answers = pairing.p, pairing.lookup, pairing.row_keys, []
    if lookup.chosen and lookup.outputs:
        pairs = store(steps, p.temp("pairs"), pairs, [*keys, *lookup.sinks])
    if lookup.chosen:
        chosen = (winners if lookup.claim else drawn)(pairing, pairs, steps)
        answers.append(store(steps, p.temp("chosen", keys), chosen, [lookup.chosen]))
    if lookup.outputs:
        totals: Relation = Aggregate(pairs, keys, reductions(lookup, lookup.results, lookup.terms))
        if lookup.reach:
            totals = where(totals, p.test(Op.NOT, p.test(Op.IS_NONE, lookup.results[0])))
        store(steps, results.temp, totals, lookup.results, appends=bool(lookup.reach))
        answers.append(results)
    return answers


def _per_caller(pairing: Pairing) -> Relation:
    """Reduce each caller's rows in a subquery, which spares sorting all the pairs by caller."""
    lookup = pairing.lookup
    callers = pairing.store_callers(node for node in lookup.borrowed() if node.scope)
    index, rest = _indexed(pairing, where(callers, lookup.path))
    found = SpatialJoin(OneRow(), index) if index else pairing.match
    rows = stacked(_of_others(pairing, found), rest)
    totals = Aggregate(rows, (), reductions(lookup, lookup.results, lookup.terms))
    annotate = Annotate(totals, tuple(lookup.results), callers, lookup.path)
    pairing.steps.append(Indexed((annotate,), index) if index else annotate)
    return replace(callers, columns=(*callers.columns, *lookup.results))


def _of_others(pairing: Pairing, pairs: Relation) -> Relation:
    """Drop the pair of each entity with itself, and give the rest their callers' keys."""
    p, plan, entity = pairing.p, pairing.plan, pairing.lookup.entity
    others = where(pairs, p.test(Op.UNEQUAL, entity, plan.me))
    if pairing.lookup.claim:  # which offers none of the system's own entities
        others = where(others, p.test(Op.NOT, matches(p, plan.selection, entity)))
    return extended(others, zip(pairing.row_keys, pairing.caller_keys, strict=True))


def _logged(pairing: Pairing, rows: Relation, steps: list[Step]) -> Relation:
    """Store the pairs, if they give commands or are there only for their failures."""
    p, plan, lookup, log = pairing.p, pairing.plan, pairing.lookup, pairing.join.log
    if log is None:
        return rows
    if lookup.scope.commands and not lookup.answers:
        rows = where(rows, gives_command(p, lookup.scope), strict=True)
    columns = [plan.me, *lookup.terms, *command_nodes(lookup.scope)]
    recurs = is_repeated(lookup.scope) or (lookup.scope.parent and lookup.scope.parent.traversals)
    if lookup.answers and recurs:  # the log also holds the earlier turns
        rows = store(steps, p.temp("pairs"), rows, columns)
        store(steps, log, rows, columns, appends=True)
        return rows
    rows = store(steps, log, rows, columns, appends=True)
    # The log also holds the rows of a handler's earlier rounds.
    return where(rows, p.test(Op.EQUAL, *plan.round)) if plan.round else rows


def _indexed(pairing: Pairing, asking: Relation) -> tuple[SpatialIndex | None, list[Relation]]:
    """Give the index of a search, and what is left to do with the rows that it finds."""
    g, lookup, rest = pairing.p.graph, pairing.lookup, pairing.after_match
    if lookup.search is None:
        return None, rest
    alike: Pairs = ()
    if rest and isinstance(first := rest[0], Filter) and not first.strict:
        alike = _equalities(lookup, first)
        settled = [test for _, test in alike]
        left = tuple(test for test in first.conditions if test not in settled)
        rest = [replace(first, conditions=left), *rest[1:]] if left else rest[1:]
    axes = range(len(lookup.search.at))
    point = tuple(g.node(Op.COLUMN, FLOAT, data=(SPACE, str(a)), scope=lookup.scope) for a in axes)
    direct = g.node(Op.COLUMN, BOOL, data=(SPACE, DIRECT), scope=lookup.scope)
    index = SpatialIndex(asking, pairing.match, lookup.search, lookup.reach, point, direct, alike)
    return index, rest


def _equalities(lookup: Lookup, filter_: Filter) -> Pairs:
    """Find the fields that must equal a value of the caller's, as in `other.team == me.team`."""
    found = {}
    for test in filter_.conditions:
        if test.op is Op.EQUAL:
            for own, wanted in (test.args, test.args[::-1]):
                is_field = own.op is Op.COLUMN and own.data[0] not in (None, SPACE)
                of_caller = wanted.scope not in (None, lookup.scope)
                if is_field and own.scope is lookup.scope and of_caller:
                    found[own] = test
    return tuple(found.items())
