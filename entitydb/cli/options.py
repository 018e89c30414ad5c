"""Options and value types that several commands share."""

import click

from entitydb.cli.formats import FORMATS
from entitydb.plots.drawing import check_file


def _check_plot(_ctx: click.Context, _option: click.Parameter, file: str | None) -> str | None:
    if file is not None:
        check_file(file)
    return file


COUNT = click.IntRange(min=0)
FORMAT = click.option(
    "--format", "style", type=click.Choice(FORMATS), default="table", help="How to print the rows."
)
UNTIL = click.option(
    "--until", metavar="SQL", help="Stop after the first tick at which this query gives true."
)
PLOT = click.option(
    "--plot", callback=_check_plot, metavar="FILE", help="Also draw the rows, to a .png or .svg."
)
