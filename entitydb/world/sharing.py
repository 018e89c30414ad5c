"""The SQLAlchemy connection of `World.transaction`, through which a host joins the transaction."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from sqlalchemy.pool import NullPool
from sqlalchemy.sql.expression import (
    ReleaseSavepointClause,
    RollbackToSavepointClause,
    SavepointClause,
)

from entitydb.errors import ReadOnlyError, SaveError
from entitydb.storage.store import Store

_SAVEPOINTS = (SavepointClause, RollbackToSavepointClause, ReleaseSavepointClause)


class _Borrowed:
    """The driver's connection, as SQLAlchemy gets it. Only the block can commit or close it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.ended = self.rolled_back = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store.db.raw, name)

    def cursor(self, *arguments: Any, **options: Any) -> Any:
        return self._store.db.host.cursor(self._store.db.raw, *arguments, **options)

    def rollback(self) -> None:
        if not self.ended:
            self.rolled_back = True
            self._store.give_up()

    def commit(self) -> None:
        pass

    def close(self) -> None:
        pass


class Lender:
    """Makes the connections of one handle."""

    def __init__(self, store: Store) -> None:
        self.store, theirs = store, store.db.host.engine
        self.is_ready = theirs is not None  # the dialect has asked the database about itself
        dialect = theirs.dialect if theirs else store.db.engine_dialect()
        options = dict(theirs.get_execution_options()) if theirs else {}
        options.pop("isolation_level", None)
        borrow: Any = lambda: _Borrowed(store)  # noqa: E731
        pool = NullPool(borrow, reset_on_return=None, dialect=dialect)
        url, echo = (theirs.url, theirs.echo) if theirs else (sa.URL.create(dialect.name), None)
        self.engine = sa.Engine(pool, dialect, url, echo=echo, execution_options=options)

    @contextmanager
    def lending(self, write: bool, tick: int | None) -> Iterator[sa.Connection]:
        """Give a connection for the block that the caller has just entered."""
        connection = _SharedConnection(self, write, tick)
        try:
            yield connection
        finally:
            connection.borrowed.ended = True
            try:
                connection.close()
            except AssertionError as error:  # SQLAlchemy's, when Ctrl-C cuts its clean-up short
                raise error.__context__ or error from None
        if connection.borrowed.rolled_back:
            raise SaveError(
                "The connection of this transaction() was rolled back, so the world's writes in it "
                "were undone too. To carry on after an error, catch it outside begin_nested()."
            )


class _SharedConnection(sa.Connection):
    """Each statement takes its turn on the handle, like a call of the world."""

    def __init__(self, lender: Lender, write: bool, tick: int | None) -> None:
        super().__init__(lender.engine)
        self._lender, self._store, self._writes, self._tick = lender, lender.store, write, tick
        self._restorers: dict[str, Callable[[], None]] = {}  # by savepoint
        self.borrowed: Any = self.connection.dbapi_connection
        self.begin()  # so that a Session joins, and does not begin and end one of its own

    def commit(self) -> None:
        """Do nothing: the block commits."""

    def execute(self, statement: Any, *arguments: Any, **options: Any) -> Any:
        if isinstance(statement, _SAVEPOINTS):
            return self._savepoint(statement)
        with self._turn():
            return super().execute(statement, *arguments, **options)

    def scalar(self, *arguments: Any, **options: Any) -> Any:
        with self._turn():
            return super().scalar(*arguments, **options)

    def exec_driver_sql(self, *arguments: Any, **options: Any) -> Any:
        with self._turn():
            return super().exec_driver_sql(*arguments, **options)

    def _savepoint(self, statement: Any) -> Any:
        """Going back to one may undo the world's writes and ticks too."""
        self._check()
        with self._store.transaction(self._writes):
            if isinstance(statement, SavepointClause):
                self._restorers[statement.ident] = self._store.restorer()
            result = super().execute(statement)
            if isinstance(statement, RollbackToSavepointClause):
                self._store.db.host.rolled_back()
                self._restorers.pop(statement.ident)()
            return result

    def _check(self) -> None:
        if self.borrowed.ended:
            raise SaveError("This connection's transaction() has ended. Begin another.")
        if self._tick is not None:
            raise ReadOnlyError(
                f"This is tick {self._tick} as it was recorded, and a connection sees only the "
                "present. Use its sql method, or the connection of the world that it came from."
            )

    @contextmanager
    def _turn(self) -> Iterator[None]:
        store, lender = self._store, self._lender
        self._check()
        with store.transaction(self._writes):
            if not lender.is_ready:
                lender.is_ready = True
                self.dialect.initialize(self)
            store.save_clock()
            try:
                with store.db.host.lending():
                    yield
            finally:
                if not store.db.host.in_transaction():
                    self.borrowed.rollback()
