"""The tables that hold a type's fields: its own, its log, and its pending `Removed` events."""

from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from entitydb.databases import clauses
from entitydb.databases.clauses import Element
from entitydb.history.migrating import log_of
from entitydb.schema.tables import ID, Table
from entitydb.schema.values import Row
from entitydb.storage.store import Store


@dataclass(frozen=True, eq=False)
class Place:
    """A table with a column for each field of a type. A migration alters all of them alike."""

    name: str
    holds_values: Element = sa.true()  # the condition for the rows that count
    entity_id: Element | None = None  # where the table does not call it `game_object_id`

    def evaluate(self, expression: Element) -> Element:
        """Give the value for each row of an expression that may name `game_object_id`."""
        if self.entity_id is None:
            key = sa.literal(1).label("entitydb_unused")  # a name that hides no field
        else:
            key = self.entity_id.label(ID)
        scope = sa.select(key).subquery("_key")
        return sa.select(expression).select_from(scope).scalar_subquery()

    def count(self, store: Store, condition: Element) -> int:
        rows = sa.select(sa.func.count()).select_from(clauses.table(self.name))
        count: int = store.db.scalar(rows.where(self.holds_values, condition))
        return count

    def first(self, store: Store, condition: Element, value: Element) -> Row:
        """Give the lowest entity whose row meets a condition, and a value of that row."""
        entity = stored(ID) if self.entity_id is None else self.entity_id
        rows = sa.select(entity, value).select_from(clauses.table(self.name))
        rows = rows.where(self.holds_values, condition).order_by(entity)
        return store.db.rows(rows.limit(sa.literal_column("1")))[0]


class Counts(NamedTuple):
    """How many rows meet a condition."""

    present: int
    past: int


def stored(field: str) -> Element:
    """Name a field's column, in whichever place a statement reads."""
    return sa.column(sa.quoted_name(field, True))


def places(store: Store, table: Table) -> list[Place]:
    """List a type's table, and then those of its past."""
    found = [Place(table.name)]
    if log := log_of(store, table):
        found.append(Place(log.name, log.holds_values, log.entity_id))
    return found + [Place(f.name) for f in store.catalog.followers(table) if f.role == "event"]


def count_rows(store: Store, table: Table, condition: Element | None = None) -> Counts:
    """Count a type's rows, or those that meet a condition over `stored` fields."""
    condition = sa.true() if condition is None else condition
    present, *past = (place.count(store, condition) for place in places(store, table))
    return Counts(present, sum(past))
