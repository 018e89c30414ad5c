"""Make and break links by their ends. Each function runs inside its caller's transaction."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from entitydb.databases.clauses import ListedIds, Member, Parameter
from entitydb.schema.links import pair_of
from entitydb.schema.tables import ENDS, ID, Table
from entitydb.schema.values import Row
from entitydb.storage import unique, writes
from entitydb.storage.relations import live
from entitydb.storage.store import Store

Pair = tuple[int, int]
_FEW_PAIRS = 50  # are each looked up; for more, one statement reads all the links of their ends


def between(store: Store, table: Table, pairs: Collection[Pair]) -> list[Row]:
    """Give the id, source and target of each link of these pairs, oldest first."""
    if not store.has(table):
        return []
    wanted, db = {pair_of(table, *pair) for pair in pairs}, store.db
    if len(wanted) <= _FEW_PAIRS:
        rows = [row for a, b in wanted for row in db.rows(_joining(table), {"a": a, "b": b})]
    else:
        sources = {end for pair in wanted for end in pair[: 2 if table.link == "symmetric" else 1]}
        rows = db.rows(_leaving(table), {"ids": db.pack_ids(list(sources))})
    return sorted(row for row in rows if pair_of(table, *row[1:]) in wanted)


def _ends(table: Table) -> sa.Select[Any]:
    rows = live(table)
    return sa.select(*(rows.c[name] for name in (ID, *ENDS)))


@lru_cache(maxsize=1024)
def _joining(table: Table) -> sa.Select[Any]:
    query, a, b = _ends(table), Parameter("a", "int"), Parameter("b", "int")
    _, source, target = query.selected_columns
    orders = [(a, b), (b, a)] if table.link == "symmetric" else [(a, b)]
    return query.where(sa.or_(*(sa.and_(source == x, target == y) for x, y in orders)))


@lru_cache(maxsize=1024)
def _leaving(table: Table) -> sa.Select[Any]:
    query = _ends(table)
    return query.where(Member(query.selected_columns.source, ListedIds("ids")))


def link(store: Store, table: Table, rows: Sequence[Row]) -> list[int]:
    """Give each pair a link with these fields, and give the links' ids. No pair may come twice."""
    # Before any is spawned, or a stray id could come to mean one of the new links.
    writes.check_references(store, table, [(None, *row) for row in rows])
    found = {pair_of(table, *old[1:]): old for old in between(store, table, [r[:2] for r in rows])}
    ids, new, replaced = list[int](), list[Row](), list[Row]()
    first = writes.next_id(store)
    for row in rows:
        if old := found.get(pair_of(table, *row[:2])):
            replaced.append((*old, *row[2:]))  # the ends stay in the order that they came in
            ids.append(old[0])
        else:
            ids.append(first + len(new))
            new.append((ids[-1], *row))
    if new:
        writes.spawn(store, range(first, first + len(new)), {table: new})
    if replaced:
        with unique.checked(store, [table]):
            writes.put(store, table, replaced)
    return ids


def unlink(store: Store, table: Table, pair: Pair) -> None:
    if found := between(store, table, [pair]):
        writes.despawn(store, [entity for entity, _, _ in found])
