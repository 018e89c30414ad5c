"""Names, values and bulk writes that SQLite and PostgreSQL treat differently from each other."""

import dataclasses
import math
import random
import sqlite3

import psycopg
import pytest

from entitydb import App, Commands, Entity, EntityDBError, TickError, component, field, system
from subset_types import INT_MAX, INT_MIN, Mark, Maybe, Mood, Shield, Stats

REFUSED_BY_THE_DATABASE = (sqlite3.DatabaseError, psycopg.DatabaseError)


def declare(name, *fields):
    return component(type(name, (), {"__annotations__": dict.fromkeys(fields, int)}))


def test_every_field_type_comes_back_unchanged_from_the_present_and_the_past(target):
    rng = random.Random(3)
    rows = [Stats(x=rng.random() * 10.0 ** rng.randint(-307, 307)) for _ in range(200)]
    rows += [Stats(INT_MAX, INT_MIN, 0.1 + 0.2, 5e-324, True, "x" * 9999, b"\0\xff", Mood.ASLEEP)]
    rows += [Stats(x=1.7976931348623157e308, y=3.0, text="1e2")]
    with App(components=[Stats]).open(target) as world:
        world.spawn_many([row] for row in rows)
        world.step(2)
        for view in (world, world.at(1)):
            found = [repr(dataclasses.astuple(row)) for (row,) in view.query(Stats)]
            assert found == [repr(dataclasses.astuple(row)) for row in rows]


def test_values_that_only_one_database_could_store_are_refused(target):
    bad = [("i", 2**63), ("i", INT_MIN - 1), ("i", 2.7), ("text", "a\0b"), ("text", "\ud800")]
    bad += [("x", math.nan), ("x", math.inf), ("x", -math.inf), ("x", 10**400)]
    with App(components=[Stats, Maybe]).open(target) as world:
        for kind in (Stats, Maybe):
            for name, value in bad:
                with pytest.raises(EntityDBError, match=rf"{kind.__name__}\.{name}"):
                    world.spawn(kind(**{name: value}))
        assert len(world) == 0


def test_negative_zero_is_stored_as_zero(target):
    with App(components=[Stats]).open(target) as world:
        assert repr(world.get(world.spawn(Stats(x=-0.0)), Stats).x) == "0.0"


def test_another_client_cannot_store_what_the_library_would_refuse(target, client):
    with App(components=[Stats, Shield]).open(target) as world, client(target) as db:
        entity = world.spawn(Stats(i=INT_MAX, x=1e308))
        for statement in (
            "UPDATE stats SET i = i + 1",
            "UPDATE stats SET x = x * 10",
            "UPDATE stats SET x = 'NaN'",
            "UPDATE stats SET x = 'Infinity'",
            "INSERT INTO shield (game_object_id, i, x) VALUES (NULL, 1, 1)",
        ):
            with pytest.raises(REFUSED_BY_THE_DATABASE):
                db.execute(statement)
        assert world.get(entity, Stats) == Stats(i=INT_MAX, x=1e308)
        assert not world.has(entity, Shield)


def test_json_keeps_the_types_of_its_numbers(target):
    @component
    class Bag:
        content: dict

    content = {"a": [3.0, 3, 1e2, 0.1 + 0.2, 1e22], "bb": "é"}
    with App(components=[Bag]).open(target) as world:
        found = world.get(world.spawn(Bag(content)), Bag).content
        assert [repr(number) for number in found["a"]] == [repr(n) for n in content["a"]]
        assert found == content


@component
class Returning:
    keys: int = 1
    values: int = 2
    items: int = 3
    nothing: int = 4
    collation: int = 5
    concurrently: int = 6
    lateral: int = 7
    tablesample: int = 8
    oid: int = 9
    Order: int = 10


def test_sql_keywords_and_method_names_work_as_names(target, python):
    @system
    def total(r: Returning):
        r.keys += r.values + r.items + r.nothing + r.collation + r.concurrently
        r.lateral += r.tablesample + r.oid + r.Order

    with App(systems=[total]).open(target, python=python) as world:
        entity = world.spawn(Returning())
        world.step(2)
        assert world.at(1).get(entity, Returning) == Returning(keys=21, lateral=34)
        assert world.query(Returning).where(lambda r: r.keys == 41).count() == 1


@pytest.mark.parametrize(
    ("name", "fields", "culprit"),
    [
        ("Unit", ["hp", "HP"], "HP"),
        ("A" + "a" * 59, ["x"], "a" * 59),
        ("É" + "é" * 39, ["x"], "é" * 39),
        ("Unit", ["x" * 70], "x" * 70),
        *(("Box", [name], name) for name in ("xmin", "xmax", "cmin", "cmax", "ctid", "tableoid")),
        ("SqliteThing", ["x"], "sqlite_"),
        ("PgClass", ["x"], "pg_"),
    ],
)
def test_names_that_only_one_database_could_hold_are_refused(name, fields, culprit):
    with pytest.raises(EntityDBError, match=culprit):
        App(components=[declare(name, *fields)])


def test_queries_order_text_by_code_point_and_none_first(target):
    texts = ["b", None, "B", "é", "a", "", "Z", "😀", "\uffff"]
    with App(components=[Maybe]).open(target) as world:
        world.spawn_many([Maybe(text=text)] for text in texts)
        found = [m.text for (m,) in world.query(Maybe).order_by(lambda m: m.text)]
        assert found == [None, *sorted(text for text in texts if text is not None)]


def test_rows_come_in_id_order_after_updates_and_in_ties(target):
    with App(components=[Shield]).open(target) as world:
        ids = list(world.spawn_many([Shield()] for _ in range(4)))
        world.add(ids[0], Shield(x=9.0))
        rows = world.query(Entity, Shield)
        assert [id for id, _ in rows] == ids
        assert [id for id, _ in rows.order_by(lambda _, shield: shield.i)] == ids


def test_a_filter_never_sees_rows_that_the_join_excludes(target):
    with App(components=[Stats, Mark]).open(target) as world:
        world.spawn_many([Stats(i=1, j=0)] for _ in range(3))
        world.spawn_many([Stats(i=1, j=1), Mark()] for _ in range(30))
        assert world.query(Stats).having(Mark).where(lambda s: s.i / s.j > 0).count() == 30
        with pytest.raises(EntityDBError, match="zero"):
            world.query(Stats).where(lambda s: s.i / s.j > 0).count()


def test_a_system_never_computes_on_rows_that_the_join_excludes(target):
    @system(having=[Mark])
    def double(s: Stats):
        s.x += s.x
        s.i += s.i

    @system(having=[Mark])
    def grow(s: Stats):
        s.y += s.y

    with App(systems=[double, grow]).open(target) as world:
        world.spawn(Stats(i=INT_MAX, x=1e308, y=1e308))
        marked = world.spawn(Stats(i=1, x=1.0, y=1.0), Mark())
        world.step()
        assert world.get(marked, Stats) == Stats(i=2, x=2.0, y=2.0)


def test_of_several_adds_to_one_entity_the_last_wins(target, python):
    @system
    def give(s: Stats, m: Maybe, cmd: Commands):
        cmd.add(m.friend, Shield(-1))
        cmd.add(m.friend, Shield(s.i))

    with App(systems=[give]).open(target, python=python) as world:
        bare, shielded = world.spawn(Mark()), world.spawn(Shield(10))
        world.spawn_many([Stats(i), Maybe(friend=f)] for i in (1, 4, 2) for f in (bare, shielded))
        world.step()
        assert [shield.i for (shield,) in world.query(Shield)] == [2, 2]


def test_commands_carry_values_from_before_any_of_them_applied(target, python):
    @system
    def shift(shield: Shield, m: Maybe, cmd: Commands):
        cmd.add(m.friend, shield)

    with App(systems=[shift]).open(target, python=python) as world:
        ids = list(world.spawn_many([Shield(i), Maybe()] for i in (10, 20, 30, 40)))
        for giver, taker in zip(ids, ids[1:], strict=False):
            world.add(giver, Maybe(friend=taker))
        world.step()
        assert [shield.i for (shield,) in world.query(Shield)] == [10, 10, 20, 30]


def test_an_indexed_field_may_pass_through_equal_values(target):
    @component
    class Rank:
        value: int = field(index=True)

    @system
    def promote(rank: Rank):
        rank.value += 10

    with App(systems=[promote]).open(target) as world:
        world.spawn_many([Rank(value)] for value in (10, 20, 30, 30))
        world.step()
        assert [rank.value for (rank,) in world.query(Rank)] == [20, 30, 40, 40]


def test_ids_are_neither_reused_after_a_despawn_nor_skipped_after_a_failure(target, python):
    @system
    def breed(s: Stats, cmd: Commands):
        cmd.spawn(Shield(s.i))

    @system
    def divide(s: Stats):
        s.x = 1 / s.j

    with App(systems=[breed, divide]).open(target, python=python) as world:
        first, _, last = world.spawn_many([Stats(i=n, j=n)] for n in (0, 1, 2))
        world.despawn(last)
        with pytest.raises(TickError):
            world.step()
        world.add(first, Stats(i=7, j=1))
        world.step()
        assert [(id, shield.i) for id, shield in world.query(Entity, Shield)] == [(4, 7), (5, 1)]
        assert world.spawn(Mark()) == 6


def test_reference_columns_are_indexed(target, client):
    with App(components=[Maybe]).open(target), client(target) as db:
        if isinstance(db, sqlite3.Connection):
            indexes = db.execute("SELECT sql FROM sqlite_master WHERE type = 'index'")
        else:
            indexes = db.execute(
                "SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema"
            )
        assert any("friend" in (sql or "").partition("(")[2] for (sql,) in indexes)


def test_a_batch_may_hold_more_values_than_a_statement_can_bind(target):
    wide = declare("Wide", *(f"f{n}" for n in range(100)))

    @system(python=True)
    def bump(row: wide):
        row.f99 += 1

    with App(systems=[bump]).open(target, record_every=None) as world:
        world.spawn_many([wide(*range(100))] for _ in range(700))
        world.step()
        assert world.sql("SELECT count(*) FROM wide WHERE f99 = 100").scalar() == 700
