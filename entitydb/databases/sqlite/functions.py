"""The functions that compiled statements call on SQLite, which has no language to define any in.

Like SQLite's own, each gives NULL where Python raises.
"""

import math
import sqlite3
import weakref
from collections.abc import Callable
from typing import Any

from entitydb.compiler.ir.operations import Entries
from entitydb.schema import distributions

_MATH: dict[str, Callable[..., float]] = {
    **{name: getattr(math, name) for name in ("sin", "cos", "tan", "asin", "acos", "atan")},
    **{name: getattr(math, name) for name in ("sinh", "cosh", "tanh", "asinh", "acosh", "atanh")},
    **{name: getattr(math, name) for name in ("atan2", "sqrt", "exp", "pow")},
    "floor": lambda x: x // 1.0,
    "ceil": lambda x: -(-x // 1.0),
    "ln": math.log,
    "mod": math.fmod,
}
_tables: dict[int, dict[Any, Any]] = {}  # by the id of their `Entries`, while that lives


def handle(entries: Entries) -> int:
    """Give the number by which `entitydb_item` finds a table. A value is copied in every call."""
    if id(entries) not in _tables:
        _tables[id(entries)] = entries.values
        weakref.finalize(entries, _tables.pop, id(entries))
    return id(entries)


def _item(table: int, key: int | str | None) -> Any:
    return _tables[table].get(key) if table in _tables else None


def define_functions(raw: sqlite3.Connection) -> None:
    functions: dict[str, Callable[..., float]] = {
        "entitydb_gamma": distributions.gamma,
        "entitydb_beta": distributions.beta,
        "entitydb_binomial": distributions.binomial,
        "entitydb_poisson": distributions.poisson,
    }
    try:
        raw.execute("SELECT sqrt(1)")
    except sqlite3.OperationalError:  # the math functions are an option of the build
        functions |= _MATH
    for name, function in functions.items():
        raw.create_function(name, -1, _null_on_error(function), deterministic=True)
    raw.create_function("entitydb_item", 2, _item, deterministic=True)


def _null_on_error(function: Callable[..., float]) -> Callable[..., float | None]:
    def call(*args: float | None) -> float | None:
        try:
            return function(*args)
        except (ArithmeticError, ValueError, TypeError):
            return None

    return call
