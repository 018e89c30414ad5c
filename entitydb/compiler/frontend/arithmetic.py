"""Python's operators, with Python's meaning, on typed nodes."""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.ir.nodes import BOOL, FLOAT, INT, Bounds, Graph, Node, Refusal, Type
from entitydb.compiler.ir.operations import Op
from entitydb.schema.fields.scalars import TEXTUAL
from entitydb.schema.values import INT_MAX, INT_MIN

OVERFLOW = "an integer passed 64 bits"
NOT_NEGATIVE: Bounds = (0.0, math.inf)
_FOLD: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_BASES: list[tuple[type, Callable[[Any], Any]]] = [
    (int, int.__int__),
    (float, float.__float__),
    (str, str.__str__),
]
_PLAIN = {"+": Op.ADD, "-": Op.SUBTRACT, "*": Op.MULTIPLY}
_CHECKED = {"+": Op.CHECKED_ADD, "-": Op.CHECKED_SUBTRACT, "*": Op.CHECKED_MULTIPLY}
_BITWISE = {"&": Op.BIT_AND, "|": Op.BIT_OR, "^": Op.BIT_XOR}
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


def fold(g: Graph, function: Callable[..., Any], *args: Node) -> Node:
    """Compute from constants now. An error is raised when the tick gets there, as in Python."""
    try:
        result = function(*(arg.data for arg in args))
    except (ArithmeticError, ValueError) as error:
        raise g.fail(str(error.args[-1])) from None
    if result != result:
        raise g.fail("the result is NaN")
    return g.const(result)


def present(g: Graph, a: Node) -> Node:
    """Use a value that Python would refuse if it were None."""
    if not a.type.optional or g.known(g.is_none(a)) is False:
        return g.assume(a)
    return g.fallible(Op.PRESENT, a.type.required, a, message="a value is None")


def per_member(g: Graph, a: Node, value: Callable[[Any], Any]) -> Node:
    """Map each member of an enum to a constant; all must be of one type."""
    assert a.type.enum
    if a.is_const:
        return g.const(value(a.data))
    *others, last = a.type.enum
    result = g.const(value(last))
    for member in reversed(others):
        result = g.select(
            g.node(Op.EQUAL, BOOL, a, g.const(member)), g.const(value(member)), result
        )
    return result


def plain(g: Graph, a: Node) -> Node:
    """Turn a member of an IntEnum or StrEnum into the number or text that it is."""
    if a.type.enum and issubclass(a.type.enum, int | float | str):
        # That is not always its `.value`, which the enum's own `__new__` may set to anything.
        convert = next(as_base for base, as_base in _BASES if issubclass(a.type.enum, base))
        value = per_member(g, g.assume(a), convert)
        return g.select(g.is_none(a), g.null(value.type), value)
    return a


def widened(g: Graph, a: Node, kind: str) -> Node:
    """Turn a bool into an int, or either into a float. None stays None."""
    type = Type(kind, a.type.optional)
    if a.type.kind == kind:
        return a
    if a.is_const:
        convert = float if kind == "float" else int
        return g.null(type) if a.data is None else fold(g, convert, a)
    if a.type.kind == "bool":
        a = g.node(Op.COUNT, Type("int", a.type.optional), a, bounds=(0, 1))
    return a if kind == "int" else g.node(Op.FLOAT, type, a, bounds=a.bounds)


def is_number(a: Node) -> bool:
    return a.type.kind in ("bool", "int", "float")


def number(g: Graph, a: Node) -> Node:
    a = plain(g, present(g, a))
    if a.type.kind in TEXTUAL:
        raise Refusal(f"A {a.type} can only be copied and compared. Count days or ticks in an int.")
    if not is_number(a):
        hint = " Use its .value." if a.type.enum else ""
        raise Mistake(f"It needs a number, and this is {a.type}.{hint}")
    return widened(g, a, "int") if a.type.kind == "bool" else a


def real(g: Graph, a: Node) -> Node:
    return widened(g, number(g, a), "float")


def common(g: Graph, a: Node, b: Node) -> tuple[Node, Node] | None:
    """Bring two values to one type, if they have one."""
    if a.type.required == b.type.required:
        return a, b
    if is_number(a) and is_number(b):
        kind = "float" if "float" in (a.type.kind, b.type.kind) else "int"
        return widened(g, a, kind), widened(g, b, kind)
    return None


def binary(g: Graph, symbol: str, a: Node, b: Node) -> Node:
    kinds = {a.type.kind, b.type.kind}
    if kinds & {"list", "dict"}:
        raise Refusal(OPAQUE)
    if symbol in _BITWISE:
        return _bitwise(g, symbol, present(g, a), present(g, b))
    repeats = symbol == "*" and "int" in kinds and kinds & {"str", "bytes"}
    if repeats or (symbol == "%" and a.type.kind == "str"):
        raise Refusal("It needs a number, and this is str. Use + or an f-string.")
    if symbol == "+" and a.type.kind == b.type.kind in ("str", "bytes"):
        a, b = present(g, a), present(g, b)
        return fold(g, operator.add, a, b) if a.is_const and b.is_const else _joined(g, a, b)
    a, b = number(g, a), number(g, b)
    if symbol == "**":
        return _power(g, a, b)
    if a.is_const and b.is_const:
        return fold(g, _FOLD[symbol], a, b)
    if a.type == b.type == INT and symbol != "/":
        return (
            _int_arithmetic(g, symbol, a, b) if symbol in _PLAIN else _int_division(g, symbol, a, b)
        )
    return _floats(g, symbol, real(g, a), real(g, b))


def _joined(g: Graph, a: Node, b: Node) -> Node:
    if a.type.kind == "bytes":
        raise Refusal("Bytes can be copied and compared, but not joined.")
    return g.node(Op.CONCATENATE, a.type, a, b)


def bits(g: Graph, a: Node) -> Node:
    if (a := number(g, a)).type != INT:
        raise Mistake("Bit operators need integers. Use int(), or for a power, **.")
    return a


def _bitwise(g: Graph, symbol: str, a: Node, b: Node) -> Node:
    if a.type == b.type == BOOL:
        if symbol == "^":
            return compare(g, "!=", a, b)
        return g.both(a, b) if symbol == "&" else g.either(a, b)
    a, b = bits(g, a), bits(g, b)
    if a.is_const and b.is_const:
        return fold(g, _FOLD[symbol], a, b)
    highest = [int(x.bounds[1]) for x in (a, b) if x.bounds and x.bounds[0] >= 0]
    bounds = (0, 2 ** max(highest).bit_length() - 1) if len(highest) == 2 else None
    if symbol == "&" and highest:
        bounds = 0, min(highest)
    return g.node(_BITWISE[symbol], INT, a, b, bounds=bounds)


def _int_arithmetic(g: Graph, symbol: str, a: Node, b: Node) -> Node:
    """Add, subtract or multiply integers, checking only where they might overflow."""
    if b.is_const and b.data == (1 if symbol == "*" else 0):
        return a
    if a.is_const and symbol != "-" and a.data == (1 if symbol == "*" else 0):
        return b
    anything = (INT_MIN, INT_MAX)
    corners = [_FOLD[symbol](x, y) for x in a.bounds or anything for y in b.bounds or anything]
    low, high = min(corners), max(corners)
    if low >= INT_MIN and high <= INT_MAX:
        return g.node(_PLAIN[symbol], INT, a, b, bounds=(low, high))
    bounds = max(low, INT_MIN), min(high, INT_MAX)
    return g.fallible(_CHECKED[symbol], INT, a, b, message=OVERFLOW, bounds=bounds)


def _int_division(g: Graph, symbol: str, a: Node, b: Node) -> Node:
    """SQL rounds toward zero and Python down, so a negative dividend needs a correction."""
    zero, message = g.const(0), "integer division by zero"
    if b.bounds is None or b.bounds[0] <= 0:
        if symbol == "%":
            return g.fallible(Op.FLOOR_REMAINDER, INT, a, b, message=message)
        return g.fallible(Op.FLOOR_QUOTIENT, INT, a, b, message=f"{message}, or {OVERFLOW}")
    rest_bounds = (0, b.bounds[1] - 1)
    if a.bounds and a.bounds[0] >= 0:
        if symbol == "%":
            return g.node(Op.REMAINDER, INT, a, b, bounds=rest_bounds)
        return g.node(Op.QUOTIENT, INT, a, b, bounds=(0, a.bounds[1] // b.bounds[0]))
    rest = g.node(Op.REMAINDER, INT, a, b)
    wrong_side = g.node(Op.LESS, BOOL, rest, zero)
    if symbol == "%":
        return g.node(Op.ADD, INT, rest, g.select(wrong_side, b, zero), bounds=rest_bounds)
    return g.node(Op.SUBTRACT, INT, g.node(Op.QUOTIENT, INT, a, b), widened(g, wrong_side, "int"))


def _not_negative(*nodes: Node) -> bool:
    return all(node.bounds and node.bounds[0] >= 0 for node in nodes)


def _floats(g: Graph, symbol: str, a: Node, b: Node) -> Node:
    signless = _not_negative(a, b) or (symbol == "*" and a is b)
    bounds = NOT_NEGATIVE if signless and symbol != "-" else None
    if symbol in "+-":
        return g.node(_PLAIN[symbol], FLOAT, a, b, bounds=bounds)
    if symbol == "*":
        unit = any(x.is_const and abs(x.data) == 1 for x in (a, b))  # cannot underflow
        return g.node(Op.MULTIPLY if unit else Op.TIMES, FLOAT, a, b, bounds=bounds)
    if symbol == "/":
        if b.is_const and b.data:
            return g.node(Op.OVER, FLOAT, a, b, bounds=bounds)
        return g.fallible(Op.CHECKED_OVER, FLOAT, a, b, message="division by zero", bounds=bounds)
    return _float_division(g, symbol, a, b)


def _float_division(g: Graph, symbol: str, a: Node, b: Node) -> Node:
    """Follow the steps by which Python derives `//` from an exact fmod."""
    zero, message = g.const(0.0), "float division by zero"
    if symbol == "%":
        return g.fallible(Op.MODULO, FLOAT, a, b, message=message)
    rest = g.fallible(Op.FMOD, FLOAT, a, b, message=message)
    below, above = g.node(Op.LESS, BOOL, rest, zero), g.node(Op.GREATER, BOOL, rest, zero)
    wrong_side = g.select(compare(g, ">", b, zero), below, above)
    ratio = _floats(g, "/", _floats(g, "-", a, rest), b)
    ratio = _floats(g, "-", ratio, widened(g, wrong_side, "float"))
    whole = g.node(Op.FLOOR, FLOAT, ratio)
    up = compare(g, ">", _floats(g, "-", ratio, whole), g.const(0.5))
    signed_zero = _floats(g, "*", _floats(g, "/", a, b), zero)
    result = _floats(g, "+", whole, g.select(up, g.const(1.0), zero))
    return g.select(compare(g, "==", ratio, zero), signed_zero, result)


def _power(g: Graph, a: Node, b: Node) -> Node:
    if a.type == b.type == INT:
        if not b.is_const:
            raise NeedsConstant(b, "An int to an int power needs a constant exponent. Use float().")
        if b.data > 4096:
            raise Refusal("That exponent is too large for an integer. Use a float.")
        if b.data >= 0:
            return _repeated_product(g, a, b.data)
    return float_power(g, real(g, a), real(g, b))


def _repeated_product(g: Graph, a: Node, exponent: int) -> Node:
    if exponent < 2:
        return a if exponent else g.const(1)
    half = _repeated_product(g, a, exponent // 2)
    return reduce(lambda x, y: binary(g, "*", x, y), [half, half, *[a] * (exponent % 2)])


def float_power(g: Graph, a: Node, b: Node) -> Node:
    if a.is_const and b.is_const:
        return fold(g, math.pow, a, b)
    bounds = NOT_NEGATIVE if _not_negative(a) or (b.is_const and b.data % 2 == 0) else None
    return g.fallible(
        Op.POW, FLOAT, a, b, message="a power has no finite real value", bounds=bounds
    )


class NeedsConstant(Refusal):
    """A node must be known when compiling. It can be, if it is made of module-level values."""

    def __init__(self, node: Node, remedy: str) -> None:
        super().__init__(remedy)
        self.node = node


def negative(g: Graph, a: Node) -> Node:
    a = number(g, a)
    # Subtracting from zero would lose the sign of a float zero.
    return binary(g, "-", g.const(0), a) if a.type == INT else binary(g, "*", a, g.const(-1.0))


def truth(g: Graph, a: Node) -> Node:
    if a.type == BOOL:
        return a
    if a.is_const:
        return g.const(bool(a.data))
    value, kind = g.assume(a), a.type.kind
    if kind in ("list", "dict"):
        raise Refusal(OPAQUE)
    if kind == "enum":
        value = per_member(g, value, bool)
    elif kind in TEXTUAL:
        value = g.true
    elif kind != "bool":
        empty = {"int": 0, "float": 0.0, "str": "", "bytes": b""}[kind]
        value = g.node(Op.UNEQUAL, BOOL, value, g.const(empty))
    return g.both(g.negation(g.is_none(a)), value)


OPAQUE = "Lists and dicts are opaque to SQL. Keep what systems need in fields of its own."


def compare(g: Graph, symbol: str, a: Node, b: Node) -> Node:
    if {a.type.kind, b.type.kind} & {"list", "dict"}:
        raise Refusal(OPAQUE)
    if a.is_const and b.is_const and symbol in ("==", "!="):
        return fold(g, _FOLD[symbol], a, b)
    if symbol in ("==", "!="):
        return _equality(g, symbol, a, b)
    a, b = plain(g, present(g, a)), plain(g, present(g, b))
    if is_number(a) and is_number(b):
        a, b = number(g, a), number(g, b)
    elif a.type != b.type or a.type.enum:
        raise Mistake(f"Python cannot order {a.type} and {b.type}. Compare numbers or text.")
    return fold(g, _FOLD[symbol], a, b) if a.is_const and b.is_const else _ordered(g, symbol, a, b)


def _equality(g: Graph, symbol: str, a: Node, b: Node) -> Node:
    if a.type.optional or b.type.optional:
        none_a, none_b = g.is_none(a), g.is_none(b)
        neither = g.both(g.negation(none_a), g.negation(none_b))
        equal = g.false
        if neither is not g.false:
            equal = g.both(neither, _equality(g, "==", g.assume(a), g.assume(b)))
        equal = g.either(equal, g.both(none_a, none_b))
        return equal if symbol == "==" else g.negation(equal)
    if a.type != b.type:
        a, b = plain(g, a), plain(g, b)
        if is_number(a) and is_number(b):
            a, b = number(g, a), number(g, b)
        elif a.type != b.type:
            return g.const(symbol == "!=")
    return _ordered(g, symbol, a, b)


def _ordered(g: Graph, symbol: str, a: Node, b: Node) -> Node:
    if a.type == b.type:
        return g.node(Op(symbol), BOOL, a, b)
    if any(x.bounds and max(map(abs, x.bounds)) < 2**53 for x in (a, b)):
        return g.node(Op(symbol), BOOL, widened(g, a, "float"), widened(g, b, "float"))
    if a.type == FLOAT:  # past 2**53, converting the int would change the answer
        a, b, symbol = b, a, MIRRORED[symbol]
    return g.node(Op(symbol), BOOL, g.node(Op.COMPARE, INT, a, b), g.const(0))
