"""Run a stranger's query on SQLite: `query_only` alone can be switched off by a PRAGMA."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from entitydb.databases.base import Stream, too_slow
from entitydb.errors import SQLError

_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE}
# Python's sqlite3 crashes if a window function of ours is given an empty frame.
_UNSAFE = {"load_extension", "fts3_tokenizer", "entitydb_sum_preceding"}
_LONGEST_VALUE = 250_000  # one call of a function cannot be interrupted, and some are quadratic
_LIMITS = {
    sqlite3.SQLITE_LIMIT_LENGTH: _LONGEST_VALUE,
    sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH: 500,
}


def _authorize(action: int, _: str | None, name: str | None, *__: str | None) -> int:
    calls = action == sqlite3.SQLITE_FUNCTION and name not in _UNSAFE
    return sqlite3.SQLITE_OK if calls or action in _READS else sqlite3.SQLITE_DENY


@contextmanager
def untrusted(raw: sqlite3.Connection, sql: str, seconds: float) -> Iterator[Stream]:
    # These declare a table on first use, which the authorizer would refuse.
    raw.execute("SELECT 1 FROM temp.json_each('1'), temp.json_tree('1')").fetchall()
    before = {limit: raw.setlimit(limit, value) for limit, value in _LIMITS.items()}
    raw.set_authorizer(_authorize)
    timer = threading.Timer(seconds, raw.interrupt)
    timer.start()
    try:
        with closing(raw.execute(sql)) as cursor:
            names = [column[0] for column in cursor.description or ()]
            yield Stream(names, ([row] for row in cursor))
    except sqlite3.Error as error:
        name = getattr(error, "sqlite_errorname", "")
        if name == "SQLITE_INTERRUPT":
            raise too_slow(seconds) from None
        if name == "SQLITE_TOOBIG":
            raise SQLError(
                f"A value is longer than {_LONGEST_VALUE:,} bytes. Read it with entitydb sql."
            ) from None
        raise
    finally:
        timer.cancel()
        timer.join()
        raw.set_authorizer(None)
        for limit, value in before.items():
            raw.setlimit(limit, value)
