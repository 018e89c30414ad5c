"""Connect as a host's engine does, and run its statements under its own search path."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from entitydb.databases.host import Host
from entitydb.databases.text import quote, string

if TYPE_CHECKING:
    from entitydb.databases.postgresql.connection import PostgreSQL


def has_our_driver(engine: sa.Engine) -> bool:
    return engine.driver == "psycopg" and not engine.dialect.is_async


def target_of(engine: sa.Engine) -> str:
    """Give an engine's URL. Where the engine itself connects, that serves only as a label."""
    url = engine.url.set(drivername="postgresql")
    return (url.set(query={}) if has_our_driver(engine) else url).render_as_string(False)


class PostgreSQLHost(Host):
    """Makes the connection if there is an engine, and notes how it was before we set it up."""

    def __init__(self, db: "PostgreSQL", engine: sa.Engine | None) -> None:
        super().__init__(engine if engine and has_our_driver(engine) else None)
        self._db, self._comes_first = db, engine is not None
        self._proxy: Any = None

    def connect(self) -> Any:
        """Connect with the engine's arguments and events, but not from its pool."""
        assert self.engine
        self._proxy = self.engine.pool.recreate().connect()  # dropping it would close the driver's
        raw: Any = self._proxy.driver_connection
        self._proxy.detach()
        raw.rollback()
        raw.autocommit = True
        if raw.info.encoding != "utf-8":
            raw.execute("SET client_encoding = utf8")
        return raw

    def note_defaults(self, raw: Any) -> None:
        self._numeric = raw.adapters.get_loader(raw.adapters.types["numeric"].oid, 0)
        (theirs,) = raw.execute("SHOW search_path", prepare=False).fetchone()
        ours = quote(self._db.schema)
        paths = (theirs, ours) if self._comes_first else (ours, theirs)
        self._path = ", ".join(filter(None, paths))

    def cursor(self, raw: Any, *arguments: Any, **options: Any) -> Any:
        cursor = super().cursor(raw, *arguments, **options)
        cursor.adapters.register_loader("numeric", self._numeric)
        return cursor

    @contextmanager
    def lending(self) -> Iterator[None]:
        self._db.plan_for("user")
        self._search(self._path)
        try:
            yield
        finally:
            if self._db.raw.info.transaction_status.name == "INTRANS":  # else a rollback does it
                self._search(self._db.search_path)

    def _search(self, path: str) -> None:
        self._db.run_verbatim(f"SELECT set_config('search_path', {string(path)}, true)")

    def in_transaction(self) -> bool:
        return bool(self._db.raw.info.transaction_status.name != "IDLE")

    def rolled_back(self) -> None:
        self._db.plan_for(None)
