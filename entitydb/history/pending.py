"""The rows that have been written and are not yet in a log."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from entitydb.databases.clauses import Element, InsertRows, ListedIds, Parameter
from entitydb.databases.dialect import Dialect
from entitydb.history.feed import journal
from entitydb.history.log import PENDING, RESOURCE_ID, WHOLE_TABLE, Log
from entitydb.schema.tables import ENTITIES, ID, Table
from entitydb.schema.values import Row
from entitydb.storage.hooks import Noting
from entitydb.storage.relations import CLOCK, DOOMED, live
from entitydb.storage.store import Store

_NO_ENTITY = 0
_OF_KIND = PENDING.c.stepping == Parameter("stepping", "int")
_SUMMARY = (
    sa.select(PENDING.c.type, sa.func.count(), sa.func.min(PENDING.c.id))
    .where(_OF_KIND)
    .group_by(PENDING.c.type)
)
_TABLES = sa.select(PENDING.c.type).distinct().where(_OF_KIND)
_ROWS = sa.select(PENDING.c.type, PENDING.c.id).where(_OF_KIND)
_CLEAR = sa.delete(PENDING).where(_OF_KIND)


class Noted(NamedTuple):
    """What is pending of one table."""

    rows: int
    whole: bool  # any other row may have changed too


def unnoted_bit(number: int) -> int:
    """While a table's bit is set in the clock's `unnoted`, its triggers note no rows."""
    return 1 << number if number < 63 else 0


@lru_cache(maxsize=64)
def unnoted_tables(bits: int) -> tuple[int, ...]:
    return tuple(number for number in range(bits.bit_length()) if bits & unnoted_bit(number))


@lru_cache(maxsize=4096)
def noting(dialect: Dialect, log: Log, event: str) -> Noting:
    clock = CLOCK.alias("_clock")
    is_resource = log.table.role == "resource"
    entity = sa.literal(RESOURCE_ID) if is_resource else dialect.trigger_value(event, ID)
    noted = clock.c.unnoted.op("&")(unnoted_bit(log.number)) == 0
    note = sa.select(clock.c.stepping, sa.literal(log.number), entity).where(noted)
    note = note.select_from(*dialect.trigger_rows(event), clock)
    statements = [InsertRows(PENDING, note, skips_existing=True)]
    if journal.is_followed(log.table):
        statements.append(journal.noting(dialect, log, event))
    return Noting(statements, sa.select(noted).scalar_subquery())


def summary(store: Store, stepping: int) -> dict[int, Noted]:
    """Tell, by table number, what ticks have written, or with `stepping` 0, the inputs."""
    rows = store.db.rows(_SUMMARY, {"stepping": stepping})
    return {number: Noted(count, lowest == WHOLE_TABLE) for number, count, lowest in rows}


def clear(store: Store, stepping: int) -> None:
    store.db.run(_CLEAR, {"stepping": stepping})


def written_by_inputs(store: Store) -> list[int]:
    """Give the numbers of the tables that have been written since the last tick."""
    return [number for (number,) in store.db.rows(_TABLES, {"stepping": 0})]


def of_ticks(store: Store) -> list[Row]:
    """Give the table's number and the id of each row that unrecorded ticks have written."""
    return store.db.rows(_ROWS, {"stepping": 1})


def ids(log: Log, stepping: int) -> sa.Select[Any]:
    """Select, as `id`, the pending rows of a table."""
    return sa.select(PENDING.c.id).where(
        PENDING.c.stepping == stepping, PENDING.c.type == log.number
    )


@lru_cache(maxsize=1024)
def as_inputs(log: Log, written: sa.SelectBase) -> sa.Select[Any]:
    """Select a query's ids as rows of `PENDING` that are inputs."""
    (entity,) = written.subquery("_inputs").c
    columns: list[Element] = [sa.literal(0), sa.literal(log.number), entity]
    return sa.select(*columns)


def _insert(entity: Element, *conditions: Element) -> InsertRows:
    rows = sa.select(Parameter("stepping", "int"), Parameter("type", "int"), entity)
    return InsertRows(PENDING, rows.where(*conditions), skips_existing=True)


_NOTE_ONE = _insert(Parameter("id", "int"))
_NOTE_DOOMED = _insert(DOOMED.c.id)
_NOTE_LISTED = _insert(ListedIds("ids").subquery("_ids").c.value)


@lru_cache(maxsize=1024)
def _note_between(table: Table) -> InsertRows:
    entity = live(table).c[ID]
    return _insert(entity, entity.between(Parameter("first", "int"), Parameter("last", "int")))


def _note(store: Store, table: Table, insert: InsertRows, params: dict[str, Any]) -> None:
    number = store.catalog.numbers[table.name]
    store.db.run(insert, {"stepping": store.clock.stepping, "type": number} | params)


def note_range(store: Store, table: Table, entities: range) -> None:
    _note(store, table, _note_between(table), {"first": entities[0], "last": entities[-1]})
    journal.note_input(store, table, entities)


def note_ids(store: Store, table: Table, entities: Sequence[int]) -> None:
    _note(store, table, _NOTE_LISTED, {"ids": store.db.pack_ids(entities)})
    journal.note_input(store, table, entities)


def note_doomed(store: Store) -> None:
    """Note the entities that a tick is despawning."""
    _note(store, ENTITIES, _NOTE_DOOMED, {})


def note_resource(store: Store, table: Table) -> None:
    _note(store, table, _NOTE_ONE, {"id": RESOURCE_ID})
    journal.note_input(store, table, [RESOURCE_ID])


def note_whole_table(store: Store, number: int) -> None:
    """Note that a tick may have changed any row of a table."""
    store.db.run(_NOTE_ONE, {"stepping": 1, "type": number, "id": WHOLE_TABLE})


def note_for_review(store: Store, number: int) -> None:
    """Have the next recorded tick look at a table, though it may change no row of it."""
    store.db.run(_NOTE_ONE, {"stepping": 1, "type": number, "id": _NO_ENTITY})
