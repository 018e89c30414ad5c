"""Write history: the clock at each moment, and to a log a keyframe or the rows that changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

import sqlalchemy as sa

from entitydb.databases import clauses
from entitydb.databases.clauses import (
    Constant,
    Differ,
    Element,
    InsertRows,
    Parameter,
    Probe,
    fenced,
    whole,
)
from entitydb.history import pending
from entitydb.history.log import AT, EPOCH, GONE, LOG_COLUMNS, LOG_ID, MOMENT, MOMENTS, Log, at
from entitydb.history.policy import SHORT_EPOCH
from entitydb.schema.tables import ID
from entitydb.storage.relations import CLOCK, NEXT_ID, live
from entitydb.storage.store import STATE_COLUMNS, Store

_EPOCH = Parameter("epoch", "int")


def save_tick_moment(store: Store, recorded: bool) -> None:
    """Keep the clock as the present tick made it. Replay needs `dt` even of ticks not recorded."""
    store.save_clock()
    store.db.run(_tick_moment(recorded, store.db.summation.compensates))


def save_inputs_moment(store: Store, written: Sequence[int]) -> None:
    """Keep the clock as inputs have left it, with the numbers of the tables that they wrote."""
    store.save_clock()
    store.db.run(_inputs_moment(if_moved=not written), {"inputs": ",".join(map(str, written))})


def _clock_now() -> sa.Subquery:
    state = [NEXT_ID.label(name) if name == "next_id" else CLOCK.c[name] for name in STATE_COLUMNS]
    return sa.select(CLOCK.c.tick, *state).subquery("_now")


def _moment_row(now: sa.Subquery, **values: Element) -> sa.Select[Any]:
    return sa.select(*(values[c.name] if c.name in values else now.c[c.name] for c in MOMENTS.c))


@cache
def _tick_moment(recorded: bool, compensated: bool) -> InsertRows:
    row = _moment_row(
        _clock_now(),
        half=sa.literal(0),
        recorded=sa.literal(int(recorded)),
        inputs=Constant("", "str"),
        compensated=sa.literal(int(compensated)),
        token=sa.func.random(),
    )
    return InsertRows(MOMENTS, row)


@cache
def _inputs_moment(if_moved: bool) -> InsertRows:
    now, made = _clock_now(), MOMENTS.alias("_made")
    row = _moment_row(
        now,
        half=sa.literal(1),
        recorded=sa.literal(0),
        inputs=Parameter("inputs", "str"),
        compensated=Constant(None, "int"),
        token=Constant(None, "float"),
    )
    if if_moved:
        moved = Differ(STATE_COLUMNS, now, made)
        row = row.where(sa.exists().where(made.c.tick == now.c.tick, made.c.half == 0, moved))
    return InsertRows(MOMENTS, row)


def last_epoch(store: Store, log: Log) -> int:
    """Give the moment of a log's last keyframe."""
    return store.db.scalar(_statements_of(log).last_epoch) or 0


@dataclass
class Epoch:
    """A log's last epoch."""

    start: int
    rows: int


class LogWriter:
    """Writes one log of one store, and remembers its last epoch."""

    def __init__(self, store: Store, log: Log) -> None:
        self._store, self.log = store, log
        self._statements = _statements_of(log)

    @cached_property
    def epoch(self) -> Epoch:
        start = last_epoch(self._store, self.log)
        return Epoch(start, self._store.db.scalar(self._statements.epoch_rows, {"epoch": start}))

    def keyframe(self, moment: int) -> bool:
        """Start an epoch, unless the table is empty and the old epoch is short."""
        store = self._store
        rows = store.db.run(self._statements.keyframe, at(moment))
        store.sizes.note(self.log.table, rows)
        if not rows and self.epoch.rows >= SHORT_EPOCH:
            rows = store.db.run(self._statements.empty_keyframe, at(moment))
        if rows:
            self.epoch = Epoch(moment, rows)
        return rows > 0

    def append(self, moment: int, unnoted: bool) -> None:
        """Log the pending rows, or if some changes are `unnoted`, all that differ from the log."""
        epoch = self.epoch
        append = self._statements.append(moment % 2 == 1, unnoted, epoch.rows == 0)
        epoch.rows += self._store.db.run(append, at(moment) | {"epoch": epoch.start})


class _Statements:
    """The statements that write one log, each built when it is first needed."""

    def __init__(self, log: Log) -> None:
        self._log, self._table = log, log.table
        self._appends: dict[tuple[bool, bool, bool], InsertRows] = {}

    @cached_property
    def last_epoch(self) -> sa.Select[Any]:
        return sa.select(sa.func.max(self._log.rows.c[EPOCH]))

    @cached_property
    def epoch_rows(self) -> sa.Select[Any]:
        return sa.select(sa.func.count()).where(self._log.rows.c[EPOCH] == _EPOCH)

    @cached_property
    def keyframe(self) -> InsertRows:
        rows = whole(live(self._table), "_live")
        fields = [rows.c[name] for name in self._table.names]
        heads = sa.select(AT, self._log.id_in(rows), *map(sa.literal, (0, 0, 0)), *fields)
        return InsertRows(self._log.rows, heads.select_from(rows), no_undo=True)

    @cached_property
    def empty_keyframe(self) -> InsertRows:
        """An epoch with no rows could not be found, so it gets one that says "0 is gone"."""
        row = sa.select(AT, *map(sa.literal, (0, 0, 0, 1)))
        return InsertRows(clauses.table(self._log.name, *LOG_COLUMNS), row)

    def append(self, inputs: bool, unnoted: bool, empty: bool) -> InsertRows:
        """Log a tick's changes, or its `inputs`. An `empty` epoch needs no search."""
        key = inputs, unnoted, empty
        if key not in self._appends:
            self._appends[key] = self._build_append(*key)
        return self._appends[key]

    def _build_append(self, inputs: bool, unnoted: bool, empty: bool) -> InsertRows:
        ids = self._all_ids() if unnoted else pending.ids(self._log, stepping=int(not inputs))
        rows = self._candidates(ids.subquery("_ids"), inputs, empty)
        entity, gone, news, *fields = rows.c
        is_head = news.is_(None)
        logged = sa.select(
            _EPOCH,
            entity,
            sa.case((is_head, 0), else_=AT),
            sa.case((is_head, AT), else_=0),
            sa.case((gone, 1), else_=0),
            *fields,
        )
        if not inputs:
            logged = logged.where(sa.func.coalesce(news, ~gone))
        return InsertRows(self._log.rows, logged, no_undo=True)

    def _all_ids(self) -> sa.CompoundSelect[Any]:
        """Select the living, and the others that the epoch knows."""
        table, head = live(self._table).alias("_living"), self._log.rows.alias("_head")
        others = sa.select(head.c[LOG_ID]).where(
            head.c[EPOCH] == _EPOCH,
            head.c[MOMENT] == 0,
            ~sa.exists(sa.select(1).where(table.c[ID] == head.c[LOG_ID])),
        )
        return sa.union_all(sa.select(table.c[ID].label("id")), others)

    def _candidates(self, ids: sa.Subquery, inputs: bool, empty: bool) -> sa.Subquery:
        """Select each id, whether it is gone, whether that is news, and its fields.

        `news` is NULL for an entity's first row in the epoch.
        """
        table, now = self._table, live(self._table).alias("_live")
        gone = sa.false() if table.role == "resource" else now.c[ID].is_(None)
        then = self._log.rows.alias("_then")
        differs = sa.case(
            (gone, then.c[GONE] == 0),
            (then.c[GONE] == 1, sa.true()),
            else_=Differ(table.names, now, then),
        )
        # Inputs are kept as written. With ticks skipped, the log may not know what they replaced.
        latest = (
            sa.select(sa.true() if inputs else differs)
            .where(then.c[EPOCH] == _EPOCH, then.c[LOG_ID] == ids.c.id)
            .order_by(then.c[MOMENT].desc())
            .limit(sa.literal_column("1"))
            .correlate(ids, now)
        )
        news = Constant(None, "bool") if empty else latest.scalar_subquery()
        fields = [now.c[name].label(f"f{place}") for place, name in enumerate(table.names)]
        rows = sa.select(ids.c.id, gone.label("gone"), news.label("news"), *fields)
        joined = Probe(ids, now, self._log.id_in(now) == ids.c.id, isouter=True)
        return fenced(rows.select_from(joined)).subquery("_rows")


_statements_of = lru_cache(maxsize=1024)(_Statements)
