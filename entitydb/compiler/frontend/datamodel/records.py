"""Make components and assign to their fields, running whatever their classes run for that."""

import dataclasses
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from entitydb.compiler.frontend import calls, fields
from entitydb.compiler.frontend.datamodel.special import class_attribute, is_generated, override
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import (
    Frame,
    Namespace,
    Native,
    Outer,
    Record,
    Value,
    describe,
)
from entitydb.compiler.ir.nodes import Refusal
from entitydb.schema.frozen import no_such_field
from entitydb.schema.guards import own_method
from entitydb.schema.tables import Table

_CONSTANT_NAME = "The field's name must be a constant."


def assign_field(t: Tracer, owner: Value, name: str, value: Value) -> None:
    """Do `owner.name = value`."""
    if owner is None:
        raise t.graph.fail(f"None has no attribute {name!r}")
    bases = t.class_of(owner).__mro__ if isinstance(owner, Record) and not owner.frozen else ()
    _set_through(t, bases, owner, t.graph.const(name), value)


def _set_through(
    t: Tracer, bases: tuple[type, ...], owner: Value, name: Value, value: Value, /
) -> None:
    """Assign through the first `__setattr__` that the user wrote for one of these classes."""
    for base in bases:
        written = vars(base).get("__setattr__") if base is not object else None
        if method := getattr(written, "own", written):  # a component's guard stands in front of it
            calls.call(t, calls.fixed(t, method), [owner, name, value], {})
            return
    _set(t, owner, name, value)


def _set(t: Tracer, owner: Value, name: Value, value: Value, /) -> None:
    """Do what `object.__setattr__` does."""
    text = t.constant(name, _CONSTANT_NAME)
    if not isinstance(owner, Record):
        raise Refusal("Only the fields of the entity's own components can be assigned to.")
    found = class_attribute(t.class_of(owner), text)
    if isinstance(found, property) and found.fset:
        calls.call(t, calls.fixed(t, found.fset), [owner, value], {})
    elif hasattr(found, "__set__") and not isinstance(found, property):
        raise Refusal(f"{owner.table.label}.{text} is a descriptor. Make it a property.")
    else:
        store(t, owner, name, value)


def store(t: Tracer, owner: Record, name: Value, value: Value) -> None:
    """Do `owner.__dict__[name] = value`."""
    table, text = owner.table, t.constant(name, _CONSTANT_NAME)
    if text not in table.names:
        # In Python a user's __setattr__ may keep private notes.
        kind = Refusal if own_method(t.class_of(owner), "__setattr__") else Mistake
        raise kind(no_such_field(table.label, text, frozenset(table.names)))
    if owner.frozen:
        raise Mistake(f"This {table.label} is read-only. {owner.frozen}")
    if owner.scope is not t.graph.scope:
        raise Refusal(
            "A field assigned inside a loop over a query would depend on the order of rows. "
            "Add up in a local variable, and assign the field after the loop."
        )
    t.heap[owner, text] = fields.accepted(t, table, table.column(text), value)


def _super(t: Tracer, *args: Value) -> Namespace:
    frame: Frame = t.frame
    code = frame.function.value.__code__
    if not args and not frame.parent and code.co_argcount and "__class__" in code.co_freevars:
        args = t.variable("__class__"), t.variable(code.co_varnames[0])
    if len(args) != 2 or not isinstance(args[0], Outer) or not isinstance(args[1], Record):
        raise Refusal("super() works only in a component's method. Call the base by its name.")
    bases = t.class_of(args[1]).__mro__
    later = bases[bases.index(args[0].value) + 1 :]
    return Namespace("super()", {"__setattr__": Native(partial(_set_through, t, later, args[1]))})


def _construct(t: Tracer, table: Table, /, *args: Value, **named: Value) -> Record:
    """Do what a dataclass's `__init__` does."""
    cls: Any = table.cls
    for owner, method in ((cls, "__new__"), (type(cls), "__call__")):
        if override(owner, method):
            raise Refusal(f"{table.label} has its own {method}. Use __post_init__.")
    if not is_generated(vars(cls).get("__init__")):
        raise Refusal(f"{table.label} has its own __init__. Use __post_init__, or a class method.")
    given, values = calls.arguments(cls, args, named), dict[str, Value]()

    def initial(name: str) -> Value:
        if name in values:
            return values[name]
        column = table.column(name)  # a __setattr__ may read a field before it is set
        return fields.default(t, table, column) if hasattr(cls, name) else None

    record = Record(table, initial, None, t.graph.scope)
    for column, spec in zip(table.columns, dataclasses.fields(cls), strict=True):
        if column.name in given:
            value = given[column.name]
        elif spec.default_factory is not dataclasses.MISSING and not column.is_json:
            value = calls.call(t, calls.fixed(t, spec.default_factory), [], {})
        elif spec.init or spec.default_factory is not dataclasses.MISSING:
            value = fields.default(t, table, column)
        else:
            continue
        if own_method(cls, "__setattr__") or hasattr(class_attribute(cls, column.name), "__set__"):
            assign_field(t, record, column.name, value)
        else:
            values[column.name] = fields.accepted(t, table, column, value)
    if hasattr(cls, "__post_init__"):
        method = calls.of_class(t, record, cls, "__post_init__")
        calls.call(t, method, _init_variables(t, table, given), {})
    return record


def _init_variables(t: Tracer, table: Table, given: dict[str, Value]) -> list[Value]:
    """Give the values of a class's `InitVar`s, which `__post_init__` takes in their order."""
    cls: Any = table.cls
    parameters = inspect.signature(cls).parameters
    names = [n for n in cls.__dataclass_fields__ if n in parameters and n not in table.names]
    return [given[n] if n in given else calls.fixed(t, parameters[n].default) for n in names]


def _replace(t: Tracer, original: Value, /, **changes: Value) -> Value:
    def copy(record: Value) -> Record:
        if not isinstance(record, Record):
            raise Mistake(f"replace needs a component, and this is {describe(record)}.")
        specs = dataclasses.fields(t.class_of(record))
        kept = {spec.name: t.field(record, spec.name) for spec in specs if spec.init}
        return _construct(t, record.table, **kept | changes)

    return t.cases(original, copy)


def _isinstance(t: Tracer, value: Value, classes: Value, /) -> Value:
    """Hand-written `__eq__` methods begin with this test."""
    listed = classes if isinstance(classes, tuple) else (classes,)
    if not all(isinstance(cls, Outer) and isinstance(cls.value, type) for cls in listed):
        raise Refusal("isinstance needs a class, or a tuple of classes.")
    wanted = tuple(cls.value for cls in listed)

    def test(found: Value) -> Value:
        answers = {issubclass(cls, wanted) for cls in t.possible_classes(found)}
        if len(answers) != 1:
            raise Refusal("isinstance cannot tell this value's class. Test for (int, float).")
        return t.graph.const(answers.pop())

    return t.cases(value, lambda found: t.cases(t.or_none(found), test))


HANDLERS: dict[Any, Callable[..., Value]] = {
    Table: _construct,  # stands for any component's class
    dataclasses.replace: _replace,
    object.__setattr__: _set,
    super: _super,
    isinstance: _isinstance,
    type: lambda t, value: t.cases(value, lambda found: calls.attribute(t, found, "__class__")),
}
