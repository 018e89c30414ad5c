"""What a connection to each database must do."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from types import MappingProxyType
from typing import Any, ClassVar, Literal, Self

import sqlalchemy as sa
from sqlalchemy.pool import StaticPool

from entitydb.databases import clauses
from entitydb.databases.batches import BATCH as BATCH
from entitydb.databases.batches import batched as batched
from entitydb.databases.capture import Capture
from entitydb.databases.dialect import Dialect
from entitydb.databases.editor import SchemaEditor
from entitydb.databases.host import Host
from entitydb.databases.statement import SQL as SQL
from entitydb.databases.statement import Statement, Verb
from entitydb.databases.sums import Summation
from entitydb.databases.tally import Tally
from entitydb.databases.watch import Watch
from entitydb.errors import SaveError, SQLError
from entitydb.schema.tables import ID, Column
from entitydb.schema.values import Row

Access = Literal["create", "write", "read"]
Params = Mapping[str, Any]
NO_PARAMS: Params = MappingProxyType({})
LOCK_WAIT_SECONDS = 10
ID_COLUMN = Column(ID, "int")


@dataclass(frozen=True)
class Stream:
    """The result of a user's query, fetched in batches."""

    names: list[str]
    batches: Iterator[list[Row]]


class Database(ABC):
    """One connection. No driver error gets past it."""

    dialect: Dialect
    summation = Summation()
    label: str  # the target, fit to show: it holds no password
    qualifier: str  # put before a table's name, it reaches past a CTE of the same name
    raw: Any
    capture: Capture
    editor: SchemaEditor
    host: Host
    tally: Tally  # a stepper puts a new one here for each tick
    driver_errors: tuple[type[BaseException], ...]
    file_id: object = None  # where the world is a file, what tells that from any other
    is_private = False  # no other connection can reach the world
    reads_alone = False  # a lone query needs none of what `begin` and `commit` do
    survives_fork = False  # the child of `os.fork` has a whole copy of the world
    inherited = False  # this process is such a child, and the connection is the parent's
    commit_drops_temporary_tables = False  # those that the open transaction has made

    @abstractmethod
    def __init__(self, target: str, access: Access, engine: sa.Engine | None = None) -> None: ...

    @classmethod
    @abstractmethod
    def target_of(cls, engine: sa.Engine) -> str:
        """Name the database of a host's engine."""

    @classmethod
    @abstractmethod
    def scratch_target(cls, beside: str) -> str:
        """Name an empty place, of the same kind as a target, that vanishes when it is closed."""

    @abstractmethod
    def scratch_copy(self) -> Self:
        """Connect to the `scratch_target` beside this one."""

    @abstractmethod
    def connect_again(self) -> Self:
        """Make a second connection, which only reads, to a world that is not private."""

    @abstractmethod
    def watch(self) -> Watch:
        """Begin to look out for commits."""

    def require_in_place(self) -> None:  # noqa: B027
        """Raise if the target no longer leads here, on a database whose queries would go on."""

    @abstractmethod
    def _execute(self, statement: Statement, params: Params) -> Any:
        """Run a statement and give the cursor."""

    @abstractmethod
    def translate(self, error: BaseException) -> BaseException:
        """Give the error that users see in place of the driver's."""

    @contextmanager
    def translating(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.DBAPIError as error:
            raise self.translate(error.orig or error) from None
        except self.driver_errors as error:
            raise self.translate(error) from None

    def text(self, sql: SQL) -> str:
        """Give a statement as people should see it."""
        if isinstance(sql, sa.ClauseElement):
            return self.dialect.readable(sql)
        return sql.text if isinstance(sql, Statement) else sql

    def user_statement(self, sql: str, verb: Verb, table: str = "") -> Statement:
        """Make a user's text, which the caller has analysed, fit for `stream` or `run_user`."""
        return _as_written(self.dialect, self.summation.adapted(sql), verb, table)

    def run(self, sql: SQL, params: Params = NO_PARAMS) -> int:
        """Run a statement and give the number of rows that it changed."""
        statement = self.dialect.statement(sql)
        try:
            count: int = self._execute(statement, params).rowcount
        except self.driver_errors as error:
            raise self.translate(error) from None
        self.tally.note(statement.verb, statement.table, count if statement.table else 0)
        return count

    def run_scanning(self, sql: SQL, params: Params) -> int:
        """Run a statement that will read large tables whole."""
        return self.run(sql, params)

    def rows(self, sql: SQL, params: Params = NO_PARAMS) -> list[Row]:
        try:
            rows: list[Row] = self._execute(self.dialect.statement(sql), params).fetchall()
        except self.driver_errors as error:
            raise self.translate(error) from None
        self.tally.statements += 1
        return rows

    def batches(self, sql: SQL, size: int) -> Iterator[list[Row]]:
        """Run a query of our own, for a caller that writes nothing till it has read all."""
        return batched(self.rows(sql), size)

    def scalar(self, sql: SQL, params: Params = NO_PARAMS) -> Any:
        rows = self.rows(sql, params)
        return rows[0][0] if rows else None

    @abstractmethod
    def stream(self, sql: SQL, params: Params = NO_PARAMS) -> AbstractContextManager[Stream]:
        """Run a query of any size, inside a transaction."""

    def scan(self, sql: SQL, params: Params = NO_PARAMS) -> Generator[Row, None, None]:
        with self.stream(sql, params) as stream:
            for batch in stream.batches:
                yield from batch

    @abstractmethod
    def interrupt(self) -> None:
        """From another thread, make the statement that is running fail."""

    @abstractmethod
    def untrusted(self, sql: str, seconds: float, cell: int) -> AbstractContextManager[Stream]:
        """Run a query that may only read, and only for so long, in a read-only transaction.

        Values longer than `cell` may arrive cut. Close the connection afterwards.
        """

    @abstractmethod
    def run_user(self, statement: Statement, params: Params) -> tuple[Stream, int]:
        """Run a user's statement; gives what it returned and how many rows it changed."""

    @abstractmethod
    def query_plan(self, statement: Statement, params: Params | None) -> list[str]:
        """Describe how a statement would run: a user's with its `params`, or else one of ours."""

    @abstractmethod
    def insert_many(
        self, table: str, columns: Sequence[Column], rows: Sequence[Row], replace: bool = False
    ) -> None:
        """Insert rows. With `replace`, the first column is the key and no two rows share it."""

    @abstractmethod
    def update_many(self, table: str, columns: Sequence[Column], values: list[list[Any]]) -> int:
        """Set columns, given a list of entity ids and then a list for each. Gives the count."""

    @abstractmethod
    def pack_ids(self, ids: Sequence[int]) -> Any: ...

    @abstractmethod
    def begin(self, write: bool) -> None:
        """Start a transaction that sees whole ticks. Writers take turns by `locked_clock`."""

    def locked_clock(self, query: sa.Select[Any]) -> SQL:
        """Give the form of a query of the clock by which a writer also shuts other writers out."""
        return query

    def savepoint(self, name: str) -> None:
        self.run(f"SAVEPOINT {name}")

    def release(self, savepoint: str) -> None:
        self.run(f"RELEASE {savepoint}")

    def commit(self) -> None:
        self.run("COMMIT")

    @abstractmethod
    def rollback(self, savepoint: str | None = None) -> bool:
        """Undo, as far as the connection still allows; tells if the transaction goes on."""

    @abstractmethod
    def relations(self) -> set[str]:
        """Name the tables, views and indexes that are in the world's place."""

    def before_creating(self) -> None:  # noqa: B027
        """Do what a new world needs and cannot be done inside a transaction."""

    @abstractmethod
    def prepare_place(self) -> None:
        """Inside the creating transaction, wait for rival creators and make room for a world."""

    def run_verbatim(self, sql: str) -> None:
        """Run a statement once, taking nothing in it for a parameter."""
        with self.translating():
            self.raw.execute(sql)

    def types_changed(self) -> None:  # noqa: B027
        """Note that tables may have been altered, here or by another handle."""

    @abstractmethod
    def set_next_id(self, next_id: int) -> None:
        """Tell the database which id another client's `DEFAULT VALUES` should get."""

    @abstractmethod
    def size(self, tables: Sequence[str]) -> int | None:
        """Give the bytes that these tables and their indexes take, if the database can tell."""

    @abstractmethod
    def write_count(self) -> object:
        """Give a value that differs whenever another client has written."""

    def create_temporary(self, ddl: str) -> None:
        """Run what `Dialect.temp_table` has written."""
        self.run(ddl)

    def clear(self, scratch: str, rows: int) -> None:
        """Empty a temporary table that holds so many rows."""
        if rows:
            self.run(clauses.emptying(scratch))

    def loaded(self, tables: Sequence[str]) -> None:  # noqa: B027
        """Note that these tables have just grown a lot."""

    def between_ticks(self) -> None:  # noqa: B027
        """Do the housekeeping that a long run needs, outside any transaction."""

    @abstractmethod
    def engine_dialect(self) -> sa.Dialect: ...

    @cached_property
    def connection(self) -> sa.Connection:
        """This connection as SQLAlchemy sees it, for Alembic. Transactions stay with us."""
        dialect = self.engine_dialect()
        pool = StaticPool(lambda: self.raw, reset_on_return=None, dialect=dialect)
        connection = sa.Engine(pool, dialect, sa.URL.create(dialect.name)).connect()
        connection.begin()
        dialect.initialize(connection)
        return connection

    def leave_to_parent(self, idle: bool) -> None:
        """In the child of a fork, see that nothing done here, exit included, reaches the parent."""
        self.inherited = True

    def inherited_error(self) -> SaveError:
        return SaveError(
            f"{self.label} was opened before this process was forked, and the connection belongs "
            "to the parent. Open the world again in this process."
        )

    def close(self) -> None:
        self.raw.close()


class Server(Database):
    """A database that holds many worlds, each in the schema that its URL names by `?schema=`."""

    schema_bytes: ClassVar[int]  # the longest name
    reserved_prefix: ClassVar[str]

    @classmethod
    @abstractmethod
    def schema_in(cls, url: str) -> str | None:
        """Give the schema that a URL names, if it names one."""

    @classmethod
    @abstractmethod
    def with_schema(cls, url: str, schema: str) -> str:
        """Give the URL of another schema in the same database. It may hold a password."""

    @abstractmethod
    def schemas(self) -> list[str]:
        """Name every schema, whether or not it holds a world."""


@lru_cache(maxsize=512)
def _as_written(dialect: Dialect, sql: str, verb: Verb, table: str) -> Statement:
    return dialect.as_written(sql, verb, table)


def failure(message: str, entity: int | None) -> str:
    return message if entity is None else f"{message}, on entity {entity}"


def another_world(label: str) -> SaveError:
    return SaveError(
        f"{label} holds another world than when this handle opened it, or none: the first has "
        "been renamed, dropped or overwritten. Open the one that you want again."
    )


def too_slow(seconds: float) -> SQLError:
    return SQLError(
        f"The query was stopped after {seconds:g} s. Filter it by tick or game_object_id, or run "
        "it with entitydb sql, which has no limit."
    )


def first_line(error: BaseException) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")
