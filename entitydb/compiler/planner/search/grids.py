"""Answer `within` on a grid from the index of its unique coordinates, and build none.

A caller steps through the lines of its box, and on each reads one range of the index. Where that
would be wrong or slow, as a run finds out before it starts, the usual spatial index is built.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from entitydb.compiler.ir.nodes import FLOAT, INT, Node
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import If, Indexed, Measure, Plan, Step, Values
from entitydb.compiler.ir.relations import (
    Aggregate,
    Call,
    Function,
    Join,
    JoinKind,
    Project,
    Read,
    Relation,
    Scan,
    Series,
    SpatialIndex,
    SpatialJoin,
    Union,
    extended,
    fenced,
    spine,
    stacked,
    where,
)
from entitydb.compiler.planner.context import Planning, store
from entitydb.compiler.planner.joins import joined

_FARTHEST = 1e9  # up to here, a distance is rounded by far less than the slack
SLACK = 1e-3
_MOST_LINES = 1024  # in one caller's box; each costs a search, however empty it is


def has_exact_cells(coordinates: Sequence[float], sizes: Sequence[float | None]) -> bool:
    """Tell whether the cells around these coordinates can be counted off in whole numbers."""
    whole = all(size is None or (0 < size <= _FARTHEST and size % 1 == 0) for size in sizes)
    return whole and all(abs(x) <= _FARTHEST for x in coordinates)


def search_grids(plan: Plan, p: Planning) -> Plan:
    """Give each `Indexed` over a grid a twin that needs no index built, and a choice of the two."""

    def rule(step: Step) -> list[Step]:
        if isinstance(step, Indexed) and step.index.area.table.is_grid and step.index.area.radius:
            return _Grid(p, step.index).choice(plan, step)
        return [step]

    return plan.with_steps(rule)


class _Grid:
    """One search of a grid. Its parameters are measured on each run."""

    def __init__(self, p: Planning, index: SpatialIndex) -> None:
        self.p, self.index, self.area = p, index, index.area
        self.serves, self.fails = p.parameter("serves", INT), p.parameter("fails", INT)
        self.widest = p.parameter("widest", FLOAT)  # of the callers' radii
        self.longest = p.parameter("longest", INT)  # the most steps along one axis
        self.sizes = {axis: p.parameter("size", INT) for axis in self.area.sizes}
        self.step = p.variable("step", INT)
        self.steps = Read(p.temp("steps", [self.step]), (self.step,))

    def choice(self, plan: Plan, usual: Indexed) -> list[Step]:
        def join(node: Relation) -> Relation:
            is_ours = isinstance(node, SpatialJoin) and node.index is self.index
            return self._pairs(node.input) if isinstance(node, SpatialJoin) and is_ours else node

        direct: list[Step] = []
        store(direct, self.steps.temp, Series(self.step, self.longest), [])
        direct += replace(plan, steps=usual.steps).with_relations(join).steps
        why = "if the grid's own index serves"
        return [
            self._survey(),
            *([If((self._strays(),), why, self.serves)] if self.sizes else []),
            If(tuple(direct), why, self.serves),
            If((usual,), "if it does not", self.fails),
        ]

    def _named(self, values: dict[Node, Any]) -> Values:
        return {self.p.graph.names[parameter]: value for parameter, value in values.items()}

    def _survey(self) -> Measure:
        """Count the callers, and find the widest radius, the world's size and the farthest one."""
        p = self.p
        assert self.area.radius
        far = [p.calculate(Op.ABS, x) for x in self.area.at]
        calls = [Call(p.variable("count", INT), Function.COUNT)]
        calls += [
            Call(p.variable("max", FLOAT), Function.MAX, value)
            for value in (self.area.radius, *self.area.sizes.values(), *far)
        ]
        totals = Aggregate(self.index.callers, (), tuple(calls))
        return Measure(totals, tuple(call.name for call in calls), self._surveyed)

    def _surveyed(self, row: tuple[Any, ...]) -> Values:
        asked, widest, *rest = row
        sizes, far = rest[: len(self.sizes)], rest[len(self.sizes) :]
        side = _MOST_LINES ** (1 / (len(far) - 1))
        if None in row or not (has_exact_cells(far, sizes) and 2 * widest + 1 <= side):
            return self._named({self.serves: 0, self.fails: asked})
        widest = max(float(widest), 0.0)
        values = {self.serves: 1, self.fails: 0, self.widest: widest}
        values[self.longest] = int(2 * widest) + 1
        return self._named(values | dict(zip(self.sizes.values(), map(int, sizes), strict=True)))

    def _strays(self) -> Measure:
        """Count the cells beyond an edge that wraps, which the index has in the wrong place."""
        p, table, zero = self.p, self.area.table, self.p.graph.const(0)
        x, count, beyond = p.variable("x", INT), p.variable("count", INT), []
        for axis, size in self.sizes.items():
            cells = Scan(table.name, ((x, table.space[axis]),))
            beyond += [where(cells, p.test(Op.LESS, x, zero))]
            beyond += [where(cells, p.test(Op.AT_LEAST, x, size))]
        total = Aggregate(Union(tuple(beyond), (x,)), (), (Call(count, Function.COUNT),))
        return Measure(
            total, (count,), lambda row: self._named({self.serves: not row[0], self.fails: row[0]})
        )

    def _span(self, axis: int) -> tuple[Node, Node]:
        """Give the first line of a caller's box along an axis, and how many more there are."""
        p, g, x, radius = self.p, self.p.graph, self.area.at[axis], self.area.radius
        assert radius
        radius = p.calculate(Op.MAX, radius, g.const(0.0)) if radius.scope else self.widest
        half = p.calculate(Op.ADD, radius, g.const(SLACK))
        low = g.node(Op.INT, INT, p.calculate(Op.CEIL, p.calculate(Op.SUBTRACT, x, half)))
        high = g.node(Op.INT, INT, p.calculate(Op.FLOOR, p.calculate(Op.ADD, x, half)))
        more = p.calculate(Op.SUBTRACT, high, low)
        if size := self.sizes.get(axis):
            above_zero = p.calculate(Op.ADD, p.calculate(Op.REMAINDER, low, size), size)
            low = p.calculate(Op.REMAINDER, above_zero, size)
            more = p.calculate(Op.MIN, more, p.calculate(Op.SUBTRACT, size, g.const(1)))
        return low, more

    def _stepping(self, rows: Relation, last: Node) -> tuple[Relation, Node]:
        """Repeat each row for each step from 0 to `last`."""
        step = self.p.variable("step", INT)
        steps = Project(self.steps, ((step, self.step),))
        return Join(rows, steps, (self.p.test(Op.AT_MOST, step, last),), JoinKind.PROBE), step

    def _pairs(self, callers: Relation) -> Relation:
        """Pair each caller with each row in its box."""
        p, g, table, scope = self.p, self.p.graph, self.area.table, self.index.rows.entity.scope
        cell = [g.node(Op.COLUMN, INT, data=(table.name, n), scope=scope) for n in table.space]
        spans = [(p.variable("first", INT), p.variable("more", INT)) for _ in cell]
        named = (zip(span, self._span(axis), strict=True) for axis, span in enumerate(spans))
        rows: Relation = fenced(extended(callers, (pair for pairs in named for pair in pairs)))
        *leading, last = map(table.space.index, table.unique)
        tests = []
        for axis in leading:
            first, more = spans[axis]
            rows, step = self._stepping(rows, more)
            line = p.calculate(Op.ADD, first, step)
            if size := self.sizes.get(axis):
                line = p.calculate(Op.REMAINDER, line, size)
            tests.append(p.test(Op.EQUAL, cell[axis], line))
        ends = [spans[last][0], p.calculate(Op.ADD, *spans[last])]
        if size := self.sizes.get(last):  # a range that passes the edge is read again, moved back
            rows, step = self._stepping(rows, p.calculate(Op.QUOTIENT, ends[1], size))
            ends = [p.calculate(Op.SUBTRACT, e, p.calculate(Op.MULTIPLY, step, size)) for e in ends]
        rows = self._matching(rows, cell, (*tests, p.test(Op.BETWEEN, cell[last], *ends)))
        point = zip(self.index.point, (g.node(Op.FLOAT, FLOAT, x) for x in cell), strict=True)
        rows = extended(rows, [*point, (self.index.direct, p.test(Op.NOT, g.true))])
        return where(rows, *(test for _, test in self.index.alike))

    def _matching(self, rows: Relation, cell: list[Node], on: tuple[Node, ...]) -> Relation:
        """Join the grid's table, and then look up the rest of each entity by its id."""
        match = self.index.rows
        match = replace(match, fields=tuple(dict.fromkeys((*match.fields, *cell))))
        source, *rest = spine(joined(self.p, match, self.area.table))
        assert isinstance(source, Scan)
        cells = replace(source, is_target=False)
        probes = (replace(n, kind=JoinKind.PROBE) if isinstance(n, Join) else n for n in rest)
        return stacked(Join(rows, cells, on, JoinKind.PROBE), probes)
