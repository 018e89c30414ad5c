"""The rows of a scope: their values, filters and order, and the look-ups that reduce them."""

from collections.abc import Callable
from dataclasses import dataclass, field

from entitydb.compiler.frontend.arithmetic import OPAQUE, plain, widened
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.search import Search
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import Choice, Record, Value
from entitydb.compiler.ir.nodes import Dead, Graph, Node, Refusal, Scope, Type, conjuncts, reachable
from entitydb.databases.text import quote
from entitydb.schema.selection import Item, Selection
from entitydb.schema.tables import ID
from entitydb.storage.joins import Join

ONE_CLAIM = "A query can be claimed from only once. Take a second Query parameter."
CLAIM_ORDER = "claim() gives a random row, so it cannot follow order_by() or limit(). Drop them."
CLAIM_OFFER = (
    "What is on offer must be the same for every caller, so only `same` may depend on the entity. "
    "To claim what is near, give both sides a cell: claim(same=cell)."
)
CLAIM_PLACE = "claim() needs a system that has an entity and is no event handler."


@dataclass(frozen=True)
class Claim:
    wanted: list[Node]  # of a caller: the fields of `same`, then its turn
    held: list[Node]  # the same of a row
    offered: Node


@dataclass(eq=False)
class Lookup:
    """One use of a query by the rows of the parent scope for which `path` holds."""

    scope: Scope
    path: Node
    selection: Selection
    entity: Node
    search: Search | None
    limited: bool
    reach: Node | None = None  # how far a widening search looks this time
    claim: Claim | None = None
    outputs: list[tuple[str, Node]] = field(default_factory=list)  # sum, min or max, and its term
    results: list[Node] = field(default_factory=list)  # the same, as the caller sees them
    checks: list[Node] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.place = self.entity  # orders a caller's rows

    def gather(self, g: Graph, how: str, term: Node) -> Node:
        """Give the caller a term reduced over its rows, or None where it is None in all."""
        data = (self, len(self.outputs))
        self.outputs.append((how, term))
        self.results.append(
            g.node("result", term.type.nullable, data=data, scope=self.scope.parent)
        )
        return self.results[-1]

    @property
    def sinks(self) -> list[Node]:
        """What must be computed for each row."""
        nodes = [term for _, term in self.outputs]
        nodes += [node for command in self.scope.commands for node in command.nodes]
        nodes += [*self.claim.held, self.claim.offered] if self.claim else []
        return [*nodes, self.place] if nodes else []

    @property
    def roots(self) -> list[Node]:
        """All that is evaluated in its scope and those inside it."""
        nodes = self.sinks + self.scope.risks
        nodes += [node for inner in self.scope.lookups for node in inner.roots + inner.inputs]
        return nodes + self.scope.filters if nodes else []

    @property
    def inputs(self) -> list[Node]:
        """What it needs of each caller, beside what its rows refer to."""
        claimed = self.claim.wanted if self.claim else []
        return [self.path, *(self.search.nodes if self.search else []), *claimed]

    def borrowed(self) -> list[Node]:
        """List the callers' values that its rows use."""

        def foreign(node: Node) -> bool:
            return node.scope is not None and node.scope.depth < self.scope.depth

        used = [node for node in reachable(self.roots, foreign) if foreign(node)]
        return list(dict.fromkeys(used + (self.search.nodes if self.search else [])))


def own_column(join: Join, node: Node) -> str:
    table, name = node.data
    return join.id if table is None else f"{quote(table)}.{quote(name)}"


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
    record = Record(table, columns.__getitem__, frozen, g.scope)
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
    guards += [command.active for command in scope.commands]
    for part in conjuncts(condition):
        here = (n for n in reachable([part], lambda n: n.scope is not scope) if n.scope is scope)
        safe = not any(node.guard or node.op == "result" for node in here)
        harmless = safe and all(part in g.facts(guard) for guard in guards if guard)
        if harmless and g.path is g.true and part is not g.false:
            scope.filters.append(part)
            scope.facts |= {part}
        else:
            g.path = g.both(g.path, part)
    if g.path is g.false:
        raise Dead


def order_keys(t: Tracer, value: Value) -> list[Node]:
    """Flatten the result of an `order_by` lambda."""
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
