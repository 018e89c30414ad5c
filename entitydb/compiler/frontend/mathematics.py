"""The numeric builtins and the `math` module."""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from entitydb.compiler.frontend.arithmetic import (
    NOT_NEGATIVE,
    OVERFLOW,
    binary,
    common,
    compare,
    float_power,
    fold,
    negative,
    number,
    plain,
    present,
    real,
    truth,
    widened,
)
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.ir.nodes import BOOL, FLOAT, INT, STR, Graph, Node, Refusal
from entitydb.compiler.ir.operations import Op

DOMAIN = "math domain error"


def absolute(g: Graph, a: Node) -> Node:
    a = number(g, a)
    if a.is_const:
        return fold(g, abs, a)
    if a.type == FLOAT:
        return g.node(Op.FABS, FLOAT, a, bounds=NOT_NEGATIVE)
    return extreme(g, "max", [a, negative(g, a)])


def extreme(g: Graph, which: str, values: Sequence[Node]) -> Node:
    def pair(a: Node, b: Node) -> Node:
        if a.type == b.type == BOOL:
            return g.both(a, b) if which == "min" else g.either(a, b)
        if a.type.enum and a.type == b.type:
            return g.select(compare(g, "<" if which == "min" else ">", b, a), b, a)
        a, b = plain(g, a), plain(g, b)
        same = common(g, a, b)
        if same is None:
            raise Mistake(f"Python cannot order {a.type} and {b.type}. Compare numbers or text.")
        a, b = same
        choose = min if which == "min" else max
        if a.is_const and b.is_const:
            return fold(g, choose, a, b)
        bounds = None
        if a.bounds and b.bounds:
            bounds = choose(a.bounds[0], b.bounds[0]), choose(a.bounds[1], b.bounds[1])
        return g.node(Op(which), a.type, a, b, bounds=bounds)

    if any(value.type.kind in ("list", "dict") for value in values):
        raise Refusal(f"{which} needs numbers or text.")
    return reduce(pair, [present(g, value) for value in values])


def to_int(g: Graph, a: Node, rounding: Op | None = None) -> Node:
    a = number(g, a)
    if a.type == INT:
        return a
    if a.is_const:
        return fold(g, getattr(math, rounding or "trunc"), a)
    return g.fallible(Op.INT, INT, g.node(rounding, FLOAT, a) if rounding else a, message=OVERFLOW)


def rounded(g: Graph, a: Node) -> Node:
    """Round half to even, which neither database's own function is sure to do."""
    a = number(g, a)
    if a.type == INT or a.is_const:
        return fold(g, round, a) if a.is_const else a
    below = to_int(g, a, Op.FLOOR)
    over = binary(g, "-", a, g.node(Op.FLOOR, FLOAT, a))
    odd = g.node(Op.UNEQUAL, BOOL, g.node(Op.REMAINDER, INT, below, g.const(2)), g.const(0))
    half = g.const(0.5)
    up = g.either(compare(g, ">", over, half), g.both(compare(g, "==", over, half), odd))
    return g.node(Op.ADD, INT, below, widened(g, up, "int"))


def _of_floats(op: Op, message: str | None = None) -> Callable[..., Node]:
    def call(g: Graph, *args: Node) -> Node:
        if len(args) != (2 if op in (Op.ATAN2, Op.FMOD) else 1):
            raise TypeError("wrong number of arguments")
        args = tuple(real(g, arg) for arg in args)
        if all(arg.is_const for arg in args):
            return fold(g, getattr(math, op), *args)
        if message:
            return g.fallible(op, FLOAT, *args, message=message)
        return g.node(op, FLOAT, *args)

    return call


def square_root(g: Graph, a: Node) -> Node:
    a = real(g, a)
    if a.is_const:
        return fold(g, math.sqrt, a)
    if a.bounds and a.bounds[0] >= 0:
        return g.node(Op.SQRT, FLOAT, a, bounds=NOT_NEGATIVE)
    return g.fallible(Op.CHECKED_SQRT, FLOAT, a, message=DOMAIN, bounds=NOT_NEGATIVE)


_ln = _of_floats(Op.LOG, DOMAIN)
_exp = _of_floats(Op.EXP, "math range error")


def logarithm(g: Graph, a: Node, base: Node | None = None) -> Node:
    return _ln(g, a) if base is None else binary(g, "/", _ln(g, a), _ln(g, base))


def _log_in(base: float) -> Callable[[Graph, Node], Node]:
    def call(g: Graph, a: Node) -> Node:
        """Exact at powers of the base, where `int(log10(1000))` would otherwise be 2."""
        near = logarithm(g, a, g.const(base))
        whole = g.node(Op.FLOOR, FLOAT, binary(g, "+", near, g.const(0.5)))
        close = compare(g, "<", absolute(g, binary(g, "-", near, whole)), g.const(1e-12))
        exact = compare(
            g, "==", _raw_power(g, base, g.select(close, whole, g.const(0.0))), real(g, a)
        )
        return g.select(g.both(close, exact), whole, near)

    return call


def _raw_power(g: Graph, base: float, exponent: Node) -> Node:
    highest = g.const(float(int(math.log(1.7e308, base))))
    return float_power(g, g.const(base), extreme(g, "min", [exponent, highest]))


def hypot(g: Graph, *args: Node) -> Node:
    """Scale by a power of two, which is exact, where the squares would overflow or underflow."""
    sides = [real(g, arg) for arg in args] or [g.const(0.0)]
    longest = extreme(g, "max", [absolute(g, side) for side in sides])
    scale = g.const(1.0)
    for symbol, limit, factor in ((">", 1e150, 2.0**-600), ("<", 1e-150, 2.0**600)):
        scale = g.select(compare(g, symbol, longest, g.const(limit)), g.const(factor), scale)
    squares = [binary(g, "*", x, x) for x in (binary(g, "*", side, scale) for side in sides)]
    return g.node(
        Op.OVER,
        FLOAT,
        square_root(g, reduce(partial(binary, g, "+"), squares)),
        scale,
        bounds=NOT_NEGATIVE,
    )


def _dist(g: Graph, p: Any, q: Any) -> Node:
    if not (isinstance(p, tuple) and isinstance(q, tuple) and len(p) == len(q)):
        raise Mistake("math.dist needs two tuples of one length.")
    return hypot(g, *(binary(g, "-", real(g, a), real(g, b)) for a, b in zip(p, q, strict=True)))


def _copysign(g: Graph, a: Node, b: Node) -> Node:
    # atan2 tells -0.0 from 0.0, which no comparison can.
    angle = g.node(Op.ATAN2, FLOAT, real(g, b), g.const(-1.0))
    size = absolute(g, real(g, a))
    return g.select(compare(g, "<", angle, g.const(0.0)), negative(g, size), size)


def _isclose(g: Graph, a: Node, b: Node, *, rel_tol: Any = None, abs_tol: Any = None) -> Node:
    a, b = real(g, a), real(g, b)
    larger = extreme(g, "max", [absolute(g, a), absolute(g, b)])
    allowed = [binary(g, "*", rel_tol or g.const(1e-9), larger), real(g, abs_tol or g.const(0.0))]
    apart = absolute(g, binary(g, "-", a, b))
    close = g.both(_isfinite(g, larger), compare(g, "<=", apart, extreme(g, "max", allowed)))
    return g.either(compare(g, "==", a, b), close)


def _isfinite(g: Graph, a: Node) -> Node:
    return compare(g, "<", absolute(g, real(g, a)), g.const(math.inf))


def _near_zero(g: Graph, a: Node, series: float, otherwise: Node) -> Node:
    """Use the first terms of a series where the plain formula would lose every digit."""
    square = binary(g, "*", a, a)
    cubic = binary(g, "*", binary(g, "*", square, a), g.const(1 / 3 if series < 0 else 1 / 6))
    near = binary(g, "+", a, binary(g, "+", binary(g, "*", square, g.const(series)), cubic))
    return g.select(compare(g, "<", absolute(g, a), g.const(1e-4)), near, otherwise)


def _cbrt(g: Graph, a: Node) -> Node:
    return _copysign(g, float_power(g, absolute(g, real(g, a)), g.const(1 / 3)), a)


def _whole(g: Graph, a: Node) -> Node:
    if (a := number(g, a)).type != INT:
        raise Mistake("It needs integers. Use int() or round().")
    return a


def _gcd(g: Graph, a: Node, b: Node) -> Node:
    return g.node(Op.GCD, INT, absolute(g, _whole(g, a)), absolute(g, _whole(g, b)))


def _lcm(g: Graph, a: Node, b: Node) -> Node:
    divisor = extreme(g, "max", [_gcd(g, a, b), g.const(1)])
    return absolute(g, binary(g, "*", binary(g, "//", a, divisor), b))


def _isqrt(g: Graph, a: Node) -> Node:
    """The float root of a 64-bit integer is never too small, and too large by one at most."""
    near = to_int(g, square_root(g, _whole(g, a)))
    return binary(g, "-", near, compare(g, ">", binary(g, "*", near, near), a))


def _to_float(g: Graph, a: Node) -> Node:
    return fold(g, float, a) if a.is_const and a.type == STR else real(g, _not_text(a))


def _not_text(a: Node) -> Node:
    if a.type.kind in ("str", "bytes"):
        raise Refusal(f"It needs a number, and this is {a.type}. Keep the number in a field.")
    return a


def _isnan(g: Graph, a: Node) -> Node:
    real(g, a)
    return g.false  # no stored value is


FUNCTIONS: dict[Any, Callable[..., Node]] = {
    abs: absolute,
    int: lambda g, a: to_int(g, _not_text(a)),
    float: _to_float,
    bool: truth,
    pow: lambda g, a, b: binary(g, "**", a, b),
    math.floor: lambda g, a: to_int(g, a, Op.FLOOR),
    math.ceil: lambda g, a: to_int(g, a, Op.CEIL),
    math.trunc: lambda g, a: to_int(g, a),
    math.fabs: lambda g, a: absolute(g, real(g, a)),
    math.sqrt: square_root,
    math.cbrt: _cbrt,
    math.isqrt: _isqrt,
    math.gcd: _gcd,
    math.lcm: _lcm,
    math.hypot: hypot,
    math.dist: _dist,
    math.pow: lambda g, a, b: float_power(g, real(g, a), real(g, b)),
    math.exp: _exp,
    math.exp2: lambda g, a: float_power(g, g.const(2.0), real(g, a)),
    math.expm1: lambda g, a: _near_zero(g, real(g, a), 0.5, binary(g, "-", _exp(g, a), g.const(1))),
    math.log: logarithm,
    math.log2: _log_in(2.0),
    math.log10: _log_in(10.0),
    math.log1p: lambda g, a: _near_zero(
        g, real(g, a), -0.5, _ln(g, binary(g, "+", a, g.const(1.0)))
    ),
    math.degrees: lambda g, a: binary(g, "*", a, g.const(180 / math.pi)),
    math.radians: lambda g, a: binary(g, "*", a, g.const(math.pi / 180)),
    math.copysign: _copysign,
    math.isclose: _isclose,
    math.isfinite: _isfinite,
    math.isinf: lambda g, a: g.negation(_isfinite(g, a)),
    math.isnan: _isnan,
    **{getattr(math, n): _of_floats(Op(n)) for n in ["atan", "atan2", "tanh", "asinh"]},
    **{
        getattr(math, n): _of_floats(Op(n), DOMAIN)
        for n in ["asin", "acos", "acosh", "atanh", "fmod"]
    },
    **{getattr(math, n): _of_floats(Op(n), DOMAIN) for n in ("sin", "cos", "tan")},  # of infinity
    **{getattr(math, n): _of_floats(Op(n), "math range error") for n in ("sinh", "cosh")},
}
