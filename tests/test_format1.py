"""A save written in format 1 opens in every later release. Never edit its figures or files."""

from commands import succeeds
from entitydb import World
from format1_game import PACK, Bar, Health, Log, Mood, Pack, Position, Score, app
from migrating import rows

AT_3 = "eada079745b10c467ce82d94ba2c5dea05e5f633086c00af29cfc3f4f43e8883"
AT_6 = "9a6a0fd006497b2768ea26b6569f0d09e7c9251466db823bdfa5d8e52f2ea03d"
AT_8 = "ea6ff7caf30f3dd363833ff3e584371488baf616c3565953b314d02e7ef1716f"


def test_it_reads_without_the_games_code(format1_save):
    assert "(format 1)" in succeeds("info", format1_save)
    with World.open(format1_save) as world:
        assert (world.tick, world.seed, list(world)) == (6, 11, [1, 2, 3])
        assert (world.at(3).checksum(), world.checksum()) == (AT_3, AT_6)
        assert world.get(1, "pack").key == b"\0\xff"
        guard = rows(world, "SELECT tick, hp FROM health_history WHERE game_object_id = 2")
        assert guard == list(enumerate([30, 30, 30, 30, 28, 28, 28]))


def test_it_verifies_and_steps_on(format1_save, python):
    with app.open(format1_save, python=python) as world:
        assert world.get(1, Pack) == world.at(0).get(1, Pack) == PACK
        assert world.get(1, Position) == Position(4.762713231152256, 0)
        assert (world.at(0).get(1, Mood), world.get(1, Mood)) == (Mood.CALM, Mood.ANGRY)
        assert world.checksum() == AT_6
        assert world.verify() is None
        world.step(2)  # delivers the event, the removal and the marks that were pending
        assert world.query(Health, Bar, Log).get(2) == (Health(18), Bar(1), Log(1, 2))
        assert world.resource(Score).lost == 7
        assert world.checksum() == AT_8
        world.despawn(2)
        assert (list(world), world.get(1, Pack).friend, world.spawn()) == ([1], None, 5)
        assert world.verify() is None


def test_migrate_says_that_it_upgrades_the_format(format1_save):
    command = "migrate", "format1_game:app", format1_save
    assert "Plan:\n  upgrade format 1 to " in succeeds(*command, "--dry-run")
    assert "(format 1)" in succeeds("info", format1_save)
    assert "Migrated:\n  upgrade format 1 to " in succeeds(*command)
    assert succeeds(*command) == "The save already matches the code.\n"


def test_it_forks_to_either_database(format1_save, target):
    with World.open(format1_save) as world:
        world.fork(target).close()
    with app.open(target) as fork:
        fork.step(2)
        assert (fork.at(3).checksum(), fork.checksum()) == (AT_3, AT_8)
