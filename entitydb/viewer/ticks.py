"""Choose among a save's ticks, and mark those with inputs or events. Use in a transaction."""

from bisect import bisect_left

from entitydb import World
from entitydb.history import summaries
from entitydb.history import ticks as readable
from entitydb.viewer.wire import Json
from entitydb.world.internals import saved_tables, store_of

MOST_MARKS = 400


def spread(world: World, first: int, last: int, most: int) -> tuple[list[int], bool]:
    """Choose evenly among the readable ticks between two, and tell if any were left out."""
    store = store_of(world)
    ticks = {first, last, *readable.between(store, first, last, most + 1)}
    if len(ticks) <= most:
        return sorted(ticks), False
    wanted = (first + (last - first) * place // (most - 1) for place in range(most))
    return sorted({readable.at_or_before(store, tick) for tick in wanted}), True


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
