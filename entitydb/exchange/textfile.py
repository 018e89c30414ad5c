"""Read a text file as people save it, line by line, as often as needed."""

import codecs
import re
import stat
from collections.abc import Generator, Iterator
from functools import partial
from itertools import dropwhile, islice
from pathlib import Path

from entitydb.errors import InvalidValue
from entitydb.schema.values import shown

MAX_LINE = 4_000_000  # characters
WESTERN = "windows-1252"
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", WESTERN)
_CHUNK = 1 << 16
_NOT_TEXT = {
    b"SQLite format 3\0": "is a database. The arguments go in the order SAVE FILE.",
    b"PK\3\4": "is a workbook or a zip archive. Save the sheet as CSV.",
    b"\xd0\xcf\x11\xe0": "is a workbook. Save the sheet as CSV.",
    b"\x1f\x8b": "is compressed. Unpack it first.",
}
_UNDECODED = re.compile("[\udc80-\udcff]")
# The manual promises that only Western text is read as Windows-1252, but a detector gives that
# name to any bytes that fit it. So these signs of other text make a file need --encoding.
_NOT_WESTERN = re.compile(
    rb"[\xa1-\xff]{4}"  # a long run of accents: Cyrillic, Greek or Asian text
    rb"|[a-z][\x82-\x84\x86-\x8c\x8e\x9f]"  # a dagger or the like in a word: DOS or Mac text
    rb"|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}"  # some UTF-8
)
_NAME_IT = "Save it as UTF-8, or name its encoding with --encoding."


def encoding_of(sample: bytes) -> str:
    """Name the likeliest of the encodings that the manual promises to detect."""
    if _is_plain(sample):
        return "utf-8"  # which spares most files the time that chardet takes to load
    # Not charset-normalizer, which reads a short UTF-8 file that holds "€ 3" as Windows-1252.
    import chardet

    found = chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    return (found["encoding"] or "utf-8").lower().removesuffix("-sig")


def _is_plain(data: bytes) -> bool:
    return data.isascii() and b"\0" not in data


class TextFile:
    """A file to import. `assumed` says whether its encoding is only the likeliest."""

    def __init__(self, path: str, encoding: str | None = None) -> None:
        self.name, self._path = path, Path(path).expanduser()
        try:
            if not stat.S_ISREG(self._path.stat().st_mode):
                raise InvalidValue(f"{path} is not a regular file. Name a .jsonl or .csv file.")
            with self._path.open("rb") as file:
                start = file.read(16)
        except OSError as error:
            raise InvalidValue(f"Cannot read {path}: {error.strerror}.") from None
        for magic, problem in _NOT_TEXT.items():
            if start.startswith(magic):
                raise InvalidValue(f"{path} {problem}")
        self.encoding = _known(encoding) if encoding else self._detected()
        self.assumed = not encoding and self.encoding == WESTERN

    def _chunks(self) -> Iterator[bytes]:
        with self._path.open("rb") as file:
            yield from iter(partial(file.read, _CHUNK), b"")

    def _detected(self) -> str:
        """Judge by the first part that is not plain ASCII, which may be the last row."""
        telling = dropwhile(_is_plain, self._chunks())
        encoding = encoding_of(b"".join(islice(telling, 2)))  # two, as one may split a character
        if encoding == WESTERN and any(map(_NOT_WESTERN.search, self._chunks())):
            return "utf-8"  # so that `lines` names the first line that is not
        return encoding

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
            raise InvalidValue(
                f"{where} holds a NUL character, which text cannot. Remove it, or if the file "
                "is UTF-16, pass --encoding utf-16-le or --encoding utf-16-be."
            )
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
