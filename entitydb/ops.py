"""Operations for a game's revisions. Each changes a table and its history alike.

Types and fields are named as in the database. `using` is a SQL expression over the row's own
fields and `game_object_id`. A type is written as in a class, with `Literal["A", "B"]` for an enum.
"""

import typing
from collections.abc import Iterable, Mapping
from dataclasses import replace
from types import EllipsisType
from typing import Any, Literal

import sqlalchemy as sa

from entitydb.databases.clauses import Element
from entitydb.databases.text import parameter_names
from entitydb.errors import SchemaError
from entitydb.migration import moving
from entitydb.migration.alteration import altering
from entitydb.migration.comparison import compare_all
from entitydb.migration.revisions import current_editor
from entitydb.migration.safe_changes import apply_safe
from entitydb.schema.annotations import split_optional
from entitydb.schema.components import typed_column
from entitydb.schema.fields.declaring import columns_of, spread
from entitydb.schema.fields.scalars import from_json
from entitydb.schema.tables import Column, Table
from entitydb.schema.values import to_stored

__all__ = ["convert_field", "drop_field", "drop_type", "expect", "fill_field", "move_fields"]


def expect(description: Mapping[str, Any]) -> None:
    """Give an older save the safe changes that a type had when the revision was written."""
    editor, table = current_editor(), Table.from_description(dict(description))
    (comparison,) = compare_all(editor.store, [table])
    if comparison.saved is None:
        editor.add_types([table])
        editor.report.steps.append(f"add {table.name}")
    else:
        apply_safe(editor, comparison)


def drop_field(table: str, field: str) -> None:
    """Discard a field and all its values."""
    editor = current_editor()
    for name in spread([field], editor.table(table).columns):
        _drop_column(table, name)


def _drop_column(table: str, field: str) -> None:
    editor = current_editor()
    owners = [t for t in editor.declared if table in (t.name, *t.renamed_from)]
    if heirs := [c.name for t in owners for c in t.columns if field in c.renamed_from]:
        raise SchemaError(
            f"It drops {table}.{field}, but the code says that this is now {heirs[0]}. Delete "
            "that drop_field to keep the values, or the renamed_from to lose them."
        )
    with altering(editor, table) as (alteration,):
        editor.report.note_loss(f"{table}.{field}", "value", alteration.count_values(field))
        alteration.drop(field)
    editor.report.steps.append(f"drop {table}.{field}")


def drop_type(table: str) -> None:
    """Discard a component, resource or event type and all its rows."""
    editor = current_editor()
    editor.drop_type(editor.table(table))


def convert_field(table: str, field: str, to: Any, *, using: str | EllipsisType) -> None:
    """Replace a field's values, and its type."""
    editor, new = current_editor(), _column(table, field, to)
    expression = _expression(table, field, using)
    with altering(editor, table) as (alteration,):
        old = alteration.column(field)
        counts = alteration.count_values(field)
        editor.report.note_loss(f"{table}.{field} before converting", "value", counts)
        alteration.convert(replace(new, renamed_from=old.renamed_from), expression)
    editor.report.steps.append(f"convert {table}.{field} to {new.type_name}: {using}")


def fill_field(table: str, field: str, type: Any, *, using: str | EllipsisType) -> None:
    """Add a field, and give it a value in every row."""
    editor, new = current_editor(), _column(table, field, type)
    expression = _expression(table, field, using)
    with altering(editor, table) as (alteration,):
        alteration.add(new)
        alteration.fill(new, expression)
    editor.report.steps.append(f"add {table}.{field} ({new.type_name}): {using}")


def move_fields(
    source: str,
    target: str,
    fields: Iterable[str] | Mapping[str, str],
    *,
    defaults: Mapping[str, Any] | None = None,
) -> None:
    """Move fields to another component, which is created if need be; a mapping also renames them.

    `defaults` are for entities that have the target but not the source.
    """
    editor = current_editor()
    saved, defaults = editor.table(source), defaults or {}
    moved = {
        column: new + column.removeprefix(old)
        for old, new in _new_names(fields).items()
        for column in spread([old], saved.columns)
    }
    strays = (defaults.keys() - moved.keys()) or (moved.keys() - set(saved.names))
    if strays:
        raise SchemaError(
            f"{min(strays)!r} is not a field that moves from {source}, which has: "
            f"{', '.join(saved.names)}. Name fields and defaults as they are there."
        )
    if not moved:
        raise SchemaError(f"No field is named to move from {source}. List one or more.")
    stored: dict[str, object] = {column.name: column.default for column in saved.columns}
    for name, value in defaults.items():
        stored[name] = to_stored(saved.column(name), from_json(saved.column(name), value), source)
    moving.move_fields(editor, source, target, moved, stored)


def _new_names(fields: Iterable[str] | Mapping[str, str]) -> dict[str, str]:
    if isinstance(fields, Mapping):
        return dict(fields)
    if isinstance(fields, str):
        return {fields: fields}
    return {name: name for name in fields}


def _column(table: str, name: str, annotation: Any) -> Column:
    base, optional = split_optional(annotation)
    if typing.get_origin(base) is Literal and {*map(type, typing.get_args(base))} == {str}:
        return Column(name, "enum", optional, typing.get_args(base))
    column, *_ = columns_of(table, name, annotation, typed_column)
    if column.path:
        raise SchemaError(f"{table}.{name} has parts. Take each column in turn, as {column.name}.")
    return replace(column, declared_enum=None)


def _expression(table: str, field: str, using: str | EllipsisType) -> Element:
    """Wrap a revision's SQL, which reaches the database as it is written."""
    if not isinstance(using, str) or parameter_names(using):
        raise SchemaError(
            f"{table}.{field} needs its values. Replace `using=...` with a SQL expression over "
            "the row's fields, such as a constant or, to rename a member of an enum, "
            f"CASE {field} WHEN 'OLD' THEN 'NEW' ELSE {field} END."
        )
    return sa.literal_column(using)
