"""Join lists whose length differs between rows, as in `[me, *neighbours]`."""

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any

from entitydb.compiler.frontend.arithmetic import binary, compare
from entitydb.compiler.frontend.datamodel.sequences import (
    LIST_USES,
    expanded,
    is_over_query,
    items_of,
    sequence,
    varies,
)
from entitydb.compiler.frontend.expressions import unpacked
from entitydb.compiler.frontend.iteration import better, or_else
from entitydb.compiler.frontend.picks import extremes
from entitydb.compiler.frontend.picks.counting import position
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.statements import run_loop_body
from entitydb.compiler.frontend.tables.comprehensions import collected
from entitydb.compiler.frontend.tables.lazy import as_series, concatenated, possible_items
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import (
    Comprehension,
    Frame,
    LazySequence,
    Symbolic,
    Value,
    describe,
    family,
)
from entitydb.compiler.ir.nodes import Node, Refusal
from entitydb.schema.random import NO_OPTIONS, PRIME, WEIGHT_OF_QUERY

_NOTHING = object()  # the best of no items, as None may be an item


def _added(t: Tracer, a: Value, b: Value, in_place: bool) -> Value:
    """Do `a + b`, where either may have a length that differs between rows."""
    kind, other = (x.kind if varies(t, x) else family(expanded(t, x)) or object for x in (a, b))
    if in_place and kind is list:
        raise Refusal("`+=` would change a list in place. Write `a = a + b`.")
    if kind not in (list, tuple) or other is not kind:
        raise Mistake(
            f"Python cannot add {describe(a)} and {describe(b)}. Put each in list(...) first."
        )
    return _joined(t, [x if varies(t, x) else items_of(t, x) for x in (a, b)], kind)


def _displayed(t: Tracer, elements: Sequence[ast.expr], kind: type) -> Value:
    """Do `[a, *b]` or `(a, *b)`."""

    def starred(value: Value) -> Value:
        if is_over_query(t, value) or any(isinstance(x, Symbolic) for x in t.sides(value)):
            return t.handlers[list](t, value)
        return value if varies(t, value) else unpacked(t, value)

    def join(done: list[Value], rest: list[Value]) -> Value:
        if not rest:
            return _joined(t, done, kind)
        if isinstance(rest[0], tuple):
            return join([*done, *rest[:1]], rest[1:])
        return t.cases(rest[0], lambda found: join([*done, starred(found)], rest[1:]))

    parts = [
        starred(t.visit(each.value)) if isinstance(each, ast.Starred) else (t.visit(each),)
        for each in elements
    ]
    return join([], parts)


def _joined(t: Tracer, lists: Sequence[Value], kind: type) -> Value:
    if all(isinstance(each, tuple) for each in lists):
        return sequence(kind, [item for each in lists for item in each])
    if not any(isinstance(each, Symbolic) for each in lists):
        return concatenated(t, [as_series(t, each) for each in lists], kind)
    parts = [part for each in lists for part in _split(t, each)]
    return Chain(t, tuple(parts), _total_size(t, parts), kind)


def _split(t: Tracer, items: Value) -> list[Value]:
    if isinstance(items, Symbolic):
        return [items]
    if isinstance(items, tuple):
        return [(item,) for item in items]
    g = t.graph
    return [
        LazySequence(g.select(there, g.const(1), g.const(0)), lambda _, item=item: item(), list)  # type: ignore[misc]
        for there, item in possible_items(t, items)
    ]


def _total_size(t: Tracer, parts: Sequence[Value]) -> Node:
    return reduce(partial(binary, t.graph, "+"), (as_series(t, part).length for part in parts))


@dataclass(frozen=True, eq=False)
class Chain(Symbolic):
    """Lists over a query, and lists of at most one item. Each use goes through them in turn."""

    t: Tracer
    parts: tuple[Value, ...]
    size: Node = field()  # with no default, unlike the base class's
    kind: type = list
    maker: tuple[Comprehension, Frame] | None = None  # what the items have yet to go through
    of_tuples: bool = False

    @property
    def makes_tuples(self) -> bool:
        if self.of_tuples or self.maker:
            return self.of_tuples
        return any(extremes.compares_tuples(self.t, part) for part in self.parts)

    def attribute(self, name: str) -> Value:
        raise Refusal(LIST_USES)

    def opened(self) -> "Chain":
        return self

    def mapped(self, node: Comprehension | None, frame: Frame) -> "Chain":
        if node is None:
            return self
        return replace(self, maker=(node, frame), of_tuples=isinstance(node.elt, ast.Tuple))

    def _made(self) -> Iterator[Value]:
        """Give the parts one by one, as making an item may draw or fail."""
        for part in self.parts:
            if self.maker is None:
                yield part
            elif isinstance(part, Symbolic):
                yield part.mapped(*self.maker)
            else:
                yield collected(self.t, list, *self.maker, part)

    def listed(self, kind: type) -> "Chain":
        parts = tuple(p.listed(list) if isinstance(p, Symbolic) else p for p in self._made())
        return replace(self, parts=parts, size=_total_size(self.t, parts), kind=kind, maker=None)

    def _with_item(self, part: Value, use: Callable[[Value], Value], otherwise: Value) -> Value:
        """Use the item of a short part, where it has one."""
        for there, item in possible_items(self.t, as_series(self.t, part)):
            return self.t.branch(there, lambda: use(item()), lambda: otherwise)  # noqa: B023
        return otherwise

    def loop(self, node: ast.For) -> None:
        for part in self._made():
            if isinstance(part, Symbolic):
                part.loop(node)
            else:
                self._with_item(part, partial(run_loop_body, self.t, node), None)

    def reduce(
        self, how: str, accepts: Callable[[Value], Node], term: Callable[[], Value]
    ) -> Value:
        return self._reduced(
            how,
            lambda rows: rows.reduce(how, accepts, term),
            lambda item: self.t.branch(accepts(item), term, lambda: None),
        )

    def reduce_items(self, how: str, term: Callable[[Value], Value]) -> Value:
        return self._reduced(how, lambda rows: rows.reduce_items(how, term), term)

    def _reduced(
        self, how: str, of_rows: Callable[[Symbolic], Value], of_item: Callable[[Value], Value]
    ) -> Value:
        t, g = self.t, self.t.graph

        def of_part(part: Value) -> Value:
            is_rows = isinstance(part, Symbolic)
            return of_rows(part) if is_rows else self._with_item(part, of_item, None)

        if how == "any":
            found = g.false
            for part in self._made():
                found = t.branch(found, lambda: g.true, lambda: t.truth(of_part(part)))  # noqa: B023
            return found
        terms = [found for part in self._made() if (found := of_part(part)) is not None]
        if not all(isinstance(each, Node) for each in terms):
            raise Refusal(f"{how} with a key can have only the one `for`, over the query.")
        if how == "sum":
            zero = g.const(0)
            return reduce(partial(binary, g, "+"), (or_else(t, x, zero) for x in terms), zero)
        return reduce(partial(better, t, how), terms) if terms else None

    def best(
        self, how: str, key: Callable[[Value], Value], otherwise: Callable[[], Value]
    ) -> Value:
        t, so_far = self.t, None

        def challenge(item: Value) -> Value:
            if item is _NOTHING:
                return so_far
            next_draw, pair = position(t), (key(item), item)
            if position(t) is not next_draw:  # a query's best item is asked for its key twice
                raise Refusal(
                    "A key that draws cannot rank a joined list. Use rng.choice of those that tie."
                )
            return extremes.better_pair(t, how, so_far, pair)

        for part in self._made():
            if isinstance(part, Symbolic):
                so_far = t.cases(part.best(how, key, lambda: _NOTHING), challenge)
            else:
                so_far = self._with_item(part, challenge, so_far)
        return extremes.item_of_pair(t, so_far, otherwise)

    def at(self, place: Node) -> Value:
        parts = [as_series(self.t, part) for part in self.parts]
        return concatenated(self.t, parts, self.kind).at(place)

    def pick(self, draw: Node, weight: Value) -> Value:
        g = self.t.graph
        if weight is not None:
            raise Mistake(WEIGHT_OF_QUERY)
        g.require(compare(g, ">", self.size, g.const(0)), NO_OPTIONS)
        return self.at(binary(g, "//", binary(g, "*", draw, self.size), g.const(PRIME)))


HANDLERS: dict[Any, Callable[..., Value]] = {ast.Add: _added, ast.Starred: _displayed}
