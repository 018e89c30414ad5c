"""Trace a `Query` parameter. Each use becomes a look-up: a scope of pairs of caller and row."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce

from entitydb.compiler.frontend import calls
from entitydb.compiler.frontend.arithmetic import compare, number, plain, widened
from entitydb.compiler.frontend.datamodel.sequences import LIST_USES
from entitydb.compiler.frontend.iteration import or_else
from entitydb.compiler.frontend.links import TracedLinked, row_values, traced_linked
from entitydb.compiler.frontend.loops import Variables
from entitydb.compiler.frontend.picks import choosing, claiming, lists
from entitydb.compiler.frontend.picks.counting import Counter, advance, position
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
    Comprehension,
    Frame,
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
    "replaces the whole component, so of several callers' changes it would keep only the last. "
    'Or let entities change each other one after another: @system(turns="random").'
)
_DRAW_BEFORE_NEAREST = (
    "A lambda that draws cannot come before nearest(), which need not visit every row. "
    "Use within(...).order_by(...).first()."
)
_LATE_SORT = (
    "Its query is sorted by draws when the generator is made, and there is another draw before "
    "it is read. Write the generator where it is used."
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
    makers: tuple[lists.ItemMaker, ...] = ()  # the lists and generators that its rows go through
    size: Node | None = None
    kind: type = list
    opened_at: Node | None = None  # the number of the next draw when a generator took it
    claims: list[Node] = field(default_factory=list)  # shared by all that derive from a parameter

    def attribute(self, name: str) -> Value:
        if self.makers:
            raise Refusal(LIST_USES)
        if name not in _METHODS:
            kind = Refusal if hasattr(Query, name) else Mistake
            raise kind(f"A query has no {name!r} here. Its methods are: {', '.join(_METHODS)}.")
        if self.most and name not in ("count", "first"):
            raise Mistake(CLAIM_LIMIT if name == "claim" else AFTER_LIMIT.format(name))
        if name == "count":
            return Native(lambda: self.count())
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

    def applied(self, function: Value, row: Row) -> Value:
        return self.t.cases(function, lambda found: calls.call(self.t, found, list(row), {}))

    def _passes(self, test: Value, row: Row) -> Node:
        return self.t.truth(self.applied(test, row))

    def _sorts(self, key: Value, row: Row) -> Node:
        """Python asks for the key of even a single row, which may draw or fail."""
        self.applied(key, row)
        return self.t.graph.true

    def _point(self, search: Search, read: Callable[[str, str, Type], Node]) -> tuple[Node, ...]:
        point = [read(search.table.name, axis, kind) for axis, kind in search.axes]
        return inside(self.t.graph, point, search.wrap)

    def look_up(
        self,
        body: Callable[[Lookup, Value], None],
        nearest: Search | None = None,
        indexed: bool = True,
        variables: Variables | None = None,
        stops: bool = False,
    ) -> Lookup:
        """Trace the filters and then `body` in a new scope, whose rows are this query's.

        If it `stops`, Python goes no further than the first row that gets through the body.
        """
        t, g = self.t, self.t.graph
        outer, path, heap, depth = g.scope, g.path, t.heap, len(t.frames)
        is_late = self.opened_at not in (None, position(t))
        lookup = self._entered((self.around or nearest) if indexed and not self.links else None)
        if variables:  # before the filters: Python calls those between the turns of a loop
            variables.enter()
        counter = Counter(t, lookup)
        replay = lists.Replay(self, counter)
        try:
            row = row_values(t, self.selection, self.links, lookup.entity, g.column, _FROZEN)
            self._filter(lookup, row, nearest)
            self._order(lookup, row, nearest, counter)
            if counter.has_drawn and (nearest or (self.keys and is_late)):
                raise Refusal(_DRAW_BEFORE_NEAREST if nearest else _LATE_SORT)
            g.scope.order = [*outer.order, t.next_site(), lookup.place]
            body(lookup, replay.item(row))
        except Dead:
            del t.frames[depth:]
            g.path = g.false
        draws = counter.total(stops)
        g.scope, g.path, t.heap = outer, path, heap
        advance(t, draws if replay.is_present else g.const(0))
        outer.lookups.append(lookup)
        return lookup

    def _entered(self, search: Search | None) -> Lookup:
        t, g = self.t, self.t.graph
        outer, path = g.scope, g.path
        g.scope = Scope(outer, outer.depth + 1, facts=outer.facts | g.facts(path), entry=path)
        g.path, t.heap = g.true, dict(t.heap)
        entity = g.column(None, "id", INT)
        g.scope.keys = [*(g.column(None, str(n), INT) for n in range(len(outer.keys))), entity]
        return Lookup(g.scope, path, self.selection, entity, search, limited=self.most is not None)

    def _place(self, lookup: Lookup, search: Search) -> Sequence[Node]:
        g = self.t.graph
        if search is lookup.search:
            return [g.column(SPACE, str(axis), FLOAT) for axis in range(len(search.at))]
        return self._point(search, g.column)

    def _filter(self, lookup: Lookup, row: Row, nearest: Search | None) -> None:
        t, g, point = self.t, self.t.graph, partial(self._place, lookup)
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

    def _order(self, lookup: Lookup, row: Row, nearest: Search | None, counter: Counter) -> None:
        t, g = self.t, self.t.graph
        keys = [nearest.distance(g, self._place(lookup, nearest))] if nearest else []
        if self.keys:  # Python tests all the rows, then asks for all their keys, and then sorts
            counter.go_round_again()
            keys += [key for each in self.keys for key in order_keys(t, self.applied(each, row))]
            counter.go_round_again()
        elif self.most and counter.has_drawn:
            narrow(t, counter.within_limit(self.most))
            return
        lookup.order = keys
        if keys or self.most:
            lookup.place = rank(g, g.scope, [*g.scope.keys[:-1], g.path], [*keys, lookup.entity])
            counter.order = lookup.place
        if self.most:
            narrow(t, compare(g, "<=", lookup.place, self.most))

    def _gathered(self, lookup: Lookup, how: str, term: Node) -> Node:
        """Give the caller the sum, min or max of a term over the rows on the present path."""
        g = self.t.graph
        return lookup.gather(g, how, g.select(g.path, term, g.null(term.type)))

    def reduce(
        self, how: str, accepts: Callable[[Value], Node], term: Callable[[], Value]
    ) -> Value:
        def of_row(row: Value) -> Value:
            narrow(self.t, accepts(row))
            return term()

        return self.reduce_items(how, of_row)

    def reduce_items(self, how: str, term: Callable[[Value], Value]) -> Value:
        t, g = self.t, self.t.graph

        def body(lookup: Lookup, row: Row) -> None:
            if (value := term(row)) is None:
                return
            if how == "any":
                narrow(t, t.truth(value))
                value = g.const(1)
            if not isinstance(value, Node):
                raise Refusal(f"{how} with a key can have only the one `for`, over the query.")
            value = plain(g, value)
            if value.type.kind not in ("bool", "int", "float", "str", "date", "datetime"):
                hint = " Use .value or .name." if value.type.enum else ""
                kind = Mistake if value.type.enum else Refusal
                raise kind(f"{how} needs numbers or text, and this is {value.type}.{hint}")
            value = widened(g, value, "int") if value.type.kind == "bool" else value
            results.append(self._gathered(lookup, "sum" if how == "any" else how, value))

        results: list[Node] = []
        self.look_up(body, stops=how == "any")
        return results[0] if results else None

    def count(self, spare: bool = False) -> Node:
        g, totals = self.t.graph, list[Node]()

        def body(lookup: Lookup, _: Value) -> None:
            totals.append(lookup.gather(g, "sum", g.select(g.path, g.const(1), g.null(INT)), spare))

        self.look_up(body)
        total: Node = or_else(self.t, totals[0] if totals else None, g.const(0))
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
        ids: list[Node] = []
        self.look_up(lambda lookup, _: ids.append(self.first_id(lookup)), nearest, stops=True)
        return self.found(ids[0]) if ids else None

    def first_id(self, lookup: Lookup) -> Node:
        """Give the caller the id of the first of its rows on the present path, or None."""
        g, entity = self.t.graph, lookup.entity
        if lookup.place is entity:
            return self._gathered(lookup, "min", entity)
        # Callers that share an answer need the runner-up too, in case the best is themselves.
        places = [g.const(1)] if lookup.search else [g.const(1), g.const(2)]
        narrow(self.t, compare(g, "<=", lookup.place, places[-1]))
        ids = (g.select(compare(g, "==", lookup.place, n), entity, g.null(INT)) for n in places)
        results = [self._gathered(lookup, "min", each) for each in ids]
        return reduce(partial(g.node, Op.COALESCE, INT.nullable), results)

    def best(
        self, how: str, key: Callable[[Value], Value], otherwise: Callable[[], Value]
    ) -> Value:
        return choosing.best(self, how, key, otherwise)

    def pick(self, draw: Node, weight: Value) -> Value:
        return choosing.picked(self, draw, None if weight is None else _function(weight))

    def opened(self) -> "TracedQuery":
        return self if self.makers else replace(self, opened_at=position(self.t))

    def mapped(self, node: Comprehension | None, frame: Frame) -> "TracedQuery":
        return replace(self, makers=(*self.makers, lists.ItemMaker(node, frame)))

    def listed(self, kind: type) -> "TracedQuery":
        is_made = self.makers[-1].heap is not None
        return replace(self if is_made else lists.made(self), kind=kind)

    def at(self, place: Node) -> Value:
        return choosing.item_at(self, place)

    @property
    def makes_tuples(self) -> bool:
        return any(maker.makes_tuples for maker in self.makers[-1:])

    def _reader(self, entity: Node) -> Callable[[str, str, Type], Node]:
        g = self.t.graph
        return lambda table, name, kind: g.node(
            Op.FETCH, kind, entity, data=(table, name), scope=self.me.scope
        )

    def fetched(self, entity: Node) -> Row:
        known, read = self.t.graph.assume(entity), self._reader(entity)
        return row_values(self.t, self.selection, self.links, known, read, _FROZEN)

    def found(self, entity: Node) -> Choice:
        g = self.t.graph
        return Choice(g.negation(g.is_none(entity)), self.fetched(entity), None)

    def find(self, kind: Value, /, **key: Value) -> Value:
        return self.get(holder(self.t, kind, key, self.me.scope))

    def get(self, entity: Value) -> Value:
        t, g = self.t, self.t.graph
        if entity is None:
            return None
        if not isinstance(entity, Node) or entity.type.kind != "int":
            raise Mistake(f"get needs an entity's id, and this is {describe(entity)}.")
        read, row, selection = self._reader(entity), self.fetched(entity), self.selection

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
        tests += [partial(self._sorts, key, row) for key in self.keys]
        return Choice(t.short_circuit(tests, every=True), row, None)

    def claim(self, *, same: Value = ANY_ROW) -> Value:
        return claiming.claim(self, same)


def _function(value: Value) -> Value:
    if isinstance(value, Node | tuple | Record | None):
        raise Mistake(
            "It takes a lambda with one argument per type, as in `lambda pos: pos.x > 0`."
        )
    return value
