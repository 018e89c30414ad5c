"""What `find` is asked for: one of a component's unique keys, and its values."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from entitydb.errors import InvalidValue
from entitydb.schema.fields.tree import steps_of
from entitydb.schema.interop.foreign import native
from entitydb.schema.stand_ins import Placeholder, misused
from entitydb.schema.tables import Key, Table
from entitydb.schema.values import Row, flatten, loader


class Sought(NamedTuple):
    """The stored values, in the key's order, that some entity may hold."""

    table: Table
    key: Key
    values: Row

    def as_held(self) -> list[Row]:
        """Give the values as a component holds them, in each order that counts."""
        loaders = (loader(self.table.column(name)) for name in self.key.names)
        pairs = zip(loaders, self.values, strict=True)
        held = tuple(load(value) if load else value for load, value in pairs)
        return [held, held[::-1]] if self.key.symmetric else [held]


def _field_names(table: Table, key: Key) -> list[str]:
    return list(dict.fromkeys(steps_of(table.column(name))[0] for name in key.names))


def key_of(table: Table, names: Collection[str]) -> Key:
    """Give the key that these fields make up."""
    for key in table.keys:
        if set(names) == set(_field_names(table, key)):
            return key
    if not table.keys:
        raise InvalidValue(
            f"{table.label} has no unique key to find by. Declare one with "
            "@component(unique=...), or use .where(...).first()."
        )
    arguments = (", ".join(f"{n}=..." for n in _field_names(table, key)) for key in table.keys)
    calls = " or ".join(f"find({table.label}, {each})" for each in arguments)
    raise InvalidValue(f"find needs the whole of a unique key, and no more. Write {calls}.")


def parse_sought(table: Table, given: Mapping[str, Any]) -> Sought | None:
    """Check the arguments of `find`. Gives None if they hold a None, which is no entity's key."""
    key, stored = key_of(table, given), dict[str, Any]()
    if any(native(value) is None for value in given.values()):
        return None
    for name, value in given.items():
        field = table.field_named(name)
        row = flatten(field, value, table.label, in_system=True)
        stored |= {column.name: part for column, part in zip(field.columns, row, strict=True)}
    values = tuple(stored[name] for name in key.names)
    if Placeholder in map(type, values):
        raise misused()
    return None if None in values else Sought(table, key, values)
