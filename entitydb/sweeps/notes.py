"""What a sweep writes into a run's save: which game made it, and what was seen on the way."""

import io
import pickle
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any

import sqlalchemy as sa

from entitydb.databases import clauses
from entitydb.errors import InvalidValue
from entitydb.schema.tables import Column, digest
from entitydb.storage import ddl
from entitydb.sweeps.course import Course, Sighting
from entitydb.sweeps.fingerprint import Fingerprint, listed
from entitydb.world.internals import store_of
from entitydb.world.world import World

_MARK = sa.Table("entitydb_sweep", sa.MetaData(), sa.Column("game", sa.Text, nullable=False))
_READ_MARK = sa.select(_MARK.c.game)
_WRITE_MARK = sa.insert(_MARK).values(game=clauses.Parameter("game", "str"))

# A row for each tick of a series, and one at `_LATEST` for the last tick that was looked at.
_COLUMNS = Column("asked", "str"), Column("tick", "int"), Column("sighting", "bytes")
_NOTES = clauses.table("entitydb_sweep_note", *(column.name for column in _COLUMNS))
_LATEST = -1
_ASKED, _TICK, _SIGHTING = (clauses.Parameter(column.name, column.kind) for column in _COLUMNS)
_READ = sa.select(_NOTES.c.sighting).where(_NOTES.c.asked == _ASKED).order_by(_NOTES.c.tick)
_ADD = sa.insert(_NOTES).values(asked=_ASKED, tick=_TICK, sighting=_SIGHTING)
_REPLACE = (
    sa.update(_NOTES)
    .where(_NOTES.c.asked == _ASKED, _NOTES.c.tick == _TICK)
    .values(sighting=_SIGHTING)
)
_PLAIN = {"datetime": "date datetime time timedelta timezone", "decimal": "Decimal", "uuid": "UUID"}


def mark(world: World, fingerprint: Fingerprint) -> None:
    db = store_of(world).db
    ddl.create(db, _MARK)
    db.run(_WRITE_MARK, {"game": fingerprint.to_json()})


def check_game(world: World, fingerprint: Fingerprint, label: str) -> list[str]:
    """Refuse a world that another game made. Name what cannot be shown to be the same."""
    with world.transaction():
        db = store_of(world).db
        noted = _MARK.name in db.relations() and db.scalar(_READ_MARK)
    if not noted:
        raise InvalidValue(f"{db.label} has a run's name, but no sweep made it. Move it away.")
    old = Fingerprint.from_json(noted)
    if parts := fingerprint.changes_since(old):
        raise InvalidValue(
            f"The game has changed since it made {label}, in {listed(parts)}. Old and new runs "
            "must not be mixed: sweep into another folder or schema, or delete the old runs."
        )
    return fingerprint.doubts_since(old)


class Notes:
    """The sightings in one save, for one `Observations.key`. Each is noted before the next tick."""

    def __init__(self, world: World, key: str) -> None:
        self._store = store = store_of(world)
        with store.transaction(write=False):
            # A step adds one to both. A rewind or a migration does not, and so voids all notes.
            self._asked = digest(key, store.clock.generation - store.clock.tick)
            self._exists = _NOTES.name in store.db.relations()
        self._latest = -1

    def recall(self, course: Course) -> bool:
        """Tell a course what has been noted. If that fails, it must not be used."""
        if not self._exists:
            return True
        store = self._store
        with (
            store.transaction(write=False),
            closing(store.db.scan(_READ, {"asked": self._asked})) as rows,
        ):
            sightings = (Sighting(*_PlainValues(io.BytesIO(data)).load()) for (data,) in rows)
            try:
                if latest := next(sightings, None):
                    course.recall(latest, sightings, store.clock.tick)
                    self._latest = latest.tick
            except pickle.UnpicklingError:  # a query gave a rare type, so all is taken again
                return False
        return True

    def write(self, *sightings: Sighting) -> None:
        with self._store.transaction(write=True):
            if not self._exists:
                self._create()
            for tick, sighting in self._rows(sightings):
                row = {
                    "asked": self._asked,
                    "tick": tick,
                    "sighting": pickle.dumps((*sighting,), 4),
                }
                if not self._store.db.run(_REPLACE, row):
                    self._store.db.run(_ADD, row)
        self._exists = True

    def _rows(self, sightings: Iterable[Sighting]) -> Iterator[tuple[int, Sighting]]:
        for sighting in sightings:
            if sighting.measured:
                yield sighting.tick, sighting
            if sighting.tick >= self._latest:
                self._latest = sighting.tick
                yield _LATEST, sighting._replace(measured=None)

    def _create(self) -> None:
        db = self._store.db
        if _NOTES.name not in db.relations():  # a rival may have come first
            columns = (ddl.plain_column(db.dialect, column) for column in _COLUMNS)
            key = sa.PrimaryKeyConstraint("asked", "tick")
            ddl.create(db, sa.Table(_NOTES.name, sa.MetaData(), *columns, key))


class _PlainValues(pickle.Unpickler):
    """Builds nothing but values, as a save may come from anyone."""

    def find_class(self, module: str, name: str) -> Any:
        if name not in _PLAIN.get(module, "").split():
            raise pickle.UnpicklingError(f"{module}.{name} is no plain value.")
        return super().find_class(module, name)
