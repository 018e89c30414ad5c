"""Notice commits to a PostgreSQL world, with LISTEN and NOTIFY.

Transactions that notify commit one at a time across the whole server, which would slow a sweep.
So a writer notifies only if someone is listening. A listener shows that by sharing an advisory
lock, and a writer that gets the lock for itself keeps new listeners out until it has committed.
"""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from entitydb.databases.watch import Watch

if TYPE_CHECKING:
    from entitydb.databases.postgresql.connection import PostgreSQL

_LOCKS = int.from_bytes(b"enti")  # the first half of a key; the second is the clock's table
# A condition on the clock's row that is always true. Every writer locks that row, and tests this.
ANNOUNCED = (
    f"(pg_try_advisory_xact_lock({_LOCKS}, CAST(tableoid AS integer)) "
    "OR pg_notify('entitydb_' || CAST(tableoid AS integer), '') IS NOT NULL)"
)


class PostgreSQLWatch(Watch):
    """Listens where it can. A pooler would not pass notices on, and a standby has none."""

    longest_interval = 0.1  # as each poll is a round trip

    def __init__(self, db: "PostgreSQL", pooled: bool) -> None:
        super().__init__(self._last_writer)
        self._db = db
        self._polls = pooled or db.raw.info.parameter_status("in_hot_standby") == "on"
        self._clock_id = 0
        self._listens = self._has_lock = False

    def _ask(self, sql: str) -> Any:
        with self._db.translating():
            return self._db.raw.execute(sql, prepare=False).fetchone()

    def _last_writer(self) -> object:
        clock = f"{self._db.qualifier}entitydb_clock"
        row = self._ask(f"SELECT CAST(tableoid AS integer), xmin FROM {clock}")
        self._clock_id = row[0] if row else 0
        return row

    def pause(self, seconds: float) -> None:
        if self._has_lock:
            with self._db.translating():
                list(self._db.raw.notifies(timeout=seconds, stop_after=1))
        elif self._polls or not self._subscribe():
            super().pause(seconds)

    def _subscribe(self) -> bool:
        if not self._listens:
            self._listens = True
            self._db.run_verbatim(f'LISTEN "entitydb_{self._clock_id}"')
        (self._has_lock,) = self._ask(
            f"SELECT pg_try_advisory_lock_shared({_LOCKS}, {self._clock_id})"
        )
        return bool(self._has_lock)

    def close(self) -> None:
        if self._listens:
            with suppress(*self._db.driver_errors):  # the connection is lost, and they with it
                self._db.raw.execute("UNLISTEN *; SELECT pg_advisory_unlock_all()", prepare=False)
