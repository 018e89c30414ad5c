"""What runs is the code that was loaded, whatever its file holds by then."""

import importlib
import math
import os
import runpy
import subprocess
import sys
import traceback
import warnings
import zipfile
from pathlib import Path

import pytest

from entitydb import App, CompileError, system
from subset_oracle import load
from subset_types import Stats

GAME = """
def gain(n, by=0, less=0):
    return n + 1 + by - less

def rule(s: Stats):
    s.i = gain(s.i, by=10) * TURNS if s.i in {1, 2} else sum(n * 2 for n in range(TURNS))

TURNS = 1
small, large = (lambda s: s.i < 3), (lambda s: s.i > 3)
"""
EDITS = [
    ("n + 1", "n + 2"),
    ("n + 1", "n - 1"),
    ("n + 1", "n + 1.0"),
    ("by=10", "less=10"),
    ("{1, 2}", "{3, 2}"),
    ("n * 2", "n + 2"),
    ("by=0, less=0", "less=0, by=0"),
    ("def rule", "<<<<<<< HEAD\ndef rule"),
]


def edit(module, old, new):
    path = Path(module.__file__)
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, (0, path.stat().st_mtime + 2))


def after_a_tick(app, **options):
    with app.open(**options) as world:
        entity = world.spawn(Stats(i=1))
        world.step()
        return world.get(entity, Stats).i


@pytest.mark.parametrize(("old", "new"), EDITS)
def test_a_system_whose_file_was_edited_runs_as_loaded_and_says_so(tmp_path, old, new):
    game = load(tmp_path, GAME)
    edit(game, old, new)
    with pytest.warns(UserWarning, match="'rule' runs as Python"):
        assert after_a_tick(App([system(game.rule)])) == 12


@pytest.mark.filterwarnings("error")
def test_code_that_only_moved_still_compiles(tmp_path):
    game = load(tmp_path, GAME)
    edit(game, "def gain", "# A remark\n\n\ndef gain")
    assert after_a_tick(App([system(game.rule)])) == 12


@pytest.mark.parametrize("new", ["> 3), (lambda s: s.i > 3", "> 3), (lambda s: s.i < 3"])
def test_a_lambda_whose_file_was_edited_filters_as_loaded(tmp_path, target, new):
    game = load(tmp_path, GAME)
    edit(game, "< 3), (lambda s: s.i > 3", new)
    with App().open(target) as world:
        world.spawn_many([Stats(i=i)] for i in (1, 5, 6))
        assert [s.i for (s,) in world.query(Stats).where(game.small)] == [1]
        assert world.query(Stats).where(game.large).count() == 2


@pytest.mark.filterwarnings("error")
def test_a_running_game_compiles_again_from_the_code_that_it_loaded(tmp_path):
    game = load(tmp_path, GAME)
    app = App([system(game.rule)])
    edit(game, "n + 1", "n + 2")
    traceback.linecache.clearcache()
    game.TURNS = 2
    assert after_a_tick(app) == 24


@pytest.mark.filterwarnings("error")
def test_a_reloaded_module_compiles_its_new_code(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    game = load(tmp_path, GAME)
    monkeypatch.setitem(sys.modules, game.__name__, game)
    app, first = App([system(game.rule)]), game.rule
    edit(game, "by=10", "by=20")
    importlib.reload(game)
    assert after_a_tick(App([system(game.rule)])) == 22
    first.__code__ = game.rule.__code__  # as IPython's autoreload does
    assert after_a_tick(app) == 22


def test_a_helper_with_no_source_that_arrives_in_mid_game_runs_as_python(tmp_path):
    game = load(tmp_path, GAME)
    app = App([system(game.rule)])
    game.gain = eval("lambda n, by: 7")
    with pytest.warns(UserWarning, match="cannot be found"):
        assert after_a_tick(app) == 7
    assert "runs as Python" in app.explain()


def test_an_assert_that_pytest_rewrote_is_compiled():
    def rule(s: Stats):
        assert s.i

    assert "AssertionError: s.i" in App([system(rule)]).explain("rule")


def test_a_lambda_in_an_assert_that_pytest_rewrote_is_compiled():
    with App().open() as world, pytest.raises(CompileError, match="gamma has no SQL form"):
        assert world.query(Stats).where(lambda s: math.gamma(s.x) > 1).count() == 0


SCRIPT = """
import math
from entitydb import App, component, system

@component
class Count:
    n: int = 0

@system
def up(count: Count):
    "A docstring, which -OO drops."
    count.n += math.floor(1.5) if __debug__ else 5

with App([up]).open() as world:
    world.spawn(Count())
    world.step()
    few, many = (lambda c: c.n < 3), (lambda c: c.n > 3)
    print(world.query(Count).where(few).count(), world.query(Count).where(many).count())
"""


@pytest.mark.parametrize(
    ("options", "expected"), [(["-OO"], "0 1\n"), (["-X", "no_debug_ranges"], "1 0\n")]
)
def test_the_interpreters_options_change_nothing(tmp_path, options, expected):
    (tmp_path / "game.py").write_text(SCRIPT)
    # Bytecode made under these options must not be left for other tests to load.
    command = [sys.executable, "-B", *options, "-W", "error::UserWarning", "game.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == expected, done.stderr


def test_code_compiles_while_a_debugger_or_coverage_traces_it(tmp_path):
    def tracer(frame, event, argument):
        return tracer if frame.f_code.co_name == "gain" else None

    game, before = load(tmp_path, GAME), sys.gettrace()
    sys.settrace(tracer)
    try:
        assert [game.gain(n) for n in range(100)][-1] == 100
        with warnings.catch_warnings(action="error"):
            App([system(game.rule)])
    finally:
        sys.settrace(before)


def test_a_refusals_traceback_is_short_and_ends_in_the_users_code(tmp_path):
    game = load(tmp_path, "def mask(n):\n    return n @ 7\ndef rule(s: Stats):\n    mask(s.i)\n")
    with pytest.raises(CompileError) as caught:
        App([system(game.rule)])
    frames = traceback.extract_tb(caught.value.__traceback__)
    assert [frame.filename for frame in frames] == [__file__, game.__file__]
    assert (frames[-1].name, frames[-1].line) == ("mask", "return n @ 7")
    assert "During handling" not in "".join(traceback.format_exception(caught.value))


def chain_of_helpers(length):
    helpers = [f"def h{n}(x):\n    return h{n + 1}(x) + 1\n" for n in range(length)]
    return "".join(helpers) + f"h{length} = abs\ndef rule(s: Stats):\n    s.i = h0(s.i)\n"


def test_a_long_chain_of_helpers_is_no_recursion(tmp_path, target):
    game = load(tmp_path, chain_of_helpers(50))
    assert after_a_tick(App([system(game.rule)]), target=target) == 51


def test_a_chain_too_long_to_trace_is_refused_with_its_place(tmp_path):
    game = load(tmp_path, chain_of_helpers(300))
    place = f"{game.__file__}:{game.rule.__code__.co_firstlineno}: "
    with pytest.raises(CompileError, match="too deeply") as caught:
        App([system(game.rule)])
    assert str(caught.value).startswith(place)
    assert after_a_tick(App([system(python=True)(game.rule)])) == 301


def test_a_long_chain_of_elifs_compiles(tmp_path, target):
    arms = "".join(f"    elif s.i == {150 - n}:\n        s.i = {n}\n" for n in range(150))
    game = load(tmp_path, f"def rule(s: Stats):\n    if s.flag:\n        pass\n{arms}")
    assert after_a_tick(App([system(game.rule)]), target=target) == 149


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("zipped", [False, True])
def test_a_script_compiles_with_no_warning_even_from_a_zip(tmp_path, zipped):
    text = (
        "from entitydb import App, component, system\n"
        "@component\nclass Age:\n    years: int = 0\n"
        "@system\ndef grow(age: Age):\n    age.years += 1\n"
        "sql = App(systems=[grow]).explain()\n"
    )
    path = tmp_path / "script"
    if zipped:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("__main__.py", text)
    else:
        path.write_text(text)
    assert "UPDATE" in runpy.run_path(str(path), run_name="__main__")["sql"]
