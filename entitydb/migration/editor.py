"""Alter a type's table, its history and its log of removals alike, inside the open transaction."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from entitydb.databases.text import quote
from entitydb.errors import InvalidValue, SchemaError, SQLError
from entitydb.history.log import GONE, LOG_ID, Log
from entitydb.schema.tables import ID, Column, Table, check_names, removed_table, watch_table
from entitydb.schema.values import shown
from entitydb.storage import ddl
from entitydb.storage.store import Store

if TYPE_CHECKING:
    from alembic.operations import Operations

_SPARE = "entitydb_new"


@dataclass
class Report:
    """What a migration did, or in a dry run would do."""

    steps: list[str] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)
    sql: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Place:
    """A table that holds a type's fields."""

    name: str
    is_log: bool = False

    @property
    def rows(self) -> str:
        """The condition for the rows that hold values."""
        return f"{GONE} = 0" if self.is_log else "1 = 1"


def places(store: Store, table: Table) -> list[Place]:
    """List a type's table, and then those of its past."""
    found = [Place(table.name)]
    if store.recording and table.role != "event":
        found.append(Place(Log.of(store.catalog, table).name, is_log=True))
    return found + [Place(f.name) for f in store.catalog.followers(table) if f.role == "event"]


def count_rows(store: Store, table: Table, condition: str) -> tuple[int, int]:
    """Count the present rows and the past ones that meet a condition."""
    present, *past = (
        store.db.scalar(f"SELECT count(*) FROM {quote(p.name)} WHERE {p.rows} AND {condition}")
        for p in places(store, table)
    )
    return present, sum(past)


class Editor:
    """Makes the changes of one migration, and reports them."""

    def __init__(self, store: Store, declared: Sequence[Table]) -> None:
        self.store, self.db = store, store.db
        self.declared = declared  # the code's types
        self.report = Report()

    @cached_property
    def op(self) -> "Operations":
        from alembic.migration import MigrationContext  # slow to import
        from alembic.operations import Operations

        def note(_connection: Any, _cursor: Any, statement: str, *_: Any) -> None:
            self.report.sql.append(statement.strip())

        with self.db.translating():
            connection = self.db.connection
        sa.event.listen(connection, "before_cursor_execute", note)
        return Operations(MigrationContext.configure(connection))

    def run(self, sql: str, params: dict[str, Any] | None = None) -> int:
        self.report.sql.append(sql)
        return self.db.run(sql, params or {})

    def table(self, name: str) -> Table:
        table = self.store.catalog.tables.get(name)
        if table is None or not table.public or table.role == "entities":
            known = sorted(t.name for t in self.store.catalog if t.public and t.role != "entities")
            raise SchemaError(f"The save has no type {shown(name)}. It has: {', '.join(known)}.")
        return table

    def describe(self, old: Table, new: Table) -> None:
        self.db.run(
            "UPDATE entitydb_type SET description = :text WHERE number = :number",
            {"text": json.dumps(new.describe()), "number": self.store.catalog.numbers[old.name]},
        )

    @contextmanager
    def unguarded(self, *tables: Table) -> Iterator[None]:
        """Take away the triggers and views that stand in the way of ALTER, and then renew them."""
        self.store.advance_generation()
        with self.db.translating(), self.db.editor.altering([f"{t.name}_history" for t in tables]):
            yield
            self.store.catalog_changed()

    @contextmanager
    def altering(
        self, *names: str, renames: Mapping[str, str] | None = None
    ) -> Iterator[list["Draft"]]:
        """Lift the constraints of types while a block changes their fields.

        `renames`, of the first type's fields, come while users' views are there to follow them.
        """
        drafts = [Draft(self, self.table(name)) for name in names]
        for old, new in (renames or {}).items():
            with self.db.translating():
                drafts[0].rename(old, new)
        with self.unguarded(*(draft.table for draft in drafts)):
            for draft in drafts:
                draft.loosen()
            yield drafts
            for draft in drafts:
                draft.tighten()

    def add_types(self, tables: list[Table]) -> None:
        for table in self.store.ensure(tables):
            made = ddl.live_table(self.store.dialect, table)
            self.report.sql.append(ddl.create_sql(self.store.dialect, made))

    def rename_type(self, old: Table, name: str) -> None:
        new = replace(old, name=name, renamed_from=tuple({*old.renamed_from, old.name} - {name}))
        self.db.editor.free_names([name])
        if self.db.relations() & {name, f"{name}_history"}:
            raise SchemaError(f"{old.name} cannot be renamed: the save has another table {name!r}.")
        pairs = [(old, new)] + [
            (f, watch_table(f.system, name, f.on) if f.system and f.on else removed_table(new))
            for f in self.store.catalog.followers(old)
        ]
        with self.db.translating():  # first, while users' views are there to follow
            for before, after in pairs:
                self.op.rename_table(before.name, after.name)
        with self.unguarded(old):
            self.store.save_clock()
            for before, after in pairs:
                self.describe(before, after)
                self._rename_in_cursors(before, after)
            self.store.refresh(lock=False)
        self.report.steps.append(f"rename {old.name} to {name}")

    def _rename_in_cursors(self, old: Table, new: Table) -> None:
        form = "{}" if old.role == "watch" else "[{},"  # marks are also filed under their own name
        texts = {"old": form.format(json.dumps(old.name)), "new": form.format(json.dumps(new.name))}
        old_text, new_text = (self.store.dialect.typed(f":{name}", "str") for name in texts)
        if old.role in ("event", "watch"):
            for holder in ("entitydb_clock", "entitydb_moment"):
                update = f"UPDATE {holder} SET cursors = replace(cursors, {old_text}, {new_text})"
                self.db.run(update, texts)

    def drop_type(self, table: Table) -> None:
        self.note_loss(table.name, "row", count_rows(self.store, table, "1 = 1"))
        catalog = self.store.catalog
        with self.unguarded(table):
            for doomed in (table, *catalog.followers(table)):
                self.op.drop_table(doomed.name)
                if self.store.recording and doomed.role != "event":
                    self.op.drop_table(Log.of(catalog, doomed).name)
                number = catalog.numbers[doomed.name]
                self.db.run(f"DELETE FROM entitydb_type WHERE number = {number}")
                self.db.run(f"DELETE FROM entitydb_pending WHERE type = {number}")
        self.report.steps.append(f"drop {table.name}")

    def note_loss(self, what: str, unit: str, counts: tuple[int, int]) -> None:
        now, past = counts
        unit += "s" * (now != 1)
        self.report.losses.append(f"{what}: {now:,} {unit} now, and {past:,} in history")


class Draft:
    """A type in the middle of a change. `table` describes its columns as they now are."""

    def __init__(self, editor: Editor, table: Table) -> None:
        self.editor, self.store = editor, editor.store
        self.original = self.table = table
        self.places = places(self.store, table)
        self.unchecked: set[str] = set()  # fields with values that history has yet to vouch for

    def _constrained(self, table: Table) -> list[Table]:
        removals = any(f.role == "event" for f in self.store.catalog.followers(self.original))
        return [table, *[removed_table(table)] * removals]

    def loosen(self) -> None:
        dialect, number = self.store.dialect, self.store.catalog.numbers[self.table.name]
        for index in ddl.indexes(dialect, self.original, number):
            self.editor.run(f"DROP INDEX IF EXISTS {index.name}")
        for table in self._constrained(self.table):
            for sql in self.store.db.editor.redefinition(
                ddl.live_table(dialect, table, loose=True)
            ):
                self.editor.run(sql)

    def tighten(self) -> None:
        store, table = self.store, self.table
        check_names(table)
        for name in self.unchecked & set(table.names):
            self._check(table.column(name))
        for new, old in zip(
            self._constrained(table), self._constrained(self.original), strict=True
        ):
            for sql in store.db.editor.redefinition(ddl.live_table(store.dialect, new)):
                self.editor.run(sql)
            self.editor.describe(old, new)
        for index in ddl.indexes(store.dialect, table, store.catalog.numbers[table.name]):
            self.editor.run(ddl.create_sql(store.dialect, index))

    def _check(self, column: Column) -> None:
        name, what = quote(column.name), f"{self.table.name}.{column.name}"
        rules = [(rule, f"NOT ({test})") for rule, test in self.store.dialect.checks(column)]
        rules += [] if column.optional else [("must have a value", f"{name} IS NULL")]
        counts = [(rule, count_rows(self.store, self.original, broken)) for rule, broken in rules]
        if column in self.table.references:
            dead = f"{name} NOT IN (SELECT {ID} FROM game_object)"
            sql = (
                f"SELECT count(*) FROM {quote(self.table.name)} WHERE {name} IS NOT NULL AND {dead}"
            )
            counts.append(("must be a living entity", (self.store.db.scalar(sql), 0)))
        for rule, (now, past) in counts:
            if now or past:
                raise SchemaError(
                    f"{what} {rule}, but that would not hold for {now:,} of its rows now and "
                    f"{past:,} in history. Give those a value in the revision's SQL, or the "
                    "field a default."
                )

    def column(self, name: str) -> Column:
        if name not in self.table.names:
            fields = ", ".join(self.table.names) or "none"
            raise SchemaError(f"{self.table.name} has no field {shown(name)}. It has: {fields}.")
        return self.table.column(name)

    def redeclare(self, name: str, column: Column | None) -> None:
        """Change what the description says of a field, or with None, leave the field out."""
        columns = (column if old.name == name else old for old in self.table.columns)
        self.table = replace(self.table, columns=tuple(filter(None, columns)))

    def _add_column(self, name: str, kind: str, value: Any = None) -> None:
        dialect = self.store.dialect
        literal = None if value is None else dialect.literal(value, kind)
        for place in self.places:  # a constant default fills a long history at no cost
            default = ddl.raw_text(literal) if literal else None
            made = sa.Column(
                sa.quoted_name(name, True), dialect.types[kind], server_default=default
            )
            self.editor.op.add_column(sa.quoted_name(place.name, True), made)
            if value is not None and literal is None:
                update = f"UPDATE {quote(place.name)} SET {quote(name)} = :value"
                self.editor.run(update, {"value": value})

    def add(self, column: Column, value: Any = None) -> None:
        """Add a field with one stored value in every row."""
        if column.name in self.table.names:
            raise SchemaError(
                f"{self.table.name} already has the field {column.name!r}. If code that had these "
                "changes made the save, skip the revision with `entitydb migrate --stamp`."
            )
        self._add_column(column.name, column.kind, value)
        self.table = replace(self.table, columns=(*self.table.columns, column))
        if column.kind == "entity" or value is None:
            self.unchecked.add(column.name)

    def fill(self, column: Column, expression: str, name: str | None = None) -> None:
        """Set a field in every row to an expression over that row."""
        self.unchecked.add(column.name)
        try:
            for place in self.places:
                key = f"{LOG_ID} AS {ID}" if place.is_log else "1"
                value = f"(SELECT {expression} FROM (SELECT {key}) AS _key)"
                table, whole = quote(place.name), f"CAST({value} AS BIGINT)"
                fraction = f"SELECT 1 FROM {table} WHERE {place.rows} AND {value} <> {whole}"
                if column.kind in ("int", "entity") and self.store.db.rows(f"{fraction} LIMIT 1"):
                    raise InvalidValue("it gives values that are not whole numbers.")
                assignment = f"{quote(name or column.name)} = {value}"
                self.editor.run(f"UPDATE {table} SET {assignment} WHERE {place.rows}")
        except (SQLError, InvalidValue) as error:
            raise SchemaError(
                f"{self.table.name}.{column.name} cannot be set to {expression!r} as "
                f"{column.type_name}: {error} Mend that SQL in the revision."
            ) from None

    def convert(self, column: Column, expression: str) -> None:
        self._add_column(_SPARE, column.kind)
        self.fill(column, expression, _SPARE)
        with self._replacing(column.name):
            self._drop_column(column.name)
            self._rename_column(_SPARE, column.name)
        self.redeclare(column.name, column)

    def _replacing(self, name: str) -> AbstractContextManager[None]:
        db = self.store.db
        return db.editor.setting_aside(db.editor.dependents(self.table.name, name))

    def _drop_column(self, name: str) -> None:
        for place in self.places:
            self.editor.op.drop_column(sa.quoted_name(place.name, True), sa.quoted_name(name, True))

    def _rename_column(self, old: str, new: str) -> None:
        for place in self.places:
            table, column = sa.quoted_name(place.name, True), sa.quoted_name(old, True)
            self.editor.op.alter_column(table, column, new_column_name=sa.quoted_name(new, True))

    def drop(self, name: str) -> None:
        with self._replacing(self.column(name).name):
            self._drop_column(name)
        self.redeclare(name, None)
        if name in self.table.space:
            self.table = replace(self.table, space=())

    def rename(self, old: str, new: str) -> None:
        column = self.column(old)
        self._rename_column(old, new)
        self.redeclare(old, replace(column, name=new, renamed_from=(*column.renamed_from, old)))
        space = tuple(new if axis == old else axis for axis in self.table.space)
        self.table = replace(self.table, space=space)
