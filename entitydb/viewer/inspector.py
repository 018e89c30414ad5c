"""What the side panel shows: one entity, and one tick's resources and events."""

import hashlib
from collections.abc import Iterator

from entitydb import World
from entitydb.history import summaries
from entitydb.history import ticks as readable
from entitydb.history.moments import Moment, first_key_of_tick
from entitydb.schema.fields.tree import Field
from entitydb.schema.tables import Table
from entitydb.schema.values import Row
from entitydb.viewer import listings, ticks
from entitydb.viewer.details import cells, described_columns
from entitydb.viewer.wire import LONGEST_CELL, Json, plain, stored
from entitydb.world.internals import reader_of, saved_tables, store_of

MOST_REFERRERS = 20
MOST_EVENTS = 8


def overview(world: World, shown: World) -> Json:
    earlier = _earlier(world, shown)
    return {
        "resources": _compared(shown, earlier, "resource", None),
        "events": _events(shown, earlier),
        "waiting": _waiting(shown),
    }


def entity(world: World, shown: World, number: int) -> Json:
    earlier = _earlier(world, shown)
    return {
        "id": plain(number),
        "absence": None if number in shown else _absence(world, shown, number),
        "since": earlier.tick if earlier else None,
        "components": _compared(shown, earlier, "component", number),
        "referrers": _referrers(shown, number),
        "events": _events(shown, earlier, number),
        "waiting": _waiting(shown, number),
    }


def _absence(world: World, shown: World, number: int) -> Json:
    """Tell whether an entity has `gone`, is `coming` or has `never` been, and when it is seen."""
    life = ticks.life(world, number)
    if life and life[0] > shown.tick:
        return {"why": "coming", "seen": life[0]}
    if 0 < number < Moment(store_of(world), shown.tick).state()["next_id"]:
        return {"why": "gone", "seen": life and life[1]}
    given = summaries.birth_tick(store_of(world), number) is not None and number > 0
    return {"why": "coming" if given else "never", "seen": None}


def _earlier(world: World, shown: World) -> World | None:
    """Give the readable tick before the one shown."""
    tick = readable.at_or_before(store_of(world), shown.tick - 1)
    return world.at(tick) if tick < shown.tick else None


def _compared(shown: World, earlier: World | None, role: str, entity: int | None) -> list[Json]:
    """List the values of a role, each beside what it was a tick before if that differs."""
    found = []
    for table in sorted(saved_tables(shown, role), key=lambda table: table.name):
        now = reader_of(shown).fields(table, entity)
        before = reader_of(earlier).fields(table, entity) if earlier else now
        if now is not None or before is not None:
            fields = [*_fields(table.fields, now or before or (), before or now or ())]
            found.append({"name": table.name, "change": _change(now, before), "fields": fields})
    return found


def _change(now: Row | None, before: Row | None) -> str | None:
    if before is None:
        return "added"
    return "removed" if now is None else None


def _fields(fields: tuple[Field, ...], now: Row, before: Row) -> Iterator[Json]:
    """Give a line for each plain field, and for each part of a value under its dotted name."""
    for field in fields:
        column, place = field.columns[0], field.places[0]
        if field.parts and any(row[n] is not None for row in (now, before) for n in field.places):
            yield from _fields(field.parts, now, before)
        elif field.parts:
            yield {"name": field.dotted, "kind": "value", "value": None}
        else:
            value, old = stored(column, now[place]), stored(column, before[place])
            line = {"name": field.dotted, "column": column.name, "kind": column.kind}
            line |= {"value": value} | ({} if now[place] == before[place] else {"before": old})
            if isinstance(value, str) and len(value) > LONGEST_CELL:  # they may differ further on
                line["digest"] = hashlib.sha256(ascii(now[place]).encode()).hexdigest()
            yield line


def _events(shown: World, earlier: World | None, entity: int | None = None) -> list[Json]:
    """List the first events of each type sent since the tick before: all, or an entity's."""
    since = first_key_of_tick(earlier.tick + 1 if earlier else shown.tick)
    params = {"since": since, "entity": entity, "most": MOST_EVENTS}
    reader, to_entity = reader_of(shown), entity is not None
    found = []
    for table in saved_tables(shown, "event"):
        if count := reader.rows(listings.event_count(table, to_entity), [table], params)[0][0]:
            first = reader.rows(listings.first_events(table, to_entity), [table], params)
            found.append(_listing(table, count, first))
    return found


def _waiting(shown: World, entity: int | None = None) -> list[Json]:
    """List the delayed events of each type that are due first, each under its due tick."""
    params = {"tick": shown.tick, "entity": entity, "most": MOST_EVENTS}
    store, found = store_of(shown), []
    for log in store.catalog.delayed:
        events = store.catalog.tables[log.source or ""]
        discarded = store.db.pack_ids(list(Moment(store, shown.tick).discarded().of(log)))
        query = listings.waiting(log, events, entity is not None)
        if rows := reader_of(shown).rows(query, [log], params | {"discarded": discarded}):
            found.append(_listing(events, rows[0][-1], rows))
    return found


def _listing(events: Table, count: int, rows: list[Row]) -> Json:
    listed = {"columns": described_columns(events), "rows": cells(events, rows)}
    return {"name": events.name, "count": count} | listed


def _referrers(shown: World, number: int) -> list[Json]:
    params = {"entity": number, "most": MOST_REFERRERS + 1}
    found = []
    for table in saved_tables(shown, "component"):
        for column in table.references:
            query = listings.referrers(table, column.name)
            if ids := [plain(n) for (n,) in reader_of(shown).rows(query, [table], params)]:
                listed = {"ids": ids[:MOST_REFERRERS], "more": len(ids) > MOST_REFERRERS}
                found.append({"name": f"{table.name}.{column.name}"} | listed)
    return found
