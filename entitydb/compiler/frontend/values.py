"""What an expression stands for while it is traced: a node, None, a tuple, or one of these."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Flag
from itertools import count
from typing import Any

from entitydb.compiler.ir.nodes import Node, Refusal, Scope
from entitydb.schema.stand_ins import STAND_IN
from entitydb.schema.tables import Table

Value = Any
Comprehension = ast.ListComp | ast.GeneratorExp
record_serials = count()


@dataclass(eq=False)
class Record:
    """A component, resource or event. Assignments to it are kept in the tracer's heap."""

    table: Table
    initial: Callable[[str], Value]
    frozen: str | None  # why it cannot be assigned to
    scope: Scope | None = None
    serial: int = field(default_factory=record_serials.__next__)  # tells which was made first


@dataclass(frozen=True, eq=False)
class Choice:
    """One of two values that no single node can stand for, such as a row or None."""

    condition: Node
    then: Value
    otherwise: Value


@dataclass(frozen=True, eq=False)
class Poison:
    """A variable that must not be read."""

    remedy: str
    kind: type[Refusal] = Refusal

    def refusal(self) -> Refusal:
        return self.kind(self.remedy)


@dataclass(frozen=True, eq=False)
class StandIn:
    """What `cmd.spawn` gives. Its `token` is stored until the planner can put the id there."""

    token: Node


@dataclass(frozen=True, eq=False)
class Outer:
    """An object from outside the function. `get` finds it again on each run."""

    value: Any
    get: Callable[[Any], Any]
    label: tuple[Any, ...]


class Items(tuple[Value, ...]):
    """A named tuple, list, range or set, or the pairs of a dict. `kind` is its class."""

    source: Outer | None = None
    kind: type = tuple
    choice: Choice | None = None  # the two lists that it was merged from


@dataclass(frozen=True, eq=False)
class Instance:
    """A value of a frozen dataclass."""

    kind: type
    parts: dict[str, Value]


@dataclass(frozen=True, eq=False)
class Flags:
    """Any combination of the members of a `Flag`."""

    kind: type[Flag]
    bits: Node


def family(value: Value) -> type | None:
    """Give the builtin class whose rules a collection follows, or None for any other value."""
    if not isinstance(value, Items):
        return tuple if isinstance(value, tuple) else None
    if issubclass(value.kind, frozenset):
        return set
    return next((k for k in (tuple, range, set, dict) if issubclass(value.kind, k)), list)


@dataclass(frozen=True, eq=False)
class Stream:
    """What `zip` or `enumerate` gives. `failure` is the error that follows its last item."""

    items: tuple[Value, ...]
    scope: Scope
    failure: str | None = None


@dataclass(frozen=True, eq=False)
class LazySequence:
    """A sequence that is too long to trace item by item, or whose length differs between rows."""

    length: Node
    at: Callable[[Node], Value]  # the item at a place that is in range
    kind: type = Iterable
    contains: Callable[[Value], Node] | None = None
    scope: Scope | None = None  # of an iterator, which can be read only once
    # Of a packed table of weights: their running totals, given whether they are those already.
    totals: "Callable[[bool], LazySequence] | None" = None


@dataclass(frozen=True, eq=False)
class LazyMapping:
    """A dict, or a large set."""

    length: Node
    kind: type
    find: Callable[[Value], Node]  # a key's position, or None
    value_of: Callable[[Value, Node], Value] | None = None  # from a key and its position
    keys: LazySequence | None = None
    values: LazySequence | None = None


Exits = list[tuple[Node, dict[Any, Value], Value]]  # each path that left, its heap, and its value


@dataclass(eq=False)
class Frame:
    """One call of a function, or one generator."""

    function: Outer
    names: set[str]
    parent: "Frame | None"
    scope: Scope
    definition: ast.FunctionDef | ast.Lambda | None = None
    exits: Exits = field(default_factory=list)
    continues: list[Exits] = field(default_factory=list)
    breaks: list[tuple[Scope, Exits]] = field(default_factory=list)
    totals: dict[ast.stmt, Callable[[], None]] = field(default_factory=dict)

    def ways_out(self) -> list[Exits]:
        return [self.exits, *self.continues, *(exits for _, exits in self.breaks)]

    def departures(self) -> int:
        """Count the paths that have left by `return`, `continue` or `break`."""
        return sum(map(len, self.ways_out()))


@dataclass(frozen=True, eq=False)
class Closure:
    """A lambda or nested function that is written inside traced code."""

    node: ast.Lambda | ast.FunctionDef
    frame: Frame


@dataclass(frozen=True, eq=False)
class Generator:
    """A generator expression. Python evaluates `first`, its outermost iterable, at once."""

    node: ast.GeneratorExp
    frame: Frame
    first: Value
    scope: Scope


@dataclass(frozen=True, eq=False)
class Native:
    """A callable that the compiler implements; it takes and gives traced values."""

    call: Callable[..., Value]


@dataclass(frozen=True, eq=False)
class Namespace:
    """A parameter that is only a set of attributes, such as `Commands`."""

    label: str
    attributes: dict[str, Value]


class Symbolic(ABC):
    """A query or a list over one, which answers for its own methods and loops."""

    size: Node | None = None  # the length of a list
    kind: type = list  # or tuple, which differs only in what it can be joined to

    @property
    def label(self) -> str:
        return f"a {self.kind.__name__}" if self.size else "a query"

    @property
    @abstractmethod
    def makes_tuples(self) -> bool:
        """Whether it is a list whose items are written as tuples."""

    @abstractmethod
    def attribute(self, name: str) -> Value: ...

    @abstractmethod
    def loop(self, node: ast.For) -> None: ...

    @abstractmethod
    def reduce(
        self, how: str, accepts: Callable[[Value], Node], term: Callable[[], Value]
    ) -> Value:
        """Give the sum, any, min or max of a term over the accepted rows, or None if no rows."""

    @abstractmethod
    def reduce_items(self, how: str, term: Callable[[Value], Value]) -> Value:
        """Do the same over all the rows, with a term that is a function of one."""

    @abstractmethod
    def opened(self) -> "Symbolic":
        """Note that a generator takes it, which is when Python sorts its rows."""

    @abstractmethod
    def mapped(self, node: Comprehension | None, frame: Frame) -> "Symbolic":
        """Give the items of a comprehension over it, none of which has been made yet."""

    @abstractmethod
    def listed(self, kind: type) -> "Symbolic":
        """Make the list or tuple of what `mapped` has given."""

    @abstractmethod
    def at(self, place: Node) -> Value:
        """Give a list's item at a place that is in range."""

    @abstractmethod
    def best(
        self, how: str, key: Callable[[Value], Value], otherwise: Callable[[], Value]
    ) -> Value:
        """Give the first item whose key is the min or max; `otherwise` is for no items."""

    @abstractmethod
    def pick(self, draw: Node, weight: Value) -> Value:
        """Do `rng.choice`."""


def may_stand_in(value: Value) -> bool:
    if isinstance(value, Choice):
        return may_stand_in(value.then) or may_stand_in(value.otherwise)
    return isinstance(value, StandIn)


def describe(value: Value) -> str:
    if isinstance(value, Node):
        return str(value.type)
    if isinstance(value, StandIn):
        return STAND_IN
    if may_stand_in(value):
        return f"(on some path, or since a handler's earlier event) {STAND_IN}"
    if isinstance(value, Record):
        return f"a {value.table.label}"
    if isinstance(value, Outer):
        named = getattr(value.value, "__name__", None)
        return named if isinstance(named, str) else f"a {type(value.value).__name__}"
    if isinstance(value, Namespace | Symbolic):
        return value.label
    if isinstance(value, LazySequence | LazyMapping):
        return f"a {value.kind.__name__}"
    if isinstance(value, Instance | Flags) or hasattr(getattr(value, "kind", None), "_fields"):
        return f"a {value.kind.__name__}"
    if kind := family(value):
        return f"a {kind.__name__}"
    if isinstance(value, Stream | Generator):
        return "an iterator"
    if isinstance(value, Closure | Native):
        return "a function"
    return "None" if value is None else "something else"
