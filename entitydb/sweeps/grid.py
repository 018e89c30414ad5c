"""The combinations of a sweep, and the name that each gives its world."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from entitydb.app import App, definition_of
from entitydb.errors import InvalidValue
from entitydb.schema.display import clipped
from entitydb.schema.tables import Column, Table, digest
from entitydb.schema.values import loader, shown, to_stored, whole_number
from entitydb.settings import Settings, field_named, starting_values

MAX_RUNS = 100_000
NAME = r"(?:[a-z0-9]+_)*[0-9a-f]{12}"


@dataclass(frozen=True)
class Run:
    """One combination. It holds only plain values, so a worker can read it without the game."""

    seed: int
    values: tuple[tuple[str, str, Any], ...]  # a table, a field, and its value as stored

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


def combine(
    app: App, seeds: Iterable[int], settings: Mapping[str, object]
) -> tuple[list[tuple[str, str]], list[Run]]:
    """Give the name and kind of each setting's column, and every run, the seed varying fastest."""
    if isinstance(seeds, str | bytes) or not isinstance(seeds, Iterable):
        raise InvalidValue(f"seeds takes several ints, as in range(1, 101), not {shown(seeds)}.")
    if not isinstance(settings, Mapping):
        raise InvalidValue(
            f"settings takes a dict such as {{'Rules.speed': [1, 2]}}, not {shown(settings)}."
        )
    columns: dict[str, str] = {}
    axes: list[list[Any]] = []
    for name, values in settings.items():
        if not (isinstance(name, str) and "." in name):
            raise InvalidValue(f"The setting {shown(name)} must have the form 'Resource.field'.")
        table, column = field_named(app, name)
        if (heading := f"{table.name}_{column.name}") in columns:
            raise InvalidValue(f"Two settings would share the column {heading}. Drop one.")
        columns[heading] = "str" if column.is_json else column.kind
        axes.append([(table.name, column.name, v) for v in _stored(table, column, values)])
    axes.append(_distinct((whole_number(seed, "A seed") for seed in seeds), "seeds"))
    if (size := math.prod(map(len, axes))) > MAX_RUNS:
        raise too_many(f"{size:,}")
    runs = [Run(seed, tuple(values)) for *values, seed in itertools.product(*axes)]
    return list(columns.items()), runs


def too_many(size: str) -> InvalidValue:
    return InvalidValue(
        f"That is {size} runs, and a sweep takes at most {MAX_RUNS:,}. Use fewer seeds or values."
    )


def _stored(table: Table, column: Column, values: object) -> list[Any]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        values = [values]
    elif isinstance(values, set | frozenset):
        values = sorted(values, key=repr)
    named = column.enum.__members__ if column.enum else {}
    given = (named.get(value, value) if isinstance(value, str) else value for value in values)
    stored = (to_stored(column, value, table.label) for value in given)
    return _distinct(stored, f"values for {table.label}.{column.name}")


def _distinct(values: Iterable[Any], what: str) -> list[Any]:
    listed = list(itertools.islice(values, MAX_RUNS + 1))  # they may be endless
    if len(listed) > MAX_RUNS:
        raise too_many(f"over {MAX_RUNS:,}")
    if not listed:
        raise InvalidValue(f"There are no {what}, so nothing would run. Give at least one.")
    return list(dict.fromkeys(listed))
