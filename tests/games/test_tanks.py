"""The tanks example plays the same game as the JavaScript tutorial that it follows."""

import math

import pytest

from entitydb.games import load_game

# Tick 100 of the original program, its Math.random replaced by the example's generator:
# the tanks' y, then x and y of the last tank's bullet, then the first turret's angle.
ORIGINAL = {
    1: [300, 400, 600, 300, 463.92664975639116, 298.4696969132732, -1.6145865255966758],
    42: [300, 600, 500, 500, 570.951001577223, 574.96033091681, -7.237499091774225],
}

BODIES = """SELECT x, y, dx, dy FROM transform_history JOIN motion_history
            USING (tick, game_object_id) WHERE tick > 0 ORDER BY tick, game_object_id"""


def expected_bodies(seed, ticks):
    """Yield x, y, dx and dy of each tank, then of each bullet, tick by tick, in closed form."""
    u = []
    for _ in range(24):
        seed = (1664525 * seed + 1013904223) % 2**32
        u.append(seed / 2**32)
    for tick in range(1, ticks + 1):
        tanks, bullets = [], []
        for i in range(4):
            angle, spin, reload_time, power, left, right = u[6 * i : 6 * i + 6]
            x, speed, power = (
                64 + 128 * i,
                int(1 + 4 * left) + int(1 + 4 * right),
                int(7 + 13 * power),
            )
            flown = tick % int(10 + 20 * reload_time)
            fired = tick - flown
            aim = int(math.tau * angle) + fired * (spin - 0.5) / 5
            dx, dy = -power * math.sin(aim), speed + power * math.cos(aim)
            tanks += [x, tick * speed, 0, speed]
            bullets += [x + flown * dx, fired * speed + flown * dy, dx, dy] if fired else [0] * 4
        yield from tanks + bullets


@pytest.mark.parametrize("seed", ORIGINAL)
def test_every_tick_matches_the_original_game(target, seed):
    with load_game("tanks").open(target, seed=seed) as world:
        world.step(100)
        bodies = [value for row in world.sql(BODIES) for value in row]
        at = list(world.sql("SELECT x, y FROM transform ORDER BY game_object_id"))
        angle = world.sql("SELECT angle FROM turret WHERE game_object_id = 1").scalar()
    assert bodies == pytest.approx(list(expected_bodies(seed, 100)), abs=1e-9)
    assert [*(y for _, y in at[:4]), *at[7], angle] == pytest.approx(ORIGINAL[seed], abs=1e-9)


def test_a_resumed_game_continues_as_if_never_stopped(target, python):
    for ticks in (13, 17):
        with load_game("tanks").open(target, seed=42, python=python) as world:
            world.step(ticks)
            bodies = [value for row in world.sql(BODIES) for value in row]
    assert bodies == pytest.approx(list(expected_bodies(42, 30)), abs=1e-9)
