"""Schema editing: altering a world's tables without losing what users have built on them."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import sqlalchemy as sa

from entitydb.databases.foreign import ForeignCopier
from entitydb.errors import EntityDBError, SchemaError

if TYPE_CHECKING:
    from entitydb.databases.base import Database


@dataclass(frozen=True)
class Dependent:
    """A user's own view, index or trigger, with the statements that make it."""

    kind: str
    name: str  # as SQL
    statements: Sequence[str]


@dataclass(frozen=True)
class View:
    """A view, with the query that defines it."""

    schema: str
    name: str
    visible: bool  # whether its name finds it without the schema
    query: str
    columns: tuple[str, ...] = ()  # where the query does not name them


class SchemaEditor(ABC):
    """Alters the tables of one connection's world."""

    def __init__(self, db: "Database") -> None:
        self.db = db

    @property
    @abstractmethod
    def schema(self) -> str:
        """The name that qualifies the world's tables."""

    @abstractmethod
    def views(self, names: Collection[str]) -> list[View]:
        """Find the views, in any schema, that have one of these names."""

    @abstractmethod
    def definitions(self) -> set[tuple[str, str]]:
        """Name each object in the world's place, with a text that changes when it is altered."""

    @abstractmethod
    def copier(self, scratch: "Database") -> ForeignCopier:
        """Give what copies users' objects from here into a scratch world."""

    def created(self, table: str, role: str) -> None:  # noqa: B027
        """Finish a table that has just been created."""

    def number_entities(self) -> None:  # noqa: B027
        """Have `game_object` give the next id to a client's `DEFAULT VALUES`."""

    def free_names(self, names: Collection[str]) -> None:  # noqa: B027
        """Rename what the database has named on our behalf, where a new table needs the name."""

    @abstractmethod
    def altering(self, views: Sequence[str]) -> AbstractContextManager[None]:
        """Drop our triggers and these views for a block that alters tables and installs anew."""

    @abstractmethod
    def dropping(self, names: Collection[str]) -> AbstractContextManager[None]:
        """Drop the tables and views among these, for a block that makes a new world here.

        Users' views outlast it. Their indexes and triggers on these tables do not.
        """

    @abstractmethod
    def dependents(self, table: str, column: str) -> list[Dependent]:
        """List what is in the way of replacing a column, inside `altering`."""

    @contextmanager
    def setting_aside(self, dependents: Sequence[Dependent]) -> Iterator[None]:
        """Drop these for a block, and make them again."""
        for item in reversed(dependents):
            self.db.run_verbatim(f"DROP {item.kind} IF EXISTS {item.name}")
        yield
        self.restore(dependents)

    def restore(self, dependents: Sequence[Dependent]) -> None:
        for item in dependents:
            try:
                for sql in item.statements:
                    self.db.run_verbatim(sql)
            except EntityDBError as error:
                raise SchemaError(
                    f"The change would break your {item.kind} {item.name} in {self.db.label}: "
                    f"{error} Drop that, migrate, and create it again."
                ) from None

    @abstractmethod
    def redefinition(self, table: sa.Table) -> list[str]:
        """Write the SQL that gives a table these constraints and defaults, keeping its rows."""
