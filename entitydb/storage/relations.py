"""Select a table's columns from the table itself, or from nothing."""

from entitydb.databases.dialect import Dialect
from entitydb.databases.text import quote, quoted
from entitydb.schema.tables import Table
from entitydb.storage.catalog import all_columns


def live_rows(table: Table, own: str) -> str:
    return f"SELECT {quoted(c.name for c in all_columns(table))} FROM {own}{quote(table.name)}"


def unnameable_fields(dialect: Dialect, table: Table) -> list[str]:
    """List the fields whose names no column of a subquery or view can have."""
    return [n for n in table.names if not dialect.nests_ctes and n.lower() in ("true", "false")]


def no_rows(dialect: Dialect, table: Table) -> str:
    """Stand in for a table that the save does not have yet."""
    nulls = [f"{dialect.literal(None, c.kind)} AS {quote(c.name)}" for c in all_columns(table)]
    return f"SELECT {', '.join(nulls)} WHERE {dialect.false}"
