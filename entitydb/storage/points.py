"""Read or write one entity's row with little more than the statement.

Entering a transaction costs several times what such a statement does. Each function here does
without where that changes nothing, and otherwise leaves the work to its caller.
"""

from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from entitydb.databases import clauses
from entitydb.databases.clauses import Parameter
from entitydb.errors import SQLError
from entitydb.schema.tables import ID, MAX_FIELDS, Table
from entitydb.schema.values import Row
from entitydb.storage.relations import CLOCK
from entitydb.storage.store import Store

Kinds = tuple[tuple[str, str], ...]  # the name and kind of each column
VALUES = tuple(f"v{place}" for place in range(MAX_FIELDS))  # the parameters of an `assignment`


def read(store: Store, table: Table, entity: int | None) -> list[Row] | None:
    """Give the present row, if any, of an entity or a resource. None asks for a transaction."""
    block = store.block_of_caller(False)
    with block.lock:
        if store.has_joined(block, False):
            query = selection(table.name, table.names, entity is not None)
            return store.db.rows(query, {"id": entity}) if store.has(table) else None
        if store.depth or store.db.inherited or not (store.db.reads_alone and store.knows(table)):
            return None
        query = _with_version(table.name, table.names, entity is not None)
        try:
            rows = store.db.rows(query, {"id": entity})
        except SQLError:  # another handle may have migrated the table away
            return None
        return [rows[0][:-1]] if rows and rows[0][-1] == store.catalog_version else None


def write(store: Store, table: Table, kinds: Kinds, params: dict[str, Any]) -> bool:
    """Run an `assignment` in the caller's transaction, and tell whether it has set a row."""
    block = store.block_of_caller(True)
    with block.lock:
        if table.keys or not (store.has_joined(block, True) and store.has(table)):
            return False
        store.writes += 1
        return store.db.run(assignment(table.name, kinds), params) > 0


@lru_cache(maxsize=4096)
def selection(name: str, columns: tuple[str, ...], of_entity: bool) -> sa.Select[Any]:
    """Select the row of the entity `id`, or the only row."""
    row = clauses.table(name, ID, *columns).alias("_row")
    values = [row.c[column] for column in columns] or [sa.literal_column("1")]
    query = sa.select(*values).select_from(row)
    return query.where(row.c[ID] == Parameter("id", "int")) if of_entity else query


@lru_cache(maxsize=4096)
def _with_version(name: str, columns: tuple[str, ...], of_entity: bool) -> sa.Select[Any]:
    """One statement sees one state, so it can tell by itself that the types have not changed."""
    version = sa.select(CLOCK.c.catalog).scalar_subquery()
    return selection(name, columns, of_entity).add_columns(version)


@lru_cache(maxsize=1024)
def assignment(table: str, kinds: Kinds) -> sa.Update:
    """Set columns to the `VALUES`, for the entity `id`."""
    rows = clauses.table(table, ID, *(name for name, _ in kinds))
    values = {
        rows.c[name]: Parameter(VALUES[place], kind) for place, (name, kind) in enumerate(kinds)
    }
    return sa.update(rows).values(values).where(rows.c[ID] == Parameter("id", "int"))
