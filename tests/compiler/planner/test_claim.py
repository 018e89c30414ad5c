"""`claim` pairs callers with rows one to one, at random but repeatably."""

from collections import Counter

import pytest

from database_work import sqlite_work
from entitydb import (
    App,
    Commands,
    Entity,
    InvalidValue,
    Query,
    TickError,
    component,
    event,
    system,
)
from entitydb.databases import dialect_named
from entitydb.runtime.compiled import Compiled
from playing import column, play_fixture

play = play_fixture()


@component
class Cell:
    x: int = 0
    floor: str | None = None


@component
class Wolf:
    meal: int | None = None
    hungry: bool = True


@component
class Sheep:
    weight: int = 1


@event
class Howl:
    pass


@system
def hunt(wolf: Wolf, cell: Cell, animals: Query[Entity, Sheep]):
    meal = animals.claim(same=cell) if wolf.hungry else None
    wolf.meal = meal[0] if meal else None


@system
def roam(wolf: Wolf, animals: Query[Entity, Sheep]):
    meal = animals.where(lambda _, sheep: sheep.weight > 0).claim()
    wolf.meal = meal[0] if meal else None


def meals(world):
    world.step()
    return column(world, Wolf, "meal")


def test_each_row_goes_to_one_caller_in_the_same_cell(play):
    world = play(hunt)
    crowds = [(Cell(0), 3, 1), (Cell(0, "up"), 2, 5), (Cell(1), 2, 0), (Cell(2), 0, 2)]
    for cell, wolves, sheep in crowds:
        world.spawn_many([(cell, Wolf())] * wolves + [(cell, Sheep())] * sheep)
    world.spawn(Sheep())
    eaten = {wolf: meal for wolf, meal in meals(world).items() if meal}
    assert len(set(eaten.values())) == 3
    assert Counter(world.get(wolf, Cell).floor for wolf in eaten) == {None: 1, "up": 2}
    assert all(world.get(wolf, Cell) == world.get(meal, Cell) for wolf, meal in eaten.items())


def test_a_caller_that_does_not_ask_uses_up_no_row(play):
    world = play(hunt)
    world.spawn_many([(Cell(), Wolf(hungry=False))] * 9)
    wolf, sheep = world.spawn(Cell(), Wolf()), world.spawn(Cell(), Sheep())
    assert meals(world) == dict.fromkeys(range(1, 10)) | {wolf: sheep}


def test_filtered_rows_and_the_systems_own_entities_are_not_on_offer(play):
    world = play(roam)
    world.spawn_many([(Wolf(), Sheep())] * 4 + [(Sheep(0),)] * 4 + [(Sheep(),)] * 2)
    assert Counter(meals(world).values()) == {None: 2, 9: 1, 10: 1}


def test_same_may_be_computed_and_each_query_has_its_own_claim(play):
    @system
    def graze(wolf: Wolf, cell: Cell, here: Query[Entity], ahead: Query[Entity], cmd: Commands):
        for meal in (here.claim(same=cell), ahead.claim(same=Cell(cell.x + 1))):
            if meal is not None:
                cmd.despawn(meal[0])

    world = play(graze)
    world.spawn(Wolf(), Cell(0))
    world.spawn_many([(Sheep(), Cell(x)) for x in (0, 0, 1, 1, 2)])
    world.step()
    assert [cell.x for _, cell in world.query(Sheep, Cell)] == [0, 1, 2]


def test_same_cannot_be_a_missing_component(play):
    @system
    def lost(wolf: Wolf, cell: Cell | None, animals: Query[Sheep]):
        wolf.hungry = animals.claim(same=cell) is None

    world = play(lost)
    world.spawn_many([(Wolf(),), (Sheep(), Cell())])
    with pytest.raises(TickError, match="None"):
        world.step()


def pairings(target=":memory:", ticks=3, **options):
    with App(systems=[hunt]).open(target, **options) as world:
        world.spawn_many([(Cell(n % 2), Wolf() if n < 12 else Sheep()) for n in range(20)])
        return [meals(world) for _ in range(ticks)]


def test_pairs_depend_on_seed_and_tick_but_not_on_database_or_executor(target, python):
    first, second, third = pairings(target, python=python, seed=1)
    assert [first, second, third] == pairings(seed=1, python=True) != pairings(seed=2)
    assert first != second != third


def test_no_id_is_favoured():
    wins = Counter(wolf for tick in pairings(ticks=150) for wolf, meal in tick.items() if meal)
    # Each of 12 wolves eats with chance 2/3: 100 times, with a deviation of 5.8.
    assert len(wins) == 12 and all(75 < count < 125 for count in wins.values())


def twice(wolf: Wolf, animals: Query[Sheep]):
    animals.claim()
    animals.claim()


def ordered(wolf: Wolf, animals: Query[Sheep]):
    animals.limit(1).claim()


def in_handler(wolf: Wolf, howl: Howl, animals: Query[Sheep]):
    animals.claim()


def with_no_entity(animals: Query[Sheep]):
    animals.claim()


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (twice, "only once"),
        (ordered, "cannot follow"),
        (in_handler, "no event handler"),
        (with_no_entity, "has an entity"),
    ],
)
def test_python_systems_are_held_to_the_same_rules(rule, message):
    with App(systems=[system(python=True)(rule)]).open() as world:
        world.spawn(Wolf())
        world.emit(Howl())
        with pytest.raises(TickError, match=message):
            world.step()


def test_there_is_no_claim_outside_a_system():
    with App().open() as world, pytest.raises(InvalidValue, match="needs a system"):
        world.query(Sheep).claim()


def test_those_that_only_share_the_compared_component_are_not_read():
    with App([hunt]).open(record_every=None) as world:
        world.spawn_many((Cell(n),) for n in range(3000))
        world.spawn_many([(Cell(1), Wolf()), (Cell(1), Sheep())] * 5)
        world.step()
        assert sqlite_work(world, world.step).steps < 3000


@system
def shear(wolf: Wolf, cell: Cell, animals: Query[Entity, Sheep], cmd: Commands):
    if meal := animals.claim(same=cell):
        cmd.add(meal[0], Sheep(meal[1].weight + 1))


def test_adds_to_claimed_rows_need_no_ranking(play):
    world = play(shear)
    world.spawn_many([(Cell(), Wolf())] * 2 + [(Cell(), Sheep())] * 3)
    world.step()
    assert sorted(column(world, Sheep, "weight").values()) == [1, 2, 2]
    add = Compiled(shear).explain(dialect_named("sqlite")).partition('INSERT INTO "sheep"')[2]
    assert add and "row_number" not in add
