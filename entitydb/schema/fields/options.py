"""Apply a field's default, and the options of `field`, to each of its columns."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, replace
from typing import Any

from entitydb.errors import DeclarationError, InvalidValue
from entitydb.schema.fields.composites import part_at
from entitydb.schema.fields.declaring import former_names
from entitydb.schema.fields.tree import Field, fields_of
from entitydb.schema.tables import Column, Role
from entitydb.schema.values import flatten, member


def configured(
    bare: Sequence[Column],
    spec: dataclasses.Field[Any],
    options: Mapping[str, Any],
    owner: str,
    role: Role,
) -> list[Column]:
    """Give the columns of one field its options and its default."""
    columns = [_with_options(column, bare, options) for column in bare]
    (declared_field,) = fields_of(columns)
    check_references(owner, role, declared_field)
    if spec.default_factory is not MISSING:
        empty = {list: "[]", dict: "{}"}.get(spec.default_factory)  # type: ignore[call-overload]
        make = spec.default_factory
        return [replace(c, default=empty, make_default=_maker_of_part(c, make)) for c in columns]
    if spec.default is MISSING:
        return columns
    try:
        row = flatten(declared_field, spec.default, owner)
    except InvalidValue as error:
        raise DeclarationError(f"The default of {error}") from None
    return [_with_default(c, spec.default, stored) for c, stored in zip(columns, row, strict=True)]


def _with_options(column: Column, columns: Sequence[Column], options: Mapping[str, Any]) -> Column:
    """Apply the options of `field` to one of its columns."""
    former = former_names(column, columns, options.get("renamed_from", ()))
    column = replace(column, **{**options, "renamed_from": former})
    if column.kind != "entity" and any(other.kind == "entity" for other in columns):
        return replace(column, on_despawn=None)
    return column


def _with_default(column: Column, default: Any, stored: Any) -> Column:
    if column.enum and stored is not None:  # by name, as a notebook may define the enum again
        return replace(column, default=stored, make_default=lambda: member(column, stored))
    plain = None if isinstance(stored, bytes) else stored
    return replace(column, default=plain, make_default=_maker_of_part(column, lambda: default))


def _maker_of_part(column: Column, make: Callable[[], Any]) -> Callable[[], Any]:
    if not column.path:
        return make
    return lambda: part_at(make(), column)


def check_references(owner: str, role: Role, whole: Field) -> None:
    for part in whole.walk():
        if not part.parts:
            _check_reference(f"{owner}.{part.dotted}", role, part.leaf)


def _check_reference(what: str, role: Role, column: Column) -> None:
    holds = column.kind == "entity" and role == "component"
    if column.on_despawn and not holds:
        raise DeclarationError(f"{what}: on_despawn is for Entity fields of components. Drop it.")
    if column.kind == "entity" and not column.optional and not column.on_despawn:
        if holds:
            raise DeclarationError(
                f"{what} must say what happens when its target despawns. Make it Entity | None, "
                "or use field(on_despawn='remove') or field(on_despawn='cascade')."
            )
        if role == "resource":
            raise DeclarationError(f"{what} may lose its target. Make it Entity | None.")
