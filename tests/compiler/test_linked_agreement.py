"""Generated systems that follow, make and break links give one world in both executors.

ENTITYDB_TEST_EXAMPLES=300 runs more games, and a different set for each number.
"""

import os
import random

from hypothesis import Phase, given, note, seed, settings
from hypothesis import strategies as st

from entitydb import App, ChildOf, Entity
from relational_programs import COMPONENTS, HEADER, Hit, Rules, Writer, indented, population
from subset_oracle import load

EXAMPLES = int(os.environ.get("ENTITYDB_TEST_EXAMPLES", "2"))
LINKS = """
from entitydb import Link

@component(symmetric=True)
class Bond(Link):
    n: int

@component
class Arc(Link):
    n: int
"""


class LinkWriter(Writer):
    """Beside `q`, its systems have `Bond_q` and `Arc_q`, whose rows end with the link."""

    def linked(self, rows, kind=None):
        n, chains = self.row(rows), kind is None
        start = self.pick(f"e{n}", f"e{n}", f"e{rows[0]}", f"u{n}.friend", "2")
        depth = self.pick("", "", "None", "2", f"u{n}.team", f"u{n}.friend") if chains else ""
        kind, end = (
            kind or self.pick("Bond", "Bond", "Arc", "ChildOf"),
            self.pick("source", "target"),
        )
        return f".linked({kind}, {end}={start}{depth and f', depth={depth}'})"

    def query(self, rows, *arguments, **options):
        steps = "".join(self.linked(rows) for _ in range(self.pick(0, 1, 1, 1, 1, 2)))
        return f"q{steps}{super().query(rows, *arguments, **options)[1:]}"

    def command(self, rows):
        kind, a, b = self.pick("Bond", "Arc"), self.row(rows), self.rng.choice(rows)
        return self.pick(
            f"cmd.link({kind}(e{a}, e{b}, {self.integer(rows, 0)} % 5))",
            f"cmd.link({kind}(e{b}, u{a}.friend or e{a}, u{b}.hp))",
            f"cmd.link({kind}(e{a}, cmd.spawn(Tag()), 1)) if (e{a} + e{b}) % 4 == 0 else None",
            f"cmd.unlink({kind}, e{a}, e{b}) if (e{a} + e{b}) % 2 else None",
            f"cmd.unlink({kind}, u{a}.friend, e{b})",
            super().command(rows),
        )

    def with_links(self, rows, depth):
        kind, (n, names) = self.pick("Bond", "Arc"), self.new_row()
        query, names = f"{kind}_q{self.linked(rows, kind)}{self.filters()}", f"{names}, k{n}"
        query += self.pick("", "", f".where(lambda {names}: k{n}.n > u{n}.team)")
        query += self.pick("", "", f".order_by(lambda {names}: -k{n}.n)")
        term = f"k{n}.n * e{n} + k{n}.source"
        if self.rng.random() < 0.3:
            return [f"total += sum({term} for {names} in {query})"]
        body = [f"total += {term}", *self.block([*rows, n], depth, True)]
        if self.rng.random() < 0.5:
            return [f"for {names} in {query}:", *indented(body)]
        one = self.pick(f"{query}.first()", f"{query}.get(u{rows[0]}.friend)")
        one = self.pick(one, f"{query}.nearest({self.search(rows)})")
        one = f"rng.choice({query})" if rows == [0] and self.rng.random() < 0.3 else one
        return [f"row{n} = {one}", f"if row{n}:", *indented([f"{names} = row{n}", *body[:1]])]

    def statement(self, rows, depth, looping):
        if depth and self.rng.random() < 0.3:
            return self.with_links(rows, depth - 1)
        return super().statement(rows, depth, looping)

    def system(self, name):
        decorator, signature, *body = super().system(name)
        more = (f"{k}_q: Query[Entity, Pos, Unit, Shield | None, {k}]" for k in ("Bond", "Arc"))
        return [decorator, f"{signature.removesuffix('):')}, {', '.join(more)}):", *body]


def play(game, rows, number, target=":memory:", python=False):
    rng, kinds, states = random.Random(number), [*COMPONENTS, ChildOf, game.Bond, game.Arc], []
    app = App(systems=[game.first, game.second], components=kinds, resources=[Rules()])
    with app.open(target, seed=7, python=python) as world:
        ids = world.spawn_many(rows)
        for entity in ids:
            for kind in (game.Bond, game.Bond, game.Arc, game.Arc):
                world.link(kind(entity, rng.choice(ids), rng.randint(0, 4)))
        for entity in ids[1::2]:
            world.add(entity, ChildOf(rng.choice(ids)))
            world.emit(Hit(entity % 4, ids[-1]), to=entity)
        for _ in range(2):
            world.step()
            states += [list(world.query(Entity, kind)) for kind in kinds]
    return states


def test_compiled_systems_agree_with_the_python_executor(tmp_path, new_target):
    @seed(EXAMPLES)
    @settings(max_examples=EXAMPLES, phases=[Phase.generate])
    @given(st.integers(0, 2**32))
    def check(number):
        rng = random.Random(number)
        writer, rows = LinkWriter(rng), population(rng)
        source = HEADER + LINKS + "\n".join(writer.system("first") + writer.system("second"))
        note(source)
        game = load(tmp_path, source)
        assert play(game, rows, number, new_target()) == play(game, rows, number, python=True)

    check()
