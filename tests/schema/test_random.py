"""The random generator is part of the save format, so its output is pinned, and it looks random."""

import itertools
import math
import statistics
from collections import Counter

import pytest

from entitydb import App, Entity, Random, TickError, component, system
from reference_random import P, ReferenceRandom

# The first three draws of the system "roll" for entities 1 to 3, with seed 42, at tick 7.
VECTORS = [
    (1217701521, 285237724, 86426027),
    (1897216239, 1163753171, 2054304411),
    (1118296565, 220523210, 637620048),
]
WORLD_VECTORS = [192854607, 1569269550, 1536985490, 1631874352]
SAMPLE = 4000
LIMIT = 4  # Standard deviations. The seeds are fixed, so no run fails by chance.


@component
class Draws:
    a: float = 0.0
    b: float = 0.0
    c: float = 0.0


@component
class Die:
    low: int = 1
    high: int = 6
    face: int = 0


def roll(draws: Draws, rng: Random):
    draws.a, draws.b, draws.c = rng.random(), rng.random(), rng.random()


@system
def throw(die: Die, rng: Random):
    die.face = rng.randint(die.low, die.high)


def run(rule, count, target=":memory:", *, seed=42, ticks=1, python=False, name="roll"):
    app = App(systems=[system(name=name)(rule)])
    with app.open(target, seed=seed, python=python, record_every=None) as world:
        world.spawn_many([Draws()] for _ in range(count))
        world.step(ticks)
        return [
            tuple(row) for row in world.sql("SELECT a, b, c FROM draws ORDER BY game_object_id")
        ]


def test_a_system_draws_the_pinned_values(target, python):
    expected = [tuple(draw / P for draw in row) for row in VECTORS]
    assert run(roll, 3, target, ticks=7, python=python) == expected


def test_the_documented_formula_gives_the_pinned_values():
    generators = [ReferenceRandom(42, 7, "roll", entity) for entity in (1, 2, 3)]
    assert [(rng.draw(), rng.draw(), rng.draw()) for rng in generators] == VECTORS


def test_the_world_draws_the_pinned_values_across_a_restart(target):
    found = []
    for _ in range(2):
        with App().open(target, seed=42) as world:
            found += [world.rng.random(), world.rng.random()]
    assert found == [draw / P for draw in WORLD_VECTORS]


@pytest.mark.parametrize("seed", [-1, 2**63 - 1])
def test_extreme_seeds_and_any_name_follow_the_formula(target, seed):
    rng = ReferenceRandom(seed, 1, "würfel: 'two'", 1)
    expected = [(rng.random(), rng.random(), rng.random())]
    assert run(roll, 1, target, seed=seed, name="würfel: 'two'") == expected


def test_a_draw_that_is_not_reached_is_not_counted(target, python):
    def sometimes(me: Entity, draws: Draws, rng: Random):
        if me == 1:
            rng.random()
        draws.a = 2.0 if me != 2 or rng.random() < 2 else 0.0
        draws.b = rng.random()

    found = [b for _, b, _ in run(sometimes, 3, target, ticks=7, python=python)]
    assert found == [VECTORS[0][1] / P, VECTORS[1][1] / P, VECTORS[2][0] / P]


def test_randint_spans_narrow_and_wide_ranges(target, python):
    ranges = [(5, 5), (-9, -2), (0, P - 1), (0, 2**32), (-(10**15), 10**15), (0, 2**62)] * 5
    with App(systems=[throw]).open(target, python=python) as world:
        world.spawn_many([Die(low, high)] for low, high in ranges)
        world.step()
        for id, die in world.query(Entity, Die):
            assert die.face == ReferenceRandom(0, 1, "throw", id).randint(die.low, die.high)


def test_an_empty_range_fails_the_tick(target, python):
    with App(systems=[throw]).open(target, python=python) as world:
        world.spawn(Die(2, 1))
        with pytest.raises(TickError, match="empty range"):
            world.step()


def uniformity(values, bins):
    """How many standard deviations the chi-squared statistic lies from its mean."""
    counts, expected = Counter(values), len(values) / len(bins)
    assert set(counts) == set(bins)
    chi_squared = sum((counts[bin] - expected) ** 2 / expected for bin in bins)
    return abs(chi_squared - (len(bins) - 1)) / math.sqrt(2 * (len(bins) - 1))


@pytest.fixture(scope="module")
def sample():
    return run(roll, SAMPLE)


@pytest.mark.parametrize("column", range(3))
def test_high_and_low_bits_are_uniform(sample, column):
    assert uniformity([int(row[column] * 64) for row in sample], range(64)) < LIMIT
    assert uniformity([round(row[column] * P) % 64 for row in sample], range(64)) < LIMIT


@pytest.mark.parametrize("neighbour", ["entity", "draw", "tick", "seed", "system"])
def test_a_draw_says_nothing_about_its_neighbour(sample, neighbour):
    others = {
        "entity": lambda: sample[1:],
        "draw": lambda: [row[1:] for row in sample],
        "tick": lambda: run(roll, SAMPLE, ticks=2),
        "seed": lambda: run(roll, SAMPLE, seed=43),
        "system": lambda: run(roll, SAMPLE, name="roll2"),
    }[neighbour]()
    pairs = [(row[0], other[0]) for row, other in zip(sample, others, strict=False)]
    assert abs(statistics.correlation(*zip(*pairs, strict=True))) * math.sqrt(SAMPLE) < LIMIT
    cells = [(int(a * 8), int(b * 8)) for a, b in pairs]
    assert uniformity(cells, list(itertools.product(range(8), repeat=2))) < LIMIT


def test_no_entity_repeats_the_draws_of_another(sample):
    assert len({draw for row in sample for draw in row}) >= 3 * SAMPLE - 2


def test_each_method_has_its_distribution():
    def draw(draws: Draws, rng: Random):
        draws.a = rng.gauss(10, 2)
        draws.b = rng.uniform(-4, 4)
        draws.c = rng.randint(1, 6) + rng.choice((0, 10, 20))

    normal, flat, picked = zip(*run(draw, SAMPLE), strict=True)
    quantile = statistics.NormalDist(10, 2).cdf
    assert uniformity([int(quantile(value) * 20) for value in normal], range(20)) < LIMIT
    assert uniformity([math.floor(value) for value in flat], range(-4, 4)) < LIMIT
    assert uniformity(picked, [face + ten for face in range(1, 7) for ten in (0, 10, 20)]) < LIMIT
