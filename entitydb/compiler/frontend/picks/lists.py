"""Lists over a query. None is ever stored: each use goes through the query's rows again."""

import ast
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from entitydb.compiler.frontend.expressions import test
from entitydb.compiler.frontend.picks.counting import Counter, position, resume_at
from entitydb.compiler.frontend.rows import narrow
from entitydb.compiler.frontend.source import assigned_names
from entitydb.compiler.frontend.statements import assign
from entitydb.compiler.frontend.tracer import Heap, Tracer
from entitydb.compiler.frontend.values import Comprehension, Frame, Record, Value, record_serials
from entitydb.compiler.ir.nodes import Node, Refusal

if TYPE_CHECKING:
    from entitydb.compiler.frontend.queries import TracedQuery

_FIRST_DRAW = "first draw"


@dataclass(eq=False)
class ItemMaker:
    """What a list or generator makes of each row. With no `node`, it keeps them as they are."""

    node: Comprehension | None
    frame: Frame
    heap: Heap | None = None  # of a list that has been made: the variables as they were then
    gave_commands: bool = False

    def __post_init__(self) -> None:
        if self.node and len(self.node.generators) > 1:
            raise Refusal("It can have only the one `for`, over the query. Nest two loops instead.")

    def item(self, t: Tracer, row: Value, filters: bool) -> Value:
        """Give a row's item; with `filters`, go on with only the rows that have one."""
        if self.node is None:
            return row
        (part,) = self.node.generators
        names = assigned_names([part.target])
        t.frames.append(Frame(self.frame.function, names, self.frame, t.graph.scope))
        assign(t, part.target, row)
        if filters:
            narrow(t, t.short_circuit([partial(test, t, each) for each in part.ifs], every=True))
        next_draw, newer = position(t), next(record_serials)
        item = t.visit(self.node.elt)
        if position(t) is not next_draw:
            t.heap[self, _FIRST_DRAW] = next_draw
        t.frames.pop()
        if self.heap is not None:
            _freeze(t, item, newer)
        return item

    @property
    def makes_tuples(self) -> bool:
        return self.node is not None and isinstance(self.node.elt, ast.Tuple)


def _freeze(t: Tracer, item: Value, newer: int) -> None:
    """Guard the components that an item has made, as the next use of the list makes them anew."""
    for side in t.sides(item):
        if isinstance(side, tuple):
            for part in side:
                _freeze(t, part, newer)
        elif isinstance(side, Record) and side.serial > newer and not side.frozen:
            side.frozen = "It is in a list over a query. Change a copy, from dataclasses.replace."


def made(query: "TracedQuery") -> "TracedQuery":
    """Go through a list's rows here, for its length, its draws and its failures."""
    t, (*earlier, last) = query.t, query.makers
    heap, size = dict(t.heap), query.count(spare=True)
    last = replace(last, heap=heap, gave_commands=t.graph.scope.lookups[-1].gives_commands)
    return replace(query, makers=(*earlier, last), size=size, opened_at=None)


class Replay:
    """Takes a look-up's rows through its lists, each with the variables and draws of its time."""

    def __init__(self, query: "TracedQuery", counter: Counter) -> None:
        self.t, self.makers, self.counter = query.t, query.makers, counter
        if any(maker.gave_commands for maker in self.makers):
            raise Refusal("That list gives commands as it is made. Give them in a `for` loop.")
        self._heaps = [*(m.heap for m in self.makers if m.heap is not None), self.t.heap]
        self.t.heap = {}
        self._go_on()

    @property
    def is_present(self) -> bool:
        """Whether the lists are behind, so that a draw now counts for the caller."""
        return not self._heaps

    def _go_on(self) -> None:
        self.t.heap |= self._heaps.pop(0)
        self.counter.restart()

    def item(self, row: Value) -> Value:
        for maker in self.makers:
            row = maker.item(self.t, row, filters=True)
            if maker.heap is not None:
                self.counter.end()
                self._go_on()
        return row


FirstDraws = dict[ItemMaker, Node]


def first_draws(query: "TracedQuery") -> FirstDraws:
    """In a look-up, give the number of the first draw of each of a row's items that makes any."""
    heap = query.t.heap
    return {m: heap[m, _FIRST_DRAW] for m in query.makers if (m, _FIRST_DRAW) in heap}


def item_of(query: "TracedQuery", entity: Node, draws: FirstDraws) -> Value:
    """Make the item of one of a query's rows again, this time for the caller."""
    t, item = query.t, query.fetched(entity)
    present, t.heap = t.heap, {}
    for maker in query.makers:
        t.heap |= present if maker.heap is None else maker.heap
        if maker in draws:
            resume_at(t, draws[maker])
        item = maker.item(t, item, filters=False)
        t.heap.pop((maker, _FIRST_DRAW), None)
    t.heap |= present
    return item
