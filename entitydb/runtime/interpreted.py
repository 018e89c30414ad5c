"""Run a system as Python: the same join, one call per row, and batched writes."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from operator import attrgetter
from typing import Any

from entitydb.declare import random
from entitydb.declare.components import Removed
from entitydb.declare.query import Query, Request
from entitydb.declare.systems import Parameter, System
from entitydb.declare.tables import ID, Table
from entitydb.declare.values import Row, decoder, encode, stored_column
from entitydb.dialects.text import quote, quoted
from entitydb.runtime.context import Context
from entitydb.runtime.queue import Queue
from entitydb.runtime.snapshot import Snapshot, Visit
from entitydb.storage import churn, joins, writes
from entitydb.storage.catalog import EVENT_KEY


class UserCodeFailed(Exception):
    """Wraps what a system's own function raised."""

    def __init__(self, error: Exception, entity: int | None) -> None:
        super().__init__()
        self.error, self.entity = error, entity


def run_python(system: System, context: Context) -> None:
    _Run(system, context).run()
    context.resources.clear()


class _Run:
    def __init__(self, system: System, context: Context) -> None:
        self.system, self.context, self.store = system, context, context.store
        self.queue = Queue()
        self.visit = Visit(context)
        self.ids: Sequence[int] = [0]
        self.loaded: dict[Table, tuple[list[Any], list[Row]]] = {}  # values, and their stored form
        self.resources: dict[Table, tuple[Any, Row]] = {}

    def run(self) -> None:
        system = self.system
        if system.has_entity:
            self._load()
        if self.ids:
            self._call()
            self._write()
            self.queue.apply(self.store)

    def _load(self) -> None:
        selection = self.system.selection
        join = joins.join(selection)
        columns = ", ".join([join.id, *joins.item_columns(selection)])
        rows = self.store.db.rows(f"{join.select(columns)} ORDER BY 1")
        self.ids = [row[0] for row in rows]
        self.visit.matched = self.ids
        start = 1
        for item in selection.items:
            if item.table:
                start += item.optional
                stop, decode = start + len(item.table.columns), decoder(item.table, frozen=False)
                stored = [row[start:stop] for row in rows]
                there = (
                    [row[start - 1] is not None for row in rows] if item.optional else repeat(True)
                )
                values = [decode(r) if ok else None for r, ok in zip(stored, there, strict=False)]
                self.loaded[item.table], start = (values, stored), stop

    def _events(self) -> list[tuple[int | None, Any]]:
        (parameter,) = self.system.taking("event")
        assert parameter.table
        table, (after, upto) = parameter.table, self.context.events
        rows = self.store.db.rows(
            f"SELECT {quoted((ID, *table.names))} FROM {quote(table.name)} "
            f"WHERE {EVENT_KEY} > :after AND {EVENT_KEY} <= :upto ORDER BY {EVENT_KEY}",
            {"after": after, "upto": upto},
        )
        decode = decoder(parameter.removed or table)
        if parameter.removed:
            return [(row[0], Removed(row[0], decode(row[1:]))) for row in rows]
        return [(row[0], decode(row[1:])) for row in rows]

    def _visits(self) -> list[tuple[int, int, Any]]:
        """List the calls to make: the row's place, the event's place for its entity, the event."""
        places: Sequence[int] = range(len(self.ids))
        if not self.system.event:
            if self.system.taking("query") and self.system.has_entity:
                places = sorted(
                    places, key=lambda place: self.visit.turn("callers", self.ids[place])
                )
            return list(zip(places, repeat(0), repeat(None)))
        inboxes: dict[int, list[Any]] = {entity: [] for entity in self.ids}
        for addressee, event in self._events():
            everyone = addressee is None or not self.system.has_entity
            for inbox in inboxes.values() if everyone else [inboxes.get(addressee or 0, [])]:
                inbox.append(event)
        return [
            (place, number, event)
            for place, inbox in enumerate(inboxes.values())
            for number, event in enumerate(inbox, 1)
        ]

    def _call(self) -> None:
        system, context, visit, queue = self.system, self.context, self.visit, self.queue
        function, ids, visits = system.function, self.ids, self._visits()
        assert function
        columns = [self._arguments(parameter, visits) for parameter in system.parameters]
        arguments = zip(*columns, strict=False) if columns else repeat(())
        entity, provides = 0, system.provides
        try:
            for (place, context.round, _), given in zip(visits, arguments, strict=False):
                entity = visit.entity = queue.caller = ids[place]
                result = function(*given)
                if provides:
                    queue.add(entity, result)
        except Exception as error:
            raise UserCodeFailed(error, entity or None) from error

    def _arguments(self, parameter: Parameter, visits: list[tuple[int, int, Any]]) -> Iterator[Any]:
        """Yield a parameter's value for each call."""
        context, table = self.context, parameter.table
        match parameter.gives:
            case "entity" | "component":
                values = self.loaded[table][0] if table else self.ids
                return (values[place] for place, _, _ in visits)
            case "event":
                return (event for _, _, event in visits)
            case "random":
                return self._generators(visits)
            case "resource":
                assert table
                row = context.resource(table)
                value = decoder(table, frozen=self.system.has_entity)(row)
                if not self.system.has_entity:
                    self.resources[table] = value, row
                return repeat(value)
            case "query":
                snapshot = Snapshot(context.reader, self.visit, self.system)
                if self.system.taking("world"):  # its writes would show in a later load
                    snapshot.preload(parameter.selection)
                return repeat(Query(snapshot, Request(parameter.selection)))
            case _:
                given = {"tick": context.tick, "commands": self.queue, "world": context.world}
                return repeat(given[parameter.gives])

    def _generators(self, visits: list[tuple[int, int, Any]]) -> Iterator[random.Random]:
        context = self.context
        for place, context.round, _ in visits:
            yield random.entity_random(
                context.keys("draw"), context.keys("stride"), self.ids[place]
            )

    def _write(self) -> None:
        for table, (values, stored) in self.loaded.items():
            if table.columns and not table.machine:
                self._write_table(table, values, stored)
        for table, (value, before) in self.resources.items():
            if (row := encode(table, value, True)) != before:
                # Write only what was assigned: the system may have set the rest through the world.
                fields = zip(row, before, self.context.reader.fields(table) or before, strict=True)
                merged = tuple(now if new == old else new for new, old, now in fields)
                writes.set_resource(self.store, table, merged)

    def _write_table(self, table: Table, values: list[Any], stored: list[Row]) -> None:
        ids = self.ids
        if any(value is None for value in values):
            present = [place for place, value in enumerate(values) if value is not None]
            ids, values = [ids[place] for place in present], [values[place] for place in present]
            stored = [stored[place] for place in present]
        columns = [
            stored_column(column, list(map(attrgetter(column.name), values)), table.label, True)
            for column in table.columns
        ]
        rows = [
            (entity, *new)
            for entity, new, old in zip(ids, zip(*columns, strict=True), stored, strict=True)
            if new != old
        ]

        def update() -> int:
            self.store.db.update_many(table.name, table.columns, rows)
            return len(rows)

        if rows:
            writes.check_references(self.store, table, rows)
            churn.update(self.store, table, len(rows), update)
