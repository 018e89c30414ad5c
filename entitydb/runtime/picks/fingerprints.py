"""Tell when two calls of a Python system pass lambdas that must give the same answers."""

import dataclasses
from collections.abc import Hashable, Iterable, Iterator
from enum import Enum
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

MOST_KEPT = 64  # fingerprints in one run, beyond which they must differ with each caller
_ATOMS = (type(None), bool, int, float, str, bytes, range)
_MOST_VALUES = 200  # so that a large table costs no more than a scan, and a cycle ends


class _Unknown(Exception):
    """A value may answer differently each time, as a generator or a query does."""


def fingerprint(functions: Iterable[Any]) -> Hashable | None:
    """Give the code of some functions and all the values that they read, or None if unsure."""
    try:
        return _of(tuple(functions), (), iter(range(_MOST_VALUES)))
    except (_Unknown, ValueError):  # the latter from a variable that has no value yet
        return None


def _of(value: Any, names: Iterable[str], budget: Iterator[int]) -> Hashable:
    """`names` are those that the code uses, and so all that it can read of a module or class."""
    if next(budget, None) is None:
        raise _Unknown
    kind: Any = type(value)
    if kind in _ATOMS or isinstance(value, Enum):
        return kind, value
    if kind is BuiltinFunctionType and value.__module__ in ("math", "builtins"):
        return kind, value
    mark: Hashable = kind
    parts: Iterable[Any]
    if kind is FunctionType:
        mark, names = value.__code__, _names(value.__code__)
        parts = [value.__defaults__, value.__kwdefaults__, *map(value.__globals__.get, names)]
        parts += [cell.cell_contents for cell in value.__closure__ or ()]
    elif isinstance(value, ModuleType | type):
        mark, parts = value, [getattr(value, name, None) for name in names]
    elif kind is dict:
        parts = value.items()
    elif isinstance(value, tuple) or kind in (list, set, frozenset):
        parts = value
    elif dataclasses.is_dataclass(value):
        parts = [getattr(value, field.name) for field in dataclasses.fields(value)]
    else:
        raise _Unknown
    return mark, *(_of(part, names, budget) for part in parts)


def _names(code: CodeType) -> tuple[str, ...]:
    inner = (part for part in code.co_consts if isinstance(part, CodeType))
    return (*code.co_names, *(name for part in inner for name in _names(part)))
