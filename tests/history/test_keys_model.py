"""A grid agrees with a dict through random writes, ticks, forks and rewinds."""

import itertools
import os
import random
import sqlite3

import psycopg
import pytest
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st

from entitydb import App, Entity, InvalidValue, Query, TickError, component, system

EXAMPLES = int(os.environ.get("ENTITYDB_TEST_EXAMPLES", "6"))
SIDE = 4
CELLS = list(itertools.product(range(SIDE), repeat=2))
REFUSALS = (InvalidValue, TickError, sqlite3.IntegrityError, psycopg.IntegrityError)


@component(space=("x", "y"), unique=("x", "y"))
class Tile:
    x: int
    y: int


def slide(me: Entity, tile: Tile, tiles: Query[Tile]) -> None:
    """Step into a free cell. Two may choose the same, unless they take turns."""
    x = (tile.x + (1 if me % 2 else -1)) % SIDE
    if not tiles.find(Tile, x=x, y=tile.y):
        tile.x = x


def slid(cells, in_turn):
    after = dict(cells)
    for me, (x, y) in sorted(cells.items()):
        wanted = (x + (1 if me % 2 else -1)) % SIDE, y
        if wanted not in (after if in_turn else cells).values():
            after[me] = wanted
    return after


class Model:
    """A world, and beside it each entity's cell at each tick."""

    def __init__(self, world, target, new_target, client, in_turn, dice):
        self.world, self.target, self.new_target = world, target, new_target
        self.client, self.in_turn, self.dice = client, in_turn, dice
        self.ticks, self.next_ids = [{}], [1]

    @property
    def cells(self):
        return self.ticks[-1]

    def expect(self, cells, action):
        """An action must succeed if it leaves no two in a cell, and else change nothing."""
        if len(set(cells.values())) < len(cells):
            with pytest.raises(REFUSALS, match="unique"):
                action()
            return False
        action()
        self.ticks[-1] = cells
        return True

    def spawn(self):
        new = dict(enumerate(self.dice.choices(CELLS, k=2), self.next_ids[-1]))
        tiles = [Tile(*cell) for cell in new.values()]
        self.next_ids[-1] += 2 * self.expect(self.cells | new, lambda: self.world.spawn_many(tiles))

    def step(self):
        before = self.cells
        if self.expect(slid(before, self.in_turn), self.world.step):
            self.ticks.insert(-1, before)
            self.next_ids.append(self.next_ids[-1])

    def mirror(self):
        mirrored = {entity: (y, x) for entity, (x, y) in self.cells.items()}
        self.expect(mirrored, lambda: self.world.execute("UPDATE tile SET x = y, y = x"))

    def change(self):
        if not self.cells:
            return
        world, entity = self.world, self.dice.choice(sorted(self.cells))
        x, y = self.dice.choice(CELLS)
        match self.dice.randrange(4):
            case 0:
                self.expect(self.cells | {entity: (x, y)}, lambda: world.add(entity, Tile(x, y)))
            case 1:
                moved = self.cells | {entity: (x, self.cells[entity][1])}
                self.expect(moved, lambda: setattr(world[entity][Tile], "x", x))
            case 2:
                sql = f"INSERT INTO tile VALUES ({entity}, {x}, {y}) ON CONFLICT (game_object_id) "
                sql += "DO UPDATE SET x = excluded.x, y = excluded.y"
                if "://" not in self.target and x % 2:
                    sql = f"REPLACE INTO tile VALUES ({entity}, {x}, {y})"
                with self.client(self.target) as db:
                    self.expect(self.cells | {entity: (x, y)}, lambda: db.execute(sql))
            case _:
                world.despawn(entity)
                self.ticks[-1] = {e: cell for e, cell in self.cells.items() if e != entity}

    def go_back(self):
        tick = self.dice.randrange(len(self.ticks))
        if self.dice.random() < 0.7:
            self.world.rewind(tick)
        else:
            self.target = self.new_target()
            with self.world as old:
                self.world = old.fork(self.target, at=tick)
        del self.ticks[tick + 1 :], self.next_ids[tick + 1 :]

    def check(self):
        tick = self.dice.randrange(len(self.ticks))
        for world, cells in ((self.world, self.cells), (self.world.at(tick), self.ticks[tick])):
            tiles, (x, y) = world.query(Entity, Tile), self.dice.choice(CELLS)
            assert {entity: (tile.x, tile.y) for entity, tile in tiles} == cells
            holders = {cell: (entity, Tile(*cell)) for entity, cell in cells.items()}
            assert tiles.find(Tile, x=x, y=y) == holders.get((x, y))
            box = itertools.product([(x + d) % SIDE for d in (-1, 0, 1)], (y - 1, y, y + 1))
            near = tiles.within((x, y), 1, metric="chebyshev", wrap=(SIDE, None))
            assert list(near) == sorted(holders[cell] for cell in box if cell in holders)


@pytest.mark.parametrize(
    ("targets", "way"),
    [("sqlite_target", way) for way in ("compiled", "python", "turns")]
    + [("postgres_target", "compiled")],
)
def test_a_grid_agrees_with_a_dict(targets, way, request, client):
    new_target = request.getfixturevalue(targets)
    app = App(systems=[system(turns="ordered" if way == "turns" else None)(slide)])

    @seed(EXAMPLES)
    @settings(max_examples=EXAMPLES // (1 + 2 * ("postgres" in targets)), phases=[Phase.generate])
    @given(st.integers(0, 2**32))
    def check(number):
        target, dice = new_target(), random.Random(number)
        world = app.open(target, python=way == "python")
        model = Model(world, target, new_target, client, way == "turns", dice)
        actions = [model.spawn, model.change, model.step] * 3 + [model.mirror, model.go_back]
        try:
            for action in dice.choices(actions, k=30):
                action()
                model.check()
            assert model.world.verify() is None
        finally:
            model.world.close()

    check()
