"""The graph of typed values that tracing a function gives.

Equal nodes are one object. A node that can fail carries the condition under which Python would
have reached it, so it can be evaluated anywhere and still fails exactly when Python does.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import reduce
from typing import TYPE_CHECKING, Any

from entitydb.compiler.ir.operations import Op
from entitydb.schema.fields.scalars import textual_kind
from entitydb.schema.tables import Column
from entitydb.schema.values import INT_MAX, INT_MIN

if TYPE_CHECKING:
    from entitydb.compiler.ir.loops import Loop
    from entitydb.compiler.ir.program import Command, Lookup, Traversal


class Refusal(Exception):
    """Code outside the subset. The text is the remedy; the tracer adds the place."""


class Dead(Exception):
    """The path being traced has ended: it returned, continued or is sure to fail."""


@dataclass(frozen=True)
class Type:
    """The type of an expression. `kind` is named as a field's is."""

    kind: str
    optional: bool = False
    enum: type[Enum] | None = None

    @classmethod
    def of(cls, column: Column) -> "Type":
        if column.kind == "flag":
            return cls("int", column.optional)
        kind = {"entity": "int", "enum": "enum" if column.enum else "str"}.get(column.kind)
        return cls(kind or column.kind, column.optional, column.enum)

    @property
    def required(self) -> "Type":
        return replace(self, optional=False)

    @property
    def nullable(self) -> "Type":
        return replace(self, optional=True)

    def __str__(self) -> str:
        name = self.enum.__name__ if self.enum else self.kind
        return f"{name} | None" if self.optional else name


INT, FLOAT, BOOL, STR = map(Type, ("int", "float", "bool", "str"))
Bounds = tuple[float, float]


@dataclass(eq=False)
class Scope:
    """A set of rows: the system's entities, or the pairs of a caller and the rows of a query."""

    parent: "Scope | None" = None
    depth: int = 0
    filters: list["Node"] = field(default_factory=list)  # true of each row; none can fail
    risks: list["Node"] = field(default_factory=list)
    lookups: list["Lookup | Loop"] = field(default_factory=list)  # in the order that they run
    commands: list["Command"] = field(default_factory=list)
    traversals: list["Traversal"] = field(default_factory=list)
    draws: list["Node"] = field(default_factory=list)  # for each draw, which rows make it
    keys: list["Node"] = field(default_factory=list)  # tell the rows apart
    order: list["Node"] = field(default_factory=list)  # the order in which Python visits them
    facts: frozenset["Node"] = frozenset()
    entry: "Node | None" = None  # holds in the rows of the parent that have rows here


@dataclass(eq=False, slots=True)
class Node:
    """One expression: an operation, and the nodes that it is applied to."""

    op: Op
    type: Type
    args: tuple["Node", ...]
    data: Any
    scope: Scope | None  # None for what is the same in every row
    guard: "Node | None"  # set on nodes that can fail; `data` is then the message
    serial: int  # every node comes after those it is made of
    risky: bool  # it, or something in it, can fail
    bounds: Bounds | None

    @property
    def is_const(self) -> bool:
        return self.op is Op.CONST

    @property
    def is_uniform(self) -> bool:
        return self.op is Op.CONST or self.op is Op.PARAM

    @property
    def column_name(self) -> str:
        """What a column that holds it is called."""
        return f"{self.data[0]}_{self.serial}" if self.op is Op.VARIABLE else f"v{self.serial}"

    @property
    def parts(self) -> tuple["Node", ...]:
        return (*self.args, self.guard) if self.guard else self.args


def reachable(roots: Iterable[Node], stop: Callable[[Node], bool] = lambda _: False) -> list[Node]:
    """List the roots and their parts, parts first, not looking into the nodes that `stop`."""
    found: set[Node] = set()
    pending = list(roots)
    while pending:
        if (node := pending.pop()) not in found:
            found.add(node)
            pending += () if stop(node) else node.parts
    return sorted(found, key=lambda node: node.serial)


def conjuncts(condition: Node) -> Iterator[Node]:
    pending = [condition]
    while pending:
        node = pending.pop()
        if node.op is Op.AND:
            pending += reversed(node.args)
        elif not (node.is_const and node.data):
            yield node


Facts = frozenset[Node]  # conditions that are known to hold


class Graph:
    """Makes and holds the nodes of one function, and knows where tracing has got to."""

    MAX_NODES = 50_000

    def __init__(self) -> None:
        self._nodes: dict[Any, Node] = {}
        self.by_op: defaultdict[Op, list[Node]] = defaultdict(list)
        self._facts: dict[Node, frozenset[Node]] = {}
        self.params: dict[str, Callable[[Any], Any]] = {}
        self.names: dict[Node, str] = {}  # of parameters
        self.loops: dict[str, set[Any]] = {}  # by file, the statements that were not unrolled
        self.true, self.false = self.const(True), self.const(False)
        self.scope = Scope()
        self.path = self.true  # holds in the rows that reach the code being traced
        self.place = ""  # file and line, for errors at run time

    def node(
        self,
        op: Op,
        type: Type,
        *args: Node,
        data: Any = None,
        scope: Scope | None = None,
        guard: Node | None = None,
        bounds: Bounds | None = None,
    ) -> Node:
        key = (op, type, args, repr(data) if op is Op.CONST else data, scope, guard)
        if key in self._nodes:
            return self._nodes[key]
        if len(self._nodes) > self.MAX_NODES:
            raise Refusal("It unrolls into too much SQL. Shorten its loops, or split it.")
        for arg in args:
            check_range(arg)
            if arg.scope and (scope is None or arg.scope.depth > scope.depth):
                scope = arg.scope
        risky = guard is not None or op is Op.RESULT or any(arg.risky for arg in args)
        made = Node(op, type, args, data, scope, guard, len(self._nodes), risky, bounds)
        self._nodes[key] = made
        self.by_op[op].append(made)
        return made

    def const(self, value: Any, type: Type | None = None) -> Node:
        type = type or type_of(value)
        bounds = (value, value) if type.kind in ("int", "float") and value is not None else None
        return self.node(Op.CONST, type, data=value, bounds=bounds)

    def null(self, type: Type) -> Node:
        return self.const(None, type.nullable)

    def param(
        self, label: Any, type: Type, get: Callable[[Any], Any] | None, bounds: Bounds | None = None
    ) -> Node:
        """A value that is bound on each run. One with no getter is set by an earlier step."""
        words = [part for part in label if isinstance(part, str) and part.isidentifier()]
        stem = words[-1] if words and words[-1].isascii() else "value"
        known = len(self._nodes)
        made = self.node(Op.PARAM, type, data=label, bounds=bounds)
        if len(self._nodes) > known:
            self.names[made] = f"{stem.lstrip('_') or 'value'}_{made.serial}"
            if get:
                self.params[self.names[made]] = get
        return made

    def column(self, table: str | None, name: str, type: Type) -> Node:
        """A field of the current scope's row; with no table, the row's entity."""
        bounds = (1, INT_MAX) if table is None and name == "id" else None
        return self.node(Op.COLUMN, type, data=(table, name), scope=self.scope, bounds=bounds)

    def fallible(
        self, op: Op, type: Type, *args: Node, message: str, bounds: Bounds | None = None
    ) -> Node:
        known, text = len(self._nodes), f"{self.place}: {message}"
        scope, guard = self.scope, self.path
        shifted = op in (Op.CHECKED_ADD, Op.CHECKED_SUBTRACT) and any(arg.is_const for arg in args)
        outer = any(arg.scope not in (None, scope) for arg in args)
        if shifted and outer and scope.parent and scope.entry:
            guard, scope = scope.entry, scope.parent  # lets an index serve `c.x == cell.x + 1`
        made = self.node(op, type, *args, data=text, scope=scope, guard=guard, bounds=bounds)
        if len(self._nodes) > known:
            scope.risks.append(made)
        return made

    def require(self, condition: Node, message: str) -> None:
        """Fail the tick if a condition is false in any row that gets here."""
        if self.known(condition) is not True:
            self.fallible(Op.REQUIRE, BOOL, condition, message=message)

    def fail(self, message: str, *detail: Node) -> Dead:
        """Fail the tick in any row that gets here. The text in `detail` follows the message."""
        self.fallible(Op.REQUIRE, BOOL, self.false, *detail, message=message)
        return Dead()

    def facts(self, condition: Node) -> frozenset[Node]:
        if condition not in self._facts:
            self._facts[condition] = frozenset(conjuncts(condition))
        return self._facts[condition]

    def operands(self, node: Node, facts: Facts) -> Iterator[tuple[Node, Facts]]:
        """Pair each operand with what holds wherever it is evaluated."""
        first = node.args[0]
        yield first, facts
        lazy = node.op is Op.SELECT or (node.op in (Op.AND, Op.OR) and node.risky)
        for place, arg in enumerate(node.args[1:], 1):
            if lazy:
                taken = node.op is not Op.OR and place == 1
                yield arg, facts | self.facts(first if taken else self.negation(first))
            else:
                yield arg, facts

    def known(self, condition: Node) -> bool | None:
        """Decide a condition from the path alone, if that is possible."""
        if condition.is_const:
            return bool(condition.data)
        facts = self.facts(self.path) | self.scope.facts
        if self.facts(condition) <= facts:
            return True
        denied = (
            self.facts(self.negation(c)) <= facts for c in {condition, *self.facts(condition)}
        )
        return False if any(denied) else None

    def negation(self, a: Node) -> Node:
        if a.is_const:
            return self.const(not a.data)
        if a.op is Op.NOT:
            return a.args[0]
        if a.op is Op.OR:  # spelt out, as each part may narrow a type
            parts = []
            while a.op is Op.OR:
                a, last = a.args
                parts.append(last if last.op is not Op.OR else self.node(Op.RETYPE, BOOL, last))
            return reduce(self.both, map(self.negation, [a, *reversed(parts)]))
        return self.node(Op.NOT, BOOL, a)

    def both(self, a: Node, b: Node) -> Node:
        if a is self.false or b is self.false:
            return self.false
        for part in conjuncts(b):
            if part not in self.facts(a):
                a = part if a is self.true else self.node(Op.AND, BOOL, a, part)
        return a

    def either(self, a: Node, b: Node) -> Node:
        if a is self.true or b is self.true:
            return self.true
        if b is self.false or a is b:
            return a
        return b if a is self.false else self.node(Op.OR, BOOL, a, b)

    def select(self, condition: Node, a: Node, b: Node) -> Node:
        """Choose between two nodes of one kind."""
        if condition.is_const or a is b:
            return a if condition.data or a is b else b
        if a.type == b.type == BOOL:
            if b is self.false or b is condition:
                return self.both(condition, condition if a is self.true else a)
            if a is self.true or a is condition:
                return self.either(condition, b)
            if a is self.false:
                return self.both(self.negation(condition), b)
        type = replace(a.type, optional=a.type.optional or b.type.optional)
        bounds = None
        if a.bounds and b.bounds:
            bounds = min(a.bounds[0], b.bounds[0]), max(a.bounds[1], b.bounds[1])
        return self.node(Op.SELECT, type, condition, a, b, bounds=bounds)

    def is_none(self, a: Node) -> Node:
        if a.is_const or not a.type.optional:
            return self.const(a.is_const and a.data is None)
        return self.node(Op.IS_NONE, BOOL, a)

    def assume(self, a: Node) -> Node:
        """Treat a value as not None, in rows where that has been tested."""
        return self.node(Op.RETYPE, a.type.required, a) if a.type.optional else a


def type_of(value: Any) -> Type:
    if isinstance(value, Enum):
        return Type("enum", enum=type(value))
    if textual := textual_kind(value):
        return Type(textual)
    return next(
        Type(kind.__name__) for kind in (bool, int, float, str, bytes) if isinstance(value, kind)
    )


def check_range(node: Node) -> None:
    if node.is_const and node.type == INT and not INT_MIN <= node.data <= INT_MAX:
        raise Refusal("That integer does not fit in 64 bits. Use a float.")
