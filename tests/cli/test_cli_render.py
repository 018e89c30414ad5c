"""`entitydb render` writes a whole GIF or PNG, or nothing."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image, ImageSequence

from commands import invoke, refused, succeeds, write_game
from entitydb import World

DRAWING = """
from entitydb import Canvas

@system
def draw(counter: Counter, canvas: Canvas) -> None:
    canvas.extent(0, 0, 10, 2, color="navy")
    canvas.rectangle(counter.n + 0.5, 1, 1, 1, color="red")

app = App(systems=[count, draw]"""


def game(*replacements):
    return write_game(Path(), ("app = App(systems=[count]", DRAWING), *replacements)


@pytest.fixture(scope="module")
def six_ticks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("render")
    succeeds("run", write_game(folder), folder / "a.db", "--ticks=6")  # before it could draw
    return folder / "a.db"


@pytest.fixture(autouse=True)
def _save(six_ticks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(six_ticks, tmp_path)
    game()


def ticks_shown(path):
    """Read each frame's tick off the place of its one red square."""
    with Image.open(path) as image:
        frames = [frame.convert("RGB") for frame in ImageSequence.Iterator(image)]
    row = [[frame.getpixel((64 * n + 32, 64)) for n in range(10)] for frame in frames]
    assert all(sorted(colors) == [(0, 0, 128)] * 9 + [(255, 0, 0)] for colors in row)
    return [colors.index((255, 0, 0)) for colors in row]


def test_a_gif_has_every_tick_and_the_save_is_unchanged(target):
    succeeds("run", game(), target, "--ticks=3")
    with World.open(target) as world:
        before = world.checksum()
        assert "4 frames, ticks 0 to 3" in succeeds("render", game(), target, "a.gif", "--fps=10")
        assert world.checksum() == before
    assert ticks_shown("a.gif") == [0, 1, 2, 3]
    with Image.open("a.gif") as gif:
        assert (gif.size, gif.info["loop"], gif.info["duration"]) == ((640, 128), 0, 100)


@pytest.mark.parametrize(
    ("arguments", "ticks"),
    [
        ("a.gif --start=1 --stop=5 --every=2", [1, 3, 5]),
        ("a.GIF --start=6", [6]),
        ("a.png", [6]),
        ("a.png --stop=0", [0]),
        ("a.png --start=2", [2]),
    ],
)
def test_options_choose_the_ticks(arguments, ticks):
    succeeds("render", game(), "a.db", *arguments.split())
    assert ticks_shown(arguments.split()[0]) == ticks


def test_sparse_history_gives_the_ticks_that_were_kept():
    succeeds("run", game(), "b.db", "--ticks=7", "--record-every=3")
    succeeds("render", game(), "b.db", "a.gif")
    assert ticks_shown("a.gif") == [0, 3, 6, 7]
    assert "3 and 6" in refused("render", game(), "b.db", "a.gif", "--start=4")


@pytest.mark.parametrize("change", [("counter.n + 0.5", "1"), ("10, 2,", "10, 2 + 4 * counter.n,")])
def test_a_still_scene_or_a_changing_extent_keeps_every_frame(change):
    succeeds("render", game(change), "a.db", "a.gif", "--size=50")
    with Image.open("a.gif") as gif:
        assert [frame.size for frame in ImageSequence.Iterator(gif)] == [(50, 10)] * 7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.db a.jpg", ".gif or .png"),
        ("a.db no/a.gif", "Cannot write no/a.gif"),
        ("a.db a.gif --stop=9", "Tick 9 has not been reached"),
        ("a.db a.gif --start=4 --stop=2", "after --stop"),
        ("a.db a.png --start=1 --stop=2", "one tick"),
        ("a.db a.gif --every=0", "--every"),
        ("a.db a.gif --size=99999", "at most 2000"),
        ("typo.db a.gif", "typo.db"),
    ],
)
def test_bad_arguments_get_one_message_and_leave_no_file(arguments, message):
    before = set(Path().iterdir())
    assert message in refused("render", game(), *arguments.split())
    assert set(Path().iterdir()) == before


def test_a_game_with_no_render_systems_is_told_how_to_add_one():
    assert "canvas: Canvas" in refused("render", write_game(Path()), "a.db", "a.gif")


def test_a_failure_half_way_keeps_the_earlier_file():
    Path("a.gif").write_text("earlier")
    before = set(Path().iterdir())
    message = refused("render", game(('"red"', '"red" * (1 + counter.n // 3)')), "a.db", "a.gif")
    assert "game.py:" in message and "'redred' is not a colour" in message
    for error, shown in [("1 / 0", "ZeroDivisionError"), ("interrupt()", "Aborted")]:
        interrupt = ("import enum", "import enum\ndef interrupt(): raise KeyboardInterrupt")
        broken = game(('"red"', f'"red" if counter.n < 3 else {error}'), interrupt)
        result = invoke("render", broken, "a.db", "a.gif")
        assert result.exit_code != 0 and shown in result.stderr
    assert Path("a.gif").read_text() == "earlier" and set(Path().iterdir()) == before


def test_without_pillow_the_extra_is_named():
    code = "import sys; sys.modules['PIL'] = None; from entitydb.cli import main; main()"
    command = [sys.executable, "-c", code, "render", "game.py", "a.db", "a.gif"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "'viewer' extra" in done.stderr
    assert "Traceback" not in done.stderr
