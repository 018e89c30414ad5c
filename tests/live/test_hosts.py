"""A world on a host's SQLAlchemy engine, and one transaction shared with its Session."""

from contextlib import suppress
from decimal import Decimal

import pytest
import sqlalchemy as sa
from sqlalchemy.ext.asyncio import create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from counting import APP, Bonus, Count, Mark
from entitydb import InvalidValue, ReadOnlyError, SaveError, World, component
from pooler import pgbouncer


class Base(DeclarativeBase):
    pass


class Order(Base):
    __tablename__ = "orders"
    id: Mapped[int] = mapped_column(primary_key=True)
    price: Mapped[Decimal] = mapped_column(sa.Numeric(20, 2), default=Decimal("9.99"))
    notes: Mapped[dict] = mapped_column(sa.JSON, default={"gift": True})


@component
class Receipt:  # its table is made on first use
    order: int


def schema_of(url):
    return url.rpartition("=")[2]


def with_psycopg(url):
    return sa.make_url(url).set(drivername="postgresql+psycopg")


@pytest.fixture(params=["sqlite", "postgresql"])
def host(request, tmp_path):
    """An engine with a table of its own, and the options that open a world beside it."""
    if request.param == "sqlite":
        engine, options = sa.create_engine(f"sqlite:///{tmp_path}/shop 1.db"), {}
        setting = "PRAGMA foreign_keys = ON"
    else:
        new = request.getfixturevalue("postgres_target")
        engine = sa.create_engine(with_psycopg(request.getfixturevalue("postgres_url")))
        own, options = schema_of(new()), {"schema": schema_of(new())}
        setting = f"CREATE SCHEMA IF NOT EXISTS {own}; SET search_path = {own}; COMMIT"
    sa.event.listen(engine, "connect", lambda raw, _: raw.execute(setting))
    Base.metadata.create_all(engine)
    yield engine, options
    engine.dispose()


def orders(engine):
    with Session(engine) as session:
        return list(session.scalars(sa.select(Order.id).order_by(Order.id)))


def buy(world, session, number):
    session.add(Order(id=number))
    session.flush()
    world.spawn(Receipt(number))
    world.step()


def test_an_order_and_a_tick_commit_or_roll_back_together(host):
    engine, options = host
    with APP.open(engine, **options) as world:
        with world.transaction() as connection, Session(connection) as session:
            assert isinstance(connection, sa.Connection)
            buy(world, session, 1)
            session.commit(), connection.commit()
            assert orders(engine) == []
            order = session.get(Order, 1)
            assert (order.price, order.notes) == (Decimal("9.99"), {"gift": True})
        with suppress(KeyError), world.transaction() as connection, Session(connection) as session:
            buy(world, session, 2)
            session.commit()
            raise KeyError
        assert (orders(engine), world.tick, list(world.query(Receipt))) == ([1], 1, [(Receipt(1),)])
        assert "receipt" not in sa.inspect(engine).get_table_names() or not options
        assert world.verify() is None and not world.wait(world.changes().cursor, 0)
        with pytest.raises(SaveError, match="has ended"):
            connection.execute(sa.select(1))


def test_a_rollback_by_the_host_undoes_the_block_and_says_so(host):
    engine, options = host
    with APP.open(engine, **options) as world, world.transaction() as outer:
        outer.execute(sa.insert(Order).values(id=1))
        with pytest.raises(SaveError, match="begin_nested"), world.transaction() as connection:
            world.step()
            with suppress(sa.exc.IntegrityError):
                buy(world, Session(connection), 1)
            with pytest.raises(SaveError, match="rolled back"):
                world.spawn()
        assert world.tick == 0
    assert orders(engine) == [1]


def test_a_savepoint_of_the_host_takes_the_world_back_with_it(host):
    engine, options = host
    with APP.open(engine, **options) as world:
        heard = []
        world.on(Bonus, lambda bonus, _: heard.append(bonus.amount))
        with world.transaction() as connection, Session(connection) as session:
            connection.execute(sa.insert(Order).values(id=1))
            with suppress(sa.exc.IntegrityError), session.begin_nested():
                session.connection()  # which is when the session makes its savepoint
                world.emit(Bonus(5))
                buy(world, session, 2)
                connection.execute(sa.insert(Order).values(id=1))
            buy(world, session, 3)
        assert (orders(engine), world.tick, heard) == ([1, 3], 1, [])
        assert world.verify() is None


def test_the_hosts_connections_stay_as_they_were(host):
    engine, options = host
    question = "SELECT name || setting FROM pg_settings"
    if not options:
        question = "SELECT * FROM pragma_foreign_keys, pragma_synchronous, pragma_cache_size"

    def state():
        with engine.connect() as connection:
            raw = connection.connection.driver_connection
            rows = connection.exec_driver_sql(question).all()
            return id(raw), raw.isolation_level, rows, engine.pool.status()

    before = state()
    with APP.open(engine, **options) as world:
        world.step()
        assert state() == before
    assert state() == before


def test_foreign_keys_of_the_host_hold_and_outlast_a_rewind(host):
    engine, options = host
    with APP.open(engine, **options) as world:
        world.step(2)
        with world.transaction() as connection:
            key = "REFERENCES game_object ON DELETE CASCADE"
            connection.exec_driver_sql(f"CREATE TABLE owners (entity bigint {key})")
            connection.exec_driver_sql("INSERT INTO owners VALUES (1), (3)")
        with pytest.raises(sa.exc.IntegrityError), world.transaction() as connection:
            connection.exec_driver_sql("INSERT INTO owners VALUES (99)")
        world.rewind(1)
        with engine.connect() as connection:
            assert connection.exec_driver_sql("SELECT * FROM owners").all() == [(1,)]


def test_any_world_lends_its_connection(target):
    with APP.open(target) as world:
        cursor = world.changes().cursor
        with world.transaction() as connection:
            Base.metadata.create_all(connection)
            connection.execute(sa.insert(Order), [{"id": 1}, {"id": 2}])
            connection.execute(sa.update(world.table(Count)).values(n=7))
            assert world.get(1, Count) == Count(7)
        assert world.sql("SELECT count(*) FROM orders").scalar() == 2
        assert list(world.changes(since=cursor)) == [(1, Count, Count(7))]
        with World.open(target) as save, save.transaction() as connection:
            assert connection.scalar(sa.select(sa.func.count(Order.id))) == 2
        with pytest.raises(ReadOnlyError), world.at(0).transaction() as connection:
            connection.execute(sa.select(world.table(Mark)))
        with pytest.raises(SaveError), world.transaction() as connection:
            world.spawn()
            connection.exec_driver_sql("ROLLBACK")
            world.spawn()
        assert len(world) == 1


def test_an_engine_behind_a_pooler_or_with_another_driver(postgres_url, postgres_target):
    with pgbouncer(postgres_url) as pool_url:
        pooled = sa.create_engine(with_psycopg(pool_url("transaction")))
        for engine in (pooled, create_async_engine(with_psycopg(postgres_url)).sync_engine):
            url = postgres_target()
            with APP.open(engine, schema=schema_of(url)) as world, world.transaction() as shared:
                shared.execute(sa.update(world.table(Count)).values(n=7))
                world.spawn(Receipt(1))
                world.step()
            with World.open(url) as save:
                assert (save.get(1, "count").n, save.get(2, "receipt").order) == (8, 1)


def test_what_cannot_hold_a_world_is_refused(tmp_path, postgres_target):
    with pytest.raises(InvalidValue, match="in memory"):
        APP.open(sa.create_engine("sqlite://"))
    with pytest.raises(InvalidValue, match="no schemas"):
        APP.open(tmp_path / "a.db", schema="one")
    with pytest.raises(SaveError, match="Check the path"):
        APP.open(sa.create_engine(f"sqlite:///{tmp_path}/missing/a.db"))
    with pytest.raises(InvalidValue, match="another schema"):
        APP.open(postgres_target(), schema="other")
