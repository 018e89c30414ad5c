"""The row of a query that `rng.choice` picks, or that `min` or `max` finds by a key."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from entitydb.compiler.frontend.arithmetic import compare, present, real
from entitydb.compiler.frontend.picks.lists import item_of
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.rows import order_keys, rank
from entitydb.compiler.frontend.values import Value
from entitydb.compiler.ir.nodes import Node, Refusal
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.program import Lookup, Pick
from entitydb.schema.random import HEAVIEST, NO_OPTIONS, ROW_WEIGHT, WEIGHT_OF_QUERY

if TYPE_CHECKING:
    from entitydb.compiler.frontend.queries import TracedQuery


def picked(query: "TracedQuery", draw: Node, weight: Value) -> Value:
    """Give the row that a draw falls on. A query may have none, but a list must have one."""
    t, g = query.t, query.t.graph
    if query.makers and weight is not None:
        raise Mistake(WEIGHT_OF_QUERY)

    def body(lookup: Lookup, row: Value) -> None:
        if weight is None:
            lookup.pick = Pick(draw, g.const(1), g.path)
            return
        size, zero = real(g, t.scalar(query.applied(weight, row))), g.const(0.0)
        fits = g.both(compare(g, ">=", size, zero), compare(g, "<=", size, g.const(HEAVIEST)))
        g.require(fits, ROW_WEIGHT)
        lookup.pick = Pick(draw, size, g.both(g.both(g.path, fits), compare(g, ">", size, zero)))

    def fail() -> Value:
        raise g.fail(NO_OPTIONS)

    lookup = query.look_up(body)
    entity = lookup.choose(g) if lookup.pick else None
    if query.makers:
        return _item(query, entity, fail)
    return query.found(entity) if entity else None


def best(
    query: "TracedQuery", how: str, key: Callable[[Value], Value], otherwise: Callable[[], Value]
) -> Value:
    """Give the first item whose key is the `min` or `max`; `otherwise` is for no items."""
    t, g = query.t, query.t.graph
    found: list[Node] = []

    def body(lookup: Lookup, item: Value) -> None:
        value = key(item)
        keys = [
            present(g, part) for part in order_keys(t, t.scalar(value) if value is None else value)
        ]
        if how == "max":
            keys = [g.node(Op.DESCENDING, part.type, part) for part in keys if not part.is_const]
        lookup.place = rank(g, g.scope, [*g.scope.keys[:-1], g.path], [*keys, lookup.place])
        found.append(query.first_id(lookup))

    if query.look_up(body).gives_commands:
        raise Refusal(f"{how} cannot give commands for each row. Give them in a `for` loop.")
    return _item(query, found[0] if found else None, otherwise)


def _item(query: "TracedQuery", entity: Node | None, otherwise: Callable[[], Value]) -> Value:
    if any(maker.draws for maker in query.makers):
        raise Refusal(
            "One item cannot be taken from items that are made with a draw. "
            "Draw in its `if` or in key=, or after the choice."
        )
    if entity is None:
        return otherwise()
    return query.t.branch(
        query.t.graph.is_none(entity), otherwise, lambda: item_of(query, query.fetched(entity))
    )
