"""Safe changes happen on open; all others are refused with the save untouched."""

import enum
import logging

import pytest

from entitydb import (
    App,
    Entity,
    InvalidValue,
    SQLError,
    World,
    component,
    enum_component,
    event,
    field,
    resource,
)
from migrating import contents, declare, refusal, rows, save

Team = enum.Enum("Team", "RED BLUE")
MoreTeams = enum.Enum("MoreTeams", "GREEN RED BLUE")
Reds = enum.Enum("Reds", "RED")


def test_each_safe_change_reaches_the_present_and_the_past_and_is_logged(target, caplog):
    Old = declare("Unit", x=int, hp=int, name=str, team=Team, side=Team, boss=Entity | None)
    save(target, Old(x=3, hp=9, name="a", team=Team.RED, side=Team.BLUE, boss=None))
    New = declare(
        "Actor",
        component(renamed_from="Unit"),
        left=(float, field(renamed_from=("first", "x"))),
        hp=int | None,
        name=(str, field(index=True)),
        team=MoreTeams,
        side=str,
        boss=int | None,
        speed=(float, 0.1),
        note=(str, "it's :x 100%"),
        key=(bytes, b"\0\xff"),
        bag=(list, field(default_factory=lambda: [1])),
        awake=(bool, True),
    )
    app = App(components=[New, declare("Wings")])
    expected = New(left=3.0, hp=9, name="a", team=MoreTeams.RED, side="BLUE", boss=None)
    with caplog.at_level(logging.INFO, "entitydb"), app.open(target) as world:
        assert world.get(1, New) == world.at(0).get(1, New) == expected
        assert type(world.at(0).get(1, New).left) is float
        wider = New(left=0.5, hp=None, name="b", team=MoreTeams.GREEN, side="?", boss=99)
        world.add(1, wider)
        world.step()
        assert world.at(1).get(1, New) == wider
        history = rows(world, 'SELECT tick, "left" FROM actor_history')
        assert history == [(0, 3.0), (1, 0.5), (2, 0.5)]
        assert world.verify() is None
    for told in ("unit to actor", "actor.x to left", "int becomes float", "an index", "add wings"):
        assert told in caplog.text
    caplog.clear()
    before = contents(target)
    with caplog.at_level(logging.INFO, "entitydb"):
        app.open(target).close()
    assert caplog.text == ""
    assert contents(target) == before


def test_resources_events_and_state_machines_change_too(target):
    Wind, Hit = declare("Wind", resource, speed=int), declare("Hit", event, power=int)
    Mood = enum_component(enum.Enum("Mood", "CALM"))
    with App(resources=[Wind(speed=2)]).open(target) as world:
        world.emit(Hit(power=4), to=world.spawn(Mood.CALM))
        world.step()
    Air = declare("Air", resource(renamed_from="Wind"), speed=float, wet=(bool, False))
    Blow = declare("Blow", event(renamed_from="Hit"), force=(float, field(renamed_from="power")))
    Temper = enum_component(renamed_from="Mood")(enum.Enum("Temper", "WILD CALM"))
    with App(components=[Air, Blow, Temper]).open(target) as world:
        assert world.resource(Air) == world.at(0).resource(Air) == Air(speed=2.0)
        assert rows(world, "SELECT game_object_id, force FROM blow") == [(1, 4.0)]
        world.add(1, Temper.WILD)
        assert rows(world, "SELECT tick, state FROM temper_history") == [(0, "CALM"), (1, "WILD")]


def test_a_new_type_or_field_may_take_a_name_that_a_rename_frees(target):
    save(target, declare("Unit", x=int)(x=3))
    fields = {"x": (str, "new"), "y": (int, field(renamed_from="x"))}
    Actor, Unit = declare("Actor", component(renamed_from="Unit"), **fields), declare("Unit", n=str)
    for _ in range(2):
        with App(components=[Unit, Actor]).open(target) as world:
            world.add(1, Unit(n="a"))
            assert world.query(Actor, Unit).first() == (Actor(x="new", y=3), Unit(n="a"))


def test_a_renamed_table_checks_writes_under_its_new_name(target):
    save(target, declare("Unit", team=Team)(team=Team.RED))
    Actor = declare("Actor", component(renamed_from="Unit"), team=Team)
    with App(components=[Actor]).open(target) as world:
        with pytest.raises((InvalidValue, SQLError), match=r"actor\.team must"):
            world.execute("UPDATE actor SET team = 'PINK'")
        world.despawn(1)
        assert rows(world, "SELECT * FROM actor") == []


def test_an_enum_member_that_was_never_used_may_go(target):
    save(target, declare("Unit", team=Team)(team=Team.RED))
    Unit = declare("Unit", team=Reds)
    with App(components=[Unit]).open(target) as world:
        assert world.at(0).get(1, Unit).team is Reds.RED


def test_every_unsafe_change_is_listed_and_no_safe_one_is_made(target):
    Old = declare("Unit", health=int, x=float, aim=int | None, team=Team, big=int, n=int)
    with App().open(target) as world:
        world.spawn(Old(health=1, x=2.7, aim=None, team=Team.BLUE, big=2**53 + 1, n=1))
        world.spawn(declare("Wind", speed=int)(speed=1))
        world.step()
        world[1][Old].team = Team.RED  # BLUE is now only in history
    New = declare("Unit", hit_points=int, x=int, aim=int, team=Reds, big=float, n=float)
    message = refusal(App(components=[New, declare("Wind", resource, speed=int)]), target)
    for part in (
        "unit.health is saved but not in the code",
        'if it is now hit_points, write field(renamed_from="health")',
        "unit.hit_points is new and has no default",
        "unit.x is saved as float but declared as int",
        "unit.aim is saved as int | None but declared as int",
        "unit.team has lost BLUE",
        "unit.big holds integers that a float cannot hold",
        "wind is saved as @component but declared as @resource",
        "entitydb revision",
    ):
        assert part in message


@pytest.mark.parametrize(
    ("options", "fields", "difference"),
    [
        ({}, {"x": int, "y": (int, 0)}, "unit.y is saved but not in the code"),
        ({}, {"y": (int, field(renamed_from="x"))}, "still calls it x"),
        ({"name": "actor", "renamed_from": "Unit"}, {"x": int}, "has been renamed actor"),
    ],
)
def test_old_code_refuses_a_newer_save(target, options, fields, difference):
    Old = declare("Unit", x=int)
    save(target, Old(x=1))
    App(components=[declare("Unit", component(**options), **fields)]).open(target).close()
    message = refusal(App(components=[Old]), target)
    assert difference in message
    assert "newer code" in message


def test_a_type_that_looks_renamed_is_pointed_out_and_the_old_one_is_kept(target, caplog):
    save(target, declare("Unit", x=int)(x=1))
    App(components=[declare("Actor", x=int)]).open(target).close()
    assert "renamed_from='unit'" in caplog.text
    with World.open(target) as world:
        assert rows(world, "SELECT x FROM unit") == [(1,)]
