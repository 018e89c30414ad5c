"""Systems at the limits of what one statement can hold."""

import pytest

from entitydb import App, Commands, CompileError, Entity, Query, component, event, system


@component
class Unit:
    hp: int


@event
class Seen:
    hp: int


@system
def look_far(me: Entity, others: Query[Unit], cmd: Commands) -> None:
    for step in range(70):
        if found := others.get(me + step):
            cmd.emit(Seen(found[0].hp))


@system
def shout_often(me: Entity, others: Query[Unit], cmd: Commands) -> None:
    for (other,) in others:
        for level in range(550):
            if other.hp == level:
                cmd.emit(Seen(level))
            if other.hp == -level - 1:
                cmd.despawn(me)


@system
def wide_term(unit: Unit, others: Query[Unit]) -> None:
    unit.hp = max((2**70 for _ in others), default=0)


@system
def wide_target(unit: Unit, cmd: Commands) -> None:
    cmd.despawn(2**70)


@pytest.mark.parametrize(("rule", "seen"), [(look_far, [5, 6, 6]), (shout_often, [6, 5])])
def test_more_joins_or_conditions_than_sqlite_takes_at_once(rule, seen):
    with App([rule]).open() as world:
        world.spawn_many([Unit(5), Unit(6)])
        world.step()
        assert [hp for (hp,) in world.sql("SELECT hp FROM seen ORDER BY entitydb_order")] == seen


@pytest.mark.parametrize("rule", [wide_term, wide_target])
def test_a_constant_past_64_bits_is_refused_when_the_app_is_built(rule):
    with pytest.raises(CompileError, match=r"test_limits.py:\d+: .* does not fit in 64 bits"):
        App([rule])
