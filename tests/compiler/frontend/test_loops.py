"""`while`, `break` and long ranges mean what they mean in Python, and run as loops of the plan."""

import textwrap

import pytest

from entitydb import (
    App,
    Commands,
    CompileError,
    Entity,
    Query,
    Random,
    TickError,
    component,
    event,
    system,
)
from subset_cases import case, check, grid, on_sqlite
from subset_oracle import load
from subset_types import Mood, Stats

COUNTS = grid(i=[-1, 0, 1, 4, 7], j=[0, 3])
CASES = [
    case(
        "collatz",
        "while s.i > 1:\n    s.i = 3 * s.i + 1 if s.i % 2 else s.i // 2\n    s.j += 1",
        grid(i=[0, 1, 6, 7]),
    ),
    case(
        "every way out",
        """for n in range(s.i):
    if n == s.j:
        continue
    if n == 5 and s.j:
        return
    if n == 4 and not s.j:
        break
    s.x += n
else:
    s.text = "ended"
s.y = s.x + 1""",
        COUNTS,
    ),
    case(
        "rejection sampling, and the draws after it",
        """while True:
    x, y = rng.uniform(-1, 1), rng.uniform(-1, 1)
    if x * x + y * y < 0.5:
        break
s.x, s.y, s.j = x, y, rng.randint(0, 99)""",
        COUNTS,
    ),
    case(
        "nested loops in a helper that returns",
        """def factors(n):
    for a in range(2, n):
        b = a
        while a * b <= n:
            if a * b == n:
                return a, b
            b += 1
    return None
if s.j and (found := factors(s.i + 5)):
    s.i, s.j = found
s.flag = s.j > 2 and factors(s.j) is None""",
        COUNTS,
    ),
    case(
        "commands keep their order",
        """cmd.spawn(Note(-1))
for n in range(s.i):
    cmd.spawn(Note(n, x=rng.random(), owner=me))
    for k in range(n % 3):
        cmd.spawn(Shield(k))
    cmd.add(me, Shield(n))
cmd.spawn(Mark())""",
        COUNTS,
    ),
    case(
        "values that widen",
        """best, pair, total, word = None, Pair(0, 1), 0, ""
for n in range(s.i, 0, -2):
    if best is None or n % 3 > best[0]:
        best = (n % 3, Mood.ANGRY if n > 2 else s.mood)
    pair, total, word = Pair(pair[1], sum(pair)), total + 0.1, f"{word}{n}"
m.i, m.mood = best or (None, None)
s.j, s.x, s.text = pair[1], total, word""",
        grid(i=[0, 1, 8], mood=[Mood.ASLEEP]),
    ),
    case(
        "an optional component",
        "while shield and shield.i:\n    shield.i -= 1\n    s.j += 2",
        [{}, {"shield": 3}],
    ),
    case(
        "a failure in a later turn",
        "for n in range(s.i):\n    6 // (3 - n)",
        grid(i=[3]),
        grid(i=[4]),
    ),
    case(
        "a step of zero", "for n in range(0, 3, s.i):\n    s.j += n", grid(i=[2, -1]), grid(i=[0])
    ),
    case(
        "break in an unrolled loop",
        "for n in (1, 4, 7):\n    if n >= s.i:\n        break\nelse:\n    n = -1\ns.j = n",
        grid(i=[0, 4, 8]),
    ),
    case(
        "reductions",
        """s.x = sum((0.5 * a + b for a in (s.j, 0.25) for b in range(s.i)), 1.0)
s.flag = all(rng.random() < 0.7 for _ in range(s.i))
s.j = min((n * n - 5 * n for n in range(s.i) if n), default=9)
s.j += sum(range(s.i)) + rng.randint(0, 9)""",
        COUNTS,
    ),
    case(
        "iterators over a range",
        """for n, (a, b) in enumerate(zip(reversed(range(s.i)), (3, 1, 4, 1, 5)), s.j):
    s.x = s.x * 2 + n * a - b""",
        COUNTS,
    ),
    case(
        "a long constant range",
        "for n in range(3, 140, 2):\n    s.j = (s.j * 3 + n + rng.randint(0, 5)) % 1009\ns.i = n",
        COUNTS,
    ),
    # The first release unrolled these, and they still need it.
    case(
        "a tuple that grows",
        "seen = ()\nfor n in range(70):\n    seen += (n,)\ns.j = len(seen) + s.i",
        COUNTS,
    ),
    case(
        "a range of module-level values, in a branch",
        "if s.i:\n    for n in range(LISTED[0] + 1):\n        s.j += 2**n",
        COUNTS,
    ),
    case("a constant left behind", "for n in range(70):\n    k = n % 3\ns.j = s.i ** k", COUNTS),
]


@pytest.mark.parametrize(
    ("engine", "body", "works", "fails"),
    on_sqlite(CASES, "values that widen", "commands keep their order"),
    indirect=["engine"],
)
def test_a_loop_means_what_it_means_in_python(tmp_path, engine, body, works, fails):
    check(tmp_path, engine, body, works, fails)


@pytest.mark.parametrize(
    "body",
    [
        "for _ in range({turns}):\n    s.x += rng.random()",
        "s.flag = any(rng.random() < s.x for _ in range({turns}))",
    ],
)
def test_the_sql_does_not_grow_with_the_turns(tmp_path, body):
    def sql(turns):
        text = textwrap.indent(body.format(turns=turns), "    ")
        module = load(tmp_path, f"def rule(s: Stats, rng: Random):\n{text}")
        return App([system(module.rule)]).explain("rule").replace(module.__name__, "game")

    assert len(sql(100)) == len(sql(1000))


def test_a_long_constant_loop_still_folds_constants_past_64_bits():
    def series(s: Stats):
        factorial = 1
        for n in range(1, 70):
            factorial *= n
            s.x += s.y / float(factorial)

    expected = Stats(y=1.0)
    series(expected)
    with App([system(series)]).open() as world:
        entity = world.spawn(Stats(y=1.0))
        world.step()
        assert world.get(entity, Stats) == expected


def test_a_sum_over_a_loop_adds_floats_from_left_to_right():
    def add(s: Stats):
        s.x = sum((term for term in (1.0, 0.5) for _ in range(s.i)), 1e16)

    with App([system(add)]).open() as world:
        entity = world.spawn(Stats(i=4))
        world.step()
        assert world.get(entity, Stats).x == 1e16  # a subtotal would be large enough to count


def test_a_loop_over_constants_alone_is_a_constant(tmp_path):
    body = "s.i = sum(n * n for n in range(200)) + max(TABLE)"
    module = load(tmp_path, f"TABLE = list(range(999))\ndef rule(s: Stats):\n    {body}")
    assert str(2646700 + 998) in App([system(module.rule)]).explain("rule")


def halvings(n):
    count = 0
    while n:
        n, count = n // 2, count + 1
    return count


def test_a_query_of_the_world_reads_a_loops_result_from_a_field():
    def note(s: Stats):
        s.j = halvings(s.i)

    with App([system(note)]).open() as world:
        world.spawn_many([Stats(i=n)] for n in range(5))
        with pytest.raises(CompileError, match="Keep its result in a field"):
            world.query(Stats).where(lambda s: halvings(s.i) == 2).count()
        world.step()
        assert world.query(Stats).where(lambda s: s.j == 2).count() == 2


@component
class Walker:
    steps: int = 0
    total: int = 0
    boss: Entity | None = None


@event
class Knock:
    times: int


@system
def climb(me: Entity, walker: Walker, others: Query[Entity, Walker], rng: Random, cmd: Commands):
    row = others.where(lambda _, other: other.steps > walker.steps).first()
    for _ in range(walker.steps):  # a look-up made before the loop
        walker.total += row[1].steps if row else -1
    row = others.get(walker.boss)
    while row:  # and a chain of them
        walker.total += others.where(lambda _, other: other.steps == row[1].steps).count()  # noqa: B023
        row = others.get(row[1].boss)
    for wanted in range(walker.steps):
        heard = 0
        for entity, other in others.where(lambda _, other: other.steps <= wanted):  # noqa: B023
            heard += other.steps
            cmd.emit(Knock(wanted), to=entity)
        walker.total += heard * rng.randint(1, 9)
    halvings = 0
    for entity, other in others:
        left = other.steps + walker.steps
        while left:
            left //= 2
            halvings += rng.randint(1, 2)
            if left == 3:
                cmd.spawn(Stats(i=me, j=entity))
                break
    walker.total += halvings


@system
def answer(knock: Knock, walker: Walker, rng: Random, cmd: Commands):
    for n in range(knock.times):
        walker.total = (walker.total * 3 + rng.randint(0, 9)) % 1009
        cmd.spawn(Stats(i=n, j=walker.total))


def test_loops_work_around_and_inside_look_ups_and_in_handlers(target):
    def play(where, python):
        with App([climb, answer]).open(where, seed=3, python=python) as world:
            boss = None
            for steps in (2, 0, 4, 2, 3):
                boss = world.spawn(Walker(steps, boss=boss))
            world.step(2)
            return list(world.query(Entity, Walker)), list(world.query(Entity, Stats))

    assert play(target, python=False) == play(":memory:", python=True)


@system
def count_down(walker: Walker, cmd: Commands):
    while walker.steps:
        walker.steps -= 1
        walker.total += walker.steps
        if walker.steps == 1:
            cmd.spawn(Stats(i=walker.total))


LOOP_LINE = count_down.function.__code__.co_firstlineno + 2


def test_an_endless_loop_fails_the_tick_after_the_work_of_few_rows(target, python):
    with App([count_down]).open(target, python=python) as world:
        world.spawn(Walker(2))
        world.spawn_many([Walker(-1)] for _ in range(3000))  # in step, this would take minutes
        before = world.checksum()
        with pytest.raises(TickError) as caught:
            world.step()
        assert (world.tick, world.checksum()) == (0, before)
    for part in ("'count_down'", f"test_loops.py:{LOOP_LINE}:", "10,000 turns", "on entity 2"):
        assert part in str(caught.value)


def test_a_loop_may_take_the_stated_number_of_turns_and_no_more(target, python):
    with App([count_down]).open(target, python=python) as world:
        entity = world.spawn(Walker(10_000))
        world.step()
        assert world.get(entity, Walker).total == sum(range(10_000))
        world.add(entity, Walker(10_001))
        with pytest.raises(TickError, match="10,000 turns"):
            world.step()


def test_a_row_that_is_sent_ahead_changes_no_result(target, monkeypatch):
    monkeypatch.setattr("entitydb.compiler.planner.loops._WORK_OF_A_STATEMENT", 50)
    with App([count_down]).open(target) as world:
        world.spawn_many([Walker(n)] for n in range(40, 0, -1))
        world.step()
        totals = [sum(range(n)) for n in range(40, 0, -1)]
        assert [walker.total for (walker,) in world.query(Walker)] == totals
        assert [stats.i for (stats,) in world.query(Stats)] == totals[:-1]
