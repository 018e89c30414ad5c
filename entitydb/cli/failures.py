"""The one place where exceptions become output.

Bad input gets a single message. An exception from the user's own Python keeps its traceback.
"""

import os
import sys
import traceback
from types import TracebackType
from typing import Any

import click

from entitydb import EntityDBError, TickError
from entitydb.cli.formats import printable

_NOT_THE_GAME = {"entitydb", "click", "sqlalchemy", "alembic", "psycopg", "rich"}


class ReportingGroup(click.Group):
    """A command group that reports what its commands raise, and exits with status 1."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except EntityDBError as error:
            raise click.ClickException(_report(error)) from None
        except Exception as error:
            if _game_frames(error) or isinstance(error, SyntaxError):
                _print_traceback(error)
                ctx.exit(1)
            if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
                raise click.ClickException(printable(str(error))) from None  # a full disk, say
            raise  # click's own exits, a closed pipe, or a fault of ours


def _report(error: EntityDBError) -> str:
    """Print the traceback that belongs to an error, if any does, and return its message."""
    message = "\n".join(printable(line) for line in str(error).split("\n"))
    cause = error._user_error if isinstance(error, TickError) else None
    if cause is not None and not isinstance(cause, EntityDBError):
        _print_traceback(cause)
    elif frames := _game_frames(cause or error):
        # With no traceback shown, this is the only pointer to the line that made the bad call.
        file = os.path.basename(frames[-1].tb_frame.f_code.co_filename)
        if f"{file}:" not in message:
            return f"{file}:{frames[-1].tb_lineno}: {message}"
    return message


def _print_traceback(error: BaseException) -> None:
    """Print a traceback that starts in the user's code, as if Python had run that directly."""
    frames = _game_frames(error)
    lines = traceback.format_exception(type(error), error, frames[0] if frames else None)
    click.echo("".join(lines), err=True, nl=False)


def _game_frames(error: BaseException) -> list[TracebackType]:
    frames, entry = [], error.__traceback__
    while entry is not None:
        package = entry.tb_frame.f_globals.get("__name__", "").partition(".")[0]
        generated = entry.tb_frame.f_code.co_filename.startswith("<")  # a dataclass's __init__
        if not (generated or package in _NOT_THE_GAME or package in sys.stdlib_module_names):
            frames.append(entry)
        entry = entry.tb_next
    return frames
