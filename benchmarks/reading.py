"""Getting rows into Python and single values back, against the bare driver on the same save."""

import random
import sqlite3
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import partial
from typing import Any

from benchmarks import movement
from benchmarks.crowd import Crowd
from benchmarks.databases import Database, SQLite
from benchmarks.harness import Contender, Race, Ratio, Simulation
from benchmarks.movement import Position, Velocity
from entitydb import App, World

_ALL = """SELECT x, y, dx, dy FROM position JOIN velocity USING (game_object_id)
          ORDER BY game_object_id"""
_ONE = "SELECT x, y FROM position WHERE game_object_id = ?"
_SET = "UPDATE position SET x = ? WHERE game_object_id = ?"
Work = Callable[[Any], Any]  # takes a world, or a connection to its file


def races(database: Database, entities: int) -> Iterator[Race]:
    if isinstance(database, SQLite):
        crowd = Crowd(entities)
        yield _whole(database, crowd)
        yield from _single(database, crowd)


def _whole(database: SQLite, crowd: Crowd) -> Race:
    def query(world: World) -> Any:
        return world.query(Position, Velocity)

    ours = partial(_on_world, database, crowd)
    contenders = [
        Contender("fetchall", _on_driver(database, crowd, lambda db: db.execute(_ALL).fetchall())),
        Contender("iterating", ours(lambda world: deque(query(world), maxlen=0), _listed)),
        Contender("list(query)", ours(lambda world: len(list(query(world))), _listed)),
        Contender("to_polars", ours(lambda w: query(w).to_polars(), _rows), needs="polars"),
        Contender("to_numpy", ours(lambda w: query(w).to_numpy(), _items), needs="numpy"),
    ]
    targets = {"iterating": 4, "list(query)": None, "to_polars": 2, "to_numpy": 2}
    ratios = [Ratio(name, "fetchall", most) for name, most in targets.items()]
    return Race(f"{crowd.entities:,} rows of two components", contenders, ratios, 10, 1, "reads")


def _listed(world: World, _: object) -> object:
    return [(p.x, p.y, v.dx, v.dy) for p, v in world.query(Position, Velocity)]


def _rows(_: World, frame: Any) -> object:
    return frame.rows()


def _items(_: World, array: Any) -> object:
    return array.tolist()


def _single(database: SQLite, crowd: Crowd) -> Iterator[Race]:
    ids = random.Random(0).choices(range(1, crowd.entities + 1), k=max(1, crowd.entities // 20))
    ours, bare = partial(_on_world, database, crowd), partial(_on_driver, database, crowd)

    def select(db: Any) -> object:
        return [db.execute(_ONE, (entity,)).fetchone() for entity in ids]

    def get(world: World) -> object:
        return [world.get(entity, Position) for entity in ids]

    def pairs(_: World, found: list[Position]) -> object:
        return [(pos.x, pos.y) for pos in found]

    contenders = [
        Contender("SELECT", bare(select)),
        Contender("get", ours(get, pairs)),
        Contender("SELECT in a transaction", bare(select, inside=True)),
        Contender("get in a transaction", ours(get, pairs, inside=True)),
    ]
    ratios = [Ratio(contenders[n + 1].name, contenders[n].name, 4) for n in (0, 2)]
    yield Race(f"{len(ids):,} reads of one row", contenders, ratios, 10, 1, "turns")
    yield _writes(database, crowd, ids)


def _writes(database: SQLite, crowd: Crowd, ids: list[int]) -> Race:
    """The bare statement fires the same triggers. Neither side's commit is timed."""
    held: list[Position] = []
    values = {name: random.Random(0).random for name in ("bare", "held", "looked up")}

    def update(db: Any) -> None:
        draw = values["bare"]
        for entity in ids:
            db.execute(_SET, (draw(), entity))

    def assign(world: World) -> None:
        draw = values["held"]
        if not held:  # in the turn that warms up
            held.extend(world[entity][Position] for entity in ids)
        for pos in held:
            pos.x = draw()

    def look_up_and_assign(world: World) -> None:
        draw = values["looked up"]
        for entity in ids:
            world[entity][Position].x = draw()

    ours = partial(_on_world, database, crowd, state=_listed, inside=True)
    contenders = [
        Contender("UPDATE", _on_driver(database, crowd, update, inside=True)),
        Contender("pos.x = ...", ours(assign)),
        Contender("world[id][Position].x = ...", ours(look_up_and_assign)),
    ]
    ratios = [Ratio(each.name, "UPDATE", 4) for each in contenders[1:]]
    return Race(f"{len(ids):,} writes in a transaction", contenders, ratios, 10, 1, "turns")


@contextmanager
def _on_world(
    database: SQLite,
    crowd: Crowd,
    work: Work,
    state: Callable[[World, Any], object],
    inside: bool = False,
) -> Iterator[Simulation]:
    with movement.loaded_world(database, crowd, history=True) as world:
        yield _repeating(world, work, state, world.transaction if inside else nullcontext)


@contextmanager
def _on_driver(
    database: SQLite, crowd: Crowd, work: Work, inside: bool = False
) -> Iterator[Simulation]:
    with database.target() as target:
        with App(systems=[movement.move]).open(target) as world:
            world.spawn_many(movement.components(crowd))
        with closing(sqlite3.connect(target, isolation_level=None)) as db:
            database.configure(db)

            @contextmanager
            def transaction() -> Iterator[None]:
                db.execute(database.begin)
                yield
                db.execute("COMMIT")

            def state(db: Any, result: object) -> object:
                return result or db.execute(_ALL).fetchall()

            yield _repeating(db, work, state, transaction if inside else nullcontext)


def _repeating(
    source: Any,
    work: Work,
    state: Callable[[Any, Any], object],
    around: Callable[[], AbstractContextManager[Any]],
) -> Simulation:
    """Drop each turn's result, so that no other turn's collections walk it, and check one more."""

    def last() -> object:
        with around():
            return state(source, work(source))

    return Simulation(lambda: work(source), last, afresh=around)
