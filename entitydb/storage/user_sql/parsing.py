"""Learn what a user's SQL says, with sqlglot. It is slow to import, so only these functions do.

Nothing here writes SQL from a syntax tree: a statement reaches the database as it was written.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from entitydb.databases.dialect import Dialect
from entitydb.errors import SQLError

if TYPE_CHECKING:
    from sqlglot import exp

QUERIES = {"SELECT", "VALUES", "TABLE"}
WRITES = {"INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE"}


class Token(NamedTuple):
    """A word or mark of a statement, with its place in the text."""

    name: str  # what it names if it is an identifier
    keyword: str  # the same in capitals, or nothing if it is in quotes
    start: int
    end: int
    depth: int  # the number of brackets around it


@lru_cache(maxsize=512)
def tokenize(dialect: Dialect, sql: str) -> tuple[Token, ...]:
    import sqlglot

    try:  # without the bracket, all that follows a first word such as EXPLAIN would be one token
        _, *found = sqlglot.tokenize(f"({sql}", read=dialect.grammar)
    except sqlglot.errors.TokenError:
        raise SQLError("The SQL statement has a quote or comment that is not closed.") from None
    tokens, depth = [], 0
    for token in found:
        in_quotes = token.token_type.name.endswith(("IDENTIFIER", "STRING"))
        keyword = "" if in_quotes else token.text.upper()
        if keyword == ")":
            depth -= 1
        name = dialect.identifier(token.text, in_quotes)
        tokens.append(Token(name, keyword, token.start - 1, token.end, depth))
        if keyword == "(":
            depth += 1
    return tuple(tokens)


@lru_cache(maxsize=512)
def parse(dialect: Dialect, sql: str) -> "exp.Expression | None":
    """Give a statement's syntax tree, or None if sqlglot does not know its form."""
    import sqlglot
    from sqlglot import exp

    try:
        with _without_warnings():
            tree = sqlglot.parse_one(sql, read=dialect.grammar)
    except (sqlglot.errors.SqlglotError, RecursionError):
        return None
    return tree if isinstance(tree, exp.Expression) and not isinstance(tree, exp.Command) else None


@contextmanager
def _without_warnings() -> Iterator[None]:
    """sqlglot logs each form that it does not know, which is no fault of the statement."""

    def reject(_: logging.LogRecord) -> bool:
        return False

    logger = logging.getLogger("sqlglot")
    logger.addFilter(reject)
    try:
        yield
    finally:
        logger.removeFilter(reject)


def split_explain(dialect: Dialect, sql: str) -> tuple[str, str]:
    """Split a statement into its EXPLAIN with options, if it has one, and the rest."""
    tokens, verbs = tokenize(dialect, sql), {"WITH", *QUERIES, *WRITES}
    place = next((n for n, token in enumerate(tokens) if token.keyword in verbs), None)
    if place is None or tokens[0].keyword != "EXPLAIN":
        return "", sql
    while tokens[place - 1].keyword == "(":
        place -= 1
    return sql[: tokens[place].start], sql[tokens[place].start :]


@lru_cache(maxsize=512)
def write_in(dialect: Dialect, sql: str) -> str | None:
    """Give the verb by which a statement writes, be it after EXPLAIN or WITH, or inside a CTE."""
    from sqlglot import exp

    _, sql = split_explain(dialect, sql)
    if tree := parse(dialect, sql):
        write = tree.find(exp.Insert, exp.Update, exp.Delete, exp.Merge)
        return write.key.upper() if write else None
    outer = (token.keyword for token in tokenize(dialect, sql) if token.depth == 0)
    verb = next((keyword for keyword in outer if keyword in QUERIES | WRITES), None)
    return verb if verb in WRITES else None


def cte_names(tokens: Sequence[Token]) -> list[Token]:
    """Give the names in the WITH clause that starts a query. It need not parse."""
    if not tokens or tokens[0].keyword != "WITH":
        return []
    outer, names = [token for token in tokens if token.depth == 0], []
    for before, token in zip(outer, outer[1:], strict=False):
        if token.keyword in QUERIES:
            break
        if before.keyword in ("WITH", "RECURSIVE", ",") and token.keyword != "RECURSIVE":
            names.append(token)
    return names


def table_references(dialect: Dialect, sql: str) -> dict[int, bool] | None:
    """Tell where each table's own name starts, and whether an alias follows. None if unknown."""
    from sqlglot import exp

    if (tree := parse(dialect, sql)) is None:
        return None
    named = [table for table in tree.find_all(exp.Table) if isinstance(table.this, exp.Identifier)]
    return {table.this.meta.get("start", -1): bool(table.alias) for table in named}


def altered_objects(dialect: Dialect, sql: str) -> list[tuple[str | None, str]]:
    """Give the schema, if it is named, and the name of what a DROP or ALTER is about."""
    from sqlglot import exp

    tree = parse(dialect, sql)
    if isinstance(tree, exp.Drop) and tree.kind in ("TABLE", "VIEW"):
        tables = list(tree.find_all(exp.Table))
    elif isinstance(tree, exp.Alter) and isinstance(tree.this, exp.Table):
        tables = [tree.this]
    else:
        return []
    found = []
    for table in tables:
        *schema, name = (
            dialect.identifier(p.name, bool(p.args.get("quoted"))) for p in table.parts
        )
        found.append((schema[-1] if schema else None, name))
    return found


def grouped_columns(dialect: Dialect, sql: str) -> list[int]:
    """Give the places of the columns by which a query groups its rows, as far as can be told."""
    from sqlglot import exp

    tree = parse(dialect, sql)
    if not isinstance(tree, exp.Select) or not (group := tree.args.get("group")) or tree.is_star:
        return []
    return [
        place
        for place, column in enumerate(tree.expressions)
        if any(
            key == column.unalias()
            or (key.is_int and int(key.name) == place + 1)
            or (isinstance(key, exp.Column) and key.name.lower() == column.alias_or_name.lower())
            for key in group.expressions
        )
    ]
