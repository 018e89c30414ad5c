"""An open save: its clock, its catalog and its tables."""

import json
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any, cast

import sqlalchemy as sa

from entitydb.databases import clauses
from entitydb.databases.base import Database, another_world
from entitydb.databases.capture import Trigger
from entitydb.databases.clauses import Parameter
from entitydb.errors import SaveError, SchemaError
from entitydb.schema.namesakes import require_one_type
from entitydb.schema.tables import ENTITIES, Table
from entitydb.storage import ddl
from entitydb.storage.catalog import TYPES, Catalog
from entitydb.storage.differences import differences
from entitydb.storage.hooks import Past, Recorder
from entitydb.storage.relations import CLOCK, VERSION, WORLD
from entitydb.storage.sizes import Sizes
from entitydb.storage.transactions import Transactional
from entitydb.storage.triggers import triggers_of

STATE_COLUMNS = ("time", "dt", "seed", "next_id", "draws", "cursors")


@dataclass
class Clock:
    """The one row of `entitydb_clock`."""

    tick: int
    stepping: int  # 1 while a tick is being made; no other client ever sees that
    generation: int  # counts steps, rewinds and migrations
    catalog: int  # counts changes to the catalog
    unnoted: int  # during a tick, a bit for each table whose changes the triggers do not note
    time: float
    dt: float
    seed: int
    draws: int  # the position of world.rng
    cursors: str  # JSON: for each handler, its event table and the last key that it was given


_KINDS = {field.name: cast(type, field.type).__name__ for field in fields(Clock)}
_READ_CLOCK = sa.select(clauses.TableIdentity(), *(CLOCK.c[name] for name in _KINDS))
_SAVE_CLOCK = sa.update(CLOCK).values({n: Parameter(n, kind) for n, kind in _KINDS.items()})
_SETTINGS = sa.select(WORLD.c.record_every, sa.select(VERSION).scalar_subquery())
_IDENTITY = sa.select(WORLD.c.identity)
_ADD_TYPE = sa.insert(TYPES).values(
    number=Parameter("number", "int"), description=Parameter("text", "str")
)


@lru_cache(maxsize=4096)
def _counting(name: str) -> sa.Select[Any]:
    return sa.select(sa.func.count()).select_from(clauses.whole(clauses.table(name), "_all"))


class Store(Transactional):
    """A handle on one save, with what it has read of the clock and the catalog."""

    replaying = False  # a replay's scratch world, which moves on without keeping its ticks
    running = ""  # during a tick, the name of the system that is running

    def __init__(
        self,
        db: Database,
        writable: bool,
        recorder: Callable[["Store"], Recorder],
        past: Callable[["Store"], Past],
    ) -> None:
        super().__init__(db, writable)
        self.dialect = db.dialect
        self.record_every: int | None = None
        self.is_format_1 = False  # reading a save does not upgrade it
        self.identity: str | None = None  # random, or "" for a world that began in format 1
        self.clock = Clock(0, 0, 0, 0, 0, 0.0, 0.0, 0, 0, "{}")
        self.clock_changed = False
        self.catalog = Catalog({})
        self.types: dict[str, Table] = {}  # the declared tables that match the catalog
        self.sizes = Sizes(self)
        self.recorder = recorder(self)
        self.past = past(self)
        self._checked: dict[str, Table] = self.caches.register({})  # against the catalog
        self._triggers: dict[str, list[Trigger]] = self.caches.register({})
        self._clock_id: int | None = None
        self.catalog_version = -1

    @property
    def recording(self) -> bool:
        return self.record_every is not None

    def prepared(self, sql: str) -> str:
        """Give the text to run here for a user's statement. Only a replay's store changes it."""
        return sql

    def _forget(self) -> None:
        super()._forget()
        self.clock_changed = False
        self.catalog_version = -1

    def detach(self) -> None:
        """Forget the world that was here, which has been dropped."""
        self._forget()
        self.identity, self._clock_id, self.catalog = None, None, Catalog({})
        self.db.types_changed()

    def is_handle_on(self, other: "Store") -> bool:
        """Tell whether two stores have the same world open, and not just copies of it."""
        mine, theirs = ((s.identity, s._clock_id, s.db.file_id) for s in (self, other))
        return mine == theirs

    def refresh(self, lock: bool) -> None:
        """Read the clock, and the catalog if it has changed."""
        sql = self.db.locked_clock(_READ_CLOCK) if lock else _READ_CLOCK
        rows = self.db.rows(sql)  # none, in a snapshot from before the world was replaced
        if not rows or self._clock_id not in (None, rows[0][0]):
            raise another_world(self.db.label)
        clock_id, *values = rows[0]
        self._clock_id, self.clock = clock_id, Clock(*values)
        if self.clock.catalog != self.catalog_version:
            self.reload_catalog()

    def reload_catalog(self) -> None:
        ((self.record_every, format_number),) = self.db.rows(_SETTINGS)
        self.is_format_1 = format_number == "1"
        identity = "" if self.is_format_1 else self.db.scalar(_IDENTITY) or ""
        if self.identity not in (None, identity):
            raise another_world(self.db.label)
        self.identity = identity
        before, self.catalog = self.catalog, Catalog.load(self.db)
        if altered := [t.name for t in before if self.catalog.tables.get(t.name) != t]:
            self.db.types_changed()
            self.types = {name: t for name, t in self.types.items() if name not in altered}
        self.catalog_version = self.clock.catalog
        self.caches.clear()

    def set_clock(self, **changes: Any) -> None:
        """Change the clock. It is written by `save_clock`, or when the transaction ends."""
        for name, value in changes.items():
            setattr(self.clock, name, value)
        self.clock_changed = True

    def save_clock(self) -> None:
        if self.clock_changed:
            self.db.run(_SAVE_CLOCK, vars(self.clock))
            self.clock_changed = False

    def advance_generation(self) -> None:
        """Claim the right to change the timeline, which one handle holds at a time."""
        if self.clock.generation != self.generation:
            raise SaveError(
                f"Another handle has stepped, rewound or migrated {self.db.label} since this one "
                "opened it. Stop the other, and open the world again."
            )
        self.generation = self.clock.generation = self.generation + 1
        self.clock_changed = True

    def knows(self, table: Table) -> bool:
        """Tell whether a table has been found to match the catalog at `catalog_version`."""
        return self._checked.get(table.name) is table

    def has(self, table: Table) -> bool:
        """Tell whether the save has a declared table; raises if it has it in another shape."""
        if self._checked.get(table.name) is table:
            return True
        saved = self.catalog.tables.get(table.name)
        if saved is None:
            newer = [other.name for other in self.catalog if table.name in other.renamed_from]
            if newer and self.clock.generation != self.generation:
                raise SchemaError(
                    f"Another handle has migrated {self.db.label}, where {table.name} is now "
                    f"{newer[0]}. Open it again with the newer code."
                )
            return False
        if self.writable and (known := self.types.get(table.name)):
            require_one_type(known, table)
        if found := differences(saved, table):
            raise SchemaError(
                f"{table.label} differs from the table in {self.db.label}: {'; '.join(found)}. "
                "List it in App(components=...), and open the save again."
            )
        self._checked[table.name] = table
        if table.cls:
            self.types[table.name] = table
        return True

    def ensure(self, tables: Iterable[Table]) -> list[Table]:
        """Create the tables that are missing, and give those."""
        absent = [table for table in tables if not self.has(table)]
        if not absent:
            return []
        by_name: dict[str, Table] = {}
        for table in absent:
            require_one_type(by_name.setdefault(table.name, table), table)
        missing = list(dict.fromkeys(absent))
        with self.transaction(write=True, savepoint=True):
            self.create_tables(dict(enumerate(missing, max(self.catalog.by_number, default=0) + 1)))
            # A despawn reaches the new tables, and a source's triggers write to its followers.
            names = [ENTITIES.name, *(table.source for table in missing), *by_name]
            self.catalog_changed(only=set(filter(None, names)))
        return [table for table in missing if self.has(table)]  # which also notes their classes

    def create_tables(self, numbered: dict[int, Table]) -> None:
        self.db.editor.free_names([table.name for table in numbered.values()])
        taken = self.db.relations()
        for number, table in numbered.items():
            if clash := taken & {table.name, f"{table.name}_history"}:
                raise SchemaError(
                    f"{self.db.label} already has a table {clash.pop()!r} that is not entitydb's. "
                    f"Give {table.label} another name with name=, or use another save."
                )
            self.create_table(number, table)

    def create_table(self, number: int, table: Table) -> None:
        self.db.editor.free_names([table.name])
        description = json.dumps(table.describe())
        create, *indexes = ddl.creation(self.dialect, table, number, description)
        self.db.run(create)
        self.db.editor.created(table.name, table.role)
        for index in indexes:
            self.db.run(index)
        self.recorder.add_table(number, table)
        self.db.run(_ADD_TYPE, {"number": number, "text": description})

    def catalog_changed(self, only: Collection[str] | None = None) -> None:
        """Tell other handles, and renew the triggers and views, of all tables or `only` these."""
        self.set_clock(catalog=self.clock.catalog + 1)
        self.reload_catalog()
        self.install(only)

    def install(self, only: Collection[str] | None = None) -> None:
        tables = [table for table in self.catalog if only is None or table.name in only]
        self.db.capture.install(self.triggers(tables), self.past.views(tables), only)

    def triggers(self, tables: Iterable[Table]) -> list[Trigger]:
        found = []
        for table in tables:
            if (name := table.name) not in self._triggers:
                self._triggers[name] = triggers_of(self.dialect, self.catalog, table, self.recorder)
            found += self._triggers[name]
        return found

    def count(self, table: Table) -> int:
        count: int = self.db.scalar(_counting(table.name))
        return count
