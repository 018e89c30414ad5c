"""A statement carries its verb, table and parameters, whatever its text looks like."""

import gc

import pytest
import sqlalchemy as sa

from entitydb.databases import NAMES, clauses, dialect_named
from entitydb.databases.clauses import Parameter
from entitydb.databases.statement import Verb

ROWS = clauses.table("update", "game_object_id", "x")
A, B = Parameter("a", "int"), Parameter("b", "int")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("clause", "expected"),
    [
        (sa.select(B, A, B).select_from(ROWS), (Verb.SELECT, "", ("b", "a"))),
        (sa.update(ROWS.alias("_row")).values(x=A), (Verb.UPDATE, "update", ("a",))),
        (sa.delete(ROWS), (Verb.DELETE, "update", ())),
        (clauses.InsertRows(ROWS, sa.select(A, B)), (Verb.INSERT, "update", ("a", "b"))),
        (sa.select(clauses.Operation("-{1}", [A, B])), (Verb.SELECT, "", ("b",))),
        (sa.schema.DropTable(sa.Table("t", sa.MetaData())), (Verb.OTHER, "", ())),
    ],
)
def test_compiling_tells_what_a_statement_does(name, clause, expected):
    statement = dialect_named(name).compile(clause)
    assert (statement.verb, statement.table, statement.parameters) == expected


def test_postgresql_gets_numbered_parameters_and_people_get_names():
    dialect = dialect_named("postgresql")
    query = sa.select(clauses.Operation("f({0}, {1}, {0}, ':a')", [B, A]).label("n"))
    form = "SELECT f(CAST({0} AS bigint), CAST({1} AS bigint), CAST({0} AS bigint), ':a') AS n"
    assert dialect.compile(query).text == form.format("$1", "$2")
    assert dialect.readable(query) == form.format(":b", ":a")


def test_a_clause_is_compiled_once_and_a_later_one_never_gets_its_text():
    dialect = dialect_named("sqlite")
    for number in range(50):  # a clause that has died leaves its address to a new one
        clause = clauses.Constant(number, "int")
        assert dialect.statement(clause) is dialect.statement(clause)
        assert dialect.statement(clause).text == str(number)
        del clause
        gc.collect(0)
