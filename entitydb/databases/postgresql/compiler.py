"""The constructs of `clauses` that PostgreSQL writes in its own way."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql.base import PGCompiler

from entitydb.databases import clauses
from entitydb.databases.compiler import Compiler
from entitydb.databases.text import quote


class PostgreSQLCompiler(Compiler, PGCompiler):
    """SQLAlchemy's compiler for PostgreSQL, with our constructs."""

    fence = "OFFSET 0"
    numbers_parameters = True

    def visit_table_identity(self, element: clauses.TableIdentity, **_: Any) -> str:
        return "tableoid"

    def visit_member(self, element: clauses.Member, **options: Any) -> str:
        value, rows = (self.process(part, **options) for part in (element.value, element.rows))
        return f"({value} = ANY (ARRAY({rows})))"

    def visit_listed_ids(self, ids: clauses.ListedIds, **_: Any) -> str:
        array = f"CAST({self.placeholder(ids.parameter)} AS bigint[])"
        return f"SELECT value FROM unnest({array}) AS value"

    def visit_id_range(self, ids: clauses.IdRange, **_: Any) -> str:
        first, last = map(self.process, ids.ends)
        return f"SELECT generate_series({first}, {last}) AS n"

    def visit_closure(self, closure: clauses.Closure, **_: Any) -> str:
        seed = self.process(closure.seed, literal_binds=True)
        step = self._one_step("_found", closure.edges)
        return (
            f"SELECT id FROM (WITH RECURSIVE _found(id) AS ({seed} UNION {step}) "
            "SELECT id FROM _found) AS _all"
        )

    def visit_neighbourhood(self, around: clauses.Neighbourhood, **_: Any) -> str:
        start, depth = (self.process(e, literal_binds=True) for e in (around.start, around.depth))
        seen = "_level.seen || _level.ids"
        step = self._one_step("unnest(_level.ids) AS _found(id)", around.edges)
        return (
            "SELECT unnest(ids) AS id FROM (WITH RECURSIVE _level(n, ids, seen) AS ("
            f"SELECT 0, ARRAY[{start}], CAST(ARRAY[] AS bigint[]) UNION ALL "
            f"SELECT _level.n + 1, ARRAY({step} EXCEPT SELECT unnest({seen})), {seen} FROM _level "
            f"WHERE _level.n < {depth} AND cardinality(_level.ids) > 0"
            ") SELECT ids FROM _level) AS _all"
        )

    def _one_step(self, found: str, edges: Sequence[clauses.Edge]) -> str:
        """Select where edges lead from each `_found.id`."""
        ends = " UNION ALL ".join(
            f"SELECT _t.{quote(far)} FROM {quote(table)} AS _t WHERE _t.{quote(near)} = _found.id"
            for table, near, far in edges
        )
        return f"SELECT _next.id FROM {found}, LATERAL ({ends} {self.fence}) AS _next(id)"

    def visit_probe(self, join: clauses.Probe, asfrom: bool, **options: Any) -> str:
        assert join.onclause is not None
        condition = self.process(join.onclause, **options)
        return self._lateral(join, f"{condition} {self.fence}", **options)

    def visit_latest(self, join: clauses.Latest, asfrom: bool, **options: Any) -> str:
        _, alias = self.joined_names(join)
        bound = self.process(join.bound.self_group(), **options)
        earlier = self.latest_match(join, alias, f"<= {bound}", **options)
        order = f"ORDER BY {alias}.{quote(join.column)} DESC LIMIT 1"
        return self._lateral(join, f"{earlier} {order}", **options)

    def _lateral(self, join: sa.Join, rest: str, **options: Any) -> str:
        left = self.process(join.left, asfrom=True, **options)
        table, alias = self.joined_names(join)
        kind = "LEFT JOIN" if join.isouter else "JOIN"
        rows = f"SELECT * FROM {table} AS {alias} WHERE {rest}"
        return f"{left} {kind} LATERAL ({rows}) AS {alias} ON true"
