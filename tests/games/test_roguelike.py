"""The roguelike can be won, lost, undone, saved and resumed."""

import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

SCRIPT = Path(__file__).parents[2] / "examples/live/roguelike.py"
rogue = SimpleNamespace(**runpy.run_path(str(SCRIPT)))


@pytest.fixture
def game(tmp_path):
    game = rogue.Game(tmp_path)
    yield game
    game.world.close()


def go_to(game, glyph):
    """Walk to the first such thing on the map, through whatever is in the way."""
    lines = rogue.MAP.splitlines()
    goal = next((line.index(glyph), y) for y, line in enumerate(lines) if glyph in line)
    keys, frontier = {goal: None}, [goal]
    for x, y in frontier:
        for key, (dx, dy) in rogue.STEPS.items():
            if (spot := (x - dx, y - dy)) not in keys and lines[spot[1]][spot[0]] != "#":
                keys[spot] = key
                frontier.append(spot)
    while not game.ending():
        hero = game.world.get(game.player, rogue.Creature)
        if not keys[hero.x, hero.y]:
            return
        game.obey(keys[hero.x, hero.y])


def test_an_armed_hero_wins_and_the_game_replays_with_a_new_path_finder(game, capsys):
    go_to(game, "/")
    go_to(game, "!")
    game.obey("p")
    go_to(game, "*")
    assert "sword, crown.\nThe crown is yours!" in game.screen()
    assert "The ogre dies." in capsys.readouterr().out
    with runpy.run_path(str(SCRIPT))["app"].open(game.file) as again:
        assert again.verify() is None


def test_a_death_is_undone_and_a_slot_brings_back_its_own_past(game):
    start = game.screen()
    game.obey("ssdd")
    early = game.screen()
    game.obey("save one")
    go_to(game, "O")
    game.obey("." * 20)
    assert "You have died" in game.screen()
    game.obey("u")
    assert not game.ending()
    game.obey("load one")
    assert game.screen() == early
    game.obey("u" * 5)
    assert game.screen() == start


def test_it_is_played_through_a_pipe_and_resumes_where_it_stopped(tmp_path):
    command, keys = [sys.executable, SCRIPT, tmp_path], "ssdd\nload none\nsave ../out\nxyz\n"
    first = subprocess.check_output(command, input=keys, text=True)
    assert "You pick up the potion.\n" in first
    assert "Nothing is saved as none." in first
    assert first.count("Type one or more keys") == 2
    resumed = rogue.Game(tmp_path)
    with resumed.world:
        assert "Turn 4. Health 12. You carry potion." in resumed.screen()
