"""What a replay needs of a game. History knows nothing of how a system runs."""

from collections.abc import Sequence
from typing import Any, Protocol, Self

from entitydb.schema.systems import System
from entitydb.storage.store import Store


class Rules(Protocol):
    """A game's systems, at work on one store."""

    @property
    def store(self) -> Store: ...

    @property
    def systems(self) -> Sequence[System]: ...

    def for_store(self, store: Store) -> Self:
        """Give the same rules for another store."""

    def adopt(self) -> None:
        """Give the store what the rules need and it lacks."""

    def step(self, world: Any, dt: float | None) -> None:
        """Make a tick. `world` is for the systems that ask for it."""
