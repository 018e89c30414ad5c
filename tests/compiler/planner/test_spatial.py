"""`within` and `nearest` give the brute-force answer, in systems and on `world.query`."""

import math
import os
import random
from dataclasses import astuple
from typing import NamedTuple

import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

from entitydb import (
    App,
    Commands,
    Entity,
    InvalidValue,
    Query,
    TickError,
    World,
    component,
    event,
    resource,
    system,
)
from playing import play_fixture

play = play_fixture()

EXAMPLES = int(os.environ.get("ENTITYDB_TEST_EXAMPLES", "8"))
METRICS = ("euclidean", "manhattan", "chebyshev")
REPEATS = 12  # world.query builds its index in memory after 8 searches of an unchanged world


@component(space=("x", "y"))
class Pos:
    x: float
    y: float


@component(space=("x", "y", "z"))
class Pos3:
    x: float
    y: float
    z: float


@component(space=("col", "line"))
class Cell:
    col: int
    line: int


@component
class Sense:
    radius: float = 0.0
    nearest: int = 0


@component
class Prey:
    pass


@event
class Saw:
    other: int


@resource
class Arena:
    metric: str = "euclidean"
    wraps: bool = False
    x: float = 1.0
    y: float = 1.0
    z: float = 1.0


def distance(a, b, metric="euclidean", wrap=None):
    offsets = [abs(float(p) - float(q)) for p, q in zip(a, b, strict=True)]
    for axis, size in enumerate(wrap or ()):
        if size:
            apart = abs(float(a[axis]) % size - float(b[axis]) % size)
            offsets[axis] = min(apart, size - apart)
    x, y, z = [*offsets, 0.0][:3]
    by_metric = (math.sqrt(x * x + y * y + z * z), x + y + z, max(offsets))
    return by_metric[METRICS.index(metric)]


def brute_force(points, at, radius, metric="euclidean", wrap=None):
    """Give the ids within the radius, and the nearest id or 0."""
    measured = [(distance(point, at, metric, wrap), entity) for entity, point in points.items()]
    return [entity for d, entity in measured if d <= radius], min(measured, default=(0, 0))[1]


class Scene(NamedTuple):
    points: list  # of three coordinates and a radius; a plane ignores the third
    metric: str = "euclidean"
    wrap: tuple | None = None

    def fill(self, world, kind):
        """Replace the world's entities; give each one's coordinates and radius, and the wrap."""
        axes, convert = 3 if kind is Pos3 else 2, round if kind is Cell else float
        rows = [(kind(*map(convert, point[:axes])), Sense(point[3])) for point in self.points]
        world.execute("DELETE FROM game_object")
        made = dict(zip(world.spawn_many(rows), rows, strict=True))
        points = {entity: astuple(at) for entity, (at, _) in made.items()}
        radii = {entity: sense.radius for entity, (_, sense) in made.items()}
        return points, radii, self.wrap and self.wrap[:axes]


coordinates = st.one_of(
    st.integers(-4, 4),
    st.integers(-60, 60).map(lambda n: n / 10),
    st.floats(-50, 50).map(lambda x: x if abs(x) > 1e-30 else 0.0),
    st.sampled_from([1e9, -1e15, 1e-9, -1e-20]),
)
radii = st.sampled_from([0, 0.1, 0.3, 1, 2, 5, 30, 1e12, -1]) | st.floats(0.001, 10)
sizes = st.sampled_from([1.0, 0.7, 4.0, 10.0, 100.0])
scenes = st.builds(
    Scene,
    st.lists(st.tuples(coordinates, coordinates, coordinates, radii), min_size=2, max_size=20),
    st.sampled_from(METRICS),
    st.none() | st.tuples(sizes, sizes, sizes),
)
LATTICE = [(x, y, x * y % 3, 1 + x % 2) for x in range(-2, 3) for y in range(-2, 2)]
HARD_SCENES = [
    Scene([(0, 0, 0, 1)]),
    Scene([(1, 1, 1, 0)] * 15 + [(1, 2, 1, 0)]),
    Scene([*LATTICE, (1e15, -1e15, 1e15, 1), (-1e9, 0, 0, 2e9)]),
    Scene(LATTICE, "manhattan", (5.0, 4.0, 3.0)),
    Scene([(*point[:3], 50) for point in LATTICE], "chebyshev", (4.0, 4.0, 4.0)),
    Scene([(-1e-20, 0, 0, 0), (0, 10, 0, 0), (9.9, -0.1, 5, 0.2)], wrap=(10.0, 10.0, 10.0)),
]


def for_scenes(check):
    for scene in HARD_SCENES:
        check = example(scene)(check)
    seed(EXAMPLES)(settings(max_examples=EXAMPLES)(given(scenes)(check)))()


def looker(kind):
    def look(me, at, sense, others, cmd, metric, wrap):
        for other, _ in others.within(at, sense.radius, metric=metric, wrap=wrap):
            cmd.emit(Saw(other), to=me)
        best = others.nearest(at, metric=metric, wrap=wrap)
        sense.nearest = best[0] if best else 0

    @system
    def search(
        me: Entity, at: kind, sense: Sense, others: Query[Entity, kind], arena: Arena, cmd: Commands
    ):
        size = (arena.x, arena.y, arena.z) if kind is Pos3 else (arena.x, arena.y)
        for metric in ("euclidean", "manhattan", "chebyshev"):
            if arena.metric == metric and arena.wraps:
                look(me, at, sense, others, cmd, metric, size)
            elif arena.metric == metric:
                look(me, at, sense, others, cmd, metric, None)

    return search


@pytest.mark.parametrize("kind", [Pos, Pos3, Cell])
def test_systems_find_what_brute_force_finds(play, kind):
    def check(scene):
        points, radii, wrap = scene.fill(world, kind)
        world.set_resource(Arena(scene.metric, bool(wrap), *scene.wrap or ()))
        world.step()
        seen = world.sql("SELECT game_object_id, other FROM saw WHERE tick = :t", t=world.tick)
        seen = sorted(map(tuple, seen))
        for me, sense in world.query(Entity, Sense):
            others = {entity: point for entity, point in points.items() if entity != me}
            found = [other for caller, other in seen if caller == me], sense.nearest
            assert found == brute_force(others, points[me], radii[me], scene.metric, wrap)

    world = play(looker(kind), record_every=None)
    for_scenes(check)


def ask(world, kind, at, radius, **how):
    query = world.query(Entity, kind)
    best = query.nearest(at, **how)
    return [entity for entity, _ in query.within(at, radius, **how)], best[0] if best else 0


@pytest.mark.parametrize("kind", [Pos, Pos3, Cell])
def test_world_queries_find_what_brute_force_finds(target, kind):
    def check(scene):
        points, radii, wrap = scene.fill(world, kind)
        for entity in (list(points) * REPEATS)[:REPEATS]:
            at = tuple(x + entity % 2 * 0.5 for x in points[entity])
            found = ask(world, kind, at, radii[entity], metric=scene.metric, wrap=wrap)
            assert found == brute_force(points, at, radii[entity], scene.metric, wrap)

    with App().open(target, record_every=None) as world:
        for_scenes(check)


def test_searches_see_every_kind_of_write_between_them(target, client):
    @system
    def jump(pos: Pos):
        pos.x = -pos.x

    def check():
        points = {entity: astuple(pos) for entity, pos in world.query(Entity, Pos)}
        for _ in range(REPEATS // 2):
            assert ask(world, Pos, (3, 0), 1.5) == brute_force(points, (3, 0), 1.5)

    with App(systems=[jump]).open(target) as world, client(target) as db:
        ids = world.spawn_many([(Pos(x, 0),) for x in range(-20, 20)])
        for write in [
            lambda: world.add(ids[0], Pos(3, 0)),
            lambda: setattr(world[ids[1]][Pos], "x", 2.5),
            lambda: world.despawn(ids[0]),
            lambda: world.spawn(Pos(3, 1)),
            lambda: world.execute("UPDATE pos SET x = x + 7"),
            lambda: db.execute("UPDATE pos SET x = x - 11"),
            lambda: db.execute("DELETE FROM game_object WHERE game_object_id BETWEEN 25 AND 30"),
            world.step,
        ]:
            check()
            write()
        check()
        with pytest.raises(KeyError), world.transaction():
            world.execute("UPDATE pos SET x = x + 5")
            check()
            raise KeyError
        check()


def test_a_world_system_searches_its_own_writes(target):
    found = []

    @system
    def herd(world: World):
        for entity in range(1, 4):
            world.add(entity, Pos(100 - entity, 0))
            found.append({ask(world, Pos, (90, 0), 0)[1] for _ in range(REPEATS // 2)})

    with App(systems=[herd]).open(target) as world:
        world.spawn_many([(Pos(x, 0),) for x in range(20)])
        world.step()
    assert found == [{1}, {2}, {3}]


def test_the_past_is_searched_as_it_stood(target):
    with App().open(target) as world:
        near, far = world.spawn(Pos(0, 0)), world.spawn(Pos(9, 0))
        world.step(2)
        world.add(near, Pos(50, 0))
        for searched, expected in [(world, ([], far)), (world.at(1), ([near], near))] * 2:
            for _ in range(REPEATS // 2):
                assert ask(searched, Pos, (0, 0), 1) == expected


def test_nearest_looks_past_any_number_of_rows_that_filters_reject(play):
    @system
    def stalk(pos: Pos, sense: Sense, others: Query[Entity, Pos]):
        best = others.having(Prey).where(lambda _, at: at.y >= 0).nearest(pos)
        sense.nearest = best[0] if best else 0

    world = play(stalk)
    hunter = world.spawn(Pos(0, 0), Sense())
    world.spawn_many([(Pos(n % 40, -1 - n // 40), Prey()) for n in range(1100)])
    world.spawn(Pos(0, 1))
    prey = world.spawn(Pos(1e7, 0), Prey())
    world.step()
    assert world.get(hunter, Sense).nearest == prey
    query = world.query(Entity, Pos).having(Prey).where(lambda _, at: at.y >= 0)
    assert {query.nearest((0, 0))[0] for _ in range(REPEATS)} == {prey}


def test_clusters_of_very_different_density_agree_with_brute_force(play):
    @system
    def look(pos: Pos, sense: Sense, others: Query[Entity, Pos]):
        best = others.nearest(pos)
        sense.nearest = best[0] if best else 0
        sense.radius = others.within(pos, sense.radius).count()

    rng = random.Random(1)
    spreads = [0.001] * 60 + [1.0] * 60 + [1000.0] * 30
    rows = [(Pos(rng.gauss(0, s), rng.gauss(0, s)), Sense(s / 2)) for s in spreads]
    world = play(look)
    points = dict(zip(world.spawn_many(rows), (astuple(pos) for pos, _ in rows), strict=True))
    world.step()
    for (me, sense), spread in zip(world.query(Entity, Sense), spreads, strict=True):
        others = {entity: point for entity, point in points.items() if entity != me}
        near, nearest = brute_force(others, points[me], spread / 2)
        assert (sense.radius, sense.nearest) == (len(near), nearest)


def test_a_search_later_in_the_tick_sees_a_move(play):
    @system(having=[Prey])
    def flee(pos: Pos):
        pos.x += 100

    def count(pos: Pos, sense: Sense, others: Query[Pos]):
        sense.nearest = sense.nearest * 10 + others.within(pos, 2).count()

    systems = [system(name="early")(count), flee, system(name="late")(count)]
    world = play(*systems)
    here, there = world.spawn(Pos(0, 0), Sense()), world.spawn(Pos(100, 0), Sense())
    world.spawn(Pos(1, 0), Prey())
    world.step()
    assert [world.get(entity, Sense).nearest for entity in (here, there)] == [10, 1]


def test_an_infinite_radius_reaches_everything(play):
    @system
    def look(pos: Pos, sense: Sense, others: Query[Pos]):
        sense.nearest = others.within(pos, math.inf).count()
        sense.radius = others.within(pos, math.inf, wrap=(5, 5)).count()

    world = play(look)
    world.spawn_many([(Pos(x, -x), Sense()) for x in (0, 1, 1e12)])
    world.step()
    assert list(world.query(Sense)) == [(Sense(2, 2),)] * 3
    assert {world.query(Pos).within((0, 0), math.inf).count() for _ in range(REPEATS)} == {3}


def test_a_world_of_no_size_fails_the_tick(play):
    @system
    def look(pos: Pos, sense: Sense, others: Query[Pos], arena: Arena):
        sense.nearest = others.within(pos, 1, wrap=(arena.x, arena.y)).count()

    world = play(look)
    world.set_resource(Arena(x=0))
    world.spawn(Pos(0, 0), Sense())
    with pytest.raises(TickError, match="wrap must be positive"):
        world.step()


@pytest.mark.parametrize(
    ("search", "message"),
    [
        (lambda q: q(Sense).within((0, 0), 1), "no spatial component"),
        (lambda q: q(Pos, Cell).nearest((0, 0)), "Both Pos and Cell are spatial"),
        (lambda q: q(Pos).within((0, 0, 0), 1), "needs 2 numbers"),
        (lambda q: q(Pos).within(Sense(), 1), "spatial component or a tuple"),
        (lambda q: q(Pos).within((0, math.nan), 1), "coordinate"),
        (lambda q: q(Pos).within((0, 0), None), "radius"),
        (lambda q: q(Pos).within((0, 0), math.nan), "radius"),
        (lambda q: q(Pos).within((0, 0), 1).within((1, 1), 1), "one within"),
        (lambda q: q(Pos).nearest((0, 0), metric="taxi"), "euclidean, manhattan, chebyshev"),
        (lambda q: q(Pos).nearest((0, 0), wrap=10), "world's size"),
        (lambda q: q(Pos).nearest((0, 0), wrap=(10, 0)), "must be positive"),
    ],
)
def test_a_bad_search_is_explained(search, message):
    with App().open() as world, pytest.raises(InvalidValue, match=message):
        search(world.query)


def test_one_axis_may_wrap_alone(play):
    @system
    def look(me: Entity, pos: Pos, sense: Sense, others: Query[Entity, Pos], cmd: Commands) -> None:
        for other, _ in others.within(pos, 2, wrap=(10, None)):
            cmd.emit(Saw(other), to=me)
        best = others.nearest(pos, metric="manhattan", wrap=(None, 10))
        sense.nearest = best[0] if best else 0

    draw = random.Random(4).uniform
    points = {entity: (draw(-2, 12), draw(-2, 12)) for entity in range(1, 41)}
    world = play(look)
    world.spawn_many((Pos(*point), Sense()) for point in points.values())
    world.step()
    for me, at in points.items():
        others = {entity: point for entity, point in points.items() if entity != me}
        near = [e for e, point in others.items() if distance(point, at, wrap=(10, None)) <= 2]
        best = min(others, key=lambda e: distance(others[e], at, "manhattan", (None, 10)))
        saw = world.sql("SELECT other FROM saw WHERE game_object_id = :me ORDER BY 1", me=me)
        assert ([other for (other,) in saw], world.get(me, Sense).nearest) == (near, best)
        found = world.query(Entity).having(Pos).within(at, 2, wrap=(10, None))
        assert [entity for (entity,) in found] == sorted([me, *near])
