"""Core statements on a host program's tables do what they do on a SQLAlchemy connection."""

import copy
import datetime as dt
import enum
import itertools
import pickle
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa

from entitydb import App, InvalidValue, SQLError, component, sql_system

NOON = dt.datetime(2024, 2, 29, 12, 0, 0, 250)


class Size(enum.Enum):
    SMALL = 1
    LARGE = 2


class Words(sa.TypeDecorator):
    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value, dialect):
        return "none" if value is None else " ".join(value)

    def process_result_value(self, value, dialect):
        return tuple(value.split())


@component
class Timer:
    time: float = 0.0
    laps: int = 3


def create(world, *columns):
    key = sa.Column("id", sa.Integer, primary_key=True)
    table = sa.Table("orders", sa.MetaData(), key, *columns)
    world.execute(sa.schema.CreateTable(table))
    return table


def rows(world, table):
    return [row[1:] for row in world.sql(sa.select(table).order_by(table.c.id))]


@pytest.fixture
def world(target):
    with App().open(target) as world:
        yield world


def test_python_side_defaults_and_onupdate_are_written(world):
    serial = itertools.count(1)

    def doubled(context):
        return 2 * context.get_current_parameters()["n"]

    orders = create(
        world,
        sa.Column("n", sa.Integer, default=7),
        sa.Column("serial", sa.Integer, default=lambda: next(serial)),
        sa.Column("twice", sa.Integer, default=doubled, onupdate=doubled),
        sa.Column("state", sa.Text, default=sa.func.lower("NEW"), onupdate="edited"),
        sa.Column("shop", sa.Text, server_default="main"),
    )
    world.execute(sa.insert(orders))
    world.execute(sa.insert(orders).values(n=1))
    world.execute(sa.insert(orders), n=2)
    world.execute(sa.insert(orders).values(n=3), shop="web")
    assert world.execute(sa.insert(orders).values([{"n": 4}, {"n": 5}])).rowcount == 2
    world.execute(sa.update(orders).where(orders.c.n == sa.bindparam("old")), old=1, n=10)
    assert rows(world, orders) == [
        (7, 1, 14, "new", "main"),
        (10, 2, 20, "edited", "main"),
        (2, 3, 4, "new", "main"),
        (3, 4, 6, "new", "web"),
        (4, 5, 8, "new", "main"),
        (5, 6, 10, "new", "main"),
    ]


def test_a_key_may_have_a_default_and_a_select_may_give_the_rows(world):
    notes = sa.Table(
        "notes",
        sa.MetaData(),
        sa.Column("key", sa.Text, primary_key=True, default=sa.func.upper("k")),
        sa.Column("my size", sa.Integer),
        sa.Column("made on", sa.Date, default=NOON.date()),
    )
    world.execute(sa.schema.CreateTable(notes))
    world.execute(sa.insert(notes).values({"my size": 1}))
    copied = sa.select(sa.literal("L"), notes.c["my size"] + 1)
    world.execute(sa.insert(notes).from_select(["key", "my size"], copied))
    assert sorted(world.sql(sa.select(notes))) == [("K", 1, NOON.date()), ("L", 2, NOON.date())]


TYPED = {
    "moment": (sa.DateTime(), NOON),
    "day": (sa.Date(), NOON.date()),
    "hour": (sa.Time(), NOON.time()),
    "wait": (sa.Interval(), dt.timedelta(days=2, seconds=5)),
    "price": (sa.Numeric(10, 2), Decimal("19.90")),
    "token": (sa.Uuid(), uuid.UUID(int=2**100)),
    "doc": (sa.JSON(), {"a": [1, None, "é"]}),
    "quote": (sa.JSON(), "12"),
    "size": (sa.Enum(Size, native_enum=False), Size.LARGE),
    "words": (Words(), ("to", "be")),
    "thing": (sa.PickleType(), {1, 2}),
    "paid": (sa.Boolean(), True),
    "weight": (sa.Float(), 1.5),
}
VALUES = {name: value for name, (_, value) in TYPED.items()}


@pytest.fixture
def typed(world):
    return create(world, *(sa.Column(name, kind) for name, (kind, _) in TYPED.items()))


def test_each_type_is_bound_and_read(world, typed):
    returned = world.execute(sa.insert(typed).values([VALUES, VALUES]).returning(typed))
    expected = [tuple(VALUES.values())] * 2
    assert repr([row[1:] for row in returned]) == repr(expected)
    assert repr(rows(world, typed)) == repr(expected)
    for name in VALUES.keys() - {"doc", "quote", "thing"}:
        column, value = typed.c[name], VALUES[name]
        count = sa.select(sa.func.count()).where(column == value, column.in_([value]))
        assert world.sql(count).scalar() == 2, name
    for again in (pickle.loads(pickle.dumps(returned)), copy.deepcopy(returned)):
        assert (list(again), again.rowcount) == (list(returned), 2)


def test_types_reach_through_text_subqueries_and_parameters(world, typed):
    world.execute(sa.insert(typed), moment=pd.Timestamp(NOON), price=Decimal("2.50"), words=None)
    text = sa.text("SELECT id, moment FROM orders").columns(moment=sa.DateTime)
    assert list(world.sql(text)) == [(1, NOON)]
    inner = sa.select((typed.c.price * 2).label("total"), typed.c.id, typed.c.words).subquery()
    sums = sa.select(sa.func.sum(inner.c.total), sa.func.avg(inner.c.id), inner.c.words)
    assert repr(list(world.sql(sums.group_by(inner.c.words)))[0][:]) == repr(
        (Decimal("5.00"), 1.0, ("none",))
    )
    for moment in (NOON, pd.Timestamp(NOON), np.datetime64(NOON, "ns")):
        assert world.sql("SELECT id FROM orders WHERE moment = :at", at=moment).scalar() == 1
    among = sa.select(typed.c.id).where(typed.c.id.in_(sa.bindparam("ids")))
    assert world.sql(among, ids=np.arange(3)).scalar() == 1


def test_postgresql_keeps_every_digit_and_takes_arrays(postgres_target):
    long = Decimal("12345678901234567890.0123456789")
    with App().open(postgres_target()) as world:
        columns = sa.Column("a", sa.Numeric(40, 10)), sa.Column("b", sa.ARRAY(sa.Integer))
        orders = create(world, *columns)
        assert (
            world.execute(sa.insert(orders).returning(orders.c.a), a=long, b=[1]).scalar() == long
        )
        assert rows(world, orders) == [(long, [1])]
        assert world.sql("SELECT a FROM orders").scalar() == float(long)


def test_a_quotient_of_fields_is_a_float(world):
    world.spawn(Timer())
    half = sa.select((world.table(Timer).c.laps / 2).label("half"))
    for query in (half, sa.select(sa.func.max(half.subquery().c.half))):
        assert repr(world.sql(query).scalar()) == "1.5"


def test_what_a_type_or_a_default_refuses_is_our_error(world):
    orders = create(
        world, sa.Column("paid", sa.Boolean), sa.Column("n", sa.Integer, default=lambda: 1 // 0)
    )
    with pytest.raises(InvalidValue, match=":paid cannot be 'yes'"):
        world.execute(sa.insert(orders).values(paid="yes", n=1))
    with pytest.raises(InvalidValue, match=r"default of the column n failed.*ZeroDivision"):
        world.execute(sa.insert(orders))
    with pytest.raises(SQLError, match="cannot be compiled"):
        world.execute(sa.insert(orders).values([{"n": 1}, {"n": 2}]), paid=True)
    assert rows(world, orders) == []


def test_a_sql_system_computes_defaults_each_tick_and_keeps_its_own_values(target):
    serial = itertools.count(10)
    log = sa.Table(
        "log",
        sa.MetaData(),
        sa.Column("tick", sa.Integer),
        sa.Column("time", sa.Float),
        sa.Column("serial", sa.Integer, default=lambda: next(serial)),
        sa.Column("made", sa.DateTime, default=NOON),
    )
    note = sql_system("note", sa.insert(log).values(tick=sa.bindparam("tick"), time=-1.0))
    with App([note]).open(target) as world:
        world.execute(sa.schema.CreateTable(log))
        world.step(2)
        assert sorted(world.sql(sa.select(log))) == [(1, -1.0, 10, NOON), (2, -1.0, 11, NOON)]
