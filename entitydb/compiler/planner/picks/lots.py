"""The strategies for `rng.choice` of a query.

Rows are laid end to end, each as long as its weight, and stored as tickets under the place where
they start. A caller's draw gives a place, and one look-up of the index finds the ticket there.
"""

from entitydb.compiler.ir.nodes import INT, Node
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Step
from entitydb.compiler.ir.relations import (
    Aggregate,
    Call,
    Function,
    Join,
    JoinKind,
    Nodes,
    Project,
    Read,
    Relation,
    Union,
    Window,
    extended,
    fenced,
    stacked,
    where,
)
from entitydb.compiler.planner.context import store
from entitydb.compiler.planner.pairing import Pairing
from entitydb.compiler.planner.picks.traversals import preceding
from entitydb.compiler.planner.sharing import grouped_callers
from entitydb.schema.random import PRIME


def drawn(pairing: Pairing, pairs: Relation, steps: list[Step]) -> Relation:
    """Give the keys of each caller that has a row to pick, and that row as `chosen`."""
    lots, p = _Lots(pairing, pairing.row_keys), pairing.p
    rows = lots.beginning_at(lots.start, lots.laid_out(pairs))
    rows = extended(rows, [(lots.edge, lots.start), (lots.end, lots.plus_weight(lots.start))])
    tickets = store(steps, lots.tickets.temp, rows, [lots.entity, lots.end, lots.pick.draw])
    total, draw = p.variable("total", lots.type), p.variable("draw", INT)
    calls = Call(total, Function.MAX, lots.end), Call(draw, Function.MAX, lots.pick.draw)
    names = tuple(p.variable("key", INT) for _ in lots.keys)
    totals = fenced(Aggregate(tickets, lots.keys, calls))
    target = p.variable("target", lots.type)
    columns = (*zip(names, lots.keys, strict=True), (target, lots.target(draw, total)))
    return lots.found(fenced(Project(totals, columns)), names, target)


def drawn_from_shared(pairing: Pairing) -> Relation:
    """Lay the rows out once for each distinct input. Each caller then skips its own row.

    Taking a float back out of a total could lose all the other weights. So the rows after a
    caller's own are added up from the far end, and have tickets under negative places.
    """
    p, key = pairing.p, pairing.row_keys[0]
    lots, group = _Lots(pairing, (key,)), p.variable("group", INT)
    everyone = grouped_callers(pairing, group)
    callers = where(everyone, pairing.lookup.path)
    shares = lots.shares(_rows_of_groups(pairing, callers, group))
    whole, whose = p.variable("whole", lots.type), p.variable("group", INT)
    wholes = Aggregate(shares, (key,), (Call(whole, Function.MAX, lots.plus_weight(lots.start)),))
    totals = store(pairing.steps, p.temp("totals", [key]), wholes, [whole])
    named = Project(totals, ((whose, key), (whole, whole)))
    rows = Join(callers, named, (p.test(Op.EQUAL, whose, group),))

    own_key, own = p.variable("own", INT.nullable), p.variable("own", INT.nullable)
    columns = ((own_key, key), (own, lots.entity), (lots.start,) * 2, (lots.rest,) * 2)
    is_own = p.test(Op.EQUAL, own_key, group), p.test(Op.EQUAL, own, pairing.plan.me)
    rows = Join(rows, Project(shares, columns), is_own, JoinKind.PROBE, outer=True)
    asking, place = lots.places(rows, whole, p.test(Op.IS_NONE, own))
    keys = zip(pairing.row_keys, pairing.caller_keys, strict=True)
    found = Project(lots.found(asking, (group,), place), (*keys, (lots.chosen,) * 2))
    chosen = store(pairing.steps, p.temp("chosen", pairing.row_keys), found, [lots.chosen])
    return pairing.answered(everyone, [chosen])


def _rows_of_groups(pairing: Pairing, callers: Relation, group: Node) -> Relation:
    """Take each row on behalf of a caller other than itself, so it fails only if Python does."""
    p, entity, me = pairing.p, pairing.lookup.entity, pairing.plan.me
    first, last = p.variable("first", INT), p.variable("last", INT)
    calls = Call(first, Function.MIN, me), Call(last, Function.MAX, me)
    groups = fenced(Aggregate(callers, (group, *pairing.lookup.borrowed()), calls))
    other = p.graph.select(p.test(Op.EQUAL, entity, first), last, first)
    pairs = where(
        Join(groups, pairing.match, kind=JoinKind.NESTED), p.test(Op.UNEQUAL, entity, other)
    )
    keys = [(key, group) for key in pairing.row_keys]
    return stacked(extended(pairs, [(me, other), *keys]), pairing.after_match)


class _Lots:
    """The columns and formulas of one pick. With no weights, each row is the integer 1 long."""

    def __init__(self, pairing: Pairing, keys: Nodes) -> None:
        p, lookup = pairing.p, pairing.lookup
        assert lookup.pick and lookup.chosen
        self.p, self.pairing, self.keys = p, pairing, keys
        self.pick, self.entity, self.chosen = lookup.pick, lookup.entity, lookup.chosen
        self.type = self.pick.weight.type
        self.is_exact = self.type == INT
        self.zero = p.graph.const(0 if self.is_exact else 0.0)
        self.weight = self.pick.weight if self.is_exact else p.variable("weight", self.type)
        # The total of the rows before a row, up to its end, and after it; and a ticket's place.
        self.start, self.end, self.rest, self.edge = (
            p.variable(name, self.type) for name in ("start", "end", "rest", "edge")
        )
        key = (*self.keys, self.edge)
        self.tickets = Read(p.temp("tickets", key), (*key, self.entity))

    def plus_weight(self, total: Node) -> Node:
        return self.p.calculate(Op.ADD, total, self.weight)

    def laid_out(self, rows: Relation) -> Relation:
        p, before = self.p, self.p.variable("before", self.type.nullable)
        rows = where(rows, self.pick.offered, strict=True)
        if not self.is_exact:
            rows = fenced(extended(rows, [(self.weight, self.pick.weight)]))
        rows = preceding(p, rows, before, self.weight, self.keys, self.pairing.lookup.place)
        return extended(rows, [(self.start, p.calculate(Op.COALESCE, before, self.zero))])

    def beginning_at(self, total: Node, rows: Relation) -> Relation:
        """Keep the rows that add something to a total, so that no two have one place."""
        if self.is_exact:
            return rows
        return where(rows, self.p.test(Op.GREATER, self.plus_weight(total), total))

    def shares(self, rows: Relation) -> Read:
        """Store each group's rows by their ids, and then their tickets."""
        p, steps, rows = self.p, self.pairing.steps, self.laid_out(rows)
        rest = self.zero
        if not self.is_exact:
            after, order = p.variable("after", self.type.nullable), (self.pairing.lookup.place,)
            call = Call(after, Function.SUM, self.weight, self.keys, order, descending=True)
            rows, rest = fenced(Window(rows, (call,))), p.calculate(Op.COALESCE, after, self.zero)
        temp = p.temp("shares", [*self.keys, self.entity])
        columns = (self.weight, self.start, self.rest)
        shares = store(steps, temp, extended(rows, [(self.rest, rest)]), columns)
        sides = [extended(self.beginning_at(self.start, shares), [(self.edge, self.start)])]
        if not self.is_exact:
            edge = p.calculate(Op.SUBTRACT, self.zero, self.plus_weight(self.rest))
            sides.append(extended(self.beginning_at(self.rest, shares), [(self.edge, edge)]))
        store(steps, self.tickets.temp, Union(tuple(sides), self.tickets.columns), [self.entity])
        return shares

    def target(self, draw: Node, total: Node) -> Node:
        """Give the place that a draw falls on, which is less than a total that is not 0."""
        p, g = self.p, self.p.graph
        if self.is_exact:
            return p.calculate(Op.QUOTIENT, p.calculate(Op.MULTIPLY, draw, total), g.const(PRIME))
        fraction = p.calculate(
            Op.QUOTIENT, g.node(Op.FLOAT, self.type, draw), g.const(float(PRIME))
        )
        target = p.calculate(Op.TIMES, fraction, total)
        return g.select(p.test(Op.LESS, target, total), target, self.zero)  # a subnormal rounds up

    def places(self, callers: Relation, whole: Node, absent: Node) -> tuple[Relation, Node]:
        """Give the callers that have a row to pick, with the place of its ticket."""
        p, g = self.p, self.p.graph
        front, back, target, place = (
            p.variable(name, self.type) for name in ("front", "back", "target", "place")
        )
        rest = self.rest
        if self.is_exact:
            rest = p.calculate(Op.SUBTRACT, whole, self.plus_weight(self.start))
        sides = (
            (front, g.select(absent, whole, self.start)),
            (back, g.select(absent, self.zero, rest)),
        )
        total = p.calculate(Op.ADD, front, back)
        rows = where(fenced(extended(callers, sides)), p.test(Op.GREATER, total, self.zero))
        rows = fenced(extended(rows, [(target, self.target(self.pick.draw, total))]))
        if self.is_exact:
            beyond = self.plus_weight(target)
        else:
            left = p.calculate(Op.MIN, p.calculate(Op.SUBTRACT, total, target), back)
            beyond = p.calculate(Op.SUBTRACT, self.zero, left)
        wanted = g.select(p.test(Op.LESS, target, front), target, beyond)
        return fenced(extended(rows, [(place, wanted)])), place

    def found(self, callers: Relation, keys: Nodes, place: Node) -> Relation:
        p = self.p
        on = [p.test(Op.EQUAL, *pair) for pair in zip(self.keys, keys, strict=True)]
        on.append(p.test(Op.AT_MOST, self.edge, place))
        rows = Join(callers, self.tickets, tuple(on), JoinKind.LATEST)
        return extended(rows, [(self.chosen, self.entity)])
