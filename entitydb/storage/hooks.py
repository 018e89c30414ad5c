"""What a store asks of history. `entitydb.history` implements it, and alone knows the log."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import sqlalchemy as sa

from entitydb.schema.tables import Table
from entitydb.schema.values import Row


class Noting(NamedTuple):
    """The part of a trigger that tells history which rows were written."""

    statements: Sequence[sa.ClauseElement]
    needed: sa.ColumnElement[Any]  # false when they would do nothing, and quicker to tell


class Recorder(ABC):
    """Change capture: it is told of every write, by a trigger or by a call, and of every tick."""

    @abstractmethod
    def add_table(self, number: int, table: Table) -> None:
        """Make room for the history of a new table."""

    @abstractmethod
    def noting(self, table: Table, event: str) -> Noting | None:
        """Give what a table's trigger on "insert", "update" or "delete" must do for history."""

    @abstractmethod
    def begin_history(self) -> None:
        """Make the present state of a new world its first recorded tick."""

    @abstractmethod
    def begin_set_up(self) -> None:
        """Do as `begin_history` for an empty world, whose tick 0 is still to be written."""

    @abstractmethod
    def end_set_up(self) -> None:
        """Make what has been written since part of tick 0, unless a tick has already done so."""

    @abstractmethod
    def begin_tick(self) -> None:
        """Record what has been written since the last tick. Call it before moving the clock."""

    @abstractmethod
    def end_tick(self) -> None:
        """Record what the systems have changed."""

    @abstractmethod
    def catch_up(self) -> None:
        """Follow what users have changed in the schema. Call it before running their SQL."""

    @abstractmethod
    def spawns_in_bulk(self, tables: Sequence[Table], entities: int) -> bool:
        """Tell whether a spawn should suspend these tables' triggers, and call `note_range`."""

    @abstractmethod
    def note_range(self, table: Table, ids: range) -> None:
        """Note the rows that a table has among these ids, written with its triggers suspended."""

    @abstractmethod
    def note_ids(self, table: Table, ids: Sequence[int]) -> None:
        """Note rows that were written or deleted with the triggers suspended."""

    @abstractmethod
    def note_resource(self, table: Table) -> None:
        """Note a resource that was written with its triggers suspended."""

    @abstractmethod
    def update(self, table: Table, rows: int, run: Callable[[], int]) -> int:
        """Run a system's update of about so many rows, without triggers where that is quicker."""


class RedirectedQuery(Protocol):
    """A user's query, made to read a past tick."""

    text: str

    def checked(self, batches: Iterator[list[Row]]) -> Iterator[list[Row]]:
        """Pass on the query's rows, but raise if it has read the present."""


class Past(ABC):
    """The recorded ticks of a store. Use it inside a transaction."""

    @abstractmethod
    def require(self, tick: int) -> None:
        """Raise unless a tick can be read, naming the nearest that can."""

    @abstractmethod
    def rows(self, table: Table) -> sa.Select[Any]:
        """Select a table's `all_columns` as they last stood at the tick given to `parameters`.

        An equal table gets the same object each time, so what is built on it can be cached by it.
        """

    @abstractmethod
    def parameters(self, tick: int) -> dict[str, int]:
        """Give the values that make `rows` read an earlier tick."""

    @abstractmethod
    def query(self, tick: int, sql: str) -> RedirectedQuery:
        """Make a user's query read an earlier tick, or refuse it."""

    @abstractmethod
    def views(self, tables: Iterable[Table]) -> dict[str, str]:
        """Define `tick_history` and the `_history` views of these tables, by name."""
