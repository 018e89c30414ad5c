"""Every bundled example is compiled, plays alike everywhere, and suggests SQL that runs."""

import functools
import re
import runpy
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "examples"
EXAMPLES = {path.stem: path for path in FOLDER.glob("*.py") if path.stem != "what_if"}  # a script

SKIRMISH = {"width": 360, "income": 50, "war_chest": 25, "alarm": 150, "wave": 20}

# Ticks, then a resource's name and fields: a small world in which much happens soon.
# An example that is not listed plays ten ticks with its own settings.
QUICK = {
    "boltzmann": (5, "Market", {"size": 5, "people": 30}),
    "flocking": (5, "Sky", {"size": 25, "birds": 30}),
    "forest_fire": (8, "Forest", {"size": 12}),
    "monster_wars": (24, "Rules", SKIRMISH),
    "schelling": (4, "Town", {"size": 10, "people": 80}),
    "sugarscape": (3, "Land", {"size": 8, "ants": 20}),
    "tanks": (30, "Arena", {}),
    "wolf_sheep": (8, "Meadow", {"size": 8, "sheep": 30, "wolves": 10}),
}
TABLES = "SELECT name FROM sqlite_master WHERE type = 'table'"


@functools.cache
def module(name):
    return runpy.run_path(str(EXAMPLES[name]))


def played(name, target, python):
    ticks, kind, fields = QUICK.get(name, (10, None, {}))
    resources = [module(name)[kind](**fields)] if kind else []
    world = module(name)["app"].open(target, seed=3, resources=resources, python=python)
    world.step(ticks)
    return world


def contents(world, tables):
    return {
        table: sorted(map(tuple, world.sql(f'SELECT * FROM "{table}"')), key=_order)
        for table in tables
    }


def _order(row):
    return [(value is None, round(value, 6) if type(value) is float else value) for value in row]


def to_rounding(rows):
    """Float sums over entities and `math` functions may differ in their last digits."""
    return [
        tuple(pytest.approx(v, rel=1e-9, abs=1e-9) if type(v) is float else v for v in row)
        for row in rows
    ]


@functools.cache
def reference(name):
    """Give every public table, event logs included, as plain Python leaves it on SQLite."""
    with played(name, ":memory:", python=True) as world:
        names = [table for (table,) in world.sql(TABLES)]
        return contents(world, [n for n in names if not n.startswith(("entitydb_", "sqlite_"))])


def queries(name):
    found = re.findall(
        r"^\n((?: {4}(?:SELECT|WITH) .*\n)(?: {4}.*\n)*)", module(name)["__doc__"], re.M
    )
    return [textwrap.dedent(query) for query in found]


@pytest.mark.parametrize("name", sorted(EXAMPLES))
def test_compiled_systems_give_the_world_that_python_gives_and_its_sql_runs(name, target):
    expected = reference(name)
    assert expected["game_object"]
    with played(name, target, python=False) as world:
        for table, rows in contents(world, expected).items():
            assert rows == to_rounding(expected[table]), table
        for query in queries(name):
            assert list(world.sql(query)), query


@pytest.mark.parametrize("name", sorted(EXAMPLES))
def test_python_systems_give_the_same_world_on_both_databases(name, postgres_target):
    with played(name, postgres_target(), python=True) as world:
        assert contents(world, reference(name)) == reference(name)


@pytest.mark.parametrize("name", sorted(EXAMPLES.keys() - {"boltzmann"}))  # which takes turns
def test_only_systems_with_no_entity_run_as_python(name):
    explained = module(name)["app"].explain()
    assert set(re.findall(r"runs as Python, once per (\w+)", explained)) <= {"tick"}
    assert re.search(r"^\s*(UPDATE|INSERT) ", explained, re.M)


@pytest.mark.parametrize("name", sorted(EXAMPLES))
def test_the_docstring_says_how_to_run_it_and_what_to_ask(name):
    assert f"    entitydb run {name} " in module(name)["__doc__"]
    assert queries(name)


def test_what_if_shows_two_worlds_that_agree_until_the_fork(tmp_path):
    script = [sys.executable, FOLDER / "what_if.py"]
    done = subprocess.run(script, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    table = [[int(cell) for cell in line.split()] for line in done.stdout.splitlines()[1:]]
    assert [tick for tick, *counts in table if counts[::2] == counts[1::2]][:3] == [0, 10, 20]
    *_, wolves, wolves_if = table[-1]
    assert wolves_if < wolves
