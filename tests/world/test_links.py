"""Links from outside a system: declaring, making and following them, and other SQL clients."""

import dataclasses
import sqlite3
from dataclasses import dataclass

import psycopg
import pytest

from commands import refused, succeeds
from database_work import sqlite_work
from entitydb import (
    App,
    ChildOf,
    DeclarationError,
    Entity,
    InvalidValue,
    Link,
    NotFound,
    Vec2,
    World,
    component,
    event,
    field,
)


@component(space=("x", "y"))
class Spot:
    x: int
    y: int = 0


@component(symmetric=True)
class Knows(Link):
    trust: float = 1.0


@component
class Road(Link):
    bend: Vec2 = Vec2(0, 0)


def populated(target):
    """The spots 1 to 4; 1 knows 2 and 3, as the links 5 and 6; a road, 7, leads from 1 to 2."""
    world = App().open(target)
    world.spawn_many(Spot(x) for x in range(4))
    world.spawn_many([Knows(1, 2), Knows(3, 1, 0.5), Road(1, 2, Vec2(1, 2))])
    return world


@pytest.fixture
def world():
    with populated(":memory:") as world:
        yield world


def ids(query):
    return [row[0] for row in query]


def test_link_replaces_the_values_of_a_pair_and_keeps_its_entity_and_ends(world):
    world.add(5, Spot(9))
    assert world.link(Knows(2, 1, 0.25)) == 5
    assert world[5].components() == [Spot(9), Knows(1, 2, 0.25)]
    assert world.link(Road(2, 1)) == 8
    world.unlink(Road, 1, 3)
    world.unlink("knows", 2, 1)
    assert list(world) == [1, 2, 3, 4, 6, 7, 8]


def test_a_refused_write_leaves_the_transaction_as_it_was(target):
    with populated(target) as world, world.transaction():
        before = world.checksum()
        many = [*(Road(a, b) for a in range(2, 5) for b in range(1, 5)), Road(1, 2)]
        for error, message, write in [
            (InvalidValue, "5 and 8 .* source=2, target=1", lambda: world.spawn(Knows(2, 1))),
            (InvalidValue, "4 and 6 .* with link()", lambda: world.add(4, Knows(3, 1))),
            (InvalidValue, "7 and 20 ", lambda: world.spawn_many(many)),
            (InvalidValue, "ends of a knows", lambda: world.add(5, Spot(1), Knows(1, 4))),
            (InvalidValue, "ends of a knows", lambda: setattr(world[5][Knows], "target", 4)),
            (NotFound, "Knows.target .* no entity 8", lambda: world.link(Knows(1, 8))),
            (InvalidValue, "ChildOf is not a link", lambda: world.link(ChildOf(1))),
            (InvalidValue, "Spot is not a link", lambda: world.unlink(Spot, 1, 2)),
        ]:
            with pytest.raises(error, match=message):
                write()
            assert world.checksum() == before


def test_the_ends_of_a_value_cannot_be_assigned_but_it_can_be_copied():
    link = Knows(1, 2)
    link.trust = 0.0
    with pytest.raises(InvalidValue, match="ends of a Knows cannot be changed"):
        link.source = 3
    assert dataclasses.replace(link, target=3) == Knows(1, 3, 0.0)


def test_a_row_has_the_value_of_the_link_that_leads_to_it(world):
    known = world.query(Entity, Spot, Knows).linked(Knows, target=1)
    assert list(known) == [(2, Spot(1), Knows(1, 2)), (3, Spot(2), Knows(3, 1, 0.5))]
    assert repr(known) == "Query[Entity, Spot, Knows].linked(Knows, ...)"
    assert known.count() == 2
    assert known.get(3)[2].trust == 0.5
    assert known.get(4) is None
    assert ids(known.order_by(lambda e, spot, knows: knows.trust)) == [3, 2]
    assert ids(known.where(lambda e, spot, knows: knows.trust > 0.5)) == [2]
    assert ids(known.within((5, 0), 3)) == [3]
    assert known.nearest((0, 0))[0] == 2
    assert known.to_pandas()["trust"].tolist() == [1.0, 0.5]
    assert ids(world.query(Entity).linked(Knows, source=None)) == []
    assert ids(world.query(Entity).linked(Knows, source=99, depth=None)) == []


def test_a_query_may_follow_several_links(target):
    with populated(target) as world:
        world.spawn_many([Knows(4, 2), Knows(4, 3), Road(1, 3), Road(1, 4)])
        world.step()
        for then in (world, world.at(0)):
            common = then.query(Entity).linked(Knows, source=1).linked(Knows, source=4)
            assert ids(common) == [2, 3]
            both = then.query(Road, Knows).linked(Road, source=1).linked(Knows, source=1)
            rows = both.order_by(lambda road, knows: knows.trust)
            assert [(r.bend, k.trust) for r, k in rows] == [(Vec2(0, 0), 0.5), (Vec2(1, 2), 1.0)]


def test_a_type_that_the_save_lacks_has_no_links(world):
    assert world.query(Entity, ChildOf).linked(ChildOf, target=1).count() == 0
    assert ids(world.query(Entity).linked(ChildOf, source=1, depth=2)) == []


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda q: q.linked(Spot, source=1), "follows a Link or ChildOf, not Spot"),
        (lambda q: q.linked(Road), "starts from one end"),
        (lambda q: q.linked(Road, source=1, target=2), "starts from one end"),
        (lambda q: q.linked(Road, source="a"), "id must be an int"),
        (lambda q: q.linked(Road, source=1, depth=-1), "depth must be at least 0"),
        (lambda q: q.linked(Knows, source=1, depth=2), "chain of links. Leave Knows out"),
        (lambda q: q.linked(Knows, source=1).linked(Knows, source=2), "twice. Leave Knows out"),
    ],
)
def test_a_mistaken_query_is_refused(world, ask, message):
    with pytest.raises(InvalidValue, match=message):
        ask(world.query(Entity, Knows))


def test_a_query_reads_only_the_links_that_it_follows(world):
    near = world.query(Spot).linked(Knows, source=1, depth=2)
    known = world.query(Spot, Knows).linked(Knows, source=1)

    def cost():
        asked = near, known, world.query(Spot, Knows).linked(Knows, source=4)
        return sqlite_work(world, lambda: (list(asked[0]), list(asked[1]), asked[2].get(9))).steps

    cost()
    before, crowd = cost(), world.spawn_many(Spot(x) for x in range(500))
    world.spawn_many(Knows(4, other) for other in crowd)
    assert cost() < 1.5 * before


def test_a_link_is_declared_as_a_component_with_its_own_two_ends():
    @dataclass
    class Weighted:
        weight: float

    with pytest.raises(DeclarationError, match=r"Write class Weighted\(Link\)"):
        component(symmetric=True)(Weighted)
    with pytest.raises(DeclarationError, match="must be declared with @component"):
        event(type("Met", (Link,), {}))
    with pytest.raises(DeclarationError, match="list Link last"):
        component(type("Edge", (Link, Weighted), {}))
    assert component(type("Edge", (Weighted, Link), {}))(1, 2, 0.5).weight == 0.5
    with pytest.raises(DeclarationError, match="Leave those as Link has them"):

        @component
        class Loose(Link):
            target: Entity = field(on_despawn="remove")


def test_a_plain_client_reads_links_and_is_held_to_their_rules(target, client):
    populated(target).close()
    with client(target) as db:
        db.execute("INSERT INTO game_object DEFAULT VALUES")
        broken = {
            "INSERT INTO knows VALUES (8, 2, 1, 1)": "unique",
            "INSERT INTO knows VALUES (8, 2, 99, 1)": "must be a living entity",
            "UPDATE knows SET target = 4 WHERE source = 1": "cannot be changed",
            "INSERT INTO knows VALUES (5, 1, 4, 1) ON CONFLICT (game_object_id) "
            "DO UPDATE SET target = excluded.target": "cannot be changed",
        }
        if isinstance(db, sqlite3.Connection):
            broken["REPLACE INTO knows VALUES (5, 1, 4, 1)"] = "cannot be changed"
            broken["REPLACE INTO knows VALUES (8, 1, 2, 1)"] = "unique"
        for sql, message in broken.items():
            with pytest.raises((sqlite3.Error, psycopg.Error), match=message):
                db.execute(sql)
        db.execute("UPDATE knows SET source = source, target = target, trust = 2")
        db.execute("INSERT INTO road (game_object_id, source, target) VALUES (8, 3, 4)")
        db.execute("DELETE FROM game_object WHERE game_object_id = 2")
        assert db.execute("SELECT * FROM knows").fetchall() == [(6, 3, 1, 2.0)]
    with World.open(target) as world:
        assert list(world) == [1, 3, 4, 6, 8]
        ((other, link),) = world.query(Entity, "knows").linked("knows", source=1)
        assert (other, link.trust) == (3, 2.0)


def test_a_snapshot_keeps_links_and_names_the_line_of_a_repeated_pair(tmp_path):
    save, file, copy = (tmp_path / name for name in ("a.db", "a.jsonl", "b.db"))
    with populated(save) as world:
        checksum = world.checksum()
    succeeds("export", save, file)
    text = file.read_text()
    for old, new, message in [
        ('"source": 3, "target": 1', '"source": 2, "target": 1', "Entities 5 and 6"),
        ('"symmetric"', '"mutual"', "link must be 'directed' or 'symmetric'"),
        ('"name": "source"', '"name": "origin"', "first fields are source and target"),
    ]:
        file.write_text(text.replace(old, new))
        assert ", line " in (error := refused("import", copy, file))
        assert message in error
    file.write_text(text)
    succeeds("import", copy, file)
    with App().open(copy) as world:
        assert world.checksum() == checksum
        assert world.link(Knows(2, 1)) == 5
