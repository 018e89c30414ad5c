"""Keep the child of `os.fork` off the SQLite connections that it has inherited.

The child gets the parent's open files, but none of its locks. SQLite does not know that, and shares
what it believes about a file's locks among all connections of a process. So even a new connection
in the child would hold none, and the parent, on closing, would delete the log that it writes to.
"""

import os
import sqlite3
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from entitydb.errors import SaveError

FileId = tuple[int, int]


class _Inherited(NamedTuple):
    """A connection of the parent's, and whether it was outside any transaction at the fork."""

    raw: sqlite3.Connection
    idle: bool


_inherited: defaultdict[FileId | None, list[_Inherited]] = defaultdict(list)


class Refusing:
    """Stands in for an inherited connection, so that a tick that was under way cannot go on."""

    def __getattr__(self, name: str) -> NoReturn:
        raise sqlite3.ProgrammingError("The connection belongs to the parent process.")


def file_id(path: Path) -> FileId | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def set_aside(raw: sqlite3.Connection, file: FileId | None, idle: bool) -> Any:
    """Keep a connection from ever being closed unawares, and give what to use in its place."""
    import ctypes

    # Closing would roll back the parent's transaction, or delete a log that others have written
    # since. Only a reference that is never given up outlasts the interpreter's shutdown.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(raw))
    _inherited[file].append(_Inherited(raw, idle))
    return Refusing()


def release(path: Path, label: str) -> None:
    """Close the inherited connections to a file, so that a new one takes real locks."""
    if not _inherited or (file := file_id(path)) is None or file not in _inherited:
        return
    if not all(connection.idle for connection in _inherited[file]):
        raise SaveError(
            f"This process was forked in the middle of a transaction on {label}, and SQLite cannot "
            "lock that file here. Fork between calls, or use multiprocessing's 'spawn' method."
        )
    # The last connection to close deletes the log, unless it is read-only.
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as last:
        with suppress(sqlite3.Error):  # it has joined the others, even if it cannot read
            last.execute("PRAGMA schema_version").fetchall()
        for connection in _inherited.pop(file, []):
            connection.raw.close()
