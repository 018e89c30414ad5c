"""The result of a Core statement, whose columns have types."""

from collections.abc import Iterator
from typing import Any

from entitydb.databases.base import Stream
from entitydb.schema.values import Row
from entitydb.storage.results import Result
from entitydb.storage.user_sql.core_statements import ResultTypes


class TypedResult(Result):
    """Converts values as they are read, since not all that a type gives could wait in a file."""

    def __init__(self, stream: Stream, types: ResultTypes, rowcount: int | None = None) -> None:
        super().__init__(stream, [column.kind for column in types.matched(stream.names)], rowcount)
        self._converters = types.converters(stream.names)

    def _typed(self) -> Iterator[Row]:
        rows = super()._typed()
        return map(self._converted, rows) if any(self._converters) else rows

    def _converted(self, row: Row) -> Row:
        pairs = zip(self._converters, row, strict=True)
        return tuple([convert(value) if convert else value for convert, value in pairs])

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the values, as SQLAlchemy's converters cannot be."""
        return _result, (list(self.columns), list(self._typed()), self._kinds, self.rowcount)


def _result(names: list[str], rows: list[Row], kinds: list[str | None], rowcount: int) -> Result:
    return Result(Stream(names, iter([rows])), kinds, rowcount)
