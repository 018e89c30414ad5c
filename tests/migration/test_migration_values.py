"""A revision's SQL and a field's default reach the database unchanged."""

from entitydb import App
from migrating import declare, revise, rows, save


def test_the_sql_of_a_revision_is_not_taken_for_parameters(target, tmp_path):
    save(target, declare("Unit", x=int)(x=1))
    text = r"100% :x %(x)s {0} $1 ? \:"
    using = f"'{text}' || game_object_id"
    folder = revise(tmp_path / "m", f'ops.fill_field("unit", "note", str, using={using!r})')
    with App(migrations=folder).open(target) as world:
        assert rows(world, "SELECT note FROM unit_history") == [(f"{text}1",)] * 2


def test_an_entity_that_gains_a_component_by_a_move_gets_its_exact_default(target, tmp_path):
    mass = 0.321381  # as a literal, some versions of SQLite misread this by one bit
    save(target, declare("Unit", hp=int)(hp=1), declare("Body", mass=(float, mass))())
    folder = revise(tmp_path / "m", 'ops.move_fields("unit", "body", ["hp"], defaults={"hp": 0})')
    with App(migrations=folder).open(target) as world:
        assert rows(world, "SELECT mass FROM body_history") == [(mass,)] * 4
