"""Each of our Core constructs gives the same rows on every database."""

from contextlib import closing

import pytest
import sqlalchemy as sa

from entitydb.databases import clauses, connect
from entitydb.databases.clauses import Parameter

LOG = clauses.table("log", "game_object_id", "at", "order")
ROWS = [(1, 0, None), (1, 5, 2), (2, 3, 3), (3, 9, 4)]


@pytest.fixture
def db(target):
    with closing(connect(target, "create")) as db:
        db.begin(write=True)
        db.prepare_place()
        db.run(
            'CREATE TABLE log (game_object_id bigint, at bigint, "order" bigint, '
            "PRIMARY KEY (game_object_id, at))"
        )
        db.run(sa.insert(LOG).values(ROWS))
        yield db


def test_ids_come_from_a_range_or_a_list(db):
    ids = clauses.IdRange().subquery("_ids")
    listed = clauses.Member(ids.c.n, clauses.ListedIds("ids"))
    query = sa.select(clauses.Greatest(ids.c.n, Parameter("first", "int") + 1)).where(listed)
    query = query.select_from(ids)
    params = {"first": 2, "last": 6, "ids": db.pack_ids([1, 2, 5])}
    assert sorted(db.rows(query, params)) == [(3,), (5,)]


@pytest.mark.parametrize("outer", [False, True])
def test_the_latest_row_up_to_a_bound_is_joined(db, outer):
    ids, then = clauses.ListedIds("ids").subquery("_ids"), LOG.alias("_then")
    key = {"game_object_id": ids.c.value}
    rows = clauses.Latest(ids, then, key, "at", Parameter("at", "int") + 1, isouter=outer)
    query = sa.select(ids.c.value, then.c.at).select_from(rows).order_by(ids.c.value)
    found = db.rows(query, {"ids": db.pack_ids([1, 2, 3]), "at": 4})
    assert found == ([(1, 5), (2, 3), (3, None)] if outer else [(1, 5), (2, 3)])


def test_rows_that_hold_null_are_compared(db):
    left, right = clauses.whole(LOG, "_left"), LOG.alias("_right")
    pairs = clauses.Probe(left, right, left.c.game_object_id == right.c.game_object_id)
    for names, count in ((["order"], 2), ([], 0)):
        differing = (
            sa.select(left.c.at).select_from(pairs).where(clauses.Differ(names, left, right))
        )
        rows = clauses.fenced(differing).subquery("_rows")
        assert db.scalar(sa.select(sa.func.count()).select_from(rows)) == count


def test_a_closure_follows_references_and_an_insert_skips_taken_keys(db):
    edges = [clauses.Edge("log", "order", "game_object_id")]
    found = clauses.Closure(sa.select(Parameter("seed", "int")), edges)
    assert sorted(db.rows(found, {"seed": 3})) == [(1,), (2,), (3,)]
    rows = sa.select(found.subquery("_found").c.id, 0)
    keys = clauses.table("log", "game_object_id", "at")
    assert (
        db.run(clauses.InsertRows(keys, rows, skips_existing=True, no_undo=True), {"seed": 3}) == 2
    )


def test_a_neighbourhood_ends_at_its_depth_or_when_nothing_is_new(db):
    ways = [("order", "game_object_id"), ("game_object_id", "order")]
    edges = [clauses.Edge("log", *way) for way in ways]
    found = clauses.Neighbourhood(Parameter("start", "int"), edges, Parameter("depth", "int"))
    for depth, ids in ((0, [4]), (2, [2, 3, 4]), (2**62, [1, 2, 3, 4])):
        rows = db.rows(found, {"start": 4, "depth": depth})
        assert sorted(entity for (entity,) in rows if entity) == ids
