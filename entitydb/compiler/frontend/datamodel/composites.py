"""Values such as a `Vec2`: made from columns or by their class, and read part by part."""

import dataclasses
from collections.abc import Callable
from enum import Flag
from typing import Any

from entitydb.compiler.frontend.datamodel.special import class_attribute
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import Choice, Flags, Instance, Items, Value, family
from entitydb.compiler.ir.nodes import Node, Refusal
from entitydb.schema.fields.composites import suits
from entitydb.schema.fields.tree import Field
from entitydb.schema.tables import Column


def assembled(t: Tracer, field: Field, read: Callable[[Column], Node]) -> Value:
    """Give a field's value; `read` gives the node of a column."""
    g, column = t.graph, field.columns[0]
    if not field.parts:
        node = read(column)
        node = node if field.optional else g.assume(node)  # NULL only where its holder is None
        if not (column.enum and issubclass(column.enum, Flag)):
            return node
        value: Value = Flags(column.enum, g.assume(node))
    else:
        value = made_of(field.cls, {p.name: assembled(t, p, read) for p in field.parts})
    if not field.optional:
        return value
    assert field.witness
    return Choice(g.negation(g.is_none(read(field.witness.columns[0]))), value, None)


def made_of(cls: type, parts: dict[str, Value]) -> Value:
    if not issubclass(cls, tuple):
        return Instance(cls, parts)
    if cls is tuple:
        return tuple(parts.values())
    items = Items(parts.values())
    items.kind = cls
    return items


def traced_parts(t: Tracer, field: Field, value: Value) -> list[Value] | None:
    """Give the parts of a value, or None if it does not suit the field."""
    value = t.opened(value)
    length = len(value) if family(value) in (tuple, list) else None
    if not suits(field, t.class_of(value), length):
        return None
    if isinstance(value, Instance):
        return [part_of(t, value, name) for name in field.part_names]
    return [t.narrowed(item) for item in value]


def part_of(t: Tracer, instance: Instance, name: str) -> Value:
    """Read a field of a frozen dataclass. While it is being made, its fields are in the heap."""
    if isinstance(class_attribute(instance.kind, name), property):
        raise Refusal(f"{instance.kind.__name__}.{name} is a field and a property. Rename one.")
    return t.narrowed(t.heap.get((instance, name), instance.parts[name]))


def compared_names(cls: type, method: str) -> list[str]:
    """Name the fields that a dataclass's method compares, which may be that of a base."""
    owner: Any = next(base for base in cls.__mro__ if method in vars(base))
    return [field.name for field in dataclasses.fields(owner) if field.compare]
