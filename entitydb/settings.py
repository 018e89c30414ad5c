"""Read `Resource.field=value` settings, and apply them to a new or a resumed world."""

import csv
import dataclasses
import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from entitydb.app import App, definition_of, starting_resources
from entitydb.errors import InvalidValue, NotFound
from entitydb.schema.components import table_of
from entitydb.schema.fields.composites import column_value, maker, parts_of
from entitydb.schema.fields.scalars import TEXTUAL, from_text
from entitydb.schema.fields.tree import Field, check_whole, steps_of
from entitydb.schema.tables import Column, Table
from entitydb.schema.values import field_loader, loader, shown, to_stored
from entitydb.world.world import World

Settings = dict[type[Any], dict[str, Any]]  # for each resource, the value to set for each column

_JSON_MARKS = re.compile(r'"(?:[^"\\]|\\.)*"|[\[\]{}(),]')
_BRACKETED = re.compile(r"\((.+)\)|\[(.+)\]", re.DOTALL)
_BOOLEANS = {"true": True, "false": False, "1": True, "0": False}
_READERS: dict[str, tuple[Callable[[str], Any], str]] = {
    "int": (int, "an int"),
    "entity": (int, "an entity's id"),
    "float": (float, "a float"),
    "bool": (lambda text: _BOOLEANS[text.lower()], "true or false"),
    "str": (str, "text"),
    "enum": (str, "text"),  # a Literal
    "bytes": (bytes.fromhex, "pairs of hexadecimal digits"),
    "list": (json.loads, "a JSON list"),
    "dict": (json.loads, "a JSON object"),
}


def parse_settings(app: App, texts: Iterable[str]) -> Settings:
    """Check every setting against the app's resources. No save is touched; the last one wins."""
    settings: Settings = {}
    for text in texts:
        table, field, value = _split(app, text)
        assert table.cls
        settings.setdefault(table.cls, {}).update(by_column(field, _read(table, field, value)))
    return settings


def parse_choices(app: App, texts: Iterable[str]) -> dict[str, list[Any]]:
    """Read settings that list values, as in `Rules.speed=1,2`. Naming a field again adds more."""
    choices: dict[str, list[Any]] = {}
    for text in texts:
        table, field, values = _split(app, text)
        read = [_read(table, field, value) for value in _listed(field, values)]
        choices.setdefault(f"{table.name}.{field.dotted}", []).extend(read)
    return choices


def part_named(app: App, name: str) -> tuple[Table, Field]:
    """Find what `Resource.field` names, or the part of a value in `Resource.field.x`."""
    owner, _, wanted = name.strip().partition(".")
    table = table_of(_resource_named(app, owner), "resource")
    parts = [part for field in table.fields for part in field.walk()]
    for part in parts:
        if wanted == part.dotted or (not part.parts and wanted == part.columns[0].name):
            return table, part
    known = ", ".join(part.dotted for part in parts)
    raise NotFound(f"{owner} has no field {wanted!r}. It has: {known}.")


def field_named(app: App, name: str) -> tuple[Table, Column]:
    """Find the one column that a setting names."""
    table, field = part_named(app, name)
    if field.parts:
        raise InvalidValue(f"{name} has parts. Name one, as in {name}.{field.part_names[0]}.")
    return table, field.columns[0]


def by_column(field: Field, value: Any) -> dict[str, Any]:
    """Give the `Settings` of one resource that set a field, or a part, to a value that suits it."""
    if not field.parts:
        return {field.columns[0].name: value}
    held = [None] * len(field.parts) if value is None else parts_of(field, value)
    pairs = zip(field.parts, held or (), strict=True)
    return {name: item for part, given in pairs for name, item in by_column(part, given).items()}


def _split(app: App, text: str) -> tuple[Table, Field, str]:
    name, equals, value = text.partition("=")
    if not (equals and "." in name):
        raise InvalidValue(f"The setting {shown(text)} must have the form Resource.field=value.")
    return *part_named(app, name), value


def _listed(field: Field, text: str) -> list[str]:
    """Split at commas, except those inside brackets, or inside text in double quotes."""
    if not field.parts and field.leaf.kind == "str":
        try:
            return next(csv.reader([text], strict=True)) or [""]
        except csv.Error:
            raise InvalidValue(
                f"Cannot split {shown(text)} into values for {field.dotted}. Put double quotes "
                'round text with a comma or line break, as in plain,"one, two".'
            ) from None
    values, depth, start = [], 0, 0
    for mark in _JSON_MARKS.finditer(text):
        if mark[0] in ("[", "{", "("):
            depth += 1
        elif mark[0] in ("]", "}", ")"):
            depth -= 1
        elif mark[0] == "," and depth == 0:
            values.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*values, text[start:].strip()]


def starting_values(app: App, settings: Settings) -> list[Any]:
    """Give `app.open` its `resources` for a new world: the app's own, with the settings on top."""
    values, own = [], starting_resources(app)
    for cls, columns in settings.items():
        table = table_of(cls, "resource")
        if table in own:
            values.append(dataclasses.replace(own[table], **_fields(table, columns, own[table])))
            continue
        for column in table.columns:
            if column.make_default is None and column.name not in columns:
                name = ".".join(steps_of(column))
                raise InvalidValue(f"{cls.__name__}.{name} has no default. Set it too.")
        values.append(cls(**_fields(table, columns, None)))
    return values


def _fields(table: Table, columns: dict[str, Any], old: Any) -> dict[str, Any]:
    """Give the fields that settings touch. Their other parts are `old`'s, or else the defaults."""

    def part(column: Column) -> Any:
        if column.name in columns:
            return columns[column.name]
        if old is None and column.make_default:
            return column.make_default()
        return column_value(old, column)

    fields = {}
    for field in (f for f in table.fields if any(c.name in columns for c in f.columns)):
        if not field.parts:
            fields[field.name] = columns[field.name]
            continue
        row: list[Any] = [None] * len(table.columns)
        for place, column in zip(field.places, field.columns, strict=True):
            row[place] = to_stored(column, part(column), table.label)
        check_whole(field, row, table.label)
        fields[field.name] = field_loader(field)(row)
    return fields


def apply_settings(world: World, settings: Settings) -> list[tuple[str, Any, Any]]:
    """Write the settings that differ, all or none. Give the name, old and new value of each."""
    changes = []
    with world.transaction():
        for cls, columns in settings.items():
            old = world.resource(cls)
            fields = _fields(table_of(cls, "resource"), columns, old)
            new = {name: value for name, value in fields.items() if getattr(old, name) != value}
            if new:
                world.set_resource(dataclasses.replace(old, **new))
            changes += [(f"{cls.__name__}.{name}", getattr(old, name), new[name]) for name in new]
    return changes


def _resource_named(app: App, name: str) -> type[Any]:
    tables = [table for table in definition_of(app).tables if table.role == "resource"]
    for table in tables:
        if table.cls and name in (table.label, table.name):
            return table.cls
    known = ", ".join(table.label for table in tables) or "none"
    raise NotFound(f"The game has no resource named {name!r}. It has: {known}.")


def _read(table: Table, field: Field, text: str) -> Any:
    if field.optional and text in ("None", "null"):
        return None
    return _read_parts(table, field, text) if field.parts else _read_plain(table, field.leaf, text)


def _read_parts(table: Table, field: Field, text: str) -> Any:
    """Read a value as its parts in brackets, such as (3, 4)."""
    found = _BRACKETED.fullmatch(text.strip())
    texts = _listed(field, found[1] or found[2]) if found else []
    if len(texts) != len(field.parts):
        raise InvalidValue(
            f"{table.label}.{field.dotted} must be written as ({', '.join(field.part_names)}), "
            f"not {shown(text)}."
        )
    texts = [text[1:-1] if text[:1] == '"' == text[-1:] else text for text in texts]
    return maker(field)([_read(table, *pair) for pair in zip(field.parts, texts, strict=True)])


def _read_plain(table: Table, column: Column, text: str) -> Any:
    read: Callable[[str], Any]
    if column.kind in (*TEXTUAL, "flag"):
        load = loader(column)
        assert load
        return load(from_text(column, text, f"{table.label}.{column.name}"))
    if column.enum:
        read, expected = column.enum.__members__.__getitem__, column.type_name
    else:
        read, expected = _READERS[column.kind]
    try:
        value = read(text)
    except (ValueError, KeyError, RecursionError):
        raise InvalidValue(
            f"{table.label}.{column.name} must be {expected}, not {shown(text)}."
        ) from None
    to_stored(column, value, table.label)  # refuses NaN, too many bits, or the wrong kind of JSON
    return value
