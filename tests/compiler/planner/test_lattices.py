"""A short search among whole coordinates goes by a stencil, and finds what Python finds."""

import os
import random

import pytest

from database_work import sqlite_work
from entitydb import App, Entity, Query, component, resource, system

EXAMPLES = int(os.environ.get("ENTITYDB_TEST_EXAMPLES", "8"))
BIGGEST = 2**63 - 1


@component(space=("x", "y"))
class Cell:
    x: int
    y: int


@component(space=("x", "y", "z"))
class Cube:
    x: int
    y: int
    z: int


@component
class Team:
    number: int = 0
    name: str = ""


@component
class Rank:
    level: int


@component
class Seen:
    square: int = 0
    diamond: int = 0
    circle: int = 0
    allies: int = 0
    last: int = 0


@resource
class Rules:
    radius: float = 1.0
    size: float = 5.0


def look(me: Entity, at: Cell, team: Team, seen: Seen, all_: Query[Entity, Team], rules: Rules):
    near = all_.within(at, rules.radius, metric="chebyshev")
    seen.square = sum(other * other for other, _ in near)
    ring = all_.within(at, rules.radius, metric="manhattan", wrap=(rules.size, None))
    seen.diamond = sum(other * other for other, _ in ring)
    torus = all_.within(at, rules.radius, wrap=(rules.size, 7))
    seen.circle = sum(other * other for other, _ in torus)
    seen.allies = sum(o * o for o, t in near if t.number == team.number and t.name == team.name)
    last = torus.order_by(lambda other, _: -other).first()
    seen.last = last[0] if last else 0


def look_in_depth(at: Cube, team: Team, seen: Seen, all_: Query[Entity, Rank | None], rules: Rules):
    near = all_.having(Cube).within((at.y, at.x, at.z + 1), rules.radius, wrap=(None, 4, 3))
    seen.circle = sum(other * other for other, _ in near)
    seen.allies = sum(o * o for o, rank in near if rank and rank.level == team.number)


def scenes():
    """Give a radius, a size, a shift of all coordinates, an outlier's place, and two teams."""
    for radius in (0, 1, 1.5, 2, 3, 4.9, 5, -1, 1e18):
        yield radius, 9, 0, 0, (0, 1)
    for size in (1, 2, 3, 4, 4.5):
        yield 1, size, 0, 0, (0, 1)
    for far in (10**9, -(2**31), 2**52, -(2**53) - 1, BIGGEST - 20):
        yield 2, 5, far, 0, (0, 1)
        yield 1, 5, 0, far, (-3, 1)
        yield 1, 5, 0, 0, (far, -far)
    draw = random.Random(EXAMPLES)
    for _ in range(EXAMPLES):
        yield (
            draw.uniform(0, 5),
            draw.randint(1, 12),
            draw.randint(-9, 9),
            draw.randint(-99, 99),
            (2, 5),
        )


@pytest.mark.parametrize(("rule", "kind"), [(look, Cell), (look_in_depth, Cube)])
def test_a_stencil_finds_what_python_finds(target, rule, kind):
    draw, axes = random.Random(1), 2 if kind is Cell else 3
    compiled, python = App([system(rule)]), App([system(python=True)(rule)])
    with compiled.open(target, record_every=None) as ours, python.open() as oracle:
        for radius, size, shift, outlier, teams in scenes():
            places = [
                [shift + draw.randint(-2, 9 - 2 * axes) for _ in range(axes)] for _ in range(24)
            ]
            rows = [
                [kind(*place), Team(draw.choice(teams), draw.choice("aab")), Seen()]
                + ([Rank(draw.choice(teams))] if n % 3 else [])
                for n, place in enumerate([*places, [outlier] * axes])
            ]
            rows.append([kind(*[BIGGEST - draw.randrange(9000)] * axes), Team()])  # does not ask
            for world in (ours, oracle):
                world.execute("DELETE FROM game_object")
                world.spawn_many(rows)
                world.set_resource(Rules(radius, size))
                world.step()
            assert list(ours.query(Seen)) == list(oracle.query(Seen)), (
                radius,
                size,
                shift,
                outlier,
            )


@pytest.mark.parametrize("wrap", [None, (20, 20)])
def test_a_stencil_spares_the_distances(wrap):
    @system
    def count(at: Cell, team: Team, seen: Seen, others: Query[Team]):
        near = others.within(at, 2, wrap=wrap)
        seen.allies = near.where(lambda other: other.number == team.number).count()

    def steps(team):
        with App([count]).open(record_every=None) as world:
            world.spawn_many((Cell(n % 20, n // 20), Team(team), Seen()) for n in range(400))
            world.step()
            return sqlite_work(world, world.step).steps

    assert steps(team=0) < 0.6 * steps(team=BIGGEST)  # a number that no cell can hold


@pytest.mark.parametrize("first_id", [2**40, 2**61])
def test_high_ids_leave_the_cells_apart(target, first_id):
    @system
    def count(at: Cell, seen: Seen, others: Query[Cell]):
        seen.square = others.within(at, 1, metric="chebyshev").count()

    with App([count]).open(target) as world:
        world.spawn(Cell(0, 0), Seen())
        world.execute(f"INSERT INTO game_object VALUES ({first_id})")
        world.spawn_many((Cell(x, 0), Seen()) for x in (1, 1, 2, 4))
        world.step()
        assert [seen.square for (seen,) in world.query(Seen)] == [2, 3, 3, 2, 0]
