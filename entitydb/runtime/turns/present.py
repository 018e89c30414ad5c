"""The world as the turns so far have left it. The database stays as it was until they end."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from entitydb.errors import NotFound
from entitydb.runtime.context import Context
from entitydb.runtime.turns.matches import Index, Matches
from entitydb.runtime.turns.rows import Rows, clear, in_bulk
from entitydb.schema.fields.composites import column_value
from entitydb.schema.guards import fixed_ends
from entitydb.schema.namesakes import require_one_type
from entitydb.schema.selection import Filter, Selection
from entitydb.schema.tables import ENTITIES, Column, Table
from entitydb.schema.values import Row, decoder
from entitydb.storage import writes


class Present:
    """The tables that a run has used, each loaded when it is first needed."""

    def __init__(self, context: Context) -> None:
        self.context, self.store = context, context.store
        self.tables: dict[Table, Rows] = {}
        self.resources: dict[Table, tuple[Any, Row]] = {}  # each value, and its stored row
        self.born = range(0)
        self.dead: set[int] = set()
        self._matches: dict[Selection, Matches] = {}
        self._readers: dict[Table, list[Matches]] = {}  # those that a table's rows can change

    def rows(self, table: Table) -> Rows:
        rows = self.tables.get(table)
        if rows is None:
            with in_bulk():
                rows = Rows(table, self.context.reader.by_entity(table, table.names))
            self.tables[table] = rows
            for entity in self.dead.intersection(rows.values):
                rows.drop(entity)
        elif rows.table is not table:
            require_one_type(rows.table, table)
        return rows

    def resource(self, table: Table) -> Any:
        row = self.context.resource(table)
        self.resources[table] = decoder(table, frozen=False)(row), row
        return self.resources[table][0]

    def matches(self, selection: Selection) -> Matches:
        if (matches := self._matches.get(selection)) is None:
            tables = selection.tables if selection.required else [ENTITIES, *selection.tables]
            with in_bulk():
                matches = Matches(selection, {table: self.rows(table) for table in tables})
            self._matches[selection] = matches
            for table in tables:
                self._readers.setdefault(table, []).append(matches)
        return matches

    def holders(self, table: Table, *names: str) -> Index:
        """Give the index of a component's holders by a column, or a tuple of several."""
        everyone = self.matches(Selection(having=(Filter(table),)))
        return everyone.index(table, names, self.rows(table).getter(names))

    def is_alive(self, entity: int) -> bool:
        return entity in self.rows(ENTITIES).values

    def check_references(self, table: Table, row: Row, newcomer: int | None = None) -> None:
        for column in table.references:
            target = row[table.names.index(column.name)]
            if target not in (None, newcomer) and not self.is_alive(target):
                missing = writes.no_entity(target)
                raise NotFound(f"{table.label}.{column.name} cannot be stored. {missing}")

    def spawn(self, components: Mapping[Table, Row]) -> int:
        entity = self.born.stop or writes.next_id(self.store)
        for table, row in components.items():
            self.check_references(table, row, entity)
        self.born = range(self.born.start or entity, entity + 1)
        self._put(entity, {ENTITIES: (), **components})
        return entity

    def add(self, entity: int, components: Mapping[Table, Row]) -> None:
        if self.is_alive(entity):
            for table, row in components.items():
                self.check_references(table, row)
                held = self.rows(table).values.get(entity) if table.link else None
                if held is not None and (held.source, held.target) != row[:2]:
                    raise fixed_ends(table.label)
            self._put(entity, components)

    def _put(self, entity: int, components: Mapping[Table, Row]) -> None:
        for table, row in components.items():
            self.rows(table).put(entity, row)
        self._review(entity, components)

    def remove(self, entity: int, tables: Iterable[Table]) -> None:
        held = [table for table in dict.fromkeys(tables) if entity in self.rows(table).values]
        for table in held:
            self.tables[table].drop(entity)
        self._review(entity, held)

    def _review(self, entity: int, tables: Iterable[Table]) -> None:
        for matches in {m for table in tables for m in self._readers.get(table, ())}:
            matches.review(entity)

    def despawn(self, entity: int) -> None:
        """Destroy an entity, and settle every reference to it as the database would."""
        if not self.is_alive(entity):
            return
        references = [(t, column, self.holders(t, column.name)) for t, column in self._references()]
        doomed = [entity]
        for gone in doomed:  # which grows
            if gone not in self.dead:
                self.dead.add(gone)
                self.remove(gone, list(self.tables))
                for _, column, index in references:
                    doomed += index.groups().get(gone, ()) if column.on_despawn == "cascade" else ()
        # Rows that go are removed first, so that `Removed` shows them as they were.
        for rule in ("remove", None):
            for table, column, index in references:
                if column.on_despawn == rule:
                    groups = index.groups()
                    for holder in [holder for gone in doomed for holder in groups.get(gone, ())]:
                        self._release(table, column, holder)
        for table, (value, _) in self.resources.items():
            for column in table.references:
                if column_value(value, column) in doomed:
                    clear(table, value, column.name)

    def _release(self, table: Table, column: Column, holder: int) -> None:
        if column.on_despawn:
            self.remove(holder, [table])
        else:
            self.tables[table].clear(holder, column.name)

    @cached_property
    def _saved(self) -> list[Table]:
        types = self.store.types
        return [types.get(t.name, t) for t in self.store.catalog.of_role("component")]

    def _references(self) -> list[tuple[Table, Column]]:
        tables = dict.fromkeys(t for t in (*self.tables, *self._saved) if t.references)
        return [(table, column) for table in tables for column in table.references]
