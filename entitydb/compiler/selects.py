"""Compile a `world.query`, with its lambdas, to one SELECT."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import FunctionType
from typing import Any

from entitydb.compiler.frontend import calls
from entitydb.compiler.frontend.rows import item_value, narrow, order_keys, own_column
from entitydb.compiler.frontend.search import Search, inside
from entitydb.compiler.frontend.source import NoSource, definition
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.tracing import traced
from entitydb.compiler.frontend.values import Frame, Outer, Value
from entitydb.compiler.ir.nodes import BOOL, FLOAT, INT, Dead, Graph, Node, Refusal
from entitydb.compiler.pipeline import Pipeline, Stage
from entitydb.compiler.render import Renderer
from entitydb.databases.dialect import Dialect
from entitydb.schema.query import Request
from entitydb.storage import joins

WAY_OUT = "(Or iterate over the query, and test each row in Python.)"
_FROZEN = "Write with world.add, or through world[id]."


@dataclass(frozen=True)
class Select:
    """Gives each row's id and `item_columns`. Its parameters are read from the request."""

    sql: str
    params: dict[str, Callable[[Request], Any]]
    assumptions: list[Callable[[Request], bool]]


def shape(request: Request) -> tuple[Any, ...]:
    """All that the SQL depends on, beside a select's assumptions."""
    functions = (*request.where, None, *request.order)
    searches = [
        s and (s.table, s.metric, s.wrap is None) for s in (request.within, request.nearest)
    ]
    return (
        request.selection,
        tuple(getattr(function, "__code__", None) for function in functions),
        request.limit is None,
        request.entity is None,
        *searches,
    )


def compile_select(request: Request, dialect: Dialect, among: bool) -> Select:
    """Compile a request; with `among`, for only the ids in that parameter.

    Raises NoSource if a lambda has no text, and must run as Python.
    """
    if not all(isinstance(function, FunctionType) for function in (*request.where, *request.order)):
        raise NoSource
    return traced("a query", WAY_OUT, partial(_compile, request, dialect, among))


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
    node = definition(function)
    t.frames[:] = [Frame(outer, set(), None, t.graph.scope)]
    return t.at(node, lambda: use(calls.inline(t, node, outer, None, row, {})))


def _measured(g: Graph, request: Request, part: str) -> tuple[Search, tuple[Node, ...]]:
    """Give the search of `within` or `nearest`, and the point of the row."""
    around = getattr(request, part)

    def given(name: str, axis: int) -> Node:
        label = (part, axis, name)
        return g.param(label, FLOAT, lambda now: getattr(getattr(now, part), name)[axis])

    axes = range(len(around.at))
    wrap = around.wrap and tuple(given("wrap", axis) for axis in axes)
    radius = g.param((part, "radius"), FLOAT, lambda now: getattr(now, part).radius or 0.0)
    at = inside(g, [given("at", axis) for axis in axes], wrap)
    search = Search(around.table, at, radius, around.metric, wrap)
    point = [g.column(around.table.name, axis, kind) for axis, kind in search.axes]
    return search, inside(g, point, wrap)


def _compile(request: Request, dialect: Dialect, among: bool, t: Tracer) -> Select:
    g, selection = t.graph, request.selection
    join, me = joins.join(selection), g.column(None, "id", INT)
    row = [item_value(t, item, me, g.column, _FROZEN) for item in selection.items]
    keys: list[Node] = []
    if request.entity is not None:
        narrow(t, g.node("==", BOOL, me, g.param(("id",), INT, lambda now: now.entity)))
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
    renderer = Renderer(g, dialect)
    checks = renderer.unreached(g.scope.risks, [g.path], frozenset())
    renderer.count_uses([*g.scope.filters, g.path, *keys, *checks])
    first = Stage(lambda: join.tables, conditions=list(join.conditions))
    first.conditions += [dialect.member(join.id, dialect.id_list("among"))] * among
    pipeline = Pipeline(renderer, g.scope, first, partial(own_column, join), me)
    try:
        sql = _statement(pipeline, join, request, keys, checks)
    except Refusal as refusal:
        raise NoSource from refusal  # too large for SQL, but Python can still answer it
    if request.limit is not None:
        sql += f" LIMIT {renderer.uniform(g.param(('limit',), INT, lambda now: now.limit))}"
    return Select(sql, g.params, t.captured.assumptions)


def _statement(
    pipeline: Pipeline, join: joins.Join, request: Request, keys: list[Node], checks: list[Node]
) -> str:
    g, me = pipeline.renderer.graph, pipeline.me
    pipeline.filter()
    if g.path is not g.true or checks:
        pipeline.advance()  # what can fail must not meet rows that the join excludes
        pipeline.prepare([g.path, *checks])
        pipeline.keep(checks, pipeline.sql(g.path))
    keys = [key for key in keys if key.scope]
    pipeline.prepare(keys)
    columns = ", ".join([join.id, *joins.item_columns(request.selection)])

    def ordering(write: Callable[[Node], str]) -> str:
        return ", ".join(write(key) + " NULLS FIRST" * key.type.optional for key in (*keys, me))

    if len(pipeline.stages) == 1:
        order = ordering(pipeline.sql)
        return f"SELECT {columns} FROM {join.tables}{pipeline.open.where()} ORDER BY {order}"
    order = ordering(lambda key: f"_found.{pipeline.output(key)}")
    return (
        f"SELECT {columns} FROM ({pipeline.query()} {pipeline.dialect.fence}) AS _found CROSS JOIN "
        f"{join.tables} WHERE {join.id} = _found.{pipeline.output(me)} ORDER BY {order}"
    )
