"""``world.sql`` reads and ``world.execute`` writes, as text or SQLAlchemy Core."""

import enum

import pytest
import sqlalchemy as sa

from entitydb import App, EntityDBError, InvalidValue, ReadOnlyError, SQLError, component, system


class Team(enum.Enum):
    RED = 1
    BLUE = 2


@component
class Unit:
    name: str
    speed: float = 1.0
    team: Team = Team.RED


@system
def hasten(unit: Unit) -> None:
    unit.speed += 1


@pytest.fixture
def world(target):
    with App(systems=[hasten]).open(target) as world:
        world.spawn_many([[Unit("ant", 1)], [Unit("bee", 2, Team.BLUE)]])
        yield world


def speeds(world):
    return [unit.speed for (unit,) in world.query(Unit)]


def test_rows_are_named_tuples(world):
    rows = list(world.sql("SELECT name, speed * 2 AS twice, 1 + 1 FROM unit ORDER BY name"))
    assert rows == [("ant", 2.0, 2), ("bee", 4.0, 2)]
    assert (rows[1].name, rows[1].twice) == ("bee", 4.0)
    assert next(iter(world.sql("SELECT count(*) AS count FROM unit"))).count == 2


def test_scalar_gives_the_first_value_or_none(world):
    assert world.sql("SELECT max(speed) FROM unit").scalar() == 2.0
    assert world.sql("SELECT speed FROM unit WHERE speed > 9").scalar() is None


def test_parameters_are_bound_not_pasted(world):
    name = "'); DELETE FROM unit; -- :other %s"
    world.execute("UPDATE unit SET name = :name WHERE team = :team", name=name, team=Team.BLUE)
    assert [unit.name for (unit,) in world.query(Unit)] == ["ant", name]
    assert world.sql("SELECT :statement", statement="any name").scalar() == "any name"
    assert world.sql("SELECT :n * :n", n=200).scalar() == 40_000
    assert world.sql("SELECT substr('abc', :n), :big + 1", n=2, big=2**40).scalar() == "bc"


def test_colons_and_percent_signs_in_literals_are_left_alone(world):
    statement = "SELECT ' :a 10%', name FROM unit /* :b */ WHERE name LIKE 'a%' AND 7 % 4 = :c"
    assert list(world.sql(statement, c=3)) == [(" :a 10%", "ant")]
    assert world.sql("SELECT '50%; :off'; -- it's done").scalar() == "50%; :off"


def test_a_missing_parameter_is_named(world):
    with pytest.raises((SQLError, InvalidValue), match="wanted"):
        world.sql("SELECT * FROM unit WHERE name = :wanted")


def test_sqlalchemy_core_statements_work(world):
    unit = world.table(Unit)
    world.execute(sa.update(unit).where(unit.c.name == "ant").values(speed=unit.c.speed + 4))
    fast = sa.select(unit.c.name).where(unit.c.speed > sa.bindparam("least"))
    assert list(world.sql(fast, least=3)) == [("ant",)]
    world.step()
    assert world.at(0).sql(sa.select(sa.func.max(unit.c.speed))).scalar() == 5.0


def test_sql_cannot_write(world):
    statements = (
        "UPDATE unit SET speed = 0",
        "DELETE FROM unit RETURNING name",
        "WITH one AS (SELECT 1) UPDATE unit SET speed = 0",
        "SELECT 1; DELETE FROM unit",
        "DROP VIEW unit_history",
        sa.delete(world.table(Unit)),
    )
    for statement in statements:
        with pytest.raises((SQLError, ReadOnlyError)):
            world.sql(statement)
    with world.transaction():
        for statement in statements:
            with pytest.raises((SQLError, ReadOnlyError)):
                world.sql(statement)
        world.spawn(Unit("cat", 3))
    assert speeds(world) == [1, 2, 3]


def test_a_failed_statement_says_why_and_leaves_the_world_usable(world):
    with pytest.raises(SQLError, match="nowhere"):
        world.sql("SELECT * FROM nowhere")
    with pytest.raises(SQLError, match="SELEC"):
        world.sql("SELEC 1")
    with pytest.raises(InvalidValue, match="unit.speed"):
        world.execute("UPDATE unit SET speed = CASE WHEN name = 'ant' THEN 9.0 END")
    with pytest.raises(EntityDBError):
        world.sql(42)
    world.step()
    assert speeds(world) == [2, 3]


def test_execute_is_a_recorded_input(world):
    world.step()
    world.execute("UPDATE unit SET speed = speed * 10")
    world.step()
    assert [speeds(world.at(tick)) for tick in range(3)] == [[1, 2], [20, 30], [21, 31]]


def test_execute_gives_returned_rows(world):
    assert list(world.execute("DELETE FROM unit WHERE speed > 1 RETURNING name")) == [("bee",)]


def test_execute_cannot_end_the_transaction_it_runs_in(world):
    with pytest.raises(EntityDBError, match="transaction"), world.transaction():
        world.execute("UPDATE unit SET speed = 0")
        world.execute("COMMIT")
    assert speeds(world) == [1, 2]


@pytest.mark.parametrize(
    "statement",
    ["DROP TABLE unit", "DROP VIEW IF EXISTS unit_history", 'ALTER TABLE "unit" ADD COLUMN z int'],
)
def test_execute_alters_only_the_users_own_tables(world, statement):
    with pytest.raises(SQLError, match="would break the save"):
        world.execute(statement)
    for own in ("CREATE TABLE notes (a int)", "ALTER TABLE notes ADD unit int", "DROP TABLE notes"):
        world.execute(own)
    assert speeds(world) == [1, 2]


def test_the_past_has_the_same_table_names(world):
    world.step(2)
    world.despawn(1)
    past = world.at(1)
    joined = "SELECT sum(speed) FROM unit JOIN game_object USING (game_object_id)"
    assert past.sql(joined).scalar() == 5.0
    assert past.sql('WITH u AS (SELECT * FROM "unit") SELECT count(*) FROM u').scalar() == 2
    counted = "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 3)"
    assert past.sql(f"-- a comment\n{counted} SELECT count(*) FROM n, UNIT").scalar() == 6
    assert world.sql(joined).scalar() == 4.0


def test_results_become_data_frames(world):
    pytest.importorskip("pandas")
    pytest.importorskip("polars")
    statement = "SELECT name, speed FROM unit WHERE speed > :least ORDER BY name"
    for convert in ("to_pandas", "to_polars"):
        frame = getattr(world.sql(statement, least=0), convert)()
        assert (list(frame["name"]), list(frame["speed"])) == (["ant", "bee"], [1.0, 2.0])
        empty = getattr(world.sql(statement, least=9), convert)()
        assert list(empty.columns) == ["name", "speed"] and len(empty) == 0
