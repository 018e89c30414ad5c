"""The commands that work on a save's history: `verify`, `fork`, `diff`, `rewind` and `forget`."""

import sys
from collections.abc import Iterator
from contextlib import closing
from enum import Enum
from typing import Any

import click

from entitydb import InvalidValue, ReplayError, SaveError, World
from entitydb.cli.comparing import diff_saves
from entitydb.cli.formats import FORMATS, literal, printable
from entitydb.cli.options import FORMAT
from entitydb.cli.progress import row_counter, tick_bar
from entitydb.games import load_game, open_unchanged
from entitydb.history import forget as forgetting
from entitydb.history import rewind as rewinding
from entitydb.history import ticks as readable
from entitydb.history.replay.recording import Difference
from entitydb.history.stores import open_existing
from entitydb.schema.tables import Table
from entitydb.schema.values import whole_number
from entitydb.storage.store import Store
from entitydb.world import timeline
from entitydb.world.internals import reader_of, store_of

_YES = click.option("--yes", is_flag=True, help="Do not ask first.")


@click.command()
@click.argument("game")
@click.argument("save")
@click.option("--python", is_flag=True, help="Call systems as Python, for a debugger.")
def verify(game: str, save: str, python: bool) -> None:
    """Replay SAVE with GAME, and report the first difference."""
    with open_unchanged(load_game(game), save, python) as world:
        with world.transaction():
            first, last = readable.first(store_of(world)), world.tick
        try:
            with tick_bar(first - 1, last) as advance:
                for _ in world.replay(stop=last):
                    advance()
        except ReplayError as error:
            _print_difference(store_of(world), error.difference)
            raise click.exceptions.Exit(1) from None
    if first == last:
        click.echo(f"Nothing to replay: only tick {last} is recorded.")
    else:
        click.echo(f"Replayed {_span(first + 1, last)}: no difference from the recording.")


def _print_difference(store: Store, found: Difference) -> None:
    table = store.catalog.tables.get(found.component)
    facts = {
        "tick": found.tick,
        "entity": "none" if found.entity is None else found.entity,
        "component": found.component,
        "field": found.field or "all",
        "recorded": _side(table, found.field, found.recorded),
        "replayed": _side(table, found.field, found.replayed),
    }
    click.echo("The replay differs from the recording.")
    for name, value in facts.items():
        click.echo(printable(f"  {name:<11}{value}"))
    click.echo(
        "The rules have changed, or a system depends on something other than the world, "
        "its Random and its Tick."
    )


def _side(table: Table | None, field: str | None, value: Any) -> str:
    """Write one side of a difference: a field's value, or a whole row that came or went."""
    if field is None and (value is None or value is False):
        return "absent"
    if field is not None or table is None or isinstance(value, Enum):
        return literal(value)
    return (
        ", ".join(f"{name}={literal(getattr(value, name))}" for name in table.field_names)
        or "present"
    )


@click.command()
@click.argument("save")
@click.argument("target")
@click.option("--at", type=int, metavar="TICK", help="Fork from a past tick.")
@click.option("--seed", type=int, metavar="N", help="Seed of the ticks to come.")
@click.option(
    "--record-every",
    type=click.IntRange(min=0),
    metavar="N",
    help="Keep every Nth tick from here on, or with 0 no history at all.",
)
def fork(
    save: str, target: str, at: int | None, seed: int | None, record_every: int | None
) -> None:
    """Copy SAVE and its history into a new save, TARGET."""
    if target == ":memory:":
        raise InvalidValue("A fork in :memory: would end with this command. Give a path or a URL.")
    every = timeline.KEEP if record_every is None else record_every or None
    with World.open(save) as world:
        with row_counter("Copying") as progress:
            made = timeline.fork(reader_of(world), target, at, seed, every, progress)
        with closing(made), made.transaction(write=False):
            click.echo(
                f"Forked {_label(store_of(world))} at tick {made.clock.tick} into {_label(made)}, "
                f"with seed {made.clock.seed}."
            )


@click.command()
@click.argument("save")
@click.argument("a", type=int, metavar="[TICK_A]", required=False)
@click.argument("b", type=int, metavar="[TICK_B]", required=False)
@click.option(
    "--against",
    metavar="OTHER",
    help="Compare with another save: at the ticks given, or else at the first that differs.",
)
@FORMAT
def diff(save: str, a: int | None, b: int | None, against: str | None, style: str) -> None:
    """Print what differs between two ticks of SAVE, or between two saves."""
    if against is not None:
        ticks = [whole_number(tick, "A tick") for tick in (a, b) if tick is not None]
        diff_saves(save, against, ticks, style)
        return
    if a is None or b is None:
        raise click.UsageError("Give two ticks, or another save with --against.")
    with World.open(save) as world:
        with row_counter("Comparing", counting=False):
            changes = world.diff(a, b)
        tables = store_of(world).catalog.tables

        def rows() -> Iterator[list[object]]:
            for entity, component, field, *sides in changes:
                if field is None or style == "table":  # CSV and JSON keep a value's own type
                    sides = [_side(tables[component], field, side) for side in sides]
                blank = "" if style == "table" else None
                yield [entity or blank, component, field or blank, *sides]

        columns = ["entity", "component", "field", "before", "after"]
        sys.stdout.writelines(FORMATS[style](columns, rows()))
        sys.stdout.flush()


@click.command()
@click.argument("save")
@click.argument("tick", type=int)
@_YES
def rewind(save: str, tick: int, yes: bool) -> None:
    """Take SAVE back to TICK, and discard all that came after."""
    with closing(open_existing(save, writable=True)) as store:
        with store.transaction(write=False):
            store.past.require(whole_number(tick, "A tick"))
            present = store.clock.tick
        if tick == present:
            click.echo(f"{_label(store)} is already at tick {tick}.")
            return
        _confirm(f"This discards {_span(tick + 1, present)} of {_label(store)}, for good.", yes)
        with row_counter("Discarding") as progress, store.transaction(write=True):
            if store.clock.tick != present:  # more would go than was agreed to
                raise SaveError(
                    f"{_label(store)} has moved to tick {store.clock.tick} meanwhile, so nothing "
                    "was discarded. Stop the process that runs it, and try again."
                )
            rewinding.rewind(store, tick, progress)
        click.echo(f"Rewound to tick {tick}.")


@click.command()
@click.argument("save")
@click.option("--before", type=int, required=True, metavar="TICK", help="The first tick to keep.")
@_YES
def forget(save: str, before: int, yes: bool) -> None:
    """Discard the history of SAVE before a tick."""
    with closing(open_existing(save, writable=True)) as store:
        with store.transaction(write=False):
            if before > store.clock.tick or before < 0:
                store.past.require(whole_number(before, "A tick"))
            first = readable.first(store)
            loss = _forgettable(store, first, before)
        if loss is None:
            click.echo(f"{_label(store)} has no history before tick {before}.")
            return
        _confirm(f"This discards {loss}, for good.", yes)
        with row_counter("Discarding") as progress, store.transaction(write=True):
            forgetting.forget(store, before, progress)
            first = readable.first(store)
        click.echo(f"History now starts at tick {first}. New ticks will reuse the space.")


def _forgettable(store: Store, first: int, before: int) -> str | None:
    """Say what forgetting would discard, if anything."""
    events = bool(store.catalog.of_role("event"))
    if not store.recording:
        return f"the handled events of {_label(store)} before tick {before}" if events else None
    if before <= first:
        return None
    ticks = f"{_span(first, before - 1)} of {_label(store)}"
    return f"{ticks} and the events handled by then" if events else ticks


def _confirm(loss: str, yes: bool) -> None:
    """Say what goes, and ask. No transaction may be open: a running game would wait on it."""
    click.echo(loss)
    try:
        if yes or click.confirm("Go on?", err=True):
            return
    except click.Abort:  # Ctrl-C, or no one to ask
        click.echo(err=True)
    raise click.ClickException("Nothing was discarded. Answer y, or pass --yes.")


def _span(first: int, last: int) -> str:
    return f"tick {first}" if first == last else f"ticks {first} to {last}"


def _label(store: Store) -> str:
    return printable(store.db.label)
