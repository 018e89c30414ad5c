"""Alter tables on PostgreSQL."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import sqlalchemy as sa

from entitydb.databases.editor import Dependent, SchemaEditor
from entitydb.databases.postgresql.dependents import dependents, rights
from entitydb.databases.postgresql.dialect import PostgreSQLDialect
from entitydb.databases.postgresql.functions import FUNCTIONS
from entitydb.databases.postgresql.redefinition import redefinition
from entitydb.databases.text import quote, quoted
from entitydb.schema.tables import ID

if TYPE_CHECKING:
    from entitydb.databases.postgresql.connection import PostgreSQL


class PostgreSQLEditor(SchemaEditor):
    """Sets users' own objects aside while tables change, and makes them again."""

    db: "PostgreSQL"

    def created(self, table: str, role: str) -> None:
        if role in ("component", "resource"):
            self.db.run(f"ALTER TABLE {quote(table)} SET ({PostgreSQLDialect.storage})")
        if role == "entities":
            self.db.capture.install_functions(FUNCTIONS)
            self.db.script([f"ALTER TABLE {table} ALTER {ID} SET DEFAULT entitydb_next_id()"])

    @contextmanager
    def altering(self, views: Sequence[str]) -> Iterator[None]:
        self.db.capture.install([], {})
        with ExitStack() as stack:
            for view in views:
                stack.enter_context(self.setting_aside(dependents(self.db, quote(view))))
            granted = {view: rights(self.db, quote(view)) for view in views}
            self.db.run(f"DROP VIEW IF EXISTS {quoted(views)}")
            yield
            for view in granted.keys() & self.db.relations():
                self.db.script(granted[view])

    def dependents(self, table: str, column: str) -> list[Dependent]:
        return dependents(self.db, quote(table), column)

    def redefinition(self, table: sa.Table) -> list[str]:
        return redefinition(self.db, table)
