"""Lists whose length differs between entities: joined, indexed, sampled and summarised."""

import textwrap
from collections import Counter

import pytest
from scipy.stats import chisquare

from entitydb import App, CompileError, Query, Random, TickError, component, system
from reference_random import ReferenceRandom
from subset_oracle import IMPORTS, load

PRELUDE = """
import statistics
from collections import Counter
from statistics import fmean, mean, mode
from entitydb import Commands, Entity, Query, Random, component

@component(space=("x", "y"))
class Cell:
    x: int
    y: int
    n: int

@component
class Note:
    case: int
    value: float
    next_draw: float

def rule(me: Entity, cell: Cell, cells: Query[Cell], rng: Random, cmd: Commands):
    near = cells.within(cell, 1.5)
    others = [c for (c,) in near]
    ns = [c.n for c in others]
    odd = [n for n in (cell.x, cell.y, cell.n) if n % 2]
"""
JOINED = [
    "len(ns + [1] + ns) + sum([cell.n] + ns + odd)",
    "sum(c.n * c.x for c in [cell, *others] if c.n != 2)",
    "min([*ns, cell.n]) + max((cell.x, *(c.y for (c,) in near)))",
    "any(rng.random() < 0.3 for _ in [0] + ns + [1]) + all([*ns, cell.n])",
    "max([cell, *others], key=lambda c: c.n).x + min([*others, cell], key=lambda c: c.n).y",
    "max((c.n, c.x) for c in others + [cell])[1]",
    "min((n + rng.randint(0, 3) for n in odd + ns), key=lambda n: n % 3, default=-1)",
    "rng.choice([n + rng.random() for n in [cell.n, *ns, 9] if n > 1])",
    "rng.choice([cell, *others]).x + rng.choice(odd + [7]) + sum([*odd, *odd])",
    "len(tuple(ns) + (1,)) + (3 in ns + [cell.n]) + len([*near])",
    "sum(n * k for n in [cell.n] + ns for k in range(cell.x))",
    "sum(([cell.n] if cell.x else []) + (ns if cell.y else odd))",
]
INDEXED = [
    "ns[0] + 10 * others[-1].x + 100 * ns[cell.n % len(ns)] if ns else 0",
    "(odd + ns + [5])[cell.x - 1] if len(ns) > 1 else 0",
    "list(near.order_by(lambda c: -c.n))[1][0].x if len(ns) > 1 else 0",
    "sum(rng.choices(ns, k=2)) if ns else 0",
    "sum(n * 10**i for i, n in enumerate(rng.sample(range(cell.n + 4), 4)))",
    "sum(rng.sample([cell.n, *ns, 8], 2)) + rng.sample(cells, 2)[1][0].x",
    "rng.sample(range(100), 16)[15] + len(rng.sample((), 0))",
]
SUMMARISED = [
    "ns.count(cell.n) + odd.count(1) + (cell.x, cell.y).count(0) + (ns + odd).count(3)",
    "mean([cell.n, *ns]) + fmean(c.n for (c,) in cells) + statistics.mean((cell.x, 2))",
    "mode(ns + [cell.n]) + mode((cell.x, cell.y, cell.n)) + mode(c.n for (c,) in cells)",
    "fmean((cell.x, cell.y), weights=[1, cell.n])",
    "max(ns, key=ns.count, default=-1)",
]
LOOP = """
total = 0
for c in [cell, *others, cell]:
    if c.n == 1:
        continue
    total += c.n + rng.randint(0, 5)
    cmd.spawn(Note(-1, c.x, 0))
"""


def game_of(tmp_path, body):
    return load(tmp_path, PRELUDE + textwrap.indent(body, "    "))


def notes(game, target, python):
    with App([system(python=python)(game.rule)]).open(target, seed=3) as world:
        world.spawn_many(game.Cell(i % 4, i // 4, i * i % 5) for i in range(11))
        world.spawn(game.Cell(2, 50, 2))  # with no neighbour
        world.step()
        return [note for (note,) in world.query(game.Note)]


@pytest.mark.parametrize("cases", [JOINED, INDEXED, SUMMARISED], ids=["join", "index", "summary"])
def test_compiled_lists_agree_with_python(tmp_path, target, cases):
    lines = [f"cmd.spawn(Note({n}, {case}, rng.random()))" for n, case in enumerate(cases)]
    game = game_of(tmp_path, "\n".join(lines))
    assert notes(game, target, python=False) == notes(game, ":memory:", python=True)


def test_a_loop_goes_through_a_joined_list_in_order(tmp_path, target):
    game = game_of(tmp_path, LOOP + "cmd.spawn(Note(0, total, rng.random()))")
    assert notes(game, target, python=False) == notes(game, ":memory:", python=True)


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("mean(ns)", "at least one data point"),
        ("mode(ns)", "no mode for empty data"),
        ("ns[0]", "out of range"),
        ("rng.choice(ns + ns)", "empty sequence"),
        ("rng.sample(ns, 1)", "from 0 to the number of options"),
        ("rng.sample((1, 2), -1)", "from 0 to the number of options"),
    ],
)
def test_too_few_items_fail_the_tick_at_the_games_line(tmp_path, python, body, text):
    line = (IMPORTS + PRELUDE).count("\n") + 1
    with pytest.raises(TickError, match=f"py:{line}: .*{text}"):
        notes(game_of(tmp_path, body), ":memory:", python)


@pytest.mark.parametrize(
    ("body", "remedy", "followed"),
    [
        ("ns += [1]", r"Write `a = a \+ b`", "ns = ns + [1]"),
        ("ns + (1,)", "Put each in list", "list(ns) + list((1,))"),
        ("max(cell.n, *ns)", r"joined by `\+`", "max([cell.n] + ns)"),
        ("ns[:2]", r"\.limit\(n\)", "[c.n for (c,) in near.limit(2)]"),
        (
            "max([1, *ns], key=lambda n: (n, rng.random()))",
            "rng.choice of those that tie",
            "top = max([1, *ns])\nrng.choice([n for n in [1, *ns] if n == top])",
        ),
        ("rng.shuffle(odd)", "Use rng.sample", "ways = [1, 2]\nrng.sample(ways, len(ways))"),
        (
            "rng.sample(cells, cell.n)",
            "order_by",
            "list(cells.order_by(lambda *_: rng.random()).limit(cell.n))",
        ),
        ("Counter(ns)", "statistics.mode", "statistics.mode([0, *ns])"),
        ("sum(map(abs, ns))", "Write a comprehension", "sum([abs(n) for n in ns])"),
        ("next(n for n in odd)", "`for` loop with `break`", "for n in odd:\n    break"),
        (
            "ways = [1, 2]\nways[cell.n % 2] = 0",
            "Make the sequence anew",
            "tuple(0 if i == cell.n % 2 else item for i, item in enumerate([1, 2]))",
        ),
    ],
)
def test_each_refusal_has_a_remedy_that_runs(tmp_path, body, remedy, followed):
    with pytest.raises(CompileError, match=remedy):
        App([system(game_of(tmp_path, body).rule)])
    noted = followed + "\ncmd.spawn(Note(0, 0, 0))"
    assert len(notes(game_of(tmp_path, noted), ":memory:", python=False)) == 12


@component
class Hand:
    cards: tuple[int, int, int] = (0, 0, 0)


def test_a_sample_is_the_start_of_a_shuffle_and_every_order_is_as_likely(python):
    @system
    def deal(hand: Hand, rng: Random):
        hand.cards = tuple(rng.sample(range(4), 3))

    with App([deal]).open(seed=5, python=python) as world:
        ids = world.spawn_many([Hand()] * 600)
        world.step()
        hands = [hand.cards for (hand,) in world.query(Hand)]
    for entity, hand in zip(ids[:30], hands, strict=False):
        rng, deck = ReferenceRandom(5, 1, "deal", entity), list(range(4))
        for i in range(3):
            j = rng.randint(i, 3)
            deck[i], deck[j] = deck[j], deck[i]
        assert hand == tuple(deck[:3])
    counts = Counter(hands)
    assert len(counts) == 24 and chisquare(list(counts.values())).pvalue > 0.01


def test_the_world_samples_a_vast_range_and_refuses_a_set():
    with App().open() as world:
        assert len(set(world.rng.sample(range(10**15), 1000))) == 1000
        with pytest.raises(TypeError, match="sorted"):
            world.rng.sample({1, 2}, 1)


def test_a_system_that_takes_turns_shuffles():
    @system(turns="random")
    def mix(hand: Hand, rng: Random):
        cards = [1, 2, 3]
        rng.shuffle(cards)
        hand.cards = tuple(cards)

    with App([mix]).open() as world:
        world.spawn_many([Hand()] * 60)
        world.step()
        assert len({hand.cards for (hand,) in world.query(Hand)}) == 6


@pytest.mark.parametrize("turns", [None, "ordered"])
def test_len_of_a_query_in_python_points_to_count(turns):
    @system(turns=turns)
    def census(hands: Query[Hand]):
        len(hands)

    with App([census]).open() as world, pytest.raises(TickError, match=r"with \.count\(\)\.$"):
        world.step()
