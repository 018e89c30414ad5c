"""`rewind(inputs=False)` undoes a move, and `fork(overwrite=True)` replaces a save slot."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import counting
import format1_game
from counting import APP, Bonus, Count, Mark
from entitydb import App, InvalidValue, NotFound, SaveError, SchemaError


def play(world):
    world.emit(Bonus(world.rng.randint(1, 99)))
    world.despawn(world.spawn(Mark(1)))
    world.add(1, Count(world.tick), Mark(2))


def test_undo_gives_each_tick_as_it_was_made(target):
    def setup(world):
        world.spawn(Count(world.rng.randint(1, 99)))
        world.emit(Bonus(5))

    with App(systems=[counting.count, counting.reward], setup=setup).open(target) as world:
        made = []
        for _ in range(3):
            made.append(world.checksum())
            play(world)
            world.step()
        made.append(ending := world.checksum())
        play(world)
        for tick in (3, 2, 0):
            world.rewind(tick, inputs=False)
            assert world.checksum() == made[tick] and world.verify() is None
        for _ in range(3):
            play(world)
            world.step()
        assert world.checksum() == ending and world.verify() is None
        with world.fork(":memory:") as fork:
            fork.rewind(0, inputs=False)
            assert fork.checksum() == made[0]


def test_a_set_up_that_steps_is_kept_too():
    def setup(world):
        world.spawn(Count())
        world.step(2)

    with App(systems=[counting.count], setup=setup).open() as world:
        world.rewind(0)
        world.spawn()
        world.rewind(0, inputs=False)
        assert list(world) == [1]


@pytest.mark.parametrize(("record_every", "way"), [(2, "Rewind to tick 2"), (None, "every=1")])
def test_a_tick_that_was_not_recorded_cannot_be_undone(record_every, way):
    with APP.open(record_every=record_every) as world:
        world.step(3)
        with pytest.raises(NotFound, match=way):
            world.rewind(3, inputs=False)
        with pytest.raises(InvalidValue, match="True or False"):
            world.rewind(3, inputs="no")


def test_format_1_cannot_undo_its_set_up(format1_save):
    with format1_game.app.open(format1_save) as world:
        with pytest.raises(NotFound, match=r"rewind\(0\)"):
            world.rewind(0, inputs=False)
        world.rewind(1, inputs=False)
        world.rewind(0)
        assert len(world) > 0


def test_a_slot_is_replaced_and_nothing_else(target, client):
    with APP.open() as world, App(components=[Mark]).open(target) as old, client(target) as db:
        cursor = old.changes().cursor
        db.execute("CREATE TABLE scores (points integer)")
        db.execute("INSERT INTO scores VALUES (7)")
        db.execute(
            "CREATE VIEW total AS SELECT count(*) FROM mark JOIN game_object USING (game_object_id)"
        )
        world.step(3)
        with pytest.raises(SaveError, match="already holds a world"):
            world.fork(target)
        with world.fork(target, overwrite=True) as slot:
            assert slot.checksum() == world.checksum() and slot.changes(since=cursor).reset
            slot.step()
            assert slot.verify() is None
        assert db.execute("SELECT * FROM scores, total").fetchall() == [(7, 4)]
        for use in (old.spawn, lambda: len(old), lambda: old.wait(cursor, 0)):
            with pytest.raises(SaveError, match="another world"):
                use()


def test_an_empty_slot_is_filled_and_a_world_cannot_replace_itself(target):
    with APP.open() as world, world.fork(target, overwrite=True) as slot:
        with pytest.raises(InvalidValue, match="is the world that is being forked"):
            slot.fork(target, overwrite=True)
        assert slot.checksum() == world.checksum()


def test_a_copy_of_the_file_is_another_slot_and_other_files_are_left(tmp_path):
    APP.open(tmp_path / "a.db").close()
    shutil.copy(tmp_path / "a.db", tmp_path / "b.db")
    (tmp_path / "notes.txt").write_text("mine")
    with APP.open(tmp_path / "a.db") as world:
        world.fork(tmp_path / "b.db", overwrite=True).close()
        with pytest.raises(SaveError):
            world.fork(tmp_path / "notes.txt", overwrite=True)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_slot_of_format_1_is_replaced(format1_save):
    with APP.open() as world, world.fork(format1_save, overwrite=True) as slot:
        slot.step()
        assert counting.marks(slot) == [1]


def test_a_foreign_key_keeps_a_slot_on_postgresql(postgres_target, client):
    target = postgres_target()
    with APP.open(target) as old, client(target) as db, APP.open() as world:
        db.execute("CREATE TABLE owners (entity bigint REFERENCES game_object)")
        with pytest.raises(SchemaError, match="owners"):
            world.fork(target, overwrite=True)
        old.step()


# Each of a row of children is killed after more statements than the last, until one gets through.
KILLED_FORKS = """
import itertools, os, signal, sys
from counting import APP
from entitydb import World
from entitydb.databases import database_for

slot, database = sys.argv[1], database_for(sys.argv[1])
world = APP.open()
world.step(2)
world.fork(slot).close()
old = world.checksum()
world.step(3)
for last in (2**n - 1 for n in itertools.count(4)):
    if not (child := os.fork()):
        run, counter = database._execute, itertools.count()
        def dying(db, *arguments):
            if not db.is_private and next(counter) == last:
                os.kill(os.getpid(), signal.SIGKILL)
            return run(db, *arguments)
        database._execute = dying
        world.fork(slot, overwrite=True)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.wait()[1])
    with World.open(slot) as save:
        print(status, {old: "old", world.checksum(): "new"}[save.checksum()], len(save.at(1)))
    if status == 0:
        break
"""


def test_a_kill_leaves_the_old_slot_or_the_new(target):
    command = [sys.executable, "-c", KILLED_FORKS, target]
    done = subprocess.run(
        command, cwd=Path(counting.__file__).parent, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    *killed, last = done.stdout.splitlines()
    assert killed.count(f"{-signal.SIGKILL} old 2") >= 3 and last == "0 new 2"
    assert set(killed) <= {f"{-signal.SIGKILL} {slot} 2" for slot in ("old", "new")}
