"""The commands that read a save with none of its game's code: `sql`, `info` and `show`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import click

from entitydb import NotFound, ReadOnlyError, World
from entitydb.cli.formats import FORMATS, byte_size, literal, printable, table_lines
from entitydb.cli.options import FORMAT, PLOT
from entitydb.cli.streams import read_input
from entitydb.history import summaries, ticks
from entitydb.schema.display import counted
from entitydb.schema.tables import Column, Table
from entitydb.storage.opening import saved_format
from entitydb.storage.results import save_plot
from entitydb.world.internals import components_of, reader_of, saved_tables, store_of, streaming

_AT = click.option("--at", type=int, metavar="TICK", help="Read a past tick.")


@contextmanager
def _snapshot(save: str, at: int | None = None) -> Iterator[World]:
    """Read in one transaction, so that the answer is one whole tick even while a game runs."""
    with World.open(save) as world, world.transaction():
        yield world if at is None else world.at(at)


@click.command()
@click.argument("save")
@click.argument("query")
@_AT
@FORMAT
@PLOT
def sql(save: str, query: str, at: int | None, style: str, plot: str | None) -> None:
    """Run a read-only QUERY on SAVE; - reads it from stdin."""
    text = read_input() if query == "-" else query
    try:
        if plot is not None:
            with _snapshot(save, at) as world:
                result = world.sql(text)
            save_plot(result, plot)
            sys.stdout.writelines(FORMATS[style](result.columns, result))
            return
        # Not world.sql, which fetches the whole answer before it gives the first row.
        with _snapshot(save, at) as world, streaming(world, text) as answer:
            first = next(answer.batches, [])  # if the query fails at once, print no header
            rows = chain(first, chain.from_iterable(answer.batches))
            sys.stdout.writelines(FORMATS[style](answer.names, rows))
            sys.stdout.flush()
    except ReadOnlyError:
        raise ReadOnlyError(
            "entitydb sql only reads. To write, use world.execute or another SQL client."
        ) from None


@click.command()
@click.argument("save")
def info(save: str) -> None:
    """Describe SAVE: its tick, settings and tables."""
    with _snapshot(save) as world:
        db = store_of(world).db
        facts = {
            "Save": f"{printable(db.label)} (format {saved_format(db)})",
            "Tick": world.tick,
            "Time": f"{world.time:.12g}",
            "Seed": world.seed,
            "History": _history(world),
            "Entities": len(world),
        }
        tables = [
            (table.name, role, reader_of(world).count(table), _fields(world, table))
            for role in ("component", "resource", "event")
            for table in sorted(saved_tables(world, role), key=lambda table: table.name)
        ]
    for name, value in facts.items():
        click.echo(f"{name:<10}{value}")
    click.echo("\n" + "".join(table_lines(["table", "kind", "rows", "fields"], tables)), nl=False)


@click.command()
@click.argument("save")
@click.argument("entity", type=int, metavar="ID")
@_AT
def show(save: str, entity: int, at: int | None) -> None:
    """Print the components of entity ID in SAVE."""
    with _snapshot(save, at) as world:
        if entity not in world:
            hint = "Try another tick with --at; game_object_history lists the entities of each."
            if store_of(world).record_every is None:
                hint = "The table game_object lists those that there are."
            raise NotFound(f"There is no entity {entity} at tick {world.tick}. {hint}")
        held = {t.name: _values(t, value) for t, value in components_of(world, entity).items()}
        click.echo(f"Entity {entity} at tick {world.tick}{'' if held else ' has no components.'}")
    width = max(map(len, held), default=0)
    for name, values in sorted(held.items()):
        click.echo(printable(f"  {name:<{width}}  {values}").rstrip())


def _history(world: World) -> str:
    store = store_of(world)
    every = store.record_every
    if every is None:
        return "off"
    first, kept = ticks.first(store), ticks.count(store)
    size = summaries.size(store)
    space = "" if size is None else f"; {byte_size(size)}"
    pace = "every tick" if every == 1 else f"every {every} ticks"
    return f"{pace}; {counted(kept, 'tick')} kept, from tick {first} to {world.tick}{space}"


def _fields(world: World, table: Table) -> str:
    """Give a resource's values, or another table's types."""
    if table.role == "resource" and reader_of(world).count(table):
        return _values(table, world.resource(table.name))
    return ", ".join(f"{column.name}: {_type(column)}" for column in table.columns)


def _type(column: Column) -> str:
    if column.kind != "enum":
        return column.type_name
    return " | ".join([*column.members, "None"] if column.optional else column.members)


def _values(table: Table, value: Any) -> str:
    return ", ".join(f"{name}={literal(getattr(value, name))}" for name in table.field_names)
