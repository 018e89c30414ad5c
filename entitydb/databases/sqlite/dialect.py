"""How SQLite spells things."""

import math
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite.pysqlite import SQLiteDialect_pysqlite

from entitydb.compiler.ir.capabilities import Capabilities
from entitydb.compiler.ir.operations import Entries
from entitydb.databases.dialect import Dialect, finite_check
from entitydb.databases.sqlite.compiler import SQLiteCompiler
from entitydb.databases.sqlite.functions import handle
from entitydb.databases.sqlite.operators import FORMS
from entitydb.databases.sqlite.sums import FLOAT_SUMS
from entitydb.databases.sqlite.types import TEXT_CHECKS, Boolean, Textual
from entitydb.databases.text import folded, quote, string
from entitydb.schema.tables import Column
from entitydb.schema.values import INT_MIN


class SQLiteDialect(Dialect):
    """SQLite's types, literals and operators."""

    name = grammar = "sqlite"
    nests_ctes = False  # of two columns called x, the second would become x:1
    core = SQLiteDialect_pysqlite(paramstyle="named")
    types = {
        **dict.fromkeys(("int", "entity", "flag"), sa.Integer()),
        **dict.fromkeys(("str", "enum", "list", "dict"), sa.Text()),
        "float": sa.REAL(),
        **{kind: Textual(kind) for kind in TEXT_CHECKS},
        "bool": Boolean(),
        "bytes": sa.LargeBinary(),
    }
    table_options = {"sqlite_strict": True}
    entity_options = {"sqlite_strict": True, "sqlite_autoincrement": True}
    clustered_options = {"sqlite_strict": True, "sqlite_with_rowid": False}
    declares_foreign_keys = True  # for tools that draw them; triggers do the enforcing
    float_sums = FLOAT_SUMS
    compiler = SQLiteCompiler
    forms = FORMS
    capabilities = Capabilities(
        {op: form.cost for op, form in FORMS.items()},
        groups_by_sorting=True,
        overflow_propagates=True,
    )
    sums_sorted_input = True
    updates_by_subquery = True  # UPDATE FROM takes two passes
    no_undo = "OR FAIL"  # which keeps no statement journal
    differs = "IS NOT"
    item = "entitydb_item({1}, {0})"

    def identifier(self, text: str, in_quotes: bool) -> str:
        return folded(text)

    def typed(self, sql: str, kind: str) -> str:
        return sql

    def literal(self, value: Any, kind: str) -> str | None:
        if value is None:
            return "NULL"
        if isinstance(value, str):
            return string(value)
        if isinstance(value, bytes):
            return f"x'{value.hex()}'"
        if isinstance(value, float) and not _parses_exactly(value):
            return None
        text = repr(value if isinstance(value, float) else int(value))
        if kind != "float" and value == INT_MIN:
            return "(-9223372036854775807 - 1)"
        return f"({text})" if text.startswith("-") else text

    def packed(self, entries: Entries) -> int:
        return handle(entries)

    def checks(self, column: Column) -> list[tuple[str, str]]:
        name = quote(column.name)
        if column.is_json:
            shape = "array" if column.kind == "list" else "object"
            valid = f"CASE WHEN json_valid({name}) THEN json_type({name}) = '{shape}'"
            return [(f"must be a JSON {shape}", f"{valid} ELSE {name} IS NULL END")]
        if column.kind == "bool":
            return [("must be 0 or 1", f"{name} IN (0, 1)")]
        if column.kind == "float":
            return [(finite_check(column)[0], f"{name} > -9e999 AND {name} < 9e999")]
        if column.kind in TEXT_CHECKS:
            rule, test = TEXT_CHECKS[column.kind]
            return [(rule, test.format(name))]
        return [self.member_check(column)] if column.members else []

    def one_of(self, name: str, members: Iterable[str]) -> str:
        # In a CHECK, SQLite would build the list of an IN into a table again for every row.
        cases = " ".join(f"WHEN {member} THEN 1" for member in members)
        return f"CASE {name} {cases} ELSE {name} IS NULL END"

    def temp_table(self, name: str, columns: Mapping[str, str], key: Sequence[str]) -> str:
        # Floats get no affinity, which would drop the sign of a zero in mid-calculation.
        parts = [f"{n} {'' if k == 'float' else self.type_name(k)}" for n, k in columns.items()]
        clustered = " WITHOUT ROWID" if len(key) > 1 else ""
        parts += [f"PRIMARY KEY ({', '.join(key)})"] if key else []
        return f"CREATE TEMP TABLE IF NOT EXISTS {name} ({', '.join(parts)}){clustered}"

    def ordered_sum(self, value: str, order: str) -> str:
        return f"{self.float_sums.aggregate}({value})"

    def row(self, event: str) -> str:
        return "OLD" if event == "delete" else "NEW"


def _parses_exactly(value: float) -> bool:
    """SQLite misreads a few decimal literals by one bit."""
    if not math.isfinite(value) or str(value) == "-0.0":
        return False
    if abs(value) < 2**31 and (value * 64).is_integer():
        return True
    with closing(sqlite3.connect(":memory:")) as probe:
        return bool(probe.execute(f"SELECT {value!r}").fetchone()[0] == value)
