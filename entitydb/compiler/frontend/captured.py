"""Values from outside a function: module-level names, closures, and what hangs on them.

Numbers and text become parameters, read anew on each run. All else is assumed to stay as it is,
and each assumption is checked before a run, so that a change compiles the function again.
"""

import builtins
import numbers
from collections.abc import Callable, Mapping
from enum import Enum
from types import FunctionType, MappingProxyType, ModuleType
from typing import Any

from entitydb.compiler.frontend.datamodel.special import override
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.values import Items, Outer, Record, Value
from entitydb.compiler.ir.nodes import Graph, Node, Refusal, Type, type_of
from entitydb.errors import InvalidValue
from entitydb.schema.components import declared
from entitydb.schema.interop.foreign import native
from entitydb.schema.parameters import WorldMarker
from entitydb.schema.values import storable_text, whole_number

Getter = Callable[[Any], Any]
MAX_ITEMS = 20_000
MOST_INLINED = 32  # values of a table; a larger one is packed where it is indexed
_MOST_TRACED = 256  # values of a table; a larger one is traced item by item only where it must be
_TABLES = (tuple, list, range, set, frozenset, dict, MappingProxyType)
_SCALARS = (bool, int, float, str, bytes)


class Captured:
    """The outer values that one trace has read, and what it assumes of them."""

    def __init__(self, graph: Graph, pinned: set[Any]) -> None:
        self.graph = graph
        self.pinned = pinned  # labels of the numbers that must be constants
        self.assumptions: list[Callable[[Any], bool]] = []
        self.labels: set[Any] = set()
        self.classes: dict[Node, type] = {}  # of the values whose class extends a number or text
        self.tables: dict[Any, Any] = {}  # what has been packed
        self._lifted: dict[Any, Value] = {}

    def name(self, function: Outer, name: str) -> Value:
        code, find = function.value.__code__, function.get
        if name in code.co_freevars:
            place = code.co_freevars.index(name)
            return self.child(function, name, lambda f: f.__closure__[place].cell_contents)
        if name not in function.value.__globals__ and hasattr(builtins, name):
            found = getattr(builtins, name)
            names = function.value.__globals__
            self.assumptions.append(lambda _: name not in names)
            if isinstance(found, bool):  # __debug__
                return self.graph.const(found)
            return Outer(found, lambda _: found, (name,))
        if name not in function.value.__globals__:
            raise Mistake(f"{name!r} is not defined. Define it before the app is built.")
        label = (id(function.value.__globals__), name)
        return self.lift(
            function.value.__globals__[name], lambda env: find(env).__globals__[name], label
        )

    def child(self, owner: Outer, key: Any, reach: Getter) -> Value:
        try:
            value = reach(owner.value)
        except (AttributeError, LookupError, ValueError, TypeError) as error:
            raise Mistake(f"Reading {key!r} fails: {error}.") from None
        if isinstance(owner.value, WorldMarker) and not isinstance(value, int | float):
            raise Refusal("It cannot call on the world. Read what it needs into a variable first.")
        if isinstance(owner.value, ModuleType) and owner.value.__name__ == "math":
            plain = isinstance(value, float)
            if plain and value != value:
                raise Refusal("NaN has no meaning in SQL. Use None.")
            return self.graph.const(value) if plain else Outer(value, lambda _: value, (key,))
        find = owner.get
        return self.lift(value, lambda env: reach(find(env)), (*owner.label, key))

    def attribute(self, owner: Outer, name: str) -> Value:
        if isinstance(owner.value, type) and isinstance(
            member := vars(owner.value).get(name), Enum
        ):
            return self.graph.const(member)
        return self.child(owner, name, lambda value: getattr(value, name))

    def lift(self, value: Any, get: Getter, label: tuple[Any, ...]) -> Value:
        if label not in self._lifted:
            self._lifted[label] = self._lift(Outer(value, get, label))
        return self._lifted[label]

    def _lift(self, outer: Outer) -> Value:
        value, get, kind = outer.value, outer.get, type(outer.value)
        # Converting an array or a data frame would copy it, so only single values are converted.
        single = value if getattr(kind, "ndim", None) and value.ndim else native(value)
        if single is None or isinstance(value, Enum | type | ModuleType):
            self.assumptions.append(lambda env: get(env) is value)
            if isinstance(value, Enum):
                return self.graph.const(value)
            return None if single is None else outer
        if isinstance(value, FunctionType):
            code = value.__code__
            self.assumptions.append(lambda env: get(env).__code__ is code)
            return outer
        self.assumptions.append(lambda env: type(get(env)) is kind)
        if isinstance(single, bool | numbers.Real | str | bytes):
            if single is not value:  # an array of no dimensions may come to hold another type
                self.assumptions.append(lambda env: type(native(get(env))) is type(single))
            return self.of_its_class(self._scalar(outer), single)
        if isinstance(value, tuple | list | range | set | frozenset):
            reads_itself = override(kind, "__getitem__") or override(kind, "__len__")
            is_large = kind in _TABLES and weight(value, _MOST_TRACED) > _MOST_TRACED
            return outer if reads_itself or is_large else self.items(outer)
        if table := declared(value.__class__):
            self.assumptions.append(lambda env: get(env).__class__ is table.cls)
            frozen = "It belongs to the module, not to the entity. Make a new one."
            return Record(table, lambda name: self.attribute(outer, name), frozen)
        if callable(value) and not hasattr(value, "__func__"):
            self.assumptions.append(lambda env: get(env) is value)
        return outer

    def of_its_class(self, node: Node, value: Any) -> Node:
        """Remember the class of a number or text that may have operators of its own."""
        if type(value) not in _SCALARS:
            self.classes[node] = type(value)
        return node

    def _scalar(self, outer: Outer) -> Node:
        value, get, what = outer.value, outer.get, f"The value of {outer.label[-1]}"
        plain = _plain(value)
        if outer.label in self.pinned or (type(plain) is int and abs(plain) >= 2**63):
            self.assumptions.append(lambda env: bool(get(env) == value))
            return self.graph.const(plain)
        type_: Type = type_of(plain)

        def bound(env: Any) -> Any:
            now = _plain(get(env))
            if now != now:
                raise InvalidValue(f"{what} is NaN, which has no meaning in SQL. Use None.")
            if type_.kind == "int":
                return whole_number(now, what)
            return storable_text(now, what) if type_.kind == "str" else now

        self.labels.add(outer.label)
        return self.graph.param(outer.label, type_, bound)

    def items(self, outer: Outer) -> Items:
        value, get, size = outer.value, outer.get, len(outer.value)
        if size > MAX_ITEMS:
            raise Refusal(f"It has over {MAX_ITEMS} items. Keep them in a component.")
        self.assumptions.append(lambda env: len(get(env)) == size)
        if isinstance(value, set | frozenset):
            members = list(value)
            self.assumptions.append(lambda env: get(env) == set(members))
            outer = Outer(members, lambda _: members, outer.label)
        items = Items(self.child(outer, i, lambda v, i=i: v[i]) for i in range(size))  # type: ignore[misc]
        items.source, items.kind = outer, type(value)
        return items


def _plain(value: Any) -> Any:
    """Turn NumPy's numbers and the like into Python's."""
    if type(value) in _SCALARS:
        return value
    value = native(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bool | bytes):
        return value
    return int(value) if isinstance(value, numbers.Integral) else float(value)


def is_array(value: Any) -> bool:
    """Tell whether a value is a NumPy array, whose items are read only where code needs them."""
    return hasattr(type(value), "__array_interface__") and value.ndim > 0


def is_table(value: Any) -> bool:
    """Tell whether a value is a collection that is read by the builtin rules."""
    methods = ("__getitem__", "__len__", "__iter__", "__contains__")
    is_builtin = type(value) in _TABLES
    return is_builtin or (
        isinstance(value, _TABLES) and not any(override(type(value), name) for name in methods)
    )


def weight(table: Any, most: int) -> int:
    """Count the values in a table and those inside it, but not far past `most`."""
    total, pending, opened = 0, [table], 0
    while pending and total <= most:
        value = pending.pop()
        if not isinstance(value, _TABLES):
            total += 1
        elif len(value[: most + 1] if isinstance(value, range) else value) > most or opened > most:
            return most + 1
        else:
            pending.extend(value.values() if isinstance(value, Mapping) else value)
            opened += 1
    return total


def holds(assumptions: list[Callable[[Any], bool]], env: Any) -> bool:
    try:
        for assumption in assumptions:  # each system asks in each tick, and `all` is slower
            if not assumption(env):
                return False
    except (AttributeError, LookupError, ValueError, TypeError):
        return False
    return True
