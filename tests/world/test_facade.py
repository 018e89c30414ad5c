"""``world[id]`` holds no data: every access goes to the database."""

import dataclasses

import pytest

from entitydb import App, EntityDBError, NotFound, ReadOnlyError, component, field, system


@component
class Health:
    cur_hp: int = 10
    max_hp: int = 10

    def heal(self, amount: int) -> None:
        self.cur_hp = min(self.max_hp, self.cur_hp + amount)

    @property
    def fraction(self) -> float:
        return self.cur_hp / self.max_hp


@component
class Bag:
    items: list = field(default_factory=list)


@component
class Frozen:
    pass


@system
def bleed(health: Health) -> None:
    health.cur_hp -= 1


@pytest.fixture
def world(target):
    with App(systems=[bleed]).open(target) as world:
        world.spawn(Health())
        yield world


def test_an_assignment_is_committed_at_once(world, target, client):
    world[1][Health].cur_hp -= 3
    with client(target) as other:
        assert other.execute("SELECT cur_hp, max_hp FROM health").fetchall() == [(7, 10)]


def test_a_held_component_is_never_stale(world):
    health = world[1][Health]
    world.step(2)
    assert health.cur_hp == 8
    world.execute("UPDATE health SET max_hp = 20")
    health.cur_hp = 5
    assert world.get(1, Health) == Health(5, 20)


def test_methods_and_properties_use_the_database(world):
    health = world[1][Health]
    world.step(5)
    health.heal(3)
    assert world.get(1, Health) == Health(8, 10)
    assert health.fraction == 0.8


def test_a_live_component_compares_prints_and_copies_as_its_value(world):
    health = world[1][Health]
    assert health == Health() and Health() == health and isinstance(health, Health)
    assert "cur_hp=10" in repr(health)
    copy = dataclasses.replace(health, max_hp=99)
    copy.cur_hp = 1
    assert world.get(1, Health) == Health()
    assert world.get(world.spawn(health), Health) == Health()


def test_the_facade_adds_removes_lists_and_despawns(world):
    entity = world[1]
    assert entity.id == 1 and entity == world[1] and len({entity, world[1]}) == 1
    entity.add(Frozen(), Bag([1]))
    assert Frozen in entity
    entity.remove(Bag)
    assert Bag not in entity
    assert sorted(entity.components(), key=repr) == [Frozen(), Health()]
    entity.despawn()
    assert 1 not in world


def test_a_missing_component_is_not_found(world):
    with pytest.raises(NotFound, match="Bag"):
        world[1][Bag]


def test_a_write_to_something_that_has_gone_is_not_lost_silently(world):
    health = world[1][Health]
    world.remove(1, Health)
    with pytest.raises(NotFound):
        health.cur_hp = 1
    world.despawn(1)
    with pytest.raises(NotFound):
        health.heal(1)


def test_a_misspelt_field_is_refused(world):
    with pytest.raises((AttributeError, EntityDBError), match="cur_hpp"):
        world[1][Health].cur_hpp = 1


def test_a_list_is_changed_by_assigning_it(world):
    world[1].add(Bag(["rope"]))
    bag = world[1][Bag]
    with pytest.raises(ReadOnlyError):
        bag.items.append("lamp")
    bag.items = [*bag.items, "lamp"]
    assert world.get(1, Bag) == Bag(["rope", "lamp"])


def test_the_facade_of_a_past_tick_only_reads(world):
    world.step(3)
    entity = world.at(1)[1]
    assert entity[Health].cur_hp == 9 and list(entity.components()) == [Health(9)]
    with pytest.raises(ReadOnlyError):
        entity[Health].cur_hp = 1
    with pytest.raises(ReadOnlyError):
        entity.despawn()
