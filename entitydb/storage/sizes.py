"""How many rows each table has, as last counted. Counting reads every page."""

from typing import TYPE_CHECKING, NamedTuple

from entitydb.schema.tables import Table

if TYPE_CHECKING:
    from entitydb.storage.store import Store

_RECOUNT_TICKS = 8


class _Count(NamedTuple):
    """A table's rows, and the tick in which they were counted."""

    rows: int
    tick: int


class Sizes:
    """Estimates for choosing between ways that give the same result."""

    def __init__(self, store: "Store") -> None:
        self._store = store
        self._counts: dict[str, _Count] = store.caches.register({})

    def note(self, table: Table, rows: int) -> None:
        """Take a count from a statement that has read the whole table anyway."""
        self._counts[table.name] = _Count(rows, self._store.clock.tick)

    def recount(self, table: Table) -> int:
        rows = self._store.count(table)
        self.note(table, rows)
        return rows

    def last_known(self, table: Table) -> int:
        """Give the last count, however old, or 0."""
        count = self._counts.get(table.name)
        return count.rows if count else 0

    def recent(self, table: Table, age: float) -> int:
        """Give the rows that a table had at most so many ticks ago."""
        count = self._counts.get(table.name)
        if count is None or abs(self._store.clock.tick - count.tick) > age:
            return self.recount(table)
        return count.rows

    def is_much_of(self, table: Table, rows: int, share: float) -> bool:
        """Tell whether so many rows are at least that share of a table."""
        if rows <= 0:
            return False
        # The fewer rows are at stake, the longer an old count is trusted.
        age = max(_RECOUNT_TICKS, self.last_known(table) / rows)
        return rows >= share * self.recent(table, age)
