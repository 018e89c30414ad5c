"""Spawn an entity for each row of some data frames, by the rules of a CSV import."""

import sys
from collections.abc import Callable, Sequence
from datetime import datetime, time
from itertools import compress
from typing import Any

from entitydb.errors import Clash, InvalidValue
from entitydb.exchange.cells import cell_reader, default_of, read_truth
from entitydb.exchange.headers import LABEL, Field, Headings
from entitydb.exchange.labels import ID_OF_SAVE, plain_label
from entitydb.exchange.spawning import importable
from entitydb.history.policy import BULK_ROWS
from entitydb.schema.fields.scalars import flag_mask
from entitydb.schema.fields.tree import check_whole
from entitydb.schema.interop.foreign import native
from entitydb.schema.tables import ENTITIES, ID, Column, Table
from entitydb.schema.values import Row, shown, stored_column, to_stored
from entitydb.storage import writes
from entitydb.storage.store import Store

_EXACT = 2**53  # past this, a float may not be the int that it was made from
_OWN_TYPES = {"int": int, "float": float, "bool": bool}


def spawn_frames(store: Store, frames: Sequence[Any]) -> range:
    """Write inside the caller's transaction, and give the new ids."""
    tables = importable(store, store.types.values())
    headings = Headings(tables, (), skipping="Drop the column, or rename it.")
    first = stop = writes.next_id(store)
    read = list[_Frame]()
    for number, frame in enumerate(frames, 1):
        read.append(_Frame(frame, f"frame {number}" if frames[1:] else "the frame", headings, stop))
        stop = read[-1].ids.stop
    labels, components = _Labels(store, read, first), dict[Table, list[Row]]()
    for frame in read:
        for table in dict.fromkeys(field.table for field in frame.cells if field != LABEL):
            components.setdefault(table, []).extend(_rows(frame, table, labels))
    if ids := range(first, stop):
        try:
            writes.spawn(store, ids, components)
        except Clash as clash:
            raise _repetition(read, clash) from None
    if len(ids) >= BULK_ROWS:
        store.db.loaded([ENTITIES.name, *(table.name for table in components)])
    return ids


def _columns_of(frame: Any) -> list[tuple[str, list[Any]]]:
    """Give each column's heading and cells, with None for those that are missing."""
    polars, pandas = sys.modules.get("polars"), sys.modules.get("pandas")
    if polars and isinstance(frame, polars.DataFrame):
        return [(series.name, series.to_list()) for series in frame.get_columns()]
    if not (pandas and isinstance(frame, pandas.DataFrame)):
        raise InvalidValue(
            f"spawn_frame takes a pandas or Polars DataFrame, not a {type(frame).__name__}."
        )
    if frame.index.name == ID:
        frame = frame.reset_index(allow_duplicates=True)
    return [
        (str(name), (s.astype(object).where(s.notna(), None) if s.hasnans else s).tolist())
        for name, s in frame.items()
    ]


class _Frame:
    """The cells of one frame, by the field that they fill, and the ids that its rows will get."""

    def __init__(self, frame: Any, name: str, headings: Headings, first: int) -> None:
        columns = _columns_of(frame)
        self.name, self.ids = name, range(first, first + len(frame))
        self.cells: dict[Field, list[Any]] = {}
        for heading, cells in columns:
            try:
                field = headings.field(heading)
                if field is None or field in self.cells:
                    problem = f"An earlier column is {field} too." if field else "It has no name."
                    raise InvalidValue(problem)
            except InvalidValue as error:
                raise InvalidValue(f"In {name}, column {shown(heading)}: {error}") from None
            self.cells[field] = cells

    def row_of(self, entity: int) -> str:
        return f"row {self.ids.index(entity)} of {self.name}"

    def each(
        self, read: Callable[[Any], Any], cells: Sequence[Any], ids: Sequence[int]
    ) -> list[Any]:
        """Read the cells of some rows. An error names the row, counting from 0."""
        values: list[Any] = []
        try:
            values += map(read, cells)
        except InvalidValue as error:
            raise InvalidValue(f"In {self.row_of(ids[len(values)])}: {error}") from None
        return values


class _Labels:
    """Finds the entity that a cell refers to: a labelled row, or one that is in the save."""

    def __init__(self, store: Store, frames: Sequence[_Frame], first: int) -> None:
        self._store, self._first = store, first
        self._labelled = any(LABEL in frame.cells for frame in frames)
        self._ids: dict[str, int] = {}
        for frame in frames:
            labelled = list(zip(frame.cells.get(LABEL, ()), frame.ids, strict=False))
            frame.each(self._add, labelled, frame.ids)

    def _add(self, labelled: tuple[Any, int]) -> None:
        label, entity = labelled
        if label is None or not (text := _label(label)):
            return
        if text.startswith("#"):
            raise InvalidValue("A label cannot start with #, which means an entity of the save.")
        if self._ids.setdefault(text, entity) != entity:
            raise InvalidValue(
                f"An earlier row is labelled {shown(label)} too. Labels must differ."
            )

    def reader(self, cells: Sequence[Any]) -> Callable[[Any], int]:
        """Give the function from any of these cells to its entity."""
        texts = {_label(cell) for cell in cells if cell is not None}
        saved = {
            text: int(found[1])
            for text in texts
            if (text.startswith("#") or not self._labelled)
            and (found := ID_OF_SAVE.fullmatch(text))
        }
        alive = writes.living(self._store, saved.values())

        def read(cell: Any) -> int:
            text = _label(cell)
            if text in self._ids:
                return self._ids[text]
            if saved.get(text) in alive:
                return saved[text]
            if self._labelled and not text.startswith("#"):
                raise InvalidValue(
                    f"No row has the {ID} {shown(cell)}. For an entity of the save, write # and "
                    "its id."
                )
            raise InvalidValue(
                f"The save has no entity {shown(cell)}. To refer to a row, label the rows in a "
                f"column {ID}, and pass their frame in the same call."
            )

        return read


def _label(cell: Any) -> str:
    return str(cell) if type(cell) is int else plain_label(str(cell).strip())


def _rows(frame: _Frame, table: Table, labels: _Labels) -> list[Row]:
    """Give a component's rows: one for each row of the frame that says yes to it, or fills it."""
    given = {
        c: frame.cells[Field(table, c)] for c in table.columns if Field(table, c) in frame.cells
    }
    ids: Sequence[int] = frame.ids
    if not all(has := _holders(frame, table, list(given.values()))):
        ids = list(compress(ids, has))
        given = {column: list(compress(cells, has)) for column, cells in given.items()}
    columns = [_stored(frame, table, c, given.get(c), ids, labels) for c in table.columns]
    rows = list(zip(ids, *columns, strict=True))
    for field in table.fields:
        if field.parts and any(column.optional for column in field.columns):
            frame.each(lambda row: check_whole(field, row[1:], table.label), rows, ids)  # noqa: B023
    return rows


def _holders(frame: _Frame, table: Table, columns: list[list[Any]]) -> list[bool]:
    count = len(frame.ids)
    if any(type(None) not in set(map(type, cells)) for cells in columns):
        filled = [True] * count
    else:
        filled = [any(cells[row] is not None for cells in columns) for row in range(count)]
    if (flags := frame.cells.get(Field(table, None))) is None:
        return filled

    def holds(row: tuple[Any, bool]) -> bool:
        flag, is_filled = row
        wanted = is_filled if flag is None else read_truth(str(flag))
        if is_filled and not wanted:
            raise InvalidValue(f"It says no to {table.name}, but fills its fields.")
        return wanted

    return frame.each(holds, list(zip(flags, filled, strict=True)), frame.ids)


def _stored(
    frame: _Frame,
    table: Table,
    column: Column,
    cells: list[Any] | None,
    ids: Sequence[int],
    labels: _Labels,
) -> list[Any]:
    """Give a column's stored values. `cells` is None if the frame has no such column."""
    if cells is None:
        return frame.each(lambda _: default_of(table, column), ids, ids)
    if set(map(type, cells)) == {_OWN_TYPES.get(column.kind)}:
        try:
            return stored_column(column, cells, table.label, False)
        except InvalidValue:
            pass  # the slow way names the row
    convert = labels.reader(cells) if column.kind == "entity" else _converter(table, column)

    def read(cell: Any) -> Any:
        if cell is None or (type(cell) is str and column.kind != "str" and not cell.strip()):
            return None if column.optional else default_of(table, column)
        return convert(cell)

    return frame.each(read, cells, ids)


def _converter(table: Table, column: Column) -> Callable[[Any], Any]:
    """Give the function that stores a cell, allowing for how frames hold each kind of value."""
    kind, from_text = column.kind, cell_reader(table, column, ".", int)

    def convert(cell: Any) -> Any:
        cell = native(cell)
        if type(cell) is str and kind != "str":
            return from_text(cell)
        if type(cell) is float and kind != "float" and cell.is_integer() and abs(cell) < _EXACT:
            cell = int(cell)  # pandas makes floats of a column of ints that has gaps
        if type(cell) is int and kind == "bool" and cell in (0, 1):
            return bool(cell)
        if type(cell) is int and kind == "flag" and not cell & ~flag_mask(column):
            return cell
        if kind == "date" and isinstance(cell, datetime) and cell.timetz() == time():
            cell = cell.date()
        return to_stored(column, cell, table.label)

    return convert


def _repetition(frames: Sequence[_Frame], clash: Clash) -> InvalidValue:
    first, second = (
        next((f.row_of(entity) for f in frames if entity in f.ids), f"entity {entity} of the save")
        for entity in clash.entities
    )
    return InvalidValue(
        f"In {second}: its {clash.table} has the same {' and '.join(clash.names)} as {first}. "
        "Change or remove one of them."
    )
