"""The SQL console. Each query has a connection of its own, so it can leave nothing behind."""

import time
from itertools import chain

from entitydb import InvalidValue, SQLError, World
from entitydb.databases.base import Stream
from entitydb.databases.text import parameter_names, replace_parameters
from entitydb.history.past_queries import PastQuery
from entitydb.storage.user_sql import parsing, statements
from entitydb.viewer.view import Request, View
from entitydb.viewer.wire import LONGEST_CELL, Json, plain
from entitydb.world.internals import reader_of, store_of

SECONDS = 5.0
MOST_ROWS = 5000
MOST_CHARACTERS = 4_000_000
LONGEST_QUERY = 20_000
_NUMBERS = (int, float, type(None))


def run(view: View, request: Request) -> Json:
    """Answer a query as of a tick. `:tick` and `:entity` stand for what the page shows."""
    sql, store, tick = request.text("sql"), view.store, view.shown.tick
    if len(sql) > LONGEST_QUERY:
        raise InvalidValue(f"A query may have at most {LONGEST_QUERY:,} characters.")
    text = _query(view.shown, _filled(sql, tick, request.number("entity")))
    past = PastQuery(store, tick, text) if reader_of(view.shown).in_past else None
    grouped = parsing.grouped_columns(store.dialect, text)
    started = time.monotonic()  # after the parser has loaded, which only the first query does
    with (
        reader_of(view.shown).reading(savepoint=True),  # so that an error spoils nothing else
        request.hangup.stopping(store.db.interrupt),
        store.db.untrusted(past.text if past else text, SECONDS, LONGEST_CELL) as rows,
    ):
        answer = _collect(rows)
    if past:
        past.check()
    return answer | {"grouped": grouped, "seconds": time.monotonic() - started}


def _query(shown: World, sql: str) -> str:
    """Check that the text is one query."""
    dialect = store_of(shown).dialect
    statement = statements.prepare(dialect, sql, {})
    if verb := statements.other_than_query(dialect, statement):
        raise SQLError(
            f"The viewer only reads: a query starts with SELECT, WITH or VALUES, not {verb}."
        )
    return statement.text


def _filled(sql: str, tick: int, entity: int | None) -> str:
    known = {"tick": str(tick), "entity": "NULL" if entity is None else str(entity)}
    for name in parameter_names(sql):
        if name not in known:
            raise InvalidValue(f"The console has no :{name}. It knows :tick and :entity.")
    return replace_parameters(sql, known.__getitem__)


def _collect(stream: Stream) -> Json:
    rows: list[list[object]] = []
    texts: set[int] = set()  # the columns with more than numbers, of which the largest look alike
    size, more = 0, False
    for row in chain.from_iterable(stream.batches):
        if more := len(rows) == MOST_ROWS or size > MOST_CHARACTERS:
            break
        texts.update(n for n, cell in enumerate(row) if type(cell) not in _NUMBERS)
        rows.append(list(map(plain, row)))
        size += sum(len(cell) if isinstance(cell, str) else 8 for cell in rows[-1])
    numeric = [place not in texts for place in range(len(stream.names))]
    return {"columns": stream.names, "numeric": numeric, "rows": rows, "more": more}
