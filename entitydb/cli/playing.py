"""The `run` command: create or resume a save, and step it."""

import math
import re
import shlex
import time
from collections.abc import Iterable
from typing import Any

import click

from entitydb import App, World
from entitydb.app import definition_of, with_setup
from entitydb.cli.formats import literal
from entitydb.cli.migrating import announcing
from entitydb.cli.options import COUNT, UNTIL
from entitydb.cli.profiling import profile_lines
from entitydb.cli.stepping import play
from entitydb.errors import InvalidValue, NoSave
from entitydb.games import load_game
from entitydb.schema.display import counted
from entitydb.schema.tables import Table
from entitydb.settings import Settings, apply_settings, parse_settings, starting_values
from entitydb.world.internals import saved_tables, start_profile, store_of
from entitydb.world.until import check_until

_PASSWORD = re.compile(r"://[^/@]*:[^/@]*@|[?&]password=")


def _check_rate(_ctx: click.Context, _option: click.Parameter, rate: float | None) -> float | None:
    if rate is not None and not 0 < rate < math.inf:  # FloatRange would let NaN through
        raise click.BadParameter(f"{rate} is not a positive number.")
    return rate


@click.command()
@click.argument("game")
@click.argument("save")
@click.option("--ticks", type=COUNT, required=True, metavar="N", help="Run N more ticks.")
@UNTIL
@click.option("--seed", type=int, metavar="N", help="Seed of a new save.  [default: 0]")
@click.option(
    "--set", "texts", multiple=True, metavar="Resource.field=value", help="Set a field; repeatable."
)
@click.option(
    "--record-every",
    type=COUNT,
    metavar="N",
    help="Keep every Nth tick of a new save, or with 0 none.  [default: 1]",
)
@click.option(
    "--rate", type=float, callback=_check_rate, metavar="HZ", help="Most ticks to run a second."
)
@click.option("--python", is_flag=True, help="Call systems as Python, for a debugger.")
@click.option("--profile", is_flag=True, help="Then print what each system cost.")
def run(
    game: str,
    save: str,
    ticks: int,
    until: str | None,
    seed: int | None,
    texts: tuple[str, ...],
    record_every: int | None,
    rate: float | None,
    python: bool,
    profile: bool,
) -> None:
    """Create or resume SAVE, and run GAME for more ticks."""
    app = load_game(game)
    options: dict[str, Any] = {"python": python}
    if seed is not None:
        options["seed"] = seed
    if record_every is not None:
        options["record_every"] = record_every or None
    with _open(app, save, parse_settings(app, texts), until, options) as world:
        costs = start_profile(world) if profile else None
        first, started = world.tick, time.monotonic()
        ending = play(world, ticks, rate, until)
        done, seconds = world.tick - first, time.monotonic() - started
        click.echo(
            f"Ran {counted(done, 'tick')} in {seconds:.2f} s. "
            f"Now at tick {world.tick}, with {counted(len(world), 'entity', 'entities')}."
        )
        if until is not None and ending.signal is None:
            click.echo(f"The --until query is {'true' if ending.until else 'not yet true'}.")
        if costs and costs.ticks.runs:
            click.echo("\n" + "".join(profile_lines(costs)), nl=False)
        if ending.signal is not None:
            again = ["entitydb", "run", game, _label(world), "--ticks", str(ticks - done)]
            again += [] if until is None else ["--until", until]
            again += ["--rate", f"{rate:g}"] if rate else []
            again += ["--python"] if python else []
            _tell_how_to_resume(save, again)
            raise click.exceptions.Exit(128 + ending.signal)


def _tell_how_to_resume(save: str, command: list[str]) -> None:
    if save == ":memory:":
        click.echo("Stopped. A world in :memory: is not saved, so it cannot be resumed.", err=True)
        return
    hidden = ", with the URL's password put back" if _PASSWORD.search(save) else ""
    click.echo(f"Stopped; every finished tick is saved. To resume{hidden}:", err=True)
    click.echo(f"  {shlex.join(command)}", err=True)


def _label(world: World) -> str:
    """Give the world's path or URL, without any password."""
    return store_of(world).db.label


def _resumes(app: App, save: str) -> bool:
    """Tell whether a save exists. One of another game is refused, as a tick would spoil it."""
    try:
        with World.open(save) as world:
            saved = _names(saved_tables(world, "component", "resource", "event"))
    except NoSave:
        return False
    ours = _names(table for table in definition_of(app).tables if table.public)
    if saved and ours and not saved & ours:
        raise InvalidValue(
            f"{_label(world)} has none of this game's types, so it belongs to another. Check both "
            "names. To add the game to it anyway, first run `entitydb migrate GAME SAVE`."
        )
    return True


def _names(tables: Iterable[Table]) -> set[str]:
    """Give every name that these tables have had."""
    return {name for table in tables for name in (table.name, *table.renamed_from)}


def _open(
    app: App, save: str, settings: Settings, until: str | None, options: dict[str, Any]
) -> World:
    """Create a world that starts with the settings, or resume one and change it to them."""

    def set_up(world: World) -> None:
        if setup := definition_of(app).setup:
            setup(world)
        check_until(world, until)  # here, so that a bad one leaves no save behind

    if save == ":memory:" or not _resumes(app, save):
        resources = starting_values(app, settings)
        world = with_setup(app, set_up).open(save, resources=resources, **options)
        click.echo(f"Created {_label(world)} with seed {world.seed}.")
        return world
    with announcing():
        world = app.open(save, **options)
    try:
        check_until(world, until)
        changes = apply_settings(world, settings)
    except BaseException:
        world.close()
        raise
    click.echo(f"Resumed {_label(world)} at tick {world.tick}.")
    for name, old, new in changes:
        click.echo(f"Changed {name} from {literal(old)} to {literal(new)}.")
    return world
