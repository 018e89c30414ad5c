"""Jobs whose cost could grow with the square of their size, each at one size and at ten times."""

import runpy
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.databases import Database, PostgreSQL, scalar_on
from benchmarks.harness import FULL_SIZE, Contender, Disagreement, Race, Ratio, Simulation
from entitydb import App, World, component, system
from entitydb.schema.systems import System

MOST = 15  # times the cost, for ten times the size
ROWS = 200


@component
class Dial:
    a: int = 0
    b: int = 1


@system
def turn(dial: Dial) -> None:
    dial.a += dial.b


class Job(NamedTuple):
    """Work that is ready to be done once."""

    run: Callable[[], object]
    succeeded: Callable[[], bool]
    on: Any = None  # the world or plain connection, whose server's time counts too


Case = Callable[[Database, int], AbstractContextManager[Job]]


def races(database: Database, entities: int) -> Iterator[Race]:
    def race(title: str, full: int, case: Case, by_hand: Case | None = None) -> Race:
        size = max(full * entities // FULL_SIZE, 2)
        contenders, ratios = list[Contender](), list[Ratio]()
        for name, each, most in (("entitydb", case, MOST), ("SQL", by_hand, None)):
            if each:
                few, many = (
                    Contender(f"{name}, {n:,}", _repeated(database, partial(each, database, n)))
                    for n in (size, 10 * size)
                )
                contenders += [few, many]
                ratios.append(Ratio(many.name, few.name, at_most=most))
        return Race(title, contenders, ratios, turns=3, warm_up=0, unit="runs", check=_succeeded)

    yield race("types created on first use", 20, _new_types)
    yield race("first tick of sequential ifs", 10, _sequential_ifs)
    if isinstance(database, PostgreSQL):  # which keeps each version of a row until the commit
        yield race("systems that update one table", 20, _many_systems, _updates_by_hand)
        yield race("ticks in one transaction", 100, _one_transaction, _updates_by_hand)
    else:
        yield race("verify of ticks with inputs, two of them recorded", 1000, _verify)
        yield race("compiling draws in a constant loop", 100, partial(_compiling, _DRAWS))
        yield race("compiling any over a constant range", 100, partial(_compiling, _ANY))


@contextmanager
def _repeated(
    database: Database, prepare: Callable[[], AbstractContextManager[Job]]
) -> Iterator[Simulation]:
    """Prepare a job anew for each turn, and time only the job."""
    job: Job
    clock: Callable[[], float | None]
    outcomes: list[bool] = []

    @contextmanager
    def afresh() -> Iterator[None]:
        nonlocal job, clock
        with prepare() as job:
            clock = time.process_time if job.on is None else database.cpu_clock(scalar_on(job.on))
            yield
            outcomes.append(job.succeeded())

    yield Simulation(lambda: job.run(), lambda: all(outcomes), lambda: clock(), afresh=afresh)


def _succeeded(states: Mapping[str, bool]) -> str:
    if failed := [name for name, succeeded in states.items() if not succeeded]:
        raise Disagreement(f"'{failed[0]}' gave a wrong result.")
    return "Each job gave the right result."


@contextmanager
def _written(bodies: list[str]) -> Iterator[list[System]]:
    """Make a system of each body. The compiler reads their source, so it goes in a file."""
    head = "@system\ndef rule{}(dial: Dial, rng: Random) -> None:\n    "
    source = "\n".join(head.format(n) + body for n, body in enumerate(bodies))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rules.py")
        path.write_text(f"from entitydb import Random, system\n{source}\n", "utf-8")
        found = runpy.run_path(str(path), {"Dial": Dial})
        yield [found[f"rule{n}"] for n in range(len(bodies))]


@contextmanager
def _dials(database: Database, rules: list[System], rows: int, **options: Any) -> Iterator[World]:
    with database.target() as target, App(rules).open(target, **options) as world:
        world.spawn_many([Dial()] for _ in range(rows))
        yield world


def _all_at(source: Any, value: int) -> bool:
    return bool(scalar_on(source)(f"SELECT count(*) = 0 FROM dial WHERE a <> {value}"))


@contextmanager
def _new_types(database: Database, count: int) -> Iterator[Job]:
    # With new names, no run finds the statements that an earlier one compiled.
    names = [f"Kind{uuid.uuid4().hex}" for _ in range(count)]
    types: list[Any] = [component(type(n, (), {"__annotations__": {"a": int}})) for n in names]
    with database.target() as target, App().open(target) as world:
        yield Job(lambda: [world.spawn(t(1)) for t in types], lambda: len(world) == count, world)


@contextmanager
def _sequential_ifs(database: Database, count: int) -> Iterator[Job]:
    step = "if dial.a < dial.b:\n        dial.a += 2\n    else:\n        dial.b += 3"
    with _written(["\n    ".join([step] * count)]) as rules, _dials(database, rules, 1) as world:
        a, b = 0, 1
        for _ in range(count):
            a, b = (a + 2, b) if a < b else (a, b + 3)
        yield Job(world.step, lambda: world.get(1, Dial) == Dial(a, b), world)


@contextmanager
def _many_systems(database: Database, count: int) -> Iterator[Job]:
    with _written(["dial.a += dial.b"] * count) as rules, _dials(database, rules, ROWS) as world:
        world.step()  # which prepares the statements
        yield Job(world.step, lambda: _all_at(world, 2 * count), world)


@contextmanager
def _one_transaction(database: Database, ticks: int) -> Iterator[Job]:
    with _dials(database, [turn], ROWS) as world:

        def run() -> None:
            with world.transaction():
                world.step(ticks)

        yield Job(run, lambda: _all_at(world, ticks), world)


@contextmanager
def _updates_by_hand(database: Database, count: int) -> Iterator[Job]:
    with database.plain_connection() as db:
        columns = f"id {database.key}, a bigint, b bigint"
        db.execute(f"CREATE TABLE dial ({columns}) {database.table_options}")
        database.fill(db, "dial", [(n, 0, 1) for n in range(ROWS)])

        def run() -> None:
            for statement in (database.begin, *["UPDATE dial SET a = a + b"] * count, "COMMIT"):
                db.execute(statement)

        yield Job(run, lambda: _all_at(db, count), db)


@contextmanager
def _verify(database: Database, ticks: int) -> Iterator[Job]:
    with _dials(database, [turn], 1, record_every=ticks // 2) as world:
        for tick in range(ticks):
            world[1][Dial].b = tick
            world.step()
        differences: list[object] = []
        yield Job(lambda: differences.append(world.verify()), lambda: differences == [None])


_DRAWS = "for _ in range({}):\n        dial.a += rng.randint(0, 1)"
_ANY = "dial.b += any(dial.a % (n + 2) == 1 for n in range({}))"


@contextmanager
def _compiling(body: str, database: Database, turns: int) -> Iterator[Job]:
    with _written([body.format(turns)]) as rules:
        sql: list[str] = []
        yield Job(lambda: sql.append(App(rules).explain(rules[0])), lambda: "UPDATE" in sql[0])
