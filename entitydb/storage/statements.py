"""Run users' SQL: text with `:name` parameters, or SQLAlchemy Core."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from numbers import Integral
from typing import Any

import sqlalchemy as sa

from entitydb.databases.base import Params, Stream
from entitydb.databases.dialect import Dialect
from entitydb.databases.text import parameter_names, tokens
from entitydb.errors import InvalidValue, ReadOnlyError, SQLError
from entitydb.schema.tables import Table
from entitydb.schema.values import real_number, shown, storable_text, whole_number
from entitydb.storage.interrupts import interruptible
from entitydb.storage.reader import Reader
from entitydb.storage.store import Store

READS = {"SELECT", "VALUES", "TABLE", "SHOW"}
_WRITES = {"INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE"}
_CONTROL = {
    *("BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT"),
    *("SAVEPOINT", "RELEASE", "PREPARE"),
}
_SESSION = {"PRAGMA", "VACUUM", "ATTACH", "DETACH", "SET", "RESET", "DISCARD"}
_KINDS = {bool: "bool", int: "int", float: "float", str: "str", bytes: "bytes"}


@dataclass(frozen=True)
class Statement:
    text: str
    verb: str
    params: Params
    kinds: tuple[str | None, ...] = ()  # of the result's columns, where Core knows them


@lru_cache(maxsize=512)
def _scan(text: str) -> tuple[str, str, tuple[str, ...]]:
    """Give a statement without its final semicolon, its verb, and its parameters' names."""
    found = list(tokens(text))
    while found and found[-1][0] == ";":
        found.pop()
    if not found:
        raise SQLError("The SQL statement is empty.")
    words = [token[0].upper() for token in found]
    if ";" in words and words[0] != "CREATE":  # a trigger's body has semicolons
        raise SQLError("That is more than one SQL statement. Run them one at a time.")
    verb = next((word for word in words if word != "("), "")
    if verb in ("WITH", "EXPLAIN"):
        # REPLACE is also a function, and FOR UPDATE writes nothing.
        pairs = zip(["", *words], words, [*words[1:], ""], strict=False)
        writes = (
            w for before, w, after in pairs if w in _WRITES and after != "(" and before != "."
        )
        verb = next(writes, "SELECT")
    return text[: found[-1].end()], verb, tuple(parameter_names(text))


def _bindable(value: Any, name: str) -> Any:
    what = f"The parameter :{name}"
    if isinstance(value, Enum):
        return value.name
    if value is None or isinstance(value, bool | bytes):
        return value
    if isinstance(value, str):
        return storable_text(value, what)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    return whole_number(value, what) if isinstance(value, Integral) else real_number(value, what)


def prepare(dialect: Dialect, statement: Any, params: Params) -> Statement:
    kinds: tuple[str | None, ...] = ()
    if isinstance(statement, sa.sql.ClauseElement):
        kinds = tuple(map(_kind, getattr(statement, "selected_columns", ())))
        statement, params = _compile(dialect, statement, params)
    elif not isinstance(statement, str):
        raise InvalidValue(f"Expected SQL text or a Core statement, not {shown(statement)}.")
    text, verb, names = _scan(storable_text(statement, "The SQL statement"))
    if missing := [name for name in names if name not in params]:
        raise SQLError(f"The statement needs a value for :{missing[0]}. Pass {missing[0]}=...")
    return Statement(text, verb, {name: _bindable(params[name], name) for name in names}, kinds)


def _kind(column: sa.ColumnElement[Any]) -> str | None:
    try:
        return _KINDS.get(column.type.python_type)
    except NotImplementedError:  # SQLAlchemy's way to say that it does not know
        return None


def _compile(dialect: Dialect, statement: Any, params: Params) -> tuple[str, Params]:
    try:
        compiled = statement.compile(dialect=dialect.core)
        expanded = compiled.construct_expanded_state(dict(params) or None)
    except sa.exc.SQLAlchemyError as error:
        raise SQLError(f"The statement cannot be compiled: {error.args[0]}") from None
    return expanded.statement, expanded.parameters


def mentioned(store: Store, text: str) -> list[Table]:
    """The world's tables that a query names, other than as CTEs of its own."""
    names = {token[0].strip('"`').lower() for token in tokens(text)}
    own = (
        r'(?:with|recursive|,)\s+"?{}"?\s*(?:\([^()]*\))?\s*as\s*(?:not\s+)?(?:materialized\s*)?\('
    )
    return [
        table
        for table in store.catalog
        if table.name in names and not re.search(own.format(table.name), text, re.IGNORECASE)
    ]


@interruptible
def read(reader: Reader, statement: Statement) -> Iterator[Stream]:
    """Run a query; its rows can be fetched until the block ends."""
    if statement.verb not in READS:
        known = _WRITES | _CONTROL | _SESSION | {"CREATE", "DROP", "ALTER", "TRUNCATE"}
        if statement.verb not in known:
            raise SQLError(f"A query starts with SELECT, WITH or VALUES, not {statement.verb}.")
        raise ReadOnlyError(
            f"This is read-only, and {statement.verb} is not a query. Write with world.execute."
        )
    with reader.reading(savepoint=True):
        tables = mentioned(reader.store, statement.text) if reader.in_past else []
        with reader.store.db.stream(
            reader.scoped(statement.text, tables), statement.params
        ) as rows:
            yield rows


def _protect(store: Store, statement: Statement) -> None:
    """Refuse to drop or alter what the world is made of."""
    ours = {name for table in store.catalog for name in (table.name, f"{table.name}_history")}
    words = [token[0].strip('"`').lower() for token in tokens(statement.text)]
    named = [w for w in words[2:] if w not in ("if", "exists", "only")]
    # ALTER names one table, maybe after a schema, and then columns, which may be called anything.
    for name in named if words[0] == "drop" else named[: 3 if named[1:2] == ["."] else 1]:
        if name in ours or name == "tick_history" or name.startswith("entitydb_"):
            raise SQLError(
                f"{statement.verb} on {name} would break the save. Change the class, and if need "
                "be write a revision with `entitydb revision`."
            )


def write(store: Store, statement: Statement) -> tuple[Stream, int]:
    if statement.verb in _CONTROL | _SESSION:
        raise SQLError(
            f"{statement.verb} would upset the world's connection. To group writes, use "
            "`with world.transaction():`."
        )
    if statement.verb in ("DROP", "ALTER"):
        _protect(store, statement)
    store.save_clock()
    return store.db.run_user(statement.text, statement.params)
