"""Creating, resuming and reading saves, and refusing what is not one."""

import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from entitydb import (
    App,
    Entity,
    EntityDBError,
    InvalidValue,
    Random,
    ReadOnlyError,
    SaveError,
    SchemaError,
    World,
    component,
    resource,
    system,
)


@component
class Position:
    x: float = 0.0
    y: float = 0.0


@resource
class Wind:
    speed: float = 1.0


@system
def drift(pos: Position, wind: Wind, rng: Random) -> None:
    pos.x += wind.speed
    pos.y += rng.random()


def setup(world):
    world.spawn(Position(x=world.resource(Wind).speed))


def make_app():
    return App(systems=[drift], resources=[Wind()], setup=setup)


def test_a_new_process_resumes_where_the_last_one_stopped(target):
    program = f"""
import os, runpy, sys
world = runpy.run_path({__file__!r})["make_app"]().open(sys.argv[1], seed=5)
world.step(3)
os._exit(0)  # there is no save step, so not even close() is needed
"""
    subprocess.run([sys.executable, "-c", program, str(target)], check=True)
    with make_app().open(target) as world, make_app().open(seed=5) as straight:
        assert (world.tick, len(world), world.get(1, Position).x) == (3, 1, 4.0)
        world.step()
        straight.step(4)
        assert world.get(1, Position) == straight.get(1, Position)


def test_starting_values_are_set_before_setup_and_kept_on_resume(target):
    start = {"seed": 7, "record_every": 2, "resources": [Wind(5)]}
    with make_app().open(target, **start) as world:
        assert world.get(1, Position).x == 5
        world.set_resource(Wind(6))
    for again in ({}, start):
        with make_app().open(target, **again) as world:
            assert (len(world), world.resource(Wind)) == (1, Wind(6))


def test_a_different_starting_value_is_refused(target):
    make_app().open(target, seed=7, record_every=2, resources=[Wind(5)]).close()
    for other, named in (
        ({"seed": 0}, "seed"),
        ({"record_every": 1}, "record_every"),
        ({"record_every": None}, "record_every"),
        ({"resources": [Wind(1)]}, "set_resource"),
    ):
        with pytest.raises(EntityDBError, match=named):
            make_app().open(target, **other)


@pytest.mark.parametrize(
    "options",
    [
        {"seed": 1.5},
        {"seed": "a"},
        {"seed": 2**70},
        {"record_every": 0},
        {"record_every": 1.5},
        {"resources": [Wind(float("nan"))]},
        {"resources": [Position()]},
    ],
    ids=repr,
)
def test_a_bad_starting_value_creates_nothing(tmp_path, options):
    with pytest.raises(EntityDBError):
        make_app().open(tmp_path / "new.db", **options)
    assert list(tmp_path.iterdir()) == []


def test_the_command_lines_zero_for_no_history_is_pointed_to_none():
    with pytest.raises(EntityDBError, match="For no history, pass None"):
        make_app().open(record_every=0)


def test_a_failed_setup_leaves_no_world_and_runs_again(target, tmp_path):
    def broken(world):
        world.spawn(Position(9, 9))
        raise LookupError("no map")

    with pytest.raises(LookupError, match="no map"):
        App(setup=broken).open(target, seed=1)
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(SaveError):
        World.open(target)
    with make_app().open(target, seed=2) as world:
        assert list(world.query(Entity, Position)) == [(1, Position(1, 0))]


def test_a_save_is_read_with_none_of_the_games_code(target):
    with make_app().open(target) as world:
        world.step(20)
    with World.open(target) as save:
        assert (save.tick, len(save), save.get(1, "position").x) == (20, 1, 21.0)
        assert save.has(1, "position") and save.resource("wind").speed == 1.0
        assert save.at(17)[1]["position"].x == 18.0
        assert save.at(17).query(Entity, "position").where(lambda e, p: p.x == 18).count() == 1
        assert save.at(17).sql("SELECT x FROM position").scalar() == 18.0
        with pytest.raises(EntityDBError, match="positon"):
            save.get(1, "positon")
        for write in (
            save.spawn,
            save.step,
            lambda: save.despawn(1),
            lambda: save.remove(1, "position"),
            lambda: save.execute("DELETE FROM position"),
            lambda: setattr(save[1]["position"], "x", 0.0),
        ):
            with pytest.raises(ReadOnlyError):
                write()


def test_a_reader_follows_a_running_world(target):
    @component
    class Late:
        value: int

    with make_app().open(target) as world, World.open(target) as save:
        world.step(2)
        world.add(1, Late(3))
        assert (save.tick, save.get(1, "late").value) == (2, 3)


def test_only_one_handle_steps_but_any_may_write(target):
    with make_app().open(target) as first, make_app().open(target) as second:
        first.step()
        with pytest.raises(EntityDBError, match="(?i)another"):
            second.step()
        assert second.spawn(Position(10)) == 2
        first.step()
        assert (second.tick, second.get(2, Position).x, first.spawn()) == (2, 11, 3)


def test_a_save_that_differs_from_the_code_is_refused_untouched(target):
    @component(name="position")
    class Line:
        x: float = 0.0

    @component
    class Extra:
        pass

    with make_app().open(target) as world:
        world.add(1, Position(1, 2))
    with pytest.raises(SchemaError, match=r"(?s)position.*\by\b"):
        App(components=[Extra, Line]).open(target)
    with App().open(target) as world, pytest.raises(SchemaError, match="position"):
        world.add(1, Line(5))
    with make_app().open(target) as world:
        assert world.get(1, Position) == Position(1, 2)
        with pytest.raises(EntityDBError, match="extra"):
            world.sql("SELECT * FROM extra")


def test_a_save_from_a_newer_library_is_refused(target, client):
    make_app().open(target).close()
    with client(target) as other:
        other.execute("UPDATE entitydb_version SET version_num = '9999'")
        for open_save in (make_app().open, World.open):
            with pytest.raises(SaveError, match="newer entitydb"):
                open_save(target)
        assert other.execute("SELECT * FROM entitydb_version").fetchall() == [("9999",)]


def test_other_tables_are_left_alone(target, client):
    App().open(target).close()
    with client(target) as other:
        for table in ("notes", "position"):
            other.execute(f"CREATE TABLE {table} (line text)")
            other.execute(f"INSERT INTO {table} VALUES ('mine')")
        with App().open(target) as world:
            world.step()
            with pytest.raises(EntityDBError, match="position"):
                world.spawn(Position())
            assert list(world.sql("SELECT * FROM notes, position")) == [("mine", "mine")]


@pytest.mark.parametrize("content", [b"Dear diary, " * 50, b"SQLite format 3\x00 cut short"])
def test_a_file_that_is_no_database_is_refused_untouched(tmp_path, content):
    path = tmp_path / "diary.txt"
    path.write_bytes(content)
    for open_save in (make_app().open, World.open):
        with pytest.raises(SaveError, match="diary.txt"):
            open_save(path)
    assert path.read_bytes() == content and list(tmp_path.iterdir()) == [path]


def test_reading_a_database_that_holds_no_world_leaves_it_untouched(tmp_path):
    path = tmp_path / "shop.db"
    with closing(sqlite3.connect(path)) as shop:
        shop.execute("CREATE TABLE orders (id)")
    content = path.read_bytes()
    with pytest.raises(SaveError, match="shop.db"):
        World.open(path)
    assert path.read_bytes() == content


def test_reading_a_missing_save_creates_nothing(target, tmp_path):
    before = list(tmp_path.iterdir())
    for _ in range(2):
        with pytest.raises(SaveError):
            World.open(target)
    assert list(tmp_path.iterdir()) == before


def test_a_target_that_cannot_hold_a_save_is_refused(tmp_path):
    for path in (tmp_path, tmp_path / "no" / "such" / "folder.db"):
        with pytest.raises(SaveError, match=path.name):
            make_app().open(path)
    with pytest.raises((SaveError, InvalidValue), match="mysql"):
        make_app().open("mysql:///game")
    for nonsense in (None, 5, ""):
        with pytest.raises((SaveError, InvalidValue)):
            make_app().open(nonsense)
    assert list(tmp_path.iterdir()) == []


def test_awkward_file_names_and_sqlite_urls_name_the_same_file(tmp_path):
    path = tmp_path / "a b#c?d%20é.db"
    with make_app().open(path) as world:
        world.step()
    with World.open(str(path)) as save:
        assert save.tick == 1
    path = path.rename(tmp_path / "plain.db")
    with make_app().open(f"sqlite:///{path}") as world:
        assert world.tick == 1
    with closing(sqlite3.connect(path)) as other:
        assert other.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_the_default_target_is_a_private_memory():
    app = make_app()
    with app.open() as first, app.open() as second:
        first.step(2)
        assert (first.at(1).get(1, Position).x, second.tick) == (2, 0)


def test_an_unreachable_server_is_named_without_its_password():
    pytest.importorskip("psycopg")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        for url in (
            f"postgresql://u:hunter2@{address}/db",
            f"postgres://{address}/?password=hunter2",
        ):
            with pytest.raises(SaveError, match="127.0.0.1") as caught:
                make_app().open(url)
            assert "hunter2" not in str(caught.value)


def test_postgres_urls_of_either_spelling_name_the_same_world(postgres_target):
    url = postgres_target()
    with make_app().open(url) as world:
        world.step()
    with World.open("postgres://" + url.partition("://")[2]) as save:
        assert save.tick == 1
