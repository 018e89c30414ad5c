"""Designs: tables of settings, each row of which is run for each seed."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from entitydb.app import App, definition_of, starting_resources
from entitydb.errors import EntityDBError, InvalidValue
from entitydb.exchange import headers
from entitydb.exchange.headers import Headings
from entitydb.exchange.marks import DecimalMark
from entitydb.exchange.numerals import read_number
from entitydb.exchange.sheet import Sheet
from entitydb.exchange.textfile import TextFile
from entitydb.schema.fields.tree import Field
from entitydb.schema.interop.foreign import native
from entitydb.schema.tables import Column, Table
from entitydb.schema.values import Row, encode, shown
from entitydb.sweeps.grid import Axis, Run, bounded, full_grid, setting_named, stored

_ABSENT = object()


def axes_of(app: App, settings: Any) -> list[Axis]:
    """Read a `settings` argument: a dict for a full grid, or a list of dicts or a data frame."""
    empty = isinstance(settings, list | tuple) and not settings  # which means none, as {} does
    if settings is None or empty or isinstance(settings, Mapping):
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


def read_design(app: App, file: TextFile, mark: str | None, ignored: Iterable[str]) -> Axis:
    """Read a CSV file as an import would. `mark` is the decimal mark, if the user named it."""
    resources = [table for table in definition_of(app).tables if table.role == "resource"]
    sheet = Sheet(file, _SettingHeadings(resources, ignored))
    if not sheet.fields:
        raise sheet.error(sheet.header_row, None, "This has no column of settings left.")
    sheet.skip_index()
    decimal, records = DecimalMark(sheet, mark), bounded(sheet.rows(), f"rows in {file.name}")
    for record in records:
        decimal.survey(*record)
    columns = {place: (table, column) for place, (table, column) in sheet.fields.items() if column}
    readers = {place: decimal.reader(*pair, _read_id) for place, pair in columns.items()}
    design = Design(app, list(columns.values()))
    for number, cells in records:
        row, place = [], None
        try:
            for place, (table, column) in columns.items():
                if cells[place].strip():
                    row.append(readers[place](cells[place]))
                else:
                    row.append(None if column.optional else design.usual(table, column))
            place = None
            design.add(tuple(row), f"row {number}")
        except InvalidValue as error:
            raise sheet.error(number, place, error) from None
    return design.axis()


class _SettingHeadings(Headings):
    """The headings that name a field of a resource."""

    owner, row = "resource", "combination of settings"

    def _add(self, field: headers.Field, *names: str) -> None:
        if field.column:
            super()._add(field, *names)

    def candidates(self, heading: str) -> list[headers.Field]:
        return super().candidates(heading.removeprefix("#"))  # as numpy.savetxt starts a header


def _read_id(text: str) -> int | float:
    return read_number(text, ".", whole=True)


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
        self._app, self._starting, self._columns = app, starting_resources(app), columns
        self._rows: dict[Row, str] = {}  # each with its name in a message

    def usual(self, table: Table, column: Column) -> Any:
        """Give the value of a setting that a row leaves out: the one that the game starts with."""
        if table not in self._starting:
            raise InvalidValue(f"{table.label}.{column.name} has no starting value. Give it one.")
        return encode(table, self._starting[table])[table.names.index(column.name)]

    def add(self, row: Row, where: str) -> None:
        if any(column.path and column.optional for _, column in self._columns):
            values = ((t.name, c.name, v) for (t, c), v in zip(self._columns, row, strict=True))
            Run(0, tuple(values)).resources(self._app)  # refuses a value that is None only in part
        if self._rows.setdefault(row, where) != where:
            raise InvalidValue(
                f"This repeats {self._rows[row]}, and would give the same runs. Drop one. To run "
                "a row several times, give several seeds."
            )

    def axis(self) -> Axis:
        return Axis(self._columns, list(self._rows))
