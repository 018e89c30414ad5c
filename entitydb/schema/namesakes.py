"""Keep two types from sharing a table because they share a name."""

import os
import sys

from entitydb.errors import DeclarationError
from entitydb.schema.tables import Table


def require_one_type(known: Table, table: Table) -> None:
    """Raise unless two tables of one name stand for one type, perhaps defined twice."""
    old, new = known.cls, table.cls
    if old is None or new is None or old is new or _same_definition(old, new):
        return
    raise DeclarationError(
        f"Two types, {known.label} and {table.label}, would share the table {table.name!r}. "
        f"Give one of them name=. They come from {old.__module__} and {new.__module__}."
    )


def _same_definition(old: type, new: type) -> bool:
    """A notebook cell may run again, and a script may also be imported under its own name."""
    return old.__qualname__ == new.__qualname__ and (
        old.__module__ == new.__module__ or _source(old) == _source(new)
    )


def _source(cls: type) -> str:
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    return os.path.realpath(file) if file else cls.__module__
