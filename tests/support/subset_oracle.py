"""Runs a system as plain Python on plain dictionaries, and checks a real world against that.

Nothing here calls the library's executors, so it is an independent statement of their rules.
"""

import ast
import contextlib
import dataclasses
import enum
import importlib.util
import itertools
import math
import operator
from pathlib import Path
from types import SimpleNamespace

import pytest

from entitydb import App, Entity, TickError, Vec2, system
from reference_random import ReferenceRandom
from subset_types import (
    COMPONENTS,
    INT_MAX,
    INT_MIN,
    Active,
    Bundle,
    Clock,
    Maybe,
    Shield,
    Stats,
    Weather,
)

SEED, DT = 42, 0.1
IMPORTS = "import math\nfrom entitydb import *\nfrom subset_types import *\n"
_module_numbers = itertools.count()


class Verdict(enum.Enum):
    """What the promises say about one call of a system."""

    SUCCEEDS = "succeeds"
    FAILS = "fails"
    FAILS_COMPILED = "overflows on the way, which only a compiled system notices"
    UNPROMISED = "is outside the promises"


def load(directory, source):
    """Import `source` from a real file, because the compiler reads source text."""
    path = directory / f"game{next(_module_numbers)}.py"
    path.write_text(IMPORTS + source, encoding="utf-8")
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Watch(ast.NodeTransformer):
    """A copy of a module that notes intermediate values which the promises treat apart."""

    def __init__(self, module):
        self.notes = []
        self.names = {"_result": self.result, "_operate": self.operate, "sum": self.sum}
        tree = self.visit(ast.parse(Path(module.__file__).read_text(encoding="utf-8")))
        exec(compile(ast.fix_missing_locations(tree), "<watched>", "exec"), self.names)

    def result(self, value):
        if type(value) is int and not INT_MIN <= value <= INT_MAX:
            self.notes.append(Verdict.FAILS_COMPILED)
        elif type(value) is float and math.isnan(value):
            self.notes.append(Verdict.UNPROMISED)
        return value

    def operate(self, name, function, left, right):
        # Compiled, `int / int` converts both sides first, which differs only above 2**53.
        if (
            name == "Div"
            and not isinstance(left, tuple)
            and left / right != float(left) / float(right)
        ):
            self.notes.append(Verdict.UNPROMISED)
        value = function(left, right)
        infinite = [abs(x) == math.inf for x in (value, left, right) if type(value) is float]
        if name in ("Add", "Sub") and infinite == [True, False, False]:
            self.notes.append(Verdict.UNPROMISED)
        return self.result(value)

    def sum(self, terms, start=0):
        """Add from left to right, as compiled code does. From 3.12 Python's `sum` compensates."""
        total, seen = start, []
        for term in terms:
            total = self.operate("Add", operator.add, total, term)
            seen.append(term)
        if repr(total) != repr(sum(seen, start)):
            self.notes.append(Verdict.UNPROMISED)
        return total

    def visit_BinOp(self, node):
        self.generic_visit(node)
        function = ast.unparse(ast.BinOp(ast.Name("a"), node.op, ast.Name("b")))
        call = ast.parse(f"_operate({type(node.op).__name__!r}, lambda a, b: {function})")
        call.body[0].value.args += [node.left, node.right]
        return call.body[0].value

    def visit_AugAssign(self, node):
        current = ast.parse(ast.unparse(node.target), mode="eval").body
        return ast.Assign([node.target], self.visit(ast.BinOp(current, node.op, node.value)))

    def visit_Call(self, node):
        return ast.Call(ast.Name("_result", ast.Load()), [self.generic_visit(node)], [])

    visit_UnaryOp = visit_Call

    def visit_MatchValue(self, node):
        return node


def clone(value, **changes):
    """A copy of a component whose fields are all immutable, made quickly."""
    if isinstance(value, enum.Enum):
        return value
    made = object.__new__(type(value))
    vars(made).update(vars(value), **changes)
    return made


def clone_row(row):
    return {kind: clone(value) for kind, value in row.items()}


def stored(value):
    """A copy of a component as a save would hold it. Raises for what no save can hold."""
    if isinstance(value, enum.Enum):
        return value
    changes = {}
    for field in dataclasses.fields(value):
        item = getattr(value, field.name)
        if item is None and field.type in (int, float, bool, str, bytes, Vec2, Clock):
            raise ValueError(f"{field.name} is None")
        if item is not None and field.type in (float, float | None):
            item = changes[field.name] = float(item) + 0.0
            if not math.isfinite(item):
                raise ValueError(f"{field.name} is {item}")
        if item is not None and field.type in (Vec2, Vec2 | None):
            changes[field.name] = Vec2(*(float(part) + 0.0 for part in item))
            if not all(map(math.isfinite, item)):
                raise ValueError(f"{field.name} is {item}")
        if type(item) is bool and field.type in (int, int | None):
            changes[field.name] = int(item)
        if type(item) is int and not INT_MIN <= item <= INT_MAX:
            raise ValueError(f"{field.name} is {item}")
    return clone(value, **changes)


def parameters(rule):
    return rule.__code__.co_varnames[: rule.__code__.co_argcount]


class PlainCommands:
    def __init__(self):
        self.calls = []

    def spawn(self, *values):
        self.calls.append(("spawn", None, [stored(value) for value in values]))

    def add(self, entity, *values):
        self.calls.append(("add", entity, [stored(value) for value in values]))

    def remove(self, entity, *types):
        self.calls.append(("remove", entity, types))

    def despawn(self, entity):
        self.calls.append(("despawn", entity, ()))


class PlainWorld:
    """Entities as `{id: {type: value}}`, stepped by the rules in docs/systems.md."""

    def __init__(self, entities, tick, time):
        self.entities = {id: {type(v): stored(v) for v in row} for id, row in entities.items()}
        self.next_id = max(entities) + 1
        self.tick, self.time = tick, time

    def matching(self, rule):
        wanted = {Stats, *([Maybe] if "m" in parameters(rule) else [])}
        wanted |= {Bundle} if "bag" in parameters(rule) else set()
        return [id for id, row in self.entities.items() if wanted <= row.keys()]

    def call(self, rule, id):
        """The entity's components after `rule` and the commands it gave. Changes nothing."""
        row, commands = clone_row(self.entities[id]), PlainCommands()
        arguments = {
            "s": row[Stats],
            "m": row.get(Maybe),
            "shield": row.get(Shield),
            "bag": row.get(Bundle),
            "me": id,
            "weather": Weather(),
            "tick": SimpleNamespace(number=self.tick + 1, dt=DT, time=self.time + DT),
            "rng": ReferenceRandom(SEED, self.tick + 1, "rule", id),
            "cmd": commands,
        }
        rule(*(arguments[name] for name in parameters(rule)))
        return {kind: stored(value) for kind, value in row.items()}, commands.calls

    def fails(self, rule, id):
        try:
            self.call(rule, id)
        except (
            ArithmeticError,
            ValueError,
            TypeError,
            AttributeError,
            LookupError,
            AssertionError,
        ):
            return True
        return False

    def verdict(self, rule, watch, id):
        watch.notes.clear()
        self.fails(watch.names["rule"], id)
        if self.fails(rule, id):
            return Verdict.FAILS if Verdict.UNPROMISED not in watch.notes else Verdict.UNPROMISED
        return watch.notes[0] if watch.notes else Verdict.SUCCEEDS

    def step(self, rule, ids):
        calls = []
        for id in sorted(ids):
            self.entities[id], more = self.call(rule, id)
            calls += more
        for name, id, values in sorted(calls, key=lambda call: call[0] == "despawn"):
            self.apply(name, id, values)
        self.tick, self.time = self.tick + 1, self.time + DT

    def apply(self, name, id, values):
        if name == "spawn":
            name, id, self.next_id = "add", self.next_id, self.next_id + 1
            self.entities[id] = {}
        if id not in self.entities:
            return
        if name == "add":
            self.entities[id].update({type(value): value for value in values})
        elif name == "remove":
            self.entities[id] = {k: v for k, v in self.entities[id].items() if k not in values}
        else:
            del self.entities[id]
            for value in (value for row in self.entities.values() for value in row.values()):
                for reference in ("friend", "owner"):
                    if getattr(value, reference, None) == id:
                        setattr(value, reference, None)


def described(value):
    """Fields as `repr`, which tells 1 from 1.0 from True and 0.0 from -0.0."""
    if isinstance(value, enum.Enum):
        return value
    fields = {field.name: repr(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return {name: text for name, text in fields.items() if name != "rough"}


def assert_same(world, plain, before):
    def where(id):
        return f"tick {plain.tick}, entity {id}, which was {before.get(id)}"

    actual = {id: {} for (id,) in world.query(Entity)}
    for kind in COMPONENTS:
        for id, value in world.query(Entity, kind) if kind is not Active else ():
            actual[id][kind] = value
    assert (world.tick, list(actual)) == (plain.tick, list(plain.entities))
    for id, row in plain.entities.items():
        got = {kind: described(value) for kind, value in actual[id].items()}
        assert got == {kind: described(value) for kind, value in row.items()}, where(id)
        if Stats in row:
            expected = pytest.approx(row[Stats].rough, rel=1e-12, abs=1e-300)
            assert actual[id][Stats].rough == expected, where(id)


class Undo(Exception):
    """Ends a transaction without its writes."""


@contextlib.contextmanager
def rolled_back(world):
    with contextlib.suppress(Undo), world.transaction():
        yield
        raise Undo


class Trial:
    """One module's `rule` in one real world, checked tick by tick against plain Python.

    With `undo`, all of it is rolled back, so that the next trial need not create a save.
    """

    def __init__(self, module, target, python, rows, may_fold=False, undo=False):
        self.may_fold = may_fold
        self.module, self.python, self.watch = module, python, Watch(module)
        rule = system(having=[Active])(module.rule)
        app = App(systems=[rule], components=COMPONENTS, resources=[Weather()], dt=DT)
        self.exits = contextlib.ExitStack()
        self.world = self.exits.enter_context(app.open(target, seed=SEED, python=python))
        if undo:
            self.exits.enter_context(rolled_back(self.world))
        with self.world.transaction():
            for (id,) in list(self.world.query(Entity)):
                self.world.despawn(id)
            entities = {self.world.spawn(*row): row for row in rows}
        time = 0.0
        for _ in range(self.world.tick):
            time += DT
        self.plain = PlainWorld(entities, self.world.tick, time)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.exits.close()

    def set_module_values(self, values):
        vars(self.module).update(values)
        self.watch.names.update(values)

    def activate(self, ids):
        active = {id for (id,) in self.world.query(Entity).having(Active)}
        with self.world.transaction():
            for id in active - set(ids):
                self.world.remove(id, Active)
            for id in set(ids) - active:
                self.world.add(id, Active())

    def tick(self, most_failures=None):
        """Fail a tick for each entity that should, then step the rest. Gives their verdicts."""
        rule, plain = self.module.rule, self.plain
        verdicts = {id: plain.verdict(rule, self.watch, id) for id in plain.matching(rule)}
        fatal = {Verdict.FAILS} if self.python else {Verdict.FAILS, Verdict.FAILS_COMPILED}
        failing = [id for id, verdict in verdicts.items() if verdict in fatal]
        # The Python executor is plain Python in mid-calculation, so it needs no exemptions.
        if self.python:
            passing = [id for id in verdicts if not plain.fails(rule, id)]
        else:
            passing = [id for id, verdict in verdicts.items() if verdict is Verdict.SUCCEEDS]
        passing += [id for id in plain.entities if id not in verdicts]
        for id in failing[:most_failures]:
            self.activate([*passing, id])
            try:
                self.world.step()
            except TickError as error:
                assert "rule" in str(error)
                continue
            # Constants are folded in Python, so an overflow among them may give Python's result.
            if not (self.may_fold and verdicts[id] is Verdict.FAILS_COMPILED):
                pytest.fail(f"entity {id} {verdicts[id].value}: {plain.entities[id]}")
            before = {id: clone_row(row) for id, row in plain.entities.items()}
            plain.step(rule, sorted(other for other in [*passing, id] if other in verdicts))
            assert_same(self.world, plain, before)
            return list(verdicts.values())
        before = {id: clone_row(row) for id, row in plain.entities.items()}
        self.activate(passing)
        self.world.step()
        plain.step(rule, [id for id in passing if id in verdicts])
        assert_same(self.world, plain, before)
        return list(verdicts.values())
