"""The virus on a network spreads and rewires as a plain-Python version of its rules does.

ENTITYDB_TEST_EXAMPLES=300 compares more seeds.
"""

import math
import os
import random
from statistics import mean, stdev

import networkx as nx

from entitydb import Entity
from examples.virus_network import Contact, Health, Outbreak, app

SEEDS = max(10, int(os.environ.get("ENTITYDB_TEST_EXAMPLES", "0")))
ODDS = Outbreak(people=80, first_cases=8, spread=0.15, rewiring=0.3)
TICKS = (3, 8, 16)


def measures(graph, health):
    """The cases, the resistant, the links along which it can spread, and the cases' contacts."""
    cases = [person for person in graph if health[person] is Health.INFECTED]
    exposed = sum(health[other] is Health.SUSCEPTIBLE for case in cases for other in graph[case])
    resistant = list(health.values()).count(Health.RESISTANT)
    return len(cases), resistant, exposed, sum(degree for _, degree in graph.degree(cases))


def plain_tick(graph, before, rng):
    health = dict(before)
    for case in (person for person in graph if before[person] is Health.INFECTED):
        for other in graph[case]:
            if before[other] is Health.SUSCEPTIBLE and rng.random() < ODDS.spread:
                health[other] = Health.INFECTED
        if rng.random() < ODDS.checking and rng.random() < ODDS.recovery:
            resists = rng.random() < ODDS.resistance
            health[case] = Health.RESISTANT if resists else Health.SUSCEPTIBLE
    well, moves = [person for person in graph if health[person] is not Health.INFECTED], []
    for person in well:
        if health[person] is Health.SUSCEPTIBLE and rng.random() < ODDS.rewiring:
            cases = [other for other in graph[person] if health[other] is Health.INFECTED]
            new = rng.choice([other for other in well if other != person] or [None])
            if cases and new is not None and new not in graph[person]:
                moves.append((person, rng.choice(cases), new))
    for person, old, new in moves:
        graph.remove_edge(person, old)
        graph.add_edge(person, new)
    return health


def plain_run(seed):
    rng = random.Random(seed)
    graph = nx.gnm_random_graph(ODDS.people, round(ODDS.people * ODDS.degree / 2), rng)
    health = {n: Health.INFECTED if n < ODDS.first_cases else Health.SUSCEPTIBLE for n in graph}
    for tick in range(1, TICKS[-1] + 1):
        health = plain_tick(graph, health, rng)
        yield from measures(graph, health) if tick in TICKS else ()


def our_run(seed):
    with app.open(seed=seed, resources=[ODDS], record_every=None) as world:
        assert world.query(Contact).count() == ODDS.people * ODDS.degree / 2
        for tick in TICKS:
            world.step(tick - world.tick)
            health = dict(world.query(Entity, Health))
            pairs = [(link.source, link.target) for (link,) in world.query(Contact)]
            graph = nx.Graph(pairs)
            graph.add_nodes_from(health)
            assert graph.size() == len(pairs)
            assert nx.number_of_selfloops(graph) == 0
            yield from measures(graph, health)


def test_the_epidemic_and_the_network_match_plain_python_over_many_seeds():
    ours = zip(*(our_run(seed) for seed in range(SEEDS)), strict=True)
    plain = zip(*(plain_run(seed) for seed in range(5 * SEEDS)), strict=True)
    gaps = [
        (mean(a) - mean(b)) / (stdev(b) * math.sqrt(1 / len(a) + 1 / len(b)))
        for a, b in zip(ours, plain, strict=True)
    ]
    print("Gaps in standard errors:", *(f"{gap:.1f}" for gap in gaps))
    assert max(map(abs, gaps)) < 3.5
