"""A terminal sees a sweep's progress, in an encoding that it has."""

import os
import re
import subprocess
import sys
from contextlib import suppress

import pytest

from commands import terminal as pretend_terminal
from sweeping import serial, write_game, write_hook


def test_a_terminal_sees_the_count_of_runs_and_each_failure(tmp_path):
    hook = write_hook(tmp_path, "assert world.seed != 1, 'unlucky'; import time; time.sleep(0.5)")
    command = [sys.executable, "-m", "entitydb", "sweep", write_game(tmp_path), tmp_path / "runs"]
    command += ["--ticks=2", "--seeds=1-2", "--workers=1", f"--set=Rules.hook={hook}"]
    pty = pytest.importorskip("pty", reason="This system has no pseudo-terminals.")
    screen, terminal = pty.openpty()
    env = os.environ | {"TERM": "xterm", "PYTHONIOENCODING": "cp1252"}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal, env=env):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux reports that the other end has closed
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert b"1 of 2 runs (1 failed) and 1/2 ticks" in shown and b"unlucky" in shown
    assert b"\\u" not in shown


def test_the_ticks_of_a_run_on_a_thread_are_counted_unless_progress_is_off(tmp_path, monkeypatch):
    hook = write_hook(tmp_path, "import time; time.sleep(0.3)")
    options = {"ticks": 3, "settings": {"Rules.hook": hook}}
    screen = pretend_terminal(monkeypatch)
    serial(write_game(tmp_path), None, progress=False, **options)
    assert screen.getvalue() == ""
    serial(write_game(tmp_path), None, **options)
    assert re.search("0 of 1 runs and [12]/3 ticks", screen.getvalue())
