"""Change a type's fields, in its table and in its past alike."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from entitydb.databases import clauses
from entitydb.databases.clauses import Element, Parameter
from entitydb.errors import InvalidValue, SchemaError, SQLError
from entitydb.migration import constraints
from entitydb.migration.editor import Editor
from entitydb.migration.places import Counts, Place, count_rows, places, stored
from entitydb.schema.fields.scalars import TEXTUAL
from entitydb.schema.tables import ENDS, Column, Table
from entitydb.schema.values import shown
from entitydb.storage import ddl

_SPARE = "entitydb_new"  # holds a field's new values, while they are worked out from the old


@contextmanager
def altering(
    editor: Editor, *names: str, renames: Mapping[str, str] | None = None
) -> Iterator[list["Alteration"]]:
    """Lift the constraints of types while a block changes their fields.

    `renames`, of the first type's fields, come while users' views are there to follow them.
    """
    alterations = [Alteration(editor, editor.table(name)) for name in names]
    for old, new in (renames or {}).items():
        with editor.db.translating():
            alterations[0].rename(old, new)
    with editor.unguarded(*(alteration.table for alteration in alterations)):
        for alteration in alterations:
            constraints.lift(editor, alteration.original, alteration.table)
        yield alterations
        for alteration in alterations:
            constraints.impose(editor, alteration.original, alteration.table, alteration.unchecked)


class Alteration:
    """A type in the middle of a change. `table` describes its columns as they stand."""

    def __init__(self, editor: Editor, table: Table) -> None:
        self.editor, self.store = editor, editor.store
        self.original = self.table = table
        self.places = places(self.store, table)
        self.unchecked: set[str] = set()  # fields with new values, which may break their rules

    def column(self, name: str) -> Column:
        if name not in self.table.names:
            fields = ", ".join(self.table.names) or "none"
            raise SchemaError(f"{self.table.name} has no field {shown(name)}. It has: {fields}.")
        return self.table.column(name)

    def count_values(self, name: str) -> Counts:
        return count_rows(self.store, self.table, stored(self.column(name).name).is_not(None))

    def redeclare(self, name: str, column: Column) -> None:
        """Change what the description says of a field."""
        columns = tuple(column if old.name == name else old for old in self.table.columns)
        self.table = replace(self.table, columns=columns)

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

    def fill(self, column: Column, expression: Element) -> None:
        """Set a field in every row to an expression over that row."""
        self._fill(column, expression, into=column.name)

    def convert(self, column: Column, expression: Element) -> None:
        """Give a field another type, and the values of an expression as `fill` does."""
        self._add_column(_SPARE, column.kind)
        self._fill(column, expression, into=_SPARE)
        with self._setting_aside_dependents(column.name):
            self._drop_column(column.name)
            self._rename_column(_SPARE, column.name)
        self.redeclare(column.name, column)

    def drop(self, name: str) -> None:
        dropped = self.column(name)
        with self._setting_aside_dependents(name):
            self._drop_column(name)
        columns = tuple(column for column in self.table.columns if column != dropped)
        space = () if name in self.table.space else self.table.space
        unique = () if name in self.table.unique else self.table.unique
        self.table = replace(self.table, columns=columns, space=space, unique=unique)
        self._lose_end(name)

    def rename(self, old: str, new: str) -> None:
        column = self.column(old)
        self._rename_column(old, new)
        self.redeclare(old, replace(column, name=new, renamed_from=(*column.renamed_from, old)))
        space = tuple(new if axis == old else axis for axis in self.table.space)
        unique = tuple(new if name == old else name for name in self.table.unique)
        self.table = replace(self.table, space=space, unique=unique)
        self._lose_end(old)

    def _lose_end(self, name: str) -> None:
        if name in ENDS:
            self.table = replace(self.table, link=None)

    def _fill(self, column: Column, expression: Element, into: str) -> None:
        self.unchecked.add(column.name)
        try:
            for place in self.places:
                value = place.evaluate(expression)
                if column.kind in ("int", "entity", "flag"):
                    self._require_whole(place, value)
                if column.kind in TEXTUAL:  # so that one revision's text serves on any database
                    value = clauses.Operation(self.store.dialect.typed("{0}", column.kind), [value])
                update = sa.update(clauses.table(place.name, into)).values({into: value})
                self.editor.run(update.where(place.holds_values))
        except (SQLError, InvalidValue) as error:
            sql = self.store.db.text(expression)
            raise SchemaError(
                f"{self.table.name}.{column.name} cannot be set to {sql!r} as "
                f"{column.type_name}: {error} Mend that SQL in the revision."
            ) from None

    def _require_whole(self, place: Place, value: Element) -> None:
        """Refuse a fraction, which a database might round in silence."""
        if place.count(self.store, value != sa.cast(value, sa.BigInteger)):
            raise InvalidValue("it gives values that are not whole numbers.")

    def _setting_aside_dependents(self, name: str) -> AbstractContextManager[None]:
        editor = self.store.db.editor
        return editor.setting_aside(editor.dependents(self.table.name, name))

    def _add_column(self, name: str, kind: str, value: Any = None) -> None:
        dialect = self.store.dialect
        literal = None if value is None else dialect.literal(value, kind)
        for place in self.places:
            # A constant default fills a long history at no cost.
            default = ddl.raw_text(literal) if literal else None
            column = sa.Column(_quoted(name), dialect.types[kind], server_default=default)
            self.editor.op.add_column(_quoted(place.name), column)
            if value is not None and literal is None:
                update = sa.update(clauses.table(place.name, name))
                self.editor.run(update.values({name: Parameter("value", kind)}), {"value": value})

    def _drop_column(self, name: str) -> None:
        for place in self.places:
            self.editor.op.drop_column(_quoted(place.name), _quoted(name))

    def _rename_column(self, old: str, new: str) -> None:
        for place in self.places:
            table = _quoted(place.name)
            self.editor.op.alter_column(table, _quoted(old), new_column_name=_quoted(new))


def _quoted(name: str) -> sa.quoted_name:
    """Have Alembic quote a name, as it does not know all the reserved words."""
    return sa.quoted_name(name, True)
