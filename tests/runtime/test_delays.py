"""Events sent with `delay=`."""

import json
import random

import pytest

from commands import refused, succeeds
from entitydb import (
    App,
    Commands,
    CompileError,
    Entity,
    InvalidValue,
    Query,
    Tick,
    TickError,
    World,
    component,
    event,
    field,
    system,
)


@component
class Sleeper:
    nap: int = 0
    woken: int = 0


@event
class Alarm:
    volume: int
    note: str = ""


@system
def wake(sleeper: Sleeper, alarm: Alarm, tick: Tick) -> None:
    sleeper.woken = 100 * sleeper.woken + 10 * tick.number + alarm.volume


@system
def doze(me: Entity, sleeper: Sleeper, cmd: Commands, tick: Tick) -> None:
    if tick.number == 1:
        cmd.emit(Alarm(1), to=me, delay=sleeper.nap)


def log(world):
    return list(world.sql("SELECT tick, game_object_id, volume FROM alarm ORDER BY entitydb_order"))


def woken(world):
    return [sleeper.woken for (sleeper,) in world.query(Sleeper)]


def test_an_event_is_sent_at_the_same_place_in_a_later_tick(target, python):
    late = system(name="late")(doze.function)
    with App(systems=[doze, wake, late]).open(target, python=python) as world:
        world.spawn_many([Sleeper(2), Sleeper(0), Sleeper(1)])
        world.step(2)
        assert log(world) == [(1, 2, 1), (1, 2, 1), (2, 3, 1), (2, 3, 1)]
        world.step(3)
        assert woken(world) == [3141, 1121, 2131]
        assert world.verify() is None


def test_a_delayed_input_is_as_if_sent_then(new_target):
    app, dice = App(systems=[wake]), random.Random(1)
    with app.open(new_target()) as early, app.open() as punctual:
        early.spawn_many([Sleeper()] * 3)
        punctual.spawn_many([Sleeper()] * 3)
        plan = []
        for tick in range(6):
            for due, alarm, to in plan:
                if due == tick:
                    punctual.emit(alarm, **to)
            for _ in range(2):
                alarm, delay = Alarm(dice.randrange(10)), dice.randrange(4)
                to = dice.choice([{}, {"to": 1}, {"to": 2}, {"to": 3}, {"to": None}])
                early.emit(alarm, delay=delay, **to)
                plan.append((tick + delay, alarm, to))
                if not delay:
                    punctual.emit(alarm, **to)
            assert (early.checksum(), log(early)) == (punctual.checksum(), log(punctual))
            early.step()
            punctual.step()
        assert woken(early) == woken(punctual) != [0] * 3
        assert early.verify() is None


@pytest.mark.parametrize("options", [{}, {"python": True}, {"turns": "ordered"}])
def test_a_handler_sets_its_own_next_alarm(options):
    @system(**options)
    def snooze(me: Entity, sleeper: Sleeper, alarm: Alarm, cmd: Commands, tick: Tick) -> None:
        sleeper.woken = 10 * sleeper.woken + tick.number
        cmd.emit(Alarm(alarm.volume + 1), to=me, delay=alarm.volume)

    with App(systems=[snooze]).open() as world:
        world.emit(Alarm(0), to=world.spawn(Sleeper()))
        world.step(8)
        assert woken(world) == [1247]


def test_it_is_sent_though_its_sender_rests_or_is_gone(sqlite_target):
    @system(every=2)
    def ring(world: World, tick: Tick) -> None:
        world.emit(Alarm(tick.number), delay=tick.number - 1)

    save = sqlite_target()
    with App(systems=[ring, wake]).open(save) as world:
        world.spawn(Sleeper())
        world.step(4)
        assert woken(world) == [32]
    with App(systems=[wake]).open(save) as world:
        world.step(4)
        assert woken(world) == [3284]


def test_it_waits_through_restarts_forks_rewinds_and_forget(new_target):
    app, save = App(systems=[doze, wake]), new_target()
    with app.open(save) as world:
        world.spawn_many([Sleeper(4), Sleeper(1)])
        world.step()
        world.emit(Alarm(2), to=2, delay=3)
    with app.open(save) as world:
        world.step(2)
        world.emit(Alarm(3), delay=1)
        world.step(3)
        assert woken(world) == [5351, 215253]
        with world.fork(new_target(), at=2) as fork:
            fork.step(4)
            assert woken(fork) == [51, 2152]
            assert fork.verify() is None
        world.rewind(3)
        world.forget(3)
        assert world.verify() is None
        world.step(3)
        assert woken(world) == [5351, 215253]
        world.forget(6)
        (waiting,) = [t.name for t in world._store.catalog if t.is_delayed]
        assert world.sql(f"SELECT count(*) FROM {waiting}").scalar() == 0


def test_verify_notices_another_delay_before_it_is_due(sqlite_target):
    @system(name="doze")
    def longer(me: Entity, sleeper: Sleeper, cmd: Commands) -> None:
        cmd.emit(Alarm(1), to=me, delay=sleeper.nap + 1)

    save = sqlite_target()
    with App(systems=[doze]).open(save) as world:
        world.spawn(Sleeper(4))
        world.step()
    with App(systems=[longer]).open(save) as world:
        assert world.verify().tick == 1
        assert "alarm.entitydb_due of entity 1 was recorded as 5" in str(world.verify())


def test_it_is_migrated_while_it_waits(target):
    @event(renamed_from="Alarm")
    class Bell:
        pitch: float = 0.5
        loudness: float = field(renamed_from="volume", default=0.0)
        note: str = ""

    heard = []

    @system
    def hear(bell: Bell, cmd: Commands) -> None:
        heard.append(bell)
        cmd.emit(Bell(1, 2, "again"), delay=1)

    with App().open(target) as world:
        world.emit(Alarm(7, "up"), delay=1)
    with App(systems=[hear]).open(target) as world:
        world.step(4)
    assert heard == [Bell(0.5, 7.0, "up"), Bell(1, 2, "again")]


def test_it_is_exported_while_it_waits(new_target, tmp_path):
    app, save, copy, file = (
        App(systems=[doze, wake]),
        new_target(),
        new_target(),
        tmp_path / "a.jsonl",
    )
    with app.open(save) as world:
        world.spawn_many([Sleeper(3), Sleeper(1)])
        world.step(2)
        world.emit(Alarm(2), delay=1)
    succeeds("export", save, file)
    lines = [json.loads(line) for line in file.read_text().splitlines()]
    assert [row["entitydb_due"] for x in lines for row in x.values() if "volume" in row] == [4, 3]
    succeeds("import", copy, file)
    for place in (save, copy):
        with app.open(place) as world:
            world.step(3)
            assert woken(world) == [4241, 2142]
    file.write_text(file.read_text().replace('"entitydb_due": 3', '"entitydb_due": 2'))
    assert "must be later than tick 2" in refused("import", new_target(), file)


def test_a_loop_delays_each_event_by_its_own_amount(target, python):
    @system
    def call(sleeper: Sleeper, others: Query[Entity, Sleeper], cmd: Commands, tick: Tick) -> None:
        for other, them in others:
            if tick.number == 1:
                cmd.emit(Alarm(sleeper.nap), to=other, delay=abs(them.nap - sleeper.nap) - 1)

    with App(systems=[call]).open(target, python=python) as world:
        world.spawn_many([Sleeper(1), Sleeper(2), Sleeper(4)])
        world.step(3)
        assert log(world) == [(1, 2, 1), (1, 1, 2), (2, 3, 2), (2, 2, 4), (3, 3, 1), (3, 1, 4)]


def test_a_negative_delay_fails_the_tick(target, python):
    with App(systems=[doze]).open(target, python=python) as world:
        world.spawn_many([Sleeper(1), Sleeper(-1)])
        before = world.checksum()
        with pytest.raises(TickError, match="'doze'.*delay must be at least 0") as caught:
            world.step()
        line = doze.function.__code__.co_firstlineno + 3
        assert f"test_delays.py:{line}" in str(caught.value)
        assert "entity 2" in str(caught.value)
        assert world.checksum() == before
        world[2][Sleeper].nap = 5
        world.step(2)
        assert log(world) == [(2, 1, 1)]


@pytest.mark.parametrize("delay", [-1, 1.5, None, True, "2", 2**63])
def test_world_refuses_a_delay_that_is_no_number_of_ticks(delay):
    with App().open() as world, pytest.raises(InvalidValue, match="delay"):
        world.emit(Alarm(1), delay=delay)


def test_a_float_delay_does_not_compile():
    @system
    def halve(sleeper: Sleeper, cmd: Commands) -> None:
        cmd.emit(Alarm(1), delay=sleeper.nap / 2)

    with pytest.raises(CompileError, match=r"delay must be an int, not float. Use int\(\)"):
        App(systems=[halve])
