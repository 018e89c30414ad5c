"""Digest a game's code, and the plain values that it names. Libraries' objects count by name.

The first release noted only these digests in its worlds. They must stay as they are, or its sweeps
could not be resumed. `contents.py` adds what they leave out.
"""

import ast
import dis
import hashlib
import sys
from collections.abc import Iterator, Mapping
from enum import Enum
from functools import cached_property, partial
from numbers import Number
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from entitydb.compiler.frontend.source import NoSource, definition
from entitydb.schema.components import Archetype, declared
from entitydb.schema.interop.notebook import latest
from entitydb.schema.selection import Selection
from entitydb.schema.systems import System

_NO_PART_OF_RULES = {"ctx", "kind", "type_comment", "decorator_list", "is_lazy"}
_MADE_BY_PYTHON = {"__repr__", "__annotate__", "__annotate_func__"}


class Outline:
    """Digests a value from its parts, and each of those from theirs."""

    def __init__(self, packages: set[str]) -> None:
        self._packages = packages  # the game's own, even if they are installed
        self._seen: dict[int, tuple[object, str]] = {}  # holds each object, so its id stays taken
        self._depth = 0

    def digest(self, value: Any) -> str:
        if not isinstance(value, Enum) and (
            value is None or isinstance(value, Number | str | bytes | range | PurePath)
        ):
            return repr(value)
        if isinstance(value, type):
            value = latest(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = value, self._cycle_to(value)
            self._depth += 1
            text = repr([self.digest(part) for part in self._parts(value)])
            self._depth -= 1
            self._seen[id(value)] = value, hashlib.sha256(text.encode()).hexdigest()[:16]
        return self._seen[id(value)][1]

    def forget(self) -> None:
        """Start afresh, after an exception has left digests unfinished."""
        self._seen.clear()
        self._depth = 0

    def _cycle_to(self, value: object) -> str:
        """Give what stands for a value among its own parts."""
        return "a cycle"

    def _own(self, module: str | None) -> bool:
        """Tell the game's code from libraries, which count only by name."""
        package = (module or "builtins").partition(".")[0]
        if package == "entitydb" or package in sys.stdlib_module_names - {"__main__"}:
            return False
        file = getattr(sys.modules.get(package), "__file__", None)
        return package in self._packages or package == "__main__" or not is_installed(file)

    def _parts(self, value: Any) -> list[Any]:
        match value:
            case Enum():
                return [type(value), value.name]
            case list() | tuple():
                return list(value)
            case set() | frozenset():
                return sorted(map(self.digest, value))
            case Mapping():
                return [part for pair in value.items() for part in pair]
            case System():
                return _system(value)
            case Archetype():
                return list(value.components)
            case partial():
                return [value.func, value.args, value.keywords]
            case MethodType():
                return [value.__func__, value.__self__]
            case property():
                return [value.fget, value.fset]
            case cached_property() if not self._own(type(value).__module__):
                return ["cached_property"]  # a component's is a subclass of ours
            case ModuleType():
                return [value.__name__]
            case type():
                return self._class(value) if self._own(value.__module__) else [value.__name__]
            case FunctionType() if self._own(value.__globals__.get("__name__")):
                return self._function(value)
        if self._own(type(value).__module__):
            slots = getattr(type(value), "__slots__", ())
            held = {name: getattr(value, name, None) for name in slots}
            return [type(value), held | attributes_of(value)]
        if type(value).__module__ == "numpy":
            return [value.tolist()] if hasattr(value, "tolist") else []
        wrapped = getattr(value, "__wrapped__", None) if callable(value) else None
        return [wrapped or getattr(value, "__name__", type(value).__name__)]

    def _class(self, cls: type) -> list[Any]:
        members = cls.__members__ if issubclass(cls, Enum) else {}
        parts: list[Any] = [cls.__name__, [b for b in cls.__bases__ if self._own(b.__module__)]]
        parts += [(name, member.value) for name, member in members.items()]
        if table := declared(cls):
            parts += [table.name, table.role, table.space, *table.keys]
            parts += [(c.name, c.kind, c.optional, c.enum, c.on_despawn) for c in table.columns]
            parts += [(c.path, c.classes) for c in table.columns if c.path]
            parts += [c.members for c in table.columns if c.members and not c.enum]
            fields = getattr(cls, "__dataclass_fields__", {}).values()
            parts += [field.default_factory for field in fields if callable(field.default_factory)]
        for name, value in sorted(vars(cls).items()):
            special = name.startswith("_") and (name.endswith("_") or name == "_abc_impl")
            if name not in members and (not special or self._written(name, value)):
                parts.append((name, value))
        return parts

    def _written(self, name: str, value: object) -> bool:
        """Tell a special method that the user wrote from one that a decorator added."""
        return (
            isinstance(value, FunctionType)
            and name not in _MADE_BY_PYTHON
            and value.__code__.co_filename != "<string>"
            and self._own(value.__globals__.get("__name__"))
        )

    def _function(self, function: FunctionType) -> list[Any]:
        steps = instructions(function)
        try:
            text = _shape(definition(function))  # unlike bytecode, the same on each Python
        except NoSource:
            text = repr([(s.opname, s.argval) for s in steps if not isinstance(s.argval, CodeType)])
        names = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        used = [function.__globals__[name] for name in sorted(names & function.__globals__.keys())]
        used += closure(function).values()
        return [text, function.__defaults__, function.__kwdefaults__, *self._named(function, used)]

    def _named(self, function: FunctionType, values: list[Any]) -> list[Any]:
        """Give the values, and what the function names in those that are modules of the game."""
        attributes = sorted({name for code in _nested(function.__code__) for name in code.co_names})
        used = list(values)
        modules: set[int] = set()
        for value in used:  # it grows, to follow `package.module.name`
            own = isinstance(value, ModuleType) and self._own(value.__name__)
            if own and id(value) not in modules:
                modules.add(id(value))
                used += [vars(value)[name] for name in attributes if name in vars(value)]
        return used


def attributes_of(instance: object) -> dict[str, Any]:
    """Give an instance's `__dict__`, without the values of a component's cached properties."""
    attributes = getattr(instance, "__dict__", {})
    return {name: value for name, value in attributes.items() if name != "entitydb_cache"}


def is_installed(file: str | None) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(PurePath(file or "").parts)


def instructions(function: FunctionType) -> list[dis.Instruction]:
    """Give the bytecode of a function, and of the functions inside it."""
    return [step for code in _nested(function.__code__) for step in dis.get_instructions(code)]


def closure(function: FunctionType) -> dict[str, Any]:
    """Give the variables that a function shares with those around it."""
    values = map(_contents, function.__closure__ or ())
    return dict(zip(function.__code__.co_freevars, values, strict=True))


def _system(system: System) -> list[Any]:
    statement = system.statement
    if statement is not None and not isinstance(statement, str):
        compiled = statement.compile()
        statement = [str(compiled), compiled.params]
    takes = [
        (p.kind, p.table and p.table.name, p.optional, _matched(p.selection))
        for p in system.parameters
    ]
    parts = [system.function, statement, system.every, takes, _matched(system.selection)]
    if system.turns:  # only then, so that earlier sweeps can still resume
        parts.append(["turns", system.turns])
    if system.run_if:
        parts.append(["run_if", system.run_if])
    return parts


def _matched(selection: Selection) -> list[Any]:
    groups = (selection.having, selection.without, *selection.any_of)
    filters = [[(f.table.name, f.state) for f in group] for group in groups]
    return [[(item.table and item.table.name, item.optional) for item in selection.items], filters]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _contents(cell: Any) -> object:
    try:
        return cell.cell_contents
    except ValueError:  # the variable has not been assigned yet
        return None


def _shape(node: object) -> str:
    """Write a syntax tree without docstrings, or the empty fields that a newer Python may add."""
    if isinstance(node, list):
        prose = (n for n in node if isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant))
        skipped = set(map(id, prose))
        return f"[{','.join(_shape(item) for item in node if id(item) not in skipped)}]"
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = (
        f"{name}={_shape(value)}"
        for name, value in ast.iter_fields(node)
        if name not in _NO_PART_OF_RULES and value is not None and value != []
    )
    return f"{type(node).__name__}({','.join(fields)})"
