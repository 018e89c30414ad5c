"""Count a connection's statements, and the rows that they change."""

from entitydb.databases.statement import Verb


class Tally:
    """Rows that triggers change, and those of our private tables, are not counted."""

    __slots__ = ("added_or_removed", "rows", "statements", "updated")

    def __init__(self) -> None:
        self.statements = self.rows = 0
        self.updated: dict[str, int] = {}  # by the largest update: others may hit the same rows
        self.added_or_removed: dict[str, int] = {}

    def note(self, verb: Verb, table: str, rows: int) -> None:
        self.statements += 1
        if rows > 0 and not table.startswith("entitydb_"):
            self.rows += rows
            if verb is not Verb.UPDATE:
                self.added_or_removed[table] = self.added_or_removed.get(table, 0) + rows
            elif rows > self.updated.get(table, 0):
                self.updated[table] = rows

    def changed(self, table: str) -> int:
        """Estimate how many rows of a table have changed."""
        return self.updated.get(table, 0) + self.added_or_removed.get(table, 0)
