"""A SQLite save in a folder that cannot be written is read whole and up to date, or not at all."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

import counting
from counting import APP

pytestmark = pytest.mark.skipif(os.name != "posix", reason="These tests use POSIX permissions.")

# It evaluates each line that it is sent. Permissions do not bind root, so it gives up being root,
# once it has loaded what it needs: the code may lie where only root can read.
READER = """
import json, os, sys
from counting import *
from entitydb import *
from entitydb.games import open_unchanged

with APP.open() as warm:
    warm.step()
    warm.verify(), warm.checksum()
if os.geteuid() == 0:
    os.setgroups([]), os.setgid(65534), os.setuid(65534)
for line in sys.stdin:
    try:
        answer = eval(line)
    except EntityDBError as error:
        answer = f"{type(error).__name__}: {error}"
    print(json.dumps(answer, default=repr), flush=True)
"""


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    """A function that gives an expression's value in a process without privileges."""
    script = tmp_path_factory.mktemp("reader") / "reader.py"
    script.write_text(READER)
    folders = [str(Path(counting.__file__).parent), os.environ.get("PYTHONPATH", "")]
    with subprocess.Popen(
        [sys.executable, script],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(folders)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:

        def ask(expression):
            print(expression, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask


@pytest.fixture
def save():
    # Not in pytest's tmp_path, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="entitydb-read-only-") as folder:
        yield Path(folder, "world.db")


@contextmanager
def writing(save):
    """Act as someone who may write to the folder. Afterwards no one may."""
    for path in (save.parent, *save.parent.iterdir()):
        path.chmod(0o755)
    yield
    for path in (save.parent, *save.parent.iterdir()):
        path.chmod(0o555)


def play(save, ticks):
    with writing(save), APP.open(save) as world:
        world.step(ticks)
        return world.checksum()


def copy_in_use(save, source, suffixes):
    """Leave the files of a world at tick 5, whose last three ticks are only in the log."""
    with APP.open(source) as world:
        world.step(2)
    with writing(save), APP.open(source) as world:
        world.step(3)
        for suffix in suffixes:
            shutil.copy(f"{source}{suffix}", f"{save}{suffix}")
        return world.checksum()


def test_a_save_is_read_and_verified_but_not_written(reader, save):
    checksum = play(save, 3)
    assert reader(f"World.open('{save}').checksum()") == checksum
    assert reader(f"World.open('{save}').at(2).get(1, Count).n") == 2
    assert reader(f"open_unchanged(APP, '{save}').verify()") is None
    assert "read-only folder. Read it with World.open" in reader(f"APP.open('{save}')")
    assert list(save.parent.iterdir()) == [save]


@pytest.mark.parametrize("suffixes", [("", "-wal"), ("", "-wal", "-shm")], ids=" ".join)
def test_ticks_that_are_only_in_the_log_are_read(reader, save, tmp_path, suffixes):
    checksum = copy_in_use(save, tmp_path / "source.db", suffixes)
    before = {path: path.read_bytes() for path in save.parent.iterdir()}
    assert reader(f"(w := World.open('{save}')).tick, w.checksum(), w.close()") == [
        5,
        checksum,
        None,
    ]
    assert {path: path.read_bytes() for path in save.parent.iterdir()} == before


def test_a_log_that_cannot_be_read_is_not_passed_over(reader, save, tmp_path):
    copy_in_use(save, tmp_path / "source.db", ("", "-wal"))
    Path(f"{save}-wal").chmod(0)
    assert reader(f"World.open('{save}').tick").startswith("SaveError")


def test_readers_follow_a_writer_with_more_rights(reader, save):
    play(save, 1)
    assert reader(f"(a := World.open('{save}')).tick, (b := World.open('{save}')).tick") == [1, 1]
    play(save, 1)
    assert reader("a.tick, b.tick") == [2, 2]
    with writing(save):
        world = APP.open(save)
    with world:
        world.step()
        assert reader("a.tick, b.tick") == [3, 3]
    play(save, 1)  # which starts another log, if the readers have lost their lock on the first
    assert reader("a.tick, b.tick, a.close(), b.close()") == [4, 4, None, None]


def test_a_read_during_which_the_file_changed_fails_and_can_be_repeated(reader, save):
    play(save, 1)
    reader(f"(block := (w := World.open('{save}')).transaction()), type(block).__enter__(block)")
    play(save, 1)
    assert "Read it again" in reader("type(block).__exit__(block, None, None, None)")
    assert reader("w.tick") == 2
