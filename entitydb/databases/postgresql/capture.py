"""Install and suspend triggers on PostgreSQL."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from entitydb.databases.capture import Capture, Trigger
from entitydb.databases.postgresql.functions import Function, world_functions
from entitydb.databases.postgresql.triggers import DEFERRING, SUSPENDED, trigger_ddl
from entitydb.databases.text import quote, string
from entitydb.schema.values import Row

if TYPE_CHECKING:
    from entitydb.databases.postgresql.connection import PostgreSQL

_FOREIGN = """(
    SELECT 'TRIGGER' AS kind, oid, tgname AS name, tgrelid AS relation, tgenabled AS mode
    FROM pg_trigger WHERE NOT tgisinternal AND NOT starts_with(tgname, 'entitydb_')
    UNION ALL SELECT 'RULE', oid, rulename, ev_class, ev_enabled FROM pg_rewrite
) AS _foreign"""
_SCANS = """
SELECT name, (
    SELECT sum(pg_stat_get_xact_numscans(id)) FROM (
        SELECT CAST(to_regclass(quote_ident(name)) AS oid) AS id
        UNION ALL SELECT indexrelid FROM pg_index WHERE indrelid = to_regclass(quote_ident(name))
    ) AS _parts
) FROM unnest(CAST($1 AS text[])) AS name
"""
_FUNCTIONS = """
SELECT proname FROM pg_proc
WHERE proname = ANY (CAST($1 AS name[])) AND provolatile <> 'i'
AND pronamespace <> CAST('pg_catalog' AS regnamespace) AND NOT starts_with(proname, 'entitydb_')
AND prolang NOT IN (SELECT oid FROM pg_language WHERE lanname IN ('c', 'internal'))
AND (CAST($2 AS boolean) OR NOT CAST(current_setting('track_counts') AS boolean))
"""
_OF_TABLES = "pg_trigger WHERE tgrelid = ANY (CAST(CAST($1 AS text[]) AS regclass[]))"
_ENABLE = {"O": "ENABLE", "A": "ENABLE ALWAYS", "R": "ENABLE REPLICA"}


class PostgreSQLCapture(Capture):
    """Triggers that run for each statement."""

    db: "PostgreSQL"

    def install(
        self, triggers: Sequence[Trigger], views: Mapping[str, str], only: Collection[str] | None
    ) -> None:
        functions = world_functions(self.db.dialect.function_prefix)
        made: dict[tuple[str, str], str] = {}
        for trigger in triggers:
            made |= trigger_ddl(self.db.dialect, trigger, functions)
        own = self.db.members("pg_trigger", "tgrelid")
        source, values = (own, []) if only is None else (_OF_TABLES, [list(map(self._full, only))])
        present = self.db.look_up(
            "SELECT tgname, (SELECT relname FROM pg_class WHERE oid = tgrelid) "
            f"FROM {source} AND starts_with(tgname, 'entitydb_')",
            *values,
        )
        for name, table in present:
            if made.pop((name, table), None) is None:
                self.db.run(f"DROP TRIGGER {name} ON {quote(table)}")
        self.install_functions(functions)
        existing = self.db.relations()
        creates = [
            f"CREATE VIEW {quote(n)} AS {sql}" for n, sql in views.items() if n not in existing
        ]
        if made or creates:
            self.db.script([*made.values(), *creates])

    def _full(self, table: str) -> str:
        return self.db.qualifier + quote(table)

    def install_functions(self, functions: Mapping[str, Function]) -> None:
        named = f"{self.db.members('pg_proc')} AND proname = ANY (CAST($1 AS name[]))"
        rows = self.db.look_up(f"SELECT proname, prosrc FROM {named}", list(functions))
        bodies: dict[str, str] = dict(rows)
        own = self.db.dialect.function_prefix
        creates = [
            f"CREATE OR REPLACE FUNCTION {own}{name}{f.signature} AS {string(f.body)}"
            for name, f in functions.items()
            if bodies.get(name) != f.body
        ]
        if creates:
            self.db.script(creates)

    @contextmanager
    def suspended(self, triggers: Sequence[Trigger]) -> Iterator[None]:
        names = "".join(f"{trigger.name}," for trigger in triggers)
        self.db.run(f"SET LOCAL {SUSPENDED} = {string(names)}")
        yield
        self.db.run(f"SET LOCAL {SUSPENDED} = ''")

    @contextmanager
    def silenced(self, triggers: Sequence[Trigger]) -> Iterator[None]:
        with self.disabling_foreign({t.table for t in triggers}), self.suspended(triggers):
            yield

    @contextmanager
    def deferring_keys(self) -> Iterator[None]:
        self.db.run(f"SET LOCAL {DEFERRING} = 'on'")
        yield
        self.db.run(f"SET LOCAL {DEFERRING} = ''")

    @contextmanager
    def disabling_foreign(self, tables: Collection[str]) -> Iterator[None]:
        """Disable users' triggers and rules for a block, which may rename or drop the tables."""
        modes = {(kind, oid): mode for kind, oid, mode in self._foreign(tables)}
        for kind, oid in modes:
            self._switch(kind, oid, "DISABLE")
        yield
        for (kind, oid), mode in modes.items():
            self._switch(kind, oid, _ENABLE[mode])

    def _switch(self, kind: str, oid: int, how: str) -> None:
        named = f"SELECT CAST(CAST(relation AS regclass) AS text), name FROM {_FOREIGN}"
        for table, name in self.db.look_up(f"{named} WHERE kind = '{kind}' AND oid = {oid}"):
            self.db.run_verbatim(f"ALTER TABLE {table} {how} {kind} {quote(name)}")

    def _foreign(self, tables: Collection[str]) -> list[Row]:
        among = "SELECT to_regclass(quote_ident(name)) FROM unnest(CAST($1 AS text[])) AS name"
        return self.db.look_up(
            f"SELECT kind, oid, mode FROM {_FOREIGN} "
            f"WHERE mode <> 'D' AND relation = ANY (ARRAY({among}))",
            list(tables),
        )

    def has_foreign_trigger(self, table: str) -> bool:
        return bool(self._foreign([table]))

    def scans(self, tables: Sequence[str]) -> dict[str, int]:
        return dict(self.db.look_aside(_SCANS, list(tables)))

    def unwatched_functions(self, names: Collection[str], unwatched: Collection[str]) -> list[str]:
        rows = self.db.look_up(_FUNCTIONS, list(names), bool(unwatched))
        return [name for (name,) in rows]

    def has_foreign_referrer(self, table: str) -> bool:
        sql = "SELECT 1 FROM pg_constraint WHERE confrelid = to_regclass(CAST($1 AS text))"
        return bool(self.db.look_up(sql, quote(table)))
