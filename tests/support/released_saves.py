"""Fresh copies of the saves that releases wrote for format1_game.py and format2_game.py."""

import contextlib
import shutil
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

TESTS = Path(__file__).parents[1]


def copy_on_sqlite(name, folder):
    """Give the path of a copy of a SQLite save, such as `format1`."""
    return str(shutil.copy(TESTS / f"{name}.sqlite", folder / "old.db"))


@contextlib.contextmanager
def copy_on_postgresql(name, server_url):
    """Give the URL of a copy of a PostgreSQL save.

    Its schema must keep its name, so each copy gets a database of its own.
    """
    with new_database(server_url) as url:
        with psycopg.connect(url) as loader:
            loader.execute((TESTS / f"{name}.sql").read_text("utf-8"))
        yield f"{url}{'&' if '?' in url else '?'}schema={name}"


@contextlib.contextmanager
def new_database(server_url):
    name = f"test_{uuid.uuid4().hex[:12]}"
    with psycopg.connect(server_url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
