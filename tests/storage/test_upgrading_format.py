"""A save of format 1 is read as it is, and upgraded whole by whatever first writes to it."""

import os
import signal
import sqlite3
from pathlib import Path

import psycopg
import pytest

from commands import succeeds
from entitydb import World
from format1_game import app
from ordeals import PROCESSES, child
from own_sql import is_postgres

KILLS = int(os.environ.get("ENTITYDB_TEST_KILLS", "3"))


def format_of(target):
    with World.open(target) as world:
        return world.sql("SELECT version_num FROM entitydb_version").scalar()


def definitions(target):
    with World.open(target) as world:
        if not is_postgres(target):
            return set(
                world.sql("SELECT sql FROM sqlite_master WHERE type IN ('trigger', 'index')")
            )
        mine = "to_regnamespace(current_schema())"
        return set(
            world.sql(
                f"SELECT concat(proname, prosrc) FROM pg_proc "
                f"WHERE pronamespace = {mine} "
                "UNION ALL SELECT pg_get_triggerdef(t.oid, true) FROM pg_trigger AS t "
                f"JOIN pg_class AS c ON c.oid = tgrelid WHERE relnamespace = {mine} "
                "UNION ALL SELECT pg_get_indexdef(oid, 0, true) FROM pg_class "
                f"WHERE relnamespace = {mine} AND relkind = 'i'"
            )
        )


@pytest.mark.parametrize("command", [None, ["rewind", 4], ["forget", "--before", 2]], ids=str)
def test_the_first_write_leaves_what_a_new_save_has(format1_save, tmp_path, command):
    save = format1_save
    fresh = save.replace("=format1", "=fresh") if is_postgres(save) else str(tmp_path / "fresh.db")
    with World.open(save) as world:
        world.fork(fresh).close()
        assert world.at(3).sql("SELECT count(*) FROM game_object").scalar() == len(world.at(3))
    assert (format_of(save), format_of(fresh)) == ("1", "2")
    if command:
        succeeds(command[0], save, *command[1:], "--yes")
    else:
        app.open(save).close()
    assert (format_of(save), definitions(save)) == ("2", definitions(fresh))
    with app.open(save) as world:
        world.step()
        assert world.verify() is None


def everything(target, client):
    """Give a save's definitions and all its rows, private ones too, as a plain client sees them."""
    listing = "SELECT name FROM sqlite_master WHERE type = 'table'"
    if is_postgres(target):
        listing = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
    with client(target) as db:
        names = [name for (name,) in db.execute(listing).fetchall()]
        rows = {name: set(db.execute(f'SELECT * FROM "{name}"').fetchall()) for name in names}
    return definitions(target), rows


def test_reading_changes_nothing(format1_save, client, tmp_path):
    def stored():
        save = format1_save
        return everything(save, client) if is_postgres(save) else Path(save).read_bytes()

    before = stored()
    with World.open(format1_save) as world:
        assert list(world.changes()) and list(world.diff(0, 6))
        world.at(3).checksum()
        world.fork(":memory:", at=3).close()
    succeeds("info", format1_save)
    succeeds("export", format1_save, tmp_path / "snapshot.jsonl")
    assert stored() == before


def call_before_each_statement(function):
    """Have both drivers give `function` each statement's text, for the rest of this process."""

    def connect(*arguments, plain=sqlite3.connect, **options):
        connection = plain(*arguments, **options)
        connection.set_trace_callback(function)
        return connection

    def execute(cursor, sql, *arguments, plain=psycopg.Cursor.execute, **options):
        function(str(sql))
        return plain(cursor, sql, *arguments, **options)

    sqlite3.connect = connect
    psycopg.Cursor.execute = execute


def upgrade_and_die(target, statements=None):
    """SIGKILL an upgrade after so many statements, or as it commits. Gives how many it ran."""
    ran = PROCESSES.RawValue("q")

    def count(sql):
        if ran.value or "CREATE TABLE entitydb_suspect" in sql:
            if ran.value == statements or sql.startswith("COMMIT"):
                os.kill(os.getpid(), signal.SIGKILL)
            ran.value += 1

    def work():
        call_before_each_statement(count)
        app.open(target).close()
        yield "survived"

    with child(work) as victim, pytest.raises(EOFError):
        victim.receive()
    return ran.value


def test_an_upgrade_that_is_killed_leaves_format_1_whole(format1_save, client):
    """With ENTITYDB_TEST_KILLS=1000 it is killed after every one of its statements."""
    before = everything(format1_save, client)
    statements = upgrade_and_die(format1_save)
    assert everything(format1_save, client) == before
    for place in range(1, statements, max(statements // KILLS, 1)):
        assert upgrade_and_die(format1_save, place) == place
        assert everything(format1_save, client) == before
    with app.open(format1_save) as world:
        world.step()
        assert world.verify() is None
    assert format_of(format1_save) == "2"
