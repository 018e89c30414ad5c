"""Lists over a query. None is ever stored: each use goes through the query's rows again."""

import ast
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from entitydb.compiler.frontend.expressions import test
from entitydb.compiler.frontend.picks.counting import Counter, position
from entitydb.compiler.frontend.rows import narrow
from entitydb.compiler.frontend.source import assigned_names
from entitydb.compiler.frontend.statements import assign
from entitydb.compiler.frontend.tracer import Heap, Tracer
from entitydb.compiler.frontend.values import Comprehension, Frame, Record, Value, record_serials
from entitydb.compiler.ir.nodes import Refusal

if TYPE_CHECKING:
    from entitydb.compiler.frontend.queries import TracedQuery


@dataclass(eq=False)
class ItemMaker:
    """What a list or generator makes of each row. With no `node`, it keeps them as they are."""

    node: Comprehension | None
    frame: Frame
    heap: Heap | None = None  # of a list that has been made: the variables as they were then
    draws: bool = False  # whether making an item does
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
        self.draws |= position(t) is not next_draw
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

    def __init__(self, query: "TracedQuery", counter: Counter | None) -> None:
        self.t, self.makers, self.counter = query.t, query.makers, counter
        if any(maker.gave_commands for maker in self.makers):
            raise Refusal("That list gives commands as it is made. Give them in a `for` loop.")
        self._heaps = [*(s.heap for s in self.makers if s.heap is not None), self.t.heap]
        self.t.heap = {}
        self._go_on()

    @property
    def is_present(self) -> bool:
        """Whether the lists are behind, so that a draw now counts for the caller."""
        return not self._heaps

    def _go_on(self) -> None:
        self.t.heap |= self._heaps.pop(0)
        if self.counter:
            self.counter.restart()

    def item(self, row: Value) -> Value:
        """With no counter, the row is known to have an item."""
        for maker in self.makers:
            row = maker.item(self.t, row, filters=self.counter is not None)
            if maker.heap is not None:
                if self.counter:
                    self.counter.end()
                self._go_on()
        return row


def item_of(query: "TracedQuery", row: Value) -> Value:
    """Give the item that one of a query's rows has made."""
    return Replay(query, None).item(row)
