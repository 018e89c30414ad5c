"""The rows that have been written and are not yet in a log."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import sqlalchemy as sa

from entitydb.databases.clauses import Parameter
from entitydb.databases.dialect import Dialect
from entitydb.databases.text import quote
from entitydb.history.log import PENDING, RESOURCE_ID, WHOLE_TABLE, Log
from entitydb.schema.tables import ID, Table
from entitydb.storage.hooks import Noting
from entitydb.storage.store import Store

_NO_ENTITY = 0
_OF_KIND = PENDING.c.stepping == Parameter("stepping", "int")
_SUMMARY = (
    sa.select(PENDING.c.type, sa.func.count(), sa.func.min(PENDING.c.id))
    .where(_OF_KIND)
    .group_by(PENDING.c.type)
)
_CLEAR = sa.delete(PENDING).where(_OF_KIND)


class Noted(NamedTuple):
    """What is pending of one table."""

    rows: int
    whole: bool  # any other row may have changed too


def unnoted_bit(number: int) -> int:
    """While a table's bit is set in the clock's `unnoted`, its triggers note no rows."""
    return 1 << number if number < 63 else 0


def unnoted_tables(bits: int) -> list[int]:
    return [number for number in range(bits.bit_length()) if bits & unnoted_bit(number)]


@lru_cache(maxsize=4096)
def noting(dialect: Dialect, log: Log, event: str) -> Noting:
    entity = RESOURCE_ID if log.table.role == "resource" else f"{dialect.row(event)}.{ID}"
    rows = dialect.from_rows(event, "entitydb_clock AS _clock")
    noted = f"(_clock.unnoted & {unnoted_bit(log.number)}) = 0"
    note = f"SELECT _clock.stepping, {log.number}, {entity}{rows} WHERE {noted}"
    return Noting(
        f"INSERT INTO entitydb_pending {note} ON CONFLICT DO NOTHING",
        f"(SELECT {noted} FROM entitydb_clock AS _clock)",
    )


def summary(store: Store, stepping: int) -> dict[int, Noted]:
    """Tell, by table number, what ticks have written, or with `stepping` 0, the inputs."""
    rows = store.db.rows(_SUMMARY, {"stepping": stepping})
    return {number: Noted(count, lowest == WHOLE_TABLE) for number, count, lowest in rows}


def clear(store: Store, stepping: int) -> None:
    store.db.run(_CLEAR, {"stepping": stepping})


def _note(store: Store, stepping: int, number: int, ids: str, params: dict[str, object]) -> None:
    store.db.run(
        f"INSERT INTO entitydb_pending SELECT {stepping}, {number}, value "
        f"FROM ({ids}) AS _ids WHERE true ON CONFLICT DO NOTHING",
        params,
    )


def note_range(store: Store, table: Table, ids: range) -> None:
    new = f"SELECT {ID} AS value FROM {quote(table.name)} WHERE {ID} BETWEEN :first AND :last"
    number = store.catalog.numbers[table.name]
    _note(store, store.clock.stepping, number, new, {"first": ids[0], "last": ids[-1]})


def note_ids(store: Store, table: Table, ids: Sequence[int]) -> None:
    number, listed = store.catalog.numbers[table.name], store.dialect.id_list("ids")
    _note(store, store.clock.stepping, number, listed, {"ids": store.db.pack_ids(ids)})


def note_resource(store: Store, table: Table) -> None:
    note_ids(store, table, [RESOURCE_ID])


def note_whole_table(store: Store, number: int) -> None:
    """Note that a tick may have changed any row of a table."""
    _note(store, 1, number, f"SELECT {WHOLE_TABLE} AS value", {})


def note_for_review(store: Store, number: int) -> None:
    """Have the next recorded tick look at a table, though it may change no row of it."""
    _note(store, 1, number, f"SELECT {_NO_ENTITY} AS value", {})
