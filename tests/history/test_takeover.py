"""A busy tick of compiled systems runs without row triggers, and nothing shows it."""

import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa

from database_work import sqlite_work
from entitydb import (
    App,
    Commands,
    Entity,
    InvalidValue,
    Random,
    Tick,
    TickError,
    component,
    field,
    system,
)
from entitydb.history import takeover

CROWD = 600


@component
class Place:
    x: int
    y: int = 0


@component
class Fuel:
    level: float = 3.0


@component
class Rock:
    pass


@component
class Shadow:
    owner: Entity = field(on_despawn="cascade")


@system
def move(place: Place, fuel: Fuel, rng: Random) -> None:
    place.x, place.y = place.x + rng.randint(0, 3), place.y + 1
    fuel.level += 1


@system
def breed(me: Entity, place: Place, fuel: Fuel, rng: Random, cmd: Commands) -> None:
    if rng.random() < 0.1:
        cmd.spawn(Shadow(cmd.spawn(place, fuel)))
    if rng.random() < 0.1:
        cmd.despawn(me)


@system
def cull(me: Entity, fuel: Fuel, rng: Random, tick: Tick, cmd: Commands) -> None:
    if rng.random() < 0.02:  # some were born in this very tick
        cmd.despawn(me)
    if tick.dt > 5:
        fuel.level *= 1e308


app = App([move, breed, cull])


@pytest.fixture(autouse=True)
def small_crowds_count(monkeypatch):
    monkeypatch.setattr(takeover, "pays_to_suspend", lambda store, rows: True)


def started(target=":memory:", rocks=0, **options):
    world = app.open(target, seed=1, **options)
    world.spawn_many([(Rock(),)] * rocks + [(Place(n), Fuel()) for n in range(CROWD)])
    world.step(4)
    return world


def triggers(world):
    return set(map(tuple, world.sql("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'")))


@pytest.mark.parametrize("rocks, record_every", [(0, 1), (1500, 1), (1500, 2)])
def test_history_is_that_of_a_run_with_triggers(rocks, record_every, monkeypatch):
    def history(world):
        with world:
            world.step(4)
            return [world.at(tick).checksum() for tick in (2, 4, 6, 8)], triggers(world)

    found = history(started(rocks=rocks, record_every=record_every))
    monkeypatch.setattr(takeover, "pays_to_suspend", lambda store, rows: False)
    assert found == history(started(rocks=rocks, record_every=record_every))


def test_only_the_table_with_references_fires_triggers():
    with started(rocks=1500) as world:
        assert sqlite_work(world, world.step).programs < CROWD


def test_a_failed_tick_leaves_the_triggers_at_work():
    with started() as world:
        before = triggers(world)
        with pytest.raises(TickError, match="finite"):
            world.step(dt=9)
        assert triggers(world) == before
        with pytest.raises(InvalidValue, match="living"):
            world.execute("INSERT INTO fuel VALUES (999999, 1.0)")


def test_a_users_trigger_sees_no_update_as_an_insert(tmp_path):
    with started(tmp_path / "w.db") as world:
        with closing(sqlite3.connect(tmp_path / "w.db")) as other:
            other.executescript(
                "CREATE TABLE tries (id); CREATE TRIGGER spy BEFORE INSERT ON fuel "
                "BEGIN INSERT INTO tries VALUES (NEW.game_object_id); END"
            )
        newest = world.sql("SELECT max(game_object_id) FROM game_object").scalar()
        world.step()
        assert world.sql("SELECT min(id) FROM tries").scalar() > newest


def test_a_trigger_behind_a_foreign_key_is_held_to_the_rules(tmp_path):
    engine = sa.create_engine(f"sqlite:///{tmp_path / 'w.db'}", poolclass=sa.NullPool)
    sa.event.listen(engine, "connect", lambda raw, _: raw.execute("PRAGMA foreign_keys = ON"))
    with started(engine, rocks=1500) as world:
        pairs = [(owner, world.spawn()) for owner, _ in list(world.query(Entity, Place))[:100]]
        with closing(sqlite3.connect(tmp_path / "w.db")) as host, host:
            host.executescript(
                "CREATE TABLE seats (owner REFERENCES game_object ON DELETE CASCADE, token);"
                "CREATE TRIGGER vacate AFTER DELETE ON seats "
                "BEGIN DELETE FROM game_object WHERE game_object_id = OLD.token; END"
            )
            host.executemany("INSERT INTO seats VALUES (?, ?)", pairs)
        with pytest.raises(TickError, match="during a despawn"):
            world.step()
