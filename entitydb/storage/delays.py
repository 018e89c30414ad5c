"""Events sent with a delay. They wait in a private log, and are copied to their own when due.

That log only grows, like any other of events, so forks, rewinds and replays need no more for it:
a row waits for as long as its due tick is in the future.
"""

from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from entitydb.databases.clauses import InsertRows, ListedIds, Member, Parameter
from entitydb.schema.tables import DUE, EVENT_KEY, ID, SENDER, Table, delayed_table
from entitydb.schema.values import INT_MAX, Row, whole_number
from entitydb.storage.discards import Discarded
from entitydb.storage.relations import TICK, last_event_key, live
from entitydb.storage.store import Store


def routed(store: Store, table: Table, row: Row, delay: object) -> tuple[Table, Row]:
    """Check a delay, and give the log that an event goes to and its columns there."""
    clock = store.clock
    ticks = whole_number(delay, "delay", 0, INT_MAX - clock.tick)
    if not ticks:
        return table, row
    sender = store.running if clock.stepping else ""
    return _delayed_table(table), (clock.tick + ticks, sender, *row)


_delayed_table = lru_cache(maxsize=1024)(delayed_table)


class Due:
    """The delayed events of one tick. Each is sent at the place of the system that it came from."""

    def __init__(self, store: Store, discarded: Discarded) -> None:
        self._store, self._discarded = store, discarded
        self._logs: dict[str, list[Table]] = {}  # by sender
        for log in store.catalog.delayed:
            for (sender,) in store.db.rows(_senders(log)):
                self._logs.setdefault(sender, []).append(log)

    def send(self, sender: str) -> None:
        for log in self._logs.pop(sender, ()):
            events = self._store.catalog.tables[log.source or ""]
            skipped = self._store.db.pack_ids(sorted(self._discarded.of(log)))
            self._store.db.run(_sending(log, events), {"sender": sender, "skipped": skipped})

    def send_rest(self) -> None:
        """Send those of systems that the app no longer has, and last, those of inputs."""
        for sender in sorted(self._logs, reverse=True):
            self.send(sender)


@lru_cache(maxsize=1024)
def _senders(log: Table) -> sa.Select[Any]:
    waiting = live(log).c
    return sa.select(waiting[SENDER]).where(waiting[DUE] == TICK).distinct()


@lru_cache(maxsize=1024)
def _sending(log: Table, events: Table) -> InsertRows:
    waiting = live(log).c
    key = last_event_key(events) + sa.func.row_number().over(order_by=waiting[EVENT_KEY])
    rows = sa.select(TICK, *(waiting[name] for name in (ID, *events.names)), key)
    due = rows.where(waiting[DUE] == TICK, waiting[SENDER] == Parameter("sender", "str"))
    return InsertRows(live(events), due.where(~Member(waiting[EVENT_KEY], ListedIds("skipped"))))
