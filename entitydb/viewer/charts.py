"""Numbers over time. A long history is sampled, so the cost does not grow with it."""

import time
from collections.abc import Sequence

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
Span = tuple[int, int]  # a first and a last tick


def series(
    world: World, worlds: Sequence[World], name: str, field: str, entity: int | None
) -> Json:
    """Give a numeric field over an entity's life, or a resource's over all of history."""
    table = table_named(world, name)
    numbers = [column.name for column in table.columns if column.kind in ("int", "float")]
    if table.role != ("resource" if entity is None else "component") or field not in numbers:
        raise NotFound(f"{name}.{field} is not a number that can be charted here.")
    spans = [_all_history(w) if entity is None else ticks.life(w, entity) for w in worlds]
    wanted, sampled = _sample(worlds, spans, MOST_POINTS)
    chosen = _within(world, spans[worlds.index(world)], wanted)
    rows = (reader_of(world.at(tick)).fields(table, entity) for tick in chosen)
    values = [row[table.names.index(field)] if row else None for row in rows]
    return {"name": f"{name}.{field}", "ticks": chosen, "values": values, "sampled": sampled}


def _all_history(world: World) -> Span:
    return readable.first(store_of(world)), world.tick


def _sample(
    worlds: Sequence[World], spans: Sequence[Span | None], most: int
) -> tuple[list[int], bool]:
    """Choose ticks from the spans of all worlds, with the ends of each."""
    if not (ends := {tick for span in spans if span for tick in span}):
        return [], False
    chosen, sampled = ticks.spread(worlds, min(ends), max(ends), most)
    return sorted({*chosen, *ends}), sampled


def _within(world: World, span: Span | None, wanted: Sequence[int]) -> list[int]:
    """Give a world's nearest to each of the ticks that are in its span."""
    inside = [tick for tick in wanted if span and span[0] <= tick <= span[1]]
    return sorted({readable.at_or_before(store_of(world), tick) for tick in inside})


def counts(worlds: Sequence[World]) -> list[Json]:
    """Count each component and state, at ever closer ticks until the time is up."""
    spans = [_all_history(world) for world in worlds]
    chosen, sampled = _sample(worlds, spans, MOST_COUNTS)
    deadline = time.monotonic() + COUNTING_SECONDS
    # The ends, then the places that the highest power of two divides.
    ends = {tick for span in spans for tick in span}
    inner = sorted(range(1, len(chosen) - 1), key=lambda place: -(place & -place))
    found: list[dict[int, dict[str, int]]] = [{} for _ in worlds]
    for done, wanted in enumerate(dict.fromkeys([*ends, *(chosen[place] for place in inner)])):
        if done > len(ends) and time.monotonic() > deadline:
            sampled = True
            break
        for world, span, counted in zip(worlds, spans, found, strict=True):
            for tick in {*_within(world, span, [wanted])} - counted.keys():
                counted[tick] = census(world.at(tick))
    return [_lines(counted) | {"sampled": sampled} for counted in found]


def _lines(counted: dict[int, dict[str, int]]) -> Json:
    order = sorted(counted)
    lines = {name: [counted[tick][name] for tick in order] for name in counted[order[0]]}
    return {"ticks": order, "series": lines}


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
