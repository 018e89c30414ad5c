"""A Hypothesis strategy for the source of systems in the compilable subset.

The grammar is data. An expression form is a template whose holes name the kind of value that
fills them: `({int} // {int})`. A leaf is a template with no holes. To cover a new parameter, add it
to `PARAMETERS` with its leaves, forms and statements, and give `subset_oracle` a plain stand-in.
"""

import re
from dataclasses import dataclass, field, replace

from hypothesis import strategies as st

from subset_types import FIELD_OF, TAME, WILD

KINDS = tuple(FIELD_OF)
HOLE = re.compile(r"\{(\w+\??)\}")
ORDERINGS = ("<", "<=", ">", ">=", "==", "!=")
MODULE_VALUES = """from subset_classes import *
LIMIT, RATE, WORD, STEPS = 4, 0.75, "b", (2, -3, 5)
def caption(n, word, mood, flag): return f"{n} {word}{n:04d}|{n:3}, {mood.name} {mood} {flag}"
"""
LATER_MODULE_VALUES = {"LIMIT": -9, "RATE": 1e-3, "WORD": "it's"}

CONSTANTS = {
    kind: [f"({value!r})" if kind in WILD and value < 0 else repr(value) for value in values]
    for kind, values in TAME.items()
} | {"Mood": [f"Mood.{member.name}" for member in TAME["Mood"]]}
CONSTANTS["int"] += ["LIMIT", "STEPS[1]", "100000", str(2**40), str(2**53 + 1)]
CONSTANTS["float"] += ["RATE", "math.pi", "1e-160", "1e150"]
CONSTANTS["str"] += ["WORD"]

FORMS = {
    "int": [
        *(f"({{int}} {op} {{int}})" for op in ("+", "-", "*", "//", "%")),
        *("(-{int})", "(+{int})", "abs({int})", "({int} ** 2)", "({int} ** 3)"),
        *("min({int}, {int})", "max({int}, {int}, {int})", "({int} or {int})", "({int} and {int})"),
        *("int({number})", "round({number})", "int({bool})", "({bool} + {int})"),
        *("math.floor({number})", "math.ceil({number})", "math.trunc({float})"),
        *("{Mood}.value", "({int?} or {int})", "({int}, {float})[0]"),
    ],
    "float": [
        *(f"({{float}} {op} {{number}})" for op in ("+", "-", "*", "/", "//", "%")),
        *(f"({{int}} {op} {{float}})" for op in ("+", "-", "*", "/", "//", "%")),
        *("({int} / {int})", "(-{float})", "abs({float})", "float({number})", "({bool} * {float})"),
        *("min({float}, {float})", "max({float}, {float})", "({float} or {float})"),
        *("math.sqrt({number})", "math.sqrt(abs({float}))", "math.fabs({number})"),
        # A mix of int and float is a float when compiled, so Python is made to convert it too.
        *("float(max({int}, {float}))", "float({int} if {test} else {float})"),
        *("({float?} or {float})", "({str}, {float})[-1]"),
    ],
    "bool": [
        *(f"({{number}} {op} {{number}})" for op in ORDERINGS),
        *("({str} < {str})", "({str} >= {str})", "({str} == {str})", "({bytes} != {bytes})"),
        *("({Mood} == {Mood})", "({Mood} is not {Mood})", "({bool} == {bool})"),
        *("({number} < {number} <= {number})", "(not {test})"),
        *("({bool} and {bool})", "({bool} or {bool})", "({bool} and {bool} or {bool})"),
        *("({int} in (0, 2, -7))", "({int} not in STEPS)", "({float} in (0.5, 1, -2.5))"),
        *("({str} in ('a', 'B', ''))", "({Mood} in (Mood.CALM, Mood.ASLEEP))"),
        *("({optional} is None)", "({optional} is not None)", "({int?} in (1, None))"),
        *("({int?} not in (1, 2))", "({int?} == {int?})", "({float?} != {number})"),
        *("({str?} != {str})", "({Mood?} == {Mood})", "({bool?} == {bool})"),
    ],
    "str": ["{Mood}.name", "({str} or {str})", "({str} + {str})", "min({str}, {str})"],
    "bytes": [],
    "Mood": [],
}
for _kind in KINDS:
    FORMS[_kind].append(f"({{{_kind}}} if {{test}} else {{{_kind}}})")

# Python's data model: classes with rules of their own, the kinds of sequence, and iterators.
# NumPy's numbers are converted, as their own arithmetic neither raises nor grows.
FORMS["bool"] += [
    *("({coin} == {coin})", "({coin} != {coin})", "({coin} in ({coin}, {coin}))"),
    *("({items} == {items})", "({items} != {items})", "({int} in {items})", "bool({items})"),
    *("([{int}, {float}] < [{int}, {number}])", "(({int}, {str}) >= Pair({int}, {str}))"),
    *("any(a < b for a, b in {pairs})", "all(a != {int} for a, _ in {pairs})"),
    *("(Size({int}) == Size({int}))", "(Contrary({int}) != Contrary({int}))"),
    *("(Ranked({int}, {int}) == ({int}, 0))", "({str} == LABEL)", "bool(NP_FALSE or {bool})"),
]
FORMS["int"] += [
    *("len({items})", "sum({ordered})", "max({ordered}, default={int})"),
    *("sum(a * b for a, b in {pairs})", "sum(n for n in {ordered} if n > {int})"),
    *("Gauge(level={int}).level", "EvenGauge(level={int} % 7).level", "Meter({int}).level"),
    *("Scaled({int}, {int} % 9).twice", "Size({int}).value", "BONUS[{Mood}]", "int(NP_GRID[1, 2])"),
]
FORMS["float"] += [
    *("sum(({float}, {float}, {float}))", "sum(({float}, {float}), {float})", "({float} * THIRD)"),
    "sum((u * w for u in ({float}, 0.1) if {test} for w in (0.7, {float})), 0.0)",
    "sum(float(w) * {float} for w in NP_ROW)",
]
# Look-up tables, comprehensions, bits, rounding to digits, and text made of values.
FORMS["int"] += [
    *("STEPS[{int} % 4 - 1]", "({int}, {int})[{bool}]", "COST[{Mood}]", "COST.get({Mood}, {int})"),
    *("NAMES.get({str?}, {int})", "PAYOFF[{bool}, {bool}]", "HEADINGS[{int} % 4][{int} % 2]"),
    *("KINDS[{int} % 4 - 1]['hp']", "SQUARES[{int}]", "len(ROADS[{int} % 60])"),
    *("sum(ROADS.get({int}, ()))", "[n * 3 for n in range(70) if n % 2][{int} % 35]"),
    *("len([n for n in {fixed} if n > {int}])", "int(NP_GRID[{int} % 2, {int} % 4])"),
    *(f"({{int}} {op} {{int}})" for op in "&|^"),
    *("(~{int})", "({int} << {int} % 70)", "({int} >> {int} % 70 - 1)", "round({int}, -1)"),
]
FORMS["float"] += [
    *("TERRAIN[{int} % 20][{int} % 22]", "KINDS[{int} % 3]['speed']"),
    *("round({float}, 2)", "round({float}, {int} % 9 - 3)"),
]
FORMS["bool"] += [
    *("({int} in LABELS)", "(({int}, {str?}) in WALLS)", "({number} in SQUARES)"),
    *("({int} in ROADS[{int} % 60])", "({number} in range({int} % 9, 99, 3))", "({Mood} in COST)"),
    *(f"({{bool}} {op} {{bool}})" for op in "&|^"),
]
FORMS["str"] += [
    *("LABELS.get({int}, {str})", "str({int?})", "caption({int}, {str}, {Mood}, {bool})"),
]
# Kinds that no variable holds, and so have only forms.
COMPOUNDS = {
    "coin": ["Coin({int})", "Coin({int})", "Token({int}, {int})", "Unique({int})", "{int?}"],
    "items": ["{ordered}", "{ordered}", "{{int}, {int}}"],
    "ordered": [
        *("({int},)", "({int}, {int})", "[{int}]", "[{int}, {int}]", "Pair({int}, {int})"),
        *("list({fixed})", "tuple({fixed})", "{fixed}[:1]", "range(2)", "LISTED", "STEPS"),
        "({fixed} if {bool} else {fixed})",
    ],
    "pairs": [
        *("zip({fixed}, {fixed})", "zip({fixed}, {fixed}, strict=True)"),
        *("enumerate({fixed})", "enumerate({fixed}, 2)"),
    ],
    "fixed": ["({int}, {int})", "[{int}, {int}]", "range(2)", "LISTED", "STEPS"],
}

# Values and the further types. A name in capitals is one that cannot nest, which ends the others.
COMPOUNDS |= {
    "VEC": ["bag.at", "bag.at", "HOME", "(bag.aim or HOME)", "Vec2({float} % 8, -0.5)"],
    "vec": [
        *("{VEC}", "({VEC} + {vec})", "({VEC} - (0.5, {float} % 3))", "((1.0, 2.0) + {VEC})"),
        *("({VEC} * ({number} % 4))", "(({int} % 3) * {VEC})", "({VEC} / ({int} % 3))", "(-{VEC})"),
        *("{VEC}.normalized()", "({VEC} if {bool} else {VEC})", "{VEC}._replace(y=0.25)"),
        *("({VEC} + bag.aim)", "sum(({VEC}, {VEC}), HOME)"),
    ],
    "aim": ["bag.aim", "{vec}", "({vec} if {bool} else None)"],
    "CLOCK": ["bag.alarm", "NOON", "Clock({int} % 99, {int} % 999)", "(bag.tag[1] or bag.alarm)"],
    "clock": [
        *("{CLOCK}", "({CLOCK} + {CLOCK})", "({int} + {CLOCK})"),
        *("({CLOCK} if {bool} else {CLOCK})", "sum([c for c in ({CLOCK}, NOON) if c], {CLOCK})"),
    ],
    "GEAR": ["bag.gear", "bag.gear", "Gear.MAP", "Gear.KIT", "Gear({int} % 4)"],
    "gear": [
        *(f"({{GEAR}} {op} {{GEAR}})" for op in "&|^"),
        *("{GEAR}", "(~{GEAR})", "({GEAR} if {bool} else {GEAR})"),
    ],
    "day": ["bag.day", "EPOCH", "date(2000, 1, 1)", "(bag.day or EPOCH)"],
}

# A kind that stands for any one of several.
UNIONS = {
    "number": ["int", "float"],
    "test": ["bool"] * 8 + ["int", "float", "str", "bytes", "optional"],
    "optional": [f"{kind}?" for kind in KINDS],
}

TO_ROUNDING = [
    *(f"math.{name}({{number}})" for name in ("sin", "cos", "tan", "atan", "asin", "acos", "tanh")),
    *(f"math.{name}({{number}})" for name in ("exp", "log", "log2", "log10", "degrees", "radians")),
    *("math.hypot({number}, {number})", "math.atan2({number}, {number})"),
    *("math.dist(({float}, {float}), (1.0, -2.0))", "math.pow({number}, {number})"),
    *("({float} ** 2)", "math.log({number}, {number})", "{int}"),
]


@dataclass(frozen=True)
class Parameter:
    """What a parameter adds to the grammar. `targets` are assignable and also leaves."""

    declaration: str
    targets: dict = field(default_factory=dict)
    leaves: dict = field(default_factory=dict)
    forms: dict = field(default_factory=dict)
    statements: tuple = ()


STATS = Parameter(
    "s: Stats",
    targets={kind: [f"s.{name}"] for kind, name in FIELD_OF.items()}
    | {"int": ["s.i", "s.j"], "float": ["s.x", "s.y"]},
    forms={
        "bool": ["s.is_upset()", "s.is_upset(limit={int})"],
        "int": ["s.halves()[0]"],
        "float": ["s.halves()[1]"],
    },
    statements=(
        *("s.rest({int})", "s.j, s.y = s.halves()", "s.i, s.j = s.j, s.i"),
        "head, *rest = {fixed}\ns.flag = rest == {items}",
        "xs = {fixed}\nlate = (x - s.j for x in xs)\nxs, s.j = (), {int}\ns.i = sum(late)",
        "pairs = {pairs}\nfor p, q in pairs:\n    if p > q:\n        return\n    s.j = q",
        "gauge = Gauge()\nif {test}:\n    gauge.level = {int}\ns.i, s.j = gauge.level, gauge.sets",
        *(
            "assert {test} or {test} or {test}",
            "if {test} and {test}:\n    raise ValueError({int})",
        ),
        "s.j = sum(n * {int} for n in range({int} % 6) if {test})",
        "s.y = max((n * {float} for n in range(s.i % 4, 3)), default=0.5)",
        "s.flag = any(n > {int} for n in range(70))",
        "kept = {int}\nmatch {int}, {int}:\n    case kept, 2:\n        pass\ns.j = kept",
    ),
)
PARAMETERS = [
    Parameter(
        "m: Maybe",
        targets={f"{kind}?": [f"m.{name}"] for kind, name in FIELD_OF.items()},
        leaves={"entity?": ["m.friend"], "bool": ["(m.friend is None)"]},
        forms={
            "int": ["(m.i if m.i is not None else {int})", "(m.i + {int})"],
            "float": ["({float} if m.x is None else m.x)", "(m.x * {float})"],
            "bool": ["(m.x is not None and m.x > {number})", "(m.i < {int})"],
            "str": ["m.mood.name"],
        },
        statements=("m.friend = {entity?}", "m.i = None", "m.text = None", "s.i = m.i"),
    ),
    Parameter(
        "shield: Shield | None",
        leaves={"bool": ["(shield is None)", "(not shield)"]},
        forms={
            "int": ["(shield.i if shield else {int})", "shield.i"],
            "bool": ["(shield is not None and shield.x > {float})"],
        },
        statements=(
            "if shield is not None:\n    shield.i -= {int}",
            "if shield:\n    shield.x, s.x = s.x, shield.x",
            "shield.x = {float}",
        ),
    ),
    Parameter(
        "bag: Bundle",
        forms={
            "int": ["{clock}.hour", "{clock}.minute", "{gear}.value", "bag.tag[1].hour"],
            "float": ["{vec}.x", "{vec}[1]", "{vec}.length()", "{vec}.dot({vec})", "bag.aim.y"],
            "bool": [
                *("({aim} == {aim})", "({vec} < {vec})", "({aim} is None)", "bool({clock})"),
                *("({clock} != {clock})", "({clock} <= {clock})", "(bag.tag == ({str}, {clock}))"),
                *("({gear} in {gear})", "({gear} == {gear})", "(not {gear})"),
                *("({day} == {day})", "({day} < {day})", "({day} in (None, EPOCH))"),
            ],
            "str": ["bag.tag[0]", "({gear}.name or '')"],
        },
        statements=(
            *("bag.at = {vec}", "bag.at += {vec}", "bag.aim = {aim}", "bag.at = bag.aim or {vec}"),
            *("s.x, s.y = {vec}", "bag.at, bag.aim = {vec}, bag.at", "bag.alarm += {clock}"),
            *("bag.tag = {str}, ({clock} if {test} else None)", "bag.gear ^= {gear}"),
            *("bag.day = {day}", "if bag.aim is not None:\n    bag.aim -= {vec}"),
        ),
    ),
    Parameter(
        "me: Entity",
        leaves={"int": ["(me % 5)"], "entity?": ["me"]},
        forms={"bool": ["(me == {entity?})"]},
    ),
    Parameter(
        "weather: Weather",
        leaves={k: [f"weather.{name}"] for k, name in FIELD_OF.items() if k != "bytes"},
    ),
    Parameter("tick: Tick", leaves={"int": ["tick.number"], "float": ["tick.dt", "tick.time"]}),
    Parameter(
        "rng: Random",
        leaves={
            "int": ["rng.randint(-3, 9)", "rng.choice(STEPS)"],
            "float": ["rng.random()"],
            "bool": ["(rng.random() < 0.5)"],
            "str": ["rng.choice(('a', 'B', 'c'))"],
            "Mood": ["rng.choice((Mood.CALM, Mood.ANGRY))"],
        },
        forms={
            "int": [
                *("rng.randint({int} % 7, 5)", "rng.randrange({int} % 9, -3, -2)"),
                *("rng.poisson({number} % 99)", "rng.binomialvariate({int}, {float} % 1)"),
                *("rng.choice(ROADS[{int} % 60])", "rng.choices(STEPS, (1, {number} % 5, 2))[0]"),
            ],
            "float": ["rng.uniform(-2, {float} % 9)", "rng.triangular(-2.0, 9.0, {float} % 10)"],
        },
        statements=(
            *("rng.random()", "s.rough = rng.gauss(100.0, 2.0)"),
            *("s.rough = rng.expovariate({int})", "s.rough = rng.lognormvariate({int} % 5, 0.5)"),
            *(f"s.rough = rng.{name}variate({{float}} % 9, 2)" for name in ("gamma", "beta")),
        ),
    ),
    Parameter(
        "cmd: Commands",
        statements=(
            "cmd.spawn(Note({int}, {number}, mood={Mood?}, owner={entity?}))",
            "cmd.spawn(s, Mark())",
            "cmd.spawn(Bundle(aim=HOME * ({int} % 5) if {test} else None, alarm=Clock({int})))",
            "cmd.spawn(Shield(x={float}), Stance.FLEE)",
            "cmd.add({entity?}, Note(text={str}, i={int}))",
            "cmd.add({entity?}, Shield({int}), Mark())",
            "cmd.add({entity?}, Stance.FLEE if {test} else Stance.IDLE)",
            "cmd.remove({entity?}, Shield)",
            "cmd.remove({entity?}, Note, Mark)",
            "if {test}:\n    cmd.despawn({entity?})",
        ),
    ),
]


def merged(*tables):
    keys = dict.fromkeys(key for table in tables for key in table)
    return {key: [item for table in tables for item in table.get(key, ())] for key in keys}


@dataclass(frozen=True)
class Scope:
    """What may be written at one place in a function."""

    targets: dict
    leaves: dict
    forms: dict
    statements: tuple
    result: str = ""  # The template after `return`.
    looping: bool = False

    def with_local(self, kind, name):
        return replace(self, targets=merged(self.targets, {kind: [name]}))


def indented(lines):
    return [f"    {line}" for line in lines]


class Writer:
    """Writes one module. Statement methods give their lines and the scope that follows them."""

    def __init__(self, draw):
        self.draw = draw
        self.names = 0

    def pick(self, options):
        return options[self.draw(st.integers(0, len(options) - 1))]

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def fill(self, template, scope, depth=2):
        return HOLE.sub(lambda hole: self.expression(hole[1], scope, depth), template)

    def expression(self, kind, scope, depth):
        if kind in UNIONS:
            return self.expression(self.pick(UNIONS[kind]), scope, depth)
        if kind in COMPOUNDS:
            return self.fill(self.pick(COMPOUNDS[kind]), scope, depth - 1)
        variables = scope.targets.get(kind, []) * 2 + scope.leaves.get(kind, [])
        if kind == "entity?":
            return self.pick(variables or ["None"])
        if kind.endswith("?"):
            written = [f"{{{kind[:-1]}}}", f"({{{kind[:-1]}}} if {{bool}} else None)"]
            return self.fill(self.pick(variables * 2 + written), scope, depth - 1)
        if depth > 0 and self.pick([False, True, True]):
            return self.fill(self.pick(scope.forms[kind]), scope, depth - 1)
        return self.pick(self.pick([variables, variables, []]) or CONSTANTS[kind])

    def block(self, scope, depth, most=3, least=1):
        simple = [self.assign, self.assign, self.update, self.declare, self.unpack, self.special]
        nested = [
            self.branch,
            self.branch,
            self.match,
            self.loop,
            self.repeat,
            self.leave,
            self.settle,
        ]
        lines = []
        for _ in range(self.draw(st.integers(least, most))):
            statement = self.pick(simple + [self.special] + (nested if depth > 0 else []))
            more, scope = statement(scope, depth - 1)
            lines += more
        return lines

    def assign(self, scope, depth):
        kind = self.pick([k for k in ("int", "float", *scope.targets) if k in scope.targets])
        return [self.fill(f"{self.pick(scope.targets[kind])} = {{{kind}}}", scope, 3)], scope

    def update(self, scope, depth):
        kind, value, *more = self.pick([("int", "{int}"), ("float", "{number}", "/")])
        operator = self.pick(["+", "-", "*", "//", "%", *more])
        return [self.fill(f"{self.pick(scope.targets[kind])} {operator}= {value}", scope)], scope

    def declare(self, scope, depth):
        kind, name = self.pick([*KINDS, "int", "float", "int?", "float?"]), self.name("v")
        return [self.fill(f"{name} = {{{kind}}}", scope)], scope.with_local(kind, name)

    def unpack(self, scope, depth):
        kind, name = self.pick(KINDS), self.name("v")
        target = self.pick(scope.targets["float"])
        line = self.fill(f"{target}, {name} = {{float}}, {{{kind}}}", scope)
        return [line], scope.with_local(kind, name)

    def special(self, scope, depth):
        if not scope.statements:
            return self.assign(scope, depth)
        template = self.pick(self.pick(scope.statements))
        return self.fill(template, scope, 1).split("\n"), scope

    def branch(self, scope, depth):
        heads = ["if {test}:", *self.pick([[], ["else:"], ["elif {test}:", "else:"]])]
        lines = []
        for head in heads:
            lines += [self.fill(head, scope), *indented(self.block(scope, depth, 2))]
        return lines, scope

    def settle(self, scope, depth):
        """A new local that gets its value in two branches."""
        kind, name = self.pick(KINDS), self.name("v")
        template = f"if {{test}}:\n    {name} = {{{kind}}}\nelse:\n    {name} = {{{kind}}}"
        return self.fill(template, scope).split("\n"), scope.with_local(kind, name)

    def match(self, scope, depth):
        subject, *patterns = self.pick(
            [
                ("{Mood}", "Mood.ANGRY", "Mood.CALM | Mood.ASLEEP if {test}"),
                ("{int}", "0 | 1", "-2"),
                ("{str}", "'a' | 'B'", "''"),
                ("{int?}", "None", "2 | 3"),
                ("{bool}", "True"),
            ]
        )
        cases = []
        for pattern in patterns + self.pick([[], ["_"]]):
            cases += [self.fill(f"case {pattern}:", scope, 1)]
            cases += indented(self.block(scope, depth, 1))
        return [self.fill(f"match {subject}:", scope, 1), *indented(cases)], scope

    def loop(self, scope, depth):
        kind, values = self.pick(
            [("int", "range(2)"), ("int", "range(3, -2, -3)"), ("int", "STEPS")]
            + [("float", "(0.5, -2.0)"), ("int", "range(0)"), ("Mood", "(Mood.CALM, Mood.ANGRY)")]
        )
        name = self.name("v")
        return self.turns([f"for {name} in {values}:"], scope.with_local(kind, name), scope, depth)

    def repeat(self, scope, depth):
        """A loop that runs in the database. Nothing else assigns its counter, so it ends."""
        name = self.name("n")
        head = self.pick(
            [
                f"{name} = {{int}} % 5\nwhile {name} > 0 and {{test}}:\n    {name} -= 1",
                f"{name} = 0\nwhile True:\n    {name} += 1\n    if {name} > 3:\n        break",
                f"for {name} in range({{int}} % 5):",
                f"for {name} in range({{int}} % 7, -1, {{int}} % 2 - 3):",
                f"for {name} in ROADS[{{int}} % 60]:",
            ]
        )
        inner = replace(scope, leaves=merged(scope.leaves, {"int": [name] * 3}))
        return self.turns(self.fill(head, scope, 1).split("\n"), inner, scope, depth)

    def turns(self, head, inner, scope, depth):
        inner = replace(inner, looping=True)
        before = self.leave(inner, depth)[0] if self.pick([False, True]) else []
        lines = [*head, *indented(before + self.block(inner, min(depth, 1), 2))]
        if self.pick([False, False, True]):
            lines += ["else:", *indented(self.block(scope, 0, 1))]
        return lines, scope

    def leave(self, scope, depth):
        way = self.pick([f"return {scope.result}", *["break", "break", "continue"] * scope.looping])
        template = f"if {{test}}:\n    {way}".rstrip()
        return self.fill(template, scope).split("\n"), scope

    def helper(self, forms):
        """A function, and the forms that call it. Some take the component and change it."""
        name, kind, paired = self.name("helper"), self.pick(KINDS), self.pick([False, True])
        result = f"{{{kind}}}, {{int}}" if paired else f"{{{kind}}}"
        scope = Scope({"int": ["a"], "float": ["b"]}, {}, forms, (), result)
        head, call = "a, b=0.5", self.pick(["{int}, {float}", "{int}", "b={float}, a={int}"])
        if self.pick([False, True]):
            head, call = f"s, {head}", f"s, {call}"
            scope = replace(scope, targets=merged(scope.targets, STATS.targets))
        body = [*self.block(scope, 1, 2, least=0), self.fill(f"return {result}", scope)]
        call = f"{name}({call})" + ("[0]" if paired else "")
        return [f"def {name}({head}):", *indented(body), ""], {kind: [call] * 6}

    def module(self):
        parameters = [STATS, *(p for p in PARAMETERS if self.pick([False, True, True]))]
        helpers = [self.helper(FORMS) for _ in range(self.pick([0, 1, 2]))]
        rounded = [f"s.rough = {form}" for form in TO_ROUNDING]
        scope = Scope(
            merged(*(p.targets for p in parameters)),
            merged(*(p.leaves for p in parameters)),
            merged(FORMS, *(p.forms for p in parameters), *(calls for _, calls in helpers)),
            (rounded, *(p.statements for p in parameters if p.statements)),
        )
        lines = [MODULE_VALUES, *(line for lines, _ in helpers for line in lines)]
        lines += [f"def rule({', '.join(p.declaration for p in parameters)}):"]
        return "\n".join(lines + indented(self.block(scope, 2, 6))) + "\n"


@st.composite
def programs(draw):
    """The text of a module that defines `rule`, without its imports."""
    return Writer(draw).module()
