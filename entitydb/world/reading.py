"""The methods that read a world, at the present or at one recorded tick."""

from enum import Enum
from numbers import Integral
from typing import Any, TypeVar, overload

from typing_extensions import TypeForm

from entitydb.databases.decimals import exact_decimals
from entitydb.errors import InvalidValue, NotFound
from entitydb.history.moments import Moment
from entitydb.runtime.context import no_resource
from entitydb.runtime.queries import DatabaseSource
from entitydb.schema.interop.foreign import native
from entitydb.schema.parameters import WorldMarker
from entitydb.schema.query import Query, Request
from entitydb.schema.selection import Selection, parse_filter, parse_item
from entitydb.schema.tables import ENTITIES, Table
from entitydb.schema.values import INT_MAX, Row, decoder, whole_number
from entitydb.storage.reader import Reader
from entitydb.storage.results import Result
from entitydb.storage.user_sql import statements
from entitydb.storage.user_sql.result_types import column_kinds
from entitydb.storage.writes import no_entity
from entitydb.world.results import TypedResult

T = TypeVar("T")
A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
E = TypeVar("E")
F = TypeVar("F")


def entity_id(entity: object) -> int:
    return whole_number(entity, "An entity id")


class Reading(WorldMarker):
    """The half of `World` that only reads."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._store = reader.store

    def _clock(self, name: str) -> Any:
        with self._reader.reading():
            tick = self._reader.tick
            if tick is None or not self._reader.in_past:
                return getattr(self._store.clock, name)
            return tick if name == "tick" else Moment(self._store, tick).state()[name]

    @property
    def tick(self) -> int:
        """The number of ticks made. Inside a tick, that tick's number."""
        return int(self._clock("tick"))

    @property
    def time(self) -> float:
        """The sum of every tick's `dt`."""
        return float(self._clock("time"))

    @property
    def seed(self) -> int:
        """The seed of all random draws."""
        return int(self._clock("seed"))

    def __len__(self) -> int:
        return self._reader.count(ENTITIES)

    def __bool__(self) -> bool:
        return True  # even with no entities

    def __contains__(self, entity: object) -> bool:
        entity = native(entity)
        if isinstance(entity, bool) or not isinstance(entity, (int, Integral)):
            return False
        return 0 < int(entity) <= INT_MAX and self._reader.fields(ENTITIES, int(entity)) is not None

    def _require(self, entity: int) -> int:
        if self._reader.fields(ENTITIES, entity := entity_id(entity)) is None:
            if self._reader.tick is not None:
                raise NotFound(f"There is no entity {entity} at tick {self._reader.tick}.")
            raise no_entity(entity)
        return entity

    def _row(self, table: Table, entity: int) -> Row | None:
        """Give a living entity's row, or None if it has none."""
        if (row := self._reader.fields(table, entity_id(entity))) is None:
            with self._reader.reading():  # so that both answers are of one state
                row = self._reader.fields(table, self._require(entity))
        return row

    def has(self, entity: int, kind: type | Enum | str) -> bool:
        """Tell whether an entity has a component, or is in a state."""
        wanted = parse_filter(kind, self._reader.resolve)
        row = self._row(wanted.table, entity)
        return row is not None and wanted.state in (None, row[0])

    @overload
    def get(self, entity: int, kind: type[T]) -> T: ...
    @overload
    def get(self, entity: int, kind: str) -> Any: ...
    def get(self, entity: int, kind: Any) -> Any:
        """Give a frozen copy of an entity's component."""
        table = self._reader.resolve(kind)
        if (row := self._row(table, entity)) is None:
            raise NotFound(f"Entity {entity} has no {table.label}. Test with world.has first.")
        return decoder(table)(row)

    @overload
    def resource(self, kind: type[T]) -> T: ...
    @overload
    def resource(self, kind: str) -> Any: ...
    def resource(self, kind: Any) -> Any:
        """Give a frozen copy of a resource."""
        table = self._reader.resolve(kind, "resource")
        row = self._reader.fields(table)
        if row is None:
            raise no_resource(table)
        return decoder(table)(row)

    def _saved_tables(self, *roles: str) -> list[Table]:
        """List the saved types role by role, with their classes where this process has them."""
        with self._reader.reading():
            saved = [table for role in roles for table in self._store.catalog.of_role(role)]
            return [self._store.types.get(table.name, table) for table in saved if table.public]

    def _components(self, entity: int) -> dict[Table, Any]:
        with self._reader.reading():
            entity = self._require(entity)
            tables = self._saved_tables("component")
            rows = {table: self._reader.fields(table, entity) for table in tables}
        return {table: decoder(table)(row) for table, row in rows.items() if row is not None}

    # fmt: off
    @overload
    def query(self, a: str, /, *more: Any) -> Query[*tuple[Any, ...]]: ...
    @overload
    def query(self, a: TypeForm[A], /) -> Query[A]: ...
    @overload
    def query(self, a: TypeForm[A], b: TypeForm[B], /) -> Query[A, B]: ...
    @overload
    def query(self, a: TypeForm[A], b: TypeForm[B], c: TypeForm[C], /) -> Query[A, B, C]: ...
    @overload
    def query(
        self, a: TypeForm[A], b: TypeForm[B], c: TypeForm[C], d: TypeForm[D], /
    ) -> Query[A, B, C, D]: ...
    @overload
    def query(
        self, a: TypeForm[A], b: TypeForm[B], c: TypeForm[C], d: TypeForm[D], e: TypeForm[E], /
    ) -> Query[A, B, C, D, E]: ...
    @overload
    def query(
        self, a: TypeForm[A], b: TypeForm[B], c: TypeForm[C], d: TypeForm[D], e: TypeForm[E],
        f: TypeForm[F], /
    ) -> Query[A, B, C, D, E, F]: ...
    @overload
    def query(self, *types: Any) -> Query[*tuple[Any, ...]]: ...
    # fmt: on
    def query(self, *types: Any) -> Any:
        """Start a lazy query. `Entity` gives the id, and `T | None` an optional component."""
        if not types:
            raise InvalidValue("A query needs a type. For every id, write world.query(Entity).")
        items = tuple(parse_item(kind, self._reader.resolve) for kind in types)
        return Query(DatabaseSource(self._reader), Request(Selection(items)))

    def sql(self, statement: Any, /, **params: Any) -> Result:
        """Run a read-only query: text with `:name` parameters, or SQLAlchemy Core."""
        prepared = statements.prepare(self._store.dialect, statement, params)
        types = prepared.types
        with exact_decimals(types.has_decimals), statements.read(self._reader, prepared) as stream:
            if types.columns:
                return TypedResult(stream, types)
            tables = self._store.catalog.tables
            return Result(
                stream, column_kinds(tables, prepared.text, stream.names, self._store.dialect)
            )
