"""The set-up of a world: what its first recorded tick holds, as against that tick's inputs.

Its rows are the first keyframes. Its events have the keys of inputs, so the last key in each table
is noted. A save that began in format 1 has neither: it logged its set-up among the inputs.
"""

import json

import sqlalchemy as sa

from entitydb.databases.clauses import Parameter
from entitydb.errors import NotFound
from entitydb.storage.relations import WORLD, highest_key
from entitydb.storage.store import Store

_UNDER_WAY = ""
_NOTED = sa.select(WORLD.c.set_up)
_NOTE = sa.update(WORLD).values(set_up=Parameter("text", "str"))


def _noted(store: Store) -> str | None:
    text: str | None = None if store.is_format_1 else store.db.scalar(_NOTED)
    return text


def begin(store: Store) -> None:
    store.db.run(_NOTE, {"text": _UNDER_WAY})


def is_under_way(store: Store) -> bool:
    return store.clock.tick == 0 and _noted(store) == _UNDER_WAY


def end(store: Store) -> None:
    events, numbers = store.catalog.of_role("event"), store.catalog.numbers
    last_keys = {numbers[table.name]: store.db.scalar(highest_key(table)) or 0 for table in events}
    store.db.run(_NOTE, {"text": json.dumps({"tick": store.clock.tick, "events": last_keys})})


def copy(source: Store, target: Store) -> None:
    target.db.run(_NOTE, {"text": _noted(source)})


def last_event_keys(store: Store, tick: int) -> dict[int, int]:
    """Give, by table number, the last event of the set-up, if that is part of this tick."""
    if text := _noted(store):
        noted = json.loads(text)
        return {int(n): key for n, key in noted["events"].items() if noted["tick"] == tick}
    if tick == 0:
        raise NotFound(
            f"{store.db.label} cannot tell the set-up of tick 0 from its inputs: it was begun in "
            "format 1, or is still being set up. Use rewind(0), which keeps both."
        )
    return {}
