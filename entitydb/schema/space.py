"""What `within` and `nearest` mean. The compiler builds the same formulas, step for step."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from entitydb.errors import InvalidValue
from entitydb.schema.components import declared
from entitydb.schema.fields.composites import column_value
from entitydb.schema.interop.foreign import native
from entitydb.schema.selection import Selection
from entitydb.schema.tables import Table
from entitydb.schema.values import real_number, shown

METRICS = ("euclidean", "manhattan", "chebyshev")
Point = tuple[float, ...]
Wrap = tuple[float | None, ...]  # the size of the world along each axis that wraps


@dataclass(frozen=True)
class Around:
    """A centre and a way to measure from it; `radius` is None for `nearest`."""

    table: Table
    at: Point
    radius: float | None
    metric: str
    wrap: Wrap | None  # None if no axis does

    def distance(self, point: Sequence[float]) -> float:
        if self.wrap:
            offsets = [
                min(d := abs(p % size - a % size), size - d) if size else abs(p - a)
                for p, a, size in zip(point, self.at, self.wrap, strict=True)
            ]
        else:
            offsets = [abs(p - a) for p, a in zip(point, self.at, strict=True)]
        if self.metric == "chebyshev":
            return max(offsets)
        total = 0.0
        for offset in offsets:  # sum() compensates on newer Pythons, and SQL does not
            total += offset * offset if self.metric == "euclidean" else offset
        return math.sqrt(total) if self.metric == "euclidean" else total


def spatial_table(selection: Selection, centre: Table | None) -> Table:
    """Choose the component whose coordinates a search measures."""
    required = [item.table for item in selection.items if item.table and not item.optional]
    required += [f.table for f in selection.having]
    spatial = list(dict.fromkeys(table for table in required if table.space))
    if centre is not None and (centre in spatial or not spatial):
        return centre
    if len(spatial) == 1:
        return spatial[0]
    if spatial:
        names = " and ".join(table.label for table in spatial)
        raise InvalidValue(f"Both {names} are spatial. Pass one of them as the centre.")
    raise InvalidValue(
        "This query has no spatial component. Add one declared with @component(space=('x', 'y'))."
    )


def check_search(table: Table, at: Sequence[Any], metric: Any, wrap: Sequence[Any] | None) -> None:
    if metric not in METRICS:
        raise InvalidValue(f"metric must be one of {', '.join(METRICS)}, not {shown(metric)}.")
    for what, values in (("The centre", at), ("wrap", wrap)):
        if values is not None and len(values) != len(table.space):
            raise InvalidValue(
                f"{what} needs {len(table.space)} numbers, as {table.label} has, not {len(values)}."
            )


def parse_around(selection: Selection, at: Any, radius: Any, metric: Any, wrap: Any) -> Around:
    at, radius, metric, wrap = native(at), native(radius), native(metric), native(wrap)
    centre = declared(at.__class__)
    if centre and centre.space:
        at = [column_value(at, centre.column(axis)) for axis in centre.space]
    elif not isinstance(at, tuple | list):
        raise InvalidValue(f"The centre must be a spatial component or a tuple, not {shown(at)}.")
    if wrap is not None and not isinstance(wrap, tuple | list):
        raise InvalidValue(f"wrap must be the world's size, as in (100, 100), not {shown(wrap)}.")
    table = spatial_table(selection, centre)
    check_search(table, at, metric, wrap)
    sizes = tuple(None if native(x) is None else real_number(x, "wrap") for x in wrap or ())
    if any(size is not None and size <= 0 for size in sizes):
        raise InvalidValue(
            f"wrap must be positive, or None for an axis that does not wrap, not {shown(wrap)}."
        )
    if radius is not None and radius != math.inf:
        radius = real_number(radius, "The radius")
    point = tuple(real_number(x, "A coordinate") for x in at)
    return Around(table, point, radius, metric, sizes if any(sizes) else None)
