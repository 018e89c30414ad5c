"""Flocking: birds draw together, keep apart and match headings, under a sky that wraps round.

    entitydb run flocking flock.db --ticks 100
    entitydb run flocking large.db --ticks 100 --set Sky.size=150 --set Sky.birds=400 \\
        --set Sky.sight=15

Shows a loop over neighbours: `within` finds them through a spatial index, and all the loop's sums
become one grouped join.

In the published model birds take turns, so each sees some neighbours already moved. Here all see
the sky as it was when the tick began, which is a different model with the same rules.

Watch the flock line up, from about 0 (every way) towards 1 (one way):

    SELECT tick, sqrt(avg(dx) * avg(dx) + avg(dy) * avg(dy)) AS alignment
    FROM velocity_history GROUP BY tick ORDER BY tick
"""

import colorsys
import math

from entitydb import App, Canvas, Query, World, component, resource, system


@resource
class Sky:
    size: float = 100.0
    birds: int = 200
    sight: float = 5.0
    too_close: float = 1.0
    cohesion: float = 0.03
    separation: float = 0.015
    alignment: float = 0.05
    speed: float = 1.0


@component(space=("x", "y"))
class Position:
    x: float
    y: float


@component
class Velocity:
    dx: float
    dy: float


def shorter_way(offset: float, size: float) -> float:
    return offset - size if offset > size / 2 else offset + size if offset < -size / 2 else offset


@system
def steer(pos: Position, vel: Velocity, birds: Query[Position, Velocity], sky: Sky) -> None:
    seen, turn_x, turn_y = 0, 0.0, 0.0
    for at, heading in birds.within(pos, sky.sight, wrap=(sky.size, sky.size)):
        x, y = shorter_way(at.x - pos.x, sky.size), shorter_way(at.y - pos.y, sky.size)
        crowded = x * x + y * y < sky.too_close * sky.too_close
        pull = sky.cohesion - sky.separation if crowded else sky.cohesion
        seen += 1
        turn_x += pull * x + sky.alignment * heading.dx
        turn_y += pull * y + sky.alignment * heading.dy
    dx, dy = vel.dx + turn_x / max(seen, 1), vel.dy + turn_y / max(seen, 1)
    length = math.sqrt(dx * dx + dy * dy)
    if length > 0:
        vel.dx, vel.dy = dx / length, dy / length


@system
def fly(pos: Position, vel: Velocity, sky: Sky) -> None:
    pos.x = (pos.x + vel.dx * sky.speed) % sky.size
    pos.y = (pos.y + vel.dy * sky.speed) % sky.size


@system
def draw_sky(sky: Sky, canvas: Canvas) -> None:
    canvas.extent(0, 0, sky.size, sky.size, color="#111a30")


@system
def draw_bird(pos: Position, vel: Velocity, canvas: Canvas) -> None:
    """Colour by heading, so that each flock takes on a hue of its own."""
    heading = math.atan2(vel.dy, vel.dx)
    rgb = colorsys.hsv_to_rgb(heading / math.tau % 1, 0.55, 255)
    color = "#" + bytes(map(int, rgb)).hex()
    wake = [(0, -0.25), (0, 0.25), (-4, 0)]
    canvas.polygon(pos.x, pos.y, wake, color=color + "40", rotation=heading)
    bird = [(1.2, 0), (-0.8, 0.75), (-0.35, 0), (-0.8, -0.75)]
    canvas.polygon(pos.x, pos.y, bird, color=color, rotation=heading)


def setup(world: World) -> None:
    sky, draw = world.resource(Sky), world.rng.uniform
    world.spawn_many(
        (Position(draw(0, sky.size), draw(0, sky.size)), Velocity(draw(-1, 1), draw(-1, 1)))
        for _ in range(sky.birds)
    )


app = App(systems=[steer, fly, draw_sky, draw_bird], setup=setup)
