"""The journal: which rows were written, in the order of the writes.

A log cannot list its changes without scanning an epoch, and does not order the inputs of one tick.
So each input adds an entry here, and each tick adds one for every table that it did not copy whole.
An entry has a random token. A cursor names the last entry, and so can tell when that has been
rolled back, or belongs to a copy of the save that went another way.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from entitydb.databases import clauses
from entitydb.databases.clauses import Element, InsertRows, ListedIds, Member, Parameter
from entitydb.databases.dialect import Dialect
from entitydb.history.log import PENDING, RESOURCE_ID, Log
from entitydb.schema.tables import ID, Table
from entitydb.storage.relations import CLOCK, TICK
from entitydb.storage.store import Store

# `ids` lists them with commas, or is a range such as `5:9`, which leaves out the 9.
_ENTRY = clauses.table("entitydb_journal", "tick", "type", "ids")
JOURNAL = clauses.table(_ENTRY.name, "serial", "token", *_ENTRY.c.keys())
_NO_TABLE = 0

_SERIAL = Parameter("serial", "int")
_ADD = InsertRows(_ENTRY, sa.select(TICK, Parameter("type", "int"), Parameter("ids", "str")))
_LAST = sa.select(sa.func.max(JOURNAL.c.serial))
_TOKEN = sa.select(JOURNAL.c.token).where(JOURNAL.c.serial == _SERIAL)
_AFTER = sa.select(JOURNAL.c.tick, JOURNAL.c.type, JOURNAL.c.ids).where(JOURNAL.c.serial > _SERIAL)


class Entry(NamedTuple):
    """Rows of one table that a tick wrote, or that were written after it."""

    tick: int
    number: int  # the table's
    ids: list[int]


def is_followed(table: Table) -> bool:
    """Tell whether the feed gives a table's rows."""
    return table.role in ("entities", "component", "resource")


def _listed(ids: Element) -> Element:
    comma: Any = sa.literal_column("','")  # older SQLAlchemy would bind a plain one
    return sa.func.aggregate_strings(clauses.Typed(ids, "str"), comma)


@lru_cache(maxsize=4096)
def noting(dialect: Dialect, log: Log, event: str) -> InsertRows:
    """Give the statement by which a trigger enters an input."""
    clock, rows = CLOCK.alias("_clock"), dialect.trigger_rows(event)
    is_resource = log.table.role == "resource"
    entity = (
        clauses.Constant(RESOURCE_ID, "int") if is_resource else dialect.trigger_value(event, ID)
    )
    entry = sa.select(clock.c.tick, sa.literal(log.number), _listed(entity) if rows else entity)
    entry = entry.select_from(clock, *rows).where(clock.c.stepping == 0)
    return InsertRows(_ENTRY, entry.group_by(clock.c.tick) if rows else entry)


def note_input(store: Store, table: Table, ids: Sequence[int]) -> None:
    """Enter rows that were written with the triggers suspended, unless a tick wrote them."""
    if ids and is_followed(table) and not store.clock.stepping:
        text = f"{ids.start}:{ids.stop}" if isinstance(ids, range) else ",".join(map(str, ids))
        store.db.run(_ADD, {"type": store.catalog.numbers[table.name], "ids": text})


_ADD_PENDING = InsertRows(
    _ENTRY,
    sa.select(TICK, PENDING.c.type, _listed(PENDING.c.id))
    .where(PENDING.c.stepping == 1, Member(PENDING.c.type, ListedIds("types")))
    .group_by(PENDING.c.type),
)


def note_tick(store: Store, numbers: Sequence[int]) -> None:
    """Enter the rows of these tables that ticks have left pending."""
    if followed := [number for number in numbers if is_followed(store.catalog.by_number[number])]:
        store.db.run(_ADD_PENDING, {"types": store.db.pack_ids(followed)})


def restart(store: Store) -> None:
    """Void every cursor. One entry remains, for the next cursor to name."""
    store.db.run(clauses.emptying(JOURNAL.name))
    store.db.run(_ADD, {"type": _NO_TABLE, "ids": "0"})


def _before_tick() -> sa.Delete:
    earlier = JOURNAL.alias("_earlier").c
    last = sa.select(sa.func.max(earlier.serial)).where(earlier.tick < Parameter("tick", "int"))
    return sa.delete(JOURNAL).where(JOURNAL.c.serial < last.scalar_subquery())


_FORGET = _before_tick()


def forget(store: Store, before: int) -> None:
    """Drop the entries of earlier ticks but the last, which a later tick's cursor may name."""
    store.db.run(_FORGET, {"tick": before})


def last_serial(store: Store) -> int:
    return store.db.scalar(_LAST) or 0


def token(store: Store, serial: int) -> Any:
    return store.db.scalar(_TOKEN, {"serial": serial})


def entries_after(store: Store, serial: int) -> Iterator[Entry]:
    for tick, number, text in store.db.rows(_AFTER, {"serial": serial}):
        first, colon, stop = text.partition(":")
        ids = range(int(first), int(stop)) if colon else map(int, text.split(","))
        yield Entry(tick, number, list(ids))
