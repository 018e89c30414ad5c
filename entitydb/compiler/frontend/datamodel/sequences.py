"""Tuples, lists, ranges, sets and iterators: each has a fixed length, and its own rules."""

from collections.abc import Callable, Iterable, Mapping, Set
from enum import Enum

from entitydb.compiler.frontend.captured import MAX_ITEMS, is_array, is_table
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import (
    Choice,
    Generator,
    Items,
    LazyMapping,
    LazySequence,
    Outer,
    Stream,
    Symbolic,
    Value,
    describe,
    family,
)
from entitydb.compiler.ir.nodes import STR, Node, Refusal

CONSTANT_ITEMS = "It needs a tuple, list, range, dict or query."
NO_FIXED_LENGTH = (
    "Its length is too great, or not known when compiling. Loop over it with `for`, or use a "
    "generator inside sum, any, all, min or max."
)
LIST_USES = (
    "A list over a query can be indexed, joined by `+`, looped over, counted, and given to "
    "rng.choice, sum, any, all, min or max. To sort or cut it, use the query's .order_by(...) "
    "and .limit(n)."
)
_READ = "read"


def sequence(kind: type, items: Iterable[Value]) -> tuple[Value, ...]:
    if kind is tuple:
        return tuple(items)
    made = Items(items)
    made.kind = kind
    return made


def consume(t: Tracer, iterator: Stream | Generator | LazySequence) -> None:
    """Note that an iterator is being read, which Python can do only once."""

    def was_read(state: Value) -> bool:
        if not isinstance(state, Choice):
            return state is _READ
        known = t.graph.known(state.condition)
        in_then = known is not False and was_read(state.then)
        return in_then or (known is not True and was_read(state.otherwise))

    # In a query's loop or lambda, the first row would use it up.
    if iterator.scope is not t.graph.scope or was_read(t.heap.get((iterator, _READ))):
        raise Refusal(
            "A generator, zip or enumerate can be read only once. Write it out where it is used."
        )
    t.heap[iterator, _READ] = _READ


def is_over_query(t: Tracer, value: Value) -> bool:
    """Tell whether a value is a generator whose first `for` is over a query's rows."""
    if not isinstance(value, Generator):
        return False
    return all(isinstance(side, Symbolic) for side in t.sides(value.first))


def as_query(t: Tracer, generator: Generator) -> Value:
    """Read such a generator, as a query whose rows are its items."""
    consume(t, generator)
    return t.cases(generator.first, lambda rows: rows.mapped(generator.node, generator.frame))


def turns(t: Tracer, value: Value) -> list[Callable[[], Value]]:
    """Give a function for each turn of a loop, which yields that turn's item or fails."""
    if not isinstance(value, Stream):
        return [_giving(item) for item in items_of(t, value)]
    consume(t, value)
    steps = [_giving(item) for item in value.items]
    if failure := value.failure:

        def fail() -> Value:
            raise t.graph.fail(failure)

        steps.append(fail)
    return steps


def _giving(item: Value) -> Callable[[], Value]:
    return lambda: item


def expanded(t: Tracer, value: Value) -> Value:
    """Trace a long sequence or set item by item, for what can take it in no other way."""

    def is_long(side: Value) -> bool:
        if isinstance(side, Outer):
            return is_table(side.value) and not hasattr(side.value, "keys")
        return isinstance(side, LazySequence) and issubclass(side.kind, tuple | list | range)

    def whole(side: Value) -> Value:
        if not is_long(side):
            return side
        if isinstance(side, Outer):
            return t.captured.items(side)
        return sequence(side.kind, items_of(t, side))

    return t.cases(value, whole) if any(map(is_long, t.sides(value))) else value


def _listed(t: Tracer, lazy: LazySequence) -> tuple[Value, ...]:
    t.prefer_constant(lazy.length)
    if not lazy.length.is_const or lazy.length.data > MAX_ITEMS:
        raise Refusal(NO_FIXED_LENGTH)
    if lazy.scope:
        consume(t, lazy)
    return tuple(lazy.at(t.graph.const(place)) for place in range(lazy.length.data))


def items_of(t: Tracer, value: Value) -> tuple[Value, ...]:
    """List what a loop or unpacking runs over."""
    if value is None:
        raise t.graph.fail("None cannot be unpacked")
    if isinstance(value, Stream):
        return tuple(step() for step in turns(t, value))
    if issubclass(t.class_of(value), Mapping):
        value = t.handlers[LazyMapping](t, value)
    if isinstance(value, LazySequence):
        return _listed(t, value)
    if isinstance(value, Node) and value.type == STR:
        return tuple(map(t.graph.const, t.constant(value, CONSTANT_ITEMS)))
    value = expanded(t, value)
    if isinstance(value, Outer) and is_array(value.value):
        return t.captured.items(value)
    if isinstance(value, Outer) and isinstance(value.value, type) and issubclass(value.value, Enum):
        return tuple(t.graph.const(member) for member in value.value)
    if isinstance(value, Symbolic):
        raise Refusal(
            LIST_USES
            if value.size
            else "A query has no fixed rows. Take one with .first(), or loop with `for`."
        )
    t.require_standard(value, "__iter__")
    if family(value) not in (tuple, list, range):
        iterable = not isinstance(value, Node) or hasattr(t.class_of(value), "__iter__")
        raise Refusal(CONSTANT_ITEMS) if iterable else Mistake(CONSTANT_ITEMS)
    items: tuple[Value, ...] = value
    return items


def indexable(t: Tracer, value: Value) -> tuple[Value, ...]:
    """List the items of what is about to be indexed."""
    t.require_standard(value, "__getitem__")
    if isinstance(value, Symbolic) and value.size:
        raise Refusal(LIST_USES)
    if isinstance(value, Symbolic) or family(value) is set:
        raise Mistake("It cannot be indexed. Use a tuple, or of a query take .first().")
    if isinstance(value, Stream | Generator):
        raise Mistake("An iterator cannot be indexed. Put it in tuple(...) first.")
    if isinstance(value, LazyMapping) or issubclass(t.class_of(value), Mapping | Set):
        raise Mistake("It has no positions. Put it in list(...) first.")
    return items_of(t, value)


def varies(t: Tracer, value: Value) -> bool:
    """Tell whether a value may be a list or tuple whose length differs between rows."""

    def of_side(side: Value) -> bool:
        if isinstance(side, LazySequence):
            t.prefer_constant(side.length)
            return side.kind in (list, tuple) and not side.length.is_const
        return isinstance(side, Symbolic) and side.size is not None

    return any(map(of_side, t.sides(value)))


def joined(t: Tracer, a: Value, b: Value, in_place: bool) -> tuple[Value, ...]:
    """Give `a + b` or `a += b`, where `a` is a tuple or another collection."""
    kind = family(a)
    if kind is list and in_place:
        if a.source or a.choice or sum(_references(a, held) for held in t.heap.values()) > 1:
            raise Refusal("`+=` would change a list that has other names. Write `a = a + b`.")
        return sequence(list, (*a, *items_of(t, b)))
    if kind not in (tuple, list) or family(b) is not kind:
        raise Mistake(
            f"Python cannot add {describe(a)} and {describe(b)}. Put each in tuple(...) first."
        )
    return sequence(kind, (*a, *b))


def _references(wanted: Value, held: Value) -> int:
    if held is wanted:
        return 1
    parts: Iterable[Value] = ()
    if isinstance(held, Choice):
        parts = held.then, held.otherwise
    elif isinstance(held, Items) and held.choice:
        parts = [held.choice]
    elif isinstance(held, tuple):
        parts = held
    return sum(_references(wanted, part) for part in parts)


def zipped(t: Tracer, *sources: Value, strict: Value = None) -> Stream:
    columns = [items_of(t, source) for source in sources]
    failure = None
    if len(set(map(len, columns))) > 1 and strict is not None:
        remedy = "With sequences of unequal length, strict must be True or False."
        if t.constant(t.truth(strict), remedy):
            failure = "the arguments of zip() differ in length"
    return Stream(tuple(zip(*columns, strict=False)), t.graph.scope, failure)


def enumerated(t: Tracer, iterable: Value, start: Value = None) -> Stream:
    first = 0 if start is None else t.constant(start, "enumerate must start at a constant.")
    if not isinstance(first, int):
        raise Mistake("enumerate must start at an int. Use int().")
    failure = None
    if isinstance(iterable, Stream):
        consume(t, iterable)
        items, failure = iterable.items, iterable.failure
    else:
        items = items_of(t, iterable)
    pairs = tuple((t.graph.const(place), item) for place, item in enumerate(items, first))
    return Stream(pairs, t.graph.scope, failure)
