"""An enum component is a state machine: a member is a value, and also a filter."""

import enum

import pytest

from entitydb import (
    App,
    Commands,
    DeclarationError,
    Entity,
    InvalidValue,
    Query,
    Removed,
    component,
    enum_component,
    system,
)
from playing import column, play_fixture

play = play_fixture()


@enum_component
class AIState(enum.Enum):
    IDLE = 1
    HUNT = 2
    FLEE = 3


@component
class Count:
    n: int = 0


IDLE, HUNT, FLEE = AIState


def states(world):
    return [state for (state,) in world.query(AIState)]


def counts(world):
    return list(column(world, Count, "n").values())


def crowd(world):
    world.spawn_many([(state, Count()) for state in AIState] + [(Count(),)])
    return world


def test_a_member_is_a_value_and_a_filter(target):
    with App().open(target) as world:
        crowd(world).step()
        world.add(1, FLEE)
        assert world.get(1, AIState) is FLEE and world.at(0).get(1, AIState) is IDLE
        assert (world.has(1, FLEE), world.has(1, IDLE), world.has(1, AIState)) == (
            True,
            False,
            True,
        )
        assert list(world.query(Entity).having(FLEE)) == [(1,), (3,)]
        assert list(world.query(Entity).without(FLEE)) == [(2,), (4,)]
        assert list(world.query(Entity).any_of(IDLE, HUNT)) == [(2,)]
        assert world.query(Entity).having(HUNT, FLEE).count() == 0
        assert world.sql("SELECT state FROM ai_state WHERE game_object_id = 2").scalar() == "HUNT"
        world.remove(1, AIState)
        assert states(world) == [HUNT, FLEE]


def test_systems_filter_by_state(play):
    def adding(amount, **options):
        @system(name=f"add_{amount}", **options)
        def add(count: Count):
            count.n += amount

        return add

    world = play(
        adding(1, having=[HUNT]), adding(10, without=[HUNT]), adding(100, any_of=[IDLE, HUNT])
    )
    crowd(world).step()
    assert counts(world) == [110, 101, 10, 10]


def test_a_switch_applies_when_the_system_ends_and_later_systems_see_it(play):
    @system
    def turn(me: Entity, state: AIState | None, cmd: Commands):
        match state:
            case AIState.IDLE:
                cmd.add(me, HUNT)
            case AIState.HUNT | None:
                cmd.add(me, FLEE if state else IDLE)
            case _:
                cmd.remove(me, AIState)

    @system
    def census(count: Count, others: Query[AIState]):
        count.n = 10 * others.having(HUNT).count() + sum(state is FLEE for (state,) in others)

    world = crowd(play(turn, census))
    world.step()
    assert states(world) == [HUNT, FLEE, IDLE]
    assert counts(world) == [1, 10, 11, 11]


def test_changed_with_a_state_runs_on_entering_it(play, client):
    @system(having=[HUNT], changed=[AIState])
    def enter(count: Count):
        count.n += 1

    world = crowd(play(enter))
    world.step()
    world.add(1, HUNT)
    world.add(2, HUNT)
    with client(play.target) as db:
        db.execute("UPDATE ai_state SET state = 'HUNT' WHERE game_object_id = 3")
    world.step(2)
    assert counts(world) == [1, 1, 1, 0]


def test_a_switch_is_no_loss_but_a_removal_gives_the_last_state(play):
    @system
    def leave(count: Count, lost: Removed[AIState]):
        count.n += lost.value.value

    world = crowd(play(leave))
    world.add(1, HUNT)
    world.remove(3, AIState)
    world.step()
    assert counts(world) == [0, 0, 3, 0]


def test_sql_cannot_store_an_unknown_state(target):
    with App().open(target) as world:
        with pytest.raises(InvalidValue, match="must name a member"):
            crowd(world).execute("UPDATE ai_state SET state = 'SLEEP'")
        assert states(world) == [IDLE, HUNT, FLEE]


def test_one_states_entities_are_found_by_index_in_id_order(sqlite_target, client):
    with App().open(target := sqlite_target()) as world, client(target) as db:
        crowd(world)
        select = "SELECT game_object_id FROM ai_state WHERE state = 'HUNT' ORDER BY 1"
        (step,) = db.execute(f"EXPLAIN QUERY PLAN {select}")
        assert "COVERING INDEX" in step[-1] and "state=?" in step[-1]


def test_misuse_is_explained():
    with App().open() as world, pytest.raises(InvalidValue, match=r"\.having\(AIState.HUNT\)"):
        world.query(HUNT)
    with pytest.raises(DeclarationError, match="Enum"):
        enum_component(Count)
