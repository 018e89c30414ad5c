"""Draws, picks and lists over a query's rows give what Python gives, draw for draw."""

import random
import textwrap

import pytest

from entitydb import App, Commands, Entity, Query, Random, component, event, system
from relational_programs import Hit, Pos, Shield, Unit
from subset_oracle import load

PRELUDE = """
from relational_programs import Hit, Pos, Shield, Unit

@event
class Note:
    case: int
    result: float
    next_draw: int

def ident(row):
    return row[0] if row else -1

def rich(q, u):
    least = u.hp
    return [(e, o) for e, _, o in q if o.hp >= least]
"""
SYSTEM = """
@system
def case{number}(
    me: Entity, pos: Pos, u: Unit, rng: Random, cmd: Commands, q: Query[Entity, Pos, Unit], {more}
):
    near, r = q.within(pos, 2), rng.randint(0, 1)
{body}
    cmd.emit(Note({number}, r, rng.randint(0, 10**9)), to=me)
"""
COIN, DIE = "lambda e, p, o: rng.random() < 0.6", "lambda e, p, o: rng.randint(0, 3)"
EACH = "for e, p, o in near:\n    "
DRAWS = [
    EACH + "r += e * rng.randint(0, 9)",
    EACH + "if o.hp > 0:\n        r += e * rng.randint(0, 9)",
    EACH + "if rng.random() < 0.5:\n        continue\n    r += e * rng.randint(0, 9)",
    EACH + "if rng.random() < 0.5:\n        cmd.emit(Note(-1, e, rng.randint(0, 99)), to=me)",
    EACH + "n = 0\n    while rng.random() < 0.5:\n        n += e\n    r += n",
    EACH + "for e2, _, _ in q.within(p, 1):\n        r += e2 * rng.randint(0, 9)",
    EACH + f"r += e * ident(q.where({COIN}).first()) * rng.randint(0, 2)",
    "while r < 20:\n    r += 1 + sum(rng.randint(0, 5) for _ in near if rng.random() < 0.7)",
    "if u.hp > 1:\n    r = sum(e * rng.randint(0, 9) for e, _, _ in q)",
    "r = any(rng.random() < 0.2 for _ in q) + 2 * all(rng.random() < 0.8 for _ in near)",
    "r = any(rng.random() < 0.5 and rng.random() < 0.3 for _, _, o in q if o.hp)",
    f"r = q.where({COIN}).count() + 100 * ident(near.where({COIN}).first())",
    f"r = sum(e for e, _, _ in q.where({COIN}).limit(u.team))",
    f"r = sum(e * rng.randint(0, 9) for e, _, _ in q.where({COIN}).limit(3))",
    "r = sum(e * rng.randint(0, 9) for e, _, _ in q.where(lambda e, p, o: o.hp).limit(3))",
    f"r = sum(e * rng.randint(0, 9) for e, _, _ in q.where({COIN}).order_by({DIE}).limit(4))",
    f"r = any(rng.random() < e / 30 for e, _, _ in near.order_by({DIE}).order_by({DIE}))",
    f"r = ident(q.where({COIN}).order_by({DIE}).get(u.friend))",
]
PICKS = [
    "r = ident(rng.choice(q)) + 100 * ident(rng.choice(near))",
    "r = ident(rng.choice(q.having(Shield)))",
    "r = ident(rng.choice(q.where(lambda e, p, o: o.team == u.team).order_by(lambda e, p, o: -e)))",
    "r = ident(rng.choice(q.order_by(lambda e, p, o: o.hp).limit(3)))",
    "r = ident(rng.choice(q, weight=lambda e, p, o: math.exp(o.hp / 3) * (o.team != u.team)))",
    "r = ident(rng.choice(q, weight=lambda e, p, o: 1e20 if e == 5 else 0.1 * (e % 3)))",
    "r = ident(rng.choice(near, weight=lambda e, p, o: o.hp > 2))",
    f"r = ident(rng.choice(near.where({COIN}), weight={DIE}))",
    EACH + "r += e * ident(rng.choice(q, weight=lambda e2, p2, o2: o2.team + o.team))",
]
LISTS = [
    "ids = [e for e, _, o in near if o.hp > 0]\n"
    "r = len(ids) + (100 * rng.choice(ids) if ids else 0)",
    "rows = list(q)\nu.hp += 1\nr = rng.choice(rows)[2].hp + len(tuple(rows))",
    "hps = [o.hp + u.hp for _, _, o in near]\nu.hp = 0\n"
    "for hp in hps:\n    r += hp * rng.randint(0, 9)",
    "some = [e for e, _, _ in q if rng.random() < 0.5]\nr = sum(some) + rng.choice(some or [0])",
    "dice = [rng.randint(0, 9) for _ in near]\n"
    "r = any([d > 7 for d in dice]) + max(dice, default=0)",
    "r = sum(e * o.team for e, o in rich(q, u)) + len([e for e, o in rich(near, u) if o.team])",
    "r = min(q, key=lambda row: row[2].hp)[0] + 100 * max(q, key=lambda row: row[2].name)[0]",
    "r = ident(max(near, key=lambda row: (row[2].team, rng.random()), default=None))",
    "r = max((Shield(e) for e, _, o in q if o.team != u.team), key=lambda s: s.n % 4).n",
    "r = sum(min(((o.name, rng.randint(0, 9), -e) for e, _, o in near), default=('', 0, 0))[1:])",
    "r = rng.choice([n + rng.random() for n in [e * rng.randint(0, 9) for e, _, _ in q]])",
    "for n in (e for e, _, _ in (near if u.hp else q) if rng.random() < 0.5):\n"
    "    r += n * (n - 1 in [e for e, _, _ in near])",
    "r = max([e for e, _, _ in q if rng.random() < 0.9], key=lambda e: rng.random())",
    "r = max((u.hp, u.team, me), key=lambda n: n % 3) + min(pos.x, pos.y, key=abs)",
    "some = (n for n in range(5) if n != u.hp and rng.random() < 0.5)\n"
    "r = min(some, key=lambda n: rng.random(), default=9)",
    "r = max((u.team, 1), (u.hp, 2))[1] + min(range(200), key=lambda n: abs(n - 7 * me))",
]
IN_HANDLERS = [DRAWS[3], PICKS[0]]


def population():
    dice, rows = random.Random(3), []
    for entity in range(1, 21):
        unit = Unit(
            dice.randint(0, 2), dice.randint(0, 5), 0, dice.choice("abé"), entity - 1 or None
        )
        place = Pos(99, 99) if entity == 7 else Pos(dice.randint(0, 5), dice.randint(0, 4))
        rows.append([place, unit, *([Shield(1)] if entity == 2 else [])])
    return rows


def notes(app, target, python):
    with app.open(target, seed=2, python=python) as world:
        world.spawn_many(population())
        for addressee in (3, 4, 3):
            world.emit(Hit(1), to=addressee)
        world.step()
        return list(
            map(tuple, world.sql('SELECT "case", game_object_id, result, next_draw FROM note'))
        )


@pytest.mark.parametrize(
    ("bodies", "more"),
    [(DRAWS, ""), (PICKS, ""), (LISTS, ""), (IN_HANDLERS, "hit: Hit")],
    ids=["draws", "picks", "lists", "handlers"],
)
def test_compiled_gives_what_python_does(tmp_path, target, bodies, more):
    cases = (
        SYSTEM.format(number=number, more=more, body=textwrap.indent(body, "    "))
        for number, body in enumerate(bodies)
    )
    game = load(tmp_path, PRELUDE + "".join(cases))
    app = App([getattr(game, f"case{number}") for number in range(len(bodies))])
    compiled, expected = notes(app, target, False), notes(app, ":memory:", True)
    for number, body in [*enumerate(bodies), (-1, "the notes sent from loops")]:
        own = [sorted(note for note in each if note[0] == number) for each in (compiled, expected)]
        assert own[0] == own[1], body
    assert {note[0] for note in expected} >= set(range(len(bodies)))


RISK = (0.1, 0.1, 0.2, 0.2, 0.3, 0.3, 0.5, 0.6, 0.8)


@component(space=("x", "y"))
class Position:
    x: float
    y: float


@component
class Person:
    age: int


@component
class Sick:
    pass


@component
class Well:
    pass


@event
class Recover:
    pass


@system(having=[Sick])
def cough(pos: Position, people: Query[Entity, Person], rng: Random, cmd: Commands) -> None:
    for other, person in people.having(Well).within(pos, 2):
        if rng.random() < RISK[person.age // 10]:
            cmd.add(other, Sick())
            cmd.emit(Recover(), to=other, delay=1 + rng.poisson(6))


@system
def recover(me: Entity, _: Recover, cmd: Commands) -> None:
    cmd.remove(me, Sick, Well)


def epidemic(target, python):
    with App([cough, recover]).open(target, seed=4, python=python) as world:
        rng = world.rng
        people = [(Position(n % 8, n // 8), Person(rng.randint(0, 89))) for n in range(48)]
        world.spawn_many([(*parts, Well() if n else Sick()) for n, parts in enumerate(people)])
        world.step(9)
        return world.checksum(), world.sql("SELECT count(*) FROM recover").scalar()


def test_an_epidemic_with_a_draw_for_each_neighbour_runs_alike_everywhere(target):
    checksum, recoveries = epidemic(target, python=False)
    assert (checksum, recoveries) == epidemic(":memory:", python=True)
    assert recoveries > 10


def test_rows_go_in_rounds_only_where_a_draw_decides_the_number_of_draws():
    @system(having=[Sick])
    def sneeze(pos: Position, people: Query[Entity, Person], rng: Random, cmd: Commands) -> None:
        for other, person in people.within(pos, 2):
            if person.age > 9 and rng.random() < 0.5:
                cmd.add(other, Sick())

    with App([cough, sneeze]).open() as world:
        assert "once for each row" in world.explain(cough)
        assert "once for each row" not in world.explain(sneeze)
        assert "results" not in world.explain(sneeze)  # nothing reads the count of its draws
