"""Searches as nodes: by a key, and by the formulas of entitydb.schema.space, step for step."""

from collections.abc import Mapping, Sequence
from functools import partial, reduce

from entitydb.compiler.frontend import fields
from entitydb.compiler.frontend.arithmetic import NOT_NEGATIVE, binary, compare, real
from entitydb.compiler.frontend.mathematics import extreme, square_root
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import Outer, Record, Value, describe, may_stand_in
from entitydb.compiler.ir.nodes import BOOL, FLOAT, INT, Graph, Node, Refusal, Scope, reachable
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.program import Area
from entitydb.schema.components import table_of
from entitydb.schema.keys import key_of
from entitydb.schema.selection import Selection
from entitydb.schema.space import check_search, spatial_table


class Search(Area):
    """An area, with the formulas that measure from its centre."""

    def distance(self, g: Graph, point: Sequence[Node], direct: Node | None = None) -> Node:
        """Measure to a point that has been through `inside`. `direct`: no wrap can shorten it."""
        offsets, add = self._offsets(g, point), partial(binary, g, "+")
        if self.metric == "euclidean":
            squares = [binary(g, "*", offset, offset) for offset in offsets]
            total = reduce(add, squares)
            if self.wrap:
                for axis, size in self.sizes.items():
                    way = point[axis], self.at[axis], size
                    squares[axis] = g.node(Op.WRAPPED_SQUARE, FLOAT, *way, bounds=NOT_NEGATIVE)
                total = g.select(direct or g.false, total, reduce(add, squares))
            return square_root(g, total)
        # The sign of a zero never shows in a distance, so SQL's own `abs` will do.
        offsets = [g.node(Op.ABS, FLOAT, offset, bounds=NOT_NEGATIVE) for offset in offsets]
        for axis, size in self.sizes.items():
            apart = offsets[axis]
            offsets[axis] = g.node(Op.MIN, FLOAT, apart, binary(g, "-", size, apart))
        return extreme(g, "max", offsets) if self.metric == "chebyshev" else reduce(add, offsets)

    def _offsets(self, g: Graph, point: Sequence[Node]) -> list[Node]:
        return [binary(g, "-", p, a) for p, a in zip(point, self.at, strict=True)]

    def holds(self, g: Graph, point: Sequence[Node], direct: Node | None = None) -> Node:
        assert self.radius
        if not self.is_box:
            return compare(g, "<=", self.distance(g, point, direct), self.radius)
        sides = [g.node(Op.WITHIN, BOOL, d, self.radius) for d in self._offsets(g, point)]
        return reduce(g.both, reversed(sides))  # the index has all but settled the first axis


def inside(g: Graph, point: Sequence[Node], wrap: Sequence[Node | None] | None) -> tuple[Node, ...]:
    floats = tuple(real(g, x) for x in point)
    if wrap is None:
        return floats
    axes = zip(floats, wrap, strict=True)
    return tuple(binary(g, "%", x, size) if size else x for x, size in axes)


def _size(t: Tracer, value: Value) -> Node:
    g, value = t.graph, t.narrowed(value)
    if isinstance(value, Node) and value.type.optional:
        g.require(
            g.negation(g.is_none(value)),
            "which axes wrap is settled when a system compiles, so write None itself in wrap",
        )
    size = real(g, t.scalar(value))
    if any(node.op in (Op.COLUMN, Op.FETCH, Op.RESULT) for node in reachable([size])):
        raise Refusal("wrap must be the same for every entity. Keep the size in a resource.")
    positive = compare(g, ">", size, g.const(0.0))
    g.require(positive, "wrap must be positive")
    return g.select(positive, size, g.const(1.0))  # so that no vaguer error comes first


def traced_search(
    t: Tracer, selection: Selection, at: Value, radius: Value, metric: Value, wrap: Value
) -> Search:
    g, centre = t.graph, None
    at = t.cases(at, lambda found: found if found is not None else t.scalar(None))
    if isinstance(at, Record) and at.table.space:
        centre, at = at.table, tuple(fields.held(t, at, at.table.column(x)) for x in at.table.space)
    if not isinstance(at, tuple):
        raise Mistake(f"The centre must be one spatial component or a tuple, not {describe(at)}.")
    if not isinstance(wrap, tuple | None):
        raise Mistake("wrap must be the world's size, as in (100, 100).")
    name = "euclidean" if metric is None else t.constant(metric, "metric must be a constant.")
    table = spatial_table(selection, centre)
    check_search(table, at, name, wrap)
    each = tuple(None if size is None else _size(t, size) for size in wrap or ())
    sizes = each if any(each) else None
    point = inside(g, [t.scalar(x) for x in at], sizes)
    return Search(table, point, None if radius is None else real(g, t.scalar(radius)), name, sizes)


def holder(t: Tracer, kind: Value, given: Mapping[str, Value], scope: Scope | None) -> Value:
    """Give the id that has a unique key, or None. It is sought for each row of `scope`."""
    if not isinstance(kind, Outer):
        raise Mistake(f"find needs a component's class, and this is {describe(kind)}.")
    t.tables.append(table := table_of(kind.value))
    key = key_of(table, given)

    def settle(known: dict[str, Value], name: str, value: Value) -> Value:
        return None if value is None else with_values(known | {name: value})

    def with_values(known: dict[str, Value]) -> Value:
        """Settle the arguments one by one, as there is nothing to look for if any is None."""
        for name in given:
            if name not in known:
                return t.cases(t.or_none(given[name]), partial(settle, known, name))
        record = Record(table, known.__getitem__, None, t.graph.scope)
        columns = [table.column(name) for name in key.names]
        for column in (column for column in columns if column.kind == "entity"):
            if may_stand_in(part := fields.held(t, record, column)):
                raise Mistake(f"find needs an entity's id, and this is {describe(part)}.")
        values = [fields.stored(t, record, column, checked=True) for column in columns]
        return t.graph.node(Op.HOLDER, INT.nullable, *values, data=(table, key), scope=scope)

    return with_values({})
