"""SQLite's errors, as users should see them."""

from entitydb.databases.base import LOCK_WAIT_SECONDS, first_line
from entitydb.errors import InvalidValue, ReadOnlyError, SaveError, SQLError

TROUBLES = {
    "SQLITE_BUSY": f"stayed locked by another writer for {LOCK_WAIT_SECONDS} s. Try again later.",
    "SQLITE_FULL": "cannot grow: the disk is full. Free some space and run again.",
    "SQLITE_IOERR": "cannot be read or written. Check that the disk is sound and not full.",
    "SQLITE_CORRUPT": "is damaged or cut short. Restore it from a backup.",
    "SQLITE_NOTADB": "is not an entitydb save: it is no SQLite file. Check the path.",
    "SQLITE_CANTOPEN": "cannot be opened. Check the path and its permissions.",
}


def translated(error: BaseException, label: str) -> BaseException:
    name, text = getattr(error, "sqlite_errorname", ""), first_line(error)
    # No function of ours raises unasked, but Ctrl-C can land in one, and the driver hides that.
    if name == "SQLITE_INTERRUPT" or text == "user-defined function raised exception":
        return KeyboardInterrupt()
    if name.startswith("SQLITE_CONSTRAINT"):
        if text.startswith("NOT NULL"):
            text = text.partition(": ")[2] + " cannot be None, NULL or NaN"
        text = text.replace("must be finite", "must be finite, not NaN or infinity")
        return InvalidValue(text.removeprefix("CHECK constraint failed: ") + ".")
    if name.startswith("SQLITE_READONLY"):
        return ReadOnlyError(f"{label} is read-only here. Check its permissions.")
    for prefix, message in TROUBLES.items():
        if name.startswith(prefix):
            return SaveError(f"{label} {message}")
    if "closed database" in text:
        return SaveError(f"{label} is closed. Open it again.")
    return SQLError(f"SQLite refused the statement: {text}.")
