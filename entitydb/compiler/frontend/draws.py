"""`Random` as nodes: the formulas of entitydb.schema.random, step for step."""

import math
from functools import partial
from typing import Any

from entitydb.compiler.frontend.arithmetic import binary, compare, number, real
from entitydb.compiler.frontend.mathematics import FUNCTIONS
from entitydb.compiler.frontend.numerics.distributions import Distributions
from entitydb.compiler.frontend.picks.counting import next_draw, start_counting
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.tables.lazy import as_series
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import Namespace, Native, Symbolic, Value
from entitydb.compiler.ir.nodes import FLOAT, INT, Graph, Node
from entitydb.compiler.ir.operations import Op
from entitydb.schema.random import DEGREE, PRIME, WEIGHT_OF_QUERY


def _key(purpose: str, place: int, env: Any) -> int:
    key: int = env.keys(purpose)[place]
    return key


def polynomial(g: Graph, purpose: str, x: Node) -> Node:
    prime = g.const(PRIME)
    x = binary(g, "%", x, prime)
    keys = [
        g.param((purpose, place, "key"), INT, partial(_key, purpose, place), (0, PRIME - 1))
        for place in range(DEGREE + 1)
    ]
    result = keys[0]
    for key in keys[1:]:
        result = binary(g, "%", binary(g, "+", binary(g, "*", result, x), key), prime)
    return result


def generator(t: Tracer, me: Node) -> Namespace:
    g = t.graph
    start_counting(t)
    prime = g.const(PRIME)

    def draw() -> Node:
        count = next_draw(t)
        if count.is_const and count.data == 0:
            return polynomial(g, "draw", me)
        offset = binary(g, "*", count, polynomial(g, "stride", me))
        return polynomial(g, "draw", binary(g, "+", binary(g, "%", me, prime), offset))

    def random() -> Node:
        return g.node(Op.QUOTIENT, FLOAT, real(g, draw()), g.const(float(PRIME)), bounds=(0.0, 1.0))

    def uniform(a: Value, b: Value) -> Node:
        a, b = t.scalar(a), t.scalar(b)
        return binary(g, "+", a, binary(g, "*", binary(g, "-", b, a), random()))

    def randint(a: Value, b: Value) -> Node:
        a, b = number(g, t.scalar(a)), number(g, t.scalar(b))
        if a.type != INT or b.type != INT:
            raise Mistake("randint needs two integers. Use int(), or rng.uniform.")
        g.require(compare(g, "<=", a, b), "randint has an empty range")
        span, drawn = binary(g, "+", binary(g, "-", b, a), g.const(1)), draw()
        # drawn * span // PRIME, in two parts so that no product passes 64 bits
        if span.is_const:
            whole, rest = g.const(span.data // PRIME), g.const(span.data % PRIME)
        else:
            whole = g.node(Op.QUOTIENT, INT, span, prime, bounds=(0, 2**32 + 2))
            rest = g.node(Op.REMAINDER, INT, span, prime, bounds=(0, PRIME - 1))
        step = binary(g, "//", binary(g, "*", drawn, rest), prime)
        if not (whole.is_const and whole.data == 0):
            step = binary(g, "+", step, binary(g, "*", drawn, whole))
        return binary(g, "+", a, step)

    def gauss(mu: Value = None, sigma: Value = None) -> Node:
        log = FUNCTIONS[math.log](g, binary(g, "-", g.const(1.0), random()))
        radius = FUNCTIONS[math.sqrt](g, binary(g, "*", g.const(-2.0), log))
        cosine = FUNCTIONS[math.cos](g, binary(g, "*", g.const(math.tau), random()))
        scaled = binary(g, "*", t.scalar(sigma or g.const(1.0)), binary(g, "*", radius, cosine))
        return binary(g, "+", t.scalar(mu or g.const(0.0)), scaled)

    others = Distributions(t, draw, random, randint, gauss)

    def choice(options: Value, *, weight: Value = None) -> Value:
        def pick(found: Value) -> Value:
            if isinstance(found, Symbolic):
                return found.pick(draw(), weight)
            if weight is not None:
                raise Mistake(WEIGHT_OF_QUERY)
            return others.one_of(as_series(t, found))

        return t.cases(options, pick)

    methods = (random, uniform, randint, gauss, choice)
    named = {method.__name__: method for method in methods} | others.methods()
    return Namespace("Random", {name: Native(method) for name, method in named.items()})
