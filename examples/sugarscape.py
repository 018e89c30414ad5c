"""Sugarscape: ants crowd onto hills of sugar, and those that need much or see little starve.

    entitydb run sugarscape sugar.db --ticks 50

Shows two grids, `find` by a unique key, and a contested `claim`: ants choose in a random order,
each taking the best cell in sight that no earlier ant took.

In the published model an ant may also take a cell that another has left in the same tick. Here
that cell is free only from the next tick, which matters little, as it has just been eaten bare.

Watch the survivors come to be those that need less:

    SELECT tick, count(*) AS ants, avg(metabolism) AS metabolism, avg(vision) AS vision
    FROM ant_history GROUP BY tick ORDER BY tick
"""

import math

from entitydb import (
    App,
    Canvas,
    Commands,
    Entity,
    InvalidValue,
    Query,
    World,
    component,
    resource,
    system,
)

# The middle of each hill and its radius, as shares of the map's side, and its height in sugar.
HILLS = [(0.28, 0.7, 0.42, 4), (0.74, 0.3, 0.36, 4), (0.82, 0.86, 0.18, 2)]
SAND = ["#f7f3ea", "#f6e7bd", "#f2d488", "#ebbb52", "#dd9c24"]  # by the amount of sugar


@resource
class Land:
    size: int = 50
    ants: int = 400


@component(space=("x", "y"), unique=("x", "y"))
class Cell:
    x: int
    y: int
    capacity: int


@component
class Sugar:
    amount: int


@component(unique=("x", "y"))
class Position:
    x: int
    y: int


@component
class Ant:
    vision: int
    metabolism: int
    wealth: int


@system
def regrow(cell: Cell, sugar: Sugar) -> None:
    sugar.amount = min(sugar.amount + 1, cell.capacity)


@system
def forage(
    me: Entity,
    pos: Position,
    ant: Ant,
    cells: Query[Entity, Cell, Sugar],
    ants: Query[Entity],
    cmd: Commands,
) -> None:
    def is_free(_: Entity, cell: Cell, __: Sugar) -> bool:
        there = ants.find(Position, x=cell.x, y=cell.y)
        return there is None or there[0] == me

    def rank(_: Entity, cell: Cell, sugar: Sugar) -> tuple[int, int]:
        return -sugar.amount, (cell.x - pos.x) ** 2 + (cell.y - pos.y) ** 2

    in_sight = cells.within((pos.x, pos.y), ant.vision, metric="manhattan")
    if best := in_sight.where(is_free).order_by(rank).claim():
        place, cell, sugar = best
        pos.x, pos.y = cell.x, cell.y
        ant.wealth += sugar.amount
        cmd.add(place, Sugar(0))


@system
def metabolise(me: Entity, ant: Ant, cmd: Commands) -> None:
    ant.wealth -= ant.metabolism
    if ant.wealth <= 0:
        cmd.despawn(me)


@system
def draw_land(land: Land, canvas: Canvas) -> None:
    canvas.extent(-0.5, -0.5, land.size, land.size, color=SAND[0])


@system
def draw_sugar(cell: Cell, sugar: Sugar, canvas: Canvas) -> None:
    if sugar.amount:
        canvas.rectangle(cell.x, cell.y, 1, 1, color=SAND[min(sugar.amount, len(SAND) - 1)])


@system
def draw_ant(pos: Position, ant: Ant, canvas: Canvas) -> None:
    hungry = ant.wealth <= 3 * ant.metabolism
    canvas.circle(pos.x, pos.y, 0.36, color="#d1402f" if hungry else "#33302b")


def capacity(x: float, y: float) -> int:
    """Give the height of the land, which rises in terraces to the top of each hill."""
    slopes = (height * (1 - math.dist((x, y), at) / radius) for *at, radius, height in HILLS)
    return max(math.ceil(max(slopes)), 0)


def setup(world: World) -> None:
    land, roll = world.resource(Land), world.rng.randint
    places = [(x, y) for x in range(land.size) for y in range(land.size)]
    if not 0 <= land.ants <= len(places):
        raise InvalidValue(f"Land.ants must be from 0 to {len(places)}, the number of cells.")
    cells = [Cell(x, y, capacity(x / land.size, y / land.size)) for x, y in places]
    world.spawn_many((cell, Sugar(cell.capacity)) for cell in cells)
    world.rng.shuffle(places)
    world.spawn_many(
        (Position(x, y), Ant(vision=roll(1, 6), metabolism=roll(1, 4), wealth=roll(5, 25)))
        for x, y in places[: land.ants]
    )


app = App(systems=[regrow, forage, metabolise, draw_land, draw_sugar, draw_ant], setup=setup)
