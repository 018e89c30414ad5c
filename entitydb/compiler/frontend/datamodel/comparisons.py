"""`==`, `!=`, `is`, `in` and the orderings, on any traced value."""

from collections.abc import Callable, Sequence
from functools import partial, reduce

from entitydb.compiler.frontend import arithmetic, calls
from entitydb.compiler.frontend.captured import is_array
from entitydb.compiler.frontend.datamodel import flags, overloads
from entitydb.compiler.frontend.datamodel.composites import compared_names
from entitydb.compiler.frontend.datamodel.sequences import items_of, turns
from entitydb.compiler.frontend.datamodel.special import (
    ORDERING,
    class_attribute,
    is_generated,
    override,
)
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import (
    Choice,
    Flags,
    Instance,
    Items,
    Outer,
    Record,
    StandIn,
    Stream,
    Symbolic,
    Value,
    describe,
    family,
)
from entitydb.compiler.ir.nodes import BOOL, Node, Refusal
from entitydb.compiler.ir.operations import Op
from entitydb.schema.stand_ins import misused

_NOT_IMPLEMENTED = Outer(NotImplemented, lambda _: NotImplemented, ("NotImplemented",))
_METHODS = dict(zip(("<", "<=", ">", ">="), ORDERING, strict=True))


def equal(t: Tracer, left: Value, right: Value) -> Node:
    return _pairwise(t, left, right, partial(_rich, t, "__eq__"))


def unequal(t: Tracer, left: Value, right: Value) -> Node:
    if not any(_has_own_equality(t, side) for value in (left, right) for side in t.sides(value)):
        return t.graph.negation(equal(t, left, right))
    return _pairwise(t, left, right, partial(_rich, t, "__ne__"))


def identical(t: Tracer, left: Value, right: Value) -> Node:
    return _pairwise(t, left, right, partial(_identical, t))


def _pairwise(t: Tracer, left: Value, right: Value, test: Callable[[Value, Value], Node]) -> Node:
    result: Node = t.cases(left, lambda a: t.cases(right, lambda b: test(a, b)))
    return result


def _identical(t: Tracer, a: Value, b: Value) -> Node:
    g = t.graph
    if a is None or b is None:
        other = b if a is None else a
        return g.is_none(other) if isinstance(other, Node) else g.const(other is None)
    if isinstance(a, Outer) and isinstance(b, Outer) and (_is_fixed(a) or _is_fixed(b)):
        return g.const(a.value is b.value)
    if any(isinstance(x, Outer) and x.value is NotImplemented for x in (a, b)):
        return g.false
    if isinstance(a, Flags) or isinstance(b, Flags):
        return flags.same_flags(t, a, b, identity=True)
    if isinstance(a, Node) and isinstance(b, Node):
        if not any(x.type.enum or x.type.kind == "bool" for x in (a, b)):
            raise Refusal("`is` works on None, booleans and enum members. Use ==.")
        if a.type.required != b.type.required:
            return g.both(g.is_none(a), g.is_none(b))
        return arithmetic.compare(g, "==", a, b)
    if isinstance(a, Record) and isinstance(b, Record):
        # A read-only component may be reached in two ways; any other is one Record.
        if a is b or not (a.frozen and b.frozen) or a.table.cls is not b.table.cls:
            return g.const(a is b)
    elif all(isinstance(x, Record | Node | tuple) for x in (a, b)) and (
        isinstance(a, tuple) != isinstance(b, tuple) or not isinstance(a, tuple)
    ):
        return g.false
    raise _incomparable(a, b)


def _is_fixed(outer: Outer) -> bool:
    return callable(outer.value) or outer.value is NotImplemented


def _incomparable(a: Value, b: Value) -> Refusal:
    return Refusal(f"It cannot compare {describe(a)} with {describe(b)}. Compare their fields.")


def _has_own_equality(t: Tracer, value: Value) -> bool:
    if isinstance(value, Outer):
        return False
    methods = [override(t.class_of(value), name) for name in ("__eq__", "__ne__")]
    return any(method and not is_generated(method) for method in methods)


def _rich(t: Tracer, name: str, a: Value, b: Value) -> Node:
    """Follow Python: ask one operand's method, then the other's, then use the builtin rule."""
    g, a, b = t.graph, t.opened(a), t.opened(b)
    if isinstance(a, StandIn) or isinstance(b, StandIn):
        raise misused()

    def builtin() -> Node:
        result = _builtin_equal(t, a, b)
        return result if name == "__eq__" else g.negation(result)

    if not (_has_own_equality(t, a) or _has_own_equality(t, b)):
        return builtin()
    if any(isinstance(x, Node) and x.type.optional for x in (a, b)):
        return _pairwise(t, t.or_none(a), t.or_none(b), partial(_rich, t, name))

    def ask(pairs: Sequence[tuple[Value, Value]]) -> Node:
        def settle(answer: Value) -> Node:
            if isinstance(answer, Outer) and answer.value is NotImplemented:
                return ask(pairs[1:])
            if not isinstance(answer, Node) or answer.type != BOOL:
                raise Refusal(f"{name} gives {describe(answer)}. Make it give a bool.")
            return answer

        if not pairs:
            same = _identical(t, a, b) if isinstance(a, Record) else _builtin_equal(t, a, b)
            return same if name == "__eq__" else g.negation(same)
        result: Node = t.cases(_answer(t, name, *pairs[0]), settle)
        return result

    left, right = t.class_of(a), t.class_of(b)
    subclass_first = right is not left and issubclass(right, left)
    return ask([(b, a), (a, b)] if subclass_first else [(a, b), (b, a)])


def _answer(t: Tracer, name: str, asked: Value, other: Value) -> Value:
    """Call one operand's `__eq__` or `__ne__`."""
    cls = t.class_of(asked)
    method = None if isinstance(asked, Outer) else override(cls, name)
    if is_generated(method):
        return _same_fields(t, asked, other) if t.class_of(other) is cls else _NOT_IMPLEMENTED
    if method:
        return calls.call(t, calls.of_class(t, asked, cls, name), [other], {})
    if name == "__ne__" and class_attribute(cls, name) is object.__ne__:
        return t.cases(
            _answer(t, "__eq__", asked, other),
            lambda answer: (
                answer if isinstance(answer, Outer) else t.graph.negation(t.truth(answer))
            ),
        )
    return _NOT_IMPLEMENTED


def _builtin_equal(t: Tracer, a: Value, b: Value) -> Node:
    g = t.graph
    if isinstance(a, Outer) and isinstance(b, Outer) and callable(a.value):
        return g.const(bool(a.value == b.value))
    for value, other in ((a, b), (b, a)):
        by_identity = isinstance(value, Outer) and not override(type(value.value), "__eq__")
        if other is None and not (isinstance(value, Outer) and not by_identity):
            return _identical(t, a, b)
    if not all(isinstance(x, Node | Record | tuple | Instance | Flags) for x in (a, b)):
        raise _incomparable(a, b)
    if isinstance(a, Flags) or isinstance(b, Flags):
        return flags.same_flags(t, a, b, identity=False)
    if isinstance(a, Instance) and isinstance(b, Instance) and a.kind is b.kind:
        if not is_generated(override(a.kind, "__eq__")):
            raise _incomparable(a, b)
        return _same_fields(t, a, b)
    if isinstance(a, Node) and isinstance(b, Node):
        return arithmetic.compare(g, "==", a, b)
    if isinstance(a, Record) and isinstance(b, Record) and a.table == b.table:
        if a.table.cls is not b.table.cls:
            return g.false
        by_identity = a.table.cls is not None and not override(a.table.cls, "__eq__")
        return _identical(t, a, b) if by_identity else _same_fields(t, a, b)
    if family(a) is None or family(a) is not family(b):
        return g.false
    if family(a) is dict:
        raise Refusal("Dicts cannot be compared. Compare their values.")
    if family(a) is set:
        inside = [contains(t, x, b) for x in _members(a)] + [contains(t, x, a) for x in _members(b)]
        return reduce(g.both, inside, g.true)
    return _same_items(t, a, b) if len(a) == len(b) else g.false


def _same_fields(t: Tracer, a: Value, b: Value) -> Node:
    """Do what a dataclass's `__eq__` does."""
    return _same_items(t, _compared(t, a, "__eq__"), _compared(t, b, "__eq__"))


def _compared(t: Tracer, value: Record | Instance, method: str) -> tuple[Value, ...]:
    cls = t.class_of(value)
    if isinstance(value, Record) and cls is object:  # its code is absent
        return tuple(t.field(value, name) for name in value.table.field_names)
    return tuple(calls.attribute(t, value, name) for name in compared_names(cls, method))


def _same_items(t: Tracer, a: Sequence[Value], b: Sequence[Value]) -> Node:
    tests = [partial(_same_item, t, x, y) for x, y in zip(a, b, strict=True)]
    return _combined(t, tests, [*a, *b], every=True)


def _same_item(t: Tracer, left: Value, right: Value) -> Node:
    """In a container, an object equals itself whatever its `__eq__` says."""

    def test(a: Value, b: Value) -> Node:
        if a is b and (isinstance(a, Record) or _has_own_equality(t, a)):
            return t.graph.true
        members = isinstance(a, Node) and isinstance(b, Node) and a.type.enum
        if members and _has_own_equality(t, a):
            return t.short_circuit([partial(_identical, t, a, b), partial(equal, t, a, b)], False)
        return equal(t, a, b)

    return _pairwise(t, left, right, test)


def _combined(
    t: Tracer, tests: Sequence[Callable[[], Node]], values: Sequence[Value], every: bool
) -> Node:
    """Give `and` or `or` of tests. Among plain values none can fail, so none needs a guard."""
    g = t.graph
    if all(isinstance(x, Node | None) and not _has_own_equality(t, x) for x in values):
        return reduce(g.both if every else g.either, (test() for test in tests), g.const(every))
    return t.short_circuit(tests, every)


def _members(items: Items) -> Sequence[Value]:
    """List the members of a set, or the keys of a dict."""
    return [key for key, _ in items] if items.kind is dict else items


def contains(t: Tracer, value: Value, items: Value) -> Node:
    g = t.graph
    if isinstance(items, Symbolic) and items.size:
        return t.truth(items.reduce_items("any", lambda item: _same_item(t, item, value)))
    if isinstance(items, Stream):
        steps = turns(t, items)
        return t.short_circuit([lambda s=s: _same_item(t, s(), value) for s in steps], False)
    if isinstance(items, Outer) and is_array(items.value) and isinstance(value, Node):
        items = items_of(t, items)
    if overloads.defines(t, items, "__contains__"):
        return t.truth(overloads.call_special(t, items, "__contains__", value))
    t.require_standard(items, "__contains__")
    if flags.flag_class(items):
        return flags.includes(t, items, value)
    if family(items) in (None, dict):
        raise Refusal("`in` needs a tuple on its right, as in `state in (State.A, State.B)`.")
    if family(items) is set:
        require_hashable(t, [value, *items])
    alike = isinstance(value, Node) and not value.type.optional and not value.is_const
    if (
        alike
        and len(items) > 1
        and all(isinstance(i, Node) and i.type == value.type for i in items)
        and not any(_has_own_equality(t, x) for x in (value, *items))
    ):
        return g.node(Op.IN, BOOL, value, *items)
    tests = [partial(_same_item, t, item, value) for item in items]
    return _combined(t, tests, [value, *items], every=False)


def require_hashable(t: Tracer, values: Sequence[Value]) -> None:
    """Refuse, in a set, a value whose hash Python lacks or might not make agree with `==`."""
    for side in (side for value in values for side in t.sides(value)):
        if t.class_of(side).__hash__ is None:
            raise Mistake(f"A set cannot hold {describe(side)}. Use a tuple.")
        if _has_own_equality(t, side):
            raise Refusal(f"In a set, {describe(side)} goes by its own __hash__. Use a tuple.")
        if isinstance(side, tuple):
            require_hashable(t, side)


def distinct_count(t: Tracer, items: Items) -> Node:
    """Give the length of a set or dict that is written out, whose members may be equal."""
    g, members = t.graph, _members(items)
    count = g.const(0)
    for place, member in enumerate(members):
        repeated = contains(t, member, tuple(members[:place]))
        count = arithmetic.binary(g, "+", count, g.negation(repeated))
    return count


def _own_order(t: Tracer, symbol: str, a: Value, b: Value) -> Node:
    """Order values by their class's methods, be they its author's or `dataclass(order=True)`'s."""

    def ask(t: Tracer, asked: Value, name: str, other: Value) -> Value:
        asked, other = t.opened(asked), t.opened(other)
        if not is_generated(override(asked.kind, name)):
            return overloads.call_special(t, asked, name, other)
        if t.class_of(other) is not asked.kind:
            return _NOT_IMPLEMENTED
        sign = next(sign for sign, method in _METHODS.items() if method == name)
        return order(t, sign, _compared(t, asked, name), _compared(t, other, name))

    reflected = _METHODS[arithmetic.MIRRORED[symbol]]
    answer = overloads.first_answer(t, overloads.in_turn(t, a, _METHODS[symbol], b, reflected), ask)
    if not isinstance(answer, Node) or answer.type != BOOL:
        raise Refusal(f"{_METHODS[symbol]} gives {describe(answer)}. Make it give a bool.")
    return answer


def order(t: Tracer, symbol: str, a: Value, b: Value) -> Node:
    g = t.graph
    if any(isinstance(x, Choice) for x in (a, b)) and any(
        isinstance(t.opened(side), Instance | tuple) for x in (a, b) for side in t.sides(x)
    ):
        return _pairwise(t, a, b, partial(order, t, symbol))
    if overloads.defines(t, a, _METHODS[symbol]) or isinstance(t.opened(b), Instance):
        return _own_order(t, symbol, a, b)
    for value in (a, b):
        t.require_standard(value, *ORDERING)
    if not (isinstance(a, tuple) and isinstance(b, tuple)):
        return arithmetic.compare(g, symbol, t.scalar(a), t.scalar(b))
    if family(a) is family(b) is set:
        raise Refusal("Sets cannot be ordered. Test the members with `in`.")
    if family(a) is not family(b) or family(a) not in (tuple, list):
        raise Mistake(f"Python cannot order {describe(a)} and {describe(b)}. Use two tuples.")
    if not a or not b:
        return arithmetic.compare(g, symbol, g.const(len(a)), g.const(len(b)))
    result: Node = t.branch(
        _same_item(t, a[0], b[0]),
        lambda: order(t, symbol, a[1:], b[1:]),
        lambda: order(t, symbol, a[0], b[0]),
    )
    return result
