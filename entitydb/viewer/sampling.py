"""Read a table's rows for a picture, or where there are too many, a sample that holds still."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from entitydb import World
from entitydb.databases.clauses import Element, Parameter
from entitydb.history import summaries
from entitydb.schema.tables import ID, Table
from entitydb.schema.values import INT_MAX, Row
from entitydb.storage.relations import live
from entitydb.world.internals import reader_of, store_of

MOST_ENTITIES = 20_000
_PRIME, _SCATTER = 1_000_003, 618_035  # near the golden ratio, which spreads neighbours evenly


@dataclass(frozen=True)
class Sample:
    """A share of the entities, chosen by id so that the same ones show at every tick."""

    cut: int = _PRIME

    @classmethod
    def of(cls, total: int, most: int) -> "Sample":
        return cls(min(_PRIME, _PRIME * most // max(total, 1)))

    def holds(self, entity: int) -> bool:
        return entity * _SCATTER % _PRIME < self.cut

    def __call__(self, ids: Element) -> Element:
        """Test a column of ids as `holds` does. Equal samples share their statements."""
        return ids % _PRIME * _SCATTER % _PRIME < self.cut if self.cut < _PRIME else sa.true()


def sampled(
    shown: World, table: Table, fields: tuple[str, ...], most: int
) -> tuple[list[Row], Sample, int]:
    """Give the `rows` of about `most` entities, their sample, and how many there are in all."""
    found = _rows(shown, table, fields, Sample(), 2 * most + 1)  # an epoch holds twice its table
    if found is not None and len(found) <= most:
        return found, Sample(), len(found)
    total = reader_of(shown).count(table)
    sample = Sample.of(total, most)
    return rows(shown, table, fields, sample), sample, total


def rows(shown: World, table: Table, fields: tuple[str, ...], sample: Sample) -> list[Row]:
    """Give each sampled entity's id, 0 and fields."""
    return _rows(shown, table, fields, sample, INT_MAX) or []


def _rows(
    shown: World, table: Table, fields: tuple[str, ...], sample: Sample, most: int
) -> list[Row] | None:
    store = store_of(shown)
    if reader_of(shown).in_past:
        return summaries.scan_at(store, table, fields, shown.tick, sample, most)
    found = store.db.rows(_live_rows(table, fields, sample), {"most": most})
    return found if len(found) < most else None


@lru_cache(maxsize=256)
def _live_rows(table: Table, fields: tuple[str, ...], sample: Sample) -> sa.Select[Any]:
    row = live(table).c
    found = sa.select(row[ID], sa.literal_column("0"), *(row[name] for name in fields))
    return found.where(sample(row[ID])).order_by(row[ID]).limit(Parameter("most", "int"))
