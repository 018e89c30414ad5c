"""Give a table other constraints and defaults, which SQLite can do only by making it anew."""

import sqlalchemy as sa

from entitydb.databases.base import Database
from entitydb.databases.text import quote, quoted
from entitydb.errors import SchemaError


def redefinition(db: Database, table: sa.Table) -> list[str]:
    name, columns = quote(table.name), quoted(column.name for column in table.columns)
    present = db.rows("SELECT name FROM temp.pragma_table_xinfo(:name)", {"name": table.name})
    if strays := [column for (column,) in present if column not in table.columns]:
        raise SchemaError(
            f"{table.name} has the column {strays[0]!r}, which is not a field and would be "
            "lost. Move it to a table of your own, then migrate."
        )
    indexes = "SELECT sql FROM sqlite_master WHERE type = 'index' AND tbl_name = :name"
    return [
        f"CREATE TEMP TABLE entitydb_kept AS SELECT {columns} FROM {name}",
        f"DROP TABLE {name}",
        db.text(sa.schema.CreateTable(table)),
        f"INSERT INTO {name} ({columns}) SELECT * FROM entitydb_kept",
        "DROP TABLE entitydb_kept",
        *(sql for (sql,) in db.rows(indexes, {"name": table.name}) if sql),
    ]
