"""The index behind `within` and `nearest`, built in temporary tables on each run.

Space is cut into strips along every axis but the first, and each strip is sorted along the first.
A caller visits only the strips that exist within its radius, and in each only a range. So any
radius works with the one index, and empty space costs nothing. A search for rows like the caller,
such as those of its team, gets a set of strips for each kind.
"""

import math
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from entitydb.compiler.ir.nodes import FLOAT, INT, Node
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import If, Indexed, Measure, Plan, Repeat, Step, Values, flattened
from entitydb.compiler.ir.relations import (
    Aggregate,
    Call,
    Distinct,
    Function,
    Join,
    JoinKind,
    OneRow,
    Project,
    Quartiles,
    Read,
    Relation,
    Sort,
    SpatialIndex,
    SpatialJoin,
    Union,
    extended,
    fenced,
    in_order,
    where,
)
from entitydb.compiler.planner.context import Planning, store

# `nearest` looks this many strip heights around each caller that has found nothing yet.
_REACHES = (1, 3, 10, 40, math.inf)
_SLACK = 1e-12  # of the numbers involved: wider than any rounding
_HUGE = 1e100  # radii and spans are cut to this, so that sums of them stay finite


def build_spatial_indexes(plan: Plan, p: Planning) -> Plan:
    """Replace each `Indexed` by steps that build strips, and each `SpatialJoin` by probes."""
    blocks = [step for step in flattened(plan.steps) if isinstance(step, Indexed)]
    strips = {block.index: _Strips(p, block.index) for block in blocks}

    def join(node: Relation) -> Relation:
        return strips[node.index].pairs(node.input) if isinstance(node, SpatialJoin) else node

    def build(step: Step) -> list[Step]:
        return strips[step.index].around(step.steps) if isinstance(step, Indexed) else [step]

    return plan.with_relations(join).with_steps(build) if strips else plan


class _Strips:
    """One index. Its parameters are measured on each run, before it is filled."""

    def __init__(self, p: Planning, index: SpatialIndex) -> None:
        self.p, self.index, self.area = p, index, index.area
        self.axes = range(len(index.point))
        self.asked = p.parameter("asked", INT)  # how many callers there are
        self.height = p.parameter("height", FLOAT)  # of a strip
        self.widest = p.parameter("widest", FLOAT)  # of the callers' radii
        # The world's size on each axis that wraps; on the others, how far any caller can reach.
        self.sizes = {axis: p.parameter("size", FLOAT) for axis in self.area.sizes}
        flat = [axis for axis in self.axes if axis not in self.sizes]
        self.least = {axis: p.parameter("least", FLOAT) for axis in flat}
        self.most = {axis: p.parameter("most", FLOAT) for axis in flat}
        self.strip_of = {axis: p.variable("strip", FLOAT) for axis in self.axes[1:]}
        self.axis, self.strip = p.variable("axis", INT), p.variable("strip", FLOAT)
        kinds = [field for field, _ in index.alike]
        key = (*kinds, *self.strip_of.values(), index.point[0], index.rows.entity)
        self.grid = Read(p.temp("grid", key), in_order({*key, *index.point, *index.rows.offers}))
        self.strips = Read(p.temp("strips", [self.axis, self.strip]), (self.axis, self.strip))

    def around(self, steps: tuple[Step, ...]) -> list[Step]:
        """Give the steps that build the index and then run these, if any caller asks."""
        inside: list[Step] = [self._spread()] if self.index.reach else []
        store(inside, self.grid.temp, self._sorted_points(), [])
        store(inside, self.strips.temp, Union(self._existing_strips(), self.strips.columns), [])
        if self.index.reach:
            why = f"{len(_REACHES)} times, reaching further"
            steps = (Repeat(steps, why, self.index.reach, self._reaches),)
        return [self._survey(), If((*inside, *steps), "if any entity asks", self.asked)]

    def _reaches(self, values: Values) -> list[float]:
        return [values[self.p.graph.names[self.height]] * reach for reach in _REACHES]

    def _named(self, values: dict[Node, Any]) -> Values:
        return {self.p.graph.names[parameter]: value for parameter, value in values.items()}

    def _radius(self) -> Node:
        radius = self.area.radius
        if radius is None:
            assert self.index.reach
            return self.index.reach
        if radius.scope is None:
            return self.widest
        return self.p.calculate(Op.MAX, radius, self.p.graph.const(0.0))

    def _survey(self) -> Measure:
        """Count the callers, and find their radii and the world's size or their extent."""
        p, g, radius = self.p, self.p.graph, self.area.radius
        typical = g.null(FLOAT)
        if radius and radius.scope:
            typical = p.calculate(Op.MIN, self._radius(), g.const(_HUGE))
        measures = [(Function.AVG, typical), (Function.MAX, radius or g.const(0.0))]
        measures += [(Function.MAX, size) for size in self.area.sizes.values()]
        for axis in self.least:
            measures += [(end, self.area.at[axis]) for end in (Function.MIN, Function.MAX)]
        calls = [Call(p.variable("count", INT), Function.COUNT)]
        calls += [Call(p.variable(how, FLOAT), how, value) for how, value in measures]
        totals = Aggregate(self.index.callers, (), tuple(calls))
        return Measure(totals, tuple(call.name for call in calls), self._surveyed)

    def _surveyed(self, row: tuple[Any, ...]) -> Values:
        asked, typical, widest, *rest = row
        sizes, ends = rest[: len(self.sizes)], rest[len(self.sizes) :]
        widest = max(float(widest or 0.0), 0.0)
        height = min(widest, _HUGE) if typical is None else float(typical)
        values = {self.asked: asked, self.height: height or 1.0, self.widest: widest}
        values |= dict(zip(self.sizes.values(), sizes, strict=True))
        if asked and ends:
            margin = widest + (max(map(abs, ends)) + widest + 1) * _SLACK
            for axis, low, high in zip(self.least, ends[::2], ends[1::2], strict=True):
                values |= {self.least[axis]: low - margin, self.most[axis]: high + margin}
        return self._named(values)

    def _spread(self) -> Measure:
        """Count the rows, and find each axis's quartiles, which no outlier can move."""
        p, count = self.p, self.p.variable("count", INT)
        ends = tuple((p.variable("low", FLOAT), p.variable("high", FLOAT)) for _ in self.axes)
        quartiles = Quartiles(self._points(), self.index.point, count, ends)
        return Measure(quartiles, (count, *(end for pair in ends for end in pair)), self._spacing)

    def _spacing(self, row: tuple[Any, ...]) -> Values:
        """Estimate the distance between neighbours, which may lie on a line or a plane."""
        count, *ends = row
        spans = [2 * (high - low) for low, high in zip(ends[::2], ends[1::2], strict=True) if count]
        spans = sorted((min(span, _HUGE) for span in spans if span > 0), reverse=True)
        guesses = [(math.prod(spans[:n]) / count) ** (1 / n) for n in range(1, len(spans) + 1)]
        return self._named({self.height: max(guesses, default=0.0) or 1.0})

    def _points(self) -> Relation:
        """Give the rows that some caller might reach, with their coordinates."""
        p, g, match = self.p, self.p.graph, self.index.rows
        table, scope = self.area.table.name, match.entity.scope
        fields = [g.node(Op.COLUMN, t, data=(table, n), scope=scope) for n, t in self.area.axes]
        rows: Relation = replace(match, fields=tuple(dict.fromkeys((*match.fields, *fields))))
        point = [g.node(Op.FLOAT, FLOAT, field) for field in fields]
        for axis, size in self.sizes.items():
            point[axis] = self._inside(point[axis], size)
        if self.area.radius:
            reach = [(point[axis], least, self.most[axis]) for axis, least in self.least.items()]
            rows = where(rows, *(p.test(Op.BETWEEN, *operands) for operands in reach))
        return extended(rows, zip(self.index.point, point, strict=True))

    def _inside(self, x: Node, size: Node) -> Node:
        p, zero = self.p, self.p.graph.const(0.0)
        rest = p.calculate(Op.FMOD, x, size)
        wrapped = p.graph.select(p.test(Op.LESS, rest, zero), p.calculate(Op.ADD, rest, size), rest)
        is_inside = p.all_of([p.test(Op.AT_LEAST, x, zero), p.test(Op.LESS, x, size)])
        return p.graph.select(is_inside, x, wrapped)

    def _strip_at(self, x: Node) -> Node:
        return self.p.calculate(Op.FLOOR, self.p.calculate(Op.OVER, x, self.height))

    def _sorted_points(self) -> Relation:
        p, point = self.p, self.index.point
        # A row that lacks an optional component is like no caller, and a key cannot hold None.
        present = [p.test(Op.NOT, p.test(Op.IS_NONE, field)) for field, _ in self.index.alike]
        strips = [(name, self._strip_at(point[axis])) for axis, name in self.strip_of.items()]
        return Sort(extended(where(fenced(self._points()), *present), strips), self.grid.temp.key)

    def _existing_strips(self) -> tuple[Relation, ...]:
        const = self.p.graph.const
        return tuple(
            Project(Distinct(self.grid, (name,)), ((self.axis, const(axis)), (self.strip, name)))
            for axis, name in self.strip_of.items()
        )

    def pairs(self, callers: Relation) -> Relation:
        """Pair each caller with each row in its box."""
        p, point = self.p, self.index.point
        ends = [(p.variable("low", FLOAT), p.variable("high", FLOAT)) for _ in self.axes]
        rows: Relation = fenced(self._boxes(callers, ends))
        tests = [test for _, test in self.index.alike]
        for axis, strip_of_row in self.strip_of.items():
            number, strip = p.variable("axis", INT), p.variable("strip", FLOAT)
            strips = Project(self.strips, ((number, self.axis), (strip, self.strip)))
            crossed = p.test(Op.BETWEEN, strip, *map(self._strip_at, ends[axis]))
            on = p.test(Op.EQUAL, number, p.graph.const(axis)), crossed
            rows = Join(rows, strips, on, JoinKind.PROBE)
            tests.append(p.test(Op.EQUAL, strip_of_row, p.calculate(Op.UNINDEXED, strip)))
        # The caller's own test follows, and where that is a box, it is as quick as this one.
        axes = self.axes[:1] if self.area.is_box and self.area.radius else self.axes
        tests += [p.test(Op.BETWEEN, point[axis], *ends[axis]) for axis in axes]
        return Join(rows, self.grid, tuple(tests), JoinKind.PROBE)

    def _boxes(self, callers: Relation, ends: list[tuple[Node, Node]]) -> Relation:
        """Give each caller a box; or one for each side of an edge that it crosses."""
        p, const, radius = self.p, self.p.graph.const, self._radius()
        add = partial(p.calculate, Op.ADD)
        sizes = [p.calculate(Op.ABS, x) for x in self.area.at]
        sizes += [*self.sizes.values(), radius, const(1.0)]
        half = p.variable("half", FLOAT)
        wider = add(radius, p.calculate(Op.MULTIPLY, reduce(add, sizes), const(_SLACK)))
        rows: Relation = fenced(extended(callers, [(half, wider)]))
        columns: list[tuple[Node, Node]] = []
        direct = []
        for axis, x in enumerate(self.area.at):
            span = p.calculate(Op.SUBTRACT, x, half), add(x, half)
            if axis in self.sizes:
                rows, span, is_direct = self._sides(rows, x, half, self.sizes[axis], span)
                direct.append(is_direct)
            columns += zip(ends[axis], span, strict=True)
        return extended(rows, [*columns, (self.index.direct, p.all_of(direct))])

    def _sides(
        self, rows: Relation, x: Node, half: Node, size: Node, span: tuple[Node, Node]
    ) -> tuple[Relation, tuple[Node, Node], Node]:
        """Repeat the callers whose span crosses an edge, with the span moved to the other side.

        Gives the rows, their spans, and the test that a span has no edge in it.
        """
        p, g, (low, high) = self.p, self.p.graph, span
        side, zero = p.variable("side", INT), g.const(0.0)
        sides = Union(tuple(Project(OneRow(), ((side, g.const(n)),)) for n in (0, 1)), (side,))
        first, below = p.test(Op.EQUAL, side, g.const(0)), p.test(Op.LESS, x, half)
        whole = p.test(Op.AT_LEAST, half, p.calculate(Op.MULTIPLY, size, g.const(0.499)))
        partial_ = p.test(Op.NOT, whole)
        crosses = p.all_of([partial_, p.any_of([below, p.test(Op.GREATER, high, size)])])
        rows = where(Join(rows, sides, kind=JoinKind.NESTED), p.any_of([first, crosses]))
        shift = g.select(first, zero, g.select(below, size, p.calculate(Op.SUBTRACT, zero, size)))
        low, high = (p.calculate(Op.ADD, end, shift) for end in span)
        moved = g.select(whole, zero, low), g.select(whole, size, high)
        return rows, moved, p.all_of([first, partial_])
