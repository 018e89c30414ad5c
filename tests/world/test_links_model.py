"""Links agree with NetworkX through random writes, despawns, ticks, forks and rewinds.

ENTITYDB_TEST_EXAMPLES=200 runs more histories, and a different set for each number.
"""

import copy
import os
import random
from contextlib import ExitStack

import networkx as nx
import pytest
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st

from entitydb import (
    App,
    ChildOf,
    Commands,
    Entity,
    InvalidValue,
    Link,
    Query,
    component,
    event,
    system,
)

EXAMPLES = int(os.environ.get("ENTITYDB_TEST_EXAMPLES", "2"))


@component
class Node:
    reach: int
    weight: int = 0
    near: int = 0
    family: int = 0


@component(symmetric=True)
class Knows(Link):
    weight: int


@component
class Follows(Link):
    weight: int


@event
class Order:
    mutual: bool
    other: Entity
    weight: int  # 0 breaks the link


def obey(me: Entity, order: Order, nodes: Query[Node], cmd: Commands) -> None:
    if order.mutual and not order.weight:
        cmd.unlink(Knows, me, order.other)
    elif not order.weight:
        cmd.unlink(Follows, me, order.other)
    elif nodes.get(order.other):
        ends = me, order.other
        cmd.link(Knows(*ends, order.weight) if order.mutual else Follows(*ends, order.weight))


def survey(me: Entity, node: Node, known: Query[Entity, Knows], ids: Query[Entity]) -> None:
    node.weight = sum(other * link.weight for other, link in known.linked(Knows, target=me))
    node.near = sum(other for (other,) in ids.linked(Follows, source=me, depth=node.reach))
    node.family = ids.linked(ChildOf, target=me, depth=None).count()


WAYS = {"compiled": {}, "python": {"python": True}, "turns": {"turns": "ordered"}}


def app_for(way):
    return App([system(**WAYS[way])(rule) for rule in (obey, survey)], components=[Follows])


def within(graph, start, depth):
    return sorted(set(nx.single_source_shortest_path_length(graph, start, depth)) - {start})


class Model:
    """What a world should hold."""

    def __init__(self):
        self.graphs = {Knows: nx.Graph(), Follows: nx.DiGraph(), ChildOf: nx.DiGraph()}
        self.orders = []

    @property
    def nodes(self):
        return sorted(self.graphs[Knows])

    def set(self, kind, a, b, weight):
        if weight:
            self.graphs[kind].add_edge(a, b, weight=weight)
        elif self.graphs[kind].has_edge(a, b):
            self.graphs[kind].remove_edge(a, b)

    def check(self, world, rng):
        graphs = self.graphs
        assert len(world) == len(self.nodes) + graphs[Knows].size() + graphs[Follows].size()
        for kind in (Knows, Follows):
            found = type(graphs[kind])()
            found.add_nodes_from(self.nodes)
            found.add_weighted_edges_from(
                world.sql(f"SELECT source, target, weight FROM {kind.__name__}")
            )
            assert nx.utils.graphs_equal(found, graphs[kind])
        for start in rng.sample(self.nodes, min(2, len(self.nodes))):
            kind, end = rng.choice(list(graphs)), rng.choice(["source", "target"])
            graph = graphs[kind] if end == "source" or kind is Knows else graphs[kind].reverse()
            rows = list(world.query(Entity, kind).linked(kind, **{end: start}))
            assert [other for other, _ in rows] == sorted(graph[start])
            assert kind is ChildOf or all(k.weight == graph[start][e]["weight"] for e, k in rows)
            depth = rng.choice([0, 1, 2, 3, 10**12, None])
            chained = world.query(Entity).linked(kind, **{end: start}, depth=depth)
            assert [other for (other,) in chained] == within(graph, start, depth)


class History:
    """A world and its model, to which the same things happen."""

    def __init__(self, app, new_target, stack, rng):
        self.rng, self.new_target, self.stack = rng, new_target, stack
        self.world = stack.enter_context(app.open(new_target()))
        self.model, self.past = Model(), []

    def pair(self):
        return self.rng.choice([Knows, Follows]), *self.rng.choices(self.model.nodes, k=2)

    def spawn(self):
        parents = self.rng.sample(
            self.model.nodes[-3:], self.rng.random() < 0.4 and bool(self.model.nodes)
        )
        entity = self.world.spawn(Node(self.rng.randint(0, 3)), *map(ChildOf, parents))
        for graph in self.model.graphs.values():
            graph.add_node(entity)
        self.model.graphs[ChildOf].add_edges_from((entity, parent) for parent in parents)

    def link(self):
        (kind, a, b), weight = self.pair(), self.rng.randint(1, 9)
        assert self.world.get(self.world.link(kind(a, b, weight)), kind).weight == weight
        self.model.set(kind, a, b, weight)

    def unlink(self):
        self.world.unlink(*(pair := self.pair()))
        self.model.set(*pair, 0)

    def load(self):
        pairs, after = [self.pair() for _ in range(4)], copy.deepcopy(self.model)
        for pair in pairs:
            after.set(*pair, 5)
        links = [kind(a, b, 5) for kind, a, b in pairs]
        sizes = [sum(graph.size() for graph in m.graphs.values()) for m in (self.model, after)]
        if sizes[1] - sizes[0] == len(pairs):
            self.world.spawn_many(links)
            self.model = after
        else:
            with pytest.raises(InvalidValue, match="A pair has one link"):
                self.world.spawn_many(links)

    def despawn(self):
        self.world.despawn(entity := self.rng.choice(self.model.nodes))
        doomed = {entity, *nx.ancestors(self.model.graphs[ChildOf], entity)}
        for graph in self.model.graphs.values():
            graph.remove_nodes_from(doomed)

    def step(self):
        model, rng = self.model, self.rng
        if not model.orders:  # else a rewind has brought some back
            pairs = sorted((self.pair() for _ in range(8)), key=lambda pair: pair[1])
            model.orders = [(*pair, rng.choice([0, 0, 1, 2, 3])) for pair in pairs]
            for kind, a, b, weight in model.orders:
                self.world.emit(Order(kind is Knows, b, weight), to=a)
        self.past.append(copy.deepcopy(model))
        self.world.step()
        for kind, a, b, weight in model.orders:
            if {a, b} <= set(model.nodes):
                model.set(kind, a, b, weight)
        model.orders = []
        known, follows, children = model.graphs.values()
        for me, node in self.world.query(Entity, Node):
            assert node.weight == sum(e * k["weight"] for e, k in known[me].items() if e != me)
            assert node.near == sum(within(follows, me, node.reach))
            assert node.family == len(nx.ancestors(children, me))

    def look_back(self):
        tick = self.rng.randrange(len(self.past))
        self.past[tick].check(self.world.at(tick), self.rng)

    def rewind(self):
        self.world.rewind(self._go_back())

    def fork(self):
        forked = self.world.fork(self.new_target(), at=self._go_back())
        self.world = self.stack.enter_context(forked)

    def _go_back(self):
        tick = self.rng.randrange(len(self.past))
        self.model, self.past = self.past[tick], self.past[:tick]
        return tick

    def play(self, actions):
        common = [self.spawn, self.link, self.link, self.unlink, self.load, self.step] * 2
        for _ in range(actions):
            while len(self.model.nodes) < 5:
                self.spawn()
            back = [self.look_back, self.look_back, self.rewind, self.fork] if self.past else []
            self.rng.choice([*common, self.despawn, *back])()
            self.model.check(self.world, self.rng)
        assert self.world.verify() is None


def check(app, new_target, examples):
    @seed(EXAMPLES)
    @settings(max_examples=examples, phases=[Phase.generate])
    @given(st.integers(0, 2**32))
    def play(number):
        with ExitStack() as stack:
            History(app, new_target, stack, random.Random(number)).play(40)

    play()


@pytest.mark.parametrize("way", WAYS)
def test_links_agree_with_networkx(way):
    check(app_for(way), lambda: ":memory:", EXAMPLES)


def test_links_agree_with_networkx_on_postgresql(postgres_target):
    check(app_for("compiled"), postgres_target, max(1, EXAMPLES // 4))
