"""Descriptions of tables. A save stores them, so it can be read with none of the game's code."""

import hashlib
import json
import keyword
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, Flag
from functools import cached_property
from typing import Any, Literal, NamedTuple

from entitydb.errors import DeclarationError
from entitydb.schema.fields.tree import Field, fields_of
from entitydb.schema.interop.notebook import latest

Kind = Literal[
    "int",
    "float",
    "bool",
    "str",
    "bytes",
    "enum",
    "entity",
    "list",
    "dict",
    "flag",
    "date",
    "datetime",
    "uuid",
]
Role = Literal["entities", "component", "resource", "event", "watch"]

ID = "game_object_id"
ENDS = ("source", "target")  # the fields of every link
EVENT_KEY = "entitydb_order"  # the column that puts events in order
DUE, SENDER = "entitydb_due", "entitydb_sender"  # of a delayed event: a tick, and a system or ""
NAME_BYTES = 63  # PostgreSQL cuts longer names, and any world may be forked to it
MAX_NAME_BYTES = NAME_BYTES - len("_history")  # of a type or a field
MAX_FIELDS = 500
_SYSTEM_COLUMNS = {"xmin", "xmax", "cmin", "cmax", "ctid", "tableoid"}


@dataclass(frozen=True)
class Column:
    """A plain field, or one part of a value. What only the code knows is not compared."""

    name: str
    kind: Kind
    optional: bool = False
    members: tuple[str, ...] = ()
    index: bool = False
    on_despawn: str | None = None
    default: int | float | str | None = None  # as stored; the column's default for SQL clients
    path: str = ""  # to a part, from its component: see fields/tree.py
    declared_enum: type[Enum] | None = field(default=None, compare=False)
    classes: tuple[type, ...] = field(default=(), compare=False)  # of the values on its path
    renamed_from: tuple[str, ...] = field(default=(), compare=False)
    make_default: Callable[[], Any] | None = field(default=None, compare=False)

    @property
    def enum(self) -> type[Enum] | None:
        """The field's enum, or what replaced it in a notebook if that has the same members."""
        newer = latest(self.declared_enum)
        if newer is self.declared_enum or {*members_of(newer or ())} != {*self.members}:
            return self.declared_enum
        return newer

    @property
    def is_json(self) -> bool:
        return self.kind in ("list", "dict")

    @property
    def type_name(self) -> str:
        name = {"entity": "Entity", "uuid": "UUID"}.get(self.kind, self.kind)
        if self.members:
            name = f"{'any' if self.kind == 'flag' else 'one'} of {', '.join(self.members)}"
        return f"{name} | None" if self.optional else name


class Key(NamedTuple):
    """Columns whose values no two entities share. A row with None in one of them has no key."""

    names: tuple[str, ...]
    symmetric: bool = False  # there are two columns, and their order does not count


@dataclass(frozen=True)
class Table:
    """One component, resource or event type, or a private table that is treated like one."""

    name: str
    role: Role
    columns: tuple[Column, ...] = ()
    space: tuple[str, ...] = ()
    is_enum: bool = False  # made by @enum_component
    # A watch table marks the rows of `source` that were added or changed since `system` last
    # ran. An event table with a source logs the rows removed from it, or if it `is_delayed`, the
    # events that are to go into it later.
    source: str | None = None
    system: str | None = None
    on: str | None = None
    unique: tuple[str, ...] = ()
    link: Literal["directed", "symmetric"] | None = None
    cls: type[Any] | None = field(default=None, compare=False)
    renamed_from: tuple[str, ...] = field(default=(), compare=False)

    def __hash__(self) -> int:
        return hash(self.name)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names of the columns. An instance's attributes are the `field_names`."""
        return tuple(column.name for column in self.columns)

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        return fields_of(self.columns)

    @cached_property
    def field_names(self) -> tuple[str, ...]:
        return tuple(field.name for field in self.fields)

    @cached_property
    def has_values(self) -> bool:
        """Whether any field has parts. If none has, fields and columns are one to one."""
        return any(column.path for column in self.columns)

    @cached_property
    def references(self) -> tuple[Column, ...]:
        """The columns that may not dangle. Ids in events may."""
        return tuple(c for c in self.columns if c.kind == "entity" and self.role != "event")

    @cached_property
    def keys(self) -> tuple[Key, ...]:
        pair = [Key(ENDS, self.link == "symmetric")] if self.link else []
        return (*pair, Key(self.unique)) if self.unique else tuple(pair)

    @cached_property
    def is_grid(self) -> bool:
        """Whether its coordinates are whole and unique, so that their index can be searched."""
        whole = all(self.column(axis).kind == "int" for axis in self.space)
        return bool(self.space) and whole and {*self.space} == {*self.unique}

    @cached_property
    def decoders(self) -> dict[bool, Callable[[Sequence[Any]], Any]]:
        """The functions from a row to an instance made so far, by whether it is frozen."""
        return {}

    @property
    def label(self) -> str:
        return self.cls.__name__ if self.cls else self.name

    @property
    def public(self) -> bool:
        return self.source is None

    @property
    def is_delayed(self) -> bool:
        return self.on == "delayed"

    def column(self, name: str) -> Column:
        return self.columns[self.names.index(name)]

    def field_named(self, name: str) -> Field:
        return self.fields[self.field_names.index(name)]

    def describe(self) -> dict[str, Any]:
        """Give the JSON form that saves and exports hold."""
        columns = [_set_fields(column, _COLUMN_KEYS) for column in self.columns]
        fields = _set_fields(self, _TABLE_KEYS).items()
        return {_SAVED_AS.get(key, key): value for key, value in fields} | {"columns": columns}

    @classmethod
    def from_description(cls, description: dict[str, Any]) -> "Table":
        columns = tuple(Column(**_with_tuples(column)) for column in description["columns"])
        names = {saved: name for name, saved in _SAVED_AS.items()}
        fields = {names.get(key, key): value for key, value in description.items()}
        return cls(**_with_tuples(fields | {"columns": columns}))


def members_of(enum: Iterable[Enum]) -> tuple[str, ...]:
    """Describe an enum. A flag is stored as a number, so its bits matter too, as in "READ=4"."""
    return tuple(f"{m.name}={m.value}" if isinstance(m, Flag) else m.name for m in enum)


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(v) if isinstance(v, list) else v for key, v in fields.items()}


_SHARED_KEYS = ("name", "renamed_from")
_TYPE_KEYS = ("kind", "optional", "members")
_COLUMN_KEYS = (*_SHARED_KEYS, *_TYPE_KEYS, "index", "on_despawn", "default", "path")
_OPTION_KEYS = ("space", "unique", "link")
_TABLE_KEYS = (*_SHARED_KEYS, "role", *_OPTION_KEYS, "is_enum", "source", "system", "on")
_SAVED_AS = {"is_enum": "machine"}  # keys that saves and exports spell otherwise
ENTITIES = Table("game_object", "entities")


def _set_fields(item: object, keys: tuple[str, ...]) -> dict[str, Any]:
    values = {key: getattr(item, key) for key in keys}
    return {k: v for k, v in values.items() if v or (k == "default" and v is not None)}


def digest(*parts: object) -> str:
    """Give a short, stable suffix for a generated name."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


def watch_table(system: str, source: str, on: str) -> Table:
    name = f"entitydb_{on}_{digest(system, source)}"
    return Table(name, "watch", source=source, system=system, on=on)


def _copied_columns(source: Table) -> tuple[Column, ...]:
    return tuple(replace(c, index=False, on_despawn=None, default=None) for c in source.columns)


def removed_table(source: Table) -> Table:
    name = f"entitydb_removed_{digest(source.name)}"
    return Table(name, "event", _copied_columns(source), source=source.name)


def delayed_table(source: Table) -> Table:
    name = f"entitydb_delayed_{digest(source.name)}"
    columns = Column(DUE, "int", index=True), Column(SENDER, "str"), *_copied_columns(source)
    return Table(name, "event", columns, source=source.name, on="delayed")


def following(follower: Table, source: Table) -> Table:
    """Give the private table that does for `source` what `follower` does for its own."""
    if follower.system is not None and follower.on in ("added", "changed", "removed"):
        return watch_table(follower.system, source.name, follower.on)
    return delayed_table(source) if source.role == "event" else removed_table(source)


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower().lstrip("_")


def check_names(table: Table) -> None:
    """Refuse the names that either database, or entitydb itself, would trip over."""
    name = table.name
    problem = None
    if not name.isidentifier() or name != name.lower() or name.startswith("_"):
        problem = "must be lower-case letters, digits and underscores, starting with a letter"
    elif len(name.encode()) > MAX_NAME_BYTES:
        problem = f"is longer than {MAX_NAME_BYTES} bytes"
    elif (
        name in ("game_object", "tick")
        or name.startswith(("entitydb_", "sqlite_", "pg_"))
        or name.endswith("_history")
    ):
        problem = "is reserved"
    if problem:
        raise DeclarationError(
            f"{table.label}: the table name {name!r} {problem}. Rename the class, or pass name=."
        )
    if len(table.columns) > MAX_FIELDS:
        raise DeclarationError(f"{table.label} has over {MAX_FIELDS} fields. Split it.")
    for part in (column for column in table.columns if column.path):
        if table.names.count(part.name) > 1:
            raise DeclarationError(
                f"{table.label}: {part.path.replace('?', '')} and another field would share the "
                f"column {part.name!r}. Rename one."
            )
    seen: set[str] = set()
    for column in table.names:
        if problem := _field_problem(column, seen):
            raise DeclarationError(
                f"{table.label}: the field name {column!r} {problem}. Rename it."
            )
        seen.add(column.lower())


def _field_problem(name: str, seen: set[str]) -> str | None:
    folded = name.lower()
    if not name.isidentifier() or keyword.iskeyword(name):
        return "is no Python name"
    if folded in {ID, "tick", *_SYSTEM_COLUMNS} or folded.startswith(("entitydb_", "__")):
        return "is reserved"
    if len(name.encode()) > MAX_NAME_BYTES:
        return f"is longer than {MAX_NAME_BYTES} bytes"
    return "differs from another only in case" if folded in seen else None
