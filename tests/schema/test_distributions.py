"""Each distribution fits SciPy's, follows the manual's formula, and refuses what it cannot draw."""

import inspect
import random

import numpy as np
import pytest
from scipy import stats

from entitydb import App, Random, TickError, component, system
from reference_random import P, ReferenceRandom

SAMPLE = 3000
UNLIKELY = 1e-4  # The seeds are fixed, so no run fails by chance.
CONTINUOUS = [
    ("expovariate", (0.25,), stats.expon(scale=4)),
    ("lognormvariate", (1.0, 0.5), stats.lognorm(0.5, scale=np.e)),
    ("triangular", (2.0, 10.0, 3.0), stats.triang(1 / 8, 2, 8)),
    ("triangular", (10.0, 2.0, 2.0), stats.triang(0, 2, 8)),
    *(("gammavariate", (a, 3.0), stats.gamma(a, scale=3)) for a in (0.05, 1.0, 2.5, 1e6)),
    ("gammavariate", (1e16, 1.0), stats.norm(1e16, 1e8)),
    *(("betavariate", ab, stats.beta(*ab)) for ab in ((0.02, 0.5), (2.0, 5.0), (1e6, 0.7))),
]
DISCRETE = [
    *(("poisson", (mean,), stats.poisson(mean)) for mean in (0.05, 6, 29.9, 30, 250.5, 1e6)),
    ("poisson", (1e17,), stats.norm(1e17, 1e17**0.5)),
    *(
        ("binomialvariate", np_, stats.binom(*np_))
        for np_ in ((1, 0.5), (12, 0.9), (60, 0.5), (5000, 0.3), (10**9, 0.999))
    ),
    ("binomialvariate", (10**18, 4e-18), stats.poisson(4)),
    ("binomialvariate", (2**63 - 1, 0.25), stats.norm(2**61, (2**61 * 0.75) ** 0.5)),
    ("randrange", (7, -3, -1), stats.randint(-2, 8)),
]
EDGES = [
    *(("poisson", (mean,)) for mean in (0, 5e-324, 1e18)),
    *(("binomialvariate", np_) for np_ in ((0, 0.5), (9, 0), (9, 1), (9, 5e-324))),
    *(("gammavariate", ab) for ab in ((5e-324, 1.0), (0.001, 1e-300), (9e299, 1.0))),
    *(("betavariate", ab) for ab in ((5e-324, 5e-324), (9e299, 1e-3))),
    ("triangular", (3.0, 3.0, 3.0)),
    ("expovariate", (-2.0,)),
]
CALLS = [case[:2] for case in CONTINUOUS + DISCRETE] + EDGES


def generator(seed=1):
    source = random.Random(seed)
    return Random(lambda: source.randrange(P))


def sample(name, parameters):
    draw = getattr(generator(), name)
    return np.array([draw(*parameters) for _ in range(SAMPLE)], dtype=float)


@pytest.mark.parametrize(("name", "parameters", "oracle"), CONTINUOUS)
def test_a_continuous_distribution_fits(name, parameters, oracle):
    assert stats.kstest(sample(name, parameters), oracle.cdf).pvalue > UNLIKELY


@pytest.mark.parametrize(("name", "parameters", "oracle"), DISCRETE)
def test_a_discrete_distribution_fits(name, parameters, oracle):
    tops = np.unique(oracle.ppf([0.005, *np.linspace(0.05, 0.95, 19), 0.995]))
    tops = tops[oracle.cdf(tops) < 0.999]
    seen = np.bincount(np.searchsorted(tops, sample(name, parameters)), minlength=len(tops) + 1)
    expected = np.diff([0, *oracle.cdf(tops), 1]) * SAMPLE
    assert stats.chisquare(seen, expected).pvalue > UNLIKELY


@pytest.mark.parametrize("weights", [{"weights": (1, 0, 3, 6)}, {"cum_weights": (1, 1, 4, 10)}])
def test_choices_follow_their_weights(weights):
    seen = np.bincount(generator().choices(range(4), k=SAMPLE, **weights))
    assert seen[1] == 0
    assert stats.chisquare(seen[[0, 2, 3]], np.array([0.1, 0.3, 0.6]) * SAMPLE).pvalue > UNLIKELY


def test_the_world_draws_the_pinned_values():
    with App().open(seed=42) as world:
        rng = world.rng
        whole = [rng.poisson(6), rng.poisson(1000), rng.binomialvariate(500, 0.3)]
        whole += [rng.randrange(0, 100, 5), *rng.choices(range(9), range(9), k=2)]
        real = [rng.expovariate(2), rng.lognormvariate(0, 1), rng.triangular(0, 4, 1)]
        real += [rng.gammavariate(0.5, 2), rng.betavariate(2, 3)]
    assert whole == [7, 972, 149, 75, 5, 4]
    pinned = [0.848044704023, 3.782628662473, 0.973093731322, 2.075192770145, 0.522006602418]
    assert real == pytest.approx(pinned, rel=1e-11)


@component
class Sample:
    name: str
    a: float = 0.0
    b: float = 0.0
    c: float = 0.0
    n: int = 0
    whole: int = 0
    real: float = 0.0
    then: float = 0.0

    @classmethod
    def of(cls, name, parameters):
        n = parameters[0] if name == "binomialvariate" else 0
        return cls(name, *parameters, n=n)


@system
def draw(s: Sample, rng: Random):
    match s.name:
        case "expovariate":
            s.real = rng.expovariate(s.a)
        case "lognormvariate":
            s.real = rng.lognormvariate(s.a, s.b)
        case "triangular":
            s.real = rng.triangular(s.a, s.b, s.c)
        case "gammavariate":
            s.real = rng.gammavariate(s.a, s.b)
        case "betavariate":
            s.real = rng.betavariate(s.a, s.b)
        case "binomialvariate":
            s.whole = rng.binomialvariate(s.n, s.b)
        case "poisson":
            s.whole = rng.poisson(s.a)
        case "randrange":
            s.whole = rng.randrange(int(s.a), int(s.b), int(s.c))
        case "choices":
            s.whole = sum(rng.choices((1, 10, 100), (s.a, s.b, s.c), k=3))
    s.then = rng.random()  # shows how many draws have been counted


APP = App([draw])


def test_systems_follow_the_formulas_of_the_manual(target, python):
    calls = [*CALLS, ("choices", (0.5, 0, 2))] * 5
    with APP.open(target, seed=5, python=python) as world:
        ids = world.spawn_many([Sample.of(*call)] for call in calls)
        world.step()
        for entity, call, (found,) in zip(ids, calls, world.query(Sample), strict=True):
            expected = Sample.of(*call)
            draw(expected, ReferenceRandom(5, 1, "draw", entity))
            assert (found.whole, found.then) == (expected.whole, expected.then), call
            assert found.real == pytest.approx(expected.real, rel=1e-12, abs=1e-300), call


OUTSIDE = [
    ("expovariate", (0,)),
    ("lognormvariate", (0, -1)),
    ("triangular", (0, 1, 2)),
    *(
        (name, ab)
        for name in ("gammavariate", "betavariate")
        for ab in ((0, 1), (1, -1), (1e300, 1))
    ),
    *(("binomialvariate", np_) for np_ in ((-1, 0.5), (3, 1.5), (3, -0.1))),
    *(("poisson", (mean,)) for mean in (-1e-9, 2e18)),
    ("randrange", (3, 3, 1)),
    *(("choices", weights) for weights in ((1, -1, 1), (0, 0, 0))),
]


def test_a_parameter_outside_the_domain_fails_the_tick(target, python):
    lines, first = inspect.getsourcelines(draw.function)
    with APP.open(target, python=python) as world:
        sound, faulty = world.spawn(Sample("poisson", 50)), world.spawn()
        for name, parameters in OUTSIDE:
            world.add(faulty, Sample.of(name, parameters))
            with pytest.raises(TickError) as caught:
                world.step()
            line = next(n for n, text in enumerate(lines, first) if f"rng.{name}" in text)
            for part in ("'draw'", f"test_distributions.py:{line}:", name, f"on entity {faulty}"):
                assert part in str(caught.value)
        assert (world.tick, world.get(sound, Sample).whole) == (0, 0)
