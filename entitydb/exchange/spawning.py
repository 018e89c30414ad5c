"""Spawn an entity for each row of some sheets. One pass surveys them, and a second writes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from entitydb.errors import Clash, InvalidValue
from entitydb.exchange.cells import default_of, read_truth
from entitydb.exchange.headers import LABEL, Field, Headings
from entitydb.exchange.labels import Labels
from entitydb.exchange.marks import DecimalMark
from entitydb.exchange.sheet import Sheet
from entitydb.exchange.textfile import TextFile
from entitydb.history.loading import Progress
from entitydb.history.policy import BULK_ROWS
from entitydb.schema.components import ChildOf, table_of
from entitydb.schema.fields.tree import check_whole
from entitydb.schema.tables import ENTITIES, Table
from entitydb.schema.values import Row
from entitydb.storage import unique, writes
from entitydb.storage.catalog import all_columns
from entitydb.storage.store import Store

_HELD = 1_000_000  # the characters' worth of rows that wait to be written


@dataclass(frozen=True)
class Options:
    """What the user asked of an import of CSV."""

    mark: str | None  # the decimal mark, if the user named it
    ignored: Sequence[str]
    progress: Progress


@dataclass(frozen=True)
class Spawned:
    """What one CSV file added to a save."""

    file: str
    label: str
    tick: int
    ids: range
    counts: Counter[str]  # by component
    titles: list[int]  # the rows that were skipped above the header


class _Surveyed(NamedTuple):
    """A sheet, with the ids that its rows will get and its decimal mark."""

    sheet: Sheet
    ids: range
    mark: DecimalMark


def spawn_rows(
    store: Store, declared: Iterable[Table], files: Sequence[TextFile], options: Options
) -> list[Spawned]:
    """Write inside the caller's transaction. `declared` types bring the game's own defaults."""
    headings = Headings(importable(store, declared), options.ignored)
    sheets = [Sheet(file, headings) for file in files]
    with closing(Labels(store, any(LABEL in s.fields.values() for s in sheets))) as labels:
        surveyed, stop = list[_Surveyed](), labels.first
        for sheet in sheets:
            surveyed.append(_survey(sheet, labels, stop, options.mark))
            stop = surveyed[-1].ids.stop
        if not (ids := range(labels.first, stop)):
            raise sheets[0].error(
                sheets[0].header_row, None, "There are no rows below this header."
            )
        tables = list(dict.fromkeys(table for sheet in sheets for table in _tables(sheet)))
        store.ensure(tables)
        writes.spawn(store, ids, {})  # all at once, so that a row may refer to a later one
        try:
            with unique.checked(store, tables):
                done = [_write(store, each, labels, options.progress) for each in surveyed]
        except Clash as clash:
            raise _repetition(surveyed, clash) from None
    if len(ids) >= BULK_ROWS:
        store.db.loaded([ENTITIES.name, *(table.name for table in tables)])
    return done


def _repetition(surveyed: Sequence[_Surveyed], clash: Clash) -> InvalidValue:
    """Name the two rows that share a key. Only this reads their files again."""
    found = [
        (sheet, next(islice(sheet.rows(), ids.index(entity), None))[0])
        for entity in clash.entities
        for sheet, ids, _ in surveyed
        if entity in ids
    ]
    if not found:
        return clash
    *earlier, (sheet, number) = found
    other = f"entity {clash.entities[0]} of the save"
    for first, row in earlier:
        other = f"row {row}" if first is sheet else f"row {row} of {first.file.name}"
    shared = " and ".join(clash.names)
    problem = f"Its {clash.table} has the same {shared} as {other}. Change or remove one of them."
    return sheet.error(number, None, problem)


def _tables(sheet: Sheet) -> list[Table]:
    return list(dict.fromkeys(field.table for field in sheet.fields.values() if field != LABEL))


def importable(store: Store, declared: Iterable[Table]) -> list[Table]:
    """List the components that headings may name."""
    tables = [*store.catalog, *declared]
    found = list({table.name: table for table in tables if table.role == "component"}.values())
    built_in = table_of(ChildOf)  # which no game need declare, and which must shadow nothing
    if any(t.name in (built_in.name, "parent") or "parent" in t.names for t in found):
        return found
    return [*found, built_in]


def _survey(sheet: Sheet, labels: Labels, first: int, named: str | None) -> _Surveyed:
    """Number and label the rows, and find the decimal mark."""
    mark = DecimalMark(sheet, named)
    labelled = [place for place, field in sheet.fields.items() if field == LABEL]
    count = 0
    for count, (number, cells) in enumerate(sheet.rows(), 1):
        mark.survey(number, cells)
        for place in labelled:
            try:
                if label := cells[place].strip():
                    labels.add(label, first + count - 1)
            except InvalidValue as error:
                raise sheet.error(number, place, error) from None
    return _Surveyed(sheet, range(first, first + count), mark)


class _Part:
    """One component's columns, and the rows read from them that wait to be written."""

    def __init__(self, sheet: Sheet, table: Table, mark: DecimalMark, labels: Labels) -> None:
        self.sheet, self.table = sheet, table
        places = {field: place for place, field in sheet.fields.items() if field.table == table}
        self.flag = places.pop(Field(table, None), None)
        self.places = list(places.values())
        self.readers = [
            (places.get(Field(table, c)), c, mark.reader(table, c, labels.entity))
            for c in table.columns
        ]
        self.rows: list[Row] = []

    def read(self, entity: int, number: int, cells: list[str]) -> None:
        filled = any(cells[place].strip() for place in self.places)
        place = self.flag
        try:
            if place is not None and cells[place].strip():
                if not (wanted := read_truth(cells[place])) and filled:
                    raise InvalidValue(f"It says no, but fields of {self.table.name} are filled.")
                filled = wanted
            if not filled:
                return
            row: list[object] = [entity]
            for place, column, read in self.readers:
                if place is not None and (text := cells[place]).strip():
                    row.append(read(text))
                elif place is not None and column.optional:
                    row.append(None)
                else:
                    row.append(default_of(self.table, column))
            place = None
            for field in self.table.fields if self.table.has_values else ():
                check_whole(field, row[1:], self.table.label)
        except InvalidValue as error:
            raise self.sheet.error(number, place, error) from None
        self.rows.append(tuple(row))


def _write(store: Store, surveyed: _Surveyed, labels: Labels, progress: Progress) -> Spawned:
    sheet, ids, mark = surveyed
    parts = [_Part(sheet, table, mark, labels) for table in _tables(sheet)]
    counts: Counter[str] = Counter()
    held, done = 0, ids.start - 1
    width = 4 * sum(1 + len(part.table.columns) for part in parts)  # defaults take room too
    rows = sheet.rows()
    for entity, (number, cells) in zip(ids, rows, strict=False):
        for part in parts:
            part.read(entity, number, cells)
        held += width + sum(map(len, cells))
        if held > _HELD or entity == ids[-1]:
            for part in parts:
                store.db.insert_many(part.table.name, all_columns(part.table), part.rows)
                counts[part.table.name] += len(part.rows)
                part.rows = []
            progress(ENTITIES.name, entity - done)
            held, done = 0, entity
    if done != ids.stop - 1 or next(rows, None):
        raise InvalidValue(f"{sheet.file.name} changed while it was being read. Try again.")
    return Spawned(sheet.file.name, store.db.label, store.clock.tick, ids, counts, sheet.titles)
