"""Read numbers as people write them, with a decimal point or comma and grouped digits."""

import re

from entitydb.errors import InvalidValue
from entitydb.schema.values import shown

MARKS = {"point": ".", "comma": ","}
_SPACES = " \xa0\u202f\u2009'\u2019"


def _pattern(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<gap>[{other}{_SPACES}])\d{{3}}(?:(?P=gap)\d{{3}})*"
    return re.compile(
        rf"(?P<sign>[-+\u2212]?)(?=[{mark}]?\d)(?P<whole>{grouped}|\d*)"
        rf"(?:[{mark}](?P<part>\d*))?(?P<power>[eE][-+]?\d+)?",
        re.ASCII,
    )


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def marks_of(text: str) -> list[str]:
    """List the decimal marks with which a text is a number: both for 12, and for 1,234."""
    return [mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(text)]


def read_number(text: str, mark: str | None, whole: bool) -> int | float:
    """Read a number. Where the file's decimal `mark` is unknown, none may be needed."""
    if len(text) < 19 and text.isascii() and text.isdigit():
        return int(text)
    found = _PATTERNS[mark or "."].fullmatch(text)
    if not found:
        spelt = f" with {mark!r} as the decimal mark" if marks_of(text) else ""
        raise InvalidValue(f"{shown(text)} is not a number{spelt}.")
    if mark is None and ("." in text or "," in text):
        raise InvalidValue(
            f"{shown(text)} is ambiguous: its mark may start decimals or group thousands. "
            "Pass --decimal point or --decimal comma."
        )
    sign, digits, gap, part, power = found.groups("")
    digits = digits.replace(gap, "") or "0"
    if sign not in ("", "+"):
        digits = f"-{digits}"
    if not whole:
        return float(f"{digits}.{part}{power}")
    if power:  # a spreadsheet shows long integers so, and saves only the digits that it shows
        raise InvalidValue(f"{shown(text)} may have been rounded. Write an int in full.")
    if part.strip("0"):
        raise InvalidValue(f"{shown(text)} is not a whole number, and the field is an int.")
    if len(digits) > 100:
        raise InvalidValue(f"{shown(text)} does not fit in 64 bits with a sign.")
    return int(digits)
