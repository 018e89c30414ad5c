"""The JSON API.

A request is one read transaction on each save. Its answer has a part for each world, and each part
says which world, line of history and tick it is from. The page labels what it shows from that.
"""

import time
from collections.abc import Callable
from functools import partial

from entitydb import EntityDBError, InvalidValue, SaveError
from entitydb.viewer import charts, comparison, console, details, drawings, inspector, plots, ticks
from entitydb.viewer.view import Request, View, viewing
from entitydb.viewer.wire import Json

Endpoint = Callable[[Request], Json]
Part = Callable[[View, Request], Json]
Whole = Callable[[list[View], Request], Json]  # may hold a part for each of the `worlds`


def _answer(lane: str | None, part: Part | None, whole: Whole | None, request: Request) -> Json:
    started = time.perf_counter()
    with viewing(request, lane) as (tick, views):
        sources = [view.source() for view in views]  # first, as an error may end the transaction
        answer = whole(views, request) if whole else {}
        parts = answer.get("worlds") or [_tried(part, view, request) for view in views]
    worlds = [source | found for source, found in zip(sources, parts, strict=True)]
    return answer | {"tick": tick, "worlds": worlds, "cost": time.perf_counter() - started}


def _tried(part: Part | None, view: View, request: Request) -> Json:
    """What one world lacks, such as a table, must not hide the other's answer."""
    try:
        return part(view, request) if part else {}
    except SaveError:
        raise
    except EntityDBError as error:
        return {"error": str(error)}


def _entity(view: View, request: Request) -> Json:
    return inspector.entity(view.world, view.shown, request.number("entity") or 0)


def _overview(view: View, request: Request) -> Json:
    return {"counts": charts.census(view.shown)} | inspector.overview(view.world, view.shown)


def _rows(view: View, request: Request) -> Json:
    return details.rows(view.shown, request.text("table"), request.number("offset") or 0)


def _series(views: list[View], request: Request) -> Json:
    worlds = [view.world for view in views]

    def part(view: View, request: Request) -> Json:
        name, field = request.text("table"), request.text("field")
        return charts.series(view.world, worlds, name, field, request.number("entity"))

    return {"worlds": [_tried(part, view, request) for view in views]}


def _counts(views: list[View], _: Request) -> Json:
    return {"worlds": charts.counts([view.world for view in views])}


def _wait(request: Request) -> Json:
    if (place := request.number("world") or 0) >= len(request.saves):
        raise InvalidValue(f"There is no world {place}: they count from 0.")
    return {"news": request.saves[place].wait(request.text("cursor"))}


READS: dict[str, Endpoint] = {
    "outline": partial(_answer, "details", details.outline, comparison.missing),
    "drawing": partial(_answer, "drawings", drawings.drawing, None),
    "frame": partial(_answer, "frames", plots.plot, None),
    "overview": partial(_answer, "details", _overview, None),
    "entity": partial(_answer, "details", _entity, None),
    "rows": partial(_answer, "details", _rows, None),
    "marks": partial(_answer, "details", lambda view, _: ticks.marks(view.world), None),
    "series": partial(_answer, "series", None, _series),
    "counts": partial(_answer, "counts", None, _counts),
    "divergence": partial(_answer, "search", None, comparison.first_difference),
    "differing": partial(_answer, "differences", None, comparison.differing),
    "wait": _wait,
}
SQL: Endpoint = partial(_answer, None, console.run, None)
