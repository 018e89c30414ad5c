"""How a database's decimal numbers are read: as int or float, unless every digit is wanted."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal

_exact = ContextVar("exact decimals", default=False)


@contextmanager
def exact_decimals(wanted: bool) -> Iterator[None]:
    """Have `read_decimal` keep every digit of the rows that are fetched in a block."""
    token = _exact.set(wanted)
    try:
        yield
    finally:
        _exact.reset(token)


def read_decimal(text: str) -> int | float | Decimal:
    return Decimal(text) if _exact.get() else plain_number(text)


def plain_number(text: str) -> int | float:
    return int(text) if text.lstrip("-").isdigit() else float(text)
