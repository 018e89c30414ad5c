"""What has no meaning for all entities at once is refused, with the line and a way to write it."""

import textwrap

import pytest

from entitydb import App, CompileError, system
from subset_oracle import load

PRELUDE = """
import dataclasses
from relational_programs import Hit, Mode, Pos, Rules, Shield, Tag, Unit

@component(space=("col", "line"))
class Cell:
    col: int
    line: int

@component
class Bag:
    items: list

def heal(unit): unit.hp += 1

def rule(
    me: Entity, pos: Pos, u: Unit, mode: Mode, rules: Rules, rng: Random, cmd: Commands,
    q: Query[Pos, Unit], units: Query[Unit], grids: Query[Pos, Cell], bags: Query[Bag],
    modes: Query[Mode], peers: Query[Pos, Unit, Mode], {more}
):
"""
EACH = "for p, o in q:\n    "
BEST = "use .nearest() or .order_by(...).first()"

# A body whose faulty line is the last, or is marked `#`, and the remedy.
LOOPS = [
    (EACH + "u.hp += o.hp", "assigned inside a loop over a query"),
    (EACH + "u.hp = 1", "order of rows"),
    (EACH + "o.hp = 1", "send it an event"),
    ("if row := rng.choice(q):\n    row[1].hp += 1", '@system(turns="random")'),
    (EACH + "return", "Use .where(...).first(), or any()"),
    (EACH + "break", ".first()"),
    ("n = 0\n" + EACH + "n += 1\n    cmd.add(me, Shield(n))", "Read it after the loop"),
    ("n = 0\n" + EACH + "if n < 3:  #\n        n += 1", "Read it after the loop"),
    ("n = 1\n" + EACH + "n *= o.hp", "Change it only by +=, -=, min or max"),
    ("n = 1\n" + EACH + "n += 1  #\n    n = max(n, o.hp)", "Change it only by +=, -=, min or max"),
    ("n = 1\n" + EACH + "n += n", "Read it after the loop"),
    ("n = 9\n" + EACH + "if o.hp < n:  #\n        n = o.hp", BEST),
    ("n = 0\n" + EACH + "n = o.hp\nu.hp = n", "After the loop, 'n' would depend on the order"),
    (EACH + "pass\nu.hp = o.hp", "After the loop, 'o' would depend on the order"),
    ("n = 0\n" + EACH + "n += (m := o.hp)", "Assign on a line of its own"),
    ("n = 0\nfor p, o in q.where(lambda p, o: o.hp > n):  #\n    n += 1", "order of rows"),
    ("n = ''\n" + EACH + "n += o.name", "number"),
]
GENERATORS = [
    ("u.hp = sum(units)", "Write sum(pos.x for (pos,) in query)"),
    ("best = max(m for (m,) in modes)", ".value"),
    ("u.hp = sum(o.name for p, o in q)", "number"),
    ("u.hp = sum(o.hp for (o,) in q)", "unpacks 2 values into 1"),
    ("hps = (o.hp for p, o in q)\nu.hp = sum(hps) + sum(hps)", "generator"),
    ("u.hp = len(q)", ".count()"),
    ("row = q[0]", ".first()"),
    ("if q:  #\n    pass", ".first()"),
]
METHODS = [
    ("q.to_pandas()", "Its methods are: having, without"),
    ("q.limit(3).where(lambda p, o: o.hp > 0)", "Move it after where()"),
    ("q.limit(3).nearest(pos)", "Move it after nearest()"),
    ("q.limit(1.5)", "limit needs an integer. Use int()"),
    ("q.having(mode)", "Compare states in .where()"),
    ("q.having(Rules)", "a component is needed"),
    ("q.any_of()", "at least one component"),
    ("q.where(u.hp > 0)", "lambda with one argument per type"),
    ("q.order_by(None)", "lambda with one argument per type"),
    ("q.where(lambda o: o.hp > 0).count()", "argument"),
    ("modes.order_by(lambda m: m).first()", "Use .value or .name"),
    ("bags.order_by(lambda bag: bag.items).first()", "opaque"),
    ("q.get(1.5)", "get needs an entity's id"),
    ("q.get(pos)", "get needs an entity's id"),
    ("q.get(me)[1].hp = 3", "send it an event"),
]
SEARCHES = [
    ("q.within(pos, 1).within(pos, 2)", "Test the second distance in where()"),
    ("q.within(u, 1)", "one spatial component or a tuple"),
    ("q.within((1, 2, 3), 1)", "The centre needs 2 numbers"),
    ("q.within(pos, 'far')", "number"),
    ("q.nearest(pos, wrap=10)", "as in (100, 100)"),
    ("q.nearest(pos, wrap=(10,))", "wrap needs 2 numbers"),
    ("q.nearest(pos, wrap=(u.hp, 10))", "Keep the size in a resource"),
    ("q.nearest(pos, metric=u.name)", "metric must be a constant"),
    ("q.nearest(pos, metric='taxi')", "one of euclidean, manhattan, chebyshev"),
    ("units.nearest((0, 0))", "@component(space=('x', 'y'))"),
    ("grids.nearest((0, 0))", "Pass one of them as the centre"),
]
CLAIMS = [
    ("q.claim()\nq.having(Tag).claim()", "Take a second Query parameter"),
    (EACH + "units.claim()", "Claim once, before it"),
    ("for _ in range(u.hp):\n    units.claim()", "Claim once, before it"),
    ("q.where(lambda p, o: units.claim() is None).count()", "Claim once, before it"),
    ("q.limit(2).claim()", "cannot follow limit()"),
    ("peers.claim()", "can never give a row"),
    ("q.claim(same=mode)", "can never give a row"),
    ("q.claim(same=u.team)", "`same` must be one component"),
    ("q.claim(same=rules)", "`same` must be one component"),
]
HPS = "hps = [o.hp for p, o in q]\n"
PICKS = [
    ("q.where(lambda p, o: rng.random() < 0.5).nearest(pos)", "within(...).order_by(...).first()"),
    (
        "hps = (o.hp for p, o in q.order_by(lambda p, o: rng.random()))\n"
        "u.hp = rng.randint(0, 1) + sum(hps)",
        "Write the generator where it is used",
    ),
    ("rng.choice(q, weight=2)", "lambda with one argument per type"),
    ("rng.choice(q, weight=lambda p, o: o.name)", "number"),
    ("rng.choice((1, 2), weight=lambda n: n)", "use rng.choices(items, weights)[0]"),
    (HPS + "rng.choice(hps, weight=lambda n: n)", "weight= is for a query. Pass that itself"),
    (HPS + "hps.sort()", "indexed, joined by `+`, looped over, counted"),
    (HPS + "a, b, c = hps", "indexed, joined by `+`, looped over, counted"),
    ("hps = [o.hp * n for p, o in q for n in (1, 2)]", "Nest two loops instead"),
    (
        "max((o.hp * n for n in (1, 2) for p, o in q), key=abs)",
        "only the one `for`, over the query",
    ),
    ("sorted(q, key=lambda row: row[1].hp)", "Use min or max with key="),
    ("done = [cmd.emit(Hit(1)) for _ in q]\nany(done)", "Give them in a `for` loop"),
    ("max(q, key=lambda row: cmd.emit(Hit(1)) or 1)", "Give them in a `for` loop"),
    ("made = [Shield(o.hp) for p, o in q]\nfor s in made:\n    s.n += 1", "dataclasses.replace"),
]
HANDLERS = [
    ("hit: Hit", "q.claim()", "Set a tag here, and claim in a system that has it"),
    ("hit: Hit", "hit.amount = 0", "Emit a new event instead"),
    ("lost: Removed[Shield]", "lost.value.n = 0", "Emit a new event instead"),
    ("lost: Removed[Shield]", "u.hp = lost.n", "value"),
]
CASES = [
    ("", *case) for case in LOOPS + GENERATORS + METHODS + SEARCHES + CLAIMS + PICKS
] + HANDLERS


@pytest.mark.parametrize(("more", "body", "remedy"), CASES, ids=[case[1] for case in CASES])
def test_a_refusal_gives_the_line_and_a_remedy(tmp_path, more, body, remedy):
    module = load(tmp_path, PRELUDE.format(more=more) + textwrap.indent(body, "    ") + "\n")
    with open(module.__file__, encoding="utf-8") as file:
        lines = file.read().splitlines()
    line = next((n for n, text in enumerate(lines, 1) if text.endswith("#")), len(lines))
    with pytest.raises(CompileError) as refusal:
        App(systems=[system(module.rule)])
    assert f"{module.__file__}:{line}: system 'rule'" in str(refusal.value)
    assert remedy in str(refusal.value)
