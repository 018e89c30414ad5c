"""The row of a query that `rng.choice` picks, or that `min` or `max` finds by a key."""

from collections.abc import Callable
from itertools import permutations
from typing import TYPE_CHECKING

from entitydb.compiler.frontend.arithmetic import binary, compare, present, real
from entitydb.compiler.frontend.mathematics import extreme
from entitydb.compiler.frontend.picks.lists import FirstDraws, first_draws, item_of
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.rows import order_keys, rank
from entitydb.compiler.frontend.values import Value
from entitydb.compiler.ir.nodes import INT, Node, Refusal
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.program import Lookup, Pick
from entitydb.schema.random import HEAVIEST, NO_OPTIONS, PRIME, ROW_WEIGHT, WEIGHT_OF_QUERY

if TYPE_CHECKING:
    from entitydb.compiler.frontend.queries import TracedQuery


def picked(query: "TracedQuery", draw: Node, weight: Value) -> Value:
    """Give the row that a draw falls on. A query may have none, but a list must have one."""
    t, g = query.t, query.t.graph
    if query.makers and weight is not None:
        raise Mistake(WEIGHT_OF_QUERY)
    draws: FirstDraws = {}

    def body(lookup: Lookup, row: Value) -> None:
        draws.update(first_draws(query))
        if weight is None:
            lookup.pick = Pick(draw, g.const(1), g.path)
            return
        size, zero = real(g, t.scalar(query.applied(weight, row))), g.const(0.0)
        fits = g.both(compare(g, ">=", size, zero), compare(g, "<=", size, g.const(HEAVIEST)))
        g.require(fits, ROW_WEIGHT)
        lookup.pick = Pick(draw, size, g.both(g.both(g.path, fits), compare(g, ">", size, zero)))

    def find_draws(again: Lookup, _: Value) -> None:
        assert entity
        draws.update(_draws_of(query, again, compare(g, "==", again.entity, entity)))

    def fail() -> Value:
        raise g.fail(NO_OPTIONS)

    lookup = query.look_up(body)
    # No query yields its caller, and a test of that would keep callers from sharing one pass.
    others = [g.negation(compare(g, "==", *ids)) for ids in permutations((lookup.entity, query.me))]
    lookup.scope.filters = [test for test in lookup.scope.filters if test not in others]
    entity = lookup.choose(g) if lookup.pick else None
    if not query.makers:
        return query.found(entity) if entity else None
    if draws:
        query.look_up(find_draws)
    return _item(query, entity, draws, fail)


def item_at(query: "TracedQuery", place: Node) -> Value:
    """Index a list, by the least draw that would pick that place."""
    g, one = query.t.graph, query.t.graph.const(1)
    assert query.size
    scaled = binary(g, "-", binary(g, "*", place, g.const(PRIME)), one)
    below = binary(g, "//", scaled, extreme(g, "max", [query.size, one]))
    return picked(query, binary(g, "+", below, one), None)


def best(
    query: "TracedQuery", how: str, key: Callable[[Value], Value], otherwise: Callable[[], Value]
) -> Value:
    """Give the first item whose key is the `min` or `max`; `otherwise` is for no items."""
    t, g = query.t, query.t.graph
    found: list[Node] = []
    draws: FirstDraws = {}

    def body(lookup: Lookup, item: Value) -> None:
        value = key(item)
        keys = [
            present(g, part) for part in order_keys(t, t.scalar(value) if value is None else value)
        ]
        if how == "max":
            keys = [g.node(Op.DESCENDING, part.type, part) for part in keys if not part.is_const]
        lookup.place = rank(g, g.scope, [*g.scope.keys[:-1], g.path], [*keys, lookup.place])
        found.append(query.first_id(lookup))
        draws.update(_draws_of(query, lookup, compare(g, "==", lookup.place, g.const(1))))

    if query.look_up(body).gives_commands:
        raise Refusal(f"{how} cannot give commands for each row. Give them in a `for` loop.")
    return _item(query, found[0] if found else None, draws, otherwise)


def _draws_of(query: "TracedQuery", lookup: Lookup, wanted: Node) -> FirstDraws:
    """Give the caller the first draws of its one row that is on the path and `wanted`."""
    g = query.t.graph
    return {
        maker: g.assume(lookup.gather(g, "min", g.select(g.both(g.path, wanted), n, g.null(INT))))
        for maker, n in first_draws(query).items()
    }


def _item(
    query: "TracedQuery", entity: Node | None, draws: FirstDraws, otherwise: Callable[[], Value]
) -> Value:
    if entity is None:
        return otherwise()
    is_none = query.t.graph.is_none(entity)
    return query.t.branch(is_none, otherwise, lambda: item_of(query, entity, draws))
