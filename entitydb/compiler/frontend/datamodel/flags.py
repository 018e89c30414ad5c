"""The members of a `Flag` and their combinations, which are worked out as integers."""

import ast
import operator
from enum import Flag

from entitydb.compiler.frontend.arithmetic import binary, compare, per_member, present
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import Flags, Value, describe
from entitydb.compiler.ir.nodes import Node, Refusal

_SYMBOLS = {ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^"}


def flag_class(value: Value) -> type[Flag] | None:
    if isinstance(value, Flags):
        return value.kind
    enum = value.type.enum if isinstance(value, Node) else None
    return enum if enum and issubclass(enum, Flag) else None


def has_flags(t: Tracer, value: Value) -> bool:
    return any(map(flag_class, t.sides(value)))


def bits_of(t: Tracer, value: Value) -> Node:
    """Give the integer of a flag. One that no field or operator gave is an enum's member."""
    if isinstance(value, Flags):
        return value.bits
    return per_member(t.graph, present(t.graph, value), operator.attrgetter("value"))


def _flags(t: Tracer, cls: type[Flag], bits: Node) -> Value:
    return t.graph.const(cls(bits.data)) if bits.is_const else Flags(cls, bits)


def from_bits(t: Tracer, cls: type[Flag], bits: Node) -> Flags:
    """Give `cls(bits)`."""
    g, mask = t.graph, sum(member.value for member in cls)
    known = compare(g, "==", binary(g, "&", bits, g.const(mask)), bits)
    g.require(known, f"that is not a valid {cls.__name__}")
    return Flags(cls, bits)


def name_of(t: Tracer, flags: Flags) -> Value:
    """Give `flags.name`: that of the member that they are, or else of each, joined by a bar."""
    g, nothing = t.graph, t.graph.const("")
    name = nothing
    for member in flags.kind:
        bar = g.select(compare(g, "==", name, nothing), nothing, g.const("|"))
        word = binary(g, "+", bar, g.const(member.name))
        name = binary(g, "+", name, g.select(includes(t, flags, g.const(member)), word, nothing))
    result = t.merge(compare(g, "==", flags.bits, g.const(0)), None, name)
    for alias in flags.kind.__members__.values():
        if alias not in list(flags.kind):
            is_alias = compare(g, "==", flags.bits, g.const(alias.value))
            result = t.merge(is_alias, g.const(alias.name), result)
    return result


def combines(t: Tracer, sign: ast.operator, a: Value, b: Value) -> bool:
    return type(sign) in _SYMBOLS and has_flags(t, a) and has_flags(t, b)


def combined(t: Tracer, sign: ast.operator, a: Value, b: Value) -> Value:
    """Give `a & b`, `a | b` or `a ^ b`."""
    symbol = _SYMBOLS[type(sign)]

    def pair(left: Value, right: Value) -> Value:
        cls = _shared_class(t, left, right)
        for stem in ("and", "or", "xor"):
            t.require_standard(left, f"__{stem}__", f"__i{stem}__")
        return _flags(t, cls, binary(t.graph, symbol, bits_of(t, left), bits_of(t, right)))

    return t.cases(a, lambda left: t.cases(b, lambda right: pair(left, right)))


def inverted(t: Tracer, value: Value) -> Value:
    """Give `~value`."""

    def invert(found: Value) -> Value:
        cls = _shared_class(t, found, found)
        t.require_standard(found, "__invert__")
        if isinstance(found, Node) and found.is_const:
            return t.graph.const(~found.data)
        return Flags(cls, binary(t.graph, "^", t.graph.const((~cls(0)).value), bits_of(t, found)))

    return t.cases(value, invert)


def includes(t: Tracer, flags: Value, wanted: Value) -> Node:
    """Give `wanted in flags`."""

    def test(found: Value) -> Node:
        _shared_class(t, found, flags)
        bits = bits_of(t, found)
        return compare(t.graph, "==", binary(t.graph, "&", bits_of(t, flags), bits), bits)

    result: Node = t.cases(wanted, test)
    return result


def same_flags(t: Tracer, a: Value, b: Value, identity: bool) -> Node:
    """Give `a == b` or `a is b`, where one is a `Flags`. Equal flags are one object."""
    g = t.graph

    def test(left: Value, right: Value) -> Node:
        if flag_class(left) and flag_class(left) is flag_class(right):
            return compare(g, "==", bits_of(t, left), bits_of(t, right))
        numbers = [
            isinstance(x, Node) or (isinstance(x, Flags) and issubclass(x.kind, int))
            for x in (left, right)
        ]
        if identity or not all(numbers):
            return g.false
        return compare(g, "==", t.scalar(left), t.scalar(right))

    result: Node = t.cases(t.or_none(a), lambda x: t.cases(t.or_none(b), lambda y: test(x, y)))
    return result


def _shared_class(t: Tracer, a: Value, b: Value) -> type[Flag]:
    if a is None or b is None:
        raise t.graph.fail("a value is None")
    cls = flag_class(a)
    if cls is None or cls is not flag_class(b):
        kind = Refusal if any(issubclass(t.class_of(x), int) for x in (a, b)) else Mistake
        raise kind(f"It needs flags of one class, not {describe(a)} and {describe(b)}. Use .value.")
    return cls
