"""Run a function on symbolic values, following both sides of each branch and merging them."""

import ast
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Flag
from types import NoneType
from typing import Any, TypeVar

from entitydb.compiler.frontend.arithmetic import NeedsConstant, common, truth
from entitydb.compiler.frontend.captured import Captured, is_table
from entitydb.compiler.frontend.datamodel.special import (
    class_attribute,
    is_frozen_dataclass,
    override,
)
from entitydb.compiler.frontend.numerics import equivalents
from entitydb.compiler.frontend.refusals import Mistake, compile_error, quoted
from entitydb.compiler.frontend.source import definition
from entitydb.compiler.frontend.values import (
    Choice,
    Flags,
    Frame,
    Instance,
    Items,
    LazyMapping,
    LazySequence,
    Outer,
    Poison,
    Record,
    StandIn,
    Symbolic,
    Value,
    family,
)
from entitydb.compiler.frontend.values import describe as described
from entitydb.compiler.ir.nodes import Dead, Graph, Node, Refusal, Type, reachable
from entitydb.compiler.ir.operations import Op
from entitydb.errors import InvalidValue
from entitydb.schema.fields import vectors
from entitydb.schema.fields.scalars import TEXTUAL, as_text, textual_kind
from entitydb.schema.fields.tree import part_names
from entitydb.schema.tables import Table

T = TypeVar("T")
Heap = dict[Any, Value]
Exit = tuple[Node, Heap, Value]
# By class of syntax node, and by builtin for those that take generators.
Handlers = Mapping[Any, Callable[..., Value]]
_CLASSES = {cls.__name__: cls for cls in (bool, int, float, str, bytes, list, dict)} | TEXTUAL
_OUR_HELPERS = (vectors.__name__, equivalents.__name__)
UNSET = Poison("It is not set on every path to here. Give it a value before the branch.", Mistake)


class Retrace(Exception):
    """Start again, with more module-level values as constants."""


@dataclass
class _Fork:
    """A branch that is being traced. `alive` holds the sides that have reached their end."""

    condition: Node
    entry: Node
    heap: Heap
    depth: int
    alive: list[Exit] = field(default_factory=list)
    untouched: bool = True  # no row has left either side early


class Tracer:
    """The state of one trace: the graph so far, the variables, and the calls under way."""

    def __init__(self, subject: str, way_out: str, handlers: Handlers, pinned: set[Any]) -> None:
        self.subject, self.way_out, self.handlers = subject, way_out, handlers
        self.graph = Graph()
        self.captured = Captured(self.graph, pinned)
        self.heap: Heap = {}  # variables by (frame, name), and assigned fields by (record, name)
        self.frames: list[Frame] = []
        self.tables: list[Table] = []  # the types that the body names
        self.fallbacks: set[Any] = set()  # labels that, once pinned, unroll a loop or a table
        self.sites = 0  # counts commands and loops, in the order that Python meets them

    definition = staticmethod(definition)

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    def next_site(self) -> Node:
        self.sites += 1
        return self.graph.const(self.sites)

    def visit(self, node: ast.expr | ast.stmt) -> Value:
        """Evaluate an expression or run a statement."""
        return self.at(node, self.handlers.get(type(node), self.handlers[ast.AST]), self, node)

    def at(self, node: ast.AST, action: Callable[..., T], *args: Any) -> T:
        """Do something on behalf of a piece of source, which then takes the blame for refusals."""
        code, outermost = self.frame.function.value.__code__, not self.graph.place
        if self.frame.function.value.__module__ in _OUR_HELPERS:  # its caller takes the blame
            return action(*args)
        place = f"{os.path.basename(code.co_filename)}:{getattr(node, 'lineno', 0)}"
        before, self.graph.place = self.graph.place, place
        try:
            return action(*args)
        except (Refusal, InvalidValue) as refusal:
            if isinstance(refusal, NeedsConstant):
                self._pin(refusal.node)
            message = f"{self.subject} cannot compile '{quoted(node)}'. {refusal}"
            if not isinstance(refusal, Mistake | InvalidValue):
                message += f" {self.way_out}"
        except RecursionError:
            if not outermost:
                raise
            message = (
                f"{self.subject} nests its calls or expressions too deeply to compile. "
                f"Keep the steps in variables, one after another. {self.way_out}"
            )
        finally:
            self.graph.place = before
        raise compile_error(code, node, message) from None

    def _pin(self, node: Node) -> None:
        leaves = [part for part in reachable([node]) if not part.args]
        labels = {leaf.data for leaf in leaves if leaf.op is Op.PARAM} & self.captured.labels
        if labels:
            self.captured.pinned |= labels
            raise Retrace

    def prefer_constant(self, *nodes: Node) -> None:
        """Trace again with these as constants, if they are made of module-level values alone."""
        leaves = [leaf for leaf in operand_leaves(nodes) if not leaf.is_const]
        if leaves and all(x.op is Op.PARAM and x.data in self.captured.labels for x in leaves):
            self.captured.pinned |= {leaf.data for leaf in leaves}
            raise Retrace

    def run(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self.visit(statement)

    def constant(self, value: Value, remedy: str) -> Any:
        """Give the Python value of what must be known when compiling."""
        if not isinstance(value, Node):
            raise Refusal(remedy)
        if not value.is_const:
            raise NeedsConstant(value, remedy)
        return value.data

    def scalar(self, value: Value) -> Node:
        """Give the node of a value that must be a number, text or the like."""
        node: Node = self.cases(value, self._scalar)
        if not isinstance(node, Node):
            raise Refusal("Its type differs from branch to branch. Give it one type.")
        return node

    def _scalar(self, value: Value) -> Node:
        if value is None:
            raise self.graph.fail("a value is None")
        if isinstance(value, Flags) and issubclass(value.kind, int):
            return value.bits
        if not isinstance(value := self.opened(value), Node):
            kind = Refusal if isinstance(value, tuple | Outer | Instance) else Mistake
            raise kind(f"It needs a number or text, and this is {described(value)}.")
        return value

    def opened(self, value: Value) -> Value:
        """Trace a module-level date, UUID or frozen dataclass, to use it as a whole."""
        if not isinstance(value, Outer):
            return value
        cls, get, what = type(value.value), value.get, f"The value of {value.label[-1]}"
        if kind := textual_kind(value.value):
            as_text(value.value, what)
            return self.graph.param(value.label, Type(kind), lambda env: as_text(get(env), what))
        if is_frozen_dataclass(cls):
            return Instance(cls, {n: self.captured.attribute(value, n) for n in part_names(cls)})
        return value

    def class_of(self, value: Value) -> type:
        """Give the class that a value has in Python, or `object` where that is not known."""
        if isinstance(value, Node):
            return value.type.enum or self.captured.classes.get(value, _CLASSES[value.type.kind])
        if isinstance(value, Record):
            return value.table.cls or object
        if isinstance(value, Outer):
            return type(value.value)
        if isinstance(value, Instance | Flags | LazySequence | LazyMapping):
            return value.kind
        if isinstance(value, tuple):
            return value.kind if isinstance(value, Items) else tuple
        return NoneType if value is None else object

    def possible_classes(self, value: Value) -> list[type]:
        """List the classes that a value may have. A number may have been widened at a branch."""
        cls = self.class_of(value)
        if cls in (int, float):
            return [bool, int] if cls is int else [bool, int, float]
        return [] if cls is object else [cls]

    def require_standard(self, value: Value, *methods: str) -> None:
        """Refuse a value whose class replaces any of these special methods."""
        for side in self.sides(value):
            cls = self.class_of(side)
            for name in methods:
                if not isinstance(side, Outer) and override(cls, name):
                    raise Refusal(
                        f"{cls.__name__} has its own {name}, which is not compiled. "
                        "Work on its fields, or on plain numbers, text and tuples."
                    )

    def sides(self, value: Value) -> list[Value]:
        """List the things that a value may be."""
        value = self.settled(value)
        if isinstance(value, Choice):
            return self.sides(value.then) + self.sides(value.otherwise)
        return [value]

    def or_none(self, value: Value) -> Value:
        """Turn an optional node into a choice of None or its value."""
        if isinstance(value, Node) and value.type.optional:
            return Choice(self.graph.is_none(value), None, self.graph.assume(value))
        return value

    def truth(self, value: Value) -> Node:
        def test(value: Value) -> Node:
            if isinstance(value, Node):
                if not value.type.enum:  # the truth of each member is asked of Python
                    self.require_standard(value, "__bool__", "__len__")
                return truth(self.graph, value)
            if isinstance(value, Flags):
                self.require_standard(value, "__bool__", "__len__")
                return truth(self.graph, value.bits)
            if isinstance(value, Instance | Items) and override(value.kind, "__bool__"):
                return self.truth(self.handlers["__bool__"](self, value))
            if isinstance(value, StandIn):
                return self.graph.false
            if isinstance(value, Symbolic):
                if value.size:
                    return truth(self.graph, value.size)
                raise Mistake("A query is neither true nor false. Test .first() or .count().")
            if isinstance(value, Record) and {"__bool__", "__len__"} & set(dir(value.table.cls)):
                raise Refusal("Its class defines its own truth. Test a field, or `is None`.")
            if isinstance(value, LazySequence | LazyMapping):
                is_iterator = isinstance(value, LazySequence) and value.scope
                return self.graph.true if is_iterator else truth(self.graph, value.length)
            if isinstance(value, Outer) and is_table(value.value):
                return self.scalar(self.captured.child(value, "__bool__", bool))
            if isinstance(value, Outer) and hasattr(type(value.value), "__len__"):
                raise Refusal("Its truth depends on its contents. Test a number or a bool.")
            if isinstance(value, Outer) and hasattr(type(value.value), "__bool__"):
                return self.scalar(self.captured.child(value, "__bool__", bool))
            self.require_standard(value, "__bool__", "__len__")
            return self.graph.const(bool(value) if isinstance(value, tuple | None) else True)

        node: Node = self.cases(value, test)
        return node

    def short_circuit(self, parts: Sequence[Callable[[], Node]], every: bool) -> Node:
        """Give `and` or `or` of conditions, each traced only where those before leave it open."""
        g = self.graph
        result = g.const(every)
        for part in parts:
            if every:
                result = self.branch(result, part, lambda: g.false)
            else:
                result = self.branch(result, lambda: g.true, part)
        return result

    def cases(self, value: Value, action: Callable[[Value], Value]) -> Value:
        """Apply an action to each thing that a value may be."""
        if isinstance(value, Poison):
            raise value.refusal()
        if not isinstance(value, Choice):
            return action(value)
        return self.branch(
            value.condition,
            lambda: self.cases(value.then, action),
            lambda: self.cases(value.otherwise, action),
        )

    def settled(self, value: Value) -> Value:
        while (
            isinstance(value, Choice) and (known := self.graph.known(value.condition)) is not None
        ):
            value = value.then if known else value.otherwise
        return value

    def narrowed(self, value: Value) -> Value:
        """Drop the alternatives that the path has ruled out."""
        value = self.settled(value)
        if isinstance(value, Poison):
            raise value.refusal()
        if isinstance(value, Choice):
            for side in (value.then, value.otherwise):
                if isinstance(side, Poison):
                    raise side.refusal()
        return value

    def branch(
        self, condition: Node, then: Callable[[], Value], otherwise: Callable[[], Value]
    ) -> Value:
        if (known := self.graph.known(condition)) is not None:
            return then() if known else otherwise()
        return self.first_of([(lambda: condition, then)], otherwise)

    def first_of(
        self,
        arms: Iterable[tuple[Callable[[], Node], Callable[[], Value]]],
        otherwise: Callable[[], Value],
    ) -> Value:
        """Trace `if`, any number of `elif`s, and `else`. An arm is a test and an action."""
        forks: list[_Fork] = []
        try:
            for test, action in arms:
                condition = test()
                known = self.graph.known(condition)
                if known is None:
                    forks.append(self._fork(condition, action))
                elif known:
                    otherwise = action
                    break
            value, alive = otherwise(), True
        except Dead:
            value, alive = None, False
        for fork in reversed(forks):
            self._end_side(fork, self.graph.negation(fork.condition), value, alive)
            alive = bool(fork.alive)
            value = self._join(fork) if alive else None
        if not alive:
            raise Dead
        return value

    def _fork(self, condition: Node, then: Callable[[], Value]) -> _Fork:
        """Trace the side where a condition holds, and enter the other."""
        g = self.graph
        fork = _Fork(condition, g.path, self.heap, len(self.frames))
        g.path, self.heap = g.both(fork.entry, condition), dict(fork.heap)
        try:
            value, alive = then(), True
        except Dead:
            value, alive = None, False
        self._end_side(fork, condition, value, alive)
        g.path, self.heap = g.both(fork.entry, g.negation(condition)), dict(fork.heap)
        return fork

    def _end_side(self, fork: _Fork, condition: Node, value: Value, alive: bool) -> None:
        g = self.graph
        del self.frames[fork.depth :]
        if alive:
            fork.alive.append((g.path, self.heap, value))
        fork.untouched = fork.untouched and g.path is g.both(fork.entry, condition)

    def _join(self, fork: _Fork) -> Value:
        if len(fork.alive) < 2:
            return self.rejoin(fork.entry, fork.alive)
        g = self.graph
        (path_a, heap_a, a), (path_b, heap_b, b) = fork.alive
        g.path = fork.entry if fork.untouched else g.both(fork.entry, g.either(path_a, path_b))
        self.heap = self._merged_heap(fork.condition, heap_a, heap_b)
        return self.merge(fork.condition, a, b)

    def rejoin(self, entry: Node, exits: Sequence[Exit], complete: bool = False) -> Value:
        """Go on from wherever paths left off. `complete` says that all rows of `entry` did."""
        if not exits:
            raise Dead
        g = self.graph
        g.path, self.heap, value = exits[-1]
        for path, heap, other in reversed(exits[:-1]):
            self.heap = self._merged_heap(path, heap, self.heap)
            value = self.merge(path, other, value)
            g.path = g.path if complete else g.either(path, g.path)
        g.path = entry if complete and len(exits) > 1 else g.both(entry, g.path)
        return value

    def _merged_heap(self, condition: Node, a: Heap, b: Heap) -> Heap:
        def held(heap: Heap, key: Any) -> Value:
            if key in heap:
                return heap[key]
            return key[0].initial(key[1]) if isinstance(key[0], Record) else UNSET

        return {key: self.merge(condition, held(a, key), held(b, key)) for key in a | b}

    def merge(self, condition: Node, a: Value, b: Value) -> Value:
        g = self.graph
        if a is b or condition.is_const:
            return a if a is b or condition.data else b
        if _is_combined_flag(a) or _is_combined_flag(b):
            return Choice(condition, a, b)
        if isinstance(a, Node) and isinstance(b, Node) and (pair := common(g, a, b)):
            merged, classes = g.select(condition, *pair), self.captured.classes
            if cls := classes.get(a) or classes.get(b):
                classes[merged] = cls
            return merged
        if isinstance(a, Node) and b is None:
            return g.select(condition, a, g.null(a.type))
        if isinstance(b, Node) and a is None:
            return g.select(condition, g.null(b.type), b)
        kind = self.class_of(a)
        if self.class_of(b) is not kind:
            return Choice(condition, a, b)
        if family(a) and family(b) and (kind in (tuple, list, range) or hasattr(kind, "_fields")):
            return self._merged_items(condition, a, b)
        if isinstance(a, Flags) and isinstance(b, Flags):
            return Flags(a.kind, g.select(condition, a.bits, b.bits))
        if isinstance(a, Instance) and isinstance(b, Instance):
            return Instance(
                kind, {n: self.merge(condition, a.parts[n], b.parts[n]) for n in a.parts}
            )
        return Choice(condition, a, b)

    def _merged_items(self, condition: Node, a: Value, b: Value) -> Value:
        """Merge two sequences of one class item by item, if they have one length."""
        choice = Choice(condition, a, b)
        if len(a) != len(b):
            return choice
        items = tuple(self.merge(condition, x, y) for x, y in zip(a, b, strict=True))
        if self.class_of(a) is tuple:
            return items
        merged = Items(items)
        merged.kind, merged.choice = a.kind, None if family(a) is tuple else choice
        return merged

    def field(self, record: Record, name: str) -> Value:
        self.require_standard(record, "__getattribute__")
        if hasattr(class_attribute(self.class_of(record), name), "__set__"):
            raise Refusal(
                f"{record.table.label}.{name} is both a field and a property. Rename one."
            )
        key = (record, name)
        return self.narrowed(self.heap[key] if key in self.heap else record.initial(name))

    def variable(self, name: str) -> Value:
        frame: Frame | None = self.frame
        while frame:
            if name in frame.names:
                return self.narrowed(self.heap.get((frame, name), UNSET))
            frame = frame.parent
        return self.captured.name(self.frame.function, name)


def operand_leaves(nodes: Iterable[Node]) -> list[Node]:
    """List the leaves that some values are computed from, whatever guards their failures."""
    found, pending = set[Node](), list(nodes)
    while pending:
        if (node := pending.pop()) not in found:
            found.add(node)
            pending += node.args
    return [node for node in found if not node.args]


def _is_combined_flag(value: Value) -> bool:
    """Tell whether a constant is a Flag that its class does not list, as a column's would be."""
    if not (isinstance(value, Node) and value.is_const and isinstance(value.data, Flag)):
        return False
    return value.data not in list(type(value.data))
