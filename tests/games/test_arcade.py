"""The arcade example, played through SDL's dummy driver."""

import importlib
import runpy
import sys
from pathlib import Path

import pytest

from entitydb import Vec2
from viewing import viewing

pygame = pytest.importorskip("pygame", reason="Install the arcade extra.")
FOLDER = Path(__file__).parents[2] / "examples" / "live"


@pytest.fixture
def modules(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.syspath_prepend(FOLDER)
    pygame.display.init()
    pygame.font.init()
    return importlib.import_module("arcade"), importlib.import_module("rocks")


def play(game, frames, down=(), up=()):
    for kind, keys in [(pygame.KEYDOWN, down), (pygame.KEYUP, up)]:
        for key in keys:
            pygame.event.post(pygame.event.Event(kind, key=key))
    for _ in range(frames):
        game.frame()


def test_a_shot_splits_a_rock_with_sparks_and_a_pause_stops_the_world(modules, target):
    arcade, rocks = modules
    with rocks.app.open(target) as world:
        world.spawn(rocks.Body(Vec2(480, 220), Vec2(0, 0)), rocks.Rock(rocks.LARGEST))
        game = arcade.Arcade(world)
        play(game, 1, down=[pygame.K_SPACE])
        assert game.screen.surface.get_at((480, 220)) == pygame.Color("#8d93a8")
        play(game, 9, up=[pygame.K_SPACE])
        assert [rock.radius for (rock,) in world.query(rocks.Rock)] == [18, 18]
        assert (world.resource(rocks.Match).score, len(game.sparks)) == (10, 36)

        before = list(world.query(rocks.Body))
        play(game, 3, down=[pygame.K_p, pygame.K_UP])
        assert list(world.query(rocks.Body)) == before
        play(game, 3, down=[pygame.K_p])
        assert world.get(1, rocks.Body).at.y < 320
        play(game, 1, down=[pygame.K_ESCAPE])
        assert not game.running and world.verify() is None
    with viewing(target, rocks.app) as viewer:
        assert ["circle", 2, "#8d93a8", 480, 220, 36] in viewer.get("drawing", tick=1)["shapes"]


def test_the_program_resumes_its_save(modules, sqlite_target):
    (arcade, rocks), save = modules, sqlite_target()
    for _ in range(2):
        pygame.event.post(pygame.event.Event(pygame.QUIT))
        arcade.main(save)
    with rocks.app.open(save) as world:
        assert (world.tick, world.query(rocks.Rock).count()) == (2, 6)


def test_the_missing_extra_is_named(modules, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygame", None)
    with pytest.raises(SystemExit, match="'arcade' extra"):
        runpy.run_path(str(FOLDER / "arcade.py"))
