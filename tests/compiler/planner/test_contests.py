"""A `claim` whose query differs by caller gives what callers get by choosing one after another."""

import hashlib
import random

import pytest

from entitydb import App, Entity, Query, component, system
from playing import column, play_fixture

play = play_fixture()


@component(space=("x", "y"))
class Position:
    x: int
    y: int


@component
class Ant:
    vision: int
    taste: int = 0
    patch: int | None = None


@component
class Sugar:
    amount: int


@component
class Flavour:
    kind: int


Patches = Query[Entity, Position, Sugar]


def richest_in_sight(pos: Position, ant: Ant, q: Patches):
    row = q.within(pos, ant.vision, metric="manhattan").order_by(lambda e, p, s: -s.amount).claim()
    ant.patch = row[0] if row else None


def any_in_sight(pos: Position, ant: Ant, q: Patches):
    row = q.within(pos, ant.vision, metric="manhattan").claim(same=Flavour(ant.taste))
    ant.patch = row[0] if row else None


def rich_enough(ant: Ant, q: Patches):
    row = q.where(lambda e, p, s: s.amount >= ant.vision).order_by(lambda e, p, s: p.x).claim()
    ant.patch = row[0] if row else None


def just_so(ant: Ant, q: Patches):
    row = q.where(lambda e, p, s: s.amount == ant.vision).order_by(lambda e, p, s: p.x).claim()
    ant.patch = row[0] if row else None


def richest(ant: Ant, q: Patches):
    row = q.order_by(lambda e, p, s: -s.amount).claim()
    ant.patch = row[0] if row else None


def sees(ant, patch):
    return abs(ant["x"] - patch["x"]) + abs(ant["y"] - patch["y"]) <= ant["vision"]


# For each system, which patches an ant accepts, and the key that it sorts them by.
RULES = {
    richest_in_sight: (sees, lambda patch: -patch["amount"]),
    any_in_sight: (lambda a, p: sees(a, p) and a["taste"] == p["kind"], lambda patch: 0),
    rich_enough: (lambda a, p: p["amount"] >= a["vision"], lambda patch: patch["x"]),
    just_so: (lambda a, p: p["amount"] == a["vision"], lambda patch: patch["x"]),
    richest: (lambda a, p: True, lambda patch: -patch["amount"]),
}


def shuffled(ids, text):
    digest, prime = hashlib.blake2b(text.encode(), digest_size=48).digest(), 2**31 - 1
    keys = [int.from_bytes(digest[8 * n : 8 * n + 8]) for n in range(6)]
    return sorted(ids, key=lambda x: (sum(k * x ** (5 - n) for n, k in enumerate(keys)) % prime, x))


def reference(rule, ants, patches, seed, tick):
    accepts, key = RULES[rule]
    stream = f"{seed}:{tick}:{{}}:0:{rule.__name__}"
    free = sorted(shuffled(patches, stream.format("rows")), key=lambda e: key(patches[e]))
    taken = {}
    for ant in shuffled(ants, stream.format("callers")):
        taken[ant] = next((e for e in free if accepts(ants[ant], patches[e])), None)
        free = [e for e in free if e != taken[ant]]
    return taken


@pytest.mark.parametrize("rule", RULES)
def test_a_claim_gives_what_choosing_in_turn_does(play, rule):
    world, dice = play(system(rule), seed=5), random.Random(1)
    ants, patches = {}, {}
    for _ in range(120):
        x, y, size, kind = (dice.randrange(end) for end in (9, 9, 4, 2))
        parts = [Position(x, y), Sugar(size), Flavour(kind)]
        if dice.random() < 0.5:  # ants carry sugar too, but are not on offer
            ants[world.spawn(*parts, Ant(size, kind))] = {
                "x": x,
                "y": y,
                "vision": size,
                "taste": kind,
            }
        else:
            patches[world.spawn(*parts)] = {"x": x, "y": y, "amount": size, "kind": kind}
    for tick in (1, 2):
        world.step()
        assert column(world, Ant, "patch") == reference(rule, ants, patches, 5, tick)


@system
def forage(pos: Position, ant: Ant, patches: Query[Position, Sugar]) -> None:
    if best := patches.within(pos, ant.vision).order_by(lambda _, s: -s.amount).claim():
        pos.x, pos.y = best[0].x, best[0].y


def test_losers_go_on_to_their_next_choice(play):
    world = play(forage)
    world.spawn_many([(Position(0, 0), Ant(3))] * 4)
    world.spawn_many([(Position(x, 0), Sugar(x)) for x in range(1, 6)])
    world.step()
    assert sorted(pos.x for pos, _ in world.query(Position, Ant)) == [0, 1, 2, 3]


def test_callers_that_differ_only_in_an_equality_need_no_rounds():
    with App(systems=[system(just_so), system(rich_enough)]).open() as world:
        assert "until no caller" not in world.explain("just_so")
        assert "until no caller" in world.explain("rich_enough")


WANTED = {"amount": 0}


def test_a_python_claim_follows_what_its_lambda_reads():
    @system(python=True)
    def fickle(ant: Ant, q: Patches):
        WANTED["amount"] = ant.taste
        ant.patch = q.where(lambda e, p, s: s.amount == WANTED["amount"]).claim()[2].amount

    with App(systems=[fickle]).open() as world:
        world.spawn_many([(Ant(0, n % 3),) for n in range(6)])
        world.spawn_many([(Position(0, 0), Sugar(n % 3)) for n in range(6)])
        world.step()
        assert all(ant.patch == ant.taste for (ant,) in world.query(Ant))
