"""Plan a handler's rounds: everyone's first event, then everyone's second, and so on."""

from entitydb.compiler.ir.nodes import BOOL, INT, Node
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Measure, Repeat, Step
from entitydb.compiler.ir.program import EVENT, Program
from entitydb.compiler.ir.relations import (
    Aggregate,
    Call,
    Function,
    Join,
    JoinKind,
    Match,
    Project,
    Read,
    Relation,
    Scan,
    Temp,
    Union,
    Window,
    extended,
    stored,
    where,
)
from entitydb.compiler.planner.context import Planning, store
from entitydb.schema.tables import EVENT_KEY, ID


class Inbox:
    """One row for each event and entity that handles it, with all that the handler reads.

    Live tables stay as they were till the last round: a round reads what the one before it wrote
    from `outcome`.
    """

    def __init__(self, p: Planning, program: Program, entities: Match, outcome: Temp) -> None:
        assert program.round
        self.p, self.program, self.round = p, program, program.round
        self.number = p.parameter("round", INT)  # of the round that is being run
        self.last = p.variable("last", BOOL)  # whether the entity has no later event
        self._opening: list[Step] = []
        inbox = p.temp("inbox", [self.round, program.me])
        self._table = store(self._opening, inbox, self._numbered(entities), [])
        fields = (*entities.offers, *self._event_fields(), self.last)
        self.rows = self._this_round(Read(inbox, stored((*inbox.key, *fields))), outcome)

    def _event_fields(self) -> list[Node]:
        return [node for node in self.p.graph.by_op[Op.COLUMN] if node.data[0] == EVENT]

    def _numbered(self, entities: Match) -> Relation:
        """Pair the events not yet handled with their entities, and number those of each."""
        p, me, event = self.p, entities.entity, self.program.system.event
        assert event
        sent, to = p.variable("sent", INT), p.variable("to", INT.nullable)
        fields = self._event_fields()
        columns = ((sent, EVENT_KEY), (to, ID), *((node, node.data[1]) for node in fields))
        after = p.graph.param(("events", "after"), INT, lambda context: context.events[0])
        upto = p.graph.param(("events", "upto"), INT, lambda context: context.events[1])
        unseen = p.test(Op.GREATER, sent, after), p.test(Op.AT_MOST, sent, upto)
        pairs = Join(Scan(event.name, columns), entities, kind=JoinKind.NESTED)
        addressed, broadcast = p.test(Op.EQUAL, me, to), p.test(Op.IS_NONE, to)
        mail = Union(
            (where(pairs, *unseen, addressed), where(pairs, *unseen, broadcast)),
            (sent, me, *fields, *entities.fields),
        )
        following = p.variable("next", INT.nullable)
        turns = (
            Call(self.round, Function.ROW_NUMBER, partition=(me,), order=(sent,)),
            Call(following, Function.LEAD, me, partition=(me,), order=(sent,)),
        )
        return extended(Window(mail, turns), [(self.last, p.test(Op.IS_NONE, following))])

    def _this_round(self, inbox: Read, outcome: Temp) -> Relation:
        """Give a round's rows, in which assigned fields have the values that the last one left."""
        p, me, round_ = self.p, self.program.me, self.round
        rows = where(inbox, p.test(Op.EQUAL, round_, self.number))
        assigned = dict(pair for table in self.program.writes.values() for pair in table.values())
        if not assigned:
            return rows
        left = {old: p.variable("before", new.type) for old, new in assigned.items()}
        earlier_round, entity = p.variable("round", INT), p.variable("id", INT)
        names = (
            (earlier_round, round_),
            (entity, me),
            *((left[o], n) for o, n in assigned.items()),
        )
        before = Project(Read(outcome, stored((round_, me, *assigned.values()))), names)
        previous = p.calculate(Op.SUBTRACT, round_, p.graph.const(1))
        on = p.test(Op.EQUAL, earlier_round, previous), p.test(Op.EQUAL, entity, me)
        first = p.test(Op.EQUAL, round_, p.graph.const(1))
        return extended(
            Join(rows, before, on, JoinKind.PROBE, outer=True),
            [(old, p.graph.node(Op.SELECT, old.type, first, old, left[old])) for old in assigned],
        )

    def in_rounds(self, steps: list[Step]) -> list[Step]:
        """Give the steps that fill the inbox, and then run these for each round."""
        most = self.p.variable("rounds", INT.nullable)
        count = Aggregate(self._table, (), (Call(most, Function.MAX, self.round),))
        return [
            *self._opening,
            Measure(count, (most,), lambda row: {"rounds": row[0] or 0}),
            Repeat(
                tuple(steps),
                "once for each event of the entity that has the most",
                self.number,
                lambda values: range(1, values["rounds"] + 1),
            ),
        ]
