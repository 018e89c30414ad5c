"""What users have built beside a world, which a replay may need in its scratch world."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from entitydb.databases.base import Database


@dataclass(frozen=True)
class ForeignObject:
    """A user's table or view, or a trigger or unique index on one of the world's tables."""

    kind: str
    name: str
    statements: tuple[str, ...]  # those that make it; a table's rows go in after the first
    code: str = ""  # the SQL that it runs, in which it may name others

    @property
    def acts_unasked(self) -> bool:
        """Tell whether it changes what a write does without being named by it."""
        return self.kind in ("trigger", "index")


class ForeignCopier(ABC):
    """Copies users' objects from one connection's world into a scratch world."""

    def __init__(self, source: "Database", scratch: "Database") -> None:
        self.source, self.scratch = source, scratch

    @abstractmethod
    def objects(self) -> list[ForeignObject]:
        """List the source's, oldest first."""

    def copy(self, item: ForeignObject) -> None:
        first, *rest = item.statements
        self.scratch.run_verbatim(self.redirected(first))
        if item.kind == "table":
            self._copy_rows(item.name)
        for sql in rest:
            self.scratch.run_verbatim(self.redirected(sql))

    @abstractmethod
    def _copy_rows(self, table: str) -> None: ...

    def redirected(self, sql: str) -> str:
        """Make names that are qualified by the source's schema mean the scratch world's tables."""
        return sql

    def written_outside(self) -> list[str]:
        """Name the tables outside the scratch world that its open transaction has written."""
        return []
