"""The lines of a snapshot that come before its rows: the clock, then a description of each type.

People edit snapshots, and names go into SQL, so everything is checked on the way in.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

from entitydb.errors import InvalidValue
from entitydb.exchange.jsontext import parse_json
from entitydb.history.moments import Moment, first_key_of_tick
from entitydb.schema.components import check_shape
from entitydb.schema.fields.declaring import check_parts
from entitydb.schema.fields.options import check_references
from entitydb.schema.fields.scalars import TEXTUAL, from_json, has_sound_members
from entitydb.schema.fields.tree import steps_of
from entitydb.schema.tables import Column, Kind, Table, check_names, following
from entitydb.schema.values import real_number, shown, storable_text, to_stored, whole_number
from entitydb.storage.discards import read_positions
from entitydb.storage.opening import starting_values

FORMAT = 1
START, TYPE, END = "entitydb_snapshot", "entitydb_type", "entitydb_end"
_LAST_TICK = 2**30 - 2  # the keys of later ticks' events would pass 64 bits

Shape = Mapping[str, type]  # the JSON type of each key; `object` where it is checked later
_CLOCK: Shape = {
    **dict.fromkeys(("format", "tick", "seed", "next_id", "draws"), int),
    **dict.fromkeys(("time", "dt", "record_every"), object),
    **dict.fromkeys(("cursors", "starting_values"), dict),
}
_STARTING: Shape = {"seed": int, "resources": dict, "revisions": list}
_TABLE: Shape = {
    **dict.fromkeys(("name", "role", "link", "source", "system", "on"), str),
    **dict.fromkeys(("columns", "space", "unique", "renamed_from"), list),
    "machine": bool,
}
_COLUMN: Shape = {
    **dict.fromkeys(("name", "kind", "on_despawn", "path"), str),
    **dict.fromkeys(("members", "renamed_from"), list),
    **dict.fromkeys(("optional", "index"), bool),
    "default": object,
}
_PATH = re.compile(r"\w+\??(\.\w+\??)+")
_JSON_NAMES = {int: "an integer", str: "text", bool: "true or false", list: "a list"}


@dataclass(frozen=True)
class Header:
    """What the first line of a snapshot says."""

    tick: int
    state: dict[str, Any]  # as `Moment.state` gives it
    record_every: int | None
    starting_values: str

    @property
    def keys(self) -> range:
        """The keys that events can have been given so far."""
        return range(first_key_of_tick(self.tick + 1))


def header_of(moment: Moment) -> dict[str, Any]:
    state = moment.state()
    starting = starting_values(moment.store)
    return {
        "format": FORMAT,
        "tick": moment.tick,
        **state,
        "cursors": read_positions(json.loads(state["cursors"])),
        "record_every": moment.store.record_every,
        "starting_values": json.loads(json.dumps(json.loads(starting), sort_keys=True)),
    }


def read_header(given: dict[str, Any]) -> Header:
    if type(found := given.get("format")) is int and found > FORMAT:
        raise InvalidValue(
            f"This snapshot has format {shown(found)}, and this entitydb reads {FORMAT}. "
            "Upgrade entitydb."
        )
    _check_keys(given, _CLOCK, "the first line", *_CLOCK)
    storable_text(json.dumps(given, ensure_ascii=False), "This line")
    if found != FORMAT:
        raise InvalidValue(f"No snapshot has format {shown(found)}. Write {FORMAT}.")
    if whole_number(given["tick"], "tick", 0) > _LAST_TICK:
        raise InvalidValue(f"tick must be at most {_LAST_TICK}.")
    every = given["record_every"]
    state = {
        "time": real_number(given["time"], "time"),
        "dt": real_number(given["dt"], "dt"),
        "seed": whole_number(given["seed"], "seed"),
        "next_id": whole_number(given["next_id"], "next_id", 1),
        "draws": whole_number(given["draws"], "draws", 0),
        "cursors": json.dumps(given["cursors"], sort_keys=True),
    }
    every = None if every is None else whole_number(every, "record_every", 1)
    header = Header(given["tick"], state, every, _starting_values(given["starting_values"]))
    for name, cursor in given["cursors"].items():
        paired = type(cursor) is list and [*map(type, cursor)] == [str, int]
        if not (paired and cursor[1] in header.keys):
            raise InvalidValue(
                f"The cursor {shown(name)} must be a table's name and the key of an event that "
                f"was sent by tick {header.tick}, not {shown(cursor)}."
            )
    return header


def _starting_values(given: dict[str, Any]) -> str:
    _check_keys(given, _STARTING, "starting_values", "seed", "resources")
    for name, fields in given["resources"].items():
        if type(fields) is not dict or {list, dict} & {*map(type, fields.values())}:
            raise InvalidValue(f"The starting value of {shown(name)} must be an object of fields.")
    return json.dumps(given)


def _check_keys(given: Any, shape: Shape, what: str, *required: str) -> None:
    if type(given) is not dict:
        raise InvalidValue(f"Expected an object for {what}, not {shown(given)}.")
    if missing := [key for key in required if key not in given]:
        raise InvalidValue(f"The key {missing[0]!r} is missing from {what}.")
    for key, value in given.items():
        if key not in shape:
            raise InvalidValue(f"{shown(key)} is no key of {what}. It has: {', '.join(shape)}.")
        if shape[key] not in (object, type(value)):
            expected = _JSON_NAMES.get(shape[key], "an object")
            raise InvalidValue(f"In {what}, {key!r} must be {expected}, not {shown(value)}.")
        if shape[key] in (str, list) and key != "columns":
            for text in value if type(value) is list else [value]:
                if type(text) is not str:
                    raise InvalidValue(f"In {what}, {key!r} must list names, not {shown(text)}.")
                if "\0" in text:
                    raise InvalidValue(f"In {what}, {key!r} holds a NUL character. Remove it.")
                storable_text(text, repr(key))


def read_type(given: dict[str, Any], known: Mapping[str, Table]) -> Table:
    """Check a description by the rules of declarations. `known` holds the types above it."""
    _check_keys(given, _TABLE, "a type", "name", "role", "columns")
    for column in given["columns"]:
        _check_keys(column, _COLUMN, "a column", "name", "kind")
    table = Table.from_description(given)
    if table.name in known:
        raise InvalidValue(f"The type {table.name} is described twice. Keep one.")
    if not table.public:
        return _follower(table, known)
    if not table.name.isidentifier():
        raise InvalidValue(f"The name {shown(table.name)} must be lower-case letters and digits.")
    check_names(table)
    if table.role not in ("component", "resource", "event") or table.system or table.on:
        raise InvalidValue(f"{table.name} must have the role component, resource or event.")
    for column in table.columns:
        _check_column(table, column)
    _check_paths(table)
    for field in table.fields:
        check_references(table.name, table.role, field)
    if table.link not in (None, "directed", "symmetric"):
        raise InvalidValue(f"{table.name}: link must be 'directed' or 'symmetric'.")
    check_shape(table.name, table)
    states = [(c.name, c.kind, c.optional) for c in table.columns] == [("state", "enum", False)]
    if table.is_enum and not (states and table.role == "component"):
        raise InvalidValue(f"The state machine {table.name} must have one enum column, state.")
    return table


def _check_paths(table: Table) -> None:
    """Refuse paths that no declaration would give. Each column is one leaf of a tree of values."""
    seen: dict[tuple[str, ...], tuple[str, bool]] = {}
    for column in table.columns:
        steps, marked = steps_of(column), (column.path or column.name).split(".")
        fits = "_".join(steps) == column.name and column.optional == ("?" in column.path)
        sound = not column.path or (_PATH.fullmatch(column.path) and fits and not column.is_json)
        for depth, step in enumerate(marked, 1):
            node = step, depth == len(marked)
            sound = sound and seen.setdefault(tuple(steps[:depth]), node) == node
        if not sound:
            raise InvalidValue(
                f"{table.name}.{column.name} cannot have the path {shown(column.path)}. A column "
                'aim_x has "aim.x", or if aim is optional, "aim?.x".'
            )
    check_parts(table.name, table.columns)


def _follower(table: Table, known: Mapping[str, Table]) -> Table:
    """A private table follows from its source, so only that form is accepted."""
    source, role = known.get(table.source or ""), "event" if table.is_delayed else "component"
    if source and source.public and source.role == role and following(table, source) == table:
        return table
    raise InvalidValue(
        f"The private type {shown(table.name)} does not fit its source, {shown(table.source)}, "
        f"which must be {'an' if table.is_delayed else 'a'} {role} described above it, with the "
        "same columns."
    )


def _check_column(table: Table, column: Column) -> None:
    what = f"{table.name}.{column.name}"
    if column.kind not in get_args(Kind):
        kinds = ", ".join(get_args(Kind))
        raise InvalidValue(f"{what} has the kind {shown(column.kind)}. Use one of: {kinds}.")
    if not has_sound_members(column):
        raise InvalidValue(
            f"{what}: an enum has members, and they all differ. So has a flag, as in READ=4, and "
            "an int may list its values. No other kind has any."
        )
    if column.on_despawn not in (None, "remove", "cascade"):
        raise InvalidValue(f"{what}: on_despawn must be 'remove' or 'cascade'.")
    if (default := column.default) is not None:
        if column.is_json and type(default) is not str:
            empty = '"[]"' if column.kind == "list" else '"{}"'
            raise InvalidValue(f"The default of {what} must be JSON in quotes, such as {empty}.")
        value = parse_json(str(default)) if column.is_json else from_json(column, default)
        stored = to_stored(column, value, f"The default of {table.name}")
        if column.kind in TEXTUAL and stored != default:
            raise InvalidValue(f"The default of {what} must be written as {shown(stored)}.")
