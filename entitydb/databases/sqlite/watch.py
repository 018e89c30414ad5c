"""Notice commits to a SQLite save, by its data version."""

from typing import TYPE_CHECKING

from entitydb.databases.watch import Watch

if TYPE_CHECKING:
    from entitydb.databases.sqlite.connection import SQLite


class SQLiteWatch(Watch):
    """SQLite tells no one of a commit, but asking reads only shared memory."""

    longest_interval = 0.02

    def __init__(self, db: "SQLite") -> None:
        super().__init__()
        self._db = db

    def version(self) -> object:
        db = self._db
        if db.is_private:  # the one connection, which another thread may be using
            with db.translating():
                return db.raw.total_changes
        db.require_in_place()
        return object() if db.is_outdated() else db.write_count()
