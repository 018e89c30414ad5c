"""The index behind `within` and `nearest`, built in temporary tables on each run.

Space is cut into strips along every axis but the first, and each strip is sorted along the first.
A caller visits only the strips that exist within its radius, and in each only a range. So any
radius works with the one index, and empty space costs nothing. A search for rows like the caller,
such as those of its team, gets a set of strips for each kind.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial

from entitydb.compiler.frontend.rows import Lookup, own_column
from entitydb.compiler.frontend.search import DIRECT, SPACE
from entitydb.compiler.ir.nodes import Node, reachable
from entitydb.compiler.plan import Plan, Repeat, Scratch, Step, Values
from entitydb.compiler.render import Renderer
from entitydb.databases.text import quote, where
from entitydb.schema.values import Row
from entitydb.storage.joins import Join

# `nearest` looks this many strip heights around each caller that has found nothing yet.
_REACHES = (1, 3, 10, 40, math.inf)


def _equalities(lookup: Lookup) -> Iterator[tuple[Node, Node, Node]]:
    """Find the fields that must equal a value of the caller's, as in `other.team == me.team`."""
    for test in lookup.scope.filters:
        if any(node.op == "rank" for node in reachable([test])):
            return  # later filters choose among the rows that a limit has let through
        for own, wanted in (test.args, test.args[::-1]) if test.op == "==" else ():
            field = own.op == "column" and own.data[0] not in (None, SPACE)
            callers = wanted.scope is not None and wanted.scope is not lookup.scope
            if field and own.scope is lookup.scope and callers:
                yield test, own, wanted


class StripIndex:
    def __init__(
        self,
        plan: Plan,
        renderer: Renderer,
        lookup: Lookup,
        join: Join,
        callers: Scratch,
        column: Callable[[Node], str],
    ) -> None:
        assert lookup.search
        self.renderer, self.dialect = renderer, renderer.dialect
        self.lookup, self.search, self.join = lookup, lookup.search, join
        self.callers, self.caller = callers, column
        self.grid, self.strips = plan.new_scratch("grid"), plan.new_scratch("strips")
        self.axes = range(len(self.search.at))
        self.grid.key = [*(f"k{axis}" for axis in self.axes[1:]), "x0", "id"]
        self.grid.kinds = dict.fromkeys(self.grid.key, "float") | {"id": "int"}
        self.grid.kinds |= {f"x{axis}": "float" for axis in self.axes}
        self.strips.key, self.strips.kinds = ["axis", "k"], {"axis": "int", "k": "float"}
        self.fields: dict[str, str] = {}  # what pairs read of a row is copied into the grid
        alike = {self.column(own): (test, wanted) for test, own, wanted in _equalities(lookup)}
        self.alike = {name: wanted for name, (_, wanted) in alike.items()}
        self.settled = {test for test, _ in alike.values()}  # the filters that `pairs` applies
        self.grid.key[:0] = [name.removeprefix("_g.") for name in self.alike]

    def _name(self, what: str) -> str:
        return f"{what}_of{self.grid.number}"

    def _value(self, what: str) -> str:
        return self.dialect.typed(f":{self._name(what)}", "float")

    def column(self, node: Node) -> str:
        table, name = node.data
        if node.data == (SPACE, DIRECT):
            return f"{self._box}.{DIRECT}"
        if table in (None, SPACE):
            return "_g.id" if table is None else f"_g.x{name}"
        self.fields[f"v{node.serial}"] = own_column(self.join, node)
        self.grid.kinds[f"v{node.serial}"] = node.type.kind
        return f"_g.v{node.serial}"

    def _coordinate(self, axis: int) -> str:
        table, templates = self.search.table, self.dialect.templates
        x = templates["float"].format(f"{quote(table.name)}.{quote(table.space[axis])}")
        if not self.search.wrap:
            return x
        size = self._value(f"size{axis}")
        rest = templates["fmod"].format(x, size, fail="NULL")
        return (
            f"CASE WHEN {x} >= 0 AND {x} < {size} THEN {x} "
            f"WHEN {rest} < 0 THEN {rest} + {size} ELSE {rest} END"
        )

    def _points(self, more: list[str]) -> str:
        """Select the rows that some caller might reach."""
        axes = {axis: self._coordinate(axis) for axis in self.axes}
        reachable = [
            f"{x} BETWEEN {self._value(f'least{axis}')} AND {self._value(f'most{axis}')}"
            for axis, x in axes.items()
            if self.search.radius and not self.search.wrap
        ]
        columns = [f"{x} AS x{axis}" for axis, x in axes.items()]
        return self.join.select(", ".join(columns + more), *reachable)

    def _strip(self, x: str) -> str:
        return f"floor({self.dialect.templates['over'].format(x, self._value('height'))})"

    def build(self, steps: list[Step | Repeat], results: Scratch | None) -> list[Step | Repeat]:
        """Add the steps that fill the index, and give the list for those that use it.

        With no `results` table, each caller searches in a subquery of its own.
        """
        emptied, self._box = ([results], "_c") if results else ([], "_box")
        steps.append(Step(self._survey_sql, measures=self._surveyed, empties=emptied))
        asked = self._name("asked")
        block = Repeat("if any entity asks", lambda values: [{}] if values[asked] else [])
        steps.append(block)
        if self.lookup.reach:
            block.steps.append(Step(self._spread_sql, measures=self._spacing))
        block.steps += [
            Step(self._grid_sql, fills=self.grid),
            Step(self._strips_sql, fills=self.strips),
        ]
        if not self.lookup.reach:
            return block.steps
        assert results
        results.accumulates = True
        name = self.renderer.graph.names[self.lookup.reach]
        widening = Repeat(f"{len(_REACHES)} times, reaching further", partial(self._reaches, name))
        block.steps.append(widening)
        return widening.steps

    def _reaches(self, name: str, values: Values) -> Iterator[Values]:
        return ({name: values[self._name("height")] * reach} for reach in _REACHES)

    def _radius(self) -> str:
        radius = self.search.radius
        if radius is None:
            assert self.lookup.reach
            return str(self.renderer.uniform(self.lookup.reach))
        if radius.scope is None:
            return self._value("widest")
        return self.dialect.greatest(f"_c.{self.caller(radius)}", "0.0")

    def _survey_sql(self) -> str:
        """Count the callers, and find their radii and the world's size or else their extent."""
        radius, typical, widest = self.search.radius, "NULL", "0.0"
        if radius:
            widest = f"max({self.caller(radius)})"
        if radius and radius.scope:
            typical = f"avg({self.dialect.templates['min'].format(self._radius(), '1e100')})"
        ends = [f"max({self.caller(size)})" for size in self.search.wrap or ()]
        ends = ends or [f"min({x}), max({x})" for x in map(self.caller, self.search.at)]
        return (
            f"SELECT count(*), {typical}, {widest}, {', '.join(ends)} "
            f"FROM {self.callers.name} AS _c WHERE {self.caller(self.lookup.path)}"
        )

    def _surveyed(self, row: Row) -> Values:
        asked, typical, widest, *ends = row
        widest = max(float(widest or 0.0), 0.0)
        height = min(widest, 1e100) if typical is None else float(typical)
        values = {"asked": asked, "height": height or 1.0, "widest": widest}
        if self.search.wrap:
            values |= {f"size{axis}": size for axis, size in enumerate(ends)}
        elif asked:
            margin = widest + (max(map(abs, ends)) + widest + 1) * 1e-12
            values |= {f"least{axis}": ends[2 * axis] - margin for axis in self.axes}
            values |= {f"most{axis}": ends[2 * axis + 1] + margin for axis in self.axes}
        return {self._name(what): value for what, value in values.items()}

    def _spread_sql(self) -> str:
        """Count the rows, and find each axis's quartiles, which no outlier can move."""
        count = "(SELECT count(*) FROM _points)"
        quartiles = "".join(
            f", (SELECT x{axis} FROM _points ORDER BY 1 {side} LIMIT 1 OFFSET {count} / 4)"
            for axis in self.axes
            for side in ("ASC", "DESC")
        )
        return f"WITH _points AS MATERIALIZED ({self._points([])}) SELECT {count}{quartiles}"

    def _spacing(self, row: Row) -> Values:
        """Estimate the distance between neighbours, which may lie on a line or a plane."""
        count, *ends = row
        spans = [2 * (high - low) for low, high in zip(ends[::2], ends[1::2], strict=True) if count]
        spans = sorted((min(span, 1e100) for span in spans if span > 0), reverse=True)
        guesses = [(math.prod(spans[:n]) / count) ** (1 / n) for n in range(1, len(spans) + 1)]
        return {self._name("height"): max(guesses, default=0.0) or 1.0}

    def _grid_sql(self) -> str:
        fields = [
            f"{self.join.id} AS id",
            *(f"{sql} AS {name}" for name, sql in self.fields.items()),
        ]
        columns = [
            self._strip(f"x{name[1:]}") if name[0] == "k" else name for name in self.grid.kinds
        ]
        order = ", ".join(str(list(self.grid.kinds).index(name) + 1) for name in self.grid.key)
        points = f"({self._points(fields)} {self.dialect.fence}) AS _points"
        # A row that lacks an optional component is like no caller, and a key cannot hold NULL.
        points += where([f"{name.removeprefix('_g.')} IS NOT NULL" for name in self.alike])
        select = f"SELECT {', '.join(columns)} FROM {points} ORDER BY {order}"
        return f"INSERT INTO {self.grid.name} {select}"

    def _strips_sql(self) -> str:
        selects = (
            f"SELECT DISTINCT {axis}, k{axis} FROM {self.grid.name}" for axis in self.axes[1:]
        )
        return f"INSERT INTO {self.strips.name} {' UNION ALL '.join(selects)}"

    def _boxes(self, callers: str | None) -> str:
        """Give each caller a box, as low0, high0...; or one for each side of an edge it crosses.

        With no `callers`, `_c` is a row of an enclosing statement.
        """
        box, kept = self._box, "_c.*, " * bool(callers)
        radius, wrap = self._radius(), self.search.wrap
        centres = [f"_c.{self.caller(centre)}" for centre in self.search.at]
        sizes = [self._value(f"size{axis}") for axis in self.axes] if wrap else []

        def table(columns: list[str], source: str | None) -> str:
            rows = f" FROM {source}" if source else ""
            return f"(SELECT {kept}{', '.join(columns)}{rows} {self.dialect.fence}) AS {box}"

        scale = " + ".join([*(f"abs({x})" for x in centres), *sizes, radius, "1"])
        wider = f"{radius} + ({scale}) * 1e-12"  # than any rounding
        halves, half = table([f"{wider} AS half"], callers), f"{box}.half"
        if not wrap:
            ends = [
                f"{x} - {half} AS low{a}, {x} + {half} AS high{a}" for a, x in enumerate(centres)
            ]
            return table(ends, halves)
        ends, sides, wanted, direct = [], "", [], []
        for axis, (x, size) in enumerate(zip(centres, sizes, strict=True)):
            whole, first = f"{half} >= {size} * 0.499", f"_side{axis}.n = 0"
            shift = f"CASE WHEN {first} THEN 0.0 WHEN {x} < {half} THEN {size} ELSE -{size} END"
            ends.append(f"CASE WHEN {whole} THEN 0.0 ELSE {x} - {half} + {shift} END AS low{axis}")
            ends.append(
                f"CASE WHEN {whole} THEN {size} ELSE {x} + {half} + {shift} END AS high{axis}"
            )
            sides += f" CROSS JOIN (SELECT 0 AS n UNION ALL SELECT 1) AS _side{axis}"
            wanted.append(f"({first} OR NOT {whole} AND ({x} < {half} OR {x} + {half} > {size}))")
            direct.append(f"{first} AND NOT {whole}")
        ends.append(f"{' AND '.join(direct)} AS {DIRECT}")
        return table(ends, f"{halves}{sides} WHERE {' AND '.join(wanted)}")

    def pairs(self, callers: str | None) -> str:
        """Write the FROM clause that pairs each caller, `_c`, with each row in its box, `_g`."""
        tables, box = self._boxes(callers), self._box
        tests = [f"{own} = _c.{self.caller(wanted)}" for own, wanted in self.alike.items()]
        for axis in self.axes[1:]:
            span = f"{self._strip(f'{box}.low{axis}')} AND {self._strip(f'{box}.high{axis}')}"
            strip = f"_k{axis}.axis = {axis} AND _k{axis}.k BETWEEN {span}"
            tables += self.dialect.probe(self.strips.name, f"_k{axis}", strip)
            tests.append(f"_g.k{axis} = +_k{axis}.k")  # or SQLite may scan the span of strips
        # The caller's own test follows, and where that is a box, it is as quick as this one.
        axes = self.axes[:1] if self.search.is_box and self.search.radius else self.axes
        tests += [f"_g.x{axis} BETWEEN {box}.low{axis} AND {box}.high{axis}" for axis in axes]
        return tables + self.dialect.probe(self.grid.name, "_g", " AND ".join(tests))
