"""Search a grid's own index on behalf of `world.query`."""

import math
from functools import lru_cache
from itertools import compress
from typing import Any

import sqlalchemy as sa

from entitydb.compiler.planner.search.grids import SLACK, has_exact_cells
from entitydb.databases.clauses import ListedIds, Member, Parameter
from entitydb.schema.space import Around
from entitydb.schema.tables import ID, Table
from entitydb.storage.relations import live
from entitydb.storage.store import Store

_MOST_CELLS = 250_000  # beyond this, asking for each cell may well be slower than a scan


def candidates(store: Store, around: Around) -> list[int] | None:
    """Give the entities in the cells around a point, or None if the index would not help."""
    sizes = around.wrap or (None,) * len(around.at)
    half = max(around.radius or 0.0, 0.0) + SLACK
    if not has_exact_cells(around.at, sizes) or 2 * half + 1 > _MOST_CELLS ** (1 / len(sizes)):
        return None
    params: dict[str, Any] = {}
    for axis, (x, wrap) in enumerate(zip(around.at, sizes, strict=True)):
        first, last = math.ceil(x - half), math.floor(x + half)
        if size := int(wrap or 0):
            params[f"size{axis}"] = size
            first, last = first % size, first % size + min(last - first, size - 1)
        if around.table.space[axis] == around.table.unique[-1]:
            params |= {"first": first, "last": last}
        else:
            lines = [line % size if size else line for line in range(first, last + 1)]
            params[f"lines{axis}"] = store.db.pack_ids(lines)
    query = _cells(around.table, tuple(size is not None for size in sizes))
    return [entity for (entity,) in store.db.rows(query, params)]


@lru_cache(maxsize=256)
def _cells(table: Table, wraps: tuple[bool, ...]) -> sa.CompoundSelect[Any]:
    """Select a range of each listed line, and any cells that lie beyond an edge that wraps."""
    rows, first, last = live(table), Parameter("first", "int"), Parameter("last", "int")
    axes, ids = [rows.c[name] for name in table.space], sa.select(rows.c[ID])
    *leading, along = map(table.space.index, table.unique)
    lines = ids.where(*(Member(axes[axis], ListedIds(f"lines{axis}")) for axis in leading))
    parts = [lines.where(axes[along].between(first, last))]
    for axis in compress(range(len(axes)), wraps):
        size = Parameter(f"size{axis}", "int")
        parts += [ids.where(axes[axis] < 0), ids.where(axes[axis] >= size)]
        if axis == along:  # a range that passes the edge is read again, moved back
            parts.append(lines.where(axes[along].between(first - size, last - size)))
    return sa.union_all(*parts)
