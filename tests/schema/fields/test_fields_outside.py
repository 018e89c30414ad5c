"""Values and the further types in snapshots, CSV files and the command line."""

import json
from datetime import date, datetime
from pathlib import Path
from uuid import UUID

import pytest
from voyage import Coat, Coins, Course, Papers, Rig, Sea, Ship, app

from commands import refused, succeeds
from entitydb import Vec2, World

GAME = Path(__file__).with_name("voyage.py")


@pytest.fixture
def save(sqlite_target):
    with app.open(path := sqlite_target()) as world:
        world.step()
    return path


def test_a_snapshot_carries_them_between_databases(save, target, tmp_path):
    first, second = tmp_path / "first.jsonl", tmp_path / "second.jsonl"
    succeeds("export", save, first)
    succeeds("import", target, first)
    succeeds("export", target, second)
    assert first.read_text() == second.read_text()
    with app.open(save) as original, app.open(target) as copy:
        original.step()
        copy.step()
        assert copy.checksum() == original.checksum()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"course_goal_y": 10.0', '"course_goal_y": null', "course.goal.y needs a value"),
        ('"built": "1850-03-01"', '"built": "1850-02-30"', "built must be date"),
        ('"rig": 7', '"rig": 8', "rig must be any of SAIL=1"),
        ('"path": "at.x"', '"path": "at?.x"', "cannot have the path"),
        ('"path": "at.x"', '"path": "at.z"', "cannot have the path"),
        ('"STEAM=4"', '"STEAM=3"', "as in READ=4"),
        ('["1", "2", "3"]', '["1", "2) OR (1"]', "an int may list its values"),
        ('"default": "1850-03-01"', '"default": "18500301"', "must be written as '1850-03-01'"),
    ],
)
def test_a_damaged_snapshot_names_its_line(save, tmp_path, old, new, message):
    file = tmp_path / "a.jsonl"
    succeeds("export", save, file)
    line = 1 + file.read_text().partition(old)[0].count("\n")
    file.write_text(file.read_text().replace(old, new, 1))
    error = refused("import", tmp_path / "new.db", file)
    assert message in error
    assert f"line {line}" in error


def test_csv_has_a_column_for_each_part(save, tmp_path):
    file = tmp_path / "ships.csv"
    file.write_text(
        "ship.at_x,Ship.at.y,course_goal_x,course_goal_y,Course By,hull.0,serial,seen,rig,trade\n"
        f"1,2,3,4,1900-01-02,paint,{UUID(int=7).hex},1900-01-02T03:04,SAIL | STEAM,'=wool\n"
        f"5,6,,,,,{{{UUID(int=8)}}},,3,\n"
    )
    succeeds("import", save, file)
    with app.open(save) as world:
        course, seen = Course(Vec2(3, 4), date(1900, 1, 2)), datetime(1900, 1, 2, 3, 4)
        assert list(world.query(Ship, Papers))[-2:] == [
            (
                Ship(Vec2(1, 2), course=course, hull=(Coat.PAINT, True)),
                Papers(UUID(int=7), seen=seen, rig=Rig(5), trade="=wool"),
            ),
            (Ship(Vec2(5, 6)), Papers(UUID(int=8), rig=Rig.MANUAL)),
        ]


def test_csv_that_sql_wrote_is_read_back(target, tmp_path):
    with app.open(target) as world:
        world.step()
        before = list(world.query(Papers))
    file = tmp_path / "papers.csv"
    file.write_text(succeeds("sql", target, "SELECT * FROM papers ORDER BY 1", "--format", "csv"))
    succeeds("import", target, file)
    with app.open(target) as world:
        assert list(world.query(Papers)) == before * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ship.at_x,ship.at_y,course_goal_x\n1,2,3", "row 2: ship.course.goal.y needs a value"),
        (f"serial,built\n{UUID(int=1)},1/2/2030", "column B (built): papers.built must be a date"),
        (f"serial,seen\n{UUID(int=1)},2030-01-01 00:00+01:00", "has a time zone"),
        (f"serial,rig\n{UUID(int=1)},WINGS", "names joined by |, from SAIL, OARS, STEAM"),
        ("serial\n12", "32 hexadecimal digits"),
    ],
)
def test_a_bad_cell_is_named(save, tmp_path, text, message):
    (tmp_path / "bad.csv").write_text(text)
    assert message in refused("import", save, tmp_path / "bad.csv")


def test_set_takes_a_value_or_one_part(sqlite_target):
    def run(*settings):
        succeeds("run", GAME, save, "--ticks", 0, *(f"--set={setting}" for setting in settings))
        with app.open(save) as world:
            return world.resource(Sea)

    save = sqlite_target()
    sea = run("Sea.wind.y=2", "Sea.toll=None", "Sea.banned=SAIL|OARS", "Sea.today=1900-01-01")
    assert sea == Sea(Vec2(0.5, 2), date(1900, 1, 1), banned=Rig.MANUAL, toll=None)
    error = refused("run", GAME, save, "--ticks=0", "--set", "Sea.toll.gold=1")
    assert "Sea.toll.silver needs a value" in error
    assert "written as (x, y)" in refused("run", GAME, save, "--ticks=0", "--set", "Sea.wind=1,2")
    assert "one of wet, dry" in refused("run", GAME, save, "--ticks=0", "--set", "Sea.season=hot")
    sea = run("Sea.toll=(1, 2)", "Sea.wind=[3,4]", "Sea.wind_x=5", "Sea.season=dry")
    assert (sea.toll, sea.wind, sea.season) == (Coins(1, 2), (5, 4), "dry")


def test_the_commands_show_them(save, tmp_path):
    shown = succeeds("show", save, 2, "--at", 0)
    assert "at=Vec2(x=1.0, y=1.0)" in shown
    assert "built=1850-03-01" in shown
    assert "wind=Vec2(" in succeeds("info", save)
    assert "at_x" in succeeds("diff", save, 0, 1)
    succeeds("render", GAME, save, tmp_path / "sea.png")
    with World.open(save) as world:
        assert json.dumps(world._repr_html_()).count("at: Vec2") == 2
