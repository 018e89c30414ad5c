"""Write nodes as SQL expressions, and decide which of them deserve a column of their own."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from heapq import heappop, heappush
from itertools import count

from entitydb.compiler.ir.nodes import Graph, Node, check_range, reachable
from entitydb.databases.dialect import Dialect

Facts = frozenset[Node]
Lookup = Callable[[Node], str | None]
MAX_DEPTH = 48  # SQLite before 3.46 parses with a stack of 100, which the statement shares
CHEAP = 5  # an expression of up to this size is repeated rather than kept in a column
_CHEAP_UNIFORM = 12  # SQLite computes what is the same in every row only once
_COSTLY = re.compile(
    r"\b(sin|cos|tan|a(sin|cos|tan)2?|exp|ln|pow|sqrt|mod|typeof)\(|entitydb_(?!fail)"
)
_LAZY_DEPTH = 6


@lru_cache(maxsize=256)
def _shape(template: str) -> tuple[tuple[int, ...], int, int]:
    """Give how often a template repeats each operand, how deeply it nests them, and its cost."""
    counts = tuple(template.count(f"{{{i}}}") for i in range(3))
    depth = deepest = 0
    opened: list[int] = []
    for token in re.findall(r"\w+\(|\(|\)|CASE|END|\{\d\}", template):
        if token in (")", "END"):
            depth -= opened.pop()
        elif token.startswith("{"):
            deepest = max(deepest, depth)
        else:
            opened.append(3 if token == "(" else _LAZY_DEPTH)
            depth += opened[-1]
    costly = _COSTLY.search(template) or template.count("WHEN") > 2
    return counts, deepest, CHEAP + 1 if costly else 1


def _is_simple(node: Node, find: Lookup, depth: int = 2) -> bool:
    """Tell whether a node is so cheap that a `.simple` template may repeat it."""
    if not node.args or find(node):
        return True
    light = depth > 0 and node.op in ("float", "retype", "fabs", "add", "subtract")
    return light and all(_is_simple(arg, find, depth - 1) for arg in node.args)


class Renderer:
    def __init__(self, graph: Graph, dialect: Dialect) -> None:
        self.graph, self.dialect = graph, dialect
        self.uses: Counter[Node] = Counter()
        self._unchecked: set[Node] = set()  # nodes that leave their check to their one user

    def _template(self, node: Node) -> str:
        if node in self._unchecked:
            return self.dialect.unchecked[node.op]
        if node.op in ("and", "or") and node.risky:  # AND and OR do not promise an order
            early = self.dialect.false if node.op == "and" else self.dialect.true
            arms = ("{1}", early) if node.op == "and" else (early, "{1}")
            return "CASE WHEN {{0}} THEN {} ELSE {} END".format(*arms)
        return self.dialect.templates.get(node.op, "({0})")

    def _operands(self, node: Node, facts: Facts) -> Iterator[tuple[Node, Facts]]:
        """Pair each operand with what holds wherever it is evaluated."""
        g, first = self.graph, node.args[0]
        yield first, facts
        for place, arg in enumerate(node.args[1:], 1):
            if node.op == "select" or (node.op in ("and", "or") and node.risky):
                taken = node.op != "or" and place == 1
                yield arg, facts | g.facts(first if taken else g.negation(first))
            else:
                yield arg, facts

    def unreached(self, risks: Iterable[Node], outputs: Iterable[Node], facts: Facts) -> list[Node]:
        """Find the risks that computing the outputs might skip in a row where Python would fail."""
        covered: set[Node] = set()
        seen: dict[Node, list[Facts]] = {}

        def walk(roots: Iterable[Node], facts: Facts) -> None:
            # The fewest facts first: a node is visited only a few times, and those cover most.
            order = count()
            pending = [(0, next(order), root, facts) for root in roots]
            while pending:
                *_, node, facts = heappop(pending)
                before = seen.setdefault(node, [])
                if (
                    not node.risky
                    or not node.args
                    or node.op in ("fetch", "rank", "in", "coalesce")
                ):
                    continue
                if len(before) > 3 or any(earlier <= facts for earlier in before):
                    continue
                before.append(facts)
                if node.guard:
                    covered.update([node] if facts <= self.graph.facts(node.guard) else [])
                    facts |= self.graph.facts(node.guard)
                for part, known in self._operands(node, facts):
                    heappush(pending, (len(known), next(order), part, known))

        walk(outputs, facts)
        missed = []
        for risk in reversed(list(risks)):
            if risk not in covered:
                missed.append(risk)
                seen.pop(risk, None)
                walk([risk], frozenset())
        return missed[::-1]

    def count_uses(self, roots: list[Node]) -> None:
        nodes, chained = reachable(roots), self.dialect.unchecked
        users = Counter([*roots, *(part for node in nodes for part in node.parts)])
        self._unchecked = {
            arg
            for node in nodes
            for arg in node.args
            if node.op in chained and arg.op in chained and users[arg] == 1
            if (arg.data, arg.guard, arg.scope) == (node.data, node.guard, node.scope)
        }
        self.uses.update(roots)
        for node in nodes:
            counts = _shape(self._template(node))[0]
            for place, arg in enumerate(node.args):
                self.uses[arg] += max(counts[place], 1) if place < 3 else 1
            self.uses.update([node.guard] if node.guard else [])

    def layers(self, roots: Iterable[Node], ready: Callable[[Node], bool]) -> list[list[Node]]:
        """Group the nodes to compute first, each group using only those before it.

        Writing a shared node out each time can grow exponentially, and a deep one cannot be parsed.
        """
        size: dict[Node, int] = {}
        depth: dict[Node, int] = {}
        level: dict[Node, int] = {}
        kept: set[Node] = set()
        for node in reachable(roots, ready):
            size[node], depth[node], level[node] = 1, 0, 0
            if not node.args or ready(node):
                continue
            counts, nesting, cost = _shape(self._template(node))
            nesting += _LAZY_DEPTH * (node.guard not in (None, self.graph.true))
            apart = node.op in ("fetch", "rank")  # these read their operands as columns
            for part in node.parts:
                if depth[part] and (apart or depth[part] + nesting > MAX_DEPTH):
                    kept.add(part)
            inline = [part for part in node.parts if part not in kept]
            level[node] = max(level[part] + (part in kept) for part in node.parts)
            if node.op != "fetch":
                times = dict(zip(node.args, counts, strict=False))
                size[node] = cost + sum(max(times.get(p, 1), 1) * size[p] for p in inline)
                depth[node] = max(1, nesting) + max((depth[part] for part in inline), default=0)
            cheap = CHEAP if node.scope else _CHEAP_UNIFORM
            if node.op == "rank" or (self.uses[node] > 1 and size[node] > cheap):
                kept.add(node)
        for node in size:  # again, now that all the kept nodes are known
            if node.args and not ready(node):
                level[node] = max(level[part] + (part in kept) for part in node.parts)
        groups: dict[int, list[Node]] = {}
        for node in size:
            if node in kept:
                groups.setdefault(level[node], []).append(node)
        return [groups[key] for key in sorted(groups)]

    def uniform(self, node: Node) -> str | None:
        """Write a constant or a parameter."""
        check_range(node)
        g, kind = self.graph, node.type.kind
        if node.is_const:
            value = node.data.name if node.type.enum and node.data is not None else node.data
            if (text := self.dialect.literal(value, kind)) is not None:
                return text
            node = g.param(("number", repr(value)), node.type, lambda _: value)
        return self.dialect.typed(f":{g.names[node]}", kind) if node.op == "param" else None

    def sql(
        self, node: Node, find: Lookup, entity: Callable[[], str], facts: Facts = frozenset()
    ) -> str:
        """Write a node; `find` gives the SQL of those that are columns here."""
        if text := self.uniform(node) or find(node):
            return text
        if node.guard and not (guard := self.graph.facts(node.guard)) <= facts:
            condition = self.sql(node.guard, find, entity, facts)
            return f"CASE WHEN {condition} THEN {self.sql(node, find, entity, facts | guard)} END"
        args = [self.sql(arg, find, entity, known) for arg, known in self._operands(node, facts)]
        if node.op == "in":
            return f"({args[0]} IN ({', '.join(args[1:])}))"
        template = self._template(node)
        if all(_is_simple(arg, find) for arg in node.args):
            template = self.dialect.templates.get(f"{node.op}.simple", template)
        fail = (
            self.dialect.fail(node.data, entity(), node.type.kind) if "{fail}" in template else ""
        )
        return template.format(*args, fail=fail)
