"""Play rocks.py in a window. It needs the `arcade` extra.

    python examples/live/arcade.py rocks.db

The arrow keys fly, Space fires, P pauses and Escape quits. Each frame is a tick, so the game is
always saved: run it again to go on. The sparks are no part of the world. They start from its
events, through `world.on`.
"""

import math
import random
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from rocks import HEIGHT, WIDTH, Burst, Controls, app

from entitydb import Vec2, World

try:
    import pygame
except ImportError:
    sys.exit("This needs pygame-ce. Install the 'arcade' extra: pip install '.[arcade]'")


class Screen:
    """A `Canvas` on a pygame surface, with one pixel to a unit."""

    def __init__(self, surface: pygame.Surface) -> None:
        self.surface = surface

    def extent(
        self, left: float, top: float, width: float, height: float, *, color: str = "white"
    ) -> None:
        self.surface.fill(color)

    def circle(self, x: float, y: float, radius: float, *, color: str = "black") -> None:
        pygame.draw.circle(self.surface, color, (x, y), radius)

    def polygon(
        self,
        x: float,
        y: float,
        corners: Sequence[tuple[float, float]],
        *,
        color: str = "black",
        rotation: float = 0.0,
    ) -> None:
        placed = [Vec2(*corner).rotated(rotation) + (x, y) for corner in corners]
        pygame.draw.polygon(self.surface, color, placed)

    def rectangle(
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        *,
        color: str = "black",
        rotation: float = 0.0,
    ) -> None:
        w, h = width / 2, height / 2
        self.polygon(x, y, [(-w, -h), (w, -h), (w, h), (-w, h)], color=color, rotation=rotation)

    def line(
        self,
        x1: float,
        y1: float,
        x2: float,
        y2: float,
        *,
        color: str = "black",
        width: float = 1.0,
    ) -> None:
        pygame.draw.line(self.surface, color, (x1, y1), (x2, y2), round(width))

    def text(
        self,
        x: float,
        y: float,
        text: str,
        *,
        color: str = "black",
        size: float = 12.0,
        rotation: float = 0.0,
    ) -> None:
        image = font(round(size * 1.3)).render(text, True, color)
        image = pygame.transform.rotate(image, -math.degrees(rotation))
        self.surface.blit(image, image.get_rect(center=(x, y)))


@cache
def font(size: int) -> pygame.font.Font:
    return pygame.font.Font(None, size)


@dataclass
class Spark:
    at: Vec2
    speed: Vec2
    frames: int = 30


class Arcade:
    """The window, the keyboard and the sparks, round a world."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.screen = Screen(pygame.display.set_mode((int(WIDTH), int(HEIGHT))))
        self.controls = world.resource(Controls)
        self.held: set[int] = set()
        self.sparks: list[Spark] = []
        self.running = True
        world.on(Burst, self.explode)

    def explode(self, burst: Burst, to: int | None) -> None:
        for _ in range(int(burst.radius)):
            speed = Vec2(random.uniform(0.5, 4), 0).rotated(random.uniform(0, math.tau))
            self.sparks.append(Spark(burst.at, speed))

    def read_keys(self) -> None:
        paused = self.controls.paused
        for event in pygame.event.get():
            if event.type == pygame.KEYDOWN:
                self.held.add(event.key)
                paused ^= event.key == pygame.K_p
            elif event.type == pygame.KEYUP:
                self.held.discard(event.key)
            if event.type == pygame.QUIT or pygame.K_ESCAPE in self.held:
                self.running = False
        turn = (pygame.K_RIGHT in self.held) - (pygame.K_LEFT in self.held)
        controls = Controls(turn, pygame.K_UP in self.held, pygame.K_SPACE in self.held, paused)
        if controls != self.controls:
            self.world.set_resource(controls)
            self.controls = controls

    def frame(self) -> None:
        self.read_keys()
        self.world.step()
        self.world.draw(self.screen)
        self.sparks = [
            Spark(s.at + s.speed, s.speed, s.frames - 1) for s in self.sparks if s.frames
        ]
        for spark in self.sparks:
            self.screen.circle(*spark.at, 1 + spark.frames / 15, color="#ffb347")
        pygame.display.flip()


def main(save: str) -> None:
    pygame.display.init()
    pygame.font.init()
    pygame.display.set_caption("Rocks")
    clock = pygame.time.Clock()
    with app.open(save) as world:
        arcade = Arcade(world)
        while arcade.running:
            arcade.frame()
            clock.tick(60)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "rocks.db")
