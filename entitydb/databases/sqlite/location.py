"""Read a SQLite path or URL, and check the file that it names."""

import os
import re
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import parse_qsl, unquote

from entitydb.databases.base import Access, first_line
from entitydb.errors import NoSave, SaveError

MEMORY = ":memory:"
SCRATCH = "<scratch world>"  # a temporary file that SQLite names and deletes
_URL = re.compile(
    r"sqlite(?:\+\w+)?://(?P<host>[^/?]*)/?(?P<path>[^?]*)\??(?P<query>.*)", re.I | re.S
)
# A mistyped URL of a server is taken for a path, and must not be shown whole.
_PASSWORD = re.compile(r"(\w\w:/+[^:/]*:).*(?=@)|(password=).*", re.I | re.S)


@dataclass(frozen=True)
class Location:
    """Where a SQLite save is, and how its commits reach the disk."""

    name: str
    sync: str = "normal"

    @classmethod
    def parse(cls, target: str) -> Self:
        if not target:
            raise SaveError("The save's path is empty. Name a file, or ':memory:'.")
        if not (url := _URL.fullmatch(target)):
            return cls(target)
        options = [(key, value.lower()) for key, value in parse_qsl(url["query"])]
        if url["host"] or options not in ([], [("sync", "full")], [("sync", "normal")]):
            raise SaveError(
                f"Cannot read {_shown(target)}. Write sqlite:///path, with ?sync=full if wanted."
            )
        return cls(unquote(url["path"], errors="surrogateescape") or MEMORY, **dict(options))

    @property
    def label(self) -> str:
        return _shown(self.name)

    def file(self, access: Access) -> Path | None:
        """Give the file's absolute path, if there is one, once it is known to suit the access."""
        if self.name in (MEMORY, SCRATCH):
            if access != "create":
                raise SaveError("A world in memory cannot be opened again. Save it to a file.")
            return None
        try:
            path = Path(self.name).expanduser().absolute()
            self._check(path, access)
        except (OSError, ValueError, RuntimeError) as error:  # the last is for an unknown ~user
            cause = getattr(error, "strerror", None) or first_line(error)
            raise SaveError(f"Cannot open {self.label}: {cause}. Check the path.") from None
        return path

    def _check(self, path: Path, access: Access) -> None:
        try:
            mode = path.stat().st_mode
        except (FileNotFoundError, NotADirectoryError):
            if access != "create":
                raise NoSave(f"There is no save at {self.label}. Check the path.") from None
            if not path.parent.is_dir():
                raise SaveError(
                    f"Cannot create {self.label}: its folder does not exist. Make it first."
                ) from None
            return
        if stat.S_ISDIR(mode):
            example = os.path.join(self.label, "world.db")
            raise SaveError(f"{self.label} is a folder. Name a file, such as {example}.")
        if not stat.S_ISREG(mode):
            raise SaveError(
                f"{self.label} is a device, pipe or socket. Name a file, or ':memory:'."
            )


def _shown(name: str) -> str:
    """Hide a password, and escape the bytes of a file's name that are not text."""
    return _PASSWORD.sub(r"\1\2***", name).encode(errors="backslashreplace").decode()


def length(path: Path, suffix: str = "") -> int:
    """Give the size of a file, or of its companion such as `-wal`. A missing one has 0."""
    try:
        return os.stat(os.path.realpath(path) + suffix).st_size
    except OSError:
        return 0


def remove_orphaned_index(path: Path) -> None:
    """Remove the `-shm` file of a deleted save. While a reader has it open, SQLite trusts it."""
    index = Path(f"{os.path.realpath(path)}-shm")
    with suppress(OSError):
        if index.exists() and not path.exists():  # in this order, as a rival makes the save first
            index.unlink()
