"""The program around a world: its SQLAlchemy engine, and its statements on our connection."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa


@dataclass(frozen=True)
class Place:
    """A target that is more than a path or URL."""

    target: Any  # one of those, or an engine
    schema: str | None = None


class Host(ABC):
    """Lends one connection to statements that are not ours, inside our transactions."""

    def __init__(self, engine: sa.Engine | None) -> None:
        self.engine = engine  # the host's, if the world was opened on one whose driver is ours

    def cursor(self, raw: Any, *arguments: Any, **options: Any) -> Any:
        """Make a cursor that converts values as the driver does by default."""
        return raw.cursor(*arguments, **options)

    @abstractmethod
    def lending(self) -> AbstractContextManager[None]:
        """Run a host's statement under the settings that it expects."""

    @abstractmethod
    def in_transaction(self) -> bool:
        """Ask the driver, as a host's statement may have ended ours."""

    def rolled_back(self) -> None:  # noqa: B027
        """Note that the host has gone back to a savepoint of its own."""

    def opened(self) -> None:  # noqa: B027
        """Note that the world is open, and its migrations are done."""
