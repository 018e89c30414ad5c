"""The join that gives a Python system its entities.

The Python executor is the oracle that compiled systems are tested against, so this owes nothing to
the planner.
"""

from functools import lru_cache

import sqlalchemy as sa

from entitydb.databases import clauses
from entitydb.databases.dialect import Dialect
from entitydb.databases.statement import Statement
from entitydb.schema.selection import Filter, Selection
from entitydb.schema.tables import ENTITIES, ID, Table


@lru_cache(maxsize=1024)
def matching(selection: Selection, dialect: Dialect) -> Statement:
    """Select each id in order, and each component's fields, after its key if it is optional."""
    required = [wanted.table for wanted in selection.required] or [ENTITIES]
    tables = {table: _core_table(table) for table in (*required, *selection.read)}
    first, *others = tables
    entity, source = tables[first].c[ID], sa.select().select_from(tables[first])
    for table in others:
        source = source.join(
            tables[table], tables[table].c[ID] == entity, isouter=table not in required
        )

    def passes(wanted: Filter) -> sa.ColumnElement[bool]:
        row = _core_table(wanted.table).alias("_has")
        has = sa.exists().where(row.c[ID] == entity, *_in_state(row, wanted))
        return ~has if wanted.absent else has

    tests = [test for f in selection.required for test in _in_state(tables[f.table], f)]
    tests += [~passes(unwanted) for unwanted in selection.without]
    for group in selection.any_of:
        if not set(group) & set(selection.required):
            tests.append(sa.or_(*map(passes, group)))
    columns = [entity]
    for item in selection.items:
        if item.table:
            names = (ID, *item.table.names) if item.optional else item.table.names
            columns += [tables[item.table].c[name] for name in names]
    return dialect.compile(source.add_columns(*columns).where(*tests).order_by(entity))


def _core_table(table: Table) -> sa.TableClause:
    return clauses.table(table.name, ID, *table.names)


def _in_state(row: sa.FromClause, wanted: Filter) -> list[sa.ColumnElement[bool]]:
    return [row.c["state"] == clauses.Constant(wanted.state, "enum")] if wanted.state else []
