"""A save of format 1 is read as it is, and upgraded whole by whatever first writes to it."""

import pytest

from commands import succeeds
from entitydb import World
from format1_game import app
from own_sql import is_postgres


def format_of(target):
    with World.open(target) as world:
        return world.sql("SELECT version_num FROM entitydb_version").scalar()


def definitions(target):
    with World.open(target) as world:
        if not is_postgres(target):
            return set(
                world.sql("SELECT sql FROM sqlite_master WHERE type IN ('trigger', 'index')")
            )
        mine = "to_regnamespace(current_schema())"
        return set(
            world.sql(
                f"SELECT concat(proname, prosrc) FROM pg_proc "
                f"WHERE pronamespace = {mine} "
                "UNION ALL SELECT pg_get_triggerdef(t.oid, true) FROM pg_trigger AS t "
                f"JOIN pg_class AS c ON c.oid = tgrelid WHERE relnamespace = {mine} "
                "UNION ALL SELECT pg_get_indexdef(oid, 0, true) FROM pg_class "
                f"WHERE relnamespace = {mine} AND relkind = 'i'"
            )
        )


@pytest.mark.parametrize("command", [None, ["rewind", 4], ["forget", "--before", 2]], ids=str)
def test_the_first_write_leaves_what_a_new_save_has(format1_save, tmp_path, command):
    save = format1_save
    fresh = save.replace("=format1", "=fresh") if is_postgres(save) else str(tmp_path / "fresh.db")
    with World.open(save) as world:
        world.fork(fresh).close()
        assert world.at(3).sql("SELECT count(*) FROM game_object").scalar() == len(world.at(3))
    assert (format_of(save), format_of(fresh)) == ("1", "2")
    if command:
        succeeds(command[0], save, *command[1:], "--yes")
    else:
        app.open(save).close()
    assert (format_of(save), definitions(save)) == ("2", definitions(fresh))
    with app.open(save) as world:
        world.step()
        assert world.verify() is None
