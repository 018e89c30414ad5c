"""Drop the columns that nothing reads, and give temporary tables those that later steps do."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from entitydb.compiler.ir.nodes import Node, Refusal, reachable
from entitydb.compiler.ir.plan import Action, Annotate, Fill, Plan, Step
from entitydb.compiler.ir.recursion import Recursion
from entitydb.compiler.ir.relations import (
    Aggregate,
    Derived,
    Distinct,
    Fence,
    Filter,
    Join,
    Project,
    Quartiles,
    Read,
    Relation,
    Scan,
    SemiJoin,
    Temp,
    Union,
    Window,
    in_order,
    spine,
    stacked,
)
from entitydb.compiler.planner.context import Planning

MAX_COLUMNS = 1500


def prune_columns(plan: Plan, p: Planning) -> Plan:
    """Work from the last step back. Rows of an earlier round are read only by `Fill.columns`."""
    pruner = _Pruner(plan.me)
    pruned = [pruner.action(action) for action in reversed(list(plan.actions()))]
    return plan.with_steps(lambda step: pruned.pop() if isinstance(step, Action) else [step])


class _Pruner:
    """Remembers what the steps that it has seen read from each temporary table."""

    def __init__(self, me: Node) -> None:
        self.me = me
        self.read: defaultdict[Temp, set[Node]] = defaultdict(set)
        self.outer: Read | None = None  # the row of an enclosing statement

    def action(self, step: Action) -> list[Step]:
        self.outer = None
        if isinstance(step, Fill):
            if step.temp not in self.read and _is_empty(step.rows):
                return []
            more = in_order(self.read[step.temp].difference(step.columns))
            step = replace(step, columns=_limited((*step.columns, *more)))
        elif isinstance(step, Annotate):
            self.outer = step.outer
            self.read[step.outer.temp].difference_update(step.columns)
        needed = self._columns_for(step.expressions, step.rows.offers)
        return [replace(step, rows=self._pruned(step.rows, needed))]

    def _columns_for(self, nodes: Iterable[Node], offered: frozenset[Node]) -> set[Node]:
        """Give the offered columns that evaluating some expressions reads."""
        outer = self.outer.offers if self.outer else frozenset()
        parts = reachable(nodes, lambda node: node in offered or node in outer)
        if any(part.guard and part not in offered for part in parts):
            parts.append(self.me)  # a failure names it
        return set(offered.intersection(parts))

    def _pruned(self, relation: Relation, needed: set[Node]) -> Relation:
        source, *rest = spine(relation)
        kept: list[Relation] = []
        for node in reversed(rest):
            assert isinstance(node, Derived)
            node, needed = self._narrowed(node, needed)
            if not (isinstance(node, Project) and node.extends and not node.columns):
                kept.append(node)
        return stacked(self._source(source, needed), reversed(kept))

    def _source(self, node: Relation, needed: set[Node]) -> Relation:
        match node:
            case Scan():
                return replace(node, columns=tuple(c for c in node.columns if c[0] in needed))
            case Read():
                self.read[node.temp] |= needed
                return replace(node, columns=in_order(needed))
            case Union():
                branches = tuple(self._pruned(branch, set(needed)) for branch in node.branches)
                return Union(branches, in_order(needed))
        return node

    def _narrowed(self, node: Derived, needed: set[Node]) -> tuple[Derived, set[Node]]:
        """Give a node with only the columns that are needed, and what it needs of its input."""
        offered = node.input.offers
        match node:
            case Fence():
                return replace(node, columns=_limited(in_order(needed))), needed
            case Project():
                node = replace(node, columns=tuple(c for c in node.columns if c[0] in needed))
                needed = needed.difference(name for name, _ in node.columns)
            case Window():
                node = replace(node, calls=tuple(c for c in node.calls if c.name in needed))
                needed = needed.difference(call.name for call in node.calls)
            case Aggregate() | Distinct() | Quartiles() | Recursion():
                needed = set()
            case Join():
                needed = needed | self._columns_for(node.on, node.offers)
                other = self._pruned(node.other, needed - offered)
                return replace(node, other=other), needed & offered
            case SemiJoin():
                theirs = self._columns_for(node.other_keys, node.other.offers)
                node = replace(node, other=self._pruned(node.other, theirs))
                return node, needed | self._columns_for(node.keys, offered)
        return node, needed | self._columns_for(node.expressions, offered)


def _is_empty(rows: Relation) -> bool:
    return isinstance(rows, Filter) and any(c.is_const and not c.data for c in rows.conditions)


def _limited(columns: tuple[Node, ...]) -> tuple[Node, ...]:
    if len(columns) > MAX_COLUMNS:
        raise Refusal("It keeps too many values alive for SQL. Split the system.")
    return columns
