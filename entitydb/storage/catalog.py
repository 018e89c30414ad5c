"""The types that a save holds, and the keys by which their rows are known."""

import json
from collections.abc import Iterator
from functools import lru_cache

import sqlalchemy as sa

from entitydb.databases import clauses
from entitydb.databases.base import Database
from entitydb.errors import DeclarationError, SaveError
from entitydb.schema.tables import EVENT_KEY, ID, Column, Table

# Time is counted in moments: 2t is what tick t made, and 2t + 1 is what was written after it.
# An event's key is its moment times EVENTS_PER_MOMENT plus its place in that moment, so a range
# of time is a range of keys.
EVENTS_PER_MOMENT = 2**32

TYPES = clauses.table("entitydb_type", "number", "description")
_LISTED = sa.select(TYPES).order_by(TYPES.c.number)


def key_columns(table: Table) -> tuple[Column, ...]:
    """The columns that a table has beside its fields."""
    if table.role == "event":
        return Column("tick", "int", True), Column(ID, "int", True), Column(EVENT_KEY, "int")
    return () if table.role == "resource" else (Column(ID, "int"),)


def all_columns(table: Table) -> tuple[Column, ...]:
    keys = key_columns(table)
    return (*keys[:2], *table.columns, *keys[2:])


@lru_cache(maxsize=4096)
def _described(text: str) -> Table:
    """Each new type has the whole catalog read again."""
    return Table.from_description(json.loads(text))


class Catalog:
    """Each saved table, with the number that names its private companions."""

    def __init__(self, numbered: dict[int, Table]) -> None:
        self.tables = {table.name: table for table in numbered.values()}
        self.numbers = {table.name: number for number, table in numbered.items()}
        self.by_number = numbered
        self.delayed = [table for table in numbered.values() if table.is_delayed]
        self.has_keys = any(table.keys for table in numbered.values())

    @classmethod
    def load(cls, db: Database) -> "Catalog":
        rows = db.rows(_LISTED)
        try:
            return cls({number: _described(text) for number, text in rows})
        except (ValueError, TypeError, KeyError, DeclarationError):
            raise SaveError(
                f"{db.label} has a damaged catalog. Restore it from a backup."
            ) from None

    def __iter__(self) -> Iterator[Table]:
        return iter(self.tables.values())

    def of_role(self, *roles: str) -> list[Table]:
        return [table for table in self if table.role in roles]

    def owns(self, name: str) -> bool:
        """Tell whether a name in the world's place is that of something entitydb made."""
        if name.startswith("entitydb_") or name == "tick_history":
            return True
        return name.removesuffix("_history") in self.tables

    def followers(self, source: Table) -> list[Table]:
        """The watch tables, and the log of removals or delayed events, that depend on a table."""
        return [table for table in self if table.source == source.name]
