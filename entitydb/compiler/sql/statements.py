"""Emit a plan's steps. Each statement is compiled once, and then runs as cached text."""

from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from entitydb.compiler.ir import plan as steps
from entitydb.compiler.ir.nodes import Node
from entitydb.compiler.ir.plan import Action, Plan, Update
from entitydb.compiler.ir.relations import Temp
from entitydb.compiler.sql.expressions import Expressions, column
from entitydb.compiler.sql.queries import Clauses, Queries
from entitydb.databases import clauses
from entitydb.databases.dialect import Dialect
from entitydb.databases.statement import Statement, Verb
from entitydb.databases.text import quote
from entitydb.schema.random import KEYS_OF_EACH_EVENT
from entitydb.schema.tables import ENTITIES, ID, digest


class Script:
    """A plan's statements for one database, and the temporary tables that they need."""

    def __init__(self, plan: Plan, dialect: Dialect) -> None:
        self.plan, self.dialect = plan, dialect
        self._expressions = Expressions(plan, dialect)
        self.temps: dict[Temp, str] = {}
        self.ddl: list[str] = []
        for temp, columns in _layouts(plan).items():
            kinds = {node.column_name: node.type.kind for node in columns}
            key = [node.column_name for node in temp.key]
            # Systems that need tables of one shape share them.
            self.temps[temp] = f"entitydb_{temp.purpose}{temp.number}_{digest(key, kinds)[:8]}"
            self.ddl.append(dialect.temp_table(self.temps[temp], kinds, key))
        self.statements = {
            action: dialect.compile(self.clause(action)) for action in plan.actions()
        }
        names, getters = plan.graph.names, plan.graph.params
        self.getters = dict(getters)  # of the parameters that are read when a run starts
        self.round_getters = {  # and again in each round
            name: getters[name]
            for node, name in names.items()
            if node.data[0] in KEYS_OF_EACH_EVENT
        }
        self._variants: dict[tuple[Update, bool], Statement] = {}
        self._upserts: dict[steps.Insert, Statement] = {}

    def update(self, update: Update, beside_trigger: bool) -> Statement:
        """Give an update of the plan, or its unconditional form."""
        if not beside_trigger and update in self.statements:
            return self.statements[update]
        if (update, beside_trigger) not in self._variants:
            clause = self._update(update, self._queries(), beside_trigger)
            self._variants[update, beside_trigger] = self.dialect.compile(clause)
        return self._variants[update, beside_trigger]

    def upsert(self, insert: steps.Insert) -> Statement:
        """Give the form of an update for a table with no triggers. It counts as an update."""
        if insert not in self._upserts:
            statement = self.dialect.compile(self.clause(insert))
            self._upserts[insert] = replace(statement, verb=Verb.UPDATE)
        return self._upserts[insert]

    def _queries(self) -> Queries:
        return Queries(self._expressions, self.temps)

    def clause(self, step: Action) -> sa.ClauseElement:
        queries = self._queries()
        match step:
            case steps.Update():
                return self._update(step, queries, beside_trigger=False)
            case steps.Annotate():
                return self._annotate(step, queries)
        rows = queries.query(step.rows, step.expressions)
        match step:
            case steps.Fill():
                return clauses.InsertRows(_temp_table(self.temps[step.temp], step.columns), rows)
            case steps.Insert():
                table = clauses.table(step.table.name, *(name for name, _ in step.values))
                return clauses.InsertRows(table, rows, step.replaces)
            case steps.Delete():
                table = clauses.table(step.table.name, ID)
                return sa.delete(table).where(clauses.Member(table.c[ID], rows))
            case steps.Despawn():
                entities = clauses.table(ENTITIES.name, ID)
                living = sa.select(entities).where(clauses.Member(entities.c[ID], rows))
                return clauses.InsertRows(clauses.table("entitydb_doomed", "id"), living)
        assert isinstance(step, steps.Select), f"The planner has left a {type(step).__name__}."
        return rows

    def _update(self, step: Update, queries: Queries, beside_trigger: bool) -> sa.Update:
        table = clauses.table(step.table.name, *(name for name, _ in step.values))
        rows, update = queries.clauses(step.rows), sa.update(table)
        values = queries.values((value for _, value in step.values), rows)
        # The shortcut would overrule an OR REPLACE or OR IGNORE inside someone else's trigger.
        if self.dialect.no_undo and not beside_trigger:
            update = update.prefix_with(self.dialect.no_undo)
        if step.changed:
            rows.where.append(queries.value(step.changed, rows))
        elif rows.tables and self.dialect.updates_by_subquery and step.is_unconditional:
            # The last row is for the entities that have no match.
            old = sa.select(*(column(quote(table.name), quote(c.name)) for c in table.columns))
            either = sa.union_all(rows.select(values), old).scalar_subquery()
            return update.values({sa.tuple_(*table.columns): either})
        if rows.where:
            update = update.where(clauses.Involving(sa.and_(*rows.where), rows.tables))
        return update.values(dict(zip(table.columns, values, strict=True)))

    def _annotate(self, step: steps.Annotate, queries: Queries) -> sa.Update:
        table: Any = _temp_table(self.temps[step.outer.temp], step.columns).alias("_caller")
        queries.outer = {node: column(table.name, node.column_name) for node in step.outer.columns}
        totals = queries.query(step.rows, step.columns).scalar_subquery()
        update = sa.update(table).values({sa.tuple_(*table.columns): totals})
        return update.where(queries.value(step.condition, Clauses()))


def _layouts(plan: Plan) -> dict[Temp, tuple[Node, ...]]:
    columns = {}
    for step in plan.actions():
        if isinstance(step, steps.Fill):
            columns[step.temp] = step.columns
        elif isinstance(step, steps.Annotate):
            columns[step.outer.temp] += step.columns
    return columns


def _temp_table(name: str, columns: tuple[Node, ...]) -> sa.TableClause:
    return sa.table(name, *(sa.column(node.column_name) for node in columns))
