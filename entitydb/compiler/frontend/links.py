"""`linked` as nodes: a test of each row, by which the planner can then find the rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from entitydb.compiler.frontend.arithmetic import compare, number
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.rows import item_value
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import Outer, Value, describe
from entitydb.compiler.ir.nodes import BOOL, INT, Graph, Node, Type
from entitydb.compiler.ir.operations import Op
from entitydb.schema.components import table_of
from entitydb.schema.links import NOT_GIVEN, Route, parse_route
from entitydb.schema.selection import Item, Selection
from entitydb.schema.tables import Table
from entitydb.schema.values import INT_MAX


@dataclass(frozen=True)
class TracedLinked:
    """One call of `linked`. With `chains` it follows up to `depth` links, or any number."""

    route: Route
    start: Node
    chains: bool = False
    depth: Node | None = None

    def link_to(self, g: Graph, entity: Node) -> Node:
        return g.node(Op.LINK, INT.nullable, self.start, entity, data=self.route)

    def reaches(self, g: Graph, entity: Node) -> Node:
        """Test that an entity is one of those that the call keeps."""
        if not self.chains:
            return g.negation(g.is_none(self.link_to(g, entity)))
        limit = [self.depth] if self.depth else []
        return g.node(Op.REACHES, BOOL, self.start, entity, *limit, data=self.route)


def traced_linked(
    t: Tracer, kind: Value, source: Value, target: Value, depth: Value
) -> TracedLinked:
    route, start = parse_route(link_table(t, kind), source, target)
    start = entity_or_none(t, start)
    if depth is NOT_GIVEN or depth is None:
        return TracedLinked(route, start, chains=depth is None)
    return TracedLinked(route, start, True, _depth(t, depth))


def link_table(t: Tracer, kind: Value) -> Table:
    if not isinstance(kind, Outer):
        raise Mistake(f"It needs a link's class, and this is {describe(kind)}.")
    t.tables.append(table := table_of(kind.value))
    return table


def entity_or_none(t: Tracer, value: Value) -> Node:
    value = t.narrowed(value)
    if value is None:
        return t.graph.null(INT)
    if not isinstance(value, Node) or value.type.kind != "int":
        raise Mistake(f"It needs an entity's id, and this is {describe(value)}.")
    return value


def _depth(t: Tracer, value: Value) -> Node:
    g = t.graph
    if isinstance(value, Node) and value.type == INT.nullable:
        value = g.node(Op.COALESCE, INT, value, g.const(INT_MAX))
    depth = number(g, t.scalar(value))
    if depth.type != INT:
        raise Mistake("depth needs an integer. Use int().")
    g.require(compare(g, ">=", depth, g.const(0)), "depth must be at least 0")
    return depth


def row_values(
    t: Tracer,
    selection: Selection,
    links: Sequence[TracedLinked],
    entity: Node,
    read: Callable[[str, str, Type], Node],
    frozen: str,
) -> tuple[Value, ...]:
    """Give an entity's row. `read` gives the node of one of the entity's own columns."""

    def value(item: Item) -> Value:
        if not item.of_link:
            return item_value(t, item, entity, read, frozen)
        link = link_of(t.graph, item, links, entity)
        return item_value(t, Item(item.table), link, partial(link_field, t.graph, link), frozen)

    return tuple(map(value, selection.items))


def link_of(g: Graph, item: Item, links: Sequence[TracedLinked], entity: Node) -> Node:
    """Give the id of the link that an item of an entity's row stands for."""
    return next(each for each in links if each.route.table == item.table).link_to(g, entity)


def link_field(g: Graph, link: Node, table: str, name: str, kind: Type) -> Node:
    return g.node(Op.FETCH, kind, link, data=(table, name), scope=link.scope or g.scope)
