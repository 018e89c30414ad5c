"""Trace a loop that is to run in the database.

One turn is traced, with a leaf in the place of each value that turns hand on. Which values those
are, and their types, shows only in tracing, so the turn is traced until they no longer change.
"""

from collections.abc import Callable
from typing import Any

from entitydb.compiler.frontend.arithmetic import binary, compare
from entitydb.compiler.frontend.captured import MAX_ITEMS
from entitydb.compiler.frontend.control import shapes
from entitydb.compiler.frontend.control.shapes import Shape, Unfit
from entitydb.compiler.frontend.datamodel.sequences import consume
from entitydb.compiler.frontend.tables.lazy import LONGEST_WRITTEN_OUT, looped_over
from entitydb.compiler.frontend.tracer import Exit, Heap, Retrace, Tracer, operand_leaves
from entitydb.compiler.frontend.values import LazySequence, Poison, Record, Value, record_serials
from entitydb.compiler.ir.loops import MOST_TURNS, TOO_MANY_TURNS, Carried, Loop
from entitydb.compiler.ir.nodes import Dead, Node, Refusal
from entitydb.compiler.ir.operations import FAILS_ONLY_BY_OVERFLOW, Op
from entitydb.errors import CompileError

_UNFIT = Poison(
    "It changes from turn to turn, and a loop can hand on only numbers, text, enum members, rows "
    "of a query and tuples of those, each of one type and length. Keep a total or a count instead."
)
_SMALL_STEP = 2**40  # so many turns of it cannot pass 64 bits


class Turn:
    """What the code of a turn is given. If it runs to its end, there is another turn."""

    def __init__(self, t: Tracer, loop: Loop) -> None:
        self._t, self._loop, self.number = t, loop, loop.turn
        self.ends: list[Exit] = []

    def end(self) -> None:
        """End the loop in the rows that get here."""
        self.ends.append((self._t.graph.path, self._t.heap, None))
        raise Dead

    def go_on_if(self, condition: Node) -> None:
        self._t.branch(condition, lambda: None, self.end)

    def count(self) -> None:
        """Fail the tick if this turn is one too many."""
        g, self._loop.may_be_endless = self._t.graph, True
        g.require(compare(g, "<", self.number, g.const(MOST_TURNS)), TOO_MANY_TURNS)


def for_each(
    t: Tracer, series: LazySequence, site: Any, body: Callable[[Value, Turn], None]
) -> None:
    """Trace a turn for each item. The test comes last, so that what a turn sets stays set.

    What only an unrolled loop can do starts the trace again, with the loop at `site` unrolled.
    """
    g, length = t.graph, series.length
    can_unroll = _can_unroll(series)

    def take(turn: Turn) -> None:
        if not series.length.bounds or series.length.bounds[1] > MOST_TURNS:
            turn.count()
        body(series.at(turn.number), turn)
        following = binary(g, "+", turn.number, g.const(1))
        turn.go_on_if(compare(g, "<", following, length))

    def check(loop: Loop) -> None:
        if can_unroll and _is_better_folded(loop, length):
            raise Refusal

    if series.scope:
        consume(t, series)
    if length.is_const:  # so that the text of the SQL does not depend on it
        count = length.data
        length = g.param(("length", t.next_site().data, "turns"), length.type, lambda _: count)
    if can_unroll:
        t.fallbacks.add(_unrolled(site))
    try:
        any_ = compare(g, ">", series.length, g.const(0))
        t.branch(any_, lambda: repeat(t, take, check), lambda: None)
    except (Refusal, CompileError):
        if not can_unroll:
            raise
        t.captured.pinned.add(_unrolled(site))
        raise Retrace from None


def series_of(t: Tracer, value: Value, site: Any) -> LazySequence | None:
    """Give what the loop at `site` is to run over in the database, or None to unroll it."""
    series = looped_over(t, value)
    # A look-up with a loop in it cannot share its work among callers.
    prefers_not = t.graph.scope.parent or _unrolled(site) in t.captured.pinned
    return None if series and prefers_not and _can_unroll(series) else series


def _can_unroll(series: LazySequence) -> bool:
    most = LONGEST_WRITTEN_OUT if series.kind is range else MAX_ITEMS
    return bool(series.length.is_const and series.length.data <= most)


def _unrolled(site: Any) -> tuple[Any, ...]:
    return "unrolled", site


def repeat(
    t: Tracer, take: Callable[[Turn], None], traced: Callable[[Loop], None] = lambda _: None
) -> None:
    """Trace a loop, and go on in the rows where it has ended."""
    g, scope = t.graph, t.graph.scope
    if not scope.keys:
        raise Refusal("A query's lambda cannot run a loop. Keep its result in a field.")
    entry = g.path
    tracing = _Tracing(t, take)
    while not tracing.is_settled():
        tracing.forget()
    loop, ends = tracing.loop, tracing.turn.ends
    scope.lookups.append(loop)
    traced(loop)
    left_early = False
    for exits, start in [(ends, 0), *tracing.exits]:
        # In a row that never entered the loop, only `entry` is sure to be false, and not None.
        exits[start:] = [(g.both(entry, path), heap, value) for path, heap, value in exits[start:]]
        left_early |= exits is not ends and len(exits) > start
    t.rejoin(entry, ends)
    if not left_early:
        g.path = entry


class _Tracing:
    """The attempts at one loop's turn, and what they have shown of the values that it changes."""

    loop: Loop
    turn: Turn

    def __init__(self, t: Tracer, take: Callable[[Turn], None]) -> None:
        self.t, self.take = t, take
        self.entry, self.before, self.newer = t.graph.path, t.heap, next(record_serials)
        self.exits = [(exits, len(exits)) for exits in t.frame.ways_out()]
        self.shapes: dict[Any, Shape] = {}
        self.first: dict[Any, list[Node]] = {}

    def forget(self) -> None:
        for exits, start in self.exits:
            del exits[start:]

    def is_settled(self) -> bool:
        """Trace the turn, and tell whether the values that it hands on fit those that it took."""
        t, g = self.t, self.t.graph
        loop = self.loop = Loop(g, g.scope, self.entry, g.place)
        self.turn = Turn(t, loop)
        names: list[Node] = []

        def column(type: Any) -> Node:
            names.append(loop.variable(type))
            return names[-1]

        start = dict(self.before)
        for key, shape in self.shapes.items():
            start[key] = _UNFIT if shape is Unfit else shapes.made(g, shape, column)
        if not self._trace(dict(start)):
            self._carry(names, names)
            return True
        loop.again = g.path
        changed = {key: value for key, value in t.heap.items() if self._changes(key, start)}
        found = {key: shapes.shape_of(t, value) for key, value in changed.items()}
        if not all(map(self._holds, found, found.values())):
            self._widen(found)
            return False
        ends = {key: t.heap[key] for key in self.shapes}
        self._carry(
            names, [n for k, s in self.shapes.items() for n in shapes.columns(t, s, ends[k])]
        )
        return True

    def _trace(self, heap: Heap) -> bool:
        """Trace the turn, and tell whether any row goes on. What it adds goes to the loop."""
        t, g, loop = self.t, self.t.graph, self.loop
        scope, body, depth = g.scope, loop.body, len(t.frames)
        facts, order = scope.facts, scope.order
        lists: list[tuple[list[Any], list[Any]]] = [
            (scope.risks, body.risks),
            (scope.lookups, body.lookups),
            (scope.commands, body.commands),
        ]
        sizes = [len(outer) for outer, _ in lists]
        scope.facts, scope.order = facts | g.facts(self.entry), [*order, t.next_site(), loop.turn]
        g.path, t.heap = loop.running, heap
        try:
            self.take(self.turn)
            return True
        except Dead:
            del t.frames[depth:]
            return False
        finally:
            scope.facts, scope.order = facts, order
            for (outer, own), size in zip(lists, sizes, strict=True):
                own += outer[size:]
                del outer[size:]

    def _changes(self, key: Any, start: Heap) -> bool:
        """Tell whether the turn has replaced something that was there before it."""
        value = self.t.heap[key]
        if key in start:
            return value is not start[key] and not isinstance(self.before.get(key), Poison)
        if any(held is key[0] for held in self.before.values()) and not isinstance(key[0], Record):
            raise Refusal("The first turn would use up this iterator. Make it inside the loop.")
        return isinstance(key[0], Record) and key[0].serial < self.newer

    def _holds(self, key: Any, shape: Shape) -> bool:
        return key in self.shapes and shapes.joined(self.shapes[key], shape) == self.shapes[key]

    def _widen(self, found: dict[Any, Shape]) -> None:
        t = self.t
        t.graph.path, t.heap = self.entry, self.before
        for key, shape in found.items():
            value = self.before[key] if key in self.before else key[0].initial(key[1])
            known = self.shapes[key] if key in self.shapes else shapes.shape_of(t, value)
            self.shapes[key] = shapes.joined(known, shape)
            self.first[key] = shapes.columns(t, self.shapes[key], value)

    def _carry(self, names: list[Node], following: list[Node]) -> None:
        g, loop = self.t.graph, self.loop
        first = [node for key in self.shapes for node in self.first[key]]
        counter = Carried(loop.turn, g.const(0), binary(g, "+", loop.turn, g.const(1)))
        loop.carried = [counter, *map(Carried, names, first, following)]


def _is_better_folded(loop: Loop, length: Node) -> bool:
    """Tell whether a loop works on constants alone, or multiplies any up.

    Unrolled, those are computed when compiling, as Python's own ints that cannot overflow.
    """
    fixed = {variable.name for variable in loop.carried if variable.first.is_const}
    fixed |= {loop.running, length}

    def is_fixed(node: Node) -> bool:
        return all(leaf.is_const or leaf in fixed for leaf in operand_leaves([node]))

    while loose := {v.name for v in loop.carried if v.name in fixed and not is_fixed(v.following)}:
        fixed -= loose
    if all(map(is_fixed, [*loop.roots, *(variable.name for variable in loop.carried)])):
        return not loop.body.commands

    def only_counts(risk: Node) -> bool:
        small = (arg.bounds and max(map(abs, arg.bounds)) < _SMALL_STEP for arg in risk.args)
        return risk.op in (Op.CHECKED_ADD, Op.CHECKED_SUBTRACT) and any(small)

    risks = (risk for risk in loop.body.risks if risk.op in FAILS_ONLY_BY_OVERFLOW)
    return any(not only_counts(risk) and all(map(is_fixed, risk.args)) for risk in risks)
