"""Notice the rows that REPLACE displaces through a user's unique index.

SQLite deletes those without running delete triggers, unless the client has asked for that. So on
a table with such an index, each write first copies the rows that are in its way to a side table.
Afterwards, those that have gone get what the delete trigger would have done.
"""

from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa

from entitydb.databases.base import Database
from entitydb.databases.capture import Trigger
from entitydb.databases.sqlite.triggers import trigger_ddl
from entitydb.databases.text import folded, quote, quoted, tokens


def unique_indexes(db: Database) -> dict[str, dict[str, str]]:
    """Give the definition of each unique index, by its table and its name."""
    found: dict[str, dict[str, str]] = {}
    listed = "SELECT tbl_name, name, sql FROM sqlite_master WHERE sql GLOB 'CREATE UNIQUE INDEX *'"
    for table, name, sql in db.rows(f"{listed} ORDER BY name"):
        found.setdefault(folded(table), {})[name] = sql
    return found


def guards(db: Database, delete: Trigger, indexes: dict[str, str]) -> dict[str, str]:
    """Define, by name, the side table and the triggers for the table of a delete trigger."""
    table, side = quote(delete.table), f"{delete.name}_displaced"
    described = "SELECT name, pk FROM temp.pragma_table_info(:name)"
    info = db.rows(described, {"name": delete.table})
    columns = [name for name, _ in info]
    key = next(name for name, is_key in info if is_key)
    # An index's condition may name its table, but a table called `new` must not hide the row.
    source = f"{table} AS _row" if delete.table == "new" else table
    stash = [f"DELETE FROM {side}"] + [
        f"INSERT INTO {side} SELECT {quoted(columns)} FROM {source} "
        f"WHERE {_clash(db, name, sql, columns)} AND {key} NOT IN (SELECT {key} FROM {side})"
        for name, sql in indexes.items()
    ]
    gone = f"NOT EXISTS (SELECT 1 FROM {table} AS _row WHERE _row.{key} = OLD.{key})"
    duties = replace(
        delete, name=f"{side}_gone", table=side, event="update", when=sa.literal_column(gone)
    )
    made = {side: f"CREATE TABLE {side} ({quoted(columns)})", **trigger_ddl(db.dialect, duties)}
    settle = [f"UPDATE {side} SET {key} = {key}", f"DELETE FROM {side}"]  # which fires `duties`
    for timing, statements in {
        "BEFORE INSERT": stash,
        "BEFORE UPDATE": stash,
        "AFTER INSERT": settle,
        "AFTER UPDATE": settle,
        "AFTER DELETE": [f"DELETE FROM {side} WHERE {key} = OLD.{key}"],  # the trigger did run
    }.items():
        name = f"{side}_{timing.lower().replace(' ', '_')}"
        made[name] = f"CREATE TRIGGER {name} {timing} ON {table} BEGIN {'; '.join(statements)}; END"
    return made


def _clash(db: Database, index: str, sql: str, columns: Sequence[str]) -> str:
    """Test whether a row has the same key in an index as the new row."""
    described = "SELECT name, coll FROM temp.pragma_index_xinfo(:name) WHERE key"
    new_row = ", ".join(f"NEW.{quote(column)} AS {quote(column)}" for column in columns)
    terms, condition = _terms(sql)
    tests = [f"({condition})"] if condition else []
    for term, (column, collation) in zip(terms, db.rows(described, {"name": index}), strict=True):
        if column is None:
            tests.append(f"({term}) = (SELECT {term} FROM (SELECT {new_row}))")
        else:
            tests.append(f"{quote(column)} = NEW.{quote(column)} COLLATE {quote(collation)}")
    return " AND ".join(tests)


def _terms(sql: str) -> tuple[list[str], str]:
    """Cut CREATE INDEX into its terms and its condition, which SQLite keeps only as text.

    They must stay as written, or SQLite would not use the index to look them up.
    """
    found, terms = list(tokens(sql)), []
    depth = start = 0
    for place, token in enumerate(found):
        if depth == 1 and token[0] in (",", ")"):
            last = place - 2 if found[place - 1][0].upper() in ("ASC", "DESC") else place - 1
            terms.append(sql[start : found[last].end()])
            if token[0] == ")":
                rest = found[place + 2 :]  # after WHERE
                return terms, sql[rest[0].start() : rest[-1].end()] if rest else ""
        if (depth, token[0]) in ((0, "("), (1, ",")):
            start = token.end()
        depth += {"(": 1, ")": -1}.get(token[0], 0)
    return terms, ""
