"""Find the entity that a cell refers to: a row of the same import, or one that is in the save."""

import re
import sqlite3
from functools import lru_cache

from entitydb.errors import InvalidValue
from entitydb.schema.tables import ID
from entitydb.schema.values import shown
from entitydb.storage import writes
from entitydb.storage.store import Store

ID_OF_SAVE = re.compile(r"#?([0-9]{1,18})")


def plain_label(label: str) -> str:
    """pandas writes the 7 of a column that has gaps as 7.0."""
    return found[1] if (found := re.fullmatch(r"(\d+)\.0", label)) else label


class Labels:
    """Maps labels to the ids that their rows will get, on disk, so that memory stays bounded."""

    def __init__(self, store: Store, labelled: bool) -> None:
        self.first = writes.next_id(store)
        self._labelled = labelled
        self._alive = lru_cache(10_000)(lambda entity: bool(writes.living(store, [entity])))
        # A temporary file that serves as a dictionary. It is no save, so it needs no dialect.
        self._map = sqlite3.connect("")
        self._map.execute("CREATE TABLE label (name TEXT PRIMARY KEY, id INTEGER) WITHOUT ROWID")

    def add(self, label: str, entity: int) -> None:
        """Name the row that will get this id."""
        if label.startswith("#"):
            raise InvalidValue("A label cannot start with #, which means an entity of the save.")
        try:
            self._map.execute("INSERT INTO label VALUES (?, ?)", (plain_label(label), entity))
        except sqlite3.IntegrityError:
            raise InvalidValue(
                f"An earlier row is labelled {shown(label)} too. Labels must differ, also between "
                "files."
            ) from None

    def entity(self, text: str) -> int:
        text = plain_label(text)
        if self._labelled and not text.startswith("#"):
            for (found,) in self._map.execute("SELECT id FROM label WHERE name = ?", (text,)):
                return int(found)
            raise InvalidValue(
                f"No row has the {ID} {shown(text)}. For an entity of the save, write # and its id."
            )
        number = ID_OF_SAVE.fullmatch(text)
        if not (number and (entity := int(number[1])) < self.first and self._alive(entity)):
            raise InvalidValue(
                f"The save has no entity {shown(text)}. To refer to a row, label the rows in a "
                f"column {ID}, and import their file in the same command."
            )
        return entity

    def close(self) -> None:
        self._map.close()
