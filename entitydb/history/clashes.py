"""Search a table's past for rows that break a new rule: a shared key, or a dangling reference."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from entitydb.databases.clauses import Element, Field, Greatest, fenced
from entitydb.history.log import BORN, EPOCH, GONE, LOG_ID, MOMENT, MOMENTS, Log
from entitydb.history.past import logged_rows
from entitydb.history.ticks import is_recorded
from entitydb.schema.tables import ENTITIES, ID, Key, Table
from entitydb.schema.values import Row
from entitydb.storage.store import Store

_FOR_EVER = 2**62  # a moment
_TWO: Element = sa.literal_column("2")


class PastClash(NamedTuple):
    """Two entities that have shared a key's values from a tick on."""

    tick: int
    entities: tuple[int, int]
    values: Row


class PastDangling(NamedTuple):
    """A row that referred, at a tick, to an entity that did not exist."""

    tick: int
    holder: int
    missing: int


def latest_clash(store: Store, table: Table, key: Key) -> PastClash | None:
    """Look through every recorded tick, before its inputs and after, in one pass over the log."""
    if not store.recording:
        return None
    log = Log.of(store.catalog, table)
    spans = _spans(log, key.names).subquery("_span")
    values = [spans.c[f"v{place}"] for place in range(len(key.names))]
    if key.symmetric:
        a, b = values
        values = [sa.case((a < b, a), else_=b), sa.case((a < b, b), else_=a)]  # type: ignore[list-item]

    def previous(column: Element) -> Element:
        order = spans.c.since, spans.c.id
        return sa.func.lag(column).over(partition_by=[spans.c.epoch, *values], order_by=order)

    # If any two spans of one key overlap, then two that start one after the other do.
    held = spans.c.gone == 0, spans.c.since < spans.c.until, *(v.is_not(None) for v in values)
    pairs = (
        sa.select(
            spans.c.since,
            previous(spans.c.until).label("taken_until"),
            previous(spans.c.id).label("holder"),
            spans.c.id,
            *(value.label(f"v{place}") for place, value in enumerate(values)),
        )
        .where(*held, spans.c.epoch == log.epoch_at(spans.c.since))
        .subquery("_pair")
    )
    overlaps = sa.select(pairs).where(pairs.c.taken_until > pairs.c.since)
    latest = overlaps.order_by(pairs.c.since.desc(), pairs.c.id).limit(sa.literal_column("1"))
    for since, _, holder, entity, *shared in store.db.rows(latest):
        return PastClash(since // 2, (min(holder, entity), max(holder, entity)), tuple(shared))
    return None


def latest_dangling(store: Store, table: Table, name: str) -> PastDangling | None:
    """Look through every recorded tick for a row whose column names no living entity.

    An entity lives only once, so it is enough to ask at the first and last moment of each row.
    """
    if not store.recording:
        return None
    log, entities = Log.of(store.catalog, table), Log.of(store.catalog, ENTITIES)
    spans = _spans(log, [name]).subquery("_span")
    epoch = log.rows.alias("_next").c[EPOCH]
    next_epoch = sa.select(sa.func.min(epoch)).where(epoch > spans.c.epoch).scalar_subquery()
    end = sa.case((next_epoch < spans.c.until, next_epoch), else_=spans.c.until) - 1
    held = spans.c.gone == 0, spans.c.since < spans.c.until
    rows = sa.select(spans.c.id, spans.c.v0, spans.c.since, end.label("last"))
    rows = fenced(rows.where(*held, spans.c.epoch == log.epoch_at(spans.c.since)))
    row, since, last = rows.subquery("_held"), Field("_held", "since"), Field("_held", "last")
    ticks = sa.select(sa.func.max(MOMENTS.c.tick)).where(is_recorded(MOMENTS))
    inputs = 2 * ticks.where(MOMENTS.c.tick <= last.op("/")(_TWO)).scalar_subquery() + 1
    for moment in (sa.case((inputs < last, inputs), else_=last), since):
        living = logged_rows(entities, moment)
        alive = living.where(living.selected_columns[ID] == Field("_held", "v0")).scalar_subquery()
        found = sa.select(moment.label("moment"), row.c.id, row.c.v0).where(alive.is_(None))
        latest = found.order_by(sa.desc("moment"), row.c.id).limit(sa.literal_column("1"))
        for number, holder, missing in store.db.rows(latest):
            return PastDangling(number // 2, holder, missing)
    return None


def _spans(log: Log, names: Sequence[str]) -> sa.Select[Any]:
    """Select each row of a log, with the first moment that can be read from it and its end."""
    rows = log.rows.alias("_row")
    written = Greatest(rows.c[EPOCH], Greatest(rows.c[BORN], rows.c[MOMENT]))
    # The log has the inputs of an unrecorded tick, but not the rows that the tick itself moved.
    ticks = sa.select(sa.func.min(MOMENTS.c.tick))
    half: Element = written.op("/")(_TWO)
    recorded = ticks.where(is_recorded(MOMENTS), MOMENTS.c.tick >= half).correlate(rows)
    since = Greatest(written, sa.func.coalesce(2 * recorded.scalar_subquery(), _FOR_EVER))
    until = sa.func.lead(written).over(
        partition_by=[rows.c[EPOCH], rows.c[LOG_ID]], order_by=rows.c[MOMENT]
    )
    return fenced(
        sa.select(
            rows.c[EPOCH].label("epoch"),
            rows.c[LOG_ID].label("id"),
            rows.c[GONE].label("gone"),
            since.label("since"),
            sa.func.coalesce(until, _FOR_EVER).label("until"),
            *(rows.c[name].label(f"v{place}") for place, name in enumerate(names)),
        )
    )
