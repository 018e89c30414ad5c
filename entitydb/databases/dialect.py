"""The SQL that databases share, and what each must spell in its own way."""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.schema import ExecutableDDLElement
from sqlalchemy.types import TypeEngine

from entitydb.compiler.ir.capabilities import Capabilities
from entitydb.compiler.ir.operations import Entries, Op
from entitydb.databases.compiler import Compiler
from entitydb.databases.operators import Form
from entitydb.databases.statement import SQL, Statement, Verb
from entitydb.databases.sums import FloatSums
from entitydb.databases.text import folded, quote, quoted, string
from entitydb.schema.fields.scalars import flag_mask
from entitydb.schema.tables import ID, Column, Table


class Dialect(ABC):
    """How one database spells things. It holds no connection."""

    name: ClassVar[str]
    grammar: ClassVar[str]  # sqlglot's name for it
    # Whether a query keeps its columns' names as a subquery, so that CTEs can be put around it.
    nests_ctes: ClassVar[bool] = True
    core: ClassVar[sa.Dialect]  # compiles SQLAlchemy Core to text with `:name` parameters
    types: ClassVar[dict[str, TypeEngine[Any]]]
    table_options: ClassVar[dict[str, Any]] = {}
    entity_options: ClassVar[dict[str, Any]] = {}  # no client's insert may reuse an id
    clustered_options: ClassVar[dict[str, Any]] = {}
    index_options: ClassVar[dict[str, dict[str, Any]]] = {}  # by the kind of the field
    float_sums = FloatSums()
    declares_foreign_keys: ClassVar[bool]
    compiler: ClassVar[type[Compiler]]
    forms: ClassVar[Mapping[Op, Form]]
    capabilities: ClassVar[Capabilities]
    # For writes whose failure undoes the whole tick, so that they need not undo themselves.
    no_undo: ClassVar[str] = ""
    updates_by_subquery: ClassVar[bool] = False  # a subquery in SET is quicker than UPDATE FROM
    differs: ClassVar[str]
    item: ClassVar[str]  # a template that finds the key {0} in the `packed` table {1}

    def __init__(self, function_prefix: str = "") -> None:
        self.function_prefix = function_prefix  # before the name of a function that the world holds
        # By each living clause's id. A tick asks often, and a WeakKeyDictionary is much slower.
        self._statements: dict[int, Statement] = {}

    def statement(self, sql: SQL) -> Statement:
        """Compile a clause once. Whoever runs it again and again keeps the clause."""
        if type(sql) is Statement:
            return sql
        if found := self._statements.get(id(sql)):
            return found
        if isinstance(sql, str):
            return _plain(sql)
        found = self._statements[id(sql)] = self.compile(sql)
        weakref.finalize(sql, self._statements.pop, id(sql), None).atexit = False
        return found

    def text(self, clause: sa.ClauseElement) -> str:
        """Write a clause with no parameters, to be part of a definition. It is compiled once."""
        return self.statement(clause).text

    def compile(self, clause: sa.ClauseElement) -> Statement:
        """Write a statement of our own. Its parameters are `clauses.Parameter`s."""
        if isinstance(clause, ExecutableDDLElement):
            return Statement(self.readable(clause), Verb.OTHER)
        return self.compiler(self, clause, for_driver=True).finished()

    def readable(self, clause: sa.ClauseElement) -> str:
        """Write a statement of our own for people, with `:name` for each parameter."""
        if isinstance(clause, ExecutableDDLElement):
            return str(clause.compile(dialect=self.core)).strip()
        return self.compiler(self, clause, for_driver=False).string

    def as_written(self, sql: str, verb: Verb, table: str) -> Statement:
        """Give a user's statement to the driver. It has `:name` for each parameter."""
        return Statement(sql, verb, table)

    def identifier(self, text: str, in_quotes: bool) -> str:
        """Give the one spelling of the name that an identifier stands for."""
        return text if in_quotes else folded(text)

    def type_name(self, kind: str) -> str:
        return self.types[kind].compile(self.core)

    def differ(self, names: Sequence[str], left: str, right: str) -> str:
        """Test whether two rows differ in any of these columns, inside an upsert or a trigger."""
        return f"({quoted(names, left + '.')}) {self.differs} ({quoted(names, right + '.')})"

    def on_conflict(self, names: Sequence[str]) -> str:
        """Make an `INSERT INTO t AS _row` replace an entity's row, but not by an equal one."""
        if not names:
            return f" ON CONFLICT ({ID}) DO NOTHING"
        assignments = ", ".join(f"{quote(name)} = excluded.{quote(name)}" for name in names)
        changed = self.differ(names, "_row", "excluded")
        return f" ON CONFLICT ({ID}) DO UPDATE SET {assignments} WHERE {changed}"

    @abstractmethod
    def typed(self, sql: str, kind: str) -> str:
        """Give a parameter or literal the type of a field's kind."""

    @abstractmethod
    def literal(self, value: Any, kind: str) -> str | None:
        """Write a constant, or give None if it must be bound to arrive intact."""

    @abstractmethod
    def packed(self, entries: Entries) -> int | str:
        """Give the value of the parameter that stands for a look-up table."""

    @abstractmethod
    def checks(self, column: Column) -> list[tuple[str, str]]:
        """Give the rules, each with its condition, that a column's type alone does not enforce."""

    def member_check(self, column: Column) -> tuple[str, str]:
        """Hold the column of an enum, a `Flag` or a `Literal` to its members."""
        name = quote(column.name)
        if column.kind == "flag":
            return "must hold only its flags", f"({name} & {flag_mask(column)}) = {name}"
        if column.kind == "int":
            numbers = (str(int(member)) for member in column.members)
            return "must be one of its numbers", self.one_of(name, numbers)
        return "must name a member of its enum", self.one_of(name, map(string, column.members))

    def one_of(self, name: str, members: Iterable[str]) -> str:
        """Write the condition of a CHECK that allows only these literals, and NULL."""
        return f"{name} IN ({', '.join(members)})"

    def rules(self, table: Table, column: Column) -> list[tuple[str, str]]:
        """Give a column's `checks`, and those that tie it to the other parts of its value."""
        return [*self.checks(column), *presence_checks(table, column)]

    @abstractmethod
    def temp_table(self, name: str, columns: Mapping[str, str], key: Sequence[str]) -> str:
        """Write the DDL of a temporary table; `columns` maps names to kinds."""

    @abstractmethod
    def ordered_sum(self, value: str, order: str) -> str:
        """Sum floats in an order. The rows arrive in that order if `sums_sorted_input`."""

    sums_sorted_input: ClassVar[bool]

    @abstractmethod
    def row(self, event: str) -> str:
        """Name the row that a trigger is about."""

    def trigger_value(self, event: str, column: str) -> sa.ColumnElement[Any]:
        """Give a column of the row that a trigger is about."""
        return sa.literal_column(f"{self.row(event)}.{quote(column)}")

    def trigger_rows(self, event: str) -> list[sa.TextClause]:
        """Give what a query must select from, to see the rows that a trigger is about."""
        return []


@lru_cache(maxsize=64)
def _plain(text: str) -> Statement:
    return Statement(text, Verb.OTHER)


def presence_checks(table: Table, column: Column) -> list[tuple[str, str]]:
    """Keep a value that may be None from being half there. Its witness says whether it is."""
    if not (column.path and column.optional):
        return []
    holders = (f for whole in table.fields for f in whole.walk() if column in f.columns)
    witnesses = [f.witness.columns[0] for f in holders if f.optional and f.witness]
    if not witnesses:  # a migration has taken the value apart
        return []
    name, rule = quote(column.name), "must be set with the rest"
    if witnesses[-1] != column:
        return [(rule, f"({name} IS NULL) = ({quote(witnesses[-1].name)} IS NULL)")]
    if len(witnesses) > 1:
        return [(rule, f"{name} IS NULL OR {quote(witnesses[-2].name)} IS NOT NULL")]
    return []


def finite_check(column: Column) -> tuple[str, str]:
    return "must be finite", f"abs({quote(column.name)}) <= 1.7976931348623157e308"
