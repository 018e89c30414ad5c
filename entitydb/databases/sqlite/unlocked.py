"""Read a save in a folder that cannot be written.

SQLite's readers lock through a `-shm` file beside the save. Where there is none and none can be
made, no one has the save open, and it can be read without locks. Someone with more rights may open
it at any time, though, so such a reader has to watch the files.
"""

import os
import sqlite3
from pathlib import Path

from entitydb.databases.sqlite.location import length

# Closing any descriptor of a file drops all the locks that a process has on it. SQLite guards
# against that only among connections that lock, so these stay open.
_retired: list[sqlite3.Connection] = []


def lacks_lock_file(error: sqlite3.Error) -> bool:
    """Tell whether the first read of a file failed for want of a `-wal` or `-shm` beside it."""
    return error.sqlite_errorname in ("SQLITE_READONLY_DIRECTORY", "SQLITE_CANTOPEN")


class Unlocked:
    """A save's files as they were when a reader without locks connected."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._state = self._look()

    @property
    def options(self) -> str:
        """The query of the URI to connect with."""
        if not length(self._path, "-wal") and not length(self._path, "-journal"):
            return "mode=ro&immutable=1"
        # An immutable file's log is ignored. Without locks, and in exclusive mode, SQLite reads the
        # log and keeps its index in memory.
        return "mode=ro&vfs=" + ("win32-none" if os.name == "nt" else "unix-none")

    def _look(self) -> list[tuple[int, int, int] | None]:
        state: list[tuple[int, int, int] | None] = []
        for suffix in ("", "-wal"):
            try:
                status = os.stat(os.path.realpath(self._path) + suffix)
                state.append((status.st_ino, status.st_size, status.st_mtime_ns))
            except OSError:
                state.append(None)
        return state

    def outdated(self) -> bool:
        """Tell whether anyone has written to the save since."""
        return self._look() != self._state

    def overwritten(self) -> bool:
        """Tell whether pages that the reader relies on may have changed. A new log harms none."""
        (file, log), (file_then, log_then) = self._look(), self._state
        return file != file_then or (log_then is not None and log != log_then)

    def close(self, raw: sqlite3.Connection) -> None:
        if length(self._path, "-shm"):
            _retired.append(raw)
        else:
            raw.close()
