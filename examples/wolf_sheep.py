"""Wolves eat sheep, sheep eat grass, grass grows back, and the populations chase each other.

    entitydb run wolf_sheep meadow.db --ticks 100
    entitydb run wolf_sheep large.db --ticks 100 --set Meadow.size=100 --set Meadow.regrowth=10 \\
        --set Meadow.sheep=1000 --set Meadow.sheep_births=0.4 \\
        --set Meadow.wolves=500 --set Meadow.wolf_births=0.2

Shows births and deaths as commands, and `claim`, which shares out each cell's food so that nothing
is eaten twice. Grass needs no system: it keeps the tick when it is ripe, in place of a countdown.

In the published model animals take turns in a random order. Here all sheep act at once, then all
wolves. The outcomes have the same distribution, because `claim` pairs eaters with food at random
and newborns wait for the next tick.

Follow both populations:

    SELECT tick, coalesce(sheep, 0) AS sheep, coalesce(wolves, 0) AS wolves FROM tick_history
    LEFT JOIN (SELECT tick, count(*) AS sheep FROM sheep_history GROUP BY tick) s USING (tick)
    LEFT JOIN (SELECT tick, count(*) AS wolves FROM wolf_history GROUP BY tick) w USING (tick)
    ORDER BY tick
"""

from entitydb import (
    App,
    Canvas,
    Commands,
    Entity,
    Query,
    Random,
    Tick,
    World,
    component,
    resource,
    system,
)


@resource
class Meadow:
    size: int = 25
    regrowth: int = 20  # ticks for which eaten grass stays bare
    sheep: int = 60
    sheep_meal: int = 5  # the energy that it gives
    sheep_births: float = 0.2  # the chance for each animal in each tick
    wolves: int = 40
    wolf_meal: int = 13
    wolf_births: float = 0.1


@component
class Cell:
    x: int
    y: int


@component
class Grass:
    ripe_at: int


@component
class Energy:
    value: float


@component
class Sheep:
    pass


@component
class Wolf:
    pass


@system
def wander(cell: Cell, energy: Energy, meadow: Meadow, rng: Random) -> None:
    """Step to any other cell of the 3 x 3 block around, which is smaller at the meadow's edge."""
    left, top = max(cell.x - 1, 0), max(cell.y - 1, 0)
    width, height = min(cell.x + 2, meadow.size) - left, min(cell.y + 2, meadow.size) - top
    here = (cell.y - top) * width + cell.x - left
    there = (here + rng.randint(1, width * height - 1)) % (width * height)
    cell.x, cell.y = left + there % width, top + there // width
    energy.value -= 1


@system(having=[Sheep])
def graze(
    cell: Cell,
    energy: Energy,
    patches: Query[Entity, Grass],
    meadow: Meadow,
    tick: Tick,
    cmd: Commands,
) -> None:
    if meal := patches.where(lambda _, grass: grass.ripe_at <= tick.number).claim(same=cell):
        energy.value += meadow.sheep_meal
        cmd.add(meal[0], Grass(ripe_at=tick.number + meadow.regrowth + 1))


@system(having=[Wolf])
def hunt(cell: Cell, energy: Energy, prey: Query[Entity], meadow: Meadow, cmd: Commands) -> None:
    if meal := prey.having(Sheep).claim(same=cell):
        energy.value += meadow.wolf_meal
        cmd.despawn(meal[0])


def life_cycle(
    me: Entity, cell: Cell, energy: Energy, kind: Sheep | Wolf, fertile: bool, cmd: Commands
) -> None:
    if energy.value < 0:
        cmd.despawn(me)
    elif fertile:
        energy.value /= 2
        cmd.spawn(kind, cell, energy)


@system(having=[Sheep])
def sheep_life(
    me: Entity, cell: Cell, energy: Energy, meadow: Meadow, rng: Random, cmd: Commands
) -> None:
    life_cycle(me, cell, energy, Sheep(), rng.random() < meadow.sheep_births, cmd)


@system(having=[Wolf])
def wolf_life(
    me: Entity, cell: Cell, energy: Energy, meadow: Meadow, rng: Random, cmd: Commands
) -> None:
    life_cycle(me, cell, energy, Wolf(), rng.random() < meadow.wolf_births, cmd)


@system
def draw_soil(meadow: Meadow, canvas: Canvas) -> None:
    canvas.extent(-0.5, -0.5, meadow.size, meadow.size, color="#b59b6d")


@system
def draw_grass(cell: Cell, grass: Grass, meadow: Meadow, tick: Tick, canvas: Canvas) -> None:
    """Ripe grass is solid. Eaten grass fades back in as it grows."""
    wait = grass.ripe_at - tick.number - 1
    opacity = 255 if wait <= 0 else 150 * max(meadow.regrowth - wait, 0) // max(meadow.regrowth, 1)
    canvas.rectangle(cell.x, cell.y, 0.96, 0.96, color=f"#69a84f{opacity:02x}")


@system(having=[Sheep])
def draw_sheep(cell: Cell, canvas: Canvas) -> None:
    for dx, dy in ((-0.17, 0.07), (-0.04, -0.08), (0.07, 0.1)):
        canvas.circle(cell.x + dx, cell.y + dy, 0.24, color="#fffdf5")
    canvas.circle(cell.x + 0.27, cell.y - 0.08, 0.15, color="#4a403a")


@system(having=[Wolf])
def draw_wolf(cell: Cell, canvas: Canvas) -> None:
    half = [(0.12, -0.2), (0.34, -0.45), (0.4, 0.05), (0.07, 0.44)]
    head = half + [(-x, y) for x, y in reversed(half)]
    canvas.polygon(cell.x, cell.y, head, color="#2c303b")
    for side in (-0.15, 0.15):
        canvas.circle(cell.x + side, cell.y + 0.02, 0.06, color="#ffd23f")


def setup(world: World) -> None:
    meadow, rng = world.resource(Meadow), world.rng
    cells = [Cell(x, y) for x in range(meadow.size) for y in range(meadow.size)]
    world.spawn_many(
        (cell, Grass(0 if rng.random() < 0.5 else 1 + rng.randint(1, meadow.regrowth)))
        for cell in cells
    )
    for kind, count, meal in (
        (Sheep(), meadow.sheep, meadow.sheep_meal),
        (Wolf(), meadow.wolves, meadow.wolf_meal),
    ):
        world.spawn_many(
            (kind, rng.choice(cells), Energy(rng.randint(0, 2 * meal - 1))) for _ in range(count)
        )


PICTURE = [draw_soil, draw_grass, draw_sheep, draw_wolf]
app = App(systems=[wander, graze, sheep_life, hunt, wolf_life, *PICTURE], setup=setup)
