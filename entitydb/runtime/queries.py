"""Answer `world.query` from the database."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from entitydb.compiler.frontend.captured import holds
from entitydb.compiler.frontend.rows import CLAIM_PLACE
from entitydb.compiler.frontend.source import NoSource
from entitydb.compiler.selects import Select, compile_select, shape
from entitydb.databases.text import quote, quoted
from entitydb.errors import InvalidValue
from entitydb.runtime.kdtree import KDTree
from entitydb.runtime.snapshot import Snapshot
from entitydb.schema.query import Request
from entitydb.schema.space import Around
from entitydb.schema.tables import ENTITIES, ID, Table
from entitydb.schema.values import Row
from entitydb.storage.joins import row_decoder
from entitydb.storage.reader import Reader
from entitydb.storage.results import Spool

_VARIANTS = 16  # of one query that are kept compiled
_SHAPES = 512
_SCANS_BEFORE_INDEX = 8  # building the index costs about this many scans
_CANDIDATES = (4, 64, 1024)  # how many of the nearest entities are tried, before trying all


@dataclass
class _Index:
    """Coordinates in memory, good only while nobody has written to the world."""

    version: Any
    searches: int = 0
    tree: KDTree | None = None


class DatabaseSource:
    def __init__(self, reader: Reader) -> None:
        self._reader, self._store = reader, reader.store

    def resolve(self, component: Any) -> Table:
        return self._reader.resolve(component)

    def _select(self, request: Request, among: bool) -> Select:
        compiled = self._store.cache.setdefault("selects", {})
        if len(compiled) > _SHAPES:
            compiled.clear()
        classes = tuple(table.cls for table in request.selection.read)
        variants: list[Select] = compiled.setdefault((shape(request), classes, among), [])
        for select in variants:
            if holds(select.assumptions, request):
                return select
        variants[:] = [compile_select(request, self._store.dialect, among), *variants[:_VARIANTS]]
        return variants[0]

    def _statement(
        self, request: Request, among: list[int] | None, outer: str = "{}"
    ) -> tuple[str, dict[str, Any]]:
        select = self._select(request, among is not None)
        sql = self._reader.scoped(outer.format(select.sql), [ENTITIES, *request.selection.tables])
        params = {name: get(request) for name, get in select.params.items()}
        return sql, params | {"among": self._store.db.pack_ids(among or ())}

    def _tree(self, around: Around) -> KDTree | None:
        """Give an index once the same state has been searched often enough to repay it."""
        store, table = self._store, around.table
        version = (store.writes, store.db.write_count(), self._reader.tick, around.wrap)
        index: _Index | None = store.cache.get(("space", table.name))
        if index is None or index.version != version:
            index = store.cache["space", table.name] = _Index(version)
        index.searches += 1
        if index.tree is None and index.searches > _SCANS_BEFORE_INDEX:
            sql = f"SELECT {quoted((ID, *table.space))} FROM {quote(table.name)}"
            points = {row[0]: tuple(map(float, row[1:])) for row in self._reader.rows(sql, [table])}
            index.tree = KDTree(points, around.wrap)
        return index.tree

    def _attempts(self, request: Request) -> Iterator[list[int] | None]:
        """Yield sets of ids to look among; the first with a match has the answer. None is all."""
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

    def _fetch(self, request: Request, among: list[int] | None) -> Iterable[Row]:
        sql, params = self._statement(request, among)
        if among is not None or (request.limit is not None and request.limit <= 1000):
            return self._store.db.rows(sql, params)
        with self._store.db.stream(sql, params) as stream:
            return Spool(stream.batches)

    def rows(self, request: Request) -> Iterator[Row]:
        found: Iterable[Row] = ()
        with self._reader.reading(savepoint=bool(request.where or request.order)):  # they may fail
            try:
                for among in self._attempts(request):
                    if found := self._fetch(request, among):
                        break
            except NoSource:
                return iter(list(Snapshot(self._reader).rows(request)))
        return map(row_decoder(request.selection), found)

    def count(self, request: Request) -> int:
        with self._reader.reading(savepoint=bool(request.where or request.order)):
            try:
                among = next(self._attempts(request))
                statement = self._statement(request, among, "SELECT count(*) FROM ({}) AS _rows")
            except NoSource:
                return Snapshot(self._reader).count(request)
            count: int = self._store.db.scalar(*statement)
        return count

    def claim(self, request: Request, same: Any) -> Row | None:
        raise InvalidValue(CLAIM_PLACE)
