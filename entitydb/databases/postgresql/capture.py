"""Install and suspend triggers on PostgreSQL."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from entitydb.databases.capture import Capture, Trigger
from entitydb.databases.postgresql.functions import FUNCTIONS, Function
from entitydb.databases.postgresql.triggers import trigger_ddl
from entitydb.databases.text import quote, string

if TYPE_CHECKING:
    from entitydb.databases.postgresql.connection import PostgreSQL


class PostgreSQLCapture(Capture):
    """Triggers that run for each statement."""

    db: "PostgreSQL"

    def install(self, triggers: Sequence[Trigger], views: Mapping[str, str]) -> None:
        functions, made = dict(FUNCTIONS), dict[tuple[str, str], str]()
        for trigger in triggers:
            made |= trigger_ddl(self.db.dialect, trigger, functions)
        present = self.db.rows(
            "SELECT tgname, (SELECT relname FROM pg_class WHERE oid = tgrelid) "
            f"FROM {self.db.members('pg_trigger', 'tgrelid')} AND starts_with(tgname, 'entitydb_')"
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

    def install_functions(self, functions: Mapping[str, Function]) -> None:
        rows = self.db.rows(f"SELECT proname, prosrc FROM {self.db.members('pg_proc')}")
        bodies: dict[str, str] = dict(rows)
        path = f"SET search_path = {quote(self.db.schema)}"
        creates = [
            f"CREATE OR REPLACE FUNCTION {name}{f.signature.format(path=path)} AS {string(f.body)}"
            for name, f in functions.items()
            if bodies.get(name) != self.db.qualified(f.body)
        ]
        if creates:
            self.db.script(creates)

    @contextmanager
    def suspended(self, triggers: Sequence[Trigger]) -> Iterator[None]:
        self.db.run("SET LOCAL entitydb.quiet = 'on'")
        yield
        self.db.run("SET LOCAL entitydb.quiet = 'off'")

    def has_foreign_trigger(self, table: str) -> bool:
        found = self.db.rows(
            "SELECT 1 FROM pg_trigger WHERE tgrelid = to_regclass(CAST(:table AS text)) "
            "AND NOT tgisinternal AND NOT starts_with(tgname, 'entitydb_')",
            {"table": quote(table)},
        )
        return bool(found)
