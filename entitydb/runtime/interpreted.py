"""Run a system as Python: the same join, one call per row, and batched writes."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache, partial
from itertools import repeat
from typing import Any

import sqlalchemy as sa

from entitydb.databases import clauses
from entitydb.databases.base import batched
from entitydb.databases.statement import Statement
from entitydb.runtime.batches import Part
from entitydb.runtime.context import Context
from entitydb.runtime.matching import matching
from entitydb.runtime.queue import Queue
from entitydb.runtime.snapshot import Snapshot, Visit
from entitydb.schema import random
from entitydb.schema.components import Removed
from entitydb.schema.query import Query, Request
from entitydb.schema.systems import Parameter, System
from entitydb.schema.tables import EVENT_KEY, ID, Table
from entitydb.schema.values import Row, decoder, encode
from entitydb.storage import writes
from entitydb.storage.relations import live

_BATCH = 200  # entities; objects that die this young are hardly seen by the garbage collector


class UserCodeFailed(Exception):
    """Wraps what a system's own function raised."""

    def __init__(self, error: Exception, entity: int | None) -> None:
        super().__init__()
        self.error, self.entity = error, entity


def run_python(system: System, context: Context) -> None:
    _Run(system, context).run()
    context.resources.clear()


@lru_cache(maxsize=1024)
def _events_between(table: Table) -> sa.Select[Any]:
    columns = live(table).c
    after, upto = clauses.Parameter("after", "int"), clauses.Parameter("upto", "int")
    query = sa.select(*(columns[name] for name in (ID, *table.names)))
    key = columns[EVENT_KEY]
    return query.where(key > after, key <= upto).order_by(key)


def unhandled_events(system: System, context: Context) -> list[tuple[int | None, Any]]:
    """List a handler's new events in the order sent, each after its addressee."""
    (parameter,) = system.taking("event")
    assert parameter.table
    table, (after, upto) = parameter.table, context.events
    rows = context.store.db.rows(_events_between(table), {"after": after, "upto": upto})
    decode = decoder(parameter.removed or table)
    if parameter.removed:
        return [(row[0], Removed(row[0], decode(row[1:]))) for row in rows]
    return [(row[0], decode(row[1:])) for row in rows]


class _Run:
    """One run of one system, which gathers its writes and applies them at the end."""

    def __init__(self, system: System, context: Context) -> None:
        self.system, self.context, self.store = system, context, context.store
        self.queue = Queue(self.store)
        self.visit = Visit(context)
        self.parts: dict[Table, Part] = {}
        self.inboxes: dict[int, list[Any]] = {}
        self.resources: dict[Table, tuple[Any, Row]] = {}

    def run(self) -> None:
        shared = None
        with closing(self._batches()) as batches:
            for rows in batches:
                if shared is None:
                    shared = list(map(self._shared, self.system.parameters))
                self._call(list(zip(*rows, strict=True)), shared)
                for part in self.parts.values():
                    part.end_batch()
        self._write()
        self.queue.apply()

    def _batches(self) -> Generator[list[Row], None, None]:
        """Yield the rows to visit, in order. Only handlers and queries need them all at once."""
        system, db = self.system, self.store.db
        if system.has_entity and not (system.event or system.taking("query")):
            yield from db.batches(self._select(), _BATCH)
            return
        rows = db.rows(self._select()) if system.has_entity else [(0,)]
        if system.has_entity:
            self.visit.matched = [row[0] for row in rows]
        if system.event:
            inboxes = self.inboxes = self._inboxes(rows)
            rows = [row for row in rows if inboxes[row[0]]]
        elif system.has_entity:
            rows.sort(key=lambda row: self.visit.turn("callers", row[0]))
        yield from batched(rows, _BATCH)

    def _select(self) -> Statement:
        selection, start = self.system.selection, 1
        for item in selection.items:
            if item.table:
                self.parts[item.table] = part = Part(item.table, start, item.optional)
                start = part.stop
        return matching(selection, self.store.dialect)

    def _inboxes(self, rows: list[Row]) -> dict[int, list[Any]]:
        inboxes: dict[int, list[Any]] = {row[0]: [] for row in rows}
        for addressee, event in unhandled_events(self.system, self.context):
            everyone = addressee is None or not self.system.has_entity
            for inbox in inboxes.values() if everyone else [inboxes.get(addressee or 0, [])]:
                inbox.append(event)
        return inboxes

    def _call(self, columns: list[Row], shared: list[Any]) -> None:
        """Call the function for a batch of entities, or for each of their events."""
        system, context, visit, queue = self.system, self.context, self.visit, self.queue
        own: dict[Table | None, Sequence[Any]] = {None: columns[0]}
        own |= {table: part.build(columns) for table, part in self.parts.items()}
        rounds: Iterable[int] = repeat(0)
        events: list[Any] = []
        if system.event:
            mail = [self.inboxes[entity] for entity in columns[0]]
            places = [place for place, inbox in enumerate(mail) for _ in inbox]
            own = {key: [values[place] for place in places] for key, values in own.items()}
            rounds = [number for inbox in mail for number in range(1, len(inbox) + 1)]
            events = [event for inbox in mail for event in inbox]
        ids = own[None]
        given: list[Iterable[Any]] = []
        for parameter, value in zip(system.parameters, shared, strict=True):
            if parameter.kind in ("entity", "component"):
                given.append(own[parameter.table])
            elif parameter.kind == "random":
                given.append(self._generators(ids, rounds))
            else:
                given.append(events if parameter.kind == "event" else repeat(value))
        calls = zip(ids, rounds, zip(*given, strict=False) if given else repeat(()), strict=False)
        function, provides, entity = system.function, system.provides, 0
        assert function
        try:
            for entity, round_, arguments in calls:
                context.round = round_
                visit.entity = queue.caller = entity
                result = function(*arguments)
                if provides:
                    queue.add(entity, result)
        except Exception as error:
            raise UserCodeFailed(error, entity or None) from error

    def _shared(self, parameter: Parameter) -> Any:
        """Give a parameter's value, if it is the same in every call."""
        context, table = self.context, parameter.table
        if parameter.kind == "resource":
            assert table
            row = context.resource(table)
            value = decoder(table, frozen=self.system.has_entity)(row)
            if not self.system.has_entity:
                self.resources[table] = value, row
            return value
        if parameter.kind == "query":
            snapshot = Snapshot(context.reader, self.visit, self.system)
            if self.system.taking("world"):  # its writes would show in a later load
                snapshot.preload(parameter.selection)
            return Query(snapshot, Request(parameter.selection))
        given = {"tick": context.tick, "commands": self.queue, "world": context.world}
        return given.get(parameter.kind)

    def _generators(self, ids: Sequence[int], rounds: Iterable[int]) -> Iterator[random.Random]:
        context = self.context
        for entity, round_ in zip(ids, rounds, strict=False):
            context.round = round_
            yield random.entity_random(context.keys("draw"), context.keys("stride"), entity)

    def _write(self) -> None:
        for table, part in self.parts.items():
            changed = part.finish()
            if count := len(changed[0]):
                if table.references:
                    rows = [self.queue.resolved(row, row[0]) for row in zip(*changed, strict=True)]
                    changed = list(map(list, zip(*rows, strict=True)))
                    writes.check_references(self.store, table, rows)
                update = partial(self.store.db.update_many, table.name, table.columns, changed)
                self.store.recorder.update(table, count, update)
        for table, (value, before) in self.resources.items():
            if (row := self.queue.resolved(encode(table, value, True), 0)) != before:
                # Write only what was assigned: the system may have set the rest through the world.
                fields = zip(row, before, self.context.reader.fields(table) or before, strict=True)
                merged = tuple(now if new == old else new for new, old, now in fields)
                writes.set_resource(self.store, table, merged)
