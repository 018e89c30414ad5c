"""What the viewer, the commands and sweeps need of a `World`, beyond its public methods.

These are functions, not methods, so that they add no public name. Nothing outside this package
touches a world's private attributes.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from entitydb.databases.base import Stream
from entitydb.history.feed import cursors
from entitydb.runtime.profile import Profile
from entitydb.schema.canvas import Canvas
from entitydb.schema.tables import Table, digest
from entitydb.storage.interrupts import interruptible
from entitydb.storage.reader import Reader
from entitydb.storage.results import with_types
from entitydb.storage.store import Store
from entitydb.storage.user_sql import statements
from entitydb.storage.user_sql.result_types import column_kinds
from entitydb.world.world import World


def store_of(world: World) -> Store:
    """Give the open save. A past tick shares that of the world it came from."""
    return world._store


def reader_of(world: World) -> Reader:
    """Give the reader that sees the save at the world's tick."""
    return world._reader


class Origin(NamedTuple):
    """Where an answer is from."""

    world: str  # no fork shares it, nor a save that is made again under the same name
    line: int  # of history. While it stays, so does every tick before the present one
    tick: int


def origin_of(world: World) -> Origin:
    """Say what a world's reads are from. Call it in the `transaction()` that makes them."""
    store = world._store
    with world._reader.reading():
        store.db.require_in_place()
        identity = store.identity or digest(store.db.label)
        return Origin(identity, cursors.line_of_history(store), world.tick)


def cursor_of(world: World) -> str:
    """Give the present's cursor, for `wait`. It reads all rows only where there is no history."""
    with world._reader.reading():
        return str(cursors.present(world._store, left_out=0))


def saved_tables(world: World, *roles: str) -> list[Table]:
    """List the game's types that the save has, role by role."""
    return world._saved_tables(*roles)


def components_of(world: World, entity: int) -> dict[Table, Any]:
    """Give a frozen copy of each of an entity's components."""
    return world._components(entity)


@interruptible
def streaming(world: World, sql: str) -> Iterator[Stream]:
    """Run a user's query, whose rows come straight from the database while the block lasts."""
    store = world._store
    prepared = statements.prepare(store.dialect, sql, {})
    with statements.read(world._reader, prepared) as stream:
        kinds = column_kinds(store.catalog.tables, prepared.text, stream.names, store.dialect)
        if "bool" in kinds:
            yield Stream(stream.names, (list(with_types(b, kinds)) for b in stream.batches))
        else:
            yield stream


def has_render_systems(world: World) -> bool:
    """Tell whether there is anything for `world.draw` to run. The world must have rules."""
    return any(rule.system.renders for rule in world._current_stepper().rules)


def render(world: World, canvas: Canvas, on_entity: Callable[[int | None], None]) -> None:
    """Do as `world.draw`, and tell `on_entity` whose shapes come next."""
    world._render(canvas, on_entity)


def start_profile(world: World) -> Profile:
    """Measure what each system costs from here on."""
    profile = Profile()
    world._stepper = replace(world._current_stepper(), profile=profile)
    return profile
