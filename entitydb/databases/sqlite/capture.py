"""Install and suspend triggers on SQLite."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from entitydb.databases.capture import SUSPECTS, Capture, Trigger
from entitydb.databases.sqlite import displacement, halting
from entitydb.databases.sqlite.triggers import DEFERRING, trigger_ddl
from entitydb.databases.text import folded, quote, quoted

if TYPE_CHECKING:
    from entitydb.databases.sqlite.connection import SQLite

_PRESENT = """
SELECT name, type, sql FROM sqlite_master WHERE type IN ('trigger', 'view') AND (
    :names IS NULL
    OR tbl_name IN (SELECT value FROM temp.json_each(:names))
    OR name IN (SELECT value FROM temp.json_each(:names))
)"""


class SQLiteCapture(Capture):
    """Triggers that run for each row."""

    db: "SQLite"
    fires_for_each_row = misses_displaced_rows = True
    _version: int | None = None
    _triggered: tuple[int | None, set[str]] = None, set()  # as of a `data_version`
    _tentative = False  # this transaction may have changed triggers, and may yet be undone
    _suspensions = 0  # how far `suspended` has moved the `schema_version`

    def began(self) -> None:
        """Note that a transaction has begun, before which others may have made triggers."""
        self._version, self._tentative = None, False

    def forget_triggers(self) -> None:
        self._triggered, self._tentative = (None, set()), True

    def install(
        self, triggers: Sequence[Trigger], views: Mapping[str, str], only: Collection[str] | None
    ) -> None:
        wanted: dict[str, str] = {}
        indexes = displacement.unique_indexes(self.db)
        for trigger in triggers:
            wanted |= trigger_ddl(self.db.dialect, trigger)
            if trigger.displaceable and trigger.table in indexes:
                wanted |= displacement.guards(self.db, trigger, indexes[trigger.table])
        wanted |= {name: f"CREATE VIEW {quote(name)} AS {sql}" for name, sql in views.items()}
        side_tables = "SELECT name, sql FROM sqlite_master WHERE name GLOB 'entitydb_*_displaced'"
        for name, sql in self.db.rows(side_tables):
            if wanted.get(name) == sql:
                del wanted[name]
            elif only is None or name in wanted:
                self.db.run(f"DROP TABLE {name}")  # with its triggers
        names = None if only is None else json.dumps([*only, *wanted])
        present = self.db.rows(_PRESENT, {"names": names})
        overtaken = halting.overtaken(self.db)  # made anew, they fire first
        for name, kind, sql in present:
            if wanted.get(name) == sql and name not in overtaken:
                del wanted[name]
            elif name in wanted or (kind == "trigger" and name.startswith("entitydb_")):
                self.db.run(f"DROP {kind} {quote(name)}")
        for sql in wanted.values():
            self.db.run_verbatim(sql)

    @contextmanager
    def suspended(self, triggers: Sequence[Trigger]) -> Iterator[None]:
        # Even a trigger that does nothing costs a quarter of an update, so drop them. No one
        # else sees this transaction, and an error brings them back by rolling it back.
        made = {
            name: sql
            for trigger in triggers
            for name, sql in trigger_ddl(self.db.dialect, trigger).items()
        }
        for name in made:
            self.db.run(f"DROP TRIGGER IF EXISTS {name}")
        yield
        for sql in made.values():  # if the block made a table, `install` has renewed some
            self.db.run(sql.replace("CREATE TRIGGER", "CREATE TRIGGER IF NOT EXISTS", 1))
        self._suspensions += 2 * len(made)

    @contextmanager
    def silenced(self, triggers: Sequence[Trigger]) -> Iterator[None]:
        # They are made again in the same order, as that decides the order in which they fire.
        tables, found = {trigger.table for trigger in triggers}, []
        for schema in ("main", "temp"):
            listed = f"SELECT name, tbl_name, sql FROM {schema}.sqlite_master"
            rows = self.db.rows(f"{listed} WHERE type = 'trigger' ORDER BY rowid")
            found += [(schema, name, sql) for name, table, sql in rows if folded(table) in tables]
        for schema, name, _ in found:
            self.db.run_verbatim(f"DROP TRIGGER {schema}.{quote(name)}")
        yield
        for schema, _, sql in found:  # SQLite keeps a definition without the word TEMP
            self.db.run_verbatim(
                sql.replace("CREATE", "CREATE TEMP", 1) if schema == "temp" else sql
            )

    @contextmanager
    def deferring_keys(self) -> Iterator[None]:
        self.db.run(f"INSERT INTO {SUSPECTS} VALUES ({DEFERRING}, 0)")
        yield
        self.db.run(f"DELETE FROM {SUSPECTS} WHERE type = {DEFERRING}")

    def has_foreign_trigger(self, table: str) -> bool:
        if self._version is None:  # no one else can commit before this transaction ends
            with self.db.translating():
                (self._version,) = self.db.raw.execute("PRAGMA data_version").fetchone()
        if self._version != self._triggered[0]:
            names = self.db.rows(
                "SELECT tbl_name FROM (SELECT * FROM sqlite_master UNION ALL "
                "SELECT * FROM sqlite_temp_master) WHERE type = 'trigger' "
                "AND name NOT GLOB 'entitydb_*'"
            )
            version = None if self._tentative else self._version
            self._triggered = version, {folded(name) for (name,) in names}
        return table in self._triggered[1]

    def may_run_foreign_trigger(self, tables: Sequence[str]) -> bool:
        if super().may_run_foreign_trigger(tables):
            return True
        return bool(self._triggered[1]) and any(map(self.has_foreign_referrer, tables))

    def has_foreign_referrer(self, table: str) -> bool:
        return self.db.host.refers_to(table)

    def check_foreign_triggers(self) -> None:
        halting.refuse_temporary(self.db)

    def has_unique_index(self, table: str) -> bool:
        return table in displacement.unique_indexes(self.db)

    def has_unguarded_index(self, delete: Trigger) -> bool:
        indexes = displacement.unique_indexes(self.db).get(delete.table)
        wanted = displacement.guards(self.db, delete, indexes).items() if indexes else ()
        return bool(wanted) and not set(wanted) <= self.db.editor.definitions()

    def schema_stamp(self) -> int | None:
        try:  # each tick asks, and `translating` would cost more than the statement
            (version,) = self.db.raw.execute("PRAGMA schema_version").fetchone()
        except self.db.driver_errors as error:
            raise self.db.translate(error) from None
        return int(version) - self._suspensions

    def report_displaced(self, delete: Trigger, rows: str) -> None:
        columns = self.db.rows(f"PRAGMA table_info({quote(delete.table)})")
        self.db.run(f"CREATE TABLE entitydb_missed ({quoted(row[1] for row in columns)})")
        self.db.run(f"INSERT INTO entitydb_missed {rows}")
        late = replace(delete, name="entitydb_missed_delete", table="entitydb_missed")
        for sql in trigger_ddl(self.db.dialect, late).values():
            self.db.run(sql)
        self.db.run("DELETE FROM entitydb_missed")
        self.db.run("DROP TABLE entitydb_missed")

    def suspending_cost(self) -> int:
        """After a change to the schema, every statement of a tick is compiled anew."""
        return 200 * self.db.tick_statements
