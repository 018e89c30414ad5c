"""Which ticks can be read: those that were recorded, and the present. Use in a transaction."""

from typing import NamedTuple

import sqlalchemy as sa

from entitydb.databases.clauses import Element, Parameter
from entitydb.errors import NotFound
from entitydb.history.log import MOMENTS
from entitydb.storage.store import Store


def is_recorded(moments: sa.FromClause) -> Element:
    """Test whether a row of `MOMENTS` is that of a tick which the logs hold."""
    return sa.and_(moments.c.half == 0, moments.c.recorded == 1)


_TICK, _GIVEN = MOMENTS.c.tick, Parameter("tick", "int")
_FIRST, _LAST = Parameter("first", "int"), Parameter("last", "int")
_ONE: Element = sa.literal_column("1")
_RECORDED = sa.select(_TICK).where(is_recorded(MOMENTS))
_UP_TO = _RECORDED.where(_TICK <= _GIVEN).order_by(_TICK.desc()).limit(_ONE)
_FROM = _RECORDED.where(_TICK >= _GIVEN).order_by(_TICK).limit(_ONE)
_BETWEEN = _RECORDED.where(_TICK.between(_FIRST, _LAST)).order_by(_TICK)
_FIRST_BETWEEN = _BETWEEN.limit(Parameter("most", "int"))
_COUNT_BEFORE = sa.select(sa.func.count()).where(is_recorded(MOMENTS), _TICK < _GIVEN)
_MADE = sa.select(MOMENTS.c.dt, MOMENTS.c.recorded).where(_TICK == _GIVEN, MOMENTS.c.half == 0)
_OLDEST = sa.select(sa.func.min(_TICK))


def recorded_up_to(store: Store, tick: int) -> int | None:
    """Give the last recorded tick that is not after this one. The present may be unrecorded."""
    found: int | None = store.db.scalar(_UP_TO, {"tick": tick})
    return found


def at_or_after(store: Store, tick: int) -> int:
    """Give the first readable tick from this one on, or else the present."""
    found: int | None = store.db.scalar(_FROM, {"tick": tick})
    return store.clock.tick if found is None else found


def at_or_before(store: Store, tick: int) -> int:
    """Give the last readable tick up to this one, or else the first."""
    if tick >= store.clock.tick:
        return store.clock.tick
    found = recorded_up_to(store, tick)
    return first(store) if found is None else found


def first(store: Store) -> int:
    return at_or_after(store, 0)


def count(store: Store) -> int:
    earlier: int = store.db.scalar(_COUNT_BEFORE, {"tick": store.clock.tick})
    return earlier + 1


def between(store: Store, first: int, last: int, most: int | None = None) -> list[int]:
    """List the readable ticks from one to another, both included, or the first `most` of them."""
    present = store.clock.tick
    ends = {"first": first, "last": min(last, present - 1)}
    if most is None:
        rows = store.db.rows(_BETWEEN, ends)
    else:
        rows = store.db.rows(_FIRST_BETWEEN, ends | {"most": most})
    found = [tick for (tick,) in rows]
    if first <= present <= last:
        found.append(present)
    return found[:most]


def oldest_made(store: Store) -> int | None:
    """Give the first tick that history knows of, whether or not it was recorded."""
    found: int | None = store.db.scalar(_OLDEST)
    return found


class Made(NamedTuple):
    """How a tick was made."""

    dt: float
    recorded: bool


def made(store: Store, tick: int) -> Made | None:
    rows = store.db.rows(_MADE, {"tick": tick})
    return Made(rows[0][0], bool(rows[0][1])) if rows else None


def is_readable(store: Store, tick: int) -> bool:
    return tick == store.clock.tick or recorded_up_to(store, tick) == tick


def unreadable(store: Store, tick: int) -> NotFound:
    """Say why a tick cannot be read, and name the nearest that can."""
    present = store.clock.tick
    nearest = [recorded_up_to(store, tick), at_or_after(store, tick)]
    reason = "was not kept"
    if tick > present:
        nearest, reason = [present], "has not been reached"
    elif tick < 0:
        reason = "does not exist: ticks count from 0"
    elif store.record_every != 1:
        reason += f" (this world has record_every={store.record_every})"
    names = [str(n) for n in nearest if n is not None]
    return NotFound(
        f"Tick {tick} {reason}. The nearest that can be read {'is' if len(names) == 1 else 'are'} "
        f"{' and '.join(names)}."
    )
