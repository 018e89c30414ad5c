"""How the cost of a sum over links grows with the network."""

import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from benchmarks.databases import Database, scalar_on
from benchmarks.harness import Contender, Disagreement, Race, Ratio, Simulation
from entitydb import App, Entity, Link, Query, component, system

MEAN_DEGREE = 6


@component
class View:
    value: float


@component(symmetric=True)
class Knows(Link):
    trust: float


@system
def listen(me: Entity, view: View, people: Query[View, Knows]) -> None:
    view.value += sum(k.trust * (v.value - view.value) for v, k in people.linked(Knows, source=me))


def links(database: Database, entities: int) -> Iterator[Race]:
    """A random network of a tenth of `entities` and of all, and the same with one hub."""
    few, many = max(entities // 10, MEAN_DEGREE + 1), max(entities, MEAN_DEGREE + 2)
    for shape, hub in (("random", False), ("with a hub", True)):
        small, large = (f"{nodes:,} nodes" for nodes in (few, many))
        yield Race(
            f"mean degree {MEAN_DEGREE}, {shape}, recording every tick",
            [
                Contender(small, _network(database, few, hub)),
                Contender(large, _network(database, many, hub)),
            ],
            [Ratio(large, small, at_most=15)],
            turns=7,
            warm_up=1,
            check=_same_as_python,
        )


def _same_as_python(gaps: Mapping[str, float]) -> str:
    if (gap := max(gaps.values())) > 1e-9:
        raise Disagreement(f"A value is {gap:.0e} from that of plain Python.")
    return "Every value is within 1e-09 of that of plain Python."


@contextmanager
def _network(database: Database, nodes: int, hub: bool) -> Iterator[Simulation]:
    rng, ids = random.Random(1), range(1, nodes + 1)
    trusts = {(1, other): 0.5 / nodes for other in ids[1:]} if hub else {}
    wanted = min(len(trusts) + nodes * MEAN_DEGREE // 2, nodes * (nodes - 1) // 2)
    while len(trusts) < wanted:
        a, b = sorted(rng.sample(ids, 2))
        trusts.setdefault((a, b), rng.uniform(0, 0.02))
    start = {entity: rng.random() for entity in ids}
    with database.target() as target, App([listen]).open(target) as world:
        world.spawn_many(map(View, start.values()))
        world.spawn_many(Knows(Entity(a), Entity(b), trust) for (a, b), trust in trusts.items())

        def gap() -> float:
            values = start
            for _ in range(world.tick):
                values = _listened(values, trusts)
            return max(abs(view.value - values[e]) for e, view in world.query(Entity, View))

        yield Simulation(world.step, gap, database.cpu_clock(scalar_on(world)))


def _listened(values: dict[int, float], trusts: dict[tuple[int, int], float]) -> dict[int, float]:
    after = dict(values)
    for (a, b), trust in trusts.items():
        pull = trust * (values[b] - values[a])
        after[a] += pull
        after[b] -= pull
    return after
