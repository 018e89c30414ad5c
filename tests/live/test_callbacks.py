"""`world.on` hears events once their tick has committed, and `discard` drops them unheard."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from click.testing import CliRunner

from entitydb import (
    App,
    Commands,
    Entity,
    InvalidValue,
    ReadOnlyError,
    Tick,
    TickError,
    World,
    component,
    event,
    resource,
    system,
)
from entitydb.cli import main


@component
class Purse:
    coins: int = 60


@resource
class Bank:
    open: bool = True


@event
class Split:
    ways: int


@event
class Paid:
    coins: int


def is_open(bank: Bank) -> bool:
    return bank.open


def split(order: Split, me: Entity, purse: Purse, cmd: Commands) -> None:
    purse.coins //= order.ways
    cmd.emit(Paid(purse.coins), to=me)


APP = App(systems=[system(split, run_if=is_open)], setup=lambda w: w.spawn_many([Purse()] * 2))


def listen(world, kind=Paid):
    heard = []
    world.on(kind, lambda event, to: heard.append((event, to)))
    return heard


def coins(world):
    return [purse.coins for (purse,) in world.query(Purse)]


def test_a_callback_runs_after_the_commit(target, python):
    with APP.open(target, python=python) as world, World.open(target) as other:
        seen = []
        stop = world.on(Paid, lambda paid, to: seen.append((paid, to, other.tick)))
        inputs = listen(world, Split)
        world.emit(Split(2))
        assert inputs == []
        world.step(2)
        assert (seen, inputs) == ([(Paid(30), 1, 1), (Paid(30), 2, 1)], [(Split(2), None)])
        stop(), stop()
        world.emit(Split(2))
        world.step()
        assert len(seen) == 2


def test_only_ticks_that_last_are_heard():
    with APP.open() as world:
        heard = listen(world)
        with world.transaction():
            world.emit(Split(2), to=1)
            world.step()
            with suppress(KeyError), world.transaction():
                world.emit(Split(3), to=2)
                world.step()
                raise KeyError
            assert heard == []
        with suppress(TickError), world.transaction():
            world.emit(Split(5))
            world.step()
            world.emit(Split(0))
            world.step()
        assert world.verify() is None
        with world.fork(":memory:", at=0) as fork:
            fork.step()
        assert heard == [(Paid(30), 1)]


def test_a_callback_that_raises_undoes_nothing_and_silences_no_one(caplog):
    with APP.open() as world:
        world.on(Paid, lambda *_: 1 / 0)
        heard = listen(world)
        world.emit(Split(2))
        world.step(2)
        assert (world.tick, len(heard)) == (2, 2)
    assert [record.exc_info[0] for record in caplog.records] == [ZeroDivisionError] * 2


def test_a_callback_may_use_the_world_even_from_another_thread():
    with APP.open() as world, ThreadPoolExecutor() as threads:
        world.on(Paid, lambda _, to: threads.submit(world.despawn, to).result(10))
        world.emit(Split(2), to=1)
        with world.transaction():
            world.step()
        assert list(world) == [2]


def test_a_delayed_event_is_heard_when_due():
    with APP.open() as world:
        heard = []
        world.on(Paid, lambda paid, to: heard.append((paid.coins, world.tick)))
        world.emit(Paid(7), delay=3)
        world.step(5)
        assert heard == [(7, 3)]


def test_what_cannot_be_heard_is_refused():
    async def later(event, to): ...

    with APP.open() as world:
        for kind, callback in ((Purse, print), (Paid, None), (Paid, later)):
            with pytest.raises(InvalidValue):
                world.on(kind, callback)
        with pytest.raises(ReadOnlyError):
            world.at(0).on(Paid, print)


@pytest.mark.parametrize("record_every", [1, None])
def test_discarding_a_bad_input_lets_the_others_through(target, python, record_every):
    with APP.open(target, python=python, record_every=record_every) as world:
        heard = listen(world, Split)
        world.emit(Split(2), to=1), world.emit(Split(0), to=2), world.emit(Split(3), to=1)
        with pytest.raises(TickError) as caught:
            world.step()
        assert pickle.loads(pickle.dumps(caught.value)).entity == 2
        assert (world.discard(Split, to=2), world.discard(Split, to=2)) == (1, 0)
        world.step(2)
        assert (coins(world), [order.ways for order, _ in heard]) == ([10, 60], [2, 3])
        assert world.discard(Split) == 0
        assert not record_every or world.verify() is None


@component
class Aim:
    power: float = 1.0
    foe: Entity | None = None


@event
class Order:
    boost: float = 1.0
    foe: Entity | None = None


def obey(order: Order, aim: Aim) -> None:
    aim.power *= order.boost * order.boost
    aim.foe = order.foe


@pytest.mark.parametrize("options", [{}, {"python": True}, {"turns": "ordered"}])
def test_a_value_that_cannot_be_stored_names_its_entity(target, options):
    with App(systems=[system(obey, **options)]).open(target) as world:
        world.spawn_many([Aim()] * 3)
        for bad in (Order(boost=1e300), Order(foe=Entity(99))):
            world.emit(Order(2), to=1), world.emit(bad, to=2)
            with pytest.raises(TickError) as caught:
                world.step()
            assert caught.value.entity == 2 and world.discard(Order, to=2) == 1
        world.step()
        assert (world.tick, world.get(1, Aim).power) == (1, 16)


def test_a_discard_is_recorded_like_any_input(target, tmp_path):
    @system
    def order(tick: Tick, cmd: Commands) -> None:
        if tick.number == 1:
            cmd.emit(Split(2), to=Entity(1)), cmd.emit(Split(0), to=Entity(2))

    handler = system(split, turns="ordered", run_if=is_open)
    app = App(systems=[handler, order], resources=[Bank(open=False)])
    with app.open(target) as world:
        world.spawn_many([Purse()] * 2)
        world.step(2)
        before = world.checksum()
        assert world.discard(Split, to=2) == 1 and world.checksum() != before
        world.step()
        snapshot, copy = str(tmp_path / "world.jsonl"), str(tmp_path / "copy.db")
        for command in (["export", target, snapshot], ["import", copy, snapshot]):
            assert CliRunner().invoke(main, command).exit_code == 0
        with world.fork(":memory:") as fork, app.open(copy) as imported:
            assert imported.checksum() == world.checksum()
            for each in (world, fork, imported):
                each.set_resource(Bank())
                each.step()
                assert coins(each) == [30, 60] and each.verify() is None
        world.rewind(2, inputs=False)
        assert world.checksum() == before


def test_a_discard_reaches_events_that_are_not_yet_due(target):
    with APP.open(target) as world:
        world.emit(Split(0), to=1, delay=3), world.emit(Split(2), to=2, delay=3)
        world.step()
        assert world.discard(Split, to=1) == 1
        world.step(4)
        assert coins(world) == [60, 30] and world.verify() is None


def test_discarded_keys_are_not_kept_for_a_paused_handler():
    with APP.open(resources=[Bank(open=False)]) as world:
        world.emit(Split(0)), world.emit(Split(0), to=1)
        assert world.discard(Split) == 2
        world.step()
        assert '"split", [' not in world.sql("SELECT cursors FROM entitydb_clock").scalar()
        world.set_resource(Bank())
        world.step()
        assert coins(world) == [60, 60]
