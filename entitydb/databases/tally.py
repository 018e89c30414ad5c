"""Count a connection's statements, and the rows that they change."""

import re
from functools import lru_cache

_WRITE = re.compile(
    r'\s*(INSERT|UPDATE|DELETE)(?:\s+OR\s+\w+)?(?:\s+INTO|\s+FROM)?\s+(?:"([^"]+)"|(\w+))', re.I
)


@lru_cache(maxsize=4096)
def written_by(sql: str) -> tuple[str, str]:
    """Give a statement's verb and the table that it writes, or blanks if they are not plain."""
    found = _WRITE.match(sql)
    return (found[1].upper(), found[2] or found[3].lower()) if found else ("", "")


class Tally:
    """Rows that triggers change, and those of our private tables, are not counted."""

    __slots__ = ("added_or_removed", "rows", "statements", "updated")

    def __init__(self) -> None:
        self.statements = self.rows = 0
        self.updated: dict[str, int] = {}  # by the largest update: others may hit the same rows
        self.added_or_removed: dict[str, int] = {}

    def note(self, sql: str, rows: int) -> None:
        self.statements += 1
        if rows > 0 and not (found := written_by(sql))[1].startswith("entitydb_"):
            verb, table = found
            self.rows += rows
            if verb != "UPDATE":
                self.added_or_removed[table] = self.added_or_removed.get(table, 0) + rows
            elif rows > self.updated.get(table, 0):
                self.updated[table] = rows

    def changed(self, table: str) -> int:
        """Estimate how many rows of a table have changed."""
        return self.updated.get(table, 0) + self.added_or_removed.get(table, 0)
