"""Read the inputs of one moment after another.

A log is in the order of its entities, so finding one moment's inputs takes a scan of their epoch.
A replay would make that scan for each tick. Here it is made once, and the ids are kept.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import sqlalchemy as sa

from entitydb.databases.base import ID_COLUMN
from entitydb.databases.batches import BATCH, batched, chunks
from entitydb.databases.clauses import ListedIds, Member, Parameter
from entitydb.history.log import AT, BORN, EPOCH, GONE, LOG_ID, MOMENT, Log
from entitydb.history.moments import Moment, portable
from entitydb.schema.tables import Column, Table
from entitydb.schema.values import Row

_EPOCH = Parameter("epoch", "int")


class _Index(NamedTuple):
    """The ids that inputs wrote in one epoch, by moment."""

    epoch: int
    generation: int  # the clock's; a step or a rewind may add to the epoch or shorten it
    ids: Mapping[int, Sequence[int]]


class _Indexes(dict[int, _Index]):
    """The last index that a handle made of each log, by the table's number."""


def input_ids(moment: Moment, table: Table) -> Iterator[list[int]]:
    """Give, in batches, the ids of the rows that a tick's inputs wrote to a table."""
    if not moment.live:
        return chunks(_index(moment, table).ids.get(moment.number, ()), BATCH)
    rows = moment.store.db.scan(moment.select_input_ids(table), moment.parameters)
    return ([entity for (entity,) in batch] for batch in batched(rows))


def input_rows(moment: Moment, table: Table) -> Iterator[Row]:
    """Stream those rows: the id, 1 if the row was deleted, and the fields."""
    db, columns = moment.store.db, [ID_COLUMN, Column(GONE, "int"), *table.columns]
    if moment.live:
        yield from portable(columns, db.scan(moment.select_inputs(table), moment.parameters))
        return
    select = _rows_of_ids(Log.of(moment.store.catalog, table))
    params = moment.parameters | {"epoch": _index(moment, table).epoch}
    for ids in input_ids(moment, table):
        yield from portable(columns, db.scan(select, params | {"ids": db.pack_ids(ids)}))


def _index(moment: Moment, table: Table) -> _Index:
    store, log = moment.store, Log.of(moment.store.catalog, table)
    epoch = store.db.scalar(_epoch_at(log), moment.parameters) or 0
    indexes, generation = store.caches.of(_Indexes), store.clock.generation
    known = indexes.get(log.number)
    if known is None or (known.epoch, known.generation) != (epoch, generation):
        ids: dict[int, array[int]] = defaultdict(partial(array, "q"))
        for number, entity in store.db.scan(_inputs_of_epoch(log), {"epoch": epoch}):
            ids[number].append(entity)
        known = indexes[log.number] = _Index(epoch, generation, ids)
    return known


@lru_cache(maxsize=1024)
def _epoch_at(log: Log) -> sa.Select[Any]:
    return sa.select(log.epoch_at(AT))


@lru_cache(maxsize=1024)
def _inputs_of_epoch(log: Log) -> sa.Select[Any]:
    row = log.rows.c
    written = row[MOMENT] + row[BORN]  # one of them is 0, and the moments of inputs are odd
    return sa.select(written, row[LOG_ID]).where(row[EPOCH] == _EPOCH, written.op("&")(1) == 1)


@lru_cache(maxsize=1024)
def _rows_of_ids(log: Log) -> sa.Select[Any]:
    row = log.rows.c
    return sa.select(*(row[name] for name in (LOG_ID, GONE, *log.table.names))).where(
        row[EPOCH] == _EPOCH,
        Member(row[LOG_ID], ListedIds("ids")),
        row[MOMENT].in_([sa.literal(0), AT]),
        row[MOMENT] + row[BORN] == AT,
    )
