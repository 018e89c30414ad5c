"""Decide what the figure of a table shows: which columns go on the axes, and which make lines."""

import math
import statistics
from collections.abc import Iterable, Sequence
from datetime import date
from enum import Enum
from numbers import Number
from typing import Any

from entitydb.errors import InvalidValue, NotFound
from entitydb.plots.panels import Chart, Panel, Series, Style
from entitydb.schema.display import clipped
from entitydb.schema.tables import ID
from entitydb.schema.values import Row, shown

_MOST_PANELS = 36
_MOST_CATEGORIES = 60
_MOST_JOINED = 30  # points of one run each. More are a cloud, and a line through it is noise.


class Columns:
    """A table, held by the column."""

    def __init__(self, names: Sequence[str], rows: Iterable[Row]) -> None:
        columns = list(zip(*rows, strict=True))
        if not columns:
            raise InvalidValue("There are no rows to plot.")
        self.names, self.size = list(names), len(columns[0])
        self._values = {name: _hashable(v) for name, v in zip(names, columns, strict=True)}

    def __getitem__(self, name: str) -> Sequence[Any]:
        if not isinstance(name, str) or name not in self._values:
            known = clipped(", ".join(self.names))
            raise NotFound(f"There is no column {shown(name)} to plot. There are: {known}.")
        return self._values[name]

    def holds(self, name: str, kind: type) -> bool:
        """Tell whether a column has values, and all are of a kind. A bool is no number here."""
        types = set(map(type, self[name])) - {type(None)}
        return bool(types) and bool not in types and all(issubclass(t, kind) for t in types)

    def groups(self, names: Sequence[str]) -> dict[Row, list[int]]:
        """Give the places of the rows that share each combination of some columns' values."""
        found: dict[Row, list[int]] = {}
        for place, *key in zip(range(self.size), *(self[name] for name in names), strict=True):
            found.setdefault(tuple(key), []).append(place)
        return found

    def count(self, *names: str) -> int:
        return len(self.groups(names))


def _hashable(values: Sequence[Any]) -> Sequence[Any]:
    if not any(issubclass(kind, list | dict | Enum) for kind in set(map(type, values))):
        return values
    return [None if value is None else clipped(value) for value in values]


def query_chart(table: Columns, x: str | None, y: object) -> Chart:
    """Plot a query's numbers against `tick`, or else its first column. Its labels make lines."""
    x = x if x is not None else "tick" if "tick" in table.names else table.names[0]
    others = [name for name in table.names if name != x]
    keys, measures = _split(table, others, [x], y)
    if _categories(table, x):
        repeats = table.count(x, *keys) < table.size
        return _chart(table, x, measures, keys, "points" if repeats else "bars")
    in_order = x == "tick" or all(_rises(table[x], rows) for rows in table.groups(keys).values())
    joined = in_order and table.count(x, *keys) == table.size
    return _chart(table, x, measures, keys, "lines" if joined else "points")


def sweep_chart(
    table: Columns, settings: list[str], measured: list[str], stops: bool, x: str | None, y: object
) -> Chart:
    """Plot the mean over seeds: against `tick` with a line for each setting, or against those.

    `stops` says that the column `ticks` holds where each run ended.
    """
    series = ["tick"] if "tick" in measured else []
    others = [name for name in measured if name not in (x, "tick")] or ["ticks"] * stops
    extra, measures = _split(table, others, [*settings, "seed", *series], y)
    factors = [name for name in (*settings, *extra) if table.count(name) > 1]
    x = x if x is not None else next(iter(series), None)
    is_grid = table.count(*factors) == math.prod(table.count(name) for name in factors)
    if x == "tick" or (factors and is_grid and x in (None, *factors)):
        x = x or max(factors, key=lambda name: (table.holds(name, Number), table.count(name)))
        keys = [name for name in factors if name != x]
        cloud = x != "tick" and table.count("seed") == 1 and table.count(x) > _MOST_JOINED
        style: Style = "points" if cloud or _categories(table, x) else "lines"
        return _chart(table, x, measures, keys, style, averaged=True, stops=stops and x == "tick")
    against = [x] if x is not None else factors or ["seed"]
    _check_size(len(against) * len(measures))
    rows = [[_cloud(table, name, measure, factors) for name in against] for measure in measures]
    averaged = set(against) <= set(factors) and table.count("seed") > 1
    return Chart(rows, f"Each point is the mean of {table.count('seed'):,} seeds" * averaged)


def _split(
    table: Columns, names: list[str], identity: list[str], y: Any
) -> tuple[list[str], list[str]]:
    """Tell the columns that label rows from the numbers to plot.

    Leading integers are labels too, for as long as rows repeat their `identity` without them.
    """
    numbers = [name for name in names if table.holds(name, Number) and name != ID]
    filled = [name for name in names if any(value is not None for value in table[name])]
    labels = [name for name in filled if name not in numbers]
    if y is not None:
        chosen = list(y) if isinstance(y, list | tuple) else [y]
    else:
        chosen = numbers or [name for name in labels if set(table[name]) <= {True, False, None}]
    if not chosen:
        raise InvalidValue(f"There is no column of numbers to plot against {identity[-1]}.")
    for name in chosen:
        if not all(value is None or isinstance(value, Number) for value in table[name]):
            raise InvalidValue(f"The column {shown(name)} does not hold numbers. Plot another.")
    if table.count(*identity) == table.size:
        return [], chosen
    keys = [name for name in labels if name not in chosen]
    spare = numbers[:-1] if y is None else [name for name in numbers if name not in chosen]
    for name in spare:
        if not table.holds(name, int) or table.count(*identity, *keys) == table.size:
            break
        keys.append(name)
    if table.count(*identity, *keys) < table.size:  # the integers did not help
        keys = [name for name in keys if name in labels]
    return keys, [name for name in chosen if name not in keys]


def _rises(values: Sequence[Any], places: list[int]) -> bool:
    present = [values[place] for place in places if values[place] is not None]
    return present == sorted(present)


def _categories(table: Columns, x: str) -> list[Any] | None:
    """List a column's values, unless they lie on a scale."""
    values = list(dict.fromkeys(table[x]))
    few_with_a_gap = None in values and x != "tick" and len(values) <= _MOST_CATEGORIES
    if (table.holds(x, Number) or table.holds(x, date)) and not few_with_a_gap:
        return None
    if len(values) > _MOST_CATEGORIES:
        raise InvalidValue(
            f"The column {shown(x)} has {len(values):,} labels, and an axis takes at most "
            f"{_MOST_CATEGORIES}. Select fewer rows, or plot against a number."
        )
    return values


def _check_size(panels: int) -> None:
    if panels > _MOST_PANELS:
        raise InvalidValue(
            f"That would be {panels:,} panels, and a figure takes at most {_MOST_PANELS}. Select "
            "fewer columns, or choose some with plot(x=, y=)."
        )


def _chart(
    table: Columns,
    x: str,
    measures: list[str],
    keys: list[str],
    style: Style,
    *,
    averaged: bool = False,
    stops: bool = False,
) -> Chart:
    """Measures share a panel, unless each has several series."""
    groups, categories = table.groups(keys), _categories(table, x)
    make = _mean if averaged else _plain

    def series(key: Row, measure: str, places: list[int]) -> Series:
        xs, ys = table[x], table[measure]
        points = [(xs[p], _number(ys[p])) for p in places if categories or xs[p] is not None]
        ordered = points if categories else sorted(points, key=lambda point: point[0])
        ends = [table["ticks"][p] for p in places] if stops else []
        return make(key, ordered, min(ends, default=None))

    if keys:
        _check_size(len(measures))
        panels = [
            Panel(x, y, style, [series(key, y, at) for key, at in groups.items()], keys, categories)
            for y in measures
        ]
    else:
        each = [series((y,), y, groups[()]) for y in measures]
        panels = [Panel(x, measures[0] if len(each) == 1 else "", style, each, [], categories)]
    return Chart([[panel] for panel in panels], _note(table, panels) if averaged else "")


def _number(value: Any) -> float:
    return math.nan if value is None or not math.isfinite(value) else float(value)


def _plain(key: Row, points: list[tuple[Any, float]], _: int | None) -> Series:
    return Series(key, [x for x, _ in points], [y for _, y in points])


def _mean(key: Row, points: list[tuple[Any, float]], first_stop: int | None) -> Series:
    samples: dict[Any, list[float]] = {}
    for x, y in points:
        if not math.isnan(y):
            samples.setdefault(x, []).append(y)
    band = None
    if any(len(values) > 1 for values in samples.values()):
        cuts = [
            statistics.quantiles(values, n=20, method="inclusive") if values[1:] else values
            for values in samples.values()
        ]
        band = [cut[0] for cut in cuts], [cut[-1] for cut in cuts]
    early = len(samples) if first_stop is None else sum(x <= first_stop for x in samples)
    means = list(map(statistics.fmean, samples.values()))
    return Series(key, list(samples), means, band, early if early < len(samples) else None)


def _note(table: Columns, panels: list[Panel]) -> str:
    series = [each for panel in panels for each in panel.series]
    if not any(each.band for each in series):
        return ""
    note = f"Mean of {table.count('seed'):,} seeds"
    if panels[0].has_bands:
        note += ", with the 5th to 95th percentile"
    if any(each.complete is not None for each in series):
        note += ". Dashed: of the runs still going"
    return note


def _cloud(table: Columns, x: str, y: str, factors: list[str]) -> Panel:
    """A point for each row of a design, or for each run if `x` is no setting."""
    xs, ys, categories = table[x], table[y], _categories(table, x)
    groups = table.groups(factors).values() if x in factors else ([p] for p in range(table.size))
    points = []
    for places in groups:
        values = [value for p in places if not math.isnan(value := _number(ys[p]))]
        if values and (categories or xs[places[0]] is not None):
            points.append((xs[places[0]], statistics.fmean(values)))
    return Panel(x, y, "points", [_plain((y,), points, None)], [], categories)
