"""A count that is only compared stops when it has enough, and no other count does."""

import pytest

from database_work import sqlite_work
from entitydb import App, Query, TickError, component, resource, system


@component(space=("x", "y"))
class Spot:
    x: float
    y: float = 0.0


@component
class Answer:
    value: int = 0
    bound: int = 3


@resource
class Rules:
    bound: int = 0


def compared(test):
    def rule(at: Spot, answer: Answer, others: Query[Spot], rules: Rules):
        left = test(others.within(at, 5).count(), rules.bound)
        answer.value = left + 2 * test(rules.bound, others.within(at, 5).count())

    return rule


def less(a, b):
    return a < b


def at_most(a, b):
    return a <= b


def equal(a, b):
    return a == b


def twice(at: Spot, answer: Answer, others: Query[Spot], rules: Rules):
    count = others.within(at, 5).count()
    answer.value = (count >= 2) + 2 * (count > rules.bound) + 4 * (count != 4)


def kept(at: Spot, answer: Answer, others: Query[Spot]):
    count = others.within(at, 5).count()
    answer.value = count if count >= 2 else -1


def with_own_bound(at: Spot, answer: Answer, others: Query[Spot]):
    answer.value = int(others.within(at, 5).count() >= answer.bound)


def passed_on(at: Spot, answer: Answer, others: Query[Spot]):
    count = others.within(at, 5).count()
    if count > 1:
        answer.value = others.within(at, count).count()


def at_least(at: Spot, answer: Answer, others: Query[Spot], rules: Rules):
    answer.value = int(others.within(at, 5).count() >= rules.bound)


def exactly(at: Spot, answer: Answer, others: Query[Spot], rules: Rules):
    answer.value = int(others.within(at, 5).count() == rules.bound)


def some_or_many(at: Spot, answer: Answer, others: Query[Spot], rules: Rules):
    near = others.within(at, 5)
    answer.value = any(True for _ in near) + 2 * (near.count() > rules.bound)


@pytest.mark.parametrize(
    "rule",
    [
        *map(compared, (less, at_most, equal)),
        *(twice, kept, with_own_bound, passed_on, at_least, exactly, some_or_many),
    ],
)
def test_a_count_gives_what_python_gives(rule):
    spots = [Spot(100 * size + n / 2) for size in range(1, 9) for n in range(size)]
    with App([system(rule)]).open() as ours, App([system(python=True)(rule)]).open() as oracle:
        for world in (ours, oracle):
            world.spawn_many((spot, Answer()) for spot in spots)
        for bound in (-(2**63), -1, 0, 1, 3, 5, 2**63 - 1):
            for world in (ours, oracle):
                world.set_resource(Rules(bound))
                world.step()
            assert list(ours.query(Answer)) == list(oracle.query(Answer))


def test_a_count_that_may_fail_meets_every_row():
    @system
    def look(at: Spot, answer: Answer, others: Query[Spot]):
        answer.value = int(others.within(at, 50).where(lambda o: 1 / (9 - o.x) > 0).count() > 0)

    with App([look]).open() as world:
        world.spawn(Spot(0), Answer())
        world.spawn_many((Spot(x),) for x in range(10))
        with pytest.raises(TickError, match="division by zero"):
            world.step()


def is_crowded(at: Spot, answer: Answer, others: Query[Spot], rules: Rules):
    answer.value = int(others.within(at, 5).count() > rules.bound)


def has_company(at: Spot, answer: Answer, others: Query[Spot]):
    answer.value = int(any(other.y == 0 for (other,) in others.within(at, 5)))


@pytest.mark.parametrize("rule", [is_crowded, has_company])
def test_a_crowd_is_not_counted_to_its_end(rule):
    def steps(crowd):
        with App([system(rule)]).open(resources=[Rules(3)], record_every=None) as world:
            world.spawn_many((Spot(n / crowd), Answer()) for n in range(crowd))
            world.step()
            return sqlite_work(world, world.step).steps

    assert steps(200) < 5 * steps(50)  # there are sixteen times the pairs


def test_one_threshold_needs_no_adding_up():
    def steps(rule):
        with App([system(rule)]).open(resources=[Rules(40)], record_every=None) as world:
            world.spawn_many((Spot(n / 50), Answer()) for n in range(50))
            world.step()
            return sqlite_work(world, world.step).steps

    assert steps(at_least) < 0.9 * steps(exactly)
