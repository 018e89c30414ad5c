"""The grants that the manual gives are enough for another role to write to a PostgreSQL world."""

import re
import uuid
from pathlib import Path

import psycopg
import pytest

from entitydb import ChildOf
from own_sql import schema_of
from timeline_game import APP, Health, Note

MANUAL = (Path(__file__).parents[2] / "docs" / "tables.md").read_text("utf-8")
GRANTS = re.search(r"```sql\n(GRANT.*?)```", MANUAL, re.DOTALL)[1]


def test_a_role_with_the_manuals_grants_can_do_all_that_it_lists(postgres_target, client):
    target, role = postgres_target(), f"writer_{uuid.uuid4().hex[:12]}"
    with APP.open(target) as world, client(target) as db:
        db.execute(f"CREATE ROLE {role}")
        try:
            db.execute(f"SET ROLE {role}")
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                db.execute(f"DELETE FROM {schema_of(target)}.health")
            db.execute("RESET ROLE")
            db.execute(GRANTS.replace("run1", schema_of(target)).replace("writer", role))
            child = world.spawn(Note("a table made after the grants"), ChildOf(1))
            db.execute(f"SET ROLE {role}")
            db.execute("INSERT INTO game_object DEFAULT VALUES")
            db.execute(f"INSERT INTO health VALUES ({child + 1}, 7)")
            db.execute("UPDATE health SET hp = hp + 1")
            db.execute("UPDATE totals SET lost = 1")
            db.execute("INSERT INTO hit (amount) VALUES (1)")
            db.execute("DELETE FROM game_object WHERE game_object_id = 1")
            assert db.execute("SELECT count(*) FROM note_history").fetchone() == (0,)
        finally:
            db.execute(f"RESET ROLE; DROP OWNED BY {role}; DROP ROLE {role}")
        world.step()
        assert (world.at(0).get(child + 1, Health), world.verify()) == (Health(8), None)
