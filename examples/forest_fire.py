"""Forest fire: flames start at the left edge and spread from tree to tree.

    entitydb run forest_fire forest.db --ticks 100
    entitydb run forest_fire large.db --ticks 100 --set Forest.size=500 --set Forest.density=0.9

Shows a state machine. `burn` visits only burning cells and finds their neighbours by id, so a tick
costs as much as the fire's front, however large the forest. Below a density of about 0.59 the fire
seldom gets across.

Updating all cells at once changes nothing here: a tree catches in the tick that equals its shortest
path through trees from the first fires.

Follow the front:

    SELECT tick, count(*) AS burning, max(x) AS reach FROM ground_history
    JOIN cell USING (game_object_id) WHERE state = 'BURNING' GROUP BY tick ORDER BY tick
"""

from enum import Enum, auto

from entitydb import (
    App,
    Canvas,
    Commands,
    Entity,
    Query,
    World,
    component,
    enum_component,
    resource,
    system,
)


@resource
class Forest:
    size: int = 100  # fixed once the world is made
    density: float = 0.7


@component
class Cell:
    x: int
    y: int


@enum_component
class Ground(Enum):
    EMPTY = auto()
    GREEN = auto()
    BURNING = auto()
    BURNT = auto()


@system(having=[Ground.BURNING])
def burn(me: Entity, cell: Cell, cells: Query[Entity], forest: Forest, cmd: Commands) -> None:
    for dx, dy in ((-1, 0), (1, 0), (0, -1), (0, 1)):
        neighbour = me + dx + dy * forest.size  # cells were spawned row by row
        if 0 <= cell.x + dx < forest.size and cells.having(Ground.GREEN).get(neighbour):
            cmd.add(neighbour, Ground.BURNING)
    cmd.add(me, Ground.BURNT)


@system
def draw_soil(forest: Forest, canvas: Canvas) -> None:
    canvas.extent(-1, -1, forest.size + 1, forest.size + 1, color="#191c16")


@system(having=[Ground.GREEN])
def draw_tree(cell: Cell, canvas: Canvas) -> None:
    shade = ("#2f7d3f", "#3c9149", "#4da354")[hash((cell.x, cell.y)) % 3]
    canvas.circle(cell.x, cell.y, 0.56, color=shade)


@system(having=[Ground.BURNT])
def draw_ash(cell: Cell, canvas: Canvas) -> None:
    canvas.circle(cell.x, cell.y, 0.4, color="#4d413b")


@system(having=[Ground.BURNING])
def draw_flame(cell: Cell, canvas: Canvas) -> None:
    for radius, color in ((1.7, "#ff5a1f38"), (0.75, "#ff6b1f"), (0.38, "#ffe17a")):
        canvas.circle(cell.x, cell.y, radius, color=color)


def setup(world: World) -> None:
    forest, rng = world.resource(Forest), world.rng

    def ground(x: int) -> Ground:
        if rng.random() >= forest.density:
            return Ground.EMPTY
        return Ground.BURNING if x == 0 else Ground.GREEN

    span = range(forest.size)
    world.spawn_many((Cell(x, y), ground(x)) for y in span for x in span)


app = App(systems=[burn, draw_soil, draw_tree, draw_ash, draw_flame], setup=setup)
