"""How the cost of the past grows with history.

Times are the entry `past` of ``python -m benchmarks``. For memory and space, which needs Linux,
run ``python -m benchmarks.past``.
"""

import random
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

import click

from benchmarks.databases import Database, PostgreSQL, SQLite
from benchmarks.harness import Contender, Disagreement, Race, Ratio, Simulation
from entitydb import App, World, component, resource, system
from entitydb.history.log import Log

SHORT, LONG = 30, 300  # ticks of history
READ_TICK = 19  # where a tenth move, the last of an epoch and so the slowest to read


@resource
class Crowd:
    entities: int = 0
    moving: int = 0


@component
class Position:
    x: float
    y: float


@component
class Moving:
    pass


@system(having=[Moving])
def move(pos: Position) -> None:
    pos.x += 0.37
    pos.y -= 0.11


def setup(world: World) -> None:
    crowd, draw = world.resource(Crowd), random.Random(1).random
    world.spawn_many(
        [Position(draw(), draw()), *([Moving()] if n < crowd.moving else [])]
        for n in range(crowd.entities)
    )


app = App(systems=[move], resources=[Crowd()], setup=setup)


class Shape(NamedTuple):
    entities: int
    moving: int
    ticks: int


@contextmanager
def recorded(database: Database, shape: Shape) -> Iterator[str]:
    with database.target() as target:
        with app.open(target, resources=[Crowd(shape.entities, shape.moving)]) as world:
            world.step(shape.ticks)
        yield target


def plain_client(database: Database, target: str) -> Any:
    """Connect with the database's default settings, which are not those of a world."""
    if isinstance(database, SQLite):
        return sqlite3.connect(target)
    db = database._connect()
    db.prepare_threshold = None  # plan each query afresh, as psql does
    db.execute(f"SET search_path = {parse_qs(urlsplit(target).query)['schema'][0]}")
    return db


class Readers:
    """Makes contenders that read. Those of one shape share a save, which the first one owns."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.saves: dict[Shape, str] = {}

    @contextmanager
    def reading(self, shape: Shape, query: str, expected: int) -> Iterator[Simulation]:
        """Run a query that counts: on a plain client if it names a view, else through `at`."""
        with ExitStack() as stack:
            if shape not in self.saves:
                self.saves[shape] = stack.enter_context(recorded(self.database, shape))
            save = self.saves[shape]
            if "_history" in query:
                db = stack.enter_context(closing(plain_client(self.database, save)))

                def ask(sql: str) -> Any:
                    return db.execute(sql).fetchall()[0][0]
            else:
                world = stack.enter_context(World.open(save))

                def ask(sql: str) -> Any:
                    return world.at(READ_TICK).sql(sql).scalar()

            def read() -> None:
                if (found := ask(query)) != expected:
                    raise Disagreement(f"{query} counted {found} rows, not {expected}.")

            yield Simulation(read, lambda: None, self.database.cpu_clock(ask))


def races(database: Database, entities: int) -> Iterator[Race]:
    """Read worlds of a hundredth and a tenth of `entities`. A turn is one query."""
    few, readers = max(entities // 100, 10), Readers(database)
    made, ratios = list[Contender](), list[Ratio]()
    at = "SELECT count(*), sum(x) FROM position"
    view = f"{at}_history WHERE tick = {READ_TICK}"
    track = f"{at}_history WHERE game_object_id = 1"
    for who, moving in (("all", few), ("a tenth", few // 10), ("one", 1)):
        base, long = Shape(few, moving, SHORT), Shape(few, moving, LONG)
        wide = Shape(10 * few, 1 if who == "one" else 10 * moving, SHORT)
        for name, shape, query, against in (
            ("at", base, at, None),
            ("at, 10x ticks", long, at, "at"),
            ("view", base, view, "at"),
            ("view, 10x ticks", long, view, "at, 10x ticks"),
            ("track", base, track, None),
            ("track, 10x entities", wide, track, "track"),
            ("track, 10x ticks", long, track, "track"),
        ):
            rows = shape.ticks + 1 if query == track else shape.entities
            simulation = readers.reading(shape, query, rows)
            label = f"{who} moving: "
            made.append(Contender(label + name, simulation))
            if against:
                ratios.append(Ratio(label + name, label + against))
    yield Race(
        f"{few:,} entities and {SHORT} ticks at the base",
        made,
        ratios,
        unit="queries",
        check=lambda _: "Every query counted the rows that it should.",
    )


# Not ru_maxrss, which starts at the parent's size.
_REPORT_PEAK = """
import re, sys
from entitydb.cli import main
if main(sys.argv[1:], standalone_mode=False):
    sys.exit(1)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1], file=sys.stderr)
"""


def peak_megabytes(*arguments: str) -> float:
    """Run an `entitydb` command in a process of its own, and give its peak resident size."""
    command = [sys.executable, "-c", _REPORT_PEAK, *arguments]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        raise RuntimeError(f"entitydb {arguments[0]} failed: {done.stderr}")
    return int(done.stderr.split()[-1]) * 1024 / 1e6


def peaks(database: Database, entities: int, ticks: int) -> dict[str, float]:
    game = "benchmarks.past:app"
    crowd = [f"--set=Crowd.{name}={entities}" for name in ("entities", "moving")]
    with database.target() as save, database.target() as copy:
        return {
            "run": peak_megabytes("run", game, save, f"--ticks={ticks}", *crowd),
            "verify": peak_megabytes("verify", game, save),
            "fork": peak_megabytes("fork", save, copy),
            "sql": peak_megabytes("sql", save, "SELECT * FROM position_history", "--format=csv"),
        }


def bytes_per_change(database: Database, shape: Shape) -> float:
    """Give the growth of `position`'s log and its index, per row that the ticks changed."""
    crowd = Crowd(shape.entities, shape.moving)
    with database.target() as target, app.open(target, resources=[crowd]) as world:
        store, sizes = world._store, []
        log = Log.of(store.catalog, store.catalog.tables["position"]).name
        for ticks in (1, shape.ticks):  # the first tick files what `setup` wrote
            world.step(ticks)
            with store.transaction(write=False):
                sizes.append(store.db.size([log]) or 0)
    return (sizes[1] - sizes[0]) / (shape.moving * shape.ticks)


@click.command()
@click.option("--entities", default=500, type=click.IntRange(10), show_default=True)
@click.option("--ticks", default=100, type=click.IntRange(1), show_default=True)
@click.option("--postgres", metavar="URL", envvar="ENTITYDB_TEST_POSTGRES", help="Also run here.")
def main(entities: int, ticks: int, postgres: str | None) -> None:
    """Print the bytes that a changed row costs, and peak memory at ten times the ticks."""
    databases: list[Database] = [SQLite(), *([PostgreSQL(postgres)] if postgres else [])]
    for database in databases:
        click.echo(f"\n{database.name}: {entities:,} entities\n")
        for who, moving in (("all", entities), ("a tenth", entities // 10)):
            cost = bytes_per_change(database, Shape(entities, moving, ticks))
            click.echo(f"Bytes per changed row, {who} moving: {cost:.0f}")
        short, long = (peaks(database, entities, n) for n in (ticks, 10 * ticks))
        click.echo(f"\n| Command | MB, {ticks:,} ticks | MB, {10 * ticks:,} ticks | Ratio |")
        click.echo("|---|--:|--:|--:|")
        for name, few in short.items():
            click.echo(f"| {name} | {few:.0f} | {long[name]:.0f} | {long[name] / few:.2f} |")


if __name__ == "__main__":
    main()
