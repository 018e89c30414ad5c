"""A plan: the steps that one run of a system or query takes, over relations."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, takewhile
from typing import Any, NamedTuple

from entitydb.compiler.ir.nodes import Graph, Node
from entitydb.compiler.ir.operations import UNCHECKED, Op
from entitydb.compiler.ir.relations import (
    Nodes,
    Read,
    Relation,
    SpatialIndex,
    Temp,
    rewritten,
    walk,
)
from entitydb.schema.selection import Selection
from entitydb.schema.tables import Table

Values = dict[str, Any]  # of parameters, by name
Fields = tuple[tuple[str, Node], ...]


class Step:
    """One thing that a run does."""


@dataclass(frozen=True, eq=False)
class Clear(Step):
    """Empty a temporary table."""

    temp: Temp


@dataclass(frozen=True, eq=False)
class Action(Step):
    """A step that is one statement, which does something with some rows."""

    rows: Relation

    @property
    def expressions(self) -> Nodes:
        """What it evaluates for each of the rows."""
        return ()


@dataclass(frozen=True, eq=False)
class Select(Action):
    """Give rows to the host program."""

    columns: Nodes

    @property
    def expressions(self) -> Nodes:
        return self.columns


@dataclass(frozen=True, eq=False)
class Measure(Select):
    """Read one row, and set parameters from it."""

    derive: Callable[[tuple[Any, ...]], Values]


@dataclass(frozen=True, eq=False)
class Guard(Select):
    """As a first step, look for a row that the plan is not made for. Then run `otherwise`."""

    otherwise: "Plan"


@dataclass(frozen=True, eq=False)
class Fill(Select):
    """Store rows in a temporary table, in place of what it holds unless it `appends`.

    Later steps may read whatever else the rows offer: pruning adds that to `columns`.
    """

    temp: Temp
    appends: bool = False
    counted: str = ""  # the name under which the count of the rows goes into the run's values


@dataclass(frozen=True, eq=False)
class Annotate(Select):
    """Add columns to the `outer` rows that pass a condition, by a subquery for each of them."""

    outer: Read
    condition: Node


@dataclass(frozen=True, eq=False)
class Write(Action):
    """A step that gives values to fields of one of the world's tables."""

    table: Table
    values: Fields

    @property
    def expressions(self) -> Nodes:
        return tuple(value for _, value in self.values)


@dataclass(frozen=True, eq=False)
class Insert(Write):
    """Add rows. With `replaces`, the first value is a key that the table may already have."""

    replaces: bool = False


@dataclass(frozen=True, eq=False)
class Assign(Write):
    """Set fields of the entities `key`, where they differ. The planner makes an update of it."""

    key: Node


@dataclass(frozen=True, eq=False)
class Update(Write):
    """Set fields where `changed` holds. The source of `rows` is the table itself.

    `unconditional` has the same effect, and is quicker where nearly every row changes.
    """

    changed: Node | None = None
    unconditional: "Update | None" = None
    is_unconditional: bool = (
        False  # it is such an update, and so may write back the rows that do not match
    )
    upsert: Insert | None = None  # the same effect, and quicker while the table has no triggers

    @property
    def expressions(self) -> Nodes:
        return (*super().expressions, *([self.changed] if self.changed else []))


@dataclass(frozen=True, eq=False)
class Delete(Action):
    """Take a component off the entities `key`."""

    table: Table
    key: Node

    @property
    def expressions(self) -> Nodes:
        return (self.key,)


@dataclass(frozen=True, eq=False)
class Despawn(Action):
    """Destroy the entities `key`, with all that hangs on them."""

    key: Node

    @property
    def expressions(self) -> Nodes:
        return (self.key,)


@dataclass(frozen=True, eq=False)
class Block(Step):
    """A step that holds others."""

    steps: tuple[Step, ...]


@dataclass(frozen=True, eq=False)
class Indexed(Block):
    """Steps that join with a spatial index, and are skipped if no caller searches it."""

    index: SpatialIndex


@dataclass(frozen=True, eq=False)
class If(Block):
    """Steps that run only if a parameter is true."""

    why: str
    parameter: Node


@dataclass(frozen=True, eq=False)
class Repeat(Block):
    """Steps that run once for each value of a parameter."""

    why: str
    parameter: Node
    turns: Callable[[Values], Iterable[Any]]


def while_any(counted: str) -> Callable[[Values], Iterator[int]]:
    """Give the turns, from 1, of a `Repeat` that goes on while a `Fill` has just stored rows."""
    return lambda values: takewhile(lambda _: values[counted], count(1))


class Round(NamedTuple):
    """Which of an entity's events a row is for, and which is being handled now."""

    column: Node
    parameter: Node


@dataclass(frozen=True, eq=False)
class Plan:
    """All that a run does. A failure names the entity `me`, in the rows that offer it."""

    graph: Graph
    selection: Selection
    me: Node
    steps: tuple[Step, ...]
    round: Round | None = None  # of a handler
    is_listing: bool = False  # it answers `world.query`
    unchecked: frozenset[Node] = frozenset()  # cannot overflow, or leave that to their one user
    uses: Mapping[Node, int] = field(default_factory=dict)  # how often each would be written out

    def written_as(self, node: Node) -> Op:
        """Give the operation by which the database is to evaluate a node."""
        if node in self.unchecked:
            return UNCHECKED[node.op]
        if node.risky and node.op in _IN_ORDER:
            return _IN_ORDER[node.op]
        return node.op

    @property
    def guard(self) -> Guard | None:
        return self.steps[0] if self.steps and isinstance(self.steps[0], Guard) else None

    def actions(self) -> Iterator[Action]:
        return (step for step in flattened(self.steps) if isinstance(step, Action))

    def relations(self) -> Iterator[Relation]:
        return (node for action in self.actions() for node in walk(action.rows))

    def expressions(self) -> Iterator[Node]:
        for action in self.actions():
            for relation in walk(action.rows):
                yield from relation.expressions
            yield from action.expressions

    def with_steps(self, rule: Callable[[Step], Iterable[Step]]) -> "Plan":
        """Put `rule(step)` in the place of each step, in order. A block follows its own steps."""
        return replace(self, steps=_replaced(self.steps, rule))

    def with_relations(self, rule: Callable[[Relation], Relation]) -> "Plan":
        """Put `rule(node)` in the place of each node of each relation, from the sources up."""

        def apply(step: Step) -> list[Step]:
            if isinstance(step, Action):
                return [replace(step, rows=rewritten(step.rows, rule))]
            return [step]

        return self.with_steps(apply)


_IN_ORDER = {Op.AND: Op.AND_THEN, Op.OR: Op.OR_ELSE}  # SQL's own do not promise an order


def flattened(steps: Iterable[Step]) -> Iterator[Step]:
    for step in steps:
        yield step
        if isinstance(step, Block):
            yield from flattened(step.steps)


def _replaced(steps: Sequence[Step], rule: Callable[[Step], Iterable[Step]]) -> tuple[Step, ...]:
    made: list[Step] = []
    for step in steps:
        if isinstance(step, Block):
            step = replace(step, steps=_replaced(step.steps, rule))
        made += rule(step)
    return tuple(made)
