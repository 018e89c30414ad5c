"""Turn rows into data frames and arrays."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from enum import Enum, Flag
from typing import Any

from entitydb.errors import import_extra
from entitydb.schema.frozen import thaw
from entitydb.schema.values import Row

_NUMPY = {
    "int": "int64",
    "float": "float64",
    "bool": "bool",
    "date": "datetime64[D]",
    "datetime": "datetime64[us]",
}
_NUMPY_NULLABLE = _NUMPY | {"int": "object", "bool": "object"}  # the rest have NaN or NaT
_PANDAS = _NUMPY | {"str": "string", "date": "datetime64[s]"}
_PANDAS_NULLABLE = _PANDAS | {"int": "Int64", "float": "Float64", "bool": "boolean"}
_POLARS = {
    "int": "Int64",
    "float": "Float64",
    "bool": "Boolean",
    "str": "String",
    "bytes": "Binary",
    "date": "Date",
    "datetime": "Datetime",
}
_SAME_AS = {"entity": "int", "flag": "int", "enum": "str", "uuid": "str"}
_INFERRED = {"int", "float", "bool", "str", "bytes"}
NamedColumn = tuple[str, str, list[Any]]  # a name, a kind and the values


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
            if kind in ("date", "datetime"):  # pandas 2 would go through nanoseconds, and overflow
                values = import_extra("numpy", "pandas").array(values, types[kind])
            series[name] = pandas.Series(
                values, dtype=types.get(_SAME_AS.get(kind, kind), "object")
            )
        return pandas.DataFrame(series)

    def to_polars(self) -> Any:
        """Load all rows into a Polars DataFrame."""
        polars, series = import_extra("polars", "polars"), []
        for name, kind, values in self._columns():
            dtype = getattr(polars, _POLARS.get(_SAME_AS.get(kind, kind), "Object"))
            series.append(polars.Series(name, values, dtype=dtype))
        return polars.DataFrame(series)

    def to_numpy(self) -> Any:
        """Load all rows into a structured array, with the columns of `to_pandas`.

        A missing float is NaN, and a date NaT. Text, and ints or bools with a gap, are objects.
        """
        numpy, arrays = import_extra("numpy", "numpy"), {}
        for name, kind, values in self._columns():
            kind = _SAME_AS.get(kind, kind)
            types = _NUMPY_NULLABLE if kind != "float" and None in values else _NUMPY
            arrays[name] = numpy.fromiter(values, types.get(kind, "object"), len(values))
        count = max(map(len, arrays.values()), default=0)
        table = numpy.empty(count, [(name, array.dtype) for name, array in arrays.items()])
        for name, array in arrays.items():
            table[name] = array
        return table

    def _columns(self) -> Iterator[NamedColumn]:
        columns, source = self._table()
        rows = list(source)
        for index, (name, kind) in enumerate(columns):
            values = [_plain(row[index], kind) for row in rows]
            yield name, kind or _kind_of(values), values


def _plain(value: Any, kind: str | None) -> Any:
    if isinstance(value, Enum):
        return value.value if isinstance(value, Flag) else value.name
    return str(value) if kind == "uuid" and value is not None else thaw(value)


def _kind_of(values: list[Any]) -> str:
    kinds = {type(value).__name__ for value in values if value is not None}
    if kinds in ({"int", "float"}, set()):
        return "float"
    return kinds.pop() if len(kinds) == 1 and kinds <= _INFERRED else "object"
