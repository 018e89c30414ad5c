"""Which systems run, on what, in what order, and what they see."""

import pytest

from entitydb import (
    App,
    DeclarationError,
    Entity,
    EntityDBError,
    Random,
    Tick,
    TickError,
    World,
    component,
    resource,
    sql_system,
    system,
)


@component
class Score:
    value: int = 1


@component
class Bonus:
    value: int = 0


@component
class Frozen:
    pass


@component
class Burning:
    pass


@resource
class Clock:
    number: int = 0
    dt: float = 0.0
    time: float = 0.0


def digit(n, **options):
    """A system that appends ``n`` to the score, so that the score spells the order of runs."""

    @system(name=f"s{n}", **options)
    def append(score: Score) -> None:
        score.value = score.value * 10 + n

    return append


def order(*systems, ticks=1, **options):
    with App(systems=systems, **options).open() as world:
        entity = world.spawn(Score(0))
        world.step(ticks)
        return world.get(entity, Score).value


def scores(world):
    return [score.value for (score,) in world.query(Score)]


def test_unconstrained_systems_run_as_listed():
    assert order(digit(1), digit(2), digit(3)) == 123
    assert order(digit(3), digit(1), digit(2)) == 312


def test_constraints_override_the_listing():
    one = digit(1)
    for two in (digit(2, after=[one]), digit(2, after=["s1"]), digit(2, after="s1")):
        assert order(one, two) == order(two, one) == 12
    assert order(one, digit(2, before=[one])) == 21


def test_systems_move_only_as_far_as_constraints_demand():
    assert order(digit(1), digit(2), digit(3, before=["s2"]), digit(4)) == 1324
    assert order(digit(1), digit(2, after=["s3"]), digit(3), digit(4)) == 1324


def test_a_constraint_moves_the_system_that_states_it_and_no_other():
    assert order(digit(1), digit(2), digit(3), digit(4, before=["s1"])) == 4123
    assert order(digit(1, after=["s4"]), digit(2), digit(3), digit(4)) == 2341
    assert order(digit(1, after=["s3"]), digit(2), digit(3), digit(4, before=["s1"])) == 2341


def test_phases_run_in_order():
    assert order(digit(3, phase="post_update"), digit(2), digit(1, phase="pre_update")) == 123
    custom = ["input", "update", "late"]
    assert order(digit(3, phase="late"), digit(2), digit(1, phase="input"), phases=custom) == 123
    assert order(digit(2, after=["s1"]), digit(1, phase="pre_update")) == 12


@pytest.mark.parametrize(
    ("systems", "named"),
    [
        (lambda: [digit(1, after=["s2"]), digit(2, after=["s1"])], ["s1", "s2", "cycle"]),
        (lambda: [digit(1, after=["s1"])], ["s1"]),
        (lambda: [digit(1, before=["ghost"])], ["s1", "ghost"]),
        (lambda: [digit(1, phase="lunch")], ["s1", "lunch"]),
        (lambda: [digit(1, phase="pre_update", after=["s2"]), digit(2)], ["s1", "s2"]),
        (lambda: [digit(1), digit(1)], ["s1"]),
        (lambda: [digit(1, every=0)], ["every"]),
        (lambda: [digit(1, having=[int])], ["int"]),
        (lambda: [print], ["@system"]),
    ],
)
def test_a_bad_schedule_names_the_systems(systems, named):
    with pytest.raises(DeclarationError) as caught:
        App(systems=systems()).open()
    assert all(name in str(caught.value) for name in named), caught.value


def test_a_bad_signature_names_the_parameter():
    def untyped(mystery) -> None: ...
    def plain(mystery: int) -> None: ...
    def twice(score: Score, mystery: Score) -> None: ...
    def greedy(score: Score, mystery: World) -> None: ...
    def starred(*mystery: Score) -> None: ...

    for function in (untyped, plain, twice, greedy, starred):
        with pytest.raises(DeclarationError, match=f"(?s){function.__name__}.*mystery"):
            App(systems=[system(function)])


def test_every_counts_ticks_across_restarts(target):
    app = App(systems=[digit(1), digit(2, every=3)])
    with app.open(target) as world:
        world.spawn(Score(0))
        world.step(2)
    with app.open(target) as world:
        world.step(4)
        assert scores(world) == [11121112]


def test_a_signature_is_a_join_with_filters(target, python):
    @system(without=[Frozen], any_of=[Burning, Bonus])
    def award(me: Entity, score: Score, bonus: Bonus | None) -> None:
        score.value = me * 100
        if bonus is not None:
            score.value += bonus.value
            bonus.value = 0

    with App(systems=[award, digit(9, having=[Frozen])]).open(target, python=python) as world:
        world.spawn(Score())
        world.spawn(Score(), Bonus(5))
        world.spawn(Score(), Burning())
        world.spawn(Score(), Bonus(6), Frozen())
        world.spawn(Bonus(7))
        world.step()
        assert scores(world) == [1, 205, 300, 19]
        assert [bonus.value for (bonus,) in world.query(Bonus)] == [0, 6, 7]


def test_a_system_with_no_entity_runs_once_and_may_write_resources(target):
    @system
    def keep_time(clock: Clock, tick: Tick) -> None:
        clock.number += tick.number
        clock.dt, clock.time = tick.dt, tick.time

    @system
    def stamp(score: Score, clock: Clock) -> None:
        score.value = clock.number

    app = App(systems=[keep_time, stamp], resources=[Clock()], dt=0.5)
    with app.open(target) as world:
        world.spawn_many([[Score()]] * 2)
        world.step()
        world.step(dt=2)
        assert world.resource(Clock) == Clock(3, 2.0, 2.5)
    with app.open(target) as world:
        world.step()
        assert world.resource(Clock) == Clock(6, 0.5, 3.0) and scores(world) == [6, 6]
        assert world.at(1).resource(Clock) == Clock(1, 0.5, 0.5)


def test_a_system_with_an_entity_cannot_write_a_resource(python):
    def meddle(score: Score, clock: Clock) -> None:
        clock.number += 1

    with pytest.raises(EntityDBError, match="meddle"):
        app = App(systems=[system(python=python)(meddle)], resources=[Clock()])
        with app.open() as world:
            world.spawn(Score())
            world.step()


def test_rebinding_a_component_parameter_is_an_error(python):
    def reset(score: Score) -> None:
        score = Score(0)  # noqa: F841

    with pytest.raises(EntityDBError, match="(?s)reset.*score"):
        App(systems=[system(python=python)(reset)])


def test_a_resource_with_no_value_fails_the_tick_by_name():
    @resource
    class Rate:
        value: int

    @system
    def grow(score: Score, rate: Rate) -> None:
        score.value *= rate.value

    with App(systems=[grow]).open() as world:
        world.spawn(Score(2))
        with pytest.raises(TickError, match="(?s)grow.*Rate"):
            world.step()
        world.set_resource(Rate(3))
        world.step()
        assert scores(world) == [6]


def test_a_world_system_acts_at_once_inside_the_tick(target):
    @system
    def recruit(world: World) -> None:
        recruit = world.spawn(Score(world.tick))
        world[recruit][Score].value += world.query(Score).count()

    with App(systems=[digit(1), recruit, digit(2)]).open(target) as world:
        world.step(2)
        assert scores(world) == [2212, 42]
        assert [scores(world.at(tick)) for tick in (0, 1)] == [[], [22]]


def test_sql_systems_are_ordered_and_recorded_like_any_other(target):
    double = sql_system("double", "UPDATE score SET value = value * 2", before=["s1"], every=2)
    with App(systems=[digit(1), double]).open(target) as world:
        world.spawn(Score(0))
        world.step(3)
        assert [scores(world.at(tick)) for tick in range(4)] == [[0], [1], [21], [211]]
        assert "value * 2" in world.explain(double)


def test_a_broken_sql_system_fails_its_tick_by_name(target):
    with App(systems=[digit(1), sql_system("typo", "UPDATE scor SET x = 1")]).open(target) as world:
        world.spawn(Score())
        with pytest.raises(TickError, match="(?s)typo.*scor"):
            world.step()
        assert scores(world) == [1]


def test_plugins_add_systems_types_and_other_plugins():
    def base(app):
        app.add_resource(Clock(number=4))
        app.add_component(Burning)
        app.add_system(digit(1))

    def extension(app):
        app.add_plugin(base)
        app.add_system(digit(2, after=["s3"]))

    with App(systems=[digit(3, after=["s1"])], plugins=[extension, base]).open() as world:
        world.spawn(Score(0))
        world.step()
        assert scores(world) == [132] and world.resource(Clock).number == 4
        assert world.sql("SELECT count(*) FROM burning").scalar() == 0


def test_explain_shows_the_sql_and_runs_nothing(target):
    one = digit(1)
    with App(systems=[one]).open(target) as world:
        world.spawn(Score())
        assert "UPDATE" in world.explain(one) and world.explain("s1") == world.explain(one)
        assert (world.tick, scores(world)) == (0, [1])
        with pytest.raises(EntityDBError, match="ghost"):
            world.explain("ghost")


def test_draws_depend_on_the_seed_but_not_on_other_systems_or_entities(target, python):
    @system
    def roll(score: Score, rng: Random) -> None:
        score.value = rng.randint(0, 10**6)

    @system
    def noise(bonus: Bonus, rng: Random) -> None:
        bonus.value = rng.randint(0, 9)

    def rolled(systems, count, where=":memory:", **options):
        with App(systems=systems).open(where, **options) as world:
            world.spawn_many([[Score(), Bonus()]] * count)
            world.step(2)
            return scores(world)

    expected = rolled([roll], 3, seed=1)
    assert rolled([noise, roll], 5, target, seed=1, python=python)[:3] == expected
    assert len(set(expected + rolled([roll], 3, seed=2))) == 6


def test_a_system_can_be_called_as_a_plain_function():
    score = Score(4)
    digit(2)(score)
    assert score == Score(42)
