"""The strategy for loops: all rows take a turn together, until none goes on."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from entitydb.compiler.ir.nodes import BOOL, INT, Node
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Clear, Fill, If, Plan, Repeat, Step, Values
from entitydb.compiler.ir.relations import (
    Call,
    Function,
    Join,
    LoopJoin,
    Project,
    Read,
    Relation,
    Window,
    extended,
    spine,
    stored,
    where,
)
from entitydb.compiler.planner.context import Planning, store
from entitydb.compiler.planner.logical import command_nodes, gives_command

_WORK_BEFORE_SCOUTING = 100_000  # rows, added up over the turns
_FEWEST_TO_SCOUT = 16  # rows; fewer cost little more than one
Planner = Callable[[Relation, list[Step]], Relation]  # for the look-ups and loops inside


def repeated(
    plan: Plan, p: Planning, join: LoopJoin, steps: list[Step], inner: Planner
) -> Relation:
    """Add the steps that run a loop, and give its rows with the variables of their last turns."""
    loop, state = join.loop, spine(join.other)[0]
    assert isinstance(state, Read)
    keys, left = tuple(loop.scope.keys), f"left_{state.temp.number}"

    def refill(rows: Relation, values: dict[Node, Node]) -> Fill:
        columns = tuple((name, values.get(name, name)) for name in state.columns)
        return Fill(Project(rows, columns), state.columns, state.temp, counted=left)

    needed = [plan.me, *loop.inputs, *loop.borrowed()]
    entered = store(steps, p.temp("entered", keys), join.input, needed)
    turn: list[Step] = []
    rows = inner(join.other, turn)
    taken = store(turn, p.temp("turn"), rows, [*loop.outputs, *command_nodes(loop.body)])
    taken = replace(taken, columns=stored((*taken.columns, *state.columns, *loop.results)))
    if join.log:
        calls = where(taken, gives_command(p, loop.body))
        store(turn, join.log, calls, command_nodes(loop.body), appends=True)
    last = p.temp("last", keys)
    store(turn, last, where(taken, p.graph.negation(loop.again)), [], appends=True)
    turn.append(refill(where(taken, loop.again), {v.name: v.following for v in loop.carried}))

    first = refill(where(entered, loop.path), {v.name: v.first for v in loop.carried})
    steps += [Clear(last), first, _in_turns(p, loop.place, state, keys, turn, refill, left)]

    theirs = [p.variable("key", INT.nullable) for _ in keys]
    kept = [node for node in loop.results if node is not loop.running]
    names = (*zip(theirs, keys, strict=True), *((node, node) for node in kept))
    on = tuple(p.test(Op.EQUAL, *pair) for pair in zip(theirs, keys, strict=True))
    ended = Join(entered, Project(Read(last, (*keys, *kept)), names), on, outer=True)
    return extended(ended, [(loop.running, p.test(Op.NOT, p.test(Op.IS_NONE, theirs[0])))])


def _in_turns(
    p: Planning,
    place: str,
    state: Read,
    keys: tuple[Node, ...],
    turn: list[Step],
    refill: Callable[[Relation, dict[Node, Node]], Fill],
    left: str,
) -> Repeat:
    """Repeat a turn. In a long loop one row now and then goes on alone, to its end.

    So an endless loop reaches the limit on turns at the cost of one row, and not of all.
    """
    number, one, parking = p.variable("place", INT), p.graph.const(1), list[Step]()
    numbered = Window(state, (Call(number, Function.ROW_NUMBER, order=keys),))
    parked = store(parking, p.temp("parked"), numbered, [number, *state.columns])
    parking.append(refill(where(parked, p.test(Op.EQUAL, number, one)), {}))
    resuming = refill(where(parked, p.test(Op.GREATER, number, one)), {})
    parks, resumes = p.parameter("parks", BOOL), p.parameter("resumes", BOOL)
    steps = (
        If(tuple(parking), "now and then in a long loop, to send one row ahead", parks),
        If((resuming,), "when that row has ended", resumes),
        *turn,
    )
    turns = partial(_turns, left, p.graph.names[resumes])
    return Repeat(steps, f"for each turn of the loop at {place}", parks, turns)


def _turns(left: str, resumes: str, values: Values) -> Iterator[bool]:
    """Yield for each turn whether it starts by setting all rows but one aside."""
    work, due = 0, _WORK_BEFORE_SCOUTING
    values[resumes] = False
    while rows := values[left]:
        work += rows
        if work > due and rows >= _FEWEST_TO_SCOUT:
            due = 2 * work
            yield True
            while values[left]:
                yield False
            values[resumes] = True
        yield False
        values[resumes] = False
