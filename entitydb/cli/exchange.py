"""The commands that move data through files: `export` and `import`."""

from contextlib import closing

import click

from entitydb import App, InvalidValue, World
from entitydb.app import definition_of, with_setup
from entitydb.cli.formats import printable
from entitydb.cli.progress import row_counter
from entitydb.errors import NoSave
from entitydb.exchange import exporting
from entitydb.exchange.importing import import_snapshot
from entitydb.exchange.numerals import MARKS
from entitydb.exchange.parquet import export_parquet
from entitydb.exchange.spawning import Options, Spawned, spawn_rows
from entitydb.exchange.textfile import TextFile
from entitydb.games import load_game
from entitydb.history import ticks
from entitydb.history.moments import Moment
from entitydb.history.stores import open_existing
from entitydb.migration.upgrading import announce, migrating, upgrade
from entitydb.schema.display import counted
from entitydb.world.internals import reader_of, store_of
from entitydb.world.timeline import moment_of


@click.command()
@click.argument("save")
@click.argument("file", metavar="FILE.jsonl|FOLDER")
@click.option("--at", type=int, metavar="TICK", help="Export a past tick.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["jsonl", "parquet"]),
    default="jsonl",
    help="A snapshot, or a folder with a Parquet file for each table.",
)
@click.option("--history", is_flag=True, help="Parquet: write the rows of every recorded tick.")
def export(save: str, file: str, at: int | None, style: str, history: bool) -> None:
    """Write one tick of SAVE as a text snapshot, or its tables as Parquet."""
    if history and style != "parquet":
        raise click.UsageError("A snapshot holds one tick. For --history, add --format parquet.")
    with World.open(save) as world, world.transaction(), row_counter("Exporting") as progress:
        moment = moment_of(reader_of(world), at)
        what = _recorded(moment) if history else f"tick {moment.tick}"
        if style == "parquet":
            counts = export_parquet(moment, file, history, progress)
            size = f"{counted(sum(counts.values()), 'row')} in {counted(len(counts), 'table')}"
        else:
            size = _entities(exporting.export(moment, file, progress))
    click.echo(f"Exported {what}, with {size}, to {printable(file)}.")


def _recorded(moment: Moment) -> str:
    if not moment.store.recording:
        raise InvalidValue(f"{moment.store.db.label} keeps no history. Omit --history.")
    return f"ticks {ticks.first(moment.store)} to {moment.tick}"


@click.command("import")
@click.argument("save")
@click.argument("file", nargs=-1, required=True)
@click.option("--game", metavar="GAME", help="CSV: use its types, and create a missing SAVE.")
@click.option("--decimal", type=click.Choice(MARKS), help="CSV: the decimal mark, if in doubt.")
@click.option("--ignore", multiple=True, metavar="HEADING", help="CSV: skip a column; repeatable.")
@click.option("--encoding", metavar="NAME", help="The file's encoding, if it is not detected.")
def import_(
    save: str,
    file: tuple[str, ...],
    game: str | None,
    decimal: str | None,
    ignore: tuple[str, ...],
    encoding: str | None,
) -> None:
    """Make SAVE from a snapshot, or add the rows of CSV files to it."""
    if save == ":memory:":
        raise InvalidValue("A world in :memory: would end with this command. Give a path or a URL.")
    if any("://" in name for name in file):  # not echoed: it may hold a password
        raise InvalidValue("FILE is a URL. The arguments go in the order SAVE FILE.")
    texts = [TextFile(name, encoding) for name in file]
    if snapshot := next(filter(_is_snapshot, texts), None):
        if len(texts) > 1:
            raise InvalidValue(f"{snapshot.name} is a snapshot, a whole world. Import it alone.")
        if game or decimal or ignore:
            raise InvalidValue("--game, --decimal and --ignore are for CSV. A snapshot needs none.")
        with row_counter("Importing") as progress:
            label, tick, entities = import_snapshot(snapshot, save, progress)
        click.echo(f"Created {label} at tick {tick}, with {_entities(entities)}.")
    else:
        app = load_game(game) if game else None
        with row_counter("Importing") as progress:
            options = Options(MARKS.get(decimal or ""), ignore, progress)
            spawned, created = _import_rows(save, app, texts, options)
        if created:
            click.echo(f"Created {spawned[0].label}.")
        for each in spawned:
            _report(each, f"{printable(each.file)}: " if len(spawned) > 1 else "")
    for text in texts:
        if text.assumed:
            name = printable(text.name) if len(texts) > 1 else "The file"
            click.echo(f"{name} is not UTF-8, and was read as Windows-1252.", err=True)


def _entities(count: int) -> str:
    return counted(count, "entity", "entities")


def _is_snapshot(file: TextFile) -> bool:
    if file.name.lower().endswith((".jsonl", ".ndjson", ".json")):
        return True
    with closing(file.lines()) as lines:
        return next(lines, "").lstrip().startswith('{"')


def _import_rows(
    save: str, app: App | None, files: list[TextFile], options: Options
) -> tuple[list[Spawned], bool]:
    """Create or migrate the save in the rows' own transaction, so that a bad file undoes that."""
    try:
        open_existing(save).close()
    except NoSave as error:
        if app is None:
            raise NoSave(f"{error} To create a save from a CSV file, pass --game.") from None
        return _create(save, app, files, options), True
    with migrating(save, keep=True) as store:
        tables = definition_of(app).tables if app else []
        report = upgrade(store, tables, definition_of(app).migrations) if app else None
        spawned = spawn_rows(store, tables, files, options)
    if report:
        announce(store, report)
    return spawned, False


def _create(save: str, app: App, files: list[TextFile], options: Options) -> list[Spawned]:
    done: list[Spawned] = []

    def setup(world: World) -> None:
        if own_setup := definition_of(app).setup:
            own_setup(world)
        declared = [*store_of(world).types.values(), *definition_of(app).tables]
        done.extend(spawn_rows(store_of(world), declared, files, options))

    with_setup(app, setup).open(save).close()
    return done or _import_rows(save, app, files, options)[0]  # a rival came first


def _report(spawned: Spawned, prefix: str) -> None:
    if titles := spawned.titles:
        rows = "row" if len(titles) == 1 else "rows"
        listed = ", ".join(map(str, titles))
        click.echo(f"{prefix}Skipped {rows} {listed}, above the header.", err=True)
    if not (ids := spawned.ids):
        click.echo(f"{prefix}No rows.")
        return
    span = f"id {ids[0]}" if len(ids) == 1 else f"ids {ids[0]} to {ids[-1]}"
    click.echo(f"{prefix}Spawned {_entities(len(ids))} at tick {spawned.tick}, with {span}.")
    name_width, count_width = max(map(len, spawned.counts), default=0), len(f"{len(ids):,}")
    for name, count in spawned.counts.items():
        click.echo(f"  {name:<{name_width}}  {count:>{count_width},}")
