"""What tracing gives: the look-ups, commands and assignments of a system, or a query's filters."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, Literal

from entitydb.compiler.ir.nodes import INT, Graph, Node, Scope, Type, reachable
from entitydb.compiler.ir.operations import Op
from entitydb.schema.selection import Selection
from entitydb.schema.systems import System
from entitydb.schema.tables import Table

# The tables that some columns seem to come from.
EVENT = "entitydb_event"  # the fields of a handler's event
SPACE = "entitydb_space"  # coordinates as a spatial index holds them, named by the axis's number
DIRECT = "direct"  # a column of SPACE: whether a row was found without crossing an edge


@dataclass(frozen=True)
class Area:
    """Where `within` or `nearest` looks. `radius` is None for `nearest`."""

    table: Table
    at: tuple[Node, ...]  # already brought inside a wrapped world
    radius: Node | None
    metric: str
    wrap: tuple[Node | None, ...] | None  # a size for each axis that wraps, if any does

    @property
    def nodes(self) -> list[Node]:
        return [*self.at, *self.sizes.values(), *([self.radius] if self.radius else [])]

    @property
    def sizes(self) -> dict[int, Node]:
        """The size of the world, by the number of each axis that wraps."""
        return {axis: size for axis, size in enumerate(self.wrap or ()) if size}

    @property
    def axes(self) -> list[tuple[str, Type]]:
        return [(axis, Type.of(self.table.column(axis))) for axis in self.table.space]

    @property
    def is_box(self) -> bool:
        return self.metric == "chebyshev" and not self.wrap


@dataclass(frozen=True)
class Claim:
    """How `claim` pairs callers with rows: where all of `wanted` equals `held`.

    If it is `contested`, callers have queries of their own. Then `wanted` is just a caller's turn,
    and `held` a row's place among that caller's.
    """

    wanted: list[Node]  # of a caller: the fields of `same`, then its turn
    held: list[Node]  # the same of a row
    offered: Node
    contested: bool = False


@dataclass(frozen=True)
class Pick:
    """How `rng.choice` takes one of a caller's `offered` rows."""

    draw: Node  # of the caller
    weight: Node  # of a row: a float above 0, or the int 1 for all alike
    offered: Node


@dataclass(frozen=True)
class Traversal:
    """One walk over each caller's rows, which keeps totals. A term may use the total so far."""

    totals: dict[Node, Node]  # for each RUNNING node, the term that it adds up over earlier rows
    order: Node | None  # with None, the totals are over all of a caller's rows
    lookups: int  # how many of the scope's look-ups come before its end

    @property
    def nodes(self) -> list[Node]:
        return [*self.totals.values(), *([self.order] if self.order else [])]


@dataclass(eq=False)
class Lookup:
    """One use of a query by the rows of the parent scope for which `path` holds."""

    scope: Scope
    path: Node
    selection: Selection
    entity: Node
    search: Area | None
    limited: bool
    reach: Node | None = None  # how far a widening search looks this time
    order: list[Node] = field(default_factory=list)  # the keys that its rows are sorted by
    claim: Claim | None = None
    pick: Pick | None = None
    chosen: Node | None = None  # the id of the row that the claim or pick gives a caller, or None
    outputs: list[tuple[str, Node]] = field(default_factory=list)  # sum, min or max, and its term
    results: list[Node] = field(default_factory=list)  # the same, as the caller sees them
    spare: set[Node] = field(default_factory=set)  # the results that are dropped unless read

    def __post_init__(self) -> None:
        self.place = self.entity  # orders a caller's rows

    def gather(self, g: Graph, how: str, term: Node, spare: bool = False) -> Node:
        """Give the caller a term reduced over its rows, or None where it is None in all."""
        data = (self, len(self.outputs))
        self.outputs.append((how, term))
        self.results.append(
            g.node(Op.RESULT, term.type.nullable, data=data, scope=self.scope.parent)
        )
        self.spare.update(self.results[-1:] if spare else ())
        return self.results[-1]

    def drop_unread(self, read: Container[Node]) -> None:
        kept = [result in read or result not in self.spare for result in self.results]
        self.outputs = list(compress(self.outputs, kept))
        self.results = list(compress(self.results, kept))

    def choose(self, g: Graph) -> Node:
        self.chosen = g.node(Op.RESULT, INT.nullable, data=(self, None), scope=self.scope.parent)
        return self.chosen

    @property
    def answers(self) -> list[Node]:
        """All that it gives its callers."""
        return [*self.results, self.chosen] if self.chosen else self.results

    @property
    def terms(self) -> list[Node]:
        return [term for _, term in self.outputs]

    @property
    def sinks(self) -> list[Node]:
        """What must be computed for each row."""
        nodes = self.terms + [node for command in self.scope.commands for node in command.nodes]
        nodes += [*self.claim.held, self.claim.offered] if self.claim else []
        nodes += [self.pick.weight, self.pick.offered] if self.pick else []
        return [*nodes, self.place] if nodes else []

    @property
    def gives_commands(self) -> bool:
        return bool(self.scope.commands) or any(
            inner.gives_commands for inner in self.scope.lookups
        )

    @property
    def roots(self) -> list[Node]:
        """All that is evaluated in its scope and those inside it."""
        nodes = self.sinks + self.scope.risks
        nodes += [node for inner in self.scope.lookups for node in inner.roots + inner.inputs]
        totals = [node for traversal in self.scope.traversals for node in traversal.nodes]
        return nodes + self.scope.filters + totals if nodes else []

    @property
    def inputs(self) -> list[Node]:
        """What it needs of each caller, beside what its rows refer to."""
        return [self.path, *(self.search.nodes if self.search else []), *self.chosen_by]

    @property
    def chosen_by(self) -> list[Node]:
        """The values of a caller that decide which row it is given."""
        return self.claim.wanted if self.claim else [self.pick.draw] if self.pick else []

    def borrowed(self) -> list[Node]:
        """List the callers' values that its rows use."""

        def foreign(node: Node) -> bool:
            return node.scope is not None and node.scope.depth < self.scope.depth

        used = [node for node in reachable(self.roots, foreign) if foreign(node)]
        return list(dict.fromkeys(used + (self.search.nodes if self.search else [])))


def drop_unread(scope: Scope, kept: Iterable[Node]) -> None:
    """Drop the spare results of a scope's look-ups, but for those that lead to an effect."""
    commands = (node for command in scope.commands for node in command.nodes)
    read = set(reachable([*kept, *scope.risks, *commands]))

    def visit(scope: Scope) -> None:
        for inner in reversed(scope.lookups):
            if isinstance(inner, Lookup):
                inner.drop_unread(read)
            if roots := inner.roots:
                read.update(reachable(roots + inner.inputs, read.__contains__))
            visit(inner.scope if isinstance(inner, Lookup) else inner.body)

    visit(scope)


@dataclass(frozen=True, eq=False)
class Command:
    """One call, or for `add` and `remove`, one table's share of it."""

    kind: Literal["spawn", "add", "remove", "link", "unlink", "despawn", "emit"]
    active: Node
    order: tuple[Node, ...]
    target: Node | None = None
    table: Table | None = None
    values: tuple[Node, ...] = ()
    # What a spawn adds: for each table, whether it is there, and then its fields.
    parts: dict[Table, tuple[Node, ...]] = field(default_factory=dict)
    token: Node | None = None  # what stands for a spawn's id in arguments and fields

    @property
    def nodes(self) -> list[Node]:
        given = [node for part in self.parts.values() for node in part]
        target = [self.target] if self.target else []
        return [self.active, *self.order, *target, *self.values, *given]


@dataclass(frozen=True, eq=False)
class Program:
    """A traced system. It is the same for every database."""

    system: System
    place: str
    graph: Graph
    me: Node
    round: Node | None  # of a handler: which of its entity's events it is handling, from 1
    writes: dict[Table, dict[str, tuple[Node, Node]]]  # each assigned column: before and after
    tables: list[Table]
    assumptions: list[Callable[[Any], bool]]


@dataclass(frozen=True, eq=False)
class Listing:
    """A traced `world.query`: a look-up whose one caller, the host program, takes all its rows."""

    graph: Graph
    lookup: Lookup
    accepted: Node  # the tests that may fail, which are not among the scope's filters
    order: list[Node]
    limit: Node | None
    columns: list[Node]
    assumptions: list[Callable[[Any], bool]]
