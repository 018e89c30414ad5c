"""What the systems of one tick share."""

from functools import cached_property
from typing import Any

from entitydb.errors import NotFound
from entitydb.history.moments import Moment
from entitydb.schema import random
from entitydb.schema.parameters import Tick
from entitydb.schema.systems import System
from entitydb.schema.tables import Table
from entitydb.schema.values import Row, decoder
from entitydb.storage.delays import Due
from entitydb.storage.discards import Discarded
from entitydb.storage.reader import Reader


def no_resource(table: Table) -> NotFound:
    return NotFound(
        f"This world has no resource {table.label}. Pass one in App(resources=[...]), "
        "or call world.set_resource."
    )


class Context:
    """The clock, resources and random keys of one tick, and which system is running."""

    def __init__(self, reader: Reader, world: Any) -> None:
        self.reader, self.store, self.world = reader, reader.store, world
        clock = self.store.clock
        self.tick, self.seed = Tick(clock.tick, clock.dt, clock.time), clock.seed
        if reader.tick is not None and reader.in_past:
            state = Moment(self.store, reader.tick).state()
            self.tick, self.seed = Tick(reader.tick, state["dt"], state["time"]), state["seed"]
        self.exact = False  # count the rows that change, even where that costs time
        self.discarded = Discarded({})
        self.taken_over: frozenset[str] = frozenset()  # the tables whose triggers are suspended
        self.system = ""
        self.round = 0  # the place of the event being handled among its entity's, from 1
        self.events = (0, 0)  # a handler gets the keys after the first, up to the second
        self.resources: dict[str, Row] = {}  # emptied whenever one may have changed
        self._keys: dict[str, random.Keys] = {}

    @cached_property
    def due(self) -> Due:
        return Due(self.store, self.discarded)

    def resource(self, table: Table) -> Row:
        if table.name not in self.resources:
            row = self.reader.fields(table)
            if row is None:
                raise no_resource(table)
            self.resources[table.name] = row
        return self.resources[table.name]

    def allows(self, system: System) -> bool:
        """Tell whether a system's `run_if`, if it has one, is true."""
        if (condition := system.run_if) is None:
            return True
        given = [p.table and decoder(p.table)(self.resource(p.table)) for p in condition.parameters]
        return bool(condition(*(self.tick if value is None else value for value in given)))

    def keys(self, purpose: str) -> random.Keys:
        stream = random.stream(self.system, purpose, self.round)
        if stream not in self._keys:
            self._keys[stream] = random.keys(self.seed, self.tick.number, stream)
        return self._keys[stream]
