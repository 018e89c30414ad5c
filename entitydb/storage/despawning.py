"""The statements that destroy the entities in `entitydb_doomed`, with all that hangs on them."""

from functools import lru_cache

import sqlalchemy as sa

from entitydb.databases import clauses
from entitydb.databases.clauses import Edge, InsertRows, Member
from entitydb.schema.tables import ID, Table
from entitydb.storage.catalog import Catalog
from entitydb.storage.relations import CLOCK, DOOMED, LIVING, live

DOOMED_IDS = sa.select(DOOMED.c.id)
_HIGHEST = sa.select(sa.func.max(DOOMED.c.id)).scalar_subquery()
_LAST_STEPS = (
    sa.delete(LIVING).where(Member(LIVING.c[ID], DOOMED_IDS)),
    sa.update(CLOCK).values(next_id=_HIGHEST + 1).where(CLOCK.c.next_id <= _HIGHEST),
    sa.delete(DOOMED),
)


def despawn_statements(catalog: Catalog) -> list[sa.ClauseElement]:
    references = [(table, column) for table in catalog for column in table.references]
    edges = tuple(Edge(t.name, c.name, ID) for t, c in references if c.on_despawn == "cascade")
    statements: list[sa.ClauseElement] = [_cascade(edges)] if edges else []
    # Other marks go with the rows that they are about.
    marks = [watch for watch in catalog.of_role("watch") if watch.on == "removed"]
    statements += map(_delete, [*catalog.of_role("component"), *marks])
    loose = dict.fromkeys(table for table, column in references if not column.on_despawn)
    return [*statements, *map(_set_null, loose), *_LAST_STEPS]


@lru_cache(maxsize=256)
def _cascade(edges: tuple[Edge, ...]) -> InsertRows:
    """One recursive query, as triggers cannot nest thousands deep."""
    return InsertRows(DOOMED, clauses.Closure(DOOMED_IDS, edges), skips_existing=True)


@lru_cache(maxsize=4096)
def _delete(table: Table) -> sa.Delete:
    rows = live(table)
    holders = [
        sa.select(rows.c[ID]).where(Member(rows.c[column.name], DOOMED_IDS))
        for column in table.references
        if column.on_despawn == "remove"
    ]
    ids = sa.union(DOOMED_IDS, *holders) if holders else DOOMED_IDS
    return sa.delete(rows).where(Member(rows.c[ID], ids))


@lru_cache(maxsize=4096)
def _set_null(table: Table) -> sa.Update:
    """All at once, or the row would be checked while another reference still dangles."""
    rows = live(table)
    loose = [rows.c[column.name] for column in table.references if not column.on_despawn]
    values = {c: sa.case((Member(c, DOOMED_IDS), sa.null()), else_=c) for c in loose}
    return sa.update(rows).values(values).where(sa.or_(*(Member(c, DOOMED_IDS) for c in loose)))
