"""Choose among a save's ticks, and mark those with inputs or events. Use in a transaction."""

from bisect import bisect_left
from collections.abc import Sequence

from entitydb import World
from entitydb.history import summaries
from entitydb.history import ticks as readable
from entitydb.storage.store import Store
from entitydb.viewer.wire import Json
from entitydb.world.internals import saved_tables, store_of

MOST_MARKS = 400


def spread(worlds: Sequence[World], first: int, last: int, most: int) -> tuple[list[int], bool]:
    """Choose evenly among the ticks that any world has between two, and tell if some are left out.

    Worlds that were sampled at different ticks would seem to differ where they do not.
    """
    stores = [store_of(world) for world in worlds]
    ticks = {first, last}.union(*(readable.between(s, first, last, most + 1) for s in stores))
    if len(ticks) <= most:
        return sorted(ticks), False
    wanted = (first + (last - first) * place // (most - 1) for place in range(most))
    return sorted({up_to(stores, tick) for tick in wanted}), True


def up_to(stores: Sequence[Store], tick: int) -> int:
    """Give the last tick that any save has up to one, or else the first."""
    nearest = [readable.at_or_before(store, tick) for store in stores]
    return max((found for found in nearest if found <= tick), default=min(nearest))


def after(stores: Sequence[Store], tick: int) -> int:
    """Give the first tick that any save has after one, or else the last."""
    nearest = [readable.at_or_after(store, tick + 1) for store in stores]
    return min((found for found in nearest if found > tick), default=max(nearest))


def life(world: World, entity: int) -> tuple[int, int] | None:
    """Give an entity's first and last readable tick. Ids are not reused, so it lives once."""
    store = store_of(world)
    born = summaries.birth_tick(store, entity)
    first = world.tick if born is None else readable.at_or_after(store, born)

    def gone(tick: int) -> bool:
        return entity not in world.at(readable.at_or_before(store, tick))

    length = bisect_left(range(first, world.tick + 1), True, key=gone)
    return (first, readable.at_or_before(store, first + length - 1)) if length else None


def marks(world: World) -> Json:
    """Cut history into equal stretches, and give the first tick with an input or event in each."""
    store = store_of(world)
    first = readable.first(store)
    width = (world.tick - first) // MOST_MARKS + 1
    events = {
        table.name: summaries.event_ticks(store, table, first, width)
        for table in saved_tables(world, "event")
    }
    return {"inputs": summaries.input_ticks(store, first, width), "events": events, "width": width}
