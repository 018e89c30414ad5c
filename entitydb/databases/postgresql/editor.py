"""Alter tables on PostgreSQL."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from string import digits
from typing import TYPE_CHECKING

import sqlalchemy as sa

from entitydb.databases.base import Database
from entitydb.databases.editor import Dependent, SchemaEditor, View
from entitydb.databases.postgresql.dependents import dependents, rights
from entitydb.databases.postgresql.dialect import PostgreSQLDialect
from entitydb.databases.postgresql.foreign import PostgreSQLCopier
from entitydb.databases.postgresql.functions import world_functions
from entitydb.databases.postgresql.redefinition import redefinition
from entitydb.databases.postgresql.statistics import add_statistics
from entitydb.databases.text import quote, quoted
from entitydb.schema.tables import ID

if TYPE_CHECKING:
    from entitydb.databases.postgresql.connection import PostgreSQL

_VIEWS = """
SELECT (SELECT nspname FROM pg_namespace WHERE oid = relnamespace), relname,
    pg_table_is_visible(oid), rtrim(pg_get_viewdef(oid), ';')
FROM pg_class WHERE relname = ANY (CAST($1 AS name[])) AND relkind = 'v'
"""
_COLUMNS = """(
    SELECT array_agg((attname, atttypid, attnotnull, atthasdef) ORDER BY attnum)
    FROM pg_attribute WHERE attrelid = pg_class.oid AND attnum > 0
)"""
_OUR_KEY = """
SELECT indexrelid FROM pg_index JOIN pg_class ON oid = indrelid
WHERE indexrelid = to_regclass(CAST($1 AS text)) AND indisprimary
AND relname IN (SELECT CAST(description AS json) ->> 'name' FROM entitydb_type)
"""


class PostgreSQLEditor(SchemaEditor):
    """Sets users' own objects aside while tables change, and makes them again."""

    db: "PostgreSQL"

    @property
    def schema(self) -> str:
        return self.db.schema

    def copier(self, scratch: Database) -> PostgreSQLCopier:
        return PostgreSQLCopier(self.db, scratch)

    def views(self, names: Collection[str]) -> list[View]:
        return [View(*row) for row in self.db.look_up(_VIEWS, list(names))]

    def definitions(self) -> set[tuple[str, str]]:
        members = self.db.members
        rows = self.db.look_up(
            f"SELECT relname, concat(oid, relchecks, {_COLUMNS}) FROM {members('pg_class')} "
            f"UNION ALL SELECT proname, concat(oid) FROM {members('pg_proc')} "
            f"UNION ALL SELECT tgname, concat(oid, tgenabled) "
            f"FROM {members('pg_trigger', 'tgrelid')}"
        )
        return {(name, definition) for name, definition in rows}

    def created(self, table: str, role: str) -> None:
        if role in ("component", "resource"):
            self.db.run(f"ALTER TABLE {quote(table)} SET ({PostgreSQLDialect.storage})")
        if role == "entities":
            self.number_entities()

    def number_entities(self) -> None:
        own = self.db.dialect.function_prefix
        self.db.capture.install_functions(world_functions(own))
        add_statistics(self.db)
        new_id = f"{own}entitydb_new_id('game_object')"
        self.db.script(
            [
                f"ALTER TABLE game_object ALTER {ID} SET DEFAULT {new_id}",
                f"DROP FUNCTION IF EXISTS {own}entitydb_next_id()",  # format 1's
            ]
        )

    def free_names(self, names: Collection[str]) -> None:
        # The key of the table `pos` is the index `pos_pkey`, a name that a type may want.
        for name in names:
            if name.rstrip(digits).endswith("_pkey"):
                for (oid,) in self.db.look_up(_OUR_KEY, quote(name)):
                    self.db.run(f"ALTER INDEX {quote(name)} RENAME TO entitydb_key_{oid}")

    @contextmanager
    def altering(self, views: Sequence[str]) -> Iterator[None]:
        ours = f"{self.db.members('pg_trigger', 'tgrelid')} AND tgname = 'entitydb_lock'"
        named = f"SELECT (SELECT relname FROM pg_class WHERE oid = tgrelid) FROM {ours}"
        tables = [name for (name,) in self.db.look_up(named)]
        self.db.capture.uninstall()
        with ExitStack() as stack:
            stack.enter_context(self.db.capture.disabling_foreign(tables))
            for view in views:
                stack.enter_context(self.setting_aside(dependents(self.db, quote(view))))
            granted = {view: rights(self.db, quote(view)) for view in views}
            self.db.run(f"DROP VIEW IF EXISTS {quoted(views)}")
            yield
            for view in granted.keys() & self.db.relations():
                self.db.script(granted[view])

    @contextmanager
    def dropping(self, names: Collection[str]) -> Iterator[None]:
        listed = self.db.look_up(f"SELECT relkind, relname FROM {self.db.members('pg_class')}")
        views, tables = ([n for k, n in listed if k == kind and n in names] for kind in "vr")
        with ExitStack() as stack:
            for drop, group in (("DROP VIEW", views), ("DROP TABLE", tables)):
                for name in group:  # once our views have gone, all that is on a table is theirs
                    theirs = [d for d in dependents(self.db, quote(name)) if d.kind == "view"]
                    stack.enter_context(self.setting_aside(theirs))
                self.db.run(f"{drop} {quoted(group)}")
            yield

    def dependents(self, table: str, column: str) -> list[Dependent]:
        return dependents(self.db, quote(table), column)

    def redefinition(self, table: sa.Table) -> list[str]:
        return redefinition(self.db, table)
