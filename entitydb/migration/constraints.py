"""Lift a type's constraints and indexes for a change, then check its values and put them back."""

from collections.abc import Collection, Iterator

import sqlalchemy as sa
from sqlalchemy.schema import DropIndex

from entitydb.databases import clauses
from entitydb.databases.clauses import Element
from entitydb.errors import SchemaError
from entitydb.migration.editor import Editor
from entitydb.migration.places import Place, places, stored
from entitydb.migration.unique import check_keys
from entitydb.schema.tables import ENTITIES, ID, Column, Table, check_names, following
from entitydb.schema.values import shown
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
    value = stored(column.name)
    for rule, broken, where in _violations(store, table, column):
        present, *past = counts = [place.count(store, broken) for place in where]
        if any(counts):
            example = ""
            if table.role == "component":
                place = next(place for place, count in zip(where, counts, strict=True) if count)
                entity, held = place.first(store, broken, value)
                example = f" Entity {entity} {'has' if present else 'had'} {shown(held)}."
            raise SchemaError(
                f"{table.name}.{column.name} {rule}, but that would not hold for "
                f"{present:,} of its rows now and {sum(past):,} in history.{example} Give those a "
                "value in the revision's SQL, or the field a default."
            )


def _violations(
    store: Store, table: Table, column: Column
) -> Iterator[tuple[str, Element, list[Place]]]:
    """Give each rule of a field, the test of a row that breaks it, and where it must hold."""
    value, everywhere = stored(column.name), places(store, table)
    for rule, test in store.dialect.rules(table, column):
        yield rule, ~sa.Grouping(sa.literal_column(test)), everywhere
    if not column.optional:
        yield "must have a value", value.is_(None), everywhere
    if column in table.references:  # a past row may refer to an entity that has gone since
        living = sa.select(clauses.table(ENTITIES.name, ID))
        yield "must be a living entity", value.is_not(None) & value.not_in(living), everywhere[:1]
