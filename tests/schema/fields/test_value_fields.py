"""Fields that hold a frozen dataclass, a named tuple or a fixed tuple."""

import math
import pickle
import sqlite3
from dataclasses import dataclass, make_dataclass
from datetime import date
from typing import NamedTuple
from uuid import UUID

import psycopg
import pytest
from voyage import Coat, Coins, Course, Papers, Rig, Sea, Ship, Wreck, app, setup

from entitydb import (
    App,
    Commands,
    CompileError,
    DeclarationError,
    Entity,
    InvalidValue,
    Query,
    TickError,
    Vec2,
    World,
    component,
    field,
    system,
)

TICKS = 4


def state(world):
    return list(world.query(Entity, Ship | None, Papers | None, Wreck | None)), world.resource(Sea)


@pytest.fixture(scope="module")
def expected():
    """The state and checksum of each tick, as Python plays it."""
    with app.open(":memory:", python=True) as world:
        world.step(TICKS)
        return [(state(world.at(t)), world.at(t).checksum()) for t in range(TICKS + 1)]


def test_the_game_does_what_its_rules_say(expected):
    rows = {entity: rest for entity, *rest in expected[TICKS][0][0]}
    assert 1 not in rows
    assert rows[4] == [None, None, Wreck(Vec2(0.5, 0))]
    ship, papers, _ = rows[2]
    assert ship.course == Course(Vec2(10, 10), date(1851, 1, 1), None)  # its pilot sank
    assert (ship.purse, papers.rig) == (Coins(1, 4), Rig.MANUAL)
    assert rows[3][0].course is None


def test_each_database_and_executor_records_forks_and_rewinds_alike(
    target, sqlite_target, python, expected
):
    with app.open(target, python=python) as world:
        world.step(TICKS)
        assert [(state(world.at(t)), world.at(t).checksum()) for t in range(TICKS + 1)] == expected
        with world.fork(sqlite_target(), at=2) as fork:
            assert fork.checksum() == expected[2][1]
            fork.step(TICKS - 2)
            assert fork.checksum() == expected[TICKS][1]
        world.rewind(1)
        assert state(world) == expected[1][0]
        assert world.verify() is None


def test_a_save_reads_with_no_code(sqlite_target):
    target = sqlite_target()
    app.open(target).close()
    with World.open(target) as world:
        ship, papers = world.get(3, "ship"), world.get(2, "papers")
        assert (ship.at - ship.course.detour).length() == 3
        assert (ship.course.by, ship.purse.gold, ship.hull) == (date(1900, 1, 1), 0, ("TAR", True))
        assert world.get(1, "ship").course is None
        assert (papers.serial, papers.rig) == (UUID(int=2**127), 7)
        assert pickle.loads(pickle.dumps(ship)) == ship
        near = world.query(Entity, "ship").within(ship, 1.5).where(lambda _, s: s.at.y > 0)
        assert [entity for entity, _ in near] == [2]


def test_queries_and_the_facade_take_values(target):
    with app.open(target) as world:
        ships, far = world.query(Entity, Ship), Vec2(2, 1)
        assert [e for e, _ in ships.within(far, 1)] == [2, 3]
        assert ships.nearest(Ship((0, 0.25)))[0] == 1
        assert [e for e, _ in ships.order_by(lambda _, s: (s.at - far).length())] == [2, 3, 1]
        assert [e for e, _ in ships.where(lambda _, s: s.course is None or s.at == (2, 0))] == [
            1,
            3,
        ]
        live = world[1][Ship]
        live.at += far
        live.course = Course((1, 2), date.max, Entity(2))
        assert world.get(1, Ship) == Ship(far, course=Course(Vec2(1, 2), date.max, Entity(2)))
        assert type(live.course.goal) is Vec2
        live.course = None
        assert tuple(
            *world.sql("SELECT at_x, course_goal_x FROM ship WHERE at_y = 1 AND at_x = 2")
        ) == (2, None)
        with pytest.raises(AttributeError):
            live.at.x = 5


def test_no_client_can_leave_a_value_half_there(target, client):
    app.open(target).close()
    with client(target) as db:
        for change, entity in [
            ("course_goal_y = NULL", 2),
            ("course_goal_x = NULL", 2),
            ("course_detour_x = 1", 2),
            ("course_pilot = 2", 1),
            ("course_detour_x = 1, course_detour_y = 1", 1),
        ]:
            with pytest.raises((sqlite3.Error, psycopg.Error), match="must be set with the rest"):
                db.execute(f"UPDATE ship SET {change} WHERE game_object_id = {entity}")
        db.execute("UPDATE ship SET course_detour_x = NULL, course_detour_y = NULL")


class Size(NamedTuple):
    w: float
    h: float


@pytest.mark.parametrize(
    ("ship", "message"),
    [
        (Ship(3), r"Ship.at must be Vec2, not 3"),
        (Ship((1, 2, 3)), "Ship.at must be Vec2"),
        (Ship(Size(1, 2)), "Ship.at must be Vec2"),
        (Ship(None), "Ship.at must be Vec2"),
        (Ship(Vec2(0, math.nan)), "Ship.at.y must be finite"),
        (Ship((0, 0), purse=(1, 2)), "Ship.purse must be Coins"),
        (Ship((0, 0), hull=(Coat.TAR,)), r"Ship.hull must be tuple\[one of TAR, PAINT, bool\]"),
        (Ship((0, 0), course=Course((None, None), date.min)), "Ship.course.goal.x must be a float"),
    ],
)
def test_a_bad_value_is_named(ship, message):
    with App().open(":memory:") as world:
        with pytest.raises(InvalidValue, match=message):
            world.spawn(ship)
        with pytest.raises(InvalidValue, match=message):
            world.spawn_many([(ship,)])


@component
class Aim:
    gap: float | None
    at: Vec2 | None = None
    home: Vec2 = Vec2(0, 0)


def lose_parts(aim: Aim):
    aim.at = Vec2(aim.gap, aim.gap)


def lose_whole(aim: Aim):
    aim.home = aim.at


def spawn_none(aim: Aim, cmd: Commands):
    cmd.spawn(Aim(1, home=aim.at))


def add_none(aim: Aim):
    aim.home += aim.at


def divide(aim: Aim):
    aim.home /= aim.home.x


@pytest.mark.parametrize("rule", [lose_parts, lose_whole, spawn_none, add_none, divide])
def test_what_fails_in_python_fails_the_tick(rule, python):
    with App([system(rule)]).open(":memory:", python=python) as world:
        world.spawn(Aim(None))
        with pytest.raises(TickError) as caught:
            world.step()
        assert "vectors.py" not in str(caught.value) or python
        assert list(world.query(Aim)) == [(Aim(None),)]


def assign_part(ship: Ship):
    ship.at.x = 1


def wrong_class(ship: Ship):
    ship.at = Size(1, 2)


def square(ship: Ship):
    ship.at *= ship.at


def add_number(ship: Ship):
    ship.at += 1


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (assign_part, r"A value cannot change.*_replace\(x="),
        (wrong_class, "Ship.at holds Vec2, not a Size"),
        (square, "does not work on a Vec2 and a Vec2"),
        (add_number, r"test_value_fields.py.*'ship.at \+= 1'"),
    ],
)
def test_a_mistake_is_refused_at_the_users_line(rule, message):
    with pytest.raises(CompileError, match=message):
        App([system(rule)])


@dataclass
class Loose:
    n: int


@dataclass(frozen=True)
class Chain:
    rest: "Chain | None"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"v": Loose}, r"Make it a @dataclass\(frozen=True\)"),
        ({"v": Ship}, "has a table of its own"),
        ({"v": Chain}, "cannot hold its own type"),
        ({"v": tuple[int, ...]}, "fixed length"),
        ({"v": tuple[list[int], int]}, r"Bad.v.0 is a list"),
        ({"v": tuple[int | None] | None}, "could not tell the two apart"),
        ({"v": tuple[Entity, int] | None}, "Bad.v.0 must say what happens"),
        ({"v": Vec2, "v_x": int}, "would share the column 'v_x'"),
        ({"v": tuple[complex]}, "Bad.v.0 cannot be stored as complex"),
    ],
)
def test_a_value_that_columns_cannot_hold_is_refused(fields, message):
    with pytest.raises(DeclarationError, match=message):
        component(make_dataclass("Bad", fields.items()))


@component(space=("box.0.x", "box.0.y"))
class Leash:
    held: tuple[Entity, float] | None = field(on_despawn="cascade")
    box: tuple[Vec2, Vec2] = field(default_factory=lambda: (Vec2(1, 2), Vec2(3, 4)), index=True)


@pytest.mark.parametrize("options", [{}, {"python": True}, {"turns": "ordered"}], ids=str)
def test_a_reference_inside_a_value_keeps_its_rule(options):
    @system(**options)
    def cut(me: Entity, leash: Leash, others: Query[Leash], cmd: Commands):
        if leash.held is None and others.within(leash, 0).count():
            cmd.despawn(me)
            cmd.spawn(Leash(None, (leash.box[1], leash.box[0])))

    with App([cut]).open(":memory:") as world:
        world.spawn(Leash((world.spawn(Leash(None)), 1.5)))
        world.step()
        assert list(world.query(Leash)) == [(Leash(None, ((3, 4), (1, 2))),)]


def test_a_new_entity_can_be_part_of_a_value(python):
    @system
    def tether(leash: Leash, ship: Ship, cmd: Commands):
        leash.held = (cmd.spawn(Wreck(ship.at)), 2)
        cmd.spawn(Leash(leash.held))

    with App([tether]).open(":memory:", python=python) as world:
        world.spawn(Leash(None), Ship(Vec2(0, 0)))
        world.step()
        assert [leash.held for (leash,) in world.query(Leash)] == [(2, 2), (2, 2)]
        world.despawn(2)
        assert list(world) == []


def test_turns_see_the_values_that_earlier_turns_left(target):
    @system(turns="ordered")
    def shove(me: Entity, ship: Ship, papers: Papers, ships: Query[Ship], cmd: Commands):
        for (other,) in ships.within(ship, 1.5):
            other.at += Vec2(5, 0)
        papers.rig |= Rig.OARS
        if me == 1:
            cmd.despawn(me)

    with App([shove], setup=setup).open(target) as world:
        world.step()
        (second, papers), (third, _) = world.query(Ship, Papers)
        assert (second.at, third.at, papers.rig) == ((6, 1), (2, 0), Rig(7))
        assert (second.course.pilot, third.course.goal) == (None, (9, 0))
        assert world.verify() is None


def test_vec2_is_a_vector():
    v = Vec2(3, 4)
    assert (v + v, v - (1, 1), (1, 1) - v, (1, 1) + v) == ((6, 8), (2, 3), (-2, -3), (4, 5))
    assert (v * 2, 2 * v, v / 2, -v) == ((6, 8), (6, 8), (1.5, 2), (-3, -4))
    assert (v.length(), v.dot((2, 1)), v.normalized()) == (5, 10, (0.6, 0.8))
    assert Vec2(0, 0).normalized() == (0, 0)
    assert v.rotated(math.pi / 2) == pytest.approx((-4, 3))
    coordinates = [1, 2]
    coordinates += v
    assert coordinates == [1, 2, 3, 4]
    with pytest.raises(TypeError):
        v * v
