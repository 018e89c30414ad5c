"""Check Python values on their way into a table, and rebuild them on their way out."""

import json
import math
import numbers
import reprlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import make_dataclass
from functools import cache, partial
from operator import itemgetter
from typing import Any

from entitydb.errors import InvalidValue
from entitydb.schema.fields.composites import getters, maker, parts_of
from entitydb.schema.fields.scalars import TEXTUAL, as_text, flag_mask, parsed, textual_kind
from entitydb.schema.fields.tree import Field
from entitydb.schema.frozen import FrozenFields, freeze
from entitydb.schema.guards import guard_writes
from entitydb.schema.interop.foreign import PYTHONS_OWN, native
from entitydb.schema.interop.notebook import latest, successor
from entitydb.schema.stand_ins import StandIn, misused
from entitydb.schema.tables import Column, Table

Row = tuple[Any, ...]
INT_MIN, INT_MAX = -(2**63), 2**63 - 1
MAX_JSON_DEPTH = 100


class NotCopyable(InvalidValue, TypeError):
    """A handle on a world was pickled or copied. Code that tries to pickle expects a TypeError."""


def shown(value: object) -> str:
    """Give a value's repr, cut to a length that suits a message."""
    if isinstance(value, int) and abs(value) > 10**40:
        return f"an integer of {value.bit_length()} bits"
    return reprlib.repr(value)


def whole_number(value: Any, what: str, least: int = INT_MIN, most: int = INT_MAX) -> int:
    """Check an argument that must be an integer in a range."""
    if type(value) is int and least <= value <= most:
        return value
    if type(value) is not int:
        value = native(value)
        if isinstance(value, StandIn):
            raise misused()
        if isinstance(value, bool) or not isinstance(value, numbers.Integral):
            hint = " Pass its .id." if hasattr(value, "id") else ""
            raise InvalidValue(f"{what} must be an int, not {shown(value)}.{hint}")
    number = int(value)
    if least <= number <= most:
        return number
    if number < least and least != INT_MIN:
        raise InvalidValue(f"{what} must be at least {least}, but is {shown(number)}.")
    if number > most and most != INT_MAX:
        raise InvalidValue(f"{what} is at most {most}, not {shown(number)}.")
    lowest = "-2**63" if least == INT_MIN else least
    raise InvalidValue(
        f"{what} must be from {lowest} to 2**63 - 1 (64 bits, signed), but is {shown(number)}."
    )


def real_number(value: Any, what: str) -> float:
    """Check an argument that must be a finite number."""
    if type(value) is float and math.isfinite(value):
        return value + 0.0  # SQLite drops the sign of -0.0, so every executor does
    value = native(value)
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise InvalidValue(f"{what} must be a float, not {shown(value)}.")
    try:
        number = float(value)
    except OverflowError:
        number = math.inf
    if not math.isfinite(number):
        raise InvalidValue(f"{what} must be finite, not NaN or infinity, but is {shown(value)}.")
    return number + 0.0


def storable_text(value: str, what: str) -> str:
    if "\0" in value:
        raise InvalidValue(f"{what} holds a NUL character, which text cannot. Use a bytes field.")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise InvalidValue(f"{what} holds a lone surrogate, which is not valid Unicode.") from None
    return str.__str__(value)


def _check_json(value: Any, what: str, depth: int) -> None:
    if depth > MAX_JSON_DEPTH:
        raise InvalidValue(f"{what} is nested over {MAX_JSON_DEPTH} levels deep. Flatten it.")
    if isinstance(value, dict):
        for key in value:
            if not isinstance(key, str):
                raise InvalidValue(f"{what} is stored as JSON, so key {shown(key)} must be a str.")
            storable_text(key, what)
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            _check_json(item, what, depth + 1)
    elif isinstance(value, float):
        real_number(value, f"A number in {what}")
    elif isinstance(value, str):
        storable_text(value, what)
    elif value is None or isinstance(value, int):
        return
    elif (plain := native(value)) is not value:
        _check_json(plain, what, depth)
    else:
        raise InvalidValue(
            f"{what} is stored as JSON and cannot hold {shown(value)}. "
            "Use lists, dicts, text, numbers, booleans and None."
        )


def to_stored(column: Column, value: Any, owner: str, in_system: bool = False) -> Any:
    """Check one value and give the form that the database holds.

    In a system a bool counts as a number, as it does in the compiled form.
    """
    kind = column.kind
    if kind == "float" and type(value) is float and math.isfinite(value):  # needs no message
        return value + 0.0
    what = f"{owner}.{column.name}"
    if type(value) not in PYTHONS_OWN:  # saves a call for each value
        value = native(value)
    if value is None and column.optional:
        return None
    if in_system and type(value) is bool and kind in ("int", "float", "entity"):
        value = int(value)
    if type(value) is StandIn and in_system and kind == "entity":
        return value.placeholder
    if kind in ("int", "entity"):
        value = whole_number(value, what)
        if not column.members or str(value) in column.members:
            return value
    if kind == "float":
        return real_number(value, what)
    if kind == "bool" and isinstance(value, bool):
        return value
    if kind == "str" and isinstance(value, str):
        return storable_text(value, what)
    if kind == "bytes" and isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if kind == "enum" and (isinstance(value, column.enum or str) or _outdated(value, column)):
        by_text = not column.enum and value in column.members  # a StrEnum's, in a Literal
        name = str.__str__(value) if by_text else getattr(value, "name", value)
        if name in column.members:
            return name
    if kind == "flag" and (isinstance(value, column.enum or int) or _outdated(value, column)):
        bits: int = getattr(value, "value", value)
        if type(bits) is int and not bits & ~flag_mask(column):
            return bits
    if kind in TEXTUAL and textual_kind(value) == kind:
        return as_text(value, what)
    if column.is_json and isinstance(value, list if kind == "list" else dict):
        _check_json(value, what, 1)
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=native)
    expected = f"a member of {column.enum.__name__}" if column.enum else column.type_name
    raise InvalidValue(f"{what} must be {expected}, not {shown(value)}.")


def _outdated(value: Any, column: Column) -> bool:
    """Tell whether a value is from an earlier run of the notebook cell that defines its enum."""
    return latest(type(value)) is column.enum


def stored_column(column: Column, values: Sequence[Any], owner: str, in_system: bool) -> list[Any]:
    """Do `to_stored` for many values, without a call for each where all are plain numbers."""
    types = set(map(type, values))
    if column.kind == "float" and types == {float} and math.isfinite(sum(values)):
        return [value + 0.0 for value in values] if 0.0 in values else list(values)
    whole = column.kind in ("int", "entity") and types == {int} and not column.members
    if whole and min(values) >= INT_MIN and max(values) <= INT_MAX:
        return list(values)
    return [to_stored(column, value, owner, in_system) for value in values]


def flatten(field: Field, value: Any, owner: str, in_system: bool = False) -> list[Any]:
    """Check the value of one field, and give what each of its columns holds."""
    if not field.parts:
        return [to_stored(field.leaf, value, owner, in_system)]
    if field.optional and native(value) is None:
        return [None] * len(field.columns)
    if (parts := parts_of(field, value)) is None:
        raise InvalidValue(f"{owner}.{field.dotted} must be {field.type_name}, not {shown(value)}.")
    pairs = zip(field.parts, parts, strict=True)
    return [stored for part, held in pairs for stored in flatten(part, held, owner, in_system)]


def flatten_all(
    field: Field, values: Sequence[Any], owner: str, in_system: bool
) -> list[list[Any]]:
    """Do `flatten` for many values, and give a list for each of the field's columns."""
    if not field.parts:
        return [stored_column(field.leaf, values, owner, in_system)]
    if (reads := getters(field, values)) is None:
        rows = [flatten(field, value, owner, in_system) for value in values]
        return [list(map(itemgetter(place), rows)) for place in range(len(field.columns))]
    return [
        column
        for part, read in zip(field.parts, reads, strict=True)
        for column in flatten_all(part, list(map(read, values)), owner, in_system)
    ]


def member(column: Column, stored: Any) -> Any:
    """Give the member of a field's enum that is stored under a name, or its flags by number."""
    assert column.enum
    return column.enum(stored) if column.kind == "flag" else column.enum[stored]


def loader(column: Column, frozen: bool = True) -> Callable[[Any], Any] | None:
    """Give the function that rebuilds a stored value, or None where it needs none."""
    load: Callable[[Any], Any]
    if column.kind == "bool":
        load = bool
    elif successor(column.enum):  # its cell may run again, so look it up each time
        load = partial(member, column)
    elif column.kind in TEXTUAL:
        load = partial(parsed, column.kind)
    elif column.kind == "flag" and column.enum:
        load = column.enum
    elif column.enum:
        load = dict(column.enum.__members__).__getitem__
    elif column.is_json:
        load = (lambda text: freeze(json.loads(text))) if frozen else json.loads
    else:
        return None
    return (lambda value: None if value is None else load(value)) if column.optional else load


def field_loader(field: Field, frozen: bool = True) -> Callable[[Sequence[Any]], Any]:
    """Give the function from a table's row to the value of one field."""
    if not field.parts:
        place, load = field.places[0], loader(field.columns[0], frozen)
        return (lambda row: load(row[place])) if load else itemgetter(place)
    make, parts = maker(field), [field_loader(part) for part in field.parts]
    if not field.optional:
        return lambda row: make([part(row) for part in parts])
    assert field.witness
    witness = field.witness.places[0]
    return lambda row: None if row[witness] is None else make([part(row) for part in parts])


def load_all(field: Field, columns: Sequence[Sequence[Any]], frozen: bool = True) -> Iterable[Any]:
    """Give one field's value in each row, from all of a table's columns."""
    if not field.parts:
        stored, load = columns[field.places[0]], loader(field.columns[0], frozen)
        return map(load, stored) if load else stored
    made = map(maker(field), zip(*(load_all(part, columns) for part in field.parts), strict=True))
    if not field.optional:
        return made
    assert field.witness
    pairs = zip(columns[field.witness.places[0]], made, strict=True)
    return (None if witness is None else value for witness, value in pairs)


def encode(table: Table, value: Any, in_system: bool = False) -> Row:
    """Check a component, resource or event, and give its row: a value for each column."""
    if table.is_enum and table.columns[0].enum:
        return (value.name,)
    label = table.label
    if table.has_values:
        fields = table.fields
        return tuple(
            s for f in fields for s in flatten(f, getattr(value, f.name), label, in_system)
        )
    return tuple(to_stored(c, getattr(value, c.name), label, in_system) for c in table.columns)


def decoder(table: Table, frozen: bool = True) -> Callable[[Sequence[Any]], Any]:
    """Give the function from a table's row to an instance. It skips `__init__`."""
    if frozen not in table.decoders:
        table.decoders[frozen] = _decoder(table, frozen)
    return table.decoders[frozen]


def _decoder(table: Table, frozen: bool) -> Callable[[Sequence[Any]], Any]:
    if table.is_enum and (load := loader(table.columns[0])):
        return lambda row: load(row[0])
    names, container = table.field_names, FrozenFields if frozen else dict
    loaders = [(i, load) for i, c in enumerate(table.columns) if (load := loader(c, frozen))]
    new, attach = partial(object.__new__, class_of(table)), object.__setattr__
    fields = [field_loader(field, frozen) for field in table.fields] if table.has_values else []

    def decode(row: Sequence[Any]) -> Any:
        if fields:
            row = [field(row) for field in fields]
        elif loaders:
            row = list(row)
            for index, load in loaders:
                row[index] = load(row[index])
        value = new()
        attach(value, "__dict__", container(zip(names, row, strict=False)))
        return value

    return decode


def class_of(table: Table) -> type[Any]:
    """Give a table's class, or a stand-in for one whose code is absent."""
    return _stand_in(table) if table.cls is None else table.cls


@cache  # so equal tables have one class, and values from two handles on a save are equal
def _stand_in(table: Table) -> type[Any]:
    def __reduce__(self: Any) -> tuple[Any, ...]:
        return _blank, (table.describe(),), self.__getstate__()  # no module holds the class

    name = "".join(part.title() for part in table.name.split("_"))
    members = {"__entitydb__": table, "__reduce__": __reduce__}
    cls = make_dataclass(name, table.field_names, namespace=members)
    guard_writes(cls, table)
    return cls


def _blank(description: dict[str, Any]) -> Any:
    return object.__new__(_stand_in(Table.from_description(description)))
