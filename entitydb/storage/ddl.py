"""The SQLAlchemy tables behind each type, and the statements that create them."""

from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.schema import CreateIndex, CreateTable

from entitydb.databases.base import Database
from entitydb.databases.dialect import Dialect
from entitydb.schema.tables import EVENT_KEY, ID, NAME_BYTES, Column, Table, digest
from entitydb.storage.catalog import all_columns


def _constraint_name(table: Table, column: Column, rule: str) -> str:
    """Both databases report a constraint's name, so the name is the message."""
    what = f"{table.name}.{column.name}"
    if len(f"{what} {rule}".encode()) > NAME_BYTES:
        room = NAME_BYTES - len(rule) - 8
        what = what.encode()[-room:].decode(errors="ignore") + f"~{digest(what)[:6]}"
    return f"{what} {rule}"


def raw_text(sql: str) -> sa.TextClause:
    return sa.text(sql.replace(":", r"\:"))


def plain_column(dialect: Dialect, column: Column) -> sa.Column[Any]:
    return sa.Column(sa.quoted_name(column.name, True), dialect.types[column.kind])


def _column(dialect: Dialect, table: Table, column: Column) -> sa.Column[Any]:
    key = column.name == (EVENT_KEY if table.role == "event" else ID)
    extras: list[Any] = [
        sa.CheckConstraint(raw_text(test), name=_constraint_name(table, column, rule))
        for rule, test in dialect.rules(table, column)
    ]
    if table.role == "entities":
        extras.append(sa.CheckConstraint(f"{ID} > 0", name="entity ids count from 1"))
    refers = table.role == "component" and (key or column in table.references)
    if refers and dialect.declares_foreign_keys:
        extras.append(sa.ForeignKey(f"game_object.{ID}", deferrable=True, initially="DEFERRED"))
    default = None if column.default is None else dialect.literal(column.default, column.kind)
    return sa.Column(
        sa.quoted_name(column.name, True),
        dialect.types[column.kind],
        *extras,
        primary_key=key,
        autoincrement=False,
        nullable=column.optional,
        server_default=raw_text(default) if default else None,
    )


def live_table(dialect: Dialect, table: Table, loose: bool = False) -> sa.Table:
    """Define a type's table. The fields of a `loose` one have no constraints or defaults."""
    metadata = sa.MetaData()
    options = dialect.entity_options if table.role == "entities" else dialect.table_options
    if table.role != "entities":
        sa.Table("game_object", metadata, sa.Column(ID, dialect.types["int"], primary_key=True))
    columns = [
        plain_column(dialect, column)
        if loose and column in table.columns
        else _column(dialect, table, column)
        for column in all_columns(table)
    ]
    return sa.Table(sa.quoted_name(table.name, True), metadata, *columns, **options)


def _indexed_columns(table: Table) -> list[tuple[str, ...]]:
    if table.is_enum:
        return [("state", ID)]
    sought = [c.name for c in table.columns if c.index or c in table.references]
    # A wrapped search must know at once whether any cell lies beyond an edge, on each axis.
    sought += table.space if table.is_grid else ()
    # An index that starts with one column of a key holds the others too. Then a look-up of the
    # whole key is quick whichever the database chooses.
    keyed = [
        (*key.names[place:], *key.names[:place])
        for key in table.keys
        for place, name in enumerate(key.names)
        if place == 0 or name in sought
    ]
    leading = {names[0] for names in keyed}
    return [*((name,) for name in sought if name not in leading), *dict.fromkeys(keyed)]


def indexes(dialect: Dialect, table: Table, number: int) -> list[sa.Index]:
    wanted = _indexed_columns(table)
    if not wanted:
        return []
    made = live_table(dialect, table)
    return [
        sa.Index(
            f"entitydb_index_{number}_{digest(*names)}",
            *(made.c[name] for name in names),
            **(dialect.index_options.get(table.column(names[0]).kind, {}) if not names[1:] else {}),
        )
        for names in wanted
    ]


def create_sql(dialect: Dialect, item: sa.Table | sa.Index) -> str:
    statement = CreateTable(item) if isinstance(item, sa.Table) else CreateIndex(item)
    return dialect.readable(statement)


@lru_cache(maxsize=1024)
def creation(dialect: Dialect, table: Table, number: int, description: str) -> list[str]:
    """Write the DDL of a table, then of its indexes. Forks and replays ask for the same again.

    The `description` tells apart defaults that compare equal, such as 0.0 and -0.0.
    """
    items: list[sa.Table | sa.Index] = [
        live_table(dialect, table),
        *indexes(dialect, table, number),
    ]
    return [create_sql(dialect, item) for item in items]


def create(db: Database, item: sa.Table | sa.Index) -> None:
    db.run(create_sql(db.dialect, item))
