"""Compiled code follows Python's data model, special methods and all, or is refused."""

import copy
import textwrap

import numpy as np
import pytest

from entitydb import App, CompileError, TickError, component, system
from subset_classes import Gauge
from subset_oracle import load
from subset_types import Mood, Stats

ROWS = [
    Stats(i=1, j=3, x=0.1, y=0.2, flag=True, text="a"),
    Stats(i=2, j=2, x=1e16, y=1.0, mood=Mood.ANGRY),
    Stats(i=12, j=-1, x=-2.0, y=0.7, text="b"),
]
TESTS = [
    *("Coin(s.i) == Coin(s.j)", "Coin(s.i) != Coin(s.j)", "s.j == Coin(s.i)", "Coin(s.i) == s"),
    *("Coin(s.i) in (Coin(4), None)", "(Coin(s.i), 1) == (Coin(s.j), 1)", "Coin(1) == None"),
    *("Token(1, s.i) == Token(1, s.j)", "Unique(s.i) == Unique(s.i)", "(u := Unique(1)) == u"),
    *("Contrary(s.i) != Contrary(s.j)", "s.__class__ is Stats", "type(s) == Shield"),
    *("Ranked(s.i, 1) == (s.j, 2)", "(s.j, 2) == Ranked(s.i, 1)", "Ranked(1, s.i) != (1, s.j)"),
    *("Size(s.i) == Size.SMALL", "Size(s.i) is Size.SMALL", "Size(s.i) in (Size.LITTLE,)"),
    *("[s.i] == (s.i,)", "[s.i] == [s.j]", "list((s.i,)) == (s.i,)", "tuple([s.i]) == (s.j,)"),
    *("Pair(s.i, 3) == (1, s.j)", "LISTED == (2, -3)", "LISTED == [s.i, -3]"),
    *("[s.i, 2][:1] == [1]", "range(2) == (0, 1)", "range(3)[1:] == range(1, 3)"),
    *("{s.i, s.j} == {3, 1}", "{s.i, s.j} == {2}", "{s.i} == (s.i,)", "[s.i] < [s.j]"),
    *("([1] if s.flag else [2]) == (s.i,)", "bool(zip((), ()))", "(s.i, 3) in zip((1,), (3,))"),
    *("any(a for a, _ in zip((1, 2), (3,), strict=True))", "bool(OFF)", "s.text == LABEL"),
    *("bool(NP_FALSE)", "NP_FALSE or s.flag", "s.text == NP_TEXT", "s.x in NP_ROW"),
]
NUMBERS = [
    *("len({s.i, s.j, 2})", "len({s.i: 1, s.j: 2})", "len(list((1, 2)) + [s.i])"),
    *("sum((s.y, s.y), s.x)", "sum(n * v for n, v in enumerate((s.i, s.j), 1))"),
    "sum(a * b for a in (s.x, s.y) if a > 0 for b in (s.y, 1.0, 1.0))",
    *("Gauge(level=s.i).level", "Gauge(level=s.i).sets", "EvenGauge(level=s.j).level"),
    *("Meter(s.i).level", "Scaled(s.i, 3).twice", "Scaled(s.i).n"),
    "dataclasses.replace(Scaled(s.i), factor=5).twice",
    *("Coded.A + s.i", "(BOTH if s.flag else NEITHER).value", "Access(3).value", "BONUS[s.mood]"),
    *("s.x * THIRD", "float(THIRD) * s.i", "NP_INT * s.i + NP_FLOAT", "NP_POINT * s.y"),
    *("sum(v * s.y for v in NP_ROW)", "len(NP_ROW) + NP_ROW[1]", "max(NP_GRID[1]) + NP_GRID[0, 2]"),
    *("sum(a * b for a, b in zip(NP_ROW, (s.i, s.j)))", "sum(range(NP_INT))"),
]
BODIES = [
    *(f"s.flag = bool({test})" for test in TESTS),
    *(f"s.x = {number}" for number in NUMBERS),
    "first, *rest = s.i, s.j\ns.flag = rest == [2]",
    "xs = (s.i,)\ng = (x for x in xs)\nxs = (s.j,)\ns.i = sum(g)",
    "k = 1\ng = (x * k for x in (s.i,))\nk = 5\ns.i = sum(g)",
    "z = zip((s.i,), (s.j,))\ns.i = sum(a for a, _ in z) if s.flag else sum(b for _, b in z)",
    "xs = list((s.i,))\nxs += (s.j,)\ns.i = sum(xs)",
    "n = 7\nmatch s.i, s.j:\n    case n, 2:\n        pass\ns.i = n",
    "match {s.i}:\n    case (1,):\n        s.j = 0",
    "g = Gauge()\ng.level += s.i\ng.level -= 2\ns.i, s.j = g.level, g.sets",
]
CLASSES = """
import dataclasses
from typing import NamedTuple
from subset_classes import *

@component
class Masked:
    n: int
    def __getattribute__(self, name): return 5 if name == "n" else super().__getattribute__(name)

class Double:
    def __get__(self, value, cls): return 0 if value is None else 2 * value.n

@component
class Described:
    n: int
    double = Double()

@component
class Interned:
    n: int = 0
    def __new__(cls, n): return 4

class Vector(NamedTuple):
    x: int
    def __add__(self, other): return self.x + other.x
    def __lt__(self, other): return self.x > other.x
    def __bool__(self): return self.x != 0
    def __len__(self): return 3
    def __contains__(self, n): return True
    def __iter__(self): yield 9

class Clamped(Pair):
    def __new__(cls, a, b): return super().__new__(cls, min(a, 1), b)

class Hours(int):
    def __add__(self, n): return (int(self) + n) % 12
    __radd__ = __add__
    def __neg__(self): return 12 - int(self)
    def __abs__(self): return 0

class Backward(enum.IntEnum):
    A = 1
    def __lt__(self, n): return self.value > n

NOON = Hours(11)
"""
REFUSED = [
    *("Masked(s.i).n", "Described(s.i).double", "Interned(s.i)", "Clamped(s.i, 0).a"),
    *("len(Vector(1))", "sum(Vector(s.i))", "NOON + s.i", "s.i + NOON", "-NOON", "abs(NOON)"),
    *("sum((NOON, s.i))", "(NOON if s.flag else 1) + s.i", "Backward.A < s.i", "THIRD * s.i"),
    *(
        "{s.i} < {s.j}",
        "{1: s.i} == {1: s.j}",
        "Size(s.i) in {Size.SMALL}",
        "isinstance(s.i, bool)",
    ),
    "sum(a for a, _ in z) + sum(a for a, _ in z)",
    "sum(n for n, _ in e) + sum(n for n, _ in e)",
    "len(tuple(zip(z, z)))",
]
MISTAKEN = ["len(z)", "z[0]", "[s.i] < (s.j,)", "[s.i] + (s.j,)", "range(2) + (1,)", "s in {s}"]


def game_with(tmp_path, body):
    return load(tmp_path, f"{CLASSES}\ndef rule(s: Stats):\n{textwrap.indent(body, '    ')}\n")


def stepped(rule, target=":memory:"):
    with App([rule]).open(target) as world:
        world.spawn_many([row] for row in ROWS)
        world.step()
        return [row for (row,) in world.query(Stats)]


def as_python(game):
    game.sum = plain_sum
    rows = copy.deepcopy(ROWS)
    for row in rows:
        game.rule(row)
    return rows


def plain_sum(terms, start=0):
    for term in terms:
        start = start + term
    return start


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("body", BODIES)
def test_compiled_code_gives_what_python_gives(tmp_path, body):
    source = "import dataclasses\nfrom subset_classes import *\ndef rule(s: Stats):\n"
    game = load(tmp_path, source + textwrap.indent(body, "    "))
    assert stepped(system(game.rule)) == as_python(game)


def with_iterators(tmp_path, code):
    return game_with(tmp_path, f"z, e = zip((1, 2), (3, 4)), enumerate((5, 6))\ns.x = {code}")


@pytest.mark.parametrize("code", REFUSED)
def test_what_is_not_followed_is_refused_and_runs_as_python(tmp_path, code):
    game = with_iterators(tmp_path, code)
    with pytest.raises(CompileError, match="python=True"):
        App([system(game.rule)])
    assert [s.x for s in stepped(system(python=True)(game.rule))] == [
        float(s.x) for s in as_python(game)
    ]


@pytest.mark.parametrize("code", MISTAKEN)
def test_what_python_rejects_is_refused(tmp_path, code):
    game = with_iterators(tmp_path, code)
    with pytest.raises(TypeError):
        as_python(game)
    with pytest.raises(CompileError) as caught:
        App([system(game.rule)])
    assert "python=True" not in str(caught.value)


@pytest.mark.parametrize(
    "body",
    [
        "xs = [s.i]\nys = xs\nxs += [1]\ns.i = len(ys)",
        "xs = LISTED\nxs += [1]",
        "xs = [1]\nfor x in xs:\n    if x == 1:\n        xs += [2]",
    ],
)
def test_a_list_with_another_name_is_not_extended_in_silence(tmp_path, body):
    with pytest.raises(CompileError, match="has other names"):
        App([system(game_with(tmp_path, body).rule)])


def test_a_strict_zip_fails_the_tick_where_python_raises(tmp_path, target, python):
    body = "if s.i > LEAST:\n    s.i = sum(a for a, _ in zip((1, 2), (3,), strict=True))"
    game = game_with(tmp_path, body)
    game.LEAST = 12
    rule = system(python=python)(game.rule)
    with App([rule]).open(target) as world:
        world.spawn(Stats(i=12))
        world.step()
        game.LEAST = 11
        with pytest.raises(TickError, match=r"zip\(\)"):
            world.step()


def test_a_systems_own_component_is_assigned_through_its_setattr(target, python):
    @system
    def fill(gauge: Gauge):
        gauge.level += 6

    with App([fill]).open(target, python=python) as world:
        entity = world.spawn(Gauge())
        world.step(2)
        assert (world.get(entity, Gauge).level, world.get(entity, Gauge).sets) == (9, 3)


def test_a_compiled_sum_adds_from_left_to_right_on_every_python(target):
    @system
    def total(s: Stats):
        s.y = sum((0.1, 0.2, s.x))

    with App([total]).open(target) as world:
        entity = world.spawn(Stats(x=0.3))
        world.step()
        assert world.get(entity, Stats).y == 0.1 + 0.2 + 0.3 != 0.6


def test_a_replaced_method_and_a_shadowed_builtin_are_followed(tmp_path, python):
    source = """
@component
class Count:
    n: int = -1
    def step(self): return 1
def rule(c: Count): c.n = abs(c.n) + c.step()
def ten(self): return 10
"""
    game = load(tmp_path, source)
    with App([system(game.rule)]).open(python=python) as world:
        entity, seen = world.spawn(game.Count()), []
        for owner, name in ((game, "unused"), (game.Count, "step"), (game, "abs")):
            setattr(owner, name, game.ten)
            world.step()
            seen.append(world.get(entity, game.Count).n)
        assert seen == [2, 12, 20]


def test_a_total_by_a_shadowed_min_is_refused(tmp_path):
    source = """
def min(a, b): return a + b
def rule(s: Stats, others: Query[Shield]):
    n = 0
    for (other,) in others:
        n = min(n, other.i)
    s.i = n
"""
    with pytest.raises(CompileError, match="This min is not Python's own"):
        App([system(load(tmp_path, source).rule)])


@component
class Path:
    steps: list


def test_numpy_values_are_read_each_tick(target, python):
    weights, enabled = np.array([1.0, 2.0]), np.False_

    @system
    def weigh(s: Stats, path: Path):
        if enabled:
            s.x = sum(w for w in weights)
        path.steps = weights

    with App([weigh]).open(target, python=python) as world:
        entity, seen = world.spawn(Stats(), Path([])), []
        for _ in range(2):
            world.step()
            seen.append((world.get(entity, Stats).x, world.get(entity, Path).steps))
            weights[0], enabled = 5.0, np.True_
        assert seen == [(0.0, [1.0, 2.0]), (7.0, [5.0, 2.0])]
