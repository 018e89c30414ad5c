"""A result's figure shows its values, with users' text as text."""

import datetime
import pickle
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

import sweeping
from commands import refused, succeeds
from entitydb import App, InvalidValue, NotFound, component
from sweeping import TOTAL, serial

game = sweeping.game
matplotlib.use("agg")


@pytest.fixture(autouse=True)
def _closing_figures():
    yield
    pyplot.close("all")


def rows(names, *values):
    """Give a result with these columns and rows."""
    listed = ", ".join(repr(row).replace("None", "NULL") for row in values)
    with App().open() as world:
        return world.sql(f"WITH t ({names}) AS (VALUES {listed}) SELECT * FROM t")


def lines(ax):
    return {line.get_label(): (list(line.get_xdata()), list(line.get_ydata())) for line in ax.lines}


def legend(ax):
    return [text.get_text() for text in (ax.get_legend().get_title(), *ax.get_legend().get_texts())]


def test_a_tick_column_gives_a_line_for_each_number_or_label():
    ax = rows("a, tick, b", (5, 1, 0.5), (4, 0, 1.5)).plot()
    assert lines(ax) == {"a": ([0, 1], [4, 5]), "b": ([0, 1], [1.5, 0.5])}
    assert (ax.get_xlabel(), legend(ax)) == ("tick", ["", "a", "b"])
    for one, two in (("red", "blue"), (1, 2)):
        ax = rows("tick, team, n", (0, one, 3), (0, two, 4), (1, one, 5)).plot()
        assert lines(ax) == {str(one): ([0, 1], [3, 5]), str(two): ([0], [4])}
        assert (ax.get_ylabel(), legend(ax)[0]) == ("n", "team")
    (line,) = rows("tick, x", (0, 0.5), (0, 1.5), (1, None)).plot().lines
    assert line.get_linestyle() == "None" and np.isnan(line.get_ydata()[2])


def test_other_results_are_drawn_against_their_first_column():
    ax = rows("team, n", ("red", 3), ("blue", 4)).plot()
    assert [bar.get_height() for bar in ax.patches] == [3, 4]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["red", "blue"]
    assert rows("x, y", (1, 3), (2, 4)).plot().lines[0].get_linestyle() == "-"
    assert rows("x, y", (2, 3), (1, 4)).plot().lines[0].get_linestyle() == "None"

    @component
    class Sale:
        day: datetime.date
        n: int

    with App().open() as world:
        world.spawn_many(Sale(datetime.date(2030, 1, n), n) for n in (1, 9))
        assert lines(world.sql("SELECT day, n FROM sale").plot())["n"][0][1].day == 9


def test_columns_and_axes_can_be_chosen():
    result = rows("tick, a, b", (0, 1, 2), (1, 3, 4))
    ax = result.plot(y="a")
    assert result.plot(y=["b"], ax=ax) is ax and legend(ax) == ["", "a", "b"]
    assert ax.lines[0].get_color() != ax.lines[1].get_color() and ax.get_ylabel() == ""
    assert lines(result.plot(x="a", y="b")) == {"b": ([1, 3], [2, 4])}


def test_a_sweep_gives_the_mean_over_seeds_with_a_band(game):
    options = {"ticks": 3, "seeds": range(4), "measures": TOTAL}
    options["settings"] = {"Rules.step": [4, 1], "Rules.loud": False}
    table = pickle.loads(pickle.dumps(serial(game, None, every=1, **options)))
    totals = table.to_pandas().groupby(["rules_step", "tick"]).total
    ax = table.plot()
    assert lines(ax) == {str(n): ([0, 1, 2, 3], list(totals.mean()[n])) for n in (4, 1)}
    assert legend(ax) == ["rules_step", "4", "1"] and "4 seeds" in ax.get_title("left")
    edge = [y for x, y in ax.collections[1].get_paths()[0].vertices if x == 3]
    assert [min(edge), max(edge)] == pytest.approx([totals.quantile(q)[1, 3] for q in (0.05, 0.95)])
    ax = serial(game, None, **options).plot()
    assert lines(ax) == {"total": ([1, 4], [totals.mean()[1, 3], totals.mean()[4, 3]])}
    assert (ax.get_xlabel(), ax.get_ylabel(), len(ax.collections)) == ("rules_step", "total", 1)


def test_a_mean_of_only_the_runs_still_going_is_dashed(game):
    options = {"ticks": 4, "seeds": [2, 4], "until": lambda world: world.tick == world.seed}
    ax = serial(game, None, every=1, measures=TOTAL, **options).plot()
    assert [(list(line.get_xdata()), line.is_dashed()) for line in ax.lines] == [
        ([0, 1, 2], False),
        ([2, 3, 4], True),
    ]
    assert lines(serial(game, None, **options).plot()) == {"ticks": ([2, 4], [2, 4])}


def test_a_design_gives_a_panel_for_each_setting_and_leaves_out_failed_runs(game):
    design = [{"Rules.step": n, "Rules.loud": n == 2} for n in (0, 1, 2, 3)]
    with pytest.warns(RuntimeWarning, match="by zero"):
        table = serial(game, None, ticks=1, settings=design, measures=TOTAL)
    step, loud = table.plot().figure.axes
    assert lines(step) == {"total": ([1, 2, 3], [row.total for row in table][1:])}
    assert [label.get_text() for label in loud.get_xticklabels()] == ["False", "True"]
    with pytest.raises(InvalidValue, match="2 panels"):
        table.plot(ax=step)
    assert table.plot(x="rules_step", ax=step) is step


def test_what_cannot_be_drawn_is_refused(monkeypatch):
    result = rows("tick, name, n", (0, "a", 1))
    for error, message, draw in [
        (NotFound, "no column 'm'.* tick, name, n", lambda: result.plot(y="m")),
        (InvalidValue, "'name' does not hold numbers", lambda: result.plot(y="name")),
        (InvalidValue, "no column of numbers", rows("tick, name", (0, "a")).plot),
        (InvalidValue, "no rows", App().open().sql("SELECT * FROM game_object").plot),
        (InvalidValue, "61 labels", rows("a, b", *((f"{n}", n) for n in range(61))).plot),
        (InvalidValue, "ax takes", lambda: result.plot(ax=1)),
    ]:
        with pytest.raises(error, match=message):
            draw()
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "the 'plot' extra" in refused("sql", "a.db", "SELECT 1", "--plot", "a.png")


def test_the_commands_write_files_in_which_text_stays_text(game, tmp_path):
    svg, png = tmp_path / "a.svg", tmp_path / "a.PNG"
    sweep = "sweep", game, tmp_path / "runs", "--ticks=1", "--workers=1", "--measure", TOTAL
    assert "must end in .png or .svg" in refused(*sweep, "--plot", game)
    assert "folder that exists" in refused(*sweep, "--plot", tmp_path / "no" / "a.png")
    assert not (tmp_path / "runs").exists()
    assert "total" in succeeds(*sweep, "--plot", png)
    assert png.read_bytes().startswith(b"\x89PNG")
    query = r"""SELECT '$\bad$ <b>' || char(7) AS "$x$", 1 AS _first, 2 AS "$\worse$" """
    succeeds("sql", next(tmp_path.glob("runs/*.db")), query, "--plot", svg)
    texts = {element.text for element in ElementTree.parse(svg).findall(".//{*}text")}
    assert {r"$\bad$ <b>\x07", "$x$", "_first", r"$\worse$"} <= texts
