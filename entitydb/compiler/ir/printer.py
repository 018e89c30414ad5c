"""Write a plan for people to read: each step, under the chain of relations that feeds it."""

from collections.abc import Iterable, Iterator
from enum import Enum
from itertools import islice

from entitydb.compiler.ir import plan as steps
from entitydb.compiler.ir import relations
from entitydb.compiler.ir.access import access
from entitydb.compiler.ir.nodes import Node
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.relations import Call, JoinKind, Relation, Temp, spine

_MOST_TOKENS = 60  # of one expression; before staging, one may be exponentially long
_JOINS = (
    relations.Join,
    relations.SemiJoin,
    relations.LookupJoin,
    relations.LoopJoin,
    relations.InRounds,
)
_JOIN_VERBS = {JoinKind.NESTED: "nested join", JoinKind.PROBE: "probe", JoinKind.LATEST: "seek"}
_INFIX = {
    **dict.fromkeys((Op.ADD, Op.CHECKED_ADD, Op.CONCATENATE), "+"),
    **dict.fromkeys((Op.SUBTRACT, Op.CHECKED_SUBTRACT), "-"),
    **dict.fromkeys((Op.MULTIPLY, Op.CHECKED_MULTIPLY, Op.TIMES), "*"),
    **dict.fromkeys((Op.QUOTIENT, Op.OVER, Op.CHECKED_OVER), "/"),
    **dict.fromkeys((Op.REMAINDER, Op.FLOOR_REMAINDER, Op.MODULO), "%"),
    **dict.fromkeys((Op.AND, Op.ALL), "and"),
    **dict.fromkeys((Op.OR, Op.ANY), "or"),
    **{op: op.value for op in (Op.EQUAL, Op.UNEQUAL, Op.LESS, Op.AT_MOST, Op.GREATER, Op.AT_LEAST)},
}


def printed(plan: steps.Plan) -> str:
    reads, writes, despawns = access(plan)
    lines = [f"reads: {_listed(sorted(reads))}", f"writes: {_listed(sorted(writes))}"]
    if despawns:
        lines[-1] += ", and whatever hangs on the despawned"
    return "\n".join([*lines, *_Printer(plan).lines(plan.steps)])


def _listed(texts: Iterable[str]) -> str:
    return ", ".join(texts) or "nothing"


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"    {line}" for line in lines)


def _temp(temp: Temp) -> str:
    return f"{temp.purpose}{temp.number}"


class _Printer:
    """Writes an expression by its name wherever the rows in hand offer it."""

    def __init__(self, plan: steps.Plan) -> None:
        self.graph = plan.graph
        self.outer: frozenset[Node] = frozenset()
        self.offered: frozenset[Node] = frozenset()

    def lines(self, listed: Iterable[steps.Step]) -> Iterator[str]:
        for step in listed:
            if isinstance(step, steps.Action):
                self.outer = step.outer.offers if isinstance(step, steps.Annotate) else frozenset()
                rows = list(self.relation(step.rows))
                yield self._action(step)
                yield from _indented(rows)
            elif isinstance(step, steps.Clear):
                yield f"clear {_temp(step.temp)}"
            elif isinstance(step, steps.Block):
                why = step.why if isinstance(step, steps.If | steps.Repeat) else "with an index"
                yield f"{why}:"
                yield from _indented(self.lines(step.steps))

    def _action(self, step: steps.Action) -> str:
        verb = type(step).__name__.lower()
        match step:
            case steps.Fill():
                return f"fill {_temp(step.temp)}: {self._columns((c, c) for c in step.columns)}"
            case steps.Annotate():
                return f"annotate {_temp(step.outer.temp)}: {self._values(step.columns)}"
            case steps.Write():
                values = _listed(f"{name} = {self._value(node)}" for name, node in step.values)
                return f"{verb} {step.table.name}: {values}"
            case steps.Delete():
                return f"delete {step.table.name}: {self._value(step.key)}"
            case _:
                return f"{verb}: {self._values(step.expressions)}"

    def relation(self, relation: Relation) -> Iterator[str]:
        """Yield a line for each node, in the order that rows pass through them."""
        for node in spine(relation):
            branches: tuple[Relation, ...] = ()
            self.offered = node.input.offers if isinstance(node, relations.Derived) else frozenset()
            if isinstance(node, _JOINS):
                branches = (node.other,)
                self.offered |= node.other.offers
            elif isinstance(node, relations.Union):
                branches = node.branches
            yield self._node(node)
            for branch in branches:
                yield from _indented(self.relation(branch))
        self.offered = relation.offers

    def _node(self, node: Relation) -> str:
        verb = type(node).__name__.lower()
        match node:
            case relations.Scan():
                return f"scan {node.table}"
            case relations.Read():
                return f"read {_temp(node.temp)}"
            case relations.Match():
                return f"match {_listed(table.name for table in node.selection.tables)}"
            case relations.Project():
                return f"{'extend' if node.extends else verb}: {self._columns(node.columns)}"
            case relations.Aggregate() if node.groups:
                calls = _listed(map(self._call, node.calls))
                return f"aggregate by {self._values(node.groups)}: {calls}"
            case relations.Window() | relations.Aggregate():
                return f"{verb}: {_listed(map(self._call, node.calls))}"
            case relations.Fence():
                return f"fence: {self._values(node.columns)}"
            case relations.Join():
                verb = _JOIN_VERBS.get(node.kind, verb)
                verb = f"outer {verb}" if node.outer else verb
            case relations.SemiJoin() if node.negated:
                verb = "antijoin"
        return f"{verb}: {self._values(node.expressions)}" if node.expressions else verb

    def _call(self, call: Call) -> str:
        argument = self._value(call.argument) if call.argument else ""
        text = f"{self._name(call.name)} = {call.function}({argument})"
        if call.partition:
            text += f" within ({self._values(call.partition)})"
        if call.order:
            text += f" {'down' if call.descending else 'up'} ({self._values(call.order)})"
        return text

    def _columns(self, columns: Iterable[tuple[Node, Node]]) -> str:
        pairs = ((self._name(name), self._value(value)) for name, value in columns)
        return _listed(name if name == value else f"{name} = {value}" for name, value in pairs)

    def _values(self, nodes: Iterable[Node]) -> str:
        return _listed(map(self._value, nodes))

    def _value(self, node: Node) -> str:
        tokens = list(islice(self._tokens(node, bare=True), _MOST_TOKENS + 1))
        return "".join(tokens[:_MOST_TOKENS]) + ("..." if tokens[_MOST_TOKENS:] else "")

    def _tokens(self, node: Node, bare: bool = False) -> Iterator[str]:
        if not node.args or node in self.offered or node in self.outer:
            yield self._name(node)
            return
        if node.op in _INFIX:
            opening, separator, closing = ("", "", "") if bare else ("(", "", ")")
            separator = f" {_INFIX[node.op]} "
        else:
            opening, separator, closing = f"{node.op}(", ", ", ")"
        if node.op is Op.HAS:
            closing = f", {node.data.state or node.data.table.name})"
        elif node.op in (Op.LINK, Op.REACHES):
            closing = f", {node.data.table.name}.{node.data.near})"
        elif node.op is Op.FETCH:
            closing = f", {'.'.join(node.data)})"
        for place, arg in enumerate(node.args):
            yield separator if place else opening
            yield from self._tokens(arg)
        yield closing

    def _name(self, node: Node) -> str:
        match node.op:
            case Op.CONST:
                return node.data.name if isinstance(node.data, Enum) else repr(node.data)
            case Op.PARAM:
                return f":{self.graph.names[node]}"
            case Op.COLUMN:
                name = ".".join(part for part in node.data if part)
                # Each level of look-up has rows of its own, perhaps of the same table.
                return name + "'" * (node.scope.depth if node.scope else 0)
            case Op.TICK | Op.NEXT_ID | Op.LAST_EVENT_KEY:
                return node.op.value
            case _:
                return node.column_name
