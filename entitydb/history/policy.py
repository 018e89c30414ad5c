"""When to work on a whole table rather than row by row. Every such threshold is here.

These are guesses, some from the ticks before. A wrong one costs time only: a table whose rows were
not noted is compared with its log instead.

Once a table is busy, its bit in the clock's `unnoted` stops its triggers from noting rows during
ticks. It is then copied whole or, if little changed after all, compared with its log. An update of
thousands of rows, or a busy tick of compiled systems, suspends the triggers altogether. An update
that keeps changing nearly every row skips the test for equal values in up to 15 runs out of 16, so
a table that comes to rest may be copied up to 15 more times. A user's trigger on the table rules
out both.
"""

from collections.abc import Sequence

from entitydb.schema.tables import Table
from entitydb.storage.store import Store

# From this many new entities on, it pays to take over the triggers' work and do it by the set.
BULK_ROWS = 4000
# No database gains from changing its triggers or its planning for an update of fewer rows.
FEW_ROWS = 3000
# Copying a row takes a sixth of the time of logging a change, and half the space.
KEYFRAME_SHARE = 0.25
# Inputs alone, or an emptied table, do not end an epoch of fewer rows.
SHORT_EPOCH = 64
# The ticks running in which much of a table must change before its triggers stop noting rows. A
# system that runs only now and then must not set off comparisons.
STREAK = 3
# What a row's triggers cost, with the slower statements that they call for, in firings of one.
_FIRINGS_PER_ROW = 2.5


def pays_to_suspend(store: Store, rows: int) -> bool:
    """Tell whether a tick that writes so many rows gains from suspending all their triggers."""
    return _FIRINGS_PER_ROW * rows >= FEW_ROWS + store.db.capture.suspending_cost()


class Policy:
    """Chooses, for one store, when to take over from the triggers and when to copy a table."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._streaks: dict[str, int] = store.caches.register({})  # by table

    def spawns_in_bulk(self, tables: Sequence[Table], entities: int) -> bool:
        return entities >= BULK_ROWS and not self._has_foreign_trigger(tables)

    def updates_in_bulk(self, table: Table, rows: int) -> bool:
        """Tell whether an update should skip its triggers, as all they do is keep history."""
        store = self._store
        if rows < FEW_ROWS + store.db.capture.suspending_cost() or table.references:
            return False
        if any(watch.on == "changed" for watch in store.catalog.followers(table)):
            return False
        return self._is_much_of(table, rows) and not self._has_foreign_trigger([table])

    def _has_foreign_trigger(self, tables: Sequence[Table]) -> bool:
        """A user's trigger may write to any row of any table, which must then be noted."""
        return any(self._store.db.capture.has_foreign_trigger(table.name) for table in tables)

    def _is_much_of(self, table: Table, rows: int) -> bool:
        return self._store.sizes.is_much_of(table, rows, KEYFRAME_SHARE)

    def busy_tables(self) -> list[str]:
        """Name the tables that the next tick will probably copy whole, so need not note."""
        return [name for name, ticks in self._streaks.items() if ticks >= STREAK]

    def learn_from_tick(self) -> None:
        tally, tables, streaks = self._store.db.tally, self._store.catalog.tables, {}
        for name in tally.updated.keys() | tally.added_or_removed.keys():
            table = tables.get(name)
            if table is None or table.role not in ("entities", "component"):
                continue
            if self._is_much_of(table, tally.changed(name)):
                streaks[name] = self._streaks.get(name, 0) + 1
        self._streaks.clear()
        self._streaks.update(streaks)

    def keyframe_is_due(self, table: Table, logged: int, changed: int) -> bool:
        """Start an epoch when the old one would outgrow twice the table, or much of it changed.

        The old epoch holds `logged` rows.
        """

        def due(live: int) -> bool:
            return logged + changed >= 2 * live or changed >= KEYFRAME_SHARE * live

        if due(logged + changed):  # the table can hardly have more rows than that
            return True
        sizes = self._store.sizes
        return due(sizes.last_known(table)) and due(sizes.recount(table))
