"""The commands that bring a save into line with changed code: `revision` and `migrate`."""

import logging
import os
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from entitydb.app import definition_of
from entitydb.cli.formats import printable
from entitydb.errors import InvalidValue
from entitydb.games import load_game
from entitydb.migration import drafting, upgrading


class _Echo(logging.Handler):
    """Prints what a migration logs: its steps to stdout, and its warnings to stderr."""

    def emit(self, record: logging.LogRecord) -> None:
        click.echo(printable(record.getMessage()), err=record.levelno > logging.INFO)


@contextmanager
def announcing() -> Iterator[None]:
    """Print the migrations that a block makes."""
    log, handler = upgrading.log, _Echo()
    level, propagate = log.level, log.propagate
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False  # a game that sets up logging would show each line twice
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagate


def _section(title: str, items: Sequence[str]) -> None:
    if items:
        click.echo(title)
        lines = (line.expandtabs(4).rstrip() for item in items for line in item.split("\n"))
        click.echo(textwrap.indent("\n".join(map(printable, lines)), "  "))


@click.command()
@click.argument("game")
@click.argument("save")
@click.option("--message", "-m", required=True, metavar="TEXT", help="What the revision is for.")
def revision(game: str, save: str, message: str) -> None:
    """Write a revision for the unsafe changes between SAVE and GAME."""
    if not message.strip():
        raise click.BadParameter("say what the revision is for.", param_hint="--message")
    definition = definition_of(load_game(game))
    if definition.migrations is None:
        raise InvalidValue(
            'The game names no folder for revisions. Write App(..., migrations="migrations").'
        )
    path, calls = drafting.write_revision(save, definition.tables, definition.migrations, message)
    name = printable(os.path.relpath(path))
    if not calls:
        click.echo(f"Wrote {name}, with no operations: no change to a type needs one.")
        click.echo("Add your own before the game next opens a save, or delete the file.")
        return
    _section(f"Wrote {name}:", calls)
    if any(call.endswith("using=...)") for call in calls):
        click.echo("Replace each `using=...` with a SQL expression over the row's fields.")
    click.echo("It runs when the game next opens a save. Preview it with migrate --dry-run.")


@click.command()
@click.argument("game")
@click.argument("save")
@click.option(
    "--dry-run", is_flag=True, help="Print the plan, the losses and the SQL; change nothing."
)
@click.option("--stamp", is_flag=True, help="Count pending revisions as done, and do not run them.")
def migrate(game: str, save: str, dry_run: bool, stamp: bool) -> None:
    """Give SAVE the pending revisions and safe changes of GAME."""
    definition = definition_of(load_game(game))
    report = upgrading.migrate(save, definition.tables, definition.migrations, dry_run, stamp)
    if not report.steps:
        click.echo("The save already matches the code.")
    elif dry_run:
        _section("Plan:", report.steps)
        _section("Would be lost:", report.losses or ["nothing"])
        _section("SQL:", [f"{sql};" for sql in report.sql])
        click.echo("This was a dry run: the save is unchanged.")
    else:
        _section("Migrated:", report.steps)
        _section("Lost:", report.losses)
