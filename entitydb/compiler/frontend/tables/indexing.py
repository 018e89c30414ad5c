"""Indexing by any value, `in`, and the methods of a dict."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from entitydb.compiler.frontend import calls
from entitydb.compiler.frontend.arithmetic import binary, compare, number
from entitydb.compiler.frontend.captured import MOST_INLINED, is_array, is_table
from entitydb.compiler.frontend.datamodel import comparisons
from entitydb.compiler.frontend.datamodel.sequences import expanded, items_of, sequence, varies
from entitydb.compiler.frontend.datamodel.text import joined, shown
from entitydb.compiler.frontend.numerics import equivalents
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.tables.keys import can_write
from entitydb.compiler.frontend.tables.lazy import (
    among,
    as_series,
    is_large,
    opened,
    possible_items,
    source_of,
)
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import (
    Items,
    LazyMapping,
    LazySequence,
    Native,
    Outer,
    Value,
    describe,
    family,
)
from entitydb.compiler.ir.nodes import INT, Node, Refusal
from entitydb.compiler.ir.operations import Op

_CHANGES_A_LIST = ("append", "extend", "insert", "pop", "remove", "reverse", "sort")


def subscript(t: Tracer, container: Value, index: Value) -> Value:
    """Do `container[index]`, where the index need not be known when compiling."""
    if keyed := as_keyed(t, container, index):
        return t.cases(index, partial(_value_of, t, keyed))
    held = container.value if isinstance(container, Outer) else None
    if isinstance(container, Outer) and not (is_table(held) or is_array(held)):
        raise Refusal(
            f"{describe(container).capitalize()} takes only a constant index. "
            "Use a tuple, list, dict or NumPy array."
        )
    series = as_series(t, container)
    if type(index) is tuple and index and hasattr(series.kind, "ndim"):
        row = subscript(t, series, index[0])
        return t.cases(row, lambda found: subscript(t, found, index[1:])) if index[1:] else row
    return series.at(_place(t, series, index))


def lacks(value: Value, key: Any) -> bool:
    """Tell whether a value is a module-level table that has no such key or index for now."""
    source = source_of(value)
    table: Any = source.value if source else None
    if is_array(table):
        indexes = zip(key if isinstance(key, tuple) else (key,), table.shape, strict=False)
        return any(isinstance(index, int) and not -size <= index < size for index, size in indexes)
    if not is_table(table) or hasattr(table, "__missing__"):
        return False
    if isinstance(table, Mapping):
        return key not in table
    return isinstance(key, int) and not -len(table) <= key < len(table)


def _place(t: Tracer, series: LazySequence, index: Value) -> Node:
    """Count a negative index from the end, and fail if it is out of range."""
    g, zero = t.graph, t.graph.const(0)
    given = number(g, t.scalar(index))
    if given.type != INT:
        raise Mistake("An index must be an integer. Use int().")
    low, high = given.bounds or (-1, float("inf"))
    shortest, longest = series.length.bounds or (0, 2**63)
    if low >= 0 and high < shortest:
        return given
    place = given
    if low < 0:
        from_end = g.select(compare(g, "<", given, zero), series.length, zero)
        place = g.node(Op.ADD, INT, given, from_end)  # their signs differ, so it cannot overflow
        place = binary(g, "+", given, from_end) if given.is_const else place
    inside = g.both(compare(g, ">=", place, zero), compare(g, "<", place, series.length))
    place = _found(t, g.select(inside, place, g.null(INT)), "index out of range: ", given)
    return place if place.is_const else g.node(Op.RETYPE, INT, place, bounds=(0, longest - 1))


def _found(t: Tracer, place: Node, message: str, key: Value) -> Node:
    g = t.graph
    if not place.type.optional:
        return place
    if place.is_const:
        raise g.fail(message, _described(t, key))
    return g.fallible(Op.PRESENT, INT, place, _described(t, key), message=message)


def _described(t: Tracer, key: Value) -> Node:
    g = t.graph
    if not isinstance(key, tuple):
        return shown(t, key)
    parts = [piece for part in key for piece in (g.const(", "), _described(t, part))]
    return joined(g, [g.const("("), *parts[1:], g.const(")")])


def _value_of(t: Tracer, keyed: LazyMapping, key: Value) -> Value:
    if keyed.value_of is None:
        raise Mistake("A set cannot be indexed. Use a tuple.")
    if issubclass(keyed.kind, Counter):
        return _get(t, keyed, key, t.graph.const(0))
    if hasattr(keyed.kind, "__missing__"):
        raise Refusal(
            "A dict that fills in its own keys cannot be indexed. Use .get(key, default)."
        )
    return keyed.value_of(key, _found(t, keyed.find(key), "the dict has no such key: ", key))


def _get(t: Tracer, keyed: LazyMapping, key: Value, default: Value = None, /) -> Value:
    g, value_of = t.graph, keyed.value_of
    assert value_of

    def get(found: Value) -> Value:
        place = keyed.find(found)
        return t.branch(g.is_none(place), lambda: default, lambda: value_of(found, g.assume(place)))

    return t.cases(key, get)


def as_keyed(t: Tracer, value: Value, key: Value = None) -> LazyMapping | None:
    """Give a dict or a large set as what finds its keys, and None for any other value."""
    if isinstance(value, Items) and value.kind is dict:
        return _written_out(t, [k for k, _ in value], lambda: [v for _, v in value], dict)
    held = value.value if isinstance(value, Outer) else None
    if isinstance(held, Mapping) and is_table(held):
        enum = key.type.enum if isinstance(key, Node) else None
        if enum and hasattr(held, "__missing__"):
            return _of_module(t, value, list(enum), dict)
        if not is_large(t, value) or (enum and len(held) <= MOST_INLINED):
            return _of_module(t, value, list(held), type(held))
    found = opened(t, value) if family(value) is None else None
    return found if isinstance(found, LazyMapping) else None


def _of_module(t: Tracer, table: Outer, keys: list[Any], kind: type) -> LazyMapping:
    """A small dict's values are read anew on each run, as other module-level values are."""

    def values() -> list[Value]:
        return [t.captured.child(table, repr(k), partial(_item, k)) for k in keys]

    if kind is dict and hasattr(table.value, "__missing__"):
        values()  # which may add keys
    listed, get = list(table.value), table.get
    t.captured.assumptions.append(lambda env: list(get(env)) == listed)
    return _written_out(t, [calls.fixed(t, key) for key in keys], values, kind, distinct=True)


def _item(key: Any, mapping: Any) -> Any:
    return mapping[key]


def _written_out(
    t: Tracer,
    keys: Sequence[Value],
    values: Callable[[], Sequence[Value]],
    kind: type,
    distinct: bool = False,
) -> LazyMapping:
    g = t.graph

    def find(key: Value) -> Node:
        comparisons.require_hashable(t, [key])
        place = g.null(INT)
        for number_, each in enumerate(keys):  # of equal keys, the last gives the value
            place = g.select(comparisons.contains(t, key, (each,)), g.const(number_), place)
        return place

    def value_at(place: Node) -> Value:
        return among(t, values(), place)

    length = g.const(len(keys))
    if not distinct and comparisons.distinct_count(t, sequence(set, keys)) is not length:  # type: ignore[arg-type]
        return LazyMapping(length, kind, find, lambda _, place: value_at(place))
    listed = LazySequence(length, partial(among, t, keys))
    return LazyMapping(
        length, kind, find, lambda _, at: value_at(at), listed, LazySequence(length, value_at)
    )


def contains(t: Tracer, value: Value, items: Value) -> Node:
    """Do `value in items`."""
    g = t.graph
    if isinstance(items, Outer) and not (is_table(items.value) or is_array(items.value)):
        return comparisons.contains(t, value, items)
    is_searched = can_write(t, value) or isinstance(items, LazySequence)
    found = opened(t, items) if is_searched else expanded(t, items)
    if keyed := as_keyed(t, found):
        return g.negation(g.is_none(t.cases(value, keyed.find)))
    if isinstance(found, LazySequence) and found.contains:
        return t.truth(t.cases(value, found.contains))
    if isinstance(found, LazySequence) and not found.length.is_const:
        tests = [partial(_has, t, value, there, item) for there, item in possible_items(t, found)]
        return t.short_circuit(tests, every=False)
    listed = items_of(t, found) if isinstance(found, LazySequence) else found
    return comparisons.contains(t, value, listed)


def _has(t: Tracer, value: Value, there: Node, item: Callable[[], Value]) -> Node:
    return t.short_circuit([lambda: there, lambda: comparisons.contains(t, value, (item(),))], True)


def keys_of(t: Tracer, value: Value) -> Value:
    """Give what a loop over a dict runs over."""
    keyed = as_keyed(t, value)
    return keyed.keys if keyed and keyed.keys else value


def method(t: Tracer, owner: Value, name: str) -> Native | None:
    """Give a method of a dict, or `index` or `count` of a sequence."""
    if name == "count" and (t.class_of(owner) in (tuple, list) or varies(t, owner)):
        count = calls.fixed(t, equivalents.count)
        return Native(lambda value, /: calls.call(t, count, [owner, value], {}))
    if name == "index" and (family(owner) in (tuple, list) or is_large(t, owner)):
        is_field = name in getattr(t.class_of(owner), "_fields", ())
        return None if is_field else Native(partial(_index, t, owner))
    if family(owner) is list and name in _CHANGES_A_LIST:
        raise Refusal("A list cannot be changed. Make it with a comprehension, or keep a total.")
    if name not in ("get", "keys", "values", "items"):
        return None
    if not (keyed := as_keyed(t, owner)) or not keyed.value_of:
        return None
    if name == "get":
        return Native(partial(_get, t, keyed))
    keys, values = keyed.keys, keyed.values
    if not (keys and values):
        raise Refusal("The keys of this dict may be equal. Write it as a tuple of pairs.")
    pairs = LazySequence(keys.length, lambda place: (keys.at(place), values.at(place)))
    return Native(lambda: {"keys": keys, "values": values, "items": pairs}[name])


def _index(t: Tracer, owner: Value, value: Value, /) -> Node:
    g, place = t.graph, t.graph.null(INT)
    for number_, item in reversed(list(enumerate(items_of(t, owner)))):
        place = g.select(comparisons.contains(t, value, (item,)), g.const(number_), place)
    return _found(t, place, "the sequence has no such item: ", value)
