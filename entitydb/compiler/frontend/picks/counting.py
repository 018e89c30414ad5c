"""Number the draws that are made in a query's loop or lambda, as Python would.

Python goes through a caller's rows one by one. So a row's first draw comes after all those of the
rows before it: a running total of what each row uses, which the planner then works out.
"""

from entitydb.compiler.frontend.arithmetic import compare
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.ir.nodes import INT, Graph, Node
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.program import Lookup, Traversal

# Keys of the heap, where branches see to them.
_FIRST = ("random", "first")  # the number of the call's first draw, or in a look-up, the row's
_COUNT = ("random", "draws")  # how many it has made since
_SPENT = ("random", "spent")  # the same, of the rows that a filter has stopped
_NOTED = ("random", "noted")  # the count at the last filter
_BOUNDS = (0, 2**31)


def start_counting(t: Tracer) -> None:
    t.heap |= dict.fromkeys((_FIRST, _COUNT, _SPENT, _NOTED), t.graph.const(0))


def resume_at(t: Tracer, number: Node) -> None:
    """Make a draw again, and those after it."""
    t.heap |= {_FIRST: number, _COUNT: t.graph.const(0)}


def position(t: Tracer) -> Node | None:
    """Give the number of the next draw, or None in a system that has no generator."""
    return _plus(t.graph, t.heap[_FIRST], t.heap[_COUNT]) if _COUNT in t.heap else None


def next_draw(t: Tracer) -> Node:
    """Use up a draw, and give its number."""
    number = position(t)
    assert number
    advance(t, t.graph.const(1))
    t.graph.scope.draws.append(t.graph.path)
    # A loop hands the count on without bounds, which spare checks for overflow.
    return number if number.bounds else t.graph.node(Op.RETYPE, INT, number, bounds=_BOUNDS)


def advance(t: Tracer, draws: Node) -> None:
    if _COUNT in t.heap:
        t.heap[_COUNT] = _plus(t.graph, t.heap[_COUNT], draws)


def note_filter(t: Tracer) -> None:
    """Keep the count of the rows that are about to be left behind."""
    # A filter with no draw after it must stay out of the count, as it may rank the rows by one.
    if (count := t.heap.get(_COUNT)) is not t.heap.get(_NOTED):
        assert count
        t.heap[_SPENT], t.heap[_NOTED] = t.graph.select(t.graph.path, count, t.heap[_SPENT]), count


def _plus(g: Graph, a: Node, b: Node) -> Node:
    if a.is_const and b.is_const:
        return g.const(a.data + b.data)
    if g.const(0) in (a, b):
        return b if a is g.const(0) else a
    return g.node(Op.ADD, INT, a, b, bounds=_BOUNDS)


class Counter:
    """Counts the draws of one look-up, in each of the traversals that Python makes of its rows.

    A sorted query has three: its tests, its keys, and whatever uses its rows. Others have one.
    """

    def __init__(self, t: Tracer, lookup: Lookup) -> None:
        self.t, self.lookup, self._zero = t, lookup, t.graph.const(0)
        self.order = lookup.entity  # in which the present traversal meets the rows

    def restart(self) -> None:
        """Number the rows' draws from the caller's next one, as the heap has it."""
        self._first = position(self.t)
        self._earlier = self._zero  # what a row has used in the traversals that are over
        self._totals: dict[Node, Node] = {}
        self._reached = self.t.graph.true  # false of the rows that come after a limit
        self._begin()

    def _begin(self) -> None:
        self._before = self._running()
        if self._first:
            start_counting(self.t)
            self.t.heap[_FIRST] = _plus(self.t.graph, self._first, self._or_zero(self._before))

    def _running(self) -> Node:
        g, scope = self.t.graph, self.lookup.scope
        return g.node(Op.RUNNING, INT.nullable, data=len(g.by_op[Op.RUNNING]), scope=scope)

    def _or_zero(self, total: Node) -> Node:
        return self.t.graph.node(Op.COALESCE, INT, total, self._zero, bounds=_BOUNDS)

    def _used(self) -> Node:
        if not self._first:
            return self._zero
        note_filter(self.t)
        used: Node = self.t.heap[_SPENT]
        return used

    @property
    def has_drawn(self) -> bool:
        return self._used() is not self._zero or self._earlier is not self._zero

    def within_limit(self, most: Node) -> Node:
        """Test that Python would get to a row, when it stops at so many that pass their tests."""
        g, passed = self.t.graph, self._running()
        self._totals[passed] = g.select(g.path, g.const(1), self._zero)
        self._reached = compare(g, "<", self._or_zero(passed), most)
        return self._reached

    def end(self) -> Node:
        """End the present traversal, and give what each row has used in it."""
        scope, used = self.lookup.scope, self._used()
        if used is not self._zero:
            totals = {self._before: used, **self._totals}
            scope.traversals.append(Traversal(totals, self.order, len(scope.lookups)))
        return used

    def go_round_again(self) -> None:
        """Begin a traversal whose draws come after all those of this one."""
        g, scope, used = self.t.graph, self.lookup.scope, self.end()
        if self._first and used is not self._zero:
            whole = self._running()
            scope.traversals.append(Traversal({whole: used}, None, len(scope.lookups)))
            self._first = _plus(g, self._first, self._or_zero(whole))
            self._earlier = _plus(g, self._earlier, used)
            self._begin()

    def total(self, stops: bool) -> Node:
        """End, and count the caller's draws. One that `stops` does so at the path's first row."""
        g, used = self.t.graph, self.end()

        def gathered(how: str, term: Node) -> Node:
            return term if term is self._zero else self.lookup.gather(g, how, term, spare=True)

        last = gathered("sum", g.select(self._reached, used, self._zero))
        if stops and used is not self._zero:
            so_far = _plus(g, self._or_zero(self._before), used)
            early = gathered("min", g.select(g.path, so_far, g.null(INT)))
            last = g.node(Op.COALESCE, INT.nullable, early, last)
        parts = (gathered("sum", self._earlier), last)
        return _plus(g, *(part if part.is_const else self._or_zero(part) for part in parts))
