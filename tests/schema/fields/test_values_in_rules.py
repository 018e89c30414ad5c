"""Values and the further types meet the other forms of a system, compiled and as Python."""

import sys
from dataclasses import dataclass
from datetime import date
from types import ModuleType
from uuid import UUID

import pytest
from voyage import Coins, Papers, Rig, Ship

from entitydb import (
    App,
    Commands,
    CompileError,
    Entity,
    Query,
    Random,
    Vec2,
    component,
    event,
    system,
)

STEPS = (Vec2(1, 0), Vec2(0, 1), Vec2(-1.5, 0))
FARES = {Rig.SAIL: Coins(1), Rig.MANUAL: Coins(2, 5), Rig(0): Coins(0, 1)}
HOLIDAYS = (date(1850, 1, 1), date(1850, 1, 3))
TOLLS = {date(1850, 1, 2): 4}


@component(unique="at")
class Buoy:
    at: Vec2
    laid: date = date.min


@event
class Gust:
    push: Vec2 | None
    rig: Rig


def in_a_while_loop(ship: Ship, papers: Papers):
    at, purse, rig, day = ship.at, ship.purse, papers.rig, papers.built
    while at.length() < 9:
        at, purse, rig = at * 2 + (1, 0), purse + Coins(0, 6), ~rig
        day = max(day, HOLIDAYS[1])
    ship.at, ship.purse, papers.rig, papers.built = at, purse, rig, day


def in_a_counted_loop(me: Entity, ship: Ship):
    for turn in range(me):
        ship.at += STEPS[turn % 3]
    ship.vel = sum((STEPS[turn % 3] for turn in range(me)), ship.vel)


def from_tables(me: Entity, ship: Ship, papers: Papers, rng: Random):
    ship.vel = STEPS[me % 3] + rng.choice(STEPS)
    ship.purse += FARES.get(papers.rig, Coins(TOLLS.get(papers.built, 9)))
    papers.masts = 2 if papers.built in HOLIDAYS or ship.at in STEPS else 3
    papers.built = HOLIDAYS[me % 2]


def from_picked_rows(ship: Ship, others: Query[Ship, Papers], rng: Random):
    if picked := rng.choice(others):
        ship.vel = picked[0].at
    nearest, _ = min(others, key=lambda row: (row[0].at - ship.at).length())
    ship.purse = nearest.purse + Coins(1)


def by_key(ship: Ship, papers: Papers, buoys: Query[Buoy]):
    if found := buoys.find(Buoy, at=ship.at):
        papers.built = found[0].laid


def by_date(papers: Papers, others: Query[Papers]):
    papers.built = min(other.built for (other,) in others if other.serial != papers.serial)


def by_claim(ship: Ship, papers: Papers, buoys: Query[Buoy]):
    if found := buoys.claim(same=Buoy(ship.at, date(1700, 1, 1))):
        papers.built = found[0].laid


@dataclass(frozen=True)
class Line:
    start: Vec2
    way: Vec2

    def __call__(self, part):
        return self.start + self.way * part

    def __getitem__(self, end):
        return self(end).x

    def __abs__(self):
        return self.way.length()

    def __matmul__(self, other):
        return self.way.dot(other.way)


DIAGONAL = Line(Vec2(0, 0), Vec2(1, 1))


def by_their_own_methods(ship: Ship, others: Query[Ship]):
    line = Line(ship.at, STEPS[2])
    ship.vel = line(0.5) + Vec2(line[2] + abs(line), DIAGONAL @ line)
    if poorest := others.order_by(lambda other: other.purse).first():
        ship.purse = poorest[0].purse


def after_a_delay(me: Entity, ship: Ship, papers: Papers, cmd: Commands):
    cmd.emit(Gust(ship.at if me % 2 else None, ~papers.rig), to=me, delay=1)


@system
def blow(gust: Gust, ship: Ship, papers: Papers):
    ship.vel, papers.rig = gust.push or -ship.at, gust.rig


RULES = [
    *(in_a_while_loop, in_a_counted_loop, from_tables, from_picked_rows),
    *(by_key, by_date, by_claim, by_their_own_methods, after_a_delay),
]


def played(rules, target, python):
    with App([*map(system, rules), blow]).open(target, python=python) as world:
        for n in range(4):
            papers = Papers(UUID(int=n), date(1850, 1, n + 1), rig=Rig((1, 3, 0, 6)[n]))
            world.spawn(Ship(Vec2(n, n // 2), purse=Coins(n)), papers)
        world.spawn(Buoy(Vec2(1, 0), date(1700, 1, 1)))
        before = list(world.query(Ship, Papers))
        world.step(2)
        assert list(world.query(Ship, Papers)) != before
        return list(world.query(Ship, Papers))


@pytest.mark.parametrize("rule", RULES)
def test_each_form_gives_what_python_gives(rule):
    assert played([rule], ":memory:", False) == played([rule], ":memory:", True)


def test_they_do_so_on_postgresql(postgres_target):
    assert played(RULES[::-1], postgres_target(), False) == played(RULES[::-1], ":memory:", True)


def test_a_sum_of_vectors_needs_a_start():
    def centre(ship: Ship, others: Query[Ship]):
        ship.at = sum(other.at for (other,) in others)

    with pytest.raises(CompileError, match=r"sum\(..., Vec2\(0, 0\)\)"):
        App([system(centre)])


CELL = """
from dataclasses import dataclass

@dataclass(frozen=True)
class Size:
    n: int

    def twice(self):
        return {} * self.n
"""


def test_a_notebook_may_define_a_value_again(monkeypatch):
    notebook = ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", notebook)
    names = vars(notebook)
    names.update(get_ipython=None, component=component)
    exec(CELL.format(3) + "@component\nclass Box:\n    size: Size = Size(1)", names)
    with App().open(":memory:") as world:
        world.spawn(notebook.Box())
        assert world.get(1, notebook.Box).size.twice() == 3
        exec(CELL.format(2), names)
        world.spawn(notebook.Box(notebook.Size(5)))
        world.spawn(notebook.Box())
        assert [box.size.twice() for (box,) in world.query(notebook.Box)] == [2, 10, 2]
        assert world.get(1, notebook.Box).size == notebook.Size(1)
