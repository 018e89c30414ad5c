"""Core constructs for what SQLAlchemy cannot say, or says differently for each database.

A statement that is built with these suits every database. `Dialect.compile` writes it for one.
Core does not look inside them for tables, so name those with `select_from`.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from entitydb.databases.text import quote

Element = sa.ColumnElement[Any]


def table(name: str, *columns: str) -> sa.TableClause:
    """Name a table. Every name is quoted, as SQLAlchemy does not know all the reserved words."""
    return sa.table(_quoted(name), *(sa.column(_quoted(column)) for column in columns))


def _quoted(name: str) -> sa.quoted_name:
    return sa.quoted_name(name, True)


@lru_cache(maxsize=1024)
def emptying(name: str) -> sa.Delete:
    """Delete every row of a table."""
    return sa.delete(table(name))


def whole(rows: sa.TableClause, alias: str) -> sa.FromClause:
    """Name a table of which every row is read. A full sample forces a plain scan."""
    return sa.tablesample(rows, sa.func.system(100), name=alias)


def fenced(query: sa.Select[Any]) -> sa.Select[Any]:
    """Keep the planner from merging a subquery into its reader."""
    return query.suffix_with(Fence(""))


class Fence(sa.TextClause):
    """The end of a `fenced` query."""

    __visit_name__ = "fence"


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
    """An expression of some kind that raises when it is evaluated. `detail` ends the message."""

    __visit_name__ = "failure"

    def __init__(
        self, message: str, entity: Element, kind: str, detail: Element | None = None
    ) -> None:
        self.message, self.entity, self.kind, self.detail = message, entity, kind, detail


class Member(Element):
    """Whether a value is in a small subquery, tested by probing an index with each of its rows."""

    __visit_name__ = "member"

    def __init__(self, value: Element, rows: sa.ClauseElement) -> None:
        self.value, self.rows = value, rows


class Field(sa.ColumnClause[Any]):
    """A column, by its name and its table's alias. Core's own tables are slow to make."""

    __visit_name__ = "field"
    _constructor = sa.ColumnClause  # Core's hook for what it becomes as a subquery's column

    def __init__(self, alias: str, name: str) -> None:
        super().__init__(f"{quote(alias)}.{quote(name)}", is_literal=True)
        self.parts = _quoted(alias), _quoted(name)


class TableIdentity(Element):
    """What tells a row's table from a later one of the same name, where a database has that."""

    __visit_name__ = "table_identity"


class Greatest(Element):
    """The greater of two numbers, neither of which is NULL."""

    __visit_name__ = "greatest"

    def __init__(self, first: Element, second: Element) -> None:
        self.first, self.second = first, second


class Differ(Element):
    """Whether two rows differ in any of these columns. NULL equals NULL."""

    __visit_name__ = "differ"

    def __init__(self, names: Sequence[str], left: sa.FromClause, right: sa.FromClause) -> None:
        self.left = [left.c[name] for name in names]
        self.right = [right.c[name] for name in names]


class _Integers(sa.TextualSelect):
    """A query of one column, which each database writes in its own way."""

    def __init__(self, column: str) -> None:
        super().__init__(sa.text(""), [sa.column(column)])


class ListedIds(_Integers):
    """A query of the ids, as `value`, that `Database.pack_ids` has put in one parameter."""

    __visit_name__ = "listed_ids"

    def __init__(self, name: str) -> None:
        super().__init__("value")
        self.parameter = name


_FIRST, _LAST = Parameter("first", "int"), Parameter("last", "int")


class IdRange(_Integers):
    """A query of the integers, as `n`, from `first` to `last`, which must not be less."""

    __visit_name__ = "id_range"

    def __init__(self, first: Element = _FIRST, last: Element = _LAST) -> None:
        super().__init__("n")
        self.ends = first, last


class Edge(NamedTuple):
    """Each row of a table leads from the entity in the column `near` to the one in `far`."""

    table: str
    near: str
    far: str


class Closure(_Integers):
    """A query, as `id`, of the seed's entities and all that edges lead to, at any remove."""

    __visit_name__ = "closure"

    def __init__(self, seed: sa.SelectBase, edges: Sequence[Edge]) -> None:
        super().__init__("id")
        self.seed, self.edges = seed, edges


class Neighbourhood(_Integers):
    """A query, as `id`, of an entity and all that at most `depth` edges lead to.

    It searches breadth first, with a row for each level that lists the ids found so far. With a
    row for each id and level, a cycle would be walked round until the depth ran out.
    """

    __visit_name__ = "neighbourhood"

    def __init__(self, start: Element, edges: Sequence[Edge], depth: Element) -> None:
        super().__init__("id")
        self.start, self.edges, self.depth = start, edges, depth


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


class Latest(sa.Join):
    """Join the one row of an aliased table that is highest in a `column`, up to a `bound`.

    `key` gives the values of the columns that come before that one in the table's index.
    """

    __visit_name__ = "latest"

    def __init__(
        self,
        left: sa.FromClause,
        right: sa.FromClause,
        key: Mapping[str, Element],
        column: str,
        bound: Element,
        isouter: bool = False,
    ) -> None:
        super().__init__(left, right, sa.true(), isouter)
        self.equal, self.column, self.bound = key, column, bound


class Shadowed(sa.ClauseElement):
    """A query in which the name of each of its tables stands for other rows, with those columns."""

    __visit_name__ = "shadowed"

    def __init__(
        self, query: sa.ClauseElement, shadows: Mapping[sa.TableClause, sa.SelectBase]
    ) -> None:
        self.query, self.shadows = query, shadows


class InsertRows(sa.ClauseElement):
    """Insert a query's rows into the columns that `table` lists.

    Core's own insert would move the query's WITH to the front, where SQLite gives no row count.
    """

    __visit_name__ = "insert_rows"

    def __init__(
        self,
        table: sa.TableClause,
        rows: sa.SelectBase,
        replaces: bool = False,  # the first column is an entity, which may have a row already
        skips_existing: bool = False,  # a row whose key is taken is left out
        no_undo: bool = False,  # see `Dialect.no_undo`
    ) -> None:
        self.table, self.rows = table, rows
        self.replaces, self.skips_existing, self.no_undo = replaces, skips_existing, no_undo
