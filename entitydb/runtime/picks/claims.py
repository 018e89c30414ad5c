"""`claim` in Python. Callers come in their shuffled order, so each just takes a free row."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from entitydb.compiler.frontend.claims import NOTHING_ON_OFFER, offers_nothing
from entitydb.compiler.frontend.rows import CLAIM_LIMIT, ONE_CLAIM
from entitydb.errors import InvalidValue
from entitydb.runtime.picks.fingerprints import MOST_KEPT, fingerprint
from entitydb.schema.components import table_of_value
from entitydb.schema.query import ANY_ROW, Request
from entitydb.schema.selection import Item, Selection
from entitydb.schema.tables import Table
from entitydb.schema.values import Row, encode

if TYPE_CHECKING:
    from entitydb.runtime.snapshot import Snapshot, Visit

Offer = tuple[int, Row]  # an entity and its row


class Claims:
    """The claims on one query parameter, in one run. Callers with equal queries share the work."""

    def __init__(self, source: "Snapshot", visit: "Visit", callers: Selection) -> None:
        self._source, self._visit, self._callers = source, visit, callers
        self._unavailable = set(visit.matched)
        self._claimant = 0
        self._listed: Request | None = None
        self._groups: dict[Row, list[Offer]] = {}  # its rows, by their value of `same`
        self._queues: dict[Hashable, dict[Row, Iterator[Offer]]] = {}  # the same, by the lambdas
        self._taken: set[int] = set()

    def take(self, request: Request, same: Any) -> Row | None:
        if request.limit is not None:
            raise InvalidValue(CLAIM_LIMIT)
        if self._claimant == self._visit.entity:
            raise InvalidValue(ONE_CLAIM)
        self._claimant = self._visit.entity
        table = None if same is ANY_ROW else table_of_value(same)
        self._list(request, table)
        value, queues = encode(table, same, True) if table else (), self._queues_for(request)
        if value not in queues:
            queues[value] = iter(self._in_order(request, self._groups.get(value, [])))
        for entity, row in queues[value]:
            if entity not in self._taken:
                self._taken.add(entity)
                return row
        return None

    def _list(self, request: Request, table: Table | None) -> None:
        """Find the rows on offer before any lambda, unless the last caller had the same."""
        width = len(request.selection.items)
        items = (*request.selection.items, Item(None), *([Item(table)] if table else []))
        plain = replace(
            request, selection=replace(request.selection, items=items), where=(), order=()
        )
        if plain == self._listed:
            return
        is_new = self._listed is None or self._listed.selection != plain.selection
        if is_new and offers_nothing(self._callers, plain.selection):
            raise InvalidValue(NOTHING_ON_OFFER)
        self._listed, self._groups, self._queues = plain, {}, {}
        for row in self._source.rows(plain):
            if row[width] not in self._unavailable:
                value = encode(table, row[-1]) if table else ()
                self._groups.setdefault(value, []).append((row[width], row[:width]))

    def _queues_for(self, request: Request) -> dict[Row, Iterator[Offer]]:
        lambdas = fingerprint((request.where, request.order))
        if len(self._queues) > MOST_KEPT:
            self._queues.clear()
        return {} if lambdas is None else self._queues.setdefault(lambdas, {})

    def _in_order(self, request: Request, offers: list[Offer]) -> list[Offer]:
        """Lambdas meet the taken rows too, so that their draws do not depend on other callers."""

        def key(offer: Offer) -> Any:
            return self._source.sort_key(request, offer[1]), self._visit.turn("rows", offer[0])

        return sorted((o for o in offers if all(test(*o[1]) for test in request.where)), key=key)
