"""Make a `LazySequence` of a range, or of items that have been traced one by one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate

from entitydb.compiler.frontend.arithmetic import (
    binary,
    compare,
    is_number,
    negative,
    number,
    plain,
)
from entitydb.compiler.frontend.captured import MOST_INLINED, is_array, is_table, weight
from entitydb.compiler.frontend.datamodel.sequences import (
    NO_FIXED_LENGTH,
    consume,
    enumerated,
    indexable,
    items_of,
    sequence,
    zipped,
)
from entitydb.compiler.frontend.mathematics import extreme
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.tables import packed
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import (
    Items,
    LazyMapping,
    LazySequence,
    Outer,
    Stream,
    Symbolic,
    Value,
    family,
)
from entitydb.compiler.ir.nodes import BOOL, INT, Node, Refusal
from entitydb.compiler.ir.operations import Op

MOST_UNROLLED = 64  # turns of a constant loop; a longer one runs in the database
LONGEST_WRITTEN_OUT = 1000  # of a range, where only that compiles
_RANGES = ("written out", range)
_MOST_UNPACKED = 5000  # values of a table


def traced_range(t: Tracer, *ends: Value) -> Value:
    """Do `range(...)`."""
    series = span(t, *ends)
    t.prefer_constant(series.length)
    if not series.length.is_const or series.length.data > LONGEST_WRITTEN_OUT:
        return series
    t.prefer_constant(series.at(t.graph.const(0)))
    if series.length.data > MOST_UNROLLED and _RANGES not in t.captured.pinned:
        t.fallbacks.add(_RANGES)
        return series
    return sequence(range, items_of(t, series))


def span(t: Tracer, *ends: Value) -> LazySequence:
    g, op = t.graph, partial(binary, t.graph)
    zero, one = g.const(0), g.const(1)
    given = [number(g, t.scalar(end)) for end in ends]
    if not 1 <= len(given) <= 3 or any(end.type != INT for end in given):
        raise Mistake("That is no range: it takes one to three integers. Use int().")
    start, stop, step = (zero, *given, one) if len(given) == 1 else (*given, one)[:3]
    if step is zero:
        raise Mistake("That is no range: its step must not be zero.")
    g.require(compare(g, "!=", step, zero), "the step of a range must not be zero")
    rises = compare(g, ">", step, zero)
    ahead = t.branch(rises, lambda: op("-", stop, start), lambda: op("-", start, stop))
    stride = t.branch(rises, lambda: step, lambda: extreme(g, "max", [negative(g, step), one]))
    length = extreme(g, "max", [ahead, zero])
    if stride is not one:
        length = op("+", op("//", op("-", length, one), stride), one)

    def contains(value: Value) -> Node:
        if isinstance(value, tuple | None):
            return g.false
        t.require_standard(value, "__eq__")
        if not is_number(value := plain(g, t.scalar(value))):
            return g.false
        within = [
            lambda: g.negation(g.is_none(value)),
            lambda: g.select(rises, compare(g, ">=", value, start), compare(g, "<=", value, start)),
            lambda: g.select(rises, compare(g, "<", value, stop), compare(g, ">", value, stop)),
            lambda: compare(g, "==", op("%", op("-", value, start), stride), zero),
        ]
        return t.short_circuit(within[: 3 if stride is one and value.type == INT else 4], True)

    return LazySequence(length, lambda place: op("+", start, op("*", place, step)), range, contains)


def source_of(value: Value) -> Outer | None:
    source = value.source if isinstance(value, Items) else value
    return source if isinstance(source, Outer) else None


def is_large(t: Tracer, value: Value) -> bool:
    """Tell whether a value is a module-level table that is better packed than written as SQL."""
    if not (source := source_of(value)) or ("unpacked", source.label) in t.captured.pinned:
        return False
    held = source.value
    return is_array(held) or (is_table(held) and weight(held, MOST_INLINED) > MOST_INLINED)


def opened(t: Tracer, value: Value) -> Value:
    """Give a large table as a `LazySequence` or a `LazyMapping`, and any other value as it is."""
    if not (source := source_of(value)) or not is_large(t, value):
        return value
    if isinstance(source.value, range):
        get, held = source.get, source.value
        t.captured.assumptions.append(lambda env: repr(get(env)) == repr(held))
        return span(t, *map(t.graph.const, (held.start, held.stop, held.step)))
    size = source.value.size if is_array(source.value) else weight(source.value, _MOST_UNPACKED)
    if size <= _MOST_UNPACKED:  # some items, such as archetypes, can only be written out
        t.fallbacks.add(("unpacked", source.label))
    return packed.table(t, source)


def as_series(t: Tracer, value: Value) -> LazySequence:
    """Give what can be indexed by position."""
    t.require_standard(value, "__getitem__")
    if isinstance(value, Symbolic) and value.size:
        return LazySequence(value.size, value.at, value.kind)
    if family(value) is not set and isinstance(series := opened(t, value), LazySequence):
        if series.kind in (Iterator, Iterable):
            raise Refusal("It has no positions. Put it in list(...) first.")
        return series
    items = indexable(t, value)
    return LazySequence(t.graph.const(len(items)), partial(among, t, items), family(items) or tuple)


def among(t: Tracer, items: Sequence[Value], place: Node) -> Value:
    """Give the item at a place that is known to be in range."""
    g = t.graph
    if place.is_const or not items:
        return t.narrowed(items[place.data]) if items else None
    if len(items) > MOST_INLINED and (constants := packed.of_constants(t, items)):
        return constants.at(place)

    def between(low: int, high: int) -> Value:  # halving keeps the SQL shallow
        if high - low == 1:
            return items[low]
        middle = (low + high) // 2
        before = g.node(Op.LESS, BOOL, place, g.const(middle))
        return t.merge(before, between(low, middle), between(middle, high))

    return between(0, len(items))


def concatenated(t: Tracer, parts: Sequence[LazySequence], kind: type) -> LazySequence:
    g = t.graph
    parts = [part for part in parts if part.length is not g.const(0)]
    ends = list(accumulate((part.length for part in parts), partial(binary, g, "+")))

    def at(place: Node) -> Value:
        def item(part: LazySequence, start: Node) -> Value:
            return part.at(binary(g, "-", place, start))

        items = [partial(item, *each) for each in zip(parts, [g.const(0), *ends], strict=False)]
        tests = [partial(compare, g, "<", place, end) for end in ends[:-1]]
        return t.first_of(zip(tests, items, strict=False), items[-1])

    return LazySequence(ends[-1], at, kind) if parts else as_series(t, sequence(kind, ()))


def possible_items(t: Tracer, series: LazySequence) -> list[tuple[Node, Callable[[], Value]]]:
    """Give whether each place of a short series has an item, and what gives that item."""
    g, length = t.graph, series.length
    if not length.bounds or length.bounds[1] > MOST_UNROLLED:
        raise Refusal(NO_FIXED_LENGTH)
    places = map(g.const, range(int(length.bounds[1])))
    return [(compare(g, "<", place, length), partial(series.at, place)) for place in places]


def looped_over(t: Tracer, value: Value) -> LazySequence | None:
    """Give what a loop in the database could run over, unless it is short enough to unroll."""
    if isinstance(value, tuple) and len(value) <= MOST_UNROLLED:
        return None
    found = opened(t, value)
    series = found.keys if isinstance(found, LazyMapping) else found
    if not isinstance(series, LazySequence):
        return None
    return None if series.length.is_const and series.length.data <= MOST_UNROLLED else series


def _iterator(t: Tracer, length: Node, at: Callable[[Node], Value]) -> Value:
    series = LazySequence(length, at, Iterator, scope=t.graph.scope)
    if looped_over(t, series):
        return series
    return Stream(tuple(at(t.graph.const(n)) for n in range(length.data)), t.graph.scope)


def _read(t: Tracer, series: LazySequence) -> LazySequence:
    if series.scope:
        consume(t, series)
    return series


def copied(t: Tracer, series: LazySequence, kind: type) -> LazySequence:
    """Do `list(...)` or `tuple(...)`."""
    return replace(_read(t, series), kind=kind, scope=None)


def traced_reversed(t: Tracer, source: Value, /) -> Value:
    def turned(found: Value) -> Value:
        series, g = as_series(t, found), t.graph
        last = binary(g, "-", series.length, g.const(1))
        return _iterator(t, series.length, lambda at: series.at(binary(g, "-", last, at)))

    return t.cases(source, turned)


def traced_enumerate(t: Tracer, iterable: Value, start: Value = None) -> Value:
    def numbered(found: Value) -> Value:
        if not (series := looped_over(t, found)):
            return enumerated(t, found, start)
        g, at = t.graph, _read(t, series).at
        first = g.const(0) if start is None else number(g, t.scalar(start))
        if first.type != INT:
            raise Mistake("enumerate must start at an int. Use int().")
        return _iterator(t, series.length, lambda n: (binary(g, "+", first, n), at(n)))

    return t.cases(iterable, numbered)


def traced_zip(t: Tracer, *sources: Value, strict: Value = None) -> Value:
    long = [looped_over(t, source) for source in sources]
    if strict is not None or not any(long):
        return zipped(t, *sources, strict=strict)
    parts = [
        _read(t, series) if series else as_series(t, tuple(items_of(t, source)))
        for series, source in zip(long, sources, strict=True)
    ]
    length = extreme(t.graph, "min", [part.length for part in parts])
    return _iterator(t, length, lambda place: tuple(part.at(place) for part in parts))
