"""Spare the triggers for tables of which so much changes that history copies them whole anyway.

These are guesses from the ticks before. A wrong one costs time only: a table whose rows were not
noted is compared with its log instead.
"""

from collections.abc import Callable

from entitydb.schema.tables import Table
from entitydb.storage.recorder import KEYFRAME_SHARE, note_whole_tables
from entitydb.storage.store import Store
from entitydb.storage.triggers import unnoted_bit

FEW_ROWS = 3000  # no database gains from changing its triggers or its planning for fewer
_STREAK = 3  # ticks; a system that runs only now and then must not set off comparisons
_RECOUNT = 8  # ticks


def size(store: Store, table: Table, age: float) -> int:
    """Give the rows that a table had at most so many ticks ago. Counting reads every page."""
    key, tick = ("size", table.name), store.clock.tick
    rows, counted_at = store.cache.get(key, (0, None))
    if counted_at is None or abs(tick - counted_at) > age:
        rows = store.count(table)
        store.cache[key] = rows, tick
    return int(rows)


def is_much_of(store: Store, table: Table, rows: int, share: float) -> bool:
    """Tell whether so many rows are at least that share of a table."""
    # The fewer rows are at stake, the longer an old count is trusted.
    known = store.cache.get(("size", table.name), (0,))[0]
    return rows > 0 and rows >= share * size(store, table, max(_RECOUNT, known / rows))


def expected(store: Store) -> int:
    """Give the value of the clock's `unnoted` for the tick that is starting."""
    streaks: dict[str, int] = store.cache.get("streaks", {})
    numbers = store.catalog.numbers
    return sum(unnoted_bit(numbers[name]) for name, ticks in streaks.items() if ticks >= _STREAK)


def settle(store: Store) -> list[int]:
    """Learn from a tick, and give the numbers of the tables that it did not note."""
    if not store.recording:
        return []
    tally, before, streaks = store.db.tally, store.cache.get("streaks", {}), {}
    for name in tally.updated.keys() | tally.added_or_removed.keys():
        table = store.catalog.tables.get(name)
        if table is None or table.role not in ("entities", "component"):
            continue
        if is_much_of(store, table, tally.changed(name), KEYFRAME_SHARE):
            streaks[name] = before.get(name, 0) + 1
    store.cache["streaks"] = streaks
    unnoted = store.clock.unnoted
    return [number for number in range(unnoted.bit_length()) if unnoted >> number & 1]


def update(store: Store, table: Table, rows: int, run: Callable[[], int]) -> int:
    """Run a system's update of about so many rows, without triggers that only keep history."""
    if (
        rows < FEW_ROWS + store.db.capture.suspending_cost()
        or not store.recording
        or table.references
    ):
        return run()
    watched = any(watch.on == "changed" for watch in store.catalog.followers(table))
    if watched or not is_much_of(store, table, rows, KEYFRAME_SHARE):
        return run()
    if store.db.capture.has_foreign_trigger(table.name):  # it may write what must be noted
        return run()
    with store.db.capture.suspended([t for t in store.triggers([table]) if t.event == "update"]):
        changed = run()
    number = store.catalog.numbers[table.name]
    if changed and not store.clock.unnoted & unnoted_bit(number):
        note_whole_tables(store, [number])
    return changed
