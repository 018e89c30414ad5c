"""Show an exception as the game's author needs it: from the first frame of their own code."""

import os
import sys
import traceback
from types import TracebackType

from entitydb.errors import EntityDBError, TickError

_NOT_THE_GAME = {"entitydb", "click", "sqlalchemy", "alembic", "psycopg", "rich"}
_GENERATED = ("<string>", "<frozen ")  # the files of a dataclass's __init__, and of importlib


def original(error: BaseException) -> BaseException:
    """Give what the game's Python raised, if that is why a tick failed, or else the error."""
    if isinstance(error, TickError) and error._user_error is not None:
        return error._user_error
    return error


def game_frames(error: BaseException) -> list[TracebackType]:
    """List the frames of a traceback that belong to the game or to a library that it called."""
    frames, entry = [], error.__traceback__
    while entry is not None:
        package = entry.tb_frame.f_globals.get("__name__", "").partition(".")[0]
        generated = entry.tb_frame.f_code.co_filename.startswith(_GENERATED)
        if not (generated or package in _NOT_THE_GAME or package in sys.stdlib_module_names):
            frames.append(entry)
        entry = entry.tb_next
    return frames


def game_line(error: BaseException) -> str:
    """Name the line at which an error arose, as the messages of a compiled system begin."""
    if not (frames := game_frames(error)):
        return ""
    return f"{os.path.basename(frames[-1].tb_frame.f_code.co_filename)}:{frames[-1].tb_lineno}: "


def game_traceback(error: BaseException) -> str:
    """Write the traceback as if Python had run the game directly. Our own errors need none."""
    error = original(error)
    if isinstance(error, EntityDBError):
        return ""
    if frames := game_frames(error):
        start: TracebackType | None = frames[0]
    elif isinstance(error, SyntaxError):  # it names its own file and line
        start = None
    else:  # a fault of ours, so every frame matters
        start = error.__traceback__
    return "".join(traceback.format_exception(type(error), error, start))
