"""Read `Resource.field=value` settings, and apply them to a new or a resumed world."""

import dataclasses
import json
from collections.abc import Callable, Iterable
from typing import Any

from entitydb import App, World
from entitydb.declare.components import table_of
from entitydb.declare.tables import Column, Table
from entitydb.declare.values import shown, to_stored
from entitydb.errors import InvalidValue, NotFound

Settings = dict[type[Any], dict[str, Any]]  # for each resource, the fields to set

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
        name, equals, value = text.partition("=")
        owner, dot, field = name.strip().partition(".")
        if not (equals and dot):
            raise InvalidValue(
                f"The setting {shown(text)} must have the form Resource.field=value."
            )
        cls = _resource_named(app, owner)
        table = table_of(cls, "resource")
        if field not in table.names:
            raise NotFound(f"{owner} has no field {field!r}. It has: {', '.join(table.names)}.")
        settings.setdefault(cls, {})[field] = _read(table, table.column(field), value)
    return settings


def starting_values(app: App, settings: Settings) -> list[Any]:
    """Give `app.open` its `resources` for a new world: the app's own, with the settings on top."""
    values, own = [], app._starting_resources()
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
    tables = [table for table in app._tables.values() if table.role == "resource"]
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
