"""`round(x, n)`, to the last bit: Python rounds the exact value of a float, and ties to even."""

from functools import partial

from entitydb.compiler.frontend import mathematics
from entitydb.compiler.frontend.arithmetic import (
    binary,
    compare,
    float_power,
    fold,
    negative,
    number,
)
from entitydb.compiler.frontend.datamodel import overloads
from entitydb.compiler.frontend.mathematics import absolute, extreme
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import Value
from entitydb.compiler.ir.nodes import FLOAT, INT, Graph, Node
from entitydb.compiler.ir.operations import Op

# 10**22 is the last power of ten that a float holds exactly, and 10**18 that an int holds.
_MOST_DIGITS = {FLOAT: 22, INT: 18}
_SPLITTER = float(2**27 + 1)


def rounded(t: Tracer, number_: Value, /, ndigits: Value = None) -> Value:
    g = t.graph
    if overloads.defines(t, number_, "__round__"):
        given = () if ndigits is None else (ndigits,)
        return overloads.call_special(t, number_, "__round__", *given)
    t.require_standard(number_, "__round__")
    x = number(g, t.scalar(number_))
    if ndigits is None:
        whole = mathematics.rounded(g, x)
        return g.node(Op.RETYPE, INT, whole) if whole in t.captured.classes else whole
    digits = number(g, t.scalar(ndigits))
    if digits.type != INT:
        raise Mistake("The number of digits must be an integer. Use int().")
    t.prefer_constant(digits)
    if x.is_const and digits.is_const:
        return fold(g, round, x, digits)
    to_the_right = compare(g, ">=", digits, g.const(0))
    result: Node = t.branch(
        to_the_right,
        lambda: x if x.type == INT else _to_decimals(g, x, _scale(g, x, digits)),
        lambda: (_to_multiple if x.type == FLOAT else _to_whole_multiple)(
            g, x, _scale(g, x, negative(g, digits))
        ),
    )
    return result


def _scale(g: Graph, x: Node, digits: Node) -> Node:
    most = g.const(_MOST_DIGITS[x.type])
    g.require(compare(g, "<=", digits, most), f"round is limited to {most.data} digits")
    exponent = binary(g, "*", extreme(g, "min", [digits, most]), g.const(1.0))
    return float_power(g, g.const(10.0), exponent)


def _to_decimals(g: Graph, x: Node, scale: Node) -> Node:
    op = partial(binary, g)
    size = extreme(g, "min", [absolute(g, x), g.const(2.0**53)])
    scaled = op("*", size, scale)
    whole = _nearest(g, scaled, _lost(g, size, scale))
    return _signed(g, x, scaled, g.node(Op.OVER, FLOAT, whole, scale))


def _to_multiple(g: Graph, x: Node, scale: Node) -> Node:
    op = partial(binary, g)
    size = extreme(g, "min", [absolute(g, x), g.const(1e60)])
    scaled = g.node(Op.OVER, FLOAT, size, scale)
    excess = op("-", op("-", size, op("*", scaled, scale)), _lost(g, scaled, scale))
    return _signed(g, x, scaled, op("*", _nearest(g, scaled, excess), scale))


def _signed(g: Graph, x: Node, scaled: Node, size: Node) -> Node:
    """Give a rounded size the sign of `x`. From 2**53 on, `x` has no digits to lose."""
    kept = g.either(compare(g, ">=", scaled, g.const(2.0**53)), compare(g, "==", x, g.const(0.0)))
    return g.select(kept, x, g.select(compare(g, "<", x, g.const(0.0)), negative(g, size), size))


def _nearest(g: Graph, value: Node, excess: Node) -> Node:
    """Round to a whole float. The exact value is a hair above `value` if `excess` is positive."""
    op, zero, half = partial(binary, g), g.const(0.0), g.const(0.5)
    below = g.node(Op.FLOOR, FLOAT, value)
    over, halved = op("-", value, below), op("*", below, half)
    odd = compare(g, "!=", g.node(Op.FLOOR, FLOAT, halved), halved)
    tie_up = g.select(compare(g, "==", excess, zero), odd, compare(g, ">", excess, zero))
    up = g.select(compare(g, "==", over, half), tie_up, compare(g, ">", over, half))
    return op("+", below, up)


def _lost(g: Graph, a: Node, b: Node) -> Node:
    """Give exactly what `a * b` loses to rounding, by Dekker's product of halves."""
    op = partial(binary, g)

    def halves(x: Node) -> tuple[Node, Node]:
        spread = op("*", x, g.const(_SPLITTER))
        high = op("-", spread, op("-", spread, x))
        return high, op("-", x, high)

    of_a, of_b = halves(a), halves(b)
    lost = negative(g, op("*", a, b))
    for x, y in ((x, y) for x in of_a for y in of_b):
        if not (y.is_const and y.data == 0):
            lost = op("+", lost, op("*", x, y))
    return lost


def _to_whole_multiple(g: Graph, x: Node, scale: Node) -> Node:
    op, unit, two = partial(binary, g), mathematics.to_int(g, scale), g.const(2)
    below, twice_over = op("//", x, unit), op("*", op("%", x, unit), two)
    odd = compare(g, "==", op("%", below, two), g.const(1))
    up = g.select(compare(g, "==", twice_over, unit), odd, compare(g, ">", twice_over, unit))
    return op("*", op("+", below, up), unit)
