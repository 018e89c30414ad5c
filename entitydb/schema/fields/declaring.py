"""Spread a field whose type is a value, such as `Vec2`, over a column for each of its parts."""

import dataclasses
import sys
import typing
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NewType

from entitydb.errors import DeclarationError
from entitydb.schema.annotations import (
    annotation_name,
    caller_names,
    check_defined,
    hints,
    split_optional,
    unaliased,
)
from entitydb.schema.fields.tree import fields_of, part_names, steps_of
from entitydb.schema.tables import MAX_FIELDS, Column

Typed = Callable[[str, str, Any], Column]  # from an owner, a name and a plain type
_DEEPEST = 20  # a column's name has no room for more levels


def columns_of(owner: str, name: str, annotation: Any, typed: Typed) -> tuple[Column, ...]:
    """Give a field's columns: its own, or those of its parts."""
    if _parts(f"{owner}.{name}", annotation) is None:
        return (typed(owner, name, annotation),)
    columns: list[Column] = []
    for path, classes, leaf in _leaves(owner, name, annotation, ()):
        dotted = path.replace("?", "")
        column = typed(owner, dotted, leaf)
        if column.is_json:
            raise DeclarationError(
                f"{owner}.{dotted} is a {column.kind}, which can change, and a value cannot. "
                f"Make it a field of {owner} itself."
            )
        path += "?" if column.optional else ""
        flat = dotted.replace(".", "_")
        columns.append(replace(column, name=flat, optional="?" in path, path=path, classes=classes))
        if len(columns) > MAX_FIELDS:
            raise DeclarationError(f"{owner}.{name} has over {MAX_FIELDS} parts. Split it.")
    check_parts(owner, columns)
    return tuple(columns)


def _leaves(
    owner: str, path: str, annotation: Any, classes: tuple[type, ...]
) -> Iterator[tuple[str, tuple[type, ...], Any]]:
    """Yield the path to each plain part, the classes of the values on the way, and its type."""
    what = f"{owner}.{path.replace('?', '')}"
    check_defined(what, annotation)
    if (found := _parts(what, annotation)) is None:
        yield path, classes, annotation
        return
    cls, parts = found
    if len(classes) >= _DEEPEST or (cls is not tuple and cls in classes):
        raise DeclarationError(
            f"{what}: a value cannot hold its own type, as it has fixed columns. Make each an "
            "entity, and refer to it with an Entity field."
        )
    path += "?" if split_optional(annotation)[1] else ""
    for name, part in parts.items():
        yield from _leaves(owner, f"{path}.{name}", part, (*classes, cls))


def _parts(what: str, annotation: Any) -> tuple[type, dict[str, Any]] | None:
    """Give the class of a value and the type of each part, or None for any other type."""
    cls = split_optional(annotation)[0]
    while isinstance(cls, NewType):
        cls = unaliased(cls.__supertype__)
    if cls is tuple or typing.get_origin(cls) is tuple:
        items = typing.get_args(cls)
        if not items or ... in items:
            raise DeclarationError(
                f"{what} cannot be stored as {annotation_name(annotation)}. Give the tuple a "
                "fixed length, as in tuple[int, int], or use a list."
            )
        return tuple, {str(place): item for place, item in enumerate(items)}
    if not isinstance(cls, type) or not (issubclass(cls, tuple) or dataclasses.is_dataclass(cls)):
        return None
    if hasattr(cls, "__members__"):  # an enum whose members are tuples or dataclasses
        return None
    _require_value(what, cls)
    module = getattr(sys.modules.get(cls.__module__), "__dict__", {})
    types, names = hints(cls, {**caller_names(), **module}), part_names(cls)
    if not names or not types.keys() >= set(names):
        raise DeclarationError(
            f"{what} cannot be stored as {cls.__name__}, which has no typed fields. Declare them, "
            "in a typing.NamedTuple or a frozen dataclass."
        )
    return cls, {name: types[name] for name in names}


def _require_value(what: str, cls: Any) -> None:
    if "__entitydb__" in vars(cls):
        raise DeclarationError(
            f"{what} cannot be stored as {cls.__name__}, which has a table of its own. Hold an "
            "Entity that has one, or make it a @dataclass(frozen=True)."
        )
    if not issubclass(cls, tuple) and not cls.__dataclass_params__.frozen:
        raise DeclarationError(
            f"{what} cannot be stored as {cls.__name__}, as a change to one of its parts would be "
            "lost. Make it a @dataclass(frozen=True)."
        )


def check_parts(owner: str, columns: Sequence[Column]) -> None:
    """Refuse a value that may be None if its columns could not tell whether it is."""
    for field in (part for whole in fields_of(columns) for part in whole.walk()):
        if field.optional and field.witness is None:
            raise DeclarationError(
                f"{owner}.{field.dotted} may be None, and so may each of its parts, so its columns "
                "could not tell the two apart. Make one part, or the whole, required."
            )


def spread(names: Sequence[str], columns: Sequence[Column]) -> tuple[str, ...]:
    """Turn names of fields, or of parts such as "at.x", into the names of their columns."""
    fields = {part.dotted: part for field in fields_of(columns) for part in field.walk()}
    return tuple(
        column
        for name in names
        for column in ([c.name for c in fields[name].columns] if name in fields else [name])
    )


def former_names(
    column: Column, columns: Sequence[Column], names: Sequence[str]
) -> tuple[str, ...]:
    """Give the names that one of a field's columns may be saved under, by its `renamed_from`.

    A value may have had another name, or have been one plain field for each of its columns.
    """
    names = [name.replace(".", "_") for name in names]
    if not column.path:
        return tuple(names)
    renamed = ["_".join([name, *steps_of(column)[1:]]) for name in names]
    gathered = [names[columns.index(column)]] if len(names) == len(columns) else []
    return (*renamed, *gathered)
