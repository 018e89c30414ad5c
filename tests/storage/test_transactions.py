"""Ticks and ``transaction()`` blocks happen wholly or not at all."""

import traceback

import pytest

from entitydb import (
    App,
    Commands,
    Entity,
    EntityDBError,
    InvalidValue,
    NotFound,
    Random,
    SQLError,
    TickError,
    World,
    component,
    resource,
    system,
)


@component
class Purse:
    money: int = 0
    luck: float = 0.0


@component
class Receipt:
    amount: int


@resource
class Tax:
    divisor: int = 1


@system
def pay(purse: Purse, rng: Random, cmd: Commands) -> None:
    purse.money += 10
    purse.luck = rng.random()
    cmd.spawn(Receipt(10))


@system
def audit(purse: Purse, tax: Tax) -> None:
    purse.money = purse.money // tax.divisor


def payroll():
    return App(systems=[pay, audit], resources=[Tax()], setup=lambda world: world.spawn(Purse()))


@pytest.fixture
def world(target):
    with payroll().open(target) as world:
        yield world


def everything(world):
    tables = ("game_object", "purse", "receipt", "purse_history", "receipt_history")
    rows = [sorted(map(tuple, world.sql(f"SELECT * FROM {table}"))) for table in tables]
    return world.tick, rows, list(world.sql("SELECT tick FROM tick_history ORDER BY tick"))


def test_a_failed_tick_leaves_nothing_and_a_retry_pays_once(new_target, python):
    with payroll().open(new_target(), python=python) as world:
        world.step()
        world.set_resource(Tax(0))
        before = everything(world)
        with pytest.raises(TickError, match="(?s)audit.*zero"):
            world.step()
        assert everything(world) == before
        world.set_resource(Tax(1))
        world.step()
        with payroll().open(new_target(), python=python) as untroubled:
            untroubled.step(2)
            assert everything(world) == everything(untroubled)
        assert world.get(1, Purse).money == 20


@pytest.mark.parametrize("error", [ValueError("no wages today"), KeyboardInterrupt()])
def test_ticks_before_the_failed_one_are_kept(target, error):
    @system
    def strike(world: World) -> None:
        world.spawn(Receipt(0))
        if world.tick == 3:
            raise error

    with App(systems=[pay, strike]).open(target) as world:
        world.spawn(Purse())
        with pytest.raises(TickError if isinstance(error, Exception) else KeyboardInterrupt):
            world.step(5)
        assert (world.tick, world.get(1, Purse).money, world.spawn()) == (2, 20, 6)


def test_an_exception_in_user_code_keeps_its_traceback():
    @system(python=True)
    def fragile(purse: Purse) -> None:
        raise LookupError("mislaid")

    with App(systems=[fragile]).open() as world:
        world.spawn(Purse())
        with pytest.raises(TickError, match="(?s)fragile.*mislaid") as caught:
            world.step()
    cause = caught.value.__cause__
    assert isinstance(cause, LookupError)
    assert traceback.extract_tb(cause.__traceback__)[-1].name == "fragile"


def test_a_transaction_is_invisible_until_it_commits(world, target, client):
    with client(target) as other:
        with world.transaction():
            world.spawn(Purse(5))
            world[1][Purse].money = 7
            assert world.sql("SELECT sum(money) FROM purse").scalar() == 12
            assert other.execute("SELECT sum(money) FROM purse").fetchone() == (0,)
        assert other.execute("SELECT sum(money) FROM purse").fetchone() == (12,)


def test_an_exception_rolls_back_writes_ids_and_ticks(world):
    before = everything(world)
    with pytest.raises(ZeroDivisionError), world.transaction():
        world.spawn(Purse(5))
        world.step(2)
        world.despawn(1)
        assert world.tick == 2
        raise ZeroDivisionError
    assert everything(world) == before
    world.step()
    assert list(world.query(Entity, Receipt)) == [(2, Receipt(10))]


def test_inputs_and_ticks_in_one_transaction_are_recorded_apart(world):
    with world.transaction():
        world.step()
        world[1][Purse].money = 100
        world.step()
    assert [world.at(tick).get(1, Purse).money for tick in range(3)] == [0, 100, 110]


def test_an_inner_transaction_rolls_back_alone(world):
    with world.transaction():
        world.spawn(Receipt(1))
        with pytest.raises(ZeroDivisionError), world.transaction():
            world.spawn(Receipt(2))
            raise ZeroDivisionError
        world.spawn(Receipt(3))
    assert list(world.query(Entity, Receipt)) == [(2, Receipt(1)), (3, Receipt(3))]


def test_a_caught_error_does_not_lose_the_rest_of_a_transaction(world):
    with world.transaction():
        world.spawn(Receipt(1))
        with pytest.raises(InvalidValue):
            world.execute("UPDATE purse SET money = NULL")
        with pytest.raises(SQLError):
            world.sql("SELECT * FROM nowhere")
        with pytest.raises(NotFound):
            world.add(99, Receipt(2))
        with pytest.raises(EntityDBError):
            world.query(Purse).where(lambda purse: 1 / purse.money > 0).count()
        world.set_resource(Tax(0))
        with pytest.raises(TickError):
            world.step()
        world.spawn(Receipt(3))
    assert [receipt.amount for (receipt,) in world.query(Receipt)] == [1, 3]
    assert (world.tick, world.get(1, Purse).money) == (0, 0)


def test_a_table_created_in_a_rolled_back_transaction_is_created_again(world):
    @component
    class Late:
        value: int

    with pytest.raises(ZeroDivisionError), world.transaction():
        world.add(1, Late(1))
        raise ZeroDivisionError
    assert not world.has(1, Late)
    world.add(1, Late(2))
    world.step()
    assert world.at(0).get(1, Late) == Late(2)


def test_a_system_cannot_step(target):
    @system
    def impatient(world: World) -> None:
        world.step()

    with App(systems=[impatient]).open(target) as world:
        with pytest.raises(TickError, match="(?s)impatient.*step"):
            world.step()
        assert world.tick == 0
