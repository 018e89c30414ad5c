"""Trace a `Query` parameter. Each use becomes a look-up: a scope of pairs of caller and row."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce

from entitydb.compiler.frontend import calls
from entitydb.compiler.frontend.arithmetic import compare, number, plain, widened
from entitydb.compiler.frontend.iteration import or_else
from entitydb.compiler.frontend.links import TracedLinked, row_values, traced_linked
from entitydb.compiler.frontend.loops import Variables
from entitydb.compiler.frontend.picks import claiming
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.rows import (
    CLAIM_LIMIT,
    narrow,
    order_keys,
    rank,
)
from entitydb.compiler.frontend.search import Search, holder, inside, traced_search
from entitydb.compiler.frontend.statements import run_loop_body
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import (
    Choice,
    Native,
    Outer,
    Record,
    Symbolic,
    Value,
    describe,
)
from entitydb.compiler.ir.nodes import BOOL, FLOAT, INT, Dead, Node, Refusal, Scope, Type
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.program import DIRECT, SPACE, Lookup
from entitydb.schema.links import NOT_GIVEN
from entitydb.schema.query import AFTER_LIMIT, ANY_ROW, TWO_WITHIN, Query
from entitydb.schema.selection import Filter, Selection, parse_filter
from entitydb.schema.tables import ENTITIES, ID

_FROZEN = (
    "To change another entity, send it an event, and assign in that event's handler. cmd.add "
    "replaces the whole component, so of several callers' changes it would keep only the last."
)
_FILTERS = ("having", "without", "any_of")
_READS = ("count", "first", "get", "find", "nearest", "claim")
_METHODS = (*_FILTERS, "where", "order_by", "limit", "within", "linked", *_READS)
Row = tuple[Value, ...]


@dataclass(frozen=True, eq=False)
class TracedQuery(Symbolic):
    """A query parameter, with the steps that have been applied to it so far."""

    t: Tracer
    me: Node
    selection: Selection
    in_handler: bool
    callers: Selection  # the entities that the system runs on
    tests: tuple[Value, ...] = ()
    keys: tuple[Value, ...] = ()
    most: Node | None = None
    around: Search | None = None
    links: tuple[TracedLinked, ...] = ()
    claims: list[Node] = field(default_factory=list)  # shared by all that derive from a parameter

    def attribute(self, name: str) -> Value:
        if name not in _METHODS:
            kind = Refusal if hasattr(Query, name) else Mistake
            raise kind(f"A query has no {name!r} here. Its methods are: {', '.join(_METHODS)}.")
        if self.most and name not in ("count", "first"):
            raise Mistake(CLAIM_LIMIT if name == "claim" else AFTER_LIMIT.format(name))
        return Native(partial(self.narrowed, name) if name in _FILTERS else getattr(self, name))

    def narrowed(self, how: str, /, *types: Value) -> "TracedQuery":
        remedy = "A filter must be a class or a fixed enum member. Compare states in .where()."
        kinds = [k.value if isinstance(k, Outer) else self.t.constant(k, remedy) for k in types]
        filters = tuple(map(parse_filter, kinds))
        self.t.tables += [wanted.table for wanted in filters]
        return replace(self, selection=self.selection.narrowed(how, filters))

    def where(self, predicate: Value) -> "TracedQuery":
        return replace(self, tests=(*self.tests, _function(predicate)))

    def order_by(self, key: Value) -> "TracedQuery":
        return replace(self, keys=(*self.keys, _function(key)))

    def limit(self, count: Value) -> "TracedQuery":
        g = self.t.graph
        most = number(g, self.t.scalar(count))
        if most.type != INT:
            raise Mistake("limit needs an integer. Use int().")
        g.require(compare(g, ">=", most, g.const(0)), "limit must be at least 0")
        return replace(self, most=most)

    def within(
        self, at: Value, radius: Value, *, metric: Value = None, wrap: Value = None
    ) -> "TracedQuery":
        if self.around:
            raise Mistake(TWO_WITHIN)
        around = traced_search(self.t, self.selection, at, self.t.scalar(radius), metric, wrap)
        return replace(self._placed(around), around=around)

    def linked(
        self,
        kind: Value,
        *,
        source: Value = NOT_GIVEN,
        target: Value = NOT_GIVEN,
        depth: Value = NOT_GIVEN,
    ) -> "TracedQuery":
        linked = traced_linked(self.t, kind, source, target, depth)
        selection = self.selection.along(linked.route.table, linked.chains)
        return replace(self, links=(*self.links, linked), selection=selection)

    def _placed(self, search: Search) -> "TracedQuery":
        return replace(self, selection=self.selection.narrowed("having", (Filter(search.table),)))

    def _call(self, function: Value, row: Row) -> Value:
        return self.t.cases(function, lambda found: calls.call(self.t, found, list(row), {}))

    def _passes(self, test: Value, row: Row) -> Node:
        return self.t.truth(self._call(test, row))

    def _point(self, search: Search, read: Callable[[str, str, Type], Node]) -> tuple[Node, ...]:
        point = [read(search.table.name, axis, kind) for axis, kind in search.axes]
        return inside(self.t.graph, point, search.wrap)

    def look_up(
        self,
        body: Callable[[Lookup, Row], None],
        nearest: Search | None = None,
        indexed: bool = True,
        variables: Variables | None = None,
    ) -> Lookup:
        """Trace the filters and then `body` in a new scope, whose rows are this query's."""
        t, g = self.t, self.t.graph
        outer, path, heap, depth = g.scope, g.path, t.heap, len(t.frames)
        g.scope = scope = Scope(
            outer, outer.depth + 1, facts=outer.facts | g.facts(path), entry=path
        )
        g.path, t.heap = g.true, dict(heap)
        if variables:  # before the filters: Python calls those between the turns of a loop
            variables.enter()
        entity = g.column(None, "id", INT)
        scope.keys = [g.column(None, str(place), INT) for place in range(len(outer.keys))] + [
            entity
        ]
        search = (self.around or nearest) if indexed and not self.links else None
        lookup = Lookup(scope, path, self.selection, entity, search, limited=self.most is not None)
        try:
            row = row_values(t, self.selection, self.links, entity, g.column, _FROZEN)
            self._filter_and_order(lookup, row, nearest)
            scope.order = [*outer.order, t.next_site(), lookup.place]
            body(lookup, row)
        except Dead:
            del t.frames[depth:]
        g.scope, g.path, t.heap = outer, path, heap
        outer.lookups.append(lookup)
        return lookup

    def _filter_and_order(self, lookup: Lookup, row: Row, nearest: Search | None) -> None:
        t, g = self.t, self.t.graph

        def point(search: Search) -> Sequence[Node]:
            if search is lookup.search:
                return [g.column(SPACE, str(axis), FLOAT) for axis in range(len(search.at))]
            return self._point(search, g.column)

        for linked in self.links:
            narrow(t, linked.reaches(g, lookup.entity))
        if self.around:
            direct = g.column(SPACE, DIRECT, BOOL) if self.around is lookup.search else None
            narrow(t, self.around.holds(g, point(self.around), direct))
        elif nearest and lookup.search:  # it widens in steps, each no further than `reach`
            lookup.reach = g.param(("reach", t.next_site().data), FLOAT, None)
            narrow(t, compare(g, "<=", nearest.distance(g, point(nearest)), lookup.reach))
        for test in self.tests:
            narrow(t, self._passes(test, row))
        keys = [nearest.distance(g, point(nearest))] if nearest else []
        keys += [key for function in self.keys for key in order_keys(t, self._call(function, row))]
        lookup.order = keys
        if keys or self.most:
            lookup.place = rank(g, g.scope, [*g.scope.keys[:-1], g.path], [*keys, lookup.entity])
        if self.most:
            narrow(t, compare(g, "<=", lookup.place, self.most))

    def _gathered(self, lookup: Lookup, how: str, term: Node) -> Node:
        """Give the caller the sum, min or max of a term over the rows on the present path."""
        g = self.t.graph
        return lookup.gather(g, how, g.select(g.path, term, g.null(term.type)))

    def reduce(
        self, how: str, accepts: Callable[[Value], Node], term: Callable[[], Value]
    ) -> Value:
        t, g = self.t, self.t.graph

        def body(lookup: Lookup, row: Row) -> None:
            narrow(t, accepts(row))
            if (value := term()) is None:
                return
            if how == "any":
                narrow(t, t.truth(value))
                value = g.const(1)
            value = plain(g, value)
            if value.type.kind not in ("bool", "int", "float", "str"):
                hint = " Use .value or .name." if value.type.enum else ""
                kind = Mistake if value.type.enum else Refusal
                raise kind(f"{how} needs numbers or text, and this is {value.type}.{hint}")
            value = widened(g, value, "int") if value.type.kind == "bool" else value
            self._gathered(lookup, "sum" if how == "any" else how, value)

        results = self.look_up(body).results
        return results[0] if results else None

    def count(self) -> Node:
        g = self.t.graph
        total: Node = or_else(
            self.t, self.reduce("sum", lambda _: g.true, lambda: g.const(1)), g.const(0)
        )
        return total

    def loop(self, node: ast.For) -> None:
        t, variables = self.t, Variables(self.t, node)
        results: dict[str, Node] = {}

        def body(lookup: Lookup, row: Row) -> None:
            run_loop_body(t, node, row)
            for name, total in variables.totals.items():
                if total.terms:
                    results[name] = lookup.gather(t.graph, total.how, total.term(t))

        self.look_up(body, variables=variables)
        variables.leave(results)

    def first(self) -> Value:
        return self._best(None)

    def nearest(self, at: Value, *, metric: Value = None, wrap: Value = None) -> Value:
        search = traced_search(self.t, self.selection, at, None, metric, wrap)
        return self._placed(search)._best(search)

    def _best(self, nearest: Search | None) -> Value:
        t, g = self.t, self.t.graph

        def body(lookup: Lookup, row: Row) -> None:
            if lookup.place is lookup.entity:
                self._gathered(lookup, "min", lookup.entity)
                return
            # Callers that share an answer need the runner-up too, in case the best is themselves.
            places = (1,) if lookup.search else (1, 2)
            narrow(t, compare(g, "<=", lookup.place, g.const(len(places))))
            for place in places:
                there = compare(g, "==", lookup.place, g.const(place))
                self._gathered(lookup, "min", g.select(there, lookup.entity, g.null(INT)))

        results = self.look_up(body, nearest).results
        return (
            self.found(reduce(partial(g.node, Op.COALESCE, INT.nullable), results))
            if results
            else None
        )

    def _reader(self, entity: Node) -> Callable[[str, str, Type], Node]:
        g = self.t.graph
        return lambda table, name, kind: g.node(
            Op.FETCH, kind, entity, data=(table, name), scope=self.me.scope
        )

    def _fetched(self, entity: Node) -> Row:
        known, read = self.t.graph.assume(entity), self._reader(entity)
        return row_values(self.t, self.selection, self.links, known, read, _FROZEN)

    def found(self, entity: Node) -> Choice:
        g = self.t.graph
        return Choice(g.negation(g.is_none(entity)), self._fetched(entity), None)

    def find(self, kind: Value, /, **key: Value) -> Value:
        return self.get(holder(self.t, kind, key, self.me.scope))

    def get(self, entity: Value) -> Value:
        t, g = self.t, self.t.graph
        if entity is None:
            return None
        if not isinstance(entity, Node) or entity.type.kind != "int":
            raise Mistake(f"get needs an entity's id, and this is {describe(entity)}.")
        read, row, selection = self._reader(entity), self._fetched(entity), self.selection

        def has(wanted: Filter) -> Node:
            if wanted.state is None:
                return g.negation(g.is_none(read(wanted.table.name, ID, INT.nullable)))
            state = read(wanted.table.name, "state", Type("str", optional=True))
            return compare(g, "==", state, g.const(wanted.state))

        facts = [has(wanted) for wanted in selection.required or [Filter(ENTITIES)]]
        facts += [g.negation(has(unwanted)) for unwanted in selection.without]
        facts += [reduce(g.either, map(has, group)) for group in selection.any_of]
        facts += [linked.reaches(g, g.assume(entity)) for linked in self.links]
        tests: list[Callable[[], Node]] = [lambda: reduce(g.both, facts)]
        if around := self.around:
            tests.append(lambda: around.holds(g, self._point(around, read)))
        tests += [partial(self._passes, test, row) for test in self.tests]
        return Choice(t.short_circuit(tests, every=True), row, None)

    def claim(self, *, same: Value = ANY_ROW) -> Value:
        return claiming.claim(self, same)


def _function(value: Value) -> Value:
    if isinstance(value, Node | tuple | Record | None):
        raise Mistake(
            "It takes a lambda with one argument per type, as in `lambda pos: pos.x > 0`."
        )
    return value
