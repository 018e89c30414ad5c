"""Take rows in batches that are limited in bytes as well as in rows."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from operator import itemgetter, length_hint
from typing import Any

BATCH = 2000  # rows
BATCH_BYTES = 2_000_000
# The size of a row is known only once it is here, so a batch is filled in steps. It can pass its
# limit by one step, where large rows follow small ones.
FIRST_STEP = 32
_LONGEST_STEP = 64
_NUMBERS = {int, float, bool}


def chunks(values: Iterable[Any], size: int) -> Iterator[list[Any]]:
    """Split values into lists of exactly `size`, but for the last."""
    source = iter(values)
    return iter(lambda: list(islice(source, size)), [])


def batched(rows: Iterable[Any], size: int = BATCH) -> Iterator[list[Any]]:
    """Split rows into lists of at most `size`, and of fewer where the rows are large."""
    source = iter(rows)
    return fetched(lambda count: list(islice(source, count)), size)


def fetched(
    fetch: Callable[[int], list[Any]],
    size: int = BATCH,
    first_step: int = FIRST_STEP,
    longest_step: int = _LONGEST_STEP,
) -> Iterator[list[Any]]:
    """Make batches with a function that gives so many rows, and fewer only at the end."""
    batch: list[Any] = []
    batch_bytes, step = 0, min(first_step, size)
    while len(rows := fetch(step)) == step:
        batch += rows
        step_bytes = _bytes_in(rows)
        batch_bytes += step_bytes
        if len(batch) >= size or batch_bytes >= BATCH_BYTES:
            yield batch
            batch, batch_bytes = [], 0
        fitting = min(longest_step, 1 + step * BATCH_BYTES // step_bytes) if step_bytes else size
        step = min(fitting, size - len(batch))
    if batch or rows:
        yield batch + rows


def _bytes_in(rows: list[Any]) -> int:
    """Estimate the size of the values that have no fixed size. It is 0 if there are none."""
    if not isinstance(rows[0], tuple):
        return 0
    total = 0
    for place, sample in enumerate(rows[0]):
        if type(sample) in _NUMBERS:
            continue
        column = map(itemgetter(place), rows)
        if type(sample) in (str, bytes):
            total += 1 + sum(map(length_hint, column))  # which, unlike len, takes None
        else:
            total += len(pickle.dumps(list(column)))
    return total
