"""Make a new world from a snapshot. It appears whole or not at all."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import sqlalchemy as sa

from entitydb.databases import Target, clauses
from entitydb.errors import Clash, DeclarationError, InvalidValue
from entitydb.exchange.jsontext import parse_json
from entitydb.exchange.preamble import END, START, TYPE, Header, read_header, read_type
from entitydb.exchange.textfile import MAX_LINE, TextFile
from entitydb.history.loading import Progress, new_world, set_state
from entitydb.history.stores import open_target
from entitydb.schema.fields.scalars import TEXTUAL, from_json
from entitydb.schema.fields.tree import check_whole
from entitydb.schema.tables import DUE, ENTITIES, EVENT_KEY, ID, Column, Table
from entitydb.schema.values import Row, shown, stored_column, to_stored
from entitydb.storage import unique
from entitydb.storage.catalog import all_columns
from entitydb.storage.store import Store

_HELD = MAX_LINE // 4  # the characters' worth of rows that wait to be written


class Line(NamedTuple):
    """A parsed line of a snapshot. `name` is its one key, and `length` is in characters."""

    number: int
    name: str
    fields: dict[str, Any]
    length: int


class Imported(NamedTuple):
    """The world that a snapshot has become."""

    label: str
    tick: int
    entities: int


def import_snapshot(file: TextFile, target: Target, progress: Progress) -> Imported:
    lines = _lines(file)
    first = next(lines)
    with _at(file, first.number):
        header = read_header(first.fields)
    tables = {ENTITIES.name: ENTITIES}
    while (line := next(lines)).name == TYPE:
        with _at(file, line.number):
            table = read_type(line.fields, tables)
        tables[table.name] = table
    numbered = dict(enumerate(tables.values(), 1))
    with closing(open_target(target)) as store:
        with new_world(store, numbered, header.record_every, header.starting_values):
            loader = _Loader(file, store, header, progress)
            loader.load(chain([line], lines))
            for table in store.catalog.of_role("component", "resource", "watch"):
                _check_references(file, store, table)
                _check_unique(file, store, table)
            set_state(store, header.tick, header.state)
            store.recorder.begin_history()
            entities = store.count(ENTITIES)
        return Imported(store.db.label, header.tick, entities)


def _error(file: TextFile, number: int, problem: object) -> InvalidValue:
    return InvalidValue(f"{file.name}, line {number}: {problem}")


@contextmanager
def _at(file: TextFile, number: int) -> Iterator[None]:
    try:
        yield
    except (InvalidValue, DeclarationError) as error:
        raise _error(file, number, error) from None


def _lines(file: TextFile) -> Iterator[Line]:
    """Yield the lines from START to END, and raise if the file has other bounds."""
    name, number = None, 0
    for number, text in enumerate(file.lines(), 1):
        if text.isspace() or not text:
            continue
        try:
            value = parse_json(text)
        except InvalidValue as error:
            hint = "" if text.endswith("\n") else " The file may be cut short."
            raise _error(file, number, f"{error}{hint}") from None
        single = type(value) is dict and len(value) == 1
        if name is None and not (single and START in value):
            raise _error(file, number, "This is not a snapshot as entitydb export writes it.")
        if name == END:
            raise _error(file, number, f"Nothing may follow the line {END}.")
        name, fields = value.popitem() if single else (None, None)
        if name is None or type(fields) is not dict:
            raise _error(file, number, 'A line must have the form {"table": {"field": value}}.')
        yield Line(number, name, fields, len(text))
    if name is None:
        raise InvalidValue(f"{file.name} is empty. Write a snapshot with entitydb export.")
    if name != END:
        raise _error(file, number, f"The file is cut short: its last line, {END}, is missing.")


class _Loader:
    """Checks and writes rows by the batch. They may come in any order."""

    def __init__(self, file: TextFile, store: Store, header: Header, progress: Progress) -> None:
        self.file, self.store, self.header, self.progress = file, store, header, progress
        self.highest: dict[str, int] = {}  # the highest key written to each table

    def load(self, lines: Iterator[Line]) -> None:
        tables, held = self.store.catalog.tables, 0
        batches: dict[str, list[Line]] = {}
        for line in lines:
            if line.name in tables:
                batches.setdefault(line.name, []).append(line)
                held += line.length
            elif line.name != END:
                problem = f"No type {shown(line.name)} is described. Types come before all rows."
                raise _error(self.file, line.number, problem)
            if held > _HELD or line.name == END:
                for name, batch in batches.items():
                    self._write(tables[name], batch)
                batches, held = {}, 0

    def _write(self, table: Table, batch: list[Line]) -> None:
        columns = all_columns(table)
        names = {column.name for column in columns}
        for line in batch:
            if line.fields.keys() != names:
                unknown, missing = line.fields.keys() - names, names - line.fields.keys()
                problem = f"has no field {shown(min(unknown))}" if unknown else ""
                problem = problem or f"needs a value for {min(missing)!r}"
                raise _error(self.file, line.number, f"{table.name} {problem}.")
        values = [self._values(table, column, batch) for column in columns]
        self._check_keys(table, batch)
        rows: list[Row] = list(zip(*values, strict=True))
        if table.has_values:
            self._check_values(table, rows, batch)
        self.store.db.insert_many(table.name, columns, rows)
        self.progress(table.name, len(rows))

    def _values(self, table: Table, column: Column, batch: list[Line]) -> list[Any]:
        values = [line.fields[column.name] for line in batch]
        if column.kind == "bytes":
            values = [_from_hex(value) for value in values]
        if column.kind in TEXTUAL:
            values = [from_json(column, value) for value in values]
        try:
            return stored_column(column, values, table.name, False)
        except InvalidValue:
            for line, value in zip(batch, values, strict=True):
                with _at(self.file, line.number):
                    to_stored(column, value, table.name)
            raise

    def _check_values(self, table: Table, rows: list[Row], batch: list[Line]) -> None:
        start = all_columns(table).index(table.columns[0])
        for field in (field for field in table.fields if any(c.optional for c in field.columns)):
            for line, row in zip(batch, rows, strict=True):
                with _at(self.file, line.number):
                    check_whole(field, row[start:], table.name)

    def _check_keys(self, table: Table, batch: list[Line]) -> None:
        if table.role == "resource":
            if extra := batch[1 - self.store.count(table) :]:
                problem = f"{table.name} is a resource, and has one row. Keep one."
                raise _error(self.file, extra[0].number, problem)
            return
        for line in batch if table.is_delayed else ():
            if line.fields[DUE] <= self.header.tick:
                problem = f"{DUE} must be later than tick {self.header.tick}. Raise it."
                raise _error(self.file, line.number, problem)
        if table.role == "event":
            name, allowed = EVENT_KEY, self.header.keys
            rule = f"the key of an event that was sent by tick {self.header.tick}"
        else:
            name, allowed = ID, range(1, self.header.state["next_id"])
            rule = f"at least 1 and below next_id, which is {allowed.stop}"
        keys = [line.fields[name] for line in batch]
        seen = self._written(table, name, keys)
        for line, key in zip(batch, keys, strict=True):
            if key not in allowed:
                raise _error(self.file, line.number, f"{name} must be {rule}, but is {key}.")
            if key in seen:
                problem = f"{table.name} already has a row with {name} {key}. Keep one."
                raise _error(self.file, line.number, problem)
            seen.add(key)

    def _written(self, table: Table, name: str, keys: list[int]) -> set[int]:
        """Give those of the keys that earlier batches had. In an unedited file they only rise."""
        store, highest = self.store, self.highest.get(table.name, -1)
        self.highest[table.name] = max(highest, *keys)
        if min(keys) > highest:
            return set()
        rows = store.db.rows(_listed_keys(table.name, name), {"ids": store.db.pack_ids(keys)})
        return {key for (key,) in rows}


@lru_cache(maxsize=256)
def _listed_keys(table: str, column: str) -> sa.Select[Any]:
    """Select those of the keys in the parameter `ids` that a table has."""
    key = clauses.table(table, column).c[column]
    return sa.select(key).where(clauses.Member(key, clauses.ListedIds("ids")))


def _least_dangling(table: str, column: str) -> sa.Select[Any]:
    """Select the least id in a column that no entity has."""
    value = clauses.whole(clauses.table(table, column), "_row").c[column]
    entities = clauses.table(ENTITIES.name, ID).alias("_entity")
    entity = sa.select(1).where(entities.c[ID] == value).scalar_subquery()
    return sa.select(sa.func.min(value)).where(entity.is_(None))


def _from_hex(value: Any) -> Any:
    try:
        return bytes.fromhex(value)
    except (TypeError, ValueError):
        return value  # None passes, and the rest is refused, where values are checked


def _check_references(file: TextFile, store: Store, table: Table) -> None:
    """Do the triggers' job. Only a failure reads the file again, to name the line."""
    own = [] if table.role == "resource" else [ID]
    for name in [*own, *(column.name for column in table.references)]:
        dead = store.db.scalar(_least_dangling(table.name, name))
        if dead is not None:
            rows = (line for line in _lines(file) if line.name == table.name)
            number = next(line.number for line in rows if line.fields[name] == dead)
            problem = f"{table.name}.{name} is {dead}, but no game_object line has that id."
            raise _error(file, number, problem)


def _check_unique(file: TextFile, store: Store, table: Table) -> None:
    try:
        unique.check_table(store, table)
    except Clash as clash:
        rows = (line for line in _lines(file) if line.name == table.name)
        number = next(line.number for line in rows if line.fields[ID] == clash.entities[1])
        raise _error(file, number, clash) from None
