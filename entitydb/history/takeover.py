"""Spare a busy tick its row triggers, where compiled systems are all that write.

Those write only to living entities, so a plain component's triggers have nothing to refuse, and
while its table is copied whole they have nothing to note. New and despawned entities are noted by
the set. Anything unusual about a table leaves its triggers alone.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from entitydb.databases.tally import Tally
from entitydb.history import pending
from entitydb.history.policy import FEW_ROWS, pays_to_suspend
from entitydb.schema.tables import ENTITIES
from entitydb.storage import writes
from entitydb.storage.store import Store


def tables_to_take(store: Store, last_tick: Tally) -> frozenset[str]:
    """Choose the tables to take over, if the tick before shows that it pays."""
    capture, catalog = store.db.capture, store.catalog
    if not (store.recording and capture.fires_for_each_row and last_tick.rows >= FEW_ROWS // 3):
        return frozenset()
    busy = (catalog.by_number[number] for number in pending.unnoted_tables(store.clock.unnoted))
    tables = [
        table
        for table in {ENTITIES, *busy}
        if last_tick.changed(table.name) and not (table.references or catalog.followers(table))
    ]
    if not pays_to_suspend(store, sum(last_tick.changed(table.name) for table in tables)):
        return frozenset()
    # A user's trigger may write anything anywhere, and a unique index brings triggers of its own.
    if capture.may_run_foreign_trigger([table.name for table in catalog]):
        return frozenset()
    return frozenset(table.name for table in tables if not capture.has_unique_index(table.name))


@contextmanager
def taken_over(store: Store, tables: frozenset[str]) -> Iterator[None]:
    """Suspend the tables' triggers. The block calls `note_doomed` before each despawn ends."""
    first = writes.next_id(store)
    # An update that leaves the id alone never meets the trigger that guards it.
    ordered = [store.catalog.tables[name] for name in sorted(tables)]
    triggers = [replace(t, fixed=()) for t in store.triggers(ordered) if not t.key]
    with store.db.capture.suspended(triggers):
        yield
    if _notes_entities(store, tables) and (born := range(first, writes.next_id(store))):
        pending.note_range(store, ENTITIES, born)


def note_doomed(store: Store, tables: frozenset[str]) -> None:
    if _notes_entities(store, tables):
        pending.note_doomed(store)


def _notes_entities(store: Store, tables: frozenset[str]) -> bool:
    name = ENTITIES.name
    return name in tables and not store.clock.unnoted & pending.unnoted_bit(
        store.catalog.numbers[name]
    )
