"""Have our own queries give dates, datetimes and UUIDs as the text that SQLite gives."""

from functools import cache
from typing import Any

from entitydb.schema.fields.scalars import as_text


def loading_text(cursor: Any) -> Any:
    """Set a cursor up, and give it back. The connection's other cursors stay as they are."""
    adapters = cursor.adapters
    for name in ("date", "timestamp", "uuid"):
        oid = adapters.types[name].oid
        adapters.register_loader(oid, _text_loader(adapters.get_loader(oid, 0)))
    return cursor


@cache
def _text_loader(standard: Any) -> type:
    """The driver's own loader knows how the server spells the type under its present settings."""

    class TextLoader:
        """Reads a value, and writes it in the form that is stored."""

        format = standard.format

        def __init__(self, oid: int, context: Any = None) -> None:
            self._load = standard(oid, context).load

        def load(self, data: bytes) -> str:
            return as_text(self._load(data), "A value")

    return TextLoader
