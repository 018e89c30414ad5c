"""What `find` is asked for: one of a component's unique keys, and its values."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from entitydb.errors import InvalidValue
from entitydb.schema.fields.tree import Field
from entitydb.schema.interop.foreign import native
from entitydb.schema.tables import Key, Table
from entitydb.schema.values import Row, flatten


class Sought(NamedTuple):
    """The stored values, in the key's order, that some entity may hold."""

    table: Table
    key: Key
    values: Row

    @property
    def orders(self) -> list[Row]:
        """The ways in which its holder may have them."""
        return [self.values, self.values[::-1]] if self.key.symmetric else [self.values]


def key_fields(table: Table, names: Iterable[str]) -> tuple[Key, list[Field]]:
    """Give the key that some fields make up, and those fields. A part goes by its column's name."""
    if not table.keys:
        raise InvalidValue(
            f"{table.label} has no unique key to find by. Declare one with "
            "@component(unique=...), or use .where(...).first()."
        )
    known = {p.dotted.replace(".", "_"): p for field in table.fields for p in field.walk()}
    fields = [known.get(name) for name in names]
    columns = sorted(c.name for field in fields if field for c in field.columns)
    for key in table.keys:
        if all(fields) and columns == sorted(key.names):
            return key, [field for field in fields if field]
    calls = " or ".join(f"find({table.label}, {_arguments(table, key)})" for key in table.keys)
    raise InvalidValue(f"find needs the whole of a unique key, and no more. Write {calls}.")


def _arguments(table: Table, key: Key) -> str:
    whole = [f for f in table.fields if all(c.name in key.names for c in f.columns)]
    fields = {column.name: field.name for field in whole for column in field.columns}
    return ", ".join(dict.fromkeys(f"{fields.get(name, name)}=..." for name in key.names))


def parse_sought(table: Table, given: Mapping[str, Any]) -> Sought | None:
    """Check the arguments of `find`. Gives None for values that no entity can have as its key."""
    key, fields = key_fields(table, given)
    stored: dict[str, Any] = {}
    for field, value in zip(fields, map(native, given.values()), strict=True):
        if value is None or _is_unstorable(value):
            return None
        row = flatten(field, value, table.label, True)
        stored |= {column.name: part for column, part in zip(field.columns, row, strict=True)}
    values = tuple(stored[name] for name in key.names)
    return None if None in values else Sought(table, key, values)


def _is_unstorable(value: Any) -> bool:
    if isinstance(value, tuple):
        return any(map(_is_unstorable, value))
    return isinstance(value, float) and not math.isfinite(value)
