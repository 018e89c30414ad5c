"""The database is the only state: any SQL client may read the world or write inputs."""

import enum
import sqlite3
import threading

import pytest

from entitydb import App, Entity, World, component, field, resource, system


class Team(enum.Enum):
    RED = 1
    BLUE = 2


@component
class Position:
    x: float = 0.0


@component
class Unit:
    hp: int = 10
    team: Team = Team.RED
    alive: bool = True
    foe: Entity | None = None
    bag: list = field(default_factory=list)


@resource
class Wind:
    speed: float = 1.0


@system
def drift(pos: Position, wind: Wind) -> None:
    pos.x += wind.speed


@system
def tire(unit: Unit) -> None:
    unit.hp -= 1


def make_app(*systems):
    return App(systems=systems or [drift, tire], resources=[Wind()])


@pytest.fixture
def world(target):
    with make_app().open(target) as world:
        world.spawn(Position(), Unit())
        yield world


@pytest.fixture
def other(world, target, client):
    with client(target) as connection:
        yield connection


def xs(world):
    return {entity: pos.x for entity, pos in world.query(Entity, Position)}


def test_tables_have_the_plain_names_and_columns(other):
    def columns(table):
        return [column[0] for column in other.execute(f"SELECT * FROM {table}").description]

    assert columns("game_object") == ["game_object_id"]
    assert columns("position") == ["game_object_id", "x"]
    assert columns("position_history") == ["tick", "game_object_id", "x"]
    assert other.execute("SELECT * FROM unit").fetchall() == [(1, 10, "RED", True, None, "[]")]


def test_a_write_shows_in_the_next_read_the_next_tick_and_history(world, other):
    world.step()
    other.execute("UPDATE position SET x = 100")
    other.execute("UPDATE wind SET speed = 5")
    assert xs(world) == {1: 100} and world.resource(Wind) == Wind(5)
    world.step()
    history = other.execute("SELECT tick, x FROM position_history ORDER BY tick").fetchall()
    assert history == [(0, 0), (1, 100), (2, 105)]


def test_a_write_while_no_world_is_open_is_recorded(target, client):
    with make_app().open(target) as world:
        world.spawn(Position())
        world.step()
    with client(target) as other:
        other.execute("UPDATE position SET x = 100")
    with World.open(target) as save:
        assert save.at(1).get(1, "position").x == 100
    with make_app().open(target) as world:
        world.step()
        assert [xs(world.at(tick))[1] for tick in range(3)] == [0, 100, 101]


def test_a_client_may_spawn_and_the_world_never_reuses_its_ids(world, other):
    other.execute("INSERT INTO game_object (game_object_id) VALUES (10), (20)")
    other.execute("INSERT INTO position (game_object_id, x) VALUES (10, 5)")
    other.execute("DELETE FROM game_object WHERE game_object_id = 20")
    spawn = "INSERT INTO game_object DEFAULT VALUES RETURNING game_object_id"
    assert other.execute(spawn).fetchall() == [(21,)]
    assert world.spawn() == 22
    world.step()
    assert (xs(world), xs(world.at(0))) == ({1: 1, 10: 6}, {1: 0, 10: 5})


def test_upserts_are_recorded(world, other):
    world.step()
    for x in (7, 8):
        other.execute(
            f"INSERT INTO position VALUES (1, {x}) "
            "ON CONFLICT (game_object_id) DO UPDATE SET x = excluded.x"
        )
    world.step()
    assert xs(world.at(1)) == {1: 8}


def test_sqlite_conflict_clauses_lose_no_history(sqlite_target, client):
    target = sqlite_target()
    with make_app().open(target) as world, client(target) as other:
        world.spawn(Position())
        for verb in (
            "INSERT OR REPLACE INTO position VALUES (1, ?)",
            "UPDATE OR IGNORE position SET x = ?",
        ):
            for x in (world.tick + 7, world.tick + 8):
                other.execute(verb, [x])
            world.step()
        assert [xs(world.at(tick))[1] for tick in range(3)] == [8, 9, 10]


def test_the_database_refuses_rows_that_the_game_could_not_read(world, other):
    world.despawn(world.spawn())
    world.spawn()
    for statement in (
        "UPDATE position SET x = NULL",
        "UPDATE position SET x = 'fast'",
        "UPDATE position SET x = 'NaN'",
        "UPDATE position SET x = 'Infinity'",
        "UPDATE position SET x = 9e999",
        "UPDATE unit SET team = 'GREEN'",
        "UPDATE unit SET alive = 2",
        "UPDATE unit SET bag = 'not json'",
        "UPDATE unit SET bag = '{}'",
        "UPDATE unit SET foe = 2",
        "INSERT INTO position VALUES (2, 0)",
        "INSERT INTO position VALUES (NULL, 0)",
        "UPDATE position SET game_object_id = 2",
        "UPDATE game_object SET game_object_id = 9 WHERE game_object_id = 1",
        "INSERT INTO game_object VALUES (0)",
        "INSERT INTO game_object VALUES (-1)",
        "INSERT INTO game_object VALUES (2)",
        "DELETE FROM wind",
        "TRUNCATE position",
        "INSERT INTO wind (speed) VALUES (2)",
    ):
        with pytest.raises(other.DatabaseError):
            other.execute(statement)
            pytest.fail(f"accepted: {statement}")
    assert list(world.query(Entity, Position, Unit)) == [(1, Position(), Unit())]


def test_a_reader_sees_one_whole_tick_while_a_hundred_commit(world, other):
    snapshot = "" if isinstance(other, sqlite3.Connection) else " ISOLATION LEVEL REPEATABLE READ"
    world.step(3)
    other.execute("BEGIN" + snapshot)
    assert other.execute("SELECT x FROM position").fetchone() == (3,)
    world.step(100)
    assert other.execute("SELECT hp FROM unit").fetchone() == (7,)
    assert other.execute("SELECT max(tick) FROM position_history").fetchone() == (3,)
    other.execute("COMMIT")
    assert other.execute("SELECT x FROM position").fetchone() == (103,)


def test_a_write_during_a_tick_waits_and_lands_after_it(target, client):
    def intrude():
        with client(target) as other:
            other.execute("UPDATE wind SET speed = 100")

    writer = threading.Thread(target=intrude)

    @system(before=[drift])
    def pause(world: World) -> None:
        if world.tick == 1:
            writer.start()
            writer.join(0.2)

    with make_app(pause, drift).open(target) as world:
        world.spawn(Position())
        world.step()
        writer.join()
        world.step()
        assert [xs(world.at(tick))[1] for tick in range(3)] == [0, 1, 101]
        assert [world.at(tick).resource(Wind).speed for tick in range(3)] == [1, 100, 100]


def test_a_tick_waits_for_a_clients_open_transaction(world, target, client):
    begun = threading.Event()

    def slow_write():
        with client(target) as other:
            other.execute("BEGIN")
            other.execute("UPDATE wind SET speed = 100")
            begun.set()
            threading.Event().wait(0.2)
            other.execute("UPDATE position SET x = 5")
            other.execute("COMMIT")

    writer = threading.Thread(target=slow_write)
    writer.start()
    assert begun.wait(30)
    world.step()
    writer.join()
    assert (xs(world.at(0)), xs(world)) == ({1: 5}, {1: 105})


def test_handles_in_several_threads_lose_no_write_and_share_no_id(world, target):
    ids = []

    def work():
        with make_app().open(target) as handle:
            for _ in range(10):
                with handle.transaction():
                    handle[1][Unit].hp += 1
                ids.append(handle.spawn())

    threads = [threading.Thread(target=work) for _ in range(2)]
    for thread in threads:
        thread.start()
    world.step(10)
    for thread in threads:
        thread.join()
    assert sorted(ids) == list(range(2, 22))
    assert world.get(1, Unit).hp == 20
