"""Write Core statements, and the constructs of `clauses`, as text."""

from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from sqlalchemy.sql.compiler import SQLCompiler

from entitydb.databases import clauses
from entitydb.databases.statement import Statement, Verb
from entitydb.databases.text import string

if TYPE_CHECKING:
    from entitydb.databases.dialect import Dialect

_VERBS = {
    sa.Insert: Verb.INSERT,
    clauses.InsertRows: Verb.INSERT,
    sa.Update: Verb.UPDATE,
    sa.Delete: Verb.DELETE,
}


def _name_of(table: Any) -> str:
    name: str = getattr(table, "element", table).name  # through any alias
    return name


class Compiler(SQLCompiler):
    """What the databases share. Each mixes this into SQLAlchemy's own compiler for it."""

    def __init__(self, own: "Dialect", clause: sa.ClauseElement) -> None:
        self.own, self._clause = own, clause
        self._parameters: dict[str, None] = {}
        super().__init__(own.core, clause, compile_kwargs={"literal_binds": True})

    def finished(self) -> Statement:
        clause: Any = self._clause
        verb = next(
            (verb for kind, verb in _VERBS.items() if isinstance(clause, kind)), Verb.SELECT
        )
        table = "" if verb is Verb.SELECT else str(_name_of(clause.table))
        return Statement(self.string, verb, table, tuple(self._parameters))

    def placeholder(self, name: str) -> str:
        self._parameters[name] = None
        return f":{name}"

    def visit_constant(self, element: clauses.Constant, **_: Any) -> str:
        text = self.own.literal(element.value, element.kind)
        assert text is not None
        return text

    def visit_parameter(self, element: clauses.Parameter, **_: Any) -> str:
        return self.own.typed(self.placeholder(element.parameter), element.kind)

    def visit_typed(self, element: clauses.Typed, **options: Any) -> str:
        return self.own.typed(self.process(element.value, **options), element.kind)

    def visit_operation(self, element: clauses.Operation, **options: Any) -> str:
        operands = [self.process(operand, **options) for operand in element.operands]
        fail = self.process(element.failure, **options) if element.failure is not None else "NULL"
        return element.template.format(*operands, fail=fail, own=self.own.function_prefix)

    def visit_failure(self, element: clauses.Failure, **options: Any) -> str:
        arguments = f"{string(element.message)}, {self.process(element.entity, **options)}"
        return self.own.typed(f"{self.own.function_prefix}entitydb_fail({arguments})", element.kind)

    def visit_member(self, element: clauses.Member, **options: Any) -> str:
        value, rows = (self.process(part, **options) for part in (element.value, element.rows))
        return f"({self.own.member(value, rows)})"

    def visit_listed_ids(self, element: clauses.ListedIds, **_: Any) -> str:
        self.placeholder(element.ids.parameter)
        return self.own.id_list(element.ids.parameter)

    def visit_involving(self, element: clauses.Involving, **options: Any) -> str:
        return self.process(element.condition, **options)

    def visit_nested_join(self, join: clauses.NestedJoin, **options: Any) -> str:
        return (
            f"{self.process(join.left, **options)} CROSS JOIN {self.process(join.right, **options)}"
        )

    def visit_probe(self, join: clauses.Probe, asfrom: bool, **options: Any) -> str:
        assert join.onclause is not None
        left = self.process(join.left, asfrom=True, **options)
        table, alias = (
            self.preparer.quote(_name_of(join.right)),
            self.preparer.quote(join.right.description),
        )
        condition = self.process(join.onclause, **options)
        return left + self.own.probe(table, alias, condition, join.isouter)

    def visit_insert_rows(self, insert: clauses.InsertRows, **options: Any) -> str:
        table = self.preparer.format_table(insert.table)
        columns = ", ".join(map(self.preparer.format_column, insert.table.columns))
        rows = self.process(insert.rows, **options)
        if not insert.replaces:
            return f"INSERT INTO {table} ({columns}) {rows}"
        fields = [column.name for column in insert.table.columns][1:]
        return f"INSERT INTO {table} AS _row ({columns}) {rows}{self.own.on_conflict(fields)}"
