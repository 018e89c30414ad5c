"""The named tuples that a statement's rows come as."""

from collections import namedtuple
from functools import lru_cache
from typing import Any


@lru_cache(maxsize=512)
def row_class(columns: tuple[str, ...]) -> Any:
    """Give a named tuple for these columns. No module holds it, so it pickles as its columns."""
    make: Any = namedtuple  # mypy wants literal names
    made = make("Row", columns, rename=True)
    made.__reduce__ = lambda row: (_row, (columns, tuple(row)))
    return made


def _row(columns: tuple[str, ...], values: tuple[Any, ...]) -> Any:
    return row_class(columns)._make(values)
