"""A migration among others: a host application, a user's own SQL, open handles, and SIGKILL."""

import pytest

from entitydb import App, SaveError, SchemaError, World, component, field
from migrating import contents, declare, refusal, revise, rows, save

Unit = declare("Unit", x=int, hp=int)
OWN = [
    "CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)",
    "INSERT INTO alembic_version VALUES ('host1')",
    "CREATE TABLE account (owner BIGINT REFERENCES unit (game_object_id) ON DELETE CASCADE)",
    "INSERT INTO account VALUES (1)",
    "CREATE INDEX own_index ON unit (x)",
    "CREATE VIEW own_now AS SELECT x AS place, hp, 'a :b 5%' AS note FROM unit",
    "CREATE VIEW own_past AS SELECT tick, hp FROM unit_history",
    "CREATE VIEW own_both AS SELECT place, tick FROM own_now, own_past",
]


def test_a_hosts_history_tables_indexes_and_views_are_undisturbed(target, client, tmp_path):
    save(target, Unit(x=3, hp=9))
    with client(target) as db:
        for statement in OWN:
            db.execute(statement)
    folder = revise(tmp_path / "m", 'ops.convert_field("unit", "hp", int, using="hp * 2")')
    New = declare("Unit", across=(float, field(renamed_from="x")), hp=int, y=(int, 0))
    App(components=[New], migrations=folder).open(target).close()
    with client(target) as db:
        assert db.execute("SELECT * FROM alembic_version, account").fetchall() == [("host1", 1)]
        assert db.execute("SELECT * FROM own_now").fetchall() == [(3.0, 18, "a :b 5%")]
        assert sorted(db.execute("SELECT * FROM own_past")) == [(0, 18), (1, 18)]
        assert sorted(db.execute("SELECT * FROM own_both")) == [(3.0, 0), (3.0, 1)]
        db.execute("DROP INDEX own_index")  # fails if the migration lost it


def test_a_users_view_follows_a_renamed_table(target, client):
    save(target, Unit(x=3, hp=9))
    with client(target) as db:
        db.execute("CREATE VIEW own AS SELECT hp FROM unit")
    Actor = declare("Actor", component(renamed_from="Unit"), x=int, hp=int)
    with App(components=[Actor]).open(target) as world:
        assert rows(world, "SELECT * FROM own") == [(9,)]


@pytest.mark.parametrize(
    "own",
    [
        "INDEX own ON unit (hp)",
        "VIEW own AS SELECT hp FROM unit",
        "VIEW own AS SELECT hp FROM unit_history",
    ],
)
def test_a_change_that_would_break_a_users_view_or_index_is_refused(target, client, tmp_path, own):
    save(target, Unit(x=3, hp=9))
    app = App(migrations=revise(tmp_path / "m", 'ops.drop_field("unit", "hp")'))
    kind = own.split()[0].lower()
    with client(target) as db:
        db.execute(f"CREATE {own}")
        assert f"would break your {kind}" in refusal(app, target)
        db.execute(f"DROP {kind} own")
    app.open(target).close()


def test_grants_on_a_history_view_are_kept(postgres_target, client):
    target = postgres_target()
    save(target, Unit(x=3, hp=9))
    with client(target) as db:
        db.execute("GRANT SELECT ON unit_history TO PUBLIC")
        App(components=[declare("Unit", x=float, hp=int)]).open(target).close()
        assert db.execute(
            "SELECT has_table_privilege('public', 'unit_history', 'SELECT')"
        ).fetchone()[0]


def test_an_open_handle_is_told_and_a_reader_sees_the_new_shape(target):
    save(target, Unit(x=3, hp=9))
    with App(components=[Unit]).open(target) as old, World.open(target) as reader:
        assert old.get(1, Unit).x == reader.get(1, "unit").x == 3
        App(components=[declare("Unit", x=float, hp=int, y=(int, 4))]).open(target).close()
        with pytest.raises(SaveError, match="migrated"):
            old.step()
        with pytest.raises(SchemaError, match="unit.y is saved but not in the code"):
            old.spawn(Unit(x=1, hp=1))
        assert rows(reader.at(0), "SELECT * FROM unit") == [(1, 3.0, 9, 4)]
        assert (reader.get(1, "unit").y, len(reader)) == (4, 1)


def test_an_open_handle_cannot_bring_a_renamed_type_back(target):
    with App(components=[Unit]).open(target) as old:
        Actor = declare("Actor", component(renamed_from="Unit"), x=int, hp=int)
        App(components=[Actor]).open(target).close()
        with pytest.raises(SchemaError, match="unit is now actor"):
            old.spawn(Unit(x=1, hp=1))


def test_sigkill_after_any_operation_leaves_the_old_save(target, tmp_path):
    save(target, *(Unit(x=n, hp=1) for n in range(20)))
    from ordeals import child  # which skips this test where there is no fork

    calls = [
        'ops.convert_field("unit", "x", float, using="x / 2.0")',
        'ops.move_fields("unit", "health", ["hp"])',
        'ops.drop_type("unit")',
    ]
    before = contents(target)
    for done in range(1, len(calls) + 1):
        dying = "import os, signal; os.kill(os.getpid(), signal.SIGKILL)"
        app = App(migrations=revise(tmp_path / str(done), *calls[:done], dying))
        with child(lambda app=app: [app.open(target)]) as victim, pytest.raises(EOFError):
            victim.receive()
        assert contents(target) == before
    with App(migrations=revise(tmp_path / "whole", *calls)).open(target) as world:
        assert rows(world, "SELECT sum(hp) FROM health_history") == [(40,)]


def test_a_rebuild_refuses_to_lose_a_column_that_a_user_added(sqlite_target, client):
    target = sqlite_target()
    save(target, Unit(x=3, hp=9))
    with client(target) as db:
        db.execute("ALTER TABLE unit ADD COLUMN note TEXT")
    assert "'note'" in refusal(App(components=[declare("Unit", x=float, hp=int)]), target)
