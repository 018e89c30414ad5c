"""Turn the text of a cell into the value that its field stores."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from entitydb.errors import InvalidValue
from entitydb.exchange.headers import folded
from entitydb.exchange.jsontext import parse_json
from entitydb.exchange.numerals import read_number
from entitydb.schema.fields.scalars import TEXTUAL, from_text
from entitydb.schema.tables import Column, Table
from entitydb.schema.values import shown, to_stored

Read = Callable[[str], Any]
_TRUTH = {
    **dict.fromkeys(("true", "t", "yes", "y", "on", "1", "1.0", "x"), True),
    **dict.fromkeys(("false", "f", "no", "n", "off", "0", "0.0"), False),
}
_NOTHING = {"none", "null", "na", "n/a"}
# The apostrophe with which `entitydb sql --format csv` keeps a spreadsheet from running text.
_GUARD = re.compile(r"'(?=[\t\r]|\s*[-=+@\uff1d\uff0b\uff0d\uff20])")


def read_truth(text: str) -> bool:
    truth = _TRUTH.get(text.strip().lower())
    if truth is None:
        raise InvalidValue(f"{shown(text)} is neither yes nor no. Write true or false.")
    return truth


def _unguarded(text: str) -> str:
    return text[1:] if _GUARD.match(text) else text


def _read_bytes(text: str) -> bytes:
    try:
        return bytes.fromhex(text.removeprefix("\\x"))
    except ValueError:
        raise InvalidValue(f"{shown(text)} is not pairs of hexadecimal digits.") from None


def _read_member(column: Column, text: str) -> str | None:
    if text in column.members or (text := text.strip()) in column.members:
        return text
    name = folded(text.removeprefix(f"{column.enum.__name__}.") if column.enum else text)
    found = [member for member in column.members if folded(member) == name]
    if len(found) == 1:
        return found[0]
    if not found and column.optional and text.lower() in _NOTHING:
        return None
    raise InvalidValue(f"{shown(text)} must be one of {', '.join(found or column.members)}.")


def cell_reader(table: Table, column: Column, mark: str | None, entity: Read) -> Read:
    """Give the function from a cell that is not blank to its stored value."""
    label = table.label
    if column.kind == "str":
        return _unguarded
    if column.kind == "enum":
        return lambda text: _read_member(column, _unguarded(text))
    readers: dict[str, Read] = {
        "int": partial(read_number, mark=mark, whole=True),
        "float": partial(read_number, mark=mark, whole=False),
        "bool": read_truth,
        "bytes": _read_bytes,
        "entity": entity,
    }
    parse = readers.get(column.kind, parse_json)

    def read(text: str) -> Any:
        text = text.strip()
        if column.optional and text.lower() in _NOTHING:
            return None
        if column.kind in (*TEXTUAL, "flag"):
            return from_text(column, text, f"{label}.{column.name}")
        return to_stored(column, parse(text), label)

    return read


def default_of(table: Table, column: Column) -> Any:
    """Give the stored value of a field that a row leaves out."""
    if column.make_default:
        return to_stored(column, column.make_default(), table.label)
    if column.default is not None or column.optional:
        return column.default
    hint = "" if table.cls else " If the game has one, pass --game."
    raise InvalidValue(f"{table.label}.{column.name} needs a value: it has no default.{hint}")
