"""Cursors: texts that name a state of a world. Use the functions inside a transaction."""

import hashlib
import marshal
import re
from collections.abc import Collection
from typing import NamedTuple, Self

import sqlalchemy as sa

from entitydb.databases.batches import batched
from entitydb.databases.clauses import Parameter
from entitydb.errors import InvalidValue
from entitydb.history import ticks
from entitydb.history.feed import journal
from entitydb.history.log import MOMENTS
from entitydb.history.moments import Moment
from entitydb.schema.tables import Table, digest
from entitydb.schema.values import shown
from entitydb.storage.relations import highest_key
from entitydb.storage.store import Store

_FORM = re.compile(r"(\d{1,18})\.(\d{1,18})\.([\da-f]{1,9999})\.([\da-f]{12})\.([\da-f]{12})", re.A)
_TICK_TOKEN = sa.select(MOMENTS.c.token).where(
    MOMENTS.c.tick == Parameter("tick", "int"), MOMENTS.c.half == 0
)


class Cursor(NamedTuple):
    """How far a client has followed a world."""

    tick: int
    serial: int  # of the journal's last entry
    left_out: int  # a bit for each table, by its number, of which the client has no copy
    proof: str  # a digest of all that must still hold for the client's copy to be built on
    events: str  # a digest of the events sent, which are news to `wait` though not changes

    @classmethod
    def parse(cls, text: object) -> Self:
        if not isinstance(text, str) or not (parts := _FORM.fullmatch(text)):
            raise InvalidValue(
                f"{shown(text)} is not a cursor. Pass the .cursor of an earlier world.changes(), "
                "whole, or call world.changes() with none to start again."
            )
        return cls(int(parts[1]), int(parts[2]), int(parts[3], 16), parts[4], parts[5])

    def __str__(self) -> str:
        return f"{self.tick}.{self.serial}.{self.left_out:x}.{self.proof}.{self.events}"


def line_of_history(store: Store) -> int:
    """Give a number that ticks leave as it is, and that each rewind and migration raises."""
    return store.clock.generation - store.clock.tick


def has_journal(store: Store) -> bool:
    return store.recording and not store.is_format_1


def tick_token(store: Store, tick: int) -> float | None:
    """Give what tells a tick from any other that has had its number, if history has it."""
    return store.db.scalar(_TICK_TOKEN, {"tick": tick}) if has_journal(store) else None


def all_but(store: Store, tables: Collection[Table]) -> int:
    """Give the `left_out` of a client that follows these tables."""
    names, numbered = {table.name for table in tables}, store.catalog.by_number.items()
    return sum(1 << n for n, t in numbered if journal.is_followed(t) and t.name not in names)


def present(store: Store, left_out: int) -> Cursor:
    store.db.require_in_place()
    tick, serial = store.clock.tick, journal.last_serial(store) if has_journal(store) else 0
    events = store.catalog.of_role("event")
    keys = [store.db.scalar(highest_key(table)) for table in events]
    proof = _proof(store, tick, serial, left_out)
    return Cursor(tick, serial, left_out, proof, digest(store.clock.cursors, *filter(None, keys)))


def has_newer(store: Store, cursor: Cursor) -> bool:
    return cursor.tick != store.clock.tick or cursor != present(store, cursor.left_out)


def leads_to(store: Store, cursor: Cursor, now: Cursor) -> bool:
    """Tell whether history holds the changes from a cursor to the present one."""
    if not has_journal(store):
        return cursor.proof == now.proof
    return (
        not cursor.left_out & ~now.left_out
        and cursor.proof == _proof(store, cursor.tick, cursor.serial, cursor.left_out)
        and ticks.is_readable(store, cursor.tick)
    )


def _proof(store: Store, tick: int, serial: int, left_out: int) -> str:
    if has_journal(store):
        state = [tick_token(store, tick), journal.token(store, serial)]
    else:
        state = [_contents(store, left_out)]
    return digest(store.identity, line_of_history(store), tick, serial, f"{left_out:x}", *state)


def _contents(store: Store, left_out: int) -> str:
    """Hash the rows. Where no trigger notes writes, nothing else tells whether there were any."""
    total = hashlib.sha256()
    for number, table in store.catalog.by_number.items():
        if journal.is_followed(table) and not left_out >> number & 1:
            for batch in batched(Moment.now(store).rows(table)):
                total.update(marshal.dumps((number, batch), 2))  # version 3 marks shared objects
    return total.hexdigest()
