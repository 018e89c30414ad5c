"""Data frames in, by `spawn_frame`, and out."""

import re
import sys
from datetime import date, datetime
from enum import Enum
from uuid import UUID

import numpy
import pandas
import polars
import pytest
from voyage import Papers, Rig, Ship, app

from entitydb import (
    App,
    Entity,
    EntityDBError,
    InvalidValue,
    Link,
    Query,
    Vec2,
    component,
    enum_component,
    field,
    system,
)


@component(unique="name")
class Town:
    name: str
    size: int = 5
    walled: bool = False
    mayor: Entity | None = None
    goods: list[str] = field(default_factory=list)


@component
class Road(Link):
    km: float = 1.0


@component
class Port:
    pass


@enum_component
class Mood(Enum):
    CALM = 1
    RIOT = 2


TOWNS = App(components=[Town, Road, Port, Mood])
each_library = pytest.mark.parametrize(
    "make", [pandas.DataFrame, polars.DataFrame], ids=["pd", "pl"]
)


@each_library
def test_frames_share_their_labels(target, make):
    towns = {
        "game_object_id": ["a", "b", "c"],
        "Name": ["'=A", "", None],
        "town.size": [1, None, None],
        "walled": [1, 0, None],
        "mayor": ["b", "#1", None],
        "goods": ['["tea"]', None, None],
        "port": [True, False, True],
        "mood": ["riot", None, "CALM"],
    }
    roads = {"source": ["a", "c"], "target": ["b", "a"], "km": [2.5, None]}
    with TOWNS.open(target) as world:
        world.spawn()
        assert world.spawn_frame(make(towns), make(roads)) == [2, 3, 4, 5, 6]
        world.step()
        assert list(world.at(0).query(Town | None, Port | None, Mood | None, Road | None))[1:] == [
            (Town("'=A", 1, True, 3, ["tea"]), Port(), Mood.RIOT, None),
            (Town("", 5, False, 1), None, None, None),
            (None, Port(), Mood.CALM, None),
            (None, None, None, Road(2, 3, 2.5)),
            (None, None, None, Road(4, 2)),
        ]


@pytest.mark.parametrize("method", ["to_pandas", "to_polars"])
def test_what_a_query_gives_can_be_spawned_again(target, method):
    with app.open(target) as world, App(components=[Ship, Papers]).open(":memory:") as copy:
        world.add(1, Papers(UUID(int=1), date.max, datetime(1, 1, 1, 0, 0, 0, 1), masts=None))
        query = world.query(Entity, Ship, Papers)
        assert copy.spawn_frame(getattr(query, method)()) == [1, 2, 3]
        assert list(copy.query(Entity, Ship, Papers)) == list(query)


@each_library
@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"nam": ["a"]}, "column 'nam': No component .* Did you mean town.name.*Drop the column"),
        ({"name": ["a"], "town.name": ["b"]}, "An earlier column is town.name too"),
        ({"name": ["a", "b"], "size": [1, 2.5]}, "row 1 of the frame: Town.size must be an int"),
        ({"name": ["a"], "size": [2.0**60]}, "row 0 .* must be an int"),
        ({"name": [7]}, "row 0 .* must be str"),
        ({"size": [7]}, "row 0 .* Town.name needs a value"),
        ({"name": ["a", "b", "a"]}, "row 2 of the frame: its town has the same name as row 0"),
        ({"name": ["old"]}, "row 0 .* same name as entity 1 of the save"),
        ({"name": ["a"], "mayor": [2]}, "row 0 .* The save has no entity 2"),
        ({"game_object_id": [5], "name": ["a"], "mayor": [1]}, "No row has the game_object_id 1"),
        ({"game_object_id": [5, 5]}, "row 1 .* An earlier row is labelled 5 too"),
        ({"town": [False], "name": ["a"]}, "It says no to town"),
        ({"source": [1, 1], "target": [1, 1], "km": [1, numpy.inf]}, "row 1 .* must be finite"),
    ],
)
def test_a_bad_frame_names_its_row_and_spawns_nothing(make, columns, message):
    if make is polars.DataFrame:
        columns = {name: polars.Series(cells, strict=False) for name, cells in columns.items()}
    with TOWNS.open(":memory:") as world, world.transaction():
        world.spawn(Town("old"))
        with pytest.raises(InvalidValue, match=message):
            world.spawn_frame(make(columns))
        assert (list(world), world.spawn()) == ([1], 2)


def test_odd_frames():
    with app.open(":memory:") as world:
        assert world.spawn_frame(pandas.DataFrame({"serial": []})) == []
        with pytest.raises(InvalidValue, match="pandas or Polars DataFrame, not a dict"):
            world.spawn_frame({"serial": []})
        half = {"ship.at_x": [1], "ship.at_y": [2], "course.goal.x": [3]}
        with pytest.raises(InvalidValue, match=r"row 0 of the frame: Ship.course.goal.y needs"):
            world.spawn_frame(pandas.DataFrame(half))
        objects = {"serial": [UUID(int=3)], "rig": [Rig.OARS], "game_object_id": ["x"]}
        (made,) = world.spawn_frame(pandas.DataFrame(objects).set_index("game_object_id"))
        assert world.get(made, Papers) == Papers(UUID(int=3), rig=Rig.OARS)


def test_to_numpy_has_the_columns_of_to_pandas(target):
    with app.open(target) as world:
        world.remove(3, Papers)
        query = world.query(Entity, Ship, Papers | None)
        array = query.to_numpy()
        assert list(array.dtype.names) == list(query.to_pandas().columns)
        assert [array.dtype[name].str[1:] for name in ("game_object_id", "at_x", "hull_1")] == [
            *("i8", "f8", "b1")
        ]
        numpy.testing.assert_equal(array["course_goal_x"], [numpy.nan, -5, 9])
        assert array["course_by"].tolist() == [None, date(999, 12, 31), date(1900, 1, 1)]
        assert array[["hull_0", "rig", "serial"]].tolist()[::2] == [
            ("TAR", 1, str(UUID(int=1))),
            ("TAR", None, None),
        ]
        assert query.limit(0).to_numpy().dtype.names == array.dtype.names
        assert world.sql("SELECT at_x FROM ship ORDER BY 1").to_numpy().tolist() == [
            (0,),
            (1,),
            (2,),
        ]


def test_a_systems_query_gives_the_same_frame():
    frames = []

    @system(python=True)
    def look(ships: Query[Ship, Papers]):
        frames.append(ships.to_polars())

    with App([look]).open(":memory:") as world:
        world.spawn(Ship(Vec2(1, 2)), Papers(UUID(int=1), seen=datetime.max, rig=Rig(5)))
        world.step()
        assert frames[0].equals(world.query(Ship, Papers).to_polars())
        assert frames[0].select("built", "seen", "rig").rows() == [
            (date(1850, 3, 1), datetime.max, 5)
        ]


def test_to_numpy_names_its_extra(monkeypatch):
    with App().open(":memory:") as world:
        monkeypatch.setitem(sys.modules, "numpy", None)
        with pytest.raises(EntityDBError, match=re.escape(".[numpy]")):
            world.query(Entity).to_numpy()
