"""Make a new world from a tick of another, on any database. It appears whole or not at all."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from entitydb.databases.batches import BATCH, batched
from entitydb.databases.text import quoted
from entitydb.errors import SaveError
from entitydb.history.log import BORN, EPOCH, LOG_COLUMNS, LOG_ID, MOMENT, Log, has_log
from entitydb.history.moments import Moment, forgotten_at, is_format_1, portable, set_forgotten_at
from entitydb.schema.tables import ENTITIES, Column, Table
from entitydb.schema.values import Row
from entitydb.storage.catalog import all_columns
from entitydb.storage.opening import closing_on_error, opening, start_world
from entitydb.storage.store import STATE_COLUMNS, Store

Progress = Callable[[str, int], None]  # told each table's name, and how many more rows are done
_STATE_KINDS: dict[str, Any] = {"time": "float", "dt": "float", "cursors": "str", "inputs": "str"}


def _columns(*names: str) -> list[Column]:
    return [Column(name, _STATE_KINDS.get(name, "int")) for name in names]


def set_state(store: Store, tick: int, state: dict[str, Any]) -> None:
    """Set the clock to a `Moment.state`."""
    store.set_clock(tick=tick, **{k: v for k, v in state.items() if k != "next_id"})
    store.save_clock()
    store.db.run("UPDATE entitydb_clock SET next_id = :next_id", state)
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
    store: Store, tables: dict[int, Table], record_every: int | None, starting_values: str
) -> Iterator[None]:
    """Create a world's empty tables, let the block fill them, and only then add the triggers."""
    with closing_on_error(store), opening(store) as new:
        if not new:
            raise SaveError(f"{store.db.label} already holds a world. Choose another target.")
        start_world(store, 0, 1.0, record_every, starting_values)
        store.create_tables({n: table for n, table in tables.items() if table != ENTITIES})
        store.reload_catalog()
        yield
        store.catalog_changed()
        store.db.loaded([table.name for table in store.catalog])


def copy_world(
    moment: Moment,
    target: Store,
    record_every: int | None,
    progress: Progress | None = None,
) -> None:
    """Copy the world as it stood at a moment, inside the target's `new_world`."""
    for table in moment.store.catalog:
        load_rows(target, table.name, all_columns(table), moment.rows(table), progress)
    set_state(target, moment.tick, moment.state())
    if record_every is not None and moment.store.recording:
        _copy_history(moment, target, progress)
    else:
        target.recorder.begin_history()


def _copy_history(moment: Moment, target: Store, progress: Progress | None) -> None:
    """Copy the logs up to what the last tick made. The inputs after that become pending again."""
    source, made = moment.store, 2 * moment.tick

    def copy(name: str, columns: Sequence[Column], select: str) -> None:
        load_rows(target, name, columns, portable(columns, source.db.scan(select)), progress)

    for table in filter(has_log, source.catalog):
        log, columns = Log.of(source.catalog, table).name, [*_columns(*LOG_COLUMNS), *table.columns]
        upto = " AND ".join(f"{column} <= {made}" for column in (EPOCH, MOMENT, BORN))
        copy(log, columns, f"SELECT {quoted(c.name for c in columns)} FROM {log} WHERE {upto}")
    names = ["tick", "half", "recorded", "inputs", *STATE_COLUMNS]
    if not is_format_1(source):
        names.append("compensated")
    earlier = f"SELECT {', '.join(names)} FROM entitydb_moment WHERE 2 * tick + half <= {made}"
    copy("entitydb_moment", _columns(*names), earlier)
    if (forgotten := forgotten_at(source)) is not None:
        set_forgotten_at(target, min(forgotten, moment.tick))
    noted = pending_again(moment)
    if moment.live:  # with the changes of ticks that are not yet in a log
        noted.append("SELECT stepping, type, id FROM entitydb_pending WHERE stepping = 1")
    for select in noted:
        copy("entitydb_pending", _columns("stepping", "type", "id"), select)


def pending_again(moment: Moment) -> list[str]:
    """Select a tick's inputs as rows of `entitydb_pending`."""
    numbers = moment.store.catalog.numbers
    return [
        f"SELECT 0, {numbers[table.name]}, {LOG_ID} FROM ({moment.input_select(table)}) AS _inputs"
        for table in moment.written()
    ]


@contextmanager
def forking(moment: Moment, target: Store, record_every: int | None) -> Iterator[None]:
    source = moment.store
    starting_values = source.db.scalar("SELECT starting_values FROM entitydb_world")
    with new_world(target, source.catalog.by_number, record_every, starting_values):
        yield
