"""The shifts and `~`. Integers are in two's complement, as in Python."""

import operator

from entitydb.compiler.frontend.arithmetic import OVERFLOW, binary, bits, compare, fold
from entitydb.compiler.frontend.mathematics import extreme
from entitydb.compiler.ir.nodes import INT, Graph, Node
from entitydb.compiler.ir.operations import Op

_LONGEST_SHIFT = 4096  # of a constant


def shifted(g: Graph, symbol: str, a: Node, b: Node) -> Node:
    a, b = bits(g, a), bits(g, b)
    if a.is_const and b.is_const:
        if symbol == "<<" and a.data and b.data > _LONGEST_SHIFT:
            raise g.fail(OVERFLOW)
        return fold(g, operator.lshift if symbol == "<<" else operator.rshift, a, b)
    if not (b.bounds and b.bounds[0] >= 0):
        g.require(compare(g, ">=", b, g.const(0)), "negative shift count")
    if symbol == ">>":
        bounds = a.bounds and (min(a.bounds[0], 0), max(a.bounds[1], 0))
        return g.node(Op.SHIFT_RIGHT, INT, a, _clamped(g, b, 0, 63), bounds=bounds)
    # SQL's shift drops the high bits, and a product fails. Any int but 0 overflows by 2**64.
    beyond = binary(g, "-", _clamped(g, b, 62, 64), g.const(62))
    for count in (_clamped(g, b, 0, 62), beyond):
        a = binary(g, "*", a, _power_of_two(g, count))
    return a


def inverted(g: Graph, a: Node) -> Node:
    a = bits(g, a)
    return fold(g, operator.invert, a) if a.is_const else g.node(Op.SUBTRACT, INT, g.const(-1), a)


def _clamped(g: Graph, a: Node, low: int, high: int) -> Node:
    if a.bounds and low <= a.bounds[0] and a.bounds[1] <= high:
        return a
    if a.bounds and a.bounds[1] <= low:
        return g.const(low)
    inside = extreme(g, "max", [extreme(g, "min", [a, g.const(high)]), g.const(low)])
    return inside if inside.is_const else g.node(Op.RETYPE, INT, inside, bounds=(low, high))


def _power_of_two(g: Graph, exponent: Node) -> Node:
    if exponent.is_const:
        return g.const(1 << exponent.data)
    assert exponent.bounds
    highest = 2 ** int(exponent.bounds[1])
    return g.node(Op.SHIFT_LEFT, INT, g.const(1), exponent, bounds=(1, highest))
