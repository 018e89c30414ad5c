"""Six published models in plain Python. Each runs alike everywhere, and shows its known result."""

import math
from enum import Enum
from statistics import mean

import pytest

from entitydb import App, Commands, Entity, Link, Query, Random, component, resource, system


@component(space=("x", "y"), unique=("x", "y"))
class Cell:
    x: int
    y: int


def square(low, high):
    return [Cell(x, y) for x in range(low, high) for y in range(low, high)]


@component
class Culture:
    traits: list[int]


def culture(traits=2):
    """Axelrod (1997): neighbours grow alike, with a chance that is their likeness."""

    @system(turns="random")
    def interact(cell: Cell, mine: Culture, sites: Query[Culture], rng: Random):
        (theirs,) = rng.choice(sites.within(cell, 1))
        differing = [i for i in range(5) if mine.traits[i] != theirs.traits[i]]
        if differing and rng.random() < 1 - len(differing) / 5:
            i = rng.choice(differing)
            mine.traits[i] = theirs.traits[i]

    def setup(world):
        for cell in square(0, 4):
            world.spawn(cell, Culture([world.rng.randrange(traits) for _ in range(5)]))

    return App([interact], setup=setup)


def test_few_traits_end_in_one_culture_and_many_in_a_mosaic():
    def cultures(traits):
        with culture(traits).open(seed=1) as world:
            world.step(100)
            return len({tuple(each.traits) for (each,) in world.query(Culture)})

    assert cultures(2) == 1
    assert cultures(40) > 8


class Move(Enum):
    COOPERATE = "C"
    DEFECT = "D"


C, D = Move


@component
class Player:
    move: Move
    score: float = 0.0


def dilemma(b=1.85):
    """Nowak and May (1992): all copy the best player around, from one defector in the middle."""
    torus = (11, 11)

    def payoff(mine, theirs):
        table = {(C, C): 1, (C, D): 0, (D, C): b, (D, D): 0}
        return table[mine, theirs]

    @system
    def play(cell: Cell, me: Player, players: Query[Player]):
        opponents = [p.move for (p,) in players.within(cell, 1.5, wrap=torus)] + [me.move]
        me.score = sum(payoff(me.move, move) for move in opponents)

    @system
    def imitate(cell: Cell, me: Player, players: Query[Player]):
        neighbours = [p for (p,) in players.within(cell, 1.5, wrap=torus)]
        me.move = max([me, *neighbours], key=lambda p: p.score).move

    def setup(world):
        world.spawn_many((cell, Player(D if cell == Cell(0, 0) else C)) for cell in square(-5, 6))

    return App([play, imitate], setup=setup)


def test_a_defector_spreads_as_a_kaleidoscope_only_if_defection_pays_enough():
    def defectors(b):
        with dilemma(b).open() as world:
            world.step(3)
            return {(at.x, at.y) for at, p in world.query(Cell, Player) if p.move is D}

    assert defectors(1.1) == {(0, 0)}
    pattern = defectors(1.85)
    assert (3, 3) in pattern and (3, 0) not in pattern  # it grows at its corners
    assert pattern == {(-y, x) for x, y in pattern} == {(y, x) for x, y in pattern}


@component(unique="cell")
class Car:
    cell: int
    speed: int = 0


def traffic(count=18, dawdle=0.3):
    """Nagel and Schreckenberg (1992): cars on a ring speed up, keep their distance and dawdle."""
    length, fastest = 60, 5

    @system
    def drive(car: Car, cars: Query[Car], rng: Random):
        gap = 0
        while gap < fastest and cars.find(Car, cell=(car.cell + gap + 1) % length) is None:
            gap += 1
        car.speed = min(car.speed + 1, fastest, gap)
        if car.speed > 0 and rng.random() < dawdle:
            car.speed -= 1
        car.cell = (car.cell + car.speed) % length

    def setup(world):
        world.spawn_many(Car(cell) for cell in world.rng.sample(range(length), count))

    return App([drive], setup=setup)


@pytest.mark.parametrize("cars", [6, 30])
def test_with_no_dawdling_the_flow_is_free_or_bound_by_the_gaps(cars):
    with traffic(cars, dawdle=0).open(seed=1) as world:
        world.step(30)
        assert sum(car.speed for (car,) in world.query(Car)) == min(5 * cars, 60 - cars)


@component
class Patron:
    going: bool = False


@component
class Predictor:
    owner: Entity | None
    constant: float
    weights: tuple[float, float, float]
    forecast: float = 0.0
    error: float = 0.0


@resource
class Bar:
    history: tuple[int, int, int] = (20, 35, 25)  # the latest first


def el_farol():
    """Arthur (1994): each goes to the bar if its best predictor says that it will have room."""
    people, seats = 50, 30

    @system
    def predict(p: Predictor, bar: Bar):
        guess = p.constant * people  # not by `sum`, which rounds differently from Python 3.12
        for weight, past in zip(p.weights, bar.history, strict=True):
            guess += weight * past
        p.forecast = max(0, min(people, guess))

    @system
    def decide(me: Entity, patron: Patron, predictors: Query[Predictor]):
        mine = [p for (p,) in predictors if p.owner == me]
        patron.going = min(mine, key=lambda p: p.error).forecast <= seats

    @system
    def open_bar(bar: Bar, patrons: Query[Patron]):
        bar.history = (sum(1 for (p,) in patrons if p.going), *bar.history[:-1])

    @system
    def score(p: Predictor, bar: Bar):
        p.error = 0.8 * p.error + abs(p.forecast - bar.history[0])

    def setup(world):
        def predictor(owner):
            constant, *weights = (world.rng.uniform(-1, 1) for _ in range(4))
            return Predictor(owner, constant, tuple(weights))

        world.spawn_many([predictor(owner) for owner in world.spawn_many([Patron()] * people) * 6])

    return App([predict, decide, open_bar, score], setup=setup)


def test_attendance_settles_near_the_number_of_seats():
    with el_farol().open(seed=1) as world:
        world.step(40)
        weeks = [world.at(tick).resource(Bar).history[0] for tick in range(10, 41)]
    assert mean(weeks) == pytest.approx(30, abs=3)


@component
class Patch:
    food: int = 0
    chemical: float = 0.0


@component
class Ant:
    heading: float
    x: float = 0.0
    y: float = 0.0
    carrying: bool = False

    def ahead(self, angle=0):
        towards = math.radians(self.heading + angle)
        return self.x + math.cos(towards), self.y + math.sin(towards)


@system(turns="random")
def forage(ant: Ant, patches: Query[Patch]):
    def patch_at(x, y):
        return (patches.find(Cell, x=round(x), y=round(y)) or [Patch()])[0]

    here = patch_at(ant.x, ant.y)
    if ant.carrying and math.hypot(ant.x, ant.y) < 1.5:
        ant.carrying, ant.heading = False, ant.heading + 180
    elif ant.carrying:
        here.chemical += 60
        ant.heading = math.degrees(math.atan2(-ant.y, -ant.x))
    elif here.food > 0:
        here.food -= 1
        ant.carrying, ant.heading = True, ant.heading + 180
    elif here.chemical >= 0.05:
        ant.heading += max((0, 45, -45), key=lambda angle: patch_at(*ant.ahead(angle)).chemical)


def ants():
    """Wilensky (1997): ants that carry food lay a scent, which spreads and fades."""
    edge = 5

    @system
    def wiggle(ant: Ant, rng: Random):
        ant.heading += rng.randrange(40) - rng.randrange(40)
        if any(abs(part) > edge for part in ant.ahead()):
            ant.heading += 180
        ant.x, ant.y = [max(-edge, min(edge, part)) for part in ant.ahead()]

    @system
    def diffuse(cell: Cell, patch: Patch, patches: Query[Patch]):
        around = [p.chemical for (p,) in patches.within(cell, 1.5)]
        flow = (sum(around) - len(around) * patch.chemical) / 16
        patch.chemical = round(0.9 * (patch.chemical + flow), 6)

    def setup(world):
        piles = (Cell(3, 0), Cell(-4, -4))
        world.spawn_many((at, Patch(20 * (at in piles))) for at in square(-edge, edge + 1))
        world.spawn_many(Ant(heading) for heading in range(0, 360, 24))

    return App([forage, wiggle, diffuse], setup=setup)


def test_ants_use_up_the_nearer_pile_first():
    with ants().open(seed=1) as world:
        world.step(45)
        near, far = (world.query(Patch).find(Cell, x=x, y=y)[0] for x, y in [(3, 0), (-4, -4)])
    assert near.food == 0 and far.food > 10


@component
class Node:
    degree: int = 0


@component(symmetric=True)
class Edge(Link):
    pass


def attachment():
    """Barabási and Albert (1999): each new node links to two others, in proportion to degree."""

    @system
    def count_links(me: Entity, node: Node, nodes: Query[Node]):
        node.degree = nodes.linked(Edge, source=me).count()

    @system
    def grow(nodes: Query[Entity, Node], rng: Random, cmd: Commands):
        new, targets = cmd.spawn(Node()), []
        while len(targets) < 2:
            old, _ = rng.choice(nodes, weight=lambda _, node: node.degree)
            if old not in targets:
                targets.append(old)
        for old in targets:
            cmd.link(Edge(new, old))

    def setup(world):
        a, b, c = world.spawn_many([Node()] * 3)
        world.spawn_many([Edge(a, b), Edge(b, c), Edge(c, a)])

    return App([count_links, grow], setup=setup)


def test_half_the_nodes_keep_two_links_while_hubs_form():
    with attachment().open(seed=1) as world:
        world.step(120)
        degrees = [node.degree for (node,) in world.query(Node)]
    assert degrees.count(2) / len(degrees) == pytest.approx(0.5, abs=0.08)
    assert max(degrees) > 4 * mean(degrees)


@pytest.mark.parametrize("model", [culture, dilemma, traffic, el_farol, ants, attachment])
def test_it_agrees_with_python_and_verifies(model, target):
    app = model()
    with app.open(target, seed=2) as world, app.open(seed=2, python=True) as oracle:
        world.step(4)
        oracle.step(4)
        assert world.checksum() == oracle.checksum()
        assert world.verify() is None
