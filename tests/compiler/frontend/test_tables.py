"""Module-level tables, small and large, can be indexed by any value."""

import pytest

from entitydb import App, Entity, TickError, system
from subset_cases import case, check, grid, on_sqlite
from subset_oracle import load
from subset_types import INT_MAX, INT_MIN, Mood, Stats

PRELUDE = """
from subset_classes import Access
import collections, dataclasses, enum, numpy

@dataclasses.dataclass(frozen=True)
class Breed:
    hp: int
    home: Vec2
    def tough(self): return self.hp > 20

class Plain:
    def __init__(self, n): self.n = n

class Rank(enum.IntEnum):
    LOW = 0
    HIGH = 1

BREEDS = [Breed(n, Vec2(n, 0.5)) for n in range(50)]
PLAIN, SHIELDS = [Plain(n) for n in range(50)], [Shield(n) for n in range(50)]
ACTIONS = {0: abs, 1: lambda n: n + 1}
MIXED = [None if n % 5 == 0 else (n, Mood.ANGRY, n % 2 == 0, n / 3) for n in range(300)]
EXTREMES = [-0.0, 5e-324, math.inf, 8.253552, 2**62] * 60
RECORDS = {str(n): {"hp": n, "name": f"n{n}", "drops": list(range(n % 20))} for n in range(99)}
HEIGHTS, TALLY = numpy.arange(600).reshape(20, 30) * 0.1, collections.Counter("aab")
BY_MOOD = {mood: list(range(mood.value, 300)) for mood in Mood}
RIGHTS, BLOBS = [Access(n % 4) for n in range(40)], [bytes([n]) for n in range(40)]
EVENS, BY_PLACE = range(0, 10**12, 2), {Vec2(1, 2): "home"}
"""
PLACES = grid(i=[0, 1, -1, 2])
FAR = grid(i=[400, -401, INT_MAX, INT_MIN])
CASES = [
    case("a tuple", "s.j = (s.j, 7, 9)[s.i] + LISTED[s.i > 0]", PLACES, FAR + grid(i=[3, -4])),
    case("a long list", "s.j = SQUARES[s.i]", PLACES + grid(i=[399, -400]), FAR),
    case("pairs", "s.i, s.j = HEADINGS[s.i]", PLACES, grid(i=[4])),
    case("an unused miss", "COST[s.mood]", [{}], grid(mood=[Mood.ASLEEP])),
    case(
        "a constant miss fails only where it is reached",
        "s.x = NAMES['b'] if s.i == 1 else LISTED[2] if s.i == 2 else SQUARES[400] if s.i else 0\n"
        "if s.j:\n    s.x = HEIGHTS[1, 30]",
        [{}],
        grid(i=[1, 2, 3]) + grid(j=[1]),
    ),
    case(
        "keys equal as in Python",
        "s.j = KINDS[s.x]['hp'] + PAYOFF[s.i, 0] + NAMES[m.text] + (5, 6)[Rank(s.i)]",
        grid(x=[0, 2, -1], i=[0, 1], mtext=["a", None]),
        grid(x=[0.5]) + grid(i=[2]) + grid(mtext=["A"]),
    ),
    case(
        "a large dict",
        "m.text = LABELS.get(s.x); s.text = LABELS[s.i]; s.flag = (s.j, m.text) in WALLS",
        grid(i=[3], x=[3, 4, 3.5, 1e300], j=[1, 2]),
        grid(i=[1]),
    ),
    case(
        "ragged rows",
        "s.x = TERRAIN[s.i][s.j]; s.y = max(TERRAIN[s.i]) + TERRAIN[s.i][-1] + TERRAIN[2][s.j]",
        grid(i=[2, -3], j=[21, -22, 0]),
        grid(i=[0, 20], j=[20]),
    ),
    case(
        "rows as sequences",
        """if row := ROADS[s.i]:
    s.j = rng.choice(row) * len(row) + (2 in row)
for n in row:
    s.x = s.x * 2 + n""",
        grid(i=[1, 12, -60, 35]),
    ),
    case(
        "records",
        """found = RECORDS[s.text]
s.j, m.text = found["hp"] + len(found["drops"]), found.get("nick", found["name"])""",
        grid(text=["7", "98"]),
        grid(text=["07", ""]),
    ),
    case(
        "objects",
        """s.x, s.flag, s.j = BREEDS[s.i].home.x, BREEDS[s.i].tough(), PLAIN[s.i].n
cmd.spawn(SHIELDS[s.i])
m.i = ACTIONS[s.i % 2](s.i)""",
        PLACES,
    ),
    case(
        "items of several types",
        "if item := MIXED[s.i]:\n    s.j, s.mood, s.flag, s.x = item",
        PLACES,
    ),
    case(
        "floats arrive intact",
        "s.x = min(EXTREMES[s.i], 1e300); s.y = math.copysign(1, EXTREMES[s.i])",
        grid(i=range(5)),
    ),
    case(
        "other tables",
        """s.x = float(HEIGHTS[s.i, s.j] + HEIGHTS[s.j][s.i])
m.i = TALLY[s.text] + BY_MOOD[s.mood][s.i] + EVENS[s.i] + LISTED.index(s.j) + {1: 2, s.i: 3}[1]
s.flag, m.text = s.i in EVENS, BY_PLACE.get(Vec2(s.i, s.j))""",
        grid(i=[1, -2], j=[2], text=["a", "z"], mood=[Mood.ANGRY]),
        grid(i=[20], j=[2]) + grid(j=[1]),
    ),
    case(
        "loops over dicts",
        """for mood, cost in COST.items():
    s.j += cost * (mood is s.mood)
s.x = sum(len(text) for text in LABELS.values()) + max(LABELS) + len(LABELS) + len(WALLS)""",
        [{}],
    ),
    case(
        "comprehensions",
        """near = [(a, b) for a in (-1, 0, 1) for b in (-1, 0, 1) if a or b]
cubes = {n: n**3 for n in range(-3, 3)}
s.j = near[s.i][0] + cubes[s.i] + tuple(n + s.j for n in range(99))[s.i]
s.i = len({n % 3 for n in LISTED})""",
        PLACES,
    ),
    case(
        "a comprehension that filters by the entity",
        """free = [(dx, dy) for dx, dy in HEADINGS if dx * s.i + dy * s.j > 0]
if free:
    m.i = rng.choice(free)[0] * 9 + free[-1][1] + ((0, 1) in free)
s.x = sum(dx for dx, _ in free) + len([dy for _, dy in free if dy])""",
        grid(i=[-1, 0, 1], j=[-1, 0, 1]),
    ),
    case(
        "weights",
        """free = [n for n in (1, 2, 3) if n > s.i]
s.j = rng.choices(free, [n * n for n in free])[0] + rng.choices(range(400), SQUARES)[0]
s.x = sum(rng.choices(TERRAIN[s.i], TERRAIN[s.i], k=2))
s.text = rng.choices(list(NAMES)[:3], list(NAMES.values())[:3])[0] + rng.choice("NSEW")""",
        PLACES,
        grid(i=[3]),
    ),
    case("flags", "s.flag = Access.READ in RIGHTS[s.i]", PLACES),
    case(
        "items that cannot be packed", "s.blob = rng.choice(BLOBS) if s.i else BLOBS[s.j]", PLACES
    ),
    case(
        "a long table as a whole",
        "s.flag = SQUARES[:2] == [0, 1] and SQUARES != [s.i] and s.x in EXTREMES and bool(SQUARES)",
        grid(x=[8.253552, 1]),
    ),
]


@pytest.mark.parametrize(
    ("engine", "body", "works", "fails"),
    on_sqlite(CASES, "a large dict", "floats arrive intact", "items of several types"),
    indirect=["engine"],
)
def test_a_look_up_means_what_it_means_in_python(tmp_path, engine, body, works, fails):
    check(tmp_path, engine, body, works, fails, PRELUDE)


def game(directory, table, body):
    module = load(directory, f"import numpy\nTABLE = {table}\ndef rule(s: Stats):\n    {body}\n")
    return module, App([system(module.rule)])


def test_the_sql_does_not_grow_with_a_table(tmp_path):
    def sql(side):
        table = f"[[x * y for x in range({side})] for y in range({side})]"
        module, app = game(tmp_path, table, "s.j = TABLE[s.i][s.j]")
        return app.explain("rule").replace(module.__name__, "game")

    assert len(sql(100)) == len(sql(150)) < 5000


@pytest.mark.parametrize("side", [2, 20])
@pytest.mark.parametrize("kind", ["{}", "numpy.array({})", "dict(enumerate({}))"])
def test_a_change_to_a_table_shows_in_the_next_tick(tmp_path, kind, side):
    rows = f"[[1] * {side} for _ in range({side})]"
    module, app = game(tmp_path, kind.format(rows), "s.j = int(TABLE[s.i][s.i])")
    with app.open() as world:
        entity, seen = world.spawn(Stats(i=1)), []
        for change in (
            "pass",
            "TABLE[1][1] = 2",
            f"TABLE[1] = [3] * {side}",
            "TABLE = [(), (0, 4)]",
        ):
            exec(change, vars(module))
            world.step()
            seen.append(world.get(entity, Stats).j)
    assert seen == [1, 2, 3, 4]


def test_a_missing_key_fails_the_tick_with_its_place(tmp_path, target, python):
    module, app = game(tmp_path, "dict.fromkeys('abc', 1)", "s.j = TABLE[s.text]")
    with app.open(target, python=python) as world:
        world.spawn_many([Stats(text=text)] for text in ("a", "odd", "c"))
        before = world.checksum()
        with pytest.raises(TickError) as caught:
            world.step()
        assert (world.tick, world.checksum()) == (0, before)
    line = module.rule.__code__.co_firstlineno + 1
    for part in ("'rule'", f"{module.__name__}.py:{line}:", "odd", "on entity 2"):
        assert part in str(caught.value)


def test_a_query_of_the_world_can_use_a_large_table(target):
    chosen = set(range(0, 1000, 3))
    with App().open(target) as world:
        world.spawn_many([Stats(i=n)] for n in range(5))
        query = world.query(Entity, Stats).where(lambda _, s: s.i in chosen)
        assert [entity for entity, _ in query] == [1, 4]
        chosen.add(1)
        assert [entity for entity, _ in query] == [1, 2, 4]
