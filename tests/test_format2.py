"""A save written in format 2 opens in every later release. Never edit its figures or files."""

import pytest

from commands import succeeds
from entitydb import Entity, InvalidValue, Vec2, World
from format2_game import PAPERS, Body, Gauge, Knows, Owes, Papers, Tile, Weather, app, play
from migrating import rows

AT_3 = "8414c86dc77a7e47e9a6c5aa66d8ef877ce140792d728bd084f2516d48299e14"
AT_6 = "5bee66e8c91845527eb87d3eac1864405b9098fc7ee61e11c4d38a1e88cbbbae"
AT_9 = "9672694b0d60efa2c2cef39c19eb3ddf51a1e96aa03e967903987d85453b230b"


def test_it_reads_without_the_games_code(format2_save):
    assert "(format 2)" in succeeds("info", format2_save)
    with World.open(format2_save) as world:
        assert (world.tick, world.seed, len(world)) == (6, 11, 21)
        assert (world.at(3).checksum(), world.checksum()) == (AT_3, AT_6)
        papers = world.get(1, "papers")
        assert (papers.serial, papers.seen, papers.door) == (PAPERS.serial, PAPERS.seen, (7, True))
        assert world.get(2, "body").at == Vec2(10.5, 9)
        links = rows(world, "SELECT tick, target FROM knows_history WHERE tick > 4 ORDER BY 1, 2")
        assert links == [(5, 1), (5, 3), (6, 1)]
        assert world.sql("SELECT median(at_y) FROM body").scalar() == 9


def test_it_verifies_and_steps_on(format2_save, python):
    with app.open(format2_save, python=python) as world:
        assert world.get(1, Papers) == world.at(0).get(1, Papers) == PAPERS
        assert list(world.query(Owes)) == [(Owes(1, 3, coins=5),)]
        assert world.verify() is None
        world.step(3)  # delivers the delayed events that were waiting
        assert world.get(3, Body) == Body(Vec2(14.25, 12.5), Gauge(107))
        assert world.checksum() == AT_9
        with pytest.raises(InvalidValue, match="unique"):
            world.spawn(Tile(1, 2))
        world.despawn(1)
        assert (world.query(Knows).count(), world.query(Owes).count()) == (0, 0)
        assert world.verify() is None


def test_its_cursor_and_its_set_up_still_hold(format2_save):
    with app.open(format2_save) as world:
        batch = world.changes(Body, Knows, since=world.sql("SELECT since FROM follower").scalar())
        bodies = [(entity, Body, body) for entity, body in world.query(Entity, Body)]
        assert not batch.reset
        assert list(batch) == [*bodies, (5, Knows, None)]
        world.rewind(0, inputs=False)
        assert (len(world), world.resource(Weather)) == (21, Weather())


def test_it_forks_to_either_database(format2_save, target):
    with World.open(format2_save) as world:
        world.fork(target).close()
    with app.open(target) as fork:
        fork.step(3)
        assert (fork.at(3).checksum(), fork.checksum()) == (AT_3, AT_9)


def test_the_game_still_plays_as_it_was_saved():
    with app.open(seed=11) as world:
        play(world)
        assert (world.at(3).checksum(), world.checksum()) == (AT_3, AT_6)
