"""Values that refuse writes, so that a write to a mere copy is never silently lost."""

from typing import Any, NoReturn

from entitydb.errors import ReadOnlyError


def _refuse(*_: object, **__: object) -> NoReturn:
    raise ReadOnlyError(
        "This list or dict is a frozen copy, so the change would be lost. Assign a new one "
        "instead, as in world[id][Bag].items = [*bag.items, item]."
    )


class FrozenList(list[Any]):
    """A frozen JSON array. Only `freeze` makes one."""

    append = extend = insert = remove = pop = clear = sort = reverse = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __new__(cls, *items: Any) -> Any:
        return list(*items)  # dataclasses.asdict and others copy with type(value)(items)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (thaw(self),)


class FrozenFields(dict[str, Any]):
    """The `__dict__` of a frozen component, resource or event."""

    update = setdefault = pop = popitem = clear = _refuse
    __setitem__ = __delitem__ = __ior__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (thaw(self),)


class FrozenDict(FrozenFields):
    """A frozen JSON object. As with `FrozenList`, calling the class gives a plain one."""

    def __new__(cls, /, *items: Any, **named: Any) -> Any:
        return dict(*items, **named)


class WatchedFields(dict[str, Any]):
    """The `__dict__` of a writable component that indexes depend on.

    An assignment adds `entity` to each of the `watchers`.
    """

    __slots__ = ("entity", "watchers")
    entity: int
    watchers: list[set[int]]

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


_NESTED = frozenset({list, dict})


def freeze(value: Any) -> Any:
    """Freeze what `json.loads` gave, throughout."""
    frozen: Any = value
    if type(value) is list:
        frozen = list.__new__(FrozenList)
        list.extend(frozen, value if _NESTED.isdisjoint(map(type, value)) else map(freeze, value))
    elif type(value) is dict:
        frozen = dict.__new__(FrozenDict)
        dict.update(frozen, {key: freeze(item) for key, item in value.items()})
    return frozen


def thaw(value: Any) -> Any:
    """Give a plain copy of a frozen list or dict, and any other value as it is."""
    if type(value) is FrozenList:
        return [thaw(item) for item in value]
    if isinstance(value, FrozenFields):
        return {key: thaw(item) for key, item in value.items()}
    return value


def no_such_field(label: str, name: str, fields: frozenset[str]) -> str:
    return f"{label} has no field {name!r}. Its fields are: {', '.join(sorted(fields)) or 'none'}."
