"""Options and value types that several commands share."""

import click

from entitydb.cli.formats import FORMATS

COUNT = click.IntRange(min=0)
FORMAT = click.option(
    "--format", "style", type=click.Choice(FORMATS), default="table", help="How to print the rows."
)
