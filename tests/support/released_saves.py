"""Fresh copies of the saves that the first release wrote for format1_game.py."""

import contextlib
import shutil
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

TESTS = Path(__file__).parents[1]


def format1_on_sqlite(folder):
    """Give the path of a copy of the SQLite save."""
    return str(shutil.copy(TESTS / "format1.sqlite", folder / "old.db"))


@contextlib.contextmanager
def format1_on_postgresql(server_url):
    """Give the URL of a copy of the PostgreSQL save.

    Its schema must keep its name, so each copy gets a database of its own.
    """
    name = f"test_{uuid.uuid4().hex[:12]}"
    url = urlsplit(server_url)._replace(path=f"/{name}").geturl()
    with psycopg.connect(server_url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            with psycopg.connect(url) as loader:
                loader.execute((TESTS / "format1.sql").read_text("utf-8"))
            yield f"{url}{'&' if '?' in url else '?'}schema=format1"
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
