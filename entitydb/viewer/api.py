"""The JSON API. Each request is one read transaction, so an answer is one whole tick."""

from collections.abc import Callable, Mapping
from typing import Any

from entitydb import InvalidValue, World
from entitydb.history import ticks as readable
from entitydb.schema.values import INT_MAX
from entitydb.viewer import charts, console, details, pictures, ticks
from entitydb.viewer.save import Save
from entitydb.viewer.wire import Json
from entitydb.world.internals import store_of

Asked = Mapping[str, Any]


def _number(asked: Asked, name: str) -> int | None:
    if asked.get(name) is None:
        return None
    text = str(asked[name])
    if not (text.isascii() and text.isdigit() and len(text) < 20 and int(text) <= INT_MAX):
        raise InvalidValue(f"{name} must be a whole number from 0 on, not {text[:40]!r}.")
    return int(text)


def _text(asked: Asked, name: str) -> str:
    text = asked.get(name)
    if not isinstance(text, str):
        raise InvalidValue(f"This request needs {name}, as text.")
    return text


def _shown(world: World, asked: Asked) -> World:
    """Give the tick asked for. If it was not kept, the one before, or with `forward`, after."""
    tick = _number(asked, "tick")
    nearest = readable.at_or_after if asked.get("forward") else readable.at_or_before
    return world.at(world.tick if tick is None else nearest(store_of(world), tick))


def outline(save: Save, asked: Asked) -> Json:
    with save.reading("details") as world:
        return {"label": save.label, "renders": save.renders} | details.outline(world)


def frame(save: Save, asked: Asked) -> Json:
    with save.reading("frames") as world:
        shown = _shown(world, asked)
        answer: Json = {"tick": shown.tick, "time": shown.time}
        if asked.get("plot"):
            return answer | pictures.plot(shown, asked["plot"], asked.get("color", ""))
        return answer | (pictures.drawing(shown) if save.renders and asked.get("draw") else {})


def overview(save: Save, asked: Asked) -> Json:
    with save.reading("details") as world:
        shown = _shown(world, asked)
        return {"tick": shown.tick, "counts": charts.census(shown)} | details.overview(world, shown)


def entity(save: Save, asked: Asked) -> Json:
    with save.reading("details") as world:
        shown = _shown(world, asked)
        return {"tick": shown.tick} | details.entity(world, shown, _number(asked, "entity") or 0)


def rows(save: Save, asked: Asked) -> Json:
    with save.reading("details") as world:
        shown, offset = _shown(world, asked), _number(asked, "offset") or 0
        return {"tick": shown.tick} | details.rows(shown, _text(asked, "table"), offset)


def marks(save: Save, asked: Asked) -> Json:
    with save.reading("details") as world:
        return ticks.marks(world)


def series(save: Save, asked: Asked) -> Json:
    with save.reading("series") as world:
        name, field = _text(asked, "table"), _text(asked, "field")
        return charts.series(world, name, field, _number(asked, "entity"))


def counts(save: Save, asked: Asked) -> Json:
    with save.reading("counts") as world:
        return charts.counts(world)


def sql(save: Save, asked: Asked) -> Json:
    tick, selected = _number(asked, "tick"), _number(asked, "entity")
    return console.run(save.target, _text(asked, "sql"), tick, selected)


Endpoint = Callable[[Save, Asked], Json]
READS: list[Endpoint] = [outline, frame, overview, entity, rows, marks, series, counts]
