"""`world[id]`: an entity as an object. It holds no data, so it is never out of date."""

import copy
import dataclasses
from collections.abc import Callable
from enum import Enum
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeVar, overload

from entitydb.errors import InvalidValue, NotFound
from entitydb.schema.components import Entity, table_of
from entitydb.schema.display import clipped, html_table
from entitydb.schema.guards import own_method, refuse_stray, writable_copy
from entitydb.schema.tables import Table
from entitydb.schema.values import NotCopyable, class_of, encode, flatten, shown
from entitydb.storage import points, unique
from entitydb.storage.writes import no_entity

if TYPE_CHECKING:
    from entitydb.world.world import World

T = TypeVar("T")


@dataclasses.dataclass(frozen=True, slots=True, repr=False)
class GameObject:
    """One entity of one world."""

    id: Entity
    world: "World"

    @overload
    def __getitem__(self, kind: type[T]) -> T: ...
    @overload
    def __getitem__(self, kind: str) -> Any: ...
    def __getitem__(self, kind: Any) -> Any:
        """Give a component whose fields read and write the database on each access."""
        reader = self.world._reader
        table = reader.resolve(kind)
        if table.is_enum and table.cls:
            return self.world.get(self.id, kind)
        if reader.fields(table, self.id) is None:
            self.world.get(self.id, kind)  # says what is missing
        cls: type = class_of(table)
        live = object.__new__(_live_class(cls))
        object.__setattr__(live, "entitydb_owner", self)
        return live

    def __setitem__(self, kind: object, value: object) -> NoReturn:
        raise InvalidValue("Write world[id].add(component), which inserts or replaces it.")

    def __contains__(self, kind: type | Enum | str) -> bool:
        return self.world.has(self.id, kind)

    def __copy__(self) -> Self:
        return self  # it is immutable, and only names an entity

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> NoReturn:
        raise NotCopyable(
            "world[id] belongs to an open world, so it cannot be pickled. Use its .id, or its "
            ".components()."
        )

    def add(self, *components: object) -> None:
        self.world.add(self.id, *components)

    def remove(self, *types: type | str) -> None:
        self.world.remove(self.id, *types)

    def despawn(self) -> None:
        self.world.despawn(self.id)

    def components(self) -> list[Any]:
        """Give a frozen copy of each component."""
        return list(self.world._components(self.id).values())

    def __repr__(self) -> str:
        if self.world._store.closed:
            return f"<Entity {self.id} of a closed world>"
        if self.id not in self.world:
            return f"<Entity {self.id}, gone>"
        parts = (str(c) if isinstance(c, Enum) else repr(c) for c in self.components())
        listed = clipped(", ".join(clipped(part, 200) for part in parts), 2000)
        return f"<Entity {self.id}: {listed or 'no components'}>"

    def _repr_html_(self) -> str | None:
        if self.world._store.closed or self.id not in self.world:
            return None
        found = self.world._components(self.id)
        rows = [(table.label, field_values(table, value)) for table, value in found.items()]
        title = f"Entity {self.id} at tick {self.world.tick}"
        return html_table(title, ("component", "fields"), rows, len(rows), most=60)


def field_values(table: Table, value: Any) -> str:
    """List a component's or resource's fields, each cut short so that none hides the rest."""
    if isinstance(value, Enum):
        return value.name
    fields = ((name, getattr(value, name)) for name in table.field_names)
    return ", ".join(f"{n}={v.name if isinstance(v, Enum) else shown(v)}" for n, v in fields)


@lru_cache(maxsize=1024)
def _live_class(cls: type[Any]) -> type[Any]:
    """Subclass a component so that its fields, and so its methods, go to the database."""
    members: dict[str, Any] = {name: _live_field(cls, name) for name in table_of(cls).field_names}
    members |= {
        "__slots__": ("entitydb_owner",),
        "__class__": property(lambda _: cls),  # so it equals, prints and copies as a plain one
        "__dict__": property(lambda live: vars(_fetched(live))),
        "__setattr__": _assign_through_copy if own_method(cls, "__setattr__") else _assign,
        "__delattr__": lambda live, name: _change(live, lambda value: delattr(value, name)),
        "__reduce_ex__": lambda live, protocol: _fetched(live).__reduce_ex__(protocol),
        "__copy__": lambda live: copy.copy(_fetched(live)),
    }
    return type(cls.__name__, (cls,), members)


def _fetched(live: Any) -> Any:
    owner: GameObject = live.entitydb_owner
    return owner.world.get(owner.id, live.__class__)


def _live_field(cls: type, name: str) -> property:
    def read(live: Any) -> Any:
        owner: GameObject = live.entitydb_owner
        return getattr(owner.world.get(owner.id, cls), name)

    return property(read)


def _assign(live: Any, name: str, value: Any) -> None:
    owner: GameObject = live.entitydb_owner
    table: Table = live.__entitydb__
    if name in table.field_names:
        field = table.field_named(name)
        _write(owner, table, field.kinds, flatten(field, value, table.label))
    elif hasattr(getattr(live.__class__, name, None), "__set__"):
        object.__setattr__(live, name, value)
    else:
        refuse_stray(live, name)


def _assign_through_copy(live: Any, name: str, value: Any) -> None:
    """A user's `__setattr__` ends by writing to `__dict__`, so it needs a real instance."""
    _change(live, lambda instance: setattr(instance, name, value))


def _change(live: Any, action: Callable[[Any], None]) -> None:
    """Act on a copy of a component, and write the fields that then differ, all or none."""
    owner: GameObject = live.entitydb_owner
    table = table_of(live.__class__)
    with owner.world._writing():
        before = _fetched(live)
        after = writable_copy(before)
        action(after)
        columns = zip(table.columns, encode(table, before), encode(table, after), strict=True)
        if changed := {
            (column.name, column.kind): new for column, old, new in columns if old != new
        }:
            _write(owner, table, tuple(changed), list(changed.values()))


def _write(owner: GameObject, table: Table, kinds: points.Kinds, values: list[Any]) -> None:
    """Set columns, each given as its name and kind, to their stored values."""
    world, store = owner.world, owner.world._store
    params = dict(zip(points.VALUES, values, strict=False), id=owner.id)
    is_simple = world._reader.tick is None and not table.references
    if is_simple and points.write(store, table, kinds, params):
        return
    with world._writing():
        for (name, kind), value in zip(kinds, values, strict=True):
            if kind == "entity" and value is not None and value not in world:
                raise NotFound(f"{table.label}.{name} cannot be stored. {no_entity(value)}")
        with unique.checked(store, [table]):
            if not store.has(table) or not store.db.run(
                points.assignment(table.name, kinds), params
            ):
                world.get(owner.id, table.cls or table.name)  # says what is missing
