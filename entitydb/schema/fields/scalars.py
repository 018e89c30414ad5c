"""Dates, times, UUIDs, flags and literals: the types that are stored as text or as an integer."""

import re
import reprlib
import typing
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from enum import Flag
from typing import Any
from uuid import UUID

from entitydb.errors import DeclarationError, InvalidValue
from entitydb.schema.annotations import annotation_name, unaliased
from entitydb.schema.tables import Column, members_of

# Each is stored as text that sorts as its values do. A datetime is also a date, so it comes first.
TEXTUAL: dict[str, type] = {"datetime": datetime, "date": date, "uuid": UUID}
PARSERS: dict[str, Callable[[str], Any]] = {
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "uuid": UUID,
}
_BITS = {str(2**place) for place in range(63)}
_FORMS = {
    "date": "a date such as 2030-12-31",
    "datetime": "a date and time such as 2030-12-31 23:59:00",
    "uuid": "a UUID of 32 hexadecimal digits",
}


def textual_kind(value: object) -> str | None:
    return next((kind for kind, cls in TEXTUAL.items() if isinstance(value, cls)), None)


def as_text(value: date | UUID, what: str) -> str:
    """Write a date, a datetime or a UUID in the one form that is stored."""
    if not isinstance(value, datetime):
        return date.isoformat(value) if isinstance(value, date) else UUID.__str__(value)
    if value.tzinfo is not None:
        raise InvalidValue(
            f"{what} has a time zone, which a field does not keep. Use the time in UTC: "
            "value.astimezone(UTC).replace(tzinfo=None)."
        )
    if getattr(value, "nanosecond", 0):
        raise InvalidValue(f"{what} has nanoseconds, which would be lost. Use value.round('us').")
    return datetime.isoformat(value, " ")


def parsed(kind: str, stored: Any) -> Any:
    """Give the date, datetime or UUID of stored text. In a user's query the driver may have."""
    return PARSERS[kind](stored) if type(stored) is str else stored


def from_text(column: Column, text: str, what: str) -> Any:
    """Read a date, a datetime, a UUID or flags as people write them, and give the stored form."""
    try:
        if column.kind == "flag":
            return _read_flags(column, text)
        if column.kind == "date":  # pandas and spreadsheets add a time to a date
            text = text.removesuffix(" 00:00:00").removesuffix("T00:00:00")
        return as_text(PARSERS[column.kind](text), what)
    except InvalidValue:
        raise
    except (ValueError, KeyError):
        form = _FORMS.get(column.kind) or f"names joined by |, from {', '.join(flag_bits(column))}"
        raise InvalidValue(f"{what} must be {form}, not {reprlib.repr(text)}.") from None


def from_json(column: Column, value: Any) -> Any:
    """Give the date, datetime or UUID that a snapshot spells, or else the value as it is."""
    with suppress(ValueError):
        return parsed(column.kind, value) if column.kind in TEXTUAL else value
    return value


def _read_flags(column: Column, text: str) -> int:
    named = flag_bits(column)
    if column.enum:
        named |= {name: flags.value for name, flags in column.enum.__members__.items()}
    bits = 0
    for word in map(str.strip, text.split("|")):
        bits |= named[word] if word in named else int(word.removesuffix(".0"))
    if bits & ~flag_mask(column):
        raise ValueError(bits)
    return bits


def flag_column(what: str, name: str, cls: type[Flag], optional: bool) -> Column:
    """Describe a field of flags. Its members are its single bits."""
    mask, values = sum(bit.value for bit in cls), [m.value for m in cls.__members__.values()]
    if not mask or any(value < 0 or value & ~mask for value in values) or mask >= 2**63:
        raise DeclarationError(
            f"{what}: {cls.__name__} needs a member for each bit that it uses, from 1 to 2**62. "
            "Use auto()."
        )
    return Column(name, "flag", optional, members_of(cls), declared_enum=cls)


def flag_bits(column: Column) -> dict[str, int]:
    pairs = (member.rpartition("=") for member in column.members)
    return {name: int(value) for name, _, value in pairs}


def has_sound_members(column: Column) -> bool:
    """Tell whether the members of a described column are such as a declaration would give."""
    members = column.members
    if len(set(members)) < len(members):
        return False
    if column.kind == "int":
        return all(
            re.fullmatch(r"0|-?[1-9][0-9]{0,18}", m) and abs(int(m)) < 2**63 for m in members
        )
    if column.kind == "flag":
        bits = [member.rpartition("=")[2] for member in members]
        return 0 < len(bits) == len({*bits} & _BITS) == len(flag_bits(column))
    return bool(members) == (column.kind == "enum")


def flag_mask(column: Column) -> int:
    return sum(flag_bits(column).values())


def literal_column(what: str, name: str, annotation: Any, optional: bool) -> Column:
    """Describe a field of a `Literal`. One of text is like an enum whose code is absent."""
    values = list(dict.fromkeys(_literal_values(annotation)))
    optional, values = optional or None in values, [v for v in values if v is not None]
    types = set(map(type, values))
    if types == {str} and all(v.isprintable() for v in values):
        return Column(name, "enum", optional, tuple(values))
    if types == {int} and all(abs(value) < 2**63 for value in values):
        return Column(name, "int", optional, tuple(map(str, values)))
    raise DeclarationError(
        f"{what} cannot be stored as {annotation_name(annotation)}. List only printable text, or "
        "only 64-bit ints, and perhaps None."
    )


def _literal_values(annotation: Any) -> list[Any]:
    """List the values of a `Literal`, which may hold aliases of others."""
    annotation = unaliased(annotation)
    if typing.get_origin(annotation) is not typing.Literal:
        return [annotation]
    return [value for arg in typing.get_args(annotation) for value in _literal_values(arg)]
