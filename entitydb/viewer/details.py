"""What the page lists: the save's tables, their rows, one entity, and one tick's news."""

from entitydb import NotFound, World
from entitydb.databases.text import quote, quoted, where
from entitydb.history import ticks as readable
from entitydb.history.moments import first_key_of_tick
from entitydb.schema.tables import ENTITIES, EVENT_KEY, ID, Column, Table
from entitydb.schema.values import Row
from entitydb.storage.catalog import all_columns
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
            "columns": [_column(table, column) for column in _columns(table)],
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


def _columns(table: Table) -> list[Column]:
    return [column for column in all_columns(table) if column.name != EVENT_KEY]


def _column(table: Table, column: Column) -> Json:
    kind = "entity" if column.name == ID else column.kind
    own = column in table.columns
    return {"name": column.name, "kind": kind, "members": column.members, "field": own}


def table_named(world: World, name: str) -> Table:
    for table in _listed(world):
        if table.name == name:
            return table
    raise NotFound(f"This world has no table named {name!r}.")


def _select(shown: World, table: Table, rest: str) -> list[list[object]]:
    columns = _columns(table)
    sql = f"SELECT {quoted(c.name for c in columns)} FROM {quote(table.name)}{rest}"
    return [list(map(stored, columns, row)) for row in reader_of(shown).rows(sql, [table])]


def rows(shown: World, name: str, offset: int) -> Json:
    """Give one page of a table, with the latest events first."""
    table = table_named(shown, name)
    order = {"resource": "", "event": f" ORDER BY {EVENT_KEY} DESC"}
    rest = order.get(table.role, f" ORDER BY {ID}")
    found = _select(shown, table, f"{rest} LIMIT {PAGE + 1} OFFSET {offset}")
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


def _events(shown: World, earlier: World | None, *conditions: str) -> list[Json]:
    """List the first events of each type that were sent since the tick before."""
    since = first_key_of_tick(earlier.tick + 1 if earlier else shown.tick)
    recent, found = where([f"{EVENT_KEY} >= {since}", *conditions]), []
    for table in saved_tables(shown, "event"):
        sql = f"SELECT count(*) FROM {quote(table.name)}{recent}"
        if count := reader_of(shown).rows(sql, [table])[0][0]:
            first = _select(shown, table, f"{recent} ORDER BY {EVENT_KEY} LIMIT {MOST_EVENTS}")
            found.append({"name": table.name, "count": count, "rows": first})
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
        "events": _events(shown, earlier, f"{ID} = {number}"),
    }


def _referrers(shown: World, number: int) -> list[Json]:
    found = []
    for table in saved_tables(shown, "component"):
        for column in table.references:
            sql = (
                f"SELECT {ID} FROM {quote(table.name)} WHERE {quote(column.name)} = :id "
                f"ORDER BY {ID} LIMIT {MOST_LINKS + 1}"
            )
            if ids := [plain(n) for (n,) in reader_of(shown).rows(sql, [table], {"id": number})]:
                name = f"{table.name}.{column.name}"
                found.append({"name": name, "ids": ids[:MOST_LINKS], "more": len(ids) > MOST_LINKS})
    return found
