"""The relation in which one statement takes many turns of a loop."""

from collections.abc import Iterable
from dataclasses import dataclass

from entitydb.compiler.ir.nodes import Node
from entitydb.compiler.ir.relations import Derived, Nodes, Pairs


@dataclass(frozen=True, eq=False)
class Recursion(Derived):
    """Each row, and for as long as `goes_on` holds, the row that follows it. Gives those `kept`.

    `state` has each column, and its value in the following row. The expressions of each of the
    `layers` become columns too, one layer after another, before any of the rest is evaluated.
    """

    state: Pairs
    layers: tuple[Nodes, ...]
    goes_on: Node
    kept: Node

    def _offered(self) -> Iterable[Node]:
        return (*self.expressions, *(node for layer in self.layers for node in layer))

    @property
    def expressions(self) -> Nodes:
        return tuple(name for name, _ in self.state)
