"""How PostgreSQL spells things."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from entitydb.compiler.ir.capabilities import Capabilities
from entitydb.compiler.ir.operations import Entries
from entitydb.databases.dialect import Dialect, finite_check
from entitydb.databases.postgresql.compiler import PostgreSQLCompiler
from entitydb.databases.postgresql.core import CoreDialect
from entitydb.databases.postgresql.operators import FORMS
from entitydb.databases.statement import Statement, Verb
from entitydb.databases.text import parameter_names, quote, replace_parameters, string
from entitydb.schema.tables import Column

SQL_TYPES = {
    **dict.fromkeys(("int", "entity", "flag"), "bigint"),
    **dict.fromkeys(("str", "enum", "list", "dict"), "text"),
    "float": "float8",
    "bool": "boolean",
    "bytes": "bytea",
    "date": "date",
    "datetime": "timestamp",
    "uuid": "uuid",
}


@lru_cache(maxsize=16)
def _as_json(entries: Entries) -> str:
    """Write every value as text, as jsonb has no infinity and no negative zero."""
    texts = {key: str(value) for key, value in entries.values.items()}
    return json.dumps(texts, ensure_ascii=False, separators=(",", ":"))


class PostgreSQLDialect(Dialect):
    """PostgreSQL's types, literals and operators."""

    name = "postgresql"
    grammar = "postgres"
    core = CoreDialect()
    types = {
        **dict.fromkeys(("int", "entity", "flag"), sa.BigInteger()),
        **dict.fromkeys(("str", "enum", "list", "dict"), sa.Text(collation="C")),
        "float": sa.Double(),
        "bool": sa.Boolean(),
        "bytes": sa.LargeBinary(),
        "date": sa.Date(),
        "datetime": sa.DateTime(),
        "uuid": sa.Uuid(),
    }
    # A B-tree refuses a value of over 2,704 bytes. SP-GiST takes any text, and finds ranges too.
    index_options = {
        **{kind: {"postgresql_using": "spgist"} for kind in ("str", "list", "dict")},
        "bytes": {"postgresql_using": "hash"},
    }
    # Room for a second version of each row lets updates reuse their page and skip the index.
    storage = "fillfactor = 45"
    declares_foreign_keys = False  # they are checked row by row; our triggers check by the set
    compiler = PostgreSQLCompiler
    forms = FORMS
    capabilities = Capabilities(
        {op: form.cost for op, form in FORMS.items()}, needs_join_hints=True, costly_statements=True
    )
    sums_sorted_input = False
    differs = "IS DISTINCT FROM"
    item = "((SELECT CAST({1} AS jsonb)) ->> CAST({0} AS text))"  # a subquery is run only once

    def as_written(self, sql: str, verb: Verb, table: str) -> Statement:
        places = {name: f"${place}" for place, name in enumerate(parameter_names(sql), 1)}
        text = replace_parameters(sql, places.__getitem__)
        return Statement(text, verb, table, tuple(places), by_user=True)

    def typed(self, sql: str, kind: str) -> str:
        cast = f"CAST({sql} AS {SQL_TYPES[kind]})"
        return f'({cast} COLLATE "C")' if SQL_TYPES[kind] == "text" else cast

    def literal(self, value: Any, kind: str) -> str | None:
        if isinstance(value, bool):
            return "true" if value else "false"
        if isinstance(value, bytes):
            return f"decode('{value.hex()}', 'hex')"
        if isinstance(value, float):
            return self.typed(string(repr(value).replace("inf", "Infinity")), kind)
        if isinstance(value, str):
            return self.typed(string(value), kind)
        return self.typed("NULL" if value is None else str(value), kind)

    def packed(self, entries: Entries) -> str:
        return _as_json(entries)

    def checks(self, column: Column) -> list[tuple[str, str]]:
        if column.is_json:
            shape = "array" if column.kind == "list" else "object"
            test = f"json_typeof(CAST({quote(column.name)} AS json)) = '{shape}'"
            return [(f"must be a JSON {shape}", test)]
        if column.kind in ("date", "datetime"):  # Python has no infinity, and no other years
            name = quote(column.name)
            return [
                ("must be in years 1 to 9999", f"{name} >= '0001-01-01' AND {name} < '10000-01-01'")
            ]
        if column.kind == "float":
            return [finite_check(column)]
        return [self.member_check(column)] if column.members else []

    def temp_table(self, name: str, columns: Mapping[str, str], key: Sequence[str]) -> str:
        parts = [f"{column} {self.type_name(kind)}" for column, kind in columns.items()]
        # Tables with a plain key are joined by hashing, so its index would only cost.
        parts += [f"PRIMARY KEY ({', '.join(key)})"] if len(key) > 1 else []
        return f"CREATE TEMP TABLE IF NOT EXISTS {name} ({', '.join(parts)})"

    def ordered_sum(self, value: str, order: str) -> str:
        return f"sum({value} ORDER BY {order})"

    def row(self, event: str) -> str:
        return "_touched"

    def trigger_rows(self, event: str) -> list[sa.TextClause]:
        rows = {"insert": "_new", "delete": "_old"}.get(event, "(TABLE _new EXCEPT TABLE _old)")
        return [sa.text(f"{rows} AS _touched")]
