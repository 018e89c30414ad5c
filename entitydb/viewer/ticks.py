"""Which ticks a save can show, and which had inputs or events. Call these in a transaction."""

from entitydb import World
from entitydb.databases.text import quote
from entitydb.history.moments import Moment, first_key
from entitydb.schema.tables import EVENT_KEY
from entitydb.viewer.wire import Json
from entitydb.world.internals import saved_tables, store_of

MOST_MARKS = 400
_KEPT = "FROM entitydb_moment WHERE half = 0 AND recorded = 1 AND tick"


def at_or_after(world: World, tick: int) -> int:
    """Give the first readable tick from this one on, or else the present."""
    sql = f"SELECT tick {_KEPT} >= :t ORDER BY tick LIMIT 1"
    found = store_of(world).db.scalar(sql, {"t": tick})
    return world.tick if found is None else int(found)


def at_or_before(world: World, tick: int) -> int:
    """Give the last readable tick up to this one, or else the first."""
    if tick >= world.tick:
        return world.tick
    sql = f"SELECT tick {_KEPT} <= :t ORDER BY tick DESC LIMIT 1"
    found = store_of(world).db.scalar(sql, {"t": tick})
    return at_or_after(world, 0) if found is None else int(found)


def spread(world: World, first: int, last: int, most: int) -> tuple[list[int], bool]:
    """Choose evenly among the readable ticks between two, and tell if any were left out."""
    db, ends = store_of(world).db, {"first": first, "last": last}
    kept = db.rows(f"SELECT tick {_KEPT} BETWEEN :first AND :last LIMIT {most + 1}", ends)
    if len(ticks := {first, last, *(tick for (tick,) in kept)}) <= most:
        return sorted(ticks), False
    wanted = (first + (last - first) * place // (most - 1) for place in range(most))
    return sorted({at_or_before(world, tick) for tick in wanted}), True


def marks(world: World) -> Json:
    """Cut history into equal stretches, and give the first tick with an input or event in each."""
    store, first = store_of(world), at_or_after(world, 0)
    width = (world.tick - first) // MOST_MARKS + 1
    inputs = store.db.rows(
        f"SELECT min(tick) FROM entitydb_moment WHERE half = 1 AND tick >= {first} "
        f"GROUP BY (tick - {first}) / {width}"
    )
    written = {tick for (tick,) in inputs}
    if Moment.now(store).written():
        written.add(world.tick)
    events = {t.name: _sent(world, t.name, first, width) for t in saved_tables(world, "event")}
    return {"inputs": sorted(written), "events": events, "width": width}


def _sent(world: World, table: str, first: int, width: int) -> list[int]:
    """Look up one key for each stretch, so that the cost does not grow with the events."""
    store, per_tick = store_of(world), first_key(2)
    rows = store.db.rows(
        f"SELECT (SELECT min({EVENT_KEY}) FROM {quote(table)} "
        f"WHERE {EVENT_KEY} >= ({first} + _stretch.n * {width}) * {per_tick}) "
        f"FROM ({store.dialect.id_range()}) AS _stretch",
        {"first": 0, "last": (world.tick - first) // width},
    )
    return sorted({key // per_tick for (key,) in rows if key is not None})
