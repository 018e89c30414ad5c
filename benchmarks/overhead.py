"""Ten systems on 100 entities, where the cost of each statement outweighs that of the rows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, fields
from itertools import count
from typing import Any

from benchmarks.databases import Database, SQLite
from benchmarks.harness import Contender, Race, Ratio, Simulation
from benchmarks.movement import Position, Velocity, move, saved_in
from entitydb import App, World, component, system

ENTITIES = 100


@component
class Health:
    hp: float


@component
class Fuel:
    litres: float


@component
class Age:
    ticks: int


@system
def fall(vel: Velocity) -> None:
    vel.dy -= 0.1


@system
def drag(vel: Velocity) -> None:
    vel.dx *= 0.999
    vel.dy *= 0.999


@system
def bounce(pos: Position, vel: Velocity) -> None:
    if pos.y < 0 and vel.dy < 0:
        vel.dy = -vel.dy


@system
def wrap(pos: Position) -> None:
    if pos.x > 100:
        pos.x -= 100


@system
def burn(fuel: Fuel, vel: Velocity) -> None:
    fuel.litres -= abs(vel.dy) * 0.1


@system
def refuel(fuel: Fuel) -> None:
    if fuel.litres < 0:
        fuel.litres = 50.0


@system
def grow_old(age: Age) -> None:
    age.ticks += 1


@system
def wear(health: Health, age: Age) -> None:
    health.hp -= age.ticks * 0.001


@system
def heal(health: Health) -> None:
    if health.hp < 50:
        health.hp += 10.5


SYSTEMS = [fall, drag, move, bounce, wrap, burn, refuel, grow_old, wear, heal]
STATEMENTS = [
    "UPDATE velocity SET dy = dy - 0.1",
    "UPDATE velocity SET dx = dx * 0.999, dy = dy * 0.999",
    "UPDATE position SET x = x + dx, y = y + dy FROM velocity v WHERE v.id = position.id",
    "UPDATE velocity SET dy = -dy FROM position p WHERE p.id = velocity.id AND y < 0 AND dy < 0",
    "UPDATE position SET x = x - 100 WHERE x > 100",
    "UPDATE fuel SET litres = litres - abs(dy) * 0.1 FROM velocity v WHERE v.id = fuel.id",
    "UPDATE fuel SET litres = 50 WHERE litres < 0",
    "UPDATE age SET ticks = ticks + 1",
    "UPDATE health SET hp = hp - CAST(ticks AS double precision) * 0.001 "
    "FROM age a WHERE a.id = health.id",
    "UPDATE health SET hp = hp + 10.5 WHERE hp < 50",
]
TABLES = {"position": Position, "velocity": Velocity, "health": Health, "fuel": Fuel, "age": Age}


def races(database: Database, entities: int) -> Iterator[Race]:
    """The size is the point of this entry, so it ignores `entities`."""
    target = 2 if isinstance(database, SQLite) else None
    contenders = [
        Contender("SQL", by_hand(database, history=False)),
        Contender("entitydb", with_entitydb(database, history=False)),
        Contender("SQL + keyed log", by_hand(database, history=True)),
        Contender("entitydb + history", with_entitydb(database, history=True)),
    ]
    ratios = [
        Ratio("entitydb", "SQL", target),
        Ratio("entitydb + history", "SQL + keyed log", target),
    ]
    if isinstance(database, SQLite):
        for suffix, history in (("", False), (" + history", True)):
            contenders.append(Contender(f"same statements{suffix}", replayed(database, history)))
            ratios.append(Ratio(f"entitydb{suffix}", contenders[-1].name, target))
    yield Race(
        f"ten systems on {ENTITIES} entities",
        contenders,
        ratios,
        turns=300,
        warm_up=10,  # psycopg prepares a statement when it has run five times
    )


def _entity(n: int) -> tuple[Any, ...]:
    """Give the components of an entity, in the order of `TABLES`."""
    place, speed = Position(n - 0.5, n % 10 + 0.25), Velocity(n % 7 + 0.3, n % 5 - 2.1)
    return place, speed, Health(n + 0.5), Fuel(n / 3), Age(n)


def _state(read: Callable[[str, str], Any]) -> list[list[tuple[object, ...]]]:
    """`read` takes a table and its columns, and gives the rows in the order of their ids."""
    columns = {table: ", ".join(f.name for f in fields(kind)) for table, kind in TABLES.items()}
    return [[tuple(row) for row in read(table, names)] for table, names in columns.items()]


@contextmanager
def _world(database: Database, history: bool) -> Iterator[World]:
    app, record_every = App(systems=SYSTEMS), 1 if history else None
    with database.target() as target, app.open(target, record_every=record_every) as world:
        world.spawn_many(_entity(n) for n in range(1, ENTITIES + 1))
        yield world


@contextmanager
def with_entitydb(database: Database, history: bool) -> Iterator[Simulation]:
    with _world(database, history) as world:

        def read(table: str, columns: str) -> Any:
            source = f"{table}_history WHERE tick = {world.tick}" if history else table
            return world.sql(f"SELECT {columns} FROM {source} ORDER BY game_object_id")

        yield saved_in(database, world, world.step, lambda: _state(read))


@contextmanager
def replayed(database: SQLite, history: bool) -> Iterator[Simulation]:
    """Send a copy of a save the very statements that a twin world, one tick ahead, has sent."""
    with _world(database, history) as twin, database.plain_connection() as db:
        source, sent = twin._store.db, list[tuple[str, dict[str, Any]]]()
        source.raw.backup(db)
        db.create_function("entitydb_fail", 2, lambda *_: 1 / 0)
        send = source._execute

        def noting(statement: Any, params: Any) -> Any:
            sent.append((statement.text, dict(params)))
            return send(statement, params)

        def lead() -> None:
            sent.clear()
            twin.step()

        def step() -> None:
            for sql, params in sent:
                db.execute(sql, params).fetchall()

        def read(table: str, columns: str) -> Any:
            return db.execute(f"SELECT {columns} FROM {table} ORDER BY game_object_id")

        source._execute = noting
        lead()
        yield Simulation(step, lambda: _state(read), tidy=lead)


@contextmanager
def by_hand(database: Database, history: bool) -> Iterator[Simulation]:
    """One UPDATE for each system and, with `history`, one copy of each table into its log."""
    copies = [f"INSERT INTO {t}_log SELECT {database.placeholder}, * FROM {t}" for t in TABLES]
    with database.plain_connection() as db:
        _load(database, db)
        ticks, execute = count(1), db.cursor().execute

        def step() -> None:
            execute(database.begin)
            for statement in STATEMENTS:
                execute(statement)
            if history:
                tick = (next(ticks),)
                for statement in copies:
                    execute(statement, tick)
            execute("COMMIT")

        def read(table: str, columns: str) -> Any:
            last = f"{table}_log WHERE tick = (SELECT max(tick) FROM {table}_log)"
            return db.execute(f"SELECT {columns} FROM {last if history else table} ORDER BY id")

        yield saved_in(database, db, step, lambda: _state(read))


def _load(database: Database, db: Any) -> None:
    types = {float: "double precision", int: "bigint"}
    for place, (table, kind) in enumerate(TABLES.items()):
        columns = ", ".join(f"{f.name} {types[f.type]}" for f in fields(kind))
        db.execute(f"CREATE TABLE {table} (id {database.key}, {columns}) {database.table_options}")
        db.execute(
            f"CREATE TABLE {table}_log (tick bigint, id bigint, {columns}, PRIMARY KEY (tick, id)) "
            + database.clustered
        )
        rows = [(n, *astuple(_entity(n)[place])) for n in range(1, ENTITIES + 1)]
        database.fill(db, table, rows)
        db.execute(f"ANALYZE {table}")
