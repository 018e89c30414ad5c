"""The SQL that databases share, and what each must spell in its own way."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.types import TypeEngine

from entitydb.databases.sums import FloatSums
from entitydb.databases.text import folded, quote, quoted, string, where
from entitydb.schema.tables import ID, Column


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
    # For writes whose failure undoes the whole tick, so that they need not undo themselves.
    insert: ClassVar[str] = "INSERT INTO"
    update: ClassVar[str] = "UPDATE"
    fence: ClassVar[str]  # keeps the planner from merging a subquery into its reader
    differs: ClassVar[str]
    same: ClassVar[str]
    true: ClassVar[str]
    false: ClassVar[str]

    # A template for each operation of the compiler; {fail} raises the operation's error.
    templates: ClassVar[dict[str, str]] = {
        "add": "({0} + {1})",
        "subtract": "({0} - {1})",
        "multiply": "({0} * {1})",
        "quotient": "({0} / {1})",
        "remainder": "({0} % {1})",
        # SQL rounds toward zero and Python down, so operands of unlike sign need a correction.
        "floor_remainder": (
            "CASE WHEN {0} >= 0 AND {1} > 0 THEN {0} % {1} WHEN {1} = 0 THEN {fail} "
            "WHEN {0} % {1} <> 0 AND ({0} < 0) <> ({1} < 0) THEN {0} % {1} + {1} ELSE {0} % {1} END"
        ),
        "floor_quotient": (
            "CASE WHEN {0} >= 0 AND {1} > 0 THEN {0} / {1} "
            "WHEN {1} = 0 OR {1} = -1 AND {0} < -9223372036854775807 THEN {fail} "
            "WHEN {0} % {1} <> 0 AND ({0} < 0) <> ({1} < 0) THEN {0} / {1} - 1 ELSE {0} / {1} END"
        ),
        "concatenate": "({0} || {1})",
        "length": "length({0})",
        "==": "({0} = {1})",
        "!=": "({0} <> {1})",
        "<": "({0} < {1})",
        "<=": "({0} <= {1})",
        ">": "({0} > {1})",
        ">=": "({0} >= {1})",
        "not": "(NOT {0})",
        "and": "({0} AND {1})",
        "or": "({0} OR {1})",
        "is_none": "({0} IS NULL)",
        "retype": "{0}",
        "select": "CASE WHEN {0} THEN {1} ELSE {2} END",
        "coalesce": "coalesce({0}, {1})",
        "present": "coalesce({0}, {fail})",
        "require": "CASE WHEN {0} THEN {0} ELSE {fail} END",
        "finite": "CASE WHEN abs({0}) <= 1.7976931348623157e308 THEN {0} ELSE {fail} END",
        "abs": "abs({0})",
        "within": "({0} BETWEEN -({1}) AND {1})",
        "floor": "floor({0})",
        "ceil": "ceil({0})",
        "atan2": "atan2({0}, {1})",
        "sqrt": "sqrt({0})",
        "checked_sqrt": "CASE WHEN {0} < 0 THEN {fail} ELSE sqrt({0}) END",
        "log": "CASE WHEN {0} <= 0 THEN {fail} ELSE ln({0}) END",
        "exp": (
            "CASE WHEN {0} > 709.782712893384 THEN {fail} WHEN {0} < -745.13 THEN 0.0 "
            "ELSE exp({0}) END"
        ),
        "acosh": "CASE WHEN {0} < 1 THEN {fail} ELSE acosh({0}) END",
        "atanh": "CASE WHEN abs({0}) >= 1 THEN {fail} ELSE atanh({0}) END",
        **{name: name + "({0})" for name in ("sin", "cos", "tan", "atan", "tanh", "asinh")},
        **{
            name: f"CASE WHEN abs({{0}}) > {limit} THEN {{fail}} ELSE {name}({{0}}) END"
            for name, limit in (
                ("asin", 1),
                ("acos", 1),
                ("sinh", 710.4758600739439),
                ("cosh", 710.4758600739439),
            )
        },
    }

    # Operations whose overflow shows in any other of them that uses the result, each with the
    # template that leaves the check to that one.
    unchecked: ClassVar[dict[str, str]] = {}

    def identifier(self, text: str, in_quotes: bool) -> str:
        """Give the one spelling of the name that an identifier stands for."""
        return text if in_quotes else folded(text)

    def type_name(self, kind: str) -> str:
        return self.types[kind].compile(self.core)

    def differ(self, names: Sequence[str], left: str, right: str) -> str:
        """Test whether two rows differ in any of these columns."""
        if not names:
            return self.false
        return f"({quoted(names, left + '.')}) {self.differs} ({quoted(names, right + '.')})"

    def greatest(self, a: str, b: str) -> str:
        return self.templates["max"].format(a, b)

    @abstractmethod
    def typed(self, sql: str, kind: str) -> str:
        """Give a parameter or literal the type of a field's kind."""

    @abstractmethod
    def literal(self, value: Any, kind: str) -> str | None:
        """Write a constant, or give None if it must be bound to arrive intact."""

    @abstractmethod
    def fail(self, message: str, entity: str, kind: str) -> str:
        """Write an expression of the given kind that raises when it is evaluated."""

    @abstractmethod
    def checks(self, column: Column) -> list[tuple[str, str]]:
        """Give the rules, each with its condition, that a column's type alone does not enforce."""

    @abstractmethod
    def scratch_table(self, name: str, columns: Mapping[str, str], key: Sequence[str]) -> str:
        """Write the DDL of a temporary table; `columns` maps names to kinds."""

    @abstractmethod
    def member(self, value: str, select: str) -> str:
        """Test that a value is in a small subquery, by probing an index with each of its rows."""

    def whole(self, table: str, alias: str) -> str:
        """Name a table of which every row is read."""
        return f"{table} AS {alias}"

    def sweeping_update(self, table: str, values: Mapping[str, str], others: Sequence[str]) -> str:
        """Set columns wherever the entity is in the other tables too, as nearly every one is."""
        sets = ", ".join(f"{column} = {value}" for column, value in values.items())
        source = f" FROM {', '.join(others)}" if others else ""
        matches = [f"{other}.{ID} = {table}.{ID}" for other in others]
        return f"{self.update} {table} SET {sets}{source}{where(matches)}"

    def hint(self, value: str, select: str) -> list[str]:
        """Repeat that a joined key is among few, if the planner would otherwise scan its table."""
        return []

    @abstractmethod
    def id_list(self, parameter: str) -> str:
        """Select, as `value`, the ids that `Database.pack_ids` put in one parameter."""

    @abstractmethod
    def id_range(self) -> str:
        """Select the integers from `:first` to `:last`."""

    @abstractmethod
    def probe(self, table: str, alias: str, condition: str, outer: bool = False) -> str:
        """Join a table by looking up its index for each row to the left."""

    @abstractmethod
    def latest(self, table: str, alias: str, match: str, column: str, outer: bool) -> str:
        """Join the row highest in a column. `match` calls it `{row}`, and ends with its bound."""

    @abstractmethod
    def closure(self, seed: str, edges: Sequence[tuple[str, str]]) -> str:
        """Select the seed's ids, and all that refer to them by a chain of (table, column)."""

    @abstractmethod
    def ordered_sum(self, value: str, order: str) -> str:
        """Sum floats in an order. The rows arrive in that order if `sums_sorted_input`."""

    sums_sorted_input: ClassVar[bool]
    groups_by_sorting: ClassVar[bool]  # so a subquery for each group beats GROUP BY

    @abstractmethod
    def row(self, event: str) -> str:
        """Name the row that a trigger is about."""

    @abstractmethod
    def from_rows(self, event: str, *others: str) -> str:
        """Write the FROM clause that brings in a trigger's rows, beside other tables."""


def upsert_clause(dialect: Dialect, names: Sequence[str]) -> str:
    """Make an `INSERT INTO t AS _row` replace an entity's row, leaving an equal one untouched."""
    if not names:
        return f" ON CONFLICT ({ID}) DO NOTHING"
    assignments = ", ".join(f"{quote(name)} = excluded.{quote(name)}" for name in names)
    changed = dialect.differ(names, "_row", "excluded")
    return f" ON CONFLICT ({ID}) DO UPDATE SET {assignments} WHERE {changed}"


def float_remainder(fmod: str, negative_zero: str) -> str:
    """Derive Python's `%` from an exact fmod. A zero takes the divisor's sign."""
    rest = f"{fmod}({{0}}, {{1}})"
    return (
        f"CASE WHEN {{0}} > 0 AND {{0}} < {{1}} THEN {{0}} WHEN coalesce({rest}, {{fail}}) = 0 "
        f"THEN CASE WHEN {{1}} < 0 THEN {negative_zero} ELSE 0.0 END "
        f"WHEN ({{0}} < 0) <> ({{1}} < 0) THEN {rest} + {{1}} ELSE {rest} END"
    )


def member_check(column: Column) -> tuple[str, str]:
    members = ", ".join(map(string, column.members))
    return "must name a member of its enum", f"{quote(column.name)} IN ({members})"


def finite_check(column: Column) -> tuple[str, str]:
    return "must be finite", f"abs({quote(column.name)}) <= 1.7976931348623157e308"
