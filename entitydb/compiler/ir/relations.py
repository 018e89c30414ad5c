"""Relations: the frozen nodes of a plan that stand for sets of rows.

A column is known by an expression. Whatever is evaluated over a relation reads the expressions
that it `offers` as columns, and computes the rest from those.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto
from functools import cached_property

from entitydb.compiler.ir.loops import Loop
from entitydb.compiler.ir.nodes import Node
from entitydb.compiler.ir.program import Area, Lookup
from entitydb.schema.selection import Selection

Nodes = tuple[Node, ...]
Pairs = tuple[tuple[Node, Node], ...]


class Function(StrEnum):
    """An aggregate or window function. Aggregates skip None, and give None for no values."""

    SUM = auto()
    MIN = auto()
    MAX = auto()
    AVG = auto()
    COUNT = auto()  # of rows; takes no argument
    ROW_NUMBER = auto()
    DENSE_RANK = auto()
    LEAD = auto()  # the argument's value in the next row


@dataclass(frozen=True)
class Call:
    """A function's result, as the column `name`. In a window with an order, of earlier rows."""

    name: Node
    function: Function
    argument: Node | None = None
    partition: Nodes = ()
    order: Nodes = ()  # of a window, or of the terms of a float sum
    descending: bool = False

    @property
    def expressions(self) -> Nodes:
        return (*([self.argument] if self.argument else []), *self.partition, *self.order)


@dataclass(frozen=True, eq=False)
class Temp:
    """A temporary table, which is empty when a run starts."""

    purpose: str
    number: int
    key: Nodes = ()


class Relation:
    """A set of rows."""

    @cached_property
    def offers(self) -> frozenset[Node]:
        return frozenset(self._offered())

    def _offered(self) -> Iterable[Node]:
        return ()

    @property
    def expressions(self) -> Nodes:
        """What this node itself evaluates."""
        return ()


@dataclass(frozen=True, eq=False)
class OneRow(Relation):
    """A row with no columns."""


@dataclass(frozen=True, eq=False)
class Series(Relation):
    """A row for each integer from 0 to the parameter `last`."""

    number: Node
    last: Node

    def _offered(self) -> Iterable[Node]:
        return (self.number,)


@dataclass(frozen=True, eq=False)
class Scan(Relation):
    """The rows of one of the world's tables."""

    table: str
    columns: tuple[tuple[Node, str], ...]
    is_target: bool = False  # of the update that reads it

    def _offered(self) -> Iterable[Node]:
        return (node for node, _ in self.columns)


@dataclass(frozen=True, eq=False)
class Read(Relation):
    """The rows of a temporary table."""

    temp: Temp
    columns: Nodes

    def _offered(self) -> Iterable[Node]:
        return self.columns


@dataclass(frozen=True, eq=False)
class Match(Relation):
    """The entities of a selection, with their fields. The planner makes a join of it."""

    selection: Selection
    entity: Node
    fields: Nodes
    led: bool = False  # the join must start from the first of the required tables
    rare: bool = False  # that table gives far fewer rows than the others
    pinned: bool = False  # it must do so even where a condition on another table tempts otherwise

    def _offered(self) -> Iterable[Node]:
        return (self.entity, *self.fields)


@dataclass(frozen=True, eq=False)
class Union(Relation):
    """The rows of all the branches, each of which offers the columns."""

    branches: tuple[Relation, ...]
    columns: Nodes

    def _offered(self) -> Iterable[Node]:
        return self.columns


@dataclass(frozen=True, eq=False)
class Derived(Relation):
    """Rows that are made from those of `input`."""

    input: Relation

    def _offered(self) -> Iterable[Node]:
        return self.input.offers


@dataclass(frozen=True, eq=False)
class Filter(Derived):
    """The rows where all conditions hold.

    A database may test a condition early, on rows that a join then drops. One that may fail is
    `strict`: it meets every row of the input, and no other.
    """

    conditions: Nodes
    strict: bool = False

    @property
    def expressions(self) -> Nodes:
        return self.conditions


@dataclass(frozen=True, eq=False)
class Project(Derived):
    """The same rows with new columns, each a name and its value, beside the old if `extends`."""

    columns: Pairs
    extends: bool = False

    def _offered(self) -> Iterable[Node]:
        return (*(self.input.offers if self.extends else ()), *(name for name, _ in self.columns))

    @property
    def expressions(self) -> Nodes:
        return tuple(value for _, value in self.columns)


@dataclass(frozen=True, eq=False)
class Window(Derived):
    """The same rows, with the results of window functions. Only past a fence can those filter."""

    calls: tuple[Call, ...]

    def _offered(self) -> Iterable[Node]:
        return (*self.input.offers, *(call.name for call in self.calls))

    @property
    def expressions(self) -> Nodes:
        return tuple(node for call in self.calls for node in call.expressions)


@dataclass(frozen=True, eq=False)
class Aggregate(Derived):
    """A row for each group, or with no `groups`, just one."""

    groups: Nodes
    calls: tuple[Call, ...]

    def _offered(self) -> Iterable[Node]:
        return (*self.groups, *(call.name for call in self.calls))

    @property
    def expressions(self) -> Nodes:
        return (*self.groups, *(node for call in self.calls for node in call.expressions))


@dataclass(frozen=True, eq=False)
class Quartiles(Derived):
    """One row: the `count` of rows, and the lower and upper quartile of each of some `values`."""

    values: Nodes
    count: Node
    quartiles: Pairs

    def _offered(self) -> Iterable[Node]:
        return (self.count, *(name for pair in self.quartiles for name in pair))

    @property
    def expressions(self) -> Nodes:
        return self.values


@dataclass(frozen=True, eq=False)
class Distinct(Derived):
    """Each combination of these columns' values, once."""

    columns: Nodes

    def _offered(self) -> Iterable[Node]:
        return self.columns

    @property
    def expressions(self) -> Nodes:
        return self.columns


@dataclass(frozen=True, eq=False)
class Sort(Derived):
    """The rows in order, None first, up to any limit. It must be the last node of a query."""

    keys: Nodes
    limit: Node | None = None
    skipped: Node | None = None  # how many rows are passed over first

    @property
    def expressions(self) -> Nodes:
        return self.keys


@dataclass(frozen=True, eq=False)
class Fence(Derived):
    """The same rows. The database computes these columns once, and moves no work across it."""

    columns: Nodes

    def _offered(self) -> Iterable[Node]:
        return self.columns


class JoinKind(Enum):
    """How a join is to be run."""

    FREE = auto()  # as the database likes
    NESTED = auto()  # with the input as the outer loop, if the database takes that order
    PROBE = auto()  # by looking up the other side's index for each row of the input
    LATEST = (
        auto()
    )  # likewise, for only the row that is highest in the last test, `column <= bound`


@dataclass(frozen=True, eq=False)
class Join(Derived):
    """Pairs of rows. An `outer` join keeps rows with no partner, whose stored columns are None."""

    other: Relation
    on: Nodes = ()
    kind: JoinKind = JoinKind.FREE
    outer: bool = False

    def _offered(self) -> Iterable[Node]:
        return self.input.offers | self.other.offers

    @property
    def expressions(self) -> Nodes:
        return self.on


@dataclass(frozen=True, eq=False)
class SemiJoin(Derived):
    """The rows whose `keys` equal the `other_keys` of a row of `other`; if `negated`, of none."""

    other: Relation
    keys: Nodes
    other_keys: Nodes
    negated: bool = False
    few: bool = False  # `other` is small, so the input's index should be probed with its rows

    @property
    def expressions(self) -> Nodes:
        return (*self.keys, *self.other_keys)


@dataclass(frozen=True, eq=False)
class LookupJoin(Derived):
    """Each caller, with the results of a look-up. The planner gives it a strategy.

    `other` is what happens to one caller's rows, and starts from their `Match`. Those rows are
    kept in `log`, if there are commands to read from them.
    """

    other: Relation
    lookup: Lookup
    log: Temp | None = None

    def _offered(self) -> Iterable[Node]:
        return (*self.input.offers, *self.lookup.answers)

    @property
    def expressions(self) -> Nodes:
        return (*self.lookup.inputs, *self.lookup.sinks)


@dataclass(frozen=True, eq=False)
class LoopJoin(Derived):
    """Each row, with the variables of a loop's last turn. The planner makes steps of it.

    `other` is one turn, and starts from the `Read` of the rows that take it. Those that give
    commands are kept in `log`.
    """

    other: Relation
    loop: Loop
    log: Temp | None = None

    def _offered(self) -> Iterable[Node]:
        return (*self.input.offers, *self.loop.results)

    @property
    def expressions(self) -> Nodes:
        commands = (node for command in self.loop.body.commands for node in command.nodes)
        return (*self.loop.inputs, *self.loop.outputs, *commands)


@dataclass(frozen=True, eq=False)
class InRounds(Derived):
    """The same rows, with running `totals` whose terms use them. The planner makes steps of it.

    Rows that are equal in `keys` go one after another, in `order`, through the look-ups in `other`.
    """

    other: Relation
    totals: Pairs
    keys: Nodes
    order: Node

    def _offered(self) -> Iterable[Node]:
        return (*self.input.offers, *self.other.offers, *(name for name, _ in self.totals))

    @property
    def expressions(self) -> Nodes:
        return (*(term for _, term in self.totals), self.order)


@dataclass(frozen=True, eq=False)
class SpatialIndex:
    """The rows that some callers search. A search with no radius widens, up to `reach`."""

    callers: Relation
    rows: Match
    area: Area
    reach: Node | None
    point: Nodes  # the rows' coordinates, inside a wrapped world
    direct: Node  # whether a row was found without crossing an edge
    alike: Pairs  # a field of the rows, and the test that it equals a value of the caller's


@dataclass(frozen=True, eq=False)
class SpatialJoin(Derived):
    """Each caller with the rows that are `alike` and may be in its area. More may come along."""

    index: SpatialIndex

    def _offered(self) -> Iterable[Node]:
        index = self.index
        return (*self.input.offers, *index.rows.offers, *index.point, index.direct)


def spine(relation: Relation) -> list[Relation]:
    """List a relation's chain of inputs, from its source to itself.

    Chains grow to hundreds of nodes, so code loops over this rather than recursing.
    """
    chain = [relation]
    while isinstance(last := chain[-1], Derived):
        chain.append(last.input)
    return chain[::-1]


def walk(relation: Relation) -> Iterator[Relation]:
    """Yield every node of a relation, each after those that it reads."""
    for node in spine(relation):
        if isinstance(node, Join | SemiJoin | LookupJoin | LoopJoin | InRounds):
            yield from walk(node.other)
        elif isinstance(node, Union):
            for branch in node.branches:
                yield from walk(branch)
        yield node


def rewritten(relation: Relation, rule: Callable[[Relation], Relation]) -> Relation:
    """Rebuild a relation from its sources up, putting `rule(node)` in the place of each node."""
    rows = relation
    for node in spine(relation):
        if isinstance(node, Join | SemiJoin | LookupJoin | LoopJoin | InRounds):
            node = replace(node, input=rows, other=rewritten(node.other, rule))
        elif isinstance(node, Derived):
            node = replace(node, input=rows)
        elif isinstance(node, Union):
            node = replace(node, branches=tuple(rewritten(b, rule) for b in node.branches))
        rows = rule(node)
    return rows


def stacked(rows: Relation, nodes: Iterable[Relation]) -> Relation:
    """Put part of a spine on top of other rows."""
    for node in nodes:
        assert isinstance(node, Derived)
        rows = replace(node, input=rows)
    return rows


def where(rows: Relation, *conditions: Node, strict: bool = False) -> Relation:
    """Filter rows, unless every condition is the constant true."""
    open_ = tuple(node for node in conditions if not (node.is_const and node.data))
    return Filter(rows, open_, strict) if open_ else rows


def extended(rows: Relation, columns: Iterable[tuple[Node, Node]]) -> Relation:
    pairs = tuple(columns)
    return Project(rows, pairs, extends=True) if pairs else rows


def computed(rows: Relation, nodes: Iterable[Node]) -> Relation:
    """Make expressions into columns."""
    return extended(rows, ((node, node) for node in stored(nodes) if node not in rows.offers))


def fenced(rows: Relation) -> Fence:
    return Fence(rows, in_order(rows.offers))


def stored(nodes: Iterable[Node]) -> Nodes:
    """Give those that a column must hold, once each. Constants and parameters need none."""
    return tuple(node for node in dict.fromkeys(nodes) if not node.is_uniform)


def in_order(nodes: Iterable[Node]) -> Nodes:
    """Put a set in an order that is the same in every process."""
    return tuple(sorted(nodes, key=lambda node: node.serial))
