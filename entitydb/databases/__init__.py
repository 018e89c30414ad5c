"""What differs between databases. A new database is one more package and one more entry here."""

import os
import re

import sqlalchemy as sa

from entitydb.databases.base import Access, Database, Server
from entitydb.databases.dialect import Dialect
from entitydb.databases.host import Place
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


def connect(target: Target | Place, access: Access) -> Database:
    """Connect to a path, a URL or an engine's database. Only `create` access makes a file."""
    place = target if isinstance(target, Place) else Place(target)
    engine = place.target if isinstance(place.target, sa.Engine) else None
    database = _named(engine.dialect.name) if engine else database_for(place.target)
    text = database.target_of(engine) if engine else os.fsdecode(place.target)
    if place.schema is not None:
        text = _in_schema(database, text, place.schema)
    return database(text, access, engine)


def _in_schema(database: type[Database], url: str, schema: object) -> str:
    if not issubclass(database, Server):
        raise InvalidValue("A SQLite file holds one world, and has no schemas. Leave out schema=.")
    if not isinstance(schema, str) or not schema or "\0" in schema:
        raise InvalidValue(f"schema must be a name, not {shown(schema)}.")
    if database.schema_in(url) not in (None, schema):
        raise InvalidValue("The URL names another schema than schema= does. Leave out one.")
    return database.with_schema(url, schema)
