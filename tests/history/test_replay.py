"""A recording runs again to the same result, or names the first place where it does not."""

import itertools
import os
import subprocess
import sys
import textwrap

import pytest

from entitydb import (
    App,
    Commands,
    Entity,
    InvalidValue,
    NotFound,
    ReadOnlyError,
    ReplayError,
    SaveError,
    Tick,
    TickError,
    World,
    system,
)
from test_examples import EXAMPLES, played
from timeline_game import APP, Breeder, Health, Hit, Note, Pet, Totals, contents


@system(name="heal")
def heal(health: Health) -> None:
    health.hp += 1


@system(name="heal")
def heal_faster(health: Health) -> None:
    health.hp += 1 if health.hp < 12 else 5


@system(name="heal")
def heal_and_tag(me: Entity, health: Health, cmd: Commands) -> None:
    health.hp += 1
    cmd.add(me, Note("new"))


@system(name="heal")
def heal_and_spawn(health: Health, cmd: Commands) -> None:
    health.hp += 1
    cmd.spawn(Breeder())


@system(name="heal")
def heal_and_shout(me: Entity, health: Health, cmd: Commands) -> None:
    health.hp += 1
    cmd.emit(Hit(3), to=me)


def patients(world):
    world.spawn_many([Health(0), Health(10), Health(10)])


def ward(*systems):
    return App(systems=systems or [heal], setup=patients)


def fields(found):
    return found.tick, found.entity, found.component, found.field, found.recorded, found.replayed


def test_a_restart_with_an_event_pending_changes_nothing(target):
    with APP.open(seed=5) as straight:
        straight.step(40)
        straight.emit(Hit(7), to=3)
        straight.step(60)
        expected = straight.checksum()
    with APP.open(target, seed=5) as world:
        world.step(40)
        world.emit(Hit(7), to=3)
    with APP.open(target) as world:
        world.step(60)
        assert world.checksum() == expected
        assert world.get(3, Health).hp == 200 - 99 - 7  # a bite a tick, and the last is pending


WALK = """
    import sys
    from entitydb import App, Entity, Query, Random, component, field, system

    @component(space=("x", "y"))
    class Cell:
        x: int = field(index=sys.argv[1] == "indexed")
        y: int = 0

    @component
    class Friend:
        of: int = 0

    @system
    def befriend(cell: Cell, friend: Friend, cells: Query[Entity, Cell], rng: Random) -> None:
        found = cells.nearest((cell.x + rng.randint(-1, 1), cell.y + rng.randint(-1, 1)))
        if found is not None:
            friend.of = (friend.of * 31 + found[0]) % 1000003

    for target in sys.argv[2:]:
        with App(systems=[befriend]).open(target, seed=9) as world:
            world.spawn_many((Cell(3 - n % 4, n // 4), Friend()) for n in range(16))
            world.step(3)
            print(len({friend.of for (friend,) in world.query(Friend)}), world.checksum())
"""


def test_a_random_neighbour_is_the_same_whatever_the_hash_seed_index_or_database(
    tmp_path, postgres_target
):
    script = tmp_path / "walk.py"
    script.write_text(textwrap.dedent(WALK))
    ways = [("plain", ":memory:"), ("indexed", ":memory:", postgres_target())]
    printed = [
        subprocess.check_output(
            [sys.executable, script, *way], env=os.environ | {"PYTHONHASHSEED": str(n)}, text=True
        )
        for n, way in enumerate(ways)
    ]
    assert printed[1] == 2 * printed[0]
    assert int(printed[0].split()[0]) > 8


@pytest.mark.parametrize("name", sorted(EXAMPLES))
def test_every_example_verifies(name):
    with played(name, ":memory:", python=False) as world:
        assert world.tick > 0
        assert world.verify() is None


def test_replay_shows_the_ticks_that_were_not_kept_with_their_inputs():
    with APP.open(record_every=4) as world:
        seen = {}
        for tick in range(7):
            world.step(min(tick, 1), dt=tick / 8)
            world.add(3, Note(f"day {tick}", urgent=tick == 5))
            world.emit(Hit(world.rng.randint(1, 3)))
            seen[tick] = contents(world)
        before = world.checksum()
        assert {frame.tick: contents(frame) for frame in world.replay()} == seen
        assert [contents(frame) for frame in world.replay(start=5, stop=5)] == [seen[5]]
        assert world.checksum() == before


def test_an_input_that_despawns_the_newest_entity_does_not_free_its_id():
    with ward(heal_and_spawn).open() as world:
        world.step()
        world.despawn(max(world))
        world.step()
        assert world.verify() is None


def test_a_system_that_reads_the_past_replays(target):
    @system
    def remember(world: World, tick: Tick, totals: Totals) -> None:
        totals.lost += world.at(max(0, tick.number - 2)).get(1, Health).hp

    with ward(heal, remember).open(target) as world:
        world.step(3)
        world.add(1, Health(50))
        world.step(3)
        assert [frame.resource(Totals).lost for frame in world.replay(start=4)] == [3, 53, 104]


def test_verify_names_the_first_difference_under_changed_rules(target):
    with ward().open(target) as world:
        world.step(5)
    with ward(heal_faster).open(target) as world:
        found, reached = world.verify(), []
        assert fields(found) == (3, 2, "health", "hp", 13, 17)
        with pytest.raises(ReplayError, match=r"tick 3, health\.hp of entity 2.*13.*17") as raised:
            reached.extend(frame.tick for frame in world.replay())
        assert (reached, raised.value.difference) == ([0, 1, 2], found)
        assert world.at(2).verify() is None


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        (heal_and_tag, (1, 1, "note", None, None, Note("new"))),
        (heal_and_spawn, (1, 4, "game_object", None, False, True)),
        (heal_and_shout, (1, 1, "hit", None, None, Hit(3))),
    ],
    ids=["component", "entity", "event"],
)
def test_verify_names_what_only_the_replay_has(sqlite_target, changed, expected):
    with ward().open(path := sqlite_target()) as world:
        world.step(2)
    with ward(changed).open(path) as world:
        assert fields(world.verify()) == expected


@pytest.mark.parametrize(("ticks", "noticed"), [(3, 3), (6, 4)])
def test_with_ticks_skipped_a_difference_shows_at_the_next_that_can_be_read(
    sqlite_target, ticks, noticed
):
    with ward().open(path := sqlite_target(), record_every=4) as world:
        world.step(ticks)
    with ward(heal_faster).open(path) as world:
        assert fields(world.verify())[:4] == (noticed, 2, "health", "hp")


def test_an_input_for_an_entity_that_the_replay_lacks_is_a_difference(target):
    with ward(heal_and_spawn).open(target, record_every=3) as world:
        world.step()
        world.add(1, Pet(5))
        world.add(4, Note("late"))
        world.step(2)
    with ward().open(target) as world:
        assert fields(world.verify()) == (3, 4, "game_object", None, True, False)


def test_verify_catches_a_system_that_depends_on_something_outside():
    outside = itertools.count(1)

    @system(every=2)
    def peek(totals: Totals) -> None:
        totals.lost = next(outside)

    with ward(peek).open() as world:
        world.step(4)
        assert fields(world.verify()) == (2, None, "totals", "lost", 1, 3)


def test_a_system_that_fails_only_in_the_replay_is_named():
    supplies = [1, 2]

    @system
    def use_up(totals: Totals) -> None:
        totals.lost = supplies.pop()

    with ward(use_up).open() as world:
        world.step(2)
        with pytest.raises(TickError, match=r"'use_up' failed in tick 1"):
            world.verify()
        assert world.tick == 2


def test_a_replayed_tick_is_read_only_and_the_world_may_step_meanwhile():
    with ward().open() as world:
        world.step(2)
        for frame in world.replay():
            with pytest.raises(ReadOnlyError):
                frame.spawn()
            with pytest.raises(ReadOnlyError):
                frame.step()
            world.step()
        assert (world.tick, world.verify()) == (5, None)


def test_a_replayed_tick_that_is_kept_too_long_says_so():
    with ward().open() as world:
        world.step(2)
        frames = world.replay()
        first = next(frames)
        next(frames)
        with pytest.raises(NotFound, match=r"Tick 0 of this replay.*world\.at"):
            first.get(1, Health)


def test_ticks_collected_from_a_replay_say_to_read_them_in_the_loop():
    with ward().open() as world:
        world.step(2)
        for frame in list(world.replay()):
            with pytest.raises(SaveError, match=r"replay that has ended.*inside the loop"):
                frame.get(1, Health)


def test_a_replay_stops_when_its_ticks_are_rewound():
    with ward().open() as world:
        world.step(3)
        frames = world.replay()
        next(frames)
        world.rewind(0)
        with pytest.raises(SaveError, match="Tick 1 was rewound or forgotten"):
            next(frames)


@pytest.mark.parametrize(
    ("bounds", "error", "message"),
    [
        ({"start": 9}, NotFound, "Tick 9 has not been reached.* 4"),
        ({"stop": 9}, NotFound, "Tick 9 has not been reached.* 4"),
        ({"start": -1}, NotFound, "count from 0"),
        ({"start": 1}, NotFound, "Tick 1 was not kept.* 2"),
        ({"start": 4, "stop": 3}, InvalidValue, "stop is 3, which is before tick 4"),
        ({"start": 2.5}, InvalidValue, "A tick"),
    ],
)
def test_bad_bounds_are_refused_at_the_call(bounds, error, message):
    with ward().open() as world:
        world.step(4)
        world.forget(before=2)
        with pytest.raises(error, match=message):
            world.replay(**bounds)


def test_replay_needs_history_and_rules(sqlite_target):
    with ward().open(path := sqlite_target(), record_every=None) as world:
        world.step()
        with pytest.raises(NotFound, match="record_every=None"):
            world.verify()
    with World.open(path) as world, pytest.raises(ReadOnlyError, match=r"app\.open"):
        world.verify()


@pytest.mark.parametrize(
    "call",
    [
        World.verify,
        lambda world: world.fork(":memory:"),
        lambda world: world.rewind(0),
        lambda world: world.forget(before=0),
    ],
    ids=["verify", "fork", "rewind", "forget"],
)
def test_a_system_cannot_travel_in_time(call):
    @system
    def meddle(world: World) -> None:
        call(world)

    with ward(meddle).open() as world:
        with pytest.raises(TickError, match=r"A system cannot .* the tick is not finished"):
            world.step()
        assert world.tick == 0
