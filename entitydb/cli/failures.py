"""The one place where exceptions become output.

Bad input gets a single message. An exception from the user's own Python keeps its traceback.
"""

import os
from typing import Any

import click

from entitydb import EntityDBError
from entitydb.cli.formats import printable
from entitydb.cli.streams import prepare_output
from entitydb.runtime.tracebacks import game_frames, game_traceback, original


class ReportingGroup(click.Group):
    """A command group that reports what its commands raise, and exits with status 1."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        prepare_output()  # before parsing, whose errors quote the arguments
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except EntityDBError as error:
            raise click.ClickException(_report(error)) from None
        except Exception as error:
            if game_frames(error) or isinstance(error, SyntaxError):
                click.echo(game_traceback(error), err=True, nl=False)
                ctx.exit(1)
            if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
                raise click.ClickException(printable(str(error))) from None  # a full disk, say
            raise  # click's own exits, a closed pipe, or a fault of ours


def _report(error: EntityDBError) -> str:
    """Print the traceback that belongs to an error, if any does, and return its message."""
    message = "\n".join(printable(line) for line in str(error).split("\n"))
    if trace := game_traceback(error):
        click.echo(trace, err=True, nl=False)
    elif frames := game_frames(original(error)):
        # With no traceback shown, this is the only pointer to the line that made the bad call.
        file = os.path.basename(frames[-1].tb_frame.f_code.co_filename)
        if f"{file}:" not in message:
            return f"{file}:{frames[-1].tb_lineno}: {message}"
    return message
