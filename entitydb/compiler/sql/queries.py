"""Emit relations, as the parts of a SELECT."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import sqlalchemy as sa

from entitydb.compiler.ir import relations
from entitydb.compiler.ir.nodes import Node
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.recursion import Recursion
from entitydb.compiler.ir.relations import Call, Function, JoinKind, Relation, Temp, spine
from entitydb.compiler.sql.expressions import Columns, Expressions, column
from entitydb.compiler.sql.recursion import recursive
from entitydb.databases import clauses
from entitydb.databases.clauses import Element, Operation

Query = sa.Select[Any]
_MOST_BRANCHES = 400  # SQLite takes 500 terms in one union


@dataclass
class Clauses:
    """A SELECT that is being built, but for its list of outputs."""

    columns: dict[Node, Element] = field(default_factory=dict)
    tables: list[sa.FromClause] = field(default_factory=list)
    where: list[Element] = field(default_factory=list)
    ctes: list[sa.CTE] = field(default_factory=list)
    groups: list[Element] | None = None  # None unless it aggregates
    having: list[Element] = field(default_factory=list)
    order: list[Element] = field(default_factory=list)
    limit: Element | None = None
    offset: Element | None = None
    of_update: bool = False  # the table being updated is a source too, although not in `tables`

    def select(self, outputs: Sequence[Element]) -> Query:
        query = sa.select(*outputs or [sa.literal_column("1")]).select_from(*self.tables)
        if self.where:
            query = query.where(*self.where)
        if self.groups:
            query = query.group_by(*self.groups).having(*self.having)
        if self.order:
            query = query.order_by(*self.order)
        if self.limit is not None:
            query = query.limit(self.limit).offset(self.offset)
        return query.add_cte(*self.ctes, nest_here=True) if self.ctes else query


class Queries:
    """Emits the relations of one statement, in which each table gets a name of its own."""

    def __init__(self, expressions: Expressions, temps: Mapping[Temp, str]) -> None:
        self.expressions, self.dialect, self.temps = expressions, expressions.dialect, temps
        self.outer: Columns = {}  # of the row for which a subquery runs
        self.names: set[str] = set()
        self._numbers = count(1)

    def value(self, node: Node, rows: Clauses) -> Element:
        columns = {**self.outer, **rows.columns} if self.outer else rows.columns
        return self.expressions.emit(node, columns)

    def values(self, nodes: Iterable[Node], rows: Clauses) -> list[Element]:
        return [self.value(node, rows) for node in nodes]

    def query(self, relation: Relation, outputs: Iterable[Node]) -> Query:
        return self._named(outputs, self.clauses(relation))

    def clauses(self, relation: Relation) -> Clauses:
        source, *rest = spine(relation)
        rows = self._source(source)
        for node in rest:
            rows = self._applied(node, rows)
        return rows

    def _named(self, nodes: Iterable[Node], rows: Clauses) -> Query:
        return rows.select([self.value(node, rows).label(node.column_name) for node in nodes])

    def _fresh(self, name: str) -> str:
        """No name of a user's table starts with an underscore."""
        found = name
        while found in self.names:
            found = f"_{name.lstrip('_')}_{next(self._numbers)}"
        self.names.add(found)
        return found

    def _reading(self, table: sa.FromClause, alias: str, nodes: Iterable[Node]) -> Clauses:
        return Clauses({node: column(alias, node.column_name) for node in nodes}, [table])

    def _subquery(self, query: sa.SelectBase, name: str, nodes: Iterable[Node]) -> Clauses:
        alias = self._fresh(name)
        return self._reading(query.subquery(alias), alias, nodes)

    def _source(self, node: Relation) -> Clauses:
        match node:
            case relations.Scan():
                return self._scan(node)
            case relations.Read():
                alias = self._fresh(f"_{node.temp.purpose}")
                return self._reading(
                    sa.table(self.temps[node.temp]).alias(alias), alias, node.columns
                )
            case relations.Union():
                return self._union(node)
            case relations.Series():
                alias, last = self._fresh("_series"), self.value(node.last, Clauses())
                numbers = clauses.IdRange(clauses.Constant(0, "int"), last).subquery(alias)
                return Clauses({node.number: column(alias, "n")}, [numbers])
        assert isinstance(node, relations.OneRow), node
        return Clauses()

    def _scan(self, scan: relations.Scan) -> Clauses:
        alias = self._fresh(scan.table)
        columns: dict[Node, Element] = {n: clauses.Field(alias, name) for n, name in scan.columns}
        if scan.is_target:
            return Clauses(columns, of_update=True)
        table = clauses.table(scan.table)
        return Clauses(
            columns, [table if alias == scan.table else table.alias(sa.quoted_name(alias, True))]
        )

    def _union(self, union: relations.Union) -> Clauses:
        if len(union.branches) == 1:
            return self.clauses(union.branches[0])
        parts = [self._named(union.columns, self.clauses(branch)) for branch in union.branches]
        while len(parts) > _MOST_BRANCHES:
            some = self._subquery(sa.union_all(*parts[:_MOST_BRANCHES]), "_some", union.columns)
            parts[:_MOST_BRANCHES] = [self._named(union.columns, some)]
        return self._subquery(sa.union_all(*parts), "_all", union.columns)

    def _applied(self, node: Relation, rows: Clauses) -> Clauses:
        match node:
            case relations.Filter():
                conditions = rows.where if rows.groups is None else rows.having
                conditions += self.values(node.conditions, rows)
            case relations.Project():
                new = {name: self.value(value, rows) for name, value in node.columns}
                rows.columns = rows.columns | new if node.extends else new
            case relations.Window():
                rows.columns |= {call.name: self._window(call, rows) for call in node.calls}
            case relations.Sort():
                rows.order = self._sort_keys(node.keys, rows)
                rows.limit = self.value(node.limit, rows) if node.limit else None
                rows.offset = self.value(node.skipped, rows) if node.skipped else None
            case relations.Join():
                self._join(node, rows)
            case relations.SemiJoin():
                rows.where.append(self._semi_join(node, rows))
            case relations.Fence():
                return self._stage(node, rows)
            case relations.Distinct():
                return self._subquery(
                    self._named(node.columns, rows).distinct(), "_each", node.columns
                )
            case relations.Aggregate():
                return self._aggregate(node, rows)
            case relations.Quartiles():
                return self._quartiles(node, rows)
            case Recursion():
                return self._recursion(node, rows)
            case _:
                raise AssertionError(f"The planner has left a {type(node).__name__}.")
        return rows

    def _stage(self, fence: relations.Fence, rows: Clauses) -> Clauses:
        """A chain of CTEs may be far longer than a parser lets subqueries nest."""
        name, earlier, rows.ctes = self._fresh(f"_{next(self._numbers)}"), rows.ctes, []
        stage = clauses.fenced(self._named(fence.columns, rows)).cte(name)
        following = self._reading(sa.table(name), name, fence.columns)
        following.ctes = [*earlier, stage]
        return following

    def _recursion(self, node: Recursion, rows: Clauses) -> Clauses:
        name, earlier, rows.ctes = self._fresh("_turns"), rows.ctes, []
        table, kept = recursive(self.expressions, node, name, self._named(node.expressions, rows))
        following = self._reading(sa.table(name), name, node.offers)
        following.ctes, following.where = [*earlier, table], [kept]
        return following

    def _join(self, join: relations.Join, rows: Clauses) -> None:
        if isinstance(fence := join.other, relations.Fence):
            query = self._named(fence.columns, self.clauses(fence.input))
            other = self._subquery(clauses.fenced(query), "_new", fence.columns)
        else:
            other = self.clauses(join.other)
        (table,) = other.tables
        rows.columns = other.columns | rows.columns
        on = [*self.values(join.on, rows), *other.where]
        if rows.of_update:
            rows.tables.append(table)
            rows.where += on
        elif join.kind is JoinKind.LATEST:
            *key, (name, bound) = (
                (t.args[0].column_name, self.value(t.args[1], rows)) for t in join.on
            )
            rows.tables = [clauses.Latest(rows.tables[0], table, dict(key), name, bound)]
        elif join.kind is JoinKind.NESTED:
            rows.tables = [clauses.NestedJoin(rows.tables[0], table)]
            rows.where += on
        else:
            kind = clauses.Probe if join.kind is JoinKind.PROBE else sa.Join
            rows.tables = [kind(rows.tables[0], table, sa.and_(*on), isouter=join.outer)]

    def _semi_join(self, join: relations.SemiJoin, rows: Clauses) -> Element:
        keys, other = self.values(join.keys, rows), self.clauses(join.other)
        other_keys = self.values(join.other_keys, other)
        if join.negated:
            other.where += [theirs == ours for theirs, ours in zip(other_keys, keys, strict=True)]
            return ~other.select([]).exists()
        if join.few:
            return clauses.Member(keys[0], other.select(other_keys))
        return sa.tuple_(*keys).in_(other.select(other_keys))

    def _sort_keys(self, keys: Iterable[Node], rows: Clauses, down: bool = False) -> list[Element]:
        found = []
        for key in keys:
            if not key.is_const:  # which would be taken for a column's number
                value = self.value(key, rows)
                value = value.desc() if down or key.op is Op.DESCENDING else value
                found.append(value.nulls_first() if key.type.optional else value)
        return found

    def _window(self, call: Call, rows: Clauses) -> Element:
        name = str(call.function)
        frame = (None, -1) if call.function in (Function.SUM, Function.MIN, Function.MAX) else None
        if call.function is Function.SUM and call.name.type.kind == "float":
            sums = self.dialect.float_sums
            name, frame = sums.preceding, (None, sums.frame_end)
        arguments = self.values([call.argument] if call.argument else [], rows)
        groups = self.values((node for node in call.partition if not node.is_const), rows)
        order = self._sort_keys(call.order, rows, call.descending)
        result: Element = sa.Function(name, *arguments).over(
            partition_by=groups or None, order_by=order or None, rows=frame if order else None
        )
        is_int_sum = call.function is Function.SUM and call.name.type.kind == "int"
        return clauses.Typed(result, "int") if is_int_sum else result

    def _aggregate(self, aggregate: relations.Aggregate, rows: Clauses) -> Clauses:
        """Compute the terms in a subquery, which is sorted where sums follow their input."""
        inputs = relations.stored(aggregate.expressions)
        order = relations.stored(key for call in aggregate.calls for key in call.order)
        if order and self.dialect.sums_sorted_input:
            rows.order = [sa.column(node.column_name) for node in (*aggregate.groups, *order)]
        terms = self._named(inputs, rows)
        if aggregate.groups:  # a subquery under one sum keeps its order, and a fence would slow it
            terms = clauses.fenced(terms)
        totals = self._subquery(terms, "_terms", inputs)
        totals.groups = self.values(aggregate.groups, totals)
        totals.columns |= {call.name: self._total(call, totals) for call in aggregate.calls}
        return totals

    def _total(self, call: Call, rows: Clauses) -> Element:
        if call.argument is None:
            return sa.func.count()
        term = self.value(call.argument, rows)
        if call.order:
            return Operation(
                self.dialect.ordered_sum("{0}", "{1}"), [term, *self.values(call.order, rows)]
            )
        total: Element = sa.Function(call.function, term)
        return clauses.Typed(total, "int") if call.function is Function.SUM else total

    def _quartiles(self, node: relations.Quartiles, rows: Clauses) -> Clauses:
        name = self._fresh("_points")
        points = self._named(node.values, rows).cte(name).prefix_with("MATERIALIZED")
        size = sa.select(sa.func.count()).select_from(sa.table(name)).scalar_subquery()
        quarter = Operation("{0} / 4", [size])
        columns: dict[Node, Element] = {node.count: size}
        for value, ends in zip(node.values, node.quartiles, strict=True):
            x = column(name, value.column_name)
            for end, order in zip(ends, (x.asc(), x.desc()), strict=True):
                sorted_ = sa.select(x).select_from(sa.table(name)).order_by(order)
                columns[end] = (
                    sorted_.limit(sa.literal_column("1")).offset(quarter).scalar_subquery()
                )
        return Clauses(columns, ctes=[points])
