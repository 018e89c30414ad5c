"""`run_if` pauses a system, and a bound method is a system that keeps an object."""

import pytest

from database_work import sqlite_work
from entitydb import (
    App,
    Canvas,
    DeclarationError,
    Entity,
    Tick,
    TickError,
    component,
    event,
    provider,
    resource,
    sql_system,
    system,
)
from entitydb.sweeps.fingerprint import fingerprint


@resource
class Game:
    paused: bool = False


@component
class Counter:
    n: int = 0
    noticed: int = 0


@component
class Name:
    text: str = ""


@component
class Double:
    n: int


@event
class Bonus:
    amount: int


def playing(game: Game) -> bool:
    return not game.paused


def on_even_ticks(tick: Tick, game: Game) -> bool:
    return tick.number % 2 == 0


def count(counter: Counter) -> None:
    counter.n += 1


@system(run_if=playing)
def reward(bonus: Bonus, counter: Counter) -> None:
    counter.n += bonus.amount


@system(run_if=playing, changed=[Name])
def notice(counter: Counter) -> None:
    counter.noticed += 1


@provider(run_if=playing)
def double(counter: Counter) -> Double:
    return Double(2 * counter.n)


def test_events_and_changes_wait_while_a_system_is_paused(target, python):
    scale = sql_system("scale", "UPDATE counter SET n = n * 2", run_if=playing)
    app = App(systems=[reward, notice, scale, double])
    with app.open(target, python=python, resources=[Game(paused=True)]) as world:
        entity = world.spawn(Counter(1), Name())
        world.emit(Bonus(10))
        world.step(3)
        assert world.get(entity, Counter) == Counter(1) and not world.has(entity, Double)
        world.set_resource(Game())
        world.step()
        assert (world.get(entity, Counter), world.get(entity, Double).n) == (Counter(22, 1), 44)
        assert world.verify() is None


def test_a_condition_sees_the_tick_and_what_earlier_systems_wrote():
    @system
    def pause(tick: Tick, game: Game) -> None:
        game.paused = tick.number >= 3

    first = system(count, name="first", run_if=playing)
    later = system(count, name="later", run_if=playing, turns="ordered")
    even = system(count, name="even", run_if=on_even_ticks)
    with App(systems=[first, pause, later, even]).open() as world:
        entity = world.spawn(Counter())
        world.step(6)
        assert world.get(entity, Counter).n == 3 + 2 + 3


def test_paused_systems_run_no_statement():
    def programs(paused):
        systems = [system(count, name=f"count{n}", run_if=playing) for n in range(paused)]
        with App(systems=systems, resources=[Game(paused=True)]).open() as world:
            world.spawn(Counter())
            world.step(2)
            return sqlite_work(world, world.step).programs

    assert programs(5) == programs(1)


def test_a_render_system_follows_the_condition_at_its_tick():
    drawn = []

    @system(run_if=playing)
    def show(me: Entity, canvas: Canvas) -> None:
        drawn.append(me)

    with App(systems=[show]).open() as world:
        world.spawn()
        world.step()
        world.set_resource(Game(paused=True))
        world.draw(None)
        assert drawn == []
        world.at(0).draw(None)
        assert drawn == [1]


def test_a_condition_that_raises_fails_the_tick():
    def writes(game: Game) -> None:
        game.paused = True

    for condition, text in ((lambda: 1 / 0, "ZeroDivisionError"), (writes, "frozen|read-only")):
        with App(systems=[system(count, run_if=condition)]).open() as world:
            with pytest.raises(TickError, match=f"'count' failed.*({text})"):
                world.step()
            assert world.tick == 0


@pytest.mark.parametrize(
    ("condition", "message"),
    [(True, "takes a function"), (lambda game: True, "annotations"), (count, "only resources")],
)
def test_a_bad_condition_is_refused(condition, message):
    with pytest.raises(DeclarationError, match=f"System 'count': .*{message}"):
        system(count, run_if=condition)


def test_a_sweep_tells_conditions_apart():
    conditions = (None, playing, on_even_ticks)
    apps = [App(systems=[system(count, run_if=c)], resources=[Game()]) for c in conditions]
    assert len({fingerprint(app).to_json() for app in apps}) == 3


class Finder:
    def __init__(self, step):
        self.step, self.seen = step, []

    def walk(self, me: Entity, counter: Counter) -> None:
        self.seen.append(me)
        counter.n += self.step


@pytest.mark.parametrize("options", [{"python": True}, {"turns": "ordered"}])
def test_a_bound_method_is_a_system(options):
    finder = Finder(3)
    with App(systems=[system(finder.walk, **options)]).open() as world:
        entity = world.spawn(Counter())
        world.step(2)
        assert (world.get(entity, Counter).n, finder.seen) == (6, [entity, entity])
        assert world.verify() is None


def test_misused_methods_are_refused():
    with pytest.raises(DeclarationError, match="python=True or turns="):
        system(Finder(1).walk)
    with pytest.raises(DeclarationError, match="Bind it first"):
        system(Finder.walk, python=True)
    with pytest.raises(DeclarationError, match="two systems named 'walk'"):
        App(systems=[system(Finder(n).walk, python=True) for n in (1, 2)])
