"""Standard input and output that carry any text, whatever the locale's encoding."""

import io
import sys

from entitydb.errors import InvalidValue
from entitydb.exchange.textfile import WESTERN, encoding_of


def prepare_output() -> None:
    """Write UTF-8 to files and pipes. A terminal keeps its encoding, and escapes what it lacks."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def read_input() -> str:
    """Read all of standard input, which is Unicode or else in the locale's encoding."""
    data = sys.stdin.buffer.read()
    encoding = encoding_of(data)
    if encoding == WESTERN:
        encoding = sys.stdin.encoding
    try:
        text = data.decode(encoding)
    except UnicodeError:
        raise InvalidValue(f"Standard input is not valid {encoding}. Send it as UTF-8.") from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n")
