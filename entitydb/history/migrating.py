"""What a migration needs of history, so that it need not know how the log is laid out.

`merging` has the one change that rewrites a log: moving fields between components.
"""

from dataclasses import dataclass

import sqlalchemy as sa

from entitydb.databases.clauses import Element, Parameter
from entitydb.history.log import GONE, LOG_ID, MOMENTS, PENDING, Log, has_log
from entitydb.schema.tables import Table
from entitydb.storage.store import Store


@dataclass(frozen=True, eq=False)
class LogTable:
    """The table of a type's past rows. It has a column for each field, which may be altered."""

    name: str
    holds_values: Element  # false for a row that only records a removal
    entity_id: Element


def log_of(store: Store, table: Table) -> LogTable | None:
    """Give a table's log. A world with no history has none, and an event table is its own."""
    if not store.recording or not has_log(table):
        return None
    return LogTable(Log.of(store.catalog, table).name, sa.column(GONE) == 0, sa.column(LOG_ID))


def discard_pending(store: Store, table: Table) -> None:
    """Forget the changes to a table that are noted and not yet in its log."""
    store.db.run(sa.delete(PENDING).where(PENDING.c.type == store.catalog.numbers[table.name]))


def replace_in_cursors(store: Store, old: str, new: str) -> None:
    """Replace a text in the read positions that were recorded with each tick."""
    cursors = sa.func.replace(MOMENTS.c.cursors, Parameter("old", "str"), Parameter("new", "str"))
    store.db.run(sa.update(MOMENTS).values(cursors=cursors), {"old": old, "new": new})
