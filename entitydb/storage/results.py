"""The rows that a statement gave."""

import pickle
import tempfile
import weakref
from collections import namedtuple
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

from entitydb.databases.base import BATCH, Stream
from entitydb.schema.display import counted, html_table, text_table
from entitydb.schema.frames import Tabular
from entitydb.schema.values import Row


def with_bools(rows: Iterable[Row], kinds: Sequence[str | None]) -> Iterator[Row]:
    """Give True and False in the bool columns, which a database may hold as 1 and 0."""
    if "bool" not in kinds:
        return iter(rows)
    flags = [kind == "bool" for kind in kinds]
    return (
        tuple(bool(v) if flag and v is not None else v for v, flag in zip(row, flags, strict=True))
        for row in rows
    )


class Spool:
    """Rows taken from the database at once. Past the first batches they wait in a temporary file.

    So a result is one whole tick, holds no lock while it is read, and needs little memory.
    """

    def __init__(self, batches: Iterable[list[Row]]) -> None:
        self._head: list[Row] = []
        self._file: IO[bytes] | None = None
        self._offsets: list[int] = []
        self.count = 0
        for batch in batches:
            self.count += len(batch)
            if len(self._head) < 2 * BATCH:
                self._head += batch
                continue
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            self._offsets.append(self._file.tell())
            pickle.dump(batch, self._file)

    def __iter__(self) -> Iterator[Row]:
        yield from self._head
        for offset in self._offsets:
            assert self._file is not None
            self._file.seek(offset)
            yield from pickle.load(self._file)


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
        return map(namedtuple("Row", self.columns, rename=True)._make, self._typed())  # type: ignore[attr-defined]

    def scalar(self) -> Any:
        """Give the first value of the first row, or None if there is no row."""
        return next((row[0] for row in self._typed()), None)

    def _typed(self) -> Iterator[Row]:
        return with_bools(self._rows, self._kinds)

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
