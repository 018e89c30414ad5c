"""What people write first: it works, or the message points at their line and the way forward."""

import enum

import pytest

from entitydb import (
    App,
    ChildOf,
    Commands,
    CompileError,
    DeclarationError,
    Entity,
    InvalidValue,
    Query,
    TickError,
    World,
    component,
    resource,
    system,
)


class Kind(enum.Enum):
    ORE = 1
    GEM = 2
    JUNK = 3


@component
class Item:
    kind: Kind
    price: float = 0.0
    owner: Entity | None = None


@resource
class Market:
    floor: float = 1.0
    trades: int = 0


def test_a_dict_is_indexed_by_an_enum_field_and_read_each_tick(target, python):
    prices = {Kind.ORE: 2, Kind.GEM: 7.5}

    @system
    def appraise(item: Item):
        item.price = prices[item.kind]

    with App([appraise]).open(target, python=python) as world:
        world.spawn_many(Item(kind) for kind in (Kind.ORE, Kind.GEM))
        world.step()
        assert [item.price for (item,) in world.query(Item)] == [2, 7.5]
        world.spawn(Item(Kind.JUNK))
        with pytest.raises(TickError, match="no such key|KeyError"):
            world.step()
        prices.update({Kind.ORE: 3, Kind.JUNK: 1})
        world.step()
        assert [item.price for (item,) in world.query(Item)] == [3, 7.5, 1]


def nest(item: Item, cmd: Commands):
    box = cmd.spawn(item)
    cmd.spawn(ChildOf(box + 1))


def adopt(item: Item, others: Query[Entity]):
    item.owner = others.first()


@pytest.mark.parametrize(
    ("function", "remedy"),
    [(nest, "stand-in from cmd.spawn"), (adopt, r"Entity \| None.*row\[0\]")],
)
def test_a_mistake_in_a_system_names_its_real_cause(function, remedy):
    with pytest.raises(CompileError, match=remedy):
        App([system(function)])


def test_a_lambda_that_reads_the_world_is_told_to_read_first():
    with App(resources=[Market()]).open() as world:
        dear = world.query(Item).where(lambda item: item.price > world.resource(Market).floor)
        with pytest.raises(CompileError, match="test_natural_code.py.*into a variable first"):
            dear.count()


def test_a_field_without_a_type_is_not_silently_left_out():
    with pytest.raises(DeclarationError, match="`hp: int = ...`"):

        @component
        class Health:
            hp = 3


def test_near_misses_on_the_world_name_the_right_call():
    with App().open() as world:
        ore = world[world.spawn(Item(Kind.ORE))]
        with pytest.raises(InvalidValue, match=r"Pass several with \*"):
            world.spawn([Item(Kind.GEM)])
        with pytest.raises(InvalidValue, match=r"Pass its \.id"):
            world.spawn(ChildOf(ore))
        with pytest.raises(InvalidValue, match=r"\.add\(component\)"):
            ore[Item] = Item(Kind.GEM)


def test_a_returned_component_is_not_silently_ignored():
    with pytest.raises(DeclarationError, match="@provider"):

        @system
        def double(item: Item) -> Item:
            return Item(item.kind, item.price * 2)


def test_a_resource_set_through_the_world_and_the_parameter_keeps_both_writes(target):
    @system
    def trade(market: Market, world: World):
        world.set_resource(Market(floor=5))
        market.trades += 1

    with App([trade]).open(target) as world:
        world.step()
        assert world.resource(Market) == Market(floor=5, trades=1)
