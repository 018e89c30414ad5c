"""Settle a `claim` whose callers have queries of their own, by deferred acceptance.

Each caller bids for its first row. A row keeps the bid of the earliest caller so far, and whoever
loses it bids for its next row. That ends where callers that choose one after another would, and
each round costs only as much as its bids.
"""

from entitydb.compiler.ir.nodes import BOOL, INT, Node
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Clear, Fill, Repeat, Step, while_any
from entitydb.compiler.ir.relations import (
    Aggregate,
    Call,
    Distinct,
    Function,
    Join,
    JoinKind,
    Project,
    Read,
    Relation,
    Union,
    Window,
    fenced,
    where,
)
from entitydb.compiler.planner.context import store
from entitydb.compiler.planner.pairing import Pairing

_PLACES = 2**31  # more than any caller has rows


def winners(pairing: Pairing, pairs: Relation, steps: list[Step]) -> Relation:
    """Give the key of each caller that gets a row, and that row as the look-up's `chosen`."""
    return _Contest(pairing).settled(pairs, steps)


class _Contest:
    """A bid is one number, for a caller's turn and then the row's place among its choices.

    So the lowest bid for a row wins it, and a caller's next bid is one higher than its last.
    """

    def __init__(self, pairing: Pairing) -> None:
        self.p, self.lookup, (self.caller,) = pairing.p, pairing.lookup, pairing.row_keys
        p = self.p
        self.bid, self.row = p.variable("bid", INT), p.variable("row", INT)
        columns = self.bid, self.row
        self.wishes = Read(p.temp("wishes", columns), (*columns, self.caller))  # all there may be
        self.bids = Read(p.temp("bids"), columns)  # of this round
        self.leads = Read(p.temp("leads", columns[::-1]), columns[::-1])  # each that once led
        self.counted = p.graph.names[p.parameter("bids", INT)]

    def settled(self, pairs: Relation, steps: list[Step]) -> Relation:
        p, const, claim, chosen = self.p, self.p.graph.const, self.lookup.claim, self.lookup.chosen
        assert claim and chosen
        (turn,), (place,) = claim.wanted, claim.held
        bid = p.calculate(Op.ADD, p.calculate(Op.MULTIPLY, turn, const(_PLACES)), place)
        columns = (self.bid, bid), (self.row, self.lookup.entity), (self.caller, self.caller)
        wishes = Project(where(pairs, claim.offered, strict=True), columns)
        store(steps, self.wishes.temp, wishes, [self.caller])
        is_first = p.test(Op.EQUAL, p.calculate(Op.REMAINDER, self.bid, const(_PLACES)), const(1))
        steps += [Clear(self.leads.temp), self._bidding(where(self.wishes, is_first))]
        why = "until no caller loses a row and has another to try"
        steps.append(Repeat(self._round(), why, p.parameter("round", INT), while_any(self.counted)))
        best = p.variable("bid", INT)
        won = Project(self._lowest(self.leads), ((best, self.bid), (chosen, self.row)))
        return Join(fenced(won), self.wishes, (p.test(Op.EQUAL, self.bid, best),), JoinKind.PROBE)

    def _bidding(self, rows: Relation) -> Fill:
        return Fill(rows, self.bids.columns, self.bids.temp, counted=self.counted)

    def _lowest(self, bids: Relation) -> Relation:
        lowest = self.p.variable("lowest", INT)
        totals = Aggregate(bids, (self.row,), (Call(lowest, Function.MIN, self.bid),))
        return Project(totals, ((self.bid, lowest), (self.row, self.row)))

    def _round(self) -> tuple[Step, ...]:
        p, g, steps = self.p, self.p.graph, list[Step]()
        is_new, place, lost = (
            p.variable("new", BOOL),
            p.variable("place", INT),
            p.variable("lost", INT),
        )

        def marked(bids: Relation, mark: Node) -> Relation:
            return Project(bids, ((is_new, mark),), extends=True)

        wanted = p.variable("row", INT)
        rows = Distinct(Project(self.bids, ((wanted, self.row),)), (wanted,))
        leads = Join(rows, self.leads, (p.test(Op.EQUAL, self.row, wanted),), JoinKind.PROBE)
        columns = (self.bid, self.row, is_new)
        rivals = Union((marked(self.bids, g.true), marked(self._lowest(leads), g.false)), columns)
        ranks = Call(place, Function.ROW_NUMBER, partition=(self.row,), order=(self.bid,))
        ranked = store(steps, p.temp("rivals"), Window(rivals, (ranks,)), (*columns, place))
        wins = p.test(Op.EQUAL, place, g.const(1))
        store(steps, self.leads.temp, where(ranked, wins, is_new), [], appends=True)
        losers = Project(where(ranked, p.test(Op.NOT, wins)), ((lost, self.bid),))
        follows = p.test(Op.EQUAL, self.bid, p.calculate(Op.ADD, lost, g.const(1)))
        return (*steps, self._bidding(Join(losers, self.wishes, (follows,), JoinKind.PROBE)))
