"""Open a world in the SQLite file of a host's engine."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING
from urllib.parse import quote

import sqlalchemy as sa

from entitydb.databases.base import first_line
from entitydb.databases.host import Host
from entitydb.errors import InvalidValue, SaveError

if TYPE_CHECKING:
    from entitydb.databases.sqlite.connection import SQLite

_FULL = 2  # as `PRAGMA synchronous` gives it
_SETTINGS = """
SELECT file, synchronous, foreign_keys
FROM pragma_database_list, pragma_synchronous, pragma_foreign_keys WHERE name = 'main'
"""
_REFERRERS = """
SELECT 1 FROM sqlite_master AS _table, temp.pragma_foreign_key_list(_table.name) AS _key
WHERE _table.type = 'table' AND lower(_key."table") = :name
AND _table.name NOT IN (SELECT json_extract(description, '$.name') FROM entitydb_type)
"""


def _settings(engine: sa.Engine) -> tuple[str, int, bool]:
    """Ask a connection, as the engine's arguments and events may have changed any of them."""
    if engine.dialect.is_async or engine.url.database in (None, "", ":memory:"):
        return engine.url.database or "", _FULL, False
    try:
        with closing(engine.raw_connection()) as raw, closing(raw.cursor()) as cursor:
            cursor.execute(_SETTINGS)
            file, synchronous, foreign_keys = cursor.fetchall()[0]
    except engine.dialect.loaded_dbapi.Error as error:
        raise SaveError(f"Cannot open {engine.url}: {first_line(error)}. Check the path.") from None
    return file, synchronous, bool(foreign_keys)


def target_of(engine: sa.Engine) -> str:
    """Name an engine's file, with commits as durable as its own."""
    file, synchronous, _ = _settings(engine)
    if file in ("", ":memory:"):
        raise InvalidValue(
            "This engine's database is in memory, where no second connection can reach it. Give "
            "it a file, or use app.open() and reach your tables through world.transaction()."
        )
    sync = "full" if synchronous >= _FULL else "normal"
    return f"sqlite:///{quote(file, errors='surrogateescape')}?sync={sync}"


class SQLiteHost(Host):
    """The world has a connection of its own, which enforces foreign keys if the host's do."""

    def __init__(self, db: "SQLite", engine: sa.Engine | None) -> None:
        super().__init__(engine)
        self._db, self._enforces_keys = db, False

    @contextmanager
    def lending(self) -> Iterator[None]:
        yield
        self._db.capture.forget_triggers()

    def in_transaction(self) -> bool:
        return bool(self._db.raw.in_transaction)

    def opened(self) -> None:
        """Not before, as a migration that rebuilds a table would set off their actions."""
        if self.engine and _settings(self.engine)[2]:
            self._db.run("PRAGMA foreign_keys = ON")
            self._enforces_keys = True

    def refers_to(self, table: str) -> bool:
        """Tell whether a foreign key of the host's is enforced on a table of the world."""
        return self._enforces_keys and bool(self._db.rows(_REFERRERS, {"name": table}))
