"""Movement in archetype-ecs, which appends every entity's row to columnar storage in each tick."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.crowd import Crowd
from benchmarks.harness import Simulation

# Settings that could name a remote catalog, a collector of traces or a cluster.
OUTWARD = ("ARCHETYPE_", "ARCT_", "DAFT_", "LOGFIRE_", "OTEL_", "RAY_")


def stay_offline(folder: Path) -> None:
    """Call this before importing Daft, which reports each import unless it is told not to."""
    for name in [name for name in os.environ if name.startswith(OUTWARD)]:
        del os.environ[name]
    os.environ.update(
        DO_NOT_TRACK="1",
        DAFT_RUNNER="native",
        DAFT_PROGRESS_BAR="0",
        ARCHETYPE_CATALOG_DIR=str(folder / "catalog"),  # by default, in the user's home
    )


@contextmanager
def moving(crowd: Crowd) -> Iterator[Simulation]:
    with tempfile.TemporaryDirectory() as name:
        stay_offline(Path(name))
        with _world(crowd, Path(name)) as simulation:
            yield simulation


@contextmanager
def _world(crowd: Crowd, folder: Path) -> Iterator[Simulation]:
    from archetype import ArchetypeRuntime, AsyncProcessor, Component
    from daft import DataFrame, col

    class Position(Component):
        x: float
        y: float

    class Velocity(Component):
        dx: float
        dy: float

    class Movement(AsyncProcessor):
        components = (Position, Velocity)

        async def process(self, df: DataFrame, **_: Any) -> DataFrame:
            return df.with_columns(
                {
                    "position__x": col("position__x") + col("velocity__dx"),
                    "position__y": col("position__y") + col("velocity__dy"),
                }
            )

    with ArchetypeRuntime.sync() as runtime:
        world = runtime.world("movement", storage=folder / "store", processors=[Movement()])
        world.spawn_many(
            [
                [Position(x=x, y=y), *([Velocity(dx=v[0], dy=v[1])] if v else [])]
                for _, (x, y), v in crowd.start()
            ]
        )
        world.step()  # the first tick stores what was spawned, and runs no processor on it

        def state() -> list[tuple[int, float, float]]:
            last = world.query(Position).where(col("tick") == world.info().tick - 1)
            columns = last.select("entity_id", "position__x", "position__y").to_pydict()
            return sorted(zip(*columns.values(), strict=True))

        yield Simulation(world.step, state, disk_bytes=lambda: _size(folder))


def _size(folder: Path) -> int:
    """Leave out the catalog's write-ahead log, as the size of a SQLite save does."""
    files = (path for path in folder.rglob("*") if not path.name.endswith(("-wal", "-shm")))
    return sum(path.stat().st_size for path in files if path.is_file())
