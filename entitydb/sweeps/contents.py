"""Digest all that a game names, with the data inside libraries' objects, such as data frames."""

import dis
import importlib.util
import io
import logging
import random
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import cached_property, partial
from types import BuiltinMethodType, FunctionType, GenericAlias, MethodType, ModuleType, UnionType
from typing import Any, NamedTuple

import sqlalchemy as sa

from entitydb.sweeps.object_state import state_of
from entitydb.sweeps.outline import Outline, closure, instructions, is_installed
from entitydb.world.world import World

# Equal objects of these packages have equal state in every process, so a difference is a change.
_DATA_PACKAGES = {
    *("argparse", "array", "builtins", "collections", "datetime", "functools", "operator", "re"),
    *("statistics", "string", "types", "uuid", "zoneinfo"),
    *("networkx", "numpy", "pandas", "polars"),
}
_PACKAGES_WITHOUT_DATA = {"entitydb", "typing", "typing_extensions", "_thread"}
_COLLECTIONS = (list, tuple, set, frozenset, Mapping)
_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF")


class Opaque(NamedTuple):
    """An object that we cannot judge. An equal digest shows it unchanged; nothing shows more."""

    name: str  # as a message calls it
    digest: str | None  # None if its state cannot be read, or changes with use


class Contents(Outline):
    """Gives the outline's own digest wherever that leaves nothing out."""

    def __init__(self, packages: set[str]) -> None:
        super().__init__(packages)
        self.opaque: list[Opaque] = []  # in the order met; they count by name in the digests
        self._states: _States | None = None

    def _cycle_to(self, value: object) -> str:
        if isinstance(value, type | FunctionType | Enum):
            return super()._cycle_to(value)
        return f"a cycle to {self._depth}"  # in a network of objects, it matters to which

    def _parts(self, value: Any) -> list[Any]:
        match value:
            case Enum() | type() | partial() | MethodType() | property():
                return super()._parts(value)
            case ModuleType():
                return [value.__name__, *self._variables(value)]
            case classmethod() | staticmethod():
                return [value.__func__]
            case cached_property():
                return [value.func]
            case FunctionType():
                return super()._parts(value) + self._attached(value)
            case BuiltinMethodType() if not isinstance(value.__self__, ModuleType | None):
                return [value.__name__, *self._unless_shared(value.__self__)]
        if isinstance(value, _COLLECTIONS):
            return super()._parts(value) + self._beside_items(value)
        if self._own(type(value).__module__):
            return super()._parts(value) + self._inherited(value)
        if _holds_no_data(value):
            return super()._parts(value)
        return [type(value), *self._library_state(value)]

    def _class(self, cls: type) -> list[Any]:
        """Add the special methods that a component's guards wrap."""
        guards = (vars(cls).get(name) for name in ("__setattr__", "__delattr__", "__getstate__"))
        wrapped = (getattr(guard, "own", None) for guard in guards)
        return super()._class(cls) + [method for method in wrapped if method]

    def _variables(self, module: ModuleType) -> list[Any]:
        """Give all the values of a module of the game that is passed around as an object."""
        if not self._own(module.__name__):
            return []
        return [pair for pair in sorted(vars(module).items()) if not pair[0].startswith("__")]

    def _unless_shared(self, owner: object) -> list[Any]:
        return [] if _is_shared_generator(owner) else [owner]

    def _beside_items(self, collection: Any) -> list[Any]:
        if isinstance(collection, defaultdict):
            return [collection.default_factory]
        if self._own(type(collection).__module__):
            return [type(collection), getattr(collection, "__dict__", {})]
        return []

    def _inherited(self, value: Any) -> list[Any]:
        """Give what an instance of the game's class holds for its bases: slots, or state in C."""
        cls, *bases = type(value).__mro__[:-1]
        if any({"__reduce__", "__reduce_ex__"} & vars(base).keys() for base in (cls, *bases)):
            return self._library_state(value)
        if any(vars(base).get("__slots__") for base in bases):
            return [object.__getstate__(value)]
        return []

    def _library_state(self, value: Any) -> list[Any]:
        package = type(value).__module__.partition(".")[0]
        if _changes_with_use(value):
            return self._give_up(_name_of(value))
        known = package.lstrip("_") in _DATA_PACKAGES or isinstance(value, sa.ClauseElement)
        if not (known or self._own(package)):
            return self._set_aside(value)
        try:
            return state_of(value)
        except Exception:  # any object may refuse to be pickled, in its own way
            return self._give_up(_name_of(value))

    def _give_up(self, name: str) -> list[Any]:
        self.opaque.append(Opaque(name, None))
        return []

    def _set_aside(self, value: Any) -> list[Any]:
        """Digest an object apart, as its state may hold caches, addresses or times."""
        self._states = self._states or _States(self._packages)
        try:
            self.opaque.append(Opaque(_name_of(value), self._states.digest(value)))
        except Exception:  # it cannot be pickled, or is nested too deeply
            self._states.forget()
            return self._give_up(_name_of(value))
        return []

    def _attached(self, function: FunctionType) -> list[Any]:
        """Give a function's attributes, or the values from which a library made it."""
        module = function.__globals__.get("__name__") or ""
        if self._own(module):
            return [pair for pair in sorted(vars(function).items()) if not pair[0].startswith("__")]
        if hasattr(function, "dispatch") and hasattr(function, "registry"):  # singledispatch
            return [vars(function)["registry"]]
        if "<locals>" in function.__qualname__ and not module.startswith("entitydb."):
            return list(closure(function).values())
        return []

    def _function(self, function: FunctionType) -> list[Any]:
        steps = [step for step in instructions(function) if step.opname != "EXTENDED_ARG"]
        for step in steps:
            if step.opname == "LOAD_GLOBAL" and step.argval in ("globals", "eval"):
                self._give_up(f"what {function.__name__} reads through {step.argval}()")
        # A class body reads `__name__`, which for a game's file depends on where that is.
        module = function.__globals__.get("__name__", "")
        parts = [part for part in super()._function(function) if part is not module]
        parts += self._named(function, list(self._imports(function, steps)))
        # Of `module.name` only that name counts, so that the rest of the module may change.
        parts = [[part.__name__] if isinstance(part, ModuleType) else part for part in parts]
        return parts + [m for m in _passed_modules(function, steps) if self._own(m.__name__)]

    def _imports(self, function: FunctionType, steps: list[dis.Instruction]) -> Iterator[Any]:
        """Import the modules of the game that a function imports when it is called."""
        for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                with suppress(Exception):  # the function itself will meet this, or handle it
                    if level.argval or self._is_own_package(step.argval.partition(".")[0]):
                        yield __import__(
                            step.argval, function.__globals__, None, names.argval, level.argval
                        )

    def _is_own_package(self, package: str) -> bool:
        """Tell without importing it, as a library may be slow to load."""
        if package in sys.modules or package in self._packages or not self._own(package):
            return self._own(package)
        spec = importlib.util.find_spec(package)
        return spec is not None and not is_installed(spec.origin)


class _States(Contents):
    """Digests whole objects of any library, and raises where it cannot."""

    def _set_aside(self, value: Any) -> list[Any]:
        return state_of(value)

    def _give_up(self, name: str) -> list[Any]:
        raise TypeError(f"Cannot read {name}.")


def _passed_modules(function: FunctionType, steps: list[dis.Instruction]) -> Iterator[ModuleType]:
    """Find the modules that a function uses as values, as in `build(config)`."""
    scope, value = function.__globals__ | closure(function), None
    for step in steps:
        if isinstance(value, ModuleType):
            if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                value = vars(value).get(step.argval)
                continue
            yield value
        value = scope.get(step.argval) if step.opname in _LOADS else None


def _name_of(value: object) -> str:
    cls = type(value)
    return f"the {cls.__module__.partition('.')[0]}.{cls.__name__} object".replace("builtins.", "")


def _holds_no_data(value: Any) -> bool:
    """Tell annotations, library functions, locks, logs and the like, which count by name."""
    if type(value).__module__.partition(".")[0] in _PACKAGES_WITHOUT_DATA:
        return not isinstance(value, World)
    if isinstance(value, io.IOBase):
        return value.closed or not value.readable()
    if isinstance(value, GenericAlias | UnionType | logging.Logger | BuiltinMethodType):
        return True
    if callable(value) and hasattr(value, "__wrapped__"):
        return True
    return hasattr(type(value), "__objclass__") or _is_shared_generator(value)  # such as a slot


def _is_generator(value: object) -> bool:
    return isinstance(value, random.Random) or type(value).__module__.startswith("numpy.random")


def _is_shared_generator(value: object) -> bool:
    """Tell the generator behind a library's functions, such as `random.choice`."""
    if not _is_generator(value):
        return False
    return any(value is other for other in vars(sys.modules[type(value).__module__]).values())


def _changes_with_use(value: object) -> bool:
    return isinstance(value, Iterator | World) or _is_generator(value)
