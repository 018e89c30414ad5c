"""The picture of one tick: what the game's render systems draw, or a plot of coordinates."""

import traceback
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from entitydb import EntityDBError, NotFound, SaveError, World
from entitydb.databases.clauses import Element, Parameter
from entitydb.history import summaries
from entitydb.schema.tables import ID, Table
from entitydb.schema.values import INT_MAX, Row
from entitydb.storage.relations import live
from entitydb.viewer.canvas import MOST_SHAPES, RecordingCanvas
from entitydb.viewer.wire import EXACT, Json, packed, plain, stored
from entitydb.world.internals import reader_of, render, saved_tables, store_of

MOST_ENTITIES = 20_000
_MOST_READ = 2 * MOST_ENTITIES + 1  # an epoch holds up to twice its table
TAGS = "*"  # colour by which tags an entity has
_PRIME, _SCATTER = 1_000_003, 618_035  # near the golden ratio, which spreads neighbours evenly


@dataclass(frozen=True)
class Sample:
    """A share of the entities, chosen by id so that the same ones show at every tick."""

    cut: int = _PRIME

    @classmethod
    def of(cls, total: int) -> "Sample":
        return cls(min(_PRIME, _PRIME * MOST_ENTITIES // max(total, 1)))

    def holds(self, entity: int) -> bool:
        return entity * _SCATTER % _PRIME < self.cut

    def __call__(self, ids: Element) -> Element:
        """Test a column of ids as `holds` does. Equal samples share their statements."""
        return ids % _PRIME * _SCATTER % _PRIME < self.cut if self.cut < _PRIME else sa.true()


def axes(table: Table) -> tuple[str, ...]:
    """Name the two fields by which a component can be plotted, if it can be."""
    numbers = {column.name for column in table.columns if column.kind in ("int", "float")}
    return table.space[:2] or (("x", "y") if {"x", "y"} <= numbers else ())


def drawing(shown: World) -> Json:
    """Run the render systems. If one fails, give what was drawn until then, and the reason."""
    total = len(shown)
    canvas = RecordingCanvas(Sample.of(total).holds)
    picture: Json = {}
    try:
        render(shown, canvas, canvas.on_entity)
    except SaveError:
        raise
    except Exception as error:
        picture["error"] = f"A render system failed. {_describe(error)}"
    if total > MOST_ENTITIES:
        picture["note"] = f"Showing a sample of about {MOST_ENTITIES:,} of {total:,} entities."
    if canvas.overflowed:
        picture["note"] = f"Showing only the first {MOST_SHAPES:,} shapes."
    return picture | {"extent": canvas.area, "shapes": canvas.shapes}


def _describe(error: Exception) -> str:
    text = str(error) if isinstance(error, EntityDBError) else f"{type(error).__name__}: {error}"
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__", "").partition(".")[0] != "entitydb":
            return f"{frame.f_code.co_filename}:{line}, in {frame.f_code.co_name}: {text}"
    return text


def plot(shown: World, name: str, color: str) -> Json:
    """Give a component's points as columns. `color` is `table.field`, a table, or `TAGS`."""
    table = reader_of(shown).resolve(name)
    if not axes(table):
        raise NotFound(f"{name} cannot be plotted: it has no space and no numbers named x and y.")
    picture: Json = {"plot": name, "color": color}
    sample = Sample()
    rows = _rows(shown, table, axes(table), sample, _MOST_READ)
    if rows is None or len(rows) > MOST_ENTITIES:
        total = reader_of(shown).count(table)
        sample = Sample.of(total)
        rows = _rows(shown, table, axes(table), sample) or []
        if len(rows) < total:
            picture["note"] = f"Showing a sample of {len(rows):,} of {total:,} entities."
    if any(table.column(axis).optional for axis in axes(table)):
        rows = [row for row in rows if None not in row]
    ids, xs, ys = ([row[place] for row in rows] for place in (0, 2, 3))
    values = _values(shown, color, sample) if color else {}
    return picture | {
        "points": {
            "ids": ids if max(ids, default=0) < EXACT else list(map(plain, ids)),
            "x": packed(xs),
            "y": packed(ys),
            "values": list(map(values.get, ids)),
        }
    }


def _rows(
    shown: World, table: Table, fields: tuple[str, ...], sample: Sample, most: int = INT_MAX
) -> list[Row] | None:
    """Give each sampled entity's id, 0 and fields, or None if that means reading too many rows."""
    store = store_of(shown)
    if reader_of(shown).in_past:
        return summaries.scan_at(store, table, fields, shown.tick, sample, most)
    found = store.db.rows(_live_rows(table, fields, sample), {"most": most})
    return found if len(found) < most else None


@lru_cache(maxsize=256)
def _live_rows(table: Table, fields: tuple[str, ...], sample: Sample) -> sa.Select[Any]:
    row = live(table).c
    rows = sa.select(row[ID], sa.literal_column("0"), *(row[name] for name in fields))
    return rows.where(sample(row[ID])).order_by(row[ID]).limit(Parameter("most", "int"))


def _values(shown: World, color: str, sample: Sample) -> dict[int, Any]:
    def rows(table: Table, *fields: str) -> list[Row]:
        return _rows(shown, table, fields, sample) or []

    if color == TAGS:
        tags: dict[int, str] = {}
        for tag in (table for table in saved_tables(shown, "component") if not table.columns):
            for entity, _ in rows(tag):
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
