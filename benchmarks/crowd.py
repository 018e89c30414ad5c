"""The entities that every contender in a race of movement starts from."""

from collections.abc import Iterator
from typing import NamedTuple

Pair = tuple[float, float]


class Crowd(NamedTuple):
    entities: int
    moving_every: int = 1
    """Only every nth entity has a velocity, so the rows that change are spread over the table."""

    def moves(self, entity: int) -> bool:
        return (entity - 1) % self.moving_every == 0

    def member(self, n: int) -> tuple[Pair, Pair | None]:
        """Give a position and any velocity. SQLite would store whole numbers in fewer bytes."""
        velocity = (n % 7 - 3.011, n % 11 - 5.017) if self.moves(n) else None
        return (n % 1000 + 0.13, n // 1000 + 0.37), velocity

    def start(self) -> Iterator[tuple[int, Pair, Pair | None]]:
        """Give each id, from 1, with its position and velocity."""
        for n in range(1, self.entities + 1):
            yield n, *self.member(n)
