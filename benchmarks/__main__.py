"""Run the benchmarks: ``python -m benchmarks --help``, from the root of the checkout."""

import platform
import sqlite3

import click

from benchmarks import movement, past, scaling
from benchmarks.databases import Database, PostgreSQL, SQLite
from benchmarks.harness import measure, table

# An entry is a function from a database and a number of entities to its contenders.
ENTRIES = {
    "movement": movement.contenders,
    "neighbours": scaling.neighbours,
    "states": scaling.states,
    "past": past.contenders,
}


@click.command()
@click.argument("entries", nargs=-1, type=click.Choice(list(ENTRIES)))
@click.option("--entities", default=100_000, type=click.IntRange(1), show_default=True)
@click.option("--ticks", default=20, type=click.IntRange(1), show_default=True, help="Timed ticks.")
@click.option(
    "--postgres",
    metavar="URL",
    envvar="ENTITYDB_TEST_POSTGRES",
    help="Also run on this server, in schemas that are dropped afterwards.",
)
def main(entries: tuple[str, ...], entities: int, ticks: int, postgres: str | None) -> None:
    """Time ENTRIES (all by default) and print a Markdown table for each database."""
    databases: list[Database] = [SQLite(), *([PostgreSQL(postgres)] if postgres else [])]
    click.echo(
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}, "
        f"{platform.system()} {platform.machine()}"
    )
    for name in entries or ENTRIES:
        for database in databases:
            click.echo(f"\n{name}, {database.name}: {entities:,} entities, {ticks} ticks\n")
            click.echo(table(measure(ENTRIES[name](database, entities), ticks)))


if __name__ == "__main__":
    main()
