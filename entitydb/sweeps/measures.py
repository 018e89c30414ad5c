"""Check a sweep's queries, and join their answers on one world into rows."""

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from entitydb.errors import InvalidValue, ReadOnlyError, SQLError
from entitydb.schema.display import clipped
from entitydb.schema.values import Row, shown
from entitydb.world.internals import store_of, streaming
from entitydb.world.world import World

KEY = "tick"  # the one column that measures may share


@dataclass(frozen=True)
class Measure:
    """A query that the database has accepted, and the names of its columns."""

    sql: str
    names: tuple[str, ...]

    def __str__(self) -> str:
        return _quoted(self.sql)


def _quoted(sql: str) -> str:
    return f'"{clipped(" ".join(sql.split()), 70)}"'


def texts_of(measures: object) -> list[str]:
    many = isinstance(measures, Iterable) and not isinstance(measures, str)
    texts: list[Any] = list(measures) if many else [measures]  # type: ignore[call-overload]
    if isinstance(measures, dict) or not all(isinstance(text, str) for text in texts):
        raise InvalidValue(
            f"measures takes a SQL query as text, or a list of them, not {shown(measures)}. "
            "Name their columns with AS."
        )
    return texts


def describe(world: World, sql: str) -> Measure:
    """Have the database check a query and name its columns. No row is fetched."""
    try:
        with streaming(world, sql) as answer:
            return Measure(sql, tuple(answer.names))
    except ReadOnlyError:
        raise ReadOnlyError(f"The measure {_quoted(sql)} would write. Use a SELECT.") from None
    except SQLError as error:
        cause = re.sub(r"Pass \w+=\.\.\.$", "Write the value into the query.", str(error))
        lacks = "no such table" in cause or ("relation" in cause and "does not exist" in cause)
        known = ", ".join(sorted(table.name for table in store_of(world).catalog if table.public))
        if lacks:
            cause += (
                f" The tables are {known}. List a type that appears later in App(components=...). "
                "That changes the game, so earlier runs cannot be reused."
            )
        raise SQLError(f"The measure {_quoted(sql)} cannot run. {cause}") from None


def headings(measures: Sequence[Measure], taken: Iterable[str] = ()) -> list[str]:
    """Name the measures' columns, `tick` first. Refuse any that would appear twice."""
    reserved = set(taken)
    names: list[str] = []
    for measure in measures:
        for name in measure.names:
            if name in reserved or name in names or measure.names.count(name) > 1:
                raise InvalidValue(
                    f"The measure {measure} gives a column {name!r}, and the table already has "
                    "one. Rename it with AS."
                )
            if name != KEY:
                names.append(name)
    return [KEY, *names] if any(KEY in measure.names for measure in measures) else names


def take(world: World, measures: Sequence[Measure]) -> list[Row]:
    """Give at least one row. Measures that have a `tick` are joined on it, and others repeated."""
    answers = [(measure, _records(world, measure)) for measure in measures]
    series = [(measure, records) for measure, records in answers if KEY in measure.names]
    groups = [(measure, records) for measure, records in answers if KEY not in measure.names]
    if series:
        groups.append((series[0][0], series[0][1] if len(series) == 1 else _by_tick(series)))
    names = headings(measures)
    return [tuple(map(record.get, names)) for record in _side_by_side(groups)]


Records = list[dict[str, Any]]
Answers = Sequence[tuple[Measure, Records]]


def _records(world: World, measure: Measure) -> Records:
    try:
        return [dict(zip(measure.names, row, strict=True)) for row in world.sql(measure.sql)]
    except SQLError as error:
        raise SQLError(f"The measure {measure} failed. {error}") from None


def _by_tick(series: Answers) -> Records:
    ticks: dict[Any, list[tuple[Measure, Records]]] = {}
    for place, (_, records) in enumerate(series):
        for record in records:
            if record[KEY] not in ticks:
                ticks[record[KEY]] = [(measure, []) for measure, _ in series]
            ticks[record[KEY]][place][1].append(record)
    order = sorted(ticks, key=lambda tick: (tick is None, tick))
    return [record for tick in order for record in _side_by_side(ticks[tick])]


def _side_by_side(answers: Answers) -> Records:
    if len(long := [measure for measure, records in answers if len(records) > 1]) > 1:
        raise InvalidValue(
            f"The measures {long[0]} and {long[1]} both give several rows, and no column `tick` "
            "pairs them. Join them in one query, or sweep once for each: the worlds are reused."
        )
    combinations = itertools.product(*(records or [{}] for _, records in answers))
    return [{k: v for record in records for k, v in record.items()} for records in combinations]
