"""A statement of our own, ready to run."""

from dataclasses import dataclass
from enum import StrEnum


class Verb(StrEnum):
    """What a statement does."""

    SELECT = "SELECT"
    INSERT = "INSERT"
    UPDATE = "UPDATE"
    DELETE = "DELETE"


@dataclass(frozen=True, eq=False, slots=True)
class Statement:
    """Text for one database, with all that is known about it, so that no one need read it."""

    text: str
    verb: Verb
    table: str  # the one that it writes, or blank
    parameters: tuple[str, ...]  # their names, in the order that they first appear
