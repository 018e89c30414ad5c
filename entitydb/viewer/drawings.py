"""What the game's render systems draw of one tick."""

import traceback

from entitydb import App, EntityDBError, SaveError
from entitydb.app import definition_of
from entitydb.storage.differences import differences
from entitydb.storage.store import Store
from entitydb.viewer import sampling
from entitydb.viewer.canvas import MOST_SHAPES, RecordingCanvas
from entitydb.viewer.view import Request, View
from entitydb.viewer.wire import Json
from entitydb.world.internals import render


def fitness(app: App | None, store: Store) -> Json:
    """Tell whether a game `renders` a save, or else why it does not fit it."""
    systems = [s for s in definition_of(app).systems if s.renders] if app else []
    used = {table.name: table for system in systems for table in system.tables if table.public}
    saved = store.catalog.tables
    absent = [name for name in used if name not in saved]
    found = [d for name in used if name in saved for d in differences(saved[name], used[name])]
    if absent and (len(absent) == len(used) or any(used[n].role == "resource" for n in absent)):
        found.append(f"the save has no {', '.join(absent)}")
    if found:
        advice = "Give --game the code that made it."
        misfit = f"The game does not match {store.db.label}: {'; '.join(found)}. {advice}"
        return {"renders": False, "misfit": misfit}
    return {"renders": bool(systems)}


def drawing(view: View, _: Request) -> Json:
    """Run the render systems. If one fails, give what was drawn until then, and the reason."""
    fit = fitness(view.save.app, view.store)
    if not fit["renders"]:
        return {"shapes": [], "error": fit.get("misfit", "To draw this world, give --game.")}
    total, most = len(view.shown), sampling.MOST_ENTITIES
    canvas = RecordingCanvas(sampling.Sample.of(total, most).holds)
    picture: Json = {}
    try:
        render(view.shown, canvas, canvas.on_entity)
    except SaveError:
        raise
    except Exception as error:
        picture["error"] = f"A render system failed. {_describe(error)}"
    if total > most:
        picture["note"] = f"Showing a sample of about {most:,} of {total:,} entities."
    if canvas.overflowed:
        picture["note"] = f"Showing only the first {MOST_SHAPES:,} shapes."
    return picture | {"extent": canvas.area, "shapes": canvas.shapes}


def _describe(error: Exception) -> str:
    text = str(error) if isinstance(error, EntityDBError) else f"{type(error).__name__}: {error}"
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__", "").partition(".")[0] != "entitydb":
            return f"{frame.f_code.co_filename}:{line}, in {frame.f_code.co_name}: {text}"
    return text
