"""Make components and assign to their fields, running whatever their classes run for that."""

import dataclasses
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from entitydb.compiler.frontend import calls, fields
from entitydb.compiler.frontend.datamodel.special import class_attribute, is_generated, override
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.tracer import UNSET, Tracer
from entitydb.compiler.frontend.values import (
    Frame,
    Instance,
    Namespace,
    Native,
    Outer,
    Record,
    Value,
    describe,
)
from entitydb.compiler.ir.nodes import Refusal
from entitydb.schema.fields.scalars import TEXTUAL
from entitydb.schema.fields.tree import part_names
from entitydb.schema.frozen import no_such_field
from entitydb.schema.guards import fixed_ends, own_method
from entitydb.schema.tables import ENDS, Table

_CONSTANT_NAME = "The field's name must be a constant."


def assign_field(t: Tracer, owner: Value, name: str, value: Value) -> None:
    """Do `owner.name = value`."""
    if owner is None:
        raise t.graph.fail(f"None has no attribute {name!r}")
    if isinstance(owner, Instance | tuple):
        remedy = "._replace(" if isinstance(owner, tuple) else "dataclasses.replace(value, "
        raise Mistake(f"A value cannot change. Assign a new one, as from {remedy}{name}=...).")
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
    if isinstance(owner, Instance) and (owner, text) in t.heap:  # in its __post_init__
        t.heap[owner, text] = value
        return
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
    if text not in table.field_names:
        # In Python a user's __setattr__ may keep private notes.
        kind = Refusal if own_method(t.class_of(owner), "__setattr__") else Mistake
        raise kind(no_such_field(table.label, text, frozenset(table.field_names)))
    if owner.frozen:
        raise Mistake(f"This {table.label} is read-only. {owner.frozen}")
    if table.link and text in ENDS and t.field(owner, text) is not None:
        raise Mistake(str(fixed_ends(table.label)))
    if owner.scope is not t.graph.scope:
        raise Refusal(
            "A field assigned inside a loop over a query would depend on the order of rows. "
            "Add up in a local variable, and assign the field after the loop."
        )
    t.heap[owner, text] = fields.accepted(t, table, table.field_named(text), value)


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


def _require_generated_constructor(cls: type) -> None:
    for owner, method in ((cls, "__new__"), (type(cls), "__call__")):
        if override(owner, method):
            raise Refusal(f"{cls.__name__} has its own {method}. Use __post_init__.")
    if not is_generated(vars(cls).get("__init__")):
        raise Refusal(f"{cls.__name__} has its own __init__. Use __post_init__, or a class method.")


def _construct_frozen(t: Tracer, cls: Any, /, *args: Value, **named: Value) -> Instance:
    """Do what a frozen dataclass's `__init__` does."""
    _require_generated_constructor(cls)
    given, parts = calls.arguments(cls, args, named), dict[str, Value]()
    for spec in dataclasses.fields(cls):
        if spec.name in given:
            parts[spec.name] = given[spec.name]
        elif spec.default_factory is not dataclasses.MISSING:
            parts[spec.name] = calls.call(t, calls.fixed(t, spec.default_factory), [], {})
        else:
            unset = spec.default is dataclasses.MISSING
            parts[spec.name] = UNSET if unset else calls.fixed(t, spec.default)
    made = Instance(cls, parts)
    if not hasattr(cls, "__post_init__"):
        return made
    t.heap.update({(made, name): part for name, part in parts.items()})
    _post_init(t, made, given)
    return Instance(cls, {name: t.heap.pop((made, name)) for name in parts})


def _construct(t: Tracer, table: Table, /, *args: Value, **named: Value) -> Record:
    """Do what a dataclass's `__init__` does."""
    cls: Any = table.cls
    _require_generated_constructor(cls)
    given, values = calls.arguments(cls, args, named), dict[str, Value]()

    def initial(name: str) -> Value:
        if name in values:
            return values[name]
        field = table.field_named(name)  # a __setattr__ may read a field before it is set
        return fields.default(t, table, field) if hasattr(cls, name) else None

    record = Record(table, initial, None, t.graph.scope)
    for field, spec in zip(table.fields, dataclasses.fields(cls), strict=True):
        if field.name in given:
            value = given[field.name]
        elif spec.default_factory is not dataclasses.MISSING and not field.columns[0].is_json:
            value = calls.call(t, calls.fixed(t, spec.default_factory), [], {})
        elif spec.init or spec.default_factory is not dataclasses.MISSING:
            value = fields.default(t, table, field)
        else:
            continue
        if own_method(cls, "__setattr__") or hasattr(class_attribute(cls, field.name), "__set__"):
            assign_field(t, record, field.name, value)
        else:
            values[field.name] = fields.accepted(t, table, field, value)
    if hasattr(cls, "__post_init__"):
        _post_init(t, record, given)
    return record


def _post_init(t: Tracer, made: Record | Instance, given: dict[str, Value]) -> None:
    """Call `__post_init__`, which takes the class's `InitVar`s in their order."""
    cls: Any = t.class_of(made)
    parameters = inspect.signature(cls).parameters
    names = [n for n in cls.__dataclass_fields__ if n in parameters and n not in part_names(cls)]
    values = [given[n] if n in given else calls.fixed(t, parameters[n].default) for n in names]
    calls.call(t, calls.of_class(t, made, cls, "__post_init__"), values, {})


def _textual(cls: type, t: Tracer, /, *args: Value, **named: Value) -> Value:
    """Make a date, a datetime or a UUID."""
    remedy = f"A {cls.__name__} is made only from constants. Keep one in a field."
    known = {name: t.constant(value, remedy) for name, value in named.items()}
    try:
        return t.graph.const(cls(*(t.constant(value, remedy) for value in args), **known))
    except (TypeError, ValueError, OverflowError, AttributeError) as error:
        raise Mistake(f"That is no {cls.__name__}: {error}.") from None


def _replace(t: Tracer, original: Value, /, **changes: Value) -> Value:
    def copy(record: Value) -> Value:
        if not isinstance(record := t.opened(record), Record | Instance):
            raise Mistake(
                f"replace needs a component or a frozen dataclass, not {describe(record)}."
            )
        specs = dataclasses.fields(t.class_of(record))
        kept = {spec.name: calls.attribute(t, record, spec.name) for spec in specs if spec.init}
        if isinstance(record, Instance):
            return _construct_frozen(t, record.kind, **kept | changes)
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
    Instance: _construct_frozen,  # and for any frozen dataclass
    **{cls: partial(_textual, cls) for cls in TEXTUAL.values()},
    dataclasses.replace: _replace,
    object.__setattr__: _set,
    super: _super,
    isinstance: _isinstance,
    type: lambda t, value: t.cases(value, lambda found: calls.attribute(t, found, "__class__")),
}
