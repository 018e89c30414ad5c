"""A statement that is ready to run."""

from dataclasses import dataclass
from enum import StrEnum
from typing import final

import sqlalchemy as sa


class Verb(StrEnum):
    """What a statement does."""

    SELECT = "SELECT"
    INSERT = "INSERT"
    UPDATE = "UPDATE"
    DELETE = "DELETE"
    OTHER = "OTHER"  # such as DDL and transaction control


@final
@dataclass(frozen=True, eq=False, slots=True)
class Statement:
    """Text for one driver, with all that is known about it, so that no one need read it."""

    text: str
    verb: Verb
    table: str = ""  # the one that it writes, if that is known
    parameters: tuple[str, ...] = ()  # their names, in the order that a driver numbers them
    by_user: bool = False  # its rows then come as the driver gives them, and not as stored


# Plain text is for what Core has no form of, such as transaction control and some DDL. It goes to
# the driver as it is, and counts as a statement that changes no row.
SQL = Statement | sa.ClauseElement | str
