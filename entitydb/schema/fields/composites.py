"""Take values such as a `Vec2` apart, and put them together. None of their own code runs."""

from collections.abc import Callable, Sequence
from dataclasses import MISSING
from functools import partial
from operator import attrgetter, itemgetter
from typing import Any

from entitydb.schema.fields.tree import Field, part_names, steps_of
from entitydb.schema.interop.foreign import native
from entitydb.schema.interop.notebook import successor
from entitydb.schema.tables import Column


def suits(field: Field, cls: type, length: int | None) -> bool:
    """Tell whether a field takes the instances of a class. `length` is that of a sequence."""
    wanted = field.cls
    if not issubclass(wanted, tuple):  # a subclass might have more to it than would be saved
        alike = (cls.__module__, cls.__qualname__) == (wanted.__module__, wanted.__qualname__)
        return cls is wanted or (alike and part_names(cls) == field.part_names)
    names = part_names(cls) if issubclass(cls, tuple) and wanted is not tuple else ()
    return length == len(field.parts) and names in ((), field.part_names)


def parts_of(field: Field, value: Any) -> Sequence[Any] | None:
    """Give the parts of a value, or None if it does not suit the field."""
    value = native(value)
    if not suits(field, type(value), len(value) if isinstance(value, tuple | list) else None):
        return None
    if issubclass(field.cls, tuple):
        return list(tuple.__iter__(value) if isinstance(value, tuple) else value)
    return [getattr(value, name) for name in field.part_names]


def getters(field: Field, values: Sequence[Any]) -> list[Callable[[Any], Any]] | None:
    """Give a function for each part of these values, if all are of just the field's class."""
    cls = field.cls
    if set(map(type, values)) != {cls}:
        return None
    if cls is not tuple:
        return [attrgetter(name) for name in part_names(cls)]
    if set(map(len, values)) != {len(field.parts)}:
        return None
    return [itemgetter(place) for place in range(len(field.parts))]


def maker(field: Field) -> Callable[[Sequence[Any]], Any]:
    """Give the function from a field's parts to its value."""
    if successor(field.declared_class):  # its cell may run again, so look it up each time
        return lambda parts: _maker(field.cls, field.part_names)(parts)
    return _maker(field.cls, field.part_names)


def _maker(cls: type[Any], names: tuple[str, ...]) -> Callable[[Sequence[Any]], Any]:
    if issubclass(cls, tuple):
        return partial(tuple.__new__, cls)

    def make(parts: Sequence[Any]) -> Any:
        value = object.__new__(cls)
        for name, part in zip(names, parts, strict=True):
            object.__setattr__(value, name, part)
        return value

    return make


def class_default(cls: Any, name: str) -> Callable[[], Any] | None:
    """Give the function that makes the default of one part of a value, if its class has one."""
    if issubclass(cls, tuple):
        defaults = getattr(cls, "_field_defaults", {})
        return partial(defaults.get, name) if name in defaults else None
    spec = cls.__dataclass_fields__[name]
    if spec.default is not MISSING:
        return lambda: spec.default
    return None if spec.default_factory is MISSING else spec.default_factory


def part_at(value: Any, column: Column, start: int = 0) -> Any:
    """Give the part of a value that a column holds: None if any value on the way is.

    The value is the field's own, or is `start` steps into it.
    """
    for depth, step in enumerate(steps_of(column)[start + 1 :], start):
        if (value := native(value)) is None:
            break
        if step.isdigit():
            value = value[int(step)]
        elif type(value) in (tuple, list):  # which may stand for a named tuple
            value = value[part_names(column.classes[depth]).index(step)]
        else:
            value = getattr(value, step)
    return value


def column_value(instance: Any, column: Column) -> Any:
    """Give the field of a component, or the part of one, that a column holds."""
    return part_at(getattr(instance, steps_of(column)[0]), column)
