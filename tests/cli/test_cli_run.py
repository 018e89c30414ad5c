"""`entitydb run` and `entitydb explain`."""

import contextlib
import os
import shlex
import signal
import subprocess
import sys
import time

import pytest

from commands import invoke, refused, rows, succeeds, write_game


@pytest.fixture
def game(tmp_path):
    return write_game(tmp_path)


def test_run_creates_then_resumes(game, target):
    assert "Created" in succeeds("run", game, target, "--ticks", 3, "--seed", 5)
    assert "tick 5" in succeeds("run", game, target, "--ticks", 2, "--seed", 5, "--python")
    assert rows(target, "SELECT n FROM counter") == [(5,)]
    assert "seed" in refused(
        "run", game, target, "--ticks", 1, "--seed", 6, "--set", "Rules.step=2"
    )
    assert rows(target, "SELECT n, step FROM counter, rules") == [(5, 1)]


def test_set_gives_starting_values_then_changes_only_the_named_fields(game, target):
    succeeds("run", game, target, "--ticks", 2, "--set", "Rules.start=100", "--set", "rules.step=2")
    assert "Rules.step" not in succeeds("run", game, target, "--ticks", 1, "--set", "Rules.step=2")
    assert "2 to 10" in succeeds("run", game, target, "--ticks", 1, "--set", "Rules.step=10")
    assert rows(target, "SELECT n, start FROM counter, rules") == [(116, 100)]
    steps = rows(target, "SELECT step FROM rules_history ORDER BY tick")
    assert steps == [(2,), (2,), (2,), (10,), (10,)]


def test_set_reads_each_value_by_its_fields_type(game, target):
    settings = "rate=2 loud=true title=a=b.c mode=WILD limit=None key=00ff levels=[1,2]"
    succeeds("run", game, target, "--ticks=0", *(f"--set=Rules.{s}" for s in settings.split()))
    [row] = rows(target, 'SELECT rate, loud, title, mode, "limit", key, levels FROM rules')
    assert row == (2.0, True, "a=b.c", "WILD", None, "\\x00ff", "[1,2]")


def test_set_keeps_the_apps_own_starting_values(tmp_path, sqlite_target):
    game, save = write_game(tmp_path, ("setup=", "resources=[Rules(7)], setup=")), sqlite_target()
    succeeds("run", game, save, "--ticks", 1, "--set", "Rules.start=100")
    assert rows(save, "SELECT n FROM counter") == [(107,)]


def test_set_supplies_a_field_that_has_no_default(tmp_path, sqlite_target):
    game, save = write_game(tmp_path, ("step: int = 1", "step: int")), sqlite_target()
    assert "Rules.step" in refused("run", game, save, "--ticks", 1, "--set", "Rules.start=1")
    succeeds("run", game, save, "--ticks", 1, "--set", "Rules.step=3")
    succeeds("run", game, save, "--ticks", 1, "--set", "Rules.start=1")
    assert rows(save, "SELECT n FROM counter") == [(6,)]


def test_record_every_thins_the_history_or_turns_it_off(game, new_target):
    thin, none = new_target(), new_target()
    succeeds("run", game, thin, "--ticks", 10, "--record-every", 4)
    assert rows(thin, "SELECT tick FROM tick_history ORDER BY tick") == [(0,), (4,), (8,), (10,)]
    succeeds("run", game, none, "--ticks", 3, "--record-every", 0)
    assert "tick 1" in refused("show", none, 1, "--at", 1).lower()


def test_rate_waits_between_ticks(game, sqlite_target):
    started = time.monotonic()
    succeeds("run", game, sqlite_target(), "--ticks", 4, "--rate", 10)
    assert time.monotonic() - started >= 0.3  # a lower bound, which a slow machine cannot break


def test_a_game_is_a_file_a_module_or_a_bundled_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "games").mkdir()
    write_game(tmp_path / "games", ("app =", "sim ="), name="counting_rules.py")
    (tmp_path / "games" / "random.py").write_text("from counting_rules import sim as app")
    for game in ["games.counting_rules:sim", "games/counting_rules.py:sim", "games/random.py"]:
        succeeds("run", game, "a.db", "--ticks", 1)
    assert "tick 4" in succeeds("run", "games/counting_rules.py", "a.db", "--ticks", 1)
    assert "8 entities" in succeeds("run", "tanks", ":memory:", "--ticks", 1)


def test_explain_prints_sql_and_creates_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    everything = succeeds("explain", "tanks")
    assert everything.index("drive") < everything.index("move") < everything.index("shoot")
    one = succeeds("explain", "tanks", "move")
    assert "UPDATE" in one and "turret" not in one
    assert "shoot" in refused("explain", "tanks", "shot")
    assert list(tmp_path.iterdir()) == []


def signalling(number, times):
    """Edit the game so that, halfway through tick 3, it receives a signal."""
    system = f"""
@system
def interrupt(tick: Tick) -> None:
    import signal
    for _ in range({times} if tick.number == 3 else 0):
        signal.raise_signal({number:d})

app = App(systems=[count, interrupt]"""
    return "\napp = App(systems=[count]", system


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_finishes_the_tick_and_prints_the_command_that_resumes(tmp_path, target, number):
    game = write_game(tmp_path, signalling(number, 1))
    result = invoke("run", game, target, "--ticks", 10)
    assert result.exit_code == 128 + number
    assert rows(target, "SELECT n FROM counter") == [(3,)]
    command = shlex.split(result.stderr.splitlines()[-1])
    assert command[:3] == ["entitydb", "run", str(game)]
    succeeds("run", game, target, *command[4:])
    assert rows(target, "SELECT n FROM counter") == [(10,)]


def test_a_second_ctrl_c_rolls_the_tick_back(tmp_path, target):
    result = invoke("run", write_game(tmp_path, signalling(signal.SIGINT, 2)), target, "--ticks=10")
    assert result.exit_code == 130
    assert "--ticks 8" in result.stderr
    assert rows(target, "SELECT n FROM counter") == [(2,)]


def test_a_terminal_gets_a_progress_bar_and_a_pipe_does_not(game, sqlite_target):
    save = sqlite_target()
    assert invoke("run", game, save, "--ticks", 2).stderr == ""
    pty = pytest.importorskip("pty", reason="This system has no pseudo-terminals.")
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "entitydb", "run", game, save, "--ticks=5"]
    with subprocess.Popen(command, stderr=terminal, env={**os.environ, "TERM": "xterm"}) as process:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # how Linux reports that the other end has closed
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0
    assert b"3/7" in shown
