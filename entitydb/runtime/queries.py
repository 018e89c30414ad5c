"""Answer `world.query` from the database."""

from collections.abc import Iterator
from typing import Any

from entitydb.compiler.outside import holds
from entitydb.compiler.selects import Select, compile_select, shape
from entitydb.compiler.source import NoSource
from entitydb.declare.query import Request
from entitydb.declare.tables import ENTITIES, Table
from entitydb.declare.values import Row
from entitydb.errors import InvalidValue
from entitydb.runtime.snapshot import CLAIM_PLACE, Snapshot
from entitydb.storage.joins import row_decoder
from entitydb.storage.reader import Reader
from entitydb.storage.results import Spool

_VARIANTS = 16  # of one query that are kept compiled
_SHAPES = 512


class DatabaseSource:
    def __init__(self, reader: Reader) -> None:
        self._reader, self._store = reader, reader.store

    def resolve(self, component: Any) -> Table:
        return self._reader.resolve(component)

    def _select(self, request: Request) -> Select:
        compiled = self._store.cache.setdefault("selects", {})
        if len(compiled) > _SHAPES:
            compiled.clear()
        classes = tuple(table.cls for table in request.selection.read)
        variants: list[Select] = compiled.setdefault((shape(request), classes), [])
        for select in variants:
            if holds(select.assumptions, request):
                return select
        variants[:] = [compile_select(request, self._store.dialect), *variants[:_VARIANTS]]
        return variants[0]

    def _statement(self, request: Request, around: str = "{}") -> tuple[str, dict[str, Any]]:
        select = self._select(request)
        sql = self._reader.scoped(around.format(select.sql), [ENTITIES, *request.selection.tables])
        return sql, {name: get(request) for name, get in select.params.items()}

    def rows(self, request: Request) -> Iterator[Row]:
        db, lambdas = self._store.db, bool(request.where or request.order)
        with self._reader.reading(savepoint=lambdas):  # a lambda may fail
            try:
                sql, params = self._statement(request)
            except NoSource:
                return iter(list(Snapshot(self._reader).rows(request)))
            if request.limit is not None and request.limit <= 1000:
                found: Any = db.rows(sql, params)
            else:
                with db.stream(sql, params) as stream:
                    found = Spool(stream.batches)
        return map(row_decoder(request.selection), found)

    def count(self, request: Request) -> int:
        with self._reader.reading(savepoint=bool(request.where or request.order)):
            try:
                statement = self._statement(request, "SELECT count(*) FROM ({}) AS _rows")
            except NoSource:
                return Snapshot(self._reader).count(request)
            count: int = self._store.db.scalar(*statement)
        return count

    def claim(self, request: Request, same: Any) -> Row | None:
        raise InvalidValue(CLAIM_PLACE)
