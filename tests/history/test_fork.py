"""A fork is a whole new world, made from any recorded tick, on either database."""

import os

import pytest

from entitydb import App, InvalidValue, NotFound, ReadOnlyError, SaveError, World, resource, system
from test_checksum import Sample, samples
from timeline_game import APP, Diary, Health, Hit, Note, Pet, contents


@resource
class Medicine:
    dose: int = 1


@system
def treat(health: Health, medicine: Medicine) -> None:
    health.hp += medicine.dose


def history(world):
    ticks = sorted(tick for (tick,) in world.sql("SELECT tick FROM tick_history"))
    return {tick: world.at(tick).checksum() for tick in ticks}


def test_a_fork_with_another_resource_keeps_every_entity_and_spares_its_parent(new_target):
    with App(systems=[treat]).open(new_target()) as parent:
        patient, bare = parent.spawn(Health(0)), parent.spawn()
        parent.step(25)
        before = history(parent)
        with parent.fork(new_target(), at=20) as fork:
            fork.set_resource(Medicine(10))
            fork.step(6)
            assert history(parent) == before
            parent.step()
            assert list(fork) == list(parent) == [patient, bare]
            assert (fork.get(patient, Health).hp, parent.get(patient, Health).hp) == (80, 26)
            assert parent.resource(Medicine).dose == fork.at(19).resource(Medicine).dose == 1
            assert fork.verify() is None


def test_values_history_and_the_next_id_survive_a_trip_through_both_databases(
    sqlite_target, postgres_target, client
):
    with App().open(sqlite_target()) as first:
        first.spawn_many([*samples(1), Health(1)])
        first.step()
        first.add(1, samples(2)[1])
        first.despawn(3)
        first.step()
        with first.fork(there := postgres_target()) as second, second.fork(":memory:") as third:
            for world in (second, third):
                assert history(world) == history(first)
                assert [value for (value,) in world.at(0).query(Sample)] == samples(1)
            assert third.spawn() == 4
            with client(there) as db:
                db.execute("INSERT INTO game_object DEFAULT VALUES")
            assert (list(second), second.spawn()) == ([1, 2, 4], 5)


def test_a_fork_of_a_past_tick_goes_on_as_its_parent_did():
    with APP.open(seed=4, record_every=3) as parent:
        parent.step(3, dt=0.5)
        parent.emit(Hit(9), to=3)
        parent.despawn(2)
        parent.rng.random()
        parent.step(3)
        with parent.at(3).fork(":memory:") as fork:
            assert (fork.tick, fork.time, fork.seed) == (3, 1.5, 4)
            fork.step(3)
            assert history(fork) == history(parent)
            assert fork.rng.random() == parent.rng.random()


def test_a_new_seed_changes_only_the_future(sqlite_target):
    with APP.open(seed=1) as parent:
        parent.step(6)
        with parent.fork(path := sqlite_target(), at=4, seed=2) as fork:
            fork.step(2)
            assert fork.at(5).checksum() == parent.at(5).checksum()  # only every third tick draws
            assert fork.get(1, Diary).roll != parent.get(1, Diary).roll
        with APP.open(path, seed=2) as fork:
            assert (fork.at(3).seed, fork.at(4).seed, fork.verify()) == (1, 2, None)


@pytest.mark.parametrize(
    ("was", "now", "kept"),
    [(1, None, [7]), (None, 1, [3, 4, 5, 6, 7]), (1, 3, [0, 1, 2, 3, 6, 7]), (2, 5, [0, 2, 5, 7])],
)
def test_a_fork_may_keep_other_ticks_than_its_parent(was, now, kept):
    with APP.open() as full, APP.open(record_every=was) as parent:
        full.step(7)
        parent.step(3)
        with parent.fork(":memory:", record_every=now) as fork:
            fork.step(4)
            assert history(fork) == {tick: full.at(tick).checksum() for tick in kept}


def test_a_fork_of_a_replayed_tick_records_as_its_recording_does():
    with APP.open(record_every=4) as world:
        world.step(8)
        (fork,) = (frame.fork(":memory:") for frame in world.replay(start=2, stop=2))
        with fork:
            fork.step(6)
            assert list(history(fork))[-3:] == [2, 4, 8]
            assert (fork.checksum(), fork.verify()) == (world.checksum(), None)


def test_a_fork_needs_no_game_code_and_keeps_types_that_the_app_lacks(sqlite_target):
    with APP.open(path := sqlite_target()) as world:
        world.add(1, Note("kept"))
        world.step(4)
        expected = contents(world)
    with World.open(path) as save, save.fork(copy := sqlite_target(), at=2) as fork:
        assert fork.get(1, "note").text == "kept"
        with pytest.raises(ReadOnlyError, match=r"app\.open"):
            fork.spawn()
    with APP.open(copy) as world:
        world.step(2)
        assert contents(world) == expected
        world.despawn(3)
        assert world.get(4, Pet).owner is None


def test_a_fork_never_overwrites_a_world(new_target):
    own, taken = new_target(), new_target()
    with App().open(own) as world, App().open(taken) as other:
        other.spawn(Note("precious"))
        before = world.checksum(), other.checksum()
        for target in (own, taken):
            with pytest.raises(SaveError, match=r"already holds a world\. Choose another"):
                world.fork(target)
        assert (world.checksum(), other.checksum()) == before


def test_a_fork_onto_a_table_of_the_same_name_leaves_nothing(sqlite_target, client):
    with client(path := sqlite_target()) as db, APP.open() as world:
        db.execute("CREATE TABLE pet AS SELECT 'Rex' AS name")
        with pytest.raises(SaveError, match="already has a table 'pet'"):
            world.fork(path)
        assert db.execute("SELECT name FROM sqlite_master").fetchall() == [("pet",)]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"at": 3}, NotFound, "Tick 3 was not kept.* 2 and 4"),
        ({"at": 9}, NotFound, "Tick 9 has not been reached"),
        ({"at": "2"}, InvalidValue, "A tick"),
        ({"seed": 1.5}, InvalidValue, "seed"),
        ({"record_every": 0}, InvalidValue, "record_every"),
    ],
)
def test_a_refused_fork_creates_no_file(sqlite_target, options, error, message):
    with App().open(record_every=2) as world:
        world.step(4)
        with pytest.raises(error, match=message):
            world.fork(path := sqlite_target(), **options)
    assert not os.path.exists(path)
