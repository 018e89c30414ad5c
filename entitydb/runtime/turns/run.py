"""Give each entity its turn."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import repeat
from operator import itemgetter
from typing import Any

from entitydb.runtime.context import Context
from entitydb.runtime.interpreted import UserCodeFailed, unhandled_events
from entitydb.runtime.queue import Queue
from entitydb.runtime.snapshot import Visit, sortable
from entitydb.runtime.turns.commands import Immediate
from entitydb.runtime.turns.present import Present
from entitydb.runtime.turns.queries import PresentSource
from entitydb.runtime.turns.saving import save
from entitydb.runtime.turns.shortcuts import PresentQuery
from entitydb.schema import random
from entitydb.schema.query import Request
from entitydb.schema.systems import Parameter, System
from entitydb.schema.values import Row

Turn = tuple[int, int, Any]  # the entity; in a handler, the event's place among its own, and it


def run_turns(system: System, context: Context) -> None:
    _Run(system, context).run()
    context.resources.clear()


class _Run:
    """One run of one system. A system with no entity runs as if on the entity 0."""

    def __init__(self, system: System, context: Context) -> None:
        self.system, self.context = system, context
        self.present, self.visit = Present(context), Visit(context)
        self.outbox = Queue(context.store)
        self.draws = random.Draws(*self._keys(), entity=0)  # begun afresh for each turn
        self.rows: Mapping[int, Row] = {0: ()}  # of those who still match
        if system.has_entity:
            self.rows = self.present.matches(system.selection).rows

    def _keys(self) -> tuple[random.Keys, random.Keys]:
        return self.context.keys("draw"), self.context.keys("stride")

    def run(self) -> None:
        if not self.rows:
            return
        self.visit.matched = list(self.rows)
        shared = tuple(map(self._shared, self.system.parameters))
        try:
            self._call(self._turns(), shared)
        except Exception as error:
            raise UserCodeFailed(error, self.visit.entity or None) from error
        save(self.present)
        self.outbox.apply()

    def _shared(self, parameter: Parameter) -> Any:
        """Give a parameter's value, if it is the same in every call."""
        if parameter.kind == "resource":
            assert parameter.table
            return self.present.resource(parameter.table)
        if parameter.kind == "query":
            return PresentQuery(
                PresentSource(self.present, self.visit, self.system), Request(parameter.selection)
            )
        if parameter.kind == "commands":
            return Immediate(self.present, self.outbox)
        return random.Random(self.draws.draw) if parameter.kind == "random" else self.context.tick

    def _turns(self) -> Iterable[Turn]:
        ids, key = self.visit.matched, self._key()
        if not self.system.event:
            return zip(sorted(ids, key=key), repeat(0), repeat(None))
        turns, places = [], Counter[int]()
        for to, event in unhandled_events(self.system, self.context):
            for entity in ids if to is None or not self.system.has_entity else [to]:
                if entity in self.rows:
                    places[entity] += 1
                    turns.append((entity, places[entity], event))
        if key:
            ranks = {entity: rank for rank, entity in enumerate(sorted(sorted(places), key=key))}
            turns.sort(key=lambda turn: ranks[turn[0]])
        return turns

    def _key(self) -> Callable[[int], Any] | None:
        """Give the sort key of an entity. The sort is stable, so equal keys go by id."""
        order, items = self.system.turns, self.system.selection.items
        if order == "random":
            return partial(random.polynomial, self.context.keys("callers"))
        if not callable(order):
            return None

        def key(entity: int) -> Any:
            self.visit.entity = entity  # for an error's message
            own = zip(items, self.rows[entity], strict=True)
            return sortable(order(*(value for item, value in own if item.table)))

        return key

    def _call(self, turns: Iterable[Turn], shared: Row) -> None:
        visit, rows, draws, function = self.visit, self.rows, self.draws, self.system.function
        assert function
        arrange, rest = self._arranger(), (None, *shared)
        for entity, place, event in turns:
            if (row := rows.get(entity)) is not None:
                visit.entity = draws.entity = entity
                draws.count = 0
                if place:
                    self.context.round = place
                    draws.draw_keys, draws.stride_keys = self._keys()
                    rest = event, *shared
                function(*arrange(row + rest))

    def _arranger(self) -> Callable[[Row], Row]:
        """Give what picks a call's arguments from its row, its event and the shared values."""
        width = len(self.system.selection.items)
        own, places = iter(range(width)), []
        for place, parameter in enumerate(self.system.parameters):
            if parameter.kind in ("component", "entity"):
                places.append(next(own))
            else:
                places.append(width if parameter.kind == "event" else width + 1 + place)
        if len(places) > 1:
            return itemgetter(*places)
        return lambda values: tuple(values[place] for place in places)
