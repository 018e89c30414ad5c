"""Copy users' objects on SQLite. A scratch world is another file, so nothing can reach back."""

from entitydb.databases.foreign import ForeignCopier, ForeignObject
from entitydb.databases.text import folded, quote, quoted

_LISTED = """
SELECT type, name, tbl_name, sql FROM {}.sqlite_master
WHERE sql IS NOT NULL AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'entitydb_*' ORDER BY rowid
"""
_OURS = "SELECT tbl_name FROM sqlite_master WHERE type = 'trigger' AND name GLOB 'entitydb_*'"


class SQLiteCopier(ForeignCopier):
    """Reads the definitions in `sqlite_master`, temporary ones too."""

    def objects(self) -> list[ForeignObject]:
        rows = self.source.rows(_LISTED.format("main")) + self.source.rows(_LISTED.format("temp"))
        ours = {name for (name,) in self.source.rows(_OURS)}
        found = []
        for kind, name, table, sql in rows:
            if kind in ("table", "view"):
                parts = [row[3] for row in rows if folded(row[2]) == folded(name) and row[3] != sql]
                code = "\n;".join([sql, *parts])
                found.append(ForeignObject(kind, folded(name), (sql, *parts), code))
            elif folded(table) in ours and not sql.startswith("CREATE INDEX"):
                found.append(ForeignObject(kind, name, (sql,), sql))
        return found

    def _copy_rows(self, table: str) -> None:
        stored = self.source.rows(f"PRAGMA table_info({quote(table)})")  # none that is generated
        columns, marks = quoted(row[1] for row in stored), ", ".join("?" for _ in stored)
        rows = self.source.scan(f"SELECT {columns} FROM {quote(table)}")
        with self.scratch.translating():
            self.scratch.raw.executemany(f"INSERT INTO {quote(table)} VALUES ({marks})", rows)
