"""What differs between databases. A new database is one more package and one more entry here."""

import os
import re

from entitydb.databases.base import Access, Database
from entitydb.databases.dialect import Dialect
from entitydb.databases.postgresql.connection import PostgreSQL
from entitydb.databases.sqlite.connection import SQLite
from entitydb.errors import InvalidValue, SaveError
from entitydb.schema.values import shown

Target = str | os.PathLike[str]
_DATABASES: dict[str, type[Database]] = {
    "sqlite": SQLite,
    "postgresql": PostgreSQL,
    "postgres": PostgreSQL,
}
NAMES = tuple(dict.fromkeys(database.dialect.name for database in _DATABASES.values()))
DEFAULT = SQLite.dialect.name
STRICTEST = SQLite.dialect  # SQL that is not too large for it suits every database


def _named(name: str) -> type[Database]:
    if name not in _DATABASES:
        raise SaveError(f"There is no support for {name!r} databases. Use {' or '.join(NAMES)}.")
    return _DATABASES[name]


def dialect_named(name: str) -> Dialect:
    return _named(name).dialect


def database_for(target: Target) -> type[Database]:
    if not isinstance(target, str | os.PathLike):
        raise InvalidValue(f"A save is named by a path or a URL, not {shown(target)}.")
    scheme = (
        re.match(r"([a-zA-Z][a-zA-Z0-9]+)(\+\w+)?://", target) if isinstance(target, str) else None
    )
    return _named(scheme[1].lower()) if scheme else SQLite


def connect(target: Target, access: Access) -> Database:
    """Connect to a path or URL. Only `create` access makes a file."""
    return database_for(target)(os.fsdecode(target), access)
