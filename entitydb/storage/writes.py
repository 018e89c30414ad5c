"""Write checked rows. Each function runs inside its caller's transaction."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from entitydb.databases import clauses
from entitydb.databases.base import ID_COLUMN
from entitydb.databases.clauses import InsertRows, ListedIds, Member, Parameter
from entitydb.errors import NotFound, blaming
from entitydb.schema.tables import ENTITIES, ID, Table
from entitydb.schema.values import Row
from entitydb.storage import unique
from entitydb.storage.catalog import all_columns
from entitydb.storage.despawning import despawn_statements
from entitydb.storage.relations import DOOMED, LIVING, NEXT_ID, last_event_key, live
from entitydb.storage.store import Store

_ALIVE = sa.select(LIVING).where(Member(LIVING.c[ID], ListedIds("ids")))
_DOOM = InsertRows(DOOMED, _ALIVE)
_NEXT_ID = sa.select(NEXT_ID)
_SPAWN = InsertRows(LIVING, clauses.IdRange())


class _Despawning(list[sa.ClauseElement]):
    """A handle's `despawn_statements`."""


def no_entity(entity: int) -> NotFound:
    return NotFound(f"There is no entity {entity}: it was despawned or never spawned.")


def living(store: Store, ids: Iterable[int]) -> set[int]:
    return {entity for (entity,) in store.db.rows(_ALIVE, {"ids": store.db.pack_ids(list(ids))})}


def check_references(
    store: Store, table: Table, rows: Sequence[Row], new: range = range(0)
) -> None:
    """Refuse dead ids before anything is written. Each row is a key, then the fields."""
    for column in table.references:
        place = 1 + table.names.index(column.name)
        ids = {row[place] for row in rows if row[place] is not None and row[place] not in new}
        if ids and (dead := ids - living(store, ids)):
            target = min(dead)
            holder = next(row[0] for row in rows if row[place] == target)
            error = NotFound(f"{table.label}.{column.name} cannot be stored. {no_entity(target)}")
            raise blaming(None if holder in new else holder, error)


def next_id(store: Store) -> int:
    first: int = store.db.scalar(_NEXT_ID)
    return first


def spawn(store: Store, ids: range, components: Mapping[Table, Sequence[Row]]) -> None:
    """Create entities that start at `next_id`. Each row is an id, then the fields."""
    store.ensure(components)
    for table, rows in components.items():
        check_references(store, table, rows, ids)
    with unique.checked(store, components):
        _spawn(store, ids, components)


def _spawn(store: Store, ids: range, components: Mapping[Table, Sequence[Row]]) -> None:
    bounds = {"first": ids[0], "last": ids[-1]}
    tables = [ENTITIES, *components]
    quiet = tables if store.recorder.spawns_in_bulk(tables, len(ids)) else []
    with store.db.capture.suspended(store.triggers(quiet)) if quiet else nullcontext():
        store.db.run(_SPAWN, bounds)
        for table, rows in components.items():
            store.db.insert_many(table.name, (ID_COLUMN, *table.columns), rows)
    for table in quiet:
        store.recorder.note_range(table, ids)
        unique.suspect_range(store, table, ids)
        for watch in store.catalog.followers(table):
            if watch.on in ("added", "changed"):
                store.db.run(_mark_range(watch, table), bounds)


@lru_cache(maxsize=1024)
def _mark_range(watch: Table, table: Table) -> InsertRows:
    entity = live(table).c[ID]
    new = entity.between(Parameter("first", "int"), Parameter("last", "int"))
    return InsertRows(live(watch), sa.select(entity).where(new))


def put(store: Store, table: Table, rows: Sequence[Row]) -> None:
    """Insert or replace components of living entities."""
    store.db.insert_many(table.name, (ID_COLUMN, *table.columns), rows, replace=True)


def remove(store: Store, table: Table, ids: Sequence[int]) -> None:
    if ids and store.has(table):
        store.db.run(_removal(table.name), {"ids": store.db.pack_ids(ids)})


@lru_cache(maxsize=1024)
def _removal(name: str) -> sa.Delete:
    rows = clauses.table(name, ID)
    return sa.delete(rows).where(Member(rows.c[ID], ListedIds("ids")))


def despawn(store: Store, ids: Sequence[int]) -> int:
    """Destroy those of the entities that are alive, and count them."""
    count = store.db.run(_DOOM, {"ids": store.db.pack_ids(ids)})
    if count:
        despawn_doomed(store)
    return count


def despawn_doomed(store: Store, once_gone: Callable[[], None] | None = None) -> None:
    """`once_gone` is called while the doomed, and those that they took along, are still listed."""
    statements = store.caches.of(_Despawning)
    if not statements:
        statements += despawn_statements(store.catalog)
    for statement in statements[:-1]:
        store.db.run(statement)
    if once_gone:
        once_gone()
    store.db.run(statements[-1])


def emit(store: Store, table: Table, events: Sequence[Row]) -> None:
    """Log events in order. Each row is an addressee or None, then the fields."""
    store.ensure([table])
    last = store.db.scalar(_last_key(table))
    rows = [(store.clock.tick, *row, key) for key, row in enumerate(events, last + 1)]
    store.db.insert_many(table.name, all_columns(table), rows)


@lru_cache(maxsize=1024)
def _last_key(table: Table) -> sa.Select[Any]:
    return sa.select(last_event_key(table))


def set_resource(store: Store, table: Table, row: Row) -> None:
    check_references(store, table, [(0, *row)])
    if store.ensure([table]) or not store.count(table):
        with store.db.capture.suspended(store.triggers([table])):
            store.db.insert_many(table.name, table.columns, [row])
        store.recorder.note_resource(table)
        return
    store.db.run(_assignment(table), {f"v{place}": value for place, value in enumerate(row)})


@lru_cache(maxsize=1024)
def _assignment(table: Table) -> sa.Update:
    values = {c.name: Parameter(f"v{place}", c.kind) for place, c in enumerate(table.columns)}
    return sa.update(live(table)).values(values)
