"""The rows that a statement gave."""

import mmap
import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import IO, Any

from entitydb.databases.base import Stream
from entitydb.plots import arranging, drawing
from entitydb.plots.panels import Chart
from entitydb.schema.display import counted, html_table, text_table
from entitydb.schema.fields.scalars import TEXTUAL, parsed
from entitydb.schema.interop.frames import Tabular
from entitydb.schema.rows import row_class
from entitydb.schema.values import Row

_BATCHES_IN_MEMORY = 2
_LOADS: dict[str | None, Callable[[Any], Any]] = {
    "bool": bool,
    **{kind: partial(parsed, kind) for kind in TEXTUAL},
}


def with_types(rows: Iterable[Row], kinds: Sequence[str | None]) -> Iterator[Row]:
    """Give bools, dates and UUIDs in their columns, which a database may hold as ints and text."""
    loads = [_LOADS.get(kind) for kind in kinds]
    if not any(loads):
        return iter(rows)
    return (
        tuple(load(v) if load and v is not None else v for v, load in zip(row, loads, strict=True))
        for row in rows
    )


class Spool:
    """Rows taken from the database at once. Past the first batches they wait in a temporary file.

    So a result is one whole tick, holds no lock while it is read, and needs little memory.
    """

    def __init__(self, batches: Iterable[list[Row]]) -> None:
        self._head: list[Row] = []
        self._file: IO[bytes] | None = None
        self._spans: list[tuple[int, int]] = []  # each batch's offset and length in the file
        self.count = 0
        for number, batch in enumerate(batches):
            self.count += len(batch)
            if number < _BATCHES_IN_MEMORY:
                self._head += batch
            else:
                self._write(pickle.dumps(batch))

    def _write(self, batch: bytes) -> None:
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        self._spans.append((self._file.tell(), len(batch)))
        self._file.write(batch)
        self._file.flush()

    def __reduce__(self) -> tuple[Any, ...]:
        return Spool, ([list(self)],)  # a file can be neither copied nor pickled

    def __iter__(self) -> Iterator[Row]:
        yield from self._head
        for offset, length in self._spans:
            yield from pickle.loads(self._read(offset, length))

    def _read(self, offset: int, length: int) -> bytes:
        """Map the file rather than seek in it: threads and forked children share its position."""
        assert self._file is not None
        skip = offset % mmap.ALLOCATIONGRANULARITY
        with mmap.mmap(
            self._file.fileno(), skip + length, access=mmap.ACCESS_READ, offset=offset - skip
        ) as mapped:
            return mapped[skip:]


class Result(Tabular):
    """Iterates as named tuples. `rowcount` is the number of rows written, or else read."""

    def __init__(
        self, stream: Stream, kinds: Sequence[str | None] = (), rowcount: int | None = None
    ) -> None:
        self.columns = tuple(stream.names)
        self._kinds = list(kinds) if len(kinds) == len(self.columns) else [None] * len(self.columns)
        self._rows = Spool(stream.batches)
        self.rowcount = self._rows.count if rowcount is None else rowcount

    def __iter__(self) -> Iterator[Any]:
        return map(row_class(self.columns)._make, self._typed())

    def scalar(self) -> Any:
        """Give the first value of the first row, or None if there is no row."""
        return next((row[0] for row in self._typed()), None)

    def plot(
        self, *, x: str | None = None, y: str | Sequence[str] | None = None, ax: Any = None
    ) -> Any:
        """Draw the numbers against `tick`, or else the first column, and give Matplotlib's axes.

        `x` and `y` choose other columns, and `ax` the axes to draw on.
        """
        return drawing.draw(self._chart(x, y), ax)

    def _chart(self, x: str | None, y: object) -> Chart:
        columns, rows = self._table()
        return arranging.query_chart(arranging.Columns([name for name, _ in columns], rows), x, y)

    def _typed(self) -> Iterator[Row]:
        return with_types(self._rows, self._kinds)

    def _table(self) -> tuple[list[tuple[str, str | None]], Iterator[Row]]:
        names = [
            name if name not in self.columns[:place] else f"{name}_{place}"
            for place, name in enumerate(self.columns)
        ]
        return list(zip(names, self._kinds, strict=True)), self._typed()

    def __repr__(self) -> str:
        if not self.columns:
            return f"<Result: {counted(self.rowcount, 'row')} written>"
        count = self._rows.count
        return (
            f"<Result: {counted(count, 'row')}>\n{text_table(self.columns, self._typed(), count)}"
        )

    def _repr_html_(self) -> str | None:
        if not self.columns:
            return None
        count = self._rows.count
        return html_table(counted(count, "row"), self.columns, self._typed(), count)


def save_plot(result: Result, file: str) -> None:
    """Write what `plot` would draw to a file."""
    drawing.save(result._chart(None, None), file)
