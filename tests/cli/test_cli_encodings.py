"""No command crashes or loses text where the locale's encoding lacks a character."""

import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from commands import GAME, succeeds
from entitydb.cli import main

CITY = "Łódź"
# As when output is redirected on Windows, and with files that open in ASCII by default.
LEGACY = {
    "PYTHONIOENCODING": "cp1252",
    "LC_ALL": "C",
    "PYTHONUTF8": "0",
    "PYTHONCOERCECLOCALE": "0",
}


@pytest.fixture(autouse=True)
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = GAME.replace("untitled", CITY).replace("setup=setup", "setup=setup, migrations='m'")
    source = source.replace("    world.spawn(", f"    print('{CITY}')\n    world.spawn(")
    (tmp_path / "game.py").write_text(source, encoding="utf-8")
    succeeds("run", "game.py", "a.db", "--ticks=1")
    succeeds("run", "game.py", "a.db", "--ticks=1", "--set=Rules.title=Kraków")


def redirected(*arguments, stdin=None):
    result = CliRunner(charset="cp1252").invoke(main, arguments, stdin, catch_exceptions=False)
    return (result.stdout_bytes + result.stderr_bytes).decode("utf-8")


def process(*arguments, **options):
    command = [sys.executable, "-m", "entitydb", *arguments]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    done = subprocess.run(command, env=os.environ | LEGACY, timeout=120, **options)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize(
    "arguments",
    [
        ("sql", "a.db", "SELECT title FROM rules", "--at=0", "--format=csv"),
        ("sql", "a.db", "SELECT title FROM rules", "--at=0"),
        ("sql", "a.db", f"SELECT {CITY}"),
        ("diff", "a.db", "0", "2", "--format=csv"),
        ("run", "game.py", "b.db", "--ticks=0"),
        ("run", "game.py", "a.db", "--ticks=0", f"--set=Rules.title={CITY}"),
        ("fork", "a.db", f"{CITY}.db"),
        ("export", "a.db", f"{CITY}.jsonl"),
        ("info", f"{CITY}.db"),
        (CITY,),
    ],
    ids=lambda arguments: arguments[0],
)
def test_redirected_output_and_errors_are_utf8(arguments):
    assert CITY in redirected(*arguments)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(CITY, "utf-8"), (CITY, "utf-8-sig"), (CITY, "utf-16"), ("Zoë", "cp1252")],
)
def test_a_piped_query_keeps_its_text(text, encoding):
    query = f"SELECT '{text}' AS city\r\n".encode(encoding)
    answer = redirected("sql", "a.db", "-", "--format=json", stdin=query)
    assert json.loads(answer) == [{"city": text}]


def test_a_piped_query_that_is_no_text_is_refused():
    assert "Send it as UTF-8" in redirected("sql", "a.db", "-", stdin=b"SELECT '\x81\xff'")


def test_a_sweeps_table_and_what_its_workers_print_keep_their_text():
    measure = "--measure=SELECT title FROM rules"
    done = process("sweep", "game.py", "runs", "--ticks=0", "--workers=1", measure, "--format=csv")
    assert f"0,{CITY}," in done.stdout.decode() and CITY in done.stderr.decode()


def test_files_are_utf8_under_any_locale(tmp_path):
    process("export", "a.db", "a.jsonl", "--at=0")
    process("import", "b.db", "a.jsonl")
    assert CITY in succeeds("info", "b.db")
    game = tmp_path / "game.py"
    changed = game.read_text("utf-8").replace(
        "    step: int", f"    {CITY.lower()}: int\n    step: int"
    )
    game.write_text(changed.replace("migrations=", "resources=[Rules(1)], migrations="), "utf-8")
    process("revision", "game.py", "a.db", "-m", "city")
    (revision,) = (tmp_path / "m").rglob("*city.py")
    assert CITY.lower() in revision.read_text("utf-8")


def test_a_terminal_gets_escapes_for_what_its_encoding_lacks():
    pty = pytest.importorskip("pty", reason="This system has no pseudo-terminals.")
    screen, terminal = pty.openpty()
    process("sql", "a.db", "SELECT title FROM rules", "--at=0", stdout=terminal)
    shown = os.read(screen, 4096).decode("cp1252")
    os.close(terminal)
    os.close(screen)
    assert "\\u0141ód\\u017a" in shown
