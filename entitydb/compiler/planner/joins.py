"""Turn each `Match` into a join of tables, in an order that starts from the fewest rows."""

from dataclasses import replace

from entitydb.compiler.ir.nodes import BOOL, INT, STR, Node
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Plan
from entitydb.compiler.ir.relations import (
    Join,
    JoinKind,
    Match,
    Relation,
    Scan,
    SemiJoin,
    spine,
    stacked,
    where,
)
from entitydb.compiler.planner.context import Planning
from entitydb.schema.selection import Filter, Selection
from entitydb.schema.tables import ENTITIES, ID, Table


def choose_lead(plan: Plan, p: Planning) -> Plan:
    """Start a system's own join from a state, from what has changed, or from the smallest table."""
    selection, narrow = plan.selection, plan.selection.starts_narrow
    if p.lead:
        selection = replace(selection, having=(Filter(p.lead.table), *selection.having))
    elif not narrow:
        return plan
    # A handler's events, or a listing's filters, may leave far fewer rows than any table has.
    rare = (p.lead.rare if p.lead else narrow) and not (plan.round or plan.is_listing)

    def lead(node: Relation) -> Relation:
        if isinstance(node, Match) and node.entity is plan.me:
            return replace(node, selection=selection, led=True, rare=rare)
        return node

    return replace(plan.with_relations(lead), selection=selection)


def order_joins(plan: Plan, p: Planning) -> Plan:
    """Make a chain of joins of each `Match`, which goes on from any rows that it is joined to."""

    def expand(node: Relation) -> Relation:
        if isinstance(node, Match):
            return joined(p, node)
        if isinstance(node, Join) and node.kind is JoinKind.NESTED:
            first, *rest = spine(node.other)
            return stacked(replace(node, other=first), rest)
        return node

    return plan.with_relations(expand)


def joined(p: Planning, match: Match, target: Table | None = None) -> Relation:
    """Join the tables of a match. An update's `target` is the source; else the first table is."""
    filters = match.selection.required
    needed = list(dict.fromkeys(wanted.table for wanted in filters)) or [ENTITIES]
    tables = list(dict.fromkeys([*needed, *match.selection.read]))
    ids = {table: p.variable("id", INT) for table in tables} | {needed[0]: match.entity}
    states = {wanted.table: p.variable("state", STR) for wanted in filters if wanted.state}

    def scan(table: Table) -> Scan:
        columns = [
            (ids[table], ID),
            *((f, f.data[1]) for f in match.fields if f.data[0] == table.name),
        ]
        if table in states:
            columns.append((states[table], "state"))
        return Scan(table.name, tuple(columns), is_target=table == target)

    source = target or needed[0]
    rows: Relation = scan(source)
    for table in tables:
        if table != source:
            key = ids[table]
            if match.led and table == needed[0]:  # so that the database starts from it all the same
                key = p.calculate(Op.UNINDEXED, key)
            origin = p.calculate(Op.UNINDEXED, ids[source]) if match.pinned else ids[source]
            on = p.test(Op.EQUAL, key, origin)
            rows = Join(rows, scan(table), (on,), outer=table not in needed)
    tests = [p.test(Op.EQUAL, states[f.table], p.graph.const(f.state)) for f in filters if f.state]
    rows = where(rows, *tests, *_other_tests(p, match.selection, match.entity))
    for table in hinted_tables(p, match):
        rows = among_the_rare(p, match, rows, ids[table])
    return rows


def hinted_tables(p: Planning, match: Match) -> list[Table]:
    """List the tables that the database would scan whole, although few of their rows match."""
    if not (match.rare and p.database.needs_join_hints):
        return []
    return list(dict.fromkeys(wanted.table for wanted in match.selection.required))[1:]


def among_the_rare(p: Planning, match: Match, rows: Relation, key: Node) -> Relation:
    """Say again that an id is one of those that a match starts from."""
    entity = p.variable("id", INT)
    first = Match(Selection(having=(match.selection.required[0],)), entity, ())
    return SemiJoin(rows, joined(p, first), (key,), (entity,), few=True)


def matches(p: Planning, selection: Selection, entity: Node) -> Node:
    """Test, without a join, whether an entity is in a selection."""
    owned = [_has(p, entity, wanted) for wanted in selection.required]
    return p.all_of([*owned, *_other_tests(p, selection, entity)])


def _other_tests(p: Planning, selection: Selection, entity: Node) -> list[Node]:
    """Test what having the required components does not settle."""
    filters = selection.required
    return [p.test(Op.NOT, _has(p, entity, unwanted)) for unwanted in selection.without] + [
        p.any_of(_has(p, entity, option) for option in group)
        for group in selection.any_of
        if not any(option in filters for option in group)
    ]


def _has(p: Planning, entity: Node, wanted: Filter) -> Node:
    has = p.graph.node(Op.HAS, BOOL, entity, data=replace(wanted, absent=False))
    return p.test(Op.NOT, has) if wanted.absent else has
