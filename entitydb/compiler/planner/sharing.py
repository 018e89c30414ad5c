"""The strategy for look-ups that many callers can share."""

from entitydb.compiler.ir.nodes import INT, Node
from entitydb.compiler.ir.operations import Op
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
    Window,
    extended,
    fenced,
    stacked,
    where,
)
from entitydb.compiler.planner.context import store
from entitydb.compiler.planner.pairing import Pairing, reductions

_COMBINED_BY = {Function.SUM: Op.ADD, Function.MIN: Op.MIN, Function.MAX: Op.MAX}


def shared(pairing: Pairing) -> Relation:
    """Reduce the rows once for each distinct input, then take each caller's own row back out."""
    p, lookup = pairing.p, pairing.lookup
    group = p.variable("group", INT)
    names = [p.variable("term", term.type) for term in lookup.terms]
    callers, terms = _terms_by_group(pairing, group, names)
    key = pairing.row_keys[0]
    wholes = [p.variable("total", result.type) for result in lookup.results]
    by_group = Aggregate(terms, (key,), reductions(lookup, wholes, names))
    totals = store(pairing.steps, p.temp("totals", [key]), by_group, wholes)

    # An integer sum can be undone. Anything else is worked out for each row without it.
    undoes = all(how == "sum" and term.type.kind == "int" for how, term in lookup.outputs)
    mine = terms if undoes else _without_each_row(pairing, terms, names)
    # The table's key comes first, and is given new names to be joined by.
    own_key, own_entity, *own = (p.variable("own", c.type.nullable) for c in mine.columns)
    own_row = Project(mine, tuple(zip((own_key, own_entity, *own), mine.columns, strict=True)))
    is_own = p.test(Op.EQUAL, own_entity, pairing.plan.me), p.test(Op.EQUAL, own_key, group)
    asks = () if lookup.path is p.graph.true else (lookup.path,)
    rows = Join(callers, totals, (p.test(Op.EQUAL, key, group), *asks), outer=True)
    rows = Join(rows, own_row, (*is_own, *asks), outer=True)

    def result(total: Node, part: Node) -> Node:
        if undoes:
            return p.calculate(Op.SUBTRACT, total, p.calculate(Op.COALESCE, part, p.graph.const(0)))
        return p.calculate(Op.SELECT, p.test(Op.IS_NONE, own_key), total, part)

    return extended(rows, zip(lookup.results, map(result, wholes, own), strict=True))


def grouped_callers(pairing: Pairing, group: Node) -> Read:
    """Store the callers, numbered by their inputs."""
    p, lookup, inputs = pairing.p, pairing.lookup, tuple(pairing.lookup.borrowed())
    if inputs:
        rows: Relation = Window(
            pairing.join.input, (Call(group, Function.DENSE_RANK, order=inputs),)
        )
    else:
        rows = extended(pairing.join.input, [(group, p.graph.const(1))])
    return pairing.store_callers([group, *inputs, *lookup.chosen_by], rows)


def _terms_by_group(pairing: Pairing, group: Node, names: list[Node]) -> tuple[Read, Read]:
    """Store the numbered callers, and the terms of each number and row."""
    p, lookup, callers = pairing.p, pairing.lookup, grouped_callers(pairing, group)
    asked = Distinct(where(callers, lookup.path), (group, *lookup.borrowed()))
    pairs = Join(asked, pairing.match, kind=JoinKind.NESTED)
    rows = stacked(extended(pairs, [(key, group) for key in pairing.row_keys]), pairing.after_match)
    rows = extended(rows, zip(names, lookup.terms, strict=True))
    temp = p.temp("terms", [pairing.row_keys[0], lookup.entity])
    return callers, store(pairing.steps, temp, rows, names)


def _without_each_row(pairing: Pairing, terms: Read, names: list[Node]) -> Read:
    """Reduce each row's group without it: the rows before it, with the rows after it."""
    p, (key, entity) = pairing.p, terms.temp.key
    halves, combined = [], []
    for (how, _), term in zip(pairing.lookup.outputs, names, strict=True):
        function, type_ = Function(how), term.type.nullable
        before, after = p.variable("before", type_), p.variable("after", type_)
        halves.append(Call(before, function, term, (key,), (entity,)))
        halves.append(Call(after, function, term, (key,), (entity,), descending=True))
        both = p.calculate(_COMBINED_BY[function], before, after)
        either = p.calculate(Op.COALESCE, before, after)
        combined.append((p.variable("rest", type_), p.calculate(Op.COALESCE, both, either)))
    rows = extended(fenced(Window(terms, tuple(halves))), combined)
    temp = p.temp("others", terms.temp.key)
    return store(pairing.steps, temp, rows, [name for name, _ in combined])
