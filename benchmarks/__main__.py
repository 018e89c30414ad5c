"""Run the benchmarks: ``python -m benchmarks --help``, from the root of the checkout."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import click

from benchmarks import (
    bulk,
    costs,
    experiments,
    feed,
    growth,
    keys,
    loops,
    models,
    movement,
    networks,
    overhead,
    past,
    picks,
    reading,
    report,
    rivals,
    scaling,
    vectors,
)
from benchmarks.databases import Database, PostgreSQL, SQLite
from benchmarks.harness import FULL_SIZE, Disagreement, Race, measure

# An entry gives its races for a database and a size: none, if it is not about that database.
ENTRIES: dict[str, Callable[[Database, int], Iterable[Race]]] = {
    "movement": movement.races,
    "esper": rivals.esper,
    "orm": rivals.orm,
    "archetype": rivals.archetype,
    "amber": rivals.amber,
    "sparse": rivals.sparse,
    "flocking": models.flocking,
    "schelling": models.schelling,
    "wolf_sheep": models.wolf_sheep,
    "wolf_sheep_tenfold": models.wolf_sheep_tenfold,
    "boltzmann": models.boltzmann,
    "virus": models.virus,
    "small": overhead.races,
    "spawn": bulk.spawn,
    "frames": bulk.frames,
    "reading": reading.races,
    "vectors": vectors.races,
    "python": bulk.python,
    "scale": growth.scale,
    "endurance": growth.endurance,
    "neighbours": scaling.neighbours,
    "states": scaling.states,
    "links": networks.links,
    "keys": keys.races,
    "loops": loops.races,
    "costs": costs.races,
    "picks": picks.races,
    "past": past.races,
    "feed": feed.races,
    "sweeps": experiments.sweeps,
    "series": experiments.series,
    "parquet": experiments.parquet,
}


@click.command()
@click.argument("entries", nargs=-1, type=click.Choice(list(ENTRIES)))
@click.option(
    "--entities",
    default=FULL_SIZE,
    type=click.IntRange(1),
    show_default=True,
    help="The size that entries scale from. Below the default, the agent-based models use their "
    "small settings. Targets are judged only at the default.",
)
@click.option(
    "--ticks",
    type=click.IntRange(1),
    help="Timed turns, in place of each entry's own number. A model's turn is a whole run.",
)
@click.option(
    "--postgres",
    metavar="URL",
    envvar="ENTITYDB_TEST_POSTGRES",
    help="Also run on this server, in schemas that are dropped afterwards.",
)
@click.option("--only", type=click.Choice(["sqlite", "postgresql"]), help="Use one database.")
def main(
    entries: tuple[str, ...],
    entities: int,
    ticks: int | None,
    postgres: str | None,
    only: str | None,
) -> None:
    """Time ENTRIES (all by default) and print the results as Markdown."""
    if only == "postgresql" and not postgres:
        raise click.UsageError("--only postgresql needs a server. Give --postgres URL.")
    servers = [PostgreSQL(postgres)] if postgres and only != "sqlite" else []
    databases: list[Database] = [*([] if only == "postgresql" else [SQLite()]), *servers]
    click.echo(report.setting(server.describe() for server in servers))
    for name in entries or ENTRIES:
        races = [(db, race) for db in databases for race in ENTRIES[name](db, entities)]
        if not races:
            missing = "SQLite" if only == "postgresql" else "PostgreSQL (--postgres URL)"
            click.echo(f"\nSkipped {name}: it runs only on {missing}.")
        for database, race in races:
            race = replace(race, turns=ticks or race.turns)
            click.echo(f"\n### {name}, {database.name}: {race.title}, {race.turns:,} {race.unit}\n")
            try:
                timings, finding = measure(race)
            except Disagreement as error:
                raise click.ClickException(f"{name} on {database.name}: {error}") from None
            click.echo(report.results(race, timings, finding, targets=entities == FULL_SIZE))


if __name__ == "__main__":
    main()
