"""Check a sweep's measures, and join their answers on one world into rows."""

import datetime
import itertools
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

from entitydb.errors import EntityDBError, InvalidValue, ReadOnlyError, SaveError, SQLError
from entitydb.schema.display import clipped
from entitydb.schema.interop.foreign import native
from entitydb.schema.values import Row, shown
from entitydb.world.internals import store_of, streaming
from entitydb.world.until import without_parameters
from entitydb.world.world import World

KEY = "tick"  # the one column that measures may share
_CELLS = (
    *(bool, int, float, str, bytes, Decimal, UUID),
    *(datetime.date, datetime.time, datetime.timedelta),
)

Measure = str | Callable[[World], Mapping[str, object] | None]
Records = list[dict[str, Any]]
Answers = Sequence[tuple[Measure, Records]]


class UnfitMeasure(InvalidValue):
    """A measure cannot fill a table, so every run would fail alike."""


class FunctionFailed(EntityDBError):
    """A function that measures or stops a run has raised the exception that is this one's cause."""


@contextmanager
def asking(what: str, world: World) -> Iterator[None]:
    """Name the measure, or `until`, in whatever goes wrong in a block."""
    try:
        yield
    except (SaveError, UnfitMeasure):
        raise
    except ReadOnlyError:
        raise UnfitMeasure(f"{what} would write. To try something out, fork the world.") from None
    except SQLError as error:
        raise SQLError(f"{what} failed. {error}") from None
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise FunctionFailed(f"{what} failed at tick {world.tick}. {cause}") from error


def label(measure: Measure) -> str:
    if isinstance(measure, str):
        return f'"{clipped(" ".join(measure.split()), 70)}"'
    return clipped(getattr(measure, "__name__", None) or shown(measure), 70)


def listed_measures(measures: Any) -> tuple[Measure, ...]:
    many = isinstance(measures, Iterable) and not isinstance(measures, str | Mapping)
    listed = tuple(measures) if many else (measures,)
    if not all(isinstance(measure, str) or callable(measure) for measure in listed):
        raise InvalidValue(
            "measures takes a SQL query as text, a function of the world that gives a dict, or a "
            f"list of them, not {shown(measures)}. Name a query's columns with AS."
        )
    return listed


def describe(world: World, sql: str) -> Sequence[str]:
    """Have the database check a query and name its columns. No row is fetched."""
    try:
        with streaming(world, sql) as answer:
            return answer.names
    except ReadOnlyError:
        raise ReadOnlyError(f"The measure {label(sql)} would write. Use a SELECT.") from None
    except SQLError as error:
        cause = without_parameters(error)
        lacks = "no such table" in cause or ("relation" in cause and "does not exist" in cause)
        known = ", ".join(sorted(table.name for table in store_of(world).catalog if table.public))
        if lacks:
            cause += (
                f" The tables are {known}. List a type that appears later in App(components=...). "
                "That changes the game, so earlier runs cannot be reused."
            )
        raise SQLError(f"The measure {label(sql)} cannot run. {cause}") from None


def headings(named: Iterable[tuple[Measure, Sequence[str]]], taken: Collection[str]) -> list[str]:
    """Name the measures' columns, `tick` first. Refuse any that would appear twice."""
    names: dict[str, None] = {}
    for measure, own in named:
        for name in own:
            if name in taken or (name in names and name != KEY) or own.count(name) > 1:
                source = "every gives" if name == KEY in taken else "the table already has"
                remedy = "Rename it with AS" if isinstance(measure, str) else "Rename its key"
                raise UnfitMeasure(
                    f"The measure {label(measure)} gives a column {name!r}, and {source} one. "
                    f"{remedy}, or leave it out."
                )
        names |= dict.fromkeys(own)
    return tick_first(names)


def tick_first(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: name != KEY)


def take(
    world: World, measures: Sequence[Measure], taken: Collection[str]
) -> tuple[list[str], list[Row]]:
    """Give at least one row. Measures that have a `tick` are joined on it, and others repeated."""
    named = []
    series: list[tuple[Measure, Records]] = []
    groups: list[tuple[Measure, Records]] = []
    for measure in measures:
        names, records = _ask(world, measure)
        named.append((measure, names))
        (series if KEY in names else groups).append((measure, records))
    if series:
        groups.append((series[0][0], series[0][1] if len(series) == 1 else _by_tick(series)))
    names = headings(named, taken)
    return names, [tuple(map(record.get, names)) for record in _side_by_side(groups)]


def _ask(world: World, measure: Measure) -> tuple[list[str], Records]:
    with asking(f"The measure {label(measure)}", world):
        if not isinstance(measure, str):
            record = _record(measure, measure(world))
            return list(record), [record] if record else []
        result = world.sql(measure)
    names = list(result.columns)
    return names, [dict(zip(names, row, strict=True)) for row in result]


def _record(measure: Measure, answer: object) -> dict[str, Any]:
    """Check what a function gave. None stands for no row."""
    if answer is None:
        return {}
    if not isinstance(answer, Mapping) or not all(isinstance(name, str) for name in answer):
        raise UnfitMeasure(
            f"The measure {label(measure)} gives {shown(answer)}. Return a dict from names of "
            "columns to values, as in {'size': len(world)}."
        )
    record = {}
    for name, value in answer.items():
        try:
            record[str.__str__(name)] = _cell(value)
        except (TypeError, ValueError):
            raise UnfitMeasure(
                f"The measure {label(measure)} gives {shown(value)} for {name!r}, which does not "
                "fit in a cell. Give numbers, text or other plain values."
            ) from None
    return record


def _cell(value: object) -> object:
    """Give a value as the columns of settings would hold it."""
    value = native(value)
    if isinstance(value, Enum):
        return value.name
    if value is None or isinstance(value, _CELLS):
        return value
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=native)
    raise TypeError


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
            f"The measures {label(long[0])} and {label(long[1])} both give several rows, and no "
            "column `tick` pairs them. Join them in one query, or sweep once for each: the worlds "
            "are reused."
        )
    combinations = itertools.product(*(records or [{}] for _, records in answers))
    return [{k: v for record in records for k, v in record.items()} for records in combinations]
