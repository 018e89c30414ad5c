"""The statistical aggregates have one meaning on both databases, and NumPy agrees with it."""

import random

import numpy as np
import pytest
import sqlalchemy as sa

import format1_game
from commands import refused, rows, succeeds
from entitydb import App, EntityDBError, InvalidValue, World, component, sql_system
from viewing import viewing


@component
class Sample:
    team: int
    n: int
    x: float | None


ALL = "stddev({0}), variance({0}), median({0}), quantile({0}, 0.3), corr({0}, game_object_id)"


def expected(pairs):
    ids, values = zip(*((entity, v) for entity, v in pairs if v is not None), strict=True)
    spread = [np.std(values, ddof=1), np.var(values, ddof=1)]
    return [*spread, np.median(values), np.quantile(values, 0.3), np.corrcoef(values, ids)[0, 1]]


def test_they_agree_with_numpy_now_in_the_past_and_in_the_viewer(target):
    rng = random.Random(1)
    samples = [
        Sample(i % 3, rng.randint(-9, 2**20), None if i % 7 == 0 else 1e6 + rng.random())
        for i in range(100)
    ]
    with App().open(target) as world:
        ids = world.spawn_many(samples)
        world.step()
        world.despawn(world.spawn(Sample(0, 0, 0.0)))
        for field in ("n", "x"):
            query = f"SELECT {ALL.format(field)} FROM sample GROUP BY team ORDER BY team"
            pairs = [(i, getattr(s, field)) for i, s in zip(ids, samples, strict=True)]
            wanted = [pytest.approx(expected(pairs[team::3]), rel=1e-7) for team in range(3)]
            assert [list(row) for row in world.sql(query)] == wanted
            assert [list(row) for row in world.at(0).sql(query)] == wanted
        with viewing(target) as viewer:
            assert viewer.sql(query, tick=0)["rows"] == wanted

        def one(what, where):
            return tuple(*world.sql(f"SELECT {what} FROM sample WHERE {where}"))

        first = samples[0].n
        assert one(ALL.format("n"), "team < 0") == one(ALL.format("x"), "x IS NULL") == (None,) * 5
        assert one(ALL.format("n"), "game_object_id = 1") == (None, None, first, first, None)
        assert one(ALL.format("team"), "team = 2") == (0, 0, 2, 2, None)
        ends = "quantile(team, 0), QUANTILE (coalesce(team, 0), 1) FILTER (WHERE team < 2)"
        assert one(ends, "team >= 0") == (0, 1)
        assert world.sql("SELECT quantile(team, :q) FROM sample", q=0.9).scalar() == 2
        assert world.sql(sa.select(sa.func.quantile(world.table(Sample).c.team, 0.5))).scalar() == 1
        named = "WITH a AS (SELECT 1), quantile (n, q) AS (VALUES (1, 2)) SELECT n FROM quantile"
        assert world.sql(named).scalar() == 1
        for q in ("1.5", "-0.1", "team / 2.0"):
            with pytest.raises(InvalidValue, match="one q from 0 to 1"):
                one(f"quantile(n, {q})", "team >= 0")
        with pytest.raises(EntityDBError, match="takes numbers|median\\(text\\) does not exist.$"):
            one("median(CAST(n AS text))", "team >= 0")


def test_a_system_that_uses_them_replays_and_is_the_same_on_both(sqlite_target, postgres_target):
    moved = "(SELECT median(x) + quantile(x, 0.1) + (SELECT x FROM middle) FROM sample)"
    app = App([sql_system("centre", f"UPDATE sample SET x = x - {moved}")], components=[Sample])
    checksums = set()
    for target in (sqlite_target(), postgres_target()):
        with app.open(target) as world:
            world.spawn_many(Sample(0, 0, 1 / n) for n in range(1, 9))
            world.execute("CREATE VIEW middle AS SELECT quantile(x, 0.5) AS x FROM sample")
            world.step()
            assert world.verify() is None
            checksums.add(world.checksum())
    assert len(checksums) == 1


def test_another_client_of_postgresql_has_them(postgres_target, client):
    App().open(target := postgres_target()).close()
    with client(target) as db:
        query = "SELECT median(n), quantile(n, 0.25) FROM generate_series(1, 4) AS n"
        assert db.execute(query).fetchall() == [(2.5, 1.75)]


def test_a_save_of_format_1_has_them_or_is_told_to_upgrade(format1_save):
    query = "SELECT median(game_object_id), quantile(game_object_id, 1) AS q FROM game_object"
    if "://" in format1_save:
        assert "entitydb migrate GAME SAVE" in refused("sql", format1_save, query)
        with World.open(format1_save) as world, pytest.raises(EntityDBError, match="upgraded"):
            world.sql("SELECT quantile(1, 0.5)")
        succeeds("migrate", format1_game.__file__, format1_save)
    assert rows(format1_save, query) == [(2, 3)]
