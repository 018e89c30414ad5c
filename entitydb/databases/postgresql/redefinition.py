"""Give a table other constraints and defaults, in place."""

from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from entitydb.databases.text import quote

if TYPE_CHECKING:
    from entitydb.databases.postgresql.connection import PostgreSQL


def redefinition(db: "PostgreSQL", table: sa.Table) -> list[str]:
    def text(clause: Any) -> str:
        return str(clause.compile(dialect=db.dialect.core))

    checks = db.look_up(
        "SELECT CAST(conname AS text) FROM pg_constraint WHERE contype = 'c' "
        "AND conrelid = CAST($1 AS regclass) AND conname LIKE '% must %'",
        quote(table.name),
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
