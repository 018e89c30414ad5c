"""Run a stranger's query on PostgreSQL. A named cursor holds one query and nothing else."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from entitydb.databases.base import Stream, too_slow
from entitydb.schema.values import Row

_SMALL_TYPES = {16, 20, 21, 23, 700, 701, 1700}  # boolean and the numbers
_CANCELLED = "57014"
_BATCH = 50


@contextmanager
def untrusted(
    psycopg: Any, raw: Any, sql: str, seconds: float, cell: int, cancel: Callable[[], None]
) -> Iterator[Stream]:
    deadline = time.monotonic() + seconds

    def batches(cursor: Any) -> Iterator[list[Row]]:
        while batch := cursor.fetchmany(_BATCH):
            yield batch
            if time.monotonic() > deadline:
                raise too_slow(seconds)

    raw.execute(f"SET LOCAL statement_timeout = {max(1, round(seconds * 1000))}")
    timer = threading.Timer(seconds, cancel)  # a query can change its timeout for later fetches
    timer.start()
    try:
        with psycopg.RawServerCursor(raw, "entitydb_described") as cursor:
            columns = cursor.execute(sql).description or []  # plans it, and runs nothing
        with psycopg.RawServerCursor(raw, "entitydb_untrusted") as cursor:
            cursor.execute(_cut(sql, [column.type_code for column in columns], cell))
            yield Stream([column.name for column in columns], batches(cursor))
    except psycopg.Error as error:
        if error.sqlstate == _CANCELLED:
            raise too_slow(seconds) from None
        raise
    finally:
        timer.cancel()
        timer.join()


def _cut(sql: str, types: list[int], cell: int) -> str:
    """Shorten long values on the server, so that they are never sent."""
    names = [f"c{place}" for place in range(len(types))]
    values = [
        name if kind in _SMALL_TYPES else f"left(CAST({name} AS text), {cell + 1})"
        for name, kind in zip(names, types, strict=True)
    ]
    return f"SELECT {', '.join(values)} FROM ({sql}\n) AS _q ({', '.join(names)})" if names else sql
