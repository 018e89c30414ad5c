"""A save's tables as Core sees them, and the selects that stand in for a type's table."""

from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from entitydb.databases import clauses
from entitydb.databases.clauses import Constant, Element, Greatest
from entitydb.databases.dialect import Dialect
from entitydb.schema.tables import ENTITIES, ID, Table
from entitydb.storage.catalog import all_columns

VERSION = clauses.table("entitydb_version", "version_num")
WORLD = clauses.table("entitydb_world", "record_every", "starting_values", "forgotten_at")
CLOCK = clauses.table(
    "entitydb_clock",
    *("tick", "stepping", "generation", "catalog", "unnoted"),
    *("time", "dt", "seed", "next_id", "draws", "cursors"),
)


def live(table: Table, schema: str | None = None) -> sa.TableClause:
    """Name a type's table. With its `schema`, the name reaches past a CTE of the same name."""
    rows = clauses.table(table.name, *(column.name for column in all_columns(table)))
    rows.schema = None if schema is None else sa.quoted_name(schema, True)
    return rows


def named(value: Element, name: str) -> Element:
    """Label a value with a name that may be a user's."""
    return value.label(sa.quoted_name(name, True))


def next_id() -> Element:
    """The clock keeps only a floor, raised on despawning, so a spawn need not write to it."""
    floor = sa.select(CLOCK.alias("_floor").c.next_id)
    ids = live(ENTITIES).alias("_ids").c[ID]
    above_all = sa.select(sa.func.coalesce(sa.func.max(ids), 0) + 1)
    return Greatest(floor.scalar_subquery(), above_all.scalar_subquery())


@lru_cache(maxsize=1024)
def live_rows(table: Table, schema: str | None = None) -> sa.Select[Any]:
    return sa.select(live(table, schema).alias("_live"))


@lru_cache(maxsize=1024)
def no_rows(table: Table) -> sa.Select[Any]:
    """Stand in for a table that the save does not have yet."""
    nulls = [named(Constant(None, column.kind), column.name) for column in all_columns(table)]
    return sa.select(*nulls).where(sa.false())


def unnameable_fields(dialect: Dialect, table: Table) -> list[str]:
    """List the fields whose names no column of a subquery or view can have."""
    return [n for n in table.names if not dialect.nests_ctes and n.lower() in ("true", "false")]
