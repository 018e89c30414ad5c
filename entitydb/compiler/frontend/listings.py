"""Trace a `world.query`, with its lambdas. Its arguments become parameters."""

from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any

from entitydb.compiler.frontend import calls
from entitydb.compiler.frontend.links import TracedLinked, link_field, link_of, row_values
from entitydb.compiler.frontend.rows import narrow, order_keys
from entitydb.compiler.frontend.search import Search, inside
from entitydb.compiler.frontend.source import NoSource
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.tracing import traced
from entitydb.compiler.frontend.values import Frame, Outer, Value
from entitydb.compiler.ir.nodes import BOOL, FLOAT, INT, Dead, Graph, Node, Type
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.program import Listing, Lookup
from entitydb.schema.query import Request
from entitydb.schema.selection import Selection
from entitydb.schema.tables import ID

WAY_OUT = "(Or iterate over the query, and test each row in Python.)"
_FROZEN = "Write with world.add, or through world[id]."


def shape(request: Request) -> tuple[Any, ...]:
    """All that a listing depends on, beside its assumptions."""
    functions = (*request.where, None, *request.order)
    searches = [
        s and (s.table, s.metric, *map(bool, s.wrap or ()))
        for s in (request.within, request.nearest)
    ]
    return (
        request.selection,
        tuple(getattr(function, "__code__", None) for function in functions),
        request.limit is None,
        request.entity is None,
        *searches,
        *((linked.route, linked.chains, linked.depth is None) for linked in request.linked),
    )


def trace_listing(request: Request, among: str | None) -> Listing:
    """Trace a request; with `among`, for only the ids in the parameter of that name.

    Raises NoSource if a lambda has no text, and must run as Python.
    """
    if not all(isinstance(function, FunctionType) for function in (*request.where, *request.order)):
        raise NoSource
    return traced("a query", WAY_OUT, partial(_trace, request, among))


def _trace(request: Request, among: str | None, t: Tracer) -> Listing:
    g, selection = t.graph, request.selection
    entity = g.column(None, "id", INT)
    links = [_linked(g, request, place) for place in range(len(request.linked))]
    # Where the entity is given, its link is looked up by both ends, not sought among the start's.
    sought = entity if request.entity is None else g.param(("id",), INT, lambda now: now.entity)
    row = list(row_values(t, selection, links, sought, g.column, _FROZEN))
    keys: list[Node] = []
    if among:
        ids = g.param((among,), INT, None)
        g.names[ids] = among
        narrow(t, g.node(Op.LISTED, BOOL, entity, ids))
    if request.entity is not None:
        narrow(t, g.node(Op.EQUAL, BOOL, entity, sought))
    for linked in links:
        narrow(t, linked.reaches(g, sought))
    if request.within:
        search, point = _measured(g, request, "within")
        narrow(t, search.holds(g, point))
    if request.nearest:
        search, point = _measured(g, request, "nearest")
        keys.append(search.distance(g, point))
    try:
        for place in range(len(request.where)):
            _apply(t, request, "where", place, row, lambda value: narrow(t, t.truth(value)))
        for place in range(len(request.order)):
            keys += _apply(t, request, "order", place, row, partial(order_keys, t))
    except Dead:
        g.path = g.false
    limit = None if request.limit is None else g.param(("limit",), INT, lambda now: now.limit)
    lookup = Lookup(g.scope, g.true, selection, entity, None, limited=limit is not None)
    order = [key for key in keys if key.scope]
    columns = [entity, *_fields(g, selection, links, sought)]
    return Listing(g, lookup, g.path, order, limit, columns, t.captured.assumptions)


def _linked(g: Graph, request: Request, place: int) -> TracedLinked:
    def given(name: str) -> Node:
        return g.param((place, name), INT.nullable, lambda now: getattr(now.linked[place], name))

    linked = request.linked[place]
    depth = None if linked.depth is None else given("depth")
    return TracedLinked(linked.route, given("start"), linked.chains, depth)


def _fields(g: Graph, selection: Selection, links: list[TracedLinked], entity: Node) -> list[Node]:
    """Give each component's key, where it may be missing, and its fields."""
    columns = []
    for item in selection.items:
        if (table := item.table) and item.of_link:
            columns.append(link := link_of(g, item, links, entity))
            columns += [link_field(g, link, table.name, c.name, Type.of(c)) for c in table.columns]
        elif table:
            if item.optional:
                columns.append(g.column(table.name, ID, INT.nullable))
            columns += [g.column(table.name, c.name, Type.of(c)) for c in table.columns]
    return columns


def _apply(
    t: Tracer,
    request: Request,
    part: str,
    place: int,
    row: list[Value],
    use: Callable[[Value], Any],
) -> Any:
    function = getattr(request, part)[place]
    outer = Outer(function, lambda now: getattr(now, part)[place], (part, place))
    node = t.definition(function)
    t.frames[:] = [Frame(outer, set(), None, t.graph.scope)]
    return t.at(node, lambda: use(calls.inline(t, node, outer, None, row, {})))


def _measured(g: Graph, request: Request, part: str) -> tuple[Search, tuple[Node, ...]]:
    """Give the search of `within` or `nearest`, and the point of the row."""
    around = getattr(request, part)

    def given(name: str, axis: int) -> Node:
        label = (part, axis, name)
        return g.param(label, FLOAT, lambda now: getattr(getattr(now, part), name)[axis])

    axes = range(len(around.at))
    wrap = around.wrap and tuple(around.wrap[axis] and given("wrap", axis) for axis in axes)
    radius = g.param((part, "radius"), FLOAT, lambda now: getattr(now, part).radius or 0.0)
    at = inside(g, [given("at", axis) for axis in axes], wrap)
    search = Search(around.table, at, radius, around.metric, wrap)
    point = [g.column(around.table.name, axis, kind) for axis, kind in search.axes]
    return search, inside(g, point, wrap)
