"""Scratch worlds and plain connections, with equal settings, on each kind of database."""

import sqlite3
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from entitydb import App, World

# Runs one statement on a contender's own connection and gives the first value of its result.
Scalar = Callable[[str], Any]
Rows = Sequence[tuple[object, ...]]


class SQLite:
    name = "SQLite"
    key = "INTEGER PRIMARY KEY"
    table_options = ""
    clustered = "WITHOUT ROWID"
    begin = "BEGIN IMMEDIATE"
    placeholder = "?"
    size = """SELECT (page_count - freelist_count) * page_size
              FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    SETTINGS = (
        "page_size",  # first, as it cannot change once there is a write-ahead log
        "journal_mode",
        "synchronous",
        "wal_autocheckpoint",
        "cache_size",
        "mmap_size",
        "temp_store",
        "temp.cache_size",
    )

    def __init__(self, sync_every_commit: bool = False) -> None:
        self.sync_every_commit = sync_every_commit

    @contextmanager
    def _file(self) -> Iterator[str]:
        with tempfile.TemporaryDirectory() as folder:
            yield str(Path(folder, "benchmark.db"))

    @contextmanager
    def target(self) -> Iterator[str]:
        with self._file() as path:
            yield f"sqlite:///{path}?sync=full" if self.sync_every_commit else path

    @cached_property
    def _settings(self) -> dict[str, object]:
        with self.target() as target, App().open(target) as world:
            ask = world._store.db.raw.execute  # `world.sql` refuses a PRAGMA
            return {name: ask(f"PRAGMA {name}").fetchall()[0][0] for name in self.SETTINGS}

    @contextmanager
    def plain_connection(self) -> Iterator[Any]:
        """Connect to an empty database with the pragmas that a world really runs under."""
        with self._file() as path, closing(sqlite3.connect(path, isolation_level=None)) as db:
            self.configure(db)
            yield db

    def configure(self, db: sqlite3.Connection) -> None:
        for name, value in self._settings.items():
            db.execute(f"PRAGMA {name} = {value}")

    def fill(self, db: Any, table: str, rows: Rows) -> None:
        """Insert rows by the driver's fastest way."""
        insert_each(self, db, table, rows)

    def cpu_clock(self, scalar: Scalar) -> Callable[[], float | None]:
        return time.process_time


class PostgreSQL:
    name = "PostgreSQL"
    key = "bigint PRIMARY KEY"
    table_options = "WITH (fillfactor = 45)"  # as a world's tables: room to update in place
    clustered = ""
    begin = "BEGIN"
    placeholder = "%s"
    size = """SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class
              WHERE relkind = 'r' AND relnamespace = to_regnamespace(current_schema())"""
    SETTINGS = ("jit", "work_mem", "temp_buffers", "synchronous_commit")

    def __init__(self, url: str) -> None:
        self.url = url

    def _connect(self) -> Any:
        import psycopg

        return psycopg.connect(self.url, autocommit=True)

    def describe(self) -> str:
        with self._connect() as db:
            version, fsync, autovacuum = (
                db.execute(f"SHOW {name}").fetchone()[0]
                for name in ("server_version", "fsync", "autovacuum")
            )
        return f"PostgreSQL {version.split()[0]} (fsync {fsync}, autovacuum {autovacuum})"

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

    @cached_property
    def _settings(self) -> dict[str, object]:
        with self.target() as target, App().open(target) as world:
            ask = "SELECT current_setting(:name)"
            return {name: world.execute(ask, name=name).scalar() for name in self.SETTINGS}

    @contextmanager
    def plain_connection(self) -> Iterator[Any]:
        """Connect to an empty schema with the settings that a world really runs under."""
        with self._schema() as schema, self._connect() as db:
            db.execute(f"CREATE SCHEMA {schema}")
            for name, value in {**self._settings, "search_path": schema}.items():
                db.execute("SELECT set_config(%s, %s, false)", [name, value])
            yield db

    def fill(self, db: Any, table: str, rows: Rows) -> None:
        with db.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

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


def insert_each(database: Database, db: Any, table: str, rows: Rows) -> None:
    """Insert rows with `executemany`."""
    if rows:
        values = ", ".join([database.placeholder] * len(rows[0]))
        db.cursor().executemany(f"INSERT INTO {table} VALUES ({values})", rows)


def scalar_on(source: Any) -> Scalar:
    """Give a `Scalar` for a world or a plain connection."""
    if isinstance(source, World):
        return lambda statement: source.execute(statement).scalar()
    return lambda statement: source.execute(statement).fetchall()[0][0]
