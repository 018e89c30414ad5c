"""Run users' SQL: text with `:name` parameters, or SQLAlchemy Core."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from enum import Flag
from functools import lru_cache
from itertools import islice
from typing import Any
from uuid import UUID

import sqlalchemy as sa

from entitydb.databases.base import Database, Params, Stream
from entitydb.databases.dialect import Dialect
from entitydb.databases.statement import Statement, Verb
from entitydb.databases.text import parameter_names, tokens
from entitydb.errors import InvalidValue, ReadOnlyError, SQLError
from entitydb.schema.fields.scalars import as_text, textual_kind
from entitydb.schema.values import shown, storable_text
from entitydb.storage.interrupts import interruptible
from entitydb.storage.reader import Reader
from entitydb.storage.store import Store
from entitydb.storage.user_sql import parsing
from entitydb.storage.user_sql.core_statements import ResultTypes, bindable, compile_core

_READS = {*parsing.QUERIES, "SHOW"}
_DEFINITIONS = {"CREATE", "DROP", "ALTER"}
_CONTROL = {
    *("BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT"),
    *("SAVEPOINT", "RELEASE", "PREPARE"),
}
_SESSION = {"PRAGMA", "VACUUM", "ATTACH", "DETACH", "SET", "RESET", "DISCARD"}


@dataclass(frozen=True)
class UserStatement:
    """One statement of a user's, ready to run."""

    text: str
    verb: str  # its first word
    params: Params
    types: ResultTypes = ResultTypes()
    given: Params = field(default_factory=dict)  # the parameters of text, as the user passed them

    def as_query(self, db: Database) -> Statement:
        is_select = self.verb not in ("EXPLAIN", "SHOW")
        return db.user_statement(self.text, Verb.SELECT if is_select else Verb.OTHER)

    def as_write(self, db: Database) -> Statement:
        if self.verb not in (Verb.INSERT, Verb.UPDATE, Verb.DELETE):
            return db.user_statement(self.text, Verb.OTHER)
        return db.user_statement(self.text, Verb(self.verb), _written_table(self.text))


@lru_cache(maxsize=512)
def _written_table(text: str) -> str:
    """Name the table of an INSERT, UPDATE or DELETE. It serves estimates, so it may be wrong."""
    words = [token[0] for token in islice(tokens(text), 1, 5)]
    if words and words[0].upper() == "OR":  # as in OR REPLACE
        words = words[2:]
    name = next((word for word in words if word.upper() not in ("INTO", "FROM")), "")
    return name[1:-1] if name.startswith('"') else name.lower()


@lru_cache(maxsize=512)
def _trimmed(text: str) -> tuple[str, str, tuple[str, ...]]:
    """Give a statement without its final semicolon, its first word, and its parameters' names.

    This needs only the lexer that binds parameters. Importing sqlglot for it would delay the first
    tick of every game that has a system in SQL.
    """
    found = list(tokens(text))
    while found and found[-1][0] == ";":
        found.pop()
    if not found:
        raise SQLError("The SQL statement is empty.")
    words = [token[0].upper() for token in found]
    if ";" in words and words[0] != "CREATE":  # a trigger's body has semicolons
        raise SQLError("That is more than one SQL statement. Run them one at a time.")
    verb = next((word for word in words if word != "("), "")
    return text[: found[-1].end()], verb, tuple(parameter_names(text))


def prepare(dialect: Dialect, statement: Any, params: Params) -> UserStatement:
    is_core, types = isinstance(statement, sa.sql.ClauseElement), ResultTypes()
    if is_core:
        statement, params, types = compile_core(dialect, statement, params)
    elif not isinstance(statement, str):
        raise InvalidValue(f"Expected SQL text or a Core statement, not {shown(statement)}.")
    text, verb, names = _trimmed(storable_text(statement, "The SQL statement"))
    if missing := [name for name in names if name not in params]:
        raise SQLError(f"The statement needs a value for :{missing[0]}. Pass {missing[0]}=...")
    if is_core:
        return UserStatement(text, verb, params, types)
    given = {name: params[name] for name in names}
    bound = {name: bindable(dialect, value, name) for name, value in given.items()}
    return UserStatement(text, verb, bound, types, given)


def other_than_query(dialect: Dialect, statement: UserStatement) -> str | None:
    """Give the verb that keeps a statement from being a query, if there is one."""
    if statement.verb in ("WITH", "EXPLAIN"):
        return parsing.write_in(dialect, statement.text)
    return None if statement.verb in _READS else statement.verb


@interruptible
def read(reader: Reader, statement: UserStatement) -> Iterator[Stream]:
    """Run a query; its rows can be fetched until the block ends."""
    store = reader.store
    if verb := other_than_query(store.dialect, statement):
        if verb not in parsing.WRITES | _CONTROL | _SESSION | _DEFINITIONS | {"TRUNCATE"}:
            raise SQLError(f"A query starts with SELECT, WITH or VALUES, not {verb}.")
        raise ReadOnlyError(
            f"This is read-only, and {verb} is not a query. Write with world.execute."
        )
    with reader.reading(savepoint=True):
        statement = _for_store(store, statement)
        if reader.tick is None or not reader.in_past or statement.verb == "SHOW":
            with store.db.stream(statement.as_query(store.db), statement.params) as rows:
                yield rows
            return
        past = store.past.query(reader.tick, statement.text)
        query = replace(statement, text=past.text).as_query(store.db)
        with store.db.stream(query, statement.params) as rows:
            yield replace(rows, batches=past.checked(rows.batches))


def write(store: Store, statement: UserStatement) -> tuple[Stream, int]:
    """Run a statement, inside a transaction or savepoint that an error will undo."""
    if statement.verb in _CONTROL | _SESSION:
        raise SQLError(
            f"{statement.verb} would upset the world's connection. To group writes, use "
            "`with world.transaction():`."
        )
    store.save_clock()
    statement = _for_store(store, statement)
    if not store.clock.stepping:  # a tick has done so at its start
        store.recorder.catch_up()
    if statement.verb in ("DROP", "ALTER"):
        result = _redefine(store, statement)
    else:
        result = store.db.run_user(statement.as_write(store.db), statement.params)
    if statement.verb in _DEFINITIONS:
        store.db.capture.check_foreign_triggers()
        store.recorder.catch_up()
    return result


def _for_store(store: Store, statement: UserStatement) -> UserStatement:
    if stored := _as_fields_hold_them(store, statement):
        statement = replace(statement, params={**statement.params, **stored})
    text = store.prepared(statement.text)
    return statement if text == statement.text else replace(statement, text=text)


def _as_fields_hold_them(store: Store, statement: UserStatement) -> Params:
    """Spell datetimes, UUIDs and flags as fields do, if the statement names a table that has one.

    Elsewhere they keep SQLAlchemy's spelling, which a host's own tables are likely to have.
    """
    stored = {}
    for name, value in statement.given.items():
        kind = "flag" if isinstance(value, Flag) else textual_kind(value)
        if kind and not isinstance(statement.params[name], date | UUID):
            words = {token[0].strip('"').lower() for token in tokens(statement.text)}
            tables = [store.catalog.tables.get(word.removesuffix("_history")) for word in words]
            if any(column.kind == kind for table in tables if table for column in table.columns):
                what = f"The parameter :{name}"
                stored[name] = value.value if kind == "flag" else as_text(value, what)
    return stored


def _redefine(store: Store, statement: UserStatement) -> tuple[Stream, int]:
    """Run a DROP or an ALTER, unless it touches what the world is made of.

    The parser tells what a statement is aimed at. Only the database knows what else it reaches.
    """
    editor = store.db.editor
    aimed_at = parsing.altered_objects(store.dialect, statement.text)
    _protect(
        store, statement, [name for schema, name in aimed_at if schema in (None, editor.schema)]
    )
    before = editor.definitions()
    result = store.db.run_user(statement.as_write(store.db), statement.params)
    _protect(store, statement, [name for name, _ in sorted(before - editor.definitions())])
    return result


def _protect(store: Store, statement: UserStatement, touched: list[str]) -> None:
    if ours := [name for name in touched if store.catalog.owns(name)]:
        raise SQLError(
            f"{statement.verb} on {ours[0]} would break the save. Change the class, and if need "
            "be write a revision with `entitydb revision`."
        )
