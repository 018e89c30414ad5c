"""Keep our triggers ahead of those that can stop the rest.

SQLite fires a table's temporary triggers first, and then the others from the newest to the oldest.
RAISE(IGNORE) or RAISE(FAIL) in an AFTER trigger keeps the write and skips the triggers that remain.
"""

from entitydb.databases.base import Database
from entitydb.databases.text import folded, tokens
from entitydb.errors import SQLError

_ANY_FOREIGN = "SELECT 1 FROM sqlite_master WHERE type = 'trigger' AND name NOT GLOB 'entitydb_*'"


def _raises_after(sql: str, action: str) -> bool:
    """Tell whether a definition is that of an AFTER trigger which holds RAISE(action)."""
    words = [token[0].upper() for token in tokens(sql)]
    raises = any(words[at : at + 3] == ["RAISE", "(", action] for at in range(len(words)))
    return raises and "AFTER" in words[: words.index("ON")]


def _triggers(db: Database, schema: str) -> list[tuple[str, str, str]]:
    """List the name, table and definition of each trigger, the oldest first."""
    listed = f"SELECT name, tbl_name, sql FROM {schema}.sqlite_master WHERE type = 'trigger'"
    return [(name, folded(table), sql) for name, table, sql in db.rows(f"{listed} ORDER BY rowid")]


def overtaken(db: Database) -> set[str]:
    """Name our triggers on each table where a newer one of a user's could skip them."""
    if not db.rows(_ANY_FOREIGN):
        return set()
    ours: dict[str, list[str]] = {}
    tables = set()
    for name, table, sql in _triggers(db, "main"):
        if name.startswith("entitydb_"):
            ours.setdefault(table, []).append(name)
        elif table in ours and (_raises_after(sql, "IGNORE") or _raises_after(sql, "FAIL")):
            tables.add(table)
    return {name for table in tables for name in ours[table]}


def refuse_temporary(db: Database) -> None:
    """Ours cannot get ahead of a temporary trigger. Its FAIL is safe, as we undo a failed write."""
    for name, table, sql in _triggers(db, "temp"):
        if _raises_after(sql, "IGNORE") and any(
            other.startswith("entitydb_") and on == table for other, on, _ in _triggers(db, "main")
        ):
            raise SQLError(
                f"RAISE(IGNORE) in the temporary trigger {name} would hide writes to {table} from "
                "the world's history and rules. Create the trigger without TEMP."
            )
