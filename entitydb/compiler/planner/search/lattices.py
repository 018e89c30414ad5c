"""Answer a short `within` among whole coordinates by ranges of one integer, with no distances.

A row's coordinates, and the integers in which it must equal its caller, are the digits of one
number: its cell. Its id is the lowest digit, so that one integer is the whole key. Every caller's
area then covers the same ranges, counted from its own cell: the stencil. Where the radius is long
or the numbers would overflow, the usual spatial index is built.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple

from entitydb.compiler.ir.nodes import FLOAT, INT, Node, reachable
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import If, Indexed, Measure, Plan, Step, Values
from entitydb.compiler.ir.relations import (
    Aggregate,
    Call,
    Filter,
    Function,
    Join,
    JoinKind,
    OneRow,
    Project,
    Read,
    Relation,
    Series,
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

_MOST_LINES = 9  # of a stencil; each costs a search, however empty it is
_EXACT = 2**52  # whole floats up to here differ by exactly what the integers do
_LAST_CELL = 2**62


def search_lattices(plan: Plan, p: Planning) -> Plan:
    """Give each `Indexed` among whole coordinates a twin that has a stencil, and a choice."""

    def rule(step: Step) -> list[Step]:
        if isinstance(step, Indexed) and _suits(step.index):
            return _Lattice(p, step.index).choice(plan, step)
        return [step]

    return plan.with_steps(rule)


def _suits(index: SpatialIndex) -> bool:
    area = index.area
    if area.table.is_grid or area.radius is None or area.radius.scope:
        return False
    unwrapped = [
        x.args[0] if x.op is Op.MODULO and a in area.sizes else x for a, x in enumerate(area.at)
    ]
    are_whole = all(x.op is Op.FLOAT and x.scope for x in unwrapped)
    are_apart = len(set(area.at)) == len(area.at)
    has_cells = all(kind == INT for _, kind in area.axes)
    return are_whole and are_apart and has_cells and bool(_area_tests(index))


def _area_tests(index: SpatialIndex) -> list[Node]:
    """Give the filters that test a row's distance. No others read the index's coordinates."""
    scope = index.rows.entity.scope
    assert scope
    return [test for test in scope.filters if not set(index.point).isdisjoint(reachable([test]))]


class _Digit(NamedTuple):
    """One part of a cell's number. The last three are parameters."""

    held: Node  # by a row
    wanted: Node  # by a caller
    least: Node  # of the values that some caller might reach
    most: Node
    stride: Node


class _Lattice:
    """One search. Its parameters are measured on each run."""

    def __init__(self, p: Planning, index: SpatialIndex) -> None:
        self.p, self.index, self.area = p, index, index.area
        self.serves, self.fails = p.parameter("serves", INT), p.parameter("fails", INT)
        self.reach = p.parameter("reach", INT)  # in cells
        self.last = p.parameter("last", INT)  # the box round a caller has cells from 0 to this
        self.sizes = {axis: p.parameter("size", INT) for axis in self.area.sizes}
        self.axes = [self._digit(p.variable("x", INT), self._whole(x)) for x in self.area.at]
        self.digits, self.unpacked = list(self.axes), {}
        for field, test in index.alike:
            if field.type.kind == "int":
                (wanted,) = (side for side in test.args if side is not field)
                self.digits.append(self._digit(field, wanted))
            else:
                self.unpacked[field] = test
        self.cell, self.low, self.high = (p.variable(n, INT) for n in ("cell", "low", "high"))
        key = (*self.unpacked, self.cell)
        self.cells = Read(p.temp("cells", key), in_order({*key, *index.rows.offers}))
        self.stencil = Read(p.temp("stencil", [self.low]), (self.low, self.high))

    def _digit(self, held: Node, wanted: Node) -> _Digit:
        return _Digit(held, wanted, *(self.p.parameter(n, INT) for n in _Digit._fields[2:]))

    def _whole(self, x: Node) -> Node:
        return self.p.graph.node(Op.INT, INT, x)

    def _number(self, values: Sequence[Node]) -> Node:
        """Pack a value for each of the first digits, with 0 for the id."""
        strides = (digit.stride for digit in self.digits)
        terms = map(partial(self.p.calculate, Op.MULTIPLY), values, strides)
        return reduce(partial(self.p.calculate, Op.ADD), terms)

    def choice(self, plan: Plan, usual: Indexed) -> list[Step]:
        settled = _area_tests(self.index)

        def rule(node: Relation) -> Relation:
            if isinstance(node, SpatialJoin) and node.index is self.index:
                return self._pairs(node.input)
            if isinstance(node, Filter):
                left = (test for test in node.conditions if test not in settled)
                return where(node.input, *left, strict=node.strict)
            return node

        steps: list[Step] = []
        store(steps, self.stencil.temp, self._ranges(settled), [self.high])
        store(steps, self.cells.temp, self._sorted_cells(), [])
        steps += replace(plan, steps=usual.steps).with_relations(rule).steps
        return [
            self._survey(),
            If(tuple(steps), "if a stencil serves", self.serves),
            If((usual,), "if it does not", self.fails),
        ]

    def _survey(self) -> Measure:
        """Count the callers, and find the next id, the radius, the sizes and the digits' ranges."""
        p, area = self.p, self.area
        assert area.radius
        measures = [(Function.MAX, value) for value in (area.radius, *area.sizes.values())]
        for value in (*area.at, *(digit.wanted for digit in self.digits[len(self.axes) :])):
            measures += [(Function.MIN, value), (Function.MAX, value)]
        calls = [Call(p.variable("count", INT), Function.COUNT)]
        calls += [Call(p.variable(how, value.type), how, value) for how, value in measures]
        totals = Aggregate(self.index.callers, (), tuple(calls))
        count, *rest = (call.name for call in calls)
        return Measure(totals, (count, p.graph.node(Op.NEXT_ID, INT), *rest), self._surveyed)

    def _surveyed(self, row: tuple[Any, ...]) -> Values:
        is_exact = all(value is not None and abs(value) <= _EXACT for value in row)
        layout = self._layout(*row[1:]) if is_exact else {}
        values = layout | {self.serves: int(bool(layout)), self.fails: 0 if layout else row[0]}
        return {self.p.graph.names[parameter]: value for parameter, value in values.items()}

    def _layout(self, next_id: int, radius: float, *measures: float) -> dict[Node, int]:
        """Give the parameters by which cells are numbered, or none if a stencil does not serve."""
        sizes, ends = measures[: len(self.sizes)], measures[len(self.sizes) :]
        reach = max(math.floor(radius), 0)
        side = 2 * reach + 1
        if side ** (len(self.axes) - 1) > _MOST_LINES or any(s % 1 or s < side for s in sizes):
            return {}
        values = {self.reach: reach, self.last: side ** len(self.axes) - 1}
        values |= zip(self.sizes.values(), map(int, sizes), strict=True)
        stride = farthest = next_id
        for digit, low, high in zip(self.digits, ends[::2], ends[1::2], strict=True):
            margin = reach if digit in self.axes else 0
            least, most = int(low) - margin, int(high) + margin
            values |= {digit.least: least, digit.most: most, digit.stride: stride}
            farthest += stride * max(-least, most, 1)
            stride *= most - least + 1
        return values if farthest <= _LAST_CELL else {}

    def _ranges(self, tests: Sequence[Node]) -> Relation:
        """Put the system's own tests to each cell of a box, and give a range for each line."""
        p, g, number = self.p, self.p.graph, self.p.variable("number", INT)
        side = p.calculate(Op.ADD, p.calculate(Op.ADD, self.reach, self.reach), g.const(1))
        offsets, rest = [], number
        for _ in self.axes:
            offsets.append(
                p.calculate(Op.SUBTRACT, p.calculate(Op.REMAINDER, rest, side), self.reach)
            )
            rest = p.calculate(Op.QUOTIENT, rest, side)
        columns = [(x, g.const(0.0)) for x in self.area.at]
        columns += zip(self.index.point, (g.node(Op.FLOAT, FLOAT, x) for x in offsets), strict=True)
        columns += [(self.index.direct, g.true), (self.cell, self._number(offsets))]
        line = p.variable("line", INT)
        columns.append((line, p.calculate(Op.QUOTIENT, number, side)))
        box = fenced(Project(Series(number, self.last), tuple(columns)))
        end = p.calculate(
            Op.ADD, self.cell, p.calculate(Op.SUBTRACT, self.axes[0].stride, g.const(1))
        )
        ends = Call(self.low, Function.MIN, self.cell), Call(self.high, Function.MAX, end)
        return Aggregate(where(box, *tests), (line,), ends)

    def _sorted_cells(self) -> Relation:
        """Give the rows that some caller might reach, each with its cell."""
        p, g, match = self.p, self.p.graph, self.index.rows
        table, scope = self.area.table, match.entity.scope
        point = [g.node(Op.COLUMN, INT, data=(table.name, x), scope=scope) for x in table.space]
        rows: Relation = replace(match, fields=tuple(dict.fromkeys((*match.fields, *point))))
        for axis, size in self.sizes.items():
            rows, point[axis] = self._with_ghosts(rows, point[axis], size)
        held = [*point, *(digit.held for digit in self.digits[len(point) :])]
        tests = [
            p.test(Op.BETWEEN, x, d.least, d.most) for x, d in zip(held, self.digits, strict=True)
        ]
        # A row that lacks an optional component is like no caller, and a key cannot hold None.
        tests += [p.test(Op.NOT, p.test(Op.IS_NONE, field)) for field in self.unpacked]
        cell = p.calculate(Op.ADD, self._number(held), match.entity)
        rows = extended(where(rows, *tests), [(self.cell, cell)])
        return Sort(rows, self.cells.temp.key)

    def _with_ghosts(self, rows: Relation, x: Node, size: Node) -> tuple[Relation, Node]:
        """Bring rows inside an axis that wraps, and repeat those near an edge beyond the other."""
        p, g = self.p, self.p.graph
        inside, ghost = p.variable("inside", INT), p.variable("ghost", INT)
        wrapped = p.calculate(Op.MODULO, *(g.node(Op.FLOAT, FLOAT, each) for each in (x, size)))
        rows = fenced(
            extended(fenced(extended(rows, [(wrapped, wrapped)])), [(inside, self._whole(wrapped))])
        )
        is_low = p.test(Op.LESS, inside, self.reach)
        is_high = p.test(Op.AT_LEAST, inside, p.calculate(Op.SUBTRACT, size, self.reach))
        both = Union(tuple(Project(OneRow(), ((ghost, g.const(n)),)) for n in (0, 1)), (ghost,))
        is_real = p.test(Op.EQUAL, ghost, g.const(0))
        rows = where(Join(rows, both, kind=JoinKind.NESTED), p.any_of([is_real, is_low, is_high]))
        moved = (p.calculate(way, inside, size) for way in (Op.ADD, Op.SUBTRACT))
        return rows, g.select(is_real, inside, g.select(is_low, *moved))

    def _pairs(self, callers: Relation) -> Relation:
        """Pair each caller with each row in its area."""
        p, centre = self.p, self.p.variable("centre", INT)
        rows = fenced(extended(callers, [(centre, self._number([d.wanted for d in self.digits]))]))
        ends = (p.calculate(Op.ADD, centre, end) for end in (self.low, self.high))
        tests = *self.unpacked.values(), p.test(Op.BETWEEN, self.cell, *ends)
        return Join(
            Join(rows, self.stencil, kind=JoinKind.NESTED), self.cells, tests, JoinKind.PROBE
        )
