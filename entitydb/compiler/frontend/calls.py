"""Attributes and calls: helpers and methods are inlined, and builtins become nodes."""

import ast
import inspect
import math
import random
import sys
from collections import Counter
from collections.abc import Callable
from enum import Enum, Flag
from functools import cached_property, partial
from types import FunctionType, MethodType
from typing import Any

from entitydb.compiler.frontend.arithmetic import compare, fold, present
from entitydb.compiler.frontend.captured import is_array
from entitydb.compiler.frontend.datamodel import flags
from entitydb.compiler.frontend.datamodel.composites import made_of, part_of
from entitydb.compiler.frontend.datamodel.special import (
    class_attribute,
    is_frozen_dataclass,
    override,
)
from entitydb.compiler.frontend.mathematics import FUNCTIONS
from entitydb.compiler.frontend.numerics.equivalents import EQUIVALENTS
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.source import Definition, assigned_names
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import (
    Closure,
    Flags,
    Frame,
    Generator,
    Instance,
    Items,
    Namespace,
    Native,
    Outer,
    Record,
    Symbolic,
    Value,
    describe,
    family,
)
from entitydb.compiler.ir.nodes import INT, STR, Dead, Node, Refusal
from entitydb.compiler.ir.operations import Op
from entitydb.schema.components import Archetype, Entity, declared
from entitydb.schema.fields.vectors import Vec2
from entitydb.schema.frozen import no_such_field
from entitydb.schema.systems import System
from entitydb.schema.tables import Table

MAX_RECURSION = 24  # calls of one function inside itself, where constants end the recursion
_OPTIONAL_ARGUMENTS = (int, float, pow, math.gcd, math.lcm)  # Python has more forms of these
_INSTEAD: dict[object, str] = {
    sorted: "Use min or max with key=, or a query's .order_by(...).",
    next: "Use a query's .first(), or a `for` loop with `break`.",
    **dict.fromkeys((map, filter), "Write a comprehension."),
    **dict.fromkeys((set, Counter), "Use statistics.mode(items), items.count(x) or `in`."),
}
Keywords = dict[str, Value]


def fixed(t: Tracer, value: Any) -> Value:
    """Lift what a class holds, which is taken never to change."""
    if type(value) in (bool, int, float, str, bytes) or isinstance(value, Enum):
        return t.graph.const(value)
    if type(value) in (tuple, Vec2):
        return made_of(type(value), {str(n): fixed(t, item) for n, item in enumerate(value)})
    return t.captured.lift(value, lambda _: value, (id(value),))


def attribute(t: Tracer, owner: Value, name: str) -> Value:
    if owner is None:
        raise t.graph.fail(f"None has no attribute {name!r}")
    t.require_standard(owner, "__getattribute__")
    if name == "__class__" and len(t.possible_classes(owner)) == 1:
        return t.cases(t.or_none(owner), lambda found: fixed(t, t.class_of(found)))
    if isinstance(owner, Record):
        if name in owner.table.field_names:
            return t.field(owner, name)
        if not hasattr(owner.table.cls, name):
            t.require_standard(owner, "__getattr__")
            raise Mistake(
                no_such_field(owner.table.label, name, frozenset(owner.table.field_names))
            )
        return of_class(t, owner, owner.table.cls, name)
    if isinstance(owner, Node) and owner.type.enum:
        return _of_member(t, present(t.graph, owner), name)
    if isinstance(owner, Instance) and name in owner.parts:
        return part_of(t, owner, name)
    if isinstance(owner, Flags) and name in ("value", "name"):
        t.require_standard(owner, name)
        return owner.bits if name == "value" else flags.name_of(t, owner)
    if isinstance(owner, Instance | Flags):
        if not hasattr(owner.kind, name):
            raise Refusal(f"{owner.kind.__name__} has no field {name!r}.")
        return of_class(t, owner, owner.kind, name)
    if isinstance(owner, Namespace):
        if name not in owner.attributes:
            known = ", ".join(owner.attributes)
            kind = Refusal if owner.label == "super()" else Mistake
            raise kind(f"{owner.label} has no attribute {name!r}. It has: {known}.")
        return owner.attributes[name]
    if isinstance(owner, Symbolic):
        return owner.attribute(name)
    if isinstance(owner, Items) and hasattr(owner.kind, "_fields"):
        names = owner.kind._fields
        if name in names and not isinstance(class_attribute(owner.kind, name), property):
            return t.narrowed(owner[names.index(name)])
        if name == "_replace":
            kept = dict(zip(names, owner, strict=True))
            return Native(lambda **changes: _named_tuple(t, owner.kind, **kept | changes))
        return of_class(t, owner, owner.kind, name)
    if isinstance(owner, Outer):
        return t.captured.attribute(owner, name)
    raise Refusal(f"{describe(owner).capitalize()} has no attribute {name!r} in compiled code.")


def of_class(t: Tracer, instance: Value, cls: Any, name: str) -> Value:
    """Give an attribute that an instance takes from its class."""
    found = class_attribute(cls, name)
    if not hasattr(type(found), "__get__") or isinstance(found, staticmethod | classmethod):
        return t.captured.attribute(fixed(t, cls), name)
    t.captured.assumptions.append(lambda _: class_attribute(cls, name) is found)
    if isinstance(found, property | cached_property):
        getter = found.fget if isinstance(found, property) else found.func
        return call(t, fixed(t, getter), [instance], {})
    if isinstance(found, FunctionType):
        return Native(lambda *args, **named: call(t, fixed(t, found), [instance, *args], named))
    raise Refusal(f"{cls.__name__}.{name} is a descriptor. Use a field, a property or a method.")


def _of_member(t: Tracer, member: Node, name: str) -> Value:
    enum = member.type.enum
    assert enum
    if name == "name" and not override(enum, name):
        return (
            t.graph.const(member.data.name)
            if member.is_const
            else t.graph.node(Op.RETYPE, STR, member)
        )
    members = [member.data] if member.is_const else list(enum)
    if name not in ("name", "value") and not any(name in vars(each) for each in members):
        return of_class(t, member, enum, name)

    def read(each: Enum) -> Value:
        if not hasattr(each, name):
            raise Mistake(f"{each} has no attribute {name!r}. Give every member one.")
        value = getattr(each, name)
        if name in vars(each):
            t.captured.assumptions.append(lambda _: getattr(each, name) is value)
        return fixed(t, value)

    result = read(members[-1])
    for other in reversed(members[:-1]):
        chosen = compare(t.graph, "==", member, t.graph.const(other))
        result = t.merge(chosen, read(other), result)
    return result


def call(t: Tracer, function: Value, args: list[Value], named: Keywords) -> Value:
    if isinstance(function, Native):
        return _checked(function.call, args, named)
    if isinstance(function, Closure):
        return inline(t, function.node, function.frame.function, function.frame, args, named)
    if isinstance(function, Instance) and override(function.kind, "__call__"):
        return call(t, of_class(t, function, function.kind, "__call__"), args, named)
    if not isinstance(function, Outer):
        t.require_standard(function, "__call__")
        raise Mistake(f"{describe(function).capitalize()} cannot be called.")
    target = function.value
    if isinstance(target, System) and target.function:
        return call(t, t.captured.attribute(function, "function"), args, named)
    if isinstance(target, MethodType) and not isinstance(target.__self__, random.Random):
        method, instance = (t.captured.attribute(function, n) for n in ("__func__", "__self__"))
        return call(t, method, [instance, *args], named)
    if builtin := _builtin(t, target):
        return _checked(builtin, args, named)
    if isinstance(target, FunctionType) and target in EQUIVALENTS:
        return call(t, fixed(t, EQUIVALENTS[target]), args, named)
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
    for known, remedy in _INSTEAD.items():
        if target is known:
            return f"{name} has no SQL form. {remedy}"
    if target is print or target is breakpoint:
        return f"{name} has no SQL form. Remove it, and read the values from the world."
    return f"{name} has no SQL form. Use arithmetic, math functions or a helper written in Python."


def _checked(function: Callable[..., Value], args: list[Value], named: Keywords) -> Value:
    try:
        inspect.signature(function).bind(*args, **named)
    except TypeError as error:
        raise Mistake(f"The arguments do not fit: {error}.") from None
    return function(*args, **named)


def _builtin(t: Tracer, target: Any) -> Callable[..., Value] | None:
    if (table := declared(target)) and not table.is_enum:
        return partial(t.handlers[Table], t, table)
    if isinstance(target, type) and issubclass(target, Enum):
        return partial(_member_by_value, t, target)
    if isinstance(target, type) and issubclass(target, tuple) and hasattr(target, "_fields"):
        return partial(_named_tuple, t, target)
    if isinstance(target, type) and is_frozen_dataclass(target):
        return partial(t.handlers[Instance], t, target)
    special: dict[Any, Callable[..., Value]] = {
        Entity: lambda value: value,
        Archetype: lambda *parts: Namespace("an archetype", {"components": parts}),
        bool: t.truth,
    }
    if not isinstance(target, Callable) or type(target).__hash__ is None:  # type: ignore[arg-type]
        return None
    if target in t.handlers:
        return partial(t.handlers[target], t)
    return special.get(target) or (partial(_numeric, t, target) if target in FUNCTIONS else None)


def _numeric(t: Tracer, target: Any, /, *args: Value, **named: Value) -> Value:
    method = f"__{target.__name__}__"
    if args and isinstance(args[0], Instance | Items) and override(args[0].kind, method):
        return call(t, of_class(t, args[0], args[0].kind, method), list(args[1:]), named)

    def operand(value: Value) -> Any:
        if isinstance(value, Outer) and is_array(value.value) and target is math.dist:
            value = t.captured.items(value)
        if family(value) in (tuple, list, range) and target is math.dist:
            return tuple(map(t.scalar, value))
        if target is not float:  # which a module-level value has been through already
            t.require_standard(value, method, f"__r{target.__name__}__")
        return t.scalar(value)

    try:
        result = FUNCTIONS[target](
            t.graph, *map(operand, args), **{k: operand(v) for k, v in named.items()}
        )
    except TypeError:
        kind = Refusal if target in _OPTIONAL_ARGUMENTS else Mistake
        raise kind(f"The arguments do not fit {target.__name__}.") from None
    if result in t.captured.classes and not result.is_const:  # float(x) is no longer of x's class
        return t.graph.node(Op.RETYPE, result.type, result)
    return result


def _member_by_value(t: Tracer, enum: type[Enum], value: Value) -> Value:
    if isinstance(value, Flags) and value.kind is enum:
        return value
    g, node = t.graph, t.scalar(value)
    if node.type.enum is enum:
        return present(g, node)
    if issubclass(enum, Flag) and node.type == INT and not override(enum, "_missing_"):
        return fold(g, enum, node) if node.is_const else flags.from_bits(t, enum, node)
    tests = {member: compare(g, "==", node, t.scalar(fixed(t, member.value))) for member in enum}
    valid, result = g.false, g.const(list(enum)[-1])
    for member, test in tests.items():
        valid, result = g.either(valid, test), g.select(test, g.const(member), result)
    if override(enum, "_missing_"):
        missing = attribute(t, fixed(t, enum), "_missing_")
        result = t.scalar(t.branch(valid, lambda: result, lambda: call(t, missing, [node], {})))
        if result.type.enum is not enum:
            raise Mistake(f"_missing_ must give a member of {enum.__name__}, or None.")
        return present(g, result)
    if issubclass(enum, Flag) and node.is_const:
        return fold(g, enum, node)
    g.require(valid, f"that is not a valid {enum.__name__}")
    return result


def arguments(cls: Any, args: tuple[Value, ...], named: Keywords) -> Keywords:
    try:
        return dict(inspect.signature(cls).bind(*args, **named).arguments)
    except TypeError as error:
        raise Mistake(f"The arguments do not fit {cls.__name__}: {error}.") from None


def _named_tuple(t: Tracer, cls: Any, /, *args: Value, **named: Value) -> Items:
    maker = next(base for base in cls.__mro__ if "__new__" in vars(base))
    if "_fields" not in vars(maker) or override(cls, "__init__"):
        raise Refusal(f"{cls.__name__} has its own constructor. Use a class method.")
    given = arguments(cls, args, named)
    made = Items(given[n] if n in given else fixed(t, cls._field_defaults[n]) for n in cls._fields)
    made.kind = cls
    return made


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
    nests = any(isinstance(n, Definition) for s in body for n in ast.walk(s))
    if not nests and not any(isinstance(value, Generator) for _, _, value in frame.exits):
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
        raise Mistake(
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
            raise Mistake(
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
