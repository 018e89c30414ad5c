"""Add up what each system costs over a run."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from entitydb.databases.base import Database


@dataclass
class Cost:
    """What one system, or whole ticks, have taken so far."""

    runs: int = 0
    seconds: float = 0.0
    statements: int = 0
    rows: int = 0


class Profile:
    """The costs of a run's ticks, and of each system in them."""

    def __init__(self) -> None:
        self.ticks = Cost()
        self.systems: defaultdict[str, Cost] = defaultdict(Cost)

    @contextmanager
    def measuring(self, db: Database, system: str | None) -> Iterator[None]:
        """Charge a block to a system, or with None to whole ticks."""
        statements, rows, started = db.tally.statements, db.tally.rows, time.perf_counter()
        try:
            yield
        finally:  # a tick that fails has taken its time too
            cost = self.ticks if system is None else self.systems[system]
            cost.runs += 1
            cost.seconds += time.perf_counter() - started
            cost.statements += db.tally.statements - statements
            cost.rows += db.tally.rows - rows

    @property
    def rest(self) -> Cost:
        """What ticks cost beside their systems: the clock, history and the commit."""
        ticks, costs = self.ticks, self.systems.values()
        seconds = ticks.seconds - sum(cost.seconds for cost in costs)
        return Cost(ticks.runs, seconds, ticks.statements - sum(c.statements for c in costs))
