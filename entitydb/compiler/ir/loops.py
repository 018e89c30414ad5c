"""A loop that runs in the database, traced as one turn.

Its variables are leaves that hold the values at the start of a turn. After the loop they hold
those of the last turn, so what the loop leaves behind is an expression of them like any other.
"""

from dataclasses import dataclass, field

from entitydb.compiler.ir.nodes import BOOL, INT, Bounds, Graph, Node, Scope, Type, reachable
from entitydb.compiler.ir.operations import Op

MOST_TURNS = 10_000
TOO_MANY_TURNS = f"the loop has not ended after {MOST_TURNS:,} turns"


@dataclass(frozen=True)
class Carried:
    """A variable, its value in the first turn, and its value in the turn after this one."""

    name: Node
    first: Node
    following: Node


@dataclass(eq=False)
class Loop:
    """Turns for the rows of `scope` where `path` holds, for as long as `again` does."""

    graph: Graph
    scope: Scope
    path: Node
    place: str
    body: Scope = field(default_factory=Scope)  # only holds a turn's risks, look-ups and commands
    carried: list[Carried] = field(default_factory=list)
    may_be_endless: bool = False  # or at least, may reach the limit on turns

    def __post_init__(self) -> None:
        self._leaves: list[Node] = []
        self.running = self.variable(BOOL)  # true in every turn; after, whether there was one
        self.turn = self.variable(INT, (0, MOST_TURNS))  # counts from 0
        self.again = self.graph.false

    def variable(self, type: Type, bounds: Bounds | None = None) -> Node:
        data = (self, len(self._leaves))
        made = self.graph.node(Op.RESULT, type, data=data, scope=self.scope, bounds=bounds)
        made.risky = False  # the turn that computed it has seen to any failure
        self._leaves.append(made)
        return made

    @property
    def results(self) -> list[Node]:
        """The leaves that differ from turn to turn."""
        return [*self._leaves, *(node for inner in self.body.lookups for node in inner.answers)]

    @property
    def answers(self) -> list[Node]:
        return self.results

    @property
    def gives_commands(self) -> bool:
        return bool(self.body.commands) or any(inner.gives_commands for inner in self.body.lookups)

    @property
    def outputs(self) -> list[Node]:
        """What each turn computes, beside its commands."""
        return [self.again, *(variable.following for variable in self.carried)]

    @property
    def roots(self) -> list[Node]:
        """All that is evaluated in a turn."""
        nodes = self.outputs + self.body.risks
        nodes += [node for command in self.body.commands for node in command.nodes]
        return nodes + [node for inner in self.body.lookups for node in inner.roots + inner.inputs]

    @property
    def inputs(self) -> list[Node]:
        """What it needs of each row, beside what its turns refer to."""
        return [self.path, *(variable.first for variable in self.carried)]

    def borrowed(self) -> list[Node]:
        """List the values that the turns use, and that are the same in all of them."""
        roots, varying = self.roots, set(self.results)
        for node in reachable(roots):
            is_inner = node.scope is not None and node.scope.depth > self.scope.depth
            if is_inner or not varying.isdisjoint(node.parts):
                varying.add(node)
        used = reachable(roots, lambda node: node not in varying)
        return [node for node in used if node.scope and node not in varying]


def is_repeated(scope: Scope) -> bool:
    """Tell whether a scope's rows are met again in each turn of a loop."""
    return any(map(is_variable, scope.order))


def is_variable(node: Node) -> bool:
    return node.op is Op.RESULT and isinstance(node.data[0], Loop)


def sources(node: Node) -> set[Node]:
    """Give a node's parts, and the parts of all that loops put in their variables."""
    found: set[Node] = set()
    pending = [node]
    while new := set(reachable(pending)) - found:
        found |= new
        carried = (v for part in filter(is_variable, new) for v in part.data[0].carried)
        pending = [value for v in carried if v.name in new for value in (v.first, v.following)]
    return found
