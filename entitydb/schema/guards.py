"""The methods that a declared class is given, so that no write to an instance is silently lost.

Each wraps the method that the class itself defines, if any, and keeps that as its `own`.
"""

import inspect
from collections.abc import Callable
from functools import cached_property
from operator import is_
from types import MemberDescriptorType
from typing import Any, NoReturn

from entitydb.errors import InvalidValue, ReadOnlyError
from entitydb.schema.frozen import FrozenFields, WatchedFields, no_such_field, thaw
from entitydb.schema.tables import ENDS, Table

Method = Callable[..., Any]
_CACHE = "entitydb_cache"  # the key in `__dict__` for a writable instance's cached properties


def guard_writes(cls: type[Any], table: Table) -> None:
    """Make instances refuse assignments when frozen, and always to what is not a field."""
    hooked = own_method(cls, "__setattr__") is not None
    _install(cls, _setattr(cls, table, hooked))
    _install(cls, _delattr(cls, table))
    _install(cls, _getstate(cls))
    for base in cls.__mro__[1:] if hooked else ():
        if parent := vars(base).get("__entitydb__"):  # its shortcut would end a chain of super()
            _install(base, _setattr(base, parent, hooked))
    for name in table.field_names:
        if isinstance(inspect.getattr_static(cls, name, None), MemberDescriptorType):
            setattr(cls, name, _NoSlot())
    for name in dir(cls):
        found = inspect.getattr_static(cls, name, None)
        if type(found) is cached_property:
            setattr(cls, name, FreshProperty(found.func, cls, name))


def own_method(cls: type, name: str) -> Method | None:
    """Give the user's definition of a guarded method, from the class or the nearest base."""
    defined = (_defined_in(base, name) for base in cls.__mro__[:-1])
    return next((method for method in defined if method), None)


def _defined_in(cls: type, name: str) -> Method | None:
    method: Method | None = vars(cls).get(name)
    return getattr(method, "own", method)


def _install(cls: type, guard: Any) -> None:
    guard.own = _defined_in(cls, guard.__name__)
    setattr(cls, guard.__name__, guard)


def _wrapped(cls: type[Any], name: str) -> Method:
    """Give what a method would have done without its guard."""
    return _defined_in(cls, name) or (lambda self, *args: getattr(super(cls, self), name)(*args))


def _setattr(cls: type[Any], table: Table, hooked: bool) -> Method:
    assign = _wrapped(cls, "__setattr__")
    fields = frozenset(() if hooked else table.field_names)  # those that nobody need be told of
    ends = ENDS if table.link else ()
    scalars = fields - {*ends, *(column.name for column in table.columns if column.is_json)}

    def __setattr__(self: Any, name: str, value: Any) -> None:
        values = self.__dict__
        if name in scalars and type(values) is dict:
            values[name] = value
            return
        if name in ends and name in values:
            raise fixed_ends(cls.__name__)
        if name in ends and not hooked:  # a network is loaded by the million
            values[name] = value
            return
        if type(values) is WatchedFields:
            for stale in values.watchers:
                stale.add(values.entity)
            if name in scalars:
                values[name] = value
                return
        if type(values) is FrozenFields:
            _refuse_frozen(self, name)
        elif name in fields:
            values[name] = thaw(value)  # dataclasses.replace hands over the original's frozen lists
        else:
            assign(self, name, thaw(value))
            if name in values and not _may_hold(self, name):
                del values[name]
                refuse_stray(self, name)

    return __setattr__


def _delattr(cls: type[Any], table: Table) -> Method:
    delete = _wrapped(cls, "__delattr__")

    def __delattr__(self: Any, name: str) -> None:
        values = self.__dict__
        if isinstance(getattr(type(self), name, None), FreshProperty):
            delete(self, name)
            return
        refusal = f"{cls.__name__}.{name} cannot be deleted. Assign it a value instead."
        if type(values) is FrozenFields:
            raise InvalidValue(refusal)
        before = dict(values)
        delete(self, name)
        if not values.keys() >= before.keys() & set(table.field_names):
            values.update(before)
            raise InvalidValue(refusal)

    return __delattr__


def _getstate(cls: type[Any]) -> Method:
    own = own_method(cls, "__getstate__") and _wrapped(cls, "__getstate__")

    def __getstate__(self: Any) -> Any:
        if own is None:
            return _thawed_values(self)
        is_plain = type(self.__dict__) is dict and _CACHE not in self.__dict__
        return own(self if is_plain else writable_copy(self))

    return __getstate__


def writable_copy(value: Any) -> Any:
    """Copy a frozen instance without running any of its class's code."""
    copy = object.__new__(value.__class__)
    vars(copy).update(_thawed_values(value))
    return copy


def _thawed_values(value: Any) -> dict[str, Any]:
    return {name: thaw(item) for name, item in value.__dict__.items() if name != _CACHE}


def _table_of(value: Any) -> Table:
    table: Table = value.__class__.__entitydb__
    return table


def _may_hold(value: Any, name: str) -> bool:
    """Allow fields, what a descriptor stores, and the private notes of a user's `__setattr__`."""
    cls = value.__class__
    if name in _table_of(value).field_names or hasattr(getattr(cls, name, None), "__set__"):
        return True
    return name.startswith("_") and own_method(cls, "__setattr__") is not None


def refuse_stray(value: Any, name: str) -> NoReturn:
    """Refuse an attribute that is no field, as nothing would save it."""
    cls, table = value.__class__, _table_of(value)
    if "__entitydb__" not in vars(cls):
        raise InvalidValue(
            f"{cls.__name__} extends {table.label}, so it needs its own @{table.role}."
        )
    raise InvalidValue(no_such_field(cls.__name__, name, frozenset(table.field_names)))


def fixed_ends(label: str) -> InvalidValue:
    return InvalidValue(
        f"The ends of a {label} cannot be changed. Break it with unlink(), and link() anew."
    )


def _refuse_frozen(value: Any, name: str) -> NoReturn:
    label, copy = value.__class__.__name__, f"dataclasses.replace(value, {name}=...)"
    remedies = {
        "component": f"Use world[id][{label}].{name} = ..., or world.add(id, {copy}). In a "
        "system, send the entity an event, and assign in that event's handler.",
        "resource": f"Use world.set_resource({copy}), or assign in a system that has no entity.",
        "event": "Emit a new event instead.",
    }
    remedy = remedies[_table_of(value).role]
    raise ReadOnlyError(
        f"This {label} is a frozen copy, so assigning to {name!r} would be lost. {remedy}"
    )


class _NoSlot:
    """Hides a parent's slot, so that the field lives in `__dict__` like any other."""

    def __get__(self, instance: Any, owner: type | None = None) -> NoReturn:
        raise AttributeError("The field has no value.")


class FreshProperty(cached_property[Any]):
    """A `cached_property` that also works on a frozen copy, and is computed anew after a change."""

    def __init__(self, function: Method, owner: type, name: str) -> None:
        self.func, self.attrname, self.__doc__ = function, name, function.__doc__
        self.key = f"{owner.__qualname__}.{name}"  # an override may read its parent's value

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        values, table = instance.__dict__, _table_of(instance)
        if type(values) is FrozenFields:
            cache = vars(values)
        elif any(column.is_json for column in table.columns):
            return self.func(instance)  # a list can change without an assignment
        else:
            cache = _cache_for(values, [values.get(name) for name in table.field_names])
        if self.key not in cache:
            cache[self.key] = self.func(instance)
        return cache[self.key]

    def __set__(self, instance: Any, value: Any) -> NoReturn:
        refuse_stray(instance, str(self.attrname))

    def __delete__(self, instance: Any) -> None:
        values = instance.__dict__
        if type(values) is FrozenFields:
            vars(values).clear()
        else:
            values.pop(_CACHE, None)


def _cache_for(values: dict[str, Any], fields: list[Any]) -> dict[str, Any]:
    """Give a writable instance's cached values, or none if it had other fields then."""
    if _CACHE not in values or not all(map(is_, values[_CACHE][0], fields)):
        values[_CACHE] = fields, {}
    cache: dict[str, Any] = values[_CACHE][1]
    return cache
