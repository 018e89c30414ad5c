"""`entitydb verify`, `fork`, `diff`, `rewind` and `forget`, and what `info` says of history."""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import click
import pytest

from commands import invoke, refused, rows, succeeds, write_game
from entitydb import App, World, event, system
from entitydb.games import load_game


@pytest.fixture
def game(tmp_path):
    return write_game(tmp_path)


def played(game, save, *options):
    succeeds("run", game, save, "--ticks", 6, "--seed", 5, *options)
    return save


@pytest.fixture
def save(game, target):
    return played(game, target)


@pytest.fixture
def file(game, sqlite_target):
    return played(game, sqlite_target())


def track(save):
    return rows(save, "SELECT tick, n FROM counter_history ORDER BY tick")


def counting(ticks):
    return [(tick, tick) for tick in ticks]


def test_verify_passes_the_rules_that_ran_and_names_where_others_differ(game, save, tmp_path):
    succeeds("run", game, save, "--ticks", 2, "--set", "Rules.step=3")
    assert "Replayed ticks 1 to 8: no difference" in succeeds("verify", game, save)
    capped = write_game(tmp_path, ("+= rules.step", "+= min(rules.step, 2)"), name="capped.py")
    result = invoke("verify", capped, save, "--python")
    assert result.exit_code == 1
    facts = dict(re.findall(r"^  (\w+) +(.*)$", result.stdout, re.M))
    assert facts == {
        "tick": "7",
        "entity": "1",
        "component": "counter",
        "field": "n",
        "recorded": "9",
        "replayed": "8",
    }


def test_verify_changes_no_save_and_creates_none(file, tmp_path):
    more = "@component\nclass Extra:\n    pass\n\napp = App(components=[Extra], "
    grown = write_game(tmp_path, ("app = App(", more), name="grown.py")
    before = Path(file).read_bytes()
    assert "no difference" in succeeds("verify", grown, file)
    assert Path(file).read_bytes() == before
    refused("verify", grown, tmp_path / "typo.db")
    assert not (tmp_path / "typo.db").exists()


def test_verify_refuses_other_types_and_a_save_with_no_history(game, file, tmp_path):
    other = write_game(tmp_path, ("    n: int", "    n: float"), name="other.py")
    assert "does not match the code" in refused("verify", other, file)
    bare = played(game, tmp_path / "bare.db", "--record-every", 0)
    assert "keeps no history" in refused("verify", game, bare)


def test_fork_crosses_databases_and_back_and_the_copy_resumes(game, file, postgres_target):
    there, back = postgres_target(), f"{file}.back"
    assert "at tick 4 into" in succeeds("fork", file, there, "--at", 4)
    assert "with seed 9" in succeeds("fork", there, back, "--seed", 9)
    succeeds("run", game, back, "--ticks", 3)
    assert (track(there), track(back)) == (counting(range(5)), counting(range(8)))
    assert track(file) == counting(range(7))
    with World.open(there) as same, World.open(back) as reseeded:
        assert (same.seed, reseeded.seed) == (5, 9)


def test_fork_never_overwrites_a_world(game, file, save):
    assert "already holds a world" in refused("fork", file, save, "--at", 2)
    assert track(save) == counting(range(7))


@pytest.mark.parametrize(("every", "ticks"), [(0, [9]), (4, [0, 1, 2, 3, 4, 5, 6, 8, 9])])
def test_fork_changes_how_often_ticks_are_kept(game, file, tmp_path, every, ticks):
    succeeds("fork", file, tmp_path / "fork.db", "--record-every", every)
    succeeds("run", game, tmp_path / "fork.db", "--ticks", 3)
    assert track(tmp_path / "fork.db") == counting(ticks)


def test_diff_lists_fields_and_what_came_or_went(game, save):
    succeeds("run", game, save, "--ticks", 0, "--set=Rules.mode=WILD", "--set=Rules.title=a\nb")
    with load_game(str(game)).open(save) as world:
        world.execute("INSERT INTO game_object DEFAULT VALUES")
        world.execute("INSERT INTO counter VALUES (2, 40)")
    assert [line.split() for line in succeeds("diff", save, 2, 6).splitlines()[2:]] == [
        ["2", "game_object", "absent", "present"],
        ["1", "counter", "n", "2", "6"],
        ["2", "counter", "absent", "n=40"],
        ["rules", "title", "'untitled'", r"'a\nb'"],
        ["rules", "mode", "'CALM'", "'WILD'"],
    ]
    changes = json.loads(succeeds("diff", save, 6, 2, "--format", "json"))
    assert changes[1] == {
        "entity": 1,
        "component": "counter",
        "field": "n",
        "before": 6,
        "after": 2,
    }
    assert changes[-1] == {
        "entity": None,
        "component": "rules",
        "field": "mode",
        "before": "WILD",
        "after": "CALM",
    }
    assert succeeds("diff", save, 3, 3, "--format", "json") == "[]\n"


def test_rewind_discards_later_ticks_and_the_game_runs_on(game, save):
    assert "discards ticks 3 to 6" in succeeds("rewind", save, 2, stdin="y\n")
    assert track(save) == counting(range(3))
    assert "already at tick 2" in succeeds("rewind", save, 2)
    succeeds("run", game, save, "--ticks", 2)
    assert "discards tick 4 " in succeeds("rewind", save, 3, "--yes")
    assert track(save) == counting(range(4))


def test_rewind_discards_no_more_than_it_asked_about(game, file, monkeypatch):
    def answer_late(*_, **__):
        with load_game(str(game)).open(file) as world:
            world.step()
        return True

    monkeypatch.setattr(click, "confirm", answer_late)
    result = invoke("rewind", file, 2)
    assert result.exit_code == 1 and "has moved to tick 7" in result.stderr
    assert track(file) == counting(range(8))


def test_forget_discards_earlier_ticks_and_info_shows_what_is_left(game, save):
    assert "discards ticks 0 to 3" in succeeds("forget", save, "--before", 4, stdin="y\n")
    assert track(save) == counting([4, 5, 6])
    assert "no history before tick 3" in succeeds("forget", save, "--before", 3)
    history = r"^History +every tick; 3 ticks kept, from tick 4 to 6; [1-9]\d* kB$"
    assert re.search(history, succeeds("info", save), re.M)
    assert "ticks 5 to 6: no difference" in succeeds("verify", game, save)


@event
class Ping:
    pass


@system
def hear(ping: Ping) -> None:
    pass


def test_with_no_history_forget_drops_handled_events(sqlite_target):
    save = sqlite_target()
    with App(systems=[hear]).open(save, record_every=None) as world:
        world.emit(Ping())
        world.step(2)
        world.emit(Ping())
    assert "the handled events" in succeeds("forget", save, "--before", 2, "--yes")
    assert rows(save, "SELECT tick FROM ping") == [(2,)]


@pytest.mark.parametrize("command", [["rewind", 2], ["forget", "--before", 4]])
def test_nothing_is_discarded_without_a_yes(file, command):
    for answer in ("n\n", "\n", ""):
        result = invoke(command[0], file, *command[1:], stdin=answer)
        assert result.exit_code == 1
        assert "This discards ticks" in result.stdout and "--yes" in result.stderr
    assert track(file) == counting(range(7))


def test_a_tick_that_was_not_kept_is_refused_with_the_nearest(game, tmp_path):
    save, copy = played(game, tmp_path / "sparse.db", "--record-every", 4), tmp_path / "copy.db"
    assert "are 0 and 4" in refused("rewind", save, 3, "--yes")
    assert "are 4 and 6" in refused("diff", save, 0, 5)
    assert "are 0 and 4" in refused("fork", save, copy, "--at", 1)
    assert "has not been reached" in refused("forget", save, "--before", 7, "--yes")
    assert "A tick" in refused("rewind", save, 10**30, "--yes")
    assert "would end with this command" in refused("fork", save, ":memory:")
    assert not copy.exists() and track(save) == counting([0, 4, 6])


def test_a_terminal_sees_progress(file):
    pty = pytest.importorskip("pty", reason="This system has no pseudo-terminals.")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "entitydb", "fork", file, f"{file}.fork"]
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs, env=env) as process:
        os.close(theirs)
        drawn = b""
        with suppress(OSError):  # how Linux reports that the other end has closed
            while chunk := os.read(ours, 4096):
                drawn += chunk
        os.close(ours)
        assert process.stdout.read().startswith(b"Forked ")
    assert re.search(rb"Copying: [1-9]\d* rows", drawn)
