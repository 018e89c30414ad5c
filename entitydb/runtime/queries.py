"""Answer `world.query` from the database."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, TypeVar

import sqlalchemy as sa

from entitydb.compiler.frontend.captured import holds
from entitydb.compiler.frontend.listings import shape, trace_listing
from entitydb.compiler.frontend.refusals import ShortTraceback
from entitydb.compiler.frontend.rows import CLAIM_PLACE
from entitydb.compiler.frontend.source import NoSource
from entitydb.compiler.ir.nodes import Refusal
from entitydb.compiler.ir.program import Listing
from entitydb.compiler.planner.passes import plan_listing
from entitydb.compiler.sql.statements import Script
from entitydb.databases.base import SQL, Params
from entitydb.databases.batches import batched
from entitydb.errors import InvalidValue
from entitydb.runtime import cells
from entitydb.runtime.decoding import decoded, stored_columns
from entitydb.runtime.kdtree import KDTree
from entitydb.runtime.picks.lots import Lottery
from entitydb.runtime.snapshot import Snapshot
from entitydb.schema.keys import Sought
from entitydb.schema.query import ColumnSource, Request, Weight
from entitydb.schema.space import Around
from entitydb.schema.tables import ENTITIES, Table
from entitydb.schema.values import Row
from entitydb.storage import unique
from entitydb.storage.reader import Reader
from entitydb.storage.results import Spool

T = TypeVar("T")
_VARIANTS = 16  # of one query that are kept compiled
_SHAPES = 512
_SCANS_BEFORE_INDEX = 8  # building the index costs about this many scans
_CANDIDATES = (4, 64, 1024)  # how many of the nearest entities are tried, before trying all


class _Prepared:
    """A query's statement, which serves each request for which the listing's assumptions hold."""

    def __init__(self, listing: Listing, script: Script) -> None:
        self.listing, self._script = listing, script
        ((self._step, self.statement),) = script.statements.items()

    @cached_property
    def clause(self) -> sa.ClauseElement:
        """The statement in the form that can be made to read a past tick."""
        return self._script.clause(self._step)


@dataclass
class _Index:
    """Coordinates in memory, good only while nobody has written to the world."""

    version: Any
    searches: int = 0
    tree: KDTree | None = None


class _Kept:
    """What the queries of one handle keep."""

    def __init__(self) -> None:
        self.prepared: dict[tuple[Any, ...], list[_Prepared]] = {}  # by the shape of the request
        self.indexes: dict[str, _Index] = {}  # by table


# A query without lambdas holds nothing of its caller's, so it serves every handle.
_shared: dict[tuple[Any, ...], list[_Prepared]] = {}


class DatabaseSource(ColumnSource):
    """The source of `world.query`, at a reader's tick."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._store = reader, reader.store

    def resolve(self, component: Any) -> Table:
        return self._reader.resolve(component)

    def _prepared(self, request: Request, among: bool, counts: bool) -> _Prepared:
        dialect, has_lambdas = self._store.dialect, request.where or request.order
        compiled = self._store.caches.of(_Kept).prepared if has_lambdas else _shared
        if len(compiled) > _SHAPES:
            compiled.clear()
        classes = tuple(table.cls for table in request.selection.tables)
        variants = compiled.setdefault((shape(request), classes, among, counts, dialect), [])
        for prepared in variants:
            if holds(prepared.listing.assumptions, request):
                return prepared
        listing = trace_listing(request, "among" if among else None)
        try:
            plan = plan_listing(listing, dialect.capabilities, counts)
        except Refusal as refusal:
            raise NoSource from refusal  # too large for SQL, but Python can still answer it
        variants[:] = [_Prepared(listing, Script(plan, dialect)), *variants[:_VARIANTS]]
        return variants[0]

    def _statement(
        self, request: Request, among: list[int] | None, counts: bool = False
    ) -> tuple[SQL, Params]:
        linked = request.linked
        if self._reader.in_past and (len(linked) > 1 or any(each.chains for each in linked)):
            raise NoSource  # a log has no index on the ends, so each step would read all of it
        prepared = self._prepared(request, among is not None, counts)
        params = {name: get(request) for name, get in prepared.listing.graph.params.items()}
        params["among"] = self._store.db.pack_ids(among or ())
        tables = [ENTITIES, *request.selection.tables, *(each.route.table for each in linked)]
        if self._reader.sees_live(tables):
            return prepared.statement, params
        return self._reader.scoped(prepared.clause, tables, params)

    def _tree(self, around: Around) -> KDTree | None:
        """Give an index once the same state has been searched often enough to repay it."""
        store, table = self._store, around.table
        version = (store.writes, store.db.write_count(), self._reader.tick, around.wrap)
        indexes = store.caches.of(_Kept).indexes
        index = indexes.get(table.name)
        if index is None or index.version != version:
            index = indexes[table.name] = _Index(version)
        index.searches += 1
        if index.tree is None and index.searches > _SCANS_BEFORE_INDEX:
            rows = self._reader.by_entity(table, table.space)
            points = {row[0]: tuple(map(float, row[1:])) for row in rows}
            index.tree = KDTree(points, around.wrap)
        return index.tree

    def _in_cells(self, request: Request) -> list[int] | None:
        around = request.within if request.entity is None else None
        if around and around.table.is_grid and self._reader.sees_live([around.table]):
            return cells.candidates(self._store, around)
        return None

    def _attempts(self, request: Request) -> Iterator[list[int] | None]:
        """Yield sets of ids to look among; the first with a match has the answer. None is all."""
        if (near := self._in_cells(request)) is not None:
            yield near
            return
        around = request.within or request.nearest
        tree = self._tree(around) if around and request.entity is None else None
        if tree and request.within:
            yield tree.within(request.within)
            return
        if tree and request.nearest:
            ids: list[int] = []
            sizes, last = list(_CANDIDATES), -1.0
            for distance, entity in tree.outward(request.nearest):
                if len(ids) >= sizes[0] and distance > last:  # never split a tie
                    yield ids
                    if not (sizes := sizes[1:]):
                        break
                ids.append(entity)
                last = distance
        yield None

    def _fetch(self, request: Request, keep: Callable[[Iterable[list[Row]]], T]) -> T:
        """Run a request, and give what `keep` makes of the batches of its listing's rows."""
        db = self._store.db
        for among in self._attempts(request):
            sql, params = self._statement(request, among)
            if among is None and (request.limit is None or request.limit > 1000):
                with db.stream(sql, params) as stream:
                    return keep(stream.batches)
            if found := db.rows(sql, params):
                return keep([found])
        return keep([])

    def _reading(self, request: Request) -> AbstractContextManager[None]:
        return self._reader.reading(savepoint=bool(request.where or request.order))  # they may fail

    def rows(self, request: Request) -> Iterator[Row]:
        with ShortTraceback(), self._reading(request):
            try:
                found = self._fetch(request, Spool)
            except NoSource:
                return iter(list(Snapshot(self._reader).rows(request)))
        return chain.from_iterable(map(partial(decoded, request.selection), batched(found)))

    def columns(self, request: Request) -> list[list[Any]] | None:
        with ShortTraceback(), self._reading(request), suppress(NoSource):
            return self._fetch(request, partial(stored_columns, request.selection))
        return None

    def count(self, request: Request) -> int:
        with ShortTraceback(), self._reading(request):
            try:
                among = next(self._attempts(request))
                statement = self._statement(request, among, counts=True)
            except NoSource:
                return Snapshot(self._reader).count(request)
            count: int = self._store.db.scalar(*statement)
        return count

    def find(self, request: Request, sought: Sought) -> Row | None:
        table, key, values = sought
        with self._reader.reading():
            query, params = unique.holders_of_given(table, key), unique.given(values)
            for (entity,) in self._reader.rows(query, [table], params):
                return next(self.rows(replace(request, entity=entity, limit=1)), None)
        return None

    def choose(self, request: Request, weight: Weight | None, draw: int) -> Row | None:
        return Lottery(self.rows(request), weight).pick(draw)

    def claim(self, request: Request, same: Any) -> Row | None:
        raise InvalidValue(CLAIM_PLACE)
