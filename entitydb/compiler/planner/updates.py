"""Give each `Assign` a strategy. The fewer steps stand between reading and writing, the better."""

from collections import Counter
from dataclasses import replace

from entitydb.compiler.ir.nodes import BOOL, INT, Node, reachable
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Assign, Fill, Insert, Plan, Step, Update
from entitydb.compiler.ir.relations import (
    Filter,
    Join,
    Match,
    Read,
    Relation,
    Scan,
    SemiJoin,
    computed,
    fenced,
    spine,
)
from entitydb.compiler.planner.checks import may_fail
from entitydb.compiler.planner.context import Planning
from entitydb.compiler.planner.joins import among_the_rare, hinted_tables, joined
from entitydb.compiler.planner.layers import Layers
from entitydb.schema.tables import ID


def choose_update_strategies(plan: Plan, p: Planning) -> Plan:
    """Write from the stored outcome, unless the write is all that reads it."""
    own = next(r for r in plan.relations() if isinstance(r, Match) and r.entity is plan.me)
    readers = Counter(node.temp for node in plan.relations() if isinstance(node, Read))
    steps: list[Step] = []
    for step in plan.steps:
        if not isinstance(step, Assign):
            steps.append(step)
        elif isinstance(fill := steps[-1], Fill) and readers[fill.temp] == 1:
            # The outcome is stored just before the first write, which can then take its place.
            assert isinstance(fill.rows, Filter)
            fused = _in_place if _is_plain(plan, p, fill.rows) else _from_subquery
            steps[-1] = fused(p, step, fill.rows, own)
        else:
            steps.append(_from_outcome(p, step, own))
    return replace(plan, steps=tuple(steps))


def _is_plain(plan: Plan, p: Planning, changed: Filter) -> bool:
    """Tell whether the new values can be written straight over an inner join of the tables."""
    match = changed.input
    if not isinstance(match, Match) or any(item.optional for item in match.selection.items):
        return False
    return Layers(plan, p.database).is_flat(changed.conditions, match.offers)


def _in_place(p: Planning, assign: Assign, changed: Filter, match: Match) -> Update:
    """Make the statement that a person would: one update, joined to the other tables."""
    rows, (test,) = joined(p, match, assign.table), changed.conditions
    chain, unconditional = spine(rows), None
    only_joins = all(isinstance(node, Scan | Join) for node in chain)
    if only_joins and test.op is not Op.AFTER:
        every_row = joined(p, replace(match, led=False), assign.table)
        unconditional = Update(every_row, assign.table, assign.values, is_unconditional=True)
    if may_fail([test]) and not _follows_join(test, chain, assign):
        matches = (c for node in chain if isinstance(node, Join | Filter) for c in node.expressions)
        test = p.graph.node(Op.SELECT, BOOL, p.all_of(matches), test, p.graph.false)
    return Update(rows, assign.table, assign.values, test, unconditional)


def _follows_join(test: Node, chain: list[Relation], assign: Assign) -> bool:
    """Tell whether a test reads every table, so that it can meet only the rows that match."""
    read = {node.data[0] for node in reachable([test]) if node.op is Op.COLUMN}
    scans = [node.other for node in chain if isinstance(node, Join)]
    unread = [s for s in scans if isinstance(s, Scan) and s.table not in {assign.table.name, *read}]
    return not unread and not any(isinstance(node, Filter) for node in chain)


def _from_subquery(p: Planning, assign: Assign, changed: Filter, match: Match) -> Update:
    """Compute the new values of all rows in a subquery, so that none sees another's write."""
    entity = p.variable("id", INT)
    target = Scan(assign.table.name, ((entity, ID),), is_target=True)
    new = fenced(computed(changed, assign.expressions))
    rows: Relation = Join(target, new, (p.test(Op.EQUAL, entity, assign.key),))
    if assign.table in hinted_tables(p, match):
        rows = among_the_rare(p, match, rows, entity)
    return Update(rows, assign.table, assign.values)


def _from_outcome(p: Planning, assign: Assign, match: Match) -> Update:
    """Copy the new values from the stored outcome, where they differ."""
    entity = p.variable("id", INT)
    held = [(p.variable("old", new.type), name) for name, new in assign.values]
    target = Scan(assign.table.name, ((entity, ID), *held), is_target=True)
    on = p.test(Op.EQUAL, entity, p.calculate(Op.UNINDEXED, assign.key))
    rows: Relation = Join(target, assign.rows, (on,))
    outcome, *filters = spine(assign.rows)
    if p.database.needs_join_hints and (filters or hinted_tables(p, match)):
        rows = SemiJoin(rows, outcome, (entity,), (assign.key,), few=True)
    pairs = zip(held, assign.expressions, strict=True)
    changed = p.any_of(p.test(Op.DIFFERS, old, new) for (old, _), new in pairs)
    return Update(rows, assign.table, assign.values, changed, upsert=_upsert(p, assign, match))


def _upsert(p: Planning, assign: Assign, match: Match) -> Insert | None:
    """Write whole rows in one pass. Each is sure to be there, so none is inserted."""
    is_whole = {name for name, _ in assign.values} == set(assign.table.names)
    is_there = any(wanted.table == assign.table for wanted in match.selection.required)
    if not (is_whole and is_there and isinstance(assign.rows, Read)):
        return None
    rows = Filter(assign.rows, (p.graph.true,))  # or ON CONFLICT could be taken for a join's ON
    return Insert(rows, assign.table, ((ID, assign.key), *assign.values), replaces=True)
