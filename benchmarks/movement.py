"""Movement: each tick, every entity adds its velocity to its position."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from benchmarks.crowd import Crowd
from benchmarks.databases import Database, SQLite, scalar_on
from benchmarks.harness import Contender, Disagreement, Race, Ratio, Simulation
from entitydb import App, Entity, World, component, system
from entitydb.schema.systems import System


@component
class Position:
    x: float
    y: float


@component
class Velocity:
    dx: float
    dy: float


@system
def move(pos: Position, vel: Velocity) -> None:
    pos.x += vel.dx
    pos.y += vel.dy


MOVE = "UPDATE position SET x = x + v.dx, y = y + v.dy FROM velocity v WHERE v.id = position.id"
RECORD = "INSERT INTO position_log SELECT {tick}, id, x, y FROM position"
RECORD_MOVERS = f"{RECORD} JOIN velocity USING (id)"
SAVE = "UPDATE position SET x = ?, y = ? WHERE id = ?"

Row = tuple[int, float, float]


def races(database: Database, entities: int) -> Iterator[Race]:
    crowd = Crowd(entities)
    yield Race(
        f"{entities:,} entities",
        [
            Contender("SQL", by_hand(database, crowd, history=False)),
            Contender("entitydb", with_entitydb(database, crowd, history=False)),
            Contender("SQL + log", by_hand(database, crowd, history=True)),
            Contender("SQL + keyed log", by_hand(database, crowd, history=True, keyed=True)),
            Contender("entitydb + history", with_entitydb(database, crowd, history=True)),
        ],
        [
            Ratio("entitydb", "SQL", at_most=1.25),
            Ratio("entitydb + history", "SQL + log", at_most=1.25),
            Ratio("entitydb + history", "SQL + keyed log", at_most=1.25),
        ],
        turns=20 if isinstance(database, SQLite) else 10,
    )


def components(crowd: Crowd) -> Iterator[tuple[object, ...]]:
    for _, position, velocity in crowd.start():
        yield (Position(*position), Velocity(*velocity)) if velocity else (Position(*position),)


@contextmanager
def loaded_world(
    database: Database, crowd: Crowd, history: bool, rule: System = move
) -> Iterator[World]:
    app, record_every = App(systems=[rule]), 1 if history else None
    with database.target() as target, app.open(target, record_every=record_every) as world:
        world.spawn_many(components(crowd))
        yield world


@contextmanager
def with_entitydb(
    database: Database, crowd: Crowd, history: bool, rule: System = move
) -> Iterator[Simulation]:
    with loaded_world(database, crowd, history, rule) as world:

        def state() -> list[Row]:
            source = world
            if history:  # step on, so that the state is read from history and not the live table
                world.step()
                source = world.at(world.tick - 1)
            return [(entity, pos.x, pos.y) for entity, pos in source.query(Entity, Position)]

        yield saved_in(database, world, world.step, state)


@contextmanager
def by_hand(
    database: Database, crowd: Crowd, history: bool, keyed: bool = False
) -> Iterator[Simulation]:
    """The same work on plain tables. Only a `keyed` log can find one tick without a full scan."""
    with database.plain_connection() as db:
        load(database, db, crowd, keyed)
        ticks, record = count(1), RECORD if crowd.moving_every == 1 else RECORD_MOVERS

        def step() -> None:
            db.execute(database.begin)
            db.execute(MOVE)
            if history:
                db.execute(record.format(tick=next(ticks)))
            db.execute("COMMIT")

        yield saved_in(database, db, step, lambda: saved_positions(db, crowd, history))


def saved_in(
    database: Database, source: Any, step: Callable[[], object], state: Callable[[], object]
) -> Simulation:
    """Make a simulation that measures the server and the size of a world or plain connection."""
    ask = scalar_on(source)
    return Simulation(step, state, database.cpu_clock(ask), lambda: ask(database.size))


def saved_positions(db: Any, crowd: Crowd, history: bool) -> list[Row]:
    """Read the plain table. With `history`, the log's last tick must hold all that moved."""
    rows = db.execute("SELECT id, x, y FROM position ORDER BY id").fetchall()
    if history:
        last = "position_log WHERE tick = (SELECT max(tick) FROM position_log)"
        logged = db.execute(f"SELECT id, x, y FROM {last} ORDER BY id").fetchall()
        if logged != [row for row in rows if crowd.moves(row[0])]:
            raise Disagreement("A log's last tick does not hold the rows that moved.")
    return rows


def create_tables(database: Database, db: Any, keyed: bool = False) -> None:
    real, key, options = "double precision", database.key, database.table_options
    db.execute(f"CREATE TABLE position (id {key}, x {real}, y {real}) {options}")
    db.execute(f"CREATE TABLE velocity (id {key}, dx {real}, dy {real})")
    log = f", PRIMARY KEY (tick, id)) {database.clustered}" if keyed else ")"
    db.execute(f"CREATE TABLE position_log (tick bigint, id bigint, x {real}, y {real}{log}")


def load(database: Database, db: Any, crowd: Crowd, keyed: bool = False) -> None:
    db.execute(database.begin)
    create_tables(database, db, keyed)
    database.fill(db, "position", [(n, *position) for n, position, _ in crowd.start()])
    database.fill(db, "velocity", [(n, *velocity) for n, _, velocity in crowd.start() if velocity])
    db.execute("ANALYZE position")
    db.execute("ANALYZE velocity")
    db.execute("COMMIT")
