"""Work out running totals over each caller's rows, such as the count of its draws.

A window does it at once, unless a row's term depends on the total so far. Then the rows go in
rounds: every caller's first row, then every caller's second, and so on.
"""

from collections.abc import Callable, Sequence

from entitydb.compiler.ir.loops import Loop
from entitydb.compiler.ir.nodes import INT, Node, Scope, reachable
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Clear, Fill, Repeat, Step, while_any
from entitydb.compiler.ir.program import Lookup, Traversal
from entitydb.compiler.ir.relations import (
    Call,
    Function,
    InRounds,
    Join,
    JoinKind,
    Nodes,
    OneRow,
    Project,
    Read,
    Relation,
    Window,
    extended,
    fenced,
    spine,
    stacked,
    where,
)
from entitydb.compiler.planner.context import Planning

Inner = Lookup | Loop


def traversed(
    p: Planning,
    rows: Relation,
    scope: Scope,
    traversal: Traversal,
    inners: Sequence[Inner],
    join: Callable[[Relation, Inner], Relation],
) -> Relation:
    """Add a traversal's totals and the results of its look-ups, each once its inputs are there."""
    keys, order = tuple(scope.keys[:-1]), traversal.order
    waiting: dict[Inner | Node, set[Node]] = {
        inner: set(reachable(inner.roots + inner.inputs)).difference(inner.answers)
        for inner in inners
    }
    for name, term in traversal.totals.items():
        waiting[name] = set(reachable([term, order] if order else [term]))
    while ready := _first_ready(waiting):
        del waiting[ready]
        if isinstance(ready, Node):
            rows = preceding(p, rows, ready, traversal.totals[ready], keys, order)
        else:
            rows = join(rows, ready)
    if not waiting:
        return rows
    each: Relation = OneRow()
    for inner in waiting:
        each = each if isinstance(inner, Node) else join(each, inner)
    assert order
    totals = tuple(total for total in traversal.totals.items() if total[0] in waiting)
    return InRounds(rows, each, totals, keys, order)


def _first_ready(waiting: dict[Inner | Node, set[Node]]) -> Inner | Node | None:
    missing = {n for item in waiting for n in ([item] if isinstance(item, Node) else item.answers)}
    return next((item for item, needs in waiting.items() if needs.isdisjoint(missing)), None)


def preceding(
    p: Planning, rows: Relation, name: Node, term: Node, keys: Nodes, order: Node | None
) -> Relation:
    """Add the sum of a term over a group's earlier rows, which may be None for the first.

    With no order, it is over all the group's rows.
    """
    if not (order and term.is_const):
        return fenced(
            Window(rows, (Call(name, Function.SUM, term, keys, (order,) if order else ()),))
        )
    place = p.variable("place", INT)
    before = p.calculate(Op.MULTIPLY, p.calculate(Op.SUBTRACT, place, p.graph.const(1)), term)
    numbered = Window(rows, (Call(place, Function.ROW_NUMBER, None, keys, (order,)),))
    return fenced(extended(numbered, [(name, before)]))


def in_rounds(
    p: Planning,
    node: InRounds,
    steps: list[Step],
    answered: Callable[[Relation, list[Step]], Relation],
) -> Read:
    """Add the steps that take the rows in rounds. `answered` plans the look-ups of one round."""
    g, nth, number = p.graph, p.variable("nth", INT), p.parameter("round", INT)
    key = (nth, *node.keys)
    numbered = Window(node.input, (Call(nth, Function.ROW_NUMBER, None, node.keys, (node.order,)),))
    counted, pending = g.names[p.parameter("rows", INT)], Read(p.temp("pending", key), key)
    steps.append(Fill(numbered, key, pending.temp, counted=counted))
    after = {name: p.variable("after", INT) for name, _ in node.totals}
    done = Read(p.temp("done", key), (*key, *after.values()))

    earlier = {column: p.variable("earlier", INT) for column in key}
    last_round = Project(done, (*((new, old) for old, new in earlier.items()), *after.items()))
    wanted = (p.calculate(Op.SUBTRACT, nth, g.const(1)), *node.keys)
    on = tuple(p.test(Op.EQUAL, *pair) for pair in zip(earlier.values(), wanted, strict=True))
    rows: Relation = where(pending, p.test(Op.EQUAL, nth, number))
    rows = Join(rows, last_round, on, JoinKind.PROBE, outer=True)
    inside: list[Step] = []
    rows = answered(stacked(rows, spine(node.other)[1:]), inside)
    sums = [
        (after[name], p.calculate(Op.ADD, p.calculate(Op.COALESCE, name, g.const(0)), term))
        for name, term in node.totals
    ]
    inside.append(
        Fill(extended(rows, sums), done.columns, done.temp, appends=True, counted=counted)
    )
    why = "once for each row of the caller that has the most"
    steps += [Clear(done.temp), Repeat(tuple(inside), why, number, while_any(counted))]
    return done
