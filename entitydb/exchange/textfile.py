"""Read a text file as people save it, line by line, as often as needed."""

import codecs
import re
import stat
from collections.abc import Generator, Iterator
from functools import partial
from pathlib import Path

from entitydb.errors import InvalidValue
from entitydb.schema.values import shown

MAX_LINE = 4_000_000  # characters
_CHUNK = 1 << 20
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16, whose mark it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_NOT_TEXT = {
    b"SQLite format 3\0": "is a database. The arguments go in the order SAVE FILE.",
    b"PK\3\4": "is a workbook or a zip archive. Save the sheet as CSV.",
    b"\xd0\xcf\x11\xe0": "is a workbook. Save the sheet as CSV.",
    b"\x1f\x8b": "is compressed. Unpack it first.",
}
_UNDECODED = re.compile("[\udc80-\udcff]")
_DECODED = re.compile("[^\0-\x7f\udc80-\udcff]")
# Western text has no long run of accents, and no dagger or capital Z-caron inside a word.
# Cyrillic, Asian, DOS and Mac text has, when it is read as Windows-1252.
_NOT_WESTERN = re.compile(rb"[\xa1-\xff]{4}|[a-z][\x82-\x84\x86-\x8c\x8e\x9f]")
_NAME_IT = "Save it as UTF-8, or name its encoding with --encoding."


class TextFile:
    def __init__(self, path: str, encoding: str | None = None) -> None:
        self.name, self._path = path, Path(path).expanduser()
        self.assumed = False  # whether the encoding is only the likeliest
        try:
            if not stat.S_ISREG(self._path.stat().st_mode):
                raise InvalidValue(f"{path} is not a regular file. Name a .jsonl or .csv file.")
            with self._path.open("rb") as file:
                start = file.read(4096)
        except OSError as error:
            raise InvalidValue(f"Cannot read {path}: {error.strerror}.") from None
        for magic, problem in _NOT_TEXT.items():
            if start.startswith(magic):
                raise InvalidValue(f"{path} {problem}")
        self.encoding = _known(encoding) if encoding else _declared(start) or self._detected()

    def _chunks(self) -> Iterator[bytes]:
        with self._path.open("rb") as file:
            yield from iter(partial(file.read, _CHUNK), b"")

    def _detected(self) -> str:
        """Read it all: the first accent may be in the last row."""
        decode = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode
        valid = invalid = foreign = False
        for chunk in self._chunks():
            if not chunk.isascii():
                text = decode(chunk)
                valid = valid or bool(_DECODED.search(text))
                invalid = invalid or bool(_UNDECODED.search(text))
                foreign = foreign or (not valid and bool(_NOT_WESTERN.search(chunk)))
        # Of a mixed or foreign file, `lines` will name the first line that is not UTF-8.
        self.assumed = invalid and not valid and not foreign
        return "windows-1252" if self.assumed else "utf-8"

    def lines(self) -> Generator[str, None, None]:
        """Yield each line, with any kind of line break as a line feed."""
        errors = "strict" if self.encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
        number = 0
        with self._path.open(encoding=self.encoding, errors=errors) as file:
            try:
                for number, line in enumerate(iter(partial(file.readline, MAX_LINE + 2), ""), 1):
                    if len(line) > MAX_LINE or "\0" in line or not line.isascii():
                        self._check(line, number)
                    yield line.lstrip("\ufeff") if number == 1 else line
            except UnicodeError:
                raise InvalidValue(
                    f"{self.name} is not valid {self.encoding} after line {number}. {_NAME_IT}"
                ) from None

    def _check(self, line: str, number: int) -> None:
        where = f"{self.name}, line {number}"
        if len(line) - line.endswith("\n") > MAX_LINE:
            raise InvalidValue(f"{where} is longer than the limit of {MAX_LINE:,} characters.")
        if "\0" in line:
            raise InvalidValue(f"{where} holds a NUL character, which text cannot. {_NAME_IT}")
        if found := _UNDECODED.search(line):
            byte = ord(found[0]) - 0xDC00
            raise InvalidValue(f"{where}: the byte {byte:#x} is not {self.encoding}. {_NAME_IT}")


def _known(encoding: str) -> str:
    try:
        "".encode(encoding)  # also refuses the codecs that are not for text
        return codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise InvalidValue(
            f"There is no encoding {shown(encoding)}. Use a name such as utf-8 or windows-1251."
        ) from None


def _declared(start: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > max(1, len(start) // 8, 4 * min(even, odd)):  # UTF-16 with no mark
        return "utf-16-le" if odd > even else "utf-16-be"
    return None
