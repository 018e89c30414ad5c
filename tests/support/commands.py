"""Call the command line in this process, as a shell would."""

import io
import json
import sys

from click.testing import CliRunner

from entitydb.cli import main


def invoke(*arguments, stdin=None):
    return CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)


def succeeds(*arguments, stdin=None):
    """Return the standard output of a command that must succeed."""
    result = invoke(*arguments, stdin=stdin)
    assert result.exit_code == 0, result.output
    return result.stdout


def refused(*arguments):
    """Return the message of a command that must fail with one message and no traceback."""
    result = invoke(*arguments)
    assert result.exit_code != 0, result.output
    assert result.stdout == ""
    assert result.stderr.count("Error: ") == 1, result.stderr
    assert "Traceback" not in result.stderr
    return result.stderr


def rows(save, query, *options):
    """Return the answer of `entitydb sql` as a list of tuples."""
    answer = json.loads(succeeds("sql", save, query, "--format", "json", *options))
    return [tuple(row.values()) for row in answer]


def terminal(monkeypatch):
    """Make standard error a terminal, and give the buffer that holds what it is sent."""
    screen = io.StringIO()
    screen.isatty = lambda: True
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen)
    return screen


GAME = """
import enum
from entitydb import App, Tick, World, component, resource, system

class Mode(enum.Enum):
    CALM = 1
    WILD = 2

@resource
class Rules:
    step: int = 1
    rate: float = 0.5
    start: int = 0
    loud: bool = False
    title: str = "untitled"
    mode: Mode = Mode.CALM
    limit: int | None = 9
    key: bytes = b""
    levels: list[int] | None = None

@component
class Counter:
    n: int

@system
def count(counter: Counter, rules: Rules) -> None:
    counter.n += rules.step

def setup(world: World) -> None:
    world.spawn(Counter(world.resource(Rules).start))

app = App(systems=[count], setup=setup)
"""


def write_game(folder, *replacements, name="game.py", source=GAME):
    """Write the small game above, after making each (old, new) replacement in its text."""
    for old, new in replacements:
        assert old in source
        source = source.replace(old, new)
    (folder / name).write_text(source)
    return folder / name
