"""The advice in each refusal works: the code that it leads to compiles and runs."""

import textwrap

import pytest
import test_query_refusals as relational
import test_refusals as plain

from entitydb import (
    App,
    ChildOf,
    Commands,
    CompileError,
    Entity,
    Query,
    TickError,
    component,
    event,
    provider,
    system,
)
from relational_programs import Hit, Mode, Pos, Rules, Shield, Tag, Unit
from subset_oracle import load
from subset_types import Stats, Weather

# For each remedy that the tests of refusals expect, a body that follows it.
PLAIN_FIXES = {
    "Test with `if` first": "if s.j:\n    s.i //= s.j",
    "Keep changing state in a resource": "s.i = w.i",
    "Return the new value": "n = 1\ndef bump():\n    return n + 1\nn = bump()",
    "Import at the top of the module": "s.x = math.pi",
    "Write it with assignments and `if`": "if s.flag:\n    s.i = 1",
    "Only variables and fields can be assigned to": "bag.items = [1]",
    "unpacks 3 values into 2 names": "s.i, s.j = (1, 2)",
    "`match` takes literals": "match s.i:\n    case 1:\n        pass",
    "Move it to the module": "s.i = twice(1)",
    "Keep a total or a count instead": "count = 0\nwhile s.i > count:\n    count += 1",
    "Make it inside the loop": "for _ in range(s.i):\n    s.j = sum(a for a, _ in zip((1,), (3,)))",
    "Make it with a comprehension": "free = [n for n in (1, 2) if n > s.i]",
    "Loop over it with `for`, or use a generator": "s.j = sum(n for n in range(s.i))",
    "must not depend on the entity. Use a list": "s.j = len([n for n in (1, 2) if n > s.i])",
    "Loop over a range of indexes": "for n in range(s.i):\n    s.j += MANY[n]",
    "An index must be an integer. Use int()": "s.j = MANY[int(s.x)]",
    "Use .get(key, default)": "s.j = FILLED.get(s.i, 0)",
    "Key it by ints, and use round()": "s.j = MANY[round(s.x * 2)]",
    "Bit operators need integers. Use int()": "s.j = int(s.x) & 1",
    "Only an int takes a format": "s.text = f'{s.text}{s.i:>5}'",
    "Draw in a loop instead": "for _ in range(s.i):\n    s.j += rng.choices((1, 2))[0]",
    "Use an int, such as round(x)": "s.text = f'{round(s.x)}'",
    "That is no range": "for n in range(1):\n    pass",
    "needs a tuple, list, range, dict or query": "for n in ('a', s.text):\n    pass",
    "Give it a value before the branch": "n = 0\nif s.flag:\n    n = 1\ns.i = n",
    "Test a field, or `is None`": "s.flag = odd.n > 0 or odd is None",
    "Lists and dicts are opaque": "s.flag = s.i > 0",
    "Write it without recursion": "s.i = twice(twice(1))",
    "Pass it as an argument": "def f(n):\n    pass\nf(s.i)",
    "Stats.i holds int, not float. Use int() or round()": "s.i = int(s.x) + round(s.x)",
    "Stats.i holds int, not float": "s.i = int(s.i / 2)",
    "Stats.flag holds bool, not int. Use bool()": "s.flag = bool(1)",
    "Stats.mood holds Mood, not str": "s.mood = Mood.CALM",
    "Declare it as int | None": "cmd.spawn(Maybe(i=None))",
    "flag": "s.flag = True",
    "It belongs to the module": "spare = dataclasses.replace(SPARE)\nspare.i = 1",
    "Only the fields of the entity's own components": "s.x = 3",
    "must hold only constants": "bag.items = [1, 'a']",
    "Write Shield()": "cmd.spawn(Shield())",
    "It needs a component, and this is int": "cmd.add(me, Shield(3))",
    "It needs an entity's id, and this is a Stats": "cmd.despawn(me)",
    "It needs a component's class": "cmd.remove(me, Stats)",
    "needs a constant exponent. Use float()": "s.x = float(s.i) ** s.j",
    "too large for an integer": "s.x = s.i ** 5000.0",
    "does not fit in 64 bits": "s.x = s.i + 2.0 ** 64",
    "Use None": "cmd.spawn(Maybe(x=None))",
    "Use a number or text": "value = 1",
    "Format them when you read them": "s.j = s.i",
    "has no attribute 'upper'": "s.text = 'A'",
    "Compare it whole": "s.flag = s.text == 'ab'",
    "`in` needs a tuple": "s.flag = s.text in ('a', 'b')",
    "NUL": r"s.blob = b'a\x00'",
    "not joined": "s.flag = s.blob == b''",
    "It needs a number, and this is str": "s.text = s.text + s.text",
    "Use its .value": "s.i = s.mood.value + 1",
    "It needs a number or text, and this is a Stats": "s.i = s.i + 1",
    "Give it one type": "s.flag = (1 if s.flag else 2) < s.i",
    "cannot order str and int": "s.flag = min(s.text, 'a') < 'b'",
    "Use ==": "s.flag = s.i == s.j",
    "Compare their fields": "s.flag = s.i == TABLE['a']",
    "Define it before the app is built": "value = SPARE",
    "Keep them in a component": "s.i = odd.n",
    "does not fit 2 items": "s.i = (1, 2)[1]",
    "max needs numbers or text": "s.i = max(s.i, s.j)",
    "Write out its items": "value = {'a': TABLE['a']}",
    "len works on text, bytes and tuples": "s.i = len(s.text) + len(s.blob) + len((1, 2))",
    "two tuples of one length": "s.x = math.dist((1, 2), (3, 4))",
    "do not fit sin": "s.x = math.sin(1)",
    "gamma has no SQL form": "s.x = twice(math.exp(s.x))",
    "print has no SQL form": "pass",
    "Add the parameter `rng: Random`": "s.x = rng.random() + rng.randint(1, 6)",
    "Use int(), or rng.uniform": "s.x = rng.randint(1, int(s.x)) + rng.uniform(1, s.x)",
    "missing a required argument: 'b'": "s.x = rng.uniform(1, 2)",
    "cannot be called": "value = s.i",
    "'n' is missing": "twice(n=1)",
    "do not fit its parameters (n)": "twice(1)",
    "Name each argument": "twice(n=TABLE['a'])",
    "cannot take **arguments": "twice(n=1)",
    "do not fit Note": "Note(1)",
    "Note.i holds int, not float": "Note(int(1.5))",
    "Use __post_init__": "from_classes = Scaled(1)",
    "replace needs a component": "dataclasses.replace(s)",
}
TOTAL = "n = 0\nfor p, o in q:\n    n += o.hp\nu.hp = n"
BEST = "best = q.nearest(pos)\nbest = q.order_by(lambda p, o: o.hp).first()"
RELATIONAL_FIXES = {
    "assigned inside a loop over a query": TOTAL,
    "order of rows": TOTAL,
    "Use .where(...).first(), or any()": "if q.where(lambda p, o: o.hp).first():\n    return",
    "Read it after the loop": TOTAL,
    "Change it only by +=, -=, min or max": "n = 0\nfor p, o in q:\n    n = max(n, o.hp)",
    relational.BEST: BEST,
    "After the loop, 'n' would depend on the order": BEST,
    "After the loop, 'o' would depend on the order": BEST,
    "Assign on a line of its own": "n = 0\nfor p, o in q:\n    m = o.hp\n    n += m",
    "number": "u.hp = sum(len(o.name) for p, o in q.within(pos, 9))",
    "Write sum(pos.x for (pos,) in query)": "u.hp = sum(o.hp for (o,) in units)",
    ".value": "best = max(m.value for (m,) in modes)",
    "unpacks 2 values into 1": "u.hp = sum(o.hp for _, o in q)",
    "generator": "u.hp = sum(o.hp for p, o in q) + sum(o.hp for p, o in q)",
    ".count()": "u.hp = q.count()",
    ".first()": "if q.first():\n    pass",
    "Its methods are: having, without": "q.having(Tag).without(Shield).count()",
    "Move it after where()": "q.where(lambda p, o: o.hp > 0).limit(3).count()",
    "Move it after nearest()": "q.nearest(pos)",
    "limit needs an integer. Use int()": "q.limit(int(1.5)).count()",
    "Compare states in .where()": "modes.where(lambda m: m == mode).count()",
    "a component is needed": "q.having(Tag).count()",
    "at least one component": "q.any_of(Tag).count()",
    "lambda with one argument per type": "q.where(lambda p, o: o.hp > 0).count()",
    "argument": "q.where(lambda p, o: o.hp > 0).count()",
    "Use .value or .name": "modes.order_by(lambda m: (m.value, m.name)).first()",
    "opaque": BEST,
    "get needs an entity's id": "q.get(me)",
    "Test the second distance in where()": "q.within(pos, 1).where(lambda p, o: p.x < 2).count()",
    "one spatial component or a tuple": "q.within((u.hp, 0), 1).count()",
    "The centre needs 2 numbers": "q.within((1, 2), 1).count()",
    "as in (100, 100)": "q.nearest(pos, wrap=(100, 100))",
    "wrap needs 2 numbers": "q.nearest(pos, wrap=(10, 10))",
    "Keep the size in a resource": "q.nearest(pos, wrap=(rules.size, 10))",
    "metric must be a constant": "q.nearest(pos, metric='manhattan')",
    "one of euclidean, manhattan, chebyshev": "q.nearest(pos, metric='chebyshev')",
    "@component(space=('x', 'y'))": "q.nearest((0, 0))",
    "Pass one of them as the centre": "grids.nearest(pos)",
    "Take a second Query parameter": "q.claim()\nunits.claim()",
    "Claim once, before it": "row = units.claim()\nfor p, o in q:\n    n = row is None",
    "cannot follow limit()": "q.where(lambda p, o: o.hp > u.hp).claim()",
    "within(...).order_by(...).first()": (
        "some = q.within(pos, 9).where(lambda p, o: rng.random() < 0.5)\n"
        "some.order_by(lambda p, o: math.dist((p.x, p.y), (pos.x, pos.y))).first()"
    ),
    "Write the generator where it is used": (
        "u.hp = rng.randint(0, 1) + sum(o.hp for p, o in q.order_by(lambda p, o: rng.random()))"
    ),
    "use rng.choices(items, weights)[0]": "u.hp = rng.choices((1, 2), (1, 2))[0]",
    "weight= is for a query. Pass that itself": "rng.choice(q, weight=lambda p, o: o.hp)",
    "indexed, joined by `+`, looped over, counted": relational.HPS + "u.hp = rng.choice(hps)",
    "Nest two loops instead": "for p, o in q:\n    for n in (1, 2):\n        cmd.emit(Hit(n))",
    "only the one `for`, over the query": "max((o.hp for p, o in q), key=abs)",
    "Use min or max with key=": "max(q, key=lambda row: row[1].hp)",
    "Give them in a `for` loop": "for _ in q:\n    cmd.emit(Hit(1))",
    "dataclasses.replace": (
        "for s in [Shield(o.hp) for p, o in q]:\n    cmd.spawn(dataclasses.replace(s, n=s.n + 1))"
    ),
    "`same` must be one component": "q.claim(same=u)",
    "Set a tag here, and claim in a system that has it": "cmd.add(me, Tag())\nq.claim()",
    "Emit a new event instead": "cmd.emit(Hit(0), to=me)",
    "value": "u.hp = Shield(1).n",
}
# These remedies take more than one system, so each has a test of its own below.
FOLLOWED_BELOW = {
    "read-only",
    "send it an event",
    "can never give a row",
    '@system(turns="random")',
}
PLAIN_BODIES = [body for body, _, _ in plain.STATEMENTS + plain.ASSIGNMENTS]
PLAIN_BODIES += [f"value = {code}" for code, _ in plain.EXPRESSIONS]
# As Python these do what they say, which is to fail, or they use their objects wrongly besides.
MEANT_TO_FAIL = {"with TABLE:\n    pass", "def f():\n    return f()\nf()"}


def plain_game(tmp_path, body):
    head = "from subset_classes import Scaled\n" + plain.PRELUDE
    return load(tmp_path, head + textwrap.indent(body, "    "))


def play_plain(game, python):
    with App([system(python=python)(game.rule)], resources=[Weather()]).open() as world:
        world.spawn(Stats(i=1, j=1, x=1.5, text="ab", flag=True), game.Bag([1]), game.Odd())
        world.step()
        assert world.tick == 1


def relational_game(tmp_path, body, more=""):
    return load(tmp_path, relational.PRELUDE.format(more=more) + textwrap.indent(body, "    "))


def play_relational(game, python):
    with App([system(python=python)(game.rule)], resources=[Rules()]).open() as world:
        for n, modes in enumerate([[Mode.IDLE], [Mode.BUSY], [], []]):
            unit = Unit(hp=n + 1, team=n % 2, name="manhattan")
            world.spawn(Pos(n, 0), unit, game.Cell(n, 0), game.Bag([n]), Shield(1), *modes)
        world.emit(Hit(1))
        world.remove(1, Shield)
        world.step()
        assert world.tick == 1


def test_every_remedy_is_followed():
    expected = {case[-1] for case in plain.STATEMENTS + plain.ASSIGNMENTS + plain.EXPRESSIONS}
    assert expected - FOLLOWED_BELOW == set(PLAIN_FIXES)
    assert {case[-1] for case in relational.CASES} - FOLLOWED_BELOW == set(RELATIONAL_FIXES)


@pytest.mark.parametrize("body", sorted(set(PLAIN_FIXES.values())))
def test_code_that_follows_a_remedy_compiles_and_runs(tmp_path, body):
    play_plain(plain_game(tmp_path, body), python=False)


@pytest.mark.parametrize("body", sorted(set(RELATIONAL_FIXES.values())))
def test_a_query_that_follows_a_remedy_compiles_and_runs(tmp_path, body):
    play_relational(relational_game(tmp_path, body), python=False)


def check_way_out(game, play):
    with pytest.raises(CompileError) as refusal:
        App([system(game.rule)])
    if "python=True" in str(refusal.value):
        play(game, python=True)


@pytest.mark.parametrize("body", [body for body in PLAIN_BODIES if body not in MEANT_TO_FAIL])
def test_python_is_offered_only_where_it_works(tmp_path, body):
    check_way_out(plain_game(tmp_path, body), play_plain)


@pytest.mark.parametrize(("more", "body"), [case[:2] for case in relational.CASES])
def test_python_is_offered_for_a_query_only_where_it_works(tmp_path, more, body):
    check_way_out(relational_game(tmp_path, body, more), play_relational)


@component
class Purse:
    coins: int = 10


@component
class Worth:
    text: str


@event
class Gift:
    pass


@pytest.mark.parametrize("tool", ["print", "breakpoint"])
def test_the_advice_for_debugging_works(tmp_path, monkeypatch, capsys, tool):
    monkeypatch.setattr("sys.breakpointhook", print)
    game = load(tmp_path, f"def rule(s: Stats):\n    {tool}(s.i)\n")
    with pytest.raises(CompileError, match=r"@system\(python=True\)") as refusal:
        App([system(game.rule)])
    assert "open" not in str(refusal.value).rpartition(".py")[2]
    with App([system(python=True)(game.rule)]).open() as world:
        world.spawn(Stats(i=7))
        world.step()
    assert capsys.readouterr().out == "7\n"


def test_a_provider_is_told_its_own_decorator():
    def worth(purse: Purse) -> Worth:
        return Worth(repr(purse.coins))

    with pytest.raises(CompileError, match=r"@provider\(python=True\)"):
        App([provider(worth)])
    with App([provider(python=True)(worth)]).open() as world:
        entity = world.spawn(Purse())
        world.step()
        assert world.get(entity, Worth) == Worth("10")


def test_a_resource_can_be_changed_by_a_system_with_no_entity():
    @system
    def warm(weather: Weather):
        weather.i = 1

    with App([warm]).open() as world:
        world.step()
        assert world.resource(Weather).i == 1


def test_changing_others_by_events_loses_no_coin(target, python):
    @system
    def give(purse: Purse, others: Query[Entity, Purse], cmd: Commands):
        if purse.coins and (row := others.first()):
            purse.coins -= 1
            cmd.emit(Gift(), to=row[0])

    @system
    def receive(purse: Purse, gift: Gift):
        purse.coins += 1

    with App([give, receive]).open(target, python=python) as world:
        world.spawn_many([(Purse(),)] * 10)
        world.step(3)
        assert [purse.coins for (purse,) in world.query(Purse)] == [34, 10, *[7] * 8]


def test_entities_that_take_turns_can_change_each_other(tmp_path):
    game = relational_game(tmp_path, "if row := rng.choice(q):\n    row[1].hp += 1")
    with App([system(turns="random")(game.rule)], resources=[Rules()]).open() as world:
        world.spawn_many([(Pos(0, 0), Unit(), Mode.IDLE)] * 5)
        world.step()
        assert sum(unit.hp for (unit,) in world.query(Unit)) == 5


def test_a_claim_among_peers_says_that_it_gives_nothing_and_how_to_get_a_row(python):
    def rob(purse: Purse, others: Query[Purse]):
        if row := others.claim():
            purse.coins += row[0].coins

    with (
        pytest.raises(TickError if python else CompileError, match="can never give a row"),
        App([system(python=python)(rob)]).open() as world,
    ):
        world.spawn_many([(Purse(),)] * 2)
        world.step()
    with App([system(python=python, having=[Tag])(rob)]).open() as world:
        world.spawn_many([(Purse(), Tag()), (Purse(),)])
        world.step()
        assert [purse.coins for (purse,) in world.query(Purse)] == [20, 10]


def test_the_result_of_spawn_is_false_and_may_be_returned(python):
    @system(python=python, without=[Tag])
    def breed(purse: Purse, cmd: Commands):
        return cmd.spawn(Purse(), Tag())

    @system(python=True, added=[Tag])
    def adopt(me: Entity, cmd: Commands):
        assert not cmd.spawn(ChildOf(me))

    with App([breed, adopt]).open() as world:
        world.spawn(Purse())
        world.step()
        assert list(world.query(ChildOf)) == [(ChildOf(2),)]
