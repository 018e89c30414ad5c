"""Digest what decides a game's course, so that the runs of two versions are never mixed.

It follows the systems and `setup` into the functions, classes and values that they name. So the
rest of their file may change freely, and so may comments, docstrings and render systems.
"""

import ast
import dis
import hashlib
import sys
from collections.abc import Iterator, Mapping
from enum import Enum
from functools import partial
from numbers import Number
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from entitydb.app import App
from entitydb.compiler.frontend.source import NoSource, definition
from entitydb.migration.upgrading import revision_ids
from entitydb.schema.components import Archetype, declared
from entitydb.schema.notebook import latest
from entitydb.schema.selection import Selection
from entitydb.schema.systems import System

Fingerprint = dict[str, str]  # a digest for each part of the game, by what a message calls it

_NO_PART_OF_RULES = {"ctx", "kind", "type_comment", "decorator_list"}
_MADE_BY_PYTHON = {"__repr__", "__annotate__", "__annotate_func__"}


def fingerprint(app: App) -> Fingerprint:
    systems = [rule.system for rule in app._schedule() if not rule.system.draws]
    setup = latest(app._setup)
    owners = (getattr(f, "__module__", None) for f in (setup, *(s.function for s in systems)))
    walk = _Walk({owner.partition(".")[0] for owner in owners if owner})
    parts: dict[str, object] = {t.label: t.cls for t in app._tables.values() if t.public}
    parts |= {f"the system {system.name}": system for system in systems}
    parts |= {
        "setup": setup,
        "the order of systems": [system.name for system in systems],
        "the starting resources": sorted(
            (table.name, walk.digest(vars(value))) for table, value in app._resources.items()
        ),
        "dt": app._dt,
        "the revisions": revision_ids(app._migrations),
    }
    return {name: walk.digest(parts[name]) for name in sorted(parts)}


def changed(old: Fingerprint, new: Fingerprint) -> str:
    """Name the first few parts that differ. Empty if none does."""
    names = [name for name in sorted(old | new) if old.get(name) != new.get(name)]
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")


class _Walk:
    def __init__(self, packages: set[str]) -> None:
        self._packages = packages  # the game's own, even if they are installed
        self._seen: dict[int, tuple[object, str]] = {}  # holds each object, so its id stays taken

    def digest(self, value: Any) -> str:
        if not isinstance(value, Enum) and (
            value is None or isinstance(value, Number | str | bytes | range | PurePath)
        ):
            return repr(value)
        if isinstance(value, type):
            value = latest(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "a cycle"
            text = repr([self.digest(part) for part in self._parts(value)])
            self._seen[id(value)] = value, hashlib.sha256(text.encode()).hexdigest()[:16]
        return self._seen[id(value)][1]

    def _own(self, module: str | None) -> bool:
        """Tell the game's code from libraries, which count only by name."""
        package = (module or "builtins").partition(".")[0]
        if package == "entitydb" or package in sys.stdlib_module_names - {"__main__"}:
            return False
        folders = PurePath(getattr(sys.modules.get(package), "__file__", None) or "").parts
        installed = "site-packages" in folders or "dist-packages" in folders
        return package in self._packages or package == "__main__" or not installed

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
            case ModuleType():
                return [value.__name__]
            case type():
                return self._class(value) if self._own(value.__module__) else [value.__name__]
            case FunctionType() if self._own(value.__globals__.get("__name__")):
                return self._function(value)
        if self._own(type(value).__module__):
            slots = getattr(type(value), "__slots__", ())
            held = {name: getattr(value, name, None) for name in slots}
            return [type(value), held | getattr(value, "__dict__", {})]
        if type(value).__module__ == "numpy":
            return [value.tolist()] if hasattr(value, "tolist") else []
        wrapped = getattr(value, "__wrapped__", None) if callable(value) else None
        return [wrapped or getattr(value, "__name__", type(value).__name__)]

    def _class(self, cls: type) -> list[Any]:
        members = cls.__members__ if issubclass(cls, Enum) else {}
        parts: list[Any] = [cls.__name__, [b for b in cls.__bases__ if self._own(b.__module__)]]
        parts += [(name, member.value) for name, member in members.items()]
        if table := declared(cls):
            parts += [table.name, table.role, table.space]
            parts += [(c.name, c.kind, c.optional, c.enum, c.on_despawn) for c in table.columns]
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
        codes = list(_nested(function.__code__))
        steps = [step for code in codes for step in dis.get_instructions(code)]
        try:
            text = _shape(definition(function))  # unlike bytecode, the same on each Python
        except NoSource:
            text = repr([(s.opname, s.argval) for s in steps if not isinstance(s.argval, CodeType)])
        names = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        used = [function.__globals__[name] for name in sorted(names & function.__globals__.keys())]
        used += [_contents(cell) for cell in function.__closure__ or ()]
        attributes = sorted({name for code in codes for name in code.co_names})
        modules = set[int]()
        for value in used:  # it grows, to follow `package.module.name`
            own = isinstance(value, ModuleType) and self._own(value.__name__)
            if own and id(value) not in modules:
                modules.add(id(value))
                used += [vars(value)[name] for name in attributes if name in vars(value)]
        return [text, function.__defaults__, function.__kwdefaults__, *used]


def _system(system: System) -> list[Any]:
    statement = system.statement
    if statement is not None and not isinstance(statement, str):
        compiled = statement.compile()
        statement = [str(compiled), compiled.params]
    takes = [
        (p.kind, p.table and p.table.name, p.optional, _matched(p.selection))
        for p in system.parameters
    ]
    return [system.function, statement, system.every, takes, _matched(system.selection)]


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
