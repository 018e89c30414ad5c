"""Movement in esper, which keeps its world in memory, with the ways that one might save it."""

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Literal

import esper

from benchmarks import movement
from benchmarks.crowd import Crowd
from benchmarks.databases import Database
from benchmarks.harness import Simulation

SAVE_ARRAYS = """UPDATE position SET x = new.x, y = new.y
                 FROM unnest(%b::bigint[], %b::float8[], %b::float8[]) AS new (id, x, y)
                 WHERE new.id = position.id"""


# No slots: they would make pickling slower.
@dataclass
class Position:
    x: float
    y: float


@dataclass
class Velocity:
    dx: float
    dy: float


class Movement(esper.Processor):
    def process(self) -> None:
        for _, (pos, vel) in esper.get_components(Position, Velocity):
            pos.x += vel.dx
            pos.y += vel.dy


def _populate(crowd: Crowd) -> None:
    """Fill esper's one global world. Its ids count from 1, like the crowd's."""
    for _, position, velocity in crowd.start():
        esper.create_entity(Position(*position), *([Velocity(*velocity)] if velocity else []))
    esper.add_processor(Movement())


def _positions(pairs: list[tuple[int, Position]]) -> list[movement.Row]:
    return sorted((entity, pos.x, pos.y) for entity, pos in pairs)


@contextmanager
def in_memory(crowd: Crowd) -> Iterator[Simulation]:
    _populate(crowd)
    yield Simulation(esper.process, lambda: _positions(esper.get_component(Position)))


@contextmanager
def pickling(crowd: Crowd, components: bool) -> Iterator[Simulation]:
    """Pickle all components, or only the numbers that change. The file is not synced to disk."""
    _populate(crowd)
    with tempfile.TemporaryDirectory() as folder:
        draft, save = Path(folder, "draft"), Path(folder, "save")

        def step() -> None:
            esper.process()
            if components:
                world = [esper.get_component(kind) for kind in (Position, Velocity)]
            else:
                world = [(entity, pos.x, pos.y) for entity, pos in esper.get_component(Position)]
            with draft.open("wb") as file:
                pickle.dump(world, file, pickle.HIGHEST_PROTOCOL)
            draft.replace(save)  # so that a crash of the program leaves a whole tick

        def state() -> list[movement.Row]:
            world = pickle.loads(save.read_bytes())
            return _positions(world[0]) if components else sorted(world)

        yield Simulation(step, state)


@contextmanager
def writing(
    database: Database,
    crowd: Crowd,
    log: Literal["executemany", "copied", None] = None,
    arrays: bool = False,
) -> Iterator[Simulation]:
    """Write the rows that moved, in one transaction, to the tables of the hand-written SQL.

    The `log` gets the same rows from Python, or has them "copied" inside the database.
    `arrays` sends them as three arrays in one statement, which only PostgreSQL can take.
    """
    _populate(crowd)
    update = movement.SAVE.replace("?", database.placeholder)
    append = "INSERT INTO position_log (tick, x, y, id) VALUES ({tick}, ?, ?, ?)"
    record = {
        "executemany": append.replace("?", database.placeholder),
        "copied": movement.RECORD if crowd.moving_every == 1 else movement.RECORD_MOVERS,
    }
    with database.plain_connection() as db:
        movement.load(database, db, crowd)
        ticks, cursor = count(1), db.cursor()
        # esper yields a set's order, and a database writes fastest in the order of its keys.
        movers = sorted((e, pos) for e, (pos, _) in esper.get_components(Position, Velocity))

        def step() -> None:
            esper.process()
            rows = [(pos.x, pos.y, entity) for entity, pos in movers]
            db.execute(database.begin)
            if arrays:
                cursor.execute(SAVE_ARRAYS, [[row[n] for row in rows] for n in (2, 0, 1)])
            else:
                cursor.executemany(update, rows)
            if log == "executemany":
                cursor.executemany(record[log].format(tick=next(ticks)), rows)
            elif log:
                cursor.execute(record[log].format(tick=next(ticks)))
            db.execute("COMMIT")

        yield movement.saved_in(
            database, db, step, lambda: movement.saved_positions(db, crowd, history=bool(log))
        )
