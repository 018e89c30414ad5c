"""A save's tables as Core sees them, the clock's values, and stand-ins for a type's table."""

from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from entitydb.databases import clauses
from entitydb.databases.clauses import Constant, Element, Greatest
from entitydb.databases.dialect import Dialect
from entitydb.schema.tables import ENTITIES, EVENT_KEY, ID, Table
from entitydb.storage.catalog import EVENTS_PER_MOMENT, all_columns

VERSION = clauses.table("entitydb_version", "version_num")
WORLD = clauses.table(
    "entitydb_world", "record_every", "starting_values", "forgotten_at", "identity", "set_up"
)
CLOCK = clauses.table(
    "entitydb_clock",
    *("tick", "stepping", "generation", "catalog", "unnoted"),
    *("time", "dt", "seed", "next_id", "draws", "cursors"),
)
DOOMED = clauses.table("entitydb_doomed", "id")
LIVING = clauses.table(ENTITIES.name, ID)


def _highest(column: Element) -> Element:
    return sa.select(sa.func.coalesce(sa.func.max(column), 0).label("highest")).scalar_subquery()


TICK = sa.select(CLOCK.c.tick).scalar_subquery()
_MOMENT = sa.select((2 * CLOCK.c.tick + 1 - CLOCK.c.stepping).label("moment")).scalar_subquery()
FIRST_EVENT_KEY = _MOMENT * EVENTS_PER_MOMENT  # of the present moment
# The clock keeps only a floor, raised on despawning, so a spawn need not write to it.
ID_FLOOR = sa.select(CLOCK.c.next_id).scalar_subquery()
NEXT_ID = Greatest(ID_FLOOR, _highest(LIVING.c[ID]) + 1)


def live(table: Table, schema: str | None = None) -> sa.TableClause:
    """Name a type's table. With its `schema`, the name reaches past a CTE of the same name."""
    rows = clauses.table(table.name, *(column.name for column in all_columns(table)))
    rows.schema = None if schema is None else sa.quoted_name(schema, True)
    return rows


def named(value: Element, name: str) -> Element:
    """Label a value with a name that may be a user's."""
    return value.label(sa.quoted_name(name, True))


def last_event_key(table: Table) -> Element:
    """The key after which the events sent now are numbered."""
    return Greatest(_highest(live(table).c[EVENT_KEY]), FIRST_EVENT_KEY - 1)


@lru_cache(maxsize=1024)
def highest_key(events: Table) -> sa.Select[Any]:
    return sa.select(sa.func.max(live(events).c[EVENT_KEY]))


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
