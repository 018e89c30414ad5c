"""Give a table other constraints and defaults, in place."""

from typing import Any

import sqlalchemy as sa

from entitydb.databases.base import Database
from entitydb.databases.text import quote


def redefinition(db: Database, table: sa.Table) -> list[str]:
    def text(clause: Any) -> str:
        return str(clause.compile(dialect=db.dialect.core))

    checks = db.rows(
        "SELECT CAST(conname AS text) FROM pg_constraint WHERE contype = 'c' "
        "AND conrelid = CAST(:name AS regclass) AND conname LIKE '% must %'",
        {"name": quote(table.name)},
    )
    changes = [f"DROP CONSTRAINT {quote(name)}" for (name,) in checks]
    for column in table.columns:
        name, default = quote(column.name), getattr(column.server_default, "arg", None)
        changes.append(f"ALTER {name} {'DROP' if column.nullable else 'SET'} NOT NULL")
        setting = "DROP DEFAULT" if default is None else f"SET DEFAULT {text(default)}"
        changes.append(f"ALTER {name} {setting}")
        changes += [
            f"ADD CONSTRAINT {quote(str(check.name))} CHECK ({text(check.sqltext)})"
            for check in column.constraints
            if isinstance(check, sa.CheckConstraint)
        ]
    return [f"ALTER TABLE {quote(table.name)} {', '.join(changes)}"]
