"""Make a new world from a tick of another, on any database."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

import sqlalchemy as sa

from entitydb.history import cut, set_up
from entitydb.history.forget import forgotten_at, set_forgotten_at
from entitydb.history.loading import Progress, load_rows, new_world, set_state
from entitydb.history.log import LOG_COLUMNS, MOMENTS, PENDING, Log, logs
from entitydb.history.moments import Moment, portable
from entitydb.schema.tables import Column, Kind
from entitydb.storage.catalog import all_columns
from entitydb.storage.relations import WORLD
from entitydb.storage.store import Store

_KINDS: dict[str, Kind] = {"time": "float", "dt": "float", "cursors": "str", "inputs": "str"}
_STARTING_VALUES = sa.select(WORLD.c.starting_values)
_PENDING_OF_TICKS = sa.select(PENDING).where(PENDING.c.stepping == 1)


@contextmanager
def forking(
    moment: Moment, target: Store, record_every: int | None, overwrite: bool = False
) -> Iterator[None]:
    """Hold the transaction in which the target becomes a world with the source's tables."""
    source = moment.store
    starting_values = source.db.scalar(_STARTING_VALUES)
    with new_world(target, source.catalog.by_number, record_every, starting_values, overwrite):
        yield


def copy_world(
    moment: Moment, target: Store, record_every: int | None, progress: Progress | None = None
) -> None:
    """Copy the world as it stood at a moment, inside `forking`."""
    for table in moment.store.catalog:
        load_rows(target, table.name, all_columns(table), moment.rows(table), progress)
    set_state(target, moment.tick, moment.state())
    if record_every is not None and moment.store.recording:
        _copy_history(moment, target, progress)
    else:
        target.recorder.begin_history()


def _copy_history(moment: Moment, target: Store, progress: Progress | None) -> None:
    source = moment.store

    def copy(name: str, columns: Sequence[Column], select: sa.Select[Any]) -> None:
        rows = portable(columns, source.db.scan(select, moment.parameters))
        load_rows(target, name, columns, rows, progress)

    for log in logs(source.catalog):
        copy(log.name, [*_own_columns(LOG_COLUMNS), *log.table.columns], _earlier_rows(log))
    moments = _earlier_moments(source.is_format_1)
    copy(MOMENTS.name, _own_columns(moments.selected_columns.keys()), moments)
    if (forgotten := forgotten_at(source)) is not None:
        set_forgotten_at(target, min(forgotten, moment.tick))
    set_up.copy(source, target)
    noted = list(cut.pending_again(moment))
    if moment.live:  # with the changes of ticks that are not yet in a log
        noted.append(_PENDING_OF_TICKS)
    for select in noted:
        copy(PENDING.name, _own_columns(PENDING.c.keys()), select)


def _own_columns(names: Sequence[str]) -> list[Column]:
    return [Column(str(name), _KINDS.get(name, "int")) for name in names]


@lru_cache(maxsize=1024)
def _earlier_rows(log: Log) -> sa.Select[Any]:
    return sa.select(log.rows).where(~cut.is_later_row(log))


@cache
def _earlier_moments(format_1: bool) -> sa.Select[Any]:
    left_out = ("token", "compensated") if format_1 else ("token",)
    columns = [column for column in MOMENTS.c if column.name not in left_out]
    return sa.select(*columns).where(~cut.is_later_moment())
