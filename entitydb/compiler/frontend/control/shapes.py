"""The shapes of what a loop hands from turn to turn, and the columns that hold them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Flag
from functools import reduce
from typing import Any

from entitydb.compiler.frontend.arithmetic import widened
from entitydb.compiler.frontend.datamodel.composites import part_of
from entitydb.compiler.frontend.datamodel.flags import bits_of, flag_class
from entitydb.compiler.frontend.datamodel.sequences import sequence
from entitydb.compiler.frontend.datamodel.stand_ins import id_or_stand_in, id_or_token
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import (
    Choice,
    Flags,
    Instance,
    Record,
    StandIn,
    Value,
    family,
)
from entitydb.compiler.ir.nodes import BOOL, INT, Graph, Node, Type
from entitydb.schema.fields.tree import part_names

_NUMBERS = ("bool", "int", "float")  # each widens to those after it


@dataclass(frozen=True)
class Group:
    """A tuple or list of one length, flags, a frozen dataclass, or a read-only component."""

    kind: Any  # a class, or a component's table
    parts: tuple["Shape", ...]
    frozen: str | None = None
    optional: bool = False


class Unfit:
    """The shape of what no fixed set of columns can hold."""


class Unborn:
    """The shape of what may be an id, None, or the stand-in from `cmd.spawn`."""


Shape = Type | Group | type[Unfit] | type[Unborn] | None  # None for what is always None


def shape_of(t: Tracer, value: Value) -> Shape:
    return reduce(joined, (_shape_of_side(t, side) for side in t.sides(value)))


def _shape_of_side(t: Tracer, value: Value) -> Shape:
    if value is None:
        return None
    if isinstance(value, StandIn):
        return Unborn
    if flags := flag_class(value):
        return Group(flags, (INT,), optional=isinstance(value, Node) and value.type.optional)
    if isinstance(value := t.opened(value), Node):
        return Unfit if value in t.captured.classes else value.type
    if family(value) in (tuple, list) or isinstance(value, Instance):
        parts = tuple(shape_of(t, item) for item in _parts(t, value))
        return _group(Group(t.class_of(value), parts))
    if isinstance(value, Record) and value.frozen:
        parts = tuple(shape_of(t, item) for item in _parts(t, value))
        return _group(Group(value.table, parts, value.frozen))
    return Unfit


def _group(group: Group) -> Shape:
    return Unfit if Unfit in group.parts else group


def _parts(t: Tracer, value: Value) -> tuple[Value, ...]:
    if isinstance(value, Record):
        return tuple(t.field(value, name) for name in value.table.field_names)
    if isinstance(value, Instance):
        return tuple(part_of(t, value, name) for name in part_names(value.kind))
    return (bits_of(t, value),) if flag_class(value) else tuple(value)


def joined(a: Shape, b: Shape) -> Shape:
    """Give the narrowest shape that holds the values of both."""
    if a is None or b is None:
        other = b if a is None else a
        return replace(other, optional=True) if isinstance(other, Type | Group) else other
    if Unborn in (a, b):
        return Unborn if {a, b} <= {Unborn, INT, INT.nullable} else Unfit
    if isinstance(a, Type) and isinstance(b, Type):
        optional = a.optional or b.optional
        if a.kind in _NUMBERS and b.kind in _NUMBERS:
            return Type(max(a.kind, b.kind, key=_NUMBERS.index), optional)
        return replace(a, optional=optional) if a.required == b.required else Unfit
    alike = isinstance(a, Group) and isinstance(b, Group) and a.kind == b.kind
    if alike and isinstance(a, Group) and isinstance(b, Group) and len(a.parts) == len(b.parts):
        parts = tuple(map(joined, a.parts, b.parts))
        return _group(replace(a, parts=parts, optional=a.optional or b.optional))
    return Unfit


def made(g: Graph, shape: Shape, column: Callable[[Type], Node]) -> Value:
    """Give a value of a shape, out of new columns."""
    if shape is Unborn:
        return id_or_stand_in(g, column(INT.nullable))
    if not isinstance(shape, Group):
        return column(shape) if isinstance(shape, Type) else None
    there = column(BOOL) if shape.optional else None
    parts = [made(g, part, column) for part in shape.parts]
    value: Value
    if shape.frozen:
        fields = dict(zip(shape.kind.field_names, parts, strict=True))
        value = Record(shape.kind, fields.__getitem__, shape.frozen)
    elif issubclass(shape.kind, Flag):
        value = Flags(shape.kind, *parts)
    elif issubclass(shape.kind, tuple | list):
        value = sequence(shape.kind, parts)
    else:
        value = Instance(shape.kind, dict(zip(part_names(shape.kind), parts, strict=True)))
    return Choice(there, value, None) if there else value


def columns(t: Tracer, shape: Shape, value: Value) -> list[Node]:
    """Give what a value puts in each of its shape's columns, in the order of `made`."""
    g = t.graph
    value = t.opened(t.settled(t.or_none(value) if isinstance(shape, Group) else value))
    if isinstance(value, Choice):
        sides = columns(t, shape, value.then), columns(t, shape, value.otherwise)
        return [g.select(value.condition, a, b) for a, b in zip(*sides, strict=True)]
    if shape is Unborn:
        return [id_or_token(t, value)]
    if isinstance(shape, Type):
        return [g.null(shape) if value is None else widened(g, value, shape.kind)]
    if not isinstance(shape, Group):
        return []
    there = [g.const(value is not None)] if shape.optional else []
    parts = [None] * len(shape.parts) if value is None else _parts(t, value)
    pairs = zip(shape.parts, parts, strict=True)
    return there + [node for inner, part in pairs for node in columns(t, inner, part)]
