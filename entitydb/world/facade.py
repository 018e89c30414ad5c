"""`world[id]`: an entity as an object. It holds no data, so it is never out of date."""

import dataclasses
from enum import Enum
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, overload

from entitydb.errors import InvalidValue
from entitydb.schema.components import Entity
from entitydb.schema.display import clipped, html_table
from entitydb.schema.frozen import no_such_field
from entitydb.schema.tables import Table
from entitydb.schema.values import class_of, shown

if TYPE_CHECKING:
    from entitydb.world.world import World

T = TypeVar("T")


@dataclasses.dataclass(frozen=True, slots=True, repr=False)
class GameObject:
    id: Entity
    world: "World"

    @overload
    def __getitem__(self, kind: type[T]) -> T: ...
    @overload
    def __getitem__(self, kind: str) -> Any: ...
    def __getitem__(self, kind: Any) -> Any:
        """Give a component whose fields read and write the database on each access."""
        value = self.world.get(self.id, kind)
        if isinstance(value, Enum):
            return value
        live = object.__new__(_live_class(self.world._reader.resolve(kind)))
        object.__setattr__(live, "entitydb_owner", self)
        return live

    def __setitem__(self, kind: object, value: object) -> NoReturn:
        raise InvalidValue("Write world[id].add(component), which inserts or replaces it.")

    def __contains__(self, kind: type | Enum | str) -> bool:
        return self.world.has(self.id, kind)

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
    fields = ((name, getattr(value, name)) for name in table.names)
    return ", ".join(f"{n}={v.name if isinstance(v, Enum) else shown(v)}" for n, v in fields)


def _live_class(table: Table) -> type[Any]:
    """Subclass a component so that its fields, and so its methods, go to the database."""
    if "live class" not in table.memo:
        cls = class_of(table)

        def copy(self: Any) -> Any:
            return self.entitydb_owner.world.get(self.entitydb_owner.id, cls)

        def assign(self: Any, name: str, value: Any) -> None:
            if name in table.names:
                owner = self.entitydb_owner
                owner.world._set_field(owner.id, table, name, value)
            elif hasattr(getattr(cls, name, None), "__set__"):
                object.__setattr__(self, name, value)
            else:
                raise InvalidValue(no_such_field(table.label, name, frozenset(table.names)))

        members: dict[str, Any] = {
            name: property(lambda self, name=name: getattr(copy(self), name))  # type: ignore[misc]
            for name in table.names
        }
        members |= {
            "__class__": property(lambda _: cls),  # so it equals, prints and copies as a plain one
            "__setattr__": assign,
            "__reduce_ex__": lambda self, protocol: copy(self).__reduce_ex__(protocol),
            "__copy__": lambda self: dataclasses.replace(copy(self)),
        }
        table.memo["live class"] = type(cls.__name__, (cls,), members)
    live: type[Any] = table.memo["live class"]
    return live
