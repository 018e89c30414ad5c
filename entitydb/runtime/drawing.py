"""Run render systems: as Python, on frozen values, at the present or any recorded tick."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from entitydb.runtime.context import Context
from entitydb.runtime.queries import DatabaseSource
from entitydb.runtime.snapshot import Snapshot, Visit
from entitydb.schema import random
from entitydb.schema.canvas import Canvas
from entitydb.schema.query import Query, Request
from entitydb.schema.selection import Item
from entitydb.schema.systems import Parameter, System
from entitydb.schema.values import Row, decoder
from entitydb.storage.reader import Reader


def draw(
    systems: Iterable[System],
    reader: Reader,
    world: Any,
    canvas: Canvas,
    on_entity: Callable[[int | None], None] = lambda _: None,
) -> None:
    """Draw one whole tick. `on_entity` is told whose shapes come next, so they can be picked."""
    with reader.reading():
        context = Context(reader, world)
        for system in systems:
            if system.renders and context.allows(system):
                _draw_system(system, context, canvas, on_entity)


def _rows(system: System, reader: Reader) -> Iterator[Row]:
    """Yield each entity's id, and then its own parameters."""
    if not system.has_entity:
        return iter([(0,)])
    selection = replace(system.selection, items=(Item(None), *system.selection.items))
    return DatabaseSource(reader).rows(Request(selection))


def _draw_system(
    system: System, context: Context, canvas: Canvas, on_entity: Callable[[int | None], None]
) -> None:
    assert system.function
    context.system, visit = system.name, Visit(context)
    arguments = [_shared(p, context, canvas, visit) for p in system.parameters]
    kinds = [parameter.kind for parameter in system.parameters]
    own = [place for place, kind in enumerate(kinds) if kind in ("component", "entity")]
    generators = [place for place, kind in enumerate(kinds) if kind == "random"]
    for entity, *values in _rows(system, context.reader):
        visit.entity = entity
        for place, value in zip(own, values, strict=True):
            arguments[place] = value
        for place in generators:
            keys = context.keys("draw"), context.keys("stride")
            arguments[place] = random.entity_random(*keys, visit.entity)
        on_entity(visit.entity or None)
        system.function(*arguments)


def _shared(parameter: Parameter, context: Context, canvas: Canvas, visit: Visit) -> Any:
    """Give an argument that is the same for every entity."""
    if parameter.kind == "resource" and parameter.table:
        return decoder(parameter.table)(context.resource(parameter.table))
    if parameter.kind == "query":
        return Query(Snapshot(context.reader, visit), Request(parameter.selection))
    return {"canvas": canvas, "tick": context.tick, "world": context.world}.get(parameter.kind)
