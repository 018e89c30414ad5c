"""A design gives a run for each of its rows and each seed, from Python or from a CSV file."""

import datetime
import enum
import json
import uuid
from typing import Literal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import sweeping
from commands import refused, succeeds
from entitydb import App, InvalidValue, NotFound, Vec2, resource
from sweeping import TOTAL, measured, serial, write_game

game = sweeping.game
ROWS = [{"Rules.step": 3, "Rules.mode": "WILD"}, {"Rules.step": 1, "Rules.mode": "CALM"}]


def test_lists_and_frames_share_their_worlds_with_a_grid(game, tmp_path):
    options = {"ticks": 2, "seeds": [1, 2], "measures": TOTAL}
    grid = {"Rules.step": [3, 1], "Rules.mode": ["WILD", "CALM"]}
    full = [*serial(game, tmp_path, settings=grid, **options)]
    floats = pd.DataFrame(ROWS, index=[7, 7]).astype(
        {"Rules.step": float, "Rules.mode": "category"}
    )
    gaps = [{"Rules.step": np.float64(3), "Rules.mode": "WILD"}, {}]
    for design in (ROWS, iter(ROWS), floats, pl.DataFrame(ROWS), gaps):
        assert [*serial(game, tmp_path, settings=design, **options)] == full[:2] + full[-2:]
    assert len(serial(game, tmp_path, settings=[], **options).to_pandas()) == 2


@pytest.mark.parametrize(
    ("design", "error", "message"),
    [
        ([*ROWS, {"Rules.stpe": 1}], NotFound, "no field 'stpe'"),
        ([*ROWS, {"Rules.step": 2.5}], InvalidValue, "Row 2 .* must be an int, not 2.5"),
        ([*ROWS, {"Rules.step": 1}], InvalidValue, "Row 2 .* repeats row 1"),
        (pd.DataFrame({"Rules.step": [1, None]}), InvalidValue, "Row 1 .* must be an int, not nan"),
        (pd.DataFrame([[1]]), InvalidValue, "setting 0 must have the form"),
        ([{"Rules.step": 1, "rules.step": 2}], InvalidValue, "share the column"),
        ([{"seed": 1}], InvalidValue, "Give the seeds as seeds="),
        (pd.DataFrame({"Rules.step": []}), InvalidValue, "no rows in the settings"),
        (iter(dict, None), InvalidValue, "over 100,000 runs"),
        (np.ones((2, 2)), InvalidValue, "or a data frame, not array"),
    ],
)
def test_a_bad_design_is_refused_before_any_run(game, tmp_path, design, error, message):
    with pytest.raises(error, match=message):
        serial(game, tmp_path / "runs", ticks=1, settings=design)
    assert not (tmp_path / "runs").exists()


class Can(enum.Flag):
    SWIM = 1
    FLY = 2


@resource
class Sea:
    wind: Vec2 = Vec2(1, 2)
    goal: Vec2 | None = None
    limit: int | None = 5
    can: Can = Can.SWIM
    size: Literal["s", "m"] = "m"
    day: datetime.date = datetime.date(2000, 1, 1)
    key: uuid.UUID | None = None


def test_a_setting_may_be_a_value_a_part_of_one_or_any_other_type():
    def rows(settings):
        def seen(world):
            sea = world.resource(Sea)
            return {name: str(getattr(sea, name)) for name in ("wind", "goal", "can")}

        table = serial(App(resources=[Sea()]), None, ticks=0, settings=settings, measures=seen)
        assert measured(table)
        return list(table)

    key, day = uuid.UUID(int=5), datetime.date(2001, 2, 3)
    grid = {"Sea.wind": [Vec2(3, 4), (5, 6)], "Sea.goal": Vec2(7, 8), "Sea.can": Can.SWIM | Can.FLY}
    first, second = rows(grid | {"Sea.day": "2001-02-03", "Sea.key": key, "Sea.size": "s"})
    assert first[:8] == (3, 4, 7, 8, 3, day, key, "s") and second.sea_wind_y == 6
    assert (first.wind, first.goal, first.can) == (
        str(Vec2(3.0, 4.0)),
        str(Vec2(7.0, 8.0)),
        str(Can(3)),
    )
    frame = pd.DataFrame({"Sea.wind.y": [9, 8], "Sea.limit": [None, 2], "Sea.day": [day, day]})
    assert [(row.wind, row.sea_limit, row.sea_day) for row in rows(frame)] == [
        (str(Vec2(1.0, 9.0)), None, day),
        (str(Vec2(1.0, 8.0)), 2, day),
    ]
    with pytest.raises(InvalidValue, match="Row 1 .*goal"):
        rows([{"Sea.goal_x": 1, "Sea.goal_y": 1}, {"Sea.goal_x": 1}])


@pytest.fixture
def command(tmp_path):
    """A function from the contents of a design to the arguments that sweep it."""
    game = write_game(tmp_path, ("    loud:", "    rate: float = 0.5\n    loud:"))

    def arguments(data):
        (tmp_path / "design.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
        return "sweep", game, tmp_path / "runs", "--ticks", 0, "--design", tmp_path / "design.csv"

    return arguments


def test_a_file_is_read_as_people_save_it_and_crossed_with_set(command):
    saved = "Study\r\n\r\n;Rules Step;RATE;mode;note\r\n0;2;0,25;wild;é\r\n1;;1,5;Calm;\r\n;;;;\r\n"
    options = "--ignore", "note", "--set", "Rules.loud=true,false", "--format=json", "--workers=1"
    table = json.loads(succeeds(*command(saved.encode("utf-16")), *options))
    assert [tuple(row.values())[:4] for row in table] == [
        (*row, loud) for row in [(2, 0.25, "WILD"), (1, 1.5, "CALM")] for loud in (True, False)
    ]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (
            "step,rat\n1,2\n",
            [],
            "column B (rat): No resource has this field. Did you mean rules.rate",
        ),
        ("step,rate\n1,2\n1.5,2\n", [], "row 3, column A (step): '1.5' is not a whole number"),
        ("# step,rate\n1,2\n3,4\n1,2.0\n", [], "row 4: This repeats row 2"),
        ("step;rate\n1;1.234\n", [], "Pass --decimal point"),
        ("step,rate\n", [], "There are no rows in"),
        ("a,b\n1,2\n", [], "nothing names a resource or field"),
        ("step\n1\n", ["--set", "Rules.step=2"], "share the column rules_step"),
        ("step\n1\n", ["--ignore", "step"], "has no column of settings"),
        (",step\n0.5,1\n", [], "row 2, column A: '0.5' has no heading"),
    ],
)
def test_a_bad_file_is_refused_before_any_run(command, tmp_path, text, options, message):
    assert message in refused(*command(text), *options)
    assert not (tmp_path / "runs").exists()
