"""The lazy query that `world.query` returns and that systems take as a parameter."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Generic, Literal, NoReturn, Protocol, Self, TypeVarTuple

from entitydb.errors import EntityDBError, InvalidValue
from entitydb.schema.display import MAX_ROWS, counted, html_table
from entitydb.schema.fields.composites import column_value
from entitydb.schema.interop.foreign import native
from entitydb.schema.interop.frames import NamedColumn, Tabular
from entitydb.schema.keys import Sought, parse_sought
from entitydb.schema.links import NOT_GIVEN, Linked, parse_linked
from entitydb.schema.selection import Filter, Item, Selection, parse_filters
from entitydb.schema.space import Around, Wrap, parse_around
from entitydb.schema.tables import ID, Column, Kind, Table
from entitydb.schema.values import NotCopyable, Row, loader, shown, whole_number

Ts = TypeVarTuple("Ts")
Metric = Literal["euclidean", "manhattan", "chebyshev"]
Weight = Callable[..., Any]
ANY_ROW: Any = object()  # claim() with no `same`
AFTER_LIMIT = "limit() must be the last step of a query. Move it after {}()."
TWO_WITHIN = "A query takes one within(). Test the second distance in where()."


@dataclass(frozen=True)
class Request:
    """All that has been asked of a query. Ties in any order go to the lower id."""

    selection: Selection
    where: tuple[Callable[..., Any], ...] = ()
    order: tuple[Callable[..., Any], ...] = ()
    limit: int | None = None
    within: Around | None = None
    nearest: Around | None = None
    entity: int | None = None
    linked: tuple[Linked, ...] = ()


class Source(Protocol):
    """What answers a query: the database, or a system's snapshot of it."""

    def resolve(self, component: Any) -> Table: ...
    def rows(self, request: Request) -> Iterator[Row]: ...
    def count(self, request: Request) -> int: ...
    def find(self, request: Request, sought: Sought) -> Row | None: ...
    def claim(self, request: Request, same: Any) -> Row | None: ...
    def choose(self, request: Request, weight: Weight | None, draw: int) -> Row | None: ...


class ColumnSource(ABC):
    """A source that can fill a data frame without making a component for each row."""

    @abstractmethod
    def columns(self, request: Request) -> list[list[Any]] | None:
        """Give the stored values of each column, or None if only `rows` can answer."""


class Query(Tabular, Generic[*Ts]):
    """Tuples of components, in id order. Each method gives a new query; nothing runs till read."""

    def __init__(self, source: Source, request: Request) -> None:
        self._source = source
        self._request = request

    def having(self, *types: object) -> Self:
        """Keep entities with all of these components or states."""
        return self._narrowed("having", types)

    def without(self, *types: object) -> Self:
        """Keep entities with none of these components or states."""
        return self._narrowed("without", types)

    def any_of(self, *types: object) -> Self:
        """Keep entities with at least one of these components or states."""
        return self._narrowed("any_of", types)

    def where(self, predicate: Callable[[*Ts], object]) -> Self:
        """Keep the rows for which a lambda, with one argument per type, is true."""
        return self._with("where", where=(*self._request.where, _function(predicate, "where")))

    def order_by(self, key: Callable[[*Ts], object]) -> Self:
        """Sort by a lambda's value or tuple of values, lowest and None first."""
        return self._with("order_by", order=(*self._request.order, _function(key, "order_by")))

    def limit(self, count: int) -> Self:
        """Keep the first rows only."""
        return self._with("limit", limit=whole_number(count, "limit", 0))

    def within(
        self,
        at: object,
        radius: float,
        *,
        metric: Metric = "euclidean",
        wrap: Wrap | None = None,
    ) -> Self:
        """Keep entities at most `radius` from a spatial component or tuple."""
        if self._request.within:
            raise InvalidValue(TWO_WITHIN)
        if native(radius) is None:
            raise InvalidValue("The radius must be a float, not None.")
        around = parse_around(self._request.selection, at, radius, metric, wrap)
        return self._with("within", within=around, selection=self._placed(around))

    def linked(
        self,
        kind: type | str,
        *,
        source: int | None = NOT_GIVEN,
        target: int | None = NOT_GIVEN,
        depth: int | None = NOT_GIVEN,
    ) -> Self:
        """Keep the entities at the other end of one entity's links, or of chains of them."""
        linked = parse_linked(self._source.resolve(kind), source, target, depth)
        selection = self._request.selection.along(linked.route.table, linked.chains)
        return self._with("linked", linked=(*self._request.linked, linked), selection=selection)

    def __iter__(self) -> Iterator[tuple[*Ts]]:
        return self._source.rows(self._request)

    def __bool__(self) -> bool:
        raise InvalidValue("A query is neither true nor false. Test .first() or .count().")

    def __copy__(self) -> Self:
        return self  # it is immutable, and holds no rows

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> NoReturn:
        raise NotCopyable("A query reads an open world, so it cannot be pickled. Use list(query).")

    def count(self) -> int:
        """Count the rows without loading them."""
        return self._source.count(self._request)

    def first(self) -> tuple[*Ts] | None:
        """Give the first row, or None."""
        return self._one(self._request)

    def get(self, entity: int | None) -> tuple[*Ts] | None:
        """Give one entity's row, or None if it does not match."""
        if native(entity) is None:
            return None
        return self._one(self._with("get", entity=whole_number(entity, "An entity id"))._request)

    def find(self, kind: type | str, /, **key: object) -> tuple[*Ts] | None:
        """Give the row of the entity whose component has this unique key, or None."""
        request = self._with("find")._request
        sought = parse_sought(self._source.resolve(kind), key)
        return None if sought is None else self._source.find(request, sought)

    def nearest(
        self, at: object, *, metric: Metric = "euclidean", wrap: Wrap | None = None
    ) -> tuple[*Ts] | None:
        """Give the row nearest to a spatial component or tuple, or None."""
        around = parse_around(self._request.selection, at, None, metric, wrap)
        query = self._with("nearest", nearest=around, selection=self._placed(around))
        return self._one(query._request)

    def claim(self, *, same: object = ANY_ROW) -> tuple[*Ts] | None:
        """In a system, take a row that no other caller gets, or None when rows run out."""
        return self._source.claim(self._request, same)

    def _choose(self, draw: int, weight: Weight | None) -> tuple[*Ts] | None:
        """Do `Random.choice`, which has made the draw."""
        if weight is not None and not callable(weight):
            raise InvalidValue(
                f"weight takes a lambda, not {shown(weight)}. Write weight=lambda pos: pos.x."
            )
        return self._source.choose(self._request, weight, draw)

    def _one(self, request: Request) -> tuple[*Ts] | None:
        limit = 0 if request.limit == 0 else 1
        return next(self._source.rows(replace(request, limit=limit)), None)

    def _placed(self, around: Around) -> Selection:
        return self._request.selection.narrowed("having", (Filter(around.table),))

    def _narrowed(self, how: str, types: tuple[object, ...]) -> Self:
        filters = parse_filters(types, self._source.resolve)
        return self._with(how, selection=self._request.selection.narrowed(how, filters))

    def _with(self, method: str, **changes: Any) -> Self:
        if self._request.limit is not None:
            raise InvalidValue(AFTER_LIMIT.format(method))
        return type(self)(self._source, replace(self._request, **changes))

    def _headings(self) -> Iterator[tuple[str, Kind]]:
        items = self._request.selection.items
        names = [name for item in items if item.table for name in item.table.names]
        for item in items:
            if item.table is None:
                yield ID, "int"
                continue
            for column in item.table.columns:
                prefix = f"{item.table.name}." if names.count(column.name) > 1 else ""
                yield prefix + column.name, column.kind

    def _columns(self) -> Iterator[NamedColumn]:
        source = self._source
        stored = source.columns(self._request) if isinstance(source, ColumnSource) else None
        if stored is None:
            yield from super()._columns()
            return
        for (name, kind), values in zip(self._headings(), stored, strict=True):
            load = kind != "uuid" and loader(Column(name, kind, optional=True), frozen=False)
            yield name, kind, list(map(load, values)) if load else values

    def _table(self) -> tuple[list[tuple[str, str | None]], Iterator[Row]]:
        items = self._request.selection.items

        def cells(row: Row) -> Iterator[Any]:
            for item, value in zip(items, row, strict=True):
                if item.table is None or (item.table.is_enum and item.table.cls):
                    yield value
                else:
                    yield from (
                        None if value is None else column_value(value, c)
                        for c in item.table.columns
                    )

        return [*self._headings()], (tuple(cells(row)) for row in self._source.rows(self._request))

    def __repr__(self) -> str:
        names = map(_item_name, self._request.selection.items)
        return f"Query[{', '.join(names)}]{''.join(_steps(self._request))}"

    def _repr_html_(self) -> str:
        """Run the query, but load only the rows that are shown."""
        limit = self._request.limit
        first = replace(self._request, limit=MAX_ROWS if limit is None else min(limit, MAX_ROWS))
        try:
            count, (columns, rows) = self.count(), type(self)(self._source, first)._table()
        except EntityDBError as error:  # IPython would bury it in a traceback of its own
            return html_table(repr(self), ["error"], [[error]], 1)
        title = f"{self!r}: {counted(count, 'row')}"
        return html_table(title, [name for name, _ in columns], rows, count)


def _item_name(item: Item) -> str:
    if item.table is None:
        return "Entity"
    return f"{item.table.label} | None" if item.optional and not item.of_link else item.table.label


def _steps(request: Request) -> Iterator[str]:
    """Spell a request as the calls that make it."""
    selection = request.selection
    groups = [("having", selection.having), ("without", selection.without)]
    for method, filters in [*groups, *(("any_of", group) for group in selection.any_of)]:
        if names := [f.table.label + (f".{f.state}" if f.state else "") for f in filters]:
            yield f".{method}({', '.join(names)})"
    for linked in request.linked:
        yield f".linked({linked.route.table.label}, ...)"
    if request.within:
        yield ".within(...)"
    for _ in request.where:
        yield ".where(...)"
    for _ in request.order:
        yield ".order_by(...)"
    if request.limit is not None:
        yield f".limit({request.limit})"


def _function(value: Any, method: str) -> Callable[..., Any]:
    if not callable(value):
        raise InvalidValue(
            f"{method}() takes a lambda, not {shown(value)}. Write {method}(lambda pos: pos.x > 0)."
        )
    return value  # type: ignore[no-any-return]
