"""Find the rows that another client's REPLACE displaced before its unique index was known to us.

Triggers report such rows once `install` has seen the index. Until then only the log knows them.
"""

from entitydb.databases.text import quote
from entitydb.history import past, pending
from entitydb.history.log import WHOLE_TABLE
from entitydb.schema.tables import ID, Table
from entitydb.storage.store import Store


def vanished_rows(store: Store, table: Table) -> str | None:
    """Select the rows that the log has, and that have gone with no trigger telling of it."""
    if table.role != "component" or not store.db.capture.misses_displaced_rows:
        return None
    logged = past.rows_at(store.dialect, store.catalog, table, 2 * store.clock.tick + 1, "")
    noted = (
        f"SELECT 1 FROM entitydb_pending WHERE stepping IN (0, 1) "
        f"AND type = {store.catalog.numbers[table.name]} AND id IN (_logged.{ID}, {WHOLE_TABLE})"
    )
    return (
        f"SELECT * FROM ({logged}) AS _logged WHERE {_missing(table, f'_logged.{ID}')} "
        f"AND NOT EXISTS ({noted})"
    )


def _missing(table: Table, entity: str) -> str:
    return f"NOT EXISTS (SELECT 1 FROM {quote(table.name)} AS _live WHERE _live.{ID} = {entity})"


def input_ids(store: Store, table: Table) -> str:
    """Select, as `id`, the rows of a table that have been written since the last tick."""
    number = store.catalog.numbers[table.name]
    ids = f"SELECT id FROM entitydb_pending WHERE stepping = 0 AND type = {number}"
    if vanished := vanished_rows(store, table):
        ids += f" UNION SELECT {ID} FROM ({vanished}) AS _vanished"
        if store.db.capture.has_unique_index(table.name):
            # Of a row that a tick not yet kept has touched, the log cannot tell when it went.
            ids += (
                f" UNION SELECT id FROM entitydb_pending AS _noted WHERE stepping = 1 "
                f"AND type = {number} AND id > 0 AND {_missing(table, '_noted.id')}"
            )
    return ids


def note_vanished(store: Store) -> None:
    """Do the triggers' job for the rows that inputs have displaced unseen."""
    for number in pending.summary(store, stepping=0):
        _note_vanished(store, store.catalog.by_number[number])


def _note_vanished(store: Store, table: Table) -> None:
    db, number = store.db, store.catalog.numbers[table.name]
    if (vanished := vanished_rows(store, table)) is None:
        return
    if db.rows(f"{vanished} LIMIT 1"):
        (delete,) = (trigger for trigger in store.triggers([table]) if trigger.event == "delete")
        living = f"{vanished} AND {ID} IN (SELECT {ID} FROM game_object)"
        db.capture.report_displaced(delete, living)
    elif not db.capture.has_unique_index(table.name):
        return
    db.run(
        f"INSERT INTO entitydb_pending SELECT 0, {number}, id "
        f"FROM ({input_ids(store, table)}) AS _ids WHERE 1 = 1 ON CONFLICT DO NOTHING"
    )
