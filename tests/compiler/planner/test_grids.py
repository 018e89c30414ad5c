"""`within` on a grid gives the brute-force answer, and from the grid's own index."""

import itertools
import math
import os
import random
from dataclasses import astuple

import pytest

from database_work import postgresql_reads, sqlite_work
from entitydb import App, Commands, Entity, Query, component, event, resource, system

EXAMPLES = int(os.environ.get("ENTITYDB_TEST_EXAMPLES", "8"))


@component(space=("x", "y"), unique=("x", "y"))
class Tile:
    x: int
    y: int
    kind: int = 0


@component(space=("x", "y", "z"), unique=("z", "x", "y"))
class Voxel:
    x: int
    y: int
    z: int


@component
class Wall:
    pass


@component
class Eye:
    x: float
    y: float
    radius: float
    seen: str = ""
    total: int = 0


@resource
class Size:
    width: float = 6.0
    height: float = 5.0


@event
class Seen:
    way: int
    by: Entity


def distance(point, centre, metric, wrap):
    offsets = []
    for p, c, size in zip(point, centre, wrap or [None] * len(point), strict=True):
        apart = abs(p - c) if size is None else abs(p % size - c % size)
        offsets.append(apart if size is None else min(apart, size - apart))
    if metric == "euclidean":
        return math.sqrt(sum(offset * offset for offset in offsets))
    return max(offsets) if metric == "chebyshev" else sum(offsets)


def ways(size):
    return [
        (Tile, "euclidean", None),
        (Tile, "chebyshev", (size.width, None)),
        (Tile, "euclidean", (size.width, size.height)),
        (Voxel, "chebyshev", (size.width, None, 2)),
        (Tile, "manhattan", (None, size.height)),
    ]


@system
def look(
    me: Entity,
    eye: Eye,
    size: Size,
    tiles: Query[Entity, Tile],
    voxels: Query[Entity, Voxel],
    cmd: Commands,
) -> None:
    for way, (kind, metric, wrap) in enumerate(ways(size)):
        at = (eye.x, eye.y) if kind is Tile else (eye.x, eye.y, 1)
        cells = tiles if kind is Tile else voxels
        for entity, _ in cells.without(Wall).within(at, eye.radius, metric=metric, wrap=wrap):
            cmd.emit(Seen(way, me), to=entity)
    near = tiles.within((eye.x, eye.y), eye.radius, wrap=(size.width, size.height))
    eye.total = sum(entity for entity, tile in near if tile.kind == me % 2)


def scatter(rng, number):
    """Most worlds suit the index. Some have cells past an edge, an odd size or a huge radius."""
    trouble = number % 8
    margin = 2 if trouble == 1 else 0
    places = list(itertools.product(range(-margin, 6), range(5 + margin)))
    rows = [[Tile(x, y, rng.randint(0, 1))] for x, y in rng.sample(places, 22)]
    rows += [[Voxel(x, y, rng.randint(0, 1))] for x, y in rng.sample(places, 12)]
    for row in rng.sample(rows, 5):
        row.append(Wall())
    radii = [0, 1, 1, 1.5, 2, math.sqrt(5), 3, 7, -1, *[1e300] * 4 * (trouble == 3)]
    for _ in range(8):
        x, y = (rng.randint(-14, 22) / rng.choice([1, 2, 2]) for _ in "xy")
        rows.append([Eye(x * (1e11 if trouble == 5 else 1), y, rng.choice(radii))])
    return rows, Size(6.5 if trouble == 7 else 6.0)


def check_world(world, size, asks_world):
    walls = {wall for wall, _ in world.query(Entity, Wall)}
    cells = {kind: dict(world.query(Entity, kind)) for kind in (Tile, Voxel)}
    expected = []
    for me, eye in world.query(Entity, Eye):
        for way, (kind, metric, wrap) in enumerate(ways(size)):
            at = (eye.x, eye.y) if kind is Tile else (eye.x, eye.y, 1)
            near = [
                entity
                for entity, cell in cells[kind].items()
                if distance(astuple(cell)[: len(at)], at, metric, wrap) <= eye.radius
            ]
            expected += [(me, way, entity) for entity in near if entity not in walls]
            if asks_world:
                found = world.query(Entity, kind).within(at, eye.radius, metric=metric, wrap=wrap)
                assert [entity for entity, _ in found] == near
            if way == 2:
                assert eye.total == sum(e for e in near if cells[Tile][e].kind == me % 2)
    sql = 'SELECT "by", way, game_object_id FROM seen WHERE tick = :t ORDER BY 1, 2, 3'
    assert [tuple(row) for row in world.sql(sql, t=world.tick)] == expected


LOOKING = App(systems=[look], resources=[Size()])


@pytest.mark.parametrize("how", ["sqlite", "python", "postgresql"])
def test_within_gives_the_brute_force_answer(how, request):
    target = request.getfixturevalue("postgres_target")() if how == "postgresql" else ":memory:"
    with LOOKING.open(target, python=how == "python", record_every=None) as world:
        for number in range(EXAMPLES):
            rows, size = scatter(random.Random(number), number)
            with world.transaction():
                world.execute("DELETE FROM game_object")
                world.spawn_many(rows)
                world.set_resource(size)
                world.step()
                check_world(world, size, asks_world=how != "python")


@system
def count_around(eye: Eye, tiles: Query[Tile]) -> None:
    eye.total = tiles.within((eye.x, eye.y), eye.radius).count()
    if best := tiles.within((eye.x, eye.y), 2, wrap=(200, 200)).order_by(lambda t: -t.x).first():
        eye.total += best[0].x


def map_of(target, side):
    world = App(systems=[count_around]).open(target, record_every=None)
    world.spawn_many(Tile(x, y) for x in range(side) for y in range(side))
    world.spawn_many([Eye(0, 0, 1), Eye(9, 5, 2), Eye(17, 17, 1)])
    world.step()
    return world


@pytest.mark.parametrize("asker", ["system", "query"])
def test_the_work_does_not_grow_with_the_grid(asker):
    def work(side):
        with map_of(":memory:", side) as world:
            near = world.query(Tile).within((5, 5), 1, wrap=(200, 200))
            return sqlite_work(world, world.step if asker == "system" else near.count)

    small, large = work(20), work(100)
    assert large.writes == small.writes < 50
    assert large.steps <= 1.1 * small.steps


def test_postgresql_reads_only_the_cells_nearby(postgres_target):
    with map_of(postgres_target(), 70) as world:
        near = world.query(Tile).within((5, 5), 1, wrap=(200, 200))
        assert postgresql_reads(world, "tile", world.step) < 200
        assert postgresql_reads(world, "tile", lambda: list(near)) < 30
