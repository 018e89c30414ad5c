"""Sweeps on local processes: the command, apps with no file of their own, deaths and signals."""

import csv
import io
import os
import signal
import subprocess
import sys
import threading

import pytest

import sweeping
from commands import invoke, refused
from entitydb import App, EntityDBError, InvalidValue, World, sweep
from sweeping import GAME, TOTAL, alive, measured, serial, wait_for, write_game, write_hook

game = sweeping.game


def test_the_command_prints_only_the_table_and_outlives_dying_workers(game, tmp_path, capfd):
    hook = write_hook(
        tmp_path,
        "print('chatter')\n"
        "once = rules.hook + '.died'\n"
        "if tick == 2 and world.seed == 2 and not os.path.exists(once):\n"
        "    open(once, 'w').close(); os._exit(1)\n"
        "if tick == 2 and world.seed == 10 and rules.title == 'a, b': os.kill(os.getpid(), 9)\n",
    )
    result = invoke(
        *("sweep", game, tmp_path / "runs", "--ticks", 3, "--seeds", "1-2,10", "--workers", 2),
        *("--set", 'Rules.title=="x","a, b"', "--set", "Rules.levels=[1, 2],[1,2]"),
        *("--set", f"Rules.hook={hook}", "--measure", TOTAL, "--format", "csv"),
    )
    assert result.exit_code == 1
    assert "5 ran, 1 failed" in result.stderr and "died twice, last from signal 9" in result.stderr
    printed = capfd.readouterr()
    assert "chatter" in printed.err and printed.out == ""
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert [(row["rules_title"], row["rules_levels"], row["seed"]) for row in rows] == [
        (title, "[1,2]", seed) for title in ('\'="x"', "a, b") for seed in ("1", "2", "10")
    ]
    plain = serial(game, tmp_path / "plain", ticks=3, seeds=[1, 2, 10], measures=TOTAL)
    assert [row["total"] for row in rows] == [*([str(row.total) for row in plain] * 2)[:5], ""]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--seeds", "1..5"], "Write 1-100, 1,5,9 or 1-3,10"),
        (["--seeds", "5-1"], "runs backwards"),
        (["--seeds", "1-99999999999999999999"], "at most 100,000"),
        (["--set", "Rules.step=1,,2"], "Rules.step must be an int, not ''"),
        (["--set", "Rules.levels=[1,2"], "must be a JSON list"),
        (["--set", 'Rules.title="a,b'], "Put double quotes"),
        (["--workers", "9999"], "at most 500"),
        (["--workers", "2", "--scheduler", "x"], "Drop it, or --scheduler"),
    ],
)
def test_the_command_refuses_bad_options(game, tmp_path, options, message):
    assert message in refused("sweep", game, tmp_path / "runs", "--ticks", 1, *options)
    assert not (tmp_path / "runs").exists()


@pytest.mark.skipif(os.name != "posix", reason="This system has no process groups to signal.")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"], ids=["ctrl-c", "killed"])
def test_stopping_leaves_no_process_and_the_sweep_resumes(game, tmp_path, name):
    pid, stop = tmp_path / "pid", signal.Signals[name]
    note = f"open({str(pid)!r}, 'w').write(str(os.getpid()))"
    hang = f"if tick == 3: {note}; import time; time.sleep(99)"
    hook, runs = write_hook(tmp_path, hang), tmp_path / "runs"
    arguments = ["sweep", game, runs, "--ticks", "4", "--seeds", "1-2", "--workers", "1"]
    command = [sys.executable, "-m", "entitydb", *arguments, "--set", f"Rules.hook={hook}"]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            worker = int(wait_for(lambda: pid.exists() and pid.read_text()))
            os.killpg(process.pid, stop)
            said = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    wait_for(lambda: not alive(worker))
    if stop == signal.SIGINT:
        assert process.returncode == 130
        assert said.count("\n") == 1 and "run the same sweep again to resume" in said
    write_hook(tmp_path, "assert tick > 2 or world.seed == 2")
    options = {"ticks": 4, "seeds": [1, 2], "measures": TOTAL}
    resumed = measured(serial(game, runs, settings={"Rules.hook": hook}, **options))
    assert [row[1:] for row in resumed] == measured(serial(game, tmp_path / "plain", **options))


def test_a_script_needs_no_main_guard_and_shares_its_runs_with_the_file(game, tmp_path):
    """Half of the game comes from a module. Importing entitydb loads nothing for sweeps."""
    head, _, tail = GAME.partition("SPREAD = 100")
    (tmp_path / "walkers.py").write_text(head)
    (tmp_path / "script.py").write_text(
        f"from walkers import *\nSPREAD = 100{tail}\n"
        "import sys, entitydb\n"
        "print([*{'distributed', 'cloudpickle', 'multiprocessing'} & {*sys.modules}])\n"
        "options = {'settings': {'Rules.mode': [Mode.WILD]}, 'workers': 1}\n"
        f"(row,) = entitydb.sweep(app, 'runs', ticks=2, measures={TOTAL!r}, **options)\n"
        "print(row.total)"
    )
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=60
    )
    options = {"ticks": 2, "settings": {"Rules.mode": "WILD"}, "measures": TOTAL}
    (row,) = serial(game, tmp_path / "plain", **options)
    assert (done.stdout, done.stderr) == (f"[]\n{row.total}\n", "")
    assert serial(game, tmp_path / "runs", **options).rowcount == len(os.listdir(tmp_path / "runs"))


def test_a_game_file_that_sweeps_itself_is_told_to_use_a_guard(tmp_path):
    call = f"setup=setup)\nimport entitydb\nentitydb.sweep(__file__, {str(tmp_path)!r}, ticks=1)"
    with pytest.raises(EntityDBError, match="below `if __name__"):
        sweep(write_game(tmp_path, ("setup=setup)", call)), tmp_path, ticks=1)


def test_an_app_that_cannot_be_pickled_runs_only_on_threads(tmp_path):
    lock = threading.Lock()

    def setup(world: World) -> None:
        with lock:
            world.spawn()

    app, count = App(setup=setup), "SELECT count(*) AS n FROM game_object"
    with pytest.raises(InvalidValue, match="cannot be sent to another process: cannot pickle"):
        sweep(app, tmp_path, ticks=1)
    assert measured(serial(app, tmp_path, ticks=1, measures=count)) == [(0, 1)]


TYPES = """
import enum
from entitydb import *

@enum_component
class Mood(enum.Enum):
    CALM = 1
    WILD = 2

@resource
class Rules:
    mood: Mood = Mood.CALM
    size: int = 1

@component
class Egg:
    size: int
    age: int = 0
"""
RULES = """
@system(having=[Mood.WILD])
def lay(rules: Rules, cmd: Commands) -> None:
    cmd.spawn(Egg(rules.size))

HEN = Archetype(Mood.WILD)
app = App([lay], resources=[Rules(Mood.WILD)], setup=lambda world: world.spawn(HEN))
"""


def test_a_notebooks_app_is_sent_whole_even_after_a_cell_has_run_again(tmp_path):
    full = "lambda world: world.query(Egg).where(lambda egg: egg.size == 5).count() == 2"
    options = f"settings={{'Rules.size': 5}}, measures='SELECT size FROM egg', until={full}"
    call = f"sweep(app, 'runs', ticks=9, {options})"
    cells = [TYPES, RULES, TYPES, f"print([row.size for row in {call}])"]
    shell = "from IPython import InteractiveShell; run = InteractiveShell.instance().run_cell"
    done = subprocess.run(
        [sys.executable, "-c", f"{shell}; [run(cell).raise_error() for cell in {cells}]"],
        cwd=tmp_path,
        env=os.environ | {"IPYTHONDIR": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.stdout == "[5, 5]\n" and "runs as Python" not in done.stderr, done.stderr
