"""The constructs of `clauses` that SQLite writes in its own way."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import base

from entitydb.databases import clauses
from entitydb.databases.compiler import Compiler
from entitydb.databases.text import quote


class _Renaming(base.SQLiteIdentifierPreparer):
    """No column of a CTE can be called `true` or `false`."""

    def quote(self, ident: str, *arguments: Any) -> str:
        if ident.lower() in ("true", "false"):
            return f"entitydb_{ident.lower()}"
        return super().quote(ident, *arguments)


class SQLiteCompiler(Compiler, base.SQLiteCompiler):
    """SQLAlchemy's compiler for SQLite, with our constructs."""

    fence = "LIMIT -1 OFFSET 0"

    def shadowing(self, shadowed: clauses.Shadowed, bodies: list[str], **options: Any) -> str:
        self.preparer = _Renaming(self.dialect)
        return super().shadowing(shadowed, bodies, **options)

    def visit_tablesample(self, tablesample: Any, asfrom: bool = False, **options: Any) -> str:
        return self.process(tablesample.element.alias(tablesample.name), asfrom=True, **options)

    def visit_listed_ids(self, ids: clauses.ListedIds, **_: Any) -> str:
        # A table of the same name hides the function, but not in the schema `temp`.
        return f"SELECT value FROM temp.json_each({self.placeholder(ids.parameter)})"

    def visit_id_range(self, ids: clauses.IdRange, **_: Any) -> str:
        first, last = map(self.process, ids.ends)
        return (
            f"SELECT n FROM (WITH RECURSIVE _ids(n) AS (SELECT {first} UNION ALL "
            f"SELECT n + 1 FROM _ids WHERE n < {last}) SELECT n FROM _ids)"
        )

    def visit_closure(self, closure: clauses.Closure, **_: Any) -> str:
        seed = self.process(closure.seed, literal_binds=True)
        found = f"{seed} UNION {_one_step('_found', '_found.id', closure.edges)}"
        return f"SELECT id FROM (WITH RECURSIVE _found(id) AS ({found}) SELECT id FROM _found)"

    def visit_neighbourhood(self, around: clauses.Neighbourhood, **_: Any) -> str:
        start, depth = (self.process(e, literal_binds=True) for e in (around.start, around.depth))
        ids, seen = "_level.ids", "_level.seen"  # each is a list, with commas between
        both = f"{seen} || ',' || {ids}"
        each = "temp.json_each('[' || {} || ']') AS _each".format
        step = _one_step(each(ids), "_each.value", around.edges)
        new = f"SELECT group_concat(id) FROM ({step} EXCEPT SELECT _each.value FROM {each(both)})"
        return (
            f"SELECT _each.value AS id FROM (WITH RECURSIVE _level(n, ids, seen) AS ("
            f"SELECT 0, {start}, {start} UNION ALL "
            f"SELECT _level.n + 1, ({new}), {both} FROM _level "
            f"WHERE _level.n < {depth} AND {ids} IS NOT NULL"
            f") SELECT ids FROM _level) AS _level CROSS JOIN {each(ids)}"
        )

    def visit_probe(self, join: clauses.Probe, asfrom: bool, **options: Any) -> str:
        assert join.onclause is not None
        return self._probing(join, self.process(join.onclause, **options), **options)

    def visit_latest(self, join: clauses.Latest, asfrom: bool, **options: Any) -> str:
        table, alias = self.joined_names(join)
        bound = self.process(join.bound.self_group(), **options)
        earlier = self.latest_match(join, "_other", f"<= {bound}", **options)
        best = f"SELECT max(_other.{quote(join.column)}) FROM {table} AS _other WHERE {earlier}"
        condition = self.latest_match(join, alias, f"= ({best})", **options)
        return self._probing(join, condition, **options)

    def _probing(self, join: sa.Join, condition: str, **options: Any) -> str:
        """SQLite never reorders these two kinds of join."""
        left = self.process(join.left, asfrom=True, **options)
        table, alias = self.joined_names(join)
        kind = "LEFT" if join.isouter else "CROSS"
        return f"{left} {kind} JOIN {table} AS {alias} ON {condition}"


def _one_step(rows: str, entity: str, edges: Sequence[clauses.Edge]) -> str:
    """Select, as `id`, where edges lead from the entity of each of some rows."""
    return " UNION ".join(
        f"SELECT _t.{quote(far)} AS id FROM {rows} CROSS JOIN {quote(table)} AS _t "
        f"ON _t.{quote(near)} = {entity}"
        for table, near, far in edges
    )
