"""Cut relations into stages, so that each expression can be written over the columns it is given.

Shared and deep expressions become columns behind a fence, ranks become windows, and fields of
other entities become joins. Every stage passes on all that it offers: pruning then drops the rest.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from entitydb.compiler.ir.nodes import INT, Node, Refusal, reachable
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Action, Annotate, Fill, Plan, Step, Update
from entitydb.compiler.ir.relations import (
    Call,
    Derived,
    Fence,
    Filter,
    Function,
    Join,
    JoinKind,
    Project,
    Read,
    Relation,
    Scan,
    SemiJoin,
    Temp,
    Union,
    Window,
    computed,
    fenced,
    in_order,
    spine,
)
from entitydb.compiler.planner.checks import may_fail
from entitydb.compiler.planner.context import Planning
from entitydb.compiler.planner.layers import Layers
from entitydb.schema.tables import ID

MAX_STAGES = 280  # in one statement
_MAX_JOINS = 50  # in one stage; SQLite takes 64 tables


def stage_expressions(plan: Plan, p: Planning) -> Plan:
    return plan.with_steps(_Stager(plan, p).step)


class _Stager:
    """Goes through the steps in order, and remembers what each temporary table could hold."""

    def __init__(self, plan: Plan, p: Planning) -> None:
        self.p, self.layers = p, Layers(plan, p.database)
        self.held: dict[Temp, frozenset[Node]] = {}
        self.outer: frozenset[Node] = frozenset()  # the columns of an enclosing statement

    def step(self, step: Step) -> list[Step]:
        if not isinstance(step, Action):
            return [step]
        self.outer = step.outer.offers if isinstance(step, Annotate) else frozenset()
        rows = self._staged(step.rows)
        if not isinstance(step, Update):  # its strategy has seen to its values
            rows = self._prepared(rows, step.expressions)
        if sum(isinstance(node, Fence) for node in spine(rows)) > MAX_STAGES:
            raise Refusal("Its steps depend on each other too deeply for SQL. Split the system.")
        if isinstance(step, Fill):
            self.held[step.temp] = rows.offers.union(step.columns)
        elif isinstance(step, Annotate):
            self.held[step.outer.temp] |= set(step.columns)
        return [replace(step, rows=rows)]

    def _staged(self, relation: Relation) -> Relation:
        rows, *rest = spine(relation)
        if isinstance(rows, Read):
            rows = replace(rows, columns=in_order(rows.offers.union(self.held.get(rows.temp, ()))))
        elif isinstance(rows, Union):
            rows = replace(rows, branches=tuple(map(self._staged, rows.branches)))
        for node in rest:
            assert isinstance(node, Derived)
            rows = self._added(rows, node)
        return rows

    def _added(self, rows: Relation, node: Derived) -> Relation:
        match node:
            case Fence():
                return rows if isinstance(rows, Fence) else fenced(rows)
            case Filter():
                return self._filtered(rows, node)
            case Join() | SemiJoin():
                return replace(node, input=rows, other=self._staged(node.other))
            case Project() if node.extends:
                rows = self._prepared(rows, node.expressions)
                new = tuple((n, v) for n, v in node.columns if n is not v or n not in rows.offers)
                return replace(node, input=rows, columns=new) if new else rows
            case _:
                return replace(node, input=self._prepared(rows, node.expressions))

    def _filtered(self, rows: Relation, node: Filter) -> Relation:
        """Apply the flat and small conditions first, so that the rest meet fewer rows."""
        conditions = node.conditions
        if len(conditions) > 1:
            offered = self._offered(rows)

            def effort(condition: Node) -> tuple[bool, int]:
                size = len(reachable([condition], offered.__contains__))
                return not self.layers.is_flat([condition], offered), size

            conditions = tuple(sorted(conditions, key=effort))
        for condition in conditions:
            rows = self._prepared(rows, [condition])
            strict = node.strict and may_fail([condition])
            if _must_close(rows, strict):
                rows = fenced(rows)
            rows = Filter(rows, (condition,), strict)
        return rows

    def _offered(self, rows: Relation) -> frozenset[Node]:
        return rows.offers | self.outer if self.outer else rows.offers

    def _prepared(self, rows: Relation, nodes: Iterable[Node]) -> Relation:
        """Add the stages and joins that these expressions need."""
        nodes = list(nodes)
        for layer in self.layers.of(nodes, self._offered(rows)):
            rows = self._fetched(rows, layer)
            if ranks := tuple(_window(node) for node in layer if node.op is Op.RANK):
                rows = Window(rows, ranks)
            rows = fenced(computed(rows, layer))
        return self._fetched(rows, nodes)

    def _fetched(self, rows: Relation, nodes: list[Node]) -> Relation:
        """Join each row of another entity that the expressions read, once, with all its fields."""
        p, fetches = self.p, self.p.graph.by_op[Op.FETCH]
        for node in reachable(nodes, self._offered(rows).__contains__) if fetches else ():
            if node.op is Op.FETCH and node not in self._offered(rows):
                if sum(isinstance(part, Join) for part in _open_stage(rows)) >= _MAX_JOINS:
                    rows = fenced(rows)
                (table, _), key = node.data, p.variable("id", INT.nullable)
                fields = [
                    (f, f.data[1]) for f in fetches if (f.args, f.data[0]) == (node.args, table)
                ]
                on = p.test(Op.EQUAL, key, node.args[0])
                kind = JoinKind.PROBE if _came_from_an_index(node.args[0]) else JoinKind.FREE
                rows = Join(rows, Scan(table, ((key, ID), *fields)), (on,), kind, outer=True)
        return rows


def _came_from_an_index(entity: Node) -> bool:
    """Tell whether an id was found without reading a table whole, as fetching its row must be."""
    parts = reachable([entity], lambda node: node.op is Op.FETCH)
    searches = (getattr(node.data[0], "search", None) for node in parts if node.op is Op.RESULT)
    by_key = any(node.op is Op.HOLDER for node in parts)
    return by_key or any(search and search.table.is_grid for search in searches)


def _window(rank: Node) -> Call:
    groups, keys = rank.args[: rank.data], rank.args[rank.data :]
    return Call(rank, Function.ROW_NUMBER, partition=groups, order=keys)


def _must_close(rows: Relation, strict: bool) -> bool:
    """Tell whether a new filter needs a stage of its own.

    The database orders the conditions of one stage as it likes, so a strict one must be alone.
    """
    for node in _open_stage(rows):
        inner_join = isinstance(node, Join) and not node.outer
        if isinstance(node, Filter) and node.strict:
            return True
        if strict and (inner_join or isinstance(node, Filter | SemiJoin)):
            return True
    return False


def _open_stage(rows: Relation) -> Iterator[Derived]:
    """Yield the nodes since the last fence, the latest first."""
    while isinstance(rows, Derived) and not isinstance(rows, Fence):
        yield rows
        rows = rows.input
