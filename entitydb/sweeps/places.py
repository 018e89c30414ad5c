"""Where a sweep keeps its worlds: files in a folder, schemas that share a prefix, or nowhere."""

import os
import re
import socket
from abc import ABC, abstractmethod
from contextlib import closing
from pathlib import Path

from entitydb.databases import Target, database_for
from entitydb.databases.base import Server
from entitydb.errors import InvalidValue, SaveError
from entitydb.sweeps.grid import NAME, Run

_PREFIX_BYTES = 40


class Place(ABC):
    """The target of a sweep, which has a save for each run."""

    label: str  # fit to show: it holds no password

    @abstractmethod
    def save(self, run: Run) -> str | None:
        """Name a run's world for the table, if it is kept."""

    @abstractmethod
    def target(self, save: str) -> str:
        """Give what opens a world. It may hold a password."""

    @abstractmethod
    def saves(self) -> list[str]:
        """Name the worlds of earlier sweeps."""

    def scratch(self) -> str:
        """Give the target of a world, on the same kind of database, that ends when it is closed."""
        beside = self.target("scratch")
        return database_for(beside).scratch_target(beside)

    def prepare(self) -> None:  # noqa: B027
        """Make room for worlds."""

    def check_reach(self) -> None:  # noqa: B027
        """On a worker that may be anywhere, raise unless the worlds can be kept from there."""


class Memory(Place):
    """No place: each world is dropped once it has been measured."""

    label = ":memory:"

    def save(self, run: Run) -> None:
        return None

    def target(self, save: str) -> str:
        return self.label

    def saves(self) -> list[str]:
        return []

    def scratch(self) -> str:
        return self.label


class Folder(Place):
    """SQLite files in one folder."""

    def __init__(self, path: str) -> None:
        if not path or path == ":memory:" or "://" in path:
            raise InvalidValue(
                f"A sweep keeps its worlds in a folder or on PostgreSQL, not in {path!r}. "
                "Name a folder, such as runs. To keep no world, pass None to sweep(), or :memory: "
                "to the command."
            )
        self.label, self._host = path, socket.gethostname()
        self._path = Path(os.path.expanduser(path)).absolute()
        if os.path.exists(self._path) and not self._path.is_dir():
            raise InvalidValue(f"{path} is a file, but a sweep needs a folder. Name one.")

    def save(self, run: Run) -> str:
        return os.path.join(self.label, f"{run.name(80)}.db")

    def target(self, save: str) -> str:
        return str(self._path / os.path.basename(save))

    def saves(self) -> list[str]:
        names = sorted(path.name for path in self._path.glob("*.db"))
        return [os.path.join(self.label, n) for n in names if re.fullmatch(rf"{NAME}\.db", n)]

    def prepare(self) -> None:
        try:
            self._path.mkdir(parents=True, exist_ok=True)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise SaveError(
                f"Cannot make the folder {self.label}: {cause}. Name another."
            ) from None

    def check_reach(self) -> None:
        # Even a folder that two machines share will not do: SQLite's locks do not cross them.
        host = socket.gethostname()
        if host != self._host or not self._path.is_dir():
            raise SaveError(
                f"The worker on {host} cannot use the folder {self._path} of {self._host}. Across "
                "machines, keep the worlds in PostgreSQL: postgresql://host/db?schema=name."
            )


class Schemas(Place):
    """Schemas of one database, whose names share a prefix."""

    def __init__(self, server: type[Server], url: str) -> None:
        with closing(server(url, "read")) as db:  # which also refuses a malformed URL
            self.label = db.label
        self._server, self._url = server, url
        prefix = server.schema_in(url) or "sweep"
        if len(prefix.encode()) > _PREFIX_BYTES or prefix.startswith(server.reserved_prefix):
            raise InvalidValue(
                f"The schema in {self.label} starts the name of each run's, so it must be at most "
                f"{_PREFIX_BYTES} bytes long and not start with {server.reserved_prefix}. "
                "Choose another."
            )
        self._prefix = f"{prefix}__"  # no run's own name has two underscores in a row

    def save(self, run: Run) -> str:
        return self._prefix + run.name(self._server.schema_bytes - len(self._prefix.encode()))

    def target(self, save: str) -> str:
        return self._server.with_schema(self._url, save)

    def saves(self) -> list[str]:
        with closing(self._server(self.target(self._prefix), "read")) as db:
            names = db.schemas()
        return sorted(n for n in names if re.fullmatch(re.escape(self._prefix) + NAME, n))


def place_at(target: Target | None) -> Place:
    if target is None:
        return Memory()
    database, text = database_for(target), os.fspath(target)
    return Schemas(database, text) if issubclass(database, Server) else Folder(text)
