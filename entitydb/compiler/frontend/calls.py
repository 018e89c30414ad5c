"""Attributes and calls: helpers and methods are inlined, constructors make records."""

import ast
import dataclasses
import inspect
import random
import sys
from collections.abc import Callable
from enum import Enum
from functools import cached_property, partial
from types import FunctionType, MethodType
from typing import Any

from entitydb.compiler.frontend import fields
from entitydb.compiler.frontend.arithmetic import compare, present
from entitydb.compiler.frontend.mathematics import FUNCTIONS
from entitydb.compiler.frontend.source import Definition, assigned_names
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import (
    Closure,
    Frame,
    Items,
    Namespace,
    Native,
    Outer,
    Record,
    Symbolic,
    Value,
    describe,
)
from entitydb.compiler.ir.nodes import STR, Dead, Node, Refusal
from entitydb.schema.components import Archetype, Entity, declared
from entitydb.schema.frozen import no_such_field
from entitydb.schema.systems import System
from entitydb.schema.tables import Table

MAX_RECURSION = 24  # calls of one function inside itself, where constants end the recursion
Keywords = dict[str, Value]


def fixed(t: Tracer, value: Any) -> Value:
    """Lift what a class holds, which is taken never to change."""
    if isinstance(value, bool | int | float | str | bytes | Enum):
        return t.graph.const(value)
    if type(value) is tuple:
        return tuple(fixed(t, item) for item in value)
    return t.captured.lift(value, lambda _: value, (id(value),))


def attribute(t: Tracer, owner: Value, name: str) -> Value:
    if owner is None:
        raise t.graph.fail(f"None has no attribute {name!r}")
    if isinstance(owner, Record):
        if name in owner.table.names:
            return t.field(owner, name)
        if not hasattr(owner.table.cls, name):
            raise Refusal(no_such_field(owner.table.label, name, frozenset(owner.table.names)))
        return _of_class(t, owner, owner.table.cls, name)
    if isinstance(owner, Node) and owner.type.enum:
        return _of_member(t, present(t.graph, owner), name)
    if isinstance(owner, Namespace):
        if name not in owner.attributes:
            known = ", ".join(owner.attributes)
            raise Refusal(f"{owner.label} has no attribute {name!r}. It has: {known}.")
        return owner.attributes[name]
    if isinstance(owner, Symbolic):
        return owner.attribute(name)
    if isinstance(owner, Items) and hasattr(owner.kind, "_fields"):
        names = owner.kind._fields
        return owner[names.index(name)] if name in names else _of_class(t, owner, owner.kind, name)
    if isinstance(owner, Outer):
        return t.captured.attribute(owner, name)
    raise Refusal(f"{describe(owner).capitalize()} has no attribute {name!r} in compiled code.")


def _of_class(t: Tracer, instance: Value, cls: Any, name: str) -> Value:
    found = inspect.getattr_static(cls, name, None)
    if isinstance(found, property | cached_property):
        getter = found.fget if isinstance(found, property) else found.func
        return call(t, fixed(t, getter), [instance], {})
    if isinstance(found, FunctionType):
        return Native(lambda *args, **named: call(t, fixed(t, found), [instance, *args], named))
    return t.captured.attribute(fixed(t, cls), name)


def _of_member(t: Tracer, member: Node, name: str) -> Value:
    enum = member.type.enum
    assert enum
    if name == "name":
        return (
            t.graph.const(member.data.name)
            if member.is_const
            else t.graph.node("retype", STR, member)
        )
    members = [member.data] if member.is_const else list(enum)
    if name != "value" and name not in vars(members[0]):
        return _of_class(t, member, enum, name)
    result = fixed(t, getattr(members[-1], name))
    for other in reversed(members[:-1]):
        chosen = compare(t.graph, "==", member, t.graph.const(other))
        result = t.merge(chosen, fixed(t, getattr(other, name)), result)
    return result


def assign_field(t: Tracer, owner: Value, name: str, value: Value) -> None:
    if owner is None:
        raise t.graph.fail(f"None has no attribute {name!r}")
    if not isinstance(owner, Record):
        raise Refusal("Only the fields of the entity's own components can be assigned to.")
    table = owner.table
    setter = getattr(inspect.getattr_static(table.cls, name, None), "fset", None)
    if setter:
        call(t, fixed(t, setter), [owner, value], {})
        return
    if name not in table.names:
        raise Refusal(no_such_field(table.label, name, frozenset(table.names)))
    if owner.frozen:
        raise Refusal(f"This {table.label} is read-only. {owner.frozen}")
    if owner.scope is not t.graph.scope:
        raise Refusal(
            "A field assigned inside a loop over a query would depend on the order of rows. "
            "Add up in a local variable, and assign the field after the loop."
        )
    t.heap[owner, name] = fields.accepted(t, table, table.column(name), value)


def call(t: Tracer, function: Value, args: list[Value], named: Keywords) -> Value:
    if isinstance(function, Native):
        return _checked(function.call, args, named)
    if isinstance(function, Closure) and isinstance(function.node, Definition):
        return inline(t, function.node, function.frame.function, function.frame, args, named)
    if not isinstance(function, Outer):
        raise Refusal(f"{describe(function).capitalize()} cannot be called.")
    target = function.value
    if isinstance(target, System) and target.function:
        return call(t, t.captured.attribute(function, "function"), args, named)
    if isinstance(target, MethodType) and not isinstance(target.__self__, random.Random):
        method, instance = (t.captured.attribute(function, n) for n in ("__func__", "__self__"))
        return call(t, method, [instance, *args], named)
    if builtin := _builtin(t, target):
        return _checked(builtin, args, named)
    if isinstance(target, FunctionType) and not _is_library(target):
        return inline(t, t.definition(target), function, None, args, named)
    raise Refusal(_no_sql_form(target))


def _is_library(function: FunctionType) -> bool:
    return (function.__module__ or "").partition(".")[0] in sys.stdlib_module_names - {"__main__"}


def _no_sql_form(target: Any) -> str:
    name = getattr(target, "__name__", type(target).__name__)
    if (
        "random"
        in f"{getattr(target, '__module__', '')} {getattr(target, '__self__', '')!r}".lower()
    ):
        return "It would not repeat. Add the parameter `rng: Random`, and draw from that."
    if target in (str, repr, format):
        return (
            "Numbers turn into text differently on each database. Format them when you read them."
        )
    if target is print or target is breakpoint:
        return f"{name} has no SQL form. Remove it, and read the values from the world."
    return f"{name} has no SQL form. Use arithmetic, math functions or a helper written in Python."


def _checked(function: Callable[..., Value], args: list[Value], named: Keywords) -> Value:
    try:
        inspect.signature(function).bind(*args, **named)
    except TypeError as error:
        raise Refusal(f"The arguments do not fit: {error}.") from None
    return function(*args, **named)


def _builtin(t: Tracer, target: Any) -> Callable[..., Value] | None:
    if table := declared(target):
        return (
            partial(_member_by_value, t, target) if table.is_enum else partial(construct, t, table)
        )
    if isinstance(target, type) and issubclass(target, Enum):
        return partial(_member_by_value, t, target)
    if isinstance(target, type) and issubclass(target, tuple) and hasattr(target, "_fields"):
        return partial(_named_tuple, t, target)
    special: dict[Any, Callable[..., Value]] = {
        Entity: lambda value: value,
        Archetype: lambda *parts: Namespace("an archetype", {"components": parts}),
        dataclasses.replace: partial(_replace, t),
        bool: t.truth,
    }
    if not isinstance(target, Callable) or type(target).__hash__ is None:  # type: ignore[arg-type]
        return None
    if target in t.handlers:
        return partial(t.handlers[target], t)
    return special.get(target) or (partial(_numeric, t, target) if target in FUNCTIONS else None)


def _numeric(t: Tracer, target: Any, /, *args: Value, **named: Value) -> Node:
    def operand(value: Value) -> Any:
        if isinstance(value, tuple) and target.__name__ in ("len", "dist"):
            return value if target is len else tuple(map(t.scalar, value))
        return value if isinstance(value, Symbolic) and target is len else t.scalar(value)

    try:
        return FUNCTIONS[target](
            t.graph, *map(operand, args), **{k: operand(v) for k, v in named.items()}
        )
    except TypeError:
        raise Refusal(f"The arguments do not fit {target.__name__}.") from None


def _member_by_value(t: Tracer, enum: type[Enum], value: Value) -> Node:
    g, node = t.graph, t.scalar(value)
    if node.type.enum is enum:
        return present(g, node)
    tests = {member: compare(g, "==", node, t.scalar(fixed(t, member.value))) for member in enum}
    valid, result = g.false, g.const(list(enum)[-1])
    for member, test in tests.items():
        valid, result = g.either(valid, test), g.select(test, g.const(member), result)
    g.require(valid, f"that is not a valid {enum.__name__}")
    return result


def _arguments(cls: Any, args: tuple[Value, ...], named: Keywords) -> Keywords:
    try:
        return dict(inspect.signature(cls).bind(*args, **named).arguments)
    except TypeError as error:
        raise Refusal(f"The arguments do not fit {cls.__name__}: {error}.") from None


def _named_tuple(t: Tracer, cls: Any, /, *args: Value, **named: Value) -> Items:
    given = _arguments(cls, args, named)
    made = Items(given[n] if n in given else fixed(t, cls._field_defaults[n]) for n in cls._fields)
    made.kind = cls
    return made


def construct(t: Tracer, table: Table, /, *args: Value, **named: Value) -> Record:
    cls: Any = table.cls
    if cls.__init__.__code__.co_filename != "<string>":
        raise Refusal(f"{table.label} has its own __init__. Use __post_init__, or a class method.")
    values = _arguments(cls, args, named)
    for column, spec in zip(table.columns, dataclasses.fields(cls), strict=True):
        if column.name in values:
            values[column.name] = fields.accepted(t, table, column, values[column.name])
        elif spec.default_factory is not dataclasses.MISSING and not column.is_json:
            values[column.name] = call(t, fixed(t, spec.default_factory), [], {})
        else:
            values[column.name] = fields.default(t, table, column) if column.make_default else None
    record = Record(table, values.__getitem__, None, t.graph.scope)
    if hasattr(cls, "__post_init__"):
        call(t, fixed(t, cls.__post_init__), [record], {})
    return record


def _replace(t: Tracer, original: Value, /, **changes: Value) -> Value:
    def copy(record: Value) -> Record:
        if not isinstance(record, Record):
            raise Refusal(f"replace needs a component, and this is {describe(record)}.")
        kept = {name: t.field(record, name) for name in record.table.names}
        return construct(t, record.table, **kept | changes)

    return t.cases(original, copy)


def inline(
    t: Tracer,
    node: Definition,
    function: Outer,
    parent: Frame | None,
    args: list[Value],
    named: Keywords,
) -> Value:
    """Trace a call; `parent` is the frame that a nested definition was written in."""
    if sum(frame.definition is node for frame in t.frames) >= MAX_RECURSION:
        raise Refusal(f"It may call itself over {MAX_RECURSION} times. Write it without recursion.")
    body: list[ast.stmt] = (
        node.body
        if isinstance(node, ast.FunctionDef)
        else [ast.copy_location(ast.Return(node.body), node.body)]
    )
    bound = _bind(t, node, function, parent, args, named)
    frame = Frame(function, assigned_names(body) | set(bound), parent, t.graph.scope, node)
    t.heap.update({(frame, name): value for name, value in bound.items()})
    entry, depth = t.graph.path, len(t.frames)
    t.frames.append(frame)
    try:
        t.run(body)
        frame.exits.append((t.graph.path, t.heap, None))
    except Dead:
        pass
    del t.frames[depth:]
    if not any(isinstance(n, ast.Lambda | ast.FunctionDef) for s in body for n in ast.walk(s)):
        for _, heap, _ in frame.exits:  # nothing can read its variables any more
            for name in frame.names:
                heap.pop((frame, name), None)
    return t.rejoin(entry, frame.exits, complete=True)


def _bind(
    t: Tracer,
    node: Definition,
    function: Outer,
    parent: Frame | None,
    args: list[Value],
    named: Keywords,
) -> Keywords:
    spec = node.args
    if spec.kwarg:
        raise Refusal("A helper cannot take **arguments. Name each one.")
    positional = [arg.arg for arg in (*spec.posonlyargs, *spec.args)]
    bound = dict(zip(positional, args, strict=False))
    if spec.vararg:
        bound[spec.vararg.arg] = tuple(args[len(positional) :])
    known = positional + [arg.arg for arg in spec.kwonlyargs]
    if (len(args) > len(positional) and not spec.vararg) or any(
        n in bound or n not in known for n in named
    ):
        raise Refusal(
            f"The arguments do not fit its parameters ({', '.join(known)}); "
            f"it is given {len(args) + len(named)}."
        )
    bound |= named
    defaults = dict(zip(reversed(positional), reversed(spec.defaults), strict=False))
    defaults |= {a.arg: d for a, d in zip(spec.kwonlyargs, spec.kw_defaults, strict=True) if d}
    for name in known:
        if name in bound:
            continue
        if name not in defaults:
            raise Refusal(
                f"The argument {name!r} is missing; it is given {len(args) + len(named)}."
            )
        if parent and not isinstance(defaults[name], ast.Constant):
            raise Refusal("A nested function's default must be a literal. Pass it as an argument.")
        bound[name] = t.visit(defaults[name]) if parent else _default(t, function, positional, name)
    return bound


def _default(t: Tracer, function: Outer, positional: list[str], name: str) -> Value:
    if name not in positional:
        return t.captured.child(function, name, lambda f: f.__kwdefaults__[name])
    place = positional.index(name) - len(positional)
    return t.captured.child(function, name, lambda f: f.__defaults__[place])
