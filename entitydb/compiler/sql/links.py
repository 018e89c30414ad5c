"""Emit the operations that follow links."""

import sqlalchemy as sa

from entitydb.databases import clauses
from entitydb.databases.clauses import Element, Field
from entitydb.schema.links import Route
from entitydb.schema.tables import ID


def link_between(route: Route, start: Element, end: Element) -> Element:
    ways = [
        sa.and_(Field("_link", near) == start, Field("_link", far) == end)
        for near, far in route.directions
    ]
    links = clauses.table(route.table.name).alias("_link")
    # While commands apply, a pair may also have a link that is about to despawn. Without the sum,
    # PostgreSQL could seek the highest id in the primary key's index.
    newest = sa.func.max(Field("_link", ID) + sa.literal_column("0"))
    return sa.select(newest).select_from(links).where(sa.or_(*ways)).scalar_subquery()


def reaches(route: Route, start: Element, end: Element, depth: Element | None = None) -> Element:
    edges = [clauses.Edge(route.table.name, near, far) for near, far in route.directions]
    found: sa.SelectBase
    if depth is None:
        found = clauses.Closure(sa.select(start.label("id")), edges)
    else:
        found = clauses.Neighbourhood(start, edges, depth)
    reached = found.subquery("_reached").c.id
    return clauses.Member(end, sa.select(reached).where(reached != start))
