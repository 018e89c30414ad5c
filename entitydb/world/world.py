"""An open world: reading, writing and stepping."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cache, cached_property
from itertools import islice
from typing import Any, NoReturn, Self, cast

import sqlalchemy as sa

from entitydb.databases import Target
from entitydb.databases.decimals import exact_decimals
from entitydb.databases.dialect import Dialect
from entitydb.errors import InvalidValue, NotFound, ReadOnlyError, ReplayError
from entitydb.exchange.frames import spawn_frames
from entitydb.history.comparing import Change, checksum
from entitydb.history.forget import forget
from entitydb.history.policy import BULK_ROWS
from entitydb.history.replay.recording import Difference
from entitydb.history.replay.run import Replay
from entitydb.history.rewind import rewind
from entitydb.history.stores import open_existing
from entitydb.runtime import drawing
from entitydb.runtime.queue import BROADCAST
from entitydb.runtime.stepper import Rule, Stepper
from entitydb.schema.canvas import Canvas
from entitydb.schema.components import Entity, Link, by_table, declared, table_of, table_of_value
from entitydb.schema.display import counted, html_table
from entitydb.schema.interop.foreign import native
from entitydb.schema.links import require_link
from entitydb.schema.random import WorldRandom, world_draw
from entitydb.schema.systems import System
from entitydb.schema.tables import Table
from entitydb.schema.values import (
    NotCopyable,
    Row,
    encode,
    real_number,
    shown,
    whole_number,
)
from entitydb.storage import ddl, delays, discards, links, unique, writes
from entitydb.storage.interrupts import interruptible
from entitydb.storage.opening import closing_on_error
from entitydb.storage.reader import Reader
from entitydb.storage.results import Result
from entitydb.storage.user_sql import statements
from entitydb.storage.user_sql.core_statements import with_values
from entitydb.world import feed, timeline
from entitydb.world.batches import Batch
from entitydb.world.facade import GameObject, field_values
from entitydb.world.reading import E, Reading, entity_id
from entitydb.world.results import TypedResult
from entitydb.world.sharing import Lender
from entitydb.world.until import Until, step_until

_SPAWN_BATCH = 50_000


class World(Reading):
    """Made by `App.open` or `World.open`. Outside `transaction()`, each call commits."""

    def __init__(self, reader: Reader, stepper: Stepper | None = None) -> None:
        super().__init__(reader)
        self._stepper = stepper

    @classmethod
    def open(cls, target: Target) -> Self:
        """Open a save read-only, with none of the game's code. Name components by their tables."""
        return cls(Reader(open_existing(target)))

    def close(self) -> None:
        """Release the connection. Everything is already saved."""
        if self._reader.tick is None:  # a past tick only borrows it
            self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __copy__(self) -> Self:
        return self  # a second name for the handle, like any shallow copy of it

    def __reduce__(self) -> NoReturn:
        raise NotCopyable(
            "A world is a connection to its save, so it cannot be pickled or deep-copied. Copy it "
            "with world.fork(':memory:'), or open the save in the other process."
        )

    def __repr__(self) -> str:
        if self._store.closed:
            return f"<World {self._store.db.label}: closed>"
        size = counted(len(self), "entity", "entities")
        return f"<World {self._store.db.label}: tick {self.tick}, {size}>"

    def _repr_html_(self) -> str | None:
        if self._store.closed:
            return None
        with self._reader.reading():
            tables = self._saved_tables("component", "resource", "event")
            columns, rows = ("table", "kind", "rows", "fields"), map(self._summary, tables)
            return html_table(repr(self)[1:-1], columns, rows, len(tables), most=60)

    def _summary(self, table: Table) -> Row:
        count = self._reader.count(table)
        fields = ", ".join(f"{field.name}: {field.type_name}" for field in table.fields)
        if table.role == "resource" and count:
            fields = field_values(table, self.resource(table.name))
        return table.name, table.role, count, fields

    def __getitem__(self, entity: int) -> GameObject:
        return GameObject(Entity(self._require(entity)), self)

    def __iter__(self) -> Iterator[Entity]:
        """Yield the ids of the entities, in order."""
        return (entity for (entity,) in self.query(Entity))

    def _writing(self, savepoint: bool = False) -> AbstractContextManager[None]:
        if self._reader.tick is not None:
            raise ReadOnlyError(
                f"This is tick {self._reader.tick} as it was recorded, which is read-only. "
                "Write to the world that it came from, or to a fork."
            )
        if self._store.catalog.has_keys and self._store.clock.stepping:
            return unique.call_in_system(self._store)
        return self._store.transaction(write=True, savepoint=savepoint)

    @interruptible
    def transaction(self) -> Iterator[sa.Connection]:
        """Make a block's writes all or nothing. On a read-only world, make its reads agree.

        What runs on the connection that it gives is part of the same transaction.
        """
        writable = self._store.writable and self._reader.tick is None
        with self._store.block(write=writable):
            if self._reader.tick is not None:
                self._store.past.require(self._reader.tick)
            with self._lender.lending(writable, self._reader.tick) as connection:
                yield connection

    @cached_property
    def _lender(self) -> Lender:
        return Lender(self._store)

    def _encoded(self, entity: int, components: Iterable[object]) -> dict[Table, list[Row]]:
        return {t: [(entity, *encode(t, value))] for t, value in by_table(components).items()}

    def spawn(self, *components: object) -> Entity:
        """Create an entity from components and archetypes, and give its id."""
        with self._writing():
            entity = writes.next_id(self._store)
            writes.spawn(self._store, range(entity, entity + 1), self._encoded(entity, components))
        return Entity(entity)

    def spawn_many(self, rows: Iterable[object]) -> list[Entity]:
        """Create an entity for each row, all or none. A row is one component or a tuple of them."""
        rows = native(rows)
        if not isinstance(rows, Iterable):
            raise InvalidValue(f"spawn_many takes rows of components, not {shown(rows)}.")
        store, source = self._store, iter(rows)
        spawned: list[Any] = []
        with self._writing(savepoint=True):
            touched: dict[Table, None] = {}
            settled = isinstance(rows, list | tuple)
            while (batch := Batch(islice(source, _SPAWN_BATCH), len(spawned), settled)).size:
                first = writes.next_id(store)
                ids, grouped = range(first, first + batch.size), batch.by_table(first)
                writes.spawn(store, ids, grouped)
                spawned += ids
                touched |= dict.fromkeys(grouped)
            if len(spawned) >= BULK_ROWS:
                store.db.loaded(["game_object", *(table.name for table in touched)])
        return spawned

    def spawn_frame(self, frame: Any, /, *more: Any) -> list[Entity]:
        """Create an entity for each row of pandas or Polars frames, all or none.

        The headings and cells are read as those of a CSV import, and the frames share their labels.
        """
        with self._writing(savepoint=True):
            return list(cast("Iterable[Entity]", spawn_frames(self._store, [frame, *more])))

    def despawn(self, entity: int) -> None:
        """Destroy an entity, and settle every reference to it."""
        with self._writing():
            if not writes.despawn(self._store, [entity_id(entity)]):
                raise writes.no_entity(entity)

    def add(self, entity: int, *components: object) -> None:
        """Insert or replace components."""
        with self._writing():
            encoded = self._encoded(self._require(entity), components)
            for table, rows in encoded.items():
                writes.check_references(self._store, table, rows)
            self._store.ensure(encoded)
            with unique.checked(self._store, encoded):
                for table, rows in encoded.items():
                    writes.put(self._store, table, rows)

    def remove(self, entity: int, *types: type | str) -> None:
        """Take components off an entity. Removing what is absent does nothing."""
        with self._writing():
            entity = self._require(entity)
            for table in [self._reader.resolve(kind) for kind in types]:
                writes.remove(self._store, table, [entity])

    def link(self, link: Link) -> Entity:
        """Spawn a link, or replace the values of the one that its ends have. Gives its id."""
        table = require_link(table_of_value(link))
        with self._writing():
            (entity,) = links.link(self._store, table, [encode(table, link)])
        return Entity(entity)

    def unlink(self, kind: type[Link] | str, source: int, target: int) -> None:
        """Despawn the link between two entities, if there is one."""
        with self._writing():
            table = require_link(self._reader.resolve(kind))
            links.unlink(self._store, table, (entity_id(source), entity_id(target)))

    def set_resource(self, value: object) -> None:
        """Insert or replace a resource."""
        table = table_of_value(value, "resource")
        with self._writing(savepoint=True):
            writes.set_resource(self._store, table, encode(table, value))

    def emit(self, event: object, to: int | None = BROADCAST, *, delay: int = 0) -> None:
        """Send an event to an entity, or with no `to`, to all, now or `delay` ticks later.

        One aimed at None is dropped.
        """
        table = table_of_value(event, "event")
        row = encode(table, event)
        with self._writing():
            if native(to) is not None:
                addressee = None if to is BROADCAST else entity_id(to)
                log, columns = delays.routed(self._store, table, row, delay)
                self._store.ensure([table])
                writes.emit(self._store, log, [(addressee, *columns)])

    def discard(self, event: type, *, to: int | None = None) -> int:
        """Drop a type's undelivered events, or those sent to one entity, and count them."""
        table, to = table_of(event, "event"), None if native(to) is None else entity_id(to)
        with self._writing():
            timeline.between_ticks(self._store, "discard the events of")
            return discards.discard(self._store, table, to) if self._store.has(table) else 0

    def on(
        self, event: type[E], callback: Callable[[E, Entity | None], object]
    ) -> Callable[[], None]:
        """Call `callback(event, to)` after each tick commits. Gives a function to unsubscribe."""
        table = table_of(event, "event")
        feed.check_callback(callback)
        with self._writing():
            self._store.has(table)  # refuses a class that differs from the save's
            return self._current_stepper().listeners.add(table, callback)

    @property
    def rng(self) -> WorldRandom:
        """A seeded generator whose position is saved with the world."""
        return WorldRandom(self._draw)

    def _draw(self) -> int:
        store = self._store
        if not (store.writing_here and self._reader.tick is None):  # set-up draws by the million
            with self._writing():
                return self._draw()
        store.clock.draws += 1
        store.clock_changed = True
        return world_draw(store.clock.seed, store.clock.draws)

    def table(self, kind: type | str) -> sa.Table:
        """Give a type's table, to build SQLAlchemy Core statements on."""
        store = self._store
        with self._reader.reading():
            table = store.catalog.tables.get(kind) if isinstance(kind, str) else declared(kind)
            table = table or self._reader.resolve(kind)
            missing = not store.has(table)
        if missing and store.writable and self._reader.tick is None:
            with self._writing():
                store.ensure([table])
        return _core_table(store.dialect, table)

    def execute(self, statement: Any, /, **params: Any) -> Result:
        """Run a statement that writes: text with `:name` parameters, or SQLAlchemy Core."""
        prepared = statements.prepare(self._store.dialect, with_values(statement, params), params)
        with self._writing(savepoint=True), exact_decimals(prepared.types.has_decimals):
            with unique.checked(self._store, self._store.catalog):
                stream, count = statements.write(self._store, prepared)
            return TypedResult(stream, prepared.types, count)

    def _current_stepper(self) -> Stepper:
        if self._stepper is None:
            raise ReadOnlyError(
                "This world has no rules. Use app.open, not World.open, to run them."
            )
        stepper, store = self._stepper, self._store
        if stepper.renew and not store.clock.stepping:
            stepper = stepper.renew(stepper)
            if stepper is not self._stepper and store.writable and self._reader.tick is None:
                stepper.adopt()
                if not store.depth:  # else the adoption may yet be rolled back
                    self._stepper = stepper
        return stepper

    def step(
        self,
        n: int = 1,
        dt: float | None = None,
        *,
        until: Until | None = None,
        progress: bool = False,
    ) -> int:
        """Make up to `n` ticks, each a transaction, and give how many. `dt` overrides the app's.

        `until` is a query or a function of the world. It is tested after each tick.
        """
        dt = None if dt is None else real_number(dt, "dt")
        self._writing()
        stepper = self._current_stepper()
        n = whole_number(n, "The number of ticks", 0)
        if until is not None or progress is not False:
            return step_until(self, lambda: stepper.step(self, dt), n, until, progress)
        for _ in range(n):
            stepper.step(self, dt)
        return n

    def at(self, tick: int) -> "World":
        """Give the world as it last stood at a recorded tick, read-only."""
        past = World(Reader(self._store, whole_number(tick, "A tick")), self._stepper)
        with past._reader.reading():
            return past

    def replay(self, start: int | None = None, stop: int | None = None) -> Iterator["World"]:
        """Run the systems again in a scratch world, and yield each tick from `start` to `stop`.

        A tick can be read until the next is asked for. Raises ReplayError on reaching a recorded
        tick that differs.
        """
        stop = self._reader.tick if stop is None else stop
        start, stop = (
            None if end is None else whole_number(end, "A tick") for end in (start, stop)
        )
        ticks = Replay(self._current_stepper(), start, stop).run(_world_of)
        return (World(Reader(stepper.store, tick), stepper) for tick, stepper in ticks)

    def verify(self) -> Difference | None:
        """Replay all of history, and give the first difference, if there is one."""
        try:
            for _ in self.replay():
                pass
        except ReplayError as error:
            difference: Difference = error.difference
            return difference
        return None

    def fork(
        self,
        target: Target,
        *,
        at: int | None = None,
        seed: int | None = None,
        record_every: int | None = timeline.KEEP,
        overwrite: bool = False,
    ) -> "World":
        """Copy a tick and the history up to it into a new world, on any database, and open that."""
        overwrite = timeline.flag(overwrite, "overwrite")
        store = timeline.fork(self._reader, target, at, seed, record_every, overwrite=overwrite)
        if self._stepper is None:
            store.writable = False
            return World(Reader(store))
        with closing_on_error(store):
            stepper = self._stepper.for_store(store)
            stepper.adopt()
        return _world_of(stepper)

    def rewind(self, tick: int, *, inputs: bool = True) -> None:
        """Make a recorded tick the present one, with or without what was written after it."""
        inputs = timeline.flag(inputs, "inputs")
        with self._writing(savepoint=True):
            timeline.between_ticks(self._store, "rewind")
            rewind(self._store, whole_number(tick, "A tick"), inputs=inputs)
            self._current_stepper().adopt()

    def forget(self, before: int) -> None:
        """Discard the ticks before this one. The database reuses their space."""
        with self._writing(savepoint=True):
            timeline.between_ticks(self._store, "shorten the history of")
            forget(self._store, whole_number(before, "before"))

    def diff(self, a: int, b: int) -> Iterator[Change]:
        """Yield what differs between two recorded ticks, by table and then by entity."""
        return timeline.diff(self._reader, a, b)

    def changes(self, *types: Any, since: str | None = None) -> feed.Changes:
        """Give what has changed since a cursor, or everything. With no types, follow them all."""
        return feed.changes(self._reader, types, since, has_code=self._stepper is not None)

    def wait(self, cursor: str, timeout: float | None = None) -> bool:
        """Block until there is something newer than a cursor, and tell whether there is."""
        return feed.wait(self._reader, cursor, timeout)

    def checksum(self) -> str:
        """Give a SHA-256 of the world, which is the same for equal worlds on any database."""
        with self._reader.reading():
            return checksum(timeline.moment_of(self._reader))

    def draw(self, canvas: Canvas) -> None:
        """Run the render systems, in order."""
        self._render(canvas, lambda _: None)

    def _render(self, canvas: Canvas, on_entity: Callable[[int | None], None]) -> None:
        systems = [rule.system for rule in self._current_stepper().rules]
        with self._reader.reading():
            shown = self.at(self.tick)
            drawing.draw(systems, shown._reader, shown, canvas, on_entity)

    def explain(self, system: System | str) -> str:
        """Give the SQL that a system runs on this database."""
        stepper = self._current_stepper()
        rule = find_rule(stepper.rules, system)
        return rule.explain(self._store.dialect, stepper.python)


@cache  # SQLAlchemy tells tables apart by identity, so a statement must get the same one each time
def _core_table(dialect: Dialect, table: Table) -> sa.Table:
    return ddl.live_table(dialect, table)


def _world_of(stepper: Stepper) -> World:
    return World(Reader(stepper.store), stepper)


def find_rule(rules: Iterable[Rule], system: System | str) -> Rule:
    by_name = {rule.system.name: rule for rule in rules}
    name = system.name if isinstance(system, System) else system
    if name not in by_name:
        raise NotFound(f"The app has no system {name!r}. It has: {', '.join(by_name) or 'none'}.")
    return by_name[name]
