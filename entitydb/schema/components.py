"""The decorators that turn classes into tables."""

import dataclasses
import typing
from collections.abc import Callable, Iterable, Sequence
from dataclasses import MISSING, dataclass, replace
from datetime import date, datetime
from enum import Enum, Flag
from typing import Any, Generic, Literal, NewType, TypeVar, dataclass_transform, overload
from uuid import UUID

from entitydb.errors import DeclarationError, InvalidValue
from entitydb.schema.annotations import (
    annotated_names,
    annotation_name,
    caller_names,
    check_defined,
    hints,
    split_optional,
    unaliased,
)
from entitydb.schema.fields.declaring import columns_of, spread
from entitydb.schema.fields.options import configured
from entitydb.schema.fields.scalars import flag_column, literal_column
from entitydb.schema.fields.tree import steps_of
from entitydb.schema.guards import guard_writes
from entitydb.schema.interop.foreign import native
from entitydb.schema.namesakes import require_one_type
from entitydb.schema.tables import (
    ENDS,
    Column,
    Kind,
    Role,
    Table,
    check_names,
    members_of,
    snake_case,
)
from entitydb.schema.values import shown

T = TypeVar("T")
E = TypeVar("E", bound=Enum)
Entity = NewType("Entity", int)
Names = str | tuple[str, ...] | None  # a former name, or several

MAX_KEY_COLUMNS = 32  # the most that PostgreSQL puts in one index

_KINDS: dict[Any, Kind] = {
    int: "int",
    float: "float",
    bool: "bool",
    str: "str",
    bytes: "bytes",
    list: "list",
    dict: "dict",
    Entity: "entity",
    date: "date",
    datetime: "datetime",
    UUID: "uuid",
}


def _names(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(native(names) or ())


def _key_names(unique: Any) -> tuple[str, ...]:
    unique = native(unique)
    names = () if unique is None else unique if isinstance(unique, tuple | list) else (unique,)
    if not all(isinstance(name, str) for name in names):
        raise DeclarationError(
            f"unique must name fields, as in unique='name' or unique=('x', 'y'), "
            f"not {shown(unique)}."
        )
    return tuple(map(str, names))


def field(
    *,
    default: Any = MISSING,
    default_factory: Any = MISSING,
    index: bool = False,
    renamed_from: Names = None,
    on_despawn: Literal["remove", "cascade"] | None = None,
) -> Any:
    """Give a field a default, an index, its former name, or a rule for when its target despawns."""
    if on_despawn not in (None, "remove", "cascade"):
        raise DeclarationError(f"on_despawn must be 'remove' or 'cascade', not {on_despawn!r}.")
    if default is not MISSING and default_factory is not MISSING:
        raise DeclarationError("A field takes default or default_factory, not both.")
    options = {"index": bool(index), "renamed_from": _names(renamed_from), "on_despawn": on_despawn}
    return dataclasses.field(
        default=default, default_factory=default_factory, metadata={"entitydb": options}
    )


@overload
def component(cls: type[T], /) -> type[T]: ...
@overload
def component(
    *,
    name: str | None = None,
    renamed_from: Names = None,
    space: str | tuple[str, ...] = (),
    unique: Names = None,
    symmetric: bool = False,
) -> Callable[[type[T]], type[T]]: ...
@dataclass_transform(field_specifiers=(field,))
def component(
    cls: Any = None,
    /,
    *,
    name: str | None = None,
    renamed_from: Names = None,
    space: str | tuple[str, ...] = (),
    unique: Names = None,
    symmetric: bool = False,
) -> Any:
    """Make a class a dataclass and a table keyed by `game_object_id`."""
    return _decorator(cls, "component", name, renamed_from, space, _key_names(unique), symmetric)


@overload
def resource(cls: type[T], /) -> type[T]: ...
@overload
def resource(
    *, name: str | None = None, renamed_from: Names = None
) -> Callable[[type[T]], type[T]]: ...
@dataclass_transform(field_specifiers=(field,))
def resource(cls: Any = None, /, *, name: str | None = None, renamed_from: Names = None) -> Any:
    """Make a class a dataclass of which each world holds one value."""
    return _decorator(cls, "resource", name, renamed_from)


@overload
def event(cls: type[T], /) -> type[T]: ...
@overload
def event(
    *, name: str | None = None, renamed_from: Names = None
) -> Callable[[type[T]], type[T]]: ...
@dataclass_transform(field_specifiers=(field,))
def event(cls: Any = None, /, *, name: str | None = None, renamed_from: Names = None) -> Any:
    """Make a class a message, with a table that logs each one sent."""
    return _decorator(cls, "event", name, renamed_from)


@overload
def enum_component(cls: type[E], /) -> type[E]: ...
@overload
def enum_component(
    *, name: str | None = None, renamed_from: Names = None
) -> Callable[[type[E]], type[E]]: ...
def enum_component(
    cls: Any = None, /, *, name: str | None = None, renamed_from: Names = None
) -> Any:
    """Make an `Enum` a state machine: each member is a component value and a filter."""

    def declare(cls: Any) -> Any:
        if not (isinstance(cls, type) and issubclass(cls, Enum)):
            raise DeclarationError(f"@enum_component needs an Enum, not {annotation_name(cls)}.")
        if issubclass(cls, Flag):
            raise DeclarationError(f"{cls.__name__} is a Flag, not one state. Make it a field.")
        state = typed_column(cls.__name__, "state", cls)
        return _attach(cls, Table("", "component", (state,), is_enum=True), name, renamed_from)

    return declare if cls is None else declare(cls)


def _decorator(
    cls: Any,
    role: Role,
    name: str | None,
    renamed_from: Names,
    space: Iterable[str] = (),
    unique: tuple[str, ...] = (),
    symmetric: bool = False,
) -> Any:
    def declare(cls: Any) -> Any:
        _make_dataclass(cls, role)
        annotations = hints(cls, caller_names())
        specs = dataclasses.fields(cls)
        columns = tuple(c for f in specs for c in _columns(cls, role, f, annotations[f.name]))
        table = Table("", role, columns, _spatial_columns(space, columns))
        table = replace(table, unique=spread(unique, columns), link=_link_kind(cls, symmetric))
        check_shape(cls.__name__, table)
        guard_writes(cls, table)
        return _attach(cls, table, name, renamed_from)

    return declare if cls is None else declare(cls)


def _link_kind(cls: type, symmetric: bool) -> Literal["directed", "symmetric"] | None:
    if issubclass(cls, Link):
        return "symmetric" if symmetric else "directed"
    if symmetric:
        raise DeclarationError(f"symmetric is for links. Write class {cls.__name__}(Link).")
    return None


def _spatial_columns(space: Iterable[str], columns: Sequence[Column]) -> tuple[str, ...]:
    whole = isinstance(space, str) and space in {steps_of(column)[0] for column in columns}
    return spread([str(space)] if whole else [*map(native, space)], columns)  # "xy" names two


def _columns(cls: type, role: Role, spec: dataclasses.Field[Any], annotation: Any) -> list[Column]:
    owner = cls.__name__
    check_defined(owner, annotation)
    options = spec.metadata.get("entitydb", {})
    if issubclass(cls, Link) and spec.name in ENDS and role == "component":
        options = {**options, "on_despawn": options.get("on_despawn") or "cascade"}
    bare = columns_of(owner, spec.name, annotation, typed_column)
    return configured(bare, spec, options, owner, role)


def _attach(cls: Any, table: Table, name: str | None, renamed_from: Names) -> Any:
    name = snake_case(cls.__name__) if name is None else str(name)
    table = replace(
        table, name=name, cls=cls, renamed_from=tuple(map(snake_case, _names(renamed_from)))
    )
    check_names(table)
    cls.__entitydb__ = table
    return cls


def _make_dataclass(cls: Any, role: str) -> None:
    if not isinstance(cls, type):
        raise DeclarationError(f"@{role} goes on a class, not {shown(cls)}. Pass options by name.")
    if issubclass(cls, Enum):
        raise DeclarationError(f"{cls.__name__} is an Enum. Use @enum_component.")
    options = vars(cls).get("__dataclass_params__")
    if "__slots__" in vars(cls) or issubclass(cls, tuple) or (options and options.frozen):
        raise DeclarationError(f"{cls.__name__}: @{role} needs a plain class, not frozen or slots.")
    annotated = annotated_names(cls)
    for name, value in vars(cls).items():
        value = native(value)
        plain = isinstance(value, int | float | str | bytes | Enum)
        if plain and name.islower() and not name.startswith("_") and name not in annotated:
            raise DeclarationError(
                f"{cls.__name__}.{name} has no type, so it would not be a field. Write "
                f"`{name}: {type(value).__name__} = ...`, or mark a constant with ClassVar."
            )
    if options is None:
        try:
            dataclass(cls)
        except (TypeError, ValueError) as error:
            raise DeclarationError(f"{cls.__name__}: {error}.") from None


def typed_column(owner: str, name: str, annotation: Any) -> Column:
    base, optional = split_optional(annotation)
    while isinstance(base, NewType) and base not in _KINDS:
        base = unaliased(base.__supertype__)
    if typing.get_origin(base) is Literal:
        return literal_column(f"{owner}.{name}", name, base, optional)
    if isinstance(base, type) and issubclass(base, Flag):
        return flag_column(f"{owner}.{name}", name, base, optional)
    if isinstance(base, type) and issubclass(base, Enum):
        members = members_of(base)
        if not members:
            raise DeclarationError(f"{owner}.{name}: {base.__name__} has no members. Add one.")
        return Column(name, "enum", optional, members, declared_enum=base)
    kind = _KINDS.get(typing.get_origin(base) or base)
    if kind is None:
        raise DeclarationError(
            f"{owner}.{name} cannot be stored as {annotation_name(annotation)}. Use int, float, "
            "bool, str, bytes, an Enum, a Literal, Entity, date, datetime, UUID, list, dict, a "
            "fixed tuple, a NamedTuple or a frozen dataclass, or one of them | None."
        )
    return Column(name, kind, optional)


def check_shape(label: str, table: Table) -> None:
    if table.role == "resource" and not table.columns:
        raise DeclarationError(f"The resource {label} has no fields. Give it one.")
    _check_unique(label, table)
    if table.link:
        _check_link(label, table)
    numeric = {c.name for c in table.columns if c.kind in ("int", "float") and not c.optional}
    space = table.space
    if space and not (len(set(space)) == len(space) in (2, 3) and numeric.issuperset(space)):
        raise DeclarationError(
            f"{label}: space must name two or three of its required int or float fields, "
            "as in space=('x', 'y'), or one value of them, such as a Vec2."
        )


def _check_unique(label: str, table: Table) -> None:
    unique = table.unique
    plain = [f for f in table.fields if table.role == "component" and not f.columns[0].is_json]
    whole = [c.name for f in plain if f.columns[0].name in unique for c in f.columns]
    if sorted(unique) != sorted(whole) or len(unique) > MAX_KEY_COLUMNS:
        raise DeclarationError(
            f"{label}: unique must name different, whole fields, with up to {MAX_KEY_COLUMNS} "
            f"columns and no list or dict, not {shown(unique)}. Choose from: "
            f"{', '.join(field.name for field in plain) or 'none'}."
        )


def _check_link(label: str, table: Table) -> None:
    if table.role != "component":
        raise DeclarationError(f"{label} is a Link, so it must be declared with @component.")
    ends = [(c.name, c.kind, c.optional, c.on_despawn) for c in table.columns[:2]]
    if ends != [(name, "entity", False, "cascade") for name in ENDS]:
        raise DeclarationError(
            f"{label} is a Link, so its first fields are source and target, each an Entity with "
            "which it despawns. Leave those as Link has them, and list Link last among the bases."
        )


def declared(cls: Any) -> Table | None:
    """Give the table of a decorated class, or None for anything else."""
    table: Table | None = vars(cls).get("__entitydb__") if isinstance(cls, type) else None
    return table


def _a(role: str) -> str:
    return "an event" if role == "event" else f"a {role}"


def table_of(cls: Any, role: str = "component") -> Table:
    """Give the table of a class that must have been declared in the given role."""
    table = declared(cls)
    if table is not None and table.role == role:
        return table
    if (meant := unaliased(cls)) is not cls:
        return table_of(meant, role)
    if table is not None:
        raise InvalidValue(
            f"{table.label} is declared with @{table.role}, but {_a(role)} is needed."
        )
    if isinstance(cls, type):
        raise InvalidValue(f"{cls.__name__} is not {_a(role)}. Decorate its class with @{role}.")
    raise InvalidValue(f"Expected {_a(role)} type, not the value {shown(cls)}. Pass its class.")


def table_of_value(value: Any, role: str = "component") -> Table:
    if isinstance(value, type):
        name = value.__name__
        raise InvalidValue(f"Expected {_a(role)} value, not the class {name}. Write {name}(...).")
    if declared(value.__class__) is None:
        several = role == "component" and isinstance(native(value), list | tuple)
        remedy = "Pass several with *." if several else f"Its class needs @{role}."
        raise InvalidValue(f"{shown(value)} is not {_a(role)}. {remedy}")
    return table_of(value.__class__, role)


def by_table(components: Iterable[Any]) -> dict[Table, Any]:
    """Flatten archetypes; a later component replaces an earlier one of its type."""
    found: dict[Table, Any] = {}
    named: dict[str, Table] = {}
    for given in components:
        for value in given.components if isinstance(given, Archetype) else (given,):
            table = table_of_value(value)
            if (known := named.setdefault(table.name, table)) is not table:
                require_one_type(known, table)
            found[table] = value
    return found


class Archetype:
    """A template for `spawn`. Archetypes nest."""

    def __init__(self, *components: object) -> None:
        self.components = tuple(by_table(components).values())

    def __repr__(self) -> str:
        return f"Archetype({', '.join(map(repr, self.components))})"


@dataclass
class Link:
    """The base of a component that joins two entities, and despawns with either."""

    source: Entity
    target: Entity


@component
class ChildOf:
    """Makes its holder despawn with `parent`."""

    parent: Entity = field(on_despawn="cascade")


@dataclass(frozen=True)
class Removed(Generic[T]):
    """The event for a lost component, despawns included: whose it was, and its last value."""

    entity: Entity
    value: T
