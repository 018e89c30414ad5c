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
from entitydb.schema.tables import Column, Table
from entitydb.schema.values import shown, to_stored
from entitydb.world.world import World

Settings = dict[type[Any], dict[str, Any]]  # for each resource, the fields to set

_JSON_MARKS = re.compile(r'"(?:[^"\\]|\\.)*"|[\[\]{},]')
_BOOLEANS = {"true": True, "false": False, "1": True, "0": False}
_READERS: dict[str, tuple[Callable[[str], Any], str]] = {
    "int": (int, "an int"),
    "entity": (int, "an entity's id"),
    "float": (float, "a float"),
    "bool": (lambda text: _BOOLEANS[text.lower()], "true or false"),
    "str": (str, "text"),
    "bytes": (bytes.fromhex, "pairs of hexadecimal digits"),
    "list": (json.loads, "a JSON list"),
    "dict": (json.loads, "a JSON object"),
}


def parse_settings(app: App, texts: Iterable[str]) -> Settings:
    """Check every setting against the app's resources. No save is touched; the last one wins."""
    settings: Settings = {}
    for text in texts:
        table, column, value = _split(app, text)
        assert table.cls
        settings.setdefault(table.cls, {})[column.name] = _read(table, column, value)
    return settings


def parse_choices(app: App, texts: Iterable[str]) -> dict[str, list[Any]]:
    """Read settings that list values, as in `Rules.speed=1,2`. Naming a field again adds more."""
    choices: dict[str, list[Any]] = {}
    for text in texts:
        table, column, values = _split(app, text)
        read = [_read(table, column, value) for value in _listed(column, values)]
        choices.setdefault(f"{table.name}.{column.name}", []).extend(read)
    return choices


def field_named(app: App, name: str) -> tuple[Table, Column]:
    """Find the field that `Resource.field` names."""
    owner, _, field = name.strip().partition(".")
    table = table_of(_resource_named(app, owner), "resource")
    if field not in table.names:
        raise NotFound(f"{owner} has no field {field!r}. It has: {', '.join(table.names)}.")
    return table, table.column(field)


def _split(app: App, text: str) -> tuple[Table, Column, str]:
    name, equals, value = text.partition("=")
    if not (equals and "." in name):
        raise InvalidValue(f"The setting {shown(text)} must have the form Resource.field=value.")
    return *field_named(app, name), value


def _listed(column: Column, text: str) -> list[str]:
    """Split at commas, except those inside JSON, or inside text in double quotes."""
    if column.kind == "str":
        try:
            return next(csv.reader([text], strict=True)) or [""]
        except csv.Error:
            raise InvalidValue(
                f"Cannot split {shown(text)} into values for {column.name}. Put double quotes "
                'round text with a comma or line break, as in plain,"one, two".'
            ) from None
    values, depth, start = [], 0, 0
    for mark in _JSON_MARKS.finditer(text):
        if mark[0] in ("[", "{"):
            depth += 1
        elif mark[0] in ("]", "}"):
            depth -= 1
        elif mark[0] == "," and depth == 0:
            values.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*values, text[start:].strip()]


def starting_values(app: App, settings: Settings) -> list[Any]:
    """Give `app.open` its `resources` for a new world: the app's own, with the settings on top."""
    values, own = [], starting_resources(app)
    for cls, fields in settings.items():
        table = table_of(cls, "resource")
        if table in own:
            values.append(dataclasses.replace(own[table], **fields))
            continue
        for column in table.columns:
            if column.make_default is None and column.name not in fields:
                raise InvalidValue(f"{cls.__name__}.{column.name} has no default. Set it too.")
        values.append(cls(**fields))
    return values


def apply_settings(world: World, settings: Settings) -> list[tuple[str, Any, Any]]:
    """Write the settings that differ, all or none. Give the name, old and new value of each."""
    changes = []
    with world.transaction():
        for cls, fields in settings.items():
            old = world.resource(cls)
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


def _read(table: Table, column: Column, text: str) -> Any:
    if column.optional and text in ("None", "null"):
        return None
    read: Callable[[str], Any]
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
