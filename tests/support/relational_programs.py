"""Random games whose systems relate entities, and the types that they use.

No generated system can fail: divisions are guarded, stored numbers are kept small, and floats are
multiples of 1/2, so that their sums are exact in any order.
"""

import enum

from entitydb import Entity, Vec2, component, enum_component, event, field, resource


@component(space=("x", "y"))
class Pos:
    x: float
    y: float


@component(space=("x", "y"), unique=("y", "x"))
class Spot:
    x: int
    y: int


@component
class Unit:
    team: int = field(default=0, index=True)
    hp: int = 0
    charge: float = 0.0
    name: str = "a"
    friend: Entity | None = None
    home: Vec2 = Vec2(0, 0)
    aim: Vec2 | None = None


@component
class Shield:
    n: int


@component
class Tag:
    pass


@component
class Food:
    pass


@enum_component
class Mode(enum.Enum):
    IDLE = 1
    BUSY = 2


@component
class Trace:
    """A hash of all that an entity's systems computed, so that no result is overwritten unseen."""

    hash: int = 0
    child: Entity | None = None


@resource
class Rules:
    size: float = 8.0
    reach: float = 2.5
    bonus: int = 2


@event
class Hit:
    amount: int
    source: Entity | None = None


COMPONENTS = [Pos, Spot, Unit, Shield, Tag, Food, Mode, Trace]
HEADER = "from relational_programs import *\n"
PARAMETERS = (
    "e0: Entity, p0: Pos, u0: Unit, s0: Shield | None, trace: Trace, rules: Rules, tick: Tick, "
    "rng: Random, cmd: Commands, q: Query[Entity, Pos, Unit, Shield | None], "
    "offers: Query[Entity, Pos, Unit, Shield | None]"
)
FILTERS = ["Tag", "Shield", "Mode.IDLE", "Mode.BUSY", "Mode", "Food"]


def population(rng):
    rows, spots = [], rng.sample([Spot(x, y) for x in range(4) for y in range(4)], 16)
    for entity in range(1, rng.randint(8, 14)):
        friend = rng.choice([None, rng.randint(1, entity - 1)]) if entity > 1 else None
        unit = Unit(
            rng.randint(0, 2), rng.randint(-2, 5), rng.randint(-4, 4) / 2, rng.choice("aBé"), friend
        )
        pos = Pos(rng.randint(-4, 8) / 2, rng.randint(-1, 3))
        unit.home, unit.aim = Vec2(pos.y / 2, unit.team), rng.choice([None, Vec2(pos.y, 1)])
        extras = [Shield(rng.randint(0, 2)), Tag(), rng.choice(list(Mode))]
        row = [part for part in (pos, unit, spots.pop()) if rng.random() < 0.92]
        row += [part for part in extras if rng.random() < 0.6]
        rows.append([*row, Trace() if rng.random() < 0.7 else Food()])
    return rows


def indented(lines):
    return [f"    {line}" for line in lines]


class Writer:
    """`rows` lists the rows in scope; row n is `en, pn, un, sn`, and row 0 is the caller."""

    def __init__(self, rng):
        self.rng, self.names, self.handler, self.may_draw = rng, 0, False, True

    def drawless(self, write):
        """Write what is evaluated twice, or comes before `nearest`."""
        before, self.may_draw = self.may_draw, False
        text = write()
        self.may_draw = before
        return text

    def drawn(self, *options):
        return options if self.may_draw else ()

    def pick(self, *options):
        option = self.rng.choice(options)
        return option() if callable(option) else option

    def row(self, rows):
        return rows[-1] if self.rng.random() < 0.6 else self.rng.choice(rows)

    def new_row(self):
        self.names += 1
        return self.names, ", ".join(f"{letter}{self.names}" for letter in "epus")

    def integer(self, rows, depth=1):
        n = self.row(rows)
        simple = [f"u{n}.hp", f"u{n}.team", f"(s{n}.n if s{n} else -1)"] * 2
        simple += [f"e{n}", "1", "rules.bonus", "tick.number"]
        simple += ["hit.amount"] * 2 * (self.handler and 0 in rows)
        if not depth or self.rng.random() < 0.5:
            return self.pick(*simple)
        a, b = self.integer(rows, depth - 1), self.drawless(lambda: self.integer(rows, depth - 1))
        return self.pick(
            *self.drawn(f"({a} + rng.randint(0, 9))"),
            f"({a} + {b})",
            f"({a} * {b})",
            f"({a} // {b} if {b} else 0)",
            lambda: f"({a} if {self.test(rows, depth - 1)} else {b})",
            lambda: self.aggregate(rows, depth - 1),
        )

    def real(self, rows):
        n, m = self.row(rows), self.row(rows)
        return self.pick(
            f"p{n}.x",
            f"u{n}.charge",
            f"(p{n}.y - p{m}.x)",
            f"(u{n}.charge * u{m}.hp)",
            lambda: f"{self.vector(rows)}.x",
        )

    def vector(self, rows):
        n, m = self.row(rows), self.row(rows)
        return self.pick(f"u{n}.home", f"(u{n}.aim or u{m}.home)", f"(u{n}.home * 2 - (p{m}.x, 1))")

    def test(self, rows, depth=1):
        n, m = rows[-1], self.rng.choice(rows[:-1] or rows)
        return self.pick(
            f"u{n}.team == u{m}.team",
            f"u{n}.team != u{m}.team",
            f"u{n}.hp > 0",
            f"u{n}.aim == u{m}.aim",
            *self.drawn("rng.random() < 0.6", f"(u{n}.hp > 1 or rng.random() < 0.5)"),
            f"u{n}.friend == e{m}",
            f"u{n}.friend != u{m}.friend",
            f"u{n}.name <= u{m}.name",
            f"s{n} is not None",
            f"(s{n} is None or s{n}.n > u{m}.team)",
            f"(u{n}.hp != 0 and 7 % u{n}.hp < 2)",
            lambda: f"{self.integer(rows, depth)} < {self.integer(rows, 0)}",
            lambda: f"{self.real(rows)} <= {self.real(rows)}",
        )

    def key(self, rows):
        n = rows[-1]
        return self.pick(
            f"-u{n}.hp",
            *self.drawn("rng.randint(0, 3)"),
            f"u{n}.name",
            f"u{n}.friend",
            f"u{n}.home",
            f"(s{n} is None, -e{n})",
            lambda: self.real(rows),
            lambda: f"({self.integer(rows, 0)}, {self.real(rows)})",
        )

    def weight(self, rows):
        return self.pick(lambda: self.test(rows, 0), lambda: f"abs({self.real(rows)})")

    def function(self, rows, body):
        n, names = self.new_row()
        return f"lambda {names}: {body([*rows, n])}"

    def search(self, rows, radius="", centre=None):
        n = self.row(rows)
        centre = centre or self.pick(
            f"p{n}", f"p{n}", f"(p{n}.y, u{n}.hp)", "(0, 1.5)", f"u{n}.home"
        )
        metric = self.pick("", "", ", metric='manhattan'", ", metric='chebyshev'")
        wrap = self.pick("", "", ", wrap=(rules.size, 3)", ", wrap=(2.5, 4.0)")
        wrap = self.pick(wrap, wrap, ", wrap=(4, None)", ", wrap=(None, rules.size)")
        return f"{centre}{radius}{metric}{wrap}"

    def spot(self, rows):
        return f"x={self.integer(rows, 0)} % 5, y={self.pick(f'u{self.row(rows)}.team', '1')}"

    def filters(self):
        a, b = self.rng.sample(FILTERS, 2)
        return self.pick("", "", "", f".having({a})", f".without({a})", f".any_of({a}, {b})")

    def query(self, rows, depth, ordered=True, limited=True, grids=True):
        chance, text = self.rng.random, "q" + self.filters()
        if chance() < 0.3:
            radius = self.pick("0", "2", "rules.reach", f"u{self.row(rows)}.hp", "100.0")
            on_grid = grids and chance() < 0.5
            centre = f"Spot({self.spot(rows)})" if on_grid else None
            text += ".having(Spot)" * on_grid
            text += f".within({self.search(rows, f', {radius}', centre)})"
        for _ in range(self.pick(0, 1, 1, 2)):
            text += f".where({self.function(rows, lambda inner: self.test(inner, depth))})"
        for _ in range(self.pick(0, 0, 0, 1, 1, 2) * ordered):
            text += f".order_by({self.function(rows, self.key)})"
        if limited and chance() < 0.2:
            text += f".limit({self.pick('0', '1', '3', f'u{self.row(rows)}.team')})"
        return text

    def aggregate(self, rows, depth):
        query, (n, names) = self.query(rows, depth), self.new_row()
        inner = [*rows, n]
        over = f"for {names} in {query}" + self.pick("", lambda: f" if {self.test(inner, depth)}")
        how = self.pick("min", "max")
        return self.pick(
            f"{query}.count()",
            lambda: f"sum({self.integer(inner, depth)} {over})",
            lambda: f"int(2 * sum({self.real(inner)} {over}))",
            lambda: f"int(sum(({self.vector(inner)} {over}), Vec2(1, 0)).dot((2, 6)))",
            lambda: f"int({self.pick('any', 'all')}({self.test(inner, depth)} {over}))",
            lambda: f"{how}(({self.integer(inner, depth)} {over}), default=-7)",
            lambda: f"int(2 * {how}(({self.real(inner)} {over}), default=9.5))",
            lambda: f"int({how}((u{n}.name {over}), default='') == 'a')",
        )

    def command(self, rows):
        n = self.row(rows)
        whom = self.pick(f"e{n}", f"e{n}", f"u{n}.friend", "hit.source" if self.handler else "e0")
        number = f"{self.integer(rows, 0)} % 5"
        return self.pick(
            f"cmd.add({whom}, Shield({number}))",
            f"cmd.add({whom}, Tag(), Mode.BUSY if u{n}.hp > 1 else Mode.IDLE)",
            f"cmd.remove({whom}, {self.pick('Shield', 'Tag', 'Mode')})",
            f"cmd.emit(Hit({number}, e{n}), to={whom}) if (e0 + e{n}) % 3 == 0 else None",
            f"cmd.emit(Hit({number})) if e0 + e{n} == 4 else None",
            f"cmd.despawn({whom}) if (e0 + 2 * e{n}) % 7 == 0 else None",
            f"cmd.spawn(Shield({number}), ChildOf(e{n}))",
            f"cmd.emit(Hit({number}), to={whom}, delay=u{n}.hp % 3) if e{n} % 2 else None",
        )

    def birth(self, rows, looping):
        """A spawn, and uses of its stand-in."""
        n, kid = self.row(rows), f"kid{self.new_row()[0]}"
        spawn, test = f"cmd.spawn(Shield(e{n} % 5))", f"(e0 + e{n}) % 3 == 0"
        uses = [
            f"cmd.add({kid}, Tag())",
            f"cmd.remove({kid}, Shield)",
            f"cmd.despawn({kid}) if e{n} % 2 else None",
            f"cmd.spawn(Unit(friend={kid}))",
            f"cmd.emit(Hit(1, {kid}), to=e{n}, delay=e0 % 2) if {test} else None",
        ]
        lines = [f"{kid} = {spawn} if {test} else {self.pick('None', f'e{n}', spawn)}"]
        lines += self.rng.sample(uses, 2)
        if not looping and self.rng.random() < 0.5:
            query, (m, names) = self.query(rows, 0), self.new_row()
            lines += [f"for {names} in {query}:", f"    cmd.spawn(Unit(hp=e{m}, friend={kid}))"]
        return lines + [f"trace.child = {kid}"] * (not looping)

    def loop(self, rows, depth):
        query, (n, names) = self.query(rows, depth), self.new_row()
        return [f"for {names} in {query}:", *indented(self.block([*rows, n], depth, True))]

    def repeat(self, rows, depth, looping):
        """A loop that runs in the database, for up to two turns."""
        name, turns = f"k{self.new_row()[0]}", f"{self.integer(rows, 0)} % 3"
        head = self.pick(
            [f"for {name} in range({turns}):"],
            [f"{name} = {turns}", f"while {name}:", f"    {name} -= 1"],
        )
        leaving = self.pick([], [f"if {name} == {self.integer(rows, 0)}:", "    break"])
        return [*head, *indented([*self.block(rows, depth, looping), *leaving])]

    def one_row(self, rows, depth, looping, call=None):
        call = call or self.pick(
            lambda: f"{self.query(rows, depth)}.first()",
            lambda: self.drawless(
                lambda: (
                    f"{self.query(rows, depth, True, False, False)}.nearest({self.search(rows)})"
                )
            ),
            lambda: f"rng.choice({self.query(rows, depth)})",
            lambda: (
                f"rng.choice({self.query(rows, depth)}, weight={self.function(rows, self.weight)})"
            ),
            lambda: self.best_row(rows, self.query(rows, depth)),
            lambda: f"{self.query(rows, depth, False, False)}.get(u{self.row(rows)}.friend)",
            lambda: f"{self.query(rows, depth, False, False)}.get({self.integer(rows, 0)})",
            lambda: f"{self.query(rows, depth, False, False)}.find(Spot, {self.spot(rows)})",
        )
        n, names = self.new_row()
        body = [f"{names} = row{n}", f"total += e{n}", *self.block([*rows, n], depth, looping)]
        return [f"row{n} = {call}", f"if row{n} is not None:", *indented(body)]

    def best_row(self, rows, source):
        n, names = self.new_row()
        key = self.pick(
            f"u{n}.name",
            f"(s{n} is None, rng.randint(0, 3))",
            lambda: self.real([*rows, n]),
            lambda: self.integer([*rows, n], 0),
        )
        unpacked = f"lambda row: (lambda {names}: {key})(*row)"
        return f"{self.pick('min', 'max')}({source}, key={unpacked}, default=None)"

    def listed(self, rows, depth, looping):
        """A list over a query, a statement that may change what it was made of, and its uses."""
        query, (n, names) = self.query(rows, depth), self.new_row()
        name, test = f"some{n}", self.test([*rows, n], depth)
        made = self.pick(f"list({query})", f"[({names}) for {names} in {query} if {test}]")
        m, others = self.new_row()
        dice = f"(rng.randint(0, 3), e{m}) for {others} in {name}"
        joined = self.pick(f"[(2, 1)] + [{dice}]", f"[*({dice}), (2, rng.randint(1, 9))]")
        uses = [
            lambda: [f"total += sum({self.pick('min', 'max', 'rng.choice')}({joined}))"],
            lambda: [f"total += sum(a * b for a, b in {joined} if rng.random() < 0.7)"],
            lambda: [f"total += ({joined})[-1][1] + rng.sample({joined}, 1)[0][0]"],
            lambda: [f"total += sum(max(({dice}), default=(0, 0)))"],
            lambda: [f"total += sum(rng.choice([{dice}])) if {name} else 0"],
            lambda: [f"total += len({name})"],
            lambda: [f"total += sum({self.integer([*rows, m], 0)} for {others} in {name})"],
            lambda: [f"total += any([{self.test([*rows, m], 0)} for {others} in {name}])"],
            lambda: [f"for {others} in {name}:", *indented(self.block([*rows, m], depth, True))],
            lambda: self.one_row(rows, depth, looping, f"rng.choice({name}) if {name} else None"),
            lambda: self.one_row(rows, depth, looping, self.best_row(rows, name)),
        ]
        lines = [f"{name} = {made}", *self.statement(rows, 0, looping)]
        return lines + [line for use in self.rng.sample(uses, 2) for line in use()]

    def claim(self):
        test = self.pick("", lambda: f".where({self.function([], lambda r: self.test(r, 0))})")
        key = self.pick("", lambda: f".order_by({self.function([], self.key)})")
        alike = f"offers{self.filters()}{test}{key}"
        query = self.pick(alike, lambda: "offers" + self.query([0], 1, limited=False)[1:])
        same = self.pick("", "", "same=Shield(u0.team)", "same=Mode.IDLE", "same=Tag()")
        call = f"{query}.claim({same})"
        lines = self.one_row([0], 0, False, call)
        return self.pick(lines, [f"if {self.test([0], 0)}:", *indented(lines)])

    def statement(self, rows, depth, looping):
        options = [
            lambda: [f"total {self.pick('+=', '-=')} {self.integer(rows, depth)}"],
            lambda: [f"weight += {self.real(rows)}"],
            lambda: [f"pull {self.pick('+=', '-=')} {self.vector(rows)}"],
            lambda: [f"least = min(least, {self.integer(rows, 0)})"],
            lambda: [self.command(rows)],
            lambda: [self.command(rows)],
            lambda: self.birth(rows, looping),
            lambda: ["total += rng.randint(0, 9)"],
            lambda: [
                f"total += max(e{self.row(rows)}, 3, {self.integer(rows, 0)}, key=lambda n: n % 4)"
            ],
        ]
        if looping:
            options.append(lambda: [f"if {self.test(rows, 0)}:", "    continue"])
        else:
            options += [
                lambda: [f"u0.hp = (total + {self.integer(rows, 0)}) % 7 - 2"],
                lambda: [f"p0.x = ({self.integer(rows, 0)} % 9) / 2"],
                lambda: [f"u0.aim = {self.vector(rows)} if {self.test(rows, 0)} else None"],
            ]
        if depth:
            options += [
                lambda: self.loop(rows, depth - 1),
                lambda: self.listed(rows, depth - 1, looping),
                lambda: self.one_row(rows, depth - 1, looping),
                lambda: self.repeat(rows, depth - 1, looping),
                lambda: [f"total += {self.aggregate(rows, depth - 1)}"],
                lambda: [
                    f"if {self.test(rows, 0)}:",
                    *indented(self.block(rows, depth - 1, looping)),
                ],
            ] * (1 if looping else 4)
        return self.pick(*options)

    def block(self, rows, depth, looping):
        count = self.rng.randint(1, 2)
        return [line for _ in range(count) for line in self.statement(rows, depth, looping)]

    def system(self, name):
        kind = self.pick("plain", "plain", "claim", "handler", "removed")
        self.handler = kind == "handler"
        more = {"handler": ", hit: Hit", "removed": ", lost: Removed[Shield]"}.get(kind, "")
        option = self.pick(*[""] * 5, "having=[Tag]", "without=[Mode.BUSY]", "changed=[Unit]")
        start = "lost.value.n" if kind == "removed" else "0"
        body = [f"total, weight, least, pull = {start}, 0.0, 99, Vec2(0, 0)"]
        body += self.claim() if kind == "claim" else []
        body += self.block([0], self.pick(1, 1, 2), False)
        body += ["weight += pull.dot((3, 5))"]
        body += ["total += rng.randint(0, 999)"] * self.pick(0, 1)  # which shows the count of draws
        body += ["trace.hash = (trace.hash * 31 + total + int(weight * 14) + least * 11) % 1000003"]
        return [f"@system({option})", f"def {name}({PARAMETERS}{more}):", *indented(body), ""]


def game(rng, count):
    """The source of a module whose `SYSTEMS` lists that many systems."""
    writer, names = Writer(rng), [f"rule{number}" for number in range(count)]
    lines = [line for name in names for line in writer.system(name)]
    return HEADER + "\n".join([*lines, f"SYSTEMS = [{', '.join(names)}]", ""])
