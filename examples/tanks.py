"""Tiny tanks: they drive down the field, swing their turrets, and fire whenever reloaded.

    entitydb run tanks tanks.db --ticks 100 --seed 42

The rules are those of the tutorial at github.com/ArcaneEngineer/ECS-tutorials. As there, bullets
never hit, so nothing reads `Hull` or `Payload`: a system that does is a good first one to add.

See where each tank's bullet has got to:

    SELECT game_object_id, x, y FROM transform JOIN payload USING (game_object_id)
"""

import math
from collections.abc import Iterator

from entitydb import App, Canvas, Commands, Entity, Query, World, component, field, resource, system


@resource
class Arena:
    tanks: int = 4
    width: float = 512.0


@component
class Transform:
    x: float = 0.0
    y: float = 0.0


@component
class Motion:
    dx: float = 0.0
    dy: float = 0.0


@component
class LeftTrack:
    speed: int


@component
class RightTrack:
    speed: int


@component
class Turret:
    angle: float
    spin: float
    reload_time: int
    countdown: int
    power: int
    bullet: Entity = field(on_despawn="remove")


@component
class Hull:
    health: int = 0


@component
class Payload:
    damage: int = 0


@system
def drive(motion: Motion, left: LeftTrack, right: RightTrack) -> None:
    motion.dy = left.speed + right.speed


@system
def move(pos: Transform, motion: Motion) -> None:
    pos.x += motion.dx
    pos.y += motion.dy


@system
def shoot(pos: Transform, motion: Motion, turret: Turret, cmd: Commands) -> None:
    turret.angle += turret.spin
    turret.countdown -= 1
    if turret.countdown == 0:
        turret.countdown = turret.reload_time
        dx = motion.dx - turret.power * math.sin(turret.angle)
        dy = motion.dy + turret.power * math.cos(turret.angle)
        cmd.add(turret.bullet, Transform(pos.x, pos.y), Motion(dx, dy))  # one bullet, reused


def paint(tank: int) -> str:
    return ("#d8453b", "#3f9b4b", "#3468d1", "#1db2c4")[(tank - 1) % 4]


@system
def draw_field(arena: Arena, tanks: Query[Transform], canvas: Canvas) -> None:
    """Nothing stops a tank at the edge, so pull back to keep the leader in view."""
    side = max([arena.width, *(pos.y + 80 for (pos,) in tanks.having(Hull))])
    canvas.extent((arena.width - side) / 2, -40, side, side, color="#ece2c6")


@system(having=[Hull])
def draw_hull(me: Entity, pos: Transform, canvas: Canvas) -> None:
    canvas.line(pos.x, 0, pos.x, pos.y, color=paint(me))
    for track in (-15, 15):
        canvas.rectangle(pos.x + track, pos.y, 7, 40, color="#3a362f")
    canvas.rectangle(pos.x, pos.y, 28, 34, color=paint(me))
    canvas.rectangle(pos.x, pos.y, 28, 34, color="#00000050")


@system
def draw_turret(me: Entity, pos: Transform, turret: Turret, canvas: Canvas) -> None:
    barrel = [(-3.5, 13), (3.5, 13), (3.5, 28), (-3.5, 28)]
    canvas.polygon(pos.x, pos.y, barrel, color=paint(me), rotation=turret.angle)
    canvas.circle(pos.x, pos.y, 14, color=paint(me))
    canvas.circle(pos.x, pos.y, 6, color="#ffffff50")


@system(having=[Payload])
def draw_bullet(
    me: Entity, pos: Transform, motion: Motion, tanks: Query[Entity, Turret], canvas: Canvas
) -> None:
    for tank, _ in tanks.where(lambda _, turret: turret.bullet == me):
        tail = pos.x - motion.dx, pos.y - motion.dy
        canvas.line(*tail, pos.x, pos.y, color=paint(tank) + "50", width=3)
        canvas.circle(pos.x, pos.y, 3, color=paint(tank))


def draws(seed: int) -> Iterator[float]:
    """Yield numbers in [0, 1) from a generator so simple that JavaScript gives the same ones.

    That lets a game be compared with the original's. Your own games can use `world.rng`.
    """
    while True:
        seed = (1664525 * seed + 1013904223) % 2**32
        yield seed / 2**32


def setup(world: World) -> None:
    arena, u = world.resource(Arena), draws(world.seed)
    lanes = [(i + 0.5) * arena.width / arena.tanks for i in range(arena.tanks)]
    for tank in [world.spawn(Transform(x), Motion(), Hull()) for x in lanes]:
        angle, spin = int(math.tau * next(u)), (next(u) - 0.5) / 5
        reload_time, power = int(10 + 20 * next(u)), int(7 + 13 * next(u))
        bullet = world.spawn(Transform(), Motion(), Payload())
        world.add(tank, Turret(angle, spin, reload_time, reload_time, power, bullet))
        world.add(tank, LeftTrack(int(1 + 4 * next(u))), RightTrack(int(1 + 4 * next(u))))


PICTURE = [draw_field, draw_hull, draw_turret, draw_bullet]
app = App(systems=[drive, move, shoot, *PICTURE], resources=[Arena()], setup=setup)
