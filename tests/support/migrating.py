"""Declare versions of a type in a line, write revisions, and take all that a save holds."""

import dataclasses
from pathlib import Path

import pytest

from entitydb import App, SchemaError, World, component


def declare(title, decorator=component, /, **fields):
    """Each field is a type, or a type with a default or a `field(...)`."""
    specs = [(n, *spec) if isinstance(spec, tuple) else (n, spec) for n, spec in fields.items()]
    return decorator(dataclasses.make_dataclass(title, specs, kw_only=True))


def revise(folder, *lines):
    """Add a revision with these lines to a folder."""
    folder = Path(folder)
    folder.mkdir(exist_ok=True)
    number = len(list(folder.glob("*.py")))
    (folder / f"r{number + 1}.py").write_text(
        "from typing import Literal\nfrom alembic import op\nfrom entitydb import Entity, ops\n"
        f"revision = 'r{number + 1}'\ndown_revision = {f'r{number}' if number else None!r}\n"
        "def upgrade():\n" + "".join(f"    {line}\n" for line in lines)
    )
    return folder


def rows(world, query):
    return sorted(map(tuple, world.sql(query)), key=repr)


def contents(target):
    """The descriptions, the clock, the present and the past, read with no game code."""
    with World.open(target) as world:
        names = ["entitydb_type", "entitydb_clock", "entitydb_world", "entitydb_pending"]
        catalog = world._store.catalog
        names += list(catalog.tables)
        names += [f"{table.name}_history" for table in catalog.of_role("component", "resource")]
        return {name: rows(world, f'SELECT * FROM "{name}"') for name in names}


def refusal(app, target):
    """Give the message with which an app refuses a save, having checked that it is untouched."""
    before = contents(target)
    with pytest.raises(SchemaError) as caught:
        app.open(target)
    assert contents(target) == before
    return str(caught.value)


def save(target, *values, **options):
    """Make a world with an entity for each value, and a tick of history."""
    with App().open(target, **options) as world:
        for value in values:
            world.spawn(value)
        world.step()
