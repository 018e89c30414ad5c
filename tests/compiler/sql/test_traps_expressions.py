"""Expressions whose obvious SQL differs from Python on SQLite, on PostgreSQL or in SQLAlchemy.

Each case is a system body, rows for which it works, and rows for which the tick must fail. The
expected values are those of the same body run as plain Python.
"""

import math
import random

import pytest

from entitydb import TickError
from subset_cases import case, check, components, grid, verdicts
from subset_oracle import Trial, Verdict, load
from subset_types import INT_MAX, INT_MIN, Mood

_rng = random.Random(1)
FLOATS = [{"x": _rng.uniform(-9, 9), "y": _rng.uniform(0.1, 9)} for _ in range(25)]
SIGNS = grid(i=[-7, 7, 0, -6], j=[-3, 2, -1])
HALVES = grid(
    x=[0.5, 1.5, 2.5, -0.5, -2.5, 2.7, -2.7, 0.49999999999999994, 2.0**52 + 1, -(2.0**63)]
)
PAST_INT64 = grid(x=[2.0**63, -1e19, 1e299])
TINY = [5e-324, -1e-323, 2.2250738585072014e-308, 1e-200, 1.5e-162, 1.6e-162, 0.0]
TEXTS = grid(text=["a", "B", "", "é", "Z", "a ", "_", "😀", "\uffff"])

WHAT_SQLALCHEMY_EMITS = [
    case("sums keep parentheses", "s.x = s.x + (s.y + 0.1); s.y = 0.3 - (s.y - s.x)", FLOATS),
    case("products keep parentheses", "s.x = s.x * (s.y * 0.1); s.y = (s.y + 1) * s.x", FLOATS),
    case("division avoids decimals", "s.x = s.x / math.sqrt(s.y); s.y = (s.i + 1) / 3", FLOATS),
    case("constants are 64 bits", "s.j = s.i + 2**40; s.i = s.i * 200 * 200", grid(i=[2**31 - 1])),
    case(
        "floor skips a missing value",
        "if m.x is not None:\n    s.i = math.floor(m.x)",
        grid(mx=[None, -0.5]),
        grid(mx=[1e299]),
    ),
    case("floats have eight bytes", "s.x += 0.2; s.i += 1", grid(x=[0.1], i=[2**40])),
    case("two minus signs are no comment", "s.i = s.i - -1; s.j = -(-1) - (-s.j)", SIGNS),
]

INTEGERS_AND_BOOLEANS = [
    case("true division", "s.x = s.i / s.j", SIGNS, grid(i=[0, 1], j=[0])),
    case(
        "floor division",
        "s.i //= s.j",
        SIGNS + grid(i=[INT_MAX, INT_MIN], j=[2, -3, INT_MAX, INT_MIN]),
        grid(i=[INT_MIN], j=[0, -1]),
    ),
    case(
        "remainder",
        "s.i %= s.j",
        SIGNS + grid(i=[5, -5, INT_MAX, INT_MIN], j=[-1, INT_MAX, INT_MIN]),
        grid(j=[0]),
    ),
    case("overflowing sum", "s.i += s.j", grid(i=[INT_MAX], j=[0, -1]), grid(i=[INT_MAX], j=[1])),
    case("overflowing negation", "s.i = -s.i", grid(i=[INT_MAX]), grid(i=[INT_MIN])),
    case("overflowing abs", "s.i = abs(s.i)", grid(i=[-INT_MAX]), grid(i=[INT_MIN])),
    case("small literals", "s.i += 100000 * 100000; s.j = (s.j + 100000) * 100000", SIGNS),
    case("integer power", "s.i = s.i**39; s.j = s.j**0", grid(i=[3, -3, 0]), grid(i=[4])),
    case(
        "int compared with float",
        "s.flag = s.i == s.x; s.j = (s.i < s.x) + 2 * (s.x <= s.i)",
        grid(i=[2**53 + 1, 2**53, INT_MAX, INT_MIN], x=[2.0**53, 2.0**63, -(2.0**63), 0.5]),
    ),
    case(
        "bool as a number",
        "s.i = s.flag + s.flag + int(s.flag); s.x *= s.flag; s.j = -s.flag",
        grid(flag=[False, True], x=[2.5]),
    ),
    case("bool in a number field", "s.i = m.i = s.x = s.flag", grid(flag=[False, True])),
    case("max of bools", "s.flag = max(s.flag, s.i > 0)", grid(flag=[False, True], i=[0, 1])),
    case(
        "truthiness",
        "s.j = (1 if s.i else 0) + (2 if s.x else 0) + (4 if s.text else 0) + (8 if m.i else 0)",
        grid(i=[0, 5], x=[0.0, 0.5], text=["", "0"], mi=[None, 0, 2]),
    ),
    case("and and or give values", "s.i, s.j = s.i or 5, s.i and s.j", SIGNS),
    case("every enum member is true", "s.flag = not s.mood", grid(mood=list(Mood))),
]

FLOAT_CASES = [
    case("product underflows", "s.x *= s.y", grid(x=TINY, y=[0.5, 0.75, 0.9, 1.5e-162, -1e-200])),
    case("quotient underflows", "s.x /= s.y", grid(x=TINY, y=[2.0, 1.9, 1e200, -1.7e308])),
    case("square underflows", "s.y = math.sqrt(s.x * s.x); s.rough = s.x**2", grid(x=TINY)),
    case("exp underflows", "s.rough = math.exp(s.x)", grid(x=[-800, -745, -700]), grid(x=[800])),
    case(
        "power underflows",
        "s.rough = s.x**s.y",
        grid(x=[0.5, -0.5], y=[2000, 1074, 3]),
        grid(x=[10.0], y=[400]),
    ),
    case("product overflows", "s.x *= 10", grid(x=[1e307]), grid(x=[1e308, -1e308])),
    case("infinity on the way", "s.y = min(s.x * 1e300, 5) + 1 / (s.x / 1e-300)", grid(x=[1e300])),
    case(
        "sine of infinity",
        "if math.sin(s.x * 1e300) >= 0:\n    s.i = 1",
        grid(x=[0]),
        grid(x=[1e300]),
    ),
    case("negative zero is stored as zero", "s.x = -s.x; m.x = s.y * -1.0", grid(x=[0.0])),
    case("negative zero on the way", "s.rough = math.atan2(-s.x, -1)", grid(x=[0.0, 1.0])),
    case("abs of negative zero", "s.rough = math.atan2(abs(-s.x), -1)", grid(x=[0.0, 1.0])),
    case("literals are binary", "s.x = s.i * 0.1; s.y = 0.1 + 0.2 + math.sqrt(2.0)", SIGNS),
    case("literals keep every bit", "s.x += 8.253552; s.y += 4.91e-306", grid(x=[0.0])),
    case(
        "float remainder",
        "s.x %= s.y",
        FLOATS + grid(x=[5.5, 1.7, -1e-20, 1e22, -1.7e308], y=[2, 0.1, -math.tau, 5e-324]),
        grid(x=[1.0], y=[0.0]),
    ),
    case(
        "float floor division",
        "s.x //= s.y",
        FLOATS + grid(x=[1.0, -1.0, 1e22, 5e-324], y=[0.1, -0.1, 3, 1e200]),
        grid(x=[1.0], y=[0.0]) + grid(x=[1e300], y=[1e-300]),
    ),
    case(
        "sign of a zero remainder or quotient",
        "s.x, s.y = math.copysign(1, s.x % s.y), math.copysign(1, s.x // s.y)",
        grid(x=[0, 8, -8, 1, -1], y=[4, -4]),
    ),
    case("round goes to even", "s.i = round(s.x)", HALVES, PAST_INT64),
    case("int truncates", "s.i = int(s.x); s.j = math.trunc(s.x)", HALVES, PAST_INT64),
    case("floor and ceil", "s.i = math.floor(s.x); s.j = math.ceil(s.x)", HALVES, PAST_INT64),
    case("floor of an int", "s.j = math.floor(s.i); s.i = round(s.i)", grid(i=[2**53 + 1])),
    case("min of None", "s.i = min(m.i, 3)", grid(mi=[1, 5]), grid(mi=[None])),
    case("max of int and float", "s.x = max(s.i, 2.5) / 2", grid(i=[3, 2])),
    case("min of two zeros", "s.rough = math.atan2(min(s.x, -s.x), -1)", grid(x=[0.0])),
    case(
        "None compares as in Python",
        "s.i = (m.i != 1) + 2 * (not m.i == 1) + 4 * (m.i == m.x) + 8 * (m.i not in (1, 2))",
        grid(mi=[None, 1, 3], mx=[None, 1.0]),
    ),
    case("None has no order", "s.flag = not m.i < 1", grid(mi=[0, 1]), grid(mi=[None])),
    case("None in a required field", "s.i = m.i", grid(mi=[0]), grid(mi=[None])),
    case("None in arithmetic", "m.i = m.i + 1", grid(mi=[0]), grid(mi=[None])),
    case("floats never pass through text", "s.x, s.y = s.y / 3, s.x / 7", FLOATS),
    *(
        case(call.replace(" ", ""), f"s.rough = math.{call}", FLOATS)
        for call in ("sin(s.x) + 2 * math.cos(s.x) + 5", "log(s.y)", "log10(s.y)", "log2(s.y)")
        + ("log(s.y, 3)", "degrees(s.x)", "dist((s.x, 1), (2, s.y))")
    ),
    case("hypot at the extremes", "s.rough = math.hypot(s.x, s.x)", grid(x=[1e200, 1e-200, 0, 3])),
]

ERRORS_AND_EVALUATION_ORDER = [
    case("error in a condition", "if 1 / s.x > 0:\n    s.i = 1", grid(x=[2, -2]), grid(x=[0])),
    case("error into an optional field", "m.i = 1 // s.i", grid(i=[1]), grid(i=[0])),
    case("error in an unused value", "unused = 1 / s.x\ns.i = 1", grid(x=[1]), grid(x=[0])),
    case("error in an overwritten value", "s.j = 1 % s.i; s.j = 2", grid(i=[1]), grid(i=[0])),
    case("error with no write at all", "unused = 1 / s.x", grid(x=[1]), grid(x=[0])),
    case("sqrt domain", "m.x = math.sqrt(s.x)", grid(x=[0, 2]), grid(x=[-1, -5e-324])),
    case("log domain", "s.flag = math.log(s.x) > 0", grid(x=[0.5, 2]), grid(x=[0, -1])),
    case("acos domain", "s.flag = math.acos(s.x) > 1", grid(x=[1, -1]), grid(x=[1 + 2**-52])),
    case(
        "power domain",
        "s.rough = s.x**s.y",
        grid(x=[-8], y=[3, -2]) + grid(x=[0], y=[0, 2]),
        grid(x=[-8], y=[1 / 3]) + grid(x=[0], y=[-1]),
    ),
    case("constant error in a branch", "if s.i > 5:\n    s.x = 1 / 0", grid(i=[0]), grid(i=[6])),
    case(
        "parameter error in a branch",
        "s.x = 1 / (tick.dt - 0.1) if s.i > 5 else 2.0",
        grid(i=[0]),
        grid(i=[6]),
    ),
    case("constant error with no rows", "s.x = 1 / (tick.dt - 0.1)", [], grid(i=[0])),
    case("and short-circuits", "s.flag = math.sin(s.x) != 0 and 1 / s.x > 1", grid(x=[0, 0.5, 2])),
    case("or short-circuits", "s.flag = s.i == 0 or 6 // s.i > 1", grid(i=[0, 2, 7])),
    case("a chain short-circuits", "s.flag = 0 < s.i < 9 // s.i", grid(i=[0, 2, 7])),
    case("return guards what follows", "if s.i == 0:\n    return\ns.j = 6 // s.i", SIGNS),
    # The failing row also stays in the tables while the others step, kept out only by the join.
    case("rows outside the join", "if s.i / s.j > 0:\n    s.flag = True", SIGNS, grid(j=[0])),
]

STRINGS = [
    case("text orders by code point", "s.flag = s.text < 'a'; m.text = min(s.text, 'b')", TEXTS),
    case("constant text orders by code point", "s.flag = (s.text and 'B') < 'a'", TEXTS),
    case("enum names order by code point", "s.flag = s.mood.name < 'a'", grid(mood=list(Mood))),
    case("equality minds case and spaces", "s.flag = s.text in ('A', 'a', '%')", TEXTS),
    case("text stays text", r"s.text += '''%s :x ? $1 ' -- \\ %(a)s'''", TEXTS),
    case("bytes keep NUL", r"s.flag = s.blob == b'a\0'", grid(blob=[b"a", b"a\0", b"a\0b"])),
]

SET_BASED_WRITES = [
    case("assignments run in order", "s.i = s.j; s.j = s.i + 100; s.i = 1; s.i += s.j", SIGNS),
    case("two tables swap values", "s.i, m.i = m.i, s.i", grid(i=[1, 2], mi=[10, 20])),
    case(
        "optional component",
        "if shield is None:\n    s.i -= 1\nelse:\n    shield.i -= 1",
        grid(i=[5]) + grid(shield=[0, 4]),
    ),
    case("missing component", "shield.i = 1", grid(shield=[0]), grid(i=[0])),
    case(
        "deep branches",
        "".join(f"{'    ' * n}if s.i > {n}:\n{'    ' * n}    s.j += {n}\n" for n in range(40)),
        grid(i=[0, 17, 50]),
    ),
    case(
        "long elif chain",
        "el".join(f"if s.i == {n}:\n    s.j = {n * n}\n" for n in range(60)),
        grid(i=[0, 31, 59, 60]),
    ),
    case("deep parentheses", f"s.i = {'(1 + ' * 60}s.i{')' * 60}", SIGNS),
    case("deep calls", f"s.x = {'abs(1 - ' * 40}s.x{')' * 40}", FLOATS),
    case(
        "deep conditionals",
        "s.j = " + "".join(f"{n} if s.i < {n} else " for n in range(40)) + "0",
        grid(i=[-1, 30, 99]),
    ),
    case("reuse is not exponential", "for _ in range(40):\n    s.x = s.x + s.x", FLOATS),
    case("many steps", "for n in range(150):\n    s.i = (s.i * 3 + n) % 1009", SIGNS),
    case("many arguments", f"s.j = max({', '.join(f's.i - {n}' for n in range(130))})", SIGNS),
    case("long constant tuple", f"s.flag = s.i in {tuple(range(-6, 1200))}", SIGNS),
]

CONVENIENCES = [
    case("infinite floor quotient", "s.y = s.x % (3 // s.x)", grid(x=[5e-324, 1.5])),
    case("gcd and lcm", "s.i, s.j = math.gcd(s.i * 6, s.j), math.lcm(s.i, s.j)", SIGNS),
    case(
        "isqrt",
        "s.j = math.isqrt(s.i)",
        grid(i=[0, 8, 9, 2**62 - 1, 3037000499**2 - 1, 3037000499**2, INT_MAX]),
        grid(i=[-1]),
    ),
    case("a list to sum", "s.j = sum([n * s.i for n in list((1, 2))])", SIGNS),
    case("walrus", "if (n := s.i // 2) > 0:\n    s.j = n", SIGNS),
    case(
        "continue",
        "for n in range(4):\n    if s.i % 4 == n:\n        continue\n    s.j += n",
        SIGNS,
    ),
    case("loop over an enum", "for mood in Mood:\n    s.j += mood.value * (mood is s.mood)", SIGNS),
    case(
        "zip and enumerate",
        "for n, (a, b) in enumerate(zip((s.i, 2), (3, s.i))):\n    s.j += n * a - b",
        SIGNS,
    ),
    case(
        "generators",
        "s.j = sum(n for n in (s.i, s.j) if n > 0) + all(6 // n for n in (s.i and 1 or 9, 7, 0))",
        SIGNS,
    ),
    case("empty max", "s.j = max(n for n in (s.i, s.j) if n > 0)", grid(i=[1]), grid(i=[0])),
    case(
        "divmod and stars", "first, *rest = *divmod(s.i, s.j), 4\ns.i, s.j = first, rest[0]", SIGNS
    ),
    case("tuples compare", "s.flag = (s.i, s.j) < (7, 2)", SIGNS),
    case("match a tuple", "match s.i, s.j:\n    case (0, n) | (7, n):\n        s.i = n", SIGNS),
    case(
        "closures",
        "def scaled(n):\n    return n * s.j\ns.i = (lambda n: scaled(n) + 1)(s.i)",
        SIGNS,
    ),
    case("member by value", "s.mood = Mood(s.i)", grid(i=[1, 5, -2]), grid(i=[0])),
    case("len", "s.i = len(s.text); s.j = len(s.blob)", TEXTS + grid(blob=[b"a\0b"])),
    case(
        "powers of the base",
        "s.i = int(math.log10(s.x)); s.j = int(math.log2(s.y))",
        grid(x=[1e3, 1e15], y=[8, 2**29]),
    ),
    case(
        "float tests",
        "s.i = math.isclose(s.x, 1) + 2 * math.isfinite(s.x) + 4 * math.isnan(s.x)",
        grid(x=[1 + 1e-10, 1.1]),
    ),
    *(
        case(
            f"math.{name}",
            f"s.rough = math.{name}(s.x)",
            grid(x=[0, 1e-200, 1e-9, 1e-3, -0.5, 0.9]),
        )
        for name in ("cbrt", "exp2", "expm1", "log1p", "sinh", "cosh", "tanh", "asinh", "atanh")
    ),
    case("copysign and fmod", "s.x, s.y = math.copysign(s.y, s.x), math.fmod(s.x, s.y)", FLOATS),
]


@pytest.mark.parametrize(
    ("body", "works", "fails"),
    WHAT_SQLALCHEMY_EMITS
    + INTEGERS_AND_BOOLEANS
    + FLOAT_CASES
    + ERRORS_AND_EVALUATION_ORDER
    + STRINGS
    + SET_BASED_WRITES
    + CONVENIENCES,
)
def test_body_means_what_it_means_in_python(tmp_path, engine, body, works, fails):
    check(tmp_path, engine, body, works, fails)


@pytest.mark.parametrize(
    "body",
    [
        "s.i = (s.i * 5) % 1000",
        "s.flag = s.i * 5 > 0",
        "s.i = min(s.i * 5, 1)",
        "s.x = float(s.i * 5)",
        "s.x = s.i * 5 / 2",
        "s.i = s.i + s.i - s.i",
        "s.j = 1 if s.i * 5 else 0",
    ],
)
def test_overflow_on_the_way_fails_only_a_compiled_tick(tmp_path, engine, body):
    rows = grid(i=[2**59, 2**62])
    assert verdicts(tmp_path, engine, body, rows) == [Verdict.SUCCEEDS, Verdict.FAILS_COMPILED]


@pytest.mark.parametrize("field", ["s.x", "m.x"])
@pytest.mark.parametrize(
    "value", ["s.x + s.x", "s.x * 10 - s.x * 10", "s.x * 10 * 0 if s.x else None"]
)
def test_infinity_and_nan_are_never_stored(tmp_path, engine, field, value):
    module = load(tmp_path, f"def rule(s: Stats, m: Maybe):\n    {field} = {value}\n")
    with Trial(module, *engine, [components({"x": 1e308})]) as trial:
        trial.activate(trial.plain.entities)
        with pytest.raises(TickError, match="rule"):
            trial.world.step()
