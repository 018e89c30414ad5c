"""The picture of one tick with no game code: dots at coordinates, a grid's cells, and links."""

from collections import Counter
from typing import Any

from entitydb import NotFound, World
from entitydb.schema.tables import ENDS, Table
from entitydb.schema.values import Row
from entitydb.viewer import listings, sampling
from entitydb.viewer.layout import Layouts
from entitydb.viewer.sampling import Sample
from entitydb.viewer.view import Request, View
from entitydb.viewer.wire import Json, packed, plain_ids, stored
from entitydb.world.internals import reader_of, saved_tables

TAGS = "*"  # colour by which tags an entity has
MOST_CELLS = 100_000
MOST_LINKS = 50_000


def axes(table: Table) -> tuple[str, ...]:
    """Name the two columns by which a component can be plotted, if it can be."""
    numbers = {column.name for column in table.columns if column.kind in ("int", "float")}
    vectors = [f for f in table.fields if f.part_names[:2] == ("x", "y")]
    named = [("x", "y"), *((f.columns[0].name, f.columns[1].name) for f in vectors)]
    return table.space[:2] or next((pair for pair in named if {*pair} <= numbers), ())


def companions(world: World, table: Table) -> list[str]:
    """Name the components of a table's first entity, or of a first link's two ends."""
    reader = reader_of(world)
    first = reader.rows(listings.page(table), [table], {"offset": 0, "most": 1})
    if not first:
        return []
    entities = (
        [first[0][1 + table.names.index(end)] for end in ENDS] if table.link else first[0][:1]
    )
    held = saved_tables(world, "component")
    counts = Counter(t.name for t in held for n in entities if reader.fields(t, n) is not None)
    return [name for name, count in counts.items() if count == len(entities)]


def plot(view: View, request: Request) -> Json:
    """Give the `dots` of a component or network, with its links, and the `cells` of a grid."""
    shown, picture = view.shown, Json()
    notes: list[str] = []
    if name := request.text("cells", ""):
        color = request.text("cell_color", "")
        picture["cells"] = _layer(shown, name, color, MOST_CELLS, "cells", notes)
    if name := request.text("plot", ""):
        color, table = request.text("color", ""), reader_of(shown).resolve(name)
        if table.link and not axes(table):
            picture["dots"] = _network(view, request.layouts, table, color, notes)
        else:
            picture["dots"] = _layer(shown, name, color, sampling.MOST_ENTITIES, "entities", notes)
        linking = [table for table in saved_tables(shown, "component") if table.link]
        picture["links"] = [_links(shown, table, notes) for table in linking]
    return picture | ({"note": " ".join(notes)} if notes else {})


def _sampled(
    shown: World, table: Table, fields: tuple[str, ...], most: int, noun: str, notes: list[str]
) -> tuple[list[Row], Sample]:
    rows, sample, total = sampling.sampled(shown, table, fields, most)
    if len(rows) < total:
        notes.append(f"Showing a sample of {len(rows):,} of {total:,} {noun}.")
    return rows, sample


def _layer(shown: World, name: str, color: str, most: int, noun: str, notes: list[str]) -> Json:
    table = reader_of(shown).resolve(name)
    if not axes(table):
        raise NotFound(f"{name} cannot be plotted: it has no space and no numbers named x and y.")
    rows, sample = _sampled(shown, table, axes(table), most, noun, notes)
    if any(table.column(axis).optional for axis in axes(table)):
        rows = [row for row in rows if None not in row]
    return _points_of(shown, name, rows, color, sample, notes)


def _network(view: View, layouts: Layouts, link: Table, color: str, notes: list[str]) -> Json:
    """The nodes are the links' ends, and all other holders of a component that ends have."""
    shown, everything = view.shown, Sample()
    edges = [row[2:] for row in sampling.sampled(shown, link, ENDS, MOST_LINKS)[0]]
    nodes = {end for edge in edges for end in edge}
    kinds = [reader_of(shown).resolve(name) for name in companions(view.world, link)]
    if kinds:
        kind = max(kinds, key=reader_of(view.world).count)
        holders, _ = _sampled(shown, kind, (), sampling.MOST_ENTITIES, "nodes", notes)
        nodes.update(row[0] for row in holders)
    places = layouts.places(link.name, sorted(nodes), edges, lambda: _all_edges(view, link))
    rows = [(node, 0, *place) for node, place in places.items()]
    return _points_of(shown, link.name, rows, color, everything, notes) | {"laid_out": True}


def _all_edges(view: View, link: Table) -> list[Row]:
    """Give the edges from which a layout is made, whichever tick is shown first."""
    return [row[2:] for row in sampling.sampled(view.world, link, ENDS, MOST_LINKS)[0]]


def _links(shown: World, table: Table, notes: list[str]) -> Json:
    rows, _ = _sampled(shown, table, ENDS, MOST_LINKS, "links", notes)
    ids, sources, targets = (plain_ids([row[place] for row in rows]) for place in (0, 2, 3))
    directed = table.link == "directed"
    return {"ids": ids, "sources": sources, "targets": targets, "directed": directed}


def _points_of(
    shown: World, name: str, rows: list[Row], color: str, sample: Sample, notes: list[str]
) -> Json:
    ids, xs, ys = ([row[place] for row in rows] for place in (0, 2, 3))
    try:
        values = _values(shown, color, sample) if color else {}
    except NotFound as error:  # the other world may have it
        notes.append(str(error))
        values = {}
    points = {"ids": plain_ids(ids), "x": packed(xs), "y": packed(ys)}
    return points | {"name": name, "color": color, "values": list(map(values.get, ids))}


def _values(shown: World, color: str, sample: Sample) -> dict[int, Any]:
    """Give each entity's value of `table.field`, of a table, or of `TAGS`."""

    def rows(table: Table, *fields: str) -> list[Row]:
        return sampling.rows(shown, table, fields, sample)

    if color == TAGS:
        tags: dict[int, str] = {}
        for tag in sorted(saved_tables(shown, "component"), key=lambda table: table.name):
            for entity, _ in () if tag.columns else rows(tag):
                tags[entity] = f"{tags[entity]} + {tag.name}" if entity in tags else tag.name
        return tags
    name, _, field = color.partition(".")
    table = reader_of(shown).resolve(name)
    if not field:
        return {entity: name for entity, _ in rows(table)}
    if field not in table.names:
        raise NotFound(f"{name} has no field named {field!r}.")
    column, found = table.column(field), rows(table, field)
    sent = {value: stored(column, value) for value in {row[2] for row in found}}
    return {entity: sent[value] for entity, _, value in found}
