"""Alter tables on SQLite."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import sqlalchemy as sa

from entitydb.databases.base import Database
from entitydb.databases.editor import Dependent, SchemaEditor, View
from entitydb.databases.sqlite.foreign import SQLiteCopier
from entitydb.databases.sqlite.redefinition import redefinition
from entitydb.databases.text import folded, quote, tokens
from entitydb.errors import SQLError

if TYPE_CHECKING:
    from entitydb.databases.sqlite.connection import SQLite

_TRIAL = "SELECT * FROM {} LIMIT 0"


class SQLiteEditor(SchemaEditor):
    """Sets users' own objects aside while tables change, and makes them again."""

    db: "SQLite"

    @property
    def schema(self) -> str:
        return "main"

    def copier(self, scratch: Database) -> SQLiteCopier:
        return SQLiteCopier(self.db, scratch)

    def views(self, names: Collection[str]) -> list[View]:
        listed = "SELECT '{0}', name, sql FROM {0}.sqlite_master WHERE type = 'view'"
        rows = self.db.rows(f"{listed.format('temp')} UNION ALL {listed.format('main')}")
        found: list[View] = []
        for schema, name, sql in rows:
            if folded(name) in names:
                visible = all(view.name != folded(name) for view in found)
                query = sql[next(t for t in tokens(sql) if t[0].upper() == "AS").end() :]
                found.append(
                    View(schema, folded(name), visible, query, self._columns(schema, name))
                )
        return found

    def _columns(self, schema: str, view: str) -> tuple[str, ...]:
        try:
            return tuple(
                row[1] for row in self.db.rows(f"PRAGMA {schema}.table_info({quote(view)})")
            )
        except SQLError:  # the view is broken, which matters only to a query that does read it
            return ()

    def definitions(self) -> set[tuple[str, str]]:
        return {(name, sql) for name, sql in self.db.rows("SELECT name, sql FROM sqlite_master")}

    @contextmanager
    def altering(self, views: Sequence[str]) -> Iterator[None]:
        # ALTER checks every view and trigger in the file, so other people's must wait aside too.
        listed = "SELECT name, type, sql FROM sqlite_master WHERE type IN ('trigger', 'view')"
        present = self.db.rows(f"{listed} ORDER BY type DESC, rowid")
        theirs = [row for row in present if not (row[0] in views or row[0].startswith("entitydb_"))]
        working = [name for name, kind, _ in theirs if kind == "view" and self._reads(name)]
        for name, kind, _ in reversed(present):
            self.db.run(f"DROP {kind} IF EXISTS {quote(name)}")
        yield
        renewed = self.db.relations()
        self.restore([Dependent(k, quote(n), [sql]) for n, k, sql in theirs if n not in renewed])
        # SQLite creates a view on columns that are gone, and objects only when it is read.
        self.restore([Dependent("view", quote(n), [_TRIAL.format(quote(n))]) for n in working])

    @contextmanager
    def dropping(self, names: Collection[str]) -> Iterator[None]:
        listed = "SELECT type, name FROM sqlite_master WHERE type IN ('table', 'view')"
        for kind, name in self.db.rows(listed):
            if name.lower() in names:
                self.db.run(f"DROP {kind} {quote(name)}")
        yield

    def _reads(self, view: str) -> bool:
        try:
            self.db.run_verbatim(_TRIAL.format(quote(view)))
        except SQLError:
            return False
        return True

    def dependents(self, table: str, column: str) -> list[Dependent]:
        indexes = "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND tbl_name = :name"
        found = self.db.rows(f"{indexes} AND sql IS NOT NULL", {"name": table})
        return [Dependent("index", quote(name), [sql]) for name, sql in found]

    def redefinition(self, table: sa.Table) -> list[str]:
        return redefinition(self.db, table)
