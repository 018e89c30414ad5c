"""`rng.choice` of a query: its formula, its cost and its failures."""

import itertools
import math

import pytest

from entitydb import App, Entity, InvalidValue, Query, Random, TickError, component, system
from playing import column, play_fixture
from reference_random import ReferenceRandom

play = play_fixture()


@component(space=("x", "y"))
class Spot:
    x: int
    y: int = 0


@component
class Mass:
    kg: float | None


@component
class Picker:
    plain: int | None = None
    heavy: int | None = None
    near: int | None = None
    then: float = 0.0


def ident(row):
    return row[0] if row else None


@system
def pick(spot: Spot, picker: Picker, others: Query[Entity, Mass], rng: Random):
    picker.plain = ident(rng.choice(others))
    picker.heavy = ident(rng.choice(others, weight=lambda _, mass: mass.kg))
    picker.near = ident(rng.choice(others.within(spot, 2), weight=lambda _, mass: mass.kg))
    picker.then = rng.random()


def by_weight(u, weights):
    ends = list(itertools.accumulate(weights.values()))
    return next((e for e, end in zip(weights, ends, strict=True) if end > u * ends[-1]), None)


def test_a_pick_is_one_draw_on_the_rows_of_the_others_laid_end_to_end(play):
    world = play(pick, seed=9)
    # The heaviest would swallow the rest in any total that it was taken back out of.
    for kgs in ([3], [0, 0], [0, 2, 0], [1, 0, 2.5, 1e30, 4, 0.5, 0, 0, 0, 3], [5e-324, 5e-324]):
        for (entity,) in world.query(Entity):
            world.despawn(entity)
        ids = world.spawn_many((Spot(x), Mass(kg), Picker()) for x, kg in enumerate(kgs))
        for _ in range(2):
            world.step()
            for me, picker in world.query(Entity, Picker):
                rng = ReferenceRandom(9, world.tick, "pick", me)
                others = {e: kg * 1e200 for e, kg in zip(ids, kgs, strict=True) if e != me}
                near = {e: kg for e, kg in others.items() if abs(e - me) <= 2}
                plain = rng.choice(list(others) or [None])
                heavy = by_weight(rng.random(), others)
                assert picker == Picker(plain, heavy, by_weight(rng.random(), near), rng.random())


@pytest.mark.parametrize("spatial", [False, True])
def test_a_bad_weight_fails_the_tick_and_leaves_nothing(play, spatial):
    @system
    def weigh(spot: Spot, picker: Picker, others: Query[Entity, Mass], rng: Random):
        picker.then += 1
        rows = others.within(spot, 2) if spatial else others
        picker.heavy = ident(rng.choice(rows, weight=lambda _, mass: mass.kg))

    world, line = play(weigh), weigh.function.__code__.co_firstlineno + 4
    odd, _ = world.spawn_many([(Spot(0), Mass(-1), Picker()), (Spot(1), Mass(1))])
    world.step()  # nobody weighs their own row
    other = world.spawn(Spot(2), Picker())
    for kg, cause in [(-1, "weights from 0 to 1e300"), (1e301, "weights from 0"), (None, "None")]:
        world.add(odd, Mass(kg))
        before = world.checksum()
        with pytest.raises(TickError, match=cause) as failure:
            world.step()
        assert "weigh" in str(failure.value) and f"test_lots.py:{line}" in str(failure.value)
        assert failure.value.entity == other
        assert (world.tick, world.checksum()) == (1, before)


def test_picking_from_everyone_does_not_pair_callers_with_rows():
    @system
    def imitate(me: Entity, picker: Picker, others: Query[Entity, Mass], rng: Random):
        others = others.where(lambda other, _: other != me)
        picker.heavy = ident(rng.choice(others, weight=lambda _, mass: math.exp(1 / mass.kg)))

    with App([imitate]).open() as world:
        assert "entitydb_shares" in world.explain(imitate)


WEIGHTS = {1: 1, 2: 1, 3: 1}


def test_python_weighs_everyone_once_unless_what_the_lambda_reads_changes():
    @component
    class Counted:
        reads = [0]

        @property
        def weight(self):
            self.reads[0] += 1
            return 1

    @system(python=True)
    def steady(picker: Picker, others: Query[Counted], rng: Random):
        rng.choice(others, weight=lambda counted: counted.weight)

    @system(python=True)
    def fickle(me: Entity, picker: Picker, others: Query[Entity], rng: Random):
        WEIGHTS.update({entity: entity == me % 3 + 1 for entity in WEIGHTS})
        picker.heavy = ident(rng.choice(others, weight=lambda e: WEIGHTS.get(e, 0)))

    with App([steady, fickle]).open() as world:
        world.spawn_many([(Picker(), Counted())] * 50)
        world.step()
        assert Counted.reads[0] < 100
        assert column(world, Picker, "heavy") == {me: me % 3 + 1 for me in range(1, 51)}


def test_the_world_picks_from_a_query_with_one_draw(target):
    with App().open(target, seed=3) as world, App().open(seed=3) as twin:
        rows = world.query(Entity, Mass)
        assert world.rng.choice(rows) is None
        twin.rng.random()
        world.spawn_many((Mass(kg),) for kg in (1, 0, 3, 2))
        for _ in range(8):
            assert world.rng.choice(rows) == twin.rng.choice(list(rows))
            picked = world.rng.choice(rows, weight=lambda _, mass: mass.kg)
            assert picked[0] == by_weight(twin.rng.random(), {1: 1, 2: 0, 3: 3, 4: 2})
        for weight, cause in [(lambda _, mass: mass.kg - 1, "not -1.0"), (2, "takes a lambda")]:
            with pytest.raises(InvalidValue, match=cause):
                world.rng.choice(rows, weight=weight)
        with pytest.raises(TypeError, match="weight= is for a query"):
            world.rng.choice([1, 2], weight=abs)
