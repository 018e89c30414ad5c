"""The combinations of a sweep, and the name that each gives its world."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from typing import Any, TypeVar

from entitydb.app import App, definition_of
from entitydb.errors import InvalidValue
from entitydb.schema.display import clipped
from entitydb.schema.fields.scalars import TEXTUAL, from_text
from entitydb.schema.fields.tree import Field
from entitydb.schema.tables import Column, Table, digest
from entitydb.schema.values import Row, flatten, loader, shown, whole_number
from entitydb.settings import Settings, part_named, starting_values

T = TypeVar("T")

MAX_RUNS = 100_000
NAME = r"(?:[a-z0-9]+_)*[0-9a-f]{12}"


@dataclass(frozen=True)
class Run:
    """One combination. It holds only plain values, so a worker can read it without the game."""

    seed: int
    values: tuple[tuple[str, str, Any], ...]  # a table, a column, and its value as stored

    def __str__(self) -> str:
        settings = [f"{field}={clipped(value, 40)}" for _, field, value in self.values]
        return " ".join([*settings, f"seed={self.seed}"])

    def name(self, room: int) -> str:
        """Give at most `room` characters that depend on this combination alone, in any order."""
        values = sorted(
            (table, field, value.hex() if isinstance(value, bytes) else value)
            for table, field, value in self.values
        )
        words = [f"seed{self.seed}", *(f"{field}{value}" for _, field, value in values)]
        readable = re.sub("[^a-z0-9]+", "_", "_".join(words).lower().replace("-", "m"))
        unique = digest(self.seed, values)
        return f"{readable[: room - len(unique) - 1].rstrip('_')}_{unique}"

    def resources(self, app: App) -> list[Any]:
        tables = {table.name: table for table in definition_of(app).tables}
        settings: Settings = {}
        for name, field, value in self.values:
            table = tables[name]
            load = loader(table.column(field), frozen=False)
            assert table.cls
            settings.setdefault(table.cls, {})[field] = load(value) if load else value
        return starting_values(app, settings)


@dataclass(frozen=True)
class Axis:
    """Columns of resources that vary together, and a row of stored values for each of its steps."""

    columns: list[tuple[Table, Column]]
    rows: list[Row]


@dataclass(frozen=True)
class Grid:
    """Every combination of some axes' rows with a seed, the seed varying fastest."""

    columns: list[tuple[str, str]]  # the name and kind of each setting's column in the table
    runs: list[Run]


def combine(axes: list[Axis], seeds: Iterable[int]) -> Grid:
    if isinstance(seeds, str | bytes) or not isinstance(seeds, Iterable):
        raise InvalidValue(f"seeds takes several ints, as in range(1, 101), not {shown(seeds)}.")
    varied = [pair for axis in axes for pair in axis.columns]
    columns: dict[str, str] = {}
    for table, column in varied:
        if (heading := f"{table.name}_{column.name}") in columns:
            raise InvalidValue(f"Two settings would share the column {heading}. Drop one.")
        columns[heading] = "str" if column.is_json else column.kind
    seeds = dict.fromkeys(bounded((whole_number(seed, "A seed") for seed in seeds), "seeds"))
    if (size := math.prod(len(axis.rows) for axis in axes) * len(seeds)) > MAX_RUNS:
        raise too_many(f"{size:,}")
    runs = []
    for rows in itertools.product(*(axis.rows for axis in axes)):
        pairs = zip(varied, itertools.chain(*rows), strict=True)
        values = tuple((table.name, column.name, value) for (table, column), value in pairs)
        runs += [Run(seed, values) for seed in seeds]
    return Grid(list(columns.items()), runs)


def too_many(size: str) -> InvalidValue:
    return InvalidValue(
        f"That is {size} runs, and a sweep takes at most {MAX_RUNS:,}. Use fewer seeds or values."
    )


def full_grid(app: App, settings: Mapping[Any, object]) -> list[Axis]:
    """Give each setting an axis of its own, so that all combinations of their values run."""
    axes = []
    for name, given in settings.items():
        table, field = setting_named(app, name)
        rows = (stored(table, field, value) for value in _choices(table, field, given))
        distinct = dict.fromkeys(bounded(rows, f"values for {table.label}.{field.dotted}"))
        axes.append(Axis([(table, column) for column in field.columns], list(distinct)))
    return axes


def _choices(table: Table, field: Field, given: object) -> Iterable[object]:
    """Tell one value from several. A flag and a value such as a `Vec2` can be iterated too."""
    if isinstance(given, str | bytes | Mapping | Enum) or not isinstance(given, Iterable):
        return [given]
    if field.parts:
        with suppress(InvalidValue):
            stored(table, field, given)
            return [given]
    return sorted(given, key=repr) if isinstance(given, set | frozenset) else given


def setting_named(app: App, name: object) -> tuple[Table, Field]:
    if not (isinstance(name, str) and "." in name):
        hint = " Give the seeds as seeds=." if name == "seed" else ""
        raise InvalidValue(f"The setting {shown(name)} must have the form 'Resource.field'.{hint}")
    return part_named(app, name)


def stored(table: Table, field: Field, value: object) -> Row:
    """Check a setting's value. Members of enums, flags, dates and UUIDs may be given as text."""
    if isinstance(value, str) and not field.parts:
        if field.leaf.kind in (*TEXTUAL, "flag"):
            return (from_text(field.leaf, value, f"{table.label}.{field.dotted}"),)
        if field.leaf.enum:
            value = field.leaf.enum.__members__.get(value, value)
    return tuple(flatten(field, value, table.label))


def bounded(values: Iterable[T], what: str) -> list[T]:
    listed = list(itertools.islice(values, MAX_RUNS + 1))  # they may be endless
    if len(listed) > MAX_RUNS:
        raise too_many(f"over {MAX_RUNS:,}")
    if not listed:
        raise InvalidValue(f"There are no {what}, so nothing would run. Give at least one.")
    return listed
