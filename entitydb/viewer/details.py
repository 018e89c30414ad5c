"""What the page lists: the save's tables, their rows, one entity, and one tick's news."""

from entitydb import NotFound, World
from entitydb.history import ticks as readable
from entitydb.history.moments import first_key_of_tick
from entitydb.schema.tables import ENTITIES, ID, Column, Table
from entitydb.schema.values import Row
from entitydb.viewer import listings
from entitydb.viewer.pictures import axes
from entitydb.viewer.wire import Json, plain, stored
from entitydb.world.internals import reader_of, saved_tables, store_of

PAGE = 100
MOST_LINKS = 20
MOST_EVENTS = 8


def outline(world: World) -> Json:
    """Describe the save as it is now. Cheap enough to ask several times a second."""
    store = store_of(world)
    tables = [
        {
            "name": table.name,
            "role": table.role,
            "axes": axes(table) if table.role == "component" else (),
            "machine": table.is_enum,
            "columns": [_column(table, column) for column in listings.listed_columns(table)],
        }
        for table in _listed(world)
    ]
    return {
        "first": readable.first(store),
        "last": world.tick,
        "record_every": store.record_every,
        "catalog": store.clock.catalog,
        "version": f"{store.clock.generation} {store.db.write_count()}",
        "tables": tables,
    }


def _listed(world: World) -> list[Table]:
    roles = ("component", "resource", "event")
    named = [t for role in roles for t in sorted(saved_tables(world, role), key=lambda t: t.name)]
    return [*named, ENTITIES]


def _column(table: Table, column: Column) -> Json:
    kind = "entity" if column.name == ID else column.kind
    own = column in table.columns
    return {"name": column.name, "kind": kind, "members": column.members, "field": own}


def table_named(world: World, name: str) -> Table:
    for table in _listed(world):
        if table.name == name:
            return table
    raise NotFound(f"This world has no table named {name!r}.")


def _cells(table: Table, found: list[Row]) -> list[list[object]]:
    columns = listings.listed_columns(table)
    return [list(map(stored, columns, row)) for row in found]


def rows(shown: World, name: str, offset: int) -> Json:
    """Give one page of a table, with the latest events first."""
    table = table_named(shown, name)
    params = {"offset": offset, "most": PAGE + 1}
    found = _cells(table, reader_of(shown).rows(listings.page(table), [table], params))
    return {"name": name, "offset": offset, "rows": found[:PAGE], "more": len(found) > PAGE}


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
            fields = _fields(table, now or before or (), before or now or ())
            found.append({"name": table.name, "change": _change(now, before), "fields": fields})
    return found


def _change(now: Row | None, before: Row | None) -> str | None:
    if before is None:
        return "added"
    return "removed" if now is None else None


def _fields(table: Table, now: Row, before: Row) -> list[Json]:
    return [
        {"name": column.name, "kind": column.kind, "value": stored(column, value)}
        | ({} if value == old else {"before": stored(column, old)})
        for column, value, old in zip(table.columns, now, before, strict=False)  # a tag reads as 1
    ]


def _events(shown: World, earlier: World | None, entity: int | None = None) -> list[Json]:
    """List the first events of each type sent since the tick before: all, or an entity's."""
    since = first_key_of_tick(earlier.tick + 1 if earlier else shown.tick)
    params = {"since": since, "entity": entity, "most": MOST_EVENTS}
    reader, to_entity = reader_of(shown), entity is not None
    found = []
    for table in saved_tables(shown, "event"):
        if count := reader.rows(listings.event_count(table, to_entity), [table], params)[0][0]:
            first = reader.rows(listings.first_events(table, to_entity), [table], params)
            found.append({"name": table.name, "count": count, "rows": _cells(table, first)})
    return found


def overview(world: World, shown: World) -> Json:
    earlier = _earlier(world, shown)
    return {
        "resources": _compared(shown, earlier, "resource", None),
        "events": _events(shown, earlier),
    }


def entity(world: World, shown: World, number: int) -> Json:
    earlier = _earlier(world, shown)
    return {
        "id": plain(number),
        "alive": number in shown,
        "since": earlier.tick if earlier else None,
        "components": _compared(shown, earlier, "component", number),
        "referrers": _referrers(shown, number),
        "events": _events(shown, earlier, number),
    }


def _referrers(shown: World, number: int) -> list[Json]:
    params = {"entity": number, "most": MOST_LINKS + 1}
    found = []
    for table in saved_tables(shown, "component"):
        for column in table.references:
            query = listings.referrers(table, column.name)
            if ids := [plain(n) for (n,) in reader_of(shown).rows(query, [table], params)]:
                name = f"{table.name}.{column.name}"
                found.append({"name": name, "ids": ids[:MOST_LINKS], "more": len(ids) > MOST_LINKS})
    return found
