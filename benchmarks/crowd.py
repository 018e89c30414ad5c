"""The entities that every contender in a race of movement starts from."""

from collections.abc import Iterator
from math import sin
from typing import NamedTuple

Pair = tuple[float, float]


class Crowd(NamedTuple):
    entities: int
    moving_every: int = 1
    """Only every nth entity has a velocity, so the rows that change are spread over the table."""

    def moves(self, entity: int) -> bool:
        return (entity - 1) % self.moving_every == 0

    def member(self, n: int) -> tuple[Pair, Pair | None]:
        """Give a position and any velocity, in floats as varied as a real simulation's.

        SQLite stores whole numbers in fewer bytes, and a columnar store compresses repeated ones.
        """
        velocity = (3 * sin(3 * n), 5 * sin(5 * n)) if self.moves(n) else None
        return (500 * sin(n), 500 * sin(2 * n)), velocity

    def start(self) -> Iterator[tuple[int, Pair, Pair | None]]:
        """Give each id, from 1, with its position and velocity."""
        for n in range(1, self.entities + 1):
            yield n, *self.member(n)
