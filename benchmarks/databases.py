"""Scratch worlds and plain connections, with equal settings, on each kind of database."""

import sqlite3
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from entitydb import App

# Runs one statement on a contender's own connection and gives the first value of its result.
Scalar = Callable[[str], Any]


class SQLite:
    name = "SQLite"
    key = "INTEGER PRIMARY KEY"
    table_options = ""
    clustered = "WITHOUT ROWID"
    begin = "BEGIN IMMEDIATE"
    placeholder = "?"
    SETTINGS = ("journal_mode", "synchronous", "cache_size", "temp_store")

    @contextmanager
    def target(self) -> Iterator[str]:
        with tempfile.TemporaryDirectory() as folder:
            yield str(Path(folder, "benchmark.db"))

    @contextmanager
    def plain_connection(self) -> Iterator[Any]:
        """Connect to an empty database with the pragmas that a world really runs under."""
        with self.target() as target, App().open(target) as world:
            values = {n: world.sql(f"SELECT * FROM pragma_{n}").scalar() for n in self.SETTINGS}
        with self.target() as target, closing(sqlite3.connect(target, isolation_level=None)) as db:
            for name, value in values.items():
                db.execute(f"PRAGMA {name} = {value}")
            yield db

    def cpu_clock(self, scalar: Scalar) -> Callable[[], float | None]:
        return time.process_time


class PostgreSQL:
    name = "PostgreSQL"
    key = "bigint PRIMARY KEY"
    table_options = "WITH (fillfactor = 45)"  # as a world's tables: room to update in place
    clustered = ""
    begin = "BEGIN"
    placeholder = "%s"
    SETTINGS = ("jit", "work_mem", "temp_buffers", "synchronous_commit")

    def __init__(self, url: str) -> None:
        self.url = url

    def _connect(self) -> Any:
        import psycopg

        return psycopg.connect(self.url, autocommit=True)

    @contextmanager
    def _schema(self) -> Iterator[str]:
        schema = f"benchmark_{uuid.uuid4().hex[:12]}"
        try:
            yield schema
        finally:
            with self._connect() as db:
                db.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")

    @contextmanager
    def target(self) -> Iterator[str]:
        with self._schema() as schema:
            yield f"{self.url}{'&' if '?' in self.url else '?'}schema={schema}"

    @contextmanager
    def plain_connection(self) -> Iterator[Any]:
        """Connect to an empty schema with the settings that a world really runs under."""
        with self.target() as target, App().open(target) as world:
            ask = "SELECT current_setting(:name)"
            values = {name: world.execute(ask, name=name).scalar() for name in self.SETTINGS}
        with self._schema() as schema, self._connect() as db:
            db.execute(f"CREATE SCHEMA {schema}")
            for name, value in {**values, "search_path": schema}.items():
                db.execute("SELECT set_config(%s, %s, false)", [name, value])
            yield db

    def cpu_clock(self, scalar: Scalar) -> Callable[[], float | None]:
        """Count this process and its server process, if that runs on this machine under Linux."""
        process = Path("/proc", str(scalar("SELECT pg_backend_pid()")))
        port = scalar("SELECT inet_client_port()")
        title = process / "cmdline"
        if not title.exists() or f"({port})".encode() not in title.read_bytes():
            return lambda: None
        usage = process / "schedstat"
        return lambda: time.process_time() + int(usage.read_text().split()[0]) / 1e9


Database = SQLite | PostgreSQL
