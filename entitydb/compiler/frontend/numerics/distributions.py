"""The distributions of `Random` as nodes: the formulas of entitydb.schema.random, step for step."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from entitydb.compiler.frontend.arithmetic import binary, compare, negative, number, real
from entitydb.compiler.frontend.datamodel.sequences import sequence
from entitydb.compiler.frontend.mathematics import FUNCTIONS, extreme
from entitydb.compiler.frontend.numerics.choices import weighed
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.tables.lazy import as_series, span
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import LazySequence, Symbolic, Value
from entitydb.compiler.ir.nodes import FLOAT, INT, Node, Refusal
from entitydb.compiler.ir.operations import Op
from entitydb.schema import distributions, random
from entitydb.schema.random import NO_OPTIONS
from entitydb.schema.values import INT_MAX

_MOST_CHOICES = 1000
_LARGEST_SAMPLE = 16  # each pick is compared with all the earlier ones


@dataclass(frozen=True)
class Distributions:
    """Each method makes a number of draws that none of them affects."""

    t: Tracer
    draw: Callable[[], Node]
    random: Callable[[], Node]
    randint: Callable[[Value, Value], Node]
    gauss: Callable[[Value, Value], Node]

    def methods(self) -> dict[str, Callable[..., Value]]:
        continuous = ("expovariate", "lognormvariate", "triangular", "gammavariate", "betavariate")
        discrete = ("binomialvariate", "poisson", "randrange", "choices", "sample", "shuffle")
        return {name: getattr(self, name) for name in (*continuous, *discrete)}

    def _real(self, value: Value, default: float | None = None) -> Node:
        g = self.t.graph
        given = g.const(default) if value is None and default is not None else value
        return real(g, self.t.scalar(given))

    def expovariate(self, lambd: Value = None) -> Node:
        g, rate = self.t.graph, self._real(lambd, 1.0)
        g.require(compare(g, "!=", rate, g.const(0.0)), random.RATE_DOMAIN)
        log = FUNCTIONS[math.log](g, binary(g, "-", g.const(1.0), self.random()))
        return binary(g, "/", negative(g, log), _or_one(self.t, rate))

    def lognormvariate(self, mu: Value, sigma: Value) -> Node:
        g, mu, sigma = self.t.graph, self._real(mu), self._real(sigma)
        g.require(compare(g, ">=", sigma, g.const(0.0)), random.SIGMA_DOMAIN)
        return FUNCTIONS[math.exp](g, self.gauss(mu, sigma))

    def triangular(self, low: Value = None, high: Value = None, mode: Value = None) -> Node:
        t, g, op = self.t, self.t.graph, partial(binary, self.t.graph)
        low, high, one = self._real(low, 0.0), self._real(high, 1.0), g.const(1.0)
        width = op("-", high, low)

        def place(given: Value) -> Node:
            if given is None:
                return g.const(0.5)
            peak = self._real(given)
            above = compare(g, "<=", extreme(g, "min", [low, high]), peak)
            below = compare(g, "<=", peak, extreme(g, "max", [low, high]))
            g.require(g.both(above, below), random.MODE_DOMAIN)
            return op("/", op("-", peak, low), _or_one(t, width))

        def root(a: Node, b: Node) -> Node:
            return FUNCTIONS[math.sqrt](g, extreme(g, "max", [op("*", a, b), g.const(0.0)]))

        c, u = t.cases(t.or_none(mode), place), self.random()
        falling = op("-", high, op("*", width, root(op("-", one, u), op("-", one, c))))
        return g.select(compare(g, ">", u, c), falling, op("+", low, op("*", width, root(u, c))))

    def gammavariate(self, alpha: Value, beta: Value) -> Node:
        shape = self._real(alpha), self._real(beta)
        return self.t.graph.fallible(
            Op.GAMMA, FLOAT, self.draw(), *shape, message=distributions.GAMMA_DOMAIN
        )

    def betavariate(self, alpha: Value, beta: Value) -> Node:
        shape, message = (self._real(alpha), self._real(beta)), distributions.BETA_DOMAIN
        return self.t.graph.fallible(
            Op.BETA, FLOAT, self.draw(), *shape, message=message, bounds=(0.0, 1.0)
        )

    def binomialvariate(self, n: Value = None, p: Value = None) -> Node:
        g = self.t.graph
        trials = g.const(1) if n is None else number(g, self.t.scalar(n))
        if trials.type != INT:
            raise Mistake("binomialvariate needs an integer for n. Use int().")
        chance, message = self._real(p, 0.5), distributions.BINOMIAL_DOMAIN
        return g.fallible(
            Op.BINOMIAL, INT, self.draw(), trials, chance, message=message, bounds=(0, INT_MAX)
        )

    def poisson(self, mean: Value) -> Node:
        expected, message = self._real(mean), distributions.POISSON_DOMAIN
        return self.t.graph.fallible(
            Op.POISSON, INT, self.draw(), expected, message=message, bounds=(0, 2**61)
        )

    def randrange(self, start: Value, stop: Value = None, step: Value = None) -> Value:
        if stop is None and step is not None:
            raise Mistake("randrange with a step needs a stop. Write randrange(0, stop, step).")
        ends = [end for end in (start, stop, step) if end is not None]
        return self.one_of(span(self.t, *ends), "randrange has an empty range")

    def one_of(self, options: LazySequence, if_empty: str = NO_OPTIONS) -> Value:
        g = self.t.graph
        if g.known(any_ := compare(g, ">", options.length, g.const(0))) is False:
            raise g.fail(if_empty)
        g.require(any_, if_empty)
        last = binary(g, "-", extreme(g, "max", [options.length, g.const(1)]), g.const(1))
        return options.at(self.randint(g.const(0), last))

    def choices(
        self,
        population: Value,
        weights: Value = None,
        *,
        cum_weights: Value = None,
        k: Value = None,
    ) -> Value:
        t = self.t
        count = 1 if k is None else t.constant(k, "k must be a constant. Draw in a loop instead.")
        if not isinstance(count, int) or (weights is not None and cum_weights is not None):
            raise Mistake("choices takes weights or cum_weights, and an integer for k.")
        if count > _MOST_CHOICES:
            raise Refusal(f"k is limited to {_MOST_CHOICES}. Draw in a loop instead.")
        is_weighted = weights is not None or cum_weights is not None
        if isinstance(population, Symbolic) and (is_weighted or not population.size):
            raise Refusal("To pick a row of a query, use rng.choice(query, weight=lambda ...).")

        def picks(found: Value, given: Value) -> Value:
            options = as_series(t, found)
            if given is None:
                return sequence(list, [self.one_of(options) for _ in range(count)])
            search = weighed(t, options.length, given, summed=cum_weights is not None)
            return sequence(list, [options.at(search(self.random())) for _ in range(count)])

        either = cum_weights if weights is None else weights
        return t.cases(population, lambda found: t.cases(either, partial(picks, found)))

    def sample(self, population: Value, k: Value) -> Value:
        t, g = self.t, self.t.graph
        remedy = "Of a query, take .order_by(lambda *_: rng.random()).limit(k)."
        count = t.constant(k, f"k must be a constant. {remedy}")
        if not isinstance(count, int):
            raise Mistake("k must be an integer. Use int().")
        if count > _LARGEST_SAMPLE:
            raise Refusal(f"k is limited to {_LARGEST_SAMPLE}. {remedy}")

        def picks(found: Value) -> Value:
            options = as_series(
                t, t.handlers[list](t, found) if isinstance(found, Symbolic) else found
            )
            fits = g.both(g.const(count >= 0), compare(g, ">=", options.length, g.const(count)))
            if g.known(fits) is False:
                raise g.fail(random.SAMPLE_DOMAIN)
            g.require(fits, random.SAMPLE_DOMAIN)
            return sequence(list, map(options.at, self._places(options.length, count)))

        return t.cases(population, picks)

    def _places(self, length: Node, count: int) -> list[Node]:
        """Begin to shuffle `range(length)`, keeping only what has moved."""
        g, moved, places = self.t.graph, list[tuple[Node, Node]](), []
        last = binary(g, "-", extreme(g, "max", [length, g.const(count)]), g.const(1))

        def held(place: Node) -> Node:
            item = place
            for target, value in moved:
                item = g.select(compare(g, "==", place, target), value, item)
            return item

        for place in map(g.const, range(count)):
            other = self.randint(place, last)
            places.append(held(other))
            moved.append((other, held(place)))
        return places

    def shuffle(self, items: Value) -> Value:
        raise Refusal(
            "A list cannot be changed. Use rng.sample(items, len(items)), or a query's "
            ".order_by(lambda *_: rng.random())."
        )


def _or_one(t: Tracer, divisor: Node) -> Node:
    g = t.graph
    return g.select(compare(g, "==", divisor, g.const(0.0)), g.const(1.0), divisor)
