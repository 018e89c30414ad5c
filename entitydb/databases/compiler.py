"""Write Core statements, and the constructs of `clauses`, as text."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from sqlalchemy.sql.compiler import SQLCompiler

from entitydb.compiler.ir.operations import Op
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

    fence: str
    numbers_parameters = False  # the driver takes `$1`, and not `:name`

    def __init__(self, own: "Dialect", clause: sa.ClauseElement, for_driver: bool) -> None:
        self.own, self._clause = own, clause
        self._numbered = for_driver and self.numbers_parameters
        self._places: dict[str, int] = {}  # of the parameters, from 1
        self._has_ctes = False
        super().__init__(own.core, clause, compile_kwargs={"literal_binds": True})

    def finished(self) -> Statement:
        clause: Any = self._clause
        verb = next(
            (verb for kind, verb in _VERBS.items() if isinstance(clause, kind)), Verb.SELECT
        )
        table = "" if verb is Verb.SELECT else str(_name_of(clause.table))
        return Statement(self.string, verb, table, tuple(self._places))

    def placeholder(self, name: str) -> str:
        place = self._places.setdefault(name, len(self._places) + 1)
        return f"${place}" if self._numbered else f":{name}"

    def render_literal_value(self, value: Any, type_: Any) -> str:
        """Our columns have no types, so a literal that is assigned to one takes its own."""
        return super().render_literal_value(value, sa.literal(value).type)

    def visit_constant(self, element: clauses.Constant, **_: Any) -> str:
        text = self.own.literal(element.value, element.kind)
        assert text is not None
        return text

    def visit_parameter(self, element: clauses.Parameter, **_: Any) -> str:
        return self.own.typed(self.placeholder(element.parameter), element.kind)

    def visit_typed(self, element: clauses.Typed, **options: Any) -> str:
        return self.own.typed(self.process(element.value, **options), element.kind)

    def visit_operation(self, element: clauses.Operation, **options: Any) -> str:
        # An operand that the template leaves out must not take up a parameter's number.
        operands = [
            self.process(operand, **options) if f"{{{place}}}" in element.template else ""
            for place, operand in enumerate(element.operands)
        ]
        fail = self.process(element.failure, **options) if element.failure is not None else "NULL"
        return element.template.format(*operands, fail=fail, own=self.own.function_prefix)

    def visit_failure(self, element: clauses.Failure, **options: Any) -> str:
        message = string(element.message)
        if element.detail is not None:
            message += f" || coalesce({self.process(element.detail, **options)}, '')"
        arguments = f"{message}, {self.process(element.entity, **options)}"
        return self.own.typed(f"{self.own.function_prefix}entitydb_fail({arguments})", element.kind)

    def visit_field(self, field: clauses.Field, **_: Any) -> str:
        return ".".join(map(self.preparer.quote, field.parts))

    def visit_table_identity(self, element: clauses.TableIdentity, **_: Any) -> str:
        return "0"

    def visit_cte(self, cte: sa.CTE, *arguments: Any, **options: Any) -> str | None:
        self._has_ctes = True
        return super().visit_cte(cte, *arguments, **options)

    def visit_shadowed(self, shadowed: clauses.Shadowed, **options: Any) -> str:
        bodies = [self.process(rows, **options) for rows in shadowed.shadows.values()]
        return self.shadowing(shadowed, bodies, **options)

    def shadowing(self, shadowed: clauses.Shadowed, bodies: list[str], **options: Any) -> str:
        """Write the query, after a CTE with each of these bodies."""
        ctes = []
        for table, body in zip(shadowed.shadows, bodies, strict=True):
            name = self.preparer.format_table(table)
            columns = ", ".join(map(self.preparer.format_column, table.columns))
            ctes.append(f"{name} ({columns}) AS NOT MATERIALIZED ({body})")
        query = self.process(shadowed.query, **options)
        if self._has_ctes:  # one WITH cannot follow another
            query = f"SELECT * FROM ({query}) AS _query"
        return f"WITH {', '.join(ctes)} {query}"

    def visit_fence(self, element: clauses.Fence, **_: Any) -> str:
        return self.fence

    def visit_member(self, element: clauses.Member, **options: Any) -> str:
        value, rows = (self.process(part, **options) for part in (element.value, element.rows))
        return f"({value} IN ({rows}))"

    def visit_greatest(self, element: clauses.Greatest, **options: Any) -> str:
        operands = (self.process(part, **options) for part in (element.first, element.second))
        return self.own.forms[Op.MAX].template.format(*operands)

    def visit_differ(self, element: clauses.Differ, **options: Any) -> str:
        if not element.left:
            return self.process(sa.false())
        left, right = (self._listed(row, **options) for row in (element.left, element.right))
        return f"(({left}) {self.own.differs} ({right}))"

    def _listed(self, elements: Iterable[clauses.Element], **options: Any) -> str:
        return ", ".join(self.process(element, **options) for element in elements)

    def visit_involving(self, element: clauses.Involving, **options: Any) -> str:
        return self.process(element.condition, **options)

    def visit_nested_join(self, join: clauses.NestedJoin, **options: Any) -> str:
        return (
            f"{self.process(join.left, **options)} CROSS JOIN {self.process(join.right, **options)}"
        )

    def joined_names(self, join: sa.Join) -> tuple[str, str]:
        """Give the table on the right of a join, and its alias."""
        quote = self.preparer.quote
        return quote(_name_of(join.right)), quote(join.right.description)

    def latest_match(self, join: clauses.Latest, row: str, bound: str, **options: Any) -> str:
        """Test that a row has the join's key. `bound` is the rest of the test of its column."""
        tests = [
            f"{row}.{self.preparer.quote(name)} = {self.process(value.self_group(), **options)}"
            for name, value in join.equal.items()
        ]
        return " AND ".join([*tests, f"{row}.{self.preparer.quote(join.column)} {bound}"])

    def visit_insert_rows(self, insert: clauses.InsertRows, **options: Any) -> str:
        verb = f"INSERT {self.own.no_undo}".rstrip() if insert.no_undo else "INSERT"
        table = self.preparer.format_table(insert.table)
        columns = ", ".join(map(self.preparer.format_column, insert.table.columns))
        rows, conflict = insert.rows, ""
        if insert.replaces:
            table += " AS _row"
            conflict = self.own.on_conflict([column.name for column in insert.table.columns][1:])
        elif insert.skips_existing:
            rows, conflict = _with_where(rows), " ON CONFLICT DO NOTHING"
        return f"{verb} INTO {table} ({columns}) {self.process(rows, **options)}{conflict}"


def _with_where(rows: sa.SelectBase) -> sa.Select[Any]:
    """Straight after a FROM clause, ON CONFLICT could be taken for the ON of a join."""
    query = rows if isinstance(rows, sa.Select) else sa.select(rows.subquery("_rows"))
    return query.where(sa.true()) if query.whereclause is None else query
