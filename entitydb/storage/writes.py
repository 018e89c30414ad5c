"""Write checked rows. Each function runs inside its caller's transaction."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext

from entitydb.databases.base import ID_COLUMN
from entitydb.databases.text import quote
from entitydb.errors import NotFound
from entitydb.schema.tables import ENTITIES, ID, Table
from entitydb.schema.values import Row
from entitydb.storage.catalog import all_columns
from entitydb.storage.store import Store, next_id_sql
from entitydb.storage.triggers import despawn_statements, last_event_key


def no_entity(entity: int) -> NotFound:
    return NotFound(f"There is no entity {entity}: it was despawned or never spawned.")


def living(store: Store, ids: Iterable[int]) -> set[int]:
    wanted = store.dialect.member(ID, store.dialect.id_list("ids"))
    params = {"ids": store.db.pack_ids(list(ids))}
    return {
        entity
        for (entity,) in store.db.rows(f"SELECT {ID} FROM game_object WHERE {wanted}", params)
    }


def check_references(
    store: Store, table: Table, rows: Sequence[Row], new: range = range(0)
) -> None:
    """Refuse dead ids before anything is written. Each row is a key, then the fields."""
    for column in table.references:
        place = 1 + table.names.index(column.name)
        ids = {row[place] for row in rows if row[place] is not None and row[place] not in new}
        if ids and (dead := ids - living(store, ids)):
            raise NotFound(f"{table.label}.{column.name} cannot be stored. {no_entity(min(dead))}")


def next_id(store: Store) -> int:
    first: int = store.db.scalar(f"SELECT {next_id_sql(store.dialect)}")
    return first


def spawn(store: Store, ids: range, components: Mapping[Table, Sequence[Row]]) -> None:
    """Create entities that start at `next_id`. Each row is an id, then the fields."""
    store.ensure(components)
    for table, rows in components.items():
        check_references(store, table, rows, ids)
    bounds = {"first": ids[0], "last": ids[-1]}
    tables = [ENTITIES, *components]
    quiet = tables if store.recorder.spawns_in_bulk(tables, len(ids)) else []
    with store.db.capture.suspended(store.triggers(quiet)) if quiet else nullcontext():
        store.db.run(f"INSERT INTO game_object {store.dialect.id_range()}", bounds)
        for table, rows in components.items():
            store.db.insert_many(table.name, (ID_COLUMN, *table.columns), rows)
    for table in quiet:
        new = f"SELECT {ID} AS n FROM {quote(table.name)} WHERE {ID} BETWEEN :first AND :last"
        store.recorder.note_range(table, ids)
        for watch in store.catalog.followers(table):
            if watch.on in ("added", "changed"):
                store.db.run(f"INSERT INTO {watch.name} {new}", bounds)


def put(store: Store, table: Table, rows: Sequence[Row]) -> None:
    """Insert or replace components of living entities."""
    store.db.insert_many(table.name, (ID_COLUMN, *table.columns), rows, replace=True)


def remove(store: Store, table: Table, ids: Sequence[int]) -> None:
    if ids and store.has(table):
        listed = store.dialect.member(ID, store.dialect.id_list("ids"))
        store.db.run(
            f"DELETE FROM {quote(table.name)} WHERE {listed}", {"ids": store.db.pack_ids(ids)}
        )


def doom_statement(targets: str) -> str:
    """List for `despawn_doomed` those of a query's ids that are alive."""
    return f"INSERT INTO entitydb_doomed SELECT {ID} FROM game_object WHERE {targets}"


def despawn(store: Store, ids: Sequence[int]) -> int:
    """Destroy those of the entities that are alive, and count them."""
    doom = doom_statement(store.dialect.member(ID, store.dialect.id_list("ids")))
    count = store.db.run(doom, {"ids": store.db.pack_ids(ids)})
    if count:
        despawn_doomed(store)
    return count


def despawn_doomed(store: Store) -> None:
    if "despawn" not in store.cache:
        store.cache["despawn"] = despawn_statements(store.dialect, store.catalog)
    for statement in store.cache["despawn"]:
        store.db.run(statement)


def emit(store: Store, table: Table, events: Sequence[Row]) -> None:
    """Log events in order. Each row is an addressee or None, then the fields."""
    store.ensure([table])
    last = store.db.scalar(f"SELECT {last_event_key(store.dialect, table)}")
    rows = [(store.clock.tick, *row, key) for key, row in enumerate(events, last + 1)]
    store.db.insert_many(table.name, all_columns(table), rows)


def set_resource(store: Store, table: Table, row: Row) -> None:
    check_references(store, table, [(0, *row)])
    if store.ensure([table]) or not store.count(table):
        with store.db.capture.suspended(store.triggers([table])):
            store.db.insert_many(table.name, table.columns, [row])
        store.recorder.note_resource(table)
        return
    assignments = ", ".join(
        f"{quote(column.name)} = {store.dialect.typed(f':v{i}', column.kind)}"
        for i, column in enumerate(table.columns)
    )
    params = {f"v{i}": value for i, value in enumerate(row)}
    store.db.run(f"UPDATE {quote(table.name)} SET {assignments}", params)
