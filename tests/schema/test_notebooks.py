"""Worlds show well in a notebook, frames keep their types, and cells can run again."""

import ast
import html
import os
import re
import sys
from enum import Enum

import pytest
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager

from entitydb import App, Entity, World, component, resource, system

SCRIPT = "<script>alert(1)</script>"


class Mood(Enum):
    CALM = 1
    WILD = 2


@component
class Unit:
    name: str
    alive: bool = True
    rank: int | None = None
    speed: float = 1.0
    mood: Mood = Mood.CALM


@component
class Lives:
    alive: int


@resource
class Title:
    text: str = SCRIPT


@system
def hurry(unit: Unit) -> None:
    unit.speed += 1


app = App([hurry], components=[Lives], resources=[Title()])


@pytest.fixture
def world(target):
    with app.open(target) as world:
        world.spawn(Unit(SCRIPT, rank=2**60 + 1), Lives(1))
        world.spawn(Unit("bee", False, mood=Mood.WILD))
        world.step()
        yield world


def cells(shown):
    rows = re.findall("<tr>(.*?)</tr>", shown._repr_html_())
    return [[html.unescape(cell) for cell in re.findall(">([^<]*)</t[dh]>", row)] for row in rows]


def test_worlds_entities_queries_results_and_apps_are_tables_of_escaped_text(world):
    result = world.sql(f'SELECT name AS "{SCRIPT}" FROM unit ORDER BY game_object_id')
    assert cells(result) == [[SCRIPT], [SCRIPT], ["bee"]]
    wild = world.query(Entity, Unit).where(lambda _, unit: not unit.alive)
    assert cells(wild)[1:] == [["2", "bee", "False", "None", "2.0", "WILD"]]
    assert ["Lives", "alive=1"] in cells(world[1])
    assert ["title", "resource", "1", f"text={SCRIPT!r}"] in cells(world)
    assert cells(app)[1:] == [["hurry", "SQL", "Unit"]]
    for shown in (world, world[1], world.query(Unit), result):
        assert "&lt;script&gt;" in shown._repr_html_() and "<script" not in shown._repr_html_()


def test_the_past_and_a_save_without_its_code_show_their_own_rows(world, target):
    world.despawn(2)
    assert ["unit", "component", "2"] in [row[:3] for row in cells(world.at(0))]
    with World.open(target) as bare:
        assert ["unit", "component", "1"] in [row[:3] for row in cells(bare)]
        assert ["lives", "alive=1"] in cells(bare[1])


def test_reprs_say_what_is_there():
    with app.open() as world:
        bee = world[world.spawn(Lives(3))]
        assert repr(world) == "<World :memory:: tick 0, 1 entity>"
        assert repr(bee) == "<Entity 1: Lives(alive=3)>"
        assert repr(world.sql("SELECT alive FROM lives")) == "<Result: 1 row>\nalive\n3"
        assert repr(world.execute("UPDATE lives SET alive = 2")) == "<Result: 1 row written>"
        query = world.query(Entity, Unit | None).without(Lives).limit(3)
        assert repr(query) == "Query[Entity, Unit | None].without(Lives).limit(3)"
    assert repr(app) == "<App with 1 system: hurry>"
    assert "closed" in repr(world) and "closed" in repr(bee) and "closed" in query._repr_html_()
    assert world._repr_html_() is None and bee._repr_html_() is None


def test_much_data_shows_little_and_says_how_much_is_left():
    with app.open() as world:
        world.spawn_many(Unit("\x1b\n" * 2000) for _ in range(100))
        wide = world.sql(f"SELECT {', '.join(['name'] * 100)} FROM unit LIMIT 1")
        for shown in (world.query(Unit), world.sql("SELECT * FROM unit")):
            assert len(cells(shown)) == 21 and "80 more" in shown._repr_html_()
        for shown in (world.query(Unit), world.sql("SELECT * FROM unit"), wide, world[1]):
            assert len(shown._repr_html_()) < 15_000
            assert len(repr(shown)) < 2000 and "\x1b" not in repr(shown)


@pytest.mark.parametrize(("table", "condition"), [("unit", "true"), ("unit_history", "false")])
def test_frames_keep_the_types_of_fields_even_with_no_rows(world, table, condition):
    result = world.sql(f"SELECT name, u.alive, rank, speed, mood FROM {table} u WHERE {condition}")
    pandas, polars = result.to_pandas(), result.to_polars()
    assert " ".join(map(str, pandas.dtypes)).lower() == "string bool int64 float64 string"
    assert [str(t) for t in polars.dtypes] == ["String", "Boolean", "Int64", "Float64", "String"]
    if condition == "true":
        assert pandas["rank"].max() == polars["rank"].max() == 2**60 + 1


@pytest.mark.parametrize(
    ("query", "kind"),
    [
        ("SELECT * FROM unit", bool),
        ('SELECT DISTINCT "alive", count(*) FROM unit GROUP BY 1', bool),
        ("SELECT alive FROM game_object JOIN unit USING (game_object_id)", bool),
        ("SELECT count(*) AS alive FROM unit", int),
        ('SELECT game_object_id "alive" FROM unit', int),
        ("SELECT lives.alive FROM unit, lives", int),
        ("SELECT n.alive FROM unit JOIN (SELECT 5 AS alive) n ON true", int),
        ("SELECT (SELECT alive FROM lives) AS alive FROM unit", int),
        ("WITH unit AS (SELECT 5 AS alive) SELECT alive FROM unit", int),
        ("SELECT notes.alive FROM unit CROSS JOIN notes", int),
    ],
)
def test_only_a_bool_field_comes_back_as_a_bool(query, kind):
    with app.open() as world:
        world.spawn(Unit("ant"), Lives(1))
        world.execute("CREATE TABLE notes AS SELECT 5 AS alive")
        assert type(next(iter(world.sql(query))).alive) is kind


class Notebook:
    """Runs cells in a real kernel."""

    def __init__(self, client):
        self.client = client

    def _execute(self, cell):
        messages = []
        reply = self.client.execute_interactive(cell, timeout=120, output_hook=messages.append)
        return reply["content"], [message["content"] for message in messages]

    def show(self, cell):
        """Give the cell's result by media type. It must print no warning."""
        reply, outputs = self._execute(cell)
        assert reply["status"] == "ok", "\n".join(reply["traceback"])
        assert [o["text"] for o in outputs if o.get("name") == "stderr"] == []
        return next((output["data"] for output in outputs if "data" in output), {})

    def run(self, *cells):
        """Give the value of the last cell."""
        results = [self.show(cell) for cell in cells]
        return ast.literal_eval(results[-1].get("text/plain", "None"))

    def error(self, cell):
        reply, _ = self._execute(cell)
        assert reply["status"] == "error"
        return f"{reply['ename']}: {reply['evalue']}"


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebook")
    manager = KernelManager(connection_file=str(folder / "kernel.json"))
    launch = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    manager._kernel_spec = KernelSpec(argv=launch)  # this Python, whatever kernels are installed
    manager.start_kernel(cwd=folder, env=os.environ | {"IPYTHONDIR": str(folder)})
    client = manager.blocking_client()
    try:
        client.start_channels()
        client.wait_for_ready(120)
        notebook = Notebook(client)
        notebook.run("%xmode Minimal", "import gc, entitydb; gc.freeze()")  # both only save time
        yield notebook
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


IMPORTS = "from entitydb import *\nfrom enum import Enum"
ENUMS = """
class Gait(Enum):
    WALK = 1
    RUN = 2

@enum_component
class State(Enum):
    AWAKE = 1
    ASLEEP = 2
"""
COMPONENT = """
@component
class Walker:
    x: float = 0.0
    gait: Gait = Gait.WALK
"""
SYSTEM = """
@system(having=[State.AWAKE])
def move(walker: Walker, state: State):
    if walker.gait is Gait.WALK and state is State.AWAKE:
        walker.x += 1
"""
OPEN = "app = App([move])\nworld = app.open({!r}, python={})"
STEP = "world.step()\nworld.get(1, Walker).x"


@pytest.fixture
def notebook(kernel):
    kernel.run("%reset -f", IMPORTS, ENUMS, COMPONENT, SYSTEM)
    yield kernel
    kernel.run("world.close()")


def start(notebook, target=":memory:", python=False):
    notebook.run(OPEN.format(target, python), "world.spawn(Walker(), State.AWAKE)")


def test_systems_and_lambdas_in_a_cell_compile(notebook):
    start(notebook)
    assert 'UPDATE OR FAIL "walker"' in notebook.run(
        "%env UNUSED=1\n" + SYSTEM, "world.explain(move)"
    )
    assert notebook.run(STEP, "world.query(Walker).where(lambda w: w.x == 1).count()") == 1
    # Run as Python, this lambda would work.
    assert "CompileError" in notebook.error("world.query(Walker).where(lambda w: id(w)).count()")
    for shown in ("app", "world", "world[1]", "world.query(Walker)", "world.sql('SELECT 1')"):
        assert "<table>" in notebook.show(shown)["text/html"]


def test_progress_redraws_one_line_and_a_plot_shows_in_the_cell(notebook):
    start(notebook)
    _, outputs = notebook._execute("world.step(3, progress=True)")
    shown = "".join(output["text"] for output in outputs if output.get("name") == "stderr")
    assert "tick 0/3" in shown and "tick 3/3" in shown.split("\r")[-1] and shown.count("\n") == 1
    plot = "%matplotlib inline\nworld.sql('SELECT tick, x FROM walker_history').plot();"
    assert "image/png" in notebook.show(plot)


def test_any_cell_can_run_again_under_an_open_world(notebook, python):
    start(notebook, python=python)
    for ticks, cell in enumerate([COMPONENT, ENUMS, SYSTEM, ENUMS, COMPONENT], 1):
        assert notebook.run(cell, STEP) == ticks
        assert notebook.run("world.get(world.spawn(Walker()), Walker) == Walker(0, Gait.WALK)")
        walking = "world.query(Walker).where(lambda w: w.gait is Gait.WALK).count()"
        assert notebook.run(walking) == ticks + 1
    assert notebook.run("world.verify()") is None


def test_an_open_world_runs_the_newest_form_of_a_system(notebook, target):
    start(notebook, target)
    assert notebook.run(STEP, SYSTEM.replace("+= 1", "+= 10"), STEP) == 11
    wind = "@resource\nclass Wind:\n    speed: float = 100.0"
    blown = "@system\ndef move(walker: Walker, wind: Wind):\n    walker.x += wind.speed"
    assert notebook.run(wind, blown, STEP) == 111
    push = "push = sql_system('push', 'UPDATE walker SET x = x + {}')"
    assert notebook.run(push.format(1), "app.add_system(push)", STEP) == 212
    assert notebook.run(push.format(2), STEP) == 314


def test_a_default_follows_its_enum(notebook):
    start(notebook)
    clone = "@system\ndef move(walker: Walker, cmd: Commands):\n    cmd.spawn(Walker())"
    assert notebook.run(ENUMS, clone, STEP, "world.get(2, Walker).gait is Gait.WALK")


def test_a_mistake_in_a_cell_stops_the_world_until_it_is_mended(notebook):
    start(notebook)
    notebook.run(SYSTEM.replace("walker.x += 1", "del walker.x"))
    for _ in range(2):
        assert "CompileError" in notebook.error(STEP)
    assert notebook.run(SYSTEM, STEP) == 1


def test_a_new_field_needs_only_the_save_opened_again(notebook, target):
    start(notebook, target)
    notebook.run(STEP, COMPONENT + "    y: float = 7.0")
    assert "open the save again" in notebook.error(STEP)
    notebook._execute(f"world = app.open({target!r})")  # which tells of the upgrade
    assert notebook.run(STEP, "world.get(1, Walker).x, world.get(1, Walker).y") == (2, 7)


def test_an_enum_with_new_members_names_the_cell_to_run(notebook):
    start(notebook)
    notebook.run(ENUMS.replace("RUN = 2", "RUN = 2\n    HOP = 3"))
    assert "Run the cell that defines Walker again" in notebook.error(STEP)


def test_handlers_and_change_tracking_keep_their_place_when_cells_run_again(notebook):
    types = "@event\nclass Kick:\n    by: float\n@component\nclass Boots:\n    size: int"
    systems = """
@system
def kicked(kick: Kick, walker: Walker):
    walker.x += kick.by
@system(added=[Boots])
def shod(walker: Walker):
    walker.x += 10
@system
def unshod(lost: Removed[Boots], walker: Walker):
    walker.x += lost.value.size
"""
    notebook.run(types, systems, "world = App([kicked, shod, unshod]).open()")
    notebook.run("world.spawn(Walker(), Boots(100))", "world.emit(Kick(1), to=1)")
    assert notebook.run(types, STEP) == 11
    assert notebook.run(systems, "world.remove(1, Boots)", types, STEP) == 111
