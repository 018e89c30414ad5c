"""Lay a scope's nodes out as a chain of SELECTs, each adding columns to the one before."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from entitydb.compiler.ir.nodes import Node, Refusal, Scope, reachable
from entitydb.compiler.plan import Repeat, Scratch, Step
from entitydb.compiler.render import Facts, Renderer
from entitydb.databases.text import quote, where
from entitydb.schema.tables import ID

MAX_STAGES = 280
MAX_COLUMNS = 1500
Text = str | Callable[[], str]  # a temporary table's name is known only when the plan is whole


def _written(text: Text) -> str:
    return text if isinstance(text, str) else text()


@dataclass(eq=False)
class Stage:
    source: Callable[[], str]
    joins: list[Text] = field(default_factory=list)
    conditions: list[Text] = field(default_factory=list)
    inputs: dict[Node, str] = field(default_factory=dict)  # what its FROM clause offers
    columns: dict[str, str] = field(default_factory=dict)
    fetched: dict[tuple[Node, str], str] = field(default_factory=dict)
    scratch: Scratch | None = None  # where its rows are stored, which ends a statement

    def tables(self) -> str:
        return self.source() + "".join(map(_written, self.joins))

    def where(self) -> str:
        return where(list(map(_written, self.conditions)))

    def select(self) -> str:
        columns = ", ".join(f"{sql} AS {name}" for name, sql in self.columns.items()) or "1 AS one"
        return f"SELECT {columns} FROM {self.tables()}{self.where()}"


def column_name(node: Node) -> str:
    return f"v{node.serial}"


class Pipeline:
    """Columns are threaded through the stages on demand, so none is carried for nothing."""

    def __init__(
        self, renderer: Renderer, scope: Scope, first: Stage, base: Callable[[Node], str], me: Node
    ) -> None:
        self.renderer, self.dialect, self.scope = renderer, renderer.dialect, scope
        self.base = base  # writes the scope's own columns, and the nodes of outer scopes
        self.me = me
        self.correlated = False  # every stage can read the nodes of outer scopes through `base`
        self.settled: set[Node] = set()  # filters that the first stage's source has applied
        self.stages = [first]
        self.homes: dict[Node, int] = {}  # the stage that computes or first reads each node

    @property
    def open(self) -> Stage:
        return self.stages[-1]

    def _is_base(self, node: Node) -> bool:
        return node.op == "column" or (node.scope is not None and node.scope is not self.scope)

    def ready(self, node: Node) -> bool:
        return node in self.homes or self._is_base(node)

    def _find(self, node: Node) -> str | None:
        here = len(self.stages) - 1
        if self.correlated and node.scope not in (None, self.scope):
            return self.base(node)
        if node not in self.homes and self._is_base(node):
            self.homes[node] = 0
            self.stages[0].inputs[node] = self.base(node)
        if node not in self.homes and node.op == "fetch":
            self._fetch(node)
        if node not in self.homes:
            return None
        if self.homes[node] == here:
            return self.open.inputs[node]
        return f"_s.{self.carry(node, here - 1)}"

    def carry(self, node: Node, last: int) -> str:
        """Make a node a column of every stage from its home to `last`."""
        name, home = column_name(node), self.homes[node]
        for index, stage in enumerate(self.stages[home : last + 1], home):
            if name not in stage.columns:
                stage.columns[name] = stage.inputs[node] if index == home else f"_s.{name}"
                if stage.scratch:
                    stage.scratch.kinds[name] = node.type.kind
                if len(stage.columns) > MAX_COLUMNS:
                    raise Refusal("It keeps too many values alive for SQL. Split the system.")
        return name

    def _fetch(self, node: Node) -> None:
        table, column = node.data
        key, stage = (node.args[0], table), self.open
        if key not in stage.fetched:
            entity = self.sql(node.args[0])
            alias = stage.fetched[key] = f"_f{len(stage.fetched) + 1}"
            stage.joins.append(f" LEFT JOIN {quote(table)} AS {alias} ON {alias}.{ID} = {entity}")
        self.offer(node, f"{stage.fetched[key]}.{quote(column)}")

    def offer(self, node: Node, sql: str) -> None:
        """Say how the open stage reads or computes a node."""
        self.homes[node] = len(self.stages) - 1
        self.open.inputs[node] = sql

    def sql(self, node: Node, facts: Facts = frozenset()) -> str:
        """Write a prepared node for the open stage."""
        return self.renderer.sql(node, self._find, lambda: self.sql(self.me), facts)

    def is_flat(self, nodes: Sequence[Node]) -> bool:
        """Tell whether nodes can be written as they are, with no further stage or join."""
        parts = reachable(nodes, self.ready)
        joins = any(part.op == "fetch" and not self.ready(part) for part in parts)
        return not joins and not self.renderer.layers(nodes, self.ready)

    def prepare(self, nodes: Sequence[Node]) -> None:
        """Compute in new stages whatever these nodes need as columns."""
        for layer in self.renderer.layers(nodes, self.ready):
            written = {n: self._rank(n) if n.op == "rank" else self.sql(n) for n in layer}
            for node, sql in written.items():
                self.offer(node, sql)
            self.advance()
        if len(self.stages) > MAX_STAGES:
            raise Refusal("Its steps depend on each other too deeply for SQL. Split the system.")

    def _rank(self, node: Node) -> str:
        """Write a row's place, from 1, among those that agree in the first `data` operands."""
        args = [self.sql(arg) if not arg.is_const else "" for arg in node.args]
        groups = ", ".join(filter(None, args[: node.data]))
        keys = zip(args[node.data :], node.args[node.data :], strict=True)
        order = ", ".join(sql + " NULLS FIRST" * key.type.optional for sql, key in keys if sql)
        return f"row_number() OVER ({f'PARTITION BY {groups} ' if groups else ''}ORDER BY {order})"

    def advance(self) -> None:
        number, scratch = len(self.stages), self.open.scratch
        self.stages.append(Stage(lambda: f"{scratch.name if scratch else f'_{number}'} AS _s"))

    def output(self, node: Node, facts: Facts = frozenset()) -> str:
        """Make a prepared node a column of the open stage, and give the column's name."""
        if node not in self.homes:
            sql = self.sql(node, facts)
            if node not in self.homes:
                self.offer(node, sql)
        return self.carry(node, len(self.stages) - 1)

    def keep(self, checks: Sequence[Node], condition: str | None) -> None:
        """Filter the open stage, first evaluating the checks for the sake of their errors."""
        if checks:
            never = "".join(
                f" WHEN CAST({self.sql(check)} IS NULL AS INTEGER) = 2 THEN NULL"
                for check in checks
            )
            condition = f"CASE{never} ELSE {condition or self.dialect.true} END"
        if condition:
            self.open.conditions.append(condition)

    def _size(self, node: Node) -> int:
        return len(reachable([node], self.ready))

    def filter(self) -> None:
        """Apply the scope's filters. The flat and small go first, but none may pass a limit."""
        filters = [node for node in self.scope.filters if node not in self.settled]
        limits = (i for i, n in enumerate(filters) if any(p.op == "rank" for p in reachable([n])))
        end = next(limits, len(filters))
        early = sorted(filters[:end], key=lambda n: (not self.is_flat([n]), self._size(n)))
        for node in early + filters[end:]:
            self.prepare([node])
            condition = self.sql(node)
            self.open.conditions.append(condition)

    def query(self, last: int | None = None) -> str:
        """Write the statement that gives a stage's rows."""
        last = len(self.stages) - 1 if last is None else last
        first = max((i + 1 for i in range(last) if self.stages[i].scratch), default=0)
        ctes = [
            f"_{i + 1} AS ({self.stages[i].select()} {self.dialect.fence})"
            for i in range(first, last)
        ]
        return (f"WITH {', '.join(ctes)} " if ctes else "") + self.stages[last].select()

    def store(
        self,
        scratch: Scratch,
        nodes: Sequence[Node],
        steps: list[Step | Repeat],
        key: Sequence[Node] | None = None,
    ) -> Callable[[Node], str]:
        """Write the open stage to a table; gives the function that names a node's column there."""
        index, stage = len(self.stages) - 1, self.open
        stage.scratch = scratch
        scratch.key += map(self.output, self.scope.keys if key is None else key)
        for node in nodes:
            self.output(node)

        def text() -> str:
            return f"INSERT INTO {scratch.name} ({', '.join(stage.columns)}) {self.query(index)}"

        steps.append(Step(text, fills=scratch))
        self.advance()
        return lambda node: self.carry(node, index)
