"""Core constructs for what SQLAlchemy cannot say, or says differently for each database.

A statement that is built with these suits every database. `Dialect.compile` writes it for one.
"""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

Element = sa.ColumnElement[Any]


def table(name: str, *columns: str) -> sa.TableClause:
    """Name a table. Every name is quoted, as SQLAlchemy does not know all the reserved words."""
    return sa.table(_quoted(name), *(sa.column(_quoted(column)) for column in columns))


def _quoted(name: str) -> sa.quoted_name:
    return sa.quoted_name(name, True)


class Constant(Element):
    """A value of a field's kind, written into the text. `Dialect.literal` must be able to."""

    __visit_name__ = "constant"

    def __init__(self, value: Any, kind: str) -> None:
        self.value, self.kind = value, kind


class Parameter(Element):
    """A value of a field's kind, which is given by name on each run."""

    __visit_name__ = "parameter"

    def __init__(self, name: str, kind: str) -> None:
        self.parameter, self.kind = name, kind


class Typed(Element):
    """An expression as a value of a field's kind, where the database might choose another type."""

    __visit_name__ = "typed"

    def __init__(self, value: Element, kind: str) -> None:
        self.value, self.kind = value, kind


class Operation(Element):
    """Operands in the template of an `operators.Form`. With no `failure`, `{fail}` is NULL."""

    __visit_name__ = "operation"

    def __init__(
        self, template: str, operands: Sequence[Element], failure: "Failure | None" = None
    ) -> None:
        self.template, self.operands, self.failure = template, operands, failure


class Failure(Element):
    """An expression of some kind that raises when it is evaluated."""

    __visit_name__ = "failure"

    def __init__(self, message: str, entity: Element, kind: str) -> None:
        self.message, self.entity, self.kind = message, entity, kind


class Member(Element):
    """Whether a value is in a small subquery, tested by probing an index with each of its rows."""

    __visit_name__ = "member"

    def __init__(self, value: Element, rows: sa.ClauseElement) -> None:
        self.value, self.rows = value, rows


class ListedIds(sa.ClauseElement):
    """A query of the ids, as `value`, that `Database.pack_ids` has put in one parameter."""

    __visit_name__ = "listed_ids"

    def __init__(self, name: str) -> None:
        self.ids = Parameter(name, "int")


class Involving(Element):
    """A condition of an update, which brings tables into its FROM clause."""

    __visit_name__ = "involving"

    def __init__(self, condition: Element, tables: Sequence[sa.FromClause]) -> None:
        self.condition, self.tables = condition, list(tables)

    @property
    def _from_objects(self) -> list[sa.FromClause]:  # Core's hook for this
        return self.tables


class NestedJoin(sa.Join):
    """Every pair of rows, with the left side as the outer loop where a database takes that hint."""

    __visit_name__ = "nested_join"

    def __init__(self, left: sa.FromClause, right: sa.FromClause) -> None:
        super().__init__(left, right, sa.true())


class Probe(sa.Join):
    """A join that looks up the index of a named table for each row to its left."""

    __visit_name__ = "probe"


class InsertRows(sa.ClauseElement):
    """Insert a query's rows. With `replaces`, the first column is a key that may be there already.

    Core's own insert would move the query's WITH to the front, where SQLite gives no row count.
    """

    __visit_name__ = "insert_rows"

    def __init__(self, table: sa.TableClause, rows: sa.SelectBase, replaces: bool = False) -> None:
        self.table, self.rows, self.replaces = table, rows, replaces
