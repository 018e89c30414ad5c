"""Emit expressions."""

from collections.abc import Mapping
from functools import partial

import sqlalchemy as sa

from entitydb.compiler.ir.nodes import Facts, Node, type_of
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Plan
from entitydb.compiler.sql import links
from entitydb.databases import clauses
from entitydb.databases.clauses import Constant, Element, Failure, Operation
from entitydb.databases.dialect import Dialect
from entitydb.databases.text import quote
from entitydb.schema.fields.scalars import as_text, textual_kind
from entitydb.schema.selection import Filter
from entitydb.schema.tables import ID
from entitydb.storage.relations import NEXT_ID, TICK, last_event_key
from entitydb.storage.unique import holders

Columns = Mapping[Node, Element]  # how a SELECT reads what its rows offer
_LIGHT = (Op.FLOAT, Op.RETYPE, Op.FABS, Op.ADD, Op.SUBTRACT)


def column(table: str, name: str) -> Element:
    """Refer to a column by names that are already quoted. Core's own columns are slow to make."""
    return sa.literal_column(f"{table}.{name}")


class Expressions:
    """Emits the expressions of one plan, for one database."""

    def __init__(self, plan: Plan, dialect: Dialect) -> None:
        self.plan, self.graph, self.dialect = plan, plan.graph, dialect

    def emit(self, node: Node, columns: Columns, facts: Facts = frozenset()) -> Element:
        """Emit a node where some `facts` are known to hold."""
        if node.is_uniform:
            return self._uniform(node)
        if node in columns:
            return columns[node]
        if not node.args:
            return self._state(node)
        if node.guard and not (guard := self.graph.facts(node.guard)) <= facts:
            condition = self.emit(node.guard, columns, facts)
            return sa.case((condition, self.emit(node, columns, facts | guard)))
        args = [self.emit(arg, columns, known) for arg, known in self.graph.operands(node, facts)]
        form = self.dialect.forms.get(self.plan.written_as(node))
        if form is None:
            return self._composed(node, args)
        failure = None
        if node.guard:
            entity = columns.get(self.plan.me, Constant(None, "int"))
            detail = args[1] if node.op in (Op.PRESENT, Op.REQUIRE) and args[1:] else None
            failure = Failure(node.data, entity, node.type.kind, detail)
        if form.simple and all(self._is_light(arg, columns) for arg in node.args):
            return Operation(form.simple, args, failure)
        return Operation(form.template, args, failure)

    def _is_light(self, node: Node, columns: Columns, depth: int = 2) -> bool:
        """Tell whether a node is so cheap that a form may repeat it."""
        if not node.args or node in columns:
            return True
        cheap = depth > 0 and self.plan.written_as(node) in _LIGHT
        return cheap and all(self._is_light(arg, columns, depth - 1) for arg in node.args)

    def _uniform(self, node: Node) -> Element:
        if node.is_const:
            value = node.data.name if node.type.enum and node.data is not None else node.data
            value = as_text(value, "A constant") if textual_kind(value) else value
            if self.dialect.literal(value, node.type.kind) is not None:
                return Constant(value, node.type.kind)
            node = self.graph.param(("number", repr(value)), node.type, partial(_fixed, value))
        return clauses.Parameter(self.graph.names[node], node.type.kind)

    def _state(self, node: Node) -> Element:
        match node.op:
            case Op.TICK:
                return TICK
            case Op.NEXT_ID:
                return NEXT_ID
            case Op.LAST_EVENT_KEY:
                return last_event_key(node.data)
        raise AssertionError(f"The plan reads {node.op} {node.data}, which its rows do not offer.")

    def _item(self, node: Node, key: Element) -> Element:
        label, bound = (self.dialect.name, node.data, "table"), self.dialect.packed(node.data)
        table = self.graph.param(label, type_of(bound), partial(_fixed, bound))
        return Operation(self.dialect.item, [key, self._uniform(table)])

    def _composed(self, node: Node, args: list[Element]) -> Element:
        """Emit the operations that no template of a fixed length can."""
        match node.op:
            case Op.IN:
                return sa.Grouping(args[0].in_(args[1:]))
            case Op.ALL:
                return sa.Grouping(sa.and_(*args))
            case Op.ANY:
                return sa.Grouping(sa.or_(*args))
            case Op.AFTER:
                # A test that is never true, but that no planner sees through.
                never = "CAST({0} IS NULL AS INTEGER) = 2"
                tests = [(Operation(never, [check]), sa.null()) for check in args[:-1]]
                # After WHEN, SQLite stops at the first of several conditions that settles it.
                yes, no = Constant(True, "bool"), Constant(False, "bool")
                return sa.case(*tests, (args[-1], yes), else_=no)
            case Op.ITEM:
                return clauses.Typed(self._item(node, args[0]), node.type.kind)
            case Op.HOLDER:
                table, key = node.data
                return holders(table, key, args).scalar_subquery()
            case Op.HAS:
                return _has(args[0], node.data)
            case Op.LINK:
                return links.link_between(node.data, *args)
            case Op.REACHES:
                return links.reaches(node.data, *args)
            case Op.LISTED:
                return clauses.Member(args[0], clauses.ListedIds(self.graph.names[node.args[1]]))
        raise AssertionError(f"{self.dialect.name} has no form for {node.op}.")


def _fixed(value: object, _: object) -> object:
    return value


def _has(entity: Element, wanted: Filter) -> Element:
    tests = [column("_has", quote(ID)) == entity]
    if wanted.state:
        tests.append(column("_has", "state") == Constant(wanted.state, "enum"))
    holders = clauses.table(wanted.table.name).alias("_has")
    return sa.exists(sa.literal_column("1")).select_from(holders).where(*tests)
