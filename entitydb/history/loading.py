"""Make a world from rows that come from elsewhere. It appears whole or not at all."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from entitydb.databases.batches import BATCH, batched
from entitydb.databases.clauses import Parameter
from entitydb.errors import SaveError
from entitydb.schema.tables import ENTITIES, Column, Table
from entitydb.schema.values import Row
from entitydb.storage.opening import closing_on_error, opening, start_world
from entitydb.storage.relations import CLOCK
from entitydb.storage.store import Store

Progress = Callable[[str, int], None]  # told each table's name, and how many more rows are done
_SET_NEXT_ID = sa.update(CLOCK).values(next_id=Parameter("next_id", "int"))


def set_state(store: Store, tick: int, state: dict[str, Any]) -> None:
    """Set the clock to a `Moment.state`."""
    store.set_clock(tick=tick, **{k: v for k, v in state.items() if k != "next_id"})
    store.save_clock()
    store.db.run(_SET_NEXT_ID, state)
    store.db.set_next_id(state["next_id"])


def load_rows(
    store: Store,
    name: str,
    columns: Sequence[Column],
    rows: Iterable[Row],
    progress: Progress | None = None,
) -> None:
    for batch in batched(rows, 5 * BATCH):
        store.db.insert_many(name, columns, batch)
        if progress:
            progress(name, len(batch))


@contextmanager
def new_world(
    store: Store,
    tables: dict[int, Table],
    record_every: int | None,
    starting_values: str,
    overwrite: bool = False,
) -> Iterator[None]:
    """Create a world's empty tables, let the block fill them, and only then add the triggers."""
    with closing_on_error(store), opening(store, overwrite) as new:
        if not new:
            raise SaveError(f"{store.db.label} already holds a world. Choose another target.")
        start_world(store, 0, 1.0, record_every, starting_values)
        store.create_tables({n: table for n, table in tables.items() if table != ENTITIES})
        store.reload_catalog()
        yield
        store.catalog_changed()
        store.db.loaded([table.name for table in store.catalog])
