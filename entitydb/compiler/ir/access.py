"""Which of the world's tables a plan reads and writes."""

from typing import NamedTuple

from entitydb.compiler.ir.nodes import reachable
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Delete, Despawn, Plan, Write
from entitydb.compiler.ir.relations import Match, Scan, SpatialJoin
from entitydb.schema.tables import ENTITIES


class Access(NamedTuple):
    """Tables' names. A plan that despawns may also delete from any table, or clear a reference."""

    reads: frozenset[str]
    writes: frozenset[str]
    despawns: bool


def access(plan: Plan) -> Access:
    """Give the read and write sets of a plan, before or after any pass."""
    reads, writes = set[str](), set[str]()
    for relation in plan.relations():
        if isinstance(relation, Scan):
            reads.add(relation.table)
        elif isinstance(relation, Match | SpatialJoin):
            match = relation.index.rows if isinstance(relation, SpatialJoin) else relation
            reads.update(table.name for table in match.selection.tables or [ENTITIES])
    for node in reachable(plan.expressions()):
        if node.op is Op.FETCH:
            reads.add(node.data[0])
        elif node.op is Op.HOLDER:
            reads.add(node.data[0].name)
        elif node.op in (Op.HAS, Op.LINK, Op.REACHES):
            reads.add(node.data.table.name)
        elif node.op is Op.PARAM and node.data[0] == "resource":
            reads.add(node.data[1])
    despawns = False
    for action in plan.actions():
        if isinstance(action, Write | Delete):
            writes.add(action.table.name)
        elif isinstance(action, Despawn):
            writes.add(ENTITIES.name)
            despawns = True
    return Access(frozenset(reads), frozenset(writes), despawns)
