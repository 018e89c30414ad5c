"""A CSV file as a table: find its delimiter and header, and read the rows below that."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from entitydb.errors import InvalidValue
from entitydb.exchange.headers import Field, Headings, folded
from entitydb.exchange.textfile import MAX_LINE, TextFile
from entitydb.schema.values import shown

HEADER_WITHIN = 50  # rows
MAX_COLUMNS = 16_384  # as in a spreadsheet
_DELIMITERS = ",;\t|"
_TOTALS = ("total", "totals", "grandtotal", "sum")
Record = tuple[int, list[str]]  # a row's number as a spreadsheet shows it, and its cells


class _Layout(NamedTuple):
    """A row that may be the header, and how many fields it names with this delimiter."""

    matches: int
    delimiter: str
    number: int
    cells: list[str]


class Sheet:
    """The header of a CSV file, the field that each column fills, and the rows below."""

    def __init__(self, file: TextFile, headings: Headings) -> None:
        self.file, self._ignored = file, headings.ignored
        self._padded, self.header_row = False, HEADER_WITHIN + 1  # until it is found
        _, self.delimiter, self.header_row, self._header = self._find_header(headings)
        if all(cell.startswith(" ") for cell in self._header[1:] or [""]):
            self._padded = True  # typed as "a, b, c", where a quote may follow the space
            self._header = next(islice(self._records(self.delimiter), self.header_row - 1, None))[1]
        self.titles = self._titles()
        self.fields: dict[int, Field] = {}  # by the column's place
        for place, heading in enumerate(self._header):
            try:
                field = headings.field(heading)
            except InvalidValue as error:
                raise self.error(self.header_row, place, error) from None
            if field in self.fields.values():
                raise self.error(self.header_row, place, f"An earlier column is {field} too.")
            if field:
                self.fields[place] = field

    def skip_index(self) -> None:
        """Pass over a first column that has no heading and numbers the rows, as pandas' does."""
        below = islice(self._records(self.delimiter), self.header_row, None)
        numbers = (cells[0].strip() for _, cells in below if _filled(cells))
        if not folded(self._header[0]) and all(map(str.isdigit, numbers)):
            self._header[0] = "index"

    def where(self, number: int, place: int | None = None) -> str:
        if place is None:
            return f"row {number}"
        heading = self._header[place].strip() if place < len(self._header) else ""
        return f"row {number}, column {_letters(place)}" + (
            f" ({heading[:120]})" if heading else ""
        )

    def error(self, number: int, place: int | None, problem: object) -> InvalidValue:
        return InvalidValue(f"{self.file.name}, {self.where(number, place)}: {problem}")

    def _records(self, delimiter: str) -> Iterator[Record]:
        number, length, strict_from = 1, 0, self.header_row

        def lines() -> Iterator[str]:
            nonlocal length
            for line in self.file.lines():
                length += len(line)
                if length > MAX_LINE + 1:
                    problem = f"It is over {MAX_LINE:,} characters long. Is a quote left open?"
                    raise self.error(number, None, problem)
                yield line

        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
        source = lines()  # a title may use quotes as it likes
        loose, strict = (
            csv.reader(source, delimiter=delimiter, strict=rule, skipinitialspace=self._padded)
            for rule in (False, True)
        )
        try:
            while (cells := next(loose if number < strict_from else strict, None)) is not None:
                yield number, cells
                number, length = number + 1, 0
        except csv.Error:
            problem = (
                "A quoted cell is never closed, or goes on after its closing quote. "
                'Inside it, write " as "".'
            )
            raise self.error(number, None, problem) from None

    def _find_header(self, headings: Headings) -> _Layout:
        """Take the delimiter and the earliest row that name the most fields."""
        best, failures = _Layout(0, ",", 0, []), []
        for delimiter in _DELIMITERS:
            try:
                for number, cells in islice(self._records(delimiter), HEADER_WITHIN):
                    names = {cell for cell in cells[:MAX_COLUMNS] if 0 < len(cell) < 500}
                    matches = sum(bool(headings.candidates(name)) for name in names)
                    if matches and (matches, -number) > (best.matches, -best.number):
                        best = _Layout(matches, delimiter, number, cells)
            except InvalidValue as error:  # perhaps only with this delimiter
                failures.append(error)
        if len(best.cells) > MAX_COLUMNS:
            raise self.error(best.number, None, f"It has over {MAX_COLUMNS:,} columns.")
        if best.matches:
            return best
        if failures:
            raise failures[0]
        with suppress(StopIteration):
            first = next(line.strip() for line in self.file.lines() if line.strip())
            raise InvalidValue(
                f"{self.file.name} has no header in its first {HEADER_WITHIN} rows: nothing names "
                f"a {headings.owner} or field. It starts with {shown(first)}. {headings.known()}"
            )
        raise InvalidValue(
            f"{self.file.name} is empty. It needs a header, and a row per {headings.row}."
        )

    def _titles(self) -> list[int]:
        """List the rows above the header that hold text. None of them may look like data."""
        above = islice(self._records(self.delimiter), self.header_row - 1)
        titles = [(n, c) for n, c in above if _filled(c) and not re.match("sep=.?$", c[0])]
        if titles and titles[-1][0] == self.header_row - 1:
            number, cells = titles[-1]
            if _filled(cells) >= _filled(self._header):
                raise self.error(
                    number,
                    None,
                    f"This is as wide as the header in row {self.header_row}, so may be data or "
                    "another header. Remove it, or if it is a title, put an empty row below it.",
                )
        return [number for number, _ in titles]

    def rows(self) -> Iterator[Record]:
        """Yield the rows below the header that hold anything."""
        header = self._header
        width = max(self.fields, default=-1) + 1
        named = max(place for place, cell in enumerate(header) if folded(cell)) + 1
        unnamed = [place for place in range(named) if not folded(header[place])]
        first_stray = named
        if "" in self._ignored:
            unnamed, first_stray = [], len(header)
        last: Record | None = None
        count = 0
        for number, cells in islice(self._records(self.delimiter), self.header_row, None):
            if not "".join(cells).strip():
                continue
            if len(cells) < width:
                problem = f"It has {len(cells)} of the header's {named} cells. Add empty ones."
                raise self.error(number, None, problem)
            if unnamed or len(cells) > named:
                self._refuse_strays(number, cells, [*unnamed, *range(first_stray, len(cells))])
            if named > 1 and cells == header:
                raise self.error(number, None, "This repeats the header. Remove it.")
            last = number, [cell.strip(" ") for cell in cells] if self._padded else cells
            count += 1
            yield last
        if last and count > 1 and named > 1 and folded(last[1][0]).rstrip(":") in _TOTALS:
            problem = (
                "This looks like a row of totals. Remove it, or move it up if it is an entity."
            )
            raise self.error(last[0], 0, problem)

    def _refuse_strays(self, number: int, cells: list[str], places: list[int]) -> None:
        for place in places:
            if place < len(cells) and cells[place].strip():
                raise self.error(
                    number,
                    place,
                    f"{shown(cells[place])} has no heading. Give it one, or put quotes around a "
                    f"cell that holds {self.delimiter!r}.",
                )
        if len(cells) > len(self._header) and self.delimiter == "," and _split_number(cells):
            problem = "It has more cells than the header. Put quotes around a number with a comma."
            raise self.error(number, None, problem)


def _split_number(cells: list[str]) -> bool:
    """Tell whether a bare comma may have cut a number, and pushed an empty cell off the end."""
    return any(a[-1:].isdigit() and b[:1].isdigit() for a, b in zip(cells, cells[1:], strict=False))


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _letters(place: int) -> str:
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)
