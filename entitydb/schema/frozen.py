"""Values that refuse writes, so that a write to a mere copy is never silently lost."""

from typing import Any, NoReturn

from entitydb.errors import InvalidValue, ReadOnlyError
from entitydb.schema.tables import Table


def _refuse(*_: object, **__: object) -> NoReturn:
    raise ReadOnlyError(
        "This list or dict is a frozen copy, so the change would be lost. Assign a new one "
        "instead, as in world[id][Bag].items = [*bag.items, item]."
    )


class FrozenList(list[Any]):
    append = extend = insert = remove = pop = clear = sort = reverse = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (thaw(self),)


class FrozenDict(dict[str, Any]):
    """A frozen JSON object. A frozen component is one whose `__dict__` is of this class."""

    update = setdefault = pop = popitem = clear = _refuse
    __setitem__ = __delitem__ = __ior__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (thaw(self),)


def freeze(value: Any) -> Any:
    if isinstance(value, list):
        return FrozenList(map(freeze, value))
    if isinstance(value, dict):
        return FrozenDict({key: freeze(item) for key, item in value.items()})
    return value


def thaw(value: Any) -> Any:
    if type(value) is FrozenList:
        return [thaw(item) for item in value]
    if type(value) is FrozenDict:
        return {key: thaw(item) for key, item in value.items()}
    return value


def guard_writes(cls: type[Any], table: Table) -> None:
    """Make instances refuse assignments when frozen, and always to what is not a field."""
    fields, role = frozenset(table.names), table.role
    scalars = frozenset(column.name for column in table.columns if not column.is_json)

    def __setattr__(self: Any, name: str, value: Any) -> None:
        values = self.__dict__
        if name in scalars and type(values) is dict:
            values[name] = value
        elif type(values) is FrozenDict:
            raise ReadOnlyError(_frozen_message(cls.__name__, name, role))
        elif name in fields:
            values[name] = thaw(value)  # dataclasses.replace hands over the original's frozen lists
        elif hasattr(getattr(type(self), name, None), "__set__"):
            object.__setattr__(self, name, value)
        elif "__entitydb__" not in vars(self.__class__):
            label = self.__class__.__name__
            raise InvalidValue(f"{label} extends {cls.__name__}, so it needs its own @{role}.")
        else:
            raise InvalidValue(no_such_field(cls.__name__, name, fields))

    def __delattr__(self: Any, name: str) -> None:
        raise InvalidValue(f"{cls.__name__}.{name} cannot be deleted. Assign it a value instead.")

    def __getstate__(self: Any) -> dict[str, Any]:
        return {name: thaw(value) for name, value in self.__dict__.items()}

    for method in (__setattr__, __delattr__, __getstate__):
        setattr(cls, method.__name__, method)


def no_such_field(label: str, name: str, fields: frozenset[str]) -> str:
    return f"{label} has no field {name!r}. Its fields are: {', '.join(sorted(fields)) or 'none'}."


def _frozen_message(label: str, name: str, role: str) -> str:
    copy = f"dataclasses.replace(value, {name}=...)"
    remedies = {
        "resource": f"Use world.set_resource({copy}), or assign in a system that has no entity.",
        "event": "Emit a new event instead.",
    }
    remedy = remedies.get(
        role,
        f"Use world[id][{label}].{name} = ..., or world.add(id, {copy}); in a system, cmd.add.",
    )
    return f"This {label} is a frozen copy, so assigning to {name!r} would be lost. {remedy}"
