"""Write to the database, in bulk, what the turns made of the present."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from entitydb.errors import NotFound, blaming
from entitydb.runtime.turns.present import Present
from entitydb.runtime.turns.rows import Rows
from entitydb.schema.tables import Table
from entitydb.schema.values import Row, encode
from entitydb.storage import writes
from entitydb.storage.store import Store


def save(present: Present) -> None:
    """Newcomers come first and the dead go last, so that no reference dangles meanwhile."""
    store = present.store
    if present.born:
        writes.spawn(store, present.born, {})
    for rows in [rows for table, rows in present.tables.items() if table.role == "component"]:
        _remove(store, rows)
        assigned, added = rows.assigned(), list(rows.added())
        if rows.table.references:
            _check_references(present, rows.table, [*zip(*assigned, strict=True), *added])
        _update(store, rows.table, assigned)
        if added:
            store.ensure([rows.table])
            writes.put(store, rows.table, added)
    for table, (value, before) in present.resources.items():
        if (row := encode(table, value, True)) != before:
            present.check_references(table, row)
            writes.set_resource(store, table, row)
    if present.dead:
        writes.despawn(store, sorted(present.dead))


def _remove(store: Store, rows: Rows) -> None:
    table, lost = rows.table, [(entity, *row) for entity, row in sorted(rows.lost.items())]
    if lost and any(follower.role == "event" for follower in store.catalog.followers(table)):
        writes.check_references(store, table, lost)
        writes.put(store, table, lost)  # `Removed` carries the last value
    writes.remove(store, table, [row[0] for row in lost])


def _update(store: Store, table: Table, columns: list[list[Any]]) -> None:
    if count := len(columns[0]):
        update = partial(store.db.update_many, table.name, table.columns, columns)
        store.recorder.update(table, count, update)


def _check_references(present: Present, table: Table, rows: Sequence[Row]) -> None:
    for row in rows:
        try:
            present.check_references(table, row[1:])
        except NotFound as error:
            raise blaming(row[0], NotFound(f"For entity {row[0]}, {error}")) from None
