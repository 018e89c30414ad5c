"""The text that the emitter writes."""

import pytest

from entitydb import App, component, system
from entitydb.compiler.ir.operations import Op
from entitydb.databases import dialect_named
from entitydb.games import load_game
from entitydb.runtime.compiled import Compiled

DATABASES = ["sqlite", "postgresql"]
# The emitter or a pass deals with these itself.
WITHOUT_FORM = {
    *(Op.CONST, Op.PARAM, Op.COLUMN, Op.RESULT, Op.VARIABLE),
    *(Op.TICK, Op.NEXT_ID, Op.LAST_EVENT_KEY),
    *(Op.FETCH, Op.RANK, Op.HAS, Op.LISTED, Op.IN, Op.ALL, Op.ANY, Op.AFTER),
    *(Op.RUNNING, Op.ITEM, Op.HOLDER, Op.LINK, Op.REACHES),
}


@component
class Body:
    a: float
    b: float
    c: float


@system
def regroup(body: Body) -> None:
    body.a = body.a + (body.b + body.c)


def statements(rule, database):
    return list(Compiled(rule).script(dialect_named(database)).statements.values())


@pytest.mark.parametrize("database", DATABASES)
def test_every_operation_has_a_form(database):
    assert set(dialect_named(database).forms) == set(Op) - WITHOUT_FORM


@pytest.mark.parametrize("database", DATABASES)
def test_a_float_sum_keeps_its_brackets(database):
    (update,) = statements(regroup, database)
    assert '("body"."a" + ("body"."b" + "body"."c"))' in update.text
    assert (update.verb, update.table, update.parameters) == ("UPDATE", "body", ())


def test_all_the_logic_of_tanks_is_compiled():
    app = load_game("tanks")
    for name, table in {"drive": "motion", "move": "transform", "shoot": "turret"}.items():
        assert f'UPDATE OR FAIL "{table}"' in app.explain(name)
    assert app.explain("move").count(";") == 1


def test_explain_changes_only_white_space():
    (update,) = statements(regroup, "sqlite")
    assert App([regroup]).explain(regroup).split() == f"{update.text};".split()
