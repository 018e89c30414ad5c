"""Give each entity its turn."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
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
        self.rows: Mapping[int, Row] = {0: ()}  # of those who still match
        if system.has_entity:
            self.rows = self.present.matches(system.selection).rows

    def run(self) -> None:
        if not self.rows:
            return
        self.visit.matched = list(self.rows)
        shared = list(map(self._shared, self.system.parameters))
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
        return self.context.tick

    def _turns(self) -> Iterable[Turn]:
        ids, key = self.visit.matched, self._key()
        if not self.system.event:
            return ((entity, 0, None) for entity in sorted(ids, key=key))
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
            keys = self.context.keys("callers")
            return lambda entity: random.polynomial(keys, entity)
        if not callable(order):
            return None

        def key(entity: int) -> Any:
            self.visit.entity = entity  # for an error's message
            own = zip(items, self.rows[entity], strict=True)
            return sortable(order(*(value for item, value in own if item.table)))

        return key

    def _call(self, turns: Iterable[Turn], shared: list[Any]) -> None:
        context, visit, rows, function = self.context, self.visit, self.rows, self.system.function
        assert function
        arrange, draws, shared_values = (
            self._arranger(),
            self.system.taking("random"),
            tuple(shared),
        )
        rng, keys = None, None
        for entity, place, event in turns:
            if (row := rows.get(entity)) is None:
                continue
            visit.entity = entity
            if draws:
                if keys is None or place != context.round:
                    context.round = place
                    keys = context.keys("draw"), context.keys("stride")
                rng = random.entity_random(keys[0], keys[1], entity)
            function(*arrange((*row, rng, event, *shared_values)))

    def _arranger(self) -> Callable[[Row], Row]:
        """Give what picks a call's arguments from its row, generator, event and shared values."""
        width = len(self.system.selection.items)
        own, fixed = iter(range(width)), {"random": width, "event": width + 1}
        places = [
            next(own) if p.kind in ("component", "entity") else fixed.get(p.kind, width + 2 + place)
            for place, p in enumerate(self.system.parameters)
        ]
        if len(places) > 1:
            return itemgetter(*places)
        return lambda values: tuple(values[place] for place in places)
