"""Functions of Python's library, written again in the subset. The tracer inlines these instead."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from typing import Any


def count(items: Sequence[Any], value: object, /) -> int:
    return sum(1 for item in items if value in (item,))


def mean(data: Iterable[float]) -> float:
    items = list(data)
    if not items:
        raise statistics.StatisticsError("mean requires at least one data point")
    return sum(items) / len(items)


def fmean(data: Iterable[float], weights: Iterable[float] | None = None) -> float:
    if weights is None:
        return mean(data)
    shares = list(weights)
    return sum(item * share for item, share in zip(data, shares, strict=True)) / sum(shares)


def mode(data: Iterable[Any]) -> Any:
    items = list(data)
    if not items:
        raise statistics.StatisticsError("no mode for empty data")
    return max(items, key=lambda item: sum(other in {item} for other in items))


EQUIVALENTS: dict[Any, Callable[..., Any]] = {
    statistics.mean: mean,
    statistics.fmean: fmean,
    statistics.mode: mode,
}
