"""The picture of one tick: what the game's render systems draw, or a plot of coordinates."""

import traceback
from dataclasses import dataclass
from typing import Any

from entitydb import EntityDBError, NotFound, SaveError, World
from entitydb.declare.tables import ID, Table
from entitydb.declare.values import Row
from entitydb.dialects.text import quote, quoted
from entitydb.viewer.canvas import MOST_SHAPES, RecordingCanvas
from entitydb.viewer.wire import Json, plain, stored

MOST_ENTITIES = 20_000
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

    @property
    def sql(self) -> str:
        test = f" WHERE {ID} % {_PRIME} * {_SCATTER} % {_PRIME} < {self.cut}"
        return test if self.cut < _PRIME else ""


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
        shown._draw_on(canvas, canvas.on_entity)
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
    table = shown._reader.resolve(name)
    if not axes(table):
        raise NotFound(f"{name} cannot be plotted: it has no space and no numbers named x and y.")
    picture: Json = {}
    sample = Sample()
    rows = _rows(shown, table, axes(table), f" LIMIT {MOST_ENTITIES + 1}")
    if len(rows) > MOST_ENTITIES:
        total = shown._reader.rows(f"SELECT count(*) FROM {quote(name)}", [table])[0][0]
        sample = Sample.of(total)
        rows = _rows(shown, table, axes(table), f"{sample.sql} LIMIT {2 * MOST_ENTITIES}")
        picture["note"] = f"Showing a sample of {len(rows):,} of {total:,} entities."
    rows = sorted(row for row in rows if None not in row)
    ids, xs, ys = zip(*rows, strict=True) if rows else ((), (), ())
    values = _values(shown, color, sample) if color else {}
    points = {"ids": list(map(plain, ids)), "x": xs, "y": ys, "values": list(map(values.get, ids))}
    return picture | {"points": points, "plot": name, "color": color}


def _rows(shown: World, table: Table, fields: tuple[str, ...], rest: str) -> list[Row]:
    sql = f"SELECT {quoted((ID, *fields))} FROM {quote(table.name)}{rest}"
    return shown._reader.rows(sql, [table])


def _values(shown: World, color: str, sample: Sample) -> dict[int, Any]:
    if color == TAGS:
        tags: dict[int, str] = {}
        for tag in (table for table in shown._tables("component") if not table.columns):
            for (entity,) in _rows(shown, tag, (), sample.sql):
                tags[entity] = f"{tags[entity]} + {tag.name}" if entity in tags else tag.name
        return tags
    name, _, field = color.partition(".")
    table = shown._reader.resolve(name)
    if not field:
        return {entity: name for (entity,) in _rows(shown, table, (), sample.sql)}
    if field not in table.names:
        raise NotFound(f"{name} has no field named {field!r}.")
    column = table.column(field)
    rows = _rows(shown, table, (field,), sample.sql)
    return {entity: stored(column, value) for entity, value in rows}
