"""Read the present or one recorded tick, under the tables' usual names."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from entitydb.databases import clauses
from entitydb.databases.base import NO_PARAMS, Params
from entitydb.errors import NotFound
from entitydb.schema.components import table_of
from entitydb.schema.tables import ID, Table
from entitydb.schema.values import Row, shown
from entitydb.storage import points, relations
from entitydb.storage.interrupts import interruptible
from entitydb.storage.relations import live
from entitydb.storage.store import Store


class Reader:
    """A view of a store at one tick, or with none, at whichever is the present."""

    def __init__(self, store: Store, tick: int | None = None) -> None:
        self.store = store
        self.tick = tick

    @interruptible
    def reading(self, savepoint: bool = False) -> Iterator[None]:
        with self.store.transaction(write=False, savepoint=savepoint):
            if self.tick is not None:
                self.store.past.require(self.tick)
            yield

    @property
    def in_past(self) -> bool:
        return self.tick is not None and self.tick != self.store.clock.tick

    def resolve(self, kind: Any, role: str = "component") -> Table:
        """Find the table of a class, or of a table's name."""
        if not isinstance(kind, str):
            return table_of(kind, role)
        with self.store.transaction(write=False):
            saved = [table for table in self.store.catalog.of_role(role) if table.public]
        for table in saved:
            if table.name == kind:
                return self.store.types.get(kind, table)
        known = ", ".join(sorted(table.name for table in saved)) or "none"
        raise NotFound(f"This world has no {role} named {shown(kind)}. It has: {known}.")

    def sees_live(self, tables: Iterable[Table]) -> bool:
        """Tell whether a query of these tables can run as it stands."""
        return all(map(self.store.has, tables)) and not self.in_past

    def scoped(
        self, query: sa.ClauseElement, tables: Sequence[Table], params: Params
    ) -> tuple[sa.ClauseElement, Params]:
        """Make a query of ours see its tables as of the tick, and missing ones as empty."""
        if not tables or self.sees_live(tables):
            return query, params
        if self.tick is not None and self.in_past:
            params = {**params, **self.store.past.parameters(self.tick)}
        return _shadowed(query, tuple((table, self._rows(table)) for table in tables)), params

    def _rows(self, table: Table) -> sa.SelectBase:
        if not self.store.has(table):
            return relations.no_rows(table)
        if self.in_past:
            return self.store.past.rows(table)
        return relations.live_rows(table, self.store.db.editor.schema)

    def rows(
        self, query: sa.ClauseElement, tables: Sequence[Table], params: Params = NO_PARAMS
    ) -> list[Row]:
        with self.reading():
            return self.store.db.rows(*self.scoped(query, tables, params))

    def count(self, table: Table) -> int:
        count: int = self.rows(_counting(table.name), [table])[0][0]
        return count

    def fields(self, table: Table, entity: int | None = None) -> Row | None:
        """Give the stored fields of an entity's component, or of a resource."""
        rows = points.read(self.store, table, entity) if self.tick is None else None
        if rows is None:
            query = points.selection(table.name, table.names, entity is not None)
            rows = self.rows(query, [table], {"id": entity})
        return rows[0] if rows else None

    def by_entity(self, table: Table, names: tuple[str, ...]) -> list[Row]:
        """Give each entity's id and these fields, in the order of the ids."""
        return self.rows(_by_entity(table.name, names), [table])


@lru_cache(maxsize=1024)
def _shadowed(
    query: sa.ClauseElement, shadows: tuple[tuple[Table, sa.SelectBase], ...]
) -> clauses.Shadowed:
    return clauses.Shadowed(query, {live(table): rows for table, rows in dict(shadows).items()})


@lru_cache(maxsize=1024)
def _counting(name: str) -> sa.Select[Any]:
    return sa.select(sa.func.count()).select_from(clauses.table(name))


@lru_cache(maxsize=1024)
def _by_entity(name: str, fields: tuple[str, ...]) -> sa.Select[Any]:
    rows = clauses.table(name, ID, *fields)
    return sa.select(rows).order_by(rows.c[ID])
