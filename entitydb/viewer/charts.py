"""Numbers over time. A long history is sampled, so the cost does not grow with it."""

import time

from entitydb import NotFound, World
from entitydb.history import summaries
from entitydb.history import ticks as readable
from entitydb.schema.tables import ENTITIES, Table
from entitydb.viewer import listings, ticks
from entitydb.viewer.details import table_named
from entitydb.viewer.wire import Json
from entitydb.world.internals import reader_of, saved_tables, store_of

MOST_POINTS = 400
MOST_COUNTS = 257
COUNTING_SECONDS = 1.0


def series(world: World, name: str, field: str, entity: int | None) -> Json:
    """Give a numeric field over an entity's life, or a resource's over all of history."""
    table = table_named(world, name)
    numbers = [column.name for column in table.columns if column.kind in ("int", "float")]
    if table.role != ("resource" if entity is None else "component") or field not in numbers:
        raise NotFound(f"{name}.{field} is not a number that can be charted here.")
    life = _all_history(world) if entity is None else ticks.life(world, entity)
    chosen, sampled = ticks.spread(world, *life, MOST_POINTS) if life else ([], False)
    rows = (reader_of(world.at(tick)).fields(table, entity) for tick in chosen)
    values = [row[table.names.index(field)] if row else None for row in rows]
    return {"name": f"{name}.{field}", "ticks": chosen, "values": values, "sampled": sampled}


def _all_history(world: World) -> tuple[int, int]:
    return readable.first(store_of(world)), world.tick


def counts(world: World) -> Json:
    """Count each component and state, at ever closer ticks until the time is up."""
    chosen, sampled = ticks.spread(world, *_all_history(world), MOST_COUNTS)
    deadline = time.monotonic() + COUNTING_SECONDS
    # Both ends, then the places that the highest power of two divides.
    inner = sorted(range(1, len(chosen) - 1), key=lambda place: -(place & -place))
    found: dict[int, dict[str, int]] = {}
    for place in dict.fromkeys([0, len(chosen) - 1, *inner]):
        if len(found) > 2 and time.monotonic() > deadline:
            break
        found[chosen[place]] = census(world.at(chosen[place]))
    counted = sorted(found)
    return {
        "ticks": counted,
        "series": {name: [found[tick][name] for tick in counted] for name in found[counted[0]]},
        "sampled": sampled or len(counted) < len(chosen),
    }


def census(shown: World) -> dict[str, int]:
    """Count the entities of one tick: all, by component, and by each state of a machine."""
    found: dict[str, int] = {}
    for table in [
        ENTITIES,
        *sorted(saved_tables(shown, "component"), key=lambda table: table.name),
    ]:
        found |= _count(shown, table)
    return found


def _count(shown: World, table: Table) -> dict[str, int]:
    name, reader = table.name, reader_of(shown)
    if table.is_enum:
        by_state = {row[0]: row[1] for row in reader.rows(listings.state_counts(table), [table])}
        return {f"{name}.{state}": by_state.get(state, 0) for state in table.columns[0].members}
    if reader.in_past:
        return {name: summaries.count_at(reader.store, table, shown.tick)}
    return {name: reader.count(table)}
