"""The strategy for loops: all rows take turns together, until none goes on."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from entitydb.compiler.ir.loops import MOST_TURNS
from entitydb.compiler.ir.nodes import BOOL, INT, Node, reachable
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Clear, Fill, If, Plan, Repeat, Step, Values
from entitydb.compiler.ir.recursion import Recursion
from entitydb.compiler.ir.relations import (
    Call,
    Filter,
    Function,
    Join,
    LoopJoin,
    Project,
    Read,
    Relation,
    Temp,
    Window,
    extended,
    fenced,
    spine,
    stored,
    where,
)
from entitydb.compiler.planner.context import Planning, store
from entitydb.compiler.planner.layers import Layers
from entitydb.compiler.planner.logical import command_nodes, gives_command

# Work is counted in rows, added up over the turns.
_WORK_OF_A_STATEMENT = 100_000
_FEWEST_TURNS = 8  # of a statement that takes several, and before the first scout
_FEWEST_TO_SCOUT = 8  # rows; fewer cost little more than one
_MOST_COPIES = 600  # of columns, in one turn of a recursion. Past it, stages are the quicker.
Planner = Callable[[Relation, list[Step]], Relation]  # for the look-ups and loops inside


def repeated(
    plan: Plan, p: Planning, join: LoopJoin, steps: list[Step], inner: Planner
) -> Relation:
    """Add the steps that run a loop, and give its rows with the variables of their last turns."""
    loop, keys = join.loop, tuple(join.loop.scope.keys)
    needed = [plan.me, *loop.inputs, *loop.borrowed()]
    entered = store(steps, p.temp("entered", keys), join.input, needed)
    last, turns = p.temp("last", keys), _Turns(plan, p, join)
    first = turns.refill(where(entered, loop.path), {v.name: v.first for v in loop.carried})
    steps += [Clear(last), first, turns.repeated(last, inner)]

    theirs = [p.variable("key", INT.nullable) for _ in keys]
    kept = [node for node in loop.results if node is not loop.running]
    names = (*zip(theirs, keys, strict=True), *((node, node) for node in kept))
    on = tuple(p.test(Op.EQUAL, *pair) for pair in zip(theirs, keys, strict=True))
    ended = Join(entered, Project(Read(last, (*keys, *kept)), names), on, outer=True)
    return extended(ended, [(loop.running, p.test(Op.NOT, p.test(Op.IS_NONE, theirs[0])))])


class _Turns:
    """Plans the turns of one loop. The table `state` holds the rows that are to take another."""

    def __init__(self, plan: Plan, p: Planning, join: LoopJoin) -> None:
        self.plan, self.p, self.join, self.loop = plan, p, join, join.loop
        state = spine(join.other)[0]
        assert isinstance(state, Read)
        self.state, self.left = state, f"left_{state.temp.number}"
        self.parks, self.resumes = p.parameter("parks", BOOL), p.parameter("resumes", BOOL)
        self.at_once = p.parameter("at_once", INT)  # the most turns of one statement
        self.following = {variable.name: variable.following for variable in self.loop.carried}
        self.recurs = False

    def refill(self, rows: Relation, values: dict[Node, Node]) -> Fill:
        columns = tuple((name, values.get(name, name)) for name in self.state.columns)
        return Fill(Project(rows, columns), self.state.columns, self.state.temp, counted=self.left)

    def repeated(self, last: Temp, inner: Planner) -> Repeat:
        p, loop = self.p, self.loop
        steps = self._scouting() if loop.may_be_endless else []
        recursion = self._recursion() if p.database.costly_statements else None
        rows, waits = recursion or (inner(self.join.other, steps), loop.again)
        commands = command_nodes(loop.body)
        taken = store(steps, p.temp("turn"), rows, [waits, *loop.outputs, *commands])
        taken = replace(taken, columns=stored((*taken.columns, *self.state.columns, *loop.results)))
        if log := self.join.log:
            store(steps, log, where(taken, gives_command(p, loop.body)), commands, appends=True)
        store(steps, last, where(taken, p.graph.negation(loop.again)), [], appends=True)
        steps.append(self.refill(where(taken, waits), self.following))
        why = f"until the loop at {loop.place} has ended for every row"
        return Repeat(tuple(steps), why, self.parks, self._schedule)

    def _recursion(self) -> tuple[Relation, Node] | None:
        """Take many turns in one statement, if a turn needs no table but its own.

        Gives the turns that end the loop, give a command or must wait, and the test of the last.
        """
        p, g, loop, rows = self.p, self.p.graph, self.loop, self.join.other
        rows, checks = (rows.input, rows.conditions) if isinstance(rows, Filter) else (rows, ())
        roots = [*checks, *loop.outputs, *command_nodes(loop.body)]
        parts = reachable(roots, rows.offers.__contains__)
        if loop.body.lookups or any(n.op is Op.FETCH and n not in rows.offers for n in parts):
            return None
        pause = p.variable("pause", INT)
        rows = extended(rows, [(pause, p.calculate(Op.ADD, loop.turn, self.at_once))])
        names = (*self.state.columns, loop.running, pause)
        early = p.test(Op.LESS, self.following[loop.turn], pause)
        goes_on = p.test(Op.AND_THEN, p.all_of(checks), p.test(Op.AND_THEN, early, loop.again))
        kept = p.any_of([g.negation(early), g.negation(loop.again), gives_command(p, loop.body)])
        layers = Layers(self.plan, p.database).of([*roots, goes_on, kept], names)
        if (len(layers) + 1) * (len(names) + sum(map(len, layers))) > _MOST_COPIES:
            return None
        self.recurs = True
        state = tuple((name, self.following.get(name, name)) for name in names)
        rows = fenced(Recursion(rows, state, tuple(map(tuple, layers)), goes_on, kept))
        return rows, g.both(loop.again, g.negation(early))

    def _scouting(self) -> list[Step]:
        """Give the steps that set all rows but one aside, and that bring them back.

        So an endless loop reaches the limit on turns at the cost of one row, and not of all.
        """
        p, state, parking = self.p, self.state, list[Step]()
        place, one = p.variable("place", INT), p.graph.const(1)
        order = tuple(self.loop.scope.keys)
        numbered = Window(state, (Call(place, Function.ROW_NUMBER, order=order),))
        parked = store(parking, p.temp("parked"), numbered, [place, *state.columns])
        parking.append(self.refill(where(parked, p.test(Op.EQUAL, place, one)), {}))
        resuming = self.refill(where(parked, p.test(Op.GREATER, place, one)), {})
        return [
            If(tuple(parking), "now and then in a long loop, to send one row ahead", self.parks),
            If((resuming,), "when that row has ended", self.resumes),
        ]

    def _schedule(self, values: Values) -> Iterator[bool]:
        """Set the parameters of each repetition, and yield whether it starts by parking rows."""
        resumes, at_once = (self.p.graph.names[node] for node in (self.resumes, self.at_once))
        work, due = 0, max(_WORK_OF_A_STATEMENT // 2, _FEWEST_TURNS * values[self.left])
        while rows := values[self.left]:
            values[resumes] = False
            if self.loop.may_be_endless and work >= due and rows >= _FEWEST_TO_SCOUT:
                due, values[at_once] = 4 * work, MOST_TURNS + 1
                yield True
                while values[self.left]:
                    yield False
                values[resumes] = True
            turns = max(_WORK_OF_A_STATEMENT // rows, _FEWEST_TURNS) if self.recurs else 1
            work, values[at_once] = work + rows * turns, turns
            yield False
