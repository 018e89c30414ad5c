"""A unique key holds after each system and each call, and for other clients."""

import datetime
import sqlite3

import psycopg
import pytest

from entitydb import (
    App,
    Commands,
    DeclarationError,
    Entity,
    InvalidValue,
    Query,
    Tick,
    TickError,
    World,
    component,
    sql_system,
    system,
)


@component(unique=("x", "y"))
class Tile:
    x: int
    y: int
    sugar: int = 0


@component(unique="name")
class Player:
    name: str | None


def tiles(world):
    return {entity: (tile.x, tile.y) for entity, tile in world.query(Entity, Tile)}


def test_a_call_that_clashes_names_both_and_leaves_nothing(target):
    with App().open(target) as world, world.transaction():
        a, b = world.spawn(Tile(0, 0)), world.spawn(Tile(1, 0))
        before = world.checksum()
        for call, second in [
            (lambda: world.spawn(Player("ann"), Tile(0, 0)), 3),
            (lambda: world.spawn_many([Tile(5, 5), Tile(0, 0)]), 4),
            (lambda: world.spawn_many(Tile(4999 - n, 0) for n in range(5000)), 5002),
            (lambda: world.add(b, Player("ann"), Tile(0, 0)), b),
            (lambda: setattr(world[b][Tile], "x", 0), b),
            (lambda: world.execute("UPDATE tile SET x = 0"), b),
        ]:
            with pytest.raises(InvalidValue, match=f"Entities {a} and {second} .* x=0, y=0"):
                call()
            assert world.checksum() == before
        world.execute("UPDATE tile SET x = 1 - x")
        assert tiles(world) == {a: (1, 0), b: (0, 0)}
        world.remove(b, Tile)
        world.add(a, Tile(0, 0))


def test_none_is_no_key_and_long_text_is_one(target):
    with App().open(target) as world:
        long = "".join(str(n * n) for n in range(3000))
        world.spawn_many([Player(None), Player(None), Player(long), Player("a"), Player("A")])
        with pytest.raises(InvalidValue, match="Entities 3 and 6"):
            world.spawn(Player(long))


def test_a_clash_shows_values_as_python_has_them_whatever_the_names(target):
    @component(unique=("true", "type"))
    class New:
        true: bool
        type: datetime.date

    with App().open(target) as world, pytest.raises(InvalidValue) as caught:
        world.spawn_many([New(True, datetime.date(2020, 1, 2))] * 2)
    assert "New with true=True, type=2020-01-02," in str(caught.value)


def test_systems_may_clash_on_their_way(target, python):
    @system
    def shift(tile: Tile) -> None:
        tile.x += 1

    @system
    def replace_the_first(me: Entity, tile: Tile, tick: Tick, cmd: Commands) -> None:
        if me == tick.number:
            cmd.spawn(Tile(tile.x, tile.y, 9))
            cmd.despawn(me)

    mirror = sql_system("mirror", "UPDATE tile SET x = 4 - x")
    with App(systems=[shift, replace_the_first, mirror]).open(target, python=python) as world:
        world.spawn_many(Tile(x, 0) for x in range(3))
        world.step(2)
        assert tiles(world) == {3: (2, 0), 4: (0, 0), 5: (1, 0)}
        assert world.verify() is None


def test_a_system_that_ends_in_a_clash_fails_though_the_next_would_mend_it(target, python):
    @system
    def gather(tile: Tile) -> None:
        tile.x //= 2

    @system
    def spread(me: Entity, tile: Tile) -> None:
        tile.y = me

    with App(systems=[gather, spread]).open(target, python=python) as world:
        world.spawn_many(Tile(x, 0) for x in (0, 2, 3))
        with pytest.raises(TickError, match="'gather'.*Entities 2 and 3 .* Tile with x=1, y=0"):
            world.step()
        assert (world.tick, tiles(world)[3]) == (0, (3, 0))


def test_an_update_that_skips_the_triggers_of_history_is_checked_too():
    @system
    def march(tile: Tile, tick: Tick) -> None:
        tile.x += 1 if tick.number < 5 or tile.x != 100 else 2

    with App(systems=[march]).open(":memory:") as world:
        world.spawn_many(Tile(x, 0) for x in range(12_000))
        with pytest.raises(TickError, match="in tick 5.*x=102"):
            world.step(5)


def test_a_call_inside_a_system_is_checked_by_itself(target):
    @system
    def settle(world: World, _: Query[Tile]) -> None:
        for x in range(3):
            try:
                world.spawn(Tile(x, 0))
            except InvalidValue:
                world.spawn(Tile(x, 1))

    with App(systems=[settle]).open(target) as world:
        world.spawn(Tile(1, 0))
        world.step()
        assert tiles(world) == {1: (1, 0), 2: (0, 0), 3: (1, 1), 4: (2, 0)}


def test_other_clients_are_held_to_it(target, client):
    upsert = "INSERT INTO tile VALUES (2, {}, 0, 0) ON CONFLICT (game_object_id) DO UPDATE SET "
    upsert += "x = excluded.x"
    refused = ["INSERT INTO tile VALUES (3, 0, 0, 0)", "UPDATE tile SET x = 0", upsert.format(0)]
    if "://" not in target:
        refused += [f"REPLACE INTO tile VALUES ({entity}, 0, 0, 0)" for entity in (2, 3)]
        refused += [f"UPDATE OR {how} tile SET x = 0" for how in ("REPLACE", "IGNORE", "FAIL")]
    with App().open(target) as world, client(target) as db:
        world.spawn_many([Tile(0, 0), Tile(1, 0), ()])
        world.step()
        for sql in refused:
            with pytest.raises((sqlite3.IntegrityError, psycopg.IntegrityError), match="unique"):
                db.execute(sql)
        assert tiles(world) == {1: (0, 0), 2: (1, 0)}
        db.execute(upsert.format(7))
        db.execute("INSERT INTO tile VALUES (3, 1, 0, 0)")
        world.step()
        assert tiles(world.at(1)) == {1: (0, 0), 2: (7, 0), 3: (1, 0)}
        assert world.verify() is None


def test_a_client_whose_snapshot_is_old_cannot_slip_a_clash_in(postgres_target, client):
    target = postgres_target()
    with App(components=[Tile]).open(target) as world, client(target) as db:
        world.spawn()
        db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
        db.execute("SELECT * FROM tile")
        world.spawn(Tile(0, 0))
        with pytest.raises(psycopg.errors.SerializationFailure):
            db.execute("INSERT INTO tile VALUES (1, 0, 0, 0)")


@pytest.mark.parametrize("unique", ["z", ("x", "x"), "items", True, (1,)])
def test_a_key_must_be_of_plain_fields(unique):
    with pytest.raises(DeclarationError, match="unique must name"):

        @component(unique=unique)
        class Bag:
            x: int
            items: list
