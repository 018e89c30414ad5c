"""What differs between a moment of one world and a moment of another. Use in transactions."""

import json
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from entitydb.history.comparing import Change, Mismatch, mismatches
from entitydb.history.moments import Moment
from entitydb.schema.tables import Table
from entitydb.schema.values import Row
from entitydb.storage.store import Store

_ROLES = ("entities", "component", "resource")  # as in `World.diff`, events are left out


@dataclass(frozen=True)
class Pair:
    """One type, as each of two worlds has it. A world that lacks it counts as having no rows."""

    sides: tuple[Table | None, Table | None]

    @cached_property
    def table(self) -> Table:
        return next(table for table in self.sides if table)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The columns that can be compared."""
        return tuple(n for n in self.table.names if all(n in t.names for t in self.sides if t))

    def mismatches(self, left: Moment, right: Moment) -> Generator[Mismatch, None, None]:
        """Pair up the rows that differ. Each holds its id, if it has one, and then `names`."""
        with closing(self._rows(0, left)) as a, closing(self._rows(1, right)) as b:
            yield from mismatches(self.table, a, b)

    def _rows(self, side: int, moment: Moment) -> Generator[Row, None, None]:
        if (table := self.sides[side]) is None:
            return
        start = int(table.role != "resource")
        places = [*range(start), *(start + table.names.index(name) for name in self.names)]
        parsed = {start + place for place, column in enumerate(table.columns) if column.is_json}
        with closing(moment.rows(table)) as rows:
            if self.names == table.names and not parsed:
                yield from rows
                return
            for row in rows:  # equal JSON may be spelt in two ways
                yield tuple(_parsed(row[n]) if n in parsed else row[n] for n in places)


def _parsed(text: str | None) -> Any:
    return None if text is None else json.loads(text)


def pairs(left: Store, right: Store) -> list[Pair]:
    """Match two worlds' types by name."""
    a, b = (
        {(t.role, t.name): t for t in store.catalog.of_role(*_ROLES)} for store in (left, right)
    )
    keys = sorted(a.keys() | b.keys(), key=lambda key: (key[0] != "entities", key[1]))
    return [Pair((a.get(key), b.get(key))) for key in keys]


def missing(left: Store, right: Store) -> tuple[list[str], list[str]]:
    """Name, for each world, the types and columns that only the other has."""
    lacks: tuple[list[str], list[str]] = ([], [])
    for pair in pairs(left, right):
        for side, table in enumerate(pair.sides):
            if table is None:
                lacks[side].append(pair.table.name)
            else:
                lacks[1 - side].extend(
                    f"{table.name}.{n}" for n in table.names if n not in pair.names
                )
    return lacks


def changes(left: Moment, right: Moment) -> Iterator[Change]:
    """Spell out each difference. A row that one side lacks is given as a dict of its columns."""
    for pair in pairs(left.store, right.store):
        name, start = pair.table.name, int(pair.table.role != "resource")
        for a, b in pair.mismatches(left, right):
            row = a or b or ()
            entity = row[0] if start else None
            if a is None or b is None:
                whole = dict(zip(pair.names, row[start:], strict=True))
                yield Change(entity, name, None, *((None, whole) if a is None else (whole, None)))
                continue
            for column, x, y in zip(pair.names, a[start:], b[start:], strict=True):
                if x != y:
                    yield Change(entity, name, column, x, y)
