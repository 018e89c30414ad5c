"""A query at a past tick reads that tick however it names the tables, or it is refused."""

import logging
import subprocess
import sys

import pytest

from commands import succeeds
from entitydb import App, ReadOnlyError, SQLError, component, event, system
from own_sql import is_postgres, schema_of
from viewing import viewing


@component
class Pos:
    x: int = 0


@event
class Ping:
    pass


@system
def move(pos: Pos) -> None:
    pos.x += 1


VIEWS = [
    "CREATE TABLE label (word text)",
    "INSERT INTO label VALUES ('near')",
    "CREATE VIEW plain AS SELECT x FROM pos",
    'CREATE VIEW "Nested" (y) AS SELECT x + 0 FROM plain -- a comment',
    "CREATE VIEW qualified AS SELECT x FROM {schema}.pos",
    "CREATE VIEW labelled AS WITH w AS (SELECT word FROM label) SELECT x FROM pos, w",
    "CREATE VIEW pings AS SELECT count(*) AS x FROM ping",
    "CREATE VIEW track AS SELECT tick, x FROM pos_history",
]
QUERIES = [
    "SELECT x FROM plain",
    "SELECT x FROM {schema}.plain",
    'SELECT y FROM "Nested"',
    "SELECT x FROM qualified",
    "SELECT x FROM pings",
    "SELECT x FROM {schema}.pos",
    'SELECT pos.x FROM "{schema}" . POS',
    "SELECT {schema}.pos.x FROM {schema}.pos",
    "SELECT b.x FROM {schema}.pos AS a JOIN {schema}.pos b ON a.x = b.x",
    "SELECT {schema}.pos FROM (SELECT x AS pos FROM pos) AS {schema}",
    "SELECT x FROM pos WHERE ', pos as (' <> ''",
    "SELECT x FROM pos /* with pos as ( */",
    "WITH pos AS (SELECT x + 1 AS x FROM {schema}.pos) SELECT x - 1 FROM pos",
    "WITH pos AS (SELECT 9 AS x) SELECT x FROM plain",
    "WITH label AS (SELECT 1 AS word WHERE 1 = 0) SELECT x FROM labelled",
    "WITH plain AS (SELECT 2 AS x) SELECT x FROM plain",
    "WITH one AS (SELECT x FROM pos) VALUES ((SELECT x FROM one))",
    "SELECT x FROM pos, (WITH pos AS (SELECT 1 AS z) SELECT z FROM pos) AS other",
    "SELECT max(tick) - 3 FROM track",
    "SELECT pos.x FROM pos JOIN pos_history AS h ON h.x = pos.x + 3",
]
SQLITE_QUERIES = ["SELECT x FROM [pos]", "SELECT x FROM 'pos'", "SELECT 2 WHERE 2 IN main.plain"]
POSTGRES_QUERIES = [
    "WITH pos AS (SELECT x FROM pos) SELECT x FROM pos",
    "(WITH a AS (SELECT x FROM pos) SELECT x FROM a)",
    "TABLE plain",
    "SELECT x FROM ONLY {schema}.pos",
]


def open_at_5(target):
    world = App(systems=[move], components=[Ping]).open(target)
    world.spawn(Pos())
    for _ in range(5):
        world.step()
        world.emit(Ping())
    for statement in VIEWS:
        world.execute(statement.format(schema=schema_of(target)))
    return world


def test_every_way_to_name_a_table_reads_the_tick(target):
    more = POSTGRES_QUERIES if is_postgres(target) else SQLITE_QUERIES
    queries = [query.format(schema=schema_of(target)) for query in QUERIES + more]
    with open_at_5(target) as world:
        assert {q: world.at(2).sql(q).scalar() for q in queries} == dict.fromkeys(queries, 2)
        assert world.sql("SELECT x FROM plain").scalar() == 5
        assert world.at(2).sql("SELECT x, x FROM pos").columns == ("x", "x")
        assert list(world.at(2).sql("EXPLAIN SELECT x FROM plain"))
    with viewing(target) as viewer:
        for query in queries[0], queries[5], queries[10]:
            assert viewer.sql(query, tick=2)["rows"] == [[2]]
            printed = succeeds("sql", target, query, "--at", 2, "--format", "csv")
            assert printed.split() == ["x", "2"]


def test_a_form_that_the_parser_does_not_know_cannot_name_a_schema(sqlite_target):
    query = "WITH one AS (SELECT x FROM main.pos) VALUES ((SELECT x FROM one))"
    with open_at_5(sqlite_target()) as world:
        with pytest.raises(SQLError, match="Leave out the schema"):
            world.at(2).sql(query)
        assert world.at(2).sql(query.replace("main.", "")).scalar() == 2


def test_a_function_that_reads_the_present_is_refused(postgres_target):
    target = postgres_target()
    function = "CREATE FUNCTION {} RETURNS bigint LANGUAGE {} AS $$ {} $$".format
    with open_at_5(target) as world:
        world.execute(function("by_sql()", "sql STABLE", "SELECT max(x) FROM pos"))
        world.execute(function("by_loop()", "plpgsql", "BEGIN RETURN (SELECT x FROM plain); END"))
        world.execute(function("twice(a bigint)", "plpgsql", "BEGIN RETURN 2 * a; END"))
        world.execute("CREATE VIEW hidden AS SELECT by_sql()")
        for query in (
            "SELECT by_sql()",
            "SELECT by_loop() FROM pos",
            "SELECT * FROM hidden",
            "SELECT query_to_xml('TABLE ' || 'pos', true, true, '')",
            "SELECT by_sql() FROM pos_history",
        ):
            with pytest.raises(SQLError, match="tick 2.*query in the statement"):
                world.at(2).sql(query)
        with viewing(target) as viewer:
            assert "reads pos as it is now" in viewer.sql("SELECT by_sql()", tick=2)["error"]
        assert world.at(2).sql("SELECT twice(x) FROM pos").scalar() == 4
        assert world.at(5).sql("SELECT by_sql()").scalar() == 5
        with pytest.raises(SQLError, match="declare it IMMUTABLE"):
            world.at(2).sql("SELECT twice(count(*)) FROM ping")
        world.execute("ALTER FUNCTION twice IMMUTABLE")
        assert world.at(2).sql("SELECT twice(count(*)) FROM ping").scalar() == 4


def test_a_write_is_told_by_its_grammar_and_runs_as_written(sqlite_target, caplog):
    replace = "WITH one AS (SELECT 1, 7) REPLACE INTO pos SELECT * FROM one"
    with open_at_5(sqlite_target()) as world, caplog.at_level(logging.WARNING):
        with pytest.raises(ReadOnlyError, match="REPLACE is not a query"):
            world.sql(replace)
        assert world.sql("WITH a AS (SELECT 3 AS merge) SELECT merge FROM a").scalar() == 3
        world.execute(replace)
        assert world.get(1, Pos).x == 7
    assert caplog.messages == []


def test_what_would_reach_the_worlds_own_objects_is_undone(target):
    statements = ["DROP TRIGGER entitydb_despawn", "ALTER TABLE pos RENAME x TO y"]
    if is_postgres(target):
        statements[0] += " ON game_object"
        statements.append("ALTER TABLE pos DISABLE TRIGGER USER")
        statements.append(f"DROP SCHEMA {schema_of(target)} CASCADE")
    with open_at_5(target) as world:
        for statement in statements:
            with pytest.raises(SQLError, match="would break the save"):
                world.execute(statement)
        world.execute("DROP VIEW track")
        world.step()
        assert world.sql("SELECT x FROM pos_history WHERE tick = 6").scalar() == 6


def test_neither_the_command_line_nor_a_system_in_sql_waits_for_the_parser():
    program = """
import sys, entitydb.cli
from entitydb import App, ChildOf, sql_system
rule = sql_system("prune", "WITH a AS (SELECT 1) DELETE FROM child_of WHERE parent = :tick")
App(systems=[rule], components=[ChildOf]).open().step(2)
sys.exit("sqlglot" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
