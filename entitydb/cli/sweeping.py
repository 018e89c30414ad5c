"""The `sweep` command."""

import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING

import click

from entitydb.cli.formats import FORMATS, printable
from entitydb.cli.options import COUNT, FORMAT, PLOT, UNTIL
from entitydb.exchange.numerals import MARKS
from entitydb.exchange.textfile import TextFile
from entitydb.schema.display import counted
from entitydb.schema.values import shown
from entitydb.settings import parse_choices
from entitydb.storage.results import save_plot
from entitydb.world.timeline import KEEP

if TYPE_CHECKING:
    from entitydb.sweeps.progress import Status

_SEEDS = re.compile(r"\s*(-?\d{1,30})(?:-(-?\d{1,30}))?\s*", re.ASCII)


def _read_seeds(_ctx: click.Context, _option: click.Parameter, text: str) -> Iterator[int]:
    spans = []
    for part in text.split(","):
        if not (match := _SEEDS.fullmatch(part)):
            raise click.BadParameter(f"Cannot read {shown(part)}. Write 1-100, 1,5,9 or 1-3,10.")
        first, last = int(match[1]), int(match[2] or match[1])
        if last < first:
            raise click.BadParameter(f"{part} runs backwards. Write {last}-{first}.")
        spans.append(range(first, last + 1))
    return (seed for span in spans for seed in span)


@click.command()
@click.argument("game")
@click.argument("target")
@click.option("--ticks", type=COUNT, required=True, metavar="N", help="Run each world to tick N.")
@click.option(
    "--seeds",
    default="0",
    callback=_read_seeds,
    metavar="LIST",
    help="Such as 1-100 or 1,5,9.  [default: 0]",
)
@click.option(
    "--set",
    "texts",
    multiple=True,
    metavar="Resource.field=a,b",
    help="Values to try for a field; repeatable.",
)
@click.option("--design", metavar="FILE.csv", help="Run each row of settings in this file.")
@click.option("--decimal", type=click.Choice(MARKS), help="The design's decimal mark, if in doubt.")
@click.option("--ignore", multiple=True, metavar="HEADING", help="Skip a design's column.")
@click.option("--encoding", metavar="NAME", help="The design's encoding, if it is not detected.")
@click.option(
    "--measure", "queries", multiple=True, metavar="SQL", help="Ask each world this; repeatable."
)
@click.option(
    "--every",
    type=click.IntRange(min=1),
    metavar="N",
    help="Measure at tick 0 and each Nth, not at the end.",
)
@UNTIL
@click.option(
    "--record-every",
    type=COUNT,
    metavar="N",
    help="Keep every Nth tick of each world, or with 0 none.  [default: 1]",
)
@click.option(
    "--workers",
    type=click.IntRange(min=1),
    metavar="N",
    help="Local processes.  [default: one per core]",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
@FORMAT
@PLOT
def sweep(
    game: str,
    target: str,
    ticks: int,
    seeds: Iterator[int],
    texts: tuple[str, ...],
    design: str | None,
    decimal: str | None,
    ignore: tuple[str, ...],
    encoding: str | None,
    queries: tuple[str, ...],
    every: int | None,
    until: str | None,
    record_every: int | None,
    workers: int | None,
    scheduler: str | None,
    style: str,
    plot: str | None,
) -> None:
    """Run GAME for each seed and setting; print one table.

    TARGET is a folder, or a PostgreSQL URL whose schema starts the name of each world's. Worlds
    that are there already are resumed or reused. With :memory:, no world is saved.
    """
    from entitydb.sweeps.cluster import dask_executor
    from entitydb.sweeps.design import read_design
    from entitydb.sweeps.driving import carry_out, executing
    from entitydb.sweeps.grid import combine, full_grid
    from entitydb.sweeps.observations import Observations
    from entitydb.sweeps.planning import make_plan
    from entitydb.sweeps.shipping import Game

    if scheduler is not None and workers is not None:
        raise click.UsageError("--workers counts local processes. Drop it, or --scheduler.")
    if design is None and (decimal or ignore or encoding):
        raise click.UsageError("--decimal, --ignore and --encoding are for a --design.")
    if plot is not None and not queries and until is None:
        raise click.UsageError("There would be nothing to --plot. Give a --measure.")
    kept = KEEP if record_every is None else record_every or None
    with _stoppable(), redirect_stdout(sys.stderr):  # what a game prints must not spoil the table
        loaded = Game(game, Observations.checked(queries, every, until))
        axes = full_grid(loaded.app, parse_choices(loaded.app, texts))
        if design is not None:
            file = TextFile(design, encoding)
            axes.insert(0, read_design(loaded.app, file, MARKS.get(decimal or ""), ignore))
            if file.assumed:
                click.echo("The design is not UTF-8, and was read as Windows-1252.", err=True)
        place = None if target == ":memory:" else target
        plan = make_plan(loaded, place, ticks, combine(axes, seeds), kept)
        with executing(None, workers) if scheduler is None else dask_executor(scheduler) as running:
            table, status = carry_out(plan, running, progress=True)
    sys.stdout.writelines(FORMATS[style](table.columns, table))
    sys.stdout.flush()
    _summarize(status)
    if plot is not None:
        save_plot(table, plot)
    if status.failed:
        raise click.exceptions.Exit(1)


def _summarize(status: "Status") -> None:
    if status.doubt:
        click.echo(f"Warning: {printable(status.doubt)}", err=True)
    counts = {"ran": status.done - status.reused - status.failed}
    counts |= {"reused": status.reused, "failed": status.failed}
    told = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    click.echo(f"Swept {counted(status.total, 'run')} in {status.seconds:.1f} s: {told}.", err=True)


@contextmanager
def _stoppable() -> Iterator[None]:
    """Treat SIGTERM, which a batch system sends when time is up, like Ctrl-C."""
    stopped_by = signal.SIGINT

    def terminate(_number: int, _frame: object) -> None:
        nonlocal stopped_by
        stopped_by = signal.SIGTERM
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    except KeyboardInterrupt as stop:
        click.echo("\n".join(getattr(stop, "__notes__", ["Stopped."])), err=True)
        raise click.exceptions.Exit(128 + stopped_by) from None
    finally:
        signal.signal(signal.SIGTERM, before)
