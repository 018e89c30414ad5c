"""A roguelike for the terminal: find the crown, and live.

    python examples/live/roguelike.py FOLDER

Every move is a tick, so the game is always saved, undo is a rewind, and a save slot is a fork.
The path-finder is a method of an ordinary object, which keeps what need not be saved.
"""

import sys
from collections import deque
from pathlib import Path

from entitydb import (
    App,
    ChildOf,
    Commands,
    Entity,
    Query,
    Random,
    World,
    component,
    event,
    system,
)

MAP = """\
###########################
#@....#.........#....!....#
#.....#..##.##..#.........#
#..!.....#.r.#.....###.####
#.....#..#./.#..#..#......#
###.###..#####..#..#..O..*#
#...r.#.........#r.#......#
###########################
"""
HELP = "w a s d: move or attack   .: wait   p: potion   u: undo   save NAME   load NAME   quit"
STEPS = {"w": (0, -1), "a": (-1, 0), "s": (0, 1), "d": (1, 0)}
Spot = tuple[int, int]


@component(space=("x", "y"), unique=("x", "y"))
class Tile:
    x: int
    y: int
    wall: bool


@component(unique=("x", "y"))
class Creature:
    x: int
    y: int
    hp: int
    power: int


@component(unique=("x", "y"))
class OnFloor:
    """Where an item lies. One that is carried has `ChildOf` instead."""

    x: int
    y: int


@component
class Item:
    heals: int = 0
    power: int = 0
    wins: bool = False


@component
class Look:
    name: str
    glyph: str


@component
class Player:
    pass


@event
class Step:
    dx: int
    dy: int


@event
class Drink:
    pass


@event
class Blow:
    damage: int


@event
class News:
    text: str


CREATURES = {"@": ("hero", 12, 2), "r": ("rat", 4, 2), "O": ("ogre", 14, 5)}  # with hp and power
ITEMS = {
    "!": ("potion", Item(heals=6)),
    "/": ("sword", Item(power=3)),
    "*": ("crown", Item(wins=True)),
}


@system
def walk(
    me: Entity,
    step: Step,
    body: Creature,
    others: Query[Entity],
    tiles: Query[Tile],
    items: Query[Item],
    cmd: Commands,
) -> None:
    x, y = body.x + step.dx, body.y + step.dy
    if foe := others.find(Creature, x=x, y=y):
        weapons = sum(item.power for (item,) in items.linked(ChildOf, target=me))
        cmd.emit(Blow(body.power + weapons), to=foe[0])
    elif (ahead := tiles.find(Tile, x=x, y=y)) and not ahead[0].wall:
        body.x, body.y = x, y


@system(having=[Player])
def pick_up(me: Entity, body: Creature, things: Query[Entity, Look], cmd: Commands) -> None:
    if found := things.find(OnFloor, x=body.x, y=body.y):
        item, look = found
        cmd.remove(item, OnFloor)
        cmd.add(item, ChildOf(me))
        cmd.emit(News(f"You pick up the {look.name}."))


@system
def drink(me: Entity, _: Drink, body: Creature, items: Query[Entity, Item], cmd: Commands) -> None:
    if potion := items.linked(ChildOf, target=me).where(lambda _, item: item.heals > 0).first():
        body.hp += potion[1].heals
        cmd.despawn(potion[0])
    cmd.emit(News("You feel better." if potion else "You have no potion."))


@system
def suffer(me: Entity, blow: Blow, body: Creature, look: Look, cmd: Commands) -> None:
    body.hp -= blow.damage
    if body.hp > 0:
        cmd.emit(News(f"You hit the {look.name} for {blow.damage}."))
    else:
        cmd.emit(News(f"The {look.name} dies."))
        cmd.despawn(me)


class PathFinder:
    """Remembers the way to each spot. That follows from the walls, which never change."""

    SCENT = 6  # steps, beyond which a monster does not notice the player

    def __init__(self) -> None:
        self._distances: dict[Spot, dict[Spot, int]] = {}

    def distances(self, goal: Spot, tiles: Query[Tile]) -> dict[Spot, int]:
        """Count the steps to a goal from the spots around it, by breadth-first search."""
        if goal not in self._distances:
            floor = {(t.x, t.y) for (t,) in tiles.within(goal, self.SCENT) if not t.wall}
            steps, frontier = {goal: 0}, deque([goal])
            while frontier and steps[spot := frontier.popleft()] < self.SCENT:
                for near in beside(spot):
                    if near in floor and near not in steps:
                        steps[near] = steps[spot] + 1
                        frontier.append(near)
            self._distances[goal] = steps
        return self._distances[goal]

    def hunt(
        self,
        body: Creature,
        look: Look,
        creatures: Query[Creature],
        tiles: Query[Tile],
        rng: Random,
        cmd: Commands,
    ) -> None:
        for (player,) in creatures.having(Player):
            steps = self.distances((player.x, player.y), tiles)
            away = steps.get((body.x, body.y))
            if away == 1:
                player.hp -= (damage := rng.randint(1, body.power))
                cmd.emit(News(f"The {look.name} hits you for {damage}."))
            elif away is not None:
                closer = [spot for spot in beside((body.x, body.y)) if steps.get(spot) == away - 1]
                if free := [(x, y) for x, y in closer if not creatures.find(Creature, x=x, y=y)]:
                    body.x, body.y = rng.choice(free)


def beside(spot: Spot) -> list[Spot]:
    return [(spot[0] + dx, spot[1] + dy) for dx, dy in STEPS.values()]


def setup(world: World) -> None:
    cells = [(x, y, c) for y, line in enumerate(MAP.splitlines()) for x, c in enumerate(line)]
    world.spawn_many(Tile(x, y, wall=glyph == "#") for x, y, glyph in cells)
    for x, y, glyph in cells:
        if glyph in CREATURES:
            name, hp, power = CREATURES[glyph]
            creature = world.spawn(Creature(x, y, hp, power), Look(name, glyph))
            if glyph == "@":
                world.add(creature, Player())
        elif glyph in ITEMS:
            name, item = ITEMS[glyph]
            world.spawn(OnFloor(x, y), item, Look(name, glyph))


hunt = system(turns="ordered", without=[Player])(PathFinder().hunt)
app = App(systems=[walk, pick_up, drink, suffer, hunt], setup=setup)


class Game:
    """The program around the world: keys in, text out, and the files in one folder."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.file = folder, folder / "game.db"
        self.play_on(app.open(self.file))

    def play_on(self, world: World) -> None:
        self.world = world
        ((self.player,),) = world.query(Entity).having(Player)
        world.on(News, lambda news, _: print(news.text))

    def pack(self) -> Query[Item, Look]:
        return self.world.query(Item, Look).linked(ChildOf, target=self.player)

    def ending(self) -> str | None:
        if self.world.get(self.player, Creature).hp <= 0:
            return "You have died. Undo, load or quit."
        return "The crown is yours!" if any(item.wins for item, _ in self.pack()) else None

    def screen(self) -> str:
        world = self.world
        glyphs = {(t.x, t.y): "#" if t.wall else "." for (t,) in world.query(Tile)}
        glyphs |= {(at.x, at.y): look.glyph for at, look in world.query(OnFloor, Look)}
        glyphs |= {(at.x, at.y): look.glyph for at, look in world.query(Creature, Look)}
        width, height = max(glyphs)
        lines = ["".join(glyphs[x, y] for x in range(width + 1)) for y in range(height + 1)]
        pack = ", ".join(look.name for _, look in self.pack()) or "nothing"
        hp = world.get(self.player, Creature).hp
        lines.append(f"Turn {world.tick}. Health {hp}. You carry {pack}.")
        return "\n".join([*lines, self.ending() or HELP])

    def press(self, key: str) -> None:
        world = self.world
        if key == "u":
            world.rewind(max(world.tick - 1, 0), inputs=False)  # without the key that came next
        elif not self.ending():
            with world.transaction():
                if key != ".":
                    world.emit(Drink() if key == "p" else Step(*STEPS[key]), to=self.player)
                world.step()

    def slot(self, name: str) -> Path:
        return self.folder / f"slot-{name}.db"

    def obey(self, line: str) -> None:
        match line.split():
            case ["save", name] if name.isalnum():
                self.world.fork(self.slot(name), overwrite=True).close()
                print(f"Saved as {name}.")
            case ["load", name] if name.isalnum() and self.slot(name).exists():
                with app.open(self.slot(name)) as saved:
                    self.world.close()
                    self.play_on(saved.fork(self.file, overwrite=True))
            case ["load", name]:
                print(f"Nothing is saved as {name}.")
            case [keys] if set(keys) <= {*STEPS, ".", "p", "u"}:
                for key in keys:
                    self.press(key)
            case _:
                print("Type one or more keys, or a command, and then Enter.")


def main(folder: Path) -> None:
    game = Game(folder)
    try:
        while (line := input(f"{game.screen()}\n> ").strip()) != "quit":
            game.obey(line)
    except (EOFError, KeyboardInterrupt):
        print()  # there is nothing to save
    finally:
        game.world.close()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Name a folder for the saves: python roguelike.py FOLDER")
    main(Path(sys.argv[1]))
