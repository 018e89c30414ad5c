"""Read the present or one recorded tick, under the tables' usual names."""

from collections.abc import Iterable, Iterator
from typing import Any

from entitydb.databases.base import NO_PARAMS, Params
from entitydb.databases.text import quote, quoted, replace_spans, tokens
from entitydb.errors import NotFound
from entitydb.schema.components import table_of
from entitydb.schema.tables import ID, Table
from entitydb.schema.values import Row, shown
from entitydb.storage import relations
from entitydb.storage.catalog import all_columns
from entitydb.storage.interrupts import interruptible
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

    def scoped(self, sql: str, tables: Iterable[Table]) -> str:
        """Make a query of ours see these tables as of the tick, and missing ones as empty."""
        tables = list(dict.fromkeys(tables))
        if not tables or (all(map(self.store.has, tables)) and not self.in_past):
            return sql
        dialect = self.store.dialect
        aliases = {
            quote(name): f"entitydb_{name.lower()}"
            for table in tables
            for name in relations.unnameable_fields(dialect, table)
        }
        if aliases:
            sql = replace_spans(
                sql, [(*t.span(), aliases[t[0]]) for t in tokens(sql) if t[0] in aliases]
            )
        shadows = []
        for table in tables:
            names = [quote(table.name), *(quote(column.name) for column in all_columns(table))]
            name, *columns = (aliases.get(name, name) for name in names)
            shadows.append(
                f"{name} ({', '.join(columns)}) AS NOT MATERIALIZED ({self._rows(table)})"
            )
        query = f"SELECT * FROM ({sql}) AS _query" if sql.startswith("WITH") else sql
        return f"WITH {', '.join(shadows)} {query}"

    def _rows(self, table: Table) -> str:
        store = self.store
        if not store.has(table):
            return store.db.text(relations.no_rows(table))
        if self.tick is None or not self.in_past:
            return store.db.text(relations.live_rows(table, store.db.editor.schema))
        return store.past.rows_text(table, self.tick)

    def rows(self, sql: str, tables: Iterable[Table], params: Params = NO_PARAMS) -> list[Row]:
        with self.reading():
            return self.store.db.rows(self.scoped(sql, tables), params)

    def fields(self, table: Table, entity: int | None = None) -> Row | None:
        """Give the stored fields of an entity's component, or of a resource."""
        condition = "" if entity is None else f" WHERE {ID} = :id"
        columns = quoted(table.names, "_row.") or "1"
        sql = f"SELECT {columns} FROM {quote(table.name)} AS _row{condition}"
        rows = self.rows(sql, [table], {"id": entity})
        return rows[0] if rows else None
