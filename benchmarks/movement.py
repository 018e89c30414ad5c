"""Movement: each tick, every entity adds its velocity to its position."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from benchmarks.databases import Database
from benchmarks.harness import Contender, Simulation
from entitydb import App, Entity, component, system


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


def contenders(database: Database, entities: int) -> list[Contender]:
    return [
        Contender("SQL", by_hand(database, entities, history=False)),
        Contender("entitydb", with_entitydb(database, entities, history=False), "SQL"),
        Contender("SQL + log", by_hand(database, entities, history=True)),
        Contender("SQL + keyed log", by_hand(database, entities, True, keyed=True), "SQL + log"),
        Contender(
            "entitydb + history", with_entitydb(database, entities, history=True), "SQL + log"
        ),
    ]


def start(entities: int) -> Iterator[tuple[int, float, float, float, float]]:
    """Give id, x, y, dx and dy. None is a whole number, which SQLite would store in fewer bytes."""
    for n in range(1, entities + 1):
        yield n, n % 1000 + 0.13, n // 1000 + 0.37, n % 7 - 3.011, n % 11 - 5.017


@contextmanager
def with_entitydb(database: Database, entities: int, history: bool) -> Iterator[Simulation]:
    app, record_every = App(systems=[move]), 1 if history else None
    with database.target() as target, app.open(target, record_every=record_every) as world:
        world.spawn_many((Position(x, y), Velocity(dx, dy)) for _, x, y, dx, dy in start(entities))

        def state() -> object:
            source = world
            if history:  # step on, so that the state is read from history and not the live table
                world.step()
                source = world.at(world.tick - 1)
            return [(entity, pos.x, pos.y) for entity, pos in source.query(Entity, Position)]

        clock = database.cpu_clock(lambda statement: world.execute(statement).scalar())
        yield Simulation(world.step, state, clock)


@contextmanager
def by_hand(
    database: Database, entities: int, history: bool, keyed: bool = False
) -> Iterator[Simulation]:
    """The same work on plain tables. Only a `keyed` log can find one tick without a full scan."""
    with database.plain_connection() as db:
        load(database, db, entities, keyed)
        ticks = count(1)

        def step() -> None:
            db.execute(database.begin)
            db.execute(MOVE)
            if history:
                db.execute(RECORD.format(tick=next(ticks)))
            db.execute("COMMIT")

        def state() -> object:
            last = "position_log WHERE tick = (SELECT max(tick) FROM position_log)"
            source = last if history else "position"
            return db.execute(f"SELECT id, x, y FROM {source} ORDER BY id").fetchall()

        clock = database.cpu_clock(lambda statement: db.execute(statement).fetchone()[0])
        yield Simulation(step, state, clock)


def load(database: Database, db: Any, entities: int, keyed: bool) -> None:
    real, key, options = "double precision", database.key, database.table_options
    values = f"VALUES ({', '.join([database.placeholder] * 3)})"
    db.execute(database.begin)
    db.execute(f"CREATE TABLE position (id {key}, x {real}, y {real}) {options}")
    db.execute(f"CREATE TABLE velocity (id {key}, dx {real}, dy {real})")
    log = f", PRIMARY KEY (tick, id)) {database.clustered}" if keyed else ")"
    db.execute(f"CREATE TABLE position_log (tick bigint, id bigint, x {real}, y {real}{log}")
    rows = list(start(entities))
    db.cursor().executemany(f"INSERT INTO position {values}", [row[:3] for row in rows])
    db.cursor().executemany(f"INSERT INTO velocity {values}", [(row[0], *row[3:]) for row in rows])
    db.execute("ANALYZE position")
    db.execute("ANALYZE velocity")
    db.execute("COMMIT")
