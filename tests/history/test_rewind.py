"""`rewind` discards the later ticks, `forget` the earlier, and `diff` compares any two."""

import os
import tracemalloc

import pytest

from entitydb import (
    App,
    ChildOf,
    Commands,
    Entity,
    InvalidValue,
    NotFound,
    ReadOnlyError,
    SaveError,
    World,
    component,
    system,
)
from timeline_game import APP, Diary, Health, Hit, Note, Pet, Totals, contents, notice


@component
class Arrow:
    pass


@system
def fade(me: Entity, health: Health, cmd: Commands) -> None:
    health.hp -= 1
    if health.hp == 0:
        cmd.despawn(me)


@system(every=5)
def listen(hit: Hit, totals: Totals) -> None:
    totals.lost += hit.amount


FADING = App(systems=[fade])


def ticks(world):
    return sorted(tick for (tick,) in world.sql("SELECT tick FROM tick_history"))


def test_an_arrow_that_died_returns_with_its_id_data_tag_and_links(target):
    with FADING.open(target) as world:
        archer = world.spawn()
        arrow = world.spawn(Health(5), Arrow(), ChildOf(archer))
        dog, flame = world.spawn(Pet(arrow)), world.spawn(ChildOf(arrow))
        world.step(4)
        before = world.checksum()
        world.step(2)
        assert (list(world), world.get(dog, Pet).owner) == ([archer, dog], None)
        world.rewind(4)
        assert (world.tick, ticks(world), world.checksum()) == (4, [0, 1, 2, 3, 4], before)
        assert (world.has(arrow, Arrow), world.get(arrow, Health).hp) == (True, 1)
        assert world.get(arrow, ChildOf).parent == archer
        assert world.get(dog, Pet).owner == world.get(flame, ChildOf).parent == arrow
        world.remove(arrow, Arrow)
        assert world.checksum() != before
        world.despawn(archer)
        assert list(world) == [dog]


def test_after_a_rewind_the_same_future_comes_again(sqlite_target):
    def future(world):
        world.spawn(Health(world.rng.randint(1, 10**6)))
        world.step(3)
        return contents(world), world.checksum()

    with APP.open(sqlite_target(), seed=2) as world:
        world.step(3, dt=0.5)
        world.emit(Hit(4), to=3)
        world.despawn(2)
        world.rng.random()
        world.step()
        first = future(world)
        world.rewind(3)
        assert world.time == 1.5
        world.step()
        assert future(world) == first
        assert world.verify() is None


def test_a_rewind_frees_the_ids_of_discarded_ticks_for_every_client(target, client):
    with App().open(target) as world, client(target) as db:
        world.despawn(world.spawn())
        world.step()
        world.despawn(world.spawn_many([(), ()])[-1])
        world.rewind(0)
        db.execute("INSERT INTO game_object DEFAULT VALUES")
        assert (list(world), world.spawn()) == ([2], 3)


def test_a_rewind_in_a_transaction_that_fails_is_undone(target, client):
    with App().open(target) as world, client(target) as db:
        world.step()
        world.despawn(world.spawn_many([(), ()])[-1])
        with pytest.raises(ZeroDivisionError), world.transaction():
            world.rewind(0)
            raise ZeroDivisionError
        db.execute("INSERT INTO game_object DEFAULT VALUES")
        world.step()
        assert (list(world), ticks(world)) == ([1, 3], [0, 1, 2])


def test_a_rewind_stops_other_steppers_and_ends_the_ticks_that_they_hold(target):
    with FADING.open(target) as world:
        world.step(3)
        with FADING.open(target) as other:
            held = other.at(2)
            world.rewind(1)
            for call in (other.step, lambda: other.rewind(0)):
                with pytest.raises(SaveError, match="Another handle has stepped, rewound"):
                    call()
            with pytest.raises(NotFound, match="Tick 2 has not been reached"):
                len(held)
            assert other.tick == 1


def test_a_rewind_to_before_a_system_joined_gives_it_a_fresh_start(sqlite_target):
    with FADING.open(path := sqlite_target()) as world:
        world.spawn(Health(99), Diary())
        world.emit(Hit(1))
        world.step(2)
    with App(systems=[notice, listen]).open(path) as world:
        world.set_resource(Totals(lost=50))
        world.step(2)
        world.rewind(1)
        world.emit(Hit(7))
        world.step(4)
        assert (world.resource(Totals).lost, world.get(1, Diary).changes) == (7, 1)


def test_forgetting_keeps_later_ticks_and_events_that_are_still_awaited(target):
    with App(systems=[listen]).open(target) as world:
        for amount in range(1, 9):
            world.emit(Hit(amount))
            world.step()
        kept = {tick: world.at(tick).checksum() for tick in (7, 8)}
        world.forget(before=7)
        world.forget(before=3)
        assert {tick: world.at(tick).checksum() for tick in ticks(world)} == kept
        assert sorted(amount for (amount,) in world.sql("SELECT amount FROM hit")) == [6, 7, 8]
        with pytest.raises(NotFound, match=r"Tick 6 was not kept.* is 7"):
            world.at(6)
        world.rewind(7)
        world.step(3)
        assert (world.resource(Totals).lost, world.verify()) == (36, None)


def test_with_no_history_forgetting_drops_delivered_events():
    with App(systems=[listen]).open(record_every=None) as world:
        for amount in range(1, 8):
            world.emit(Hit(amount))
            world.step()
        world.forget(before=7)
        assert [amount for (amount,) in world.sql("SELECT amount FROM hit")] == [6, 7]


def write_everything(world):
    world.execute("UPDATE health SET hp = hp + 1")


def spawn_mayflies(world):
    world.execute("DELETE FROM game_object")
    world.spawn_many([Health(1)] * 10)


@pytest.mark.parametrize(
    ("systems", "write", "kept"),
    [([fade], len, 100), ([], write_everything, 20), ([fade], spawn_mayflies, 20)],
    ids=["systems write", "only inputs write", "each tick ends empty"],
)
def test_keeping_the_last_tenth_of_the_ticks_levels_the_size_off(
    sqlite_target, systems, write, kept
):
    path, sizes = sqlite_target(), []
    for rounds in (3, 7):
        with App(systems=systems).open(path) as world:
            world.spawn_many([Health(10**6)] * (10 - len(world)))
            for _ in range(rounds):
                with world.transaction():
                    for _ in range(kept):
                        write(world)
                        world.step()
                    world.forget(before=world.tick - kept + 1)
            assert ticks(world) == list(range(world.tick - kept + 1, world.tick + 1))
            assert [frame.tick for frame in world.replay(start=world.tick - 5)] == ticks(world)[-6:]
        sizes.append(os.path.getsize(path))
    assert sizes[1] < 1.15 * sizes[0]


def test_history_that_only_inputs_write_is_whole_across_its_full_copies(target):
    with FADING.open(target, record_every=2) as world:
        world.spawn_many([Note("")] * 40)
        seen = {}
        for tick in range(8):
            world.execute("UPDATE note SET text = :text", text=str(tick))
            world.spawn_many([Health(1)] * 20)
            seen[tick] = world.checksum()
            world.step()
        world.rewind(6)
        assert [world.at(tick).checksum() for tick in ticks(world)] == list(seen.values())[::2]
        assert [frame.checksum() for frame in world.replay()] == list(seen.values())[:7]


def test_ten_times_the_ticks_leave_peak_memory_level(sqlite_target):
    def peak(count):
        with FADING.open(sqlite_target()) as world:
            # Heavy rows, or the driver's bounded cache of statements would be all that shows.
            world.spawn_many([(Health(10**6), Note("x" * 20_000))] * 20)
            tracemalloc.start()
            try:
                world.step(count)
                assert world.verify() is None
                return tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()

    assert peak(40) < 1.5 * peak(4)


def test_diff_lists_what_came_went_and_changed(target):
    with App(systems=[fade], resources=[Totals()]).open(target) as world:
        world.spawn_many([Health(1), (Health(9), Note("same"))])
        world.step()
        world.spawn(Arrow())
        world.add(2, Note("same", urgent=True))
        world.set_resource(Totals(lost=3))
        expected = [
            (1, "game_object", None, True, False),
            (3, "game_object", None, False, True),
            (3, "arrow", None, None, Arrow()),
            (1, "health", None, Health(1), None),
            (2, "health", "hp", 9, 8),
            (2, "note", "urgent", False, True),
            (None, "totals", "lost", 0, 3),
        ]
        assert list(world.diff(0, 1)) == expected
        assert list(world.diff(1, 0)) == [(*where, b, a) for *where, a, b in expected]
        assert list(world.diff(1, 1)) == []
    with World.open(target) as save:
        assert [change[:3] for change in save.diff(0, 1)] == [change[:3] for change in expected]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda world: world.rewind(3), NotFound, "Tick 3 was not kept.* 2 and 4"),
        (lambda world: world.rewind(9), NotFound, "Tick 9 has not been reached"),
        (lambda world: world.rewind(-1), NotFound, "count from 0"),
        (lambda world: world.rewind(None), InvalidValue, "A tick"),
        (lambda world: world.at(2).rewind(0), ReadOnlyError, "read-only"),
        (lambda world: world.forget(before=5), NotFound, "Pass 4 at most"),
        (lambda world: world.forget(before=2.5), InvalidValue, "before"),
        (lambda world: world.at(2).forget(before=2), ReadOnlyError, "read-only"),
        (lambda world: world.diff(0, 3), NotFound, "Tick 3 was not kept.* 2 and 4"),
        (lambda world: world.diff(None, 2), InvalidValue, "A tick"),
    ],
)
def test_a_misuse_is_explained_and_discards_nothing(call, error, message):
    with App().open(record_every=2) as world:
        world.step(4)
        with pytest.raises(error, match=message):
            call(world)
        assert ticks(world) == [0, 2, 4]


def test_a_save_opened_without_its_game_keeps_its_history(sqlite_target):
    with App().open(path := sqlite_target()) as world:
        world.step(2)
    with World.open(path) as save:
        for discard in (save.rewind, save.forget):
            with pytest.raises(ReadOnlyError, match=r"app\.open"):
                discard(1)
        assert ticks(save) == [0, 1, 2]
