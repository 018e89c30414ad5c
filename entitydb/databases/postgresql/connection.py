"""A connection to a PostgreSQL schema, through psycopg 3."""

import itertools
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, Self

import sqlalchemy as sa

from entitydb.databases.base import ID_COLUMN, NO_PARAMS, SQL, Access, Params, Server, Stream
from entitydb.databases.batches import BATCH, FIRST_STEP, fetched
from entitydb.databases.decimals import read_decimal
from entitydb.databases.postgresql.capture import PostgreSQLCapture
from entitydb.databases.postgresql.dialect import SQL_TYPES, PostgreSQLDialect
from entitydb.databases.postgresql.editor import PostgreSQLEditor
from entitydb.databases.postgresql.failures import translated
from entitydb.databases.postgresql.host import PostgreSQLHost, target_of
from entitydb.databases.postgresql.loaders import loading_text
from entitydb.databases.postgresql.session import connect, session_for
from entitydb.databases.postgresql.statistics import with_statistics
from entitydb.databases.postgresql.untrusted import untrusted
from entitydb.databases.postgresql.url import URL
from entitydb.databases.postgresql.watch import ANNOUNCED, PostgreSQLWatch
from entitydb.databases.statement import Statement, Verb
from entitydb.databases.tally import Tally
from entitydb.databases.text import quote, quoted, string
from entitydb.errors import SaveError, SQLError, import_extra
from entitydb.schema.tables import ID, NAME_BYTES, Column
from entitydb.schema.values import Row

# Tables change size faster than their statistics. These settings keep each of our plans linear
# whatever the planner believes, and keep it from folding parameters in branches never taken.
_OWN = {"enable_nestloop": "off", "enable_seqscan": "off", "plan_cache_mode": "force_generic_plan"}
_PLANNING = {
    "own": _OWN,
    "scanning": _OWN | {"enable_seqscan": "on"},
    "user": {"enable_nestloop": "on", "enable_seqscan": "on", "plan_cache_mode": "auto"},
}
_MAX_DEAD_ROWS = 20_000
_DEAD_ROWS_OF_A_CLEAR = 50
_LONGEST_FETCH = 500  # rows that may be large; each fetch costs a round trip
_FIXED_SIZE_TYPES = {16, 20, 21, 23, 700, 701}  # boolean, the integers and the floats
# Functions in the temporary schema are found only by their full name.
_SCRATCH_DIALECT = PostgreSQLDialect(function_prefix="pg_temp.")


class PostgreSQL(Server):
    """One connection, to the server itself or to a pooler in front of it."""

    dialect = PostgreSQLDialect()
    schema_bytes = NAME_BYTES
    reserved_prefix = "pg_"
    capture: PostgreSQLCapture
    host: PostgreSQLHost

    def __init__(self, target: str, access: Access, engine: sa.Engine | None = None) -> None:
        self._psycopg = import_extra("psycopg", "postgres")
        self.driver_errors = (self._psycopg.Error,)
        self._url, self._access = URL.parse(target), access
        self.label = self._url.label
        self.schema = self._url.schema or "public"
        if self.schema == "pg_temp":
            self.dialect = _SCRATCH_DIALECT
        self.qualifier = quote(self.schema) + "."
        self.tally = Tally()
        self.capture, self.editor = PostgreSQLCapture(self), PostgreSQLEditor(self)
        self._planning: str | None = None  # the settings in force
        self._purpose = "own"
        self._dead: defaultdict[str, float] = defaultdict(float)  # rows, since each last vacuum
        self._cursors = itertools.count()
        self._type_changes = 0
        self.host = PostgreSQLHost(self, engine)
        self.raw = connect(self._psycopg, self._url, self.host)
        try:
            with self.translating():
                self.host.note_defaults(self.raw)
                self._session = session_for(self.raw, self.schema)
        except BaseException:
            self.raw.close()
            raise
        self.search_path = self._session.settings["search_path"]
        self.raw.adapters.register_loader("numeric", _number_loader(self._psycopg))
        self._cursor = loading_text(self._psycopg.RawCursor(self.raw))

    def plan_for(self, purpose: str | None) -> None:
        """Put a purpose's planner settings in force. None says that they are no longer known."""
        if purpose and self._planning != purpose:
            with self.translating():
                self._cursor.execute(self._session.setting(_PLANNING[purpose]), prepare=False)
        self._planning = purpose

    def run_scanning(self, sql: SQL, params: Params) -> int:
        self._purpose = "scanning"
        try:
            return self.run(sql, params)
        finally:
            self._purpose = "own"

    @classmethod
    def target_of(cls, engine: sa.Engine) -> str:
        return target_of(engine)

    @classmethod
    def schema_in(cls, url: str) -> str | None:
        return URL.parse(url).schema

    @classmethod
    def with_schema(cls, url: str, schema: str) -> str:
        return URL.parse(url).with_schema(schema).text

    @classmethod
    def scratch_target(cls, beside: str) -> str:
        return cls.with_schema(beside, "pg_temp")

    def scratch_copy(self) -> Self:
        return type(self)(self.scratch_target(self._url.text), "create", self.host.engine)

    def connect_again(self) -> Self:
        return type(self)(self._url.text, "read", self.host.engine)

    def watch(self) -> PostgreSQLWatch:
        return PostgreSQLWatch(self, self._session.pooled)

    def schemas(self) -> list[str]:
        return [name for (name,) in self.look_up("SELECT nspname FROM pg_namespace")]

    def look_up(self, query: str, *values: Any) -> list[Row]:
        """Run a query that is written for this database alone, with `$1` for the first value."""
        params = {str(place): value for place, value in enumerate(values)}
        return self.rows(Statement(query, Verb.SELECT, parameters=tuple(params)), params)

    def look_aside(self, query: str, *values: Any) -> list[Row]:
        """Look up without changing the planner settings, which a user's open query may need."""
        self._purpose = self._planning or "own"
        try:
            return self.look_up(query, *values)
        finally:
            self._purpose = "own"

    def _execute(self, statement: Statement, params: Params) -> Any:
        if self._session.pooled and not self._session.in_transaction:
            return self._execute_alone(statement, params)
        text, verb = statement.text, statement.verb
        repeats = verb is not Verb.OTHER
        if repeats:
            self.plan_for(self._purpose)
            if self._type_changes:
                text = f"/* {self._type_changes} */ {text}"
        values = [params[name] for name in statement.parameters]
        cursor = self._cursor.execute(text, values, prepare=repeats)
        if verb is Verb.DELETE:
            self._dead[statement.table] += cursor.rowcount
        elif verb is Verb.UPDATE:  # one that finds room in its page leaves little behind
            self._dead[statement.table] += cursor.rowcount / 20
        return cursor

    def _execute_alone(self, statement: Statement, params: Params) -> Any:
        """Give a statement a transaction of its own, as only that has our settings."""
        try:
            self.begin(write=True)
            cursor = self._execute(statement, params)
            self.commit()
        except BaseException:
            self.rollback()
            raise
        return cursor

    def create_temporary(self, ddl: str) -> None:
        """Leave none behind in a pool. A scratch world keeps its server process, and these."""
        if self._session.pooled and self.schema != "pg_temp":
            self.commit_drops_temporary_tables = True
            ddl += " ON COMMIT DROP"
        self.run(ddl)

    def user_statement(self, sql: str, verb: Verb, table: str = "") -> Statement:
        adapted = with_statistics(sql, self.dialect.function_prefix)
        return super().user_statement(adapted, verb, table)

    def translate(self, error: BaseException) -> BaseException:
        if self.inherited:
            return self.inherited_error()
        return translated(error, self.label, self.raw.closed)

    @contextmanager
    def stream(self, sql: SQL, params: Params = NO_PARAMS) -> Iterator[Stream]:
        statement = self.dialect.statement(sql)
        if statement.verb is not Verb.SELECT:  # no cursor can hold an EXPLAIN or a SHOW
            yield self.run_user(statement, params)[0]
            return
        with self.translating():
            self.plan_for("user")
            cursor = self._psycopg.RawServerCursor(self.raw, f"entitydb_{next(self._cursors)}")
            if not statement.by_user:
                loading_text(cursor)
            try:
                cursor.execute(statement.text, self._like_literals(params, statement.parameters))
                columns = cursor.description or ()
                small = all(column.type_code in _FIXED_SIZE_TYPES for column in columns)
                first = BATCH if small else FIRST_STEP
                batches = fetched(cursor.fetchmany, BATCH, first, _LONGEST_FETCH)
                yield Stream([column.name for column in columns], batches)
            finally:
                with suppress(*self.driver_errors):
                    cursor.close()

    def interrupt(self) -> None:
        with suppress(self._psycopg.Error):
            self.raw.cancel_safe()

    @contextmanager
    def untrusted(self, sql: str, seconds: float, cell: int) -> Iterator[Stream]:
        self.plan_for("user")
        self._session.may_hold_locks = True
        sql = with_statistics(sql, self.dialect.function_prefix)
        running = untrusted(self._psycopg, self.raw, sql, seconds, cell, self.interrupt)
        with self.translating(), running as stream:
            yield stream

    def run_user(self, statement: Statement, params: Params) -> tuple[Stream, int]:
        values = self._like_literals(params, statement.parameters)
        with self.translating():
            self.plan_for("user")
            cursor = self._psycopg.RawCursor(self.raw).execute(
                statement.text, values, prepare=False
            )
            columns = [column.name for column in cursor.description or ()]
            rows = cursor.fetchall() if columns else []
        written = 0 if "SELECT" in str(cursor.statusmessage) else cursor.rowcount
        self.tally.note(statement.verb, statement.table, written)
        return Stream(columns, iter([rows])), max(cursor.rowcount, 0)

    def query_plan(self, statement: Statement, params: Params | None) -> list[str]:
        if params is not None:
            explain = replace(statement, text=f"EXPLAIN {statement.text}")
            return [line for (line,) in next(self.run_user(explain, params)[0].batches)]
        names = statement.parameters
        self.plan_for("own")  # ours have one plan for all values
        self.run_verbatim(f"PREPARE entitydb_explained AS {statement.text}")
        nulls = f"({', '.join(['NULL'] * len(names))})" if names else ""
        lines = self.rows(f"EXPLAIN (COSTS OFF) EXECUTE entitydb_explained{nulls}")
        self.run_verbatim("DEALLOCATE entitydb_explained")
        return [line for (line,) in lines]

    def _like_literals(self, params: Params, names: Sequence[str]) -> list[Any]:
        """psycopg would send 200 as a smallint, so that `:n * :n` overflows."""
        int4, values = self._psycopg.types.numeric.Int4, (params[name] for name in names)
        return [int4(v) if type(v) is int and abs(v) < 2**31 else v for v in values]

    def _arrays(self, columns: Sequence[Column], values: list[list[Any]]) -> tuple[str, Params]:
        """Select rows that are sent as one array for each column."""
        one = len(values[0]) == 1
        types = [SQL_TYPES[column.kind] + "[]" * (not one) for column in columns]
        casts = ", ".join(f"CAST(${place} AS {name})" for place, name in enumerate(types, 1))
        source = f"(SELECT {casts})" if one else f"unnest({casts})"
        params = {f"v{i}": array[0] if one else array for i, array in enumerate(values)}
        return f"{source} AS _given ({quoted(column.name for column in columns)})", params

    def insert_many(
        self, table: str, columns: Sequence[Column], rows: Sequence[Row], replace: bool = False
    ) -> None:
        names = [column.name for column in columns]
        if len(rows) > 20 and not replace:
            statement = f"COPY {quote(table)} ({quoted(names)}) FROM STDIN"
            with self.translating(), self._cursor.copy(statement) as copy:
                for row in rows:
                    copy.write_row(row)
            self.tally.note(Verb.INSERT, table, len(rows))
        elif rows:
            source, params = self._arrays(columns, list(map(list, zip(*rows, strict=True))))
            tail = self.dialect.on_conflict(names[1:]) if replace else ""
            head = f"INSERT INTO {quote(table)} AS _row ({quoted(names)})"
            text = f"{head} SELECT * FROM {source}{tail}"
            self.run(Statement(text, Verb.INSERT, table, tuple(params)), params)

    def update_many(self, table: str, columns: Sequence[Column], values: list[list[Any]]) -> int:
        source, params = self._arrays([ID_COLUMN, *columns], values)
        assignments = ", ".join(f"{quote(c.name)} = _given.{quote(c.name)}" for c in columns)
        text = (
            f"UPDATE {quote(table)} AS _row SET {assignments} FROM {source} "
            f"WHERE _row.{ID} = _given.{ID}"
        )
        return self.run(Statement(text, Verb.UPDATE, table, tuple(params)), params)

    def pack_ids(self, ids: Sequence[int]) -> Any:
        return "{" + ",".join(map(str, ids)) + "}"

    def begin(self, write: bool) -> None:
        if self._session.pooled:
            self._planning, self.commit_drops_temporary_tables = None, False
        self.tally.statements += 1
        try:
            self._session.begin(write and self._access != "read")
        except self.driver_errors as error:
            raise self.translate(error) from None

    def locked_clock(self, query: sa.Select[Any]) -> SQL:
        return _updating(query)

    def commit(self) -> None:
        if self.raw.info.transaction_status.name == "INERROR":  # COMMIT would hide this
            raise SaveError(
                "An earlier statement of this transaction failed, so nothing was saved."
            )
        self.tally.statements += 1
        try:
            self._session.commit()
        except self.driver_errors as error:
            raise self.translate(error) from None

    def rollback(self, savepoint: str | None = None) -> bool:
        self._planning = None  # settings are rolled back too
        with suppress(*self.driver_errors):
            self._abandon_statement()
        with suppress(*self.driver_errors):
            if savepoint:
                self.raw.execute(f"ROLLBACK TO {savepoint}; RELEASE {savepoint}")
                return True
        with suppress(*self.driver_errors):
            self._session.rollback()
        return False

    def _abandon_statement(self) -> None:
        """Ctrl-C inside psycopg's own code leaves a statement sent and its result unread."""
        wire, status = self.raw.pgconn, self._psycopg.pq.ExecStatus
        if self.raw.info.transaction_status.name != "ACTIVE":
            return
        self.raw.cancel_safe()
        while (result := wire.get_result()) is not None:
            if result.status == status.COPY_IN:
                wire.put_copy_end(b"interrupted")

    def _namespace(self) -> str:
        if self.schema == "pg_temp":
            return "pg_my_temp_schema()"
        return f"to_regnamespace({string(quote(self.schema))})"

    def members(self, catalog: str, key: str = "oid") -> str:
        """Name a system catalog's rows for this schema, by index: a sweep makes many schemas."""
        owned = (
            "SELECT objid FROM pg_depend WHERE refclassid = CAST('pg_namespace' AS regclass) "
            f"AND refobjid = {self._namespace()}"
        )
        return f"{catalog} WHERE {key} = ANY (ARRAY({owned}))"

    def relations(self) -> set[str]:
        return {name for (name,) in self.look_up(f"SELECT relname FROM {self.members('pg_class')}")}

    def prepare_place(self) -> None:
        if self.schema != "pg_temp":
            self.look_up("SELECT pg_advisory_xact_lock(hashtext($1))", self.schema)
            if not self.look_up("SELECT 1 FROM pg_namespace WHERE nspname = $1", self.schema):
                self.run(f"CREATE SCHEMA {quote(self.schema)}")

    def script(self, statements: Sequence[str]) -> None:
        self.run_verbatim("; ".join(statements))

    def run_verbatim(self, sql: str) -> None:
        with self.translating():
            self.raw.execute(sql, prepare=False)

    def types_changed(self) -> None:
        """A prepared query fails once its result's type has changed, so prepare each anew.

        A new comment in its text does that. Older drivers would not notice DEALLOCATE ALL.
        """
        self._type_changes += 1

    def set_next_id(self, next_id: int) -> None:
        """The column's default reads the clock, so there is nothing to keep in step."""

    def size(self, tables: Sequence[str]) -> int | None:
        sql = "SELECT pg_total_relation_size(CAST($1 AS regclass))"
        return sum(self.look_up(sql, quote(name))[0][0] for name in tables)

    def write_count(self) -> object:
        return self.look_up("SELECT CAST(xmin AS text) FROM entitydb_clock")

    def clear(self, scratch: str, rows: int) -> None:
        if self._dead[scratch] + rows > _MAX_DEAD_ROWS:  # nothing else vacuums a temporary table
            self.run(f"TRUNCATE {scratch}")
            del self._dead[scratch]
        else:
            super().clear(scratch, rows)
            # Each turn of a loop scans the dead rows of all before it, however few it has itself.
            self._dead[scratch] += _DEAD_ROWS_OF_A_CLEAR if rows else 0

    def between_ticks(self) -> None:
        """Vacuum as we go. A run makes dead rows far faster than autovacuum comes round."""
        for table in [table for table, dead in self._dead.items() if dead > _MAX_DEAD_ROWS]:
            del self._dead[table]
            with suppress(SQLError), self.translating():  # the table may have been migrated away
                self._session.vacuum(table)

    def loaded(self, tables: Sequence[str]) -> None:
        self.run(f"ANALYZE {quoted(tables)}")

    def leave_to_parent(self, idle: bool) -> None:
        """Swap the socket for a dead end, so that not even a goodbye is sent to the server."""
        super().leave_to_parent(idle)
        with suppress(*self.driver_errors), open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), self.raw.fileno(), inheritable=False)

    def close(self) -> None:
        with suppress(*self.driver_errors):
            if not self.inherited:
                self._session.leave()
        super().close()

    def engine_dialect(self) -> sa.Dialect:
        from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg

        return PGDialect_psycopg(dbapi=self._psycopg, use_native_hstore=False)  # type: ignore[no-untyped-call]


@lru_cache(maxsize=1)
def _updating(query: sa.Select[Any]) -> sa.Update:
    """A mere lock would not fail a client whose snapshot predates our writes."""
    clock: Any = query.columns_clause_froms[0]
    update = sa.update(clock).values(tick=clock.c.tick).where(sa.text(ANNOUNCED))
    return update.returning(*query.selected_columns)


@lru_cache(maxsize=1)
def _number_loader(psycopg: Any) -> type:
    """Sums and averages of integers are `numeric` here; load them as SQLite gives them."""

    class NumberLoader(psycopg.adapt.Loader):  # type: ignore[misc]
        """Reads the text of a `numeric`."""

        def load(self, data: bytes) -> object:
            return read_decimal(bytes(data).decode())

    return NumberLoader
