"""Values as JSON that JavaScript reads without loss."""

import base64
import json
import math
from array import array
from collections.abc import Sequence
from typing import Any

from entitydb.schema.fields.scalars import flag_bits
from entitydb.schema.tables import Column

Json = dict[str, Any]
LONGEST_CELL = 2000
EXACT = 2**53


def plain(value: object) -> Any:
    """Give a value for the page. An integer that a double would round is sent as its digits."""
    if value is None:
        return None
    if isinstance(value, int):
        return value if -EXACT < value < EXACT else str(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    text = "\\x" + value[:LONGEST_CELL].hex() if isinstance(value, bytes) else str(value)
    return text if len(text) <= LONGEST_CELL else text[:LONGEST_CELL] + "…"


def plain_ids(ids: list[int]) -> list[Any]:
    return ids if max(ids, default=0) < EXACT else list(map(plain, ids))


def stored(column: Column, value: object) -> Any:
    """Give a field's value, the same from either database: SQLite has no booleans."""
    if value is None:
        return None
    if column.kind == "flag" and isinstance(value, int):
        return " | ".join(name for name, bit in flag_bits(column).items() if value & bit) or "none"
    if column.is_json:  # which may be spelt in many ways
        return plain(json.dumps(json.loads(str(value)), sort_keys=True, ensure_ascii=False))
    return bool(value) if column.kind == "bool" else plain(value)


def packed(numbers: Sequence[float]) -> str:
    """Give doubles as base64, in this machine's byte order. Writing their digits is far slower."""
    return base64.b64encode(array("d", numbers)).decode()
