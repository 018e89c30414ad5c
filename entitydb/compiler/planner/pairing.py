"""What the strategies for look-ups share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from entitydb.compiler.ir.nodes import Node
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Plan, Step
from entitydb.compiler.ir.program import Lookup
from entitydb.compiler.ir.relations import (
    Call,
    Function,
    Join,
    LookupJoin,
    Match,
    Nodes,
    Project,
    Read,
    Relation,
    spine,
)
from entitydb.compiler.planner.context import Planning, store


@dataclass
class Pairing:
    """One look-up that is being planned. A strategy adds to `steps`, which run before its rows."""

    plan: Plan
    p: Planning
    join: LookupJoin
    steps: list[Step]

    @property
    def lookup(self) -> Lookup:
        return self.join.lookup

    @property
    def match(self) -> Match:
        source = spine(self.join.other)[0]
        assert isinstance(source, Match)
        return source

    @property
    def after_match(self) -> list[Relation]:
        """The filters, inner look-ups and checks that each pair goes through."""
        return spine(self.join.other)[1:]

    @property
    def caller_keys(self) -> Nodes:
        assert self.lookup.scope.parent
        return tuple(self.lookup.scope.parent.keys)

    @property
    def row_keys(self) -> Nodes:
        """The names that the rows have for `caller_keys`."""
        return tuple(self.lookup.scope.keys[:-1])

    def store_callers(self, inputs: Iterable[Node], rows: Relation | None = None) -> Read:
        """Store the callers with these values, and whether each asks."""
        temp = self.p.temp("callers", self.caller_keys)
        columns = [self.plan.me, self.lookup.path, *inputs]
        return store(self.steps, temp, rows or self.join.input, columns)

    def answered(self, callers: Relation, tables: Iterable[Read]) -> Relation:
        """Give each caller its row of each table, or None in each column. They have `row_keys`."""
        for table in tables:
            names = {key: self.p.variable("key", key.type) for key in self.row_keys}
            keys = zip(names.values(), self.caller_keys, strict=True)
            on = tuple(self.p.test(Op.EQUAL, *pair) for pair in keys)
            columns = tuple((names.get(column, column), column) for column in table.columns)
            callers = Join(callers, Project(table, columns), on, outer=True)
        return callers


def reductions(lookup: Lookup, names: Sequence[Node], terms: Sequence[Node]) -> tuple[Call, ...]:
    """Give the aggregate of each output. Floats are added in the order that Python would."""
    calls = []
    for (how, _), name, term in zip(lookup.outputs, names, terms, strict=True):
        order = (lookup.place,) if how == "sum" and term.type.kind == "float" else ()
        calls.append(Call(name, Function(how), term, order=order))
    return tuple(calls)
