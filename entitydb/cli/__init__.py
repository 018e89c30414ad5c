"""The `entitydb` command. Each module here holds one group of its subcommands."""

import click

from entitydb.cli import (
    exchange,
    explaining,
    history,
    migrating,
    playing,
    reading,
    rendering,
    sweeping,
    viewing,
)
from entitydb.cli.failures import ReportingGroup


@click.group(
    "entitydb",
    cls=ReportingGroup,
    commands=[
        playing.run,
        sweeping.sweep,
        explaining.explain,
        reading.sql,
        reading.info,
        reading.show,
        viewing.view,
        history.verify,
        history.fork,
        history.diff,
        history.rewind,
        history.forget,
        rendering.render,
        migrating.revision,
        migrating.migrate,
        exchange.export,
        exchange.import_,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="entitydb")
def main() -> None:
    """Run simulations inside a database, and query any tick of them.

    \b
    GAME is a Python file, module:app, or a bundled example such as tanks.
    SAVE is a SQLite file or a URL such as postgresql://host/db?schema=run1.
    """
