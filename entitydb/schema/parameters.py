"""The types by which a system asks for things other than data."""

from dataclasses import dataclass
from typing import Protocol

from entitydb.schema.components import Entity, Link


@dataclass(frozen=True)
class Tick:
    """The tick being made, from 1. `time` is the sum of `dt`, this tick's included."""

    number: int
    dt: float
    time: float


class Commands(Protocol):
    """Changes to any entity, applied when the system ends. Those aimed at None are dropped."""

    def spawn(self, *components: object) -> Entity:
        """Create an entity. Without `turns=` it gives a stand-in, for commands and fields only."""

    def despawn(self, entity: int | None, /) -> None:
        """Destroy an entity, after all other commands."""

    def add(self, entity: int | None, /, *components: object) -> None:
        """Insert or replace components. The last add wins."""

    def remove(self, entity: int | None, /, *types: object) -> None:
        """Take components off an entity."""

    def link(self, link: Link, /) -> None:
        """Spawn a link, or replace the values of the one that its ends have. The last call wins."""

    def unlink(self, kind: type[Link], source: int | None, target: int | None, /) -> None:
        """Despawn the link between two entities, if there is one."""

    def emit(self, event: object, to: int | None = ..., *, delay: int = 0) -> None:
        """Send an event to an entity, or with no `to`, to all, now or `delay` ticks later."""


class WorldMarker:
    """Lets the layers below `World` recognise it in a signature without importing it."""
