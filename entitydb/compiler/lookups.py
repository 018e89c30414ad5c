"""Lower a look-up: pair callers with rows, reduce the pairs, and join the results back."""

from collections.abc import Callable
from typing import Protocol

from entitydb.compiler.frontend.arithmetic import OVERFLOW
from entitydb.compiler.frontend.rows import Lookup, own_column
from entitydb.compiler.grids import StripIndex
from entitydb.compiler.ir.nodes import INT, Node
from entitydb.compiler.pipeline import Pipeline, Stage
from entitydb.compiler.plan import Plan, Repeat, Scratch, Step
from entitydb.compiler.render import Renderer
from entitydb.databases.sums import FloatSums
from entitydb.schema.selection import Selection
from entitydb.storage import joins

Steps = list[Step | Repeat]


class Host(Protocol):
    plan: Plan
    renderer: Renderer
    selection: Selection  # the system's own

    def store_commands(
        self, pipeline: Pipeline, scratch: Scratch, more: list[Node], steps: Steps, key: list[Node]
    ) -> Callable[[Node], str]: ...
    def this_round(self, pipeline: Pipeline) -> list[str]: ...


def lower_lookups(host: Host, parent: Pipeline, steps: Steps) -> None:
    for lookup in parent.scope.lookups:
        if lookup.claim:
            _claim(host, parent, lookup, steps)
        elif _can_share(lookup, parent.me):
            _shared(host, parent, lookup, steps)
        elif parent.dialect.groups_by_sorting and _is_simple_search(lookup):
            _one_by_one(host, parent, lookup, steps)
        elif lookup.roots:
            _paired(host, parent, lookup, steps)


def _can_share(lookup: Lookup, me: Node) -> bool:
    """Tell whether callers with equal inputs, such as a team, can be answered together.

    That also pairs each caller with itself, so nothing in the look-up may fail on purpose.
    """
    scope, inputs = lookup.scope, lookup.borrowed()
    simple = lookup.outputs and not (
        lookup.search or lookup.limited or scope.commands or scope.lookups
    )
    safe = all(risk.data.endswith(f": {OVERFLOW}") for risk in scope.risks)
    return (
        bool(simple) and safe and me not in inputs and all(n.type.kind != "float" for n in inputs)
    )


def _is_simple_search(lookup: Lookup) -> bool:
    """Tell whether a look-up only reduces the rows within a radius."""
    scope, ranked = lookup.scope, lookup.place is not lookup.entity
    return bool(lookup.search and lookup.outputs) and not (
        ranked or scope.commands or scope.lookups
    )


def _rows(host: Host, lookup: Lookup, rows: Pipeline, steps: Steps) -> Pipeline:
    """Lay out a look-up's scope up to the stage that can give its outputs."""
    rows.filter()
    lower_lookups(host, rows, steps)
    rows.prepare([*lookup.sinks, *lookup.checks])
    if lookup.checks:
        rows.advance()  # what can fail must not meet rows that the join excludes
        rows.keep(lookup.checks, None)
    return rows


def _paired(host: Host, parent: Pipeline, lookup: Lookup, steps: Steps) -> None:
    plan, join = host.plan, joins.join(lookup.selection)
    inputs = [parent.me, lookup.path, *lookup.borrowed()]
    callers, results = plan.new_scratch("callers"), plan.new_scratch("results")
    parent.prepare(inputs)
    column = parent.store(callers, inputs, steps)
    keys, wanted = list(callers.key), [f"_c.{column(lookup.path)}"]

    def asking() -> str:
        """Select the callers; those of a widening search ask only until they have an answer."""
        same = " AND ".join(f"_r.k{place} = _c.{key}" for place, key in enumerate(keys))
        waiting = [f"NOT EXISTS (SELECT 1 FROM {results.name} AS _r WHERE {same})"] * bool(
            lookup.reach
        )
        return f"{callers.name} AS _c WHERE {' AND '.join(wanted + waiting)}"

    if lookup.search:
        index = StripIndex(plan, host.renderer, lookup, join, callers, column)
        steps, entity, read = index.build(steps, results), "_g.id", index.column
        first = Stage(lambda: index.pairs(asking()))
    else:
        entity, read = join.id, lambda node: own_column(join, node)
        first = Stage(lambda: f"{callers.name} AS _c CROSS JOIN {join.tables}")
        first.conditions += [*wanted, *join.conditions]
    first.conditions.append(f"{entity} <> _c.{column(parent.me)}")

    def base(node: Node) -> str:
        if node in lookup.scope.keys[:-1]:
            return f"_c.{keys[lookup.scope.keys.index(node)]}"
        return read(node) if node.scope is lookup.scope else f"_c.{column(node)}"

    rows = _rows(host, lookup, Pipeline(host.renderer, lookup.scope, first, base, parent.me), steps)
    if lookup.scope.commands or not lookup.outputs:
        terms = [term for _, term in lookup.outputs]
        actives = [command.active for command in lookup.scope.commands]
        if actives and not terms and not any(active.is_const for active in actives):
            rows.advance()
            rows.keep([], f"({' OR '.join(map(rows.sql, dict.fromkeys(actives)))})")
        host.store_commands(rows, plan.new_scratch("calls", accumulates=True), terms, steps, [])
        if terms:  # `calls` also holds the rows of a handler's earlier rounds
            rows.open.conditions += host.this_round(rows)
    if lookup.outputs:
        _reduce(rows, lookup, results, lookup.scope.keys[:-1], steps)
        alias = f"_r{results.number}"
        match = " AND ".join(f"{alias}.k{place} = _s.{key}" for place, key in enumerate(keys))
        parent.open.joins.append(lambda: f" LEFT JOIN {results.name} AS {alias} ON {match}")
        for place, result in enumerate(lookup.results):
            parent.offer(result, f"{alias}.a{place}")


def _one_by_one(host: Host, parent: Pipeline, lookup: Lookup, steps: Steps) -> None:
    """Reduce each caller's rows in a subquery, which spares sorting all the pairs by caller."""
    inputs = [parent.me, lookup.path, *lookup.borrowed()]
    callers, join = host.plan.new_scratch("callers"), joins.join(lookup.selection)
    parent.prepare(inputs)
    column = parent.store(callers, inputs, steps)
    index = StripIndex(host.plan, host.renderer, lookup, join, callers, column)
    steps = index.build(steps, None)
    first = Stage(lambda: index.pairs(None), conditions=[f"_g.id <> _c.{column(parent.me)}"])

    def base(node: Node) -> str:
        return index.column(node) if node.scope is lookup.scope else f"_c.{column(node)}"

    rows = Pipeline(host.renderer, lookup.scope, first, base, parent.me)
    rows.correlated, rows.settled = True, index.settled
    aggregates, order = _aggregates(_rows(host, lookup, rows, steps), lookup)
    names = [f"a{callers.number}_{place}" for place in range(len(aggregates))]
    for name, result in zip(names, lookup.results, strict=True):
        callers.kinds[name] = result.type.kind
        parent.offer(result, f"_s.{name}")

    def text() -> str:
        # A subquery under `sum` keeps its order with no fence, which would slow the sort.
        pairs = rows.query() + (f" ORDER BY {order}" if order else "")
        return (
            f"UPDATE {callers.name} AS _c SET ({', '.join(names)}) = "
            f"(SELECT {', '.join(aggregates)} FROM ({pairs}) AS _pairs) WHERE {column(lookup.path)}"
        )

    steps.append(Step(text))


def _aggregates(rows: Pipeline, lookup: Lookup) -> tuple[list[str], str]:
    """Write each output's aggregate, and name any column that the rows must be sorted by."""
    dialect = rows.dialect
    in_order = any(how == "sum" and term.type.kind == "float" for how, term in lookup.outputs)
    order = rows.output(lookup.place) if in_order else ""
    aggregates = []
    for how, term in lookup.outputs:
        value = rows.renderer.uniform(term) or rows.output(term)
        if how != "sum":
            aggregates.append(f"{how}({value})")
        elif term.type.kind == "float":
            aggregates.append(dialect.ordered_sum(value, order))
        else:
            aggregates.append(dialect.typed(f"sum({value})", "int"))
    return aggregates, order if dialect.sums_sorted_input else ""


def _reduce(
    rows: Pipeline, lookup: Lookup, results: Scratch, keys: list[Node], steps: Steps
) -> None:
    """Fill `results` with the keys as k0..., and each output's aggregate as a0..."""
    dialect = rows.dialect
    groups = ", ".join(rows.output(key) for key in keys)
    aggregates, order = _aggregates(rows, lookup)
    results.key = [f"k{place}" for place in range(len(keys))]
    results.kinds = dict.fromkeys(results.key, "int")
    results.kinds |= {f"a{place}": term.type.kind for place, (_, term) in enumerate(lookup.outputs)}
    sort = f" ORDER BY {groups}, {order}" if order else ""
    found = f" HAVING {aggregates[0]} IS NOT NULL" if lookup.reach else ""
    last = len(rows.stages) - 1

    def text() -> str:
        return (
            f"INSERT INTO {results.name} SELECT {groups}, {', '.join(aggregates)} "
            f"FROM ({rows.query(last)}{sort} {dialect.fence}) AS _pairs GROUP BY {groups}{found}"
        )

    steps.append(Step(text, fills=results))


def _shared(host: Host, parent: Pipeline, lookup: Lookup, steps: Steps) -> None:
    """Reduce the rows once for each distinct input, then take each caller's own row back out."""
    plan, g, join = host.plan, host.renderer.graph, joins.join(lookup.selection)
    inputs, group = lookup.borrowed(), g.node("group", INT, data=lookup, scope=parent.scope)
    parent.prepare([lookup.path, *inputs])
    order = ", ".join(parent.sql(node) for node in inputs)
    parent.offer(group, f"dense_rank() OVER (ORDER BY {order})" if inputs else "1")
    callers = plan.new_scratch("callers")
    column = parent.store(callers, [parent.me, group, lookup.path, *inputs], steps)
    asked = ", ".join(map(column, (group, *inputs)))
    first = Stage(
        lambda: (
            f"(SELECT DISTINCT {asked} FROM {callers.name} WHERE {column(lookup.path)}) AS _c "
            f"CROSS JOIN {join.tables}"
        ),
        conditions=list(join.conditions),
    )

    def base(node: Node) -> str:
        if node in lookup.scope.keys[:-1]:
            return f"_c.{column(group)}"
        return own_column(join, node) if node.scope is lookup.scope else f"_c.{column(node)}"

    rows = _rows(
        host, lookup, Pipeline(host.renderer, lookup.scope, first, base, g.null(INT)), steps
    )
    terms, totals = plan.new_scratch("terms"), plan.new_scratch("totals")
    key, nodes = [lookup.scope.keys[0], lookup.entity], [term for _, term in lookup.outputs]
    name = rows.store(terms, [*key, *nodes], steps, key)
    _reduce(rows, lookup, totals, key[:1], steps)
    total, own = f"_r{totals.number}", f"_r{terms.number}"
    whole = all(how == "sum" and term.type.kind == "int" for how, term in lookup.outputs)
    mine = terms if whole else _without_each_row(plan, rows, lookup, terms, name, steps)
    asks, me = f"_s.{column(group)} AND _s.{column(lookup.path)}", f"_s.{column(parent.me)}"
    match = f"{own}.{terms.key[1]} = {me} AND {own}.{terms.key[0]} = {asks}"
    parent.open.joins.append(lambda: f" LEFT JOIN {totals.name} AS {total} ON {total}.k0 = {asks}")
    parent.open.joins.append(lambda: f" LEFT JOIN {mine.name} AS {own} ON {match}")
    for place, (result, term) in enumerate(zip(lookup.results, nodes, strict=True)):
        if whole:
            parent.offer(result, f"({total}.a{place} - coalesce({own}.{name(term)}, 0))")
        else:
            absent = f"{own}.{terms.key[0]} IS NULL"
            parent.offer(
                result, f"CASE WHEN {absent} THEN {total}.a{place} ELSE {own}.a{place} END"
            )


def _without_each_row(
    plan: Plan,
    rows: Pipeline,
    lookup: Lookup,
    terms: Scratch,
    name: Callable[[Node], str],
    steps: Steps,
) -> Scratch:
    """Reduce each row's group without it: the rows before it, with the rows after it."""
    group, entity = terms.key
    others = plan.new_scratch("others")
    others.key, others.kinds = terms.key, dict.fromkeys(terms.key, "int")
    halves, combined = [], []
    for place, (how, term) in enumerate(lookup.outputs):
        others.kinds[f"a{place}"] = term.type.kind
        sums = rows.dialect.float_sums if (how, term.type.kind) == ("sum", "float") else None
        function, frame = (sums.preceding, sums.frame) if sums else (how, FloatSums.frame)
        halves += [
            f"{function}({name(term)}) OVER (_{side} {frame}) AS {side}{place}"
            for side in ("up", "down")
        ]
        both = rows.dialect.templates["add" if how == "sum" else how].format(
            f"up{place}", f"down{place}"
        )
        combined.append(f"coalesce({both}, up{place}, down{place})")
    windows = ", ".join(
        f"_{side} AS (PARTITION BY {group} ORDER BY {entity} {direction})"
        for side, direction in (("up", "ASC"), ("down", "DESC"))
    )

    def text() -> str:
        return (
            f"INSERT INTO {others.name} SELECT {group}, {entity}, {', '.join(combined)} FROM "
            f"(SELECT {group}, {entity}, {', '.join(halves)} "
            f"FROM {terms.name} WINDOW {windows}) AS _halves"
        )

    steps.append(Step(text, fills=others))
    return others


def _claim(host: Host, parent: Pipeline, lookup: Lookup, steps: Steps) -> None:
    """Number the rows on offer and the callers alike, and join them by number.

    Numbering is the costly part, so only groups that have both callers and rows get it.
    """
    assert lookup.claim
    claim, plan, join = lookup.claim, host.plan, joins.join(lookup.selection)
    inputs = [parent.me, lookup.path, *claim.wanted[:-1]]
    callers, offers, pairs = map(plan.new_scratch, ("callers", "offers", "pairs"))
    parent.prepare(inputs)
    column = parent.store(callers, inputs, steps)
    asks = f"_c.{column(lookup.path)}"
    alike = zip(claim.wanted[:-1], claim.held[:-1], strict=True)
    groups = {held: f"_c.{column(wanted)}" for wanted, held in alike if not held.type.optional}
    first = Stage(lambda: join.tables, conditions=list(join.conditions))

    def base(node: Node) -> str:
        return "0" if node in lookup.scope.keys[:-1] else own_column(join, node)

    if groups and not lookup.scope.risks:  # what can fail must meet every row, as in Python
        group, asking = ", ".join(map(base, groups)), ", ".join(groups.values())
        first.conditions.append(
            lambda: f"({group}) IN (SELECT {asking} FROM {callers.name} AS _c WHERE {asks})"
        )
    is_caller = " AND ".join(joins.tests(host.selection, join.id)) or parent.dialect.true
    first.conditions.append(f"NOT ({is_caller})")
    rows = Pipeline(host.renderer, lookup.scope, first, base, lookup.entity)
    key = [*groups, claim.held[-1], lookup.entity]
    name = _rows(host, lookup, rows, steps).store(offers, lookup.sinks, steps, key)

    waiting = Stage(lambda: f"{callers.name} AS _c", conditions=[asks])
    if groups:
        held = ", ".join(map(name, groups))
        wanted = ", ".join(groups.values())
        waiting.conditions.append(lambda: f"({wanted}) IN (SELECT {held} FROM {offers.name})")
    turns = Pipeline(host.renderer, parent.scope, waiting, parent.base, parent.me)
    for node in inputs:
        turns.offer(node, f"_c.{column(node)}")
    turns.prepare(claim.wanted)
    tests = [f"_o.{name(claim.offered)}"]
    for wanted_node, held_node in zip(claim.wanted, claim.held, strict=True):
        same = parent.dialect.same if held_node.type.optional else "="
        tests.append(f"_o.{name(held_node)} {same} {turns.sql(wanted_node)}")
    turns.open.joins.append(lambda: f" LEFT JOIN {offers.name} AS _o ON {' AND '.join(tests)}")
    turns.offer(lookup.results[0], f"_o.{name(lookup.entity)}")
    paired = turns.store(pairs, lookup.results, steps)

    alias = f"_r{pairs.number}"
    match = f"{alias}.{paired(parent.me)} = _s.{column(parent.me)}"
    parent.open.joins.append(lambda: f" LEFT JOIN {pairs.name} AS {alias} ON {match}")
    parent.offer(lookup.results[0], f"{alias}.{paired(lookup.results[0])}")
