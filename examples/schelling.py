"""Schelling's town: people with too few neighbours like them move, and two groups drift apart.

    entitydb run schelling town.db --ticks 20
    entitydb run schelling large.db --ticks 20 --set Town.size=100 --set Town.people=8000 \\
        --set Town.radius=2 --set Town.threshold=8

Shows counting neighbours with `within`, and one-to-one matching with `claim`: empty cells are
entities too, and no two movers get the same one.

In the published model people take turns, and each sees the moves made so far. Here all judge the
same town, then the unhappy move together into cells that were already empty. That is a different
model, which settles a little more slowly.

Count those who moved house in each tick:

    SELECT tick, count(*) AS unhappy FROM mood_history
    WHERE state = 'UNHAPPY' AND tick > 0 GROUP BY tick ORDER BY tick
"""

from enum import Enum, auto

from entitydb import (
    App,
    Canvas,
    Commands,
    Entity,
    InvalidValue,
    Query,
    World,
    component,
    enum_component,
    resource,
    system,
)


@resource
class Town:
    size: int = 40
    people: int = 1000
    radius: int = 1
    threshold: int = 3


@component(space=("x", "y"))
class Cell:
    x: int
    y: int


@component
class Person:
    team: int


@component
class Vacant:
    pass


@enum_component
class Mood(Enum):
    UNHAPPY = auto()
    HAPPY = auto()


@system
def judge(
    me: Entity, cell: Cell, person: Person, people: Query[Person], town: Town, cmd: Commands
) -> None:
    neighbours = people.within(cell, town.radius, metric="chebyshev")
    alike = neighbours.where(lambda other: other.team == person.team).count()
    cmd.add(me, Mood.HAPPY if alike >= town.threshold else Mood.UNHAPPY)


@system(having=[Mood.UNHAPPY])
def move(me: Entity, home: Cell, cells: Query[Entity, Cell], cmd: Commands) -> None:
    if offer := cells.having(Vacant).claim():
        vacancy, new_home = offer
        cmd.add(me, new_home)
        cmd.add(vacancy, home)


@system
def draw_town(town: Town, canvas: Canvas) -> None:
    canvas.extent(-1, -1, town.size + 1, town.size + 1, color="#f6f2e9")


@system
def draw_person(cell: Cell, person: Person, canvas: Canvas) -> None:
    canvas.rectangle(cell.x, cell.y, 0.88, 0.88, color=("#2b7a9e", "#eda03b")[person.team % 2])


@system(having=[Mood.UNHAPPY])
def draw_unhappiness(cell: Cell, canvas: Canvas) -> None:
    canvas.circle(cell.x, cell.y, 0.24, color="#f6f2e9")


@system(having=[Vacant])
def draw_vacancy(cell: Cell, canvas: Canvas) -> None:
    canvas.circle(cell.x, cell.y, 0.1, color="#d9d2c2")


def setup(world: World) -> None:
    town = world.resource(Town)
    cells = [Cell(x, y) for x in range(town.size) for y in range(town.size)]
    if not 0 <= town.people <= len(cells):
        raise InvalidValue(f"Town.people must be from 0 to {len(cells)}, the number of cells.")
    world.rng.shuffle(cells)
    world.spawn_many((cells[i], Person(team=i % 2), Mood.UNHAPPY) for i in range(town.people))
    world.spawn_many((cell, Vacant()) for cell in cells[town.people :])


PICTURE = [draw_town, draw_person, draw_unhappiness, draw_vacancy]
app = App(systems=[judge, move, *PICTURE], setup=setup)
