"""Each optimisation spares the database work. A test here fails if its own is switched off."""

from enum import Enum
from functools import partial

import pytest

from database_work import postgresql_reads, sqlite_work
from entitydb import App, Entity, Query, component, enum_component, system


@component(space=("x", "y"))
class Position:
    x: float
    y: float = 0.0


@component
class Team:
    number: int


@component
class Count:
    n: int = 0


@component
class Engine:
    speed: float = 1.0


@system
def drift(pos: Position) -> None:
    pos.x += 1


@system
def drive(pos: Position, engine: Engine) -> None:
    pos.x += engine.speed


@system
def wear(pos: Position, engine: Engine) -> None:
    engine.speed += pos.y + 1


def line(count):
    return [(Position(i),) for i in range(count)]


def square(side, teams=1):
    cells = range(side * side)
    return [(Position(i % side, i // side), Team(i % teams), Count()) for i in cells]


def ticks(rule, entities, count, record_every=None):
    """Give the work of each of a world's first ticks."""
    with App([rule]).open(record_every=record_every) as world:
        world.spawn_many(entities)
        return [sqlite_work(world, world.step) for _ in range(count)]


def test_a_table_that_keeps_changing_whole_is_no_longer_noted_row_by_row():
    last = ticks(drift, line(500), 6, record_every=1)[-1]
    assert last.writes < 2.5 * 500  # each row, and its copy in history


def test_a_large_update_fires_no_triggers():
    last = ticks(drift, line(8000), 3, record_every=1)[-1]
    assert last.programs < 800


def test_an_update_that_keeps_changing_every_row_stops_testing_for_equality():
    @system
    def curve(pos: Position) -> None:
        pos.x += 1 + pos.y * (2 + pos.y * (3 + pos.y * (4 + pos.y * (5 + pos.y))))

    steps = [work.steps for work in ticks(curve, line(500), 8)[1:]]
    assert min(steps) < 0.85 * max(steps)


def test_a_large_spawn_fires_no_triggers():
    with App([drift]).open() as world:
        assert sqlite_work(world, partial(world.spawn_many, line(5000))).programs < 500


@pytest.mark.parametrize("rule", [drive, wear])
def test_a_join_starts_from_its_smallest_table(rule):
    entities = line(3000) + [(Position(0), Engine())] * 5
    assert ticks(rule, entities, 2)[-1].steps < 3000


def test_postgresql_reads_only_the_matching_rows_of_a_large_table(postgres_target):
    with App([drive, wear]).open(postgres_target(), record_every=None) as world:
        world.spawn_many(line(3000) + [(Position(0), Engine())] * 5)
        world.step()
        assert postgresql_reads(world, "position", world.step) < 300


def test_callers_who_ask_alike_share_one_look_up():
    @system
    def count_allies(team: Team, count: Count, others: Query[Team]) -> None:
        count.n = sum(other.number == team.number for (other,) in others)

    few, many = (ticks(count_allies, square(side, teams=2), 2)[-1] for side in (10, 20))
    assert many.steps < 6 * few.steps  # four times the entities, and sixteen times the pairs


def test_a_count_of_neighbours_is_made_for_each_caller_without_sorting_the_pairs():
    @system
    def count_near(pos: Position, count: Count, others: Query[Position]) -> None:
        count.n = others.within(pos, 100).count()

    # A pair takes 31 steps this way, and 47 if all are sorted by caller.
    assert ticks(count_near, square(10), 2)[-1].steps < 39 * (100 * 99)


def test_a_search_for_like_neighbours_does_not_visit_the_unlike():
    @system
    def count_allies(pos: Position, team: Team, count: Count, others: Query[Team]) -> None:
        count.n = others.within(pos, 100).where(lambda t: t.number == team.number).count()

    one, fifty = (ticks(count_allies, square(14, teams), 2)[-1] for teams in (1, 50))
    assert fifty.steps < one.steps / 8


def test_repeated_searches_of_an_unchanged_world_stop_scanning_it():
    with App([drift]).open() as world:
        world.spawn_many(line(2000))

        def search():
            assert world.query(Entity, Position).nearest(Position(7.2))[0] == 8

        first, *_, last = [sqlite_work(world, search) for _ in range(20)]
        assert last.steps < first.steps / 20


def test_checking_a_state_does_not_list_all_its_members_for_each_row():
    def steps(members):
        state = enum_component(Enum("State", [f"S{n}" for n in range(members)]))
        with App(components=[state]).open(record_every=None) as world:
            world.spawn_many([(state.S1,)] * 200)
            return sqlite_work(world, partial(world.execute, "UPDATE state SET state = 'S0'")).steps

    assert steps(3000) < 2 * steps(3)
