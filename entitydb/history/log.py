"""The layout of history: a log for each table, the moments, and the pending rows.

Time is counted in moments: 2t is what tick t made, and 2t + 1 is what was written after it, its
inputs. A log is cut into epochs, each starting with a keyframe, a full copy of its table. Every id
in an epoch has a head row (moment 0), followed by a row for each later change. So one tick is a
scan of one epoch, and one entity at one tick is two index look-ups, however long the history is.

A log only grows. Its key is the first three of these columns, and the table's own follow:

    entitydb_epoch   the moment at which the epoch starts
    entitydb_id      the entity; 0 for a resource
    entitydb_moment  the moment of the change; 0 in a head row
    entitydb_born    in a head row that is not part of the keyframe, the moment at which it appeared
    entitydb_gone    1 if the row was removed

An empty table's keyframe is one row with the id 0, marked gone.
"""

from dataclasses import dataclass
from functools import cached_property

import sqlalchemy as sa

from entitydb.databases import clauses
from entitydb.databases.clauses import Element, Parameter
from entitydb.databases.dialect import Dialect
from entitydb.schema.tables import ID, Table
from entitydb.storage.catalog import Catalog
from entitydb.storage.ddl import plain_column
from entitydb.storage.store import STATE_COLUMNS

EPOCH = "entitydb_epoch"  # the moment of the epoch's keyframe
LOG_ID = "entitydb_id"  # the entity, or RESOURCE_ID
MOMENT = "entitydb_moment"  # of the change; 0 in a head row
BORN = "entitydb_born"  # in a head row that is not of the keyframe, the moment when it came
GONE = "entitydb_gone"  # 1 if the row was deleted
LOG_COLUMNS = (EPOCH, LOG_ID, MOMENT, BORN, GONE)
RESOURCE_ID = 0

# The clock at each moment. `half` is 0 for a tick, which is `recorded` if the logs have it, and 1
# for its inputs, where `inputs` lists the numbers of the tables that were written, with commas.
# A tick's `token` is random, and tells it from any other that has had its number.
MOMENTS = clauses.table(
    "entitydb_moment", "tick", "half", "recorded", "inputs", "compensated", "token", *STATE_COLUMNS
)
# The rows that have been written and are not yet in a log. `stepping` is 1 for a tick's writes and
# 0 for inputs, and `type` is the table's number.
PENDING = clauses.table("entitydb_pending", "stepping", "type", "id")
WHOLE_TABLE = -1  # a pending id that stands for changes that the triggers did not note

AT = Parameter("entitydb_at", "int")  # the moment that a statement is about


def at(moment: int) -> dict[str, int]:
    """Give `AT` its value."""
    return {AT.parameter: moment}


@dataclass(frozen=True)
class Log:
    """A table with the number that names its log, if it `has_log`.

    It is the key by which statements are cached, so worlds with equal tables share them.
    """

    table: Table
    number: int

    @classmethod
    def of(cls, catalog: Catalog, table: Table) -> "Log":
        return cls(table, catalog.numbers[table.name])

    @property
    def name(self) -> str:
        return f"entitydb_log_{self.number}"

    @cached_property
    def rows(self) -> sa.TableClause:
        return clauses.table(self.name, *LOG_COLUMNS, *self.table.names)

    def id_in(self, rows: sa.FromClause) -> Element:
        """Give the id under which a row of the table itself is logged."""
        return sa.literal(RESOURCE_ID) if self.table.role == "resource" else rows.c[ID]

    def epoch_at(self, moment: Element) -> Element:
        """Give the epoch that a moment falls in, or NULL if the log starts later."""
        epochs = self.rows.alias("_epochs").c[EPOCH]
        return sa.select(sa.func.max(epochs)).where(epochs <= moment).scalar_subquery()

    def definition(self, dialect: Dialect) -> sa.Table:
        """Define the log's table, to create it."""
        own = [sa.Column(name, dialect.types["int"], nullable=False) for name in LOG_COLUMNS]
        fields = [plain_column(dialect, column) for column in self.table.columns]
        key = sa.PrimaryKeyConstraint(EPOCH, LOG_ID, MOMENT)
        return sa.Table(self.name, sa.MetaData(), *own, *fields, key, **dialect.clustered_options)


def has_log(table: Table) -> bool:
    """An event table is its own log."""
    return table.role != "event"


def logs(catalog: Catalog) -> list[Log]:
    return [Log.of(catalog, table) for table in catalog if has_log(table)]
