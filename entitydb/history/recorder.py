"""Change capture. Triggers note which rows were written, and each tick moves them to the logs."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from entitydb.databases.clauses import emptying
from entitydb.databases.dialect import Dialect
from entitydb.history import displaced, pending, set_up
from entitydb.history.feed import journal
from entitydb.history.log import MOMENTS, Log, has_log, logs
from entitydb.history.policy import SHORT_EPOCH, Policy
from entitydb.history.writer import LogWriter, save_inputs_moment, save_tick_moment
from entitydb.schema.tables import Table
from entitydb.storage import ddl
from entitydb.storage.hooks import Noting, Recorder
from entitydb.storage.store import Store


@lru_cache(maxsize=1024)
def _creation(dialect: Dialect, log: Log) -> str:
    return ddl.create_sql(dialect, log.definition(dialect))


class _Schema:
    """The database's schema, as `catch_up` last saw it."""

    stamp: int | None = None


class LogRecorder(Recorder):
    """Keeps one store's history. Where `record_every` is None it keeps none."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._policy = Policy(store)
        self._writers: dict[int, LogWriter] = store.caches.register({})  # by the table's number

    def add_table(self, number: int, table: Table) -> None:
        if self._store.recording and has_log(table):
            self._store.db.run(_creation(self._store.dialect, Log(table, number)))

    def noting(self, table: Table, event: str) -> Noting | None:
        store = self._store
        if not store.recording or not has_log(table):
            return None
        return pending.noting(store.dialect, Log.of(store.catalog, table), event)

    def catch_up(self) -> None:
        store, capture = self._store, self._store.db.capture
        if capture.schema_stamp() != store.caches.of(_Schema).stamp:
            store.install()
            displaced.note_vanished(store)
            store.caches.of(_Schema).stamp = capture.schema_stamp()

    def spawns_in_bulk(self, tables: Sequence[Table], entities: int) -> bool:
        return self._policy.spawns_in_bulk(tables, entities)

    def note_range(self, table: Table, ids: range) -> None:
        if self._store.recording:
            pending.note_range(self._store, table, ids)

    def note_ids(self, table: Table, ids: Sequence[int]) -> None:
        if self._store.recording:
            pending.note_ids(self._store, table, ids)

    def note_resource(self, table: Table) -> None:
        if self._store.recording:
            pending.note_resource(self._store, table)

    def update(self, table: Table, rows: int, run: Callable[[], int]) -> int:
        store = self._store
        if not store.recording or not self._policy.updates_in_bulk(table, rows):
            return run()
        triggers = [t for t in store.triggers([table]) if t.event == "update" and not t.key]
        with store.db.capture.suspended(triggers):
            changed = run()
        number = store.catalog.numbers[table.name]
        if changed and not store.clock.unnoted & pending.unnoted_bit(number):
            pending.note_whole_table(store, number)
        return changed

    def begin_history(self) -> None:
        store = self._store
        if store.recording:
            save_tick_moment(store, recorded=True)
            for log in logs(store.catalog):
                self._writer(log.number).keyframe(2 * store.clock.tick)
            set_up.end(store)

    def begin_set_up(self) -> None:
        if self._store.recording:
            save_tick_moment(self._store, recorded=True)
            set_up.begin(self._store)

    def end_set_up(self) -> None:
        store = self._store
        if store.recording and set_up.is_under_way(store):
            self.catch_up()
            pending.clear(store, stepping=0)
            store.db.run(emptying(MOMENTS.name))
            journal.restart(store)
            self.begin_history()

    def begin_tick(self) -> None:
        store = self._store
        self.catch_up()
        if store.recording:
            self.end_set_up()
            self._log_inputs()
            busy = [store.catalog.numbers[name] for name in self._policy.busy_tables()]
            store.set_clock(unnoted=sum(map(pending.unnoted_bit, busy)))

    def _log_inputs(self) -> None:
        store = self._store
        written = pending.summary(store, stepping=0)
        for number in written:
            writer = self._writer(number)
            writer.append(2 * store.clock.tick + 1, unnoted=False)
            if writer.epoch.rows >= SHORT_EPOCH and self._keyframe_is_due(writer, 0):
                pending.note_for_review(store, number)  # only a tick starts an epoch
        if written:
            pending.clear(store, stepping=0)
        save_inputs_moment(store, sorted(written))

    def end_tick(self) -> None:
        store = self._store
        if store.record_every is None:
            return
        self._policy.learn_from_tick()
        unnoted = pending.unnoted_tables(store.clock.unnoted)
        recorded = store.clock.tick % store.record_every == 0
        save_tick_moment(store, recorded)
        if recorded:
            self._log_changes(unnoted)
        else:
            for number in unnoted:
                pending.note_whole_table(store, number)
        store.set_clock(unnoted=0)

    def _log_changes(self, unnoted: Sequence[int]) -> None:
        """Log a tick's changes, with those of the ticks before it that were not recorded."""
        store, moment = self._store, 2 * self._store.clock.tick
        noted, appended = pending.summary(store, stepping=1), []
        for number in dict.fromkeys([*noted, *unnoted]):
            writer = self._writer(number)
            changed, whole = noted.get(number, (0, False))
            if whole := whole or number in unnoted:
                changed = max(changed - 1, store.db.tally.changed(writer.log.table.name))
            if not (self._keyframe_is_due(writer, changed) and writer.keyframe(moment)):
                writer.append(moment, whole)
                appended.append(number)
                if number in unnoted:
                    pending.note_whole_table(store, number)
        journal.note_tick(store, appended)
        if noted or appended:
            pending.clear(store, stepping=1)

    def _keyframe_is_due(self, writer: LogWriter, changed: int) -> bool:
        return self._policy.keyframe_is_due(writer.log.table, writer.epoch.rows, changed)

    def _writer(self, number: int) -> LogWriter:
        if number not in self._writers:
            log = Log(self._store.catalog.by_number[number], number)
            self._writers[number] = LogWriter(self._store, log)
        return self._writers[number]
