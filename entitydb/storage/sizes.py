"""How many rows each table has, as last counted. Counting reads every page."""

from typing import TYPE_CHECKING

from entitydb.schema.tables import Table

if TYPE_CHECKING:
    from entitydb.storage.store import Store

_RECOUNT_TICKS = 8


class Sizes:
    """Estimates for choosing between ways that give the same result."""

    def __init__(self, store: "Store") -> None:
        self._store = store
        self._rows: dict[str, int] = store.caches.register({})
        self._counted_at: dict[str, int] = store.caches.register({})  # the tick

    def note(self, table: Table, rows: int) -> None:
        """Take a count from a statement that has read the whole table anyway."""
        self._rows[table.name] = rows
        self._counted_at[table.name] = self._store.clock.tick

    def recount(self, table: Table) -> int:
        rows = self._store.count(table)
        self.note(table, rows)
        return rows

    def last_known(self, table: Table) -> int:
        """Give the last count, however old, or 0."""
        return self._rows.get(table.name, 0)

    def recent(self, table: Table, age: float) -> int:
        """Give the rows that a table had at most so many ticks ago."""
        tick = self._counted_at.get(table.name)
        if tick is None or abs(self._store.clock.tick - tick) > age:
            return self.recount(table)
        return self._rows[table.name]

    def is_much_of(self, table: Table, rows: int, share: float) -> bool:
        """Tell whether so many rows are at least that share of a table."""
        if rows <= 0:
            return False
        # The fewer rows are at stake, the longer an old count is trusted.
        age = max(_RECOUNT_TICKS, self._rows.get(table.name, 0) / rows)
        return rows >= share * self.recent(table, age)
