"""Designs: tables of settings, each row of which is run for each seed."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from entitydb.app import App, starting_resources
from entitydb.errors import EntityDBError, InvalidValue
from entitydb.schema.fields.tree import Field
from entitydb.schema.interop.foreign import native
from entitydb.schema.tables import Column, Table
from entitydb.schema.values import Row, encode, shown
from entitydb.sweeps.grid import Axis, bounded, full_grid, setting_named, stored

_ABSENT = object()


def axes_of(app: App, settings: Any) -> list[Axis]:
    """Read a `settings` argument: a dict for a full grid, or a list of dicts or a data frame."""
    if settings is None or isinstance(settings, Mapping):
        return full_grid(app, settings or {})
    names, rows = _table(settings)
    fields = [setting_named(app, name) for name in names]
    design = Design(app, [(table, column) for table, field in fields for column in field.columns])
    for number, row in enumerate(rows):
        try:
            cells = (_cells(design, *pair, value) for pair, value in zip(fields, row, strict=True))
            design.add(tuple(chain(*cells)), f"row {number}")
        except EntityDBError as error:
            raise InvalidValue(f"Row {number} of the settings, counting from 0: {error}") from None
    return [design.axis()]


def _table(settings: Any) -> tuple[list[Any], list[Sequence[Any]]]:
    what = "rows in the settings"
    if hasattr(settings, "iter_rows"):  # Polars
        return list(settings.columns), bounded(settings.iter_rows(), what)
    if hasattr(settings, "itertuples"):  # pandas
        return list(settings.columns), bounded(settings.itertuples(index=False, name=None), what)
    if isinstance(settings, Iterable) and not isinstance(settings, str | bytes):
        records = bounded(settings, what)
        if all(isinstance(record, Mapping) for record in records):
            names = list(dict.fromkeys(name for record in records for name in record))
            return names, [[record.get(name, _ABSENT) for name in names] for record in records]
    raise InvalidValue(
        "settings takes a dict such as {'Rules.speed': [1, 2]}, a list such as "
        f"[{{'Rules.speed': 1}}, {{'Rules.speed': 2}}] or a data frame, not {shown(settings)}."
    )


def _cells(design: "Design", table: Table, field: Field, value: Any) -> Row:
    if value is _ABSENT:
        return tuple(design.usual(table, column) for column in field.columns)
    value = native(value)
    # An array of samples holds only floats, and pandas marks a gap with NaN.
    if isinstance(value, float) and math.isnan(value) and field.columns[0].optional:
        return (None,) * len(field.columns)
    if isinstance(value, float) and value.is_integer() and field.columns[0].kind == "int":
        value = int(value)
    return stored(table, field, value)


class Design:
    """Collects the rows of stored values, and refuses a repeat."""

    def __init__(self, app: App, columns: list[tuple[Table, Column]]) -> None:
        self._starting, self._columns = starting_resources(app), columns
        self._rows: dict[Row, str] = {}  # each with its name in a message

    def usual(self, table: Table, column: Column) -> Any:
        """Give the value of a setting that a row leaves out: the one that the game starts with."""
        if table not in self._starting:
            raise InvalidValue(f"{table.label}.{column.name} has no starting value. Give it one.")
        return encode(table, self._starting[table])[table.names.index(column.name)]

    def add(self, row: Row, where: str) -> None:
        if self._rows.setdefault(row, where) != where:
            raise InvalidValue(
                f"This repeats {self._rows[row]}, and would give the same runs. Drop one. To run "
                "a row several times, give several seeds."
            )

    def axis(self) -> Axis:
        return Axis(self._columns, list(self._rows))
