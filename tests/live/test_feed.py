"""A client that applies each batch of `world.changes` holds exactly the world."""

import os
import random
import shutil
from contextlib import suppress
from datetime import datetime

import pytest

import timeline_game as game
from database_work import postgresql_reads, sqlite_work
from entitydb import (
    App,
    Entity,
    InvalidValue,
    Link,
    NotFound,
    SaveError,
    Vec2,
    World,
    component,
    event,
    resource,
    system,
)
from entitydb.world.internals import origin_of, saved_tables
from migrating import declare

EXAMPLES = int(os.environ.get("ENTITYDB_TEST_EXAMPLES", 1))


@component
class Spot:
    x: int = 0
    speed: int = 0


@component
class Name:
    text: str


@resource
class Score:
    points: int = 0


@event
class Ping:
    pass


@system
def move(spot: Spot) -> None:
    spot.x += spot.speed


APP = App(systems=[move], components=[Spot, Name, Ping], resources=[Score()])


class Follower:
    """A client of the feed. Its copy is keyed by entity first, as the order of a batch allows."""

    def __init__(self):
        self.entities, self.resources, self.cursor = {}, {}, None

    def follow(self, world):
        batch = world.changes(since=self.cursor)
        if batch.reset:
            self.entities, self.resources = {}, {}
        for entity, kind, value in batch:
            if entity is None:
                self.resources[kind] = value
            elif kind == "game_object" and value is None:
                self.entities.pop(entity, None)
            elif kind == "game_object":
                self.entities.setdefault(entity, {})
            elif value is None:
                self.entities.get(entity, {}).pop(kind, None)
            else:
                self.entities[entity][kind] = value
        self.cursor = batch.cursor
        return batch

    def assert_equals(self, world):
        with world.transaction():
            held = {entity: {} for entity in world}
            for table in saved_tables(world, "component"):
                for entity, value in world.query(Entity, table.name):
                    held[entity][table.name] = value
            resources = {t.name: world.resource(t.name) for t in saved_tables(world, "resource")}
        assert (self.entities, self.resources) == (held, resources)


def test_a_batch_gives_what_ticks_and_inputs_changed(target):
    with APP.open(target) as world:
        runner, sitter = world.spawn(Spot(0, 1), Name("a")), world.spawn(Spot(5))
        first = world.changes()
        assert first.reset and list(first) == [
            *[(runner, Entity, runner), (sitter, Entity, sitter)],
            *[(runner, Spot, Spot(0, 1)), (sitter, Spot, Spot(5))],
            *[(runner, Name, Name("a")), (None, Score, Score(0))],
        ]
        world.step(3)
        second = world.changes(since=first.cursor)
        assert not second.reset and list(second) == [(runner, Spot, Spot(3, 1))]
        world.set_resource(Score(2))
        world.despawn(runner)
        third = world.changes(since=second.cursor)
        assert list(third) == [
            *[(runner, Spot, None), (runner, Name, None)],
            *[(None, Score, Score(2)), (runner, Entity, None)],
        ]
        last = world.changes(since=third.cursor)
        assert (list(last), last.reset, last.cursor) == ([], False, third.cursor)


def test_a_cursor_serves_only_the_types_that_it_has_followed():
    with APP.open() as world:
        entity = world.spawn(Spot(), Name("a"))
        cursor = world.changes(Spot, "name").cursor
        world.add(entity, Spot(1))
        narrower = world.changes(Spot, since=cursor)
        assert not narrower.reset and list(narrower) == [(entity, Spot, Spot(1))]
        wider = world.changes("name", Spot, since=narrower.cursor)
        assert wider.reset and list(wider) == [(entity, "name", Name("a")), (entity, Spot, Spot(1))]


def test_a_type_can_be_followed_before_it_has_a_table():
    with App().open() as world:
        cursor = world.changes(Name).cursor
        entity = world.spawn(Name("a"))
        world.step()
        batch = world.changes(Name, since=cursor)
        assert not batch.reset and list(batch) == [(entity, Name, Name("a"))]


@component
class Boat:
    at: Vec2
    launched: datetime


@component
class Tows(Link):
    pass


@pytest.mark.parametrize("record_every", [1, None])
def test_values_and_links_are_followed(target, record_every):
    boat = Boat(Vec2(1, 2), datetime(2020, 1, 2, 3, 4))
    with App().open(target, record_every=record_every) as world:
        a, b = world.spawn_many([boat, boat])
        link = world.link(Tows(a, b))
        first = world.changes(Boat, Tows)
        assert list(first) == [(a, Boat, boat), (b, Boat, boat), (link, Tows, Tows(a, b))]
        world.step()
        world[a][Boat].at = Vec2(3, 4)
        world.despawn(b)
        losses = [(b, Boat, None), (link, Tows, None)] if record_every else []
        moved = (a, Boat, Boat(Vec2(3, 4), boat.launched))
        assert list(world.changes(Boat, Tows, since=first.cursor)) == [moved, *losses]


class Undo(Exception):
    pass


class Ordeal:
    """Does all that can be done to a world, at random, and has clients follow it."""

    def __init__(self, target, client, seed, record_every):
        self.target, self.client, self.rng = target, client, random.Random(seed)
        self.fields = {"n": (int, 0)}
        self.world = self._open(record_every=record_every)
        self.world.spawn_many([(game.Health(50), game.Diary())] * 20)

    def _open(self, **options):
        self.Extra = declare("Extra", **self.fields)
        systems = [game.mourn, game.notice, game.absorb, game.breed, game.bite, game.keep_time]
        return App(systems=systems, components=[self.Extra]).open(self.target, **options)

    def _someone(self):
        return self.rng.choice(list(self.world) or [self.world.spawn()])

    def step(self):
        self.world.step(self.rng.randint(1, 3))

    def write(self):
        world, who, n = self.world, self._someone(), self.rng.randint(1, 9)
        self.rng.choice(
            [
                lambda: world.spawn(game.Health(n), game.Breeder(), game.Pet(who)),
                lambda: world.add(who, game.Note("x", n > 4), self.Extra(n=n)),
                lambda: world.remove(who, game.Health, game.Note),
                lambda: world.despawn(who),
                lambda: world.emit(game.Hit(n)),
                lambda: world.set_resource(game.Totals(n)),
            ]
        )()

    def write_from_outside(self):
        who = self._someone()
        statements = [
            f"UPDATE health SET hp = hp + 1 WHERE game_object_id % 5 = {who % 5}",
            f"DELETE FROM game_object WHERE game_object_id = {who}",
            f"DELETE FROM diary WHERE game_object_id = {who}",
            "INSERT INTO game_object DEFAULT VALUES",
            "UPDATE totals SET lost = lost + 1",
        ]
        with self.client(self.target) as db:
            db.execute(self.rng.choice(statements))

    def rewind(self):
        with suppress(NotFound):
            tick = self.world.tick - self.rng.randint(0, 3)
            self.world.rewind(tick, inputs=self.rng.random() < 0.5)

    def forget(self):
        self.world.forget(before=max(0, self.world.tick - self.rng.randint(0, 4)))

    def migrate(self):
        self.world.close()
        self.fields[f"f{len(self.fields)}"] = (int, 7)
        self.world = self._open()


@pytest.mark.parametrize(
    ("database", "record_every"), [("sqlite", 1), ("sqlite", 3), ("sqlite", None), ("postgres", 1)]
)
def test_clients_stay_equal_to_the_world_through_everything(
    request, client, database, record_every
):
    new_target = request.getfixturevalue(f"{database}_target")
    kept = 0
    for seed in range(EXAMPLES):
        target = new_target()
        ordeal = Ordeal(target, client, seed, record_every)
        actions = [ordeal.rewind, ordeal.forget, ordeal.migrate]
        actions += [ordeal.step, ordeal.write, ordeal.write, ordeal.write_from_outside] * 5
        followers = {1.0: Follower(), 0.3: Follower(), 0.1: Follower()}
        with World.open(target) as save:
            for action in ordeal.rng.sample(actions, len(actions)):
                action()
                for chance, follower in followers.items():
                    if ordeal.rng.random() < chance:
                        kept += not follower.follow(save).reset
                        follower.assert_equals(save)
        ordeal.world.close()
    assert kept > {1: 10, 3: 5, None: 0}[record_every] * EXAMPLES  # batches that were no reset


def test_rows_written_without_triggers_are_followed(target):
    with APP.open(target) as world, World.open(target) as save:
        follower = Follower()
        follower.follow(save)
        world.spawn_many([Spot(0, 1)] * 4000)
        world.step(4)  # by now the table is busy, and its rows are not noted
        assert not follower.follow(save).reset
        world.execute("UPDATE spot SET speed = 0 WHERE game_object_id > 2")
        follower.follow(save)
        world.step()
        assert [entity for entity, _, _ in follower.follow(save)] == [1, 2]
        spots = {entity: parts["spot"] for entity, parts in follower.entities.items()}
        assert spots == dict(save.query(Entity, "spot"))
        assert (spots[1].x, spots[3].x) == (5, 4)


def test_a_row_that_an_unknown_index_displaces_is_lost(sqlite_target, client):
    target, follower = sqlite_target(), Follower()
    with APP.open(target) as world, World.open(target) as save, client(target) as db:
        world.spawn_many([Name("a"), Name("b"), Spot(), Spot()])
        late = Follower()
        follower.follow(save), late.follow(save)
        db.execute("CREATE UNIQUE INDEX one_name ON name (text)")
        db.execute("REPLACE INTO name VALUES (3, 'a')")
        follower.follow(save)
        follower.assert_equals(save)
        world.step()
        late.follow(save)
        late.assert_equals(save)


@pytest.mark.parametrize("write", ["spawn", "step"])
def test_a_cursor_of_what_was_rolled_back_is_void(target, write):
    with APP.open(target) as world:
        world.spawn(Spot(0, 1))
        with suppress(Undo), world.transaction():
            getattr(world, write)()
            cursor = world.changes().cursor
            raise Undo
        getattr(world, write)()
        assert world.changes(since=cursor).reset


def test_forget_voids_only_the_cursors_of_forgotten_ticks(target):
    with APP.open(target) as world:
        entity = world.spawn(Spot(0, 1))
        early = world.changes().cursor
        world.step(3)
        late = world.changes().cursor
        world.step()
        world.forget(before=3)
        assert world.changes(since=early).reset
        assert list(world.changes(since=late)) == [(entity, Spot, Spot(4, 1))]


@pytest.mark.parametrize("record_every", [1, None])
def test_the_cursor_of_another_world_gives_everything(record_every):
    with APP.open(record_every=record_every) as a, APP.open(record_every=record_every) as b:
        a.spawn(Spot()), b.spawn(Spot())
        with a.fork(":memory:") as fork:
            for other in (b, fork):
                assert other.changes(since=a.changes().cursor).reset
                assert origin_of(other).world != origin_of(a).world


def test_the_cursor_of_a_copy_that_went_another_way_gives_everything(sqlite_target):
    original, copy = sqlite_target(), sqlite_target()
    APP.open(original).close()
    shutil.copy(original, copy)
    with APP.open(original) as a, APP.open(copy) as b:
        a.spawn(Spot()), b.spawn(Name("b"))
        assert b.changes(since=a.changes().cursor).reset


def test_a_save_that_is_deleted_or_made_again_is_noticed(sqlite_target):
    target = sqlite_target()
    APP.open(target).close()
    with World.open(target) as old:
        cursor = old.changes().cursor
        for suffix in ("", "-wal", "-shm"):
            os.remove(target + suffix)
        with APP.open(target):
            for ask in (old.changes, lambda: old.wait(cursor, 0), lambda: origin_of(old)):
                with pytest.raises(SaveError, match="another world"):
                    ask()


def test_the_line_of_history_changes_only_with_the_past():
    with APP.open() as world:
        first = origin_of(world)
        world.spawn()
        world.step(3)
        assert origin_of(world) == (first.world, first.line, 3)
        assert origin_of(world.at(1)) == (first.world, first.line, 1)
        world.rewind(2)
        world.step()
        assert origin_of(world).line != first.line


def test_a_save_of_format_1_is_followed_as_it_is(format1_save):
    with World.open(format1_save) as save:
        follower = Follower()
        follower.follow(save)
        follower.assert_equals(save)
        assert list(follower.follow(save)) == [] and not save.wait(follower.cursor, 0)


@pytest.mark.parametrize("bad", ["", "7", "1.2.3", 7, b"0", "9" * 40, "\N{SNOWMAN}"])
def test_a_malformed_cursor_is_refused(bad):
    with APP.open() as world:
        good = world.changes().cursor
        for cursor in (bad, good[:-1], f"{good}\n"):
            with pytest.raises(InvalidValue, match="is not a cursor"):
                world.changes(since=cursor)
            with pytest.raises(InvalidValue, match="is not a cursor"):
                world.wait(cursor, 0)
        assert world.changes(since=f"5{good}").reset


def test_what_cannot_be_followed_is_refused():
    with APP.open() as world:
        with pytest.raises(InvalidValue, match="world.on"):
            world.changes(Ping)
        with pytest.raises(NotFound, match="no component named 'nothing'"):
            world.changes("nothing")
        with pytest.raises(InvalidValue, match="follows the present"):
            world.at(0).changes()


def test_the_cost_of_a_batch_does_not_grow_with_the_world(target):
    with APP.open(target) as world:
        world.spawn_many([Spot(0, 1)] * 3 + [Spot()] * 5000)
        world.step()
        cursor = world.changes(Spot).cursor
        world.add(9, Spot(1))
        world.step()

        def follow():
            assert len(list(world.changes(Spot, since=cursor))) == 4

        if "://" not in target:
            assert sqlite_work(world, follow).steps < 2000
            return
        for table in ("spot", "entitydb_log_2"):
            assert postgresql_reads(world, table, follow) < 100
