"""`run --profile` and the options of `explain`."""

import re

import pytest

from commands import refused, rows, succeeds, write_game

GAME = """
from entitydb import App, Commands, Entity, World, component, sql_system, system

@component
class Counter:
    n: int = 0

@component
class Stride:
    size: int

@system
def count(counter: Counter, stride: Stride) -> None:
    if counter.n < 6:
        counter.n += stride.size

@system(python=True, every=2)
def halve(stride: Stride) -> None:
    stride.size = 1

@system(every=10)
def clone(stride: Stride, cmd: Commands) -> None:
    cmd.spawn(Counter())

by_hand = sql_system("by_hand", "UPDATE stride SET size = size WHERE game_object_id <= :tick - 8")

def setup(world: World) -> None:
    world.spawn_many((Counter(), Stride(1)) for _ in range(19))
    world.spawn(Counter(), Stride(3))

app = App(systems=[count, halve, clone, by_hand], setup=setup)
"""


@pytest.fixture
def game(tmp_path):
    return write_game(tmp_path, source=GAME)


def test_profile_counts_the_runs_statements_and_changed_rows_of_each_system(game, target):
    lines = succeeds("run", game, target, "--ticks", 10, "--profile").splitlines()
    header, _, *body = (re.split(r"\s\s+", line.strip()) for line in lines[3:])
    table = {row[0]: dict(zip(header[1:], map(float, row[1:]), strict=True)) for row in body}
    whole = table.pop("(whole ticks)")
    assert {name: (cost["runs"], cost["rows changed"]) for name, cost in table.items()} == {
        "count": (10, 19 * 6 + 2),
        "halve": (5, 1),
        "clone": (1, 20 + 20),  # an entity, and its component
        "by_hand": (10, 1 + 2),
        "(history and commit)": (10, 0),
    }
    assert table["by_hand"]["statements"] == 10
    for column in ("statements", "rows changed", "total ms"):
        assert sum(cost[column] for cost in table.values()) == pytest.approx(whole[column], abs=0.5)


def test_profile_of_no_ticks_prints_no_table(game):
    assert "statements" not in succeeds("run", game, ":memory:", "--ticks", 0, "--profile")


def test_plan_follows_each_statement_and_changes_nothing(game, target):
    succeeds("run", game, target, "--ticks", 1)
    before = rows(target, "SELECT * FROM counter ORDER BY 1")
    text = succeeds("explain", game, "--plan", target)
    parts = dict(part.split("\n", 1) for part in text.strip().split("\n\n"))
    for name, table in (("count", "stride"), ("clone", "stride"), ("by_hand", "stride")):
        assert re.search(rf";\n(--.*\n)*--.*(SCAN|SEARCH|Scan).*{table}", parts[f"-- {name}"])
    assert parts["-- halve"] == "-- runs as Python, once per entity"
    assert succeeds("explain", game, "count", "--plan", target).strip() == parts["-- count"]
    assert rows(target, "SELECT * FROM counter ORDER BY 1") == before


def test_plan_needs_a_save_of_the_game(game, tmp_path):
    save = tmp_path / "tanks.db"
    assert "no save" in refused("explain", game, "--plan", save)
    assert not save.exists()
    succeeds("run", "tanks", save, "--ticks", 0)
    assert "has no table counter" in refused("explain", game, "--plan", save)
    assert "--database" in refused("explain", "tanks", "--plan", save, "--database", "sqlite")


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_tree_prints_the_plan_in_place_of_the_sql(game, database):
    text = succeeds("explain", game, "--tree", "--database", database)
    parts = dict(part.split("\n", 1) for part in text.strip().split("\n\n"))
    assert parts["-- count"].startswith("reads: counter, stride\nwrites: counter\nupdate counter")
    assert "scan stride" in parts["-- count"] and "UPDATE" not in parts["-- count"]
    assert parts["-- halve"] == "-- runs as Python, once per entity"
    one = succeeds("explain", game, "count", "--tree", "--database", database)
    assert one.strip() == parts["-- count"]


def test_tree_on_a_save_suits_the_sizes_of_its_tables(tmp_path, target):
    crowd = GAME.replace("(Counter(), Stride(1)) for _ in range(19)", "[Counter()] * 1000")
    game = write_game(tmp_path, source=crowd)
    succeeds("run", game, target, "--ticks", 0)
    on_save = succeeds("explain", game, "count", "--tree", "--plan", target)
    assert "unindexed(id)" in on_save  # the one Stride leads, and the Counters are probed
    assert "unindexed" not in succeeds("explain", game, "count", "--tree")
