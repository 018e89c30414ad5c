"""The queries behind the page's lists. Each is built once, and a `Reader` runs it at any tick."""

from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from entitydb.databases.clauses import Element, ListedIds, Parameter
from entitydb.schema.tables import DUE, EVENT_KEY, ID, Column, Table
from entitydb.storage.catalog import all_columns
from entitydb.storage.relations import live

_ENTITY, _MOST = Parameter("entity", "int"), Parameter("most", "int")


def listed_columns(table: Table) -> list[Column]:
    """Give the columns that the page shows."""
    return [column for column in all_columns(table) if column.name != EVENT_KEY]


def _listed(table: Table, rows: sa.TableClause) -> sa.Select[Any]:
    return sa.select(*(rows.c[column.name] for column in listed_columns(table))).limit(_MOST)


@lru_cache(maxsize=256)
def page(table: Table) -> sa.Select[Any]:
    """Select `most` rows from an `offset`, by id, or the latest events first."""
    rows = live(table)
    query = _listed(table, rows).offset(Parameter("offset", "int"))
    if table.role == "resource":
        return query
    return query.order_by(rows.c[EVENT_KEY].desc() if table.role == "event" else rows.c[ID])


def _is_recent(events: sa.TableClause, to_entity: bool) -> Element:
    recent = events.c[EVENT_KEY] >= Parameter("since", "int")
    return sa.and_(recent, events.c[ID] == _ENTITY) if to_entity else recent


@lru_cache(maxsize=256)
def event_count(table: Table, to_entity: bool) -> sa.Select[Any]:
    """Count the events from the key `since` on: all, or those sent to an `entity`."""
    return sa.select(sa.func.count()).where(_is_recent(live(table), to_entity))


@lru_cache(maxsize=256)
def first_events(table: Table, to_entity: bool) -> sa.Select[Any]:
    """Select the first `most` of the events that `event_count` counts."""
    events = live(table)
    return _listed(table, events).where(_is_recent(events, to_entity)).order_by(events.c[EVENT_KEY])


@lru_cache(maxsize=256)
def waiting(log: Table, events: Table, to_entity: bool) -> sa.Select[Any]:
    """Select the first `most` delayed events that are due after a `tick`, each with their count."""
    row = live(log).c
    columns = [row[name] for name in (DUE, ID, *events.names)]
    query = sa.select(*columns, sa.func.count().over()).where(row[DUE] > Parameter("tick", "int"))
    query = query.where(row[EVENT_KEY].not_in(ListedIds("discarded")))
    query = query.where(row[ID] == _ENTITY) if to_entity else query
    return query.order_by(row[DUE], row[EVENT_KEY]).limit(_MOST)


@lru_cache(maxsize=256)
def referrers(table: Table, field: str) -> sa.Select[Any]:
    """Select the first `most` entities whose field refers to an `entity`."""
    row = live(table).c
    return sa.select(row[ID]).where(row[field] == _ENTITY).order_by(row[ID]).limit(_MOST)


@lru_cache(maxsize=256)
def state_counts(table: Table) -> sa.SelectBase:
    """Select each state of a state machine that is in use, and how many entities are in it."""
    state = live(table).c["state"]
    return sa.select(state, sa.func.count()).group_by(state)
