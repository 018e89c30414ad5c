"""A connection to a SQLite file."""

import json
import math
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import chain, islice
from typing import Any, Self

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite.pysqlite import SQLiteDialect_pysqlite

from entitydb.databases.base import (
    LOCK_WAIT_SECONDS,
    NO_PARAMS,
    SQL,
    Access,
    Database,
    Params,
    Stream,
    another_world,
    failure,
)
from entitydb.databases.batches import chunks, fetched
from entitydb.databases.sqlite import forks
from entitydb.databases.sqlite.capture import SQLiteCapture
from entitydb.databases.sqlite.dialect import SQLiteDialect
from entitydb.databases.sqlite.editor import SQLiteEditor
from entitydb.databases.sqlite.failures import TROUBLES, translated
from entitydb.databases.sqlite.functions import define_functions
from entitydb.databases.sqlite.host import SQLiteHost, target_of
from entitydb.databases.sqlite.location import (
    MEMORY,
    SCRATCH,
    Location,
    length,
    remove_orphaned_index,
)
from entitydb.databases.sqlite.statistics import add_statistics
from entitydb.databases.sqlite.sums import SQLiteSummation
from entitydb.databases.sqlite.unlocked import Unlocked, lacks_lock_file
from entitydb.databases.sqlite.untrusted import untrusted
from entitydb.databases.statement import Statement, Verb
from entitydb.databases.tally import Tally
from entitydb.databases.text import quote, quoted
from entitydb.databases.watch import Watch
from entitydb.errors import InvalidValue, ReadOnlyError, SaveError, SQLError
from entitydb.schema.tables import ID, Column
from entitydb.schema.values import Row

# Earlier ones refuse a whole float in a STRICT table that has a BEFORE UPDATE trigger.
OLDEST = (3, 38, 2)


class SQLite(Database):
    """One connection, to a file or to a database in memory."""

    dialect = SQLiteDialect()
    qualifier = "main."
    capture: SQLiteCapture
    host: SQLiteHost
    summation: SQLiteSummation
    file_id: forks.FileId | None
    driver_errors = (sqlite3.Error, sqlite3.Warning)

    def __init__(self, target: str, access: Access, engine: sa.Engine | None = None) -> None:
        if sqlite3.sqlite_version_info < OLDEST:
            raise SaveError(f"SQLite {sqlite3.sqlite_version} is too old. Use 3.38.2 or later.")
        self._location, self._access = Location.parse(target), access
        self.label, self._path = self._location.label, self._location.file(access)
        self.is_private = self._path is None
        self.survives_fork = self._location.name == MEMORY
        self.tally, self.tick_statements = Tally(), 0
        self._failures: list[str] = []
        self.capture, self.editor = SQLiteCapture(self), SQLiteEditor(self)
        self.host = SQLiteHost(self, engine)
        self._new_file = self._path if self._path and not os.path.lexists(self._path) else None
        self._unlocked: Unlocked | None = None
        self._connections = 0
        self._held = self._taken_at = 0.0
        self._paused_at = time.monotonic()
        self._others_wrote_at = -math.inf
        self._others_count: object = None
        with self.translating():
            self._open()

    def _open(self) -> None:
        if self._path is None:
            self._connect(MEMORY if self.survives_fork else "")
            return
        forks.release(self._path, self.label)
        if self._access == "create":
            remove_orphaned_index(self._path)
        uri = self._path.as_uri()
        try:
            self._connect(f"{uri}?mode={'rwc' if self._access == 'create' else 'rw'}")
        except sqlite3.OperationalError as error:
            if not lacks_lock_file(error) or not os.access(self._path, os.R_OK):
                raise
            if self._access != "read":
                raise ReadOnlyError(
                    f"{self.label} is in a read-only folder. Read it with World.open, or copy it, "
                    "with its -wal file if it has one, to a folder that can be written."
                ) from None
            unlocked = Unlocked(self._path)
            self._connect(f"{uri}?{unlocked.options}", unlocked)

    def _connect(self, uri: str, unlocked: Unlocked | None = None) -> None:
        self.raw = sqlite3.connect(
            uri,
            uri=True,
            isolation_level=None,
            timeout=LOCK_WAIT_SECONDS,
            check_same_thread=False,
            cached_statements=1024,
        )
        try:
            if unlocked:
                self.raw.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._configure(self._access, self._location.sync)
            self._check_length()
        except BaseException:
            self.raw.close()
            raise
        self._unlocked, self.reads_alone = unlocked, unlocked is None
        self.file_id = forks.file_id(self._path) if self._path else None
        self._connections += 1

    def _configure(self, access: Access, sync: str) -> None:
        self.summation = SQLiteSummation(self, self.raw)
        failures, execute = self._failures, self.raw.execute

        def fail(message: str, entity: int | None) -> None:
            failures.append(failure(message, entity))  # the driver drops an exception's text
            raise ValueError

        self.raw.create_function("entitydb_fail", 2, fail)
        add_statistics(self.raw, failures)
        # Python handles Ctrl-C only when it gets control, so hand it over in long statements.
        self.raw.set_progress_handler(lambda: 0, 1_000_000)
        self.raw.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        execute(f"PRAGMA synchronous = {sync}")
        if sync == "full":  # on macOS a plain fsync leaves the data in the drive's cache
            execute("PRAGMA fullfsync = ON")
        execute("PRAGMA foreign_keys = OFF")
        if access == "read":
            # Unlike mode=ro, this lets the last reader remove the -wal and -shm files.
            execute("PRAGMA query_only = ON")
        else:
            execute("PRAGMA cache_size = -65536")
            execute("PRAGMA wal_autocheckpoint = 4000")  # a checkpoint copies each page only once
            execute("PRAGMA temp.cache_size = -32768")
            execute("PRAGMA temp.secure_delete = OFF")  # some builds wipe each page they free
        if self.survives_fork:  # so it must open no temporary file, which a child would share
            execute("PRAGMA temp.journal_mode = MEMORY")
            execute("PRAGMA cache_spill = OFF")
        define_functions(self.raw)

    def _check_length(self) -> None:
        """SQLite misses a cut in the last page, which it pads, and takes one byte for no file."""
        path, page = self._path, self.raw.execute("PRAGMA page_size").fetchall()[0][0]
        if path and length(path) % page:
            # A full disk can leave part of a page too, but then a log still holds all of it.
            logged = length(path, "-wal") or length(path, "-journal")
            if not logged and length(path) % page:
                raise SaveError(f"{self.label} {TROUBLES['SQLITE_CORRUPT']}")

    @classmethod
    def target_of(cls, engine: sa.Engine) -> str:
        return target_of(engine)

    @classmethod
    def scratch_target(cls, beside: str) -> str:
        return SCRATCH

    def scratch_copy(self) -> Self:
        return type(self)(SCRATCH, "create")

    def connect_again(self) -> Self:
        self.require_in_place()
        second = type(self)(str(self._path), "read")
        second.label = self.label
        return second

    def watch(self) -> Watch:
        """SQLite tells no one of a commit, but asking reads only shared memory."""
        return Watch(self._version)

    def _version(self) -> object:
        if self.is_private:  # the one connection, which another thread may be using
            with self.translating():
                return self.raw.total_changes
        return object() if self._unlocked and self._unlocked.outdated() else self.write_count()

    def require_in_place(self) -> None:
        if self._path and forks.file_id(self._path) != self.file_id:
            raise another_world(self.label)

    def _execute(self, statement: Statement, params: Params) -> Any:
        return self.raw.execute(statement.text, params if type(params) is dict else dict(params))

    def translate(self, error: BaseException) -> BaseException:
        if self.inherited:
            return self.inherited_error()
        if self._unlocked and self._unlocked.overwritten():
            return self._overwritten_error()
        if self._failures:
            return InvalidValue(self._failures.pop())
        return translated(error, self.label)

    @contextmanager
    def stream(self, sql: SQL, params: Params = NO_PARAMS) -> Iterator[Stream]:
        with self.translating():
            cursor = self._execute(self.dialect.statement(sql), params)
            try:
                names = [column[0] for column in cursor.description or ()]
                yield Stream(names, fetched(cursor.fetchmany))
            finally:
                with suppress(sqlite3.Error):
                    cursor.close()

    def batches(self, sql: SQL, size: int) -> Iterator[list[Row]]:
        self.tally.statements += 1
        with (
            self.translating(),
            closing(self._execute(self.dialect.statement(sql), NO_PARAMS)) as cursor,
        ):
            yield from iter(lambda: cursor.fetchmany(size), [])

    def interrupt(self) -> None:
        with suppress(sqlite3.Error):
            self.raw.interrupt()

    @contextmanager
    def untrusted(self, sql: str, seconds: float, cell: int) -> Iterator[Stream]:
        with self.translating(), untrusted(self.raw, sql, seconds) as stream:
            yield stream

    def run_user(self, statement: Statement, params: Params) -> tuple[Stream, int]:
        if statement.verb is Verb.OTHER:  # it may make a trigger
            self.capture.forget_triggers()
        before = self.raw.total_changes
        with self.stream(statement, params) as stream:
            returned = Stream(stream.names, iter(list(stream.batches)))
        wrote = self.raw.total_changes > before
        count = self.raw.execute("SELECT changes()").fetchone()[0] if wrote else 0
        self.tally.note(statement.verb, statement.table, count)
        return returned, count

    def query_plan(self, statement: Statement, params: Params | None) -> list[str]:
        params = params or dict.fromkeys(statement.parameters)
        depths, lines = dict[int, int](), []
        for node, parent, _, text in self.rows(f"EXPLAIN QUERY PLAN {statement.text}", params):
            depths[node] = depths.get(parent, -1) + 1
            lines.append("  " * depths[node] + text)
        return lines

    def insert_many(
        self, table: str, columns: Sequence[Column], rows: Sequence[Row], replace: bool = False
    ) -> None:
        names = [column.name for column in columns]
        head = f"INSERT INTO {quote(table)} AS _row ({quoted(names)}) VALUES "
        tail = self.dialect.on_conflict(names[1:]) if replace else ""
        self._in_groups(head, len(names), tail, len(rows), iter(rows))
        self.tally.note(Verb.INSERT, table, len(rows))

    def update_many(self, table: str, columns: Sequence[Column], values: list[list[Any]]) -> int:
        name, places, count = quote(table), enumerate(columns, 2), len(values[0])
        sets = ", ".join(f"{quote(column.name)} = _given.column{n}" for n, column in places)
        head = f"UPDATE {name} SET {sets} FROM (VALUES "
        tail = f") AS _given WHERE {name}.{ID} = _given.column1"
        self._in_groups(head, len(values), tail, count, zip(*values, strict=True))
        self.tally.note(Verb.UPDATE, table, count)
        return count

    def _in_groups(self, head: str, width: int, tail: str, count: int, rows: Iterator[Row]) -> None:
        """Run a statement on a list of VALUES. Many rows in a statement halve the cost of each."""
        marks, size = f"({', '.join('?' * width)})", max(1, 500 // width)
        with self.translating():
            if count >= size:
                values = chain.from_iterable(islice(rows, count - count % size))
                groups = chunks(values, size * width)
                self.raw.executemany(head + ", ".join([marks] * size) + tail, groups)
            self.raw.executemany(head + marks + tail, rows)

    def pack_ids(self, ids: Sequence[int]) -> Any:
        return json.dumps(list(ids))

    def begin(self, write: bool) -> None:
        if self._unlocked and self._unlocked.outdated():
            self._reopen(self._unlocked)
        self.run("BEGIN IMMEDIATE" if write else "BEGIN")
        self._taken_at = time.monotonic()
        self.capture.began()

    def _reopen(self, outdated: Unlocked) -> None:
        old = self.raw
        try:
            with self.translating():
                self._open()
        except BaseException:
            self.raw = old  # the next transaction tries again
            raise
        outdated.close(old)

    def commit(self) -> None:
        if self._unlocked and self._unlocked.overwritten():
            raise self._overwritten_error()
        super().commit()

    def _overwritten_error(self) -> SaveError:
        return SaveError(
            f"{self.label} was written to during this read, which could take no lock in a "
            "read-only folder. Read it again."
        )

    def between_ticks(self) -> None:
        """Step aside now and then. Other clients poll for the lock, at worst every 100 ms."""
        now, self.tick_statements = time.monotonic(), self.tally.statements
        took, window = now - self._taken_at, now - self._paused_at
        self._held += took
        # A plain client gives up after 5 s, so count the next tick too, and give it two chances.
        if window < (0.2 if now - self._others_wrote_at < 10 else 2.0 - took):
            return
        if self._held > 0.7 * window and self._path:
            time.sleep(0.105)
        count = self.write_count()
        if self._others_count not in (None, count):
            self._others_wrote_at = now
        self._others_count, self._held, self._paused_at = count, 0.0, time.monotonic()

    def rollback(self, savepoint: str | None = None) -> bool:
        with suppress(sqlite3.Error):
            if savepoint and self.raw.in_transaction:
                self.raw.execute(f"ROLLBACK TO {savepoint}")
                self.raw.execute(f"RELEASE {savepoint}")
                return True
        with suppress(sqlite3.Error):
            self.raw.rollback()
        return False

    def relations(self) -> set[str]:
        return {name.lower() for (name,) in self.rows("SELECT name FROM sqlite_master")}

    def before_creating(self) -> None:
        self.run("PRAGMA page_size = 8192")  # a tenth quicker for large tables, no slower for small
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while True:  # switching the journal mode ignores the busy timeout
            try:
                self.rows("PRAGMA journal_mode = WAL")
                return
            except SaveError as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def prepare_place(self) -> None:
        """BEGIN IMMEDIATE has already shut rivals out."""

    def set_next_id(self, next_id: int) -> None:
        self.run("DELETE FROM sqlite_sequence WHERE name = 'game_object'")
        self.run("INSERT INTO sqlite_sequence VALUES ('game_object', :n)", {"n": next_id - 1})

    def size(self, tables: Sequence[str]) -> int | None:
        try:
            sql = "SELECT pgsize FROM temp.dbstat('main') WHERE aggregate = 1 AND name = :name"
            return sum(self.scalar(sql, {"name": name}) or 0 for name in tables)
        except SQLError:  # dbstat is a build option
            return None

    def write_count(self) -> object:
        return self._connections, self.scalar("PRAGMA data_version")

    def leave_to_parent(self, idle: bool) -> None:
        super().leave_to_parent(idle)
        self.raw = forks.set_aside(self.raw, self.file_id, idle)

    def close(self) -> None:
        if self.inherited:
            return
        if self._unlocked:
            self._unlocked.close(self.raw)
        else:
            self._remove_if_unused()
            super().close()

    def _remove_if_unused(self) -> None:
        """Leave no file behind where this connection made one and no world came of it."""
        with suppress(sqlite3.Error, OSError):
            execute, anything = self.raw.execute, "SELECT 1 FROM sqlite_master LIMIT 1"
            if self._new_file and not execute(anything).fetchall():
                # Leaving WAL fails if a rival creator is connected, and outside WAL a later one
                # is told that the file has gone, so no one writes to a deleted file.
                execute("PRAGMA busy_timeout = 0")
                if execute("PRAGMA journal_mode = DELETE").fetchall() == [("delete",)]:
                    execute("BEGIN EXCLUSIVE")
                    if not execute(anything).fetchall():
                        self._new_file.unlink()

    def engine_dialect(self) -> sa.Dialect:
        return SQLiteDialect_pysqlite(dbapi=SQLiteDialect_pysqlite.import_dbapi())
