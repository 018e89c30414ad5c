"""The agent-based models in Mesa, with the rules of the bundled examples, saving nothing.

There is no data collector. The grids are those of `mesa.space`, on which these models run faster
than on `mesa.discrete_space`. For the network it is the other way round.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from types import SimpleNamespace as Rules
from typing import Any

import networkx as nx
import numpy as np
from mesa import Agent, Model
from mesa.discrete_space import Cell as Node
from mesa.discrete_space import FixedAgent, Network
from mesa.experimental.continuous_space import ContinuousSpace, ContinuousSpaceAgent
from mesa.space import MultiGrid, SingleGrid

from benchmarks.harness import Simulation

Cell = tuple[int, int]


class Bird(ContinuousSpaceAgent):
    def __init__(self, model: "Flocking", x: float, y: float, dx: float, dy: float) -> None:
        super().__init__(model.space, model)
        self.position = np.array((x, y))
        self.velocity = self.next_velocity = np.array((dx, dy))

    def steer(self) -> None:
        sky, velocity = self.model.rules, self.velocity
        others, distances = self.get_neighbors_in_radius(sky.sight)
        if others:
            offsets = self.space.calculate_difference_vector(self.position, others)
            pulls = sky.cohesion - sky.separation * (distances < sky.too_close)
            headings = np.array([other.velocity for other in others]).sum(axis=0)
            velocity = velocity + (pulls @ offsets + sky.alignment * headings) / len(others)
        self.next_velocity = velocity / np.hypot(*velocity)

    def fly(self) -> None:
        self.velocity = self.next_velocity
        self.position = self.position + self.velocity * self.model.rules.speed


class Flocking(Model):
    """All birds steer and then all fly, as in the example, so the two can be compared exactly."""

    def __init__(self, rules: Rules, seed: int) -> None:
        super().__init__(rng=seed)
        self.rules = rules
        bounds = [[0, rules.size], [0, rules.size]]
        self.space = ContinuousSpace(bounds, torus=True, random=self.random, n_agents=rules.birds)
        for bird in rules.start:
            Bird(self, *bird)

    def step(self) -> None:
        self.agents.do("steer")
        self.agents.do("fly")

    def outcome(self) -> list[tuple[float, ...]]:
        return [(*bird.position.tolist(), *bird.velocity.tolist()) for bird in self.agents]


class Person(Agent):
    def __init__(self, model: "Schelling", team: int) -> None:
        super().__init__(model)
        self.team, self.happy = team, False

    def step(self) -> None:
        town, grid = self.model.rules, self.model.grid
        neighbours = grid.iter_neighbors(self.pos, moore=True, radius=town.radius)
        self.happy = [other.team for other in neighbours].count(self.team) >= town.threshold
        if not self.happy:
            grid.move_to_empty(self)


class Schelling(Model):
    def __init__(self, rules: Rules, seed: int) -> None:
        super().__init__(rng=seed)
        self.rules = rules
        self.grid = SingleGrid(rules.size, rules.size, torus=False)
        for n, cell in enumerate(self.random.sample(range(rules.size**2), rules.people)):
            self.grid.place_agent(Person(self, n % 2), divmod(cell, rules.size))

    def step(self) -> None:
        self.agents.shuffle_do("step")

    def outcome(self) -> list[tuple[int, int, int]]:
        return [(*person.pos, person.team) for person in self.agents]


class Animal(Agent):
    def __init__(self, model: "WolfSheep", cell: Cell, energy: float, births: float) -> None:
        super().__init__(model)
        self.energy, self.births = energy, births
        model.grid.place_agent(self, cell)

    def remove(self) -> None:
        self.model.grid.remove_agent(self)
        super().remove()

    def eat(self, cell: Cell) -> int:
        """Take a meal from the cell if it has one, and give the energy gained."""
        raise NotImplementedError

    def step(self) -> None:
        grid = self.model.grid
        cell = self.random.choice(grid.get_neighborhood(self.pos, moore=True))
        grid.move_agent(self, cell)
        self.energy += self.eat(cell) - 1
        if self.energy < 0:
            self.remove()
        elif self.random.random() < self.births:
            self.energy /= 2
            type(self)(self.model, cell, self.energy, self.births)


class Sheep(Animal):
    def eat(self, cell: Cell) -> int:
        model = self.model
        if model.ripe_at[cell] > model.tick:
            return 0
        model.ripe_at[cell] = model.tick + model.rules.regrowth + 1
        return model.rules.sheep_meal


class Wolf(Animal):
    def eat(self, cell: Cell) -> int:
        prey = [animal for animal in self.model.grid[cell[0]][cell[1]] if type(animal) is Sheep]
        if not prey:
            return 0
        self.random.choice(prey).remove()
        return self.model.rules.wolf_meal


class WolfSheep(Model):
    """Grass is an array that holds when each cell is ripe, which needs no agents and no events."""

    def __init__(self, rules: Rules, seed: int) -> None:
        super().__init__(rng=seed)
        self.rules, self.tick, shape = rules, 0, (rules.size, rules.size)
        self.populations: list[tuple[int, int]] = []
        self.grid = MultiGrid(*shape, torus=False)
        countdowns = self.rng.integers(1, rules.regrowth, shape, endpoint=True)
        self.ripe_at = np.where(self.rng.random(shape) < 0.5, 0, 1 + countdowns)
        for kind, number, meal, births in (
            (Sheep, rules.sheep, rules.sheep_meal, rules.sheep_births),
            (Wolf, rules.wolves, rules.wolf_meal, rules.wolf_births),
        ):
            for _ in range(number):
                cell = divmod(self.random.randrange(rules.size**2), rules.size)
                kind(self, cell, self.random.randrange(2 * meal), births)

    def step(self) -> None:
        self.tick += 1
        sheep, wolves = self.agents_by_type[Sheep], self.agents_by_type[Wolf]
        sheep.shuffle_do("step")
        wolves.shuffle_do("step")
        self.populations.append((len(sheep), len(wolves)))

    def outcome(self) -> list[tuple[int, int]]:
        return self.populations


class Host(FixedAgent):
    def __init__(self, model: "Virus", health: str, node: Node) -> None:
        super().__init__(model)
        self.cell = node
        self.health, self.since = health, 0  # a change takes effect in the tick after `since`

    def step(self) -> None:
        if self.health == "INFECTED" and self.since < (tick := self.model.tick):
            odds, draw = self.model.rules, self.random.random
            for other in self.cell.neighborhood.agents:
                if other.health == "SUSCEPTIBLE" and other.since < tick and draw() < odds.spread:
                    other.health, other.since = "INFECTED", tick
            if draw() < odds.checking * odds.recovery:
                self.health = "RESISTANT" if draw() < odds.resistance else "SUSCEPTIBLE"
                self.since = tick


class Virus(Model):
    """Nobody rewires. All act at once, as in the example, which also spares Mesa a shuffle."""

    def __init__(self, rules: Rules, seed: int) -> None:
        super().__init__(rng=seed)
        self.rules, self.tick = rules, 0
        links = round(rules.people * rules.degree / 2)
        graph = nx.gnm_random_graph(rules.people, links, self.random)
        self.grid = Network(graph, random=self.random, layout=nx.circular_layout)
        for number, node in enumerate(self.grid.all_cells):
            Host(self, "INFECTED" if number < rules.first_cases else "SUSCEPTIBLE", node)

    def step(self) -> None:
        self.tick += 1
        self.agents.do("step")

    def outcome(self) -> list[str]:
        return [host.health for host in self.agents]


class Trader(Agent):
    def __init__(self, model: "Boltzmann") -> None:
        super().__init__(model)
        self.coins = 1

    def step(self) -> None:
        grid = self.model.grid
        x, y = cell = self.random.choice(grid.get_neighborhood(self.pos, moore=True))
        grid.move_agent(self, cell)
        if self.coins and (mates := [other for other in grid[x][y] if other is not self]):
            self.random.choice(mates).coins += 1
            self.coins -= 1


class Boltzmann(Model):
    def __init__(self, rules: Rules, seed: int) -> None:
        super().__init__(rng=seed)
        self.grid = MultiGrid(rules.size, rules.size, torus=True)
        for _ in range(rules.people):
            cell = divmod(self.random.randrange(rules.size**2), rules.size)
            self.grid.place_agent(Trader(self), cell)

    def step(self) -> None:
        self.agents.shuffle_do("step")

    def outcome(self) -> list[int]:
        return [trader.coins for trader in self.agents]


MODELS = {
    "boltzmann": Boltzmann,
    "flocking": Flocking,
    "schelling": Schelling,
    "wolf_sheep": WolfSheep,
    "virus": Virus,
}


@contextmanager
def runs(name: str, rules: dict[str, Any], steps: int) -> Iterator[Simulation]:
    """A turn is one run, with the next seed. The state is a list of their outcomes."""
    seeds, current, outcomes = count(1), list[Model](), list[Sequence[object]]()

    @contextmanager
    def afresh() -> Iterator[None]:
        current.append(MODELS[name](Rules(**rules), next(seeds)))
        yield

    def tidy() -> None:
        outcomes.append(current.pop().outcome())

    yield Simulation(lambda: current[0].run_for(steps), lambda: outcomes, afresh=afresh, tidy=tidy)
