"""The change feed: the cost of a batch as the world grows, and of waiting for one."""

import multiprocessing
import random
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from statistics import quantiles

from benchmarks import report
from benchmarks.databases import Database
from benchmarks.harness import Contender, Race, Ratio, Simulation, Timing, Turn
from entitydb import App, World, component, system

_IDLE_SECONDS = 3.0


@component
class Spot:
    x: float = 0.0
    y: float = 0.0


@component
class Mover:
    pass


@system(having=[Mover])
def move(spot: Spot) -> None:
    spot.x += 1


app = App(systems=[move])


def races(database: Database, entities: int) -> Iterator[Race]:
    few, many = max(entities // 10, 20), max(entities * 10, 20)
    changes = min(100, few // 10)
    contenders = [Contender(f"among {n:,}", _following(database, n, changes)) for n in (few, many)]
    ratio = Ratio(contenders[1].name, contenders[0].name, at_most=2)
    yield Race(f"{changes} changes, half by a tick", contenders, [ratio], 50, unit="batches")
    woken = [Contender("from another process's commit", _waiting(database, idle=0))]
    yield Race("until wait returns", woken, [], 50, 1, "commits", appendix=_slowest)
    seconds = _IDLE_SECONDS * min(1, entities / 100_000)
    idle = [Contender("with no commit", _waiting(database, seconds))]
    yield Race("an idle waiter", idle, [], 3, 1, "waits", appendix=_share_of_core)


@contextmanager
def _following(database: Database, entities: int, changes: int) -> Iterator[Simulation]:
    """The changed entities are spread over the whole table, and a second handle follows them."""
    with database.target() as target, app.open(target) as world:
        ids = world.spawn_many([Spot()] * entities)[:: entities // changes][:changes]
        for entity in ids[::2]:
            world.add(entity, Mover())
        world.step()
        with World.open(target) as save:
            cursors, values = [save.changes(Spot).cursor], []

            def write() -> None:
                world.step()
                with world.transaction():
                    for entity in ids[1::2]:
                        world[entity][Spot].y += 1

            def follow() -> None:
                batch = save.changes(Spot, since=cursors[-1])
                values.append([value for _, _, value in batch])
                cursors.append(batch.cursor)

            write()
            yield Simulation(follow, lambda: values, tidy=write)


@cache
def _writer(target: str) -> World:
    return app.open(target)


def _commit(target: str, pause: float) -> float:
    """Write from another process, and give the time just before the commit."""
    world = _writer(target)
    time.sleep(pause)
    with world.transaction():
        world.spawn()
        return time.time()


@dataclass
class _Waiter:
    world: World
    target: str
    other: ProcessPoolExecutor
    idle: float

    def take_turn(self) -> Turn:
        cursor = self.world.changes().cursor
        began, cpu = time.time(), time.process_time()
        if self.idle:
            self.world.wait(cursor, self.idle)
            wall = time.time() - began
            return Turn(wall, time.process_time() - cpu, wall)
        # By then a waiter that polls has slowed to its longest interval.
        committed = self.other.submit(_commit, self.target, random.uniform(0.25, 0.3))
        self.world.wait(cursor)
        wall = time.time() - committed.result()
        return Turn(wall, None, wall)

    def state(self) -> None:
        pass

    disk_bytes = peak_bytes = state


@contextmanager
def _waiting(database: Database, idle: float) -> Iterator[_Waiter]:
    spawning = multiprocessing.get_context("spawn")
    with (
        database.target() as target,
        app.open(target) as world,
        ProcessPoolExecutor(1, spawning) as other,
    ):
        yield _Waiter(world, target, other, idle)


def _slowest(timings: Mapping[str, Timing], targets: bool) -> str:
    (timing,) = timings.values()
    if len(timing.wall) < 10:
        return ""
    return f"Nine in ten took at most {report.milliseconds(quantiles(timing.wall, n=10)[-1])} ms."


def _share_of_core(timings: Mapping[str, Timing], targets: bool) -> str:
    (timing,) = timings.values()
    share = sum(turn.cpu or 0 for turn in timing.turns) / sum(timing.wall)
    verdict = f" Target {report.verdict('under 1%', share < 0.01)}." if targets else ""
    return f"The waiting process took {share:.2%} of a core.{verdict}"
