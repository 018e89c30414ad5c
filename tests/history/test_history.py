"""Every recorded tick can be read back, by ``at`` and through the history views."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from entitydb import (
    App,
    Commands,
    Entity,
    EntityDBError,
    NotFound,
    ReadOnlyError,
    World,
    component,
    resource,
    system,
)


@component
class Counter:
    value: int = 0


@component
class Rising:
    pass


@resource
class Pace:
    step: int = 1


@system(having=[Rising])
def rise(counter: Counter, pace: Pace) -> None:
    counter.value += pace.step


@system
def split(me: Entity, counter: Counter, cmd: Commands) -> None:
    if counter.value == 3:
        cmd.spawn(Counter(0))
        cmd.remove(me, Rising)
        counter.value = 4
    elif counter.value == 6:
        cmd.despawn(me)


def make_app(*systems):
    return App(systems=systems or [rise], resources=[Pace()])


@pytest.fixture
def world(target):
    with make_app().open(target) as world:
        world.spawn(Counter(), Rising())
        yield world


def counters(world):
    return {entity: counter.value for entity, counter in world.query(Entity, Counter)}


def ticks(world, view="tick_history"):
    return [row.tick for row in world.sql(f"SELECT tick FROM {view} ORDER BY tick")]


def test_a_past_tick_has_every_reading_method(world):
    world.step(2)
    late = world.spawn(Counter(50))
    world.step(2)
    world.despawn(1)
    world.set_resource(Pace(9))
    past = world.at(1)
    assert (past.tick, len(past), 1 in past, late in past) == (1, 1, True, False)
    assert past.get(1, Counter) == Counter(1) and past.has(1, Rising)
    assert past.resource(Pace) == Pace(1)
    assert past.query(Counter).having(Rising).where(lambda c: c.value == 1).count() == 1
    with pytest.raises(NotFound):
        past.get(late, Counter)
    assert counters(past.at(3)) == {1: 3, late: 50}


def test_the_past_is_read_only(world):
    world.step()
    for past in (world.at(0), world.at(1)):
        for write, arguments in (
            (past.spawn, []),
            (past.step, []),
            (past.add, [1, Counter()]),
            (past.remove, [1, Counter]),
            (past.despawn, [1]),
            (past.set_resource, [Pace(2)]),
            (past.execute, ["DELETE FROM counter"]),
        ):
            with pytest.raises(ReadOnlyError):
                write(*arguments)


def test_a_tick_is_the_world_as_it_last_stood_and_then_stays_put(world):
    world.step()
    held = world.at(1)
    world.add(1, Counter(10))
    world.add(1, Counter(20))
    world.step()
    assert (counters(held), counters(world)) == ({1: 20}, {1: 21})


def test_closing_a_past_tick_leaves_its_world_open(world):
    with world.at(0) as past:
        assert len(past) == 1
    world.step()
    assert counters(world) == {1: 1}


def test_a_tick_that_does_not_exist_is_refused(world):
    world.step(3)
    with pytest.raises(NotFound, match="3"):
        world.at(10)
    for tick in (-1, 1.5, "1", None, 2**70):
        with pytest.raises(EntityDBError):
            world.at(tick)


def test_ticks_with_no_rows_can_be_counted(world):
    world.step()
    world.despawn(1)
    world.step()
    world.spawn(Counter())
    counts = world.sql(
        "SELECT tick, count(game_object_id) FROM tick_history "
        "LEFT JOIN counter_history USING (tick) GROUP BY tick ORDER BY tick"
    )
    assert list(counts) == [(0, 1), (1, 0), (2, 1)]


def test_record_every_keeps_those_ticks_and_the_present_once_each(target):
    with make_app().open(target, record_every=4) as world:
        world.spawn(Counter(), Rising())
        world.step(10)
        for view in ("tick_history", "counter_history", "rising_history", "pace_history"):
            assert ticks(world, view) == [0, 4, 8, 10]
        assert [counters(world.at(tick))[1] for tick in (0, 4, 8, 10)] == [0, 4, 8, 10]
        with pytest.raises(NotFound, match="8"):
            world.at(7)
        held = world.at(10)
        world.step(2)
        assert ticks(world, "counter_history") == [0, 4, 8, 12]
        with pytest.raises(NotFound):
            counters(held)


def test_record_every_none_keeps_only_the_present(target):
    with make_app().open(target, record_every=None) as world:
        world.spawn(Counter(), Rising())
        world.step(3)
        assert list(world.sql("SELECT tick, value FROM counter_history")) == [(3, 3)]
        assert counters(world.at(3)) == {1: 3}
        with pytest.raises(NotFound, match="record_every"):
            world.at(0)


def test_rows_that_do_not_change_add_no_history(tmp_path):
    def size_after(steps):
        with make_app().open(tmp_path / "still.db") as world:
            if world.tick == 0:
                world.spawn_many([[Counter(), Rising()]] * 2000)
                world.set_resource(Pace(0))
            world.step(steps)
        return (tmp_path / "still.db").stat().st_size

    first = size_after(2)
    assert size_after(50) - first < 2000 * 10


def test_a_system_reads_the_last_tick_not_the_one_being_made(target):
    seen = []

    @system
    def look_back(world: World) -> None:
        seen.append((counters(world.at(world.tick - 1))[1], counters(world)[1]))

    with make_app(rise, look_back).open(target) as world:
        world.spawn(Counter(), Rising())
        world.step(2)
    assert seen == [(0, 1), (1, 2)]


@pytest.mark.parametrize("record_every", [1, 2])
def test_a_large_table_is_recorded_like_a_small_one(target, client, record_every):
    count, expected = 5200, {}
    with make_app(rise, split).open(target, record_every=record_every) as world:
        world.spawn_many([Counter(n if n < 8 else n + 100), Rising()] for n in range(count))
        with client(target) as other:
            for change in (
                None,
                "UPDATE counter SET value = value * 2 WHERE game_object_id % 7 = 0",
                "DELETE FROM game_object WHERE game_object_id % 100 = 0",
                "UPDATE pace SET step = 0",
                None,
                "DELETE FROM counter WHERE game_object_id = 11",
                "UPDATE pace SET step = 1",
                None,
            ):
                if change:
                    other.execute(change)
                summary = "count(*), sum(value * game_object_id)"
                if world.tick % record_every == 0:
                    expected[world.tick] = other.execute(
                        f"SELECT {summary} FROM counter"
                    ).fetchone()
                world.step()
            by_tick = f"SELECT tick, {summary} FROM counter_history WHERE tick < 8 GROUP BY tick"
            assert {row[0]: row[1:] for row in other.execute(by_tick)} == expected
        for tick, row in expected.items():
            assert list(world.at(tick).sql(f"SELECT {summary} FROM counter")) == [row]


class Model:
    """The rules of ``rise`` and ``split`` on dicts."""

    def __init__(self):
        self.entities, self.counters, self.rising = set(), {}, set()
        self.pace, self.next_id = 1, 1

    def spawn(self, value):
        self.entities.add(self.next_id)
        self.counters[self.next_id] = value
        self.next_id += 1
        return self.next_id - 1

    def despawn(self, entity):
        self.entities.discard(entity)
        self.rising.discard(entity)
        self.counters.pop(entity, None)

    def step(self):
        for entity in self.rising & self.counters.keys():
            self.counters[entity] += self.pace
        for entity, value in sorted(self.counters.items()):
            if value == 3:
                self.spawn(0)
                self.rising.discard(entity)
                self.counters[entity] = 4
            elif value == 6:
                self.despawn(entity)

    def state(self):
        return set(self.entities), dict(self.counters), set(self.rising), self.pace


def state(world):
    def having(*types):
        return {entity for (entity,) in world.query(Entity).having(*types)}

    return having(), counters(world), having(Rising), world.resource(Pace).step


def write(action, pick, value, model, world, other):
    """Make one input on both the model and the world."""
    entity = sorted(model.entities)[pick % len(model.entities)] if model.entities else None
    if action == "spawn" or entity is None:
        model.rising.add(model.spawn(value))
        world.spawn(Counter(value), Rising())
    elif action == "add":
        model.counters[entity] = value
        model.rising.add(entity)
        world.add(entity, Counter(value), Rising())
    elif action == "remove":
        model.counters.pop(entity, None)
        world.remove(entity, Counter)
    elif action == "pace":
        model.pace = value - 2
        world.set_resource(Pace(value - 2))
    elif action == "undone":
        with pytest.raises(ZeroDivisionError), world.transaction():
            world.despawn(entity)
            world.step()
            raise ZeroDivisionError
    elif action == "client despawn":
        model.despawn(entity)
        other.execute(f"DELETE FROM game_object WHERE game_object_id = {entity}")
    elif action == "client update":
        model.counters.update({e: value for e in model.counters if e >= entity})
        other.execute(f"UPDATE counter SET value = {value} WHERE game_object_id >= {entity}")
    elif action == "execute":
        model.rising.discard(entity)
        world.execute("DELETE FROM rising WHERE game_object_id = :id", id=entity)


INPUTS = ["spawn", "add", "remove", "pace", "undone", "client despawn", "client update", "execute"]
inputs = st.tuples(st.sampled_from(INPUTS), st.integers(0, 5), st.integers(0, 6))


@settings(
    max_examples=8,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(
    script=st.lists(st.lists(inputs, max_size=4), min_size=6, max_size=12),
    record_every=st.sampled_from([1, 2, 3]),
    restart=st.integers(0, 6),
)
def test_history_matches_a_dict_of_snapshots(new_target, client, script, record_every, restart):
    target, model, kept = new_target(), Model(), {}
    for part, python in ((script[:restart], True), (script[restart:], False)):
        app = make_app(rise, split)
        with app.open(target, record_every=record_every, python=python) as world:
            with client(target) as other:
                for actions in part:
                    if world.tick or kept:
                        model.step()
                        world.step()
                    for action in actions:
                        write(*action, model, world, other)
                    kept[world.tick] = model.state()
            assert state(world) == model.state()
    kept = {t: s for t, s in kept.items() if t % record_every == 0 or t == max(kept)}
    with make_app().open(target) as world:
        assert {tick: state(world.at(tick)) for tick in ticks(world)} == kept
        assert sorted(world.sql("SELECT tick, game_object_id, value FROM counter_history")) == [
            (tick, *row) for tick, snapshot in kept.items() for row in sorted(snapshot[1].items())
        ]
        paces = world.sql("SELECT tick, step FROM pace_history ORDER BY tick")
        assert list(paces) == [(tick, snapshot[3]) for tick, snapshot in kept.items()]
