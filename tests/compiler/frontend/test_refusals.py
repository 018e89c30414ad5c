"""Code outside the subset is refused when the app is built, with file, line, code and remedy."""

import textwrap

import pytest

from entitydb import App, CompileError, system
from subset_oracle import load
from subset_types import Stats

PRELUDE = """
import collections, dataclasses, functools, random

@component
class Bag:
    items: list

@component
class Odd:
    n: int
    def __init__(self): self.n = 1
    def __bool__(self): return False

TABLE, NAMED = {"a": 1}, {"n": 1}
MANY = tuple(range(20_001))
FILLED, HALVES = collections.defaultdict(int), {n / 2: n for n in range(9000)}
SPARE = Shield()

def twice(n): return 2 * n
def options(**named): return 1

def rule(s: Stats, bag: Bag, odd: Odd, w: Weather, me: Entity, cmd: Commands, rng: Random):
"""

# A body, the code that the message quotes if that is not the whole first line, and the remedy.
STATEMENTS = [
    ("try:\n    s.i = 1\nfinally:\n    pass", "", "Test with `if` first"),
    ("global TABLE", "", "Keep changing state in a resource"),
    ("n = 1\ndef bump():\n    nonlocal n\nbump()", "nonlocal n", "Return the new value"),
    ("import os", "", "Import at the top of the module"),
    ("from os import sep", "", "Import at the top of the module"),
    ("with TABLE:\n    pass", "", "Write it with assignments and `if`"),
    ("bag.items[0] = 1", "", "Only variables and fields can be assigned to"),
    ("s.i, s.j = (1, 2, 3)", "", "unpacks 3 values into 2 names"),
    ("match s:\n    case Stats():\n        pass", "Stats()", "`match` takes literals"),
    ("@functools.cache\ndef f():\n    pass", "def f()", "Move it to the module"),
    ("for n in range(1.5):\n    pass", "range(1.5)", "That is no range"),
    ("for n in s.text:\n    pass", "", "needs a tuple, list, range, dict or query"),
    ("if s.flag:\n    n = 1\ns.i = n + 0", "n", "Give it a value before the branch"),
    ("if odd:\n    pass", "odd", "Test a field, or `is None`"),
    ("if bag.items:\n    pass", "bag.items", "Lists and dicts are opaque"),
    ("def f():\n    return f()\nf()", "f()", "Write it without recursion"),
    ("def f(n=s.i):\n    pass\nf(*())", "f(*())", "Pass it as an argument"),
    (
        "seen = ()\nwhile s.i > len(seen):\n    seen += (s.i,)",
        "seen",
        "Keep a total or a count instead",
    ),
    (
        "pairs = zip((1, 2), (3, 4))\nfor _ in range(s.i):\n    s.j = sum(a for a, _ in pairs)",
        "for _ in range(s.i)",
        "Make it inside the loop",
    ),
    ("free = []\nfree.append(s.i)", "free.append", "Make it with a comprehension"),
]
ASSIGNMENTS = [
    ("s.i = s.x", "", "Stats.i holds int, not float. Use int() or round()"),
    ("s.i /= 2", "", "Stats.i holds int, not float"),
    ("s.i = 1 if s.flag else 0.5", "", "Stats.i holds int, not float"),
    ("s.flag = 1", "", "Stats.flag holds bool, not int. Use bool()"),
    ("s.mood = 'CALM'", "", "Stats.mood holds Mood, not str"),
    ("s.i = None", "", "Declare it as int | None"),
    ("s.flga = True", "", "flag"),
    ("w.i = 1", "", "read-only"),
    ("SPARE.i = 1", "", "It belongs to the module"),
    ("math.no_such_constant = 3", "", "Only the fields of the entity's own components"),
    ("bag.items = [s.i]", "", "must hold only constants"),
    ("cmd.spawn(Shield)", "", "Write Shield()"),
    ("cmd.add(me, 3)", "", "It needs a component, and this is int"),
    ("cmd.despawn(s)", "", "It needs an entity's id, and this is a Stats"),
    ("cmd.remove(me, s)", "", "It needs a component's class"),
]
EXPRESSIONS = [
    ("s.i ** s.j", "needs a constant exponent. Use float()"),
    ("s.i ** 5000", "too large for an integer"),
    ("s.i + 2 ** 64", "does not fit in 64 bits"),
    ("math.nan", "Use None"),
    ("1j", "Use a number or text"),
    ("f'{s.x}'", "Use an int, such as round(x)"),
    ("repr(s.i)", "Format them when you read them"),
    ("s.text.upper", "has no attribute 'upper'"),
    ("s.text[-2:]", "Compare it whole"),
    ("'a' in s.text", "`in` needs a tuple"),
    (r"'a\x00'", "NUL"),
    ("s.blob + s.blob", "not joined"),
    ("s.text * 2", "It needs a number, and this is str"),
    ("s.mood + 1", "Use its .value"),
    ("s + 1", "It needs a number or text, and this is a Stats"),
    ("(1 if s.flag else 'a') < s.i", "Give it one type"),
    ("s.text < 1", "cannot order str and int"),
    ("min(s.text, 1)", "cannot order str and int"),
    ("s.i is s.j", "Use =="),
    ("s == TABLE", "Compare their fields"),
    ("s.flga", "flag"),
    ("undefined", "Define it before the app is built"),
    ("MANY == ()", "Keep them in a component"),
    ("(1, 2)[2]", "does not fit 2 items"),
    ("bag.items[0]", "Lists and dicts are opaque"),
    ("bag.items == bag.items", "Lists and dicts are opaque"),
    ("max(bag.items, bag.items)", "max needs numbers or text"),
    ("[n for n in range(s.i)]", "Loop over it with `for`, or use a generator"),
    ("{n for n in (1, 2) if n > s.i}", "must not depend on the entity. Use a list"),
    ("MANY[:s.i]", "Loop over a range of indexes"),
    ("MANY[s.x]", "An index must be an integer. Use int()"),
    ("FILLED[s.i]", "Use .get(key, default)"),
    ("HALVES[s.x]", "Key it by ints, and use round()"),
    ("s.x & 1", "Bit operators need integers. Use int()"),
    ("f'{s.text:>5}'", "Only an int takes a format"),
    ("rng.choices((1, 2), k=s.i)", "Draw in a loop instead"),
    ("{**TABLE}", "Write out its items"),
    ("len(s.i)", "len works on text, bytes and tuples"),
    ("math.dist((1, 2), (3,))", "two tuples of one length"),
    ("math.sin(1, 2)", "do not fit sin"),
    ("math.gamma(s.x)", "gamma has no SQL form"),
    ("print(s.i)", "print has no SQL form"),
    ("random.random()", "Add the parameter `rng: Random`"),
    ("random.randint(1, 6)", "Add the parameter `rng: Random`"),
    ("rng.randint(1, s.x)", "Use int(), or rng.uniform"),
    ("rng.uniform(1)", "missing a required argument: 'b'"),
    ("s.i()", "cannot be called"),
    ("twice()", "'n' is missing"),
    ("twice(1, 2)", "do not fit its parameters (n)"),
    ("twice(**NAMED)", "Name each argument"),
    ("options()", "cannot take **arguments"),
    ("Note()", "do not fit Note"),
    ("Note(1.5)", "Note.i holds int, not float"),
    ("Odd()", "Use __post_init__"),
    ("dataclasses.replace(s.i)", "replace needs a component"),
]


def refusal(module):
    with pytest.raises(CompileError) as caught:
        App(systems=[system(module.rule)])
    return str(caught.value)


def lines_holding(module, code):
    with open(module.__file__, encoding="utf-8") as file:
        return [number for number, line in enumerate(file, 1) if code in line]


@pytest.mark.parametrize(
    ("body", "code", "remedy"),
    STATEMENTS + ASSIGNMENTS + [(f"value = {code}", code, remedy) for code, remedy in EXPRESSIONS],
)
def test_a_refusal_gives_the_place_the_code_and_the_remedy(tmp_path, body, code, remedy):
    module = load(tmp_path, PRELUDE + textwrap.indent(body, "    "))
    code = code or body.splitlines()[0].rstrip(":")
    after_start = [
        n for n in lines_holding(module, code) if n > module.rule.__code__.co_firstlineno
    ]
    place, _, rest = refusal(module).partition(f": system 'rule' cannot compile '{code}'. ")
    assert place in [f"{module.__file__}:{line}" for line in after_start]
    assert remedy in rest


def test_a_refusal_in_a_helper_points_at_the_helpers_own_file(tmp_path):
    helpers = load(tmp_path, "def mask(n):\n    return n @ 7\n")
    module = load(tmp_path, "def rule(s: Stats):\n    s.i = mask(s.i)\n")
    module.mask = helpers.mask
    (line,) = lines_holding(helpers, "n @ 7")
    assert refusal(module).startswith(f"{helpers.__file__}:{line}: system 'rule' cannot compile")


def test_a_system_that_unrolls_too_far_is_refused(tmp_path):
    loops = "for a in range(60):\n        for b in range(60):\n            s.x = (s.x + b) ** 2.0"
    module = load(tmp_path, f"def rule(s: Stats):\n    {loops} + math.hypot(s.x, s.y)\n")
    assert "Shorten its loops, or split it" in refusal(module)


def test_the_python_executor_runs_what_the_compiler_refuses(target):
    def describe(s: Stats):
        while s.i:
            s.text, s.i = f"{s.i & 1:b}{s.text}", s.i >> 1

    with App(systems=[system(python=True)(describe)]).open(target) as world:
        entity = world.spawn(Stats(i=6))
        world.step()
        assert world.get(entity, Stats) == Stats(text="110")
