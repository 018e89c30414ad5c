"""The rules of an arcade game: fly, shoot, and split the rocks. arcade.py gives it a window.

They know nothing of pygame, so the same render systems replay a session in the browser:

    entitydb view rocks.db --game examples/live/rocks.py
"""

import math

from entitydb import (
    App,
    Canvas,
    Commands,
    Entity,
    Query,
    Random,
    Tick,
    Vec2,
    World,
    component,
    event,
    resource,
    system,
)

WIDTH, HEIGHT = 960.0, 640.0
LARGEST, SMALLEST = 36.0, 9.0  # a rock's radius
SHIELD_SECONDS = 3.0


@resource
class Controls:
    """What the player holds down. It is written only when it changes, and so is an input."""

    turn: int = 0
    thrust: bool = False
    fire: bool = False
    paused: bool = False


@resource
class Match:
    wave: int = 6  # the rocks in the next one
    score: int = 0
    lives: int = 3


@component(space="at")
class Body:
    at: Vec2
    speed: Vec2


@component
class Ship:
    heading: float = -math.pi / 2
    reload: float = 0.0
    shield: float = SHIELD_SECONDS


@component
class Shot:
    left: float = 0.9  # seconds


@component
class Rock:
    radius: float


@event
class Burst:
    at: Vec2
    radius: float
    points: int  # 0 if it was the ship


def playing(controls: Controls, match: Match) -> bool:
    return not controls.paused and match.lives > 0


@system(run_if=playing)
def steer(body: Body, ship: Ship, controls: Controls, tick: Tick, cmd: Commands) -> None:
    ship.heading += controls.turn * 4.0 * tick.dt
    ship.reload, ship.shield = max(0.0, ship.reload - tick.dt), max(0.0, ship.shield - tick.dt)
    ahead = Vec2(1, 0).rotated(ship.heading)
    body.speed = body.speed * 0.99 + ahead * (300 * tick.dt if controls.thrust else 0)
    if controls.fire and not ship.reload:
        ship.reload = 0.15
        cmd.spawn(Body(body.at + ahead * 14, body.speed + ahead * 480), Shot())


@system(run_if=playing)
def drift(body: Body, tick: Tick) -> None:
    at = body.at + body.speed * tick.dt
    body.at = Vec2(at.x % WIDTH, at.y % HEIGHT)


@system(run_if=playing)
def strike(
    me: Entity,
    body: Body,
    shot: Shot,
    rocks: Query[Entity, Body, Rock],
    tick: Tick,
    rng: Random,
    cmd: Commands,
) -> None:
    """Two shots cannot split one rock: each claims its own."""
    shot.left -= tick.dt
    touched = rocks.within(body, LARGEST).where(
        lambda _, b, r: (b.at - body.at).length() < r.radius
    )
    if hit := touched.claim():
        entity, struck, rock = hit
        cmd.despawn(entity)
        cmd.emit(Burst(struck.at, rock.radius, int(360 / rock.radius)))
        if rock.radius > SMALLEST:
            apart = Vec2(50, 0).rotated(rng.uniform(0, math.tau))
            for speed in (struck.speed + apart, struck.speed - apart):
                cmd.spawn(Body(struck.at, speed), Rock(rock.radius / 2))
    if hit or shot.left <= 0:
        cmd.despawn(me)


@system(run_if=playing)
def crash(body: Body, ship: Ship, rocks: Query[Body, Rock], cmd: Commands) -> None:
    if not ship.shield and any((b.at - body.at).length() < r.radius + 8 for b, r in rocks):
        cmd.emit(Burst(body.at, 40, 0))
        body.at, body.speed = Vec2(WIDTH / 2, HEIGHT / 2), Vec2(0, 0)
        ship.shield = SHIELD_SECONDS


@system
def keep_score(burst: Burst, match: Match) -> None:
    match.score += burst.points
    if not burst.points:
        match.lives -= 1


@system(run_if=playing)
def send_wave(match: Match, rocks: Query[Rock], rng: Random, cmd: Commands) -> None:
    if not rocks.count():
        for _ in range(match.wave):
            speed = Vec2(rng.uniform(20, 60), 0).rotated(rng.uniform(0, math.tau))
            cmd.spawn(Body(Vec2(rng.uniform(0, WIDTH), 0), speed), Rock(LARGEST))
        match.wave += 2


@system
def draw_space(canvas: Canvas) -> None:
    canvas.extent(0, 0, WIDTH, HEIGHT, color="#0b1020")


@system
def draw_rock(body: Body, rock: Rock, canvas: Canvas) -> None:
    canvas.circle(*body.at, rock.radius, color="#8d93a8" if rock.radius > SMALLEST else "#c2c7d6")


@system(having=[Shot])
def draw_shot(body: Body, canvas: Canvas) -> None:
    canvas.circle(*body.at, 2.5, color="#ffd75e")


@system
def draw_ship(body: Body, ship: Ship, controls: Controls, canvas: Canvas) -> None:
    if ship.shield:
        canvas.circle(*body.at, 20, color="#1d3a63")
    if controls.thrust:
        flame = [(-6, 4), (-20, 0), (-6, -4)]
        canvas.polygon(*body.at, flame, color="#ff8a3d", rotation=ship.heading)
    hull = [(14, 0), (-10, 9), (-5, 0), (-10, -9)]
    canvas.polygon(*body.at, hull, color="#6fd3ff", rotation=ship.heading)


@system
def draw_score(match: Match, controls: Controls, canvas: Canvas) -> None:
    score = f"Score {match.score}    Lives {match.lives}"
    canvas.text(WIDTH / 2, 24, score, color="white", size=22)
    if not playing(controls, match):
        words = "Paused" if match.lives else "Game over"
        canvas.text(WIDTH / 2, HEIGHT / 3, words, color="white", size=56)


def setup(world: World) -> None:
    world.spawn(Body(Vec2(WIDTH / 2, HEIGHT / 2), Vec2(0, 0)), Ship())


RULES = [steer, drift, strike, crash, keep_score, send_wave]
PICTURE = [draw_space, draw_rock, draw_shot, draw_ship, draw_score]
app = App(systems=[*RULES, *PICTURE], setup=setup, dt=1 / 60)
