"""What a component's class defines for itself runs, wherever the value came from."""

import copy
import dataclasses
import pickle
from functools import cached_property

import pytest

from entitydb import App, InvalidValue, ReadOnlyError, component, field, system


@component
class Health:
    hp: int = 10
    hits: int = 0

    def __setattr__(self, name, value):
        if name == "hp":
            value = max(0, value)
            self.__dict__["hits"] = self.hits + 1
        super().__setattr__(name, value)

    def __delattr__(self, name):
        setattr(self, name, 10)


@component
class Armoured(Health):
    armour: int = 1


class Rounds:
    def __setattr__(self, name, value):
        object.__setattr__(self, name, round(value))


@component
class Plain:
    x: float = 0.0


@component
class Snapped(Plain, Rounds):
    y: float = 0.0

    def __setattr__(self, name, value):
        super().__setattr__(name, value * 2)


@component
class Box:
    side: int = 2

    @cached_property
    def area(self):
        CALLS.append(self.side)
        return self.side**2


@component
class Bag:
    items: list = field(default_factory=list)

    @cached_property
    def size(self):
        return len(self.items)

    def __getstate__(self):
        state = self.__dict__
        return state | {"items": sorted(state["items"])}


@dataclasses.dataclass(slots=True)
class Vector:
    x: float
    y: float = 0.0


@component
class Velocity(Vector):
    drag: float = 0.5


CALLS = []


@pytest.mark.parametrize("cls", [Health, Armoured])
def test_setattr_runs_in_plain_python_in_systems_and_through_the_facade(cls, target):
    @system(python=True)
    def hurt(health: cls) -> None:
        health.hp -= 7

    assert cls(-3).hp == 0
    with App([hurt]).open(target) as world:
        entity = world.spawn(cls(10))
        world.step(2)
        assert world.get(entity, cls) == cls(0, 2)
        world[entity][cls].hp = -5
        assert world.get(entity, cls) == cls(0, 3)
        del world[entity][cls].hp
        assert world.get(entity, cls) == cls(10, 4)
        with pytest.raises(InvalidValue, match="must be an int"):
            world[entity][cls].hp = 1.5
        with pytest.raises(InvalidValue, match="has no field 'hq'"):
            world[entity][cls].hq = 1
        with pytest.raises(ReadOnlyError):
            world.get(entity, cls).hp = 1
        assert world.get(entity, cls) == cls(10, 4)


def test_setattr_follows_the_order_of_the_bases():
    assert dataclasses.astuple(Snapped(1.3, 2.6)) == (3, 5)
    plain = Plain(1.3)
    with pytest.raises(InvalidValue, match="has no field 'y'"):
        plain.y = 1
    with pytest.raises(InvalidValue, match="cannot be deleted"):
        del plain.x
    assert vars(plain) == {"x": 1.3}


def test_getstate_runs_and_gives_writable_copies():
    with App().open() as world:
        entity = world.spawn(Bag([[2], [1]]))
        for bag in (Bag([[2], [1]]), world.get(entity, Bag), world[entity][Bag]):
            for again in (pickle.loads(pickle.dumps(bag)), copy.copy(bag), copy.deepcopy(bag)):
                assert again == Bag([[1], [2]])
                assert type(again.items[0]) is list


def test_a_cached_property_is_computed_once_and_is_never_stale_or_saved():
    @system(python=True)
    def grow(box: Box, bag: Bag) -> None:
        box.side = box.area
        bag.items.append(bag.size)
        bag.items.append(bag.size + box.area)

    with App([grow]).open() as world:
        entity = world.spawn(Box(), Bag())
        CALLS.clear()
        fetched, live, made = world.get(entity, Box), world[entity][Box], Box(3)
        assert (fetched.area, fetched.area, made.area, made.area) == (4, 4, 9, 9)
        assert CALLS == [2, 3]
        assert (live.area, world.get(entity, Bag).size) == (4, 0)
        world.step()
        assert (fetched.area, live.area, live.side) == (4, 16, 4)
        assert world.get(entity, Bag) == Bag([0, 17])
        assert vars(fetched) == vars(copy.copy(fetched)) == {"side": 2}
        assert vars(pickle.loads(pickle.dumps(made))) == {"side": 3}
        for box in (fetched, live, made):
            del box.area
            with pytest.raises((InvalidValue, ReadOnlyError)):
                box.area = 1


def test_a_parent_may_have_slots(python):
    @system
    def slow(v: Velocity) -> None:
        v.x *= v.drag

    @component
    class Spin(Velocity):
        pass

    with App([slow]).open(python=python) as world:
        entity = world.spawn(Velocity(4, 1), Spin(1))
        world.step()
        world[entity][Velocity].y += 1
        fetched = world.get(entity, Velocity)
        assert fetched == pickle.loads(pickle.dumps(fetched)) == Velocity(2, 2)
        assert world.get(entity, Spin) == Spin(1, 0, 0.5)
        with pytest.raises(ReadOnlyError):
            fetched.x = 0
