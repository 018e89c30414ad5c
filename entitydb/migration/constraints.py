"""Lift a type's constraints and indexes for a change, then check its values and put them back."""

from collections.abc import Collection, Iterator

import sqlalchemy as sa
from sqlalchemy.schema import DropIndex

from entitydb.databases import clauses
from entitydb.errors import SchemaError
from entitydb.migration.editor import Editor
from entitydb.migration.places import Counts, Place, count_rows, stored
from entitydb.migration.unique import check_keys
from entitydb.schema.tables import ENTITIES, ID, Column, Table, check_names, following
from entitydb.storage import ddl
from entitydb.storage.store import Store


def lift(editor: Editor, saved: Table, table: Table) -> None:
    """Let a type's fields hold anything. `saved` is the type as the catalog still has it."""
    store = editor.store
    for index in ddl.indexes(store.dialect, saved, store.catalog.numbers[saved.name]):
        editor.run(DropIndex(index, if_exists=True))
    for constrained in _constrained(store, table):
        _redefine(editor, ddl.live_table(store.dialect, constrained, loose=True))


def impose(editor: Editor, saved: Table, table: Table, unchecked: Collection[str]) -> None:
    """Make `table` the type's definition, if the values of its `unchecked` fields allow that."""
    store = editor.store
    check_names(table)
    for column in table.columns:
        if column.name in unchecked:
            _check(store, table, column)
    for old, new in zip(_constrained(store, saved), _constrained(store, table), strict=True):
        _redefine(editor, ddl.live_table(store.dialect, new))
        editor.describe(old, new)
    for index in ddl.indexes(store.dialect, table, store.catalog.numbers[table.name]):
        editor.run(ddl.create_sql(store.dialect, index))
    check_keys(store, table)


def _constrained(store: Store, table: Table) -> list[Table]:
    """List a type, and its `Removed` or delayed events if any. A log has no constraints."""
    followers = store.catalog.followers(table)
    return [table, *(following(f, table) for f in followers if f.role == "event")]


def _redefine(editor: Editor, definition: sa.Table) -> None:
    for sql in editor.db.editor.redefinition(definition):
        editor.run(sql)


def _check(store: Store, table: Table, column: Column) -> None:
    for rule, counts in _violations(store, table, column):
        if any(counts):
            raise SchemaError(
                f"{table.name}.{column.name} {rule}, but that would not hold for "
                f"{counts.present:,} of its rows now and {counts.past:,} in history. Give those a "
                "value in the revision's SQL, or the field a default."
            )


def _violations(store: Store, table: Table, column: Column) -> Iterator[tuple[str, Counts]]:
    """Give each rule of a field, with the number of rows that break it."""
    value = stored(column.name)
    for rule, test in store.dialect.rules(table, column):
        yield rule, count_rows(store, table, ~sa.Grouping(sa.literal_column(test)))
    if not column.optional:
        yield "must have a value", count_rows(store, table, value.is_(None))
    if column in table.references:  # a past row may refer to an entity that has gone since
        living = sa.select(clauses.table(ENTITIES.name, ID))
        dangling = Place(table.name).count(store, value.is_not(None) & value.not_in(living))
        yield "must be a living entity", Counts(dangling, 0)
