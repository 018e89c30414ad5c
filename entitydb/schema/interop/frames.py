"""Turn rows into data frames."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from enum import Enum
from typing import Any

from entitydb.errors import import_extra
from entitydb.schema.frozen import thaw
from entitydb.schema.values import Row

_PANDAS = {"int": "int64", "float": "float64", "bool": "bool", "str": "string"}
_PANDAS_NULLABLE = {"int": "Int64", "float": "Float64", "bool": "boolean", "str": "string"}
_POLARS = {
    "int": "Int64",
    "float": "Float64",
    "bool": "Boolean",
    "str": "String",
    "bytes": "Binary",
}
_SAME_AS = {"entity": "int", "enum": "str"}


class Tabular(ABC):
    """Rows with named columns."""

    @abstractmethod
    def _table(self) -> tuple[list[tuple[str, str | None]], Iterator[Row]]:
        """Give each column's name and, where known, its kind; and the rows."""

    def to_pandas(self) -> Any:
        """Load all rows into a pandas DataFrame. Integers stay integers beside missing values."""
        pandas = import_extra("pandas", "pandas")
        series = {}
        for name, kind, values in self._columns():
            types = _PANDAS_NULLABLE if None in values else _PANDAS
            series[name] = pandas.Series(values, dtype=types.get(kind, "object"))
        return pandas.DataFrame(series)

    def to_polars(self) -> Any:
        """Load all rows into a Polars DataFrame."""
        polars = import_extra("polars", "polars")
        return polars.DataFrame(
            [
                polars.Series(name, values, dtype=getattr(polars, _POLARS.get(kind, "Object")))
                for name, kind, values in self._columns()
            ]
        )

    def _columns(self) -> Iterator[tuple[str, str, list[Any]]]:
        columns, source = self._table()
        rows = list(source)
        for index, (name, kind) in enumerate(columns):
            values = [_plain(row[index]) for row in rows]
            kind = kind or _kind_of(values)
            yield name, _SAME_AS.get(kind, kind), values


def _plain(value: Any) -> Any:
    return value.name if isinstance(value, Enum) else thaw(value)


def _kind_of(values: list[Any]) -> str:
    kinds = {type(value).__name__ for value in values if value is not None}
    if kinds in ({"int", "float"}, set()):
        return "float"
    return kinds.pop() if len(kinds) == 1 else "object"
