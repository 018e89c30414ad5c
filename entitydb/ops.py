"""Operations for a game's revisions. Each changes a table and its history alike.

Types and fields are named as in the database. `using` is a SQL expression over the row's own
fields and `game_object_id`. A type is written as in a class, with `Literal["A", "B"]` for an enum.
"""

import typing
from collections.abc import Iterable, Mapping
from dataclasses import replace
from types import EllipsisType
from typing import Any, Literal

from entitydb.databases.text import parameter_names, quote
from entitydb.errors import SchemaError
from entitydb.migration import moving
from entitydb.migration.comparison import apply_safe, compare_all
from entitydb.migration.editor import count_rows
from entitydb.migration.revisions import current_editor
from entitydb.schema.annotations import split_optional
from entitydb.schema.components import typed_column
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
    owners = [t for t in editor.declared if table in (t.name, *t.renamed_from)]
    for heir in (c for t in owners for c in t.columns if field in c.renamed_from):
        raise SchemaError(
            f"It drops {table}.{field}, but the code says that this is now {heir.name}. Delete "
            "that drop_field to keep the values, or the renamed_from to lose them."
        )
    with editor.altering(table) as (draft,):
        held = f"{quote(draft.column(field).name)} IS NOT NULL"
        editor.note_loss(f"{table}.{field}", "value", count_rows(editor.store, draft.table, held))
        draft.drop(field)
    editor.report.steps.append(f"drop {table}.{field}")


def drop_type(table: str) -> None:
    """Discard a component, resource or event type and all its rows."""
    editor = current_editor()
    editor.drop_type(editor.table(table))


def convert_field(table: str, field: str, to: Any, *, using: str | EllipsisType) -> None:
    """Replace a field's values, and its type."""
    editor, new = current_editor(), _column(table, field, to)
    expression = _expression(table, field, using)
    with editor.altering(table) as (draft,):
        old = draft.column(field)
        counts = count_rows(editor.store, draft.table, f"{quote(field)} IS NOT NULL")
        editor.note_loss(f"{table}.{field} before converting", "value", counts)
        draft.convert(replace(new, renamed_from=old.renamed_from), expression)
    editor.report.steps.append(f"convert {table}.{field} to {new.type_name}: {expression}")


def fill_field(table: str, field: str, type: Any, *, using: str | EllipsisType) -> None:
    """Add a field, and give it a value in every row."""
    editor, new = current_editor(), _column(table, field, type)
    expression = _expression(table, field, using)
    with editor.altering(table) as (draft,):
        draft.add(new)
        draft.fill(new, expression)
    editor.report.steps.append(f"add {table}.{field} ({new.type_name}): {expression}")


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
    listed = [fields] if isinstance(fields, str) else list(fields)
    moved = dict(fields) if isinstance(fields, Mapping) else dict(zip(listed, listed, strict=True))
    saved = editor.table(source)
    if strays := sorted(set(defaults or ()) - set(moved)) or sorted(set(moved) - set(saved.names)):
        raise SchemaError(
            f"{strays[0]!r} is not a field that moves from {source}, which has: "
            f"{', '.join(saved.names)}. Name fields and defaults as they are there."
        )
    if not moved:
        raise SchemaError(f"No field is named to move from {source}. List one or more.")
    stored = {c.name: c.default for c in saved.columns} | {
        name: to_stored(saved.column(name), value, source)
        for name, value in (defaults or {}).items()
    }
    moving.move_fields(editor, source, target, moved, stored)


def _column(table: str, name: str, annotation: Any) -> Column:
    base, optional = split_optional(annotation)
    if typing.get_origin(base) is Literal:
        return Column(name, "enum", optional, tuple(map(str, typing.get_args(base))))
    return replace(typed_column(table, name, annotation), declared_enum=None)


def _expression(table: str, field: str, using: str | EllipsisType) -> str:
    if not isinstance(using, str) or parameter_names(using):
        raise SchemaError(
            f"{table}.{field} needs its values. Replace `using=...` with a SQL expression over "
            "the row's fields, such as a constant or, to rename a member of an enum, "
            f"CASE {field} WHEN 'OLD' THEN 'NEW' ELSE {field} END."
        )
    return using
