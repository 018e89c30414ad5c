"""The rows of a scope: their values, filters and order."""

from collections.abc import Callable, Sequence

from entitydb.compiler.frontend.arithmetic import OPAQUE, plain, widened
from entitydb.compiler.frontend.datamodel.composites import assembled, compared_names, part_of
from entitydb.compiler.frontend.datamodel.special import ORDERING, is_generated, override
from entitydb.compiler.frontend.picks.counting import note_filter
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import Choice, Instance, Record, Value
from entitydb.compiler.ir.nodes import (
    INT,
    Dead,
    Graph,
    Node,
    Refusal,
    Scope,
    Type,
    conjuncts,
    reachable,
)
from entitydb.compiler.ir.operations import Op
from entitydb.schema.selection import Item
from entitydb.schema.tables import ID

ONE_CLAIM = "A query can be claimed from only once. Take a second Query parameter."
CLAIM_LIMIT = "claim() cannot follow limit(). Drop it, or keep fewer rows with where()."
CLAIM_PLACE = "claim() needs a system that has an entity and is no event handler."


def item_value(
    t: Tracer, item: Item, entity: Node, read: Callable[[str, str, Type], Node], frozen: str | None
) -> Value:
    """Give a row's id or component; `read` gives the node of a table's column."""
    g, table = t.graph, item.table
    if table is None:
        return entity
    if table.is_enum and table.cls:
        state = Type.of(table.columns[0])
        return read(table.name, "state", state.nullable if item.optional else state)
    columns = {c.name: read(table.name, c.name, Type.of(c)) for c in table.columns}
    values = {f.name: assembled(t, f, lambda column: columns[column.name]) for f in table.fields}
    record = Record(table, values.__getitem__, frozen, g.scope)
    if not item.optional:
        return record
    there = g.negation(g.is_none(read(table.name, ID, Type("int", optional=True))))
    return Choice(there, record, None)


def narrow(t: Tracer, condition: Node) -> None:
    """Go on with the rows where a condition holds.

    The parts that cannot fail or hide a failure go into the join, where an index can serve them.
    """
    g, scope = t.graph, t.graph.scope
    guards = [risk.guard for risk in scope.risks] + [lookup.path for lookup in scope.lookups]
    guards += [command.active for command in scope.commands] + scope.draws
    note_filter(t)
    for part in conjuncts(condition):
        here = (n for n in reachable([part], lambda n: n.scope is not scope) if n.scope is scope)
        safe = not any(node.guard or node.op is Op.RESULT for node in here)
        harmless = safe and all(part in g.facts(guard) for guard in guards if guard)
        if harmless and g.path is g.true and part is not g.false:
            scope.filters.append(part)
            scope.facts |= {part}
        else:
            g.path = g.both(g.path, part)
    if g.path is g.false:
        raise Dead


def rank(g: Graph, scope: Scope, groups: Sequence[Node], keys: Sequence[Node]) -> Node:
    """Give each row's place by `keys`, from 1, among the rows that are equal in `groups`."""
    return g.node(Op.RANK, INT, *groups, *keys, data=len(groups), scope=scope, bounds=(1, 2**50))


def order_keys(t: Tracer, value: Value) -> list[Node]:
    """Flatten the result of an `order_by` lambda."""
    if isinstance(value, Instance) and is_generated(override(value.kind, "__lt__")):
        value = tuple(part_of(t, value, name) for name in compared_names(value.kind, "__lt__"))
    t.require_standard(value, *ORDERING)
    if isinstance(value, tuple):
        return [key for item in value for key in order_keys(t, item)]
    if value is None:
        return []
    key = plain(t.graph, t.scalar(value))
    if key.type.enum:
        raise Mistake("Enum members have no order. Use .value or .name.")
    if key.type.kind in ("list", "dict"):
        raise Refusal(OPAQUE)
    return [widened(t.graph, key, "int") if key.type.kind == "bool" else key]
