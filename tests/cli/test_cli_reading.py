"""`entitydb sql`, `info` and `show`."""

import csv
import io
import json
import re
import subprocess
import sys

import pytest

from commands import refused, rows, succeeds
from entitydb import App, component, resource, system


@component
class Label:
    text: str


@component
class Height:
    metres: float


@component
class Tree:
    pass


@resource
class Soil:
    growth: float = 1.5


@system
def grow(height: Height, soil: Soil) -> None:
    height.metres += soil.growth


app = App(systems=[grow], components=[Label, Tree])


@pytest.fixture
def save(target):
    """Four ticks in which an oak grows. An elm, entity 2, is felled at tick 2."""
    with app.open(target, seed=11) as world:
        world.spawn(Label("oak"), Height(0), Tree())
        elm = world.spawn(Label("elm"), Height(-10))
        world.step(2)
        world.despawn(elm)
        world.step(2)
    return target


def test_sql_prints_the_present_or_a_past_tick_in_each_format(save):
    query = """SELECT text, metres, NULL AS gap FROM label JOIN height USING (game_object_id)
               ORDER BY game_object_id;"""
    assert rows(save, query) == [("oak", 6.0, None)]
    assert succeeds("sql", save, query, "--at", 1).splitlines() == [
        "text  metres  gap",
        "----  ------  ---",
        "oak      1.5  NULL",
        "elm     -8.5  NULL",
    ]
    as_csv = succeeds("sql", save, "-", "--at=0", "--format=csv", stdin=query)
    assert as_csv == "text,metres,gap\noak,0.0,\nelm,-10.0,\n"


def test_sql_keeps_the_shape_of_awkward_answers(save):
    assert succeeds("sql", save, "SELECT text FROM label WHERE 1=0", "--format=csv") == "text\n"
    assert rows(save, "SELECT text FROM label WHERE 1=0") == []
    assert rows(save, "SELECT ':x', '100%', 'a;b' -- it's :y") == [(":x", "100%", "a;b")]
    assert rows(save, "SELECT sum(tick), avg(tick) FROM tick_history WHERE tick > 0") == [(10, 2.5)]
    twice = succeeds("sql", save, "SELECT 1 AS a, 2 AS a, 3 AS a_2", "--format=json")
    assert json.loads(twice) == [{"a": 1, "a_3": 2, "a_2": 3}]


def test_saved_text_is_neither_a_formula_nor_a_terminal_command(target):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1"]
    plain = ['a,"b"\n=1', "a\r=1", "[bold]x", "\x1b[2J"]
    with app.open(target) as world:
        for text in formulas + plain:
            world.spawn(Label(text))
    query = 'SELECT text AS "=x", -1 AS n FROM label ORDER BY game_object_id'
    header, *cells = csv.reader(io.StringIO(succeeds("sql", target, query, "--format=csv"), ""))
    assert header == ["'=x", "n"]
    assert cells == [[f"'{text}", "-1"] for text in formulas] + [[text, "-1"] for text in plain]
    assert [text for text, _ in rows(target, query)] == formulas + plain
    table = succeeds("sql", target, query)
    assert "[bold]x" in table and "\\x1b[2J" in table
    assert len(table.splitlines()) == 2 + len(cells)
    assert "\\x1b[2J" in succeeds("show", target, len(cells))


def test_sql_refuses_every_statement_that_writes(save, tmp_path):
    for statement in [
        "DELETE FROM label",
        "DROP VIEW label_history",
        "CREATE TABLE notes (a integer)",
        "SELECT 1; DELETE FROM label",
        "COMMIT; BEGIN READ WRITE; DELETE FROM label; COMMIT",
        "WITH gone AS (DELETE FROM label RETURNING text) SELECT * FROM gone",
        "PRAGMA query_only = 0",
        f"VACUUM INTO '{tmp_path / 'copy.db'}'",
        f"ATTACH '{tmp_path / 'copy.db'}' AS other",
    ]:
        refused("sql", save, statement)
        refused("sql", save, statement, "--at", 1)
    assert rows(save, "SELECT text FROM label") == [("oak",)]
    assert not (tmp_path / "copy.db").exists()


def test_sql_streams_an_endless_answer_and_stops_quietly_when_the_pipe_closes(save):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    command = [sys.executable, "-m", "entitydb", "sql", save, endless]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert [process.stdout.readline() for _ in range(5002)][-1] == b"5000\n"
            process.stdout.close()
            assert process.stderr.read() == b""
        finally:
            process.kill()


def test_a_wrong_query_or_tick_gets_one_message(save):
    assert "lable" in refused("sql", save, "SELECT * FROM lable")
    assert "SELEC" in refused("sql", save, "SELEC 1")
    assert "empty" in refused("sql", save, " ")
    assert "4" in refused("sql", save, "SELECT 1", "--at", 99)


def test_info_describes_the_save(save):
    info = succeeds("info", save)
    for line in [
        r"Tick +4",
        r"Seed +11",
        r"Entities +1",
        r"height +component +1 +metres: float",
        r"soil +resource +1 +growth=1.5",
    ]:
        assert re.search(f"^{line}$", info, re.MULTILINE), info


def test_show_prints_an_entity_now_or_in_the_past(save):
    assert succeeds("show", save, 1).splitlines() == [
        "Entity 1 at tick 4",
        "  height  metres=6.0",
        "  label   text='oak'",
        "  tree",
    ]
    assert "metres=-8.5" in succeeds("show", save, 2, "--at", 1)
    for unknown in (2, 99, 2**70):
        assert str(unknown) in refused("show", save, unknown)


def test_sql_prints_a_bool_field_alike_on_both_databases(target):
    @component
    class Lamp:
        lit: bool | None

    with App().open(target) as world:
        world.spawn_many(Lamp(lit) for lit in (True, False, None))
    query = "SELECT lit FROM lamp ORDER BY game_object_id"
    printed = succeeds("sql", target, query, "--format", "json")
    assert re.findall(r'"lit": (\w+)', printed) == ["true", "false", "null"]
