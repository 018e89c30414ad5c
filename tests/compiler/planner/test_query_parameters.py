"""A `Query` parameter reads the other entities as they stood when the system started."""

import math

import pytest

from entitydb import (
    App,
    Commands,
    Entity,
    Query,
    ReadOnlyError,
    TickError,
    World,
    component,
    field,
    system,
)
from playing import column, play_fixture

play = play_fixture()


@component
class Unit:
    team: int = field(default=0, index=True)
    hp: int = 0
    aim: Entity | None = None


@component
class Mass:
    kg: float


@component
class Note:
    a: int | None = None
    b: int | None = None
    c: int | None = None
    d: int | None = None


@component
class Frozen:
    pass


def notes(world, *units):
    """Spawn the units, step, and give what each one noted."""
    world.spawn_many([(unit, Note()) for unit in units])
    world.step()
    return [(note.a, note.b, note.c, note.d) for (note,) in world.query(Note)]


def test_a_query_leaves_out_the_running_entity_except_by_get(play):
    @system
    def look(me: Entity, note: Note, units: Query[Entity, Unit]):
        first, own = units.first(), units.get(me)
        note.a, note.b = units.count(), sum(unit.hp for _, unit in units)
        note.c, note.d = first[0] if first else None, own[1].hp if own else None

    found = notes(play(look), Unit(hp=1), Unit(hp=10), Unit(hp=100))
    assert found == [(2, 110, 2, 1), (2, 101, 1, 10), (2, 11, 1, 100)]


def test_an_entity_alone_gets_pythons_answers_for_no_rows(play):
    @system
    def look(note: Note, units: Query[Unit]):
        note.a = units.count() + sum(unit.hp for (unit,) in units)
        note.b = min((unit.hp for (unit,) in units), default=None)
        note.c = all(u.hp > 5 for (u,) in units) + 2 * any(u.hp < 5 for (u,) in units)
        note.d = 1 if units.first() is None else 0

    assert notes(play(look), Unit()) == [(0, None, 1, 1)]


def test_get_follows_references_and_respects_filters(play):
    @system
    def look(unit: Unit, note: Note, units: Query[Unit, Mass | None]):
        if (row := units.get(unit.aim)) is not None:
            note.a = row[0].hp
            further = units.get(row[0].aim)
            note.b = further[0].hp if further else None
        note.c = 1 if units.where(lambda u, mass: u.hp > 1 and mass is None).get(unit.aim) else 0
        note.d = 1 if units.get(99) else 0

    found = notes(play(look), Unit(hp=1), Unit(hp=2, aim=1), Unit(hp=3, aim=2))
    assert found == [(None, None, 0, 0), (1, None, 0, 0), (2, 1, 1, 0)]


def test_own_writes_show_at_once_but_queries_show_the_start(play):
    @system
    def grow(me: Entity, unit: Unit, note: Note, units: Query[Unit]):
        unit.hp += 100
        own = units.get(me)
        note.a, note.b = unit.hp, own[0].hp if own else None
        note.c = max(other.hp for (other,) in units)
        note.d = units.where(lambda other: other.hp < unit.hp).count()

    assert notes(play(grow), Unit(hp=1), Unit(hp=2)) == [(101, 1, 2, 1), (102, 2, 1, 1)]


def test_two_entities_can_swap_values(play):
    @system
    def copy(unit: Unit, units: Query[Unit]):
        if other := units.get(unit.aim):
            unit.hp = other[0].hp

    world = play(copy)
    world.spawn_many([(Unit(hp=1),), (Unit(hp=2, aim=1),)])
    world[1][Unit].aim = 2
    world.step()
    assert column(world, Unit, "hp") == {1: 2, 2: 1}


def test_order_by_and_limit_break_ties_by_id_and_skip_the_caller(play):
    @system
    def look(unit: Unit, note: Note, units: Query[Entity, Unit]):
        strongest = units.order_by(lambda _, other: -other.hp)
        best = strongest.first()
        foe = strongest.where(lambda _, other: other.team != unit.team).first()
        note.a, note.b = best[0] if best else None, foe[0] if foe else None
        note.c = sum(entity for entity, _ in strongest.limit(2))
        note.d = units.limit(unit.team).count()

    found = notes(play(look), Unit(0, 5), Unit(0, 9), Unit(1, 9), Unit(7, 5))
    assert found == [(2, 3, 5, 0), (3, 3, 4, 0), (2, 2, 3, 1), (2, 2, 5, 3)]


def test_a_loop_accumulates_from_the_values_before_it(play):
    @system
    def look(unit: Unit, note: Note, units: Query[Unit]):
        friends, balance, weakest, strongest = 0, 100, 3, 0
        for (other,) in units:
            strongest = max(strongest, other.hp)
            if other.team == unit.team:
                friends += 1
                continue
            balance -= other.hp
            weakest = min(other.hp, weakest)
        note.a, note.b, note.c, note.d = friends, balance, weakest, strongest

    found = notes(play(look), Unit(0, 1), Unit(0, 2), Unit(1, 4))
    assert found == [(1, 96, 3, 4), (1, 96, 3, 4), (0, 97, 1, 2)]


def test_a_loops_else_runs_after_its_totals(play):
    @system
    def look(note: Note, units: Query[Unit]):
        total = 0
        for (other,) in units:
            total += other.hp
        else:
            total *= 10
        note.a = total

    assert [row[0] for row in notes(play(look), Unit(hp=1), Unit(hp=2))] == [20, 10]


def test_queries_nest_and_pass_through_helpers(play):
    def followers(units, leader):
        return units.where(lambda _, unit: unit.aim == leader)

    @system
    def look(me: Entity, note: Note, units: Query[Entity, Unit]):
        note.a = sum(followers(units, child).count() for child, _ in followers(units, me))
        note.b = sum(a.hp * b.hp for i, a in units for j, b in units if i < j)

    found = notes(play(look), Unit(0, 1), Unit(0, 2, 1), Unit(0, 3, 2), Unit(0, 4, 2))
    assert [row[:2] for row in found] == [(2, 26), (0, 19), (0, 14), (0, 11)]


def test_commands_in_a_loop_go_by_caller_then_by_row(play):
    @system
    def greet(me: Entity, unit: Unit, units: Query[Entity, Unit], cmd: Commands):
        for entity, _ in units.order_by(lambda _, other: -other.hp):
            cmd.spawn(Note(me, entity))
            cmd.add(entity, Mass(me))
        cmd.spawn(Note(me))

    world = play(greet)
    world.spawn_many([(Unit(hp=hp),) for hp in (1, 2, 3)])
    world.step()
    assert [(note.a, note.b) for (note,) in world.query(Note)] == [
        *[(1, 3), (1, 2), (1, None)],
        *[(2, 3), (2, 1), (2, None)],
        *[(3, 2), (3, 1), (3, None)],
    ]
    assert column(world, Mass, "kg") == {1: 3, 2: 3, 3: 2}


def test_a_huge_term_of_the_callers_own_does_not_spoil_its_sum(play):
    @system
    def weigh(mass: Mass, others: Query[Mass]):
        mass.kg = sum(other.kg for (other,) in others)

    world, masses = play(weigh), [0.1, 1e30, 0.2, 0.3]
    world.spawn_many([(Mass(kg),) for kg in masses])
    world.step()
    expected = [math.fsum(masses[:n] + masses[n + 1 :]) for n in range(4)]
    assert list(column(world, Mass, "kg").values()) == pytest.approx(expected, rel=1e-12)


def test_a_term_is_not_computed_for_the_caller_or_for_rejected_rows(play):
    @system
    def look(unit: Unit, note: Note, units: Query[Unit]):
        note.a = sum(12 // (other.hp - unit.hp) for (other,) in units)
        note.b = sum(12 // other.hp for (other,) in units.where(lambda other: other.hp != 0))
        if unit.hp == 0:
            note.c = sum(12 // other.hp for (other,) in units)

    found = notes(play(look), Unit(hp=0), Unit(hp=2), Unit(hp=3))
    assert [row[:3] for row in found] == [(10, 10, 10), (6, 4, None), (-16, 6, None)]


def divide(note: Note, units: Query[Unit]):
    note.a = sum(1 // unit.hp for (unit,) in units)


def least_of_none(note: Note, units: Query[Unit]):
    note.a = min(unit.hp for (unit,) in units if unit.team == 9)


def unpack_none(note: Note, units: Query[Unit]):
    (unit,) = units.having(Frozen).first()
    note.a = unit.hp


def overflow(note: Note, units: Query[Unit]):
    note.a = sum(unit.hp for (unit,) in units)


def negative_limit(note: Note, unit: Unit, units: Query[Unit]):
    note.a = units.limit(unit.team - 1).count()


def unused(note: Note, units: Query[Unit]):
    for (unit,) in units:
        _ = 1 // unit.hp


@pytest.mark.parametrize(
    "rule", [unused, divide, least_of_none, unpack_none, overflow, negative_limit]
)
def test_the_tick_fails_where_python_raises(play, rule):
    world = play(system(rule))
    with pytest.raises(TickError, match=rule.__name__):
        notes(world, Unit(hp=0), Unit(hp=2**62), Unit(hp=2**62))
    assert (world.tick, column(world, Note, "a")) == (0, dict.fromkeys([1, 2, 3]))


def test_a_frozen_entity_is_left_out_whoever_froze_it(play, client):
    @system
    def look(note: Note, units: Query[Unit]):
        note.a = units.without(Frozen).count()

    def unfrozen():
        with App(systems=[look]).open() as other:
            assert notes(other, Unit(), Unit())[0][0] == 1
        world.step()
        return world.get(watcher, Note).a, [e for e, _ in world.query(Entity, Unit).without(Frozen)]

    world = play(look)
    *_, watcher = world.spawn_many([(Unit(),), (Unit(),), (Unit(),), (Note(),)])
    assert unfrozen() == (3, [1, 2, 3])
    world.add(1, Frozen())
    assert unfrozen() == (2, [2, 3])
    with client(play.target) as db:
        db.execute("INSERT INTO frozen (game_object_id) VALUES (3)")
    assert unfrozen() == (1, [2])


def test_a_system_with_no_entity_sees_all_rows_as_they_were_when_it_started(play):
    @system
    def census(world: World, units: Query[Unit]):
        world.add(1, Frozen())
        world.spawn(Unit())
        world.spawn(Note(units.count(), units.without(Frozen).count(), world.query(Unit).count()))

    world = play(census)
    world.spawn_many([(Unit(),), (Unit(),)])
    world.step()
    assert list(world.query(Note)) == [(Note(2, 2, 3),)]


def test_python_systems_cannot_write_through_a_query():
    @system(python=True)
    def hurt(note: Note, units: Query[Unit]):
        for (unit,) in units:
            unit.hp -= 1

    with App(systems=[hurt]).open() as world, pytest.raises(TickError) as failure:
        notes(world, Unit(), Unit())
    assert isinstance(failure.value.__cause__, ReadOnlyError)
