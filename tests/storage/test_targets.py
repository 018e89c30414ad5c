"""Paths and URLs: whatever the database takes is taken, and no message shows a password."""

import os
import random
import socket
import subprocess
import sys
from urllib.parse import quote

import psycopg
import pytest

from cluster import Cluster, find_binaries
from counting import APP
from entitydb import App, SaveError, World, component
from target_fuzzing import check_one


@component
class Town:
    name: str


@pytest.fixture
def deaf():
    """An address of ours on which nothing listens."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{unused.getsockname()[1]}"


@pytest.fixture(scope="module")
def cluster():
    """A server with a socket in its data folder, and a password for the user `me@work`."""
    if not find_binaries():
        pytest.skip("No PostgreSQL: install its server.")
    with Cluster(unix_socket_directories=".") as cluster:
        rules = cluster.folder / "data" / "pg_hba.conf"
        rules.write_text('host all "me@work" 127.0.0.1/32 password\n' + rules.read_text())
        with psycopg.connect(cluster.url, autocommit=True) as admin:
            admin.execute("SELECT pg_reload_conf()")
            admin.execute("""CREATE USER "me@work" SUPERUSER PASSWORD 'a/b?c#d%e:f ł'""")
        with App().open(f"{cluster.url}?schema=a%20b") as world:
            world.spawn(Town("Łódź ☃"))
        yield cluster


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://postgres@{address}/postgres?client_encoding=utf8&schema=a+b",
        "postgresql://postgres@{address}/postgres?client_encoding=latin1&schema=a+b",
        "postgresql://postgres@{folder}:{port}/postgres?schema=a+b",
        "postgresql:///postgres?host={folder}&port={port}&user=postgres&schema=a+b",
        "postgresql://postgres@{deaf},{address}/postgres?target_session_attrs=primary&schema=a+b",
        "postgresql://postgres@{address}?options=-c%20work_mem=8MB&sslmode=&schema=a%20b",
        "POSTGRESQL+psycopg://postgres@{address}/postgres?schema=a+b",
        "postgres://me%40work:{password}@{address}/postgres?schema=a+b",
        "postgres://me@work:a/b?c#d%e:f ł@{address}/postgres?schema=a+b",
        "postgres://{address}/postgres?user=me@work&password={password}&schema=a+b",
    ],
)
def test_postgres_urls(cluster, deaf, url):
    url = url.format(
        address=f"127.0.0.1:{cluster.port}",
        port=cluster.port,
        folder=quote(str(cluster.folder / "data"), safe=""),
        password=quote("a/b?c#d%e:f ł", safe=""),
        deaf=deaf,
    )
    with App().open(url) as world:
        assert (world.get(1, Town).name, world.verify()) == ("Łódź ☃", None)
        assert "%e" not in repr(world) and "%25e" not in repr(world)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://u:hunter2@{deaf},{deaf}/db",
        "postgresql://u:x@hunter2@{deaf}/db",
        "postgresql://u:x@hunter2?y@{deaf}/db",
        "postgresql://127.0.0.1:hunter2/db",
        "postgresql://u:hunter2@[::1/db",
        "postgresql://u:hunter2%ff@{deaf}/db",
        "postgresql://u:hunter2\0@{deaf}/db",
        "postgresql://u:hunter2@{deaf}/d%b",
        "postgresql://u:hunter2@{deaf}/db?connect_timeout=inf",
        "postgresql://{deaf}/db?password=x&hunter2=y",
        "postgresql://{deaf}/db?Password=hunter2",
        "postgresql://u@{deaf}/db?password=x@hunter2",
        "postgresql://{deaf}/db?sslpassword=hunter2",
        "postgresql:/u:hunter2@{deaf}/db",
        " postgresql://u:hunter2@{deaf}/db",
        "jdbc:postgresql://{deaf}/db?password=hunter2",
        "sqlite://u:hunter2@{deaf}/db",
        "db2://u:hunter2@{deaf}/db",
    ],
)
def test_no_message_shows_a_password(deaf, url):
    for open_save in (App().open, World.open):
        with pytest.raises(SaveError) as caught:
            open_save(url.format(deaf=deaf))
        assert "hunter2" not in str(caught.value)


def test_an_unknown_parameter_is_named(deaf):
    with pytest.raises(SaveError, match="no parameter 'shema'"):
        World.open(f"postgresql://{deaf}/db?shema=a")


@pytest.mark.skipif(os.name != "posix", reason="Windows allows few of these names.")
@pytest.mark.parametrize(
    ("target", "file"),
    [
        ("file:a.db?mode=memory", "file:a.db?mode=memory"),
        ("./:memory:", ":memory:"),
        ("sqlite:///a%3Fb%25 ł#.db?sync=FULL", "a?b% ł#.db"),
        ("SQLite+pysqlite:///a@b:c.db", "a@b:c.db"),
        ("sqlite_saves:://a.db", "sqlite_saves::/a.db"),
    ],
)
def test_sqlite_names(tmp_path, monkeypatch, target, file):
    monkeypatch.chdir(tmp_path)
    (tmp_path / file).parent.mkdir(exist_ok=True)
    with App().open(target) as world:
        world.step()
    with World.open(tmp_path / file) as save:
        assert save.tick == 1


@pytest.mark.parametrize(
    "target",
    ["a\0b.db", "sqlite:///a%00b.db", "~no-such-user/a.db", "a" * 5000, "\ud800.db", os.devnull],
    ids=lambda target: ascii(target)[:20],
)
def test_names_that_no_file_can_have(tmp_path, monkeypatch, target):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SaveError):
        App().open(target)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("query", "full"), [("", False), ("?sync=full", True)])
def test_sync_full_also_empties_the_drives_cache(tmp_path, query, full):
    with App().open(f"sqlite:///{tmp_path / 'a.db'}{query}") as world:
        settings = world.sql("SELECT * FROM pragma_synchronous, pragma_fullfsync")
        assert list(settings) == [(2, 1) if full else (1, 0)]


def test_a_handle_does_not_step_a_new_world_that_has_taken_its_name(postgres_target, client):
    first, second = postgres_target(), postgres_target()
    with APP.open(first) as world, client(first) as admin:
        names = [url.rpartition("=")[2] for url in (first, second)]
        admin.execute("ALTER SCHEMA {} RENAME TO {}".format(*names))
        with APP.open(first) as newcomer:
            for call in (world.step, world.checksum):
                with pytest.raises(SaveError, match="another world"):
                    call()
            assert newcomer.tick == 0


def test_random_targets_are_read_or_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = random.Random(1)
    assert {check_one(rng) for _ in range(3000)} == {"read", "refused"}


@pytest.mark.skipif(os.name != "posix", reason="Only POSIX deletes a file that is open.")
def test_a_save_is_made_anew_while_another_process_still_reads_the_deleted_one(sqlite_target):
    save = sqlite_target()
    reader = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); "
    reader += "print(db.execute('SELECT * FROM game_object').fetchall(), flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with APP.open(save) as world:
        process = subprocess.Popen([sys.executable, "-c", reader, save], **pipes)
        process.stdout.readline()
        world.step(5)
    os.remove(save)
    with process, APP.open(save) as world:
        world.step(2)
        process.communicate(b"\n")
        world.step()
    with APP.open(save) as world:
        assert (world.tick, world.verify()) == (3, None)
