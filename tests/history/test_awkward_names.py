"""No name of a user's table or field meets one that SQL or entitydb uses."""

import random
import string

import pytest

from entitydb import App, Entity, SQLError, component, event, field, resource
from migrating import declare, revise, rows
from viewing import viewing

FIELDS = [
    *("n", "id", "value", "key", "rowid", "oid", "_rowid_", "true", "false", "new", "old"),
    *("excluded", "gone", "news", "f0", "column1", "column2", "at", "head", "type", "stepping"),
    *("time", "half", "number", "count", "found", "tg_op", "_row", "_live", "_given", "select"),
]
TABLES = [
    *("json_each", "dbstat", "pragma_table_xinfo", "excluded", "value", "main", "temp", "text"),
    *("regclass", "unnest", "thing", "thing_pkey", "game_object_pkey"),
]


def kind(name, decorator):
    fields = dict.fromkeys(FIELDS, (int, 0))
    return declare(name.title(), decorator(name=name), **fields, x=(int, 0), y=(int, 0))


@pytest.mark.parametrize(("sent", "held", "had"), [("new", "old", "n"), ("old", "n", "new")])
def test_a_world_of_awkward_names_goes_through_its_whole_life(target, tmp_path, sent, held, had):
    Sent, Held = kind(sent, event), kind(held, resource)
    kinds = [kind(had, component), kind("excluded", component)]
    others = [declare(f"T{n}", component(name=name), n=(int, 0)) for n, name in enumerate(TABLES)]
    kinds += [cls for cls, name in zip(others, TABLES, strict=True) if name != "excluded"]
    with App(components=[Sent, Held, *kinds]).open(target) as world:
        world.spawn_many([[cls(n=n) for cls in kinds] for n in range(3)])
        for tick in range(1, 4):
            world.step()
            world.add(1, *(cls(n=tick) for cls in kinds))
            world.set_resource(Held(n=tick))
            world.execute(f'INSERT INTO "{sent}" (n) VALUES ({tick})')
        world.despawn(2)
        world.step()
        assert rows(world, f'SELECT tick, n FROM "{sent}" ORDER BY 1') == [(1, 1), (2, 2), (3, 3)]
        every = " + ".join(f'(SELECT sum(n) FROM "{name}")' for name in TABLES)
        assert world.at(2).sql(f"SELECT {every}").scalar() == 5 * len(TABLES)
        assert [n for (n,) in world.at(3).query(Entity).having(*kinds)] == [1, 3]
        assert world.verify() is None
        then = world.at(2).checksum()
        with world.fork(tmp_path / "fork.db", at=2) as fork:
            world.rewind(2)
            assert fork.checksum() == world.checksum() == then
    calls = [
        f'ops.convert_field("{had}", "n", int, using="n + 10")',
        'ops.drop_field("excluded", "true")',
        f'ops.move_fields("{had}", "excluded", ["true"])',
    ]
    App(migrations=revise(tmp_path / "m", *calls)).open(target).close()
    with viewing(target) as viewer:
        assert viewer.get("series", table=had, field="n", entity=1)["values"] == [10, 11, 12]
        assert set(viewer.get("overview", tick=1)["counts"].values()) == {3}
        assert len(viewer.get("entity", entity=1, tick=1)["components"]) == len(kinds)
        dots = viewer.get("frame", plot=had, color="json_each.n", tick=1)["dots"]
        assert dots["values"] == [1, 1, 2]
        assert viewer.get("marks")["events"] == {sent: [1, 2]}


def test_a_past_query_on_sqlite_cannot_name_a_field_called_true(sqlite_target):
    target, Guess = sqlite_target(), declare("Guess", true=int)
    with App().open(target) as world:
        world.spawn(Guess(true=7))
        world.step()
        with pytest.raises(SQLError, match="guess.true .* world.query, or rename it"):
            world.at(0).sql('SELECT "true" FROM guess')
        assert [guess.true for (guess,) in world.at(0).query(Guess)] == [7]
    Renamed = declare("Guess", real=(int, field(renamed_from="true")))
    with App(components=[Renamed]).open(target) as world:
        assert world.at(0).sql("SELECT real FROM guess").scalar() == 7


def test_an_indexed_value_may_be_long(target):
    text = "".join(random.Random(1).choices(string.ascii_letters + "éł", k=30_000))
    indexed = {"text": (str, field(index=True)), "data": (bytes, field(index=True))}
    Page = declare("Page", **indexed)
    with App(components=[Page]).open(target) as world:
        world.spawn_many(
            [(Page(text=text[:size], data=text[:size].encode()),) for size in (9, 3000, 30_000)]
        )
        wanted = text[:3000]
        assert [e for e, _ in world.query(Entity, Page).where(lambda _, p: p.text == wanted)] == [2]
        assert world.sql("SELECT count(*) FROM page WHERE text > :t", t=wanted).scalar() == 1
