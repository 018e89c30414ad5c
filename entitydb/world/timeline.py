"""Fork and compare worlds, with arguments checked. `World` and the command line both call these."""

from collections.abc import Iterator
from typing import Any

from entitydb.databases import Target
from entitydb.databases.base import batched
from entitydb.errors import InvalidValue
from entitydb.history.comparing import Change, changes, mismatches
from entitydb.history.fork import copy_world, forking
from entitydb.history.loading import Progress
from entitydb.history.moments import Moment
from entitydb.history.replay.store import ReplayStore
from entitydb.history.stores import open_target
from entitydb.schema.interop.foreign import native
from entitydb.schema.values import shown, whole_number
from entitydb.storage.opening import closing_on_error, saved_format
from entitydb.storage.reader import Reader
from entitydb.storage.results import Spool
from entitydb.storage.store import Store


class _Omitted:
    """The type of an argument that was left out."""

    def __repr__(self) -> str:
        return "..."  # as help() shows it


KEEP: Any = _Omitted()  # the default of `record_every`, for which None has a meaning of its own


def checked_interval(record_every: int | None) -> int | None:
    """Check a `record_every` argument. KEEP and None pass as they are."""
    record_every = native(record_every)
    if record_every is KEEP or record_every is None:
        return record_every
    if type(record_every) is int and record_every == 0:  # as the command line spells it
        raise InvalidValue("record_every must be at least 1, but is 0. For no history, pass None.")
    return whole_number(record_every, "record_every", 1)


def between_ticks(store: Store, what: str) -> None:
    if store.clock.stepping:
        raise InvalidValue(f"A system cannot {what} its world: the tick is not finished.")


def moment_of(reader: Reader, tick: int | None = None) -> Moment:
    """Give a recorded tick, by default the one that a reader is at."""
    store = reader.store
    if tick is None:
        tick = store.clock.tick if reader.tick is None else reader.tick
    store.past.require(whole_number(tick, "A tick"))
    return Moment(store, int(tick))


def fork(
    reader: Reader,
    target: Target,
    at: int | None,
    seed: int | None,
    record_every: int | None = KEEP,
    progress: Progress | None = None,
    overwrite: bool = False,
) -> Store:
    source = reader.store
    seed = None if seed is None else whole_number(seed, "seed")
    record_every = checked_interval(record_every)
    with reader.reading():
        between_ticks(source, "fork")
        moment = moment_of(reader, at)
        recording = source.source if isinstance(source, ReplayStore) else source
        every = recording.record_every if record_every is KEEP else record_every
        store = open_target(target)
        if overwrite:
            _refuse_same_world(recording, store)
        with forking(moment, store, every, overwrite):
            copy_world(moment, store, every, progress=progress)
            if seed is not None:
                store.set_clock(seed=seed)
    return store


def _refuse_same_world(source: Store, target: Store) -> None:
    with closing_on_error(target), target.transaction(write=False, bare=True):
        if saved_format(target.db) is None:
            return
        target.refresh(lock=False)
        if target.is_handle_on(source):
            raise InvalidValue(
                f"{target.db.label} is the world that is being forked. Choose another target, or "
                "go back to a tick with rewind."
            )


def flag(value: object, name: str) -> bool:
    """Check an argument that switches something on, so that no other value passes for True."""
    if not isinstance(value := native(value), bool):
        raise InvalidValue(f"{name} must be True or False, not {shown(value)}.")
    return value


def diff(reader: Reader, a: int, b: int) -> Iterator[Change]:
    store = reader.store
    with reader.reading():
        before, after = (moment_of(reader, whole_number(tick, "A tick")) for tick in (a, b))
        saved = store.catalog.of_role("entities", "component", "resource")
        saved.sort(key=lambda table: (table.role != "entities", table.name))
        tables = [store.types.get(table.name, table) for table in saved]
        found = Spool(
            batched(
                (place, *pair)
                for place, table in enumerate(tables)
                for pair in mismatches(table, before.rows(table), after.rows(table))
            )
        )
    return (change for place, x, y in found for change in changes(tables[place], x, y))
