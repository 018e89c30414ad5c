"""`find` gives the holder of a unique key by one look-up, wherever a query is read."""

import datetime
import enum
import uuid

import pytest

from database_work import postgresql_reads, sqlite_work
from entitydb import (
    App,
    CompileError,
    Entity,
    InvalidValue,
    Link,
    Query,
    TickError,
    Vec2,
    World,
    component,
    system,
)
from playing import column, play_fixture

play = play_fixture()


@component(space=("x", "y"), unique=("x", "y"))
class Tile:
    x: int
    y: int
    wall: bool = False


@component
class Walker:
    x: int | None = 0
    y: int = 0
    found: int = 0


class Suit(enum.Enum):
    CUPS = 1
    COINS = 2


@component(unique=("suit", "name", "at", "day", "token", "up", "code"))
class Card:
    suit: Suit
    name: str
    at: Vec2
    day: datetime.date
    token: uuid.UUID
    up: bool
    code: bytes


@component(unique="name")
class Player:
    name: str | None


@component(symmetric=True)
class Knows(Link):
    pass


DAY, TOKEN = datetime.date(2020, 2, 29), uuid.UUID(int=7)


def walk(walker: Walker, tiles: Query[Entity, Tile]) -> None:
    ahead = tiles.where(lambda _, tile: not tile.wall).find(Tile, y=walker.y + 1, x=walker.x)
    walker.found = ahead[0] if ahead else 0
    if ahead:
        walker.y = ahead[1].y


def seek(me: Entity, walker: Walker, rows: Query[Entity]) -> None:
    suit = Suit.CUPS if walker.y else Suit.COINS
    at = Vec2(walker.y, 0.5)
    card = rows.find(Card, suit=suit, name="é'", at=at, day=DAY, token=TOKEN, up=True, code=b"\0")
    player, link = rows.find(Player, name="ann"), rows.find(Knows, source=me, target=1)
    nobody = rows.find(Player, name=None)
    walker.found = sum(10**n * row[0] if row else 0 for n, row in enumerate([card, player, link]))
    walker.found += 1 if nobody else 0


@pytest.mark.parametrize("turns", [None, "ordered"])
def test_a_system_finds_by_any_kind_of_key(play, turns):
    world = play(system(turns=turns)(seek))
    world.spawn_many(
        [
            (Player("ann"), Walker(y=0)),
            (Player(None), Walker(y=3)),
            Card(Suit.CUPS, "é'", Vec2(3, 0.5), DAY, TOKEN, True, b"\0"),
            Card(Suit.COINS, "é'", Vec2(0, 0.5), DAY, TOKEN, False, b"\0"),
            Knows(1, 2),
        ]
    )
    world.step()
    assert column(world, Walker, "found") == {1: 10, 2: 513}


@pytest.mark.parametrize("turns", [None, "ordered"])
def test_a_system_finds_only_rows_that_pass_its_query(play, turns):
    world = play(system(turns=turns)(walk))
    world.spawn_many([Tile(0, 1), Tile(0, 2, wall=True), Walker(0, 0), Walker(None, 0)])
    world.step()
    assert list(world.query(Walker)) == [(Walker(0, 1, found=1),), (Walker(None, 0),)]
    world.step()
    assert world.get(3, Walker) == Walker(0, 1)


def test_a_value_may_be_the_coordinates_of_a_grid(python):
    @component(space="at", unique="at")
    class Square:
        at: tuple[int, int]
        near: int = 0

    @system
    def look(square: Square, squares: Query[Square]) -> None:
        mirrored = squares.find(Square, at=(square.at[1], square.at[0]))
        square.near = squares.within(square, 1, wrap=(3, None)).count() + (10 if mirrored else 0)

    with App(systems=[look]).open(python=python) as world:
        world.spawn_many([Square((0, 0)), Square((2, 0)), Square((0, 2)), Square((1, 2))])
        world.step()
        assert column(world, Square, "near") == {1: 11, 2: 11, 3: 11, 4: 1}
        assert world.query(Entity).find(Square, at=(1, 2)) == (4,)


def test_every_caller_finds_the_rows_as_they_were(play):
    @system
    def shift(tile: Tile, tiles: Query[Tile]) -> None:
        if tiles.find(Tile, x=tile.x - 1, y=0):
            tile.y += 1
        tile.wall = any(tiles.find(Tile, x=other.x + 3, y=other.y) for (other,) in tiles)

    world = play(shift)
    world.spawn_many(Tile(x, 0) for x in range(4))
    world.step()
    assert [(tile.y, tile.wall) for (tile,) in world.query(Tile)] == [(0, False)] + [(1, True)] * 3


def test_a_turn_finds_what_earlier_turns_moved_and_no_key_that_two_hold():
    @system(turns="ordered")
    def shove(tile: Tile, tiles: Query[Tile]) -> None:
        if other := tiles.find(Tile, x=tile.x + 1, y=0):
            other[0].x = tile.x
            tile.x += not tile.wall

    with App(systems=[shove]).open() as world:
        world.spawn_many(Tile(x, 0) for x in range(3))
        world.step()
        assert column(world, Tile, "x") == {1: 0, 2: 1, 3: 2}
        world.add(3, Tile(-1, 0))
        world.add(1, Tile(0, 0, wall=True))
        with pytest.raises(TickError, match="on entity 3.*Entities 1 and 2 .* x=0, y=0"):
            world.step()


def test_the_world_finds_now_and_in_the_past_and_with_no_code(target):
    with App().open(target) as world:
        assert world.query(Entity).find(Tile, x=3, y=4) is None
        tile = world.spawn(Tile(3, 4))
        world.step()
        world.add(tile, Tile(4, 3), Player("ann"))
        tiles = world.query(Entity, Tile)
        assert tiles.find(Tile, x=4, y=3) == (tile, Tile(4, 3))
        assert tiles.find(Player, name="ann") == (tile, Tile(4, 3))
        assert tiles.find(Tile, x=3, y=4) is tiles.without(Player).find(Tile, x=4, y=3) is None
        assert world.at(0).query(Tile).find(Tile, x=3, y=4) == (Tile(3, 4),)
    with World.open(target) as world:
        assert world.query(Entity).find("tile", x=4, y=3) == (tile,)


def test_mistakes_say_what_to_write():
    @system
    def half(walker: Walker, tiles: Query[Tile]) -> None:
        walker.found = 1 if tiles.find(Tile, x=1) else 0

    @system
    def fraction(walker: Walker, tiles: Query[Tile]) -> None:
        walker.found = 1 if tiles.find(Tile, x=walker.y / 2, y=0) else 0

    with pytest.raises(CompileError, match=r"Write find\(Tile, x=..., y=...\)"):
        App(systems=[half])
    with pytest.raises(CompileError, match=r"Tile.x holds int.*Use int\(\)"):
        App(systems=[fraction])
    with App().open() as world:
        for kind, key, message in [
            (Tile, {"x": 1, "y": 2, "wall": True}, "the whole of a unique key, and no more"),
            (Tile, {"x": 0.5, "y": 2}, "Tile.x must be"),
            (Walker, {"x": 1}, r"no unique key.*unique=.*first\(\)"),
        ]:
            with pytest.raises(InvalidValue, match=message):
                world.query(Entity).find(kind, **key)


def walkers_on(target, side):
    world = App(systems=[system(walk)]).open(target)
    world.spawn_many(Tile(x, y) for x in range(side) for y in range(side))
    world.spawn_many(Walker(x, 0) for x in range(10))
    world.step(2)
    return world


def test_the_work_does_not_grow_with_the_table():
    def steps(side):
        with walkers_on(":memory:", side) as world:
            query = world.query(Tile)
            return sqlite_work(world, lambda: (world.step(), query.find(Tile, x=1, y=1))).steps

    assert steps(100) <= 1.1 * steps(10)


def test_postgresql_reads_only_the_rows_that_are_found(postgres_target):
    with walkers_on(postgres_target(), 70) as world:
        assert postgresql_reads(world, "tile", world.step) <= 40
        assert postgresql_reads(world, "tile", lambda: world.query(Tile).find(Tile, x=1, y=1)) <= 2
