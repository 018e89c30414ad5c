"""Change capture: the triggers by which a database notices every write, ours or not."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

import sqlalchemy as sa

from entitydb.databases.clauses import Element

if TYPE_CHECKING:
    from entitydb.databases.base import Database

Refusal = tuple[Element, str]  # a condition on a row, and the message
SUSPECTS = "entitydb_suspect"  # the rows, by `type` and `id`, whose unique key is yet to be checked


@dataclass(frozen=True, eq=False)
class KeyRule:
    """Refuse a row that clashes, or in a tick and in `deferring_keys`, note it as a suspect."""

    number: int  # of the table
    clashes: Element  # a condition on the row `NEW`, once it is written
    message: str


@dataclass(frozen=True, eq=False)
class Trigger:
    """What must happen when a table is written. It reads the rows with `Dialect.trigger_value`."""

    name: str
    table: str
    event: Literal["insert", "update", "delete"]
    refusals: tuple[Refusal, ...] = ()
    statements: tuple[sa.ClauseElement, ...] = ()
    columns: tuple[str, ...] = ()  # an update counts only where one of these differs
    when: Element | None = None
    needed: Element | None = None  # false when the statements would do nothing; quicker to tell
    fixed: tuple[str, ...] = ()  # columns that no update may assign
    constant: tuple[tuple[str, ...], str] | None = None  # columns that keep their values, and why
    displaceable: bool = False  # it must also run for the rows that REPLACE deletes
    stamps: tuple[tuple[str, Element], ...] = ()  # columns set on rows that other clients insert
    key: KeyRule | None = None  # it does this alone, for each row


class Capture(ABC):
    """Installs and suspends the triggers of one connection's world."""

    fires_for_each_row: ClassVar[bool] = False  # and not once for a statement

    def __init__(self, db: "Database") -> None:
        self.db = db

    @abstractmethod
    def install(
        self, triggers: Sequence[Trigger], views: Mapping[str, str], only: Collection[str] | None
    ) -> None:
        """Make entitydb's triggers and these views exist, touching only those that differ.

        With `only`, the triggers are those of the named tables, and the rest are not looked at.
        """

    def uninstall(self) -> None:
        """Drop entitydb's triggers, so that the next `install` makes all of them anew."""
        self.install([], {}, only=None)

    @abstractmethod
    def suspended(self, triggers: Sequence[Trigger]) -> AbstractContextManager[None]:
        """Skip these triggers of ours. The caller takes over their duties.

        It cannot do that for what a user's trigger writes, so ask `has_foreign_trigger` first.
        """

    @abstractmethod
    def silenced(self, triggers: Sequence[Trigger]) -> AbstractContextManager[None]:
        """Skip these triggers, and users' own on the same tables, to put back recorded rows."""

    @abstractmethod
    def deferring_keys(self) -> AbstractContextManager[None]:
        """Have this transaction's clashes noted, not refused. An error must roll the block back."""

    @abstractmethod
    def has_foreign_trigger(self, table: str) -> bool:
        """Tell whether writing to a table runs something of a user's, such as a trigger."""

    def may_run_foreign_trigger(self, tables: Sequence[str]) -> bool:
        """Tell the same of several tables, and of those that a foreign key's action may reach."""
        return any(map(self.has_foreign_trigger, tables))

    def forget_triggers(self) -> None:  # noqa: B027
        """Note that this connection may have made or dropped a trigger."""

    def has_foreign_referrer(self, table: str) -> bool:
        """Tell whether deleting a table's rows would act on a user's foreign key."""
        return False

    def scans(self, tables: Sequence[str]) -> dict[str, int]:
        """Count this transaction's reads of tables, on a database whose functions can read."""
        return {}

    def unwatched_functions(self, names: Collection[str], unwatched: Collection[str]) -> list[str]:
        """Pick out users' functions that could read a table without showing in `scans`.

        `unwatched` are the tables that it will not be asked about.
        """
        return []

    # REPLACE can delete a row without running its delete trigger, until `install` has seen the
    # unique index that caused it.
    misses_displaced_rows: ClassVar[bool] = False

    def has_unique_index(self, table: str) -> bool:
        """Tell whether a table has an index through which REPLACE can displace rows."""
        return False

    def has_unguarded_index(self, delete: Trigger) -> bool:
        """Tell whether a trigger's table has such an index that `install` has yet to see."""
        return False

    def check_foreign_triggers(self) -> None:  # noqa: B027
        """Raise if a user has made a trigger beside which ours cannot be sure to fire."""

    def schema_stamp(self) -> int | None:
        """Give a number that changes with the schema, if `install` depends on users' indexes."""
        return None

    def report_displaced(self, delete: Trigger, rows: str) -> None:  # noqa: B027
        """Run a delete trigger for the rows that a query selects, which it missed."""

    def suspending_cost(self) -> int:
        """Give what `suspended` costs the rest of a tick, as the firing of so many triggers."""
        return 0
