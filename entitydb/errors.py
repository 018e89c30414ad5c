"""Every error that entitydb raises on purpose."""

import importlib
import re
from types import ModuleType
from typing import Any, TypeVar


class EntityDBError(Exception):
    """The base of all errors. The message says where, what, and what to do."""

    _entity: int | None = None  # whose value was refused, where `blaming` has said so


E = TypeVar("E", bound=EntityDBError)
_ON_ENTITY = re.compile(r", on entity (\d+)\.*$")  # how both databases end a row's failure


def blaming(entity: int | None, error: E) -> E:
    error._entity = entity
    return error


def blamed(error: EntityDBError) -> int | None:
    """Give the entity whose row caused an error, if that is known."""
    found = _ON_ENTITY.search(str(error))
    return error._entity or (int(found[1]) if found else None)


class DeclarationError(EntityDBError):
    """A type, system or app is declared in a way that cannot work."""


class CompileError(DeclarationError):
    """A system or lambda uses Python that has no set-based meaning."""


class InvalidValue(EntityDBError, ValueError):
    """A value or argument has the wrong type or cannot be stored."""


class Clash(InvalidValue):
    """Two entities have the same values of a unique key. Private: users catch `InvalidValue`."""

    def __init__(
        self,
        message: str,
        table: str = "",
        values: tuple[Any, ...] = (),
        entities: tuple[int, int] = (0, 0),
        names: tuple[str, ...] = (),
    ) -> None:
        super().__init__(message)
        self.table, self.values, self.entities, self.names = table, values, entities, names


class NotFound(EntityDBError, LookupError):
    """An entity, component, resource or tick does not exist."""


class ReadOnlyError(EntityDBError):
    """A write was aimed at a frozen value or a read-only world."""


class SaveError(EntityDBError):
    """The database cannot be opened, read or written."""


class NoSave(SaveError):
    """Nothing is saved at the target. Private: users catch `SaveError`."""


class Unreachable(SaveError):
    """The server gives no connection. Private: users catch `SaveError`."""


class ServerFull(Unreachable):
    """The server has no connection to spare, but may have later. Private too."""


class SchemaError(SaveError):
    """The types in a save differ from those in the code."""


class SQLError(EntityDBError):
    """The database refused a statement."""


class TickError(EntityDBError):
    """The system named `system` failed in `tick`, which was rolled back whole.

    `entity` is the one that it was running on, if the failure is known to be one entity's.
    """

    def __init__(
        self,
        message: str,
        system: str = "",
        tick: int = 0,
        user_error: Exception | None = None,
        entity: int | None = None,
    ) -> None:
        super().__init__(message)
        self.system = system
        self.tick = tick
        self.entity = entity
        self._user_error = user_error  # the cause, if it came from the game's own Python


class ReplayError(EntityDBError):
    """A replay differs from its recording. `difference` says where."""

    def __init__(self, message: str, difference: Any = None) -> None:
        super().__init__(message)
        self.difference = difference


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise EntityDBError(
            f"This needs {module.partition('.')[0]}, which comes with the '{extra}' extra. "
            f"Install from the same source with it: pip install '.[{extra}]' in a clone, "
            f"'FILE.whl[{extra}]', or 'entitydb[{extra}] @ git+URL'."
        ) from error
