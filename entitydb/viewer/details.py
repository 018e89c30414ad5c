"""What the page lists: the save's tables, and their rows."""

from entitydb import NotFound, World
from entitydb.history.feed.cursors import tick_token
from entitydb.schema.tables import ENTITIES, ID, Column, Table
from entitydb.schema.values import Row
from entitydb.viewer import drawings, listings, plots
from entitydb.viewer.view import Request, View
from entitydb.viewer.wire import Json, stored
from entitydb.world.internals import cursor_of, reader_of, saved_tables

PAGE = 100


def outline(view: View, request: Request) -> Json:
    """Describe the save as it is now. Cheap enough to ask several times a second."""
    seen = request.number(f"seen{request.saves.index(view.save)}") or 0  # the page's last tick
    return drawings.fitness(view.save.app, view.store) | {
        "label": view.save.label,
        "record_every": view.store.record_every,
        "cursor": cursor_of(view.world),
        "token": tick_token(view.store, view.world.tick),
        "seen_token": tick_token(view.store, seen),
        "tables": [_table(view.world, table) for table in _listed(view.world)],
    }


def _listed(world: World) -> list[Table]:
    roles = ("component", "resource", "event")
    named = [t for role in roles for t in sorted(saved_tables(world, role), key=lambda t: t.name)]
    return [*named, ENTITIES]


def _table(world: World, table: Table) -> Json:
    return {
        "name": table.name,
        "role": table.role,
        "axes": plots.axes(table) if table.role == "component" else (),
        "machine": table.is_enum,
        "grid": table.is_grid and len(table.space) == 2,
        "link": bool(table.link),
        "companions": plots.companions(world, table) if table.is_grid or table.link else None,
        "columns": described_columns(table),
    }


def described_columns(table: Table) -> list[Json]:
    return [_column(table, column) for column in listings.listed_columns(table)]


def _column(table: Table, column: Column) -> Json:
    kind = "entity" if column.name == ID else column.kind
    own = column in table.columns
    return {"name": column.name, "kind": kind, "members": column.members, "field": own}


def table_named(world: World, name: str) -> Table:
    for table in _listed(world):
        if table.name == name:
            return table
    raise NotFound(f"This world has no table named {name!r}.")


def cells(table: Table, found: list[Row]) -> list[list[object]]:
    columns = listings.listed_columns(table)
    return [list(map(stored, columns, row)) for row in found]


def rows(shown: World, name: str, offset: int) -> Json:
    """Give one page of a table, with the latest events first. Past its end, give the last."""
    table, reader = table_named(shown, name), reader_of(shown)
    found = reader.rows(listings.page(table), [table], {"offset": offset, "most": PAGE + 1})
    if offset and not found:
        return rows(shown, name, max(0, reader.count(table) - 1) // PAGE * PAGE)
    return {
        "name": name,
        "columns": described_columns(table),
        "offset": offset,
        "rows": cells(table, found[:PAGE]),
        "more": len(found) > PAGE,
    }
