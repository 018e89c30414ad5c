"""Worlds behind PgBouncer, where each transaction may get another server process."""

from contextlib import ExitStack

import psycopg
import pytest
from click.testing import CliRunner

from counting import APP, Bonus, Count, Mark, marks
from entitydb import App, SQLError, World, component
from entitydb.cli import main
from pooler import pgbouncer
from viewing import viewing

STATE = """SELECT array(SELECT name || setting FROM pg_settings WHERE name <> 'application_name'),
    coalesce(current_setting('entitydb.client', true), ''),
    array(SELECT relname FROM pg_class WHERE relnamespace = pg_my_temp_schema()),
    array(SELECT proname FROM pg_proc WHERE pronamespace = pg_my_temp_schema()),
    array(SELECT name FROM pg_prepared_statements)"""


@pytest.fixture(scope="module")
def pool_url(postgres_url):
    with pgbouncer(postgres_url) as url:
        with ExitStack() as stack:  # fill the pool, so that transactions really move about
            for _ in range(3):
                stack.enter_context(psycopg.connect(url("transaction"))).execute("SELECT 1")
        yield url


@pytest.fixture
def through(pool_url):
    """A function that gives a direct URL's world as seen through a pool."""
    return lambda pool, direct: f"{pool_url(pool)}?schema={direct.rpartition('=')[2]}"


def ask(url, sql):
    with psycopg.connect(url, autocommit=True) as other:
        cursor = other.execute(sql)
        return cursor.fetchone() if cursor.description else None


@pytest.mark.parametrize("pool", ["single", "transaction", "session"])
def test_each_world_gets_its_own_ticks(pool, through, postgres_target):
    direct_a, direct_b = postgres_target(), postgres_target()
    with APP.open(through(pool, direct_a)) as a, APP.open(through(pool, direct_b)) as b:
        a.step(7)
        b.step()
        with pytest.raises(SQLError):
            a.sql("SELECT * FROM nowhere")
        a.emit(Bonus(10))
        a.step()
    with World.open(direct_a) as a, World.open(direct_b) as b, APP.open() as plain:
        plain.step(7)
        plain.emit(Bonus(10))
        plain.step()
        assert (a.tick, b.tick, a.checksum()) == (8, 1, plain.checksum())


@pytest.mark.parametrize("pool", ["transaction", "session"])
def test_history_works(pool, through, postgres_target):
    with APP.open(through(pool, postgres_target())) as world:
        world.step(4)
        world.spawn_many(Mark(0) for _ in range(30))
        assert world.verify() is None
        assert [tick.get(1, Count).n for tick in world.replay()] == [0, 1, 2, 3, 4]
        with world.fork(through(pool, postgres_target()), at=3) as fork:
            world.rewind(2)
            world.step()
            assert (marks(fork), fork.checksum()) == ([1, 2, 3], world.checksum())


def test_other_clients_inherit_nothing(pool_url, through, postgres_target):
    before = ask(pool_url("single"), STATE)
    direct = postgres_target()
    with APP.open(through("single", direct)) as world:
        for _ in range(7):
            world.step()
            assert ask(pool_url("single"), STATE) == before
        world.sql("SELECT set_config('work_mem', '5MB', false)")
        assert ask(pool_url("single"), STATE) == before


def test_a_replay_leaves_nothing_on_any_server_process(pool_url, through, postgres_target):
    def states():
        with ExitStack() as stack:
            others = [stack.enter_context(psycopg.connect(pool_url("transaction"))) for _ in "abc"]
            return [other.execute(STATE).fetchone() for other in others]

    before = states()
    with APP.open(through("transaction", postgres_target())) as world:
        world.step(2)
        assert world.verify() is None
    assert states() == before


def test_another_clients_temporary_table_takes_none_of_our_writes(
    pool_url, through, postgres_target
):
    direct = postgres_target()
    with APP.open(through("single", direct)) as world:
        ask(pool_url("single"), "CREATE TEMP TABLE mark (game_object_id bigint, n bigint)")
        try:
            world.step()
        finally:
            ask(pool_url("single"), "DROP TABLE pg_temp.mark")
    with World.open(direct) as save:
        assert save.get(2, "mark").n == 1


def test_session_mode_opens_on_a_process_that_has_used_temporary_tables(
    pool_url, through, postgres_target
):
    with ExitStack() as stack:
        for _ in range(3):
            other = stack.enter_context(psycopg.connect(pool_url("session"), autocommit=True))
            other.execute("CREATE TEMP TABLE used AS SELECT 1; DROP TABLE used")
    with APP.open(through("session", postgres_target())) as world:
        world.step()
        assert marks(world) == [1]


def test_a_migration_and_the_command_line(through, postgres_target):
    @component(name="count")
    class Wider:
        n: int = 0
        extra: float = 0.5

    url = through("transaction", postgres_target())
    with APP.open(url) as world:
        world.step(2)
    with App(components=[Wider]).open(url) as world:
        assert world.at(1).get(1, Wider) == Wider(1, 0.5)
    for command in (["info", url], ["sql", url, "SELECT extra FROM count"]):
        result = CliRunner().invoke(main, command, catch_exceptions=False)
        assert (result.exit_code, "extra" in result.output) == (0, True)


def test_a_query_from_the_viewer_leaves_no_lock(through, postgres_target, postgres_url):
    url = through("single", postgres_target())
    APP.open(url).close()
    with viewing(url) as viewer:
        assert "error" not in viewer.sql("SELECT pg_advisory_lock(8765124)")
    assert ask(postgres_url, "SELECT pg_try_advisory_lock(8765124)") == (True,)


@pytest.mark.parametrize("pool", ["single", "transaction", "session"])
def test_explain_gives_the_plans_of_a_direct_connection(pool, pool_url, through, postgres_target):
    def explain(url):
        command = ["explain", "counting:APP", "--plan", url]
        result = CliRunner().invoke(main, command, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    direct, before = postgres_target(), ask(pool_url(pool), STATE)
    APP.open(direct).close()
    plans = explain(through(pool, direct))
    assert plans.count("Scan") == explain(direct).count("Scan") > 0
    assert ask(pool_url(pool), STATE) == before
