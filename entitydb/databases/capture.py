"""Change capture: the triggers by which a database notices every write, ours or not."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from entitydb.databases.base import Database


@dataclass(frozen=True)
class Trigger:
    """What must happen when a table is written. Its SQL names the rows with `Dialect.row`."""

    name: str
    table: str
    event: Literal["insert", "update", "delete"]
    refusals: tuple[tuple[str, str], ...] = ()  # a condition on a row, and the message
    statements: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()  # an update counts only where one of these differs
    when: str | None = None
    needed: str | None = None  # false when the statements would do nothing, and quicker to tell
    fixed: tuple[str, ...] = ()  # columns that no update may assign
    stamps: tuple[tuple[str, str], ...] = ()  # columns set on rows that other clients insert


class Capture(ABC):
    """Installs and suspends the triggers of one connection's world."""

    def __init__(self, db: "Database") -> None:
        self.db = db

    @abstractmethod
    def install(self, triggers: Sequence[Trigger], views: Mapping[str, str]) -> None:
        """Make entitydb's triggers and these views exist, touching only those that differ."""

    def uninstall(self) -> None:
        """Drop entitydb's triggers, so that the next `install` makes all of them anew."""
        self.install([], {})

    @abstractmethod
    def suspended(self, triggers: Sequence[Trigger]) -> AbstractContextManager[None]:
        """Skip these triggers of ours. The caller takes over their duties.

        It cannot do that for what a user's trigger writes, so ask `has_foreign_trigger` first.
        """

    @abstractmethod
    def silenced(self, triggers: Sequence[Trigger]) -> AbstractContextManager[None]:
        """Skip these triggers, and users' own on the same tables, to put back recorded rows."""

    @abstractmethod
    def has_foreign_trigger(self, table: str) -> bool:
        """Tell whether writing to a table runs something of a user's, such as a trigger."""

    def has_foreign_referrer(self, table: str) -> bool:
        """Tell whether deleting a table's rows would act on a user's foreign key."""
        return False

    def suspending_cost(self) -> int:
        """Give what `suspended` costs the rest of a tick, as the firing of so many triggers."""
        return 0

    def fitted(self, update: str, table: str) -> str:
        """Adapt a statement that begins with the dialect's `update` to the table as it is now."""
        return update
