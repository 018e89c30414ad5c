"""Add, rename and drop a save's types inside the open transaction, and report what was done."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from entitydb.databases.base import NO_PARAMS, SQL, Params
from entitydb.databases.clauses import Parameter
from entitydb.errors import SchemaError
from entitydb.history import migrating as history
from entitydb.migration.places import Counts, count_rows
from entitydb.schema.tables import Table, following
from entitydb.schema.values import shown
from entitydb.storage import ddl
from entitydb.storage.catalog import TYPES
from entitydb.storage.store import Store

if TYPE_CHECKING:
    from alembic.operations import Operations


@dataclass
class Report:
    """What a migration did, or in a dry run would do."""

    steps: list[str] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)
    sql: list[str] = field(default_factory=list)

    def note_loss(self, what: str, unit: str, counts: Counts) -> None:
        units = unit if counts.present == 1 else f"{unit}s"
        self.losses.append(
            f"{what}: {counts.present:,} {units} now, and {counts.past:,} in history"
        )


class Editor:
    """Makes the changes of one migration, and reports them. `alteration` changes fields with it."""

    def __init__(self, store: Store, declared: Sequence[Table]) -> None:
        self.store, self.db = store, store.db
        self.declared = declared  # the code's types
        self.report = Report()

    @cached_property
    def op(self) -> "Operations":
        """Alembic's operations on the save. Their SQL goes into the report."""
        from alembic.migration import MigrationContext  # slow to import
        from alembic.operations import Operations

        def note(_connection: Any, _cursor: Any, statement: str, *_: Any) -> None:
            self.report.sql.append(statement.strip())

        with self.db.translating():
            connection = self.db.connection
        sa.event.listen(connection, "before_cursor_execute", note)
        return Operations(MigrationContext.configure(connection))

    def run(self, sql: SQL, params: Params = NO_PARAMS) -> None:
        """Run a statement that the report shows."""
        self.report.sql.append(self.db.text(sql))
        self.db.run(sql, params)

    def table(self, name: str) -> Table:
        """Find a saved type that a revision names."""
        types = {t.name: t for t in self.store.catalog if t.public and t.role != "entities"}
        if name not in types:
            known = ", ".join(sorted(types))
            raise SchemaError(f"The save has no type {shown(name)}. It has: {known}.")
        return types[name]

    def describe(self, old: Table, new: Table) -> None:
        """Replace a table's description in the save's catalog."""
        update = sa.update(TYPES).values(description=Parameter("text", "str"))
        update = update.where(TYPES.c.number == self.store.catalog.numbers[old.name])
        self.db.run(update, {"text": json.dumps(new.describe())})

    @contextmanager
    def unguarded(self, *tables: Table) -> Iterator[None]:
        """Take away the triggers and views that stand in the way of ALTER, and then renew them."""
        self.store.advance_generation()
        with self.db.translating(), self.db.editor.altering([f"{t.name}_history" for t in tables]):
            yield
            self.store.catalog_changed()

    def add_types(self, tables: list[Table]) -> None:
        for table in self.store.ensure(tables):
            made = ddl.live_table(self.store.dialect, table)
            self.report.sql.append(ddl.create_sql(self.store.dialect, made))

    def rename_type(self, old: Table, name: str) -> None:
        new = replace(old, name=name, renamed_from=tuple({*old.renamed_from, old.name} - {name}))
        self.db.editor.free_names([name])
        if self.db.relations() & {name, f"{name}_history"}:
            raise SchemaError(f"{old.name} cannot be renamed: the save has another table {name!r}.")
        pairs = [(old, new)]
        pairs += [(f, following(f, new)) for f in self.store.catalog.followers(old)]
        with self.db.translating():  # first, while users' views are there to follow
            for before, after in pairs:
                self.op.rename_table(before.name, after.name)
        with self.unguarded(old):
            for before, after in pairs:
                self.describe(before, after)
                if before.role in ("event", "watch"):
                    self._rename_in_cursors(before, after)
            self.store.save_clock()
        self.report.steps.append(f"rename {old.name} to {name}")

    def _rename_in_cursors(self, old: Table, new: Table) -> None:
        """Keep the read positions of the handlers and change filters that read a table."""
        before, after = _text_in_cursors(old), _text_in_cursors(new)
        self.store.set_clock(cursors=self.store.clock.cursors.replace(before, after))
        history.replace_in_cursors(self.store, before, after)

    def drop_type(self, table: Table) -> None:
        self.report.note_loss(table.name, "row", count_rows(self.store, table))
        catalog = self.store.catalog
        with self.unguarded(table):
            for doomed in (table, *catalog.followers(table)):
                self.op.drop_table(doomed.name)
                if log := history.log_of(self.store, doomed):
                    self.op.drop_table(log.name)
                history.discard_pending(self.store, doomed)
                number = catalog.numbers[doomed.name]
                self.db.run(sa.delete(TYPES).where(TYPES.c.number == number))
        self.report.steps.append(f"drop {table.name}")


def _text_in_cursors(table: Table) -> str:
    """Give the text that names a table in the clock's JSON, `{reader: [table, last key]}`."""
    if table.role == "watch":  # its reader has the same name
        return json.dumps(table.name)
    return f"[{json.dumps(table.name)},"
