"""Search a grid's own index on behalf of `world.query`."""

import math
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from entitydb.compiler.planner.grids import SLACK, has_exact_cells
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
    for axis, (x, size) in enumerate(zip(around.at, sizes, strict=True)):
        lines = list(range(math.ceil(x - half), math.floor(x + half) + 1))
        if size is not None:
            params[f"size{axis}"] = int(size)
            lines = sorted({line % int(size) for line in lines})
        params[f"lines{axis}"] = store.db.pack_ids(lines)
    query = _cells(around.table, tuple(size is not None for size in sizes))
    return [entity for (entity,) in store.db.rows(query, params)]


@lru_cache(maxsize=256)
def _cells(table: Table, wraps: tuple[bool, ...]) -> sa.CompoundSelect[Any]:
    """Select the entities on the listed lines, and any that lie beyond an edge that wraps."""
    rows = live(table)
    axes, ids = [rows.c[name] for name in table.space], sa.select(rows.c[ID])
    parts = [ids.where(*(Member(x, ListedIds(f"lines{axis}")) for axis, x in enumerate(axes)))]
    for axis, x in enumerate(axes):
        if wraps[axis]:
            parts += [ids.where(x < 0), ids.where(x >= Parameter(f"size{axis}", "int"))]
    return sa.union_all(*parts)
