"""`claim` as nodes: callers, in a shuffled order, each take their first row that is still free."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING

from entitydb.compiler.frontend import calls, fields
from entitydb.compiler.frontend.arithmetic import present
from entitydb.compiler.frontend.claims import NOTHING_ON_OFFER, offers_nothing
from entitydb.compiler.frontend.draws import polynomial
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.rows import CLAIM_PLACE, ONE_CLAIM, rank
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import Native, Record, Value, describe
from entitydb.compiler.ir.loops import is_repeated
from entitydb.compiler.ir.nodes import BOOL, Node, Type, reachable
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.program import Claim, Lookup
from entitydb.schema.components import declared
from entitydb.schema.query import ANY_ROW
from entitydb.schema.tables import Table

if TYPE_CHECKING:
    from entitydb.compiler.frontend.queries import TracedQuery


def claim(query: "TracedQuery", same: Value) -> Value:
    t, g = query.t, query.t.graph
    if query.in_handler:
        raise Mistake(f"{CLAIM_PLACE} Set a tag here, and claim in a system that has it.")
    if g.scope.parent or is_repeated(g.scope):
        raise Mistake("claim() cannot be used inside a loop or lambda. Claim once, before it.")
    if query.claims:
        raise Mistake(ONE_CLAIM)
    query.claims.append(t.next_site())
    alike: list[Node] = []
    if same is not ANY_ROW:
        query = _among_equals(query, same, alike)
    if offers_nothing(query.callers, query.selection):
        raise Mistake(NOTHING_ON_OFFER)
    offered: list[Node] = []
    moves = bool(query.around and any(node.scope for node in query.around.nodes))
    lookup = query.look_up(lambda *_: offered.append(g.path), indexed=moves)
    if not offered:
        return None
    lookup.claim = _pairing(t, lookup, query.me, offered[0], alike)
    return query.found(lookup.choose(g))


def _among_equals(query: "TracedQuery", same: Value, tests: list[Node]) -> "TracedQuery":
    """Keep the rows whose component equals `same`. Tracing them adds each field's to `tests`."""
    t, g = query.t, query.t.graph
    table, wanted = _columns(t, same)

    def is_equal(*_: Value) -> Node:
        for column, value in zip(table.columns, wanted, strict=True):
            held = g.column(table.name, column.name, Type.of(column))
            tests.append(g.node(Op.SAME if column.optional else Op.EQUAL, BOOL, held, value))
        return reduce(g.both, tests, g.true)

    query = query.narrowed("having", calls.fixed(t, table.cls))
    return replace(query, tests=(Native(is_equal), *query.tests))


def _columns(t: Tracer, same: Value) -> tuple[Table, list[Node]]:
    same = t.cases(same, lambda found: found if found is not None else t.scalar(None))
    if isinstance(same, Node) and (table := declared(same.type.enum)):
        return table, [present(t.graph, same)]
    if not isinstance(same, Record) or same.table.role != "component":
        raise Mistake(f"`same` must be one component, and this is {describe(same)}.")
    return same.table, [fields.stored(t, same, c, checked=True) for c in same.table.columns]


def _pairing(t: Tracer, lookup: Lookup, me: Node, offered: Node, alike: Sequence[Node]) -> Claim:
    """Number the callers and rows: in groups if callers differ only in what a field must equal."""
    g, scope = t.graph, lookup.scope
    callers = [polynomial(g, "callers", me), me]
    rows = [*lookup.order, polynomial(g, "rows", lookup.entity), lookup.entity]
    lookup.place = lookup.entity
    # Without its test, a lambda that may fail would meet rows that no caller wants.
    tests = [test for test in scope.filters if test in alike or not scope.risks]
    groups = {test: sides for test in tests if (sides := _field_and_wanted(lookup, test))}
    filters = [test for test in scope.filters if test not in groups]
    used = reachable([*filters, *scope.risks, *rows, offered])
    # A query in a lambda leaves out the caller, and so differs from one to the next.
    is_active = scope.lookups or scope.commands or scope.traversals
    if lookup.search or is_active or any(n.scope is g.scope for n in used):
        turn = rank(g, g.scope, [g.path], callers)
        # Ranking within each turn, and not each id, leaves the rows in the order of their bids.
        return Claim([turn], [rank(g, scope, [turn, offered], rows)], offered, contested=True)
    scope.filters = filters
    held, wanted = ([sides[side] for sides in groups.values()] for side in (0, 1))
    turn, place = (
        rank(g, g.scope, [*wanted, g.path], callers),
        rank(g, scope, [*held, offered], rows),
    )
    return Claim([*wanted, turn], [*held, place], offered)


def _field_and_wanted(lookup: Lookup, test: Node) -> tuple[Node, Node] | None:
    """Take apart a test that a row's field equals a value of the caller's."""
    for field, wanted in (test.args, test.args[::-1]) if test.op in (Op.EQUAL, Op.SAME) else ():
        is_field = field.op is Op.COLUMN and field.scope is lookup.scope and field.data[0]
        if is_field and wanted.scope is lookup.scope.parent:
            return field, wanted
    return None
