"""Work that takes every row through Python: spawning in bulk, and a `python=True` system."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from importlib import import_module
from typing import Any

from benchmarks import movement
from benchmarks.crowd import Crowd
from benchmarks.databases import Database, Rows, SQLite, insert_each
from benchmarks.harness import Contender, Race, Ratio, Simulation
from benchmarks.movement import Position, Velocity
from entitydb import App, World, system

Numbers = list[tuple[int, float, float, float, float]]  # id, x, y, dx and dy


def spawn(database: Database, entities: int) -> Iterator[Race]:
    """Each turn fills a new database, whose tables exist before the clock starts."""
    crowd, on_sqlite = Crowd(entities), isinstance(database, SQLite)
    numbers = [(n, *position, *velocity) for n, position, velocity in crowd.start()]
    ours, bare = partial(_spawning, database, numbers), partial(_inserting, database, numbers)
    each = partial(insert_each, database)
    contenders = [
        Contender("executemany", bare(each)),
        Contender("spawn_many", ours(history=False)),
        Contender("spawn_many + history", ours(history=True)),
    ]
    target = 2 if on_sqlite else None
    ratios = [Ratio(name, "executemany", target) for name in ("spawn_many", "spawn_many + history")]
    if on_sqlite:
        contenders += [
            Contender("making tuples + executemany", bare(each, ready=False)),
            Contender("making components + spawn_many", ours(history=False, ready=False)),
        ]
        ratios.append(Ratio(contenders[-1].name, contenders[-2].name, target))
    else:
        contenders.append(Contender("COPY", bare(database.fill)))
        ratios.append(Ratio("spawn_many", "COPY"))
    turns = 5 if on_sqlite else 2
    yield Race(f"{entities:,} entities", contenders, ratios, turns, warm_up=0, unit="loads")


def frames(database: Database, entities: int) -> Iterator[Race]:
    """As `spawn`, from a data frame that is already made, and with history."""
    numbers = [(n, *position, *velocity) for n, position, velocity in Crowd(entities).start()]
    bare = _inserting(database, numbers, partial(insert_each, database))
    ours = [
        Contender(name, _spawning(database, numbers, history=True, library=library), library)
        for name, library in (("from pandas", "pandas"), ("from Polars", "polars"))
    ]
    on_sqlite = isinstance(database, SQLite)
    ratios = [Ratio(each.name, "executemany", 2 if on_sqlite else None) for each in ours]
    contenders, turns = [Contender("executemany", bare), *ours], 5 if on_sqlite else 2
    yield Race(f"{entities:,} rows", contenders, ratios, turns, warm_up=0, unit="loads")


def _spawning(
    database: Database, numbers: Numbers, history: bool, ready: bool = True, library: str = ""
) -> AbstractContextManager[Simulation]:
    """Spawn components, or with a `library`, one of its data frames."""
    app = App(components=[Position, Velocity])

    @contextmanager
    def empty() -> Iterator[World]:
        every = 1 if history else None
        with database.target() as target, app.open(target, record_every=every) as world:
            yield world

    def make() -> list[tuple[Position, Velocity]]:
        return [(Position(x, y), Velocity(dx, dy)) for _, x, y, dx, dy in numbers]

    def make_frame() -> object:
        _, *columns = map(list, zip(*numbers, strict=True))
        named = dict(zip(("x", "y", "dx", "dy"), columns, strict=True))
        return import_module(library).DataFrame(named)

    def read(world: World) -> list[tuple[object, ...]]:
        return [tuple(row) for row in world.sql(_ALL_ROWS.format(id="game_object_id"))]

    if library:
        return _loads(empty, make_frame, World.spawn_frame, read, ready)
    return _loads(empty, make, World.spawn_many, read, ready)


def _inserting(
    database: Database, numbers: Numbers, insert: Callable[..., None], ready: bool = True
) -> AbstractContextManager[Simulation]:
    @contextmanager
    def empty() -> Iterator[Any]:
        with database.plain_connection() as db:
            db.execute(f"CREATE TABLE game_object (id {database.key})")
            movement.create_tables(database, db)
            yield db

    def make() -> dict[str, Rows]:
        return {
            "game_object": [(n,) for n, _, _, _, _ in numbers],
            "position": [(n, x, y) for n, x, y, _, _ in numbers],
            "velocity": [(n, dx, dy) for n, _, _, dx, dy in numbers],
        }

    def write(db: Any, tables: dict[str, Rows]) -> None:
        db.execute(database.begin)
        for table, rows in tables.items():
            insert(db, table, rows)
        db.execute("COMMIT")

    return _loads(empty, make, write, lambda db: [*db.execute(_ALL_ROWS.format(id="id"))], ready)


_ALL_ROWS = """SELECT {id}, x, y, dx, dy FROM game_object
               LEFT JOIN position USING ({id}) LEFT JOIN velocity USING ({id}) ORDER BY {id}"""


@contextmanager
def _loads(
    empty: Callable[[], AbstractContextManager[Any]],
    make: Callable[[], Any],
    write: Callable[[Any, Any], object],
    read: Callable[[Any], object],
    ready: bool,
) -> Iterator[Simulation]:
    """Time `write` of what `make` gives, and `make` too unless the input is to be `ready`."""
    turn: dict[str, Any] = {}
    with ExitStack() as last:

        @contextmanager
        def afresh() -> Iterator[None]:
            last.close()
            turn["store"] = last.enter_context(empty())
            turn["input"] = make() if ready else None
            yield
            del turn["input"]  # or the garbage collector would walk it in the others' turns

        def step() -> None:
            if not ready:
                turn["input"] = make()
            write(turn["store"], turn["input"])

        # Each turn has a new connection, so there is no one server process to watch.
        yield Simulation(step, lambda: read(turn["store"]), lambda: None, afresh=afresh)


@system(python=True)
def move_in_python(pos: Position, vel: Velocity) -> None:
    pos.x += vel.dx
    pos.y += vel.dy


def python(database: Database, entities: int) -> Iterator[Race]:
    crowd, on_sqlite = Crowd(entities), isinstance(database, SQLite)
    bare, ours = "select, loop, executemany", "entitydb, python=True"
    yield Race(
        f"{entities:,} entities, history off",
        [
            Contender(bare, _looping(database, crowd)),
            Contender(ours, movement.with_entitydb(database, crowd, False, move_in_python)),
        ],
        [Ratio(ours, bare, 2 if on_sqlite else None)],
        turns=10 if on_sqlite else 2,
        warm_up=1,
    )


@contextmanager
def _looping(database: Database, crowd: Crowd) -> Iterator[Simulation]:
    """The loop works on bare tuples, and calls no function."""
    select = "SELECT id, x, y, dx, dy FROM position JOIN velocity USING (id)"
    update = movement.SAVE.replace("?", database.placeholder)
    with database.plain_connection() as db:
        movement.load(database, db, crowd)

        def step() -> None:
            db.execute(database.begin)
            moved = [(x + dx, y + dy, n) for n, x, y, dx, dy in db.execute(select)]
            db.cursor().executemany(update, moved)
            db.execute("COMMIT")

        yield movement.saved_in(
            database, db, step, lambda: movement.saved_positions(db, crowd, history=False)
        )
