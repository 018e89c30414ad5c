"""Bit operators, `round(x, n)`, f-strings, `assert` and `raise`."""

import random

import pytest

from entitydb import App, TickError, system
from subset_cases import case, check, grid, on_sqlite
from subset_types import INT_MAX, INT_MIN, Mood, Stats

INTS = [0, 1, -1, 5, -7, 2**40 + 3, INT_MAX, INT_MIN]
_rng = random.Random(2)
NEAR_TIES = [
    2.675,
    0.125,
    0.375,
    -0.285,
    1.005,
    2.5,
    25.0,
    35.0,
    1250.0,
    2.5e22,
    4503599627370495.5,
]
NEAR_TIES += [
    -1e-9,
    5e-324,
    1.7e308,
    *(_rng.randrange(-(10**5), 10**5, 5) / 1000 for _ in range(9)),
]
CASES = [
    case("bits", "s.i, s.j, m.i = s.i & s.j, s.i | ~s.j, s.i ^ s.j", grid(i=INTS, j=INTS[2:])),
    case(
        "bits of bools", "s.flag = (s.i > 0) ^ (s.j > 0) | s.flag & True", grid(i=[0, 1], j=[0, 1])
    ),
    case("right shifts", "s.i >>= s.j", grid(i=INTS, j=[0, 1, 63, 64, INT_MAX]), grid(j=[-1])),
    case(
        "left shifts",
        "s.i <<= s.j",
        grid(i=[0, 1, -2], j=[0, 5, 62]) + grid(i=[-1, 0], j=[63]) + grid(j=[999]),
        grid(i=[1], j=[-1, 63, 64]) + grid(i=[-1], j=[64]) + grid(i=[2], j=[62]),
    ),
    case("round to two digits", "s.y = round(s.x, 2)", grid(x=NEAR_TIES)),
    case(
        "round to any digits",
        "s.y = round(s.x, s.i); s.flag = math.copysign(1, round(s.x, s.i)) < 0",
        grid(x=NEAR_TIES, i=[-22, -2, -1, 0, 1, 15, 22]),
    ),
    case(
        "round an int", "s.j = round(s.i, s.j)", grid(i=[15, 25, -25, -26, 2**62], j=[-18, -1, 3])
    ),
    case(
        "f-strings",
        "s.text = f'{s.i}|{s.i:03d}|{s.i:>4}|{s.text}|{s.mood.name}|{s.mood!r}|{m.i}|{s.i > 0}'",
        grid(i=[-7, 0, 12345, INT_MIN], text=["%'é"], mi=[None, 1], mood=[Mood.ANGRY]),
    ),
    case(
        "text of ints orders by code point",
        "s.flag = str(s.i) < f'{s.j}'",
        grid(i=[-2, 10], j=[1, 9]),
    ),
    case("assert", "assert s.i, 1 // (s.i - 1)\ns.j = 6 // s.i", grid(i=[1]), grid(i=[0])),
]


@pytest.mark.parametrize(
    ("engine", "body", "works", "fails"),
    on_sqlite(CASES, "bits", "right shifts", "round to two digits", "f-strings"),
    indirect=["engine"],
)
def test_it_means_what_it_means_in_python(tmp_path, engine, body, works, fails):
    check(tmp_path, engine, body, works, fails)


class Broke(Exception):
    pass


@system
def audit(s: Stats):
    s.j += 1
    assert s.i >= 0, f"{s.text} owes {-s.i} at {s.x}"
    if s.flag:
        raise Broke("it's 100% :gone")


@pytest.mark.parametrize(
    ("stats", "line", "text"),
    [
        (Stats(i=-3, text="Zoë's", x=0.25), 3, "AssertionError: Zoë's owes 3 at 0.25"),
        (Stats(flag=True), 5, "Broke: it's 100% :gone"),
    ],
)
def test_a_tick_fails_with_the_text_of_assert_or_raise(target, python, stats, line, text):
    with App([audit]).open(target, python=python) as world:
        sound, _ = world.spawn_many([[Stats()], [stats]])
        with pytest.raises(TickError) as caught:
            world.step()
        assert (world.tick, world.get(sound, Stats).j) == (0, 0)
    line += audit.function.__code__.co_firstlineno
    for part in ("'audit'", f"test_numbers_and_text.py:{line}: {text}", "on entity 2"):
        assert part in str(caught.value)
